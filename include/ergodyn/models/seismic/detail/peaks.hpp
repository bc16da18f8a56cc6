// The largest horizontal velocity and acceleration so far, of the ground's surface. Under water,
// that is the sea floor.
#pragma once

#include <ergodyn/io/field.hpp>
#include <ergodyn/models/seismic/detail/region.hpp>

namespace ergodyn::detail::seismic {

template <class Real>
struct TrackPeaks {
  static constexpr Real no_ground = -1;  ///< the peak of a column that is fluid throughout

  GridView<Real> grid;
  GridView<Real> peaks;  ///< the speed and its change in a step, then the last vx and vy
  int bottom;            ///< the last plane that moves
  bool wet;              ///< whether the model holds any fluid

  /// The first plane from `top` down with rock below it in all the columns that (x, y) reads.
  KOKKOS_FUNCTION int first_rock_plane(int x, int y, int top) const {
    int z = top;
    for (int d = -2; d <= 2; ++d) {
      while (z <= bottom && (Medium<Real>::is_fluid(GridCell<Real>{grid, x + d, y, z}) ||
                             Medium<Real>::is_fluid(GridCell<Real>{grid, x, y + d, z})))
        ++z;
    }
    return z;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int top) const {
    const Index here = peaks.cell(x, y, 0);
    const int z = wet ? first_rock_plane(x, y, top) : top;
    if (z > bottom) {
      peaks(0, here) = peaks(1, here) = no_ground;
      return;
    }
    double v[2];
    double change[2];
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 2; ++axis) {
      const Real* const f = &grid(axis, grid.cell(x, y, z));
      const Index s = axis == 0 ? 1 : grid.row;
      const auto centred = [s](const Real* p) {
        return math::fma(Real(9), p[0] + p[-s], -(p[s] + p[-2 * s])) / 16;
      };
      Real at_node = centred(f);
      if (z > top)
        at_node = math::fma(Real(floor_drift), at_node - centred(f - grid.plane), at_node);
      v[axis] = at_node;
      change[axis] = at_node - peaks(2 + axis, here);
      peaks(2 + axis, here) = at_node;
    }
    peaks(0, here) = math::max(peaks(0, here),
                               static_cast<Real>(math::sqrt(math::fma(v[0], v[0], v[1] * v[1]))));
    peaks(1, here) = math::max(
        peaks(1, here),
        static_cast<Real>(math::sqrt(math::fma(change[0], change[0], change[1] * change[1]))));
  }
};

template <class Space, class Real>
class Peaks {
 public:
  Peaks(const Space& space, const Plan& plan)
      : space_(space),
        ranks_(plan.given.ranks),
        mesh_(plan.meshes[0]),
        dt_(plan.dt),
        wet_(plan.ground.wet),
        nodes_{{}, {1, 1, 1, 1}},
        grid_(space, plan.ranks,
              {{mesh_.cells[0], mesh_.cells[1], 1, 1}, plan.owned(0).along(2, 0, 1), 4, 1, 1}) {
    for (int axis = 0; axis < 3; ++axis) {
      const double h = mesh_.spacing[axis];
      nodes_ = nodes_.along(
          axis, static_cast<int>(std::lround((plan.given.origin[axis] - mesh_.origin[axis]) / h)),
          axis == 2 ? 1 : static_cast<int>(plan.given.size[axis] / h + 1e-9) + 1);
    }
  }

  void track(const GridView<Real>& grid) const {
    apply_stencil(space_, "ergodyn::seismic::peaks", mine(),
                  TrackPeaks<Real>{grid, grid_.view(),
                                   mesh_.active().begin[2] + mesh_.active().size[2] - 1, wet_});
  }

  void serialize(Archive& archive) const { grid_.serialize(archive, "peak_", 0, 4); }

  /// Whole, on every rank. Each cell of a map is centred on a node. It is NaN where the finest grid
  /// has no solid ground.
  std::vector<Field> fields() const {
    const auto axis_of = [&](int axis) {
      const double low = mesh_.place(axis, nodes_.begin[axis] - 0.5);
      return Field::Axis{axis == 0 ? "x" : "y", nodes_.size[axis], low,
                         low + nodes_.size[axis] * mesh_.spacing[axis]};
    };
    const GridView<Real> view = grid_.view();
    std::vector<Real> stored(to_size(view.plane));
    std::vector<Field> maps;
    for (int k = 0; k < 2; ++k) {
      copy_to_host(space_, stored.data(), view.data + k * view.pitch, view.plane);
      std::vector<double> values(to_size(nodes_.cells()));
      const Box box = mine();
      for (Index i = 0; i < box.cells(); ++i) {
        const Coordinates at = box.at(i);
        values[to_size(nodes_.number_of(at))] =
            stored[to_size(view.cell(at[0], at[1], 0))] / (k == 0 ? 1 : dt_);
      }
      ranks_.sum(values);
      std::replace_if(
          values.begin(), values.end(), [](double peak) { return peak < 0; }, NAN);
      maps.push_back({k == 0 ? "peak_velocity" : "peak_acceleration",
                      std::vector{axis_of(1), axis_of(0)}, values});
    }
    return maps;
  }

 private:
  Box mine() const { return overlap_of(nodes_, grid_.owned().along(2, nodes_.begin[2], 1)); }

  Space space_;
  Communicator ranks_;
  Mesh mesh_;
  double dt_;
  bool wet_;
  Box nodes_;
  StencilGrid<Real, Space> grid_;
};

}  // namespace ergodyn::detail::seismic

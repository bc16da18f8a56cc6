// Maps of peak ground velocity and acceleration: the largest horizontal values so far at each node
// of the model's top face. Under water they are taken at the sea floor instead.
#pragma once

#include <ergodyn/models/seismic/detail/response_maps.hpp>
#include <ergodyn/models/seismic/detail/subgrid.hpp>

namespace ergodyn::detail::seismic {

/// Stencil over the top plane: interpolates vx and vy to the node, and updates the node's peaks.
template <class Real, class LayoutTag>
struct UpdatePeaks {
  static constexpr Real no_solid = -1;  ///< the peak of a column that is fluid throughout

  GridView<Real, LayoutTag> grid;
  /// Four components: the peak speed, the peak change of velocity in one step, and the previous
  /// step's vx and vy.
  GridView<Real> peaks;
  int bottom;      ///< the last active plane
  bool has_fluid;  ///< whether the model holds any fluid

  /// The first plane from `top` down that is solid in all the columns that the interpolation at (x,
  /// y) reads.
  KOKKOS_FUNCTION int first_solid_plane(int x, int y, int top) const {
    int z = top;
    for (int d = -2; d <= 2; ++d) {
      while (z <= bottom && (Medium<Real>::is_fluid(GridCell<Real, LayoutTag>{grid, x + d, y, z}) ||
                             Medium<Real>::is_fluid(GridCell<Real, LayoutTag>{grid, x, y + d, z})))
        ++z;
    }
    return z;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int top) const {
    const Index here = peaks.cell(x, y, 0);
    const int z = has_fluid ? first_solid_plane(x, y, top) : top;
    if (z > bottom) {
      peaks(0, here) = peaks(1, here) = no_solid;
      return;
    }
    double v[2];
    double change[2];
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 2; ++axis) {
      const Real* const f = &grid(axis, grid.cell(x, y, z));
      const Index s = axis == 0 ? grid.step() : grid.row;
      const auto centred = [s](const Real* p) {
        return math::fma(Real(9), p[0] + p[-s], -(p[s] + p[-2 * s])) / 16;
      };
      Real at_node = centred(f);
      // At a sea floor, remove the drift that sea_floor_drift explains.
      if (z > top)
        at_node = math::fma(Real(sea_floor_drift), at_node - centred(f - grid.plane), at_node);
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

/// This rank's part of the peak maps, which have the spacing of the finest mesh.
template <class Space, class Real>
class PeakMaps {
 public:
  PeakMaps(const Space& space, const Plan& plan)
      : grid_(space, plan.ranks, {plan.meshes[0].plane(), plan.owned(0).along(2, 0, 1), 4, 1, 1}),
        responses_(space, plan) {
    for (int axis = 0; axis < 3; ++axis) {
      const double h = plan.meshes[0].spacing[axis];
      const double margin = plan.parameters.origin[axis] - plan.meshes[0].origin[axis];
      nodes_.begin[axis] = static_cast<int>(std::lround(margin / h));
      if (axis < 2) nodes_.size[axis] = static_cast<int>(plan.parameters.size[axis] / h + 1e-9) + 1;
    }
  }

  /// Queues the update of the peaks. Call it after every step, once the ghost cells are up to date.
  template <class LayoutTag>
  void update(const Plan& plan, const GridView<Real, LayoutTag>& grid) const {
    const Box active = plan.meshes[0].active();
    const int bottom = active.begin[2] + active.size[2] - 1;
    apply_stencil(
        grid_.space(), "ergodyn::seismic::peaks", mine(),
        UpdatePeaks<Real, LayoutTag>{grid, grid_.view(), bottom, plan.material.has_fluid});
    responses_.update(mine(), grid_.view());
  }

  void serialize(Archive& archive) const {
    grid_.serialize(archive, "peak_", 0, 4);
    responses_.serialize(archive);
  }

  /// The whole maps, on every rank. Each pixel is centred on a node, and is NaN where the
  /// finest mesh has no solid below it. Waits for the device. Collective.
  std::vector<Field> fields(const Plan& plan) const {
    const Mesh& mesh = plan.meshes[0];
    const auto axis_of = [&](int axis) {
      const double low = mesh.position(axis, nodes_.begin[axis] - 0.5);
      return Field::Axis{axis == 0 ? "x" : "y", nodes_.size[axis], low,
                         low + nodes_.size[axis] * mesh.spacing[axis]};
    };
    const GridView<Real> view = grid_.view();
    std::vector<Field> maps;
    for (int k = 0; k < 2; ++k) {
      const std::vector<Real> stored = fetch(grid_.space(), view.data + k * view.pitch, view.plane);
      std::vector<double> values(to_size(nodes_.cells()));
      const Box box = mine();
      for (Index i = 0; i < box.cells(); ++i) {
        const Coordinates at = box.at(i);
        values[to_size(nodes_.number_of(at))] =
            stored[to_size(view.cell(at[0], at[1], 0))] / (k == 0 ? 1 : plan.dt);
      }
      plan.parameters.ranks.sum(values);
      for (double& peak : values) peak = peak < 0 ? NAN : peak;
      maps.push_back({k == 0 ? "peak_velocity" : "peak_acceleration",
                      std::vector{axis_of(1), axis_of(0)}, values});
    }
    responses_.append_to(maps, nodes_, mine(), plan.parameters.ranks);
    if (plan.terrain) maps.push_back({"elevation", maps[0].axes, elevations(plan)});
    return maps;
  }

 private:
  std::vector<double> elevations(const Plan& plan) const {
    std::vector<double> all(to_size(nodes_.cells()));
    for (Index i = 0; i < nodes_.cells(); ++i) {
      const Coordinates at = nodes_.at(i);
      const Mesh& mesh = plan.meshes[0];
      all[to_size(i)] =
          -plan.terrain->column_at(mesh.position(0, at[0]), mesh.position(1, at[1])).ground;
    }
    return all;
  }

  Box mine() const { return overlap_of(nodes_, grid_.owned().along(2, nodes_.begin[2], 1)); }

  Box nodes_{{}, {1, 1, 1, 1}};    ///< the nodes of the model's top face, without the absorbers
  StencilGrid<Real, Space> grid_;  ///< the four components of UpdatePeaks::peaks
  ResponseMaps<Space, Real> responses_;
};

}  // namespace ergodyn::detail::seismic

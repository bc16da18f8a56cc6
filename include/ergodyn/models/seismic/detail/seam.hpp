// Joins the fine grid to the coarse one below it, on a plane of nodes that the fine one holds for
// both.
//
// The coarse grid's pull on that plane is interpolated onto it. What lies on it goes down by the
// transpose, which filters it. Each side then does on the other exactly the work that it loses, so
// the seam cannot make energy. If each kept a plane of its own, a false wave could run between
// them.
#pragma once

#include <ergodyn/models/seismic/detail/region.hpp>

namespace ergodyn::detail::seismic {

/// Of the three things that a pass differentiates along z, whether this one is on the planes of
/// nodes.
template <bool Moves>
KOKKOS_FORCEINLINE_FUNCTION constexpr bool goes_down(int i) {
  return !staggered(operand<Moves>(i, 2), 2);
}

/// The area of a cell in the model over its area on a supergrid. What goes down the seam is
/// weighted by the stretched area, so that the two sides still exchange equal work.
template <class Real>
struct AreaRatio {
  Array<const Real*, 2> tables;  ///< null without a supergrid
  Coordinates cells;

  /// At the points of the velocity `i`.
  KOKKOS_FUNCTION Real operator()(int i, int x, int y) const {
    if (tables[0] == nullptr) return 1;
    return tables[0][(i == 0 ? supergrid_rows * cells[0] : 0) + x] *
           tables[1][(i == 1 ? supergrid_rows * cells[1] : 0) + y];
  }
};

/// Copies one side's part to a plane.
template <class Real, bool Moves>
struct Offer {
  GridView<Real> grid;
  GridView<Real> plane;
  bool fine;
  Array<Real, 3> weights;  ///< of the planes from z
  AreaRatio<Real> area_ratio;

  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    for (int i = 0; i < 3; ++i) {
      if (goes_down<Moves>(i) != fine) continue;
      Real sum = 0;
      for (int k = 0; k < (fine ? 1 : 3); ++k)
        sum = math::fma(weights[k], grid(operand<Moves>(i, 2), grid.cell(x, y, z + k)), sum);
      plane(i % 2, plane.cell(x, y, 0)) = fine ? sum / area_ratio(i, x, y) : sum;
    }
  }
};

/// Gives one side the other's plane.
template <class Real, bool Moves>
struct Take {
  static constexpr int reach = 8;  ///< in fine cells

  Medium<Real> medium;
  GridView<Real> grid;
  GridView<Real> plane;
  Coordinates cells;              ///< of the plane
  Array<Real, reach + 1> kernel;  ///< of six-point interpolation, by the distance
  Array<Real, 3> factors;         ///< for each plane that takes it
  bool fine;
  bool lossy;
  AreaRatio<Real> area_ratio;

  KOKKOS_FUNCTION void operator()(int x, int y, int first_z) const {
    Array<Real, 3> values{};
    for (int i = 0; i < 3; ++i) {
      if (goes_down<Moves>(i) != fine)
        values[i] = resampled(i, x, y) * (fine ? 1 : area_ratio(i, x, y));
    }
    for (int k = 0; k < (fine ? 1 : 3); ++k) {
      const Array<Real, 3> d = times(factors[k], values);
      const GridCell<Real> at{grid, x, y, first_z + k};
      const Real damping = medium.damping_at(at);
      if constexpr (Moves) {
        medium.template push<false>(at, d, damping);
      } else if (lossy) {
        medium.template strain<true, false, false>(at, {0, 0, d[2], 0, d[0], d[1]}, damping);
      } else {
        medium.template strain<false, false, false>(at, {0, 0, d[2], 0, d[0], d[1]}, damping);
      }
    }
  }

  /// Calls visit(index, weight) for the other side's points along an axis.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_point(int i, int axis, int index,
                                                  const Visit& visit) const {
    const int shift = i == axis ? 2 : 1;
    const int first = fine ? (index - shift - reach + 4 * coarsening - 1) / coarsening - 3
                           : coarsening * index + shift - reach;
    const int last = fine ? (index - shift + reach) / coarsening : first + 2 * reach;
    for (int other = math::max(first, 0); other <= math::min(last, cells[axis] - 1); ++other) {
      const int distance = fine ? index - shift - coarsening * other : other - first - reach;
      visit(other, kernel[distance < 0 ? -distance : distance]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Real resampled(int i, int x, int y) const {
    Real sum = 0;
    for_each_point(i, 1, y, [&](int row, Real by_y) {
      Real line = 0;
      for_each_point(i, 0, x, [&](int column, Real by_x) {
        line = math::fma(by_x, plane(i % 2, plane.cell(column, row, 0)), line);
      });
      sum = math::fma(by_y, line, sum);
    });
    return sum;
  }
};

template <class Space, class Real>
class Seam {
 public:
  Seam(const Space& space, const Plan& plan)
      : space_(space),
        dt_(plan.dt),
        lossy_(plan.ground.lossy),
        planes_{plane_of(space, plan, 0, 8), plane_of(space, plan, 1, 3)} {}

  /// Both sides offer, before either has its pass.
  template <bool Moves>
  void offer(const Region<Space, Real>& region) {
    const bool fine = region.mesh().bottom == End::seam;
    StencilGrid<Real, Space>& plane = planes_[fine ? 0 : 1];
    Vector3 weights{1, 0, 0};
    for (int k = 0; !fine && k < 3; ++k)
      weights[k] = region.mesh().weight(k, true) * end_difference[k][0];
    apply_stencil(space_, label, at_seam(region),
                  Offer<Real, Moves>{region.grid(),
                                     plane.view(),
                                     fine,
                                     converted<Real>(weights),
                                     {region.stretch_tables(), region.mesh().cells}});
    plane.start_exchange(0, 2);
  }

  template <bool Moves>
  void take(const Region<Space, Real>& region, const Mesh& other) {
    const Mesh& mesh = region.mesh();
    const bool fine = mesh.bottom == End::seam;
    StencilGrid<Real, Space>& plane = planes_[fine ? 1 : 0];
    plane.finish_exchange();
    Take<Real, Moves> take{region.medium(),
                           region.grid(),
                           plane.view(),
                           other.cells,
                           {},
                           {},
                           fine,
                           lossy_,
                           {region.stretch_tables(), mesh.cells}};
    for (int d = 0; d <= take.reach; ++d)
      take.kernel[d] = static_cast<Real>(lagrange(2 - d / 3, 6, 2 + d % 3 / 3.0));
    for (int k = 0; k < 3; ++k) {
      const double share = fine ? -1 / mesh.weight(mesh.cells[2] - 1, false)
                                : end_difference[k][0] / (coarsening * coarsening);
      take.factors[k] = static_cast<Real>(share * dt_ / mesh.spacing[2]);
    }
    apply_stencil(space_, label, at_seam(region), take);
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::seam";

  static StencilGrid<Real, Space> plane_of(const Space& space, const Plan& plan, std::size_t m,
                                           int depth) {
    return {space,
            plan.ranks,
            {{plan.meshes[m].cells[0], plan.meshes[m].cells[1], 1, 1},
             plan.owned(m).along(2, 0, 1),
             2,
             depth,
             2,
             Reach::edges}};
  }

  static Box at_seam(const Region<Space, Real>& region) {
    return region.moving().along(
        2, region.mesh().bottom == End::seam ? region.mesh().cells[2] - 1 : 0, 1);
  }

  Space space_;
  double dt_;
  bool lossy_;
  std::array<StencilGrid<Real, Space>, 2> planes_;
};

}  // namespace ergodyn::detail::seismic

// Couples the seismic model's fine mesh to the coarse mesh below it. The two share one plane of
// nodes, which only the fine mesh stores; if each kept its own copy, a spurious wave could run
// between the copies.
//
// In each pass, the z derivatives on either side need values from the other side. The coarse mesh's
// values are extrapolated to the shared plane, and interpolated onto the fine points. The fine
// mesh's values go down through the transpose of that interpolation, which is a low-pass filter.
// Each side then gains exactly the energy that the other loses, so the interface is stable.
#pragma once

#include <ergodyn/models/seismic/detail/subgrid.hpp>

namespace ergodyn::detail::seismic {

/// Whether the component that a pass differentiates along z for direction i is sent from the fine
/// mesh to the coarse one. Components on planes of nodes (vx, vy, σzz) go down, and those on half
/// planes (vz, σxz, σyz) go up.
template <bool VelocityPass>
KOKKOS_FORCEINLINE_FUNCTION constexpr bool goes_down(int i) {
  return !staggered(differentiated<VelocityPass>(i, 2), 2);
}

/// A cell's horizontal area divided by its stretched area in a supergrid absorber. Values that go
/// down are weighted by the stretched area, so that both sides still exchange equal energy.
template <class Real>
struct AreaRatio {
  Array<const Real*, 2> tables;  ///< null without a supergrid
  Coordinates cells;

  /// The ratio at the position of velocity component i.
  KOKKOS_FUNCTION Real operator()(int i, int x, int y) const {
    if (tables[0] == nullptr) return 1;
    return tables[0][(i == 0 ? supergrid_rows * cells[0] : 0) + x] *
           tables[1][(i == 1 ? supergrid_rows * cells[1] : 0) + y];
  }
};

/// Stencil: writes the values that one mesh sends into a buffer plane. At most two directions go
/// the same way, so direction i uses the buffer's component i % 2.
template <class Real, bool VelocityPass, class LayoutTag>
struct PackInterface {
  GridView<Real, LayoutTag> grid;
  GridView<Real> plane;
  bool fine;  ///< whether the sender is the fine mesh
  /// The weights of the planes z, z + 1 and z + 2; the fine mesh uses only the first.
  Array<Real, 3> weights;
  AreaRatio<Real> area_ratio;

  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    for (int i = 0; i < 3; ++i) {
      if (goes_down<VelocityPass>(i) != fine) continue;
      Real sum = 0;
      for (int k = 0; k < (fine ? 1 : 3); ++k)
        sum = math::fma(weights[k],
                        grid(differentiated<VelocityPass>(i, 2), grid.cell(x, y, z + k)), sum);
      plane(i % 2, plane.cell(x, y, 0)) = fine ? sum / area_ratio(i, x, y) : sum;
    }
  }
};

/// Stencil: resamples the other mesh's buffer plane, and adds its part of the z derivatives to this
/// mesh. That changes the fine mesh's last plane, or the coarse mesh's first three.
template <class Real, bool VelocityPass, class LayoutTag>
struct ApplyInterface {
  static constexpr int reach = 8;  ///< radius of the interpolation, in fine cells

  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  GridView<Real> plane;
  Coordinates cells;              ///< size of the other mesh
  Array<Real, reach + 1> kernel;  ///< six-point Lagrange weights, by distance in fine cells
  Array<Real, 3> factors;         ///< weight of the value in each plane's derivative, times dt
  bool fine;                      ///< whether the receiver is the fine mesh
  bool lossy;
  AreaRatio<Real> area_ratio;

  KOKKOS_FUNCTION void operator()(int x, int y, int first_z) const {
    Array<Real, 3> values{};
    for (int i = 0; i < 3; ++i) {
      if (goes_down<VelocityPass>(i) != fine)
        values[i] = resampled(i, x, y) * (fine ? 1 : area_ratio(i, x, y));
    }
    for (int k = 0; k < (fine ? 1 : 3); ++k) {
      const Array<Real, 3> d = times(factors[k], values);
      const GridCell<Real, LayoutTag> at{grid, x, y, first_z + k};
      const Real damping = medium.damping_at(at);
      if constexpr (VelocityPass) {
        medium.template add_impulse<false>(at, d, damping);
      } else if (lossy) {
        medium.template add_strain<true, false, false>(at, {0, 0, d[2], 0, d[0], d[1]}, damping);
      } else {
        medium.template add_strain<false, false, false>(at, {0, 0, d[2], 0, d[0], d[1]}, damping);
      }
    }
  }

  /// Calls `visit(other_index, weight)` for the other mesh's points within reach of `index` along
  /// an axis.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_point(int i, int axis, int index,
                                                  const Visit& visit) const {
    // Coarse point j coincides with fine point 3j + 1 on nodes, and with 3j + 2 on half points.
    const int shift = i == axis ? 2 : 1;
    const int first = fine ? (index - shift - reach + 4 * coarsening - 1) / coarsening - 3
                           : coarsening * index + shift - reach;
    const int last = fine ? (index - shift + reach) / coarsening : first + 2 * reach;
    for (int other = math::max(first, 0); other <= math::min(last, cells[axis] - 1); ++other) {
      const int distance = fine ? index - shift - coarsening * other : other - first - reach;
      visit(other, kernel[distance < 0 ? -distance : distance]);
    }
  }

  /// The other mesh's value for direction i, at this mesh's point (x, y).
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

/// The two buffer planes, one for each mesh, and the kernels that fill and read them. Mesh 0 is
/// the fine one.
template <class Space, class Real>
class GridInterface {
 public:
  GridInterface(const Space& space, const Plan& plan)
      : planes_{plane_of(space, plan, 0, 8), plane_of(space, plan, 1, 3)} {}

  /// Fills the buffer plane of mesh m from its `subgrid`, and starts the exchange of the plane's
  /// ghost cells. Both meshes must send before either is updated.
  template <bool VelocityPass, class LayoutTag>
  void send(const Plan& plan, std::size_t m, const Subgrid<Space, Real, LayoutTag>& subgrid) {
    const Mesh& mesh = plan.meshes[m];
    const bool fine = m == 0;
    Array<Real, 3> weights{1, 0, 0};
    for (int k = 0; !fine && k < 3; ++k)
      weights[k] = static_cast<Real>(mesh.weight(k, true) * boundary_difference[k][0]);
    const Box cells = subgrid.active().along(2, fine ? mesh.cells[2] - 1 : 0, 1);
    const AreaRatio<Real> area_ratio{subgrid.supergrid_tables(), mesh.cells};
    const PackInterface<Real, VelocityPass, LayoutTag> pack{subgrid.grid(), planes_[m].view(), fine,
                                                            weights, area_ratio};
    apply_stencil(subgrid.space(), label, cells, pack);
    planes_[m].start_exchange(0, 2);
  }

  /// Adds the other mesh's contribution to the `subgrid` of mesh m, which has had its main update.
  template <bool VelocityPass, class LayoutTag>
  void receive(const Plan& plan, std::size_t m, const Subgrid<Space, Real, LayoutTag>& subgrid) {
    const Mesh& mesh = plan.meshes[m];
    const bool fine = m == 0;
    using Stencil = ApplyInterface<Real, VelocityPass, LayoutTag>;
    Array<Real, Stencil::reach + 1> kernel{};
    for (int d = 0; d <= Stencil::reach; ++d)
      kernel[d] = static_cast<Real>(lagrange(2 - d / 3, 6, 2 + d % 3 / 3.0));
    Array<Real, 3> factors{};
    for (int k = 0; k < 3; ++k) {
      const double share = fine ? -1 / mesh.weight(mesh.cells[2] - 1, false)
                                : boundary_difference[k][0] / (coarsening * coarsening);
      factors[k] = static_cast<Real>(share * plan.dt / mesh.spacing[2]);
    }
    const Box cells = subgrid.active().along(2, fine ? mesh.cells[2] - 1 : 0, 1);
    const AreaRatio<Real> area_ratio{subgrid.supergrid_tables(), mesh.cells};
    planes_[1 - m].finish_exchange();
    apply_stencil(
        subgrid.space(), label, cells,
        Stencil{subgrid.medium(), subgrid.grid(), planes_[1 - m].view(), plan.meshes[1 - m].cells,
                kernel, factors, fine, plan.material.lossy, area_ratio});
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::interface";

  /// A buffer plane of two components for mesh m, with `depth` ghost cells.
  static StencilGrid<Real, Space> plane_of(const Space& space, const Plan& plan, std::size_t m,
                                           int depth) {
    const Box mine = plan.owned(m).along(2, 0, 1);
    return {space, plan.ranks, {plan.meshes[m].plane(), mine, 2, depth, 2, Reach::edges}};
  }

  std::array<StencilGrid<Real, Space>, 2> planes_;
};

}  // namespace ergodyn::detail::seismic

// Couples the seismic model's fine mesh to the coarse mesh below it. The two share one plane of
// nodes, which only the fine mesh stores; if each kept its own copy, a spurious wave could run
// between the copies.
//
// In each pass, the z derivatives on either side need values from the other side. The coarse mesh's
// values are extrapolated to the shared plane, and interpolated onto the fine points. The fine
// mesh's values go down through the transpose of that interpolation, which is a low-pass filter.
// Each side then gains exactly the energy that the other loses, so the interface is stable.
#pragma once

#include <ergodyn/models/seismic/detail/resampler.hpp>
#include <ergodyn/models/seismic/detail/subgrid.hpp>

namespace ergodyn::detail::seismic {

/// Whether the component that a pass differentiates along z for direction i is sent from the fine
/// mesh to the coarse one. Components on planes of nodes (vx, vy, σzz) go down, and those on half
/// planes (vz, σxz, σyz) go up.
template <bool VelocityPass>
KOKKOS_FORCEINLINE_FUNCTION constexpr bool goes_down(int i) {
  return !staggered(differentiated<VelocityPass>(i, 2), 2);
}

/// A cell's horizontal area divided by its stretched area in a supergrid absorber, at the position
/// of velocity component i. Values that go down are weighted_difference by the stretched area, so
/// that both sides still exchange equal energy.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real area_ratio(const Medium<Real>& medium, int i, int x, int y) {
  return medium.compression(0, x, i == 0) * medium.compression(1, y, i == 1);
}

/// Stencil: writes the values that one mesh sends into a buffer plane. At most two directions go
/// the same way, so direction i uses the buffer's component i % 2.
/// @tparam Fine whether the sender is the fine mesh
template <class Real, bool VelocityPass, bool Fine, class LayoutTag>
struct PackInterface {
  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  GridView<Real> plane;
  Array<Real, 3> weights;  ///< of the coarse mesh's planes z, z + 1 and z + 2

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const GridCell<Real, LayoutTag> at{grid, x, y, z};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      if (goes_down<VelocityPass>(i) != Fine) continue;
      const auto in_plane = [&](int k) { return at(differentiated<VelocityPass>(i, 2), 0, 0, k); };
      Real& sent = plane(i % 2, plane.cell(x, y, 0));
      if constexpr (Fine) {
        sent = in_plane(0) / area_ratio(medium, i, x, y);
      } else {
        sent = math::fma(weights[2], in_plane(2),
                         math::fma(weights[1], in_plane(1), weights[0] * in_plane(0)));
      }
    }
  }
};

/// Stencil: adds the other mesh's part of the z derivatives to the fine mesh's last plane, or to
/// the coarse mesh's first three.
template <class Real, bool VelocityPass, Losses Mechanisms, class LayoutTag>
struct ApplyInterface {
  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  GridView<Real> plane;  ///< the other mesh's values, at this mesh's points
  int first_z;
  /// [plane][direction]: the weight of a value in the derivative, times dt; 0 if it goes the other
  /// way.
  Real factors[3][3];
  Real stretch_weight;  ///< 1 on the coarse mesh, whose values are multiplied by area_ratio; else 0

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    Array<Real, 3> d;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      const Real area = math::fma(stretch_weight, area_ratio(medium, i, x, y), 1 - stretch_weight);
      d[i] = factors[z - first_z][i] * (plane(i % 2, plane.cell(x, y, 0)) * area);
    }
    const GridCell<Real, LayoutTag> at{grid, x, y, z};
    if constexpr (VelocityPass) {
      medium.template add_impulse<false>(at, d, medium.damping_at(at));
    } else {
      medium.template add_strain<Mechanisms, false>(at, {0, 0, d[2], 0, d[0], d[1]},
                                                    medium.damping_at(at), BelowSurface{});
    }
  }
};

/// The two buffer planes, one for each mesh, and the kernels that fill and read them. Mesh 0 is
/// the fine one.
template <class Space, class Real>
class GridInterface {
 public:
  GridInterface(const Space& space, const Plan& plan)
      : planes_{plane_of(space, plan, 0, 8), plane_of(space, plan, 1, 3)},
        to_fine_(space, plan.meshes[0], plan.meshes[1], points_of(plan, 0)),
        to_coarse_(space, plan.meshes[1], plan.meshes[0], points_of(plan, 1)) {}

  /// Fills the buffer plane of mesh m from its `subgrid`, and starts the exchange of the plane's
  /// ghost cells. Both meshes must send before either is updated.
  template <bool VelocityPass, class LayoutTag>
  void send(const Plan& plan, std::size_t m, const Subgrid<Space, Real, LayoutTag>& subgrid) {
    const Mesh& mesh = plan.meshes[m];
    const auto pack = [&]<bool Fine>() {
      PackInterface<Real, VelocityPass, Fine, LayoutTag> stencil{
          subgrid.medium(), subgrid.grid(), planes_[m].view(), {}};
      for (int k = 0; k < 3; ++k)
        stencil.weights[k] = static_cast<Real>(mesh.weight(k, true) * boundary_difference[k][0]);
      apply_stencil(subgrid.space(), interface_label,
                    subgrid.active().along(2, Fine ? mesh.cells[2] - 1 : 0, 1), stencil);
    };
    m == 0 ? pack.template operator()<true>() : pack.template operator()<false>();
    planes_[m].start_exchange(0, 2);
  }

  /// Adds the other mesh's contribution to the `subgrid` of mesh m, which has had its main update.
  template <bool VelocityPass, class LayoutTag>
  void receive(const Plan& plan, std::size_t m, const Subgrid<Space, Real, LayoutTag>& subgrid) {
    const Mesh& mesh = plan.meshes[m];
    const bool fine = m == 0;
    const Box cells = subgrid.active().along(2, fine ? mesh.cells[2] - 1 : 0, fine ? 1 : 3);
    const auto arrives = [&](int i) { return goes_down<VelocityPass>(i) != fine; };
    planes_[1 - m].finish_exchange();
    for (int i = 0; i < 3; ++i) {
      if (!arrives(i)) continue;
      fine ? to_fine_.resample(planes_[1].view(), i) : to_coarse_.resample(planes_[0].view(), i);
    }
    subgrid.medium().template with_all_mechanisms<VelocityPass>([&]<Losses Mechanisms>() {
      ApplyInterface<Real, VelocityPass, Mechanisms, LayoutTag> stencil{
          subgrid.medium(),
          subgrid.grid(),
          fine ? to_fine_.result() : to_coarse_.result(),
          cells.begin[2],
          {},
          fine ? Real(0) : Real(1)};
      for (int k = 0; k < 3; ++k) {
        const double share = fine ? -1 / mesh.weight(mesh.cells[2] - 1, false)
                                  : boundary_difference[k][0] / (coarsening * coarsening);
        for (int i = 0; i < 3; ++i)
          stencil.factors[k][i] =
              static_cast<Real>(arrives(i) ? share * plan.dt / mesh.spacing[2] : 0);
      }
      apply_stencil(subgrid.space(), interface_label, cells, stencil);
    });
  }

 private:
  /// A buffer plane of two components for mesh m, with `depth` ghost cells.
  static StencilGrid<Real, Space> plane_of(const Space& space, const Plan& plan, std::size_t m,
                                           int depth) {
    const Box mine = plan.owned(m).along(2, 0, 1);
    return {space, plan.ranks, {plan.meshes[m].plane(), mine, 2, depth, 2, Reach::edges}};
  }

  static Box points_of(const Plan& plan, std::size_t m) {
    return overlap_of(plan.owned(m), plan.meshes[m].active()).along(2, 0, 1);
  }

  std::array<StencilGrid<Real, Space>, 2> planes_;
  Resampler<Space, Real, true> to_fine_;
  Resampler<Space, Real, false> to_coarse_;
};

}  // namespace ergodyn::detail::seismic

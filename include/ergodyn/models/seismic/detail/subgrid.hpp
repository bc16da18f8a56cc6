// Subgrid is one rank's part of one mesh of the seismic model: its wave field, its material, its
// absorbing layers and its sources. This header also has the main update kernel.
//
// Time is staggered like space (leapfrog). Step n first takes the stresses from time n − ½ to n + ½
// in the stress pass, and then the velocities from n to n + 1 in the velocity pass.
#pragma once

#include <ergodyn/engines/stencil/detail/gather.hpp>
#include <ergodyn/models/seismic/detail/absorbers.hpp>
#include <ergodyn/models/seismic/detail/source_injection.hpp>

namespace ergodyn::detail::seismic {

/// Stencil: the main update of a pass. The velocity pass adds the divergence of the stress, and the
/// stress pass applies the strain of the velocity's gradient. `Vertical` is InteriorDifference or
/// BoundaryDifference.
template <class Real, bool VelocityPass, bool Lossy, class Vertical>
struct Update {
  // `carried` and `heavy` tune the Cuda kernel; see apply_stencil.
  static constexpr unsigned carried = Vertical::at_boundary
                                          ? 0
                                          : 1U << differentiated<VelocityPass>(0, 2) |
                                                1U << differentiated<VelocityPass>(1, 2) |
                                                1U << differentiated<VelocityPass>(2, 2);
  static constexpr bool heavy = Lossy;

  Medium<Real> medium;
  Difference<Real> horizontal;
  Vertical vertical;

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& at) const {
    Real d[3][3];
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      ERGODYN_UNROLL_INNER
      for (int axis = 0; axis < 3; ++axis) {
        const int component = differentiated<VelocityPass>(i, axis);
        d[i][axis] = axis == 2 ? vertical(at, component) : horizontal(at, component, axis);
      }
    }
    if constexpr (VelocityPass) {
      medium.template add_impulse<true>(
          at,
          {d[0][0] + d[0][1] + d[0][2], d[1][0] + d[1][1] + d[1][2], d[2][0] + d[2][1] + d[2][2]},
          medium.damping_at(at));
    } else {
      medium.template add_strain<Lossy, true, Vertical::at_boundary>(
          at, {d[0][0], d[1][1], d[2][2], d[0][1] + d[1][0], d[0][2] + d[2][0], d[1][2] + d[2][1]},
          medium.damping_at(at));
    }
  }
};

/// The term of a sum: a cell's kinetic energy, divided by the volume of an interior cell.
template <class Real, class LayoutTag>
struct KineticEnergy {
  GridView<Real, LayoutTag> grid;
  Box box;
  const double* weights;  ///< Mesh::weight of plane z: nodes at 2z, half points at 2z + 1

  KOKKOS_FUNCTION double operator()(Index i) const {
    const Coordinates cell = box.at(i);
    const GridCell<Real, LayoutTag> at{grid, cell[0], cell[1], cell[2]};
    double sum = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      const double v = at(axis);
      sum = math::fma(weights[2 * at.z + axis / 2] * Medium<Real>::mean(at, density, axis) * v,
                      v / 2, sum);
    }
    return sum;
  }
};

/// This rank's part of mesh m. It starts at rest. The layout arranges the components of mesh.hpp.
template <class Space, class Real, class LayoutTag>
class Subgrid {
 public:
  Subgrid(const Space& space, const Plan& plan, std::size_t m, const Earth& earth,
          const Sources& sources)
      : mesh_(plan.meshes[m]),
        dt_(plan.dt),
        lossy_(plan.material.lossy),
        grid_(space, plan.ranks,
              {mesh_.cells, plan.owned(m), plan.components(), stencil_radius, 6, Reach::edges,
               std::max(stencil_radius, plan.owned(m).begin[0])}),
        medium_{{}, mesh_.top == Boundary::free_surface ? 0 : -1, {}},
        absorbers_(space, plan, m),
        forces_(space, plan, m, earth, sources),
        moments_(space, plan, m, earth, sources) {
    medium_.sponge = absorbers_.sponge();
    for (int l = 0; l < mechanism_count; ++l) {
      const double omega_dt = plan.relaxation.rate(l) * dt_;
      medium_.relaxation[l] = {
          static_cast<Real>((2 - omega_dt) / (2 + omega_dt)),
          vector_cast<Real>(times(2 * omega_dt / (2 + omega_dt), plan.relaxation.weights(l)))};
    }
    std::vector<double> weights(to_size(2 * mesh_.cells[2]));
    for (int k = 0; k < std::ssize(weights); ++k)
      weights[to_size(k)] = mesh_.weight(k / 2, k % 2 != 0);
    weights_ = to_buffer(space, "ergodyn::seismic::weights", weights);
    fill_material({earth, plan.parameters, plan.relaxation, mesh_});
  }

  const Space& space() const { return grid_.space(); }
  const Medium<Real>& medium() const { return medium_; }
  const GridView<Real, LayoutTag>& grid() const { return grid_.view(); }
  Array<const Real*, 2> supergrid_tables() const { return absorbers_.supergrid_tables(); }

  /// This rank's cells that are updated.
  Box active() const { return overlap_of(grid_.owned(), mesh_.active()); }

  /// Queues one pass of step number `step`, with its absorbers and sources. The ghost cells must be
  /// up to date.
  template <bool VelocityPass>
  void half_step(Index step) const {
    if constexpr (VelocityPass) {
      sweep<true, false>();
    } else {
      lossy_ ? sweep<false, true>() : sweep<false, false>();
    }
    const auto time = [&](double after) { return (static_cast<double>(step) + after) * dt_; };
    VelocityPass ? forces_.apply(medium_, grid(), time(0), time(1))
                 : moments_.apply(medium_, grid(), time(-0.5), time(0.5));
  }

  /// Starts to exchange the ghost cells of the velocities, or else of the stresses.
  void start_exchange(bool velocities) {
    grid_.start_exchange(velocities ? vx : xx, velocities ? 3 : 6);
    exchanging_ = true;
  }

  /// Completes the exchange, if one is under way.
  void finish_exchange() {
    if (std::exchange(exchanging_, false)) grid_.finish_exchange();
  }

  /// The kinetic energy of the cells of `ranks`, in J. Waits for the device. Collective.
  template <class ReducerTag>
  double kinetic_energy(const Communicator& ranks) const {
    const TermAsLeaf<ReducerTag, double, KineticEnergy<Real, LayoutTag>> leaf{
        {grid(), active(), weights_.data()}};
    return stencil::sum_over_ranks<ReducerTag, double>(space(), "ergodyn::seismic::energy",
                                                       active().cells(), leaf, workspace_, ranks) *
           mesh_.spacing[0] * mesh_.spacing[1] * mesh_.spacing[2];
  }

  /// Saves or loads the wave field and the absorbers' state. The material is not saved.
  void serialize(Archive& archive) {
    grid_.serialize(archive, "field_", vx, 9);
    if (lossy_) grid_.serialize(archive, "field_", memory, 6 * mechanism_count);
    absorbers_.serialize(archive);
    if (!archive.loading()) return;
    start_exchange(true);
    finish_exchange();
  }

 private:
  /// Queues the main update: first the planes at the top and the bottom that need one-sided
  /// differences, then the interior. The absorbers' corrections follow.
  template <bool VelocityPass, bool Lossy>
  void sweep() const {
    const char* const label =
        VelocityPass ? "ergodyn::seismic::velocity" : "ergodyn::seismic::stress";
    const auto update = [&]<class Vertical>(const Box& box, const Vertical& vertical) {
      using Stencil = Update<Real, VelocityPass, Lossy, Vertical>;
      apply_stencil(label, grid_, box, Stencil{medium_, {dt_, mesh_.spacing[0]}, vertical});
    };
    Box rest = active();
    for (const bool top : {true, false}) {
      if ((top ? mesh_.top : mesh_.bottom) == Boundary::absorbing) continue;
      const BoundaryDifference<Real> end(mesh_, top, dt_);
      update(rest.along(2, end.first, end.planes), end);
      rest = rest.along(2, rest.begin[2] + (top ? end.planes : 0), rest.size[2] - end.planes);
    }
    update(rest, InteriorDifference<Real>{{dt_, mesh_.spacing[2]}});
    absorbers_.template apply<VelocityPass, Lossy>(medium_, grid());
  }

  /// Samples the material of all stored cells, ghosts included. It works one plane at a time, to
  /// need little host memory.
  void fill_material(const MaterialSampler& sample) {
    const Box plane = sample.earth.flat ? Box{{}, {1, 1, 1, 1}} : grid_.stored().along(2, 0, 1);
    std::vector<Real> values(to_size(5 * plane.cells()));  // indexed [property][cell]
    for (int z = 0; z < mesh_.cells[2]; ++z) {
      for_each(Host{}, "ergodyn::seismic::material", plane.cells(), [&](Index i) {
        MaterialSummary unused;
        const Coordinates at = plane.at(i);
        const CellMaterial cell = sample(at[0], at[1], z, unused);
        for (int property = 0; property < 5; ++property)
          values[to_size(property * plane.cells() + i)] = static_cast<Real>(cell[property]);
      });
      for (int property = 0; property < (lossy_ ? 5 : 3); ++property)
        set_plane(density + property, z, values.data() + property * plane.cells(),
                  sample.earth.flat);
    }
  }

  /// Copies plane z of a component from the host. A `uniform` plane is given as a single value.
  void set_plane(int component, int z, const Real* values, bool uniform) {
    const Index cells = grid_.stored().along(2, 0, 1).cells();
    Real* const to = grid().data + component * grid().pitch + z * grid().plane;
    if constexpr (std::same_as<LayoutTag, SoA>) {
      uniform ? fill(space(), to, cells, *values) : copy_from_host(space(), to, values, cells);
    } else {
      const std::vector<Real> repeated(uniform ? to_size(cells) : 0, *values);
      scatter_from_host(space(), Strided<Real>{to, grid().step()},
                        uniform ? repeated.data() : values, cells);
    }
  }

  Mesh mesh_;
  double dt_;
  bool lossy_;
  StencilGrid<Real, Space, Layout<LayoutTag>> grid_;
  Medium<Real> medium_;
  Absorbers<Space, Real> absorbers_;
  SourceInjector<Space, Real, true> forces_;
  SourceInjector<Space, Real, false> moments_;
  Buffer<double, Space> weights_;  ///< for KineticEnergy
  mutable Workspace<Space> workspace_;
  bool exchanging_ = false;
};

}  // namespace ergodyn::detail::seismic

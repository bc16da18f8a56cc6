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
template <class Real, bool VelocityPass, Losses Mechanisms, class Vertical,
          Absorber KnownAbsorber = Absorber::automatic>
struct Update {
  // `carried` and `heavy` tune the Cuda kernel; see apply_stencil.
  static constexpr unsigned carried = Vertical::at_boundary
                                          ? 0
                                          : 1U << differentiated<VelocityPass>(0, 2) |
                                                1U << differentiated<VelocityPass>(1, 2) |
                                                1U << differentiated<VelocityPass>(2, 2);
  static constexpr bool heavy = Mechanisms != Losses::none;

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
    medium.template apply_derivatives<VelocityPass, Mechanisms, KnownAbsorber>(
        at, d, medium.template flat_surface<Vertical::at_boundary>(at.z));
  }
};

/// The term of a sum: a cell's kinetic energy, divided by the volume of an interior cell.
template <class Real, class LayoutTag>
struct KineticEnergy {
  GridView<Real, LayoutTag> grid;
  Metric<Real> metric;
  Box box;
  const double* weights;  ///< Mesh::weight of plane z: nodes at 2z, half points at 2z + 1

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index i) const {
    const Coordinates cell = box.at(i);
    const GridCell<Real, LayoutTag> at{grid, cell[0], cell[1], cell[2]};
    double sum = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      const double v = at(axis);
      sum = math::fma(weights[2 * at.z + axis / 2] *
                          metric.jacobian_anywhere(axis, at.x, at.y, at.z) *
                          Medium<Real>::mean(at, density, axis) * v,
                      v / 2, sum);
    }
    return sum;
  }
};

/// The term of a sum: 1 if a cell has a memory variable of a second mechanism that is not 0.
template <class Real, class LayoutTag>
struct UsesAllMechanisms {
  GridView<Real, LayoutTag> grid;
  Box box;

  KOKKOS_FUNCTION double operator()(Index i) const {
    const Coordinates at = box.at(i);
    bool any = false;
    for (int part = 0; part < 6; ++part)
      any = any || grid(memory + 6 + part, grid.cell(at[0], at[1], at[2])) != 0;
    return any ? 1 : 0;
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
        ranks_(plan.parameters.ranks),
        coarse_grained_(plan.coarse_grained_planes(m)),
        grid_(space, plan.ranks,
              {mesh_.cells, plan.owned(m), plan.components(), stencil_radius, 6, Reach::edges,
               std::max(stencil_radius, plan.owned(m).begin[0])}),
        absorbers_(space, plan, m),
        forces_(space, plan, m, earth, sources),
        moments_(space, plan, m, earth, sources) {
    if (m == 0 && plan.sloped_planes() > 0)
      metric_ = MetricStorage<Space, Real>(space, *plan.terrain, mesh_, plan.owned(m));
    medium_.lossy = plan.material.lossy;
    medium_.surface_z = mesh_.top == Boundary::free_surface ? 0 : -1;
    medium_.absorber = absorbers_.factors();
    medium_.absorber_kind = plan.parameters.absorber;
    medium_.is_absorber[static_cast<int>(medium_.absorber_kind)] = 1;
    coarse_grain(coarse_grained_);
    for (int l = 0; l < mechanism_count; ++l) {
      const double omega_dt = plan.relaxation.rate(l) * dt_;
      const auto decay = static_cast<Real>((2 - omega_dt) / (2 + omega_dt));
      const Vector3 drive = times(2 * omega_dt / (2 + omega_dt), plan.relaxation.weights(l));
      medium_.relaxation[l] = {decay, vector_cast<Real>(drive), 0};
      medium_.single_mechanisms[l] = {decay, vector_cast<Real>(times(1.0 * mechanism_count, drive)),
                                      static_cast<Real>(plan.relaxation.stiffening(l))};
    }
    std::vector<double> weights(to_size(2 * mesh_.cells[2]));
    for (int k = 0; k < std::ssize(weights); ++k)
      weights[to_size(k)] = mesh_.weight(k / 2, k % 2 != 0);
    weights_ = to_buffer(space, "ergodyn::seismic::weights", weights);
    fill_material(plan.sampler(earth, m));
  }

  const Space& space() const { return grid_.space(); }
  const Medium<Real>& medium() const { return medium_; }
  const GridView<Real, LayoutTag>& grid() const { return grid_.view(); }

  /// This rank's cells that are updated.
  Box active() const { return overlap_of(grid_.owned(), mesh_.active()); }

  /// Queues one pass of step number `step`, with its absorbers and sources. The ghost cells must be
  /// up to date.
  template <bool VelocityPass>
  void half_step(Index step) const {
    if constexpr (VelocityPass) absorbers_.filter(grid());
    sweep<VelocityPass>();
    absorbers_.template correct<VelocityPass>(medium_, grid());
    const auto time = [&](double after) { return (static_cast<double>(step) + after) * dt_; };
    VelocityPass ? forces_.apply(medium_, grid(), metric(), time(0), time(1))
                 : moments_.apply(medium_, grid(), metric(), time(-0.5), time(0.5));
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
        {grid(), metric(), active(), weights_.data()}};
    return stencil::sum_over_ranks<ReducerTag, double>(space(), "ergodyn::seismic::energy",
                                                       active().cells(), leaf, workspace_, ranks) *
           mesh_.spacing[0] * mesh_.spacing[1] * mesh_.spacing[2];
  }

  /// Saves or loads the wave field and the absorbers' state. The material is not saved.
  void serialize(Archive& archive) {
    grid_.serialize(archive, "field_", vx, 9);
    if (medium_.lossy) grid_.serialize(archive, "field_", memory, 6 * mechanism_count);
    absorbers_.serialize(archive);
    if (!archive.loading()) return;
    coarse_grain(uses_all_mechanisms() ? Range{0, 0} : coarse_grained_);
    start_exchange(true);
    finish_exchange();
  }

 private:
  const Metric<Real>& metric() const { return metric_.view(); }

  void coarse_grain(Range planes) {
    medium_.coarse_grained_begin = static_cast<int>(planes.begin);
    medium_.coarse_grained_end = static_cast<int>(planes.end());
  }

  /// Whether the loaded state has all mechanisms in the planes that would be coarse-grained, as
  /// that of a checkpoint of format 1 does. Such a run goes on with all of them. Collective.
  bool uses_all_mechanisms() const {
    if (coarse_grained_.count == 0) return false;
    const Box box = active().along(2, static_cast<int>(coarse_grained_.begin),
                                   static_cast<int>(coarse_grained_.count));
    const TermAsLeaf<Tree, double, UsesAllMechanisms<Real, LayoutTag>> leaf{{grid(), box}};
    return stencil::sum_over_ranks<Tree, double>(space(), "ergodyn::seismic::load", box.cells(),
                                                 leaf, workspace_, ranks_) > 0;
  }

  /// Queues the main update: first the planes that follow a topography, then those at the top and
  /// the bottom that need one-sided differences, and then the interior.
  template <bool VelocityPass>
  void sweep() const {
    const char* const label =
        VelocityPass ? "ergodyn::seismic::velocity" : "ergodyn::seismic::stress";
    const Difference<Real> horizontal(dt_, mesh_.spacing[0]);
    Box rest = active();
    // Returns some planes from one end of `rest`, and removes them from it.
    const auto take = [&](bool top, int planes) {
      const Box taken = rest.along(2, rest.begin[2] + (top ? 0 : rest.size[2] - planes), planes);
      rest = rest.along(2, rest.begin[2] + (top ? planes : 0), rest.size[2] - planes);
      return taken;
    };
    const auto update_sloped = [&]<class Vertical>(const Box& box, const Vertical& vertical) {
      medium_.template with_all_mechanisms<VelocityPass>([&]<Losses Mechanisms>() {
        apply_stencil(space(), label, box,
                      SlopedUpdate<Real, VelocityPass, Mechanisms, Vertical, LayoutTag>{
                          medium_, grid(), metric(), horizontal, vertical});
      });
    };
    constexpr int end_planes = BoundaryDifference<Real>::planes;
    if (metric().planes > 0) {
      update_sloped(take(true, end_planes), SlopedBoundary<Real>(mesh_, VelocityPass, dt_));
      update_sloped(take(true, metric().planes - end_planes),
                    SlopedInterior<Real>(dt_, mesh_.spacing[2]));
    }
    for (const bool top : {true, false}) {
      if ((top ? mesh_.top : mesh_.bottom) == Boundary::absorbing || (top && metric().planes > 0))
        continue;
      medium_.template with_all_mechanisms<VelocityPass>([&]<Losses Mechanisms>() {
        apply_stencil(label, grid_, take(top, end_planes),
                      Update<Real, VelocityPass, Mechanisms, BoundaryDifference<Real>>{
                          medium_, horizontal, {mesh_, top, dt_}});
      });
    }
    const auto update_interior = [&]<Absorber KnownAbsorber>() {
      medium_.template for_each_part<VelocityPass>(rest, [&]<Losses Mechanisms>(const Box& part) {
        apply_stencil(
            label, grid_, part,
            Update<Real, VelocityPass, Mechanisms, InteriorDifference<Real>, KnownAbsorber>{
                medium_, horizontal, {{dt_, mesh_.spacing[2]}}});
      });
    };
    // A GPU is short of registers, and gains a twentieth from a kernel for each absorber.
    if constexpr (is_cpu<Space>) {
      update_interior.template operator()<Absorber::automatic>();
    } else if (medium_.absorber_kind == Absorber::supergrid) {
      update_interior.template operator()<Absorber::supergrid>();
    } else if (medium_.absorber_kind == Absorber::sponge) {
      update_interior.template operator()<Absorber::sponge>();
    } else {
      update_interior.template operator()<Absorber::cpml>();
    }
  }

  /// Samples the material of all stored cells, ghosts included. It works one plane at a time, to
  /// need little host memory.
  void fill_material(const MaterialSampler& sample) {
    std::vector<Real> values;  // indexed [property][cell]
    for (int z = 0; z < mesh_.cells[2]; ++z) {
      const bool uniform = sample.is_uniform(z);
      const Box plane = uniform ? Box{{}, {1, 1, 1, 1}} : grid_.stored().along(2, 0, 1);
      values.resize(to_size(5 * plane.cells()));
      for_each(Host{}, "ergodyn::seismic::material", plane.cells(), [&](Index i) {
        const Coordinates at = plane.at(i);
        const CellMaterial cell = sample(at[0], at[1], z);
        for (int property = 0; property < 5; ++property)
          values[to_size(property * plane.cells() + i)] = static_cast<Real>(cell[property]);
      });
      for (int property = 0; property < (medium_.lossy ? 5 : 3); ++property)
        set_plane(density + property, z, values.data() + property * plane.cells(), uniform);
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
  Communicator ranks_;
  Range coarse_grained_;  ///< Plan::coarse_grained_planes
  StencilGrid<Real, Space, Layout<LayoutTag>> grid_;
  Medium<Real> medium_{};
  MetricStorage<Space, Real> metric_;
  Absorbers<Space, Real> absorbers_;
  SourceInjector<Space, Real, true> forces_;
  SourceInjector<Space, Real, false> moments_;
  Buffer<double, Space> weights_;  ///< for KineticEnergy
  mutable Workspace<Space> workspace_;
  bool exchanging_ = false;
};

}  // namespace ergodyn::detail::seismic

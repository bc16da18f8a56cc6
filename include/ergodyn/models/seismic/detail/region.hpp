// A rank's part of one uniform grid, with its ground, its absorbers and its sources.
#pragma once

#include <ergodyn/models/seismic/detail/absorbers.hpp>
#include <ergodyn/models/seismic/detail/deposit.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::seismic {

template <class Real>
struct SamplePlane {
  Sampler sample;
  Box plane;
  Real* values;  ///< [property][cell]

  void operator()(Index i) const {
    Survey unused;
    const Coordinates at = plane.at(i);
    const Properties cell = sample(at[0], at[1], at[2], unused);
    for (int property = 0; property < 5; ++property)
      values[property * plane.cells() + i] = static_cast<Real>(cell[property]);
  }
};

/// The kinetic energy of a cell for each unit of volume.
template <class Real>
struct Kinetic {
  GridView<Real> grid;
  Box box;
  const double* weights;  ///< of each plane's nodes, and its points between

  KOKKOS_FUNCTION double operator()(Index i) const {
    const Coordinates place = box.at(i);
    const GridCell<Real> at{grid, place[0], place[1], place[2]};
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

template <class Space, class Real>
class Region {
 public:
  Region(const Space& space, const Plan& plan, std::size_t m, const Earth& earth,
         const Sources& sources)
      : space_(space),
        mesh_(plan.meshes[m]),
        dt_(plan.dt),
        lossy_(plan.ground.lossy),
        grid_(space, plan.ranks,
              {mesh_.cells, plan.owned(m), plan.components(), rim, 6, Reach::edges,
               std::max(rim, plan.owned(m).begin[0])}),
        medium_{{}, mesh_.top == End::surface ? 0 : -1, {}},
        absorbers_(space, plan, m),
        forces_(space, plan, m, sources),
        moments_(space, plan, m, sources) {
    medium_.sponge = absorbers_.sponge();
    for (int l = 0; l < mechanisms; ++l) {
      const double turn = plan.relaxation.rate(l) * dt_;
      medium_.relaxation[l] = {
          static_cast<Real>((2 - turn) / (2 + turn)),
          converted<Real>(times(2 * turn / (2 + turn), plan.relaxation.weights(l)))};
    }
    std::vector<double> weights(to_size(2 * mesh_.cells[2]));
    for (int k = 0; k < std::ssize(weights); ++k)
      weights[to_size(k)] = mesh_.weight(k / 2, k % 2 != 0);
    weights_ = to_buffer(space, "ergodyn::seismic::weights", weights);
    fill_ground({earth, plan.given, plan.relaxation, mesh_});
  }

  const Space& space() const { return space_; }
  const Mesh& mesh() const { return mesh_; }
  const Medium<Real>& medium() const { return medium_; }
  const GridView<Real>& grid() const { return grid_.view(); }
  Array<const Real*, 2> stretch_tables() const { return absorbers_.stretch_tables(); }

  /// This rank's cells that move.
  Box moving() const { return overlap_of(grid_.owned(), mesh_.active()); }

  /// Takes the velocities from `step` to the next, or else the stresses from half a step before it
  /// to half a step after. The ghosts must be up to date.
  template <bool Moves>
  void pass(Index step) const {
    if constexpr (Moves) {
      sweep<true, false>();
    } else {
      lossy_ ? sweep<false, true>() : sweep<false, false>();
    }
    const auto time = [&](double after) { return (static_cast<double>(step) + after) * dt_; };
    Moves ? forces_.apply(medium_, grid(), time(0), time(1))
          : moments_.apply(medium_, grid(), time(-0.5), time(0.5));
  }

  void start_exchange(bool velocities) {
    grid_.start_exchange(velocities ? vx : xx, velocities ? 3 : 6);
    exchanging_ = true;
  }

  void finish_exchange() {
    if (std::exchange(exchanging_, false)) grid_.finish_exchange();
  }

  /// Of this rank's cells. Waits for the instance.
  double kinetic_energy() const {
    return sum(space_, "ergodyn::seismic::energy", moving().cells(),
               Kinetic<Real>{grid(), moving(), weights_.data()}, workspace_) *
           mesh_.spacing[0] * mesh_.spacing[1] * mesh_.spacing[2];
  }

  void serialize(Archive& archive) {
    grid_.serialize(archive, "field_", vx, 9);
    if (lossy_) grid_.serialize(archive, "field_", memory, 6 * mechanisms);
    absorbers_.serialize(archive);
    if (!archive.loading()) return;
    start_exchange(true);
    finish_exchange();
  }

 private:
  template <bool Moves, bool Lossy>
  void sweep() const {
    const char* const label = Moves ? "ergodyn::seismic::velocity" : "ergodyn::seismic::stress";
    const Difference<Real> horizontal(dt_, mesh_.spacing[0]);
    Box rest = moving();
    for (const bool top : {true, false}) {
      if ((top ? mesh_.top : mesh_.bottom) == End::open) continue;
      const EndPlanes<Real> end(mesh_, top, dt_);
      apply_stencil(label, grid_, rest.along(2, end.first, end.planes),
                    Pass<Real, Moves, Lossy, EndPlanes<Real>>{medium_, horizontal, end});
      rest = rest.along(2, rest.begin[2] + (top ? end.planes : 0), rest.size[2] - end.planes);
    }
    apply_stencil(
        label, grid_, rest,
        Pass<Real, Moves, Lossy, Interior<Real>>{medium_, horizontal, {{dt_, mesh_.spacing[2]}}});
    absorbers_.template apply<Moves, Lossy>(medium_, grid());
  }

  /// The ghosts too, a plane at a time.
  void fill_ground(const Sampler& sample) {
    const Box plane = sample.earth.flat ? Box{{}, {1, 1, 1, 1}} : grid_.stored().along(2, 0, 1);
    std::vector<Real> values(to_size(5 * plane.cells()));
    for (int z = 0; z < mesh_.cells[2]; ++z) {
      for_each(Host{}, "ergodyn::seismic::ground", plane.cells(),
               SamplePlane<Real>{sample, plane.along(2, z, 1), values.data()});
      for (int property = 0; property < (lossy_ ? 5 : 3); ++property) {
        const GridView<Real>& grid = grid_.view();
        Real* const to = grid.data + (density + property) * grid.pitch + z * grid.plane;
        sample.earth.flat
            ? fill(space_, to, grid.plane, values[to_size(property)])
            : copy_from_host(space_, to, values.data() + property * grid.plane, grid.plane);
      }
    }
  }

  Space space_;
  Mesh mesh_;
  double dt_;
  bool lossy_;
  StencilGrid<Real, Space> grid_;
  Medium<Real> medium_;
  Absorbers<Space, Real> absorbers_;
  Deposit<Space, Real, true> forces_;
  Deposit<Space, Real, false> moments_;
  Buffer<double, Space> weights_;
  mutable Workspace<Space> workspace_;
  bool exchanging_ = false;
};

}  // namespace ergodyn::detail::seismic

// Seismic: elastic and viscoelastic waves in three dimensions, by finite differences in velocity
// and stress on a staggered grid. The scheme is of fourth order in space and second order in time.
// The grid may be three times as coarse below a given depth, as in Aoi and Fujiwara, "3-D finite
// difference method using discontinuous grids".
//
// Units are SI, with x north, y east and z down. This header needs only Kokkos;
// <ergodyn/models/seismic/files.hpp> adds file input and output. See docs/models/seismic.md.
#pragma once

#include <ergodyn/models/seismic/detail/describe.hpp>
#include <ergodyn/models/seismic/detail/grid_interface.hpp>
#include <ergodyn/models/seismic/detail/peaks.hpp>
#include <ergodyn/models/seismic/detail/snapshot.hpp>
#include <ergodyn/models/seismic/detail/stations.hpp>
#include <ergodyn/models/seismic/fitted_grid.hpp>
#include <ergodyn/models/seismic/gradient.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// A simulation of seismic waves, which starts at rest at time 0.
///
/// Under MPI every rank must make the same calls with the same arguments. The wave field and the
/// seismograms do not depend on the number of threads or ranks. A function that reads the wave
/// field throws an UnstableRun if it finds a value that is not finite.
/// @tparam Policies in any order: `Precision<>`, by default float; `Reducer<>` for the kinetic
/// energy, by default Tree; and `Layout<>` for the wave field and the material, by default SoA
template <ExecutionSpace Space, class... Policies>
class Seismic {
  static_assert(detail::PolicyKinds<Precision, Reducer, Layout>::accepts<Policies...>);
  using ReducerTag = detail::stencil::ReducerOf<Policies...>;
  using LayoutTag = detail::stencil::LayoutOf<Policies...>;
  using Plan = detail::seismic::Plan;

 public:
  /// The type of the constructor's `parameters`.
  using Parameters = SeismicParameters;
  /// The type in which the wave field is stored and computed.
  using Real = typename detail::RealTypeOf<Policies..., Precision<float>>::type;

  /// Samples `earth` onto the grid and allocates the wave field. `stations` are the positions at
  /// which seismograms are recorded. Throws an InputError as validate() does. Collective.
  Seismic(const Space& space, const SeismicParameters& parameters, const Earth& earth,
          const Sources& sources, const std::vector<Vector3>& stations = {})
      : plan_(detail::seismic::checked_plan<Real>(space, parameters, earth, sources, stations)),
        description_(detail::seismic::describe<Real, ReducerTag, LayoutTag>(space, plan_, sources)),
        peaks_(space, plan_) {
    subgrids_.reserve(plan_.meshes.size());
    stations_.reserve(plan_.meshes.size());
    for (std::size_t m = 0; m < plan_.meshes.size(); ++m) {
      subgrids_.emplace_back(space, plan_, m, earth, plan_.applied_sources(sources));
      stations_.emplace_back(space, plan_, m, earth);
    }
    if (subgrids_.size() > 1) interface_.emplace(space, plan_);
  }

  /// Describes the model without allocating its grid. Throws an InputError if a parameter, a
  /// material or a source is invalid, if a source or a station is outside the model, if `dt` is
  /// unstable, or if the grid does not fit in memory. It evaluates `earth` in every cell, unless
  /// that is flat. Collective.
  static Description validate(const Space& space, const SeismicParameters& parameters,
                              const Earth& earth, const Sources& sources,
                              const std::vector<Vector3>& stations = {}) {
    const Plan plan =
        detail::seismic::checked_plan<Real>(space, parameters, earth, sources, stations);
    return detail::seismic::describe<Real, ReducerTag, LayoutTag>(space, plan, sources);
  }

  /// Queues `steps` time steps. Each updates the stresses and then the velocities. Collective.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, (Index{1} << 47) - step_);
    for (Index k = 0; k < steps; ++k, ++step_) {
      half_step<false>(k > 0);
      half_step<true>(false);
    }
    for (std::size_t m = 0; steps > 0 && m < subgrids_.size(); ++m) finish_exchange(m, true);
  }

  /// The number of steps taken so far.
  Index step() const { return step_; }
  /// The time step, in s.
  double dt() const { return plan_.dt; }
  /// The simulated time, in s.
  double time() const { return static_cast<double>(step_) * dt(); }
  /// The number of steps from time 0 that reach the time `duration`, in s.
  Index steps_for(double duration) const { return plan_.timing().steps_for(duration); }

  /// The time, in s, by which the sources have ended and the slowest wave from each has crossed the
  /// model.
  double default_duration() const { return plan_.duration; }

  /// The kinetic energy in J, including that in the absorbers. Throws an UnstableRun if its growth
  /// shows that the CPML has diverged. Waits for the device. Collective.
  double kinetic_energy() const {
    // Plain sums are scaled and added within a rank, so that one message serves both meshes. Any
    // other accumulator must be added over the ranks before it is rounded.
    constexpr bool plain =
        std::same_as<typename ReducerTag::template Sum<double>, PlainSum<double>>;
    const Communicator& ranks = plan_.parameters.ranks;
    std::vector<double> energy{0};
    for (const auto& subgrid : subgrids_)
      energy[0] += subgrid.template kinetic_energy<ReducerTag>(plain ? Communicator{} : ranks);
    if (plain) ranks.sum(energy);
    require_finite(energy);
    divergence_.check(plan_, time(), energy[0]);
    return energy[0];
  }

  /// Returns, on every rank, the samples recorded since the last call. They accumulate on the host
  /// until then, and are not part of a checkpoint. Waits for the device. Collective.
  Seismograms take_seismograms() {
    const Index every = plan_.parameters.sampling.every;
    const Index first = std::exchange(next_sample_, step_ / every + 1);
    Seismograms all{first, next_sample_ - first, station_count(),
                    static_cast<double>(every) * dt()};
    all.values.resize(to_size(3 * all.samples * all.stations));
    for (auto& stations : stations_) stations.collect(all);
    require_finite(all.values);
    return all;
  }

  /// The fields vx, vy and vz at the present time, in m/s, on every rank. Unlike seismograms and
  /// peak maps, they are not corrected at a sea floor. Waits for the device. Collective.
  std::vector<Field> snapshot(const SnapshotGrid& grid = {}) const {
    std::vector<Field> all = detail::seismic::snapshot(plan_, subgrids_, grid);
    for (const Field& field : all) require_finite(field.values);
    return all;
  }

  /// The number of stations.
  Index station_count() const { return std::ssize(plan_.stations); }
  /// The parameters, with Absorber::automatic replaced by the absorber that was chosen.
  const SeismicParameters& parameters() const { return plan_.parameters; }

  /// The time and the kinetic energy, for a run's series. Waits for the device. Collective.
  std::vector<Observable> observe() const {
    return {Observable{"time", std::vector{time()}, Role::recorded},
            Observable{"kinetic_energy", std::vector{kinetic_energy()}, Role::recorded}};
  }

  /// The model's name, parameters and constant results, for a run's summary.
  const Description& describe() const { return description_; }
  /// Maps of the peak horizontal velocity (m/s) and acceleration (m/s²) so far, indexed (y, x), on
  /// every rank. Under water they are those of the sea floor. Any maps of peak displacement (m) and
  /// spectral acceleration (m/s²) that the parameters ask for follow, and with a topography its
  /// `elevation` (m). Waits for the device. Collective.
  std::vector<Field> fields() const { return peaks_.fields(plan_); }

  /// Saves or loads the state. Loading discards the samples that were not taken. Collective.
  void serialize(Archive& archive) {
    archive.value("step", step_);
    for (std::size_t m = 0; m < subgrids_.size(); ++m) {
      archive.part(concat("grid_", m), subgrids_[m]);
      archive.part(concat("stations_", m), stations_[m]);
    }
    peaks_.serialize(archive);
    if (!archive.loading()) return;
    next_sample_ = step_ / plan_.parameters.sampling.every + 1;
    divergence_ = {};
  }

 private:
  void require_finite(const std::vector<double>& values) const {
    if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); }))
      throw UnstableRun(concat("by step ", step_, " the ground motion is not finite"));
  }

  /// Half a time step on all meshes. One mesh's ghost cells are in transit while the other mesh is
  /// updated. With `record`, the velocities of the previous step are recorded first.
  template <bool VelocityPass>
  void half_step(bool record) {
    for (std::size_t m = 0; interface_ && m < 2; ++m)
      interface_->template send<VelocityPass>(plan_, m, subgrids_[m]);
    for (std::size_t m = 0; m < subgrids_.size(); ++m) {
      finish_exchange(m, record);
      subgrids_[m].template half_step<VelocityPass>(step_);
      if (interface_) interface_->template receive<VelocityPass>(plan_, m, subgrids_[m]);
      subgrids_[m].start_exchange(VelocityPass);
    }
  }

  /// Completes the ghost exchange of mesh m. With `record`, it then samples the stations and
  /// updates the peaks, both of which read ghost cells.
  void finish_exchange(std::size_t m, bool record) {
    subgrids_[m].finish_exchange();
    if (record) stations_[m].record(subgrids_[m].grid(), step_);
    if (record && m == 0) peaks_.update(plan_, subgrids_[m].grid());
  }

  Plan plan_;
  Description description_;
  detail::seismic::PeakMaps<Space, Real> peaks_;
  mutable detail::seismic::DivergenceCheck divergence_;
  std::vector<detail::seismic::Subgrid<Space, Real, LayoutTag>> subgrids_;
  std::vector<detail::seismic::StationRecorder<Space, Real>> stations_;  ///< one for each mesh
  /// Present if there are two meshes.
  std::optional<detail::seismic::GridInterface<Space, Real>> interface_;
  Index step_ = 0;
  Index next_sample_ = 0;  ///< the first sample that has not been taken
};

/// Returns a copy of `earth` that remembers its extreme wave speeds on each grid. Models and dry
/// runs with several sources then evaluate it in every cell only once for those. Change neither the
/// copy nor what its functions return, and use it on one thread at a time.
inline Earth with_cached_surveys(Earth earth) {
  earth.surveys = std::make_shared<detail::seismic::SurveyCache>();
  return earth;
}

/// The time step, the source delay and the default duration that a Seismic model would have with
/// this input. A scan uses it to find one step and one duration that suit all of its points.
///
/// It allocates no grid, but evaluates `earth` in every cell unless that is flat. Throws an
/// InputError if the input is invalid. Collective.
template <ExecutionSpace Space>
SeismicTiming seismic_timing(const Space& space, const SeismicParameters& parameters,
                             const Earth& earth, const Sources& sources) {
  return detail::seismic::checked_plan<float>(space, parameters, earth, sources, {}).timing();
}

}  // namespace ergodyn

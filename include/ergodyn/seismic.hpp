// Seismic waves by finite differences in velocity and stress. Needs Kokkos alone.
#pragma once

#include <ergodyn/models/seismic/detail/describe.hpp>
#include <ergodyn/models/seismic/detail/growth_watch.hpp>
#include <ergodyn/models/seismic/detail/peaks.hpp>
#include <ergodyn/models/seismic/detail/seam.hpp>
#include <ergodyn/models/seismic/detail/snapshot.hpp>
#include <ergodyn/models/seismic/detail/stations.hpp>
#include <ergodyn/models/seismic/fault.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// Its one policy is Precision<float>, the default, or Precision<double>. Every rank makes the same
/// calls, with the same arguments.
template <ExecutionSpace Space, class... Policies>
class Seismic {
  static_assert(detail::PolicyKinds<Precision>::cover<Policies...>,
                "ergodyn: the seismic model takes only the policy Precision<>");
  using Plan = detail::seismic::Plan;

 public:
  using Parameters = SeismicParameters;
  using Real = typename detail::OneReal<Policies..., Precision<float>>::type;

  Seismic(const Space& space, const SeismicParameters& parameters, const Earth& earth,
          const Sources& sources, const std::vector<Vector3>& stations = {})
      : plan_(detail::seismic::checked_plan<Real>(space, parameters, earth, sources, stations)),
        description_(detail::seismic::checked_description<Real>(space, plan_, sources, stations)),
        stations_count_(std::ssize(stations)),
        peaks_(space, plan_),
        watch_(plan_) {
    regions_.reserve(plan_.meshes.size());
    stations_.reserve(plan_.meshes.size());
    for (std::size_t m = 0; m < plan_.meshes.size(); ++m) {
      regions_.emplace_back(space, plan_, m, earth, plan_.acting(sources));
      stations_.emplace_back(space, plan_, m, stations);
    }
    if (regions_.size() > 1) seam_.emplace(space, plan_);
  }

  /// Throws the InputError that the constructor would, or describes the model. Allocates no grid.
  static Description validate(const Space& space, const SeismicParameters& parameters,
                              const Earth& earth, const Sources& sources,
                              const std::vector<Vector3>& stations = {}) {
    const Plan plan =
        detail::seismic::checked_plan<Real>(space, parameters, earth, sources, stations);
    return detail::seismic::checked_description<Real>(space, plan, sources, stations);
  }

  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, (Index{1} << 47) - step_);
    for (Index k = 0; k < steps; ++k, ++step_) {
      pass<false>(k > 0);
      pass<true>(false);
    }
    for (std::size_t m = 0; steps > 0 && m < regions_.size(); ++m) arrive(m, true);
  }

  Index step() const { return step_; }
  double dt() const { return plan_.dt; }
  double time() const { return static_cast<double>(step_) * dt(); }
  /// The steps from the start that reach that time.
  Index steps_for(double duration) const { return detail::seismic::steps_for(duration, dt()); }

  /// The time by which the slowest wave from every source has crossed the model.
  double default_duration() const { return plan_.duration; }

  /// In joules, with the absorbers. Waits for the instance. Whatever measures throws an
  /// UnstableRun if it finds NaN, and this also if CPML has diverged.
  double kinetic_energy() const {
    std::vector<double> energy{0};
    for (const auto& region : regions_) energy[0] += region.kinetic_energy();
    plan_.given.ranks.sum(energy);
    require_finite(energy);
    watch_.check(time(), energy[0]);
    return energy[0];
  }

  /// The samples since the last call. They gather on the host until then, and no checkpoint has
  /// them.
  Seismograms take_seismograms() {
    const Index every = plan_.given.sampling.every;
    const Index first = std::exchange(next_sample_, step_ / every + 1);
    Seismograms all{first, next_sample_ - first, stations_count_,
                    static_cast<double>(every) * dt()};
    all.values.resize(to_size(3 * all.samples * all.stations));
    for (auto& stations : stations_) stations.give(all);
    require_finite(all.values);
    return all;
  }

  /// vx, vy and vz as they are now, whole, on every rank.
  std::vector<Field> snapshot(const SnapshotGrid& grid = {}) const {
    std::vector<Field> all = detail::seismic::snapshot(plan_, regions_, grid);
    for (const Field& field : all) require_finite(field.values);
    return all;
  }

  Index station_count() const { return stations_count_; }
  const SeismicParameters& parameters() const { return plan_.given; }

  std::vector<Observable> observe() const {
    return {Observable{"time", std::vector{time()}, Role::recorded},
            Observable{"kinetic_energy", std::vector{kinetic_energy()}, Role::recorded}};
  }

  const Description& describe() const { return description_; }
  /// The largest horizontal velocity and acceleration of the ground's surface, as (y, x).
  std::vector<Field> fields() const { return peaks_.fields(); }

  void serialize(Archive& archive) {
    archive.value("step", step_);
    for (std::size_t m = 0; m < regions_.size(); ++m) {
      archive.part(concat("grid_", m), regions_[m]);
      archive.part(concat("stations_", m), stations_[m]);
    }
    peaks_.serialize(archive);
    if (!archive.loading()) return;
    next_sample_ = step_ / plan_.given.sampling.every + 1;
    watch_ = detail::seismic::GrowthWatch(plan_);
  }

 private:
  void require_finite(const std::vector<double>& values) const {
    if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); }))
      throw UnstableRun(concat("by step ", step_, " the ground's motion is not finite"));
  }

  /// One grid's ghosts travel while the other has its pass.
  template <bool Moves>
  void pass(bool records) {
    for (std::size_t m = 0; seam_ && m < 2; ++m) seam_->template offer<Moves>(regions_[m]);
    for (std::size_t m = 0; m < regions_.size(); ++m) {
      arrive(m, records);
      regions_[m].template pass<Moves>(step_);
      if (seam_) seam_->template take<Moves>(regions_[m], plan_.meshes[1 - m]);
      regions_[m].start_exchange(Moves);
    }
  }

  void arrive(std::size_t m, bool records) {
    regions_[m].finish_exchange();
    if (records) stations_[m].listen(regions_[m].grid(), step_);
    if (records && m == 0) peaks_.track(regions_[m].grid());
  }

  Plan plan_;
  Description description_;
  Index stations_count_;
  detail::seismic::Peaks<Space, Real> peaks_;
  mutable detail::seismic::GrowthWatch watch_;
  std::vector<detail::seismic::Region<Space, Real>> regions_;
  std::vector<detail::seismic::Stations<Space, Real>> stations_;
  std::optional<detail::seismic::Seam<Space, Real>> seam_;
  Index step_ = 0;
  Index next_sample_ = 0;
};

}  // namespace ergodyn

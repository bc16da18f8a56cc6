// From a model's replicas to their runs' records.
#pragma once

#include <ergodyn/engines/mean_field/detail/survey/schedule.hpp>

namespace ergodyn::detail::mean_field {

template <class Model>
void record_look(const Model& model, const Look& look, const PhaseSpaceBins& bins, double time,
                 std::span<BagRun> runs) {
  const std::vector<MeanFieldMeasurement> all = model.measure();
  for (std::size_t r = 0; r < runs.size(); ++r) {
    BagRun& run = runs[r];
    const MeanFieldMeasurement& now = all[r];
    if (time == 0) run.first_energy = now.energy();
    run.time = time;
    run.magnetization = now.magnetization();
    run.energy_drift = std::max(run.energy_drift, std::abs(now.energy() - run.first_energy) /
                                                      std::max(std::abs(run.first_energy), 1e-2));
    if (look.opens_bin) run.trace.push_back(0);
    run.trace.back() += look.share * run.magnetization;
    for (const std::size_t w : look.windows) {
      run.windows[w].x.push_back(now.moments[0].real());
      run.windows[w].y.push_back(now.moments[0].imag());
    }
    const double full =
        static_cast<double>(run.particles) * (2 * math::pi / bins.q) * (2 * bins.p_limit / bins.p);
    for (const std::size_t s : look.snapshots) {
      for (const Index count : model.phase_space_histogram(bins, static_cast<Index>(r)))
        run.snapshots[s].push_back(static_cast<double>(count) / full);
    }
  }
}

inline void require_stable(std::span<const BagRun> runs, double max_drift) {
  for (const BagRun& run : runs) {
    if (run.energy_drift <= max_drift) continue;
    throw UnstableRun(concat(
        "at time ", rounded(run.time, 12), " the energy of the run from e = ", run.bag.energy,
        ", M0 = ", run.bag.magnetization, " had drifted by ", rounded(run.energy_drift, 3),
        ": the time step is unstable. Shorten it, or raise max-drift"));
  }
}

template <class Model>
void record_end(const Model& model, const Schedule& schedule, std::span<BagRun> runs) {
  const std::vector<EnergyProfile> profiles = model.energy_profiles(32);
  const std::vector<double> unsteadiness = model.unsteadiness();
  for (std::size_t r = 0; r < runs.size(); ++r) {
    BagRun& run = runs[r];
    run.profile = profiles[r];
    run.unsteadiness = unsteadiness[r];
    run.late_magnetization = schedule.late_mean(run.trace, run.time);
  }
}

}  // namespace ergodyn::detail::mean_field

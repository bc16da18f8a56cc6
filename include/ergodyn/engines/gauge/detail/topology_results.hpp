// What a run makes of the topological charge Q in four dimensions: its observables, its
// susceptibility and autocorrelation time, and the checks that the flow is long enough and that the
// charge is not frozen.
//
// After a flow, Q lies near an integer, which names the field's topological sector, and jitters
// about it from field to field. The jitter decorrelates quickly even if the sector never changes,
// so whether the charge moves is judged from the nearest integer.
#pragma once

#include <ergodyn/engines/gauge/detail/flow_results.hpp>

namespace ergodyn::detail::gauge {

inline constexpr const char* charge_name = "topological_charge";
inline constexpr const char* charge_squared_name = "topological_charge^2";
inline constexpr const char* sector_name = "topological_sector";
inline constexpr const char* susceptibility_name = "topological_susceptibility";
inline constexpr const char* charge_time_name = "topological_autocorrelation_time";

/// Appends Q² after each step, and Q at the end of the flow with its moments.
inline void add_charge_observables(std::vector<Observable>& list, const FlowPlan& plan,
                                   const MeasuredFlow& flow) {
  const auto add = [&](std::string name, bool measured, double value, Role role = Role::moment) {
    list.push_back({std::move(name), std::vector<double>(measured ? 1 : 0, value), role});
  };
  for (int step = 1; step <= plan.max_steps; ++step) {
    const bool reached = flow && step <= std::ssize(*flow);
    const double charge = reached ? (*flow)[to_size(step - 1)].charge : 0;
    add(flow_charge_name(step), reached, charge * charge);
  }
  const double charge = flow ? flow->back().charge : 0;
  add(charge_name, flow.has_value(), charge, Role::averaged);
  add(charge_squared_name, flow.has_value(), charge * charge);
  add(sector_name, flow.has_value(), std::round(charge));
}

/// Appends the susceptibility ⟨Q²⟩/V, and the autocorrelation time, whose value review_charge sets.
inline void add_charge_results(std::vector<Derived>& list, const FlowPlan& plan) {
  list.push_back({susceptibility_name,
                  {charge_squared_name},
                  [sites = site_count(plan.size)](const std::vector<double>& means, Index) {
                    return means[0] / sites;
                  }});
  list.push_back(
      {charge_time_name, {charge_name}, [](const std::vector<double>&, Index) { return unknown; }});
}

/// Estimates how often the replicas have made an independent visit to another sector.
///
/// A series of N measurements holds N/(2τ) independent ones. If the sector is nearly always the
/// same, its variance is the fraction of measurements in other sectors. A replica whose charge
/// stays to one side of 0 counts for nothing: large charges fall short of their integers, so that
/// jitter alone may change the nearest one.
inline double sector_changes(const RunAverages& averages) {
  const std::span<const RunningMean> sectors = averages.series(sector_name);
  const std::span<const RunningMean> charges = averages.series(charge_name);
  double changes = 0;
  for (std::size_t r = 0; r < sectors.size(); ++r) {
    const Estimate charge = charges[r].estimate();
    if (!(charge.value * charge.value < charges[r].variance())) continue;
    const double time =
        std::max(sectors[r].estimate().autocorrelation_time, charge.autocorrelation_time);
    changes += std::min(1.0, sectors[r].variance()) * sectors[r].count() / (2 * time);
  }
  return changes;
}

/// Whether ⟨Q²⟩ changes clearly over the last quarter of the first `steps` steps of the flow.
inline bool charge_still_flows(const RunAverages& averages, int steps) {
  constexpr double max_relative_change = 0.1;
  constexpr double max_errors = 3;
  const Estimate change = averages.estimate(
      {"change",
       {flow_charge_name(steps - steps / 4), flow_charge_name(steps)},
       [](const std::vector<double>& squares, Index) { return squares[0] / squares[1] - 1; }});
  return std::abs(change.value) > std::max(max_relative_change, max_errors * change.error);
}

/// Sets the autocorrelation time, and withholds what the run's charges cannot support.
inline void review_charge(const ResultsUnderReview& results, const FlowPlan& plan) {
  constexpr double min_sector_changes = 10;
  const int steps = common_steps(results.averages, plan, flow_charge_name);
  if (steps == 0) return;
  Result& charge = results[charge_name];
  Result& susceptibility = results[susceptibility_name];
  Result& time = results[charge_time_name];

  std::string reason;
  if (!plan.resolves_charge(steps)) {
    reason = concat("the flow ends at t = ", rounded(steps * plan.step, 6),
                    ", and the charge is mostly lattice artefacts before t = ", min_charge_time);
  } else if (const double changes = sector_changes(results.averages);
             changes < min_sector_changes) {
    reason = concat("the topological charge is frozen, or the run is too short: it has made about ",
                    std::floor(changes), " independent changes of sector, and ", min_sector_changes,
                    " are needed");
  }
  if (!reason.empty()) {
    charge.distrust(reason);
    susceptibility.withhold(reason);
    time.withhold(reason);
    return;
  }

  // The error is that of Madras and Sokal, "The pivot algorithm", for the window of 6τ.
  const double tau = charge.estimate.autocorrelation_time;
  const double samples =
      results.averages.series(charge_name)[0].count() * static_cast<double>(results.replicas);
  time.estimate = {tau, tau * std::sqrt(2 * (12 * tau + 1) / samples), tau,
                   charge.estimate.reliable};
  if (charge_still_flows(results.averages, steps))
    susceptibility.distrust("<Q^2> still changes at the end of the flow; give a longer flow-time");
}

}  // namespace ergodyn::detail::gauge

// What a run makes of the energy density along the gradient flow: its observables, the scales t0
// and w0, and the table flow.csv of the whole curve.
//
// Each step of the flow has an observable of its own. An automatic flow leaves those after its end
// unmeasured, so that they take no memory. The mean curve ends with the shortest of the flows,
// since a mean over only the fields that flowed further would be biased.
#pragma once

#include <ergodyn/engines/gauge/flow_options.hpp>

namespace ergodyn::detail::gauge {

/// The points of one field's flow, unless it was skipped.
using MeasuredFlow = std::optional<std::vector<FlowPoint>>;

inline std::string flow_name(int step) { return concat("flow_energy_", step); }
inline std::string flow_charge_name(int step) { return concat("flow_charge^2_", step); }

/// The names of E after the steps from `first` to `last`.
inline std::vector<std::string> flow_names(int first, int last) {
  std::vector<std::string> names;
  for (int step = first; step <= last; ++step) names.push_back(flow_name(step));
  return names;
}

/// Appends E after each step, and t²E at the end of a flow of fixed length.
inline void add_flow_observables(std::vector<Observable>& list, const FlowPlan& plan,
                                 const MeasuredFlow& flow) {
  for (int step = 1; step <= plan.max_steps; ++step) {
    list.push_back({flow_name(step), {}, Role::moment});
    if (flow && step <= std::ssize(*flow)) list.back().values = {(*flow)[to_size(step - 1)].energy};
  }
  if (plan.automatic) return;
  list.push_back({"flow_t2e"});
  if (flow) list.back().values = {flow->back().time * flow->back().time * flow->back().energy};
}

/// Appends t0 and w0, which are NaN if the mean curve ends first.
inline void add_flow_scales(std::vector<Derived>& list, const FlowPlan& plan) {
  const auto time_of = [plan](const std::vector<double>& energies, double FlowValues::*which) {
    return FlowCurve(energies, plan.step).time_of(which, plan.target);
  };
  const std::vector<std::string> inputs = flow_names(1, plan.max_steps);
  list.push_back({"t0", inputs, [=](const std::vector<double>& energies, Index) {
                    return time_of(energies, &FlowValues::t2e);
                  }});
  list.push_back({"w0", inputs, [=](const std::vector<double>& energies, Index) {
                    return std::sqrt(time_of(energies, &FlowValues::w));
                  }});
}

/// The number of steps that every field with a measurement of `name(1)` has taken.
inline int common_steps(const RunAverages& averages, const FlowPlan& plan,
                        std::string (*name)(int) = flow_name) {
  const auto count = [&](int step) { return averages.series(name(step))[0].count(); };
  const double fields = count(1);
  int steps = 0;
  while (fields > 0 && steps < plan.max_steps && count(steps + 1) == fields) ++steps;
  return steps;
}

/// Says why a scale is missing, and distrusts one that is too large for the lattice.
inline void review_flow_scales(const ResultsUnderReview& results, const FlowPlan& plan) {
  const int steps = common_steps(results.averages, plan);
  if (steps == 0) return;
  const std::string end = rounded(steps * plan.step, 6);
  std::string cause = concat("the flow ends at t = ", end, "; raise flow-time, or set it to auto");
  if (plan.automatic && steps < plan.max_steps) {
    cause = concat("the flow of a field far above the mean ends at t = ", end,
                   "; lengthen the warmup, or give a fixed flow-time");
  } else if (plan.automatic && steps == FlowOptions::step_limit) {
    cause = concat("the flow ends at t = ", end, ", after ", steps, " steps; raise flow-step");
  } else if (plan.automatic) {
    cause =
        concat("the flow ends at t = ", end,
               ", where sqrt(8t) is half the shortest side; enlarge the lattice, or lower beta");
  }
  const auto side = static_cast<double>(*std::min_element(plan.size.begin(), plan.size.end()));
  const auto review = [&](Result& scale, double time, const char* function) {
    if (std::isnan(time))
      scale.withhold(concat(function, " is not clearly past ", plan.target, " when ", cause));
    if (std::sqrt(8 * time) > side / 2)
      scale.distrust("its smoothing radius sqrt(8t) is over half the shortest side");
  };
  review(results["t0"], results["t0"].estimate.value, "t^2 E");
  review(results["w0"], std::pow(results["w0"].estimate.value, 2), "t d/dt t^2 E");
}

/// The mean curve, with a row for each step that all fields have taken.
inline ResultTable flow_table(const RunAverages& averages, const FlowPlan& plan) {
  ResultTable table{{"t", "energy", "energy_error", "t2e", "t2e_error", "w", "w_error"}};
  if (plan.has_charge())
    table.columns.insert(table.columns.end(), {"charge_squared", "charge_squared_error"});
  const int steps = common_steps(averages, plan);
  for (int k = 1; k <= steps; ++k) {
    const double t = k * plan.step;
    const Estimate energy = averages.mean(flow_name(k));
    const int first = std::max(1, FlowCurve::first_point(k, steps));
    const Estimate w =
        averages.estimate({"w", flow_names(first, std::min(steps, first + FlowCurve::points - 1)),
                           [&](const std::vector<double>& energies, Index) {
                             return FlowCurve(energies, plan.step, first).after(k).w;
                           }});
    table.rows.push_back({t, energy.value, energy.error, t * t * energy.value, t * t * energy.error,
                          w.value, w.error});
    if (!plan.has_charge()) continue;
    const Estimate square = averages.mean(flow_charge_name(k));
    table.rows.back().insert(table.rows.back().end(), {square.value, square.error});
  }
  return table;
}

}  // namespace ergodyn::detail::gauge

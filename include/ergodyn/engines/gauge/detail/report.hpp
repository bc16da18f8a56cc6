// Connects a GaugeTheory to the run loop: the observables of a field's measurements, and the
// Description with the results that follow from their averages. The Wilson loops, the flow's scales
// and the topological charge have files of their own.
//
// The templates at the end only fill in a ReportPlan, so the rest is compiled once for all models.
#pragma once

#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/engines/gauge/detail/loop_results.hpp>
#include <ergodyn/engines/gauge/detail/topology_results.hpp>

namespace ergodyn::detail::gauge {

/// All that the observables and the results depend on, of a model's group and parameters.
struct ReportPlan {
  std::vector<Index> size;
  WilsonLoopOptions loops;
  FlowPlan flow;
  bool su3;
  bool hmc;

  bool has_flow() const { return flow.max_steps > 0; }
  bool has_charge() const { return has_flow() && flow.has_charge(); }
};

/// Appends the outcome of the latest trajectory, which has no values before the first.
inline void add_hmc_observables(std::vector<Observable>& list,
                                const std::optional<HmcTrajectory>& trajectory) {
  // Far from equilibrium, ΔH can be so negative that the weight, or its square, would overflow.
  constexpr double max_exponent = 300;
  list.push_back({"hmc_acceptance"});
  if (trajectory) list.back().values = {trajectory->accepted ? 1.0 : 0.0};
  list.push_back({"exp_minus_delta_h"});
  if (trajectory) list.back().values = {std::exp(std::min(-trajectory->delta_h, max_exponent))};
  list.push_back({"hmc_steps", {}, Role::latest});
  if (trajectory) list.back().values = {static_cast<double>(trajectory->steps)};
}

/// Distrusts every average of a run whose field has hardly changed.
inline void review_hmc(const ResultsUnderReview& results) {
  constexpr double min_acceptance = 0.05;
  const Result& acceptance = results["hmc_acceptance"];
  if (!(acceptance.estimate.value < min_acceptance)) return;
  for (Result& result : results.all) {
    if (result.averaged && &result != &acceptance && !std::isnan(result.estimate.value))
      result.distrust(
          "hardly any trajectory was accepted; tune the step in a warmup, or raise hmc-steps");
  }
}

/// The observables of one field. Moments are averaged only as inputs of derived results.
inline std::vector<Observable> observables(const ReportPlan& plan,
                                           const GaugeMeasurements& measured) {
  std::vector<Observable> list;
  const auto add = [&](std::string name, double value, Role role = Role::averaged) {
    list.push_back({std::move(name), {value}, role});
  };
  add("plaquette", measured.plaquette.mean);
  if (plan.size.size() > 2) add("plaquette_space", measured.plaquette.space);
  add("plaquette_time", measured.plaquette.time);

  const Polyakov& polyakov = measured.polyakov;
  add("polyakov", std::abs(polyakov.mean));
  add("polyakov_real", polyakov.mean.real(), Role::recorded);
  if (plan.su3) add("polyakov_imaginary", polyakov.mean.imag(), Role::recorded);
  add("polyakov^2", std::norm(polyakov.mean), Role::moment);
  add("polyakov^4", std::norm(polyakov.mean) * std::norm(polyakov.mean), Role::moment);
  for (std::size_t r = 0; r < polyakov.correlator.size(); ++r)
    add(concat("polyakov_correlator_", r + 1), polyakov.correlator[r]);

  add_loop_observables(list, plan.loops.size, measured.loops);
  if (plan.has_flow()) add_flow_observables(list, plan.flow, measured.flow);
  if (plan.has_charge()) add_charge_observables(list, plan.flow, measured.flow);
  if (plan.hmc) add_hmc_observables(list, measured.trajectory);
  return list;
}

/// The results that are functions of averages, and so get jackknife errors.
inline std::vector<Derived> derived_results(const ReportPlan& plan) {
  using Means = const std::vector<double>&;
  const double volume = site_count(plan.size) / static_cast<double>(plan.size.back());
  std::vector<Derived> list{
      {"polyakov_susceptibility",
       {"polyakov", "polyakov^2"},
       [=](Means m, Index) { return volume * variance_from_means(m[0], m[1]); }},
      {"polyakov_binder", {"polyakov^2", "polyakov^4"}, [](Means m, Index) {
         return 1 - m[1] / (3 * m[0] * m[0]);
       }}};
  for (Derived& fluctuation : list) fluctuation.min_samples = 2;
  add_loop_results(list, plan.loops, static_cast<int>(plan.size.size()));
  if (plan.has_flow()) add_flow_scales(list, plan.flow);
  if (plan.has_charge()) add_charge_results(list, plan.flow);
  return list;
}

/// The part of a Description that says how to analyse the averages.
inline Description describe_results(const ReportPlan& plan) {
  Description description{.derived = derived_results(plan), .equilibrium = true};
  description.review = [plan](const ResultsUnderReview& results) {
    review_loops(results, plan.loops, plan.size, plan.su3 ? su3_deconfinement : su2_deconfinement);
    if (plan.has_flow()) review_flow_scales(results, plan.flow);
    if (plan.has_charge()) review_charge(results, plan.flow);
    if (plan.hmc) review_hmc(results);
  };
  if (plan.has_flow()) {
    description.tables["flow"] = [flow = plan.flow](const RunAverages& averages) {
      return flow_table(averages, flow);
    };
  }
  if (plan.loops.size > 1 && plan.loops.smear > 0 && plan.size.size() > 2)
    description.note =
        "the loops and Creutz ratios are of smeared links, and differ from plain ones";
  return description;
}

/// The parameters must have been checked. This function runs at every measurement, and so skips the
/// checks.
template <class Group, class Order>
ReportPlan plan_report(const GaugeParametersOf<Order>& parameters) {
  return {parameters.size, parameters.loops,
          plan_checked_flow<Group>(parameters.flow, parameters.size), has_three_colours<Group>,
          parameters.algorithm == GaugeAlgorithm::hmc};
}

/// The observables of one field of a model with these parameters.
template <class Group, class Order>
std::vector<Observable> observables(const GaugeParametersOf<Order>& parameters,
                                    const GaugeMeasurements& measured) {
  return observables(plan_report<Group>(parameters), measured);
}

/// Describes a run. `file_hash` identifies the loaded field, if there is one.
template <class Group, class Order>
Description describe(GaugeParametersOf<Order> parameters, Tiling tiling,
                     const std::string& file_hash) {
  const ReportPlan plan = plan_report<Group>(parameters);
  parameters.flow.target = plan.flow.target;  // so that the summary shows the group's default
  Description description = with_parameters(describe_results(plan), parameters);
  description.name = name_of<Group>("gauge");
  description.ranks = parameters.ranks;
  const double links = static_cast<double>(parameters.size.size()) * site_count(parameters.size);
  description.work_per_step = links * (tiling.hits + parameters.overrelax);
  description.work_unit = "links";
  if (!std::same_as<Order, Checkerboard>)
    description.parameters.emplace_back("lattice", name_of<Order>());
  if (tiling.tile > 0) description.parameters.emplace_back("tile", tiling.tile);
  if (tiling.tile > 0 || tiling.hits > 1) description.parameters.emplace_back("hits", tiling.hits);
  if (!parameters.load.empty()) description.parameters.emplace_back("start", "file " + file_hash);
  // A setting, like flow_target: it affects only the analysis, so a resumed run may change it.
  if (parameters.loops.size > 1)
    description.settings.emplace_back("potential_time", potential_time(parameters.loops));
  return description;
}

}  // namespace ergodyn::detail::gauge

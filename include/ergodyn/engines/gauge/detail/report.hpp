// Connects a GaugeTheory to the run loop: the observables to average, the results derived from
// those averages (Creutz ratios, static potential, string tension and t0), the checks on whether
// those results can be trusted, and the Description.
#pragma once

#include <ergodyn/analysis/detail/least_squares.hpp>
#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/engines/gauge/detail/flow.hpp>
#include <ergodyn/engines/gauge/measurements.hpp>

namespace ergodyn::detail::gauge {

using Means = const std::vector<double>&;

inline std::string loop_name(int r, int t) { return concat("wilson_", r, '_', t); }
inline std::string flow_name(int step) { return concat("flow_energy_", step); }

/// The T of the static potential V(R) = ln(W(R, T) / W(R, T + 1)).
inline int potential_time(const WilsonLoopOptions& loops) {
  return loops.potential_time > 0 ? loops.potential_time : std::min(3, loops.size - 1);
}

/// The shortest distance in the fit of the string tension. Lattice artefacts dominate below 3.
inline int first_fitted_distance(const WilsonLoopOptions& loops) {
  return std::clamp(loops.size - 2, 1, 3);
}

/// Fits V = V₀ + σR − π(d − 2)/(24R) by least squares, and returns σ. `loops` holds W(R, T) and
/// W(R, T + 1) for each R from `first`. A loop's absolute error is nearly independent of its size,
/// so each residual is weighted by W(R, T + 1).
inline double fit_string_tension(Means loops, int first, int dimensions) {
  std::vector<std::vector<double>> terms;
  std::vector<double> potential;
  std::vector<double> weights;
  for (std::size_t i = 0; i < loops.size(); i += 2) {
    const double r = first + static_cast<double>(i) / 2;
    terms.push_back({1, r});
    potential.push_back(std::log(loops[i] / loops[i + 1]) + math::pi * (dimensions - 2) / (24 * r));
    weights.push_back(loops[i + 1]);
  }
  return least_squares(terms, potential, weights).coefficients[1];
}

/// Appends the Creutz ratios, the potential and, with loops of 3 × 3 or more, the string tension.
inline void add_loop_results(std::vector<Derived>& list, const WilsonLoopOptions& loops,
                             int dimensions) {
  for (int r = 2; r <= loops.size; ++r) {
    list.push_back(
        {concat("creutz_", r, '_', r),
         {loop_name(r, r), loop_name(r - 1, r - 1), loop_name(r, r - 1), loop_name(r - 1, r)},
         [](Means w, Index) { return -std::log(w[0] * w[1] / (w[2] * w[3])); }});
  }
  const int t = potential_time(loops);
  const int first = first_fitted_distance(loops);
  std::vector<std::string> fitted;
  for (int r = 1; r <= loops.size && t > 0; ++r) {
    list.push_back({concat("potential_", r),
                    {loop_name(r, t), loop_name(r, t + 1)},
                    [](Means w, Index) { return std::log(w[0] / w[1]); }});
    if (r >= first) fitted.insert(fitted.end(), {loop_name(r, t), loop_name(r, t + 1)});
  }
  if (loops.size < 3) return;
  list.push_back({"string_tension", fitted,
                  [=](Means w, Index) { return fit_string_tension(w, first, dimensions); }});
  list.push_back({"sqrt_string_tension", fitted, [=](Means w, Index) {
                    return std::sqrt(fit_string_tension(w, first, dimensions));
                  }});
}

/// The scale t0 at which t²⟨E⟩ reaches the target, interpolated linearly between steps. NaN if the
/// flow ends first.
inline Derived flow_scale(const FlowOptions& flow) {
  const int steps = flow_steps(flow);
  std::vector<std::string> inputs;
  for (int step = 1; step <= steps; ++step) inputs.push_back(flow_name(step));
  return {"t0", inputs, [flow, dt = flow.time / steps](Means energies, Index) {
            double t = 0;
            double before = 0;
            for (const double energy : energies) {
              const double now = (t + dt) * (t + dt) * energy;
              if (now >= flow.target) return t + dt * (flow.target - before) / (now - before);
              before = now;
              t += dt;
            }
            return unknown;
          }};
}

/// The results that are functions of several averages, and so get jackknife errors.
template <class Order>
std::vector<Derived> derived_results(const GaugeParametersOf<Order>& parameters) {
  const double volume = site_count(parameters.size) / static_cast<double>(parameters.size.back());
  std::vector<Derived> list{
      {"polyakov_susceptibility",
       {"polyakov", "polyakov^2"},
       [=](Means m, Index) { return volume * variance_from_means(m[0], m[1]); }},
      {"polyakov_binder", {"polyakov^2", "polyakov^4"}, [](Means m, Index) {
         return 1 - m[1] / (3 * m[0] * m[0]);
       }}};
  for (Derived& fluctuation : list) fluctuation.min_samples = 2;
  add_loop_results(list, parameters.loops, static_cast<int>(parameters.size.size()));
  if (parameters.flow.time > 0) list.push_back(flow_scale(parameters.flow));
  return list;
}

/// The reason why the fitted slope is not the theory's string tension, or an empty string.
template <class Order>
std::string why_no_string_tension(const GaugeParametersOf<Order>& parameters,
                                  const ResultsUnderReview& results) {
  const double tension = results["string_tension"].estimate.value;
  if (!(tension > 0))
    return "the potential does not rise, since the box does not confine or the loops are lost in "
           "noise";
  if (parameters.size.size() == 2) return {};  // where the area law is exact
  // The theory deconfines if a side is below about 1.45/√σ. If that side is time, the Binder
  // cumulant of the Polyakov loop rises above 0.5.
  constexpr double min_confining_side = 1.45;
  constexpr double deconfined_binder = 0.5;
  constexpr int min_binder_samples = 30;
  const auto side =
      static_cast<double>(*std::min_element(parameters.size.begin(), parameters.size.end()));
  const bool ordered = results.samples >= min_binder_samples &&
                       results["polyakov_binder"].estimate.value > deconfined_binder;
  if (ordered || side * std::sqrt(tension) < min_confining_side)
    return "the box does not confine at this beta; enlarge it, or lower beta";
  return {};
}

/// The `review` function of a gauge theory's Description. It flags results that rest on noisy
/// loops, and withholds the string tension if the lattice does not confine.
template <class Order>
void review(const GaugeParametersOf<Order>& parameters, const ResultsUnderReview& results) {
  // The logarithm of a loop that is near its noise is biased, and far from normal.
  const auto distrust_noisy = [&](const std::string& name, int r, int t) {
    const Estimate& loop = results[loop_name(r, t)].estimate;
    if (loop.value < 5 * loop.error) results[name].distrust("its largest loop is lost in noise");
  };
  const int t = potential_time(parameters.loops);
  for (int r = 1; r <= parameters.loops.size && t > 0; ++r) {
    distrust_noisy(concat("potential_", r), r, t + 1);
    if (r > 1) distrust_noisy(concat("creutz_", r, '_', r), r, r);
  }
  if (parameters.loops.size < 3) return;
  const std::string reason = why_no_string_tension(parameters, results);
  for (const char* name : {"string_tension", "sqrt_string_tension"}) {
    distrust_noisy(name, first_fitted_distance(parameters.loops) + 1, t + 1);
    if (!reason.empty()) results[name].withhold(reason);
  }
}

/// Measures the present field. Moments are averaged only as inputs of derived results.
template <class Model>
std::vector<Observable> observables(Model& model, const typename Model::Parameters& parameters) {
  std::vector<Observable> list;
  const auto add = [&](std::string name, double value, Role role = Role::averaged) {
    list.push_back({std::move(name), {value}, role});
  };
  const Plaquette plaquette = model.plaquette();
  add("plaquette", plaquette.mean);
  if (parameters.size.size() > 2) add("plaquette_space", plaquette.space);
  add("plaquette_time", plaquette.time);

  const Polyakov polyakov = model.polyakov(parameters.correlator);
  add("polyakov", std::abs(polyakov.mean));
  add("polyakov_real", polyakov.mean.real(), Role::recorded);
  add("polyakov^2", std::norm(polyakov.mean), Role::moment);
  add("polyakov^4", std::norm(polyakov.mean) * std::norm(polyakov.mean), Role::moment);
  for (std::size_t r = 0; r < polyakov.correlator.size(); ++r)
    add(concat("polyakov_correlator_", r + 1), polyakov.correlator[r]);

  const WilsonLoops loops = model.wilson_loops(parameters.loops);
  for (int r = 1; r <= loops.size; ++r) {
    for (int t = 1; t <= loops.size; ++t) add(loop_name(r, t), loops(r, t));
  }
  const std::vector<double> energies = model.flow(parameters.flow);
  int step = 0;
  for (const double energy : energies) add(flow_name(++step), energy, Role::moment);
  if (step > 0) add("flow_t2e", parameters.flow.time * parameters.flow.time * energies.back());
  return list;
}

/// Describes a run. `file_hash` identifies the loaded field, if there is one.
template <class Group, class Order>
Description describe(const GaugeParametersOf<Order>& parameters, Tiling tiling,
                     const std::string& file_hash) {
  const double links = static_cast<double>(parameters.size.size()) * site_count(parameters.size);
  Description description{.name = name_of<Group>("gauge"),
                          .ranks = parameters.ranks,
                          .work_per_step = links * (tiling.hits + parameters.overrelax),
                          .work_unit = "links",
                          .derived = derived_results(parameters),
                          .equilibrium = true,
                          .review = std::bind_front(review<Order>, parameters)};
  description = with_parameters(std::move(description), parameters);
  if (!std::same_as<Order, Checkerboard>)
    description.parameters.emplace_back("lattice", name_of<Order>());
  if (tiling.tile > 0) description.parameters.emplace_back("tile", tiling.tile);
  if (tiling.tile > 0 || tiling.hits > 1) description.parameters.emplace_back("hits", tiling.hits);
  if (!parameters.load.empty()) description.parameters.emplace_back("start", "file " + file_hash);
  // A setting, like flow_target: it affects only the analysis, so a resumed run may change it.
  if (parameters.loops.size > 1)
    description.settings.emplace_back("potential_time", potential_time(parameters.loops));
  if (parameters.loops.size > 1 && parameters.loops.smear > 0 && parameters.size.size() > 2)
    description.note =
        "the loops and Creutz ratios are of smeared links, and differ from plain ones";
  if (parameters.size.size() == 2) {
    const double plaquette = mean_trace<Group>(parameters.beta);
    description.exact = {{"plaquette", plaquette},
                         {"creutz_2_2", -std::log(plaquette)},
                         {"string_tension", -std::log(plaquette)}};
    description.note = "exact values are for an infinite lattice";
  }
  return description;
}

}  // namespace ergodyn::detail::gauge

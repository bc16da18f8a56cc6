// Turns the averages of an IsingGlass into results with errors, and checks that its samples have
// reached equilibrium. docs/models/ising-glass.md states the rules.
#pragma once

#include <ergodyn/analysis/detail/short_run.hpp>
#include <ergodyn/models/ising/detail/report.hpp>
#include <ergodyn/models/ising/glass/detail/averages.hpp>
#include <ergodyn/models/ising/glass/parameters.hpp>

namespace ergodyn::detail::ising {

/// The spread of fewer samples is too uncertain to give an error.
inline constexpr Index min_samples_for_spread = 8;

/// Estimates a function of some moments' means. Its error comes from the spread of the samples, or
/// if there is only one, from the time series.
inline Estimate estimate_over_samples(
    const SampleAverages& averages, const std::vector<Moments::Name>& inputs,
    const std::function<double(const std::vector<double>&)>& function, bool is_plain_mean) {
  if (averages.count() == 0) return {};
  const bool thermal = averages.samples() == 1;
  std::vector<std::vector<double>> series;
  double time = 0;
  for (const Moments::Name name : inputs) {
    const RunningMean& in_time = averages.series(name);
    series.push_back(thermal ? std::vector(in_time.bins().begin(), in_time.bins().end())
                             : averages.means(name));
    time = std::max(time, in_time.estimate().autocorrelation_time);
  }
  constexpr Index time_blocks = 32;
  JackknifeBlocks blocks;
  blocks.add({series.begin(), series.end()},
             thermal ? std::min(time_blocks, std::ssize(series[0])) : averages.samples());
  Estimate estimate =
      thermal && is_plain_mean ? averages.series(inputs[0]).estimate() : blocks.estimate(function);
  estimate.autocorrelation_time = time;
  estimate.reliable =
      std::isfinite(estimate.error) && (thermal || averages.samples() >= min_samples_for_spread);
  if (thermal) widen_for_short_run(estimate, static_cast<double>(averages.count()), !is_plain_mean);
  return estimate;
}

/// Whether the mean of the samples' values differs from 0 by more than chance allows. The limit
/// follows Student's t, for a false alarm in about 2000 runs.
inline bool differs_from_zero(const std::vector<double>& values) {
  const double limit = 3.5 + 17 / static_cast<double>(values.size() - 1);
  return std::abs(mean_of(values)) > limit * std::sqrt(variance_of_mean(values));
}

/// Whether a quantity that is 0 in equilibrium keeps its sign in each sample. The ratio that is
/// tested is about twice its autocorrelation time over the length of the run.
inline bool is_frozen(const SampleAverages& averages, Moments::Name name, Moments::Name square) {
  constexpr double max_ratio = 0.1;
  std::vector<double> means = averages.means(name);
  for (double& mean : means) mean *= mean;
  return mean_of(means) > max_ratio * mean_of(averages.means(square));
}

/// The largest magnitude of a sample's bonds, or the typical one if they are random.
inline double strongest_bond(const IsingDisorder& disorder) {
  double strongest = disorder.given.empty() ? 1 : 0;
  for (const double bond : disorder.given) strongest = std::max(strongest, std::abs(bond));
  return strongest;
}

/// Whether a loose cluster of a few spins reverses many times in `steps` sweeps. On its way it
/// breaks two bonds. If it does not, the replicas of a cold start agree although both are frozen.
inline bool small_clusters_reverse(double bond, double temperature, Index steps) {
  constexpr double min_reversals = 10;
  return static_cast<double>(steps) * std::exp(-4 * bond / temperature) >= min_reversals;
}

/// Whether weak or absent bonds may leave parts of the lattice loose that are too large to reverse.
template <class Order>
bool may_have_loose_parts(const IsingParameters<Order>& parameters, const IsingDisorder& disorder) {
  if (disorder.given.empty()) {
    constexpr double max_isolated_share = 0.004;  // of the sites; larger parts are far rarer
    const auto neighbours = static_cast<double>(2 * offsets_of(parameters).size());
    return std::pow(disorder.missing_share, neighbours) > max_isolated_share;
  }
  const auto is_strong = [least = strongest_bond(disorder) / 4](double bond) {
    return std::abs(bond) >= least;
  };
  return std::count_if(disorder.given.begin(), disorder.given.end(), is_strong) <
         disorder.samples * bond_count(parameters);
}

/// Why the samples are not in equilibrium, or "". With `ordered`, they may keep to one of the two
/// phases of a magnet.
template <class Order>
std::string equilibration_fault(const SampleAverages& averages,
                                const IsingParameters<Order>& parameters,
                                const IsingDisorder& disorder, double temperature, bool ordered) {
  constexpr Index min_measurements = 20;
  if (averages.count() < min_measurements)
    return concat("equilibrium cannot be checked with fewer than ", min_measurements,
                  " measurements; run longer, or measure more often");
  const char* const remedy = parameters.swap_every > 0
                                 ? "; lengthen the warm-up and the run, or add temperatures"
                                 : "; lengthen the warm-up and the run, or use parallel tempering";
  const auto fault = [&](const char* sign) { return concat("not in equilibrium: ", sign, remedy); };
  if (!ordered && is_frozen(averages, Moments::imbalance, Moments::imbalance_2))
    return fault("the replicas have not forgotten their states");
  if (is_frozen(averages, Moments::energy_gap, Moments::energy_gap_2))
    return fault("replicas with the same bonds keep different energies");
  for (const Moments::Name name : {Moments::energy, Moments::overlap_2}) {
    constexpr double min_times = 10;  // a trend looks like a long autocorrelation time
    const double time = averages.series(name).estimate().autocorrelation_time;
    if (static_cast<double>(averages.count()) < min_times * time ||
        (averages.samples() >= min_samples_for_spread && differs_from_zero(averages.drifts(name))))
      return fault(name == Moments::energy ? "the energy still drifts"
                                           : "the overlap still drifts");
  }

  // For Gaussian bonds, integration by parts gives a bond's mean energy as −J² (1 − q_link) / T.
  if (!disorder.given.empty() || disorder.distribution != IsingBonds::gaussian ||
      disorder.missing_share > 0 || averages.samples() < min_samples_for_spread)
    return "";
  const double scale = parameters.coupling * parameters.coupling / temperature *
                       static_cast<double>(bond_count(parameters)) / site_count(parameters.size);
  std::vector<double> excess = averages.means(Moments::energy);
  const std::vector<double> magnetization = averages.means(Moments::magnetization);
  const std::vector<double> link = averages.means(Moments::link_overlap);
  for (std::size_t s = 0; s < excess.size(); ++s)
    excess[s] += parameters.field * magnetization[s] + scale * (1 - link[s]);
  return differs_from_zero(excess) ? fault("the energy and the link overlap break their identity")
                                   : "";
}

/// The results, before any check of equilibrium.
template <class Order>
std::vector<Result> estimates(const SampleAverages& averages,
                              const IsingParameters<Order>& parameters, double temperature) {
  using Means = const std::vector<double>&;
  using enum Moments::Name;
  std::vector<Result> all;
  const auto add = [&](const char* name, const std::vector<Moments::Name>& inputs,
                       const std::function<double(Means)>& function, bool is_plain_mean = false) {
    all.push_back({name, estimate_over_samples(averages, inputs, function, is_plain_mean), true});
  };
  const auto add_mean = [&](const char* name, Moments::Name input) {
    add(
        name, {input}, [](Means means) { return means[0]; }, true);
  };
  const auto response = [sites = site_count(parameters.size), temperature](int power) {
    return [=](Means means) { return sites * means[0] / std::pow(temperature, power); };
  };
  const auto binder = [](Means means) { return binder_cumulant(means[0], means[1]); };
  // The root is taken after the jackknife, which would fail at its infinite slope near ξ = 0.
  const auto add_length = [&](const char* name, Moments::Name uniform, Moments::Name mode) {
    add(name, {uniform, mode}, [](Means means) { return means[0] / means[1] - 1; });
    Estimate& length = all.back().estimate;
    const double size = std::abs(length.value);
    length.error =
        length_scale(parameters) * (signed_root(size) - signed_root(size - length.error));
    length.value = length_scale(parameters) * signed_root(length.value);
  };
  const bool antiferromagnet = parameters.coupling < 0;
  add_mean("energy", energy);
  add_mean("magnetization", magnetization);
  add_mean("abs_magnetization", abs_magnetization);
  add_mean("staggered_magnetization", staggered);
  if (parameters.swap_every > 0) add_mean("swap_acceptance", swap_acceptance);
  add("specific_heat", {energy_variance}, response(2));
  add("susceptibility", {abs_magnetization_variance}, response(1));
  add("susceptibility_signed", {magnetization_variance}, response(1));
  add("binder", {magnetization_2, magnetization_4}, binder);
  if (antiferromagnet) {
    add("staggered_susceptibility", {staggered_variance}, response(1));
    add("staggered_binder", {staggered_2, staggered_4}, binder);
  }
  add_length("correlation_length", antiferromagnet ? staggered_2 : magnetization_2, mode_2);
  add_mean("overlap_squared", overlap_2);
  add("overlap_binder", {overlap_2, overlap_4}, binder);
  add_length("spin_glass_correlation_length", overlap_2, overlap_mode_2);
  add_mean("link_overlap", link_overlap);
  return all;
}

/// The results of one temperature, after `steps` sweeps.
template <class Order>
std::vector<Result> glass_results(const SampleAverages& averages,
                                  const IsingParameters<Order>& parameters,
                                  const IsingDisorder& disorder, double temperature, Index steps) {
  if (parameters.has_schedule()) return {};
  std::vector<Result> all = estimates(averages, parameters, temperature);
  const ResultsUnderReview results{all, static_cast<double>(averages.count()), 1};
  if (averages.count() == 0) {
    for (Result& result : all) result.withhold("there is no measurement after the warmup");
    return all;
  }

  constexpr double ordered_binder = 0.65;
  const bool cold = parameters.start == IsingStart::cold;
  const bool mobile = small_clusters_reverse(
      std::abs(parameters.coupling) * strongest_bond(disorder), temperature, steps);
  const bool ordered =
      cold && mobile && disorder.is_nearly_ordered() &&
      !may_have_loose_parts(parameters, disorder) && !is_frustrated(parameters) &&
      results[parameters.coupling < 0 ? "staggered_binder" : "binder"].estimate.value >
          ordered_binder;
  const std::string fault =
      cold && !mobile && parameters.swap_every == 0
          ? "not in equilibrium: at this temperature, loose clusters of spins keep their cold "
            "start; use parallel tempering"
          : equilibration_fault(averages, parameters, disorder, temperature, ordered);
  for (Result& result : all) {
    if (!fault.empty()) result.distrust(fault);
    if (std::isnan(result.estimate.value))
      result.withhold("it is not defined for these measurements");
    if (result.estimate.reliable) continue;
    result.distrust(averages.samples() == 1 ? "the run is too short for a reliable error"
                                            : concat("an error over samples needs at least ",
                                                     min_samples_for_spread, " of them"));
  }
  // In a field, the opposite phase's weight is exp(−2Nhm/T).
  const double field_cost = 2 * site_count(parameters.size) * parameters.field / temperature *
                            results["magnetization"].estimate.value;
  if (ordered && parameters.coupling > 0 && field_cost < negligible_exponent &&
      (parameters.field != 0 || is_frozen(averages, Moments::imbalance, Moments::imbalance_2))) {
    for (const char* name : {"magnetization", "susceptibility_signed"})
      results[name].distrust("the spins may have kept to one of the two ordered phases");
  }
  if (parameters.field != 0) {
    for (const char* name : {"correlation_length", "spin_glass_correlation_length"})
      results[name].withhold("in a field it needs connected correlations, which are not measured");
  }
  if (is_frustrated(parameters)) withhold_staggered(results);
  return all;
}

}  // namespace ergodyn::detail::ising

// Connects the Ising model to the run loop: the observables to average, the results derived from
// those averages (specific heat, susceptibility, Binder cumulant and correlation length), the
// checks on whether those results can be trusted, the Description, and an image of the spins.
//
// A Range named `groups` selects temperatures by index: all for an Ising, and one for each model of
// by_temperature.
#pragma once

#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/engines/coloured_sweep/tempering.hpp>
#include <ergodyn/models/ising/detail/setup.hpp>
#include <ergodyn/models/ising/exact.hpp>
#include <ergodyn/models/ising/measure.hpp>

namespace ergodyn::detail::ising {

/// A phase whose relative weight is exp(−this) cannot affect an average.
inline constexpr double negligible_exponent = 20;

inline double binder_cumulant(double second, double fourth) {
  return 1 - fourth / (3 * second * second);
}

/// √x, or −√−x for an x that noise has made negative.
inline double signed_root(double x) { return std::copysign(std::sqrt(std::abs(x)), x); }

/// The factor 1 / (2 sin(k/2)) of a second-moment correlation length, times the distance between
/// the layers along the last axis in units of a bond.
template <class Parameters>
double length_scale(const Parameters& parameters) {
  const double spacing = parameters.geometry == IsingGeometry::triangular ? std::sqrt(0.75) : 1;
  return spacing * 0.5 / std::sin(math::pi / static_cast<double>(parameters.size.back()));
}

/// Withholds the results that take an antiferromagnet to have two sublattices.
inline void withhold_staggered(const ResultsUnderReview& results) {
  for (const char* name : {"staggered_magnetization", "staggered_susceptibility",
                           "staggered_binder", "correlation_length"})
    results[name].withhold("the triangular antiferromagnet has no staggered order");
}

/// The observables of the lattices at the selected temperatures. `all` measures every lattice.
template <class Parameters>
std::vector<Observable> observables(const Parameters& parameters,
                                    const std::vector<IsingMeasurement>& all, Range groups) {
  const std::vector<double>& temperatures = parameters.temperatures;
  const auto square = [](double x) { return x * x; };
  std::vector<Observable> list;
  const auto start = [&](const char* name, Role role) {
    list.push_back({name, std::vector<double>(to_size(parameters.replicas * groups.count)), role});
  };
  std::size_t lattice = 0;
  for (Index replica = 0; replica < parameters.replicas; ++replica) {
    const IsingMeasurement* const ladder = &all[to_size(replica) * temperatures.size()];
    for (auto g = to_size(groups.begin); g < to_size(groups.end()); ++g, ++lattice) {
      std::size_t next = 0;  // the first lattice starts each observable, and the others fill it
      const auto add = [&](const char* name, double value, Role role = Role::averaged) {
        if (lattice == 0) start(name, role);
        list[next++].values[lattice] = value;
      };
      const IsingMeasurement& m = ladder[g];
      add("energy", m.energy);
      add("magnetization", m.magnetization);
      add("abs_magnetization", std::abs(m.magnetization));
      add("staggered_magnetization", std::abs(m.staggered_magnetization));
      add("energy^2", square(m.energy), Role::moment);
      add("magnetization^2", square(m.magnetization), Role::moment);
      add("magnetization^4", square(square(m.magnetization)), Role::moment);
      if (parameters.coupling < 0) {
        add("staggered^2", square(m.staggered_magnetization), Role::moment);
        add("staggered^4", square(square(m.staggered_magnetization)), Role::moment);
      }
      add("mode^2", std::norm(m.mode), Role::moment);
      if (parameters.swap_every == 0) continue;
      const std::size_t other = g + 1 < temperatures.size() ? g + 1 : g - 1;
      const double per_spin = log_swap_probability(temperatures[g], m.energy, temperatures[other],
                                                   ladder[other].energy);
      add("swap_acceptance", std::exp(std::min(0.0, site_count(parameters.size) * per_spin)));
    }
  }
  return list;
}

/// The results that are functions of several averages, and so get jackknife errors.
template <class Parameters>
std::vector<Derived> derived_results(const Parameters& parameters,
                                     const std::vector<double>& temperatures) {
  using Means = const std::vector<double>&;
  const auto variance = [&, sites = site_count(parameters.size)](int power) {
    return [=](Means means, Index lattice) {
      return sites * variance_from_means(means[0], means[1]) /
             std::pow(temperatures[to_size(lattice) % temperatures.size()], power);
    };
  };
  const auto binder = [](Means means, Index) { return binder_cumulant(means[0], means[1]); };
  std::vector<Derived> list{
      {"specific_heat", {"energy", "energy^2"}, variance(2)},
      {"susceptibility", {"abs_magnetization", "magnetization^2"}, variance(1)},
      {"susceptibility_signed", {"magnetization", "magnetization^2"}, variance(1)},
      {"binder", {"magnetization^2", "magnetization^4"}, binder}};
  const bool staggered = parameters.coupling < 0;
  if (staggered) {
    list.push_back(
        {"staggered_susceptibility", {"staggered_magnetization", "staggered^2"}, variance(1)});
    list.push_back({"staggered_binder", {"staggered^2", "staggered^4"}, binder});
  }

  // The second-moment correlation length. In a field the order parameter has a mean, which is
  // subtracted.
  const double scale = length_scale(parameters);
  const bool subtract_mean = !staggered && parameters.field != 0;
  std::vector<std::string> inputs{staggered ? "staggered^2" : "magnetization^2", "mode^2"};
  if (subtract_mean) inputs.emplace_back("magnetization");
  list.push_back({"correlation_length", inputs, [=](Means means, Index) {
                    const double ratio =
                        (means[0] - (subtract_mean ? means[2] * means[2] : 0)) / means[1];
                    return scale * signed_root(ratio - 1);
                  }});
  for (Derived& derived : list) derived.min_samples = 2;
  return list;
}

/// Returns the `review` function of a Description, which the run loop calls on the final averages.
/// It marks results as not reliable if the spins cannot have explored the equilibrium, although the
/// time series look steady. `temperature` is the lowest of those under review.
template <class Parameters>
auto review_at(const Parameters& parameters, double temperature) {
  // Below this Binder cumulant, the order parameter fluctuates by more than 4%.
  constexpr double ordered_binder = 0.6645;
  // A Markov chain that has not yet visited its rare states underestimates its autocorrelation
  // time. So if the order parameter fluctuates widely, the run must be this many of them long.
  constexpr double min_autocorrelation_times = 500;
  // This many replicas are unlikely to freeze into the same domains.
  constexpr Index enough_replicas = 4;

  const double field = parameters.field;
  const bool staggered = parameters.coupling < 0;
  const bool clusters = parameters.algorithm == IsingAlgorithm::swendsen_wang;
  const double tc = std::abs(parameters.coupling) *
                    critical_temperature(parameters.size.size(), parameters.geometry);
  const bool quenched = parameters.start == IsingStart::hot && temperature < tc;
  const bool walls = has_domain_walls(parameters.size, temperature, parameters.coupling, field,
                                      parameters.geometry, parameters.boundary);
  const double field_energy = 2 * site_count(parameters.size) * field / temperature;
  const bool frustrated = is_frustrated(parameters);
  const bool clusters_span_the_lattice = clusters && temperature < -2 * parameters.coupling;
  // In a field below 6|J|, the triangular antiferromagnet orders on three sublattices, at up to
  // 1.4|J|. Neither start has that order.
  const bool three_sublattices = field != 0 && std::abs(field) < -6 * parameters.coupling &&
                                 temperature < -1.4 * parameters.coupling &&
                                 parameters.swap_every == 0;
  return [=](const ResultsUnderReview& results) {
    const auto distrust_all = [&](const char* reason) {  // a result keeps its first reason
      for (Result& result : results.all) {
        if (result.averaged) result.distrust(reason);
      }
    };
    if (frustrated) {
      if (clusters_span_the_lattice)
        distrust_all(
            "a frustrated lattice forms one cluster, which swendsen-wang only reverses; use "
            "heatbath");
      if (three_sublattices &&
          !(results.replicas >= enough_replicas && results["energy"].estimate.reliable))
        distrust_all(
            "the spins can freeze into domains of three-sublattice order; use tempering or four "
            "replicas");
      return withhold_staggered(results);
    }
    if (clusters && (!staggered || field == 0)) return;  // they move freely between all the states
    const double m = results["magnetization"].estimate.value;
    const double abs_m = results["abs_magnetization"].estimate.value;
    const bool reverses = !staggered && std::abs(m) < 0.5 * abs_m;  // m has had both signs
    const Estimate order =
        results[staggered ? "staggered_magnetization" : "abs_magnetization"].estimate;
    const double binder = results[staggered ? "staggered_binder" : "binder"].estimate.value;
    if (walls && !reverses)
      distrust_all(
          "local updates have not put domain walls across this long lattice; use swendsen-wang");
    if (quenched && !reverses && !(results.replicas >= enough_replicas && order.reliable))
      distrust_all(
          "a hot start below the critical temperature can freeze into domains; start cold, or "
          "use swendsen-wang, tempering or four replicas");
    if (binder < ordered_binder &&
        results.samples < min_autocorrelation_times * order.autocorrelation_time)
      distrust_all(
          "the order parameter is too slow for a run of this length; use swendsen-wang, or "
          "more sweeps");

    // The opposite phase's weight, relative to this one's, is exp(−2Nhm/T).
    const bool opposite_phase_counts = field_energy * m < negligible_exponent;
    const bool one_phase = field_energy == 0 ? !reverses : std::abs(m) > 0.999 * abs_m;
    if (staggered || !one_phase || !opposite_phase_counts) return;
    for (const char* name : {"magnetization", "susceptibility_signed"})
      results[name].distrust("the spins have kept to one of the two ordered phases");
  };
}

/// Extends `all`, the description of the whole ColouredSweep, with the parameters and the work of
/// the selected temperatures.
template <class Order>
Description describe_batch(const IsingParameters<Order>& parameters, Description all,
                           Range groups) {
  const auto first = parameters.temperatures.begin() + groups.begin;
  const std::vector<double> temperatures(first, first + groups.count);
  const auto list = [](const std::vector<double>& values) {
    return values.size() == 1 ? Json(values[0]) : Json::array({values.begin(), values.end()});
  };
  all.name = "ising";
  all.parameters.insert(all.parameters.begin() + 1, {"temperature", list(temperatures)});
  all = with_parameters(std::move(all), parameters);
  if (parameters.swap_every > 0)
    all.parameters.emplace_back("tempering_temperatures", list(parameters.temperatures));
  all.work_per_step = all.work_per_step / static_cast<double>(parameters.temperatures.size()) *
                      static_cast<double>(groups.count);
  all.work_unit = "flips";
  all.replicas = groups.count > 1 ? Replicas::different : Replicas::independent;
  return all;
}

/// The same, with the clean model's results and the checks on them.
template <class Order>
Description describe(const IsingParameters<Order>& parameters, Description all, Range groups) {
  const auto first = parameters.temperatures.begin() + groups.begin;
  const std::vector<double> temperatures(first, first + groups.count);
  all = describe_batch(parameters, std::move(all), groups);
  if (parameters.has_schedule()) {
    all.review = [](const ResultsUnderReview& results) {
      for (Result& result : results.all) {
        if (result.averaged)
          result.withhold("under a schedule, an average describes no equilibrium");
      }
    };
    return all;
  }
  all.equilibrium = true;
  all.derived = derived_results(parameters, temperatures);
  all.review = review_at(parameters, *std::min_element(temperatures.begin(), temperatures.end()));
  if (groups.count == 1 && is_checkerboard(parameters)) {
    const auto exact = ising_exact(parameters.size, *first, parameters.coupling, parameters.field);
    if (exact) all.exact = {{"energy", exact->energy}, {"specific_heat", exact->specific_heat}};
  }
  const bool has_traps =
      is_checkerboard(parameters) && site_count(parameters.size) < min_sites_without_traps;
  if (parameters.algorithm == IsingAlgorithm::metropolis && TiledOrder<Order> && has_traps)
    all.note =
        "on so few sites, Metropolis on a checkerboard never reaches a few states; heatbath does";
  return all;
}

/// The spins, as ±1, in the plane z = t = 0 of one lattice. A large plane is thinned to fit.
template <class Sweep>
std::vector<Field> spin_image(const Sweep& sweep, const std::vector<Index>& size, Index lattice) {
  constexpr Index max_cells = 512;
  Field field{"spins", {}, {}};
  std::vector<Index> every = size;
  for (std::size_t axis = 0; axis < std::min<std::size_t>(size.size(), 2); ++axis) {
    every[axis] = ceil_div(size[axis], max_cells) | 1;  // odd, to sample both colours
    const Index cells = ceil_div(size[axis], every[axis]);
    field.axes.insert(field.axes.begin(),
                      {axis == 0 ? "x" : "y", cells, 0, static_cast<double>(cells * every[axis])});
  }
  for (const std::uint8_t up : sweep.sites(lattice, every))
    field.values.push_back(up != 0 ? 1 : -1);
  return {field};
}

}  // namespace ergodyn::detail::ising

// Connects the Ising model to the run loop: the observables to average, the results derived from
// those averages (specific heat, susceptibility, Binder cumulant and correlation length), the
// Description, and an image of the spins.
//
// A Range named `groups` selects temperatures by index: all for an Ising, and one for each model of
// by_temperature.
#pragma once

#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/models/ising/detail/review.hpp>
#include <ergodyn/models/ising/detail/setup.hpp>
#include <ergodyn/models/ising/detail/tempering.hpp>
#include <ergodyn/models/ising/exact.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::ising {

/// The observables of the lattices at the selected temperatures. `all` measures every lattice.
template <class Parameters>
std::vector<Observable> observables(const Parameters& parameters,
                                    const std::vector<IsingMeasurement>& all, Range groups) {
  const std::vector<double>& temperatures = parameters.temperatures;
  std::vector<Observable> list;
  const auto add = [&](const char* name, Role role, const auto& value_of) {
    std::vector<double> values;
    values.reserve(to_size(parameters.replicas * groups.count));
    for (std::size_t first = 0; first < all.size(); first += temperatures.size()) {
      for (Index g = groups.begin; g < groups.end(); ++g)
        values.push_back(value_of(all[first + to_size(g)]));
    }
    list.push_back({name, std::move(values), role});
  };
  using M = const IsingMeasurement&;
  const auto square = [](double x) { return x * x; };
  add("energy", Role::averaged, [](M m) { return m.energy; });
  add("magnetization", Role::averaged, [](M m) { return m.magnetization; });
  add("abs_magnetization", Role::averaged, [](M m) { return std::abs(m.magnetization); });
  add("staggered_magnetization", Role::averaged,
      [](M m) { return std::abs(m.staggered_magnetization); });
  add("energy^2", Role::moment, [&](M m) { return square(m.energy); });
  add("magnetization^2", Role::moment, [&](M m) { return square(m.magnetization); });
  add("magnetization^4", Role::moment, [&](M m) { return square(square(m.magnetization)); });
  if (parameters.coupling < 0) {
    add("staggered^2", Role::moment, [&](M m) { return square(m.staggered_magnetization); });
    add("staggered^4", Role::moment,
        [&](M m) { return square(square(m.staggered_magnetization)); });
  }
  add("mode^2", Role::moment, [](M m) { return std::norm(m.mode); });
  if (parameters.swap_every > 0) {
    add("swap_acceptance", Role::averaged,
        [&](M m) {  // with the next temperature, or the previous one for the last
          const std::size_t g = to_size(&m - all.data()) % temperatures.size();
          const bool last = g + 1 == temperatures.size();
          const double log_probability =
              log_swap_probability(temperatures[g], m.energy, temperatures[last ? g - 1 : g + 1],
                                   (&m)[last ? -1 : 1].energy);
          return std::exp(std::min(0.0, site_count(parameters.size) * log_probability));
        });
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
  const auto binder = [](Means means, Index) { return 1 - means[1] / (3 * means[0] * means[0]); };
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
  const double scale = 0.5 / std::sin(math::pi / static_cast<double>(parameters.size.back()));
  const bool subtract_mean = !staggered && parameters.field != 0;
  std::vector<std::string> inputs{staggered ? "staggered^2" : "magnetization^2", "mode^2"};
  if (subtract_mean) inputs.emplace_back("magnetization");
  list.push_back({"correlation_length", inputs, [=](Means means, Index) {
                    const double ratio =
                        (means[0] - (subtract_mean ? means[2] * means[2] : 0)) / means[1];
                    return scale * std::copysign(std::sqrt(std::abs(ratio - 1)), ratio - 1);
                  }});
  for (Derived& derived : list) derived.min_samples = 2;
  return list;
}

/// Extends `all`, the description of the whole ColouredSweep, to that of the selected temperatures.
template <class Order>
Description describe(const IsingParameters<Order>& parameters, Description all, Range groups) {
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
  all.equilibrium = true;
  all.derived = derived_results(parameters, temperatures);
  all.review = Review(parameters, *std::min_element(temperatures.begin(), temperatures.end()));
  all.replicas = groups.count > 1 ? Replicas::different : Replicas::independent;
  if (groups.count == 1) {
    if (const auto exact =
            ising_exact(parameters.size, *first, parameters.coupling, parameters.field))
      all.exact = {{"energy", exact->energy}, {"specific_heat", exact->specific_heat}};
  }
  if (parameters.algorithm == IsingAlgorithm::metropolis && TiledOrder<Order> &&
      site_count(parameters.size) < 36)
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

// An Ising model as the run loop sees it, at all of its temperatures or at one.
#pragma once

#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/models/ising/detail/check.hpp>
#include <ergodyn/models/ising/detail/review.hpp>
#include <ergodyn/models/ising/detail/tempering.hpp>
#include <ergodyn/models/ising/exact.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::ising {

/// Of the lattices at the temperatures in `groups`, given the measurements of all.
template <class Parameters>
std::vector<Observable> observables(const Parameters& model,
                                    const std::vector<IsingMeasurement>& all, Range groups) {
  const std::vector<double>& temperatures = model.temperatures;
  std::vector<Observable> list;
  const auto add = [&](const char* name, Role role, const auto& value_of) {
    std::vector<double> values;
    values.reserve(to_size(model.replicas * groups.count));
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
  if (model.coupling < 0) {
    add("staggered^2", Role::moment, [&](M m) { return square(m.staggered_magnetization); });
    add("staggered^4", Role::moment,
        [&](M m) { return square(square(m.staggered_magnetization)); });
  }
  add("mode^2", Role::moment, [](M m) { return std::norm(m.mode); });
  if (model.swap_every > 0) {
    add("swap_acceptance", Role::averaged,
        [&](M m) {  // with the next; the last, with the one before
          const std::size_t g = to_size(&m - all.data()) % temperatures.size();
          const bool last = g + 1 == temperatures.size();
          const double chance =
              log_swap_chance(temperatures[g], m.energy, temperatures[last ? g - 1 : g + 1],
                              (&m)[last ? -1 : 1].energy);
          return std::exp(std::min(0.0, sites_of(model) * chance));
        });
  }
  return list;
}

template <class Parameters>
std::vector<Derived> derived_results(const Parameters& model,
                                     const std::vector<double>& temperatures) {
  using Means = const std::vector<double>&;
  const auto variance = [&, sites = sites_of(model)](int power) {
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
  const bool staggered = model.coupling < 0;
  if (staggered) {
    list.push_back(
        {"staggered_susceptibility", {"staggered_magnetization", "staggered^2"}, variance(1)});
    list.push_back({"staggered_binder", {"staggered^2", "staggered^4"}, binder});
  }

  // By the second moment. The order parameter's mean is taken off where symmetry does not make it
  // 0.
  const double scale = 0.5 / std::sin(math::pi / static_cast<double>(model.size.back()));
  const bool biased = !staggered && model.field != 0;
  std::vector<std::string> inputs{staggered ? "staggered^2" : "magnetization^2", "mode^2"};
  if (biased) inputs.emplace_back("magnetization");
  list.push_back({"correlation_length", inputs, [=](Means means, Index) {
                    const double ratio = (means[0] - (biased ? means[2] * means[2] : 0)) / means[1];
                    return scale * std::copysign(std::sqrt(std::abs(ratio - 1)), ratio - 1);
                  }});
  for (Derived& derived : list) derived.min_samples = 2;
  return list;
}

/// `all` describes the sweep of all temperatures.
template <class Order>
Description describe(const IsingParameters<Order>& model, Description all, Range groups) {
  const auto first = model.temperatures.begin() + groups.begin;
  const std::vector<double> temperatures(first, first + groups.count);
  const auto list = [](const std::vector<double>& values) {
    return values.size() == 1 ? Json(values[0]) : Json::array({values.begin(), values.end()});
  };
  constexpr const char* algorithms[] = {"metropolis", "heatbath", "swendsen-wang"};
  all.name = "ising";
  all.parameters.insert(all.parameters.begin() + 1,
                        {{"temperature", list(temperatures)},
                         {"coupling", model.coupling},
                         {"field", model.field},
                         {"algorithm", algorithms[static_cast<int>(model.algorithm)]},
                         {"start", model.start == IsingStart::hot ? "hot" : "cold"}});
  if (model.swap_every > 0) {
    all.parameters.emplace_back("swap_every", model.swap_every);
    all.parameters.emplace_back("tempering_temperatures", list(model.temperatures));
  }
  all.work_per_step = all.work_per_step / static_cast<double>(model.temperatures.size()) *
                      static_cast<double>(groups.count);
  all.work_unit = "flips";
  all.equilibrium = true;
  all.derived = derived_results(model, temperatures);
  all.review = Review(model, *std::min_element(temperatures.begin(), temperatures.end()));
  all.replicas = groups.count > 1 ? Replicas::different : Replicas::independent;
  if (groups.count == 1) {
    if (const auto exact = ising_exact(model.size, *first, model.coupling, model.field))
      all.exact = {{"energy", exact->energy}, {"specific_heat", exact->specific_heat}};
  }
  if (model.algorithm == IsingAlgorithm::metropolis && TiledOrder<Order> && sites_of(model) < 36)
    all.note =
        "on so few sites, Metropolis on a checkerboard never reaches a few states; heatbath does";
  return all;
}

/// The plane z = t = 0 of a lattice, or one spin in so many of it: ±1.
template <class Sweep>
std::vector<Field> picture(const Sweep& sweep, const std::vector<Index>& size, Index lattice) {
  constexpr Index most_cells = 512;
  Field field{"spins", {}, {}};
  std::vector<Index> every = size;
  for (std::size_t axis = 0; axis < std::min<std::size_t>(size.size(), 2); ++axis) {
    every[axis] = ceil_div(size[axis], most_cells) | 1;  // odd, so that it meets both colours
    const Index cells = ceil_div(size[axis], every[axis]);
    field.axes.insert(field.axes.begin(),
                      {axis == 0 ? "x" : "y", cells, 0, static_cast<double>(cells * every[axis])});
  }
  for (const std::uint8_t up : sweep.sites(lattice, every))
    field.values.push_back(up != 0 ? 1 : -1);
  return {field};
}

}  // namespace ergodyn::detail::ising

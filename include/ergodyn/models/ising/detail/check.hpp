// The checks on an Ising model's input, beyond those of its sweep.
#pragma once

#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/engines/coloured_sweep/detail/partition.hpp>
#include <ergodyn/models/ising/detail/swendsen_wang.hpp>

#include <set>

namespace ergodyn::detail::ising {

template <class Order>
double sites_of(const IsingParameters<Order>& model) {
  double sites = 1;
  for (const Index side : model.size) sites *= static_cast<double>(side);
  return sites;
}

template <class Order>
void check(const IsingParameters<Order>& model) {
  sweep::check_size(model.size, sweep::lanes<bool>);
  require_within("coupling", model.coupling, -1e100, 1e100);
  require_within("field", model.field, -1e100, 1e100);
  require(!model.temperatures.empty(), "there is no temperature");
  std::set<double> seen;
  for (const double temperature : model.temperatures) {
    require_positive("temperature", temperature);
    require_within("temperature", temperature, 1e-100, 1e100);
    require(seen.insert(temperature).second, "the temperature ", temperature,
            " is given twice; use replicas");
  }
  require(model.swap_every >= 0, "swap-every is ", model.swap_every, "; it must not be negative");
  require(model.swap_every == 0 || seen.size() > 1,
          "parallel tempering needs two temperatures or more");

  if (model.algorithm == IsingAlgorithm::swendsen_wang) {
    require(std::same_as<Order, Checkerboard>,
            "swendsen-wang visits the sites in no order; leave the lattice policy at its default");
    require(sites_of(model) <= most_cluster_sites, "size is ", join(model.size, "x"),
            "; swendsen-wang takes fewer than 2^32 sites");
    require(model.ranks.size() == 1 || model.replicas >= model.ranks.size(), "there are ",
            model.ranks.size(),
            " ranks, and swendsen-wang keeps a lattice on one; give at least as many replicas");
  }
  if (model.algorithm != IsingAlgorithm::metropolis) return;
  const auto dimensions = static_cast<int>(model.size.size());
  require(
      !TiledOrder<Order> || (dimensions > 1 && sites_of(model) >= 16), "size is ",
      join(model.size, "x"),
      "; Metropolis on a checkerboard is not ergodic in one dimension or below 16 sites, and its "
      "averages would be wrong. Use heatbath or swendsen-wang");
  // Where flipping a spin of the ground state costs next to nothing, a sweep only turns a cycle.
  const double temperature = *seen.rbegin();
  const double cost = 2 * (2 * dimensions * std::abs(model.coupling) +
                           (model.coupling < 0 ? -1 : 1) * std::abs(model.field));
  require(TiledOrder<Order> ? std::abs(cost) > 1e-3 * temperature
                            : !FlipTable::at(temperature, model).always_flips(dimensions),
          "with coupling ", model.coupling, ", field ", model.field, " and temperature ",
          temperature,
          ", Metropolis takes nearly every flip of the ordered state, and is not ergodic. Use "
          "heatbath");
}

/// The ground state, for each colour.
template <class Order>
Array<bits::Word, 2> cold_start(const IsingParameters<Order>& model) {
  const bits::Word along = model.field < 0 ? 0U : ~0U;
  const bool staggered =
      std::abs(model.field) < -2 * static_cast<double>(model.size.size()) * model.coupling;
  return {along, staggered ? ~along : along};
}

/// The physics names a random stream, so the points of a scan are independent of each other, and of
/// their batch.
template <class Order>
SweepParameters<Order> sweep_parameters(const IsingParameters<Order>& model) {
  std::vector<std::uint64_t> streams;
  streams.reserve(model.temperatures.size());
  for (const double temperature : model.temperatures)
    streams.push_back(hash_text(
        concat(join(model.size, "x"), ' ', temperature, ' ', model.coupling, ' ', model.field)));
  return {model.size,    model.seed,  model.replicas, streams,
          model.lattice, model.ranks, model.tuning};
}

/// What one rank needs beside its spins.
template <class Order>
double more_bytes(const IsingParameters<Order>& model) {
  const auto groups = static_cast<double>(model.temperatures.size());
  const double lattices =
      groups * std::ceil(static_cast<double>(model.replicas) / model.ranks.size());
  const bool clusters = model.algorithm == IsingAlgorithm::swendsen_wang;
  return groups * sizeof(FlipTable) +
         (clusters ? cluster_bytes_a_site * lattices * sites_of(model) : 0);
}

}  // namespace ergodyn::detail::ising

// The checks on an Ising model's input, beyond those of its sweep.
#pragma once

#include <ergodyn/engines/coloured_sweep/partition.hpp>
#include <ergodyn/models/ising/swendsen_wang.hpp>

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
    require(model.replicas >= model.ranks.size(), "there are ", model.ranks.size(),
            " ranks, and swendsen-wang keeps a lattice on one; give at least as many replicas");
  }
  if (model.algorithm != IsingAlgorithm::metropolis) return;
  const auto dimensions = static_cast<int>(model.size.size());
  require(
      !TiledOrder<Order> || (dimensions > 1 && sites_of(model) >= 16), "size is ",
      join(model.size, "x"),
      "; Metropolis on a checkerboard is not ergodic in one dimension or below 16 sites, and its "
      "averages would be wrong. Use heatbath or swendsen-wang");
  require(!FlipTable::at(*seen.rbegin(), model).always_flips(dimensions), "at temperature ",
          *seen.rbegin(),
          " Metropolis flips every spin that it visits, and is not ergodic. Use heatbath");
}

/// A temperature names its random stream, so its lattices do not depend on the others in a batch.
template <class Order>
SweepParameters<Order> sweep_parameters(const IsingParameters<Order>& model) {
  std::vector<std::uint64_t> streams;
  for (const double temperature : model.temperatures)
    streams.push_back(math::bit_cast<std::uint64_t>(temperature));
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

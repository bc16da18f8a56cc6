// What an Ising model is given. H = −J Σ s s' − h Σ s over nearest neighbours, and k_B = 1.
#pragma once

#include <ergodyn/engines/coloured_sweep/parameters.hpp>

#include <algorithm>
#include <cmath>

namespace ergodyn {

/// Of the square lattice, for |J| = 1: 2 / ln(1 + √2).
inline constexpr double ising_critical_temperature = 2.269185314213022;

namespace detail::ising {

/// Swendsen–Wang numbers the sites in 32 bits.
inline constexpr Index most_cluster_sites = (Index{1} << 32) - 2;

/// The critical temperature for |J| = 1 in one to four dimensions. The last two are from
/// Ferrenberg, Xu and Landau, "Pushing the limits of Monte Carlo simulations for the
/// three-dimensional Ising model", and Lundow and Markström, "Critical behavior of the Ising model
/// on the four-dimensional cubic lattice".
inline double critical_temperature(std::size_t dimensions) {
  constexpr double temperatures[] = {0, ising_critical_temperature, 4.511523, 6.68026};
  return temperatures[std::clamp<std::size_t>(dimensions, 1, 4) - 1];
}

/// Whether domain walls across an elongated lattice, below the critical temperature, are common
/// enough to change the susceptibility. Local updates take too long to make them.
inline bool has_domain_walls(const std::vector<Index>& size, double temperature, double coupling,
                             double field) {
  const double critical = std::abs(coupling) * critical_temperature(size.size());
  if (size.size() < 2 || !(temperature < critical)) return false;
  const auto [shortest, longest] = std::minmax_element(size.begin(), size.end());
  if (*shortest == *longest) return false;
  double sites = 1;
  for (const Index side : size) sites *= static_cast<double>(side);
  const double k = std::abs(coupling) / temperature;
  const double area = sites / static_cast<double>(*longest);
  // A field keeps the two walls of a reversed domain together.
  const double length = coupling > 0 && field != 0
                            ? std::min(sites / area, temperature / (2 * area * std::abs(field)))
                            : sites / area;
  // An estimate of the walls' tension over T, which errs low.
  const double tension = 2 * k * (1 - std::pow(temperature / critical, 2));
  const double from_walls = std::log(area * std::pow(length, 3)) - 2 * tension * area;
  const double from_single_flips = -4 * static_cast<double>(size.size()) * k;
  return from_walls > from_single_flips + std::log(1e-3);
}

}  // namespace detail::ising

enum class IsingAlgorithm { metropolis, heat_bath, swendsen_wang };

enum class IsingStart {
  cold,  ///< the ground state: along the field, or staggered
  hot,   ///< each spin at random
};

template <class Order = Checkerboard>
struct IsingParameters {
  std::vector<Index> size{};  ///< one to four even sides, x first; all are periodic
  /// Each replica has a lattice at each of them.
  std::vector<double> temperatures{ising_critical_temperature};
  double coupling = 1;  ///< J; negative for an antiferromagnet
  double field = 0;     ///< h
  IsingAlgorithm algorithm = IsingAlgorithm::metropolis;
  IsingStart start = IsingStart::cold;
  std::uint64_t seed = 1;
  Index replicas = 1;
  /// Parallel tempering: the steps between swaps of neighbours in `temperatures`; 0 for none.
  Index swap_every = 0;
  Order lattice{};
  /// The ranks share the replicas if there are enough, and else cut each lattice into slabs.
  Communicator ranks{};
  SweepTuning tuning{};
};

}  // namespace ergodyn

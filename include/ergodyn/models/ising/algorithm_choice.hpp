// Estimates where the Ising model's local updates (Metropolis and heat bath) are too slow to reach
// equilibrium: near the critical point, and on lattices that hold domain walls.
//
// The driver uses this to choose its default algorithm, and the model to flag unreliable results.
#pragma once

#include <ergodyn/models/ising/parameters.hpp>

namespace ergodyn {
namespace detail::ising {

/// Whether the lattice is hypercubic and periodic, so that its spins are updated 32 at a time.
template <class Order>
bool is_checkerboard(const IsingParameters<Order>& parameters) {
  return parameters.geometry == IsingGeometry::hypercubic &&
         parameters.boundary == IsingBoundary::periodic;
}

/// A flip is a tie if it changes the energy by less than this times T. Metropolis takes nearly all
/// ties, so in a fixed order of the sites, a spin whose flips are ties only alternates.
inline constexpr double tie_cost = 1e-3;

/// Metropolis on a checkerboard is not ergodic on a chain, or on fewer than 16 sites.
inline bool metropolis_suits_size(const std::vector<Index>& size) {
  constexpr double min_sites = 16;
  return size.size() > 1 && site_count(size) >= min_sites;
}

/// On fewer sites than this, the states that it never reaches may have some weight.
inline constexpr double min_sites_without_traps = 36;

/// The critical temperature for |J| = 1 in one to four dimensions. The last two are from
/// Ferrenberg, Xu and Landau, "Pushing the limits of Monte Carlo simulations for the
/// three-dimensional Ising model", and Lundow and Markström, "Critical behavior of the Ising model
/// on the four-dimensional cubic lattice". That of the triangular ferromagnet is 4 / ln 3.
inline double critical_temperature(std::size_t dimensions, IsingGeometry geometry) {
  if (geometry == IsingGeometry::triangular) return 4 / std::log(3.0);
  constexpr double temperatures[] = {0, ising_critical_temperature, 4.511523, 6.68026};
  return temperatures[std::clamp<std::size_t>(dimensions, 1, 4) - 1];
}

/// Whether domain walls across an elongated lattice, below the critical temperature, are common
/// enough to change the susceptibility. Local updates take too long to create them.
inline bool has_domain_walls(const std::vector<Index>& size, double temperature, double coupling,
                             double field, IsingGeometry geometry, IsingBoundary boundary) {
  const double critical = std::abs(coupling) * critical_temperature(size.size(), geometry);
  if (size.size() < 2 || !(temperature < critical)) return false;
  const auto [shortest, longest] = std::minmax_element(size.begin(), size.end());
  if (*shortest == *longest) return false;
  const double sites = site_count(size);
  const double k = std::abs(coupling) / temperature;
  const double area = sites / static_cast<double>(*longest);
  // A field keeps the two walls of a reversed domain together.
  const double length = coupling > 0 && field != 0
                            ? std::min(sites / area, temperature / (2 * area * std::abs(field)))
                            : sites / area;
  // A low estimate of the interface tension divided by T.
  const bool triangular = geometry == IsingGeometry::triangular;
  const double tension = (triangular ? 3 : 2) * k * (1 - std::pow(temperature / critical, 2));
  const double walls = boundary == IsingBoundary::open ? 1 : 2;  // that a domain needs
  // The logarithms of two contributions to the susceptibility.
  const double from_walls = std::log(area * std::pow(length, 3)) - walls * tension * area;
  const double from_single_flips = -4 * (triangular ? 3 : static_cast<double>(size.size())) * k;
  constexpr double negligible_ratio = 1e-3;
  return from_walls > from_single_flips + std::log(negligible_ratio);
}

}  // namespace detail::ising

/// Whether Metropolis on a checkerboard is ergodic on a periodic hypercubic lattice. It is not in
/// one dimension, below 16 sites, or where flipping a spin of the ground state costs almost
/// nothing, since the sweeps then cycle through a few states. On other lattices it always is.
inline bool ising_metropolis_is_ergodic(const std::vector<Index>& size, double temperature,
                                        double coupling = 1, double field = 0) {
  const auto neighbours = static_cast<double>(2 * size.size());
  const double cost =
      2 * (neighbours * std::abs(coupling) + (coupling < 0 ? -1 : 1) * std::abs(field));
  return detail::ising::metropolis_suits_size(size) &&
         std::abs(cost) > detail::ising::tie_cost * temperature;
}

/// Whether local updates would be too slow to reach equilibrium at these parameters, while
/// Swendsen–Wang would not. The driver picks its default algorithm with this.
///
/// It is true from 0.75 to 1.25 times the critical temperature, and at lower temperatures on a
/// small or very elongated lattice. It is also true for a chain, and below 16 sites.
/// It is always false for an antiferromagnet in a field or on the triangular
/// lattice, where clusters do not help.
inline bool ising_needs_clusters(const std::vector<Index>& size, double temperature,
                                 double coupling = 1, double field = 0,
                                 IsingGeometry geometry = IsingGeometry::hypercubic,
                                 IsingBoundary boundary = IsingBoundary::periodic) {
  const double sites = detail::site_count(size);
  if (coupling < 0 && (field != 0 || geometry == IsingGeometry::triangular)) return false;
  if (!detail::ising::metropolis_suits_size(size)) return true;
  if (detail::ising::has_domain_walls(size, temperature, coupling, field, geometry, boundary))
    return true;
  const double critical =
      std::abs(coupling) * detail::ising::critical_temperature(size.size(), geometry);
  // Even far below the critical temperature, a smaller lattice reverses now and then. With open
  // edges that takes one wall and not two, so the sides may be twice as long.
  const double min_sites_that_stay_ordered = boundary == IsingBoundary::open ? 2048 : 512;
  const double lowest = sites < min_sites_that_stay_ordered ? 0 : 0.75 * critical;
  return temperature > lowest && temperature < 1.25 * critical;
}

}  // namespace ergodyn

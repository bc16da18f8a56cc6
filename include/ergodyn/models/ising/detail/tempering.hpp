// Parallel tempering for the Ising model, after Hukushima and Nemoto, "Exchange Monte Carlo method
// and application to spin glass simulations".
//
// Within each replica, lattices at neighbouring temperatures exchange their spins. The spins move,
// rather than the temperatures, so each lattice keeps its temperature and its random stream.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>
#include <ergodyn/models/ising/measure.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::detail::ising {

using CountSums = Summation<Exact, Counts>::Sum;

/// Returns Δβ ΔE for two total energies. A swap is accepted with probability min(1, exp(Δβ ΔE)).
KOKKOS_INLINE_FUNCTION double log_swap_probability(double temperature, double energy,
                                                   double other_temperature, double other_energy) {
  return (1 / temperature - 1 / other_temperature) * (energy - other_energy);
}

/// Kernel that decides whether lattice i swaps with lattice i + 1. Pairs that start at even and at
/// odd temperatures take turns from round to round.
template <class Generator>
struct DecideSwap {
  sweep::BatchView<bool> lattices;
  Measure measure;
  const CountSums* sums;
  const double* temperatures;
  Index round;
  bool* swaps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr Index unused_site_index = (Index{1} << 48) - 1;
    const auto energy = [&](Index j) {
      return measure.energy(Summation<Exact, Counts>::value(sums[j]));
    };
    const int group = lattices[i].group;
    swaps[i] = (group + round) % 2 == 0 && group + 1 < lattices.groups &&
               math::log(Draws<Generator>(lattices.keys[i], unused_site_index, round).uniform()) <
                   log_swap_probability(temperatures[group], energy(i), temperatures[group + 1],
                                        energy(i + 1));
  }
};

/// Kernel that exchanges one word with the next lattice, if that swap was accepted.
struct SwapWords {
  bits::Word* words;
  Index words_per_lattice;
  const bool* swaps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (!swaps[i / words_per_lattice]) return;
    const bits::Word word = words[i];
    words[i] = words[i + words_per_lattice];
    words[i + words_per_lattice] = word;
  }
};

/// Owns the swap decisions, and launches the two kernels.
template <class Space, class Generator>
class Tempering {
 public:
  Tempering(const Space& space, Index lattices, const std::vector<double>& temperatures)
      : temperatures_(to_buffer(space, "ergodyn::ising::temperatures", temperatures)),
        swaps_(allocate<bool>(space, "ergodyn::ising::swaps", lattices)) {}

  /// Measures the energies, and queues round number `round` of swaps.
  template <class SiteSweep>
  void swap(const SiteSweep& site_sweep, const Measure& measure, Index round) const {
    const sweep::BatchView<bool> lattices = site_sweep.lattices();
    const Index words_per_lattice = 2 * lattices.box.cells();
    for_each(site_sweep.space(), "ergodyn::ising::decide", lattices.count,
             DecideSwap<Generator>{lattices, measure, site_sweep.template sum<Exact>(measure),
                                   temperatures_.data(), round, swaps_.data()});
    for_each(site_sweep.space(), "ergodyn::ising::swap", lattices.count * words_per_lattice,
             SwapWords{lattices.words, words_per_lattice, swaps_.data()});
  }

 private:
  Buffer<double, Space> temperatures_;
  Buffer<bool, Space> swaps_;
};

}  // namespace ergodyn::detail::ising

// Hukushima and Nemoto, "Exchange Monte Carlo method and application to spin glass simulations".
// The spins change places, so a lattice keeps its temperature and its random stream.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>
#include <ergodyn/models/ising/measure.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn::detail::ising {

using CountSums = Summation<Exact, Counts>::Sum;

/// The logarithm of the chance of a swap, where that is negative.
KOKKOS_INLINE_FUNCTION double log_swap_chance(double temperature, double energy,
                                              double other_temperature, double other_energy) {
  return (1 / temperature - 1 / other_temperature) * (energy - other_energy);
}

/// Whether a lattice swaps with the next. Even and odd pairs take turns.
template <class Generator>
struct DecideSwap {
  sweep::Lattices<bool> lattices;
  Measure measure;
  const CountSums* sums;
  const double* temperatures;
  Index round;
  bool* swaps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr Index no_site = (Index{1} << 48) - 1;
    const auto energy = [&](Index j) {
      return measure.energy(Summation<Exact, Counts>::value(sums[j]));
    };
    const int group = lattices[i].group;
    swaps[i] =
        (group + round) % 2 == 0 && group + 1 < lattices.groups &&
        math::log(Draws<Generator>(lattices.keys[i], no_site, round).uniform()) <
            log_swap_chance(temperatures[group], energy(i), temperatures[group + 1], energy(i + 1));
  }
};

struct SwapWords {
  bits::Word* words;
  Index each;
  const bool* swaps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (!swaps[i / each]) return;
    const bits::Word word = words[i];
    words[i] = words[i + each];
    words[i + each] = word;
  }
};

template <class Space, class Generator>
class Tempering {
 public:
  Tempering(const Space& space, Index lattices, const std::vector<double>& temperatures)
      : temperatures_(to_buffer(space, "ergodyn::ising::temperatures", temperatures)),
        swaps_(allocate<bool>(space, "ergodyn::ising::swaps", lattices)) {}

  template <class AnyBatch>
  void swap(const AnyBatch& batch, const Measure& measure, Index round) const {
    const sweep::Lattices<bool> lattices = batch.lattices();
    const Index each = 2 * lattices.box.cells();
    for_each(batch.space(), "ergodyn::ising::decide", lattices.count,
             DecideSwap<Generator>{lattices, measure, batch.sum(measure), temperatures_.data(),
                                   round, swaps_.data()});
    for_each(batch.space(), "ergodyn::ising::swap", lattices.count * each,
             SwapWords{lattices.words, each, swaps_.data()});
  }

 private:
  Buffer<double, Space> temperatures_;
  Buffer<bool, Space> swaps_;
};

}  // namespace ergodyn::detail::ising

// Parallel tempering for a ColouredSweep, after Hukushima and Nemoto, "Exchange Monte Carlo method
// and application to spin glass simulations".
//
// Each group of the sweep is a temperature. Within each replica, the lattices of neighbouring
// groups exchange their sites. The sites move, rather than the temperatures, so each lattice keeps
// its temperature and its random stream.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>

namespace ergodyn {

/// Returns Δβ ΔE for two total energies. A swap is accepted with probability min(1, exp(Δβ ΔE)).
KOKKOS_INLINE_FUNCTION double log_swap_probability(double temperature, double energy,
                                                   double other_temperature, double other_energy) {
  return (1 / temperature - 1 / other_temperature) * (energy - other_energy);
}

namespace detail::sweep {

/// Makes a term of a rule's `energy`.
template <class Rule>
struct EnergyOfRule {
  Rule rule;
  template <class Site>
  KOKKOS_FUNCTION auto operator()(const Neighbourhood<Site>& site) const {
    return rule.energy(site);
  }
};

/// Kernel that decides whether lattice i swaps with lattice i + 1. Pairs that start at even and at
/// odd temperatures take turns from round to round.
template <class Generator, class Add, class Energy>
struct DecideSwap {
  const RandomKey* keys;
  int groups;
  Energy term;
  const typename Add::Sum* sums;
  const double* temperatures;
  Index round;
  bool* swaps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr Index unused_site_index = (Index{1} << 48) - 1;
    const int group = static_cast<int>(i) % groups;
    swaps[i] = (group + round) % 2 == 0 && group + 1 < groups &&
               math::log(Draws<Generator>(keys[i], unused_site_index, round).uniform()) <
                   log_swap_probability(temperatures[group], energy(i), temperatures[group + 1],
                                        energy(i + 1));
  }

  KOKKOS_FUNCTION double energy(Index lattice) const {
    const auto total = Add::value(sums[lattice]);
    if constexpr (requires { term.energy(total); }) {
      return term.energy(total);
    } else {
      return static_cast<double>(total);
    }
  }
};

/// Kernel that exchanges one word of each colour with the next lattice, if that swap was accepted.
template <class Site, class Words>
struct SwapWords {
  Words words;
  Index cells;  ///< the words of each colour in a lattice
  const bool* swaps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index lattice = i / cells;
    if (!swaps[lattice]) return;
    for (int colour = 0; colour < 2; ++colour) {
      const Index own = i + (lattice + colour) * cells;
      const Word<Site> pair[] = {words[own], words[own + 2 * cells]};
      put(words, own, pair[1]);
      put(words, own + 2 * cells, pair[0]);
    }
  }
};

}  // namespace detail::sweep

/// Advances a ColouredSweep with swaps between its temperatures. It has no state to checkpoint,
/// since the swaps follow from the sweep's step. Under MPI, every rank must make the same calls.
template <ExecutionSpace Space>
class ParallelTempering {
 public:
  /// `temperatures` has one entry for each group of `sweep`, and a round of swaps follows every
  /// `every` steps. Throws an InputError unless those are at least two, and all are positive.
  template <class Sweep>
  ParallelTempering(const Sweep& sweep, const std::vector<double>& temperatures, Index every)
      : every_(every) {
    const auto& engine = detail::sweep::Access::site_sweep(sweep);
    require(temperatures.size() > 1, "parallel tempering needs two temperatures or more");
    require(std::ssize(temperatures) == engine.lattices().groups, "there are ", temperatures.size(),
            " temperatures for ", engine.lattices().groups, " groups");
    for (const double temperature : temperatures) require_positive("temperature", temperature);
    require(every > 0, "the steps between swaps are ", every, "; there must be at least 1");
    temperatures_ = to_buffer(engine.space(), "ergodyn::sweep::temperatures", temperatures);
    swaps_ = zeros<bool>(engine.space(), "ergodyn::sweep::swaps", engine.lattices().count);
  }

  /// Queues `steps` steps of a rule, with the swaps that fall due. `rule.energy(site)` returns a
  /// site's share of the energy, which is half of each of its bonds, and must not depend on the
  /// group.
  template <class Sweep, class Rule>
  void advance(Sweep& sweep, Index steps, const Rule& rule) const {
    advance(sweep, steps, detail::sweep::EnergyOfRule<Rule>{rule},
            [&](Index count) { sweep.advance(count, rule); });
  }

  /// The same for any update: `update(n)` must advance the sweep by n steps. The sum of the term
  /// `energy` is a lattice's energy, unless the term has a function `energy(sum)` that converts it.
  template <class Sweep, class Energy, class Update>
  void advance(Sweep& sweep, Index steps, const Energy& energy, const Update& update) const {
    while (steps >= every_ - sweep.step() % every_) {
      const Index to_swap = every_ - sweep.step() % every_;
      update(to_swap);
      swap<typename Sweep::Generator>(detail::sweep::Access::site_sweep(sweep), energy);
      steps -= to_swap;
    }
    update(steps);
  }

 private:
  /// Energies are summed exactly under every reducer, so that no swap depends on the ranks.
  template <class Generator, class Engine, class Energy>
  void swap(const Engine& engine, const Energy& energy) const {
    using Site = typename Engine::Site;
    using Add = detail::Summation<Exact, detail::sweep::Total<Energy, Site>>;
    const auto lattices = engine.lattices();
    for_each(engine.space(), "ergodyn::sweep::decide", lattices.count,
             detail::sweep::DecideSwap<Generator, Add, Energy>{
                 lattices.keys, lattices.groups, energy, engine.template sum<Exact>(energy),
                 temperatures_.data(), engine.step() / every_, swaps_.data()});
    for_each(engine.space(), "ergodyn::sweep::swap", lattices.count * lattices.box.cells(),
             detail::sweep::SwapWords<Site, decltype(lattices.words)>{
                 lattices.words, lattices.box.cells(), swaps_.data()});
  }

  Index every_;
  Buffer<double, Space> temperatures_;
  Buffer<bool, Space> swaps_;
};

}  // namespace ergodyn

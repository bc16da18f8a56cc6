// The Ising model's Metropolis and heat-bath updates, as multi-spin-coded rules for ColouredSweep:
// one word holds 32 spins, which are updated together by bitwise operations. The names here are
// private, but Flip is the worked example of a WordRule.
//
// A spin flips if its own uniform 32-bit random number is below a threshold, the flip probability
// times 2^32. The highest bit in which the two differ decides the comparison. Eight random words
// say, for all 32 spins at once, which of the top 8 bits differ. Only for a spin where none does
// (one in 256) are the other 24 bits drawn. A spin thus uses about 8 random bits, yet its flip
// probability is exact to 32 bits.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>
#include <ergodyn/models/ising/algorithm_choice.hpp>

namespace ergodyn::detail::ising {

/// Scales a probability to a threshold from 0 to 2^32 for a uniform 32-bit number.
inline std::uint64_t to_threshold(double probability) {
  return static_cast<std::uint64_t>(std::llround(std::fmin(probability, 1) * 0x1p32));
}

/// The flip thresholds at one temperature. They are indexed by the case 2u + s of a spin, where u
/// is its number of unsatisfied bonds, and s is 1 for up and 0 for down.
struct alignas(16) FlipTable {
  static constexpr int max_bonds = 2 * max_axes;
  static constexpr int cases = 2 * (max_bonds + 1);
  static constexpr int top_bits = 8;

  // A bits::Word here is a mask: all ones for true, and all zeros for false.
  Array<Array<bits::Word, top_bits>, cases> top;  ///< the threshold's highest bits, lowest first
  Array<bits::Word, cases> certain;               ///< whether the threshold is 2^32
  bits::Word antiferromagnet;                     ///< whether J < 0
  Array<std::uint32_t, cases> threshold;          ///< modulo 2^32
  /// For a rule that takes one spin, which may have any neighbours: the thresholds by 2(8 + a) + s,
  /// where a is the spin's satisfied bonds less its unsatisfied ones.
  Array<std::uint64_t, 2 * (2 * max_bonds + 1)> by_alignment;

  /// The table for the coupling and algorithm in `parameters`, an IsingParameters. The temperature
  /// may be 0.
  template <class Parameters>
  static FlipTable at(double temperature, double field, const Parameters& parameters) {
    const auto mask = [](bool set) { return set ? ~0U : 0U; };
    const auto bonds = static_cast<int>(2 * parameters.size.size());
    FlipTable table{};
    table.antiferromagnet = mask(parameters.coupling < 0);
    // At an open edge, or under frustration, a spin of the ground state may have only ties. So
    // those lattices take ties as the heat bath does, unless the dynamics is what is studied.
    const bool halves_ties = !is_checkerboard(parameters) && !parameters.has_schedule();
    for (int c = 0; c < 2 * (2 * max_bonds + 1); ++c) {
      const int alignment = c / 2 - max_bonds;
      const double change =
          2 * (std::abs(parameters.coupling) * alignment + field * (2 * (c % 2) - 1));
      const double cost = change == 0 ? 0 : change / temperature;
      const bool heat_bath = parameters.algorithm == IsingAlgorithm::heat_bath ||
                             (halves_ties && std::abs(cost) < tie_cost);
      table.by_alignment[c] = to_threshold(heat_bath ? 1 / (1 + std::exp(cost)) : std::exp(-cost));
    }
    for (int unsatisfied = 0; unsatisfied <= bonds; ++unsatisfied) {
      for (int up = 0; up < 2; ++up) {
        const std::uint64_t threshold =
            table.by_alignment[2 * (max_bonds + bonds - 2 * unsatisfied) + up];
        const int c = 2 * unsatisfied + up;
        table.certain[c] = mask(threshold >> 32U != 0);
        table.threshold[c] = static_cast<std::uint32_t>(threshold);
        for (int bit = 0; bit < top_bits; ++bit)
          table.top[c][bit] = mask((threshold >> (32 - top_bits + bit) & 1U) != 0);
      }
    }
    return table;
  }

  /// Whether up and down spins have the same thresholds, and exactly those flips are certain that
  /// do not raise the energy.
  bool is_zero_field_metropolis(int dimensions) const {
    for (int c = 0; c < 2 * (2 * dimensions + 1); ++c) {
      if (threshold[c] != threshold[c ^ 1] || (certain[c] != 0) != (c / 2 >= dimensions))
        return false;
    }
    return true;
  }

  /// Whether every flip is certain, so that the dynamics is not random at all.
  bool always_flips(int dimensions) const {
    return std::count(certain.values, certain.values + cases, ~0U) == 2 * (2 * dimensions + 1);
  }
};

/// The update rule. With ZeroFieldMetropolis it does half the work for the same result, but every
/// table must satisfy is_zero_field_metropolis(), and it takes only whole words and no schedule.
template <bool ZeroFieldMetropolis>
struct Flip {
  static constexpr int gpu_words = ZeroFieldMetropolis ? 8 : 4;

  const FlipTable* tables;  ///< one for each group
  /// Under a schedule, the tables of each later step follow those of `first_step`, this many on.
  int tables_per_step = 0;
  Index first_step = 0;

  template <class SiteOrPatch>
  KOKKOS_FORCEINLINE_FUNCTION const FlipTable& table_for(const SiteOrPatch& sites) const {
    if constexpr (ZeroFieldMetropolis)
      return tables[sites.group];
    else
      return tables[sites.group + static_cast<int>(sites.step - first_step) * tables_per_step];
  }

  /// Updates one spin. Serial orders use this, and so do triangular and open lattices.
  template <class AnyDraws>
  requires(!ZeroFieldMetropolis) KOKKOS_FUNCTION bool operator()(const Neighbourhood<bool>& site,
                                                                 AnyDraws& draws) const {
    const FlipTable& table = table_for(site);
    const int satisfied = site.count_equal(site.own != (table.antiferromagnet != 0));
    const std::uint64_t threshold =
        table.by_alignment[2 * (FlipTable::max_bonds + 2 * satisfied - site.count) +
                           (site.own ? 1 : 0)];
    return site.own != (threshold >> 32U != 0 || draws.block()[0] < threshold);
  }

  /// Updates all the spins of a patch.
  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    const FlipTable& table = table_for(patch);
    // Draws 0 and 1 give the eight words. Draw 2 + lane gives the low bits of a tied spin.
    const auto differ = draws.template run<FlipTable::top_bits / 4>(patch);
    Array<bits::Word, K> ties;              // the spins that the top bits leave undecided
    Array<Array<bits::Word, K>, 4> digits;  // binary digits of each spin's unsatisfied bonds
    const int size = patch.size();
    ERGODYN_UNROLL
    for (int k = 0; k < size; ++k) {
      const bits::Word own = patch.own[k];
      const bits::Word satisfied = own ^ table.antiferromagnet;  // neighbours of lower energy
      bits::Counters unsatisfied{};
      ERGODYN_UNROLL_INNER
      for (int n = 0; n < 2 * D; n += 2)
        bits::add(unsatisfied, patch.neighbours[n][k] ^ satisfied,
                  patch.neighbours[n + 1][k] ^ satisfied);
      const auto for_own_case = [&](const auto& mask) {
        return bits::look_up<(ZeroFieldMetropolis ? D : 2 * D + 1)>(unsatisfied, [&](int u) {
          return ZeroFieldMetropolis ? mask(2 * u)
                                     : bits::select(own, mask(2 * u + 1), mask(2 * u));
        });
      };
      const bits::Word certain =
          ZeroFieldMetropolis
              ? bits::look_up<2 * D + 1>(unsatisfied, [](int u) { return u >= D ? ~0U : 0U; })
              : for_own_case([&](int c) { return table.certain[c]; });

      // Where a bit differs, the random number is the lower if the threshold's bit is 1. Higher
      // bits come later, and override lower ones.
      bits::Word below = 0;
      bits::Word decided = certain | ~patch.valid[k];
      ERGODYN_UNROLL_INNER
      for (int bit = 0; bit < FlipTable::top_bits; ++bit) {
        below = bits::select(differ[bit][k], for_own_case([&](int c) { return table.top[c][bit]; }),
                             below);
        decided |= differ[bit][k];
      }
      patch.own[k] = own ^ (below | certain);
      ties[k] = ~decided;
      ERGODYN_UNROLL_INNER
      for (int digit = 0; digit < 4; ++digit) digits[digit][k] = unsatisfied[digit];
    }

    bits::for_each_lane(ties, size, [&](const bits::Lane<K>& tie) {
      int c = !ZeroFieldMetropolis && tie.in(patch.own) ? 1 : 0;
      ERGODYN_UNROLL_INNER
      for (int digit = 0; (ZeroFieldMetropolis ? D - 1 : 2 * D) >> digit != 0; ++digit)
        c += tie.in(digits[digit]) ? 2 << digit : 0;
      tie.toggle(patch.own, draws.block(tie.word, 2 + tie.lane)[0] < table.threshold[c]
                                                                         << FlipTable::top_bits);
    });
  }
};

/// The rule that sets the spins at the start: at random if `hot`, and otherwise to `cold`.
struct InitialSpins {
  bool hot;
  Array<bits::Word, 2> cold;  ///< a word of the ground state, for each colour

  template <class AnyDraws>
  KOKKOS_FUNCTION bool operator()(const Neighbourhood<bool>& site, AnyDraws& draws) const {
    const auto& [x, y, z, t] = site.position.values;
    return ((hot ? draws.block()[0] : ((x + y + z + t) % 2 == 0 ? +cold[0] : +cold[1])) & 1U) != 0;
  }

  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    const auto random = draws.template run<1>(patch);
    const bits::Word ordered = patch.colour == 0 ? +cold[0] : +cold[1];
    for (int k = 0; k < patch.size(); ++k) patch.own[k] = hot ? random[0][k] : ordered;
  }
};

}  // namespace ergodyn::detail::ising

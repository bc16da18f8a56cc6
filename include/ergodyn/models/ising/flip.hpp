// Metropolis and heat bath, as rules for the coloured sweep.
//
// Each spin has a uniform 32-bit number of its own, and flips if that is below its threshold. The
// highest bit in which the two differ decides. So 8 random words say, for the 32 spins of a word at
// once, which of the highest 8 bits differ. Only where none does, once in 256, are the other 24
// drawn. A spin thus takes about 8 random bits, and its chance is still exact to 32.
#pragma once

#include <ergodyn/core/lanes.hpp>
#include <ergodyn/engines/coloured_sweep/rule.hpp>
#include <ergodyn/models/ising/detail/flip_table.hpp>

namespace ergodyn::detail::ising {

/// Plain takes only tables that are, and gives the same bits with half the work.
template <bool Plain>
struct Flip {
  static constexpr int gpu_words = Plain ? 8 : 4;

  const FlipTable* tables;  ///< one for each group

  template <class AnyDraws>
  KOKKOS_FUNCTION bool operator()(const Neighbourhood<bool>& site, AnyDraws& draws) const {
    const FlipTable& table = tables[site.group];
    int c = site.own ? 1 : 0;
    for (const bool other : site) c += (other != site.own) != (table.antiferromagnet != 0) ? 2 : 0;
    return site.own != (table.certain[c] != 0 || draws.block()[0] < table.threshold[c]);
  }

  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    const FlipTable& table = tables[patch.group];
    const auto differ = draws.template run<FlipTable::top_bits / 4>(patch);
    Array<bits::Word, K> ties;
    Array<Array<bits::Word, K>, 4> digits;  // of the number of unsatisfied bonds
    const int size = patch.size();
    ERGODYN_UNROLL
    for (int k = 0; k < size; ++k) {
      const bits::Word own = patch.own[k];
      const bits::Word satisfied = own ^ table.antiferromagnet;
      bits::Numbers unsatisfied{};
      ERGODYN_UNROLL_INNER
      for (int n = 0; n < 2 * D; n += 2)
        bits::add(unsatisfied, patch.neighbours[n][k] ^ satisfied,
                  patch.neighbours[n + 1][k] ^ satisfied);
      const auto by_case = [&](const auto& mask) {
        return bits::look_up<(Plain ? D : 2 * D + 1)>(unsatisfied, [&](int u) {
          return Plain ? mask(2 * u) : bits::select(own, mask(2 * u + 1), mask(2 * u));
        });
      };
      const bits::Word certain =
          Plain ? bits::look_up<2 * D + 1>(unsatisfied, [](int u) { return u >= D ? ~0U : 0U; })
                : by_case([&](int c) { return table.certain[c]; });

      bits::Word below = 0;
      bits::Word decided = certain | ~patch.valid[k];
      ERGODYN_UNROLL_INNER
      for (int bit = 0; bit < FlipTable::top_bits; ++bit) {
        below =
            bits::select(differ[bit][k], by_case([&](int c) { return table.top[c][bit]; }), below);
        decided |= differ[bit][k];
      }
      patch.own[k] = own ^ (below | certain);
      ties[k] = ~decided;
      ERGODYN_UNROLL_INNER
      for (int digit = 0; digit < 4; ++digit) digits[digit][k] = unsatisfied[digit];
    }

    bits::for_each_lane(ties, size, [&](const bits::Lane<K>& tie) {
      int c = !Plain && tie.in(patch.own) ? 1 : 0;
      ERGODYN_UNROLL_INNER
      for (int digit = 0; (Plain ? D - 1 : 2 * D) >> digit != 0; ++digit)
        c += tie.in(digits[digit]) ? 2 << digit : 0;
      tie.toggle(patch.own, draws.block(tie.word, 2 + tie.lane)[0] < table.threshold[c]
                                                                         << FlipTable::top_bits);
    });
  }
};

struct Start {
  bool hot;
  Array<bits::Word, 2> cold;  ///< for each colour

  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    const auto random = draws.template run<1>(patch);
    const bits::Word ordered = patch.colour == 0 ? +cold[0] : +cold[1];
    for (int k = 0; k < patch.size(); ++k) patch.own[k] = hot ? random[0][k] : ordered;
  }
};

}  // namespace ergodyn::detail::ising

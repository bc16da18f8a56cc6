// Metropolis and heat bath, as rules for the coloured sweep.
//
// Each spin has a uniform 32-bit number of its own, and flips if that is below its threshold. The
// highest bit in which the two differ decides. So 8 random words say, for the 32 spins of a word at
// once, which of the highest 8 bits differ. Only where none does, once in 256, are the other 24
// drawn. A spin thus takes about 8 random bits, and its chance is still exact to 32.
#pragma once

#include <ergodyn/core/lanes.hpp>
#include <ergodyn/engines/coloured_sweep/rule.hpp>
#include <ergodyn/models/ising/flip_table.hpp>

namespace ergodyn::detail::ising {

/// Plain takes only tables that are, and gives the same bits with half the work.
template <bool Plain>
struct Flip {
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
    Digits<K> digits;
    Array<bits::Word, K> certain;
    Array<bits::Word, K> below{};
    Array<bits::Word, K> ties;
    const auto by_case = [&](int k, const auto& mask) {
      const bits::Numbers unsatisfied{digits[0][k], digits[1][k], digits[2][k], digits[3][k]};
      return bits::look_up<(Plain ? D : 2 * D + 1)>(unsatisfied, [&](int u) {
        return Plain ? mask(2 * u) : bits::select(patch.own[k], mask(2 * u + 1), mask(2 * u));
      });
    };

    ERGODYN_UNROLL
    for (int k = 0; k < K; ++k) {
      const bits::Word satisfied = patch.own[k] ^ table.antiferromagnet;
      bits::Numbers unsatisfied{};
      ERGODYN_UNROLL
      for (int n = 0; n < 2 * D; n += 2)
        bits::add(unsatisfied, patch.neighbours[n][k] ^ satisfied,
                  patch.neighbours[n + 1][k] ^ satisfied);
      ERGODYN_UNROLL
      for (int digit = 0; digit < 4; ++digit) digits[digit][k] = unsatisfied[digit];
      certain[k] =
          Plain ? bits::look_up<2 * D + 1>(unsatisfied, [](int u) { return u >= D ? ~0U : 0U; })
                : by_case(k, [&](int c) { return table.certain[c]; });
      ties[k] = patch.valid[k] & ~certain[k];
    }

    ERGODYN_UNROLL
    for (int draw = 0; draw < FlipTable::top_bits / 4; ++draw) {
      const RandomBlocks<K> random = draws.template blocks<K>(draw);
      ERGODYN_UNROLL
      for (int w = 0; w < 4; ++w) {
        ERGODYN_UNROLL
        for (int k = 0; k < K; ++k) {
          const bits::Word limit = by_case(k, [&](int c) { return table.top[c][4 * draw + w]; });
          below[k] = bits::select(random[w][k], limit, below[k]);
          ties[k] &= ~random[w][k];
        }
      }
    }
    ERGODYN_UNROLL
    for (int k = 0; k < K; ++k) patch.own[k] ^= below[k] | certain[k];
    settle<(Plain ? D - 1 : 2 * D)>(table, patch.own, ties, digits, draws);
  }

 private:
  /// Of the number of unsatisfied bonds, for each word.
  template <int K>
  using Digits = Array<Array<bits::Word, K>, 4>;

  /// Draws the lower bits of each tie.
  template <int MostUnsatisfied, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION static void settle(const FlipTable& table,
                                                 Array<bits::Word, K>& spins,
                                                 const Array<bits::Word, K>& ties,
                                                 const Digits<K>& digits, const AnyDraws& draws) {
    bits::for_each_lane(ties, [&](const bits::Lane<K>& tie) {
      int c = !Plain && tie.in(spins) ? 1 : 0;
      ERGODYN_UNROLL
      for (int digit = 0; MostUnsatisfied >> digit != 0; ++digit)
        c += tie.in(digits[digit]) ? 2 << digit : 0;
      tie.toggle(spins, draws.block(tie.word, 2 + tie.lane)[0] < table.threshold[c]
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
    for (int k = 0; k < K; ++k) patch.own[k] = patch.colour == 0 ? +cold[0] : +cold[1];
    if (hot) patch.own = draws.template blocks<K>(0)[0];
  }
};

}  // namespace ergodyn::detail::ising

// Metropolis and heat bath, as rules for the coloured sweep.
//
// Each spin has a uniform 32-bit number of its own, and flips if that is below its threshold. The
// highest 8 bits of a word's 32 numbers come as 8 random words, and are compared in all lanes at
// once. Only where they equal the threshold's, once in 256, are the other 24 drawn. So a spin takes
// about 8 random bits, and its chance is still exact to 32.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>
#include <ergodyn/models/ising/flip_table.hpp>

namespace ergodyn::detail::ising {

// A GPU would keep an array in slow memory if its index were not known when compiling.
template <int K>
KOKKOS_FORCEINLINE_FUNCTION bits::Word word_at(const Array<bits::Word, K>& words, int k) {
#ifdef __CUDA_ARCH__
  bits::Word word = words[0];
  ERGODYN_UNROLL
  for (int j = 1; j < K; ++j) word = j == k ? +words[j] : +word;
  return word;
#else
  return words[k];
#endif
}

template <int K>
KOKKOS_FORCEINLINE_FUNCTION void toggle(Array<bits::Word, K>& words, int k, bits::Word lanes) {
#ifdef __CUDA_ARCH__
  ERGODYN_UNROLL
  for (int j = 0; j < K; ++j) words[j] ^= j == k ? lanes : 0;
#else
  words[k] ^= lanes;
#endif
}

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
    Array<bits::Word, K> ties;
    Array<Array<bits::Word, K>, 4> digits;
    ERGODYN_UNROLL
    for (int k = 0; k < K; ++k) {
      const bits::Word own = patch.own[k];
      bits::Numbers unsatisfied{};
      ERGODYN_UNROLL
      for (int n = 0; n < 2 * D; n += 2) {
        bits::add(unsatisfied, patch.neighbours[n][k] ^ own ^ table.antiferromagnet,
                  patch.neighbours[n + 1][k] ^ own ^ table.antiferromagnet);
      }
      const auto by_case = [&](const auto& mask) {
        return bits::look_up<(Plain ? D : 2 * D + 1)>(unsatisfied, [&](int u) {
          return Plain ? mask(2 * u) : bits::select(own, mask(2 * u + 1), mask(2 * u));
        });
      };
      const bits::Word certain =
          Plain ? bits::look_up<2 * D + 1>(unsatisfied, [](int u) { return u >= D ? ~0U : 0U; })
                : by_case([&](int c) { return table.certain[c]; });

      bits::Word below = 0;
      bits::Word equal = patch.valid[k] & ~certain;
      const RandomBlock low = draws.block(k, 0);
      const RandomBlock high = draws.block(k, 1);
      ERGODYN_UNROLL
      for (int bit = 0; bit < FlipTable::top_bits; ++bit) {
        const bits::Word limit = by_case([&](int c) { return table.top[c][bit]; });
        const bits::Word differ = limit ^ (bit < 4 ? low[bit % 4] : high[bit % 4]);
        below = bits::select(differ, limit, below);
        equal &= ~differ;
      }
      patch.own[k] = own ^ (below | certain);
      ties[k] = equal;
      ERGODYN_UNROLL
      for (int digit = 0; digit < 4; ++digit) digits[digit][k] = unsatisfied[digit];
    }
    settle<(Plain ? D - 1 : 2 * D)>(table, patch.own, ties, digits, draws);
  }

 private:
  /// Draws the lower bits where the higher ones tie. It is one loop for all words, so that the
  /// threads of a warp take their few turns together.
  template <int MostUnsatisfied, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION static void settle(const FlipTable& table,
                                                 Array<bits::Word, K>& spins,
                                                 Array<bits::Word, K>& ties,
                                                 const Array<Array<bits::Word, K>, 4>& digits,
                                                 const AnyDraws& draws) {
    bits::Word open = 0;
    ERGODYN_UNROLL
    for (int k = 0; k < K; ++k) open |= ties[k] != 0 ? 1U << k : 0;
    while (open != 0) {
      const int k = bits::highest(open);
      const int lane = bits::highest(word_at(ties, k));
      const bits::Word spin = 1U << lane;
      if (word_at(ties, k) == spin) open ^= 1U << k;
      toggle(ties, k, spin);

      int c = !Plain && (word_at(spins, k) & spin) != 0 ? 1 : 0;
      ERGODYN_UNROLL
      for (int digit = 0; MostUnsatisfied >> digit != 0; ++digit)
        c += (word_at(digits[digit], k) & spin) != 0 ? 2 << digit : 0;
      const bool flips = draws.block(k, 2 + lane)[0] < table.threshold[c] << FlipTable::top_bits;
      toggle(spins, k, flips ? spin : 0);
    }
  }
};

struct Start {
  bool hot;
  Array<bits::Word, 2> cold;  ///< for each colour

  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    for (int k = 0; k < K; ++k) patch.own[k] = hot ? draws.block(k, 0)[0] : cold[patch.colour];
  }
};

}  // namespace ergodyn::detail::ising

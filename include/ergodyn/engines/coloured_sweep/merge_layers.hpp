// MergeLayers: speeds up a WordRule on narrow three-dimensional lattices.
//
// A row of 32 bool sites has only 16 of each colour, which leaves half of each word empty. The
// words of two or four layers are therefore merged into one, so that the rule and its random
// numbers serve as many more sites.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>

namespace ergodyn {

/// Whether MergeLayers can take a lattice of this size: it has three sides, and the first is at
/// most 32.
inline bool can_merge_layers(const std::vector<Index>& size) {
  return size.size() == 3 && size[0] <= 32;
}

/// A WordRule that applies another to merged words. That rule must treat all lanes alike, and not
/// read the patch's position. Each site still has random bits of its own.
template <class Rule>
struct MergeLayers {
  static constexpr int dimensions = 3;       ///< see WordRule
  static constexpr int layers_together = 4;  ///< see WordRule

  Rule rule;  ///< the rule for the merged words
  int side;   ///< the lattice's first side, at most 32

  /// Updates the sites of a patch.
  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    side <= 16 ? update<4>(patch, draws) : update<2>(patch, draws);
  }

 private:
  /// Layer z lies in merged word z / N, from lane 32 (z mod N) / N on.
  template <int N, int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update(Patch<bits::Word, D, K>& patch, AnyDraws draws) const {
    constexpr int words = (K + N - 1) / N;
    constexpr int layers_per_word = math::min(K, N);
    const auto shift = [&](int part) {
      return 32U / N * (K == 1 ? draws.layer % N : static_cast<unsigned>(part));
    };
    Patch<bits::Word, D, words> merged{{},
                                       {},
                                       {},
                                       patch.position,
                                       patch.colour,
                                       patch.group,
                                       (patch.layers + N - 1) / N,
                                       patch.replica,
                                       patch.sample,
                                       patch.step};
    const int in_use = K <= detail::sweep::max_unrolled_words ? words : merged.layers;
    ERGODYN_UNROLL
    for (int m = 0; m < in_use; ++m) {
      ERGODYN_UNROLL_INNER
      for (int part = 0; part < layers_per_word; ++part) {
        const int k = N * m + part;
        merged.valid[m] += patch.valid[k] << shift(part);
        merged.own[m] += patch.own[k] << shift(part);
        ERGODYN_UNROLL_INNER
        for (int n = 0; n < 2 * D; ++n)  // only the shifted row along x has stray bits
          merged.neighbours[n][m] +=
              (n == 1 ? patch.neighbours[n][k] & patch.valid[k] : +patch.neighbours[n][k])
              << shift(part);
      }
    }
    AnyDraws merged_draws = draws;
    merged_draws.layer /= N;
    rule.update_words(merged, merged_draws);
    ERGODYN_UNROLL
    for (int m = 0; m < in_use; ++m) {
      ERGODYN_UNROLL_INNER
      for (int part = 0; part < layers_per_word; ++part)
        patch.own[N * m + part] = merged.own[m] >> shift(part);
    }
  }
};

/// Deduces the type of the rule.
template <class Rule>
MergeLayers(Rule, int) -> MergeLayers<Rule>;

}  // namespace ergodyn

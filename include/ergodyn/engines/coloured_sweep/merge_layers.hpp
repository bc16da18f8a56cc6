// MergeLayers and MergeThreeLayers: speed up a WordRule on narrow three-dimensional lattices.
//
// A row of 32 bool sites has only 16 of each colour, which leaves half of each word empty. The
// words of two, three or four layers are therefore merged into one, so that the rule and its random
// numbers serve as many more sites.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>

namespace ergodyn {
namespace detail::sweep {

/// Applies `rule` to words of N layers each. Layer z lies in merged word z / N, from lane
/// (z mod N) ⌊32 / N⌋ on. A patch of more than one word must start at a multiple of N layers.
template <int N, class Rule, int D, int K, class AnyDraws>
KOKKOS_FORCEINLINE_FUNCTION void update_merged(const Rule& rule, Patch<bits::Word, D, K>& patch,
                                               AnyDraws draws) {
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
  const int in_use = K <= max_unrolled_words ? words : merged.layers;
  ERGODYN_UNROLL
  for (int m = 0; m < in_use; ++m) {
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < layers_per_word; ++part) {
      const int k = N * m + part;
      if (N == 3 && k >= patch.size()) break;  // a long patch is padded to a multiple of 16 only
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

}  // namespace detail::sweep

/// Whether MergeLayers can take a lattice of this size: it has three sides, and the first is at
/// most 32.
inline bool can_merge_layers(const std::vector<Index>& size) {
  return size.size() == 3 && size[0] <= 32;
}

/// The most layers of a lattice of this size that fit into one word: 4 up to a first side of 16, 3
/// up to 20 and 2 up to 32. It is 1 unless can_merge_layers(size).
inline int max_layers_per_word(const std::vector<Index>& size) {
  if (!can_merge_layers(size)) return 1;
  return size[0] <= 16 ? 4 : (size[0] <= 20 ? 3 : 2);
}

/// A WordRule that applies another to words of four layers if the first side is at most 16, and
/// otherwise of two. The inner rule must treat all lanes alike, and not read the patch's position;
/// its `draws.layer` counts merged words. Each site still has random bits of its own.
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
    side <= 16 ? detail::sweep::update_merged<4>(rule, patch, draws)
               : detail::sweep::update_merged<2>(rule, patch, draws);
  }
};

/// Deduces the type of the rule.
template <class Rule>
MergeLayers(Rule, int) -> MergeLayers<Rule>;

/// Like MergeLayers, with three layers of 10 lanes in each word. The lattice's first side must be
/// at most 20. For 18 and 20 it fills the words better, but its random numbers differ from
/// those of the rule alone, and it compiles kernels of its own.
template <class Rule>
struct MergeThreeLayers {
  static constexpr int dimensions = 3;       ///< see WordRule
  static constexpr int layers_together = 6;  ///< see WordRule

  Rule rule;  ///< the rule for the merged words

  /// Updates the sites of a patch.
  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(Patch<bits::Word, D, K>& patch,
                                                const AnyDraws& draws) const {
    detail::sweep::update_merged<3>(rule, patch, draws);
  }
};

/// Deduces the type of the rule.
template <class Rule>
MergeThreeLayers(Rule) -> MergeThreeLayers<Rule>;

}  // namespace ergodyn

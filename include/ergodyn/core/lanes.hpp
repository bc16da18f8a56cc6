// A loop over the few lanes that are set in several words.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn::bits {

/// One lane of one of K words. A GPU would keep an array in slow memory if its index were not known
/// when compiling, so there every word is masked instead.
template <int K>
struct Lane {
  int word;
  int lane;

  KOKKOS_FORCEINLINE_FUNCTION bool in(const Array<Word, K>& words) const {
#ifdef __CUDA_ARCH__
    Word found = 0;
    ERGODYN_UNROLL
    for (int k = 0; k < K; ++k) found |= words[k] & mask(k);
    return found != 0;
#else
    return (words[word] & mask(word)) != 0;
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION void toggle(Array<Word, K>& words, bool wanted = true) const {
    const Word lanes = wanted ? ~0U : 0U;
#ifdef __CUDA_ARCH__
    ERGODYN_UNROLL
    for (int k = 0; k < K; ++k) words[k] ^= lanes & mask(k);
#else
    words[word] ^= lanes & mask(word);
#endif
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Word mask(int k) const { return k == word ? 1U << lane : 0; }
};

/// Calls `visit(Lane<K>)` for the first `count` words, which on a GPU are all, and clears them. It
/// is one loop for all the words, so that a CPU mispredicts its end just once, and the threads of a
/// warp take their turns together.
template <int K, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(Array<Word, K>& words, [[maybe_unused]] int count,
                                               const Visit& visit) {
#ifdef __CUDA_ARCH__
  while (true) {
    Lane<K> next{0, 0};
    Word lanes = words[0];
    ERGODYN_UNROLL
    for (int k = 1; k < K; ++k) {
      next.word = words[k] != 0 ? k : next.word;
      lanes = words[k] != 0 ? +words[k] : +lanes;
    }
    if (lanes == 0) return;
    next.lane = highest(lanes);
    next.toggle(words);
    visit(next);
  }
#else
  for (int first = 0; first < count; first += 32) {
    Word open = 0;
    for (int k = 0; k < math::min(32, count - first); ++k)
      open |= (words[first + k] != 0 ? 1U : 0U) << k;
    while (open != 0) {
      const int k = highest(open);
      const Lane<K> next{first + k, highest(words[first + k])};
      next.toggle(words);
      open ^= (words[next.word] == 0 ? 1U : 0U) << k;
      visit(next);
    }
  }
#endif
}

}  // namespace ergodyn::bits

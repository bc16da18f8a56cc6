// Bit-parallel operations for multi-spin coding, in which each of the 32 bits of a word belongs to
// a different site or item. Bit number k of a word is called its lane k.
//
// The Ising model updates 32 spins at once with these functions, and a user's WordRule can do the
// same. They all work in host and device code.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

/// Bit-parallel operations on words of 32 one-bit lanes.
namespace ergodyn::bits {

/// 32 lanes of one bit each.
using Word = std::uint32_t;

/// Returns the number of set bits (the population count).
KOKKOS_FORCEINLINE_FUNCTION int count(Word word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// Returns the number, from 0 to 31, of the highest set bit. `word` must not be zero.
KOKKOS_FORCEINLINE_FUNCTION int highest(Word word) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(word));
#else
  return 31 - __builtin_clz(word);
#endif
}

/// Rotates `word` toward the higher lanes by `lanes` modulo 32, which may be negative.
KOKKOS_FORCEINLINE_FUNCTION Word rotate(Word word, int lanes) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(word, word, static_cast<unsigned>(lanes));
#else
  return (word << (lanes & 31)) | (word >> (-lanes & 31));
#endif
}

/// Returns `where ? set : clear`, separately in each lane.
KOKKOS_FORCEINLINE_FUNCTION Word select(Word where, Word set, Word clear) {
  return (where & set) | (~where & clear);
}

/// 32 bit-sliced counters, each from 0 to 15: word d holds binary digit d of every lane's counter.
using Counters = Array<Word, 4>;

/// Adds each lane's bits of `a` and `b` to that lane's counter, modulo 16.
KOKKOS_FORCEINLINE_FUNCTION void add(Counters& counters, Word a, Word b) {
  Word carry = select(a ^ b, counters[0], a);
  counters[0] ^= a ^ b;
  ERGODYN_UNROLL_INNER
  for (int digit = 1; digit < 4; ++digit) {
    counters[digit] ^= carry;
    carry &= ~counters[digit];
  }
}

/// A table look-up in all lanes at once: a lane whose counter is n gets its bit from the word
/// `entry(n)`. The table has `Count` entries; a larger counter selects an unspecified one. `First`
/// and `Digit` serve the recursion over the counters' digits.
template <int Count, int First = 0, int Digit = 3, class Entry>
KOKKOS_FORCEINLINE_FUNCTION Word look_up(const Counters& counters, const Entry& entry) {
  if constexpr (Digit < 0) {
    return entry(First);
  } else if constexpr (First + (1 << Digit) >= Count) {
    return look_up<Count, First, Digit - 1>(counters, entry);
  } else {
    return select(counters[Digit], look_up<Count, First + (1 << Digit), Digit - 1>(counters, entry),
                  look_up<Count, First, Digit - 1>(counters, entry));
  }
}

/// The position of one bit in an array of K words.
///
/// A GPU keeps an array in slow local memory if it is indexed at run time, so device code applies a
/// mask to every word in place of indexing.
template <int K>
struct Lane {
  int word;  ///< index into the array, from 0 to K − 1
  int lane;  ///< bit of that word, from 0 to 31

  /// Returns whether this bit is set in `words`.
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

  /// Flips this bit of `words` if `wanted` is true, without a branch.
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

/// Calls `visit(Lane<K>)` for each set bit of the first `count` words, and clears those bits.
/// Device code ignores `count` and visits all K words.
///
/// It is meant for sparse words. One loop serves all of them, so that a CPU mispredicts the loop's
/// end only once, and the threads of a warp make their calls together.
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
    Word nonzero_words = 0;
    for (int k = 0; k < math::min(32, count - first); ++k)
      nonzero_words |= (words[first + k] != 0 ? 1U : 0U) << k;
    while (nonzero_words != 0) {
      const int k = highest(nonzero_words);
      const Lane<K> next{first + k, highest(words[first + k])};
      next.toggle(words);
      nonzero_words ^= (words[next.word] == 0 ? 1U : 0U) << k;
      visit(next);
    }
  }
#endif
}

}  // namespace ergodyn::bits

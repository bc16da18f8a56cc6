// Words of 32 bits, as 32 lanes that each hold one.
#pragma once

#include <ergodyn/core/array.hpp>

#include <cstdint>

namespace ergodyn::bits {

using Word = std::uint32_t;

KOKKOS_FORCEINLINE_FUNCTION int count(Word word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// The highest lane that is set, in a word that is not zero.
KOKKOS_FORCEINLINE_FUNCTION int highest(Word word) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(word));
#else
  return 31 - __builtin_clz(word);
#endif
}

/// Toward the higher lanes, by any number of them modulo 32.
KOKKOS_FORCEINLINE_FUNCTION Word rotate(Word word, int lanes) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(word, word, static_cast<unsigned>(lanes));
#else
  return (word << (lanes & 31)) | (word >> (-lanes & 31));
#endif
}

/// In each lane, `where ? set : clear`.
KOKKOS_FORCEINLINE_FUNCTION Word select(Word where, Word set, Word clear) {
  return (where & set) | (~where & clear);
}

/// A number below 16 in each lane: digit d of them all is word d.
using Numbers = Array<Word, 4>;

/// Adds the bits of `a` and of `b` to the numbers in their lanes.
KOKKOS_FORCEINLINE_FUNCTION void add(Numbers& numbers, Word a, Word b) {
  Word carry = select(a ^ b, numbers[0], a);
  numbers[0] ^= a ^ b;
  ERGODYN_UNROLL_INNER
  for (int digit = 1; digit < 4; ++digit) {
    numbers[digit] ^= carry;
    carry &= ~numbers[digit];
  }
}

/// In each lane, that lane of `entry(n)`, where n is the lane's number. One that is not below Count
/// gets some other entry.
template <int Count, int First = 0, int Digit = 3, class Entry>
KOKKOS_FORCEINLINE_FUNCTION Word look_up(const Numbers& numbers, const Entry& entry) {
  if constexpr (Digit < 0) {
    return entry(First);
  } else if constexpr (First + (1 << Digit) >= Count) {
    return look_up<Count, First, Digit - 1>(numbers, entry);
  } else {
    return select(numbers[Digit], look_up<Count, First + (1 << Digit), Digit - 1>(numbers, entry),
                  look_up<Count, First, Digit - 1>(numbers, entry));
  }
}

}  // namespace ergodyn::bits

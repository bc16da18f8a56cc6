// The blocks of several consecutive counters at once, in the shape that vector units like.
#pragma once

#include <ergodyn/policies/random.hpp>

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
#include <immintrin.h>
#endif

namespace ergodyn {

/// Word w of block k is [w][k].
template <int Count>
using RandomBlocks = Array<Array<std::uint32_t, Count>, 4>;

namespace detail {

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)

// Compilers do not find this form, which is three times as fast as theirs: each number lies in the
// lower half of a 64-bit lane, and the multiplication ignores what is above it.
#ifdef __AVX512F__
using WideLanes = __m512i;
inline WideLanes multiply_lower_halves(WideLanes a, WideLanes b) {
  return _mm512_maskz_mul_epu32(0xff, a, b);
}
inline WideLanes upper_halves(WideLanes a) { return _mm512_maskz_srli_epi64(0xff, a, 32); }
#else
using WideLanes = __m256i;
inline WideLanes multiply_lower_halves(WideLanes a, WideLanes b) { return _mm256_mul_epu32(a, b); }
inline WideLanes upper_halves(WideLanes a) { return _mm256_srli_epi64(a, 32); }
#endif

template <int Count>
KOKKOS_FORCEINLINE_FUNCTION RandomBlocks<Count> philox_in_lanes(RandomBlock first, RandomKey key) {
  constexpr int width = sizeof(WideLanes) / 8;
  const auto all = [](std::uint32_t word) { return WideLanes{} + static_cast<long long>(word); };
  WideLanes twice{};
  for (int lane = 0; lane < width; ++lane) twice[lane] = 2 * lane;

  long long keys[Philox::rounds][2];
  for (auto& pair : keys) {
    pair[0] = key[0];
    pair[1] = key[1];
    key = Philox::next(key);
  }

  RandomBlocks<Count> blocks;
  for (int k = 0; k < Count; k += 2 * width) {
    WideLanes x[2][4];  // the even counters, and the odd
    for (int odd = 0; odd < 2; ++odd) {
      for (int w = 0; w < 4; ++w)
        x[odd][w] = all(first[w]) + (w == 0 ? twice + (k + odd) : WideLanes{});
    }
    for (const auto& pair : keys) {
      for (auto& y : x) {
        const WideLanes a = multiply_lower_halves(y[0], all(Philox::multiplier_0));
        const WideLanes b = multiply_lower_halves(y[2], all(Philox::multiplier_1));
        y[0] = upper_halves(b) ^ (y[1] ^ (WideLanes{} + pair[0]));
        y[2] = upper_halves(a) ^ (y[3] ^ (WideLanes{} + pair[1]));
        y[1] = b;
        y[3] = a;
      }
    }
    for (int w = 0; w < 4; ++w) {
      const WideLanes words = (x[0][w] & all(~0U)) | (x[1][w] << 32);
      std::memcpy(&blocks[w][k], &words, sizeof(words));
    }
  }
  return blocks;
}

#endif

/// The counters are `first`, and those that follow it in word 0.
template <KeyedGenerator Generator, int Count>
KOKKOS_FORCEINLINE_FUNCTION RandomBlocks<Count> generate_run(RandomBlock first, RandomKey key) {
#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
  if constexpr (std::same_as<Generator, Philox> && Count % 16 == 0)
    return philox_in_lanes<Count>(first, key);
#endif
  RandomBlocks<Count> blocks;
  ERGODYN_UNROLL
  for (int k = 0; k < Count; ++k) {
    const RandomBlock block = Generator::generate(
        {first[0] + static_cast<std::uint32_t>(k), first[1], first[2], first[3]}, key);
    for (int w = 0; w < 4; ++w) blocks[w][k] = block[w];
  }
  return blocks;
}

}  // namespace detail
}  // namespace ergodyn

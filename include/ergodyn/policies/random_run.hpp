// The blocks of several consecutive counters at once, in the shape that vector units like.
#pragma once

#include <ergodyn/policies/random.hpp>

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
#include <immintrin.h>
#endif

namespace ergodyn {

/// Word w of draw d of item k is [4 d + w][k].
template <int Items, int Draws>
using RandomRun = Array<Array<std::uint32_t, Items>, 4 * Draws>;

namespace detail {

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)

// Compilers do not find this form, which is three times as fast as theirs: each number lies in the
// lower half of a 64-bit lane, and the multiplication ignores what is above it.
#ifdef __AVX512F__
using WideLanes = long long __attribute__((vector_size(64)));
inline WideLanes multiply_lower_halves(WideLanes a, WideLanes b) {
  return _mm512_maskz_mul_epu32(0xff, a, b);
}
inline WideLanes upper_halves(WideLanes a) { return _mm512_maskz_srli_epi64(0xff, a, 32); }
#else
using WideLanes = long long __attribute__((vector_size(32)));
inline WideLanes multiply_lower_halves(WideLanes a, WideLanes b) { return _mm256_mul_epu32(a, b); }
inline WideLanes upper_halves(WideLanes a) { return _mm256_srli_epi64(a, 32); }
#endif

template <int Items, int Draws>
RandomRun<Items, Draws> philox_in_lanes(RandomBlock first, RandomKey key, int count) {
  constexpr int width = sizeof(WideLanes) / 8;
  const auto all = [](std::uint64_t word) { return WideLanes{} + static_cast<long long>(word); };
  // An even round's product meets its key in the upper half, and the next round's in the lower.
  std::uint64_t keys[Philox::rounds / 2][2];
  for (auto& pair : keys) {
    const RandomKey next = Philox::next(key);
    for (int w = 0; w < 2; ++w) pair[w] = std::uint64_t{key[w]} << 32U | next[w];
    key = Philox::next(next);
  }
  WideLanes evens = all(first[0]);
  for (int lane = 0; lane < width; ++lane) evens[lane] += 2 * lane;

  const auto round = [&](Array<WideLanes, 4>& x, WideLanes key_0, WideLanes key_1) {
    const WideLanes a = multiply_lower_halves(x[0], all(Philox::multiplier_0)) ^ key_1;
    const WideLanes b = multiply_lower_halves(x[2], all(Philox::multiplier_1)) ^ key_0;
    x = {upper_halves(b) ^ x[1], b, upper_halves(a) ^ x[3], a};
  };

  RandomRun<Items, Draws> run;
  for (int k = 0; k < count; k += 2 * width) {
    // The even items and the odd, of each draw. Side by side, they hide each other's latency.
    Array<Array<WideLanes, 4>, 2 * Draws> blocks;
    for (int i = 0; i < 2 * Draws; ++i)
      blocks[i] = {evens + (k + i % 2), all(first[1]), all(first[2]), all(first[3]) + i / 2};
    ERGODYN_UNROLL_INNER
    for (const auto& pair : keys) {
      ERGODYN_UNROLL_INNER
      for (auto& x : blocks.values) {
        round(x, all(pair[0]), all(pair[1]));
        round(x, WideLanes{}, WideLanes{});
      }
    }
    ERGODYN_UNROLL_INNER
    for (int w = 0; w < 4 * Draws; ++w) {
      const WideLanes words =
          (blocks[w / 4 * 2][w % 4] & all(~0U)) | (blocks[w / 4 * 2 + 1][w % 4] << 32);
      std::memcpy(&run[w][k], &words, sizeof(words));
    }
  }
  return run;
}

#endif

/// For the first `count` items. From the counter `first`, items count up in word 0 and draws in 3.
template <KeyedGenerator Generator, int Items, int Draws>
KOKKOS_FORCEINLINE_FUNCTION RandomRun<Items, Draws> generate_run(RandomBlock first, RandomKey key,
                                                                 int count) {
#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
  if constexpr (std::same_as<Generator, Philox> && Items % 16 == 0)
    return philox_in_lanes<Items, Draws>(first, key, count);
#endif
  RandomRun<Items, Draws> run;
  ERGODYN_UNROLL
  for (int draw = 0; draw < Draws; ++draw) {
    ERGODYN_UNROLL
    for (int k = 0; k < count; ++k) {
      const RandomBlock block =
          Generator::generate({first[0] + static_cast<std::uint32_t>(k), first[1], first[2],
                               first[3] + static_cast<std::uint32_t>(draw)},
                              key);
      for (int w = 0; w < 4; ++w) run[4 * draw + w][k] = block[w];
    }
  }
  return run;
}

}  // namespace detail
}  // namespace ergodyn

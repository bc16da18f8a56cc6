// Generates the random blocks of many consecutive items at once, for lattice rules that update
// whole words of spins. The bits are the same as from one call of the generator per block. On a CPU
// with AVX2 or AVX-512, Philox has an explicitly vectorised form.
#pragma once

#include <ergodyn/policies/random.hpp>

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
#include <immintrin.h>
#endif

namespace ergodyn::detail {

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)

// Each 32-bit number lies in the lower half of a 64-bit SIMD lane, and the multiplication ignores
// the upper half. Compilers do not find this form, which is three times as fast as theirs.
#ifdef __AVX512F__
using SimdWords = long long __attribute__((vector_size(64)));
inline SimdWords multiply_lower_halves(SimdWords a, SimdWords b) {
  return _mm512_maskz_mul_epu32(0xff, a, b);
}
inline SimdWords upper_halves(SimdWords a) { return _mm512_maskz_srli_epi64(0xff, a, 32); }
#else
using SimdWords = long long __attribute__((vector_size(32)));
inline SimdWords multiply_lower_halves(SimdWords a, SimdWords b) { return _mm256_mul_epu32(a, b); }
inline SimdWords upper_halves(SimdWords a) { return _mm256_srli_epi64(a, 32); }
#endif

/// Computes `generate_batch` for Philox with SIMD instructions. Items must be a multiple of 16.
template <int Items, int Draws>
RandomRun<Items, Draws> philox_simd(RandomBlock first, RandomKey key, int count) {
  constexpr int width = sizeof(SimdWords) / 8;
  const auto broadcast = [](std::uint64_t x) { return SimdWords{} + static_cast<long long>(x); };
  // One 64-bit word holds the keys of two rounds. XORed into an even round's product, its upper
  // half keys that round, and its lower half the next.
  std::uint64_t keys[Philox::rounds / 2][2];
  for (auto& pair : keys) {
    const RandomKey next = Philox::next(key);
    for (int w = 0; w < 2; ++w) pair[w] = std::uint64_t{key[w]} << 32U | next[w];
    key = Philox::next(next);
  }
  SimdWords evens = broadcast(first[0]);
  for (int lane = 0; lane < width; ++lane) evens[lane] += 2 * lane;

  const auto round = [&](Array<SimdWords, 4>& x, SimdWords key_0, SimdWords key_1) {
    const SimdWords a = multiply_lower_halves(x[0], broadcast(Philox::multiplier_0)) ^ key_1;
    const SimdWords b = multiply_lower_halves(x[2], broadcast(Philox::multiplier_1)) ^ key_0;
    x = {upper_halves(b) ^ x[1], b, upper_halves(a) ^ x[3], a};
  };

  RandomRun<Items, Draws> batch;
  for (int k = 0; k < count; k += 2 * width) {
    // The even and the odd items of each draw are independent, and so hide each other's latency.
    Array<Array<SimdWords, 4>, 2 * Draws> blocks;
    for (int i = 0; i < 2 * Draws; ++i)
      blocks[i] = {evens + (k + i % 2), broadcast(first[1]), broadcast(first[2]),
                   broadcast(first[3]) + i / 2};
    ERGODYN_UNROLL_INNER
    for (const auto& pair : keys) {
      ERGODYN_UNROLL_INNER
      for (auto& x : blocks.values) {
        round(x, broadcast(pair[0]), broadcast(pair[1]));
        round(x, SimdWords{}, SimdWords{});
      }
    }
    ERGODYN_UNROLL_INNER
    for (int w = 0; w < 4 * Draws; ++w) {
      const SimdWords words =
          (blocks[w / 4 * 2][w % 4] & broadcast(~0U)) | (blocks[w / 4 * 2 + 1][w % 4] << 32);
      std::memcpy(&batch[w][k], &words, sizeof(words));
    }
  }
  return batch;
}

#endif

/// Returns `Draws` blocks for each of the first `count` <= Items items. The counter of block d of
/// item k is `first`, with k added to word 0 and d to word 3.
template <KeyedGenerator Generator, int Items, int Draws>
KOKKOS_FORCEINLINE_FUNCTION RandomRun<Items, Draws> generate_batch(RandomBlock first, RandomKey key,
                                                                   int count) {
#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
  if constexpr (std::same_as<Generator, Philox> && Items % 16 == 0)
    return philox_simd<Items, Draws>(first, key, count);
#endif
  RandomRun<Items, Draws> batch;
  ERGODYN_UNROLL
  for (int draw = 0; draw < Draws; ++draw) {
    ERGODYN_UNROLL
    for (int k = 0; k < count; ++k) {
      const RandomBlock block =
          Generator::generate({first[0] + static_cast<std::uint32_t>(k), first[1], first[2],
                               first[3] + static_cast<std::uint32_t>(draw)},
                              key);
      for (int w = 0; w < 4; ++w) batch[4 * draw + w][k] = block[w];
    }
  }
  return batch;
}

}  // namespace ergodyn::detail

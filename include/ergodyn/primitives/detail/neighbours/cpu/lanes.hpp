// Eight staged particles side by side, for a CPU's vector unit. No compiler finds these shuffles by
// itself. The portable forms give the same bits.
#pragma once

#include <ergodyn/primitives/detail/neighbours/tile.hpp>

#include <array>

#if defined(__AVX2__) && defined(__FMA__) && !defined(__CUDA_ARCH__)
#include <immintrin.h>
#endif

#ifndef __CUDA_ARCH__

namespace ergodyn::detail::neighbours {

template <class Real>
struct alignas(64) Lanes {
  Real x[group_size];
  Real y[group_size];
  Real z[group_size];
  Real type[group_size];

  /// Lane k takes `spots[slot_of(k)]`.
  template <class SlotOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes(const Spot<Real>* spots, const SlotOf& slot_of) {
    const auto numbers = [&](int k) { return reinterpret_cast<const Real*>(spots + slot_of(k)); };
#if defined(__AVX2__) && defined(__FMA__)
    if constexpr (std::same_as<Real, double>) {
      const auto two = [&](int k, int from) {
        return _mm256_loadu2_m128d(numbers(k + 2) + from, numbers(k) + from);
      };
      const auto store = [&](double* first, double* second, int from) {
#ifdef __AVX512F__  // a whole vector cannot be loaded straight from two stores
        const auto four = [&](int k) {
          return _mm512_mask_broadcast_f64x4(_mm512_castpd256_pd512(two(k, from)), 0xf0,
                                             two(k + 4, from));
        };
        _mm512_store_pd(first, _mm512_maskz_unpacklo_pd(0xff, four(0), four(1)));
        _mm512_store_pd(second, _mm512_maskz_unpackhi_pd(0xff, four(0), four(1)));
#else
        ERGODYN_UNROLL_INNER
        for (int k = 0; k < group_size; k += 4) {
          _mm256_store_pd(first + k, _mm256_unpacklo_pd(two(k, from), two(k + 1, from)));
          _mm256_store_pd(second + k, _mm256_unpackhi_pd(two(k, from), two(k + 1, from)));
        }
#endif
      };
      store(x, y, 0);
      store(z, type, 2);
    } else {
      const auto two = [&](int k) { return _mm256_loadu2_m128(numbers(k + 4), numbers(k)); };
      const __m256 xy[] = {_mm256_unpacklo_ps(two(0), two(1)), _mm256_unpacklo_ps(two(2), two(3))};
      const __m256 zt[] = {_mm256_unpackhi_ps(two(0), two(1)), _mm256_unpackhi_ps(two(2), two(3))};
      _mm256_store_ps(x, _mm256_shuffle_ps(xy[0], xy[1], 0x44));
      _mm256_store_ps(y, _mm256_shuffle_ps(xy[0], xy[1], 0xee));
      _mm256_store_ps(z, _mm256_shuffle_ps(zt[0], zt[1], 0x44));
      _mm256_store_ps(type, _mm256_shuffle_ps(zt[0], zt[1], 0xee));
    }
#else
    for (int k = 0; k < group_size; ++k) {
      const Real* const spot = numbers(k);
      x[k] = spot[0], y[k] = spot[1], z[k] = spot[2], type[k] = spot[3];
    }
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> separation(const Array<Real, 3>& at, int k) const {
    return {at[0] - x[k], at[1] - y[k], at[2] - z[k]};
  }
};

/// Bit k says whether lane k is within the radius.
inline unsigned lanes_within(const Lanes<float>& lanes, const Array<float, 3>& at, float radius2) {
#if defined(__AVX2__) && defined(__FMA__)
  const __m256 x = _mm256_sub_ps(_mm256_set1_ps(at[0]), _mm256_load_ps(lanes.x));
  const __m256 y = _mm256_sub_ps(_mm256_set1_ps(at[1]), _mm256_load_ps(lanes.y));
  const __m256 z = _mm256_sub_ps(_mm256_set1_ps(at[2]), _mm256_load_ps(lanes.z));
  const __m256 r2 = _mm256_fmadd_ps(z, z, _mm256_fmadd_ps(y, y, _mm256_mul_ps(x, x)));
  return static_cast<unsigned>(
      _mm256_movemask_ps(_mm256_cmp_ps(r2, _mm256_set1_ps(radius2), _CMP_LT_OQ)));
#else
  unsigned bits = 0;
  for (int k = 0; k < group_size; ++k)
    bits |= (squared(lanes.separation(at, k)) < radius2 ? 1U : 0U) << k;
  return bits;
#endif
}

/// For each byte, the numbers of its set bits.
inline constexpr auto set_lanes = [] {
  std::array<std::array<Slot, group_size>, 1U << group_size> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    std::size_t found = 0;
    for (Slot k = 0; k < group_size; ++k) {
      if ((byte >> k & 1U) != 0) table[byte][found++] = k;
    }
  }
  return table;
}();

}  // namespace ergodyn::detail::neighbours

#endif

// Builds a Verlet list, and sums over one, eight pairs at a time on a CPU's vector unit.
// verlet_lists.hpp calls these functions in place of its scalar loops.
//
// Staged particles are stored as (x, y, z, type), so eight of them must be transposed into one
// vector for each coordinate. Compilers do not find those shuffles, so they are written with AVX2
// and AVX-512 intrinsics. The portable branches give the same bits.
#pragma once

#include <ergodyn/primitives/detail/neighbours/tile.hpp>

#include <bit>

#ifndef __CUDA_ARCH__

#if defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#endif

namespace ergodyn::detail::neighbours {

/// Eight staged particles, transposed so that each coordinate is one SIMD vector.
template <class Real>
struct alignas(64) Lanes {
  Real x[group_size];
  Real y[group_size];
  Real z[group_size];
  Real type[group_size];

  /// Loads `staged[slot_of(k)]` into lane k.
  template <class SlotOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes(const StagedParticle<Real>* staged, const SlotOf& slot_of) {
    const auto numbers = [&](int k) { return reinterpret_cast<const Real*>(staged + slot_of(k)); };
#if defined(__AVX2__) && defined(__FMA__)
    if constexpr (std::same_as<Real, double>) {
      const auto two = [&](int k, int from) {
        return _mm256_loadu2_m128d(numbers(k + 2) + from, numbers(k) + from);
      };
      const auto store = [&](double* first, double* second, int from) {
#ifdef __AVX512F__  // one wide store, since two narrow ones would stall the wide load that follows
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
      const Real* const row = numbers(k);
      x[k] = row[0], y[k] = row[1], z[k] = row[2], type[k] = row[3];
    }
#endif
  }

  /// The vector from the particle in lane k to `position`.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> separation(const Array<Real, 3>& position,
                                                        int k) const {
    return {position[0] - x[k], position[1] - y[k], position[2] - z[k]};
  }
};

/// Returns a mask whose bit k is set if lane k is nearer to `position` than √radius2.
inline unsigned lanes_within(const Lanes<float>& lanes, const Array<float, 3>& position,
                             float radius2) {
#if defined(__AVX2__) && defined(__FMA__)
  const __m256 x = _mm256_sub_ps(_mm256_set1_ps(position[0]), _mm256_load_ps(lanes.x));
  const __m256 y = _mm256_sub_ps(_mm256_set1_ps(position[1]), _mm256_load_ps(lanes.y));
  const __m256 z = _mm256_sub_ps(_mm256_set1_ps(position[2]), _mm256_load_ps(lanes.z));
  const __m256 r2 = _mm256_fmadd_ps(z, z, _mm256_fmadd_ps(y, y, _mm256_mul_ps(x, x)));
  return static_cast<unsigned>(
      _mm256_movemask_ps(_mm256_cmp_ps(r2, _mm256_set1_ps(radius2), _CMP_LT_OQ)));
#else
  unsigned bits = 0;
  for (int k = 0; k < group_size; ++k)
    bits |= (squared(lanes.separation(position, k)) < radius2 ? 1U : 0U) << k;
  return bits;
#endif
}

/// For each 8-bit mask, the positions of its set bits in rising order. It compacts a mask into
/// slots without a branch.
inline constexpr auto set_bit_positions = [] {
  std::array<std::array<Slot, group_size>, 1U << group_size> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    std::size_t found = 0;
    for (Slot k = 0; k < group_size; ++k) {
      if ((byte >> k & 1U) != 0) table[byte][found++] = k;
    }
  }
  return table;
}();

/// Writes to `list` the slots within √radius2 of slot `own`, padded with slot 0 to whole groups,
/// and returns the padded length. The list is valid only if that length leaves one group of its
/// `capacity` slots free, because every store writes a whole group.
inline int build_list_simd(const Tile<float>& tile, const StagedParticle<float>* staged, int own,
                           float radius2, void* list, int capacity) {
  const Array<float, 3> position = staged[own].position;
  int count = 0;
  const auto append = [&](const std::array<Slot, group_size>& slots) {
    memcpy(static_cast<Slot*>(list) + std::min(count, capacity - group_size), slots.data(),
           sizeof(slots));
  };
  // The runs of slots are first cut into pieces of one group, so that no branch in the test depends
  // on their lengths.
  constexpr int max_pieces = 64;
  Array<int, 2> pieces[max_pieces + 2];
  int queued = 0;
  const auto test_pieces = [&] {
    for (int p = 0; p < queued; ++p) {
      const int first = pieces[p][0];
      const unsigned in_run = (1U << std::min(pieces[p][1] - first, group_size)) - 1;
      const unsigned self =
          1U << std::min<unsigned>(static_cast<unsigned>(own - first), group_size);
      const unsigned near =
          in_run & ~self &
          lanes_within({staged + first, [](int k) { return k; }}, position, radius2);
      std::array<Slot, group_size> slots = set_bit_positions[near];
      for (Slot& slot : slots) slot = static_cast<Slot>(slot + first);
      append(slots);
      count += std::popcount(near);
    }
    queued = 0;
  };
  tile.for_each_nearby_run(position, [&](int first, int end) {
    do {
      for (int k = 0; k < 2; ++k, first += group_size) {
        pieces[queued] = {first, end};
        queued += first < end ? 1 : 0;
      }
      if (queued >= max_pieces) test_pieces();
    } while (first < end);
  });
  test_pieces();
  append({});
  return (count + group_size - 1) / group_size * group_size;
}

/// sum_pairs over a list of `groups` groups. Each lane keeps its own partial sums, and the lanes
/// are added in a fixed order. The loop vectorises only if `add` is inlined, however long it is.
template <int Count, bool Typed, class Real, int ValueCount, class Add>
[[gnu::flatten]] inline Array<Real, Count> sum_pairs_simd(const void* list, int groups,
                                                          const CpuTile<Real, ValueCount>& staged,
                                                          const SlotContent<Real, ValueCount>& own,
                                                          const Add& add) {
  const Array<Real, 3> position = own.particle.position;
  const auto type = static_cast<int>(own.particle.type);
  Real sums[Count][group_size];
  ERGODYN_UNROLL_INNER
  for (int c = 0; c < Count; ++c) std::fill_n(sums[c], group_size, Real{0});
  // One loop gathers the separations, and a second evaluates them. A single loop would have more
  // instructions in flight than a core can hold.
  constexpr int batch = 16 * group_size;
  for (int done = 0; done < groups * group_size; done += batch) {
    const int length = std::min(groups * group_size - done, batch);
    alignas(64) Real d[3][batch];
    alignas(64) Real r2[batch];
    alignas(64) int types[batch];
    alignas(64) Real values[std::max(ValueCount, 1)][batch];
    for (int first = 0; first < length; first += group_size) {
      const auto slot_of = [&](int k) {
        Slot slot = 0;
        memcpy(&slot, static_cast<const Slot*>(list) + done + first + k, sizeof(slot));
        return slot;
      };
      const Lanes<Real> lanes(staged.particles, slot_of);
      for (int v = 0; v < ValueCount; ++v) {
        for (int k = 0; k < group_size; ++k) values[v][first + k] = staged.values[slot_of(k)][v];
      }
      ERGODYN_VECTOR_LOOP
      for (int k = 0; k < group_size; ++k) {
        const Array<Real, 3> one = lanes.separation(position, k);
        ERGODYN_UNROLL_INNER
        for (int axis = 0; axis < 3; ++axis) d[axis][first + k] = one[axis];
        r2[first + k] = squared(one);
        if constexpr (Typed) types[first + k] = static_cast<int>(lanes.type[k]);
      }
    }
    for (int first = 0; first < length; first += group_size) {
      asm volatile("");  // stops GCC from merging two iterations, in narrower vectors
      ERGODYN_VECTOR_LOOP
      for (int k = 0; k < group_size; ++k) {
        const int j = first + k;
        Array<Real, Count> sum;
        ERGODYN_UNROLL_INNER
        for (int c = 0; c < Count; ++c) sum[c] = sums[c][k];
        Pair<Real, ValueCount> pair{{d[0][j], d[1][j], d[2][j]}, r2[j], type,
                                    Typed ? types[j] : 0,        {},    {}};
        ERGODYN_UNROLL_INNER
        for (int v = 0; v < ValueCount; ++v) {
          pair.values[v] = own.values[v];
          pair.other_values[v] = values[v][j];
        }
        add(sum, pair);
        ERGODYN_UNROLL_INNER
        for (int c = 0; c < Count; ++c) sums[c][k] = sum[c];
      }
    }
  }
  Array<Real, Count> total;
  for (int c = 0; c < Count; ++c) {
    const Real* s = sums[c];
    total[c] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  }
  return total;
}

}  // namespace ergodyn::detail::neighbours

#endif

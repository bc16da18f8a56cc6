// Making a list and summing over one, eight pairs at a time.
#pragma once

#include <ergodyn/primitives/detail/neighbours/cpu/lanes.hpp>

#include <bit>

#ifndef __CUDA_ARCH__

namespace ergodyn::detail::neighbours {

/// Writes the list, padded to whole groups, if that leaves a group of `room` slots to spare.
/// Returns its length.
inline int list_in_lanes(const Tile<float>& tile, const Spot<float>* spots, int own, float radius2,
                         void* list, int room) {
  const Array<float, 3> at = spots[own].at;
  int count = 0;
  const auto append = [&](const std::array<Slot, group_size>& slots) {
    memcpy(static_cast<Slot*>(list) + std::min(count, room - group_size), slots.data(),
           sizeof(slots));
  };
  // The runs are cut up first, so that no branch depends on their lengths.
  constexpr int most_pieces = 64;
  Array<int, 2> pieces[most_pieces + 2];
  int queued = 0;
  const auto test_pieces = [&] {
    for (int p = 0; p < queued; ++p) {
      const int first = pieces[p][0];
      const unsigned in_run = (1U << std::min(pieces[p][1] - first, group_size)) - 1;
      const unsigned self =
          1U << std::min<unsigned>(static_cast<unsigned>(own - first), group_size);
      const unsigned near =
          in_run & ~self & lanes_within({spots + first, [](int k) { return k; }}, at, radius2);
      std::array<Slot, group_size> slots = set_lanes[near];
      for (Slot& slot : slots) slot = static_cast<Slot>(slot + first);
      append(slots);
      count += std::popcount(near);
    }
    queued = 0;
  };
  tile.for_each_run(at, [&](int first, int end) {
    do {
      for (int k = 0; k < 2; ++k, first += group_size) {
        pieces[queued] = {first, end};
        queued += first < end ? 1 : 0;
      }
      if (queued >= most_pieces) test_pieces();
    } while (first < end);
  });
  test_pieces();
  append({});
  return (count + group_size - 1) / group_size * group_size;
}

template <int Count, bool Typed, class Real, class Add>
inline Array<Real, Count> sum_in_lanes(const void* list, int groups, const Spot<Real>* spots,
                                       const Spot<Real>& own, const Add& add) {
  const Array<Real, 3> at = own.at;
  const auto type = static_cast<int>(own.type);
  Real sums[Count][group_size];
  ERGODYN_UNROLL_INNER
  for (int c = 0; c < Count; ++c) std::fill_n(sums[c], group_size, Real{0});
  // In two loops, since one would have more in flight than a core can hold.
  constexpr int batch = 16 * group_size;
  for (int done = 0; done < groups * group_size; done += batch) {
    const int length = std::min(groups * group_size - done, batch);
    alignas(64) Real d[3][batch];
    alignas(64) Real r2[batch];
    alignas(64) int types[batch];
    for (int first = 0; first < length; first += group_size) {
      const Lanes<Real> lanes(spots, [&](int k) {
        Slot slot = 0;
        memcpy(&slot, static_cast<const Slot*>(list) + done + first + k, sizeof(slot));
        return slot;
      });
      ERGODYN_VECTOR_LOOP
      for (int k = 0; k < group_size; ++k) {
        const Array<Real, 3> one = lanes.separation(at, k);
        ERGODYN_UNROLL_INNER
        for (int axis = 0; axis < 3; ++axis) d[axis][first + k] = one[axis];
        r2[first + k] = squared(one);
        if constexpr (Typed) types[first + k] = static_cast<int>(lanes.type[k]);
      }
    }
    for (int first = 0; first < length; first += group_size) {
      asm volatile("");  // or GCC merges two turns of this loop, in narrower vectors
      ERGODYN_VECTOR_LOOP
      for (int k = 0; k < group_size; ++k) {
        const int j = first + k;
        Array<Real, Count> sum;
        ERGODYN_UNROLL_INNER
        for (int c = 0; c < Count; ++c) sum[c] = sums[c][k];
        add(sum, Pair<Real>{{d[0][j], d[1][j], d[2][j]}, r2[j], type, Typed ? types[j] : 0});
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

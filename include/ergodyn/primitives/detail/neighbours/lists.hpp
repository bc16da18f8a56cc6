// Verlet lists of slots: how they are stored, made and read.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/primitives/detail/neighbours/cpu/pairs.hpp>
#include <ergodyn/primitives/detail/neighbours/gate.hpp>

namespace ergodyn::detail::neighbours {

/// Eight slots of a list, which a GPU moves at once.
struct alignas(16) Group {
  Array<std::uint32_t, group_size / 2> words;

  KOKKOS_FORCEINLINE_FUNCTION int operator[](int k) const {
    return static_cast<int>(words[k / 2] >> (k % 2 == 0 ? 0U : 16U) & 0xffffU);
  }

  /// Drops the first slot, and appends this one.
  KOKKOS_FORCEINLINE_FUNCTION void push(int slot) {
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 3; ++k) words[k] = words[k] >> 16U | words[k + 1] << 16U;
    words[3] = words[3] >> 16U | static_cast<std::uint32_t>(slot) << 16U;
  }
};

struct Lists {
  static constexpr int ahead = 2;  ///< groups that a GPU prefetches
  Group* groups;                   ///< null if there are no lists, and the cells are searched
  Slot* lengths;                   ///< in groups
  int room;                        ///< groups a particle
  int lanes;  ///< so many particles' lists are interleaved: a warp's, or one. A power of two.

  /// Of the first group. The others follow `lanes` apart.
  KOKKOS_FORCEINLINE_FUNCTION Index offset(Index place) const {
    const Index lane = place & (lanes - 1);
    return (place - lane) * room + lane;
  }
};

/// Lists those within the radius. It works in float, and errs only by listing too many.
struct MakeLists {
  using Real = float;
  static constexpr bool typed = false;

  Lists lists;
  Gate gate;
  float radius2;

  template <class Spots>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Tile<float>& tile, const Spots& spots,
                                              Index place) const {
    const int count = write(tile, spots, tile.own_slot(place), lists.groups + lists.offset(place));
    lists.lengths[place] = static_cast<Slot>(count / group_size);
    const int needed = count + (std::is_pointer_v<Spots> ? group_size : 0);
    if (needed > lists.room * group_size) gate.close_for(gate.signals->neighbours, needed);
  }

  template <class Spots>
  KOKKOS_FORCEINLINE_FUNCTION int write(const Tile<float>& tile, const Spots& spots, int own,
                                        Group* list) const {
#ifndef __CUDA_ARCH__
    if constexpr (std::is_pointer_v<Spots>)
      return list_in_lanes(tile, spots, own, radius2, list, lists.room * group_size);
#endif
    const auto at = spots[own].at;
    Group group{};
    unsigned count = 0;
    const auto room = static_cast<unsigned>(lists.room * group_size);
    const auto append = [&](int slot) {
      group.push(slot);
      const bool full = ++count % group_size == 0;
      if (full) *list = group;
      list += full ? lists.lanes : 0;
    };
    tile.for_each_run(at, [&](int first, int end) {
      for (; first < end; first += 32) {
        std::uint32_t near = within(spots, at, first, math::min(end, first + 32));
        if (static_cast<unsigned>(own - first) < 32) near &= ~(0x80000000U >> (own - first));
        if (const unsigned total = count + static_cast<unsigned>(bits::count(near)); total > room) {
          count = total;
          continue;
        }
        while (near != 0) {
          const int bit = bits::highest(near);
          near ^= 1U << bit;
          append(first + 31 - bit);
        }
      }
    });
    while (count < room && count % group_size != 0) append(0);
    return static_cast<int>((count + group_size - 1) / group_size * group_size);
  }

  /// The highest bit is for `first`. Testing apart from appending keeps a warp's threads together.
  template <class Spots>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t within(const Spots& spots, const Array<float, 3>& at,
                                                   int first, int end) const {
    std::uint32_t near = 0;
    int slot = first;
    ERGODYN_NO_UNROLL
    while (slot < end) {
      ERGODYN_UNROLL
      for (int k = 0; k < 4; ++k, ++slot) {
        const auto d = difference(at, spots[slot].at);
        const float beyond =
            math::fma(d[2], d[2], math::fma(d[1], d[1], math::fma(d[0], d[0], -radius2)));
        near = near << 1U | math::bit_cast<std::uint32_t>(beyond) >> 31U;
      }
    }
    return near >> (slot - end) << (32 - (end - first));
  }
};

/// Calls visit(slot) for all that may be within the cutoff of the particle, in a fixed order.
template <class Real, class Spots, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_candidate(const Lists& lists, const Tile<Real>& tile,
                                                    const Spots& spots, Index place,
                                                    const Visit& visit) {
  if (lists.groups == nullptr) {
    const int own = tile.own_slot(place);
    tile.for_each_run(spots[own].at, [&](int first, int end) {
      for (int slot = first; slot < end; ++slot) visit(slot == own ? 0 : slot);
    });
    return;
  }
  const Group* next = lists.groups + lists.offset(place);
  Group group = *next;
  for (int left = lists.lengths[place]; left > 0; --left) {
    const Group now = group;
    if (left > Lists::ahead) prefetch(next + Lists::ahead * lists.lanes);
    if (left > 1) group = *(next += lists.lanes);  // on its way while these are worked on
    ERGODYN_UNROLL
    for (int k = 0; k < group_size; ++k) visit(now[k]);
  }
}

}  // namespace ergodyn::detail::neighbours

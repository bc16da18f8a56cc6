// Full Verlet lists whose entries are 16-bit slots of a staged tile: their storage, the job that
// builds them, and the loops over a particle's neighbours.
//
// Each pair is in the lists of both its particles, so a thread sums for its own particle without
// atomic operations, and in a fixed order. Under Neighbours<CellSearch> no lists are stored, and
// the same loops search the nearby cells. tile.hpp defines slots, and traverse.hpp defines a job.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/primitives/detail/neighbours/cpu/simd_pairs.hpp>

namespace ergodyn::detail::neighbours {

/// Eight entries of a list, which a GPU loads or stores in one instruction.
struct alignas(16) SlotGroup {
  Array<std::uint32_t, group_size / 2> words;

  KOKKOS_FORCEINLINE_FUNCTION int operator[](int k) const {
    return static_cast<int>(words[k / 2] >> (k % 2 == 0 ? 0U : 16U) & 0xffffU);
  }

  /// Sets entry k to slot 0.
  KOKKOS_FORCEINLINE_FUNCTION void clear(int k) {
    words[k / 2] &= k % 2 == 0 ? 0xffff0000U : 0xffffU;
  }

  /// Shifts the entries down by one, dropping the first, and puts `slot` last.
  KOKKOS_FORCEINLINE_FUNCTION void push(int slot) {
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 3; ++k) words[k] = words[k] >> 16U | words[k + 1] << 16U;
    words[3] = words[3] >> 16U | static_cast<std::uint32_t>(slot) << 16U;
  }
};

/// The Verlet lists of all particles, in the order of their indices. On a GPU the lists of a warp's
/// particles are interleaved group by group, so that its loads coalesce.
struct SlotLists {
  static constexpr int prefetch_distance = 2;  ///< in groups
  SlotGroup* groups;                           ///< null if no lists are kept
  Slot* lengths;                               ///< [index]: length of the list, in groups
  int capacity;                                ///< groups allocated for each particle
  int lanes;            ///< lists that are interleaved: 32 on a GPU, 1 on a CPU
  Partners excluded{};  ///< those that are no neighbours of a particle, however near they are

  /// The offset of a list's first group. Its other groups follow `lanes` apart.
  KOKKOS_FORCEINLINE_FUNCTION Index offset(Index index) const {
    const Index lane = index & (lanes - 1);
    return (index - lane) * capacity + lane;
  }
};

/// The job that lists each particle's neighbours within √radius2. It works in float, with a radius
/// padded for rounding, so it may list too many but never too few. `Excludes` says whether there
/// are excluded partners.
template <bool Excludes>
struct BuildLists {
  using Real = float;
  static constexpr bool needs_types = false;

  SlotLists lists;
  LaunchGuard guard;
  float radius2;

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Tile<float>& tile, const Staged& staged,
                                              Index index) const {
    const int count = write(tile, staged, tile.own_slot(index), lists.groups + lists.offset(index));
    lists.lengths[index] = static_cast<Slot>(count / group_size);
    const int needed = count + (Staged::simd ? group_size : 0);
    if (needed > lists.capacity * group_size) {
      guard.report_overflow(guard.status->neighbours, needed);
    } else if constexpr (Excludes) {
      exclude(tile, index, count / group_size);
    }
  }

  /// Replaces the excluded partners in a list of `groups` groups by slot 0.
  KOKKOS_FORCEINLINE_FUNCTION void exclude(const Tile<float>& tile, Index index, int groups) const {
    const Index particle = tile.particle_in(tile.own_slot(index));
    for (SlotGroup* group = lists.groups + lists.offset(index); groups > 0;
         --groups, group += lists.lanes) {
      SlotGroup slots;
      memcpy(&slots, group, sizeof(slots));  // the CPU has written them as another type
      Array<SlotSource, group_size> sources;
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < group_size; ++k) sources[k] = tile.source(math::max(slots[k], 1));
      for (int p = 0; p < lists.excluded.width; ++p) {
        const SlotSource partner = lists.excluded(particle, p);
        ERGODYN_UNROLL_INNER
        for (int k = 0; k < group_size; ++k) {
          if (sources[k].same_image(partner)) slots.clear(k);
        }
      }
      *group = slots;
    }
  }

  /// Writes the list of slot `own`, padded with slot 0 to whole groups. Returns the length that the
  /// list needs, which may exceed the capacity.
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION int write(const Tile<float>& tile, const Staged& staged, int own,
                                        SlotGroup* list) const {
#ifndef __CUDA_ARCH__
    if constexpr (Staged::simd)
      return build_list_simd(tile, staged.particles, own, radius2, list,
                             lists.capacity * group_size);
#endif
    const auto position = staged[own].position;
    SlotGroup group{};
    unsigned count = 0;
    const auto capacity = static_cast<unsigned>(lists.capacity * group_size);
    const auto append = [&](int slot) {
      group.push(slot);
      const bool full = ++count % group_size == 0;
      if (full) *list = group;
      list += full ? lists.lanes : 0;
    };
    tile.for_each_nearby_run(position, [&](int first, int end) {
      for (; first < end; first += 32) {
        std::uint32_t near = near_mask(staged, position, first, math::min(end, first + 32));
        if (static_cast<unsigned>(own - first) < 32) near &= ~(0x80000000U >> (own - first));
        if (const unsigned total = count + static_cast<unsigned>(bits::count(near));
            total > capacity) {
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
    while (count < capacity && count % group_size != 0) append(0);
    return static_cast<int>((count + group_size - 1) / group_size * group_size);
  }

  /// Tests up to 32 slots, and returns a mask of those within the radius, with `first` in the
  /// highest bit. Testing apart from appending keeps the threads of a warp converged.
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t near_mask(const Staged& staged,
                                                      const Array<float, 3>& position, int first,
                                                      int end) const {
    std::uint32_t near = 0;
    int slot = first;
    ERGODYN_NO_UNROLL
    while (slot < end) {
      ERGODYN_UNROLL
      for (int k = 0; k < 4; ++k, ++slot) {
        const auto d = difference(position, staged[slot].position);
        const float excess =
            math::fma(d[2], d[2], math::fma(d[1], d[1], math::fma(d[0], d[0], -radius2)));
        near = near << 1U | math::bit_cast<std::uint32_t>(excess) >> 31U;
      }
    }
    return near >> (slot - end) << (32 - (end - first));
  }
};

/// Calls visit(slot), in a fixed order, for every slot that may be within the cutoff of the
/// particle at `index`. Some are farther away, including the dummy slot 0, so `visit` must test the
/// distance. Without `Excludes`, the lists must have no excluded partners.
template <bool Excludes = false, class Real, class Staged, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_candidate(const SlotLists& lists, const Tile<Real>& tile,
                                                    const Staged& staged, Index index,
                                                    const Visit& visit) {
  if (lists.groups == nullptr) {
    const int own = tile.own_slot(index);
    tile.for_each_nearby_run(staged[own].position, [&](int first, int end) {
      for (int slot = first; slot < end; ++slot) {
        const bool excluded =
            Excludes && lists.excluded.contains(tile.particle_in(own), tile.source(slot));
        visit(slot == own || excluded ? 0 : slot);
      }
    });
    return;
  }
  const SlotGroup* next = lists.groups + lists.offset(index);
  SlotGroup group = *next;
  for (int left = lists.lengths[index]; left > 0; --left) {
    const SlotGroup current = group;
    if (left > SlotLists::prefetch_distance)
      prefetch(next + SlotLists::prefetch_distance * lists.lanes);
    if (left > 1) group = *(next += lists.lanes);  // loads while this group is visited
    ERGODYN_UNROLL
    for (int k = 0; k < group_size; ++k) visit(current[k]);
  }
}

template <class Real, int Count>
KOKKOS_FORCEINLINE_FUNCTION Pair<Real, Count> pair_of(const SlotContent<Real, Count>& own,
                                                      const SlotContent<Real, Count>& other) {
  const auto d = difference(own.particle.position, other.particle.position);
  return {d,
          squared(d),
          static_cast<int>(own.particle.type),
          static_cast<int>(other.particle.type),
          own.values,
          other.values};
}

/// Returns `Count` sums over the neighbours of the particle at `index`. `add(sums, pair)` adds the
/// terms of one Pair, and must add nothing for a pair beyond the cutoff. The types in a Pair are
/// valid only if `Typed`. `Excludes` is as in for_each_candidate.
template <int Count, bool Typed, bool Excludes, class Real, class Staged, class Add>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, Count> sum_pairs(const SlotLists& lists,
                                                         const Tile<Real>& tile,
                                                         const Staged& staged, Index index,
                                                         const Add& add) {
  const auto own = staged.content(tile.own_slot(index));
#ifndef __CUDA_ARCH__
  if constexpr (Staged::simd) {
    if (lists.groups != nullptr)
      return sum_pairs_simd<Count, Typed>(lists.groups + lists.offset(index), lists.lengths[index],
                                          staged, own, add);
  }
#endif
  Array<Real, Count> sums{};
  for_each_candidate<Excludes>(lists, tile, staged, index,
                               [&](int slot) { add(sums, pair_of(own, staged.content(slot))); });
  return sums;
}

/// The job that calls visit(i, j, d, r2) for each particle j within √cutoff2 of particle i.
template <class Visit>
struct VisitPairs {
  using Real = double;
  static constexpr bool needs_types = false;

  SlotLists lists;
  double cutoff2;
  Visit visit;

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Tile<double>& tile, const Staged& staged,
                                              Index index) const {
    const int own = tile.own_slot(index);
    const Index particle = tile.particle_in(own);
    const Vector3 position = staged[own].position;
    for_each_candidate(lists, tile, staged, index, [&](int slot) {
      const Vector3 d = difference(position, staged[slot].position);
      if (squared(d) < cutoff2) visit(particle, Index{tile.particle_in(slot)}, d, squared(d));
    });
  }
};

}  // namespace ergodyn::detail::neighbours

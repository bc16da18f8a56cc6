// Verlet lists of slots: how they are stored, made and read.
#pragma once

#include <ergodyn/primitives/neighbours/gate.hpp>
#include <ergodyn/primitives/neighbours/tile.hpp>

namespace ergodyn::detail::neighbours {

inline constexpr int group_size = 8;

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
  Group* groups;  ///< null if there are no lists, and the cells are searched
  Slot* lengths;  ///< in groups
  int room;       ///< groups a particle
  int lanes;      ///< so many particles' lists are interleaved: a warp's, or one. A power of two.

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
    const int own = tile.own_slot(place);
    const auto at = spots[own].at;
    Group* const list = lists.groups + lists.offset(place);
    Group group{};
    int count = 0;
    const auto append = [&](int slot) {
      group.push(slot);
      if (++count % group_size == 0 && count <= lists.room * group_size)
        list[(count / group_size - 1) * lists.lanes] = group;
    };
    tile.for_each_run(at, [&](int first, int end) {
      for (int slot = first; slot < end; ++slot) {
        if (squared(difference(at, spots[slot].at)) < radius2 && slot != own) append(slot);
      }
    });
    while (count % group_size != 0) append(0);
    lists.lengths[place] = static_cast<Slot>(count / group_size);
    if (count > lists.room * group_size) gate.close_for(gate.signals->neighbours, count);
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
    if (left > 1) group = *(next += lists.lanes);  // on its way while these are worked on
    ERGODYN_UNROLL
    for (int k = 0; k < group_size; ++k) visit(now[k]);
  }
}

}  // namespace ergodyn::detail::neighbours

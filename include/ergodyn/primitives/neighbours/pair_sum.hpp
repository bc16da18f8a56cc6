// Sums over the neighbours of one particle.
#pragma once

#include <ergodyn/primitives/neighbours/lists.hpp>

namespace ergodyn::detail::neighbours {

template <class Real>
struct Pair {
  Array<Real, 3> d;  ///< from the other particle to this one
  Real r2;
  int type;
  int other_type;
};

/// `value` or 0, with no branch that would keep a host loop from vectorising.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real only_if(bool wanted, Real value) {
#ifdef __CUDA_ARCH__
  return wanted ? value : 0;
#else
  using Bits = math::Bits<Real>;
  return math::bit_cast<Real>(math::bit_cast<Bits>(value) & (wanted ? ~Bits{0} : Bits{0}));
#endif
}

#ifndef __CUDA_ARCH__

/// On the host a list is gathered into columns, and summed in a vector's lanes.
template <int Count, bool Typed, class Real, class Add>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, Count> sum_in_lanes(const Group* list, int groups,
                                                            const Spot<Real>* spots,
                                                            const Spot<Real> own, const Add& add) {
  constexpr int most_groups = 16;
  Real sums[Count][group_size] = {};
  for (; groups > 0; groups -= most_groups, list += most_groups) {
    const int length = math::min(groups, most_groups) * group_size;
    Slot slots[most_groups * group_size];
    memcpy(slots, list, sizeof(Slot) * to_size(length));
    Real columns[4][most_groups * group_size];
    for (int k = 0; k < length; ++k) {
      const Spot<Real>& spot = spots[slots[k]];
      for (int axis = 0; axis < 3; ++axis) columns[axis][k] = spot.at[axis];
      if constexpr (Typed) columns[3][k] = spot.type;
    }
    for (int first = 0; first < length; first += group_size) {
#pragma GCC unroll 1
      for (int lane = 0; lane < group_size; ++lane) {
        const int k = first + lane;
        const auto d = difference(own.at, {columns[0][k], columns[1][k], columns[2][k]});
        Array<Real, Count> sum;
        for (int c = 0; c < Count; ++c) sum[c] = sums[c][lane];
        add(sum, Pair<Real>{d, squared(d), static_cast<int>(own.type),
                            Typed ? static_cast<int>(columns[3][k]) : 0});
        for (int c = 0; c < Count; ++c) sums[c][lane] = sum[c];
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

#endif

/// Has `add(sums, pair)` add each candidate's terms. It must add nothing beyond the cutoff.
template <int Count, bool Typed, class Real, class Spots, class Add>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, Count> sum_pairs(const Lists& lists, const Tile<Real>& tile,
                                                         const Spots& spots, Index place,
                                                         const Add& add) {
  const Spot<Real> own = spots[tile.own_slot(place)];
#ifndef __CUDA_ARCH__
  if constexpr (std::is_pointer_v<Spots>) {
    if (lists.groups != nullptr && lists.lanes == 1)
      return sum_in_lanes<Count, Typed>(lists.groups + lists.offset(place), lists.lengths[place],
                                        spots, own, add);
  }
#endif
  Array<Real, Count> sums{};
  for_each_candidate(lists, tile, spots, place, [&](int slot) {
    const Spot<Real> other = spots[slot];
    const auto d = difference(own.at, other.at);
    add(sums, Pair<Real>{d, squared(d), static_cast<int>(own.type), static_cast<int>(other.type)});
  });
  return sums;
}

}  // namespace ergodyn::detail::neighbours

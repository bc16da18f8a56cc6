// Sums over the neighbours of one particle.
#pragma once

#include <ergodyn/primitives/detail/neighbours/lists.hpp>

namespace ergodyn::detail::neighbours {

/// Has `add(sums, pair)` add each candidate's terms. It must add nothing beyond the cutoff.
template <int Count, bool Typed, class Real, class Spots, class Add>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, Count> sum_pairs(const Lists& lists, const Tile<Real>& tile,
                                                         const Spots& spots, Index place,
                                                         const Add& add) {
  const Spot<Real> own = spots[tile.own_slot(place)];
#ifndef __CUDA_ARCH__
  if constexpr (std::is_pointer_v<Spots>) {
    if (lists.groups != nullptr)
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

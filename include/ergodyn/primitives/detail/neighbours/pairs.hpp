// Kernels on positions that every user of the tiles needs: wrapping, and visiting pairs.
#pragma once

#include <ergodyn/primitives/detail/neighbours/lists.hpp>

namespace ergodyn::detail::neighbours {

/// The most boxes away that a particle may be.
inline constexpr double farthest_image = 1e9;

KOKKOS_FORCEINLINE_FUNCTION bool within_range(const Vector3& image) {
  return math::abs(image[0]) <= farthest_image && math::abs(image[1]) <= farthest_image &&
         math::abs(image[2]) <= farthest_image;  // and not NaN
}

/// Calls visit(i, j, d, r2) for each j within the cutoff of i.
template <class Visit>
struct VisitPairs {
  using Real = double;
  static constexpr bool typed = false;

  Lists lists;
  double cutoff2;
  Visit visit;

  template <class Spots>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Tile<double>& tile, const Spots& spots,
                                              Index place) const {
    const int own = tile.own_slot(place);
    const Index particle = tile.particle_in(own);
    const Vector3 at = spots[own].at;
    for_each_candidate(lists, tile, spots, place, [&](int slot) {
      const Vector3 d = difference(at, spots[slot].at);
      if (squared(d) < cutoff2) visit(particle, Index{tile.particle_in(slot)}, d, squared(d));
    });
  }
};

}  // namespace ergodyn::detail::neighbours

// Values on the links of a coloured lattice, and the sites from which kernels reach them.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// A site in a rank's grid of its colour. Steps along two different axes add.
struct LinkSite {
  int colour;
  int cell;
  Coordinates forward;  ///< in cells, to the other colour's grid
  Coordinates backward;
  Coordinates position;  ///< in the lattice, along the kept axes
};

/// Element `axis`, without the indexing that would put a GPU's array in slow memory.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T along(const Array<T, most_axes>& values, int axis) {
  const T low = axis == 0 ? T{values[0]} : T{values[1]};
  const T high = axis == 2 ? T{values[2]} : T{values[3]};
  return axis < 2 ? T{low} : T{high};
}

/// This rank's part of a lattice, in cells of two sites.
struct LinkGrid {
  Geometry geometry;
  Box owned;
  Box stored;  ///< with the ghosts

  KOKKOS_FORCEINLINE_FUNCTION bool has(int axis) const {
    return axis == layer_axis || axis < geometry.dimensions - 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION Index sites() const { return 2 * owned.cells(); }

  KOKKOS_FORCEINLINE_FUNCTION LinkSite at(int colour, const Coordinates& cell) const {
    const int odd = (colour ^ cell[1] ^ cell[2] ^ cell[3]) & 1;
    LinkSite site{colour, 0, {}, {}, {2 * cell[0] + odd, cell[1], cell[2], cell[3]}};
    int stride = 1;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < most_axes; ++axis) {
      const int local = cell[axis] - stored.begin[axis];
      const int size = stored.size[axis];
      site.cell += local * stride;
      site.forward[axis] = (local < size - 1 ? 1 : 1 - size) * stride;
      site.backward[axis] = (local > 0 ? -1 : size - 1) * stride;
      stride *= size;
    }
    site.forward[0] *= odd;
    site.backward[0] *= 1 - odd;
    return site;
  }

  /// Owned site i: the even ones, then the odd.
  KOKKOS_FORCEINLINE_FUNCTION LinkSite operator[](Index i) const {
    const int colour = i < owned.cells() ? 0 : 1;
    return at(colour, owned.at(static_cast<int>(i - colour * owned.cells())));
  }
};

/// One value a site, such as the links along one axis.
template <class T>
struct SiteField {
  T* data;
  int stride;
  int cells;  ///< of a colour

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int colour, int cell) const {
    return data[Index{colour * cells + cell} * stride];
  }
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(const LinkSite& site) const {
    return (*this)(site.colour, site.cell);
  }
  /// At one step from the site, and at two.
  KOKKOS_FORCEINLINE_FUNCTION T& near(const LinkSite& site, int step) const {
    return (*this)(1 - site.colour, site.cell + step);
  }
  KOKKOS_FORCEINLINE_FUNCTION T& across(const LinkSite& site, int steps) const {
    return (*this)(site.colour, site.cell + steps);
  }
};

/// The links from each site along each kept axis. They may lie in different allocations.
template <class T>
using Links = Array<SiteField<T>, most_axes>;

}  // namespace ergodyn::detail::sweep

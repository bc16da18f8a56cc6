// Addressing for fields on the links of a checkerboard lattice, as in a gauge theory. Kernels get a
// LinkSite, and use it to read a SiteField at that site and at nearby ones.
//
// The link from site x along axis μ is stored at x in field μ. Each field holds its even sites and
// then its odd ones. A cell is a pair of sites adjacent along x, one of each colour. Axes are the
// storage axes of geometry.hpp, so the last axis of the lattice is always axis 3.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// A site, with the offsets to its neighbours. The offsets along two different axes can be added to
/// reach a diagonal neighbour.
struct LinkSite {
  int colour;
  int cell;              ///< index in this rank's grid of cells
  Coordinates forward;   ///< added to `cell`, gives the next site along each axis
  Coordinates backward;  ///< added to `cell`, gives the previous site along each axis
  Coordinates position;  ///< in the whole lattice; a rule numbers its random draws by it
};

/// Returns `values[axis]` without a run-time index, which would move a GPU's array out of
/// registers.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T component(const Array<T, max_axes>& values, int axis) {
  const T low = axis == 0 ? T{values[0]} : T{values[1]};
  const T high = axis == 2 ? T{values[2]} : T{values[3]};
  return axis < 2 ? T{low} : T{high};
}

/// This rank's part of a lattice. The boxes count cells.
struct LinkGrid {
  Geometry geometry;
  Box owned;
  Box stored;  ///< the owned cells and their ghosts

  /// Whether the lattice extends along a storage axis.
  KOKKOS_FORCEINLINE_FUNCTION bool has(int axis) const {
    return axis == layer_axis || axis < geometry.dimensions - 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION Index sites() const { return 2 * owned.cells(); }

  /// The site of one colour in a cell.
  KOKKOS_FORCEINLINE_FUNCTION LinkSite at(int colour, const Coordinates& cell) const {
    const int odd = (colour ^ cell[1] ^ cell[2] ^ cell[3]) & 1;
    LinkSite site{colour, 0, {}, {}, {2 * cell[0] + odd, cell[1], cell[2], cell[3]}};
    int stride = 1;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < max_axes; ++axis) {
      const int local = cell[axis] - stored.begin[axis];
      const int size = stored.size[axis];
      site.cell += local * stride;
      site.forward[axis] = (local < size - 1 ? 1 : 1 - size) * stride;
      site.backward[axis] = (local > 0 ? -1 : size - 1) * stride;
      stride *= size;
    }
    // One of the two neighbours along x is in the same cell.
    site.forward[0] *= odd;
    site.backward[0] *= 1 - odd;
    return site;
  }

  /// Owned site number i, counting the even sites first.
  KOKKOS_FORCEINLINE_FUNCTION LinkSite operator[](Index i) const {
    const int colour = i < owned.cells() ? 0 : 1;
    return at(colour, owned.at(static_cast<int>(i - colour * owned.cells())));
  }
};

/// A view of one value per site, such as the links along one axis. A null `data` means no field.
template <class T>
struct SiteField {
  T* data;
  int stride;  ///< between the values of consecutive cells
  int cells;   ///< stored cells, which is the number of sites of each colour

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int colour, int cell) const {
    return data[Index{colour * cells + cell} * stride];
  }
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(const LinkSite& site) const {
    return (*this)(site.colour, site.cell);
  }
  /// The value at a nearest neighbour. `offset` is an element of site.forward or site.backward.
  KOKKOS_FORCEINLINE_FUNCTION T& one_hop(const LinkSite& site, int offset) const {
    return (*this)(1 - site.colour, site.cell + offset);
  }
  /// The value at a diagonal neighbour. `offset` is the sum of the offsets along two axes.
  KOKKOS_FORCEINLINE_FUNCTION T& two_hops(const LinkSite& site, int offset) const {
    return (*this)(site.colour, site.cell + offset);
  }
};

/// The links along each storage axis. They may lie in different allocations.
template <class T>
using Links = Array<SiteField<T>, max_axes>;

/// Kernel that calls `rule(sites, count)` on K consecutive sites of one colour in a box. Only the
/// first `count` of them are to be updated.
template <class Rule, int K>
struct LinkPass {
  LinkGrid grid;
  Box box;
  Rule rule;
  int colour;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    const auto first = static_cast<int>(item * K);
    const auto count = static_cast<int>(K == 1 ? 1 : math::min<Index>(K, box.cells() - first));
    Array<LinkSite, K> sites;
    Coordinates cell{};
    for (int k = 0; k < K; ++k) {  // entries past the end repeat the last site
      const bool same_row = k > 0 && cell[0] + 1 < box.begin[0] + box.size[0];
      if (k < count) cell = same_row ? cell + Coordinates{1, 0, 0, 0} : box.at(first + k);
      sites[k] = grid.at(colour, cell);
    }
    rule(sites, count);
  }
};

}  // namespace ergodyn::detail::sweep

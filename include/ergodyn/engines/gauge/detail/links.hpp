// Addressing for fields on the links of a checkerboard lattice. Kernels get a LinkSite, and use it
// to read a SiteField at that site and at nearby ones.
//
// The link from site x along axis μ is stored at x in field μ. Each field holds its even sites and
// then its odd ones. A cell is a pair of sites adjacent along x, one of each colour. Positions and
// boxes use the storage axes of coloured_sweep/detail/geometry.hpp, where time is always axis 3.
// Everything else counts the lattice's own axes, where time is the last.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::gauge {

/// The storage axis of time.
inline constexpr int time_axis = sweep::layer_axis;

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
KOKKOS_FORCEINLINE_FUNCTION int component(const Coordinates& values, int axis) {
  const int low = axis == 0 ? +values[0] : +values[1];
  const int high = axis == 2 ? +values[2] : +values[3];
  return axis < 2 ? +low : +high;
}

/// This rank's part of a lattice. The boxes count cells.
struct LinkGrid {
  sweep::Geometry geometry;
  Box owned;
  Box stored;         ///< the owned cells and their ghosts
  int column_planes;  ///< see cell_in_order; it divides the owned side along z

  KOKKOS_FORCEINLINE_FUNCTION int dimensions() const { return geometry.dimensions; }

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
    ERGODYN_UNROLL_INNER
    for (int axis = 1; axis < time_axis; ++axis) {
      const bool is_spatial = axis < dimensions() - 1;
      site.forward[axis] = is_spatial ? +site.forward[axis] : +site.forward[time_axis];
      site.backward[axis] = is_spatial ? +site.backward[axis] : +site.backward[time_axis];
    }
    return site;
  }

  /// Owned cell number n, in the order of kernels that read every axis. That order takes a few xy
  /// planes through all times before it moves on along z. A whole time slice can overflow the
  /// cache, and each link would then be read from memory three times.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates cell_in_order(unsigned n) const {
    const auto next = [&](int size) {
      const unsigned digit = n % static_cast<unsigned>(size);
      n /= static_cast<unsigned>(size);
      return static_cast<int>(digit);
    };
    Coordinates cell{next(owned.size[0]), next(owned.size[1]), next(column_planes),
                     next(owned.size[3])};
    cell[2] += static_cast<int>(n) * column_planes;
    return cell + owned.begin;
  }

  /// A number for the link along `axis` that is the same on any ranks, for its random draws.
  KOKKOS_FORCEINLINE_FUNCTION Index link_number(const LinkSite& site, int axis) const {
    return max_axes * geometry.sites.number_of(site.position) +
           sweep::storage_axis(axis, dimensions());
  }
};

/// How a value of type T, which is an array `x` of reals, is stored. A large value is cut into
/// pieces of up to 16 bytes, each in an array of its own, so that a GPU's loads are coalesced.
template <class T>
struct Pieces {
  using Real = typename T::Real;
  static constexpr bool is_whole = sizeof(T) <= 32 && (sizeof(T) & (sizeof(T) - 1)) == 0;
  static constexpr std::size_t bytes =
      is_whole ? sizeof(T) : std::min<std::size_t>(16, sizeof(T) & ~(sizeof(T) - 1));
  static constexpr int count = sizeof(T) / bytes;
  static constexpr int reals = bytes / sizeof(Real);  ///< in each piece

  struct alignas(std::min<std::size_t>(16, bytes)) Part {
    Array<Real, reals> x;
  };
  using Piece = std::conditional_t<is_whole, T, Part>;
};

/// A view of one value per site, such as the links along one axis. A null `data` means no field.
template <class T>
struct SiteField {
  typename Pieces<T>::Piece* data;
  Index pitch;  ///< between the pieces of a value
  int stride;   ///< between consecutive cells
  int cells;    ///< stored cells, which is the number of sites of each colour

  KOKKOS_FORCEINLINE_FUNCTION auto* first_piece(int colour, int cell) const {
    return data + Index{colour * cells + cell} * stride;
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator()(int colour, int cell) const {
    const auto* const first = first_piece(colour, cell);
    if constexpr (Pieces<T>::is_whole) {
      return *first;
    } else {
      T value;
      ERGODYN_UNROLL_INNER
      for (int p = 0; p < Pieces<T>::count; ++p) {
        const auto piece = first[p * pitch];
        ERGODYN_UNROLL_INNER
        for (int n = 0; n < Pieces<T>::reals; ++n) value.x[p * Pieces<T>::reals + n] = piece.x[n];
      }
      return value;
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const LinkSite& site) const {
    return (*this)(site.colour, site.cell);
  }
  /// The value at a nearest neighbour. `offset` is an element of site.forward or site.backward.
  KOKKOS_FORCEINLINE_FUNCTION T one_hop(const LinkSite& site, int offset) const {
    return (*this)(1 - site.colour, site.cell + offset);
  }
  /// The value at a diagonal neighbour. `offset` is the sum of the offsets along two axes.
  KOKKOS_FORCEINLINE_FUNCTION T two_hops(const LinkSite& site, int offset) const {
    return (*this)(site.colour, site.cell + offset);
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(const LinkSite& site, const T& value) const {
    auto* const first = first_piece(site.colour, site.cell);
    ERGODYN_UNROLL_INNER
    for (int p = 0; p < Pieces<T>::count; ++p) {
      typename Pieces<T>::Piece piece;
      ERGODYN_UNROLL_INNER
      for (int n = 0; n < Pieces<T>::reals; ++n) piece.x[n] = value.x[p * Pieces<T>::reals + n];
      first[p * pitch] = piece;
    }
  }
};

/// A view of `axes` fields in one allocation: usually the links along each axis.
template <class T>
struct Links {
  SiteField<T> first;
  int axes;

  KOKKOS_FORCEINLINE_FUNCTION SiteField<T> operator[](int axis) const {
    return {first.data + axis * (Pieces<T>::count * first.pitch), first.pitch, first.stride,
            first.cells};
  }
};

/// The links of one or more lattices, which have the same size and layout.
template <class E>
struct LinkBatch {
  /// What differs between the lattices.
  struct Member {
    typename Pieces<E>::Piece* data;
    typename E::Real beta;
    RandomKey key;
  };

  Links<E> links;                   ///< those of the first lattice
  int count = 1;                    ///< of lattices
  const Member* members = nullptr;  ///< in device memory; null for a single lattice

  KOKKOS_FORCEINLINE_FUNCTION Links<E> operator[](Index lattice) const {
    Links<E> theirs = links;
    if (members != nullptr) theirs.first.data = members[lattice].data;
    return theirs;
  }
};

}  // namespace ergodyn::detail::gauge

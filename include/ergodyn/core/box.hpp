// Positions and rectangular regions on a structured grid of up to four dimensions. Halos, stencils
// and lattice sweeps all describe their cells with these types.
#pragma once

#include <ergodyn/core/array.hpp>

namespace ergodyn {

/// The largest number of dimensions that a grid can have.
inline constexpr int max_axes = 4;

/// A position on a grid, or a grid's size, with x first. Along an unused axis, the position is 0
/// and the size is 1.
using Coordinates = Array<int, max_axes>;

/// The grid cells from `begin` to `begin + size − 1` along each axis. They are numbered from 0,
/// with x varying fastest.
struct Box {
  Coordinates begin;  ///< position of the first cell
  Coordinates size;   ///< number of cells along each axis

  /// Returns the number of cells in the box.
  KOKKOS_FORCEINLINE_FUNCTION Index cells() const {
    return Index{size[0]} * size[1] * size[2] * size[3];
  }

  /// Returns the position of cell number `cell`, which is from 0 to `cells() − 1`. The divisions
  /// are done in the type `Number`, so a 32-bit one is faster on a GPU.
  template <std::integral Number>
  KOKKOS_FORCEINLINE_FUNCTION Coordinates at(Number cell) const {
    Coordinates position = begin;
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      if (size[axis] == 1) continue;
      position[axis] += static_cast<int>(cell % static_cast<Number>(size[axis]));
      cell /= static_cast<Number>(size[axis]);
    }
    return position;
  }

  /// Returns the number (the linear index) of the cell at `position`. It is the inverse of `at`.
  KOKKOS_FORCEINLINE_FUNCTION Index number_of(const Coordinates& position) const {
    Index cell = 0;
    ERGODYN_UNROLL
    for (int axis = max_axes - 1; axis >= 0; --axis)
      cell = cell * size[axis] + (position[axis] - begin[axis]);
    return cell;
  }

  /// Returns a copy of the box whose extent along `axis` is `count` cells from position `first`.
  KOKKOS_FORCEINLINE_FUNCTION Box along(int axis, int first, int count) const {
    Box box = *this;
    box.begin[axis] = first;
    box.size[axis] = count;
    return box;
  }
};

namespace detail {

/// Applies a periodic boundary: maps an index in [−period, 2 period) to [0, period).
KOKKOS_FORCEINLINE_FUNCTION int wrapped(int index, int period) {
  if (index < 0) return index + period;
  return index < period ? index : index - period;
}

}  // namespace detail
}  // namespace ergodyn

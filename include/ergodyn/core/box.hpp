#pragma once

#include <ergodyn/core/array.hpp>

namespace ergodyn {

inline constexpr int most_axes = 4;

/// A place on a grid, or a size: x first. An axis that the grid lacks has place 0 and size 1.
using Coordinates = Array<int, most_axes>;

/// The cells from `begin` to `begin + size − 1` along each axis, numbered with x varying fastest.
struct Box {
  Coordinates begin;
  Coordinates size;

  KOKKOS_FORCEINLINE_FUNCTION Index cells() const {
    return Index{size[0]} * size[1] * size[2] * size[3];
  }

  template <std::integral Number>
  KOKKOS_FORCEINLINE_FUNCTION Coordinates at(Number cell) const {
    Coordinates place = begin;
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (size[axis] == 1) continue;
      place[axis] += static_cast<int>(cell % static_cast<Number>(size[axis]));
      cell /= static_cast<Number>(size[axis]);
    }
    return place;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index number_of(const Coordinates& place) const {
    Index cell = 0;
    ERGODYN_UNROLL
    for (int axis = most_axes - 1; axis >= 0; --axis)
      cell = cell * size[axis] + (place[axis] - begin[axis]);
    return cell;
  }

  /// The same, but for `count` cells from `first` along one axis.
  KOKKOS_FORCEINLINE_FUNCTION Box along(int axis, int first, int count) const {
    Box box = *this;
    box.begin[axis] = first;
    box.size[axis] = count;
    return box;
  }
};

namespace detail {

/// Brings an index that is at most one period away into [0, period).
KOKKOS_FORCEINLINE_FUNCTION int wrapped(int index, int period) {
  if (index < 0) return index + period;
  return index < period ? index : index - period;
}

}  // namespace detail
}  // namespace ergodyn

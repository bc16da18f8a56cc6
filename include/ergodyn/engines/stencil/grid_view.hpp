// What a stencil sees of a grid: all of it, or what lies around one cell.
#pragma once

#include <ergodyn/core/box.hpp>

namespace ergodyn {

/// Places are those of the whole grid, on any rank.
template <class T>
struct GridView {
  T* data = nullptr;
  Index first = 0;  ///< the cell at (0, 0, 0), which need not be stored
  Index row = 0;    ///< from a cell to the next along y
  Index plane = 0;  ///< along z
  Index pitch = 0;  ///< and to the same cell of the next component

  GridView() = default;
  GridView(T* memory, const Box& stored)
      : data(memory),
        first(stored.number_of({0, 0, 0, 0})),
        row(stored.size[0]),
        plane(row * stored.size[1]),
        pitch(pitch_of(stored)) {}

  /// Components that were a power of two apart would compete for the same lines of a cache.
  static Index pitch_of(const Box& stored) {
    return detail::ceil_div(stored.cells(), 1024) * 1024 + 192;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index cell(int x, int y, int z) const {
    return first + z * plane + y * row + x;
  }
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int component, Index at) const {
    return data[component * pitch + at];
  }
};

/// One cell. A faster backend gives a stencil another type, with x, y, z and these functions.
template <class T>
struct GridCell {
  const GridView<T>& grid;
  int x;
  int y;
  int z;

  /// A component here, or that many cells away.
  KOKKOS_FORCEINLINE_FUNCTION T operator()(int component, int dx = 0, int dy = 0,
                                           int dz = 0) const {
    return grid(component, grid.cell(x, y, z) + dx + dy * grid.row + dz * grid.plane);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(int component, T value) const {
    grid(component, grid.cell(x, y, z)) = value;
  }
};

}  // namespace ergodyn

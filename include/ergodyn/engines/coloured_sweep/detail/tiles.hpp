// A grid of words, cut into tiles of nearly equal size.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// What one block of any GPU can hold, and the most columns that its threads can take.
inline constexpr Index most_tile_bytes = 48 * 1024;
inline constexpr int most_tile_columns = 1024;

struct Tiles {
  Coordinates words;
  Coordinates counts;
  int grain = 1;  ///< tiles start at multiples of this many layers

  /// The first word, along an axis, of the tile with that number along it.
  KOKKOS_FORCEINLINE_FUNCTION int edge(int axis, int tile) const {
    const int unit = axis == layer_axis ? grain : 1;
    return static_cast<int>(Index{tile} * (words[axis] / unit) / counts[axis]) * unit;
  }

  /// The words of a box of tiles.
  KOKKOS_FORCEINLINE_FUNCTION Box words_of(Box tiles) const {
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      const int first = edge(axis, tiles.begin[axis]);
      tiles = tiles.along(axis, first, edge(axis, tiles.begin[axis] + tiles.size[axis]) - first);
    }
    return tiles;
  }

  /// With `depth` more words at both ends of each axis that is cut.
  KOKKOS_FORCEINLINE_FUNCTION Box with_rim(Box box, int depth) const {
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (counts[axis] > 1)
        box = box.along(axis, box.begin[axis] - depth, box.size[axis] + 2 * depth);
    }
    return box;
  }

  Box largest() const {
    Box box{};
    for (int axis = 0; axis < most_axes; ++axis) {
      const int unit = axis == layer_axis ? grain : 1;
      box.size[axis] = unit * static_cast<int>(ceil_div(words[axis] / unit, counts[axis]));
    }
    return box;
  }

  Index bytes(Index word_bytes, int depth) const {
    return 2 * word_bytes * with_rim(largest(), depth).cells();
  }

  bool fit(Index word_bytes, int depth) const {
    return bytes(word_bytes, depth) <= most_tile_bytes &&
           columns_of(largest()) <= most_tile_columns;
  }

  static Tiles whole(const Geometry& geometry) { return {geometry.words.size, {1, 1, 1, 1}}; }

  /// Tiles of at most `side` sites, or one word, that can be coloured and that fit. Where there are
  /// the layers for it they come in eight rows or more, for ranks to share. No backend has a say.
  static Tiles coloured(const Geometry& geometry, int side, int lanes, Index word_bytes) {
    for (Tiles tiles = whole(geometry);; side /= 2) {
      for (int axis = 0; axis < most_axes; ++axis) {
        const bool is_x = axis == kept_axis(0, geometry.dimensions);
        const int most = std::max(1, is_x ? side / (2 * lanes) : side);
        const Index count =
            std::max<Index>(ceil_div(tiles.words[axis], most), axis == layer_axis ? 8 : 1);
        const int even =
            static_cast<int>(std::min<Index>(count + count % 2, tiles.words[axis] / 2 * 2));
        tiles.counts[axis] = count > 1 && even > 0 ? even : 1;
      }
      if (side <= 1 || tiles.fit(word_bytes, 1)) return tiles;
    }
  }
};

}  // namespace ergodyn::detail::sweep

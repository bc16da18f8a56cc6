// ClusterTiles: cuts a lattice into the tiles that the blocks of the Cuda Swendsen–Wang update
// label separately. cluster_kernels.hpp has the kernels.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/cluster_lattice.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

/// A lattice, cut into tiles of one shape. The last tile along an axis may be cut short. The cells
/// of a tile are numbered with x varying fastest, which is also the order of their sites.
struct ClusterTiles {
  Box shape;
  Box counts;  ///< of tiles
  int cells;   ///< in the shape
  int faces;   ///< the bonds that can leave a tile; one that leaves through an edge counts twice
  unsigned run_bit;  ///< 2^k for the offset k that is (1, 0, 0, 0), or 0 if there is none
  Array<unsigned, max_axes> inverse;      ///< 2^31 over each side of the shape, rounded up
  Array<int, max_axes> cross_section;     ///< the cells in a face across each axis
  Array<int, max_offsets> strides;        ///< of each offset, in cells
  Array<Node, max_offsets> site_strides;  ///< and in sites

  /// Tiles of at most `max_cells` cells, twice as long in x as they are wide.
  static ClusterTiles of(const BondGraph& graph, Index max_cells) {
    const Coordinates& size = graph.sides;
    Box limit = graph.sites();
    while (limit.cells() > max_cells) {
      int longest = 0;
      for (int axis = 1, length = limit.size[0] / 2; axis < max_axes; ++axis) {
        if (limit.size[axis] < std::max(length, 2)) continue;
        longest = axis;
        length = limit.size[axis];
      }
      limit.size[longest] = 1 << bits::highest(static_cast<unsigned>(limit.size[longest] - 1));
    }

    ClusterTiles tiles{};
    for (int axis = 0; axis < max_axes; ++axis) {
      tiles.counts.size[axis] = static_cast<int>(ceil_div(size[axis], limit.size[axis]));
      const Index side = ceil_div(size[axis], tiles.counts.size[axis]);
      tiles.shape.size[axis] = static_cast<int>(side);
      tiles.inverse[axis] = static_cast<unsigned>(ceil_div(Index{1} << 31, side));
    }
    tiles.cells = static_cast<int>(tiles.shape.cells());
    for (int axis = 0; axis < max_axes; ++axis)
      tiles.cross_section[axis] = tiles.cells / tiles.shape.size[axis];
    for (int k = 0; k < graph.offset_count; ++k) {
      tiles.strides[k] = static_cast<int>(tiles.shape.number_of(graph.offset(k)));
      const Coordinates offset = graph.offset(k);
      if (offset[0] == 1 && (offset[1] | offset[2] | offset[3]) == 0) tiles.run_bit = 1U << k;
      tiles.site_strides[k] = graph.number_of(graph.offset(k));
      for (int axis = 0; axis < max_axes; ++axis) tiles.faces += tiles.face(graph, k, axis);
    }
    return tiles;
  }

  /// The number of cells whose bond k leaves the tile along `axis`.
  KOKKOS_FORCEINLINE_FUNCTION int face(const BondGraph& graph, int k, int axis) const {
    const int reach = +graph.offsets[k][axis];
    return math::min(math::max(reach, -reach), shape.size[axis]) * cross_section[axis];
  }

  /// The sites of one tile.
  __device__ Box sites_of(const BondGraph& graph, unsigned tile) const {
    Box box{counts.at(tile), {}};
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      box.begin[axis] *= shape.size[axis];
      box.size[axis] = math::min(shape.size[axis], graph.sides[axis] - box.begin[axis]);
    }
    return box;
  }

  /// Divides `cell` by the shape's side along `axis`, and returns the remainder.
  __device__ int divide(int& cell, int axis) const {
    const int before = cell;
    cell = static_cast<int>(__umulhi(2 * static_cast<unsigned>(cell), inverse[axis]));
    return before - cell * shape.size[axis];
  }

  /// The position of a cell within its tile. Past the last cell, it lies outside the shape.
  __device__ Coordinates at(int cell) const {
    Coordinates place{};
    ERGODYN_UNROLL
    for (int axis = 0; axis < layer_axis; ++axis) place[axis] = divide(cell, axis);
    place[layer_axis] = cell;
    return place;
  }
};

/// Whether a position relative to the start of `box`, less `offset`, lies within the box.
__device__ inline bool within(const Box& box, const Coordinates& place,
                              const Coordinates& offset = {}) {
  bool inside = true;
  ERGODYN_UNROLL
  for (int axis = 0; axis < max_axes; ++axis)
    inside &=
        static_cast<unsigned>(place[axis] - offset[axis]) < static_cast<unsigned>(box.size[axis]);
  return inside;
}

}  // namespace ergodyn::detail::sweep

#endif

// Divides the lattices of a ColouredSweep into tiles and among MPI ranks, and checks its
// parameters.
//
// Sizes are in words of one colour, along the storage axes of geometry.hpp. A tile is a box of
// words that is swept several times while it sits in fast memory. Ranks get whole replicas if there
// are enough, and otherwise a slab of each lattice along its last axis.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// The shared memory that a block can have on any GPU.
inline constexpr Index max_tile_bytes = 48 * 1024;
/// The threads that a block can have; each column of a tile needs one.
inline constexpr int max_tile_columns = 1024;
/// The limit on SweepTuning::ghost_layers, and on the engine's own choice.
inline constexpr int max_ghost_layers = 64;

/// A grid of words, cut into tiles of nearly equal size.
struct Tiles {
  Coordinates words;   ///< the size of the grid
  Coordinates counts;  ///< the number of tiles along each axis
  int grain = 1;       ///< tiles start at multiples of this many layers

  /// The word at which tile number `tile` begins along `axis`.
  KOKKOS_FORCEINLINE_FUNCTION int edge(int axis, int tile) const {
    const int unit = axis == layer_axis ? grain : 1;
    return static_cast<int>(Index{tile} * (words[axis] / unit) / counts[axis]) * unit;
  }

  /// Converts a box of tiles to the box of words that they cover.
  KOKKOS_FORCEINLINE_FUNCTION Box words_of(Box tiles) const {
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      const int first = edge(axis, tiles.begin[axis]);
      tiles = tiles.along(axis, first, edge(axis, tiles.begin[axis] + tiles.size[axis]) - first);
    }
    return tiles;
  }

  /// Widens a box by `depth` words at both ends of each axis that has more than one tile.
  KOKKOS_FORCEINLINE_FUNCTION Box with_ghosts(Box box, int depth) const {
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      if (counts[axis] > 1)
        box = box.along(axis, box.begin[axis] - depth, box.size[axis] + 2 * depth);
    }
    return box;
  }

  /// A box that is as large as any tile along every axis.
  Box largest() const {
    Box box{};
    for (int axis = 0; axis < max_axes; ++axis) {
      const int unit = axis == layer_axis ? grain : 1;
      box.size[axis] = unit * static_cast<int>(ceil_div(words[axis] / unit, counts[axis]));
    }
    return box;
  }

  /// The memory for both colours of the largest tile, with ghosts `depth` words deep.
  Index bytes(Index word_bytes, int depth) const {
    return 2 * word_bytes * with_ghosts(largest(), depth).cells();
  }

  /// Whether a GPU block can hold any tile, with ghosts `depth` words deep.
  bool fit(Index word_bytes, int depth) const {
    return bytes(word_bytes, depth) <= max_tile_bytes &&
           cells_per_layer(largest()) <= max_tile_columns;
  }

  /// The whole lattice as a single tile.
  static Tiles whole(const Geometry& geometry) { return {geometry.words.size, {1, 1, 1, 1}}; }

  /// The tiles of the double checkerboard. Each is at most `side` sites (or one word) along an
  /// axis, and `side` is halved until they fit(). An axis has one tile or an even number, so that
  /// tiles can be coloured. The choice affects results, so it must not depend on the backend or the
  /// ranks.
  static Tiles coloured(const Geometry& geometry, int side, int lanes, Index word_bytes) {
    constexpr int min_rows = 8;  // of tiles, if there are enough layers, for ranks to share
    for (Tiles tiles = whole(geometry);; side /= 2) {
      for (int axis = 0; axis < max_axes; ++axis) {
        const bool is_x = axis == storage_axis(0, geometry.dimensions);
        const int max_words = std::max(1, is_x ? side / (2 * lanes) : side);
        const Index count = std::max<Index>(ceil_div(tiles.words[axis], max_words),
                                            axis == layer_axis ? min_rows : 1);
        const int even =
            static_cast<int>(std::min<Index>(count + count % 2, tiles.words[axis] / 2 * 2));
        tiles.counts[axis] = count > 1 && even > 0 ? even : 1;
      }
      if (side <= 1 || tiles.fit(word_bytes, 1)) return tiles;
    }
  }
};

/// Throws an InputError unless a lattice with these sides can be coloured and indexed. `lanes` is
/// the number of sites per word.
inline void check_size(const std::vector<Index>& size, int lanes) {
  const std::string prefix = concat("size is ", join(size, "x"), "; ");
  require(!size.empty() && size.size() <= max_axes, prefix, "it must have 1 to 4 sides");
  for (const Index side : size) {
    require(side >= 2 && side < Index{1} << 30, prefix,
            "each side must be at least 2, and below 2^30");
    require(side % 2 == 0, prefix, "each side must be even, or there is no checkerboard colouring");
  }
  require(site_count(size) <= 0x1p47, prefix, "a lattice may have at most 2^47 sites");
  double layer = size.size() > 1 ? static_cast<double>(ceil_div(size[0] / 2, lanes)) : 1;
  for (std::size_t axis = 1; axis + 1 < size.size(); ++axis)
    layer *= static_cast<double>(size[axis]);
  require(layer <= 0x1p26, prefix,
          "its cross-section has more than 2^26 words of each colour; put the longest side last");
}

/// The lattices of a sweep, and the part of them that this rank holds.
struct Decomposition {
  Geometry geometry;
  Tiling tiling;  ///< what the site order asks for
  Tiles tiles;    ///< if the order has no tiles, each layer counts as one
  Index replicas;
  int groups;
  Communicator ranks;
  Range local_replicas;  ///< the replicas of which this rank holds all or a slab
  Cartesian slabs;       ///< divides the tiles among ranks; one rank unless in_slabs()

  /// Throws an InputError if a parameter is out of range or there are too many ranks.
  template <class Site, class Order>
  static Decomposition of(const SweepParameters<Order>& parameters) {
    check_size(parameters.size, sites_per_word<Site>);
    const Index replicas = parameters.replicas;
    const Index groups = std::ssize(parameters.groups);
    require_within<Index>("the number of groups", groups, 1, 1 << 20);
    require_within<Index>("replicas", replicas, 1, (1 << 30) / groups);
    require_within("tuning.ghost_layers", parameters.tuning.ghost_layers, 0, max_ghost_layers);
    require(parameters.tuning.ghost_layers % 2 == 0, "tuning.ghost_layers must be even");
    require_within("tuning.run_layers", parameters.tuning.run_layers, 0, 1 << 20);
    Tiling tiling = Checkerboard::tiling();
    if constexpr (TiledOrder<Order>) tiling = parameters.lattice.tiling();
    require_within("tile", tiling.tile, 0, 1 << 30);
    require_within("hits", tiling.hits, 1, 1 << 16);

    const Geometry geometry = Geometry::of(parameters.size, sites_per_word<Site>);
    Tiles tiles = Tiles::whole(geometry);
    tiles.counts[layer_axis] = tiles.words[layer_axis];
    if (tiling.tile > 0)
      tiles = Tiles::coloured(geometry, tiling.tile, sites_per_word<Site>, sizeof(Word<Site>));

    const Communicator& ranks = parameters.ranks;
    const int rows = tiles.counts[layer_axis];
    const bool in_slabs = replicas < ranks.size();
    require(!in_slabs || TiledOrder<Order>, "there are ", ranks.size(),
            " ranks, but this site order cannot divide a lattice among ranks; give at least as "
            "many replicas");
    require(!in_slabs || ranks.size() <= rows, "there are ", ranks.size(),
            " ranks, and a lattice of ", join(parameters.size, "x"), " has only ", rows,
            " slabs along its last side; use fewer ranks, or at least as many replicas");
    const Range local = in_slabs ? Range{0, replicas} : ranks.share(replicas);
    const Cartesian slabs(in_slabs ? ranks : Communicator{}, tiles.counts, {1, 1, 1, 0});
    return {geometry, tiling, tiles, replicas, static_cast<int>(groups), ranks, local, slabs};
  }

  /// Whether each lattice is divided among the ranks.
  bool in_slabs() const { return slabs.ranks().size() > 1; }
  Index local_lattices() const { return local_replicas.count * groups; }
  /// The words that this rank updates, in each colour of each of its lattices.
  Box owned() const { return tiles.words_of(slabs.mine()); }

  /// An upper estimate of the memory that this rank allocates.
  double bytes(Index word_bytes) const {
    const Box box = owned();
    const double layers = box.size[layer_axis] + (in_slabs() ? 6 : 0);  // with ghosts and messages
    constexpr double overhead_per_lattice = 256;
    constexpr double room_for_sums = 1.01;
    return static_cast<double>(local_lattices()) *
           (room_for_sums * 2 * layers * cells_per_layer(box) * static_cast<double>(word_bytes) +
            overhead_per_lattice);
  }
};

}  // namespace ergodyn::detail::sweep

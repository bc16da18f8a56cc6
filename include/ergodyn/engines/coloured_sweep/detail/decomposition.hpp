// Divides the lattices of a ColouredSweep into tiles and among MPI ranks, and checks its
// parameters.
//
// Sizes are in words of one colour, along the storage axes of geometry.hpp. A tile is a box of
// words that is swept several times while it sits in fast memory. Ranks get whole samples if there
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

/// Throws an InputError unless a lattice can be coloured and indexed, and returns its Topology.
/// `lanes` is the number of sites per word.
inline Topology check_size(const std::vector<Index>& size, int lanes, const Offsets& offsets = {},
                           const Array<bool, max_axes>& open = {}) {
  const Topology topology = Topology::of(size, offsets, open);
  const std::string prefix = concat("size is ", join(size, "x"), "; ");
  require(site_count(size) <= 0x1p47, prefix, "a lattice may have at most 2^47 sites");
  double layer = size.size() > 1 ? static_cast<double>(ceil_div(size[0], 2 * lanes)) : 1;
  for (std::size_t axis = 1; axis + 1 < size.size(); ++axis)
    layer *= static_cast<double>(size[axis]);
  require(layer <= 0x1p26, prefix,
          "its cross-section has more than 2^26 words of each colour; put the longest side last");
  return topology;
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
  Topology topology;
  int replicas_per_sample;
  int sites_per_word;
  int ghost_layers;  ///< at each end of a slab

  /// Throws an InputError if a parameter is out of range or there are too many ranks.
  template <class Site, class Order>
  static Decomposition of(const SweepParameters<Order>& parameters) {
    constexpr int lanes = sweep::sites_per_word<Site>;
    const Topology topology =
        check_size(parameters.size, lanes, parameters.offsets, parameters.open);
    const Index replicas = parameters.replicas;
    const Index groups = std::ssize(parameters.groups);
    require_within<Index>("the number of groups", groups, 1, 1 << 20);
    require_within<Index>("replicas", replicas, 1, (1 << 30) / groups);
    const Index together = parameters.replicas_per_sample;
    require(together > 0 && replicas % together == 0, "replicas_per_sample is ", together,
            "; it must divide the ", replicas, " replicas");
    require_within("tuning.ghost_layers", parameters.tuning.ghost_layers, 0, max_ghost_layers);
    require(parameters.tuning.ghost_layers % 2 == 0, "tuning.ghost_layers must be even");
    require_within("tuning.run_layers", parameters.tuning.run_layers, 0, 1 << 20);
    const Tiling tiling = checked_tiling(parameters.lattice);
    require(tiling.tile == 0 || topology.is_checkerboard,
            "an order with tiles needs a periodic hypercubic lattice; use the plain checkerboard");

    const Geometry geometry = Geometry::of(parameters.size, lanes);
    Tiles tiles = Tiles::whole(geometry);
    tiles.counts[layer_axis] = tiles.words[layer_axis];
    if (tiling.tile > 0) tiles = Tiles::coloured(geometry, tiling.tile, lanes, sizeof(Word<Site>));

    const Communicator& ranks = parameters.ranks;
    const int reach = topology.reach(topology.dimensions - 1);
    int ghosts = std::max(reach, 1);
    if (topology.dimensions == 1 && !topology.is_checkerboard)  // the last word may hold one site
      ghosts = static_cast<int>(ceil_div(reach, 2 * lanes)) + 1;
    const int rows = tiles.counts[layer_axis] / ghosts;
    const Index samples = replicas / together;
    const bool in_slabs = samples < ranks.size();
    const char* const remedy =
        together > 1 ? "at least as many samples" : "at least as many replicas";
    require(!in_slabs || TiledOrder<Order>, "there are ", ranks.size(),
            " ranks, but this site order cannot divide a lattice among ranks; give ", remedy);
    require(!in_slabs || ranks.size() <= std::max(rows, 1), "there are ", ranks.size(),
            " ranks, and a lattice of ", join(parameters.size, "x"), " has only ", rows,
            " slabs along its last side; use fewer ranks, or ", remedy);
    const Range local = in_slabs ? Range{0, samples} : ranks.share(samples);
    const Cartesian slabs(in_slabs ? ranks : Communicator{}, tiles.counts, {1, 1, 1, 0});
    return {geometry,
            tiling,
            tiles,
            replicas,
            static_cast<int>(groups),
            ranks,
            {local.begin * together, local.count * together},
            slabs,
            topology,
            static_cast<int>(together),
            lanes,
            ghosts};
  }

  Index samples() const { return replicas / replicas_per_sample; }
  Range local_samples() const {
    return {local_replicas.begin / replicas_per_sample, local_replicas.count / replicas_per_sample};
  }
  /// The numbers of the sites that this rank updates, in each of its lattices.
  Range owned_sites() const {
    const Index sites = geometry.sites.cells();
    const Index per_layer =
        geometry.dimensions == 1 ? 2 * sites_per_word : cells_per_layer(geometry.sites);
    const Index first = per_layer * owned().begin[layer_axis];
    return {first, std::min(per_layer * owned().size[layer_axis], sites - first)};
  }

  /// Whether each lattice is divided among the ranks.
  bool in_slabs() const { return slabs.ranks().size() > 1; }
  Index local_lattices() const { return local_replicas.count * groups; }
  /// The words that this rank updates, in each colour of each of its lattices.
  Box owned() const { return tiles.words_of(slabs.mine()); }

  /// An upper estimate of the memory that this rank allocates.
  double bytes(Index word_bytes) const {
    const Box box = owned();
    const double layers =
        box.size[layer_axis] + (in_slabs() ? 6 * ghost_layers : 0);  // with ghosts and messages
    constexpr double overhead_per_lattice = 256;
    constexpr double room_for_sums = 1.01;
    return static_cast<double>(local_lattices()) *
           (room_for_sums * 2 * layers * cells_per_layer(box) * static_cast<double>(word_bytes) +
            overhead_per_lattice);
  }
};

}  // namespace ergodyn::detail::sweep

// Checks a sweep's parameters, and settles which lattices, tiles and layers this rank holds.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/engines/coloured_sweep/detail/tiles.hpp>
#include <ergodyn/engines/coloured_sweep/parameters.hpp>

namespace ergodyn::detail::sweep {

inline void check_size(const std::vector<Index>& size, int lanes) {
  const std::string is = concat("size is ", join(size, "x"), "; ");
  require(!size.empty() && size.size() <= most_axes, is, "it must have 1 to 4 sides");
  double sites = 1;
  for (const Index side : size) {
    require(side >= 2 && side < Index{1} << 30, is, "each side must be at least 2, and below 2^30");
    require(side % 2 == 0, is,
            "each side must be even, since a periodic lattice with an odd side "
            "has no checkerboard colouring");
    sites *= static_cast<double>(side);
  }
  require(sites <= 0x1p47, is, "a lattice may have at most 2^47 sites");
  double layer = size.size() > 1 ? static_cast<double>(ceil_div(size[0] / 2, lanes)) : 1;
  for (std::size_t axis = 1; axis + 1 < size.size(); ++axis)
    layer *= static_cast<double>(size[axis]);
  require(layer <= 0x1p26, is,
          "its cross-section is over 2^26 words a colour; put the longest side last");
}

struct Partition {
  Geometry geometry;
  Tiling tiling;
  Tiles tiles;  ///< without a tiling, each layer is one
  Index replicas;
  int groups;
  Communicator ranks;
  Range my_replicas;
  Cartesian slabs;  ///< of the tiles; it has one rank unless lattices are cut

  template <class Site, class Order>
  static Partition of(const SweepParameters<Order>& given) {
    check_size(given.size, lanes<Site>);
    require_within<Index>("the number of groups", std::ssize(given.groups), 1, 1 << 20);
    require_within<Index>("replicas", given.replicas, 1,
                          (Index{1} << 30) / std::ssize(given.groups));
    require_within("tuning.ghost_layers", given.tuning.ghost_layers, 0, 64);
    require(given.tuning.ghost_layers % 2 == 0, "tuning.ghost_layers must be even");
    require_within("tuning.run_layers", given.tuning.run_layers, 0, 1 << 20);
    Tiling tiling{0, 1};
    if constexpr (TiledOrder<Order>) tiling = given.lattice.tiling();
    require_within("tile", tiling.tile, 0, 1 << 30);
    require_within("hits", tiling.hits, 1, 1 << 16);

    const Geometry geometry = Geometry::of(given.size, lanes<Site>);
    Tiles tiles = Tiles::whole(geometry);
    tiles.counts[layer_axis] = tiles.words[layer_axis];
    if (tiling.tile > 0)
      tiles = Tiles::coloured(geometry, tiling.tile, lanes<Site>, sizeof(Word<Site>));

    const int ranks = given.ranks.size();
    const bool cut = given.replicas < ranks;
    require(!cut || TiledOrder<Order>, "there are ", ranks,
            " ranks, and this order keeps a lattice "
            "on one; give at least as many replicas");
    require(!cut || ranks <= tiles.counts[layer_axis], "there are ", ranks,
            " ranks, and a lattice of ", join(given.size, "x"), " has only ",
            tiles.counts[layer_axis],
            " slabs along its last side; use fewer ranks, or at least as many replicas");
    return {geometry,
            tiling,
            tiles,
            given.replicas,
            static_cast<int>(given.groups.size()),
            given.ranks,
            cut ? Range{0, given.replicas} : given.ranks.share(given.replicas),
            Cartesian(cut ? given.ranks : Communicator{}, tiles.counts, {1, 1, 1, 0})};
  }

  bool cut() const { return slabs.ranks().size() > 1; }
  Index my_lattices() const { return my_replicas.count * groups; }
  /// This rank's words, in each colour of each of its lattices.
  Box owned() const { return tiles.words_of(slabs.mine()); }

  /// An upper estimate of the memory that this rank allocates.
  double bytes(Index word_bytes) const {
    const Box box = owned();
    const double layers = box.size[layer_axis] + (cut() ? 6 : 0);  // with ghosts and messages
    constexpr double bytes_a_lattice = 256;
    constexpr double with_sums = 1.01;
    return static_cast<double>(my_lattices()) *
           (with_sums * 2 * layers * columns_of(box) * static_cast<double>(word_bytes) +
            bytes_a_lattice);
  }
};

}  // namespace ergodyn::detail::sweep

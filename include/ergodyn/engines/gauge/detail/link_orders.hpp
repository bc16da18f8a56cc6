// The update orders of the Lattice policy for values on links: tiles, and one site after another.
// LinkSweep runs them. The plain checkerboard needs nothing from here.
//
// A tile owns the links that start at its sites. Plaquettes couple tiles that meet at an edge, so
// two colours would not separate them. A tile's colour therefore has one bit for each axis, which
// is the parity of the tile's index along that axis.
#pragma once

#include <ergodyn/engines/gauge/detail/link_passes.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::detail::gauge {

/// The parity of the tile that holds coordinate `x`, on a side that is cut into `tiles` tiles.
KOKKOS_FORCEINLINE_FUNCTION int tile_parity(int x, int tiles, int side) {
  return static_cast<int>(Index{x} * tiles / side % 2);
}

/// This rank's cells in the tiles of one colour: every combination of one listed coordinate for
/// each axis. A tile's edge may cut a cell in two, so a kernel must ask `holds` about each site.
struct TileCells {
  Box indices;                              ///< into the lists
  Array<const int*, max_axes> coordinates;  ///< the list of each axis, in device memory
  int tiles_along_x;
  int parity_along_x;

  KOKKOS_FORCEINLINE_FUNCTION Coordinates operator[](int number) const {
    const Coordinates at = indices.at(number);
    return {coordinates[0][at[0]], coordinates[1][at[1]], coordinates[2][at[2]],
            coordinates[3][at[3]]};
  }
  KOKKOS_FORCEINLINE_FUNCTION bool holds(const LinkSite& site,
                                         const sweep::Geometry& geometry) const {
    return tile_parity(site.position[0], tiles_along_x, geometry.sites.size[0]) == parity_along_x;
  }
};

/// The tiles of a lattice, by colour. A side that is longer than `tile` is cut into the smallest
/// even number of tiles that are no longer. The cut depends on neither the backend nor the ranks.
template <class Space>
class LinkTiles {
 public:
  LinkTiles() = default;

  LinkTiles(const Space& space, const LinkGrid& grid, int tile) {
    Coordinates tiles{};
    std::vector<int> lists;
    Array<Array<Range, 2>, max_axes> ranges{};  // of `lists`, by axis and parity
    for (int axis = 0; axis < max_axes; ++axis) {
      const int side = grid.geometry.sites.size[axis];
      tiles[axis] =
          tile == 0 || side <= tile ? 1 : 2 * static_cast<int>(ceil_div(side, 2 * Index{tile}));
      const int width = axis == 0 ? 2 : 1;  // of a cell, in sites
      for (int parity = 0; parity < 2; ++parity) {
        const Index first = std::ssize(lists);
        for (int i = 0; i < grid.owned.size[axis]; ++i) {
          const int cell = grid.owned.begin[axis] + i;
          if (tile_parity(width * cell, tiles[axis], side) == parity ||
              tile_parity(width * cell + width - 1, tiles[axis], side) == parity)
            lists.push_back(cell);
        }
        ranges[axis][parity] = {first, std::ssize(lists) - first};
      }
    }
    lists_ = to_buffer(space, "ergodyn::sweep::tiles", lists);

    Box parities{};
    for (int axis = 0; axis < max_axes; ++axis) parities.size[axis] = std::min(2, tiles[axis]);
    for (Index colour = 0; colour < parities.cells(); ++colour) {
      const Coordinates parity = parities.at(colour);
      TileCells cells{{}, {}, tiles[0], parity[0]};
      for (int axis = 0; axis < max_axes; ++axis) {
        cells.indices.size[axis] = static_cast<int>(ranges[axis][parity[axis]].count);
        cells.coordinates[axis] = lists_.data() + ranges[axis][parity[axis]].begin;
      }
      colours_.push_back(cells);
    }
  }

  /// The cells of each colour, with the parity along x varying fastest. Every rank has the same
  /// colours, though some may have no cells on it.
  const std::vector<TileCells>& colours() const { return colours_; }

 private:
  Buffer<int, Space> lists_;
  std::vector<TileCells> colours_;
};

/// Kernel that calls a rule on up to K sites of one checkerboard colour, in the tiles
/// of one colour.
template <class Rule, int K>
struct TilePass {
  LinkGrid grid;
  TileCells cells;
  Rule rule;
  int colour;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    Array<LinkSite, K> sites;
    int count = 0;
    for (int k = 0; k < K && item * K + k < cells.indices.cells(); ++k) {
      const int slot = K == 1 ? 0 : count;  // a constant index keeps a GPU's site in registers
      sites[slot] = grid.at(colour, cells[static_cast<int>(item * K + k)]);
      count += cells.holds(sites[slot], grid.geometry) ? 1 : 0;
    }
    if (count == 0) return;
    for (int k = 1; k < K; ++k) {
      if (k >= count) sites[k] = sites[0];
    }
    call_outlined(rule, grid, sites, K == 1 ? 1 : count);
  }
};

/// Takes one step of a SerialOrder on the host. At each visit it calls the rule on the
/// picked site, for each axis in turn. Throws a RunError if the order picks a site that does not
/// exist.
template <class Generator, class Order, class Rule>
void visit_links(const LinkGrid& grid, const Order& order, RandomKey key, Index step, Rule rule) {
  const Box& all = grid.geometry.sites;
  const Index sites = all.cells();
  using OrderDraws = std::conditional_t < requires(Draws<Generator> draws) {
    order.site(step, sites, draws);
  }
  , Draws<Generator>, Draws < >> ;
  for (Index visit = 0; visit < sites; ++visit) {
    OrderDraws draws(key, max_axes * sites + visit, step);  // the items after those of the links
    const Index number = order.site(visit, sites, draws);
    if (number < 0 || number >= sites)
      throw RunError(concat("at step ", step, " the order picked site ", number, " of ", sites));
    const Coordinates position = all.at(number);
    LinkSite site =
        grid.at(sweep::colour_of(position), grid.geometry.with_x(position, position[0] / 2));
    // A rule numbers its random draws by the position. A step may come to a site twice, and must
    // not repeat its numbers, so the visit's own number takes the site's place.
    site.position = all.at(visit);
    for (rule.staples.axis = 0; rule.staples.axis < grid.dimensions(); ++rule.staples.axis)
      call_outlined(rule, grid, Array<LinkSite, 1>{site}, 1);
  }
}

}  // namespace ergodyn::detail::gauge

// The Lattice policy: the order in which a Monte Carlo sweep visits the sites of a lattice.
// ColouredSweep, the Ising model and the gauge theories take it.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn {

/// A two-level checkerboard. The lattice is cut into tiles, which are coloured black and white like
/// its sites. A step updates the tiles of one colour and then those of the other, and gives each
/// tile `hits` checkerboard sweeps.
struct Tiling {
  int tile;  ///< maximum sites along a tile's side; 0 makes the whole lattice one tile
  int hits;  ///< sweeps of each tile per step; at least 1
};

/// A parallel update order, which `tiling()` describes.
template <class Tag>
concept TiledOrder = requires(const Tag& tag) {
  { tag.tiling() } -> std::same_as<Tiling>;
};

/// A sequential update order, which runs on Kokkos::Serial only. A step makes as many visits as
/// there are sites, and `site(visit, sites, draws)` returns the site of each.
template <class Tag>
concept SerialOrder = requires(const Tag& tag, Index visit, Index sites, Draws<>& draws) {
  { tag.site(visit, sites, draws) } -> std::same_as<Index>;
};

/// The red-black order: all sites of one colour are updated at once, then all of the other.
struct Checkerboard {
  static constexpr const char* name = "checkerboard";  ///< name in summaries and checkpoints
  /// Returns one tile with one hit.
  static Tiling tiling() { return {0, 1}; }
};

/// A checkerboard of tiles. Each tile stays in cache or shared memory for several sweeps, while the
/// sites around it are held fixed.
struct DoubleCheckerboard {
  static constexpr const char* name = "double-checkerboard";  ///< name in summaries and checkpoints
  int tile = 128;                                             ///< maximum sites along a tile's side
  int hits = 4;                                               ///< sweeps of each tile per step

  /// Returns `tile` and `hits`.
  Tiling tiling() const { return {tile, hits}; }
};

/// The textbook order: each visit is to a site picked uniformly at random.
struct RandomSite {
  static constexpr const char* name = "random-site";  ///< name in summaries and checkpoints

  /// Draws a site from 0 to `sites − 1`.
  template <class AnyDraws>
  static Index site(Index /*visit*/, Index sites, AnyDraws& draws) {
    const auto picked = static_cast<Index>(draws.uniform() * static_cast<double>(sites));
    return picked < sites ? picked : sites - 1;
  }
};

namespace detail {

/// The Tiling of an order; a SerialOrder has that of the checkerboard. Throws an InputError if it
/// is out of range.
template <class Order>
Tiling checked_tiling(const Order& order) {
  Tiling tiling = Checkerboard::tiling();
  if constexpr (TiledOrder<Order>) tiling = order.tiling();
  require_within("tile", tiling.tile, 0, 1 << 30);
  require_within("hits", tiling.hits, 1, 1 << 16);
  return tiling;
}

}  // namespace detail

/// The policy that chooses a sweep's update order, as in `Lattice<Checkerboard>`.
/// @tparam Tag a TiledOrder or a SerialOrder
template <class Tag>
struct Lattice {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = TiledOrder<Tag> || SerialOrder<Tag>;
  static_assert(valid,
                "ergodyn: Lattice<T> takes Checkerboard, DoubleCheckerboard, RandomSite, or a type "
                "with `Tiling tiling()` or `Index site(Index visit, Index sites, Draws<>&)`");
};

}  // namespace ergodyn

// Lattice<Order>: the order in which a sweep visits the sites.
#pragma once

#include <ergodyn/policies/random.hpp>

#include <concepts>

namespace ergodyn {

/// The lattice is cut into tiles, which are coloured like its sites. A step visits the tiles of one
/// colour and then the others, and gives each `hits` checkerboard sweeps.
struct Tiling {
  int tile;  ///< the most sites along a side; 0 makes the whole lattice one tile
  int hits;
};

template <class Tag>
concept TiledOrder = requires(const Tag& tag) {
  { tag.tiling() } -> std::same_as<Tiling>;
};

/// A step is as many visits as there are sites, one after the other, and so runs on Serial only.
template <class Tag>
concept SerialOrder = requires(const Tag& tag, Index visit, Index sites, Draws<>& draws) {
  { tag.site(visit, sites, draws) } -> std::same_as<Index>;
};

/// All sites of one colour at once, then the others.
struct Checkerboard {
  static constexpr const char* name = "checkerboard";
  static Tiling tiling() { return {0, 1}; }
};

/// Tiles that stay in fast memory for several hits, while their edges are held.
struct DoubleCheckerboard {
  static constexpr const char* name = "double-checkerboard";
  int tile = 128;
  int hits = 4;

  Tiling tiling() const { return {tile, hits}; }
};

/// The textbook order: each visit is to a site picked at random.
struct RandomSite {
  static constexpr const char* name = "random-site";

  template <class AnyDraws>
  static Index site(Index /*visit*/, Index sites, AnyDraws& draws) {
    const auto picked = static_cast<Index>(draws.uniform() * static_cast<double>(sites));
    return picked < sites ? picked : sites - 1;
  }
};

template <class Tag>
struct Lattice {
  static constexpr bool valid = TiledOrder<Tag> || SerialOrder<Tag>;
  static_assert(valid,
                "ergodyn: Lattice<T> takes Checkerboard, DoubleCheckerboard, RandomSite, or a type "
                "with `Tiling tiling()` or `Index site(Index visit, Index sites, Draws<>&)`");
};

}  // namespace ergodyn

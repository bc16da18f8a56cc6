// The memory layout of a checkerboard lattice, and views of it for kernels.
//
// A site's colour is the parity of x + y + z + t. Each colour is stored as a grid of its own, which
// holds every second site along x. An element of that grid is a word: one site, or 32 sites (its
// lanes) if they are bools.
//
// In storage, the lattice's last axis is always axis 3, and missing axes have size 1. So an Lx × Ly
// lattice is stored as Lx × 1 × 1 × Ly, and a chain lies along axis 3. A layer is the cross-section
// at one index of axis 3, and a column is the line of words at one place in every layer.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/split_pointer.hpp>
#include <ergodyn/engines/coloured_sweep/detail/topology.hpp>
#include <ergodyn/engines/coloured_sweep/rule.hpp>

namespace ergodyn::detail::sweep {

/// The storage axis that holds the lattice's last axis.
inline constexpr int layer_axis = max_axes - 1;

template <class Site>
inline constexpr int sites_per_word = std::same_as<Site, bool> ? 32 : 1;

/// The unit of storage.
template <class Site>
using Word = std::conditional_t<std::same_as<Site, bool>, bits::Word, Site>;

/// The pointer to the words of a lattice under a Layout policy. With one field in a site, all
/// layouts are the same.
template <class Site, class LayoutTag>
using WordPointer = std::conditional_t<std::same_as<LayoutTag, AoS> || field_count<Site> == 1,
                                       Word<Site>*, SplitPointer<Site, LayoutTag>>;

/// Reads the site in one lane of a word.
template <class Site>
KOKKOS_FORCEINLINE_FUNCTION Site get_lane(const Word<Site>& word, [[maybe_unused]] int lane) {
  if constexpr (std::same_as<Site, bool>) {
    return ((word >> lane) & 1U) != 0;
  } else {
    return word;
  }
}

/// Writes the site in one lane of a word.
template <class Site>
KOKKOS_FORCEINLINE_FUNCTION void set_lane(Word<Site>& word, [[maybe_unused]] int lane,
                                          const Site& site) {
  if constexpr (std::same_as<Site, bool>) {
    word = bits::select(1U << lane, site ? ~0U : 0U, word);
  } else {
    word = site;
  }
}

/// Maps an axis of the lattice to the axis along which it is stored.
KOKKOS_FORCEINLINE_FUNCTION constexpr int storage_axis(int axis, int dimensions) {
  return axis == dimensions - 1 ? layer_axis : axis;
}

/// Moves one value per axis of the lattice to the storage axes. The other axes get `missing`.
inline Coordinates to_storage(const std::vector<Index>& values, int missing) {
  const auto dimensions = static_cast<int>(values.size());
  Coordinates stored{missing, missing, missing, missing};
  for (int axis = 0; axis < dimensions; ++axis)
    stored[storage_axis(axis, dimensions)] = static_cast<int>(values[to_size(axis)]);
  return stored;
}

/// The cells in one layer of a box, which is also its number of columns.
KOKKOS_FORCEINLINE_FUNCTION int cells_per_layer(const Box& box) {
  return box.size[0] * box.size[1] * box.size[2];
}

/// The extent of one whole lattice, along the storage axes.
struct Geometry {
  int dimensions;
  Box sites;
  Box words;      ///< the grid of one colour
  int last_lane;  ///< the highest lane in use in the last word of a row along x

  /// `size` gives the sides in sites, and `lanes` the sites per word.
  static Geometry of(const std::vector<Index>& size, int lanes) {
    const auto dimensions = static_cast<int>(size.size());
    const Box sites{{}, to_storage(size, 1)};
    const auto words_along_x = static_cast<int>(ceil_div(size[0], 2 * lanes));
    return {dimensions, sites, sites.along(storage_axis(0, dimensions), 0, words_along_x),
            static_cast<int>((size[0] / 2 - 1) % lanes)};
  }

  /// The x coordinate, which in a chain lies on the layer axis.
  KOKKOS_FORCEINLINE_FUNCTION int x_of(const Coordinates& position) const {
    return dimensions == 1 ? position[layer_axis] : position[0];
  }

  /// `position` with its x coordinate replaced.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates with_x(const Coordinates& position, int x) const {
    return {dimensions == 1 ? 0 : x, position[1], position[2],
            dimensions == 1 ? x : position[layer_axis]};
  }

  /// The site that lies `step` sites along a storage axis, wrapped periodically.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates shifted(Coordinates site, int axis, int step) const {
    site[axis] = wrapped(site[axis] + step, sites.size[axis]);
    return site;
  }
};

/// The checkerboard colour, 0 or 1, of a site or a tile.
KOKKOS_FORCEINLINE_FUNCTION int colour_of(const Coordinates& position) {
  return (position[0] ^ position[1] ^ position[2] ^ position[3]) & 1;
}

/// The index of a site in a lattice of D dimensions, with x varying fastest. `position` is along
/// the lattice's own axes.
template <int D>
KOKKOS_FORCEINLINE_FUNCTION Index site_number(const Geometry& geometry,
                                              const Coordinates& position) {
  Index number = 0;
  ERGODYN_UNROLL_INNER
  for (int axis = D - 1; axis >= 0; --axis)
    number = number * geometry.sites.size[storage_axis(axis, D)] + position[axis];
  return number;
}

/// The sweep number reserved for ColouredSweep::start. Steps use the numbers below it.
inline constexpr Index start_sweep = (Index{1} << 48) - 1;

/// Identifies to a rule the lattice that it updates.
struct LatticeLabels {
  RandomKey key;  ///< of the lattice's random numbers
  int group;      ///< the lattice's index in SweepParameters::groups
  int replica;
  int sample;
  int hits;  ///< the sweeps in a step

  KOKKOS_FORCEINLINE_FUNCTION Index step_of(Index sweep) const {
    return sweep == start_sweep ? 0 : (hits == 1 ? sweep : sweep / hits);
  }
};

/// A box of one lattice's words in memory: colour 0, followed by colour 1.
///
/// Indices wrap around the box. That gives the periodic boundary along an axis that the box spans.
/// Along any other axis, the outermost words must be ghosts (copies of the neighbouring words).
template <class Site, class Words = Word<Site>*>
struct LatticeView : LatticeLabels {
  Words words;
  Box box;  ///< in the lattice's word coordinates; ghosts may reach past its ends

  /// A Neighbourhood with `count` neighbours, whose sites' values are yet to be filled in.
  KOKKOS_FORCEINLINE_FUNCTION Neighbourhood<Site> neighbourhood(const Coordinates& position,
                                                                int count, Index number,
                                                                Index sweep) const {
    return {{}, {}, count, position, group, replica, sample, step_of(sweep), number};
  }

  /// The index in `words` of a word of one colour.
  KOKKOS_FORCEINLINE_FUNCTION Index index_of(int colour, Coordinates word) const {
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis)
      word[axis] = box.begin[axis] + wrapped(word[axis] - box.begin[axis], box.size[axis]);
    return colour * box.cells() + box.number_of(word);
  }
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) at(int colour, const Coordinates& word) const {
    return words[index_of(colour, word)];
  }
};

/// All of this rank's lattices in memory, replica by replica, and group by group within a replica.
template <class Site, class Words = Word<Site>*>
struct BatchView {
  using View = LatticeView<Site, Words>;

  Geometry geometry;
  Words words;
  Box box;                ///< the words stored of each lattice and colour, with ghosts
  const RandomKey* keys;  ///< one per lattice
  Index count;            ///< the number of lattices
  int groups;
  int first_replica;
  int replicas_per_sample;
  int hits;

  KOKKOS_FORCEINLINE_FUNCTION View operator[](Index lattice) const {
    const int replica = first_replica + static_cast<int>(lattice) / groups;
    return {{keys[lattice], static_cast<int>(lattice) % groups, replica,
             replica / replicas_per_sample, hits},
            words + 2 * lattice * box.cells(),
            box};
  }

  /// The first lattice of a pair of replicas at one group. Pairs are numbered as lattices are.
  KOKKOS_FORCEINLINE_FUNCTION Index first_of_pair(Index pair) const {
    return 2 * pair - static_cast<int>(pair) % groups;
  }

  /// Where `box` has a layer of the lattice. A slab's ghosts may lie across the periodic boundary.
  KOKKOS_FORCEINLINE_FUNCTION int stored_layer(int layer) const {
    const int beyond = layer - box.begin[layer_axis];
    const int layers = geometry.words.size[layer_axis];
    return beyond < 0 ? layer + layers : (beyond >= box.size[layer_axis] ? layer - layers : layer);
  }

  /// Reads one site of `view`, given its storage coordinates.
  KOKKOS_FORCEINLINE_FUNCTION Site get(const View& view, const Coordinates& site) const {
    return get_lane<Site>(view.words[index_of(site)], lane_of(site));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int lane_of(const Coordinates& site) const {
    return geometry.x_of(site) / 2 % sites_per_word<Site>;
  }
  KOKKOS_FORCEINLINE_FUNCTION Index index_of(const Coordinates& site) const {
    Coordinates word = geometry.with_x(site, geometry.x_of(site) / 2 / sites_per_word<Site>);
    word[layer_axis] = stored_layer(word[layer_axis]);
    return colour_of(site) * box.cells() + box.number_of(word);
  }
};

/// Calls `function` with the dimension, 1 to 4, as a std::integral_constant.
template <class Function>
auto with_dimensions(int dimensions, const Function& function) {
  if (dimensions == 1) return function(std::integral_constant<int, 1>{});
  if (dimensions == 2) return function(std::integral_constant<int, 2>{});
  if (dimensions == 3) return function(std::integral_constant<int, 3>{});
  return function(std::integral_constant<int, 4>{});
}

}  // namespace ergodyn::detail::sweep

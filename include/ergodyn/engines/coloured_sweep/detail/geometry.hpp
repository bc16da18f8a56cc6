// Where the sites lie in memory.
//
// A lattice is two grids of words, one for each colour. Along x a grid has every other site: one a
// word, or 32 if they are bools. Whatever the dimension, its last axis is kept as axis 3, and a
// cross-section of that is a layer. In one dimension, then, a layer is one word.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>

#include <vector>

namespace ergodyn::detail::sweep {

inline constexpr int layer_axis = most_axes - 1;

template <class Site>
inline constexpr int lanes = std::same_as<Site, bool> ? 32 : 1;

template <class Site>
using Word = std::conditional_t<std::same_as<Site, bool>, bits::Word, Site>;

template <class Site>
KOKKOS_FORCEINLINE_FUNCTION Site site_in(const Word<Site>& word, [[maybe_unused]] int lane) {
  if constexpr (std::same_as<Site, bool>) {
    return ((word >> lane) & 1U) != 0;
  } else {
    return word;
  }
}

template <class Site>
KOKKOS_FORCEINLINE_FUNCTION void put_site(Word<Site>& word, [[maybe_unused]] int lane,
                                          const Site& site) {
  if constexpr (std::same_as<Site, bool>) {
    word = bits::select(1U << lane, site ? ~0U : 0U, word);
  } else {
    word = site;
  }
}

/// Where the user's axis is kept.
KOKKOS_FORCEINLINE_FUNCTION constexpr int kept_axis(int axis, int dimensions) {
  return axis == dimensions - 1 ? layer_axis : axis;
}

/// The words in a layer of a box.
KOKKOS_FORCEINLINE_FUNCTION int columns_of(const Box& box) {
  return box.size[0] * box.size[1] * box.size[2];
}

struct Geometry {
  int dimensions;
  Box sites;
  Box words;      ///< of one colour
  int last_lane;  ///< of the last word along x

  static Geometry of(const std::vector<Index>& size, int lanes) {
    const auto dimensions = static_cast<int>(size.size());
    Box sites{{}, {1, 1, 1, 1}};
    for (int axis = 0; axis < dimensions; ++axis)
      sites.size[kept_axis(axis, dimensions)] = static_cast<int>(size[to_size(axis)]);
    const auto across = static_cast<int>(ceil_div(size[0] / 2, lanes));
    return {dimensions, sites, sites.along(kept_axis(0, dimensions), 0, across),
            static_cast<int>((size[0] / 2 - 1) % lanes)};
  }

  KOKKOS_FORCEINLINE_FUNCTION int x_of(const Coordinates& place) const {
    return dimensions == 1 ? place[layer_axis] : place[0];
  }

  KOKKOS_FORCEINLINE_FUNCTION Coordinates with_x(const Coordinates& place, int x) const {
    return {dimensions == 1 ? 0 : x, place[1], place[2], dimensions == 1 ? x : place[layer_axis]};
  }

  /// The site that is one `step` along a kept axis.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates beside(Coordinates site, int axis, int step) const {
    site[axis] = wrapped(site[axis] + step, sites.size[axis]);
    return site;
  }
};

KOKKOS_FORCEINLINE_FUNCTION int colour_of(const Coordinates& place) {
  return (place[0] ^ place[1] ^ place[2] ^ place[3]) & 1;
}

/// A box of one lattice, first one colour and then the other. It is periodic in itself, which is
/// right along the axes that it spans; along the others its outer words are ghosts.
template <class Site>
struct Window {
  Word<Site>* words;
  Box box;  ///< it may reach past the ends of the lattice
  RandomKey key;
  int group;

  KOKKOS_FORCEINLINE_FUNCTION Word<Site>& at(int colour, Coordinates word) const {
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis)
      word[axis] = box.begin[axis] + wrapped(word[axis] - box.begin[axis], box.size[axis]);
    return words[colour * box.cells() + box.number_of(word)];
  }
};

/// This rank's lattices: replica by replica, and group by group within each.
template <class Site>
struct Lattices {
  Geometry geometry;
  Word<Site>* words;
  Box box;  ///< what is stored of each
  const RandomKey* keys;
  Index count;
  int groups;

  KOKKOS_FORCEINLINE_FUNCTION Window<Site> operator[](Index lattice) const {
    return {words + 2 * lattice * box.cells(), box, keys[lattice],
            static_cast<int>(lattice) % groups};
  }

  KOKKOS_FORCEINLINE_FUNCTION Site get(const Window<Site>& window, const Coordinates& site) const {
    return site_in<Site>(word_of(window, site), geometry.x_of(site) / 2 % lanes<Site>);
  }

  /// Not for two threads at once.
  void set(const Window<Site>& window, const Coordinates& site, const Site& value) const {
    put_site<Site>(word_of(window, site), geometry.x_of(site) / 2 % lanes<Site>, value);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Word<Site>& word_of(const Window<Site>& window,
                                                  const Coordinates& site) const {
    const Coordinates word = geometry.with_x(site, geometry.x_of(site) / 2 / lanes<Site>);
    return window.words[colour_of(site) * box.cells() + box.number_of(word)];
  }
};

/// Calls `function` with the dimension as a type.
template <class Function>
auto with_dimensions(int dimensions, const Function& function) {
  if (dimensions == 1) return function(std::integral_constant<int, 1>{});
  if (dimensions == 2) return function(std::integral_constant<int, 2>{});
  if (dimensions == 3) return function(std::integral_constant<int, 3>{});
  return function(std::integral_constant<int, 4>{});
}

}  // namespace ergodyn::detail::sweep

// Test fixtures for ColouredSweep: a rule that hashes everything a rule can see, so that any wrong
// input changes the result; a term to sum; and lattice sizes that exercise edge cases.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>

/// A site of three fields, with a size that is no power of two.
struct Trio {
  std::uint32_t a, b, c;
  KOKKOS_FUNCTION bool operator==(const Trio& o) const { return a == o.a && b == o.b && c == o.c; }
};

template <class Site>
KOKKOS_FUNCTION std::uint32_t digest(const Site& site) {
  if constexpr (std::is_same_v<Site, Trio>) {
    return (site.a + 3 * site.b + 7 * site.c) >> 12U;
  } else {
    return site;
  }
}

template <class Site>
struct Mix {
  KOKKOS_FUNCTION Site operator()(const ergodyn::Neighbourhood<Site>& site,
                                  ergodyn::Draws<>& draws) const {
    std::uint32_t hash = draws.block()[0] + static_cast<std::uint32_t>(site.group);
    const auto stir = [&](std::uint32_t word) {
      hash = (hash ^ (hash >> 15U) ^ word) * 0x9e3779b1U;
    };
    stir(digest(site.own));
    for (const Site& neighbour : site) stir(digest(neighbour));
    for (const int coordinate : site.position.values) stir(static_cast<std::uint32_t>(coordinate));
    stir(static_cast<std::uint32_t>(site.count_equal(site.own) + 9 * site.count_equal(Site{})));
    // From none to six narrow draws: the four that a quad shares, and then the site's own.
    // They are taken from a copy, as by a rule that gets its Draws by value.
    ergodyn::Draws<> copy = draws;
    for (std::uint32_t left = (hash >> 20U) % 7; left > 0; --left) stir(copy.word());
    if constexpr (std::is_same_v<Site, Trio>) {
      return {hash, hash * hash, ~hash >> 3U};
    } else {  // few values for a byte, so that neighbours are often equal, and its top bit too
      return static_cast<Site>(sizeof(Site) == 2
                                   ? hash >> 16U
                                   : hash >> 24U & (std::is_same_v<Site, bool> ? 0x80U : 0x81U));
    }
  }
};

template <class Site>
struct Weigh {
  KOKKOS_FUNCTION double operator()(const ergodyn::Neighbourhood<Site>& site) const {
    return digest(site.own) + 0.25 * digest(site.neighbours[1]) * site.position[0];
  }
};

/// Around the edges of words, patches and tiles, in every dimension.
inline const std::vector<std::vector<ergodyn::Index>> awkward_lattices{
    {2},          {62},           {64},        {66},          {1000},    {2, 2},      {64, 6},
    {66, 34},     {130, 18},      {6, 70},     {256, 40},     {4, 2, 6}, {70, 6, 18}, {132, 10, 4},
    {2, 2, 2, 2}, {66, 4, 6, 10}, {32, 6, 10}, {32, 2, 4, 6}, {1056, 6}};

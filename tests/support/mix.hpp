// Test fixtures for ColouredSweep: a rule that hashes everything a rule can see, so that any wrong
// input changes the result; a term to sum; and lattice sizes that exercise edge cases.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>

template <class Site>
struct Mix {
  KOKKOS_FUNCTION Site operator()(const ergodyn::Neighbourhood<Site>& site,
                                  ergodyn::Draws<>& draws) const {
    std::uint32_t hash = draws.block()[0] + static_cast<std::uint32_t>(site.group);
    const auto stir = [&](std::uint32_t word) {
      hash = (hash ^ (hash >> 15U) ^ word) * 0x9e3779b1U;
    };
    stir(site.own);
    for (const Site neighbour : site) stir(neighbour);
    for (const int coordinate : site.position.values) stir(static_cast<std::uint32_t>(coordinate));
    return static_cast<Site>(hash >> (std::is_same_v<Site, bool> ? 31U : 16U));
  }
};

template <class Site>
struct Weigh {
  KOKKOS_FUNCTION double operator()(const ergodyn::Neighbourhood<Site>& site) const {
    return site.own + 0.25 * site.neighbours[1] * site.position[0];
  }
};

/// Around the edges of words, patches and tiles, in every dimension.
inline const std::vector<std::vector<ergodyn::Index>> awkward_lattices{
    {2},         {62},         {64},         {66},          {1000},    {2, 2},
    {64, 6},     {66, 34},     {130, 18},    {6, 70},       {256, 40}, {4, 2, 6},
    {70, 6, 18}, {132, 10, 4}, {2, 2, 2, 2}, {66, 4, 6, 10}};

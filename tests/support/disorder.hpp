// A test model whose rule hashes its quenched data, its neighbours' directions and its labels, so
// that any wrong input changes the result.
#pragma once

#include <ergodyn/engines/coloured_sweep/quenched.hpp>

#include "mix.hpp"

template <class Site>
KOKKOS_FUNCTION std::uint32_t stirred(std::uint32_t hash, const Site& neighbour, int direction,
                                      int bond) {
  const std::uint32_t word =
      digest(neighbour) + static_cast<std::uint32_t>(2 * direction + 64 * bond);
  return (hash ^ (hash >> 15U) ^ word) * 0x9e3779b1U;
}

template <class Site>
KOKKOS_FUNCTION Site site_from(std::uint32_t hash) {
  if constexpr (std::is_same_v<Site, Trio>) {
    return {hash, hash * hash, ~hash >> 3U};
  } else {
    return hash >> 31U != 0;
  }
}

template <class Site>
struct Disordered {
  ergodyn::QuenchedView<int> bonds;
  ergodyn::QuenchedView<int> fields;

  KOKKOS_FUNCTION Site operator()(const ergodyn::Neighbourhood<Site>& site,
                                  ergodyn::Draws<>& /*draws*/) const {
    auto hash = static_cast<std::uint32_t>(site.number + 3 * site.step + 5 * site.replica +
                                           7 * site.sample + fields(site));
    for (int n = 0; n < site.count; ++n)
      hash = stirred(hash, site.neighbours[n], site.direction(n), bonds(site, n));
    return site_from<Site>(hash);
  }
};

template <class Site>
struct Overlap {
  KOKKOS_FUNCTION ergodyn::Index operator()(const ergodyn::Neighbourhood<Site>& a,
                                            const ergodyn::Neighbourhood<Site>& b) const {
    return a.step + digest(a.own) % 8 * (1 + digest(b.own) % 8);
  }
};

struct SmallNumber {
  KOKKOS_FUNCTION int operator()(ergodyn::Draws<>& draws) const { return draws.below(1000); }
};

template <class Space, class Site, class... Policies>
struct DisorderedModel {
  ergodyn::ColouredSweep<Space, Site, Policies...> sweep;
  ergodyn::Quenched<int, Space> bonds{sweep, "bonds", ergodyn::QuenchedOn::bonds};
  ergodyn::Quenched<int, Space> fields{sweep, "fields", ergodyn::QuenchedOn::sites};

  explicit DisorderedModel(const ergodyn::SweepParameters<>& parameters) : sweep({}, parameters) {
    bonds.draw(3, SmallNumber{});
    fields.draw(3, SmallNumber{});
    sweep.start(Disordered<Site>{bonds.view(), fields.view()});
  }

  void advance(ergodyn::Index steps) {
    sweep.advance(steps, Disordered<Site>{bonds.view(), fields.view()});
  }
  void serialize(ergodyn::Archive& archive) {
    sweep.serialize(archive);
    bonds.serialize(archive);
    fields.serialize(archive);
  }
  static std::vector<ergodyn::Observable> observe() { return {}; }
  ergodyn::Description describe() const { return sweep.describe(); }
};

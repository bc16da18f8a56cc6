// What an encounter has left.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>

#include <array>

namespace ergodyn {

/// The first that fits, from the end.
enum class EncounterOutcome {
  preserved,   ///< the binaries are of the same stars as before
  exchange,    ///< one is new
  ionisation,  ///< there are fewer
  triple,      ///< three or more stars stay bound, and stable
  merger,
  unresolved,  ///< it is not over, or was given up; there are no products
};

inline constexpr std::array<const char*, 6> outcome_names{"preserved", "exchange", "ionisation",
                                                          "triple",    "merger",   "unresolved"};

struct EncounterProduct {
  StarSystem system{};
  Vector3 velocity{};  ///< at infinity, in the frame of the centre of mass
};

struct Scattering {
  EncounterOutcome outcome = EncounterOutcome::unresolved;
  int count = 0;
  Array<EncounterProduct, Encounter::most> products{};  ///< the parts of a triple have its velocity
  /// Those of a triple's outermost orbit.
  double outer_semi_major_axis = 0;
  double outer_eccentricity = 0;
  double outer_energy = 0;  ///< of all but the binaries' orbits
  /// What the integration lost or gained, over the products' energies. It has been made good.
  double energy_error = 0;

  /// The most bound binary, or null.
  KOKKOS_FUNCTION StarSystem* tightest() {
    StarSystem* found = nullptr;
    for (int k = 0; k < count; ++k) {
      if (products[k].system.energy() < (found != nullptr ? found->energy() : 0))
        found = &products[k].system;
    }
    return found;
  }
};

namespace detail::few_body {

/// Takes the tops to infinity: each pair as if alone, which for two is exact, and then all to their
/// energy. Returns that.
KOKKOS_INLINE_FUNCTION double part_for_good(Hierarchy& all) {
  Vector3 after[most_bodies];
  double energy = 0;
  for (int j = 0; j < all.top_count; ++j) {
    after[j] = all.top(j).v;
    energy += all.top(j).mass * squared(all.top(j).v) / 2;
    for (int i = 0; i < j; ++i) {
      const Kepler orbit = orbit_of(all.top(i), all.top(j));
      const Vector3 change = difference(orbit.final_velocity(), orbit.v);
      after[i] = plus_times(after[i], -all.top(j).mass / orbit.mass, change);
      after[j] = plus_times(after[j], all.top(i).mass / orbit.mass, change);
      energy -= all.top(i).mass * all.top(j).mass / norm(orbit.x);
    }
  }
  for (int i = 0; i < all.top_count; ++i) all.top(i).v = after[i];
  return energy;
}

KOKKOS_INLINE_FUNCTION void list_products(const Encounter& encounter, Hierarchy& all,
                                          Scattering& left) {
  unsigned paired = 0;
  for (int n = all.count - 1; n >= 0; --n) {
    const Node& node = all.nodes[n];
    if (node.is_body()) {
      if ((paired >> n & 1U) == 0)
        left.products[left.count++] = {{encounter.bodies[n].star}, node.v};
      continue;
    }
    Node& first = all.nodes[node.first];
    Node& second = all.nodes[node.second];
    const double a = node.orbit.semi_major_axis();
    const double e = math::min(node.orbit.eccentricity(), 1 - 1e-15);
    if (first.is_body() && second.is_body()) {
      left.products[left.count++] = {
          {encounter.bodies[node.first].star, encounter.bodies[node.second].star, a, e}, node.v};
      paired |= 1U << node.first | 1U << node.second;
      continue;
    }
    first.v = second.v = node.v;
    left.outer_energy -= first.mass * second.mass / (2 * a);
    if (a > left.outer_semi_major_axis) left.outer_eccentricity = e;
    left.outer_semi_major_axis = math::max(left.outer_semi_major_axis, a);
  }
}

KOKKOS_INLINE_FUNCTION EncounterOutcome kind_of(const Encounter& encounter, const Hierarchy& all,
                                                const Scattering& left) {
  if (encounter.mergers > 0) return EncounterOutcome::merger;
  if (left.outer_energy < 0) return EncounterOutcome::triple;
  if (all.count - encounter.count < encounter.pairs) return EncounterOutcome::ionisation;
  for (auto n = static_cast<int>(encounter.count); n < all.count; ++n) {
    const int pair = all.nodes[n].first / 2;
    if (pair >= encounter.pairs || all.nodes[n].second / 2 != pair)
      return EncounterOutcome::exchange;
  }
  return EncounterOutcome::preserved;
}

}  // namespace detail::few_body

KOKKOS_INLINE_FUNCTION Scattering scattering_of(const Encounter& encounter,
                                                const EncounterAccuracy& accuracy) {
  using namespace detail::few_body;
  if (encounter.count == 0) return {};
  Hierarchy all = encounter.hierarchy(accuracy);
  if (encounter.over == 0 || !all.is_settled()) return {};
  double parting = part_for_good(all);
  Scattering left;
  list_products(encounter, all, left);
  double bound = left.outer_energy;
  double kinetic = 0;
  for (int k = 0; k < left.count; ++k) {
    bound += left.products[k].system.energy();
    kinetic += left.products[k].system.mass() * squared(left.products[k].velocity) / 2;
  }
  // Tides that were left out belong to a binary, which can also best bear the rest.
  const double excess = encounter.energy - bound - parting;
  left.energy_error = left.count > 1 || bound < 0 ? math::abs(excess) / (parting - bound) : 0;
  StarSystem* const binary = left.tightest();
  if (binary != nullptr && math::abs(excess) < -binary->energy() / 2) {
    binary->semi_major_axis /= 1 + excess / binary->energy();
  } else {
    parting += excess;
  }
  if (!(left.energy_error < 0.1)) return {};
  for (int k = 0; k < left.count && kinetic > 0; ++k)
    left.products[k].velocity =
        times(math::sqrt(math::max(0.0, parting / kinetic)), left.products[k].velocity);
  left.outcome = kind_of(encounter, all, left);
  return left;
}

}  // namespace ergodyn

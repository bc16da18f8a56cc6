// Classifies the outcome of a few-body encounter (exchange, ionisation, merger and so on), and
// lists the single stars and binaries that leave it, with their velocities at infinity. G = 1.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>

#include <array>

namespace ergodyn {

/// The class of an encounter's outcome. Where several apply, the one latest in this list is given.
enum class EncounterOutcome {
  preserved,   ///< every binary has the same two stars as before
  exchange,    ///< a binary has two stars that were not paired before
  ionisation,  ///< fewer binaries leave than came in
  triple,      ///< three or four stars stay bound in a stable hierarchy
  merger,      ///< at least two stars have merged
  unresolved,  ///< the encounter is unfinished, was given up, or has an energy error of 10% or more
};

/// The name of each EncounterOutcome, in the order of the enumeration.
inline constexpr std::array<const char*, 6> outcome_names{"preserved", "exchange", "ionisation",
                                                          "triple",    "merger",   "unresolved"};

/// A single star or a binary that leaves an encounter.
struct EncounterProduct {
  StarSystem system{};  ///< the stars, and a binary's orbit
  Vector3 velocity{};   ///< at infinity, in the frame of the encounter's centre of mass
};

/// The result of an encounter. An unresolved encounter has no products.
struct Scattering {
  EncounterOutcome outcome = EncounterOutcome::unresolved;  ///< the class of the result
  int count = 0;                                            ///< the number of `products` in use
  /// What leaves the encounter. A triple is listed as its inner binary and its outer star, and both
  /// have the velocity of the triple's centre of mass.
  Array<EncounterProduct, Encounter::max_bodies> products{};
  double outer_semi_major_axis = 0;  ///< of a triple's outermost orbit, or 0 if there is no triple
  double outer_eccentricity = 0;     ///< of a triple's outermost orbit
  double outer_energy = 0;           ///< the energy of the bound orbits other than the binaries'
  /// The energy that the integration lost or gained, over the sum of the products' kinetic and
  /// binding energies. The products have already been corrected for it.
  double energy_error = 0;

  /// The binary among the products with the largest binding energy, or null if there is none.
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

// A "root" below is a single star, a binary or a triple; see detail/hierarchy.hpp.

/// Replaces the velocity of each root by its value at infinity, and returns the energy of the roots
/// as point masses. Each pair is deflected as if it were alone, which is exact for two roots; for
/// more, the caller must rescale the velocities to that energy.
KOKKOS_INLINE_FUNCTION double extrapolate_to_infinity(Hierarchy& trees) {
  Vector3 velocities[max_bodies];
  double energy = 0;
  for (int j = 0; j < trees.root_count; ++j) {
    velocities[j] = trees.root(j).v;
    energy += trees.root(j).mass * squared(trees.root(j).v) / 2;
    for (int i = 0; i < j; ++i) {
      const KeplerOrbit orbit = relative_orbit(trees.root(i), trees.root(j));
      const Vector3 change = difference(orbit.velocity_at_infinity(), orbit.v);
      velocities[i] = plus_times(velocities[i], -trees.root(j).mass / orbit.mass, change);
      velocities[j] = plus_times(velocities[j], trees.root(i).mass / orbit.mass, change);
      energy -= trees.root(i).mass * trees.root(j).mass / norm(orbit.x);
    }
  }
  for (int i = 0; i < trees.root_count; ++i) trees.root(i).v = velocities[i];
  return energy;
}

/// Fills in the products and the outer orbits of `result`, walking from the roots to the leaves.
KOKKOS_INLINE_FUNCTION void list_products(const Encounter& encounter, Hierarchy& trees,
                                          Scattering& result) {
  constexpr double max_eccentricity = 1 - 1e-15;
  unsigned in_binaries = 0;  // a bit for each body
  for (int n = trees.node_count - 1; n >= 0; --n) {
    const Node& node = trees.nodes[n];
    if (node.is_body()) {
      if ((in_binaries >> n & 1U) == 0)
        result.products[result.count++] = {{encounter.bodies[n].star}, node.v};
      continue;
    }
    Node& first = trees.nodes[node.first];
    Node& second = trees.nodes[node.second];
    const double a = node.orbit.semi_major_axis();
    const double e = math::min(node.orbit.eccentricity(), max_eccentricity);
    if (first.is_body() && second.is_body()) {
      result.products[result.count++] = {
          {encounter.bodies[node.first].star, encounter.bodies[node.second].star, a, e}, node.v};
      in_binaries |= 1U << node.first | 1U << node.second;
      continue;
    }
    first.v = second.v = node.v;
    result.outer_energy -= first.mass * second.mass / (2 * a);
    if (a > result.outer_semi_major_axis) result.outer_eccentricity = e;
    result.outer_semi_major_axis = math::max(result.outer_semi_major_axis, a);
  }
}

/// The outcome of a resolved encounter whose products have been listed.
KOKKOS_INLINE_FUNCTION EncounterOutcome classify(const Encounter& encounter, const Hierarchy& trees,
                                                 const Scattering& result) {
  if (encounter.mergers > 0) return EncounterOutcome::merger;
  if (result.outer_energy < 0) return EncounterOutcome::triple;
  // Without a triple, each node after the bodies is a binary. Initial binary k was bodies 2k and
  // 2k + 1.
  if (trees.node_count - encounter.count < encounter.initial_binaries)
    return EncounterOutcome::ionisation;
  for (auto n = static_cast<int>(encounter.count); n < trees.node_count; ++n) {
    const int pair = trees.nodes[n].first / 2;
    if (pair >= encounter.initial_binaries || trees.nodes[n].second / 2 != pair)
      return EncounterOutcome::exchange;
  }
  return EncounterOutcome::preserved;
}

}  // namespace detail::few_body

/// The outcome and the products of an encounter. Pass the `accuracy` that it was advanced with.
///
/// The products conserve energy to rounding. The integration's error goes into the orbit of the
/// tightest binary if it is under half of that binary's binding energy, and otherwise into the
/// products' speeds.
KOKKOS_INLINE_FUNCTION Scattering scattering_of(const Encounter& encounter,
                                                const EncounterAccuracy& accuracy) {
  using namespace detail::few_body;
  constexpr double max_energy_error = 0.1;
  if (encounter.count == 0) return {};
  Hierarchy trees = encounter.hierarchy(accuracy);
  if (encounter.finished == 0 || !trees.is_resolved()) return {};
  double unbound_energy = extrapolate_to_infinity(trees);
  Scattering result;
  list_products(encounter, trees, result);
  double bound_energy = result.outer_energy;
  double kinetic = 0;
  for (int k = 0; k < result.count; ++k) {
    bound_energy += result.products[k].system.energy();
    kinetic += result.products[k].system.mass() * squared(result.products[k].velocity) / 2;
  }
  // Part of the error is the work of neglected tides, which belongs to a binary's orbit. The
  // tightest binary is also changed least by the remainder.
  const double missing = encounter.energy - bound_energy - unbound_energy;
  result.energy_error = result.count > 1 || bound_energy < 0
                            ? math::abs(missing) / (unbound_energy - bound_energy)
                            : 0;
  StarSystem* const binary = result.tightest();
  if (binary != nullptr && math::abs(missing) < -binary->energy() / 2) {
    binary->semi_major_axis /= 1 + missing / binary->energy();
  } else {
    unbound_energy += missing;
  }
  if (!(result.energy_error < max_energy_error)) return {};
  for (int k = 0; k < result.count && kinetic > 0; ++k)
    result.products[k].velocity =
        times(math::sqrt(math::max(0.0, unbound_energy / kinetic)), result.products[k].velocity);
  result.outcome = classify(encounter, trees, result);
  return result;
}

}  // namespace ergodyn

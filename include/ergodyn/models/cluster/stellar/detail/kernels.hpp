// The kernels that apply stellar evolution to the objects of a cluster. They convert between the
// cluster's units and solar ones, and account for the energy that leaves with lost mass.
//
// Stars evolve just before the objects move, so a remnant that its kick unbinds leaves in the same
// step. The potential is not rebuilt for the lost mass. That mass stays in it as a shell at the
// star's radius, and then counts as an escaper of this move (see detail/orbits.hpp).
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/models/cluster/stellar/detail/system_evolution.hpp>
#include <ergodyn/models/cluster/units.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn::detail::cluster {

/// Everything that may evolve in a step, numbered in an order that does not depend on the threads:
/// the sorted objects, then the objects that each encounter slot has appended, and then the
/// binaries that have escaped.
struct Candidates {
  static constexpr int max_appended = Encounter::max_bodies - 1;

  Objects objects;
  Index sorted;
  const AppendedObjects* appended;  ///< by slot
  Index slots;
  StarSystem* escaped;

  KOKKOS_FUNCTION Index first_escaped() const { return sorted + max_appended * slots; }

  /// The index of the object of a candidate below `first_escaped`, or −1 if it has none.
  KOKKOS_FUNCTION Index object(Index candidate) const {
    if (candidate < sorted) return candidate;
    const AppendedObjects range = appended[(candidate - sorted) / max_appended];
    const Index k = (candidate - sorted) % max_appended;
    return k < range.count ? range.first + k : -1;
  }
};

/// Multiplies a system's masses and lengths by two factors.
KOKKOS_INLINE_FUNCTION StarSystem scaled(const StarSystem& system, double mass_factor,
                                         double length_factor) {
  return {
      {system.first.mass * mass_factor, system.first.radius * length_factor, system.first.id},
      {system.second.mass * mass_factor, system.second.radius * length_factor, system.second.id},
      system.semi_major_axis * length_factor,
      system.eccentricity};
}

/// The predicate that selects the candidates that are due for an update: those that change before
/// the time `end`.
struct IsDue {
  Candidates candidates;
  const double* next_updates;
  double solar_masses;  ///< in the unit of mass
  double solar_radii;   ///< in the unit of length
  double end;

  KOKKOS_FUNCTION bool is_due(const StarSystem& binary) const {
    if (math::min(next_updates[binary.first.id], next_updates[binary.second.id]) <= end)
      return true;
    const StarSystem solar = scaled(binary, solar_masses, solar_radii);
    return GravitationalWaves(solar).is_significant(GravitationalWaves::orbit_of(solar)) ||
           overflows(solar);
  }

  KOKKOS_FUNCTION bool operator()(Index candidate) const {
    const Objects& objects = candidates.objects;
    const StarSystem* binary = nullptr;
    if (candidate >= candidates.first_escaped()) {
      binary = candidates.escaped + (candidate - candidates.first_escaped());
    } else {
      const Index i = candidates.object(candidate);
      if (i < 0 || objects.is_encounter(i) || objects(i, mass) == 0) return false;
      if (objects(i, link) == 0) return next_updates[objects(i, id)] <= end;
      binary = objects.binaries + (objects(i, link) - 1);
    }
    return binary->is_binary() && is_due(*binary);
  }
};

/// The mass that one object has lost in a step.
struct MassLoss {
  double mass = 0;
  double u = 0;       ///< 1 over the radius at which it was lost
  double energy = 0;  ///< that leaves with it; MassLossTerms adds a term of the new potential
};

/// The mass and the energy of loss k, given the potential after the move.
struct MassLossTerms {
  const MassLoss* losses;
  Potential potential;

  KOKKOS_FUNCTION Array<double, 2> operator()(Index k) const {
    const MassLoss loss = losses[k];
    return {loss.mass, loss.energy + (loss.mass != 0 ? loss.mass * potential.at(loss.u) / 2 : 0)};
  }
};

/// Appends events to a list, in any order.
struct StellarLog {
  StellarEvent* events;
  int* count;
  double radius;  ///< of the object in the cluster, or 0 if it has escaped

  KOKKOS_FUNCTION void operator()(StellarEvent event) const {
    event.radius = radius;
    event.change.escaped = radius == 0;
    events[fetch_add(count, 1)] = event;
  }
};

/// What EvolveSystems needs besides the stellar model.
template <class Generator>
struct EvolutionStep {
  Candidates candidates;
  const Index* due;  ///< the candidates to evolve
  Potential potential;
  StarTable table;
  ClusterUnits units;
  double begin;  ///< of the step, in Myr
  double end;
  Dice<Generator> dice;
  MassLoss* losses;  ///< one for each of `due`
  StellarEvent* events;
  Counters* counters;
};

/// Kernel: evolves the k-th candidate that is due.
template <class Generator, class Model>
struct EvolveSystems {
  EvolutionStep<Generator> step;
  Model model;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Objects& objects = step.candidates.objects;
    const Index escaped = step.due[k] - step.candidates.first_escaped();
    const Index i = escaped < 0 ? step.candidates.object(step.due[k]) : -1;
    const StarSystem before = i < 0 ? step.candidates.escaped[escaped] : objects.system(i);
    const StarSystem solar = scaled(before, step.units.mass, step.units.solar_radii());
    const auto draws = step.dice.of(before.first.id, for_stellar_evolution);
    SystemEvolution<Model, std::remove_const_t<decltype(draws)>, StellarLog> evolution{
        model,
        draws,
        {step.events, &step.counters->stellar_events, i < 0 ? 0 : objects(i, radius)},
        step.begin};
    const int count = before.is_binary() ? 2 : 1;
    for (int j = 0; j < count; ++j) evolution.stars[j] = load(j == 0 ? solar.first : solar.second);
    for (int j = 0; j < count; ++j) {
      for (int lost = evolution.stars[j].collided_with; lost >= 0 && evolution.stars[j].exists();
           lost = step.table.records[lost].collided_with)
        evolution.merge(j, load_collided(lost), StellarOutcome::collision);
    }
    if (evolution.stars[0].exists() && evolution.stars[1].exists()) {
      evolution.semi_major_axis = solar.semi_major_axis * solar.mass() / evolution.binary().mass();
      evolution.eccentricity = solar.eccentricity;
      // The whole binary shares the recoil of any merger of black holes.
      auto& [a, b] = evolution.stars.values;
      a.velocity = b.velocity = plus_times(times(a.mass / (a.mass + b.mass), a.velocity),
                                           b.mass / (a.mass + b.mass), b.velocity);
    }
    evolution.advance(step.end);
    if (evolution.invalid_star >= 0)
      Kokkos::atomic_fetch_max(&step.counters->invalid_star,
                               static_cast<int>(evolution.invalid_star) + 1);
    for (int j = 0; j < count; ++j) step.table.store(evolution.stars[j].id, evolution.stars[j]);

    const StarSystem after =
        scaled(evolution.binary(), 1 / step.units.mass, 1 / step.units.solar_radii());
    if (i < 0) step.candidates.escaped[escaped] = evolution.is_binary() ? after : StarSystem{};
    step.losses[k] = i < 0 ? MassLoss{} : replace_object(i, after, evolution.stars);
  }

  KOKKOS_FUNCTION EvolvingStar load(const Star& star) const {
    return {step.table.records[star.id], star.radius, star.id};
  }

  /// A star that a collision has taken out of the cluster's objects. Its radius is not needed.
  KOKKOS_FUNCTION EvolvingStar load_collided(Index star_id) const {
    return {step.table.records[star_id], 0, star_id};
  }

  /// Replaces object i by what is left of it: a binary, or else none, one or two single stars. The
  /// second of these is appended to the objects.
  KOKKOS_FUNCTION MassLoss replace_object(Index i, const StarSystem& after,
                                          const Array<EvolvingStar, 2>& stars) const {
    const Objects& objects = step.candidates.objects;
    const double u = 1 / objects(i, radius);
    const double phi =
        i < step.potential.objects ? step.potential.knots[i + 1].phi : step.potential.at(u);
    const Vector3 velocity = objects.velocity(i);
    const bool bound = after.semi_major_axis > 0;
    MassLoss loss{objects(i, mass) - after.mass(), u, objects.energy(i, phi)};
    loss.energy -= loss.mass * phi / 2;
    objects(i, mass) = 0;  // unless a star is left, the next sort drops the object
    for (int j = 0; j < (bound ? 1 : 2); ++j) {
      if (!stars[j].exists()) continue;
      const Index object =
          objects(i, mass) == 0 ? i : step.potential.objects + fetch_add(&step.counters->added, 1);
      objects.set_system(object, bound ? after : StarSystem{j == 0 ? after.first : after.second},
                         objects(i, link) - 1);
      objects.set_velocity(object, plus_times(velocity, 1 / step.units.speed(), stars[j].velocity));
      objects(object, radius) = objects(i, radius);
      objects(object, owed_energy) = objects(i, owed_energy);
      loss.energy -= objects.energy(object, phi);
    }
    return loss;
  }
};

/// Kernel: starts the life of each star of object i that has no record yet, and gives it the radius
/// of its model. A binary that was drawn at random is then widened as Population describes.
template <class Model>
struct StartLives {
  Objects objects;
  StarTable table;
  ClusterUnits units;
  bool widen_binaries;
  int* invalid_star;  ///< see Counters
  Model model;

  KOKKOS_FUNCTION void start(Star& star) const {
    StarRecord record = table.records[star.id];
    if (record.initial_mass == 0) {
      record.initial_mass = record.mass = star.mass * units.mass;
      const StellarState state = model(record.initial_mass, 0.0);
      if (!is_valid(state, 0) || is_remnant(state.type))
        Kokkos::atomic_fetch_max(invalid_star, static_cast<int>(star.id) + 1);
      record.type = state.type;
      record.core_mass = state.core_mass;
      record.luminosity = state.luminosity;
      record.next_age = state.next_age;
      star.radius = state.radius / units.solar_radii();
    }
    if (!is_remnant(record.type)) record.death = record.birth + model.lifetime(record.initial_mass);
    table.store(star.id, record);
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    StarSystem system = objects.system(i);
    start(system.first);
    if (system.is_binary()) start(system.second);
    if (system.is_binary() && widen_binaries) keep_stars_apart(system);
    objects.set_system(i, system, objects(i, link) - 1);
  }
};

}  // namespace ergodyn::detail::cluster

// The strong interactions in a step of a star cluster: collisions, the formation of binaries, and
// the start and end of few-body encounters. The encounters follow Fregeau and Rasio, "Monte Carlo
// simulations of globular cluster evolution. IV". G = 1.
//
// relaxation.hpp has marked the pairs of neighbours that interact, in groups of four objects. Every
// object of a marked group gets a slot in the array of encounters: slot 4g + k belongs to object k
// of the g-th marked group. StartInteractions runs first, then an EncounterIntegrator advances the
// encounters, and FinishEncounters handles those that have ended.
//
// While an encounter lasts, its stars are one object of the cluster. Moving mass from one shell to
// another changes the potential energy slightly. The objects that result take that change as
// `owed_energy`, so the cluster's total energy stays exact.
#pragma once

#include <ergodyn/models/cluster/detail/event_list.hpp>
#include <ergodyn/models/cluster/detail/relaxation.hpp>
#include <ergodyn/models/cluster/stellar/detail/star_record.hpp>

namespace ergodyn::detail::cluster {

/// The data and the energy accounting that the two kernels of strong interactions share.
struct Interactions {
  Objects objects;  ///< its `encounters` are the slots of this step
  Potential potential;
  const Zone* zones;
  int zone_width;
  const Index* marked_groups;
  NumberedEvent* events;  ///< with room for one in each slot
  Counters* counters;
  StarTable stars;

  KOKKOS_FUNCTION double energy_of(Index i) const {
    return objects.energy(i, potential.knots[i + 1].phi);
  }

  /// The value that `energy_of(i)` must have after object i + 1 has been joined to object i, for
  /// energy to be conserved. The last term is the second order in the moved mass.
  KOKKOS_FUNCTION double energy_of_pair(Index i) const {
    const double moved = objects(i + 1, mass);
    return energy_of(i) + energy_of(i + 1) +
           moved * moved * (potential.knots[i + 1].u - potential.knots[i + 2].u) / 2;
  }

  /// Records the only event of a slot in this step.
  KOKKOS_FUNCTION void record(Index slot, const ClusterEvent& event) const {
    events[fetch_add(&counters->events, 1)] = NumberedEvent{slot, event};
  }

  /// Makes object i the star into which two stars merge.
  KOKKOS_FUNCTION void set_merged(Index i, const Star& a, const Star& b) const {
    const Star product = merged(a, b);
    objects.set_system(i, {product}, 0);
    stars.note_collision(product.id, product.id == a.id ? b.id : a.id);
  }

  /// Makes object i the given star or binary. A binary gets a new slot.
  KOKKOS_FUNCTION void set_system(Index i, const StarSystem& system) const {
    objects.set_system(i, system, system.is_binary() ? fetch_add(&counters->binaries, 1) : 0);
  }
};

/// Kernel: carries out the action of one pair of a marked group. It also clears the pair's two
/// slots, and copies into them any encounter that goes on from the previous step.
template <class Generator>
struct StartInteractions : Interactions {
  const Array<PairMark, 2>* marks;
  const ActiveEncounter* previous_encounters;
  const Encounter* advanced;  ///< see EncounterIntegrator::advanced_in_background
  Dice<Generator> dice;

  KOKKOS_FUNCTION void operator()(Index pair) const {
    const Index group = marked_groups[pair / 2];
    const PairMark mark = marks[group][static_cast<int>(pair % 2)];
    const Index first = group * group_size + 2 * (pair % 2);
    for (Index k = 0; k < 2; ++k) {
      const Index slot = 2 * pair + k;
      objects.encounters[slot] = {};
      if (action_of(mark) != continue_encounter || first + k >= potential.objects) continue;
      int& own_link = objects(first + k, link);
      if (own_link >= 0) continue;  // it is no encounter; see IntegerColumn
      objects.encounters[slot] = previous_encounters[-own_link - 1];
      if (advanced != nullptr) objects.encounters[slot].encounter = advanced[-own_link - 1];
      own_link = -static_cast<int>(slot) - 1;
    }
    if (action_of(mark) == start_encounter) encounter_or_collide(first, mark, 2 * pair);
    if (action_of(mark) == form_binary) form_from_three(first, mark, 2 * pair);
    if (action_of(mark) == bind_central_pair) bind_innermost();
  }

  /// Gives object i the mass and the momentum of objects i and i + 1. The second is left with no
  /// mass, and the next sort drops it. Returns the velocity that the second had relative to the
  /// first, in the local frame of the joined object.
  KOKKOS_FUNCTION Vector3 join(Index i, PairMark mark) const {
    const double pair_mass = objects(i, mass) + objects(i + 1, mass);
    const Vector3 w = difference(rotated(objects.velocity(i + 1), mark), objects.velocity(i));
    const Vector3 centre = plus_times(objects.velocity(i), objects(i + 1, mass) / pair_mass, w);
    objects.set_velocity(i, centre);
    objects(i, mass) = pair_mass;
    objects(i + 1, mass) = 0;
    const double tangential = objects(i, v_t);
    if (!(tangential > 0)) return w;
    return {(w[0] * centre[0] + w[1] * centre[1]) / tangential,
            (w[1] * centre[0] - w[0] * centre[1]) / tangential, w[2]};
  }

  /// Starts a few-body encounter if object i or i + 1 is a binary, and otherwise merges the stars.
  KOKKOS_FUNCTION void encounter_or_collide(Index i, PairMark mark, Index slot) const {
    const double before = energy_of_pair(i);
    const StarSystem a = objects.system(i);
    const StarSystem b = objects.system(i + 1);
    const Vector3 w = join(i, mark);
    if (a.is_binary() || b.is_binary()) {
      auto draws = dice.of(objects(i, id), for_encounter);
      const double max_impact = impact_parameter(Objects::reach_of(a) + Objects::reach_of(b),
                                                 a.mass() + b.mass(), few_body::norm(w));
      const double impact = max_impact * math::sqrt(draws.uniform());
      objects.encounters[slot] = {approach(a, b, w, impact, draws), a, b, w};
      objects(i, reach) = 0;
      objects(i, link) = -static_cast<int>(slot) - 1;
    } else {
      set_merged(i, a.first, b.first);
      record(slot, ClusterEvent{.kind = ClusterEvent::collision,
                                .outcome = EncounterOutcome::merger,
                                .radius = objects(i, radius),
                                .stars = ids_of(a, b),
                                .energy = before - energy_of(i)});
      return;
    }
    objects(i, owed_energy) += (energy_of(i) - before) / objects(i, mass);
  }

  /// Resolves the two innermost objects, which are bound to each other. Two single stars become a
  /// binary, or merge if they would touch. If either is a binary already, the two are a triple: the
  /// tighter binary shrinks, and the energy that this releases sets the other object free.
  KOKKOS_FUNCTION void bind_innermost() const {
    double energy = -objects(0, mass) * objects(1, mass) / objects(1, radius);
    for (int i = 0; i < 2; ++i)
      energy += objects(i, mass) * (objects.speed_squared(i) / 2 - objects(i, owed_energy));
    energy = math::min(energy, -new_binary_hardness * zones[0].temperature);
    const StarSystem a = objects.system(0);
    const StarSystem b = objects.system(1);
    ClusterEvent event{
        .kind = ClusterEvent::formation, .radius = objects(1, radius), .stars = ids_of(a, b)};
    if (a.is_binary() || b.is_binary()) {
      const int tighter = b.energy() < a.energy() ? 1 : 0;
      event.kind = a.is_binary() && b.is_binary() ? ClusterEvent::binary_binary
                                                  : ClusterEvent::binary_single;
      event.outcome = EncounterOutcome::triple;
      event.binary = objects.system(tighter);
      event.binary.semi_major_axis /= 1 + energy / event.binary.energy();
      objects.set_system(tighter, event.binary, objects(tighter, link) - 1);
      const double owed =
          a.mass() * objects(0, owed_energy) + b.mass() * objects(1, owed_energy) + energy;
      objects(0, owed_energy) = objects(1, owed_energy) = owed / (a.mass() + b.mass());
      return record(0, event);
    }
    const double before = energy_of_pair(0);
    event.binary = {a.first, b.first, -a.mass() * b.mass() / (2 * energy),
                    math::sqrt(dice.of(a.first.id, for_formation).uniform())};
    if (event.binary.is_degenerate())
      event = ClusterEvent{.kind = ClusterEvent::collision,
                           .outcome = EncounterOutcome::merger,
                           .radius = event.radius,
                           .stars = event.stars,
                           .energy = energy};
    join(0, 0);
    event.binary.is_binary() ? set_system(0, event.binary) : set_merged(0, a.first, b.first);
    objects.set_velocity(0, {});
    objects(0, owed_energy) += (energy_of(0) + event.energy - before) / objects(0, mass);
    record(0, event);
  }

  /// Makes a binary of stars i and i + 1, with a thermal eccentricity. The energy that this
  /// releases goes into the recoil of the binary and star i + 2, in a random direction. Nothing
  /// happens if the binary's stars would touch.
  KOKKOS_FUNCTION void form_from_three(Index i, PairMark mark, Index slot) const {
    const RandomBlock bits = dice.of(objects(i, id), for_formation).block();
    StarSystem binary{objects.system(i).first, objects.system(i + 1).first};
    const double binding = new_binary_hardness * zones[i / zone_width].temperature;
    const double reduced_mass = binary.first.mass * binary.second.mass / binary.mass();
    binary.semi_major_axis = reduced_mass * binary.mass() / (2 * binding);
    binary.eccentricity = math::sqrt(uniform_from_bits(bits[0]));
    if (binary.is_degenerate()) return;

    const double before = energy_of_pair(i) + energy_of(i + 2);
    const double released = binding + reduced_mass * squared(join(i, mark)) / 2;
    set_system(i, binary);
    const double share = objects(i + 2, mass) / (binary.mass() + objects(i + 2, mass));
    const Vector3 w = difference(rotated(objects.velocity(i + 2), bits[1]), objects.velocity(i));
    const Vector3 centre = plus_times(objects.velocity(i), share, w);
    const Vector3 recoil = times(math::sqrt(squared(w) + 2 * released / (share * binary.mass())),
                                 few_body::random_direction(bits[2], bits[3]));
    objects.set_velocity(i, plus_times(centre, -share, recoil));
    objects.set_velocity(i + 2, plus_times(centre, 1 - share, recoil));
    objects(i, owed_energy) += (energy_of(i) + energy_of(i + 2) - before) / binary.mass();
    record(slot, ClusterEvent{.kind = ClusterEvent::formation,
                              .radius = objects(i, radius),
                              .stars = ids_of(binary, objects.system(i + 2)),
                              .binary = binary});
  }
};

/// Kernel: if the encounter in a slot has ended, turns its products into objects at the encounter's
/// radius. The first product replaces the encounter's object, and the others are appended to the
/// list. An unresolved encounter is undone: its two systems come out as they went in.
struct FinishEncounters : Interactions {
  EncounterAccuracy accuracy;
  AppendedObjects* appended;  ///< for each slot, the objects that it appends
  int* unfinished;            ///< lists the slots whose encounters go on, in any order

  /// Tells the stellar evolution which stars have merged. The engine keeps only the products, so
  /// this matches masses: a star that has vanished is assigned to the survivor whose gain of mass
  /// is the smallest that is at least that star's mass.
  KOKKOS_FUNCTION void note_collisions(const ActiveEncounter& active) const {
    constexpr double rounding = 1e-9;
    const Star initial[]{active.first.first, active.first.second, active.second.first,
                         active.second.second};
    double gains[]{-1, -1, -1, -1};  // stays negative for a star that is missing
    for (int k = 0; k < Encounter::max_bodies; ++k) {
      for (int j = 0; j < active.encounter.count; ++j) {
        const Star& left = active.encounter.bodies[j].star;
        if (initial[k].mass > 0 && left.id == initial[k].id) gains[k] = left.mass - initial[k].mass;
      }
    }
    for (int k = 0; k < Encounter::max_bodies; ++k) {
      if (initial[k].mass == 0 || gains[k] >= 0) continue;
      int host = -1;
      for (int j = 0; j < Encounter::max_bodies; ++j) {
        if (gains[j] > 0 && gains[j] + rounding * initial[j].mass >= initial[k].mass &&
            (host < 0 || gains[j] < gains[host]))
          host = j;
      }
      gains[host] = math::max(0.0, gains[host] - initial[k].mass);
      stars.note_collision(initial[host].id, initial[k].id);
    }
  }

  /// Splits each binary whose binding energy is kT/4 or less. It would have an encounter in every
  /// step, and would soon be ionised anyway.
  KOKKOS_FUNCTION static void break_soft_binaries(Scattering& result, double temperature) {
    for (int k = 0; k < result.count; ++k) {
      EncounterProduct& product = result.products[k];
      if (!product.system.is_binary() || -product.system.energy() > temperature / 4) continue;
      result.products[result.count++] = {{product.system.second}, product.velocity};
      product.system = {product.system.first};
      if (result.outcome < EncounterOutcome::ionisation)
        result.outcome = EncounterOutcome::ionisation;
    }
  }

  KOKKOS_FUNCTION void operator()(Index slot) const {
    ActiveEncounter& active = objects.encounters[slot];
    appended[slot] = {};
    // Stars do not evolve in an encounter, so it is given up rather than delay a star's death.
    if (active.encounter.finished == 0 && stars.any_dies(ids_of(active.first, active.second)))
      active.encounter.finished = 1;
    if (active.encounter.finished == 0)
      unfinished[fetch_add(&counters->unfinished, 1)] = static_cast<int>(slot);
    if (active.encounter.count == 0 || active.encounter.finished == 0) return;
    const Index i = marked_groups[slot / group_size] * group_size + slot % group_size;
    Scattering result = scattering_of(active.encounter, accuracy);
    const bool undone = result.outcome == EncounterOutcome::unresolved;
    if (undone) {
      const double share = active.first.mass() / objects(i, mass);
      result.count = 2;
      result.products = {EncounterProduct{active.first, times(share - 1, active.velocity)},
                         EncounterProduct{active.second, times(share, active.velocity)}};
    }
    if (result.outcome == EncounterOutcome::merger && stars.records != nullptr)
      note_collisions(active);
    break_soft_binaries(result, zones[i / zone_width].temperature);
    // A cluster holds no triples, so the tightest binary shrinks to unbind the outer orbit.
    StarSystem* const binary = result.tightest();
    if (binary != nullptr) binary->semi_major_axis /= 1 + result.outer_energy / binary->energy();
    ClusterEvent event{.kind = active.encounter.initial_binaries == 2 ? ClusterEvent::binary_binary
                                                                      : ClusterEvent::binary_single,
                       .outcome = result.outcome,
                       .radius = objects(i, radius),
                       .stars = ids_of(active.first, active.second),
                       .binary = binary != nullptr ? *binary : StarSystem{},
                       .energy = undone ? 0 : active.encounter.dissipated_energy};

    const double phi = potential.knots[i + 1].phi;
    const double total_mass = objects(i, mass);
    const Vector3 centre = objects.velocity(i);
    double excess = event.energy - energy_of(i);  // becomes the energy after, minus that before
    const int first = potential.objects + fetch_add(&counters->added, result.count - 1);
    appended[slot] = {first, result.count - 1};
    for (int k = 0; k < result.count; ++k) {
      const Index object = k == 0 ? i : first + k - 1;
      set_system(object, result.products[k].system);
      objects.set_velocity(object, centre + result.products[k].velocity);
      objects(object, radius) = event.radius;
      objects(object, owed_energy) = 0;
      excess += objects.energy(object, phi);
    }
    // For heavy stars at the centre the excess can be more than their motion could repay. So a
    // merger books it as dissipation, or else the tightest binary's orbit takes it up, unless that
    // would halve the binding energy. Only otherwise do the products owe it.
    const bool settled = result.outcome == EncounterOutcome::merger ||
                         (binary != nullptr && excess > binary->energy() / 2);
    if (result.outcome == EncounterOutcome::merger) event.energy -= excess;
    for (int k = 0; k < result.count; ++k) {
      const Index object = k == 0 ? i : first + k - 1;
      if (!settled) objects(object, owed_energy) = excess / total_mass;
      if (!settled || result.outcome == EncounterOutcome::merger ||
          binary != &result.products[k].system)
        continue;
      binary->semi_major_axis /= 1 - excess / binary->energy();
      objects.set_system(object, event.binary = *binary, objects(object, link) - 1);
    }
    record(slot, event);
  }
};

}  // namespace ergodyn::detail::cluster

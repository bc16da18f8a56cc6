// The evolution of one single star or binary over one step of a cluster, in solar units, Myr and
// km/s. The rules are stated under "Binaries and collisions" in docs/models/stellar-evolution.md.
//
// A star keeps its state between the ages that its model names (StellarState::next_age). The two
// stars of a binary go through those ages in the order of time, and gravitational waves shrink the
// orbit in between. So every supernova and every contact is found, however long the step is.
// Single stars skip the ages that lie within one step.
#pragma once

#include <ergodyn/models/cluster/event.hpp>
#include <ergodyn/models/cluster/stellar/detail/binary_orbit.hpp>
#include <ergodyn/models/cluster/stellar/detail/star_record.hpp>
#include <ergodyn/models/cluster/stellar/detail/structure.hpp>

namespace ergodyn::detail::cluster {

/// A star while it is being evolved.
struct EvolvingStar : StarRecord {
  double radius = 0;
  Index id = 0;
  Vector3 velocity{};  ///< what kicks have added in this step to its motion, or to its binary's

  KOKKOS_FUNCTION bool exists() const { return mass > 0; }

  /// Makes it a remnant at `time`.
  KOKKOS_FUNCTION void become_remnant(StellarType remnant, double remnant_mass, double time) {
    type = remnant;
    mass = type == StellarType::no_remnant ? 0 : remnant_mass;
    radius = stellar::remnant_radius(type, mass);
    core_mass = luminosity = 0;
    death = time;
    next_age = never;
  }
};

/// A supernova, merger or common envelope, as a kernel records it.
struct StellarEvent {
  ClusterEvent::Kind kind;
  StellarChange change;
  Array<Index, 2> ids;     ///< −1 where there is no star
  double semi_major_axis;  ///< of the binary after the event, or 0 if there is none
  double eccentricity;
  double radius;  ///< in the cluster; the caller fills this in
};

/// No system has more events in a step: two collisions, two envelopes, two supernovae and a merger.
inline constexpr int max_events_per_system = 7;

/// Whether a model's state for a star of the given age can be used.
KOKKOS_INLINE_FUNCTION bool is_valid(const StellarState& state, double age) {
  if (state.type == StellarType::no_remnant) return true;
  if (!(state.mass > 0 && state.kick >= 0 && math::is_finite(state.mass + state.kick)))
    return false;
  return is_remnant(state.type) ||
         (state.radius >= 0 && state.luminosity >= 0 && state.core_mass >= 0 &&
          math::is_finite(state.radius + state.luminosity) && state.next_age > age);
}

/// Evolves the stars `stars[0]` and, if it exists, `stars[1]`.
/// @tparam Model a StellarModel
/// @tparam Draws has `block()`
/// @tparam Log is called with each StellarEvent
template <class Model, class Draws, class Log>
struct SystemEvolution {
  /// αλ, the efficiency with which a shrinking orbit ejects a common envelope.
  static constexpr double envelope_efficiency = 0.5;
  /// A stripped core below this mass does not ignite its helium, and is a white dwarf.
  static constexpr double min_helium_star_mass = 0.5;

  const Model& model;
  Draws draws;
  Log log;
  double time;  ///< which the system has reached
  Array<EvolvingStar, 2> stars{};
  double semi_major_axis = 0;  ///< 0 unless the two stars are bound
  double eccentricity = 0;
  Index invalid_star = -1;  ///< the id of a star for which the model gave an invalid state

  KOKKOS_FUNCTION bool is_binary() const { return semi_major_axis > 0; }
  KOKKOS_FUNCTION StarSystem binary() const {
    return {{stars[0].mass, stars[0].radius, stars[0].id},
            {stars[1].mass, stars[1].radius, stars[1].id},
            semi_major_axis,
            eccentricity};
  }

  /// Advances to the time `end`.
  KOKKOS_FUNCTION void advance(double end) {
    while (invalid_star < 0) {
      if (is_binary() && overflows(binary())) {
        resolve_overflow(StellarOutcome::contact);
        continue;
      }
      for (int j = 0; j < 2 && !is_binary(); ++j) skip_ahead(stars[j], end);
      const int k = next_update(1) < next_update(0) ? 1 : 0;
      const double next = math::max(time, math::min(next_update(k), end));
      if (is_binary() && next > time) {
        StarSystem orbit = binary();
        const double duration = inspiral(orbit, next - time);
        semi_major_axis = orbit.semi_major_axis;
        eccentricity = orbit.eccentricity;
        if (duration < next - time || overflows(orbit)) {
          time += duration;
          resolve_overflow(StellarOutcome::inspiral);
          continue;
        }
      }
      time = next;
      if (next_update(k) > end) return;
      update(k);
    }
  }

  /// Merges `lost` into star k, which keeps its id.
  KOKKOS_FUNCTION void merge(int k, const EvolvingStar& lost, StellarOutcome cause) {
    EvolvingStar& star = stars[k];
    StellarEvent event = event_of(ClusterEvent::merger, star, lost);
    const double total = star.mass + lost.mass;
    if (!is_remnant(star.type) && !is_remnant(lost.type)) {
      merge_living(star, lost);
    } else if (!is_remnant(star.type) || !is_remnant(lost.type)) {
      // The remnant destroys the other star, and keeps none of its mass.
      if (is_remnant(lost.type)) static_cast<StarRecord&>(star) = lost;
      star.radius = stellar::remnant_radius(star.type, star.mass);
    } else if (star.type == StellarType::white_dwarf && lost.type == StellarType::white_dwarf) {
      star.become_remnant(total < stellar::max_white_dwarf_mass ? StellarType::white_dwarf
                                                                : StellarType::no_remnant,
                          total, time);
    } else if (star.type == StellarType::black_hole && lost.type == StellarType::black_hole) {
      // Fits for holes without spin: the radiated energy from Berti and others, "Inspiral, merger
      // and ringdown of unequal mass black hole binaries", and the recoil from González and others,
      // "Maximum kick from nonspinning black-hole binary inspiral".
      const double eta = star.mass * lost.mass / (total * total);
      const RandomBlock bits = draws.block();
      event.change.kick =
          1.2e4 * eta * eta * math::abs(star.mass - lost.mass) / total * (1 - 0.93 * eta);
      star.velocity = plus_times(star.velocity, event.change.kick,
                                 few_body::random_direction(bits[0], bits[1]));
      star.become_remnant(StellarType::black_hole, total * (1 - eta * (0.0572 + 0.498 * eta)),
                          time);
    } else {
      const bool hole = total > stellar::max_neutron_star_mass ||
                        star.type == StellarType::black_hole ||
                        lost.type == StellarType::black_hole;
      star.become_remnant(hole ? StellarType::black_hole : StellarType::neutron_star, total, time);
    }
    star.collided_with = -1;
    record(event, star, cause);
  }

 private:
  KOKKOS_FUNCTION double next_update(int k) const {
    return stars[k].exists() ? stars[k].next_update() : never;
  }

  /// A single star has no companion to meet on its way, so it goes straight to the time `end`, or
  /// to its last living state if that is sooner.
  KOKKOS_FUNCTION void skip_ahead(EvolvingStar& star, double end) const {
    if (!star.exists() || star.next_update() >= end) return;
    const double last_age = ::nextafter(model.lifetime(star.initial_mass), 0.0);
    // Just short of `end`, so that rounding cannot put the update beyond it.
    star.next_age = math::max(star.next_age, math::min(last_age, (end - star.birth) * (1 - 1e-14)));
  }

  /// The model's state of a star at its `next_age`. An invalid state stops the evolution.
  KOKKOS_FUNCTION StellarState next_state(const EvolvingStar& star) {
    const StellarState state = model(star.initial_mass, star.next_age);
    if (is_valid(state, star.next_age)) return state;
    invalid_star = star.id;
    return {star.type, star.mass, star.radius, star.luminosity, star.core_mass, 0, never};
  }

  /// Gives a star the state of a living star. A stripped core follows only the track's clock and,
  /// if that falls below its own, the track's mass.
  KOKKOS_FUNCTION static void follow(EvolvingStar& star, const StellarState& state) {
    star.mass = math::min(star.mass, state.mass);
    star.next_age = state.next_age;
    if (star.type == StellarType::helium_star && state.type != StellarType::helium_star) return;
    star.type = state.type;
    star.radius = state.radius;
    star.luminosity = state.luminosity;
    star.core_mass = math::min(star.mass, state.core_mass);
  }

  /// Takes star k to its next state.
  KOKKOS_FUNCTION void update(int k) {
    EvolvingStar& star = stars[k];
    const StellarState state = next_state(star);
    if (is_remnant(state.type) && state.type != StellarType::white_dwarf) return explode(k, state);
    const double mass_before = stars[0].mass + stars[1].mass;
    if (state.type == StellarType::white_dwarf) {
      star.become_remnant(state.type, math::min(star.mass, state.mass), time);
    } else {
      follow(star, state);
    }
    // A slow wind keeps a M and the eccentricity constant.
    semi_major_axis *= mass_before / (stars[0].mass + stars[1].mass);
  }

  KOKKOS_FUNCTION void explode(int k, const StellarState& remnant) {
    EvolvingStar& star = stars[k];
    StellarEvent event =
        event_of(ClusterEvent::supernova, star, is_binary() ? stars[1 - k] : EvolvingStar{});
    const StarSystem before = binary();
    // A stripped core can be too light for the black hole of its track.
    const bool too_light =
        remnant.type == StellarType::black_hole &&
        star.mass < math::min(remnant.mass, double{stellar::max_neutron_star_mass});
    star.become_remnant(too_light ? StellarType::neutron_star : remnant.type,
                        math::min(star.mass, remnant.mass), time);
    const Array<double, 2> xy = normals_from_bits(draws.block());
    const Vector3 kick = times(star.exists() ? remnant.kick : 0,
                               Vector3{xy[0], xy[1], normals_from_bits(draws.block())[0]});
    event.change.kick = few_body::norm(kick);
    if (!is_binary()) {
      star.velocity = star.velocity + kick;
      return record(event, star, StellarOutcome::single);
    }
    const ExplodedBinary after = explode_in_binary(before, k, star.mass, kick, draws.block());
    for (int j = 0; j < 2; ++j) stars[j].velocity = stars[j].velocity + after.velocities[j];
    semi_major_axis = after.semi_major_axis;
    eccentricity = after.eccentricity;
    record(event, star, after.bound ? StellarOutcome::bound : StellarOutcome::disrupted);
  }

  /// The first age at which a star has left the main sequence, by bisection. It is a living age.
  KOKKOS_FUNCTION double main_sequence_end(double initial_mass) const {
    constexpr int halvings = 20;
    double low = 0;
    double high = ::nextafter(model.lifetime(initial_mass), 0.0);
    for (int k = 0; k < halvings; ++k) {
      const double middle = (low + high) / 2;
      (model(initial_mass, middle).type == StellarType::main_sequence ? low : high) = middle;
    }
    return high;
  }

  /// The product of two living stars is on the track of the sum of their initial masses. If either
  /// has left the main sequence, the product is just leaving it. Otherwise the two mix, and the
  /// product has burnt the same part of its hydrogen as they had together.
  KOKKOS_FUNCTION void merge_living(EvolvingStar& star, const EvolvingStar& lost) {
    const auto burnt_mass = [&](const EvolvingStar& part) {
      return part.mass * (time - part.birth) / model.lifetime(part.initial_mass);
    };
    const bool mix =
        star.type == StellarType::main_sequence && lost.type == StellarType::main_sequence;
    const double share =
        mix ? math::min(1.0, (burnt_mass(star) + burnt_mass(lost)) / (star.mass + lost.mass)) : 1;
    star.initial_mass += lost.initial_mass;
    star.mass += lost.mass;
    star.type = StellarType::main_sequence;
    star.next_age = share * main_sequence_end(star.initial_mass);
    star.birth = time - star.next_age;
    star.death = star.birth + model.lifetime(star.initial_mass);
    const StellarState state = next_state(star);
    if (!is_remnant(state.type)) follow(star, state);
  }

  /// A star fills its Roche lobe. A giant may lose its envelope; otherwise the two stars merge.
  KOKKOS_FUNCTION void resolve_overflow(StellarOutcome cause) {
    const StarSystem orbit = binary();
    const int donor = int{contact_separation(orbit.second, orbit.first) >
                          contact_separation(orbit.first, orbit.second)};
    if (stars[donor].type == StellarType::giant && stars[donor].core_mass > 0 &&
        eject_envelope(donor))
      return;
    const int heavier = stars[1].mass > stars[0].mass ? 1 : 0;
    const EvolvingStar lost = stars[1 - heavier];
    stars[1 - heavier].mass = semi_major_axis = eccentricity = 0;
    merge(heavier, lost, cause);
  }

  /// The energy formalism of Webbink, "Double white dwarfs as progenitors of R Coronae Borealis
  /// stars and type I supernovae". Returns false, and changes nothing, if the giant's core and its
  /// companion would not fit within their Roche lobes.
  KOKKOS_FUNCTION bool eject_envelope(int donor) {
    const EvolvingStar& giant = stars[donor];
    const EvolvingStar& companion = stars[1 - donor];
    EvolvingStar core = giant;
    if (giant.core_mass < min_helium_star_mass) {
      core.become_remnant(StellarType::white_dwarf, giant.core_mass, time);
    } else {
      const Array<double, 2> structure = stellar::helium_star_structure(giant.core_mass);
      core.type = StellarType::helium_star;
      core.mass = giant.core_mass;
      core.core_mass = 0;
      core.radius = structure[0];
      core.luminosity = structure[1];
    }
    const double binding =
        giant.mass * companion.mass / (2 * semi_major_axis) +
        giant.mass * (giant.mass - core.mass) / (envelope_efficiency * giant.radius);
    const double separation = core.mass * companion.mass / (2 * binding);
    if (overflows({{core.mass, core.radius}, {companion.mass, companion.radius}, separation}))
      return false;
    const StellarEvent event = event_of(ClusterEvent::common_envelope, giant, companion);
    stars[donor] = core;
    semi_major_axis = separation;
    eccentricity = 0;
    record(event, core, StellarOutcome::bound);
    return true;
  }

  /// The part of an event that is known before it.
  KOKKOS_FUNCTION StellarEvent event_of(ClusterEvent::Kind kind, const EvolvingStar& a,
                                        const EvolvingStar& b) const {
    return {kind,
            StellarChange{.time = time, .types = {a.type, b.type}, .masses = {a.mass, b.mass}},
            {a.id, b.exists() ? b.id : -1},
            0,
            0,
            0};
  }

  KOKKOS_FUNCTION void record(StellarEvent event, const EvolvingStar& product,
                              StellarOutcome outcome) const {
    event.change.outcome = outcome;
    event.change.types[2] = product.type;
    event.change.masses[2] = product.mass;
    event.semi_major_axis = outcome == StellarOutcome::bound ? semi_major_axis : 0;
    event.eccentricity = outcome == StellarOutcome::bound ? eccentricity : 0;
    log(event);
  }
};

}  // namespace ergodyn::detail::cluster

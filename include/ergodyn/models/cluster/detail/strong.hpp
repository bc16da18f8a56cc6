// Collisions, new binaries, and the beginnings and ends of encounters, in the quads that are
// marked. Each has an event and a meeting for each of its objects.
//
// While an encounter lasts, its stars are one object of the cluster. Moving mass between shells, or
// into one, changes the potential energy a little; the objects that come of it owe that.
#pragma once

#include <ergodyn/models/cluster/detail/relax.hpp>
#include <ergodyn/models/cluster/event.hpp>

namespace ergodyn::detail::cluster {

struct Stage {
  Objects objects;  ///< with the meetings of this step
  Potential potential;
  const Zone* zones;
  int width;
  const Index* quads;
  ClusterEvent* events;
  Counts* counts;

  /// Its share of the cluster's energy, to first order in the mass that is moved.
  KOKKOS_FUNCTION double worth(Index i, double phi) const {
    const double m = objects.real(i, mass);
    return m * ((objects.speed_squared(i) + m / objects.real(i, radius)) / 2 + phi -
                objects.real(i, owed)) +
           objects.internal_energy(i);
  }
  KOKKOS_FUNCTION double worth(Index i) const { return worth(i, potential.knots[i + 1].phi); }

  /// What the first is to be worth when the second has joined it. The last term is of second order.
  KOKKOS_FUNCTION double worth_of_pair(Index i) const {
    const double moved = objects.real(i + 1, mass);
    return worth(i) + worth(i + 1) +
           moved * moved * (potential.knots[i + 1].u - potential.knots[i + 2].u) / 2;
  }

  KOKKOS_FUNCTION void set_system(Index i, const StarSystem& system) const {
    objects.set_system(i, system, system.is_binary() ? fetch_add(&counts->binaries, 1) : 0);
  }
};

template <class Generator>
struct Begin : Stage {
  const Array<Mark, 2>* marks;
  const Meeting* earlier;
  Dice<Generator> dice;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Index q = quads[task / 2];
    const Mark mark = marks[q][static_cast<int>(task % 2)];
    const Index first = q * quad + 2 * (task % 2);
    for (Index k = 0; k < 2; ++k) {
      const Index slot = 2 * task + k;
      events[slot] = {};
      objects.meetings[slot] = {};
      if (fate_of(mark) != busy || first + k >= potential.objects) continue;
      int& own = objects.whole(first + k, link);
      if (own >= 0) continue;
      objects.meetings[slot] = earlier[-own - 1];
      own = -static_cast<int>(slot) - 1;
    }
    if (fate_of(mark) == meets) meet(first, mark, 2 * task);
    if (fate_of(mark) == forms) form(first, mark, 2 * task);
    if (fate_of(mark) == trapped) bind_centre();
  }

  /// The first takes the mass and the momentum of both. Returns the second's velocity from it.
  KOKKOS_FUNCTION Vector3 join(Index i, Mark mark) const {
    const double both = objects.real(i, mass) + objects.real(i + 1, mass);
    const Vector3 w = difference(turned(objects.velocity(i + 1), mark), objects.velocity(i));
    const Vector3 centre = plus_times(objects.velocity(i), objects.real(i + 1, mass) / both, w);
    objects.set_velocity(i, centre);
    objects.real(i, mass) = both;
    objects.real(i + 1, mass) = 0;
    const double along = objects.real(i, tangential);
    if (!(along > 0)) return w;
    return {(w[0] * centre[0] + w[1] * centre[1]) / along,
            (w[1] * centre[0] - w[0] * centre[1]) / along, w[2]};
  }

  KOKKOS_FUNCTION void meet(Index i, Mark mark, Index slot) const {
    const double before = worth_of_pair(i);
    const StarSystem a = objects.system(i);
    const StarSystem b = objects.system(i + 1);
    const Vector3 w = join(i, mark);
    if (a.is_binary() || b.is_binary()) {
      auto draws = dice.of(objects.whole(i, id), to_meet);
      const double widest = impact_for(Objects::size_of(a) + Objects::size_of(b),
                                       a.mass() + b.mass(), few_body::norm(w));
      const double impact = widest * math::sqrt(draws.uniform());
      objects.meetings[slot] = {approach(a, b, w, impact, draws), a, b, w};
      objects.real(i, size) = 0;
      objects.whole(i, link) = -static_cast<int>(slot) - 1;
    } else {
      set_system(i, {merged(a.first, b.first)});
      events[slot] = {ClusterEvent::collision, EncounterOutcome::merger, 0,
                      objects.real(i, radius), stars_of(a, b),           {},
                      before - worth(i)};
      return;
    }
    objects.real(i, owed) += (worth(i) - before) / objects.real(i, mass);
  }

  /// Two single stars become their binary. If there is one already, it shrinks and sets the other
  /// object free, as in a triple.
  KOKKOS_FUNCTION void bind_centre() const {
    double energy = -objects.real(0, mass) * objects.real(1, mass) / objects.real(1, radius);
    for (int i = 0; i < 2; ++i)
      energy += objects.real(i, mass) * (objects.speed_squared(i) / 2 - objects.real(i, owed));
    energy = math::min(energy, -birth * zones[0].temperature);
    const StarSystem a = objects.system(0);
    const StarSystem b = objects.system(1);
    ClusterEvent& event = events[0] = {ClusterEvent::formation, EncounterOutcome::unresolved, 0,
                                       objects.real(1, radius), stars_of(a, b)};
    if (a.is_binary() || b.is_binary()) {
      const int tighter = b.energy() < a.energy() ? 1 : 0;
      event.kind = a.is_binary() && b.is_binary() ? ClusterEvent::binary_binary
                                                  : ClusterEvent::binary_single;
      event.outcome = EncounterOutcome::triple;
      event.binary = objects.system(tighter);
      event.binary.semi_major_axis /= 1 + energy / event.binary.energy();
      objects.set_system(tighter, event.binary, objects.whole(tighter, link) - 1);
      const double debt =
          a.mass() * objects.real(0, owed) + b.mass() * objects.real(1, owed) + energy;
      objects.real(0, owed) = objects.real(1, owed) = debt / (a.mass() + b.mass());
      return;
    }
    const double before = worth_of_pair(0);
    event.binary = {a.first, b.first, -a.mass() * b.mass() / (2 * energy),
                    math::sqrt(dice.of(a.first.id, to_form).uniform())};
    if (event.binary.is_degenerate())
      event = {ClusterEvent::collision,
               EncounterOutcome::merger,
               0,
               event.radius,
               event.stars,
               {},
               energy};
    join(0, 0);
    set_system(0, event.binary.is_binary() ? event.binary : StarSystem{merged(a.first, b.first)});
    objects.set_velocity(0, {});
    objects.real(0, owed) += (worth(0) + event.energy - before) / objects.real(0, mass);
  }

  KOKKOS_FUNCTION void form(Index i, Mark mark, Index slot) const {
    const RandomBlock bits = dice.of(objects.whole(i, id), to_form).block();
    StarSystem binary{objects.system(i).first, objects.system(i + 1).first};
    const double binding = birth * zones[i / width].temperature;
    const double reduced = binary.first.mass * binary.second.mass / binary.mass();
    binary.semi_major_axis = reduced * binary.mass() / (2 * binding);
    binary.eccentricity = math::sqrt(unit(bits[0]));
    if (binary.is_degenerate()) return;

    const double before = worth_of_pair(i) + worth(i + 2);
    const double freed = binding + reduced * squared(join(i, mark)) / 2;
    set_system(i, binary);
    const double share = objects.real(i + 2, mass) / (binary.mass() + objects.real(i + 2, mass));
    const Vector3 w = difference(turned(objects.velocity(i + 2), bits[1]), objects.velocity(i));
    const Vector3 centre = plus_times(objects.velocity(i), share, w);
    const Vector3 recoil = times(math::sqrt(squared(w) + 2 * freed / (share * binary.mass())),
                                 few_body::any_direction(bits[2], bits[3]));
    objects.set_velocity(i, plus_times(centre, -share, recoil));
    objects.set_velocity(i + 2, plus_times(centre, 1 - share, recoil));
    objects.real(i, owed) += (worth(i) + worth(i + 2) - before) / binary.mass();
    events[slot] = {ClusterEvent::formation,
                    EncounterOutcome::unresolved,
                    0,
                    objects.real(i, radius),
                    stars_of(binary, objects.system(i + 2)),
                    binary};
  }
};

/// Puts the products of each encounter that is over at its radius.
struct End : Stage {
  EncounterAccuracy accuracy;

  /// A binary of under kT/4 would meet at every step, and has no hope.
  KOKKOS_FUNCTION static void break_soft(Scattering& left, double temperature) {
    for (int k = 0; k < left.count; ++k) {
      EncounterProduct& product = left.products[k];
      if (!product.system.is_binary() || -product.system.energy() > temperature / 4) continue;
      left.products[left.count++] = {{product.system.second}, product.velocity};
      product.system = {product.system.first};
      if (left.outcome < EncounterOutcome::ionisation) left.outcome = EncounterOutcome::ionisation;
    }
  }

  KOKKOS_FUNCTION void operator()(Index slot) const {
    const Meeting& meeting = objects.meetings[slot];
    if (meeting.encounter.count == 0 || meeting.encounter.over == 0) return;
    const Index i = quads[slot / quad] * quad + slot % quad;
    Scattering left = scattering_of(meeting.encounter, accuracy);
    const bool undone = left.outcome == EncounterOutcome::unresolved;
    if (undone) {
      const double share = meeting.first.mass() / objects.real(i, mass);
      left.count = 2;
      left.products = {EncounterProduct{meeting.first, times(share - 1, meeting.velocity)},
                       EncounterProduct{meeting.second, times(share, meeting.velocity)}};
    }
    break_soft(left, zones[i / width].temperature);
    // A triple is broken, and its binary shrinks to pay for that.
    StarSystem* const binary = left.tightest();
    if (binary != nullptr) binary->semi_major_axis /= 1 + left.outer_energy / binary->energy();
    ClusterEvent& event = events[slot] = {
        meeting.encounter.pairs == 2 ? ClusterEvent::binary_binary : ClusterEvent::binary_single,
        left.outcome,
        0,
        objects.real(i, radius),
        stars_of(meeting.first, meeting.second),
        binary != nullptr ? *binary : StarSystem{},
        undone ? 0 : meeting.encounter.heat};

    const double phi = potential.knots[i + 1].phi;
    const double total = objects.real(i, mass);
    const Vector3 centre = objects.velocity(i);
    double debt = event.energy - worth(i);
    const Index more = potential.objects + fetch_add(&counts->added, left.count - 1) - 1;
    for (int k = 0; k < left.count; ++k) {
      const Index place = k == 0 ? i : more + k;
      set_system(place, left.products[k].system);
      objects.set_velocity(place, centre + left.products[k].velocity);
      objects.real(place, radius) = event.radius;
      objects.real(place, owed) = 0;
      debt += worth(place, phi);
    }
    // It may be much for heavy stars at the centre, and then only their own orbit can bear it.
    const bool absorbs = left.outcome == EncounterOutcome::merger ||
                         (binary != nullptr && debt > binary->energy() / 2);
    if (left.outcome == EncounterOutcome::merger) event.energy -= debt;
    for (int k = 0; k < left.count; ++k) {
      const Index place = k == 0 ? i : more + k;
      if (!absorbs) objects.real(place, owed) = debt / total;
      if (!absorbs || left.outcome == EncounterOutcome::merger ||
          binary != &left.products[k].system)
        continue;
      binary->semi_major_axis /= 1 - debt / binary->energy();
      objects.set_system(place, event.binary = *binary, objects.whole(place, link) - 1);
    }
  }
};

/// The escapers, after the correction.
struct Escape {
  Objects objects;
  Index first;
  ClusterEvent* events;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index i = first + k;
    const int own = objects.whole(i, link);
    const StarSystem system = own < 0 ? objects.meetings[-own - 1].first : objects.system(i);
    events[k] = {ClusterEvent::escape,
                 EncounterOutcome::unresolved,
                 0,
                 objects.real(i, radius),
                 stars_of(system, own < 0 ? objects.meetings[-own - 1].second : StarSystem{}),
                 own > 0 ? system : StarSystem{},
                 objects.internal_energy(i) - objects.real(i, mass) * objects.real(i, owed)};
  }
};

}  // namespace ergodyn::detail::cluster

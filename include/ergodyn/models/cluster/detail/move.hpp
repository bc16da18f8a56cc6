// Moves each object to a new place on its orbit, and corrects its energy for the change that all
// those moves make in the potential.
//
// Its kinetic energy changes by the mean of the work in the old potential and in the new one, each
// less its own shell (Stodółkiewicz, "Dynamical evolution of globular clusters. I"). Over all
// objects that is exactly what the potential energy loses, so nothing needs to be rescaled.
//
// A spherical potential keeps angular momenta, so the radial motion takes the whole change, and
// owes what it lacks. Scaling the whole velocity, as is usual, relaxes a small cluster falsely.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/models/cluster/detail/orbit.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn::detail::cluster {

/// What random numbers are for.
enum Purpose : int { to_start, to_pair, to_relax, to_meet, to_form, to_move };

/// Of those that it has had from the start of the step, or that an encounter has added.
KOKKOS_FORCEINLINE_FUNCTION Orbit orbit_of(const Objects& objects, const Potential& potential,
                                           Index i) {
  const double u = 1 / objects.real(i, radius);
  const double others =
      math::fma(objects.real(i, mass), u,
                i < potential.objects ? potential.knots[i + 1].phi : potential.at(u));
  const double j = objects.real(i, radius) * objects.real(i, tangential);
  return {potential, objects.real(i, mass), u, objects.speed_squared(i) / 2 + others, j * j};
}

/// A call takes so many objects. It leaves their turning points in the transits.
template <int Lanes>
struct Bisect {
  Objects objects;
  Potential potential;
  Index count;
  Transit* transits;

  KOKKOS_FUNCTION void operator()(Index task) const {
    Array<Orbit, Lanes> orbits;
    for (int k = 0; k < Lanes; ++k)
      orbits[k] = orbit_of(objects, potential, math::min(task * Lanes + k, count - 1));
    const auto turns = Orbit::turning_points(orbits, Lanes == 1 && count > 1 << 21 ? 1024 : 1);
    for (int k = 0; k < Lanes && task * Lanes + k < count; ++k) {
      transits[task * Lanes + k].across = turns[k][0];
      transits[task * Lanes + k].from = turns[k][1];
    }
  }
};

template <class Generator>
struct Move {
  Objects objects;
  Potential potential;
  Dice<Generator> dice;
  double tidal;  ///< the u of the boundary
  Departures out;
  Counts* counts;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Orbit orbit = orbit_of(objects, potential, i);
    const Array<double, 2> turns{out.transits[i].across, out.transits[i].from};
    const double kinetic = objects.speed_squared(i) / 2;
    const double before = orbit.energy - kinetic;
    Orbit::Place place{};
    if (orbit.mass == 0) {
      fetch_add(&counts->absorbed, 1);
      place.radius = absorbed_key;
    } else if (orbit.energy >= 0 || turns[1] <= math::max(tidal, 1e-8 * potential.median())) {
      fetch_add(&counts->escaped, 1);
      place.radius = escaper_key(objects.whole(i, id));
    } else {
      auto draws = dice.of(objects.whole(i, id), to_move);
      place = orbit.place(turns, draws);
      if (place.radius == 0) place = {objects.real(i, radius), objects.real(i, radial) > 0, before};
    }
    const double across = objects.real(i, tangential) * (objects.real(i, radius) / place.radius);
    out.send(i, place.radius,
             {orbit.mass, objects.real(i, size), place.outward ? across : -across, orbit.own,
              kinetic - objects.real(i, owed) + (before - place.others) / 2, objects.whole(i, id),
              objects.whole(i, link)});
  }
};

struct Arrive {
  Objects objects;
  Departures sorted;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Transit transit = sorted.transits[sorted.order[i]];
    objects.real(i, mass) = transit.mass;
    objects.real(i, radius) = sorted.keys[i];
    objects.real(i, radial) = transit.across;
    objects.real(i, tangential) = transit.from;
    objects.real(i, size) = transit.size;
    objects.real(i, owed) = transit.energy;
    objects.whole(i, id) = transit.id;
    objects.whole(i, link) = transit.link;
  }
};

/// For the escapers too, who come after the rest, and are left with their radius as it was, and
/// with less their energy owed.
struct Correct {
  Objects objects;
  Potential potential;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const bool stays = i < potential.objects;
    const Knot here = stays ? potential.knots[i + 1] : Knot{};
    const double from = objects.real(i, tangential);
    const double kinetic =
        objects.real(i, owed) + math::fma(objects.real(i, mass), math::min(from, here.u) - here.u,
                                          potential.at(from) - here.phi) /
                                    2;
    const double across = objects.real(i, radial);
    const double left = math::fma(-across / 2, across, kinetic);
    const double paid = stays ? math::max(left, 0.0) : 0;
    objects.real(i, radial) = ::copysign(math::sqrt(2 * paid), across);
    objects.real(i, tangential) = math::abs(across);
    objects.real(i, owed) = paid - left;
    if (!stays) objects.real(i, radius) = 1 / from;
  }
};

}  // namespace ergodyn::detail::cluster

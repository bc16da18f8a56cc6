// Moves each object to a new place on its orbit, and corrects its energy for the change that all
// those moves make in the potential.
//
// Its kinetic energy changes by the mean of the work in the old potential and in the new one, each
// less its own shell (Stodółkiewicz, "Dynamical evolution of globular clusters. I"). Over all
// objects that is exactly what the potential energy loses, so nothing needs to be rescaled.
#pragma once

#include <ergodyn/models/cluster/objects.hpp>
#include <ergodyn/models/cluster/orbit.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn::detail::cluster {

/// What random numbers are for.
enum Purpose : int { to_start, to_pair, to_relax, to_meet, to_form, to_move };

template <class Generator>
struct Move {
  Objects objects;
  Potential potential;
  Dice<Generator> dice;
  double tidal;  ///< the u of the boundary
  Departures out;
  Counts* counts;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Transit transit{objects.real(i, mass), objects.real(i, size), 0, 1 / objects.real(i, radius), 0,
                    objects.whole(i, id),  objects.whole(i, link)};
    if (transit.mass == 0) {
      Kokkos::atomic_increment(&counts->absorbed);
      return out.send(i, absorbed_key, transit);
    }
    const double before =
        math::fma(transit.mass, transit.from,
                  i < potential.objects ? potential.knots[i + 1].phi : potential.at(transit.from));
    const double kinetic = objects.speed_squared(i) / 2;
    const double j = objects.real(i, radius) * objects.real(i, tangential);
    const Orbit orbit{potential, transit.mass, transit.from, kinetic + before, j * j};
    const Array<double, 2> turns = orbit.turning_points();
    Orbit::Place place{};
    if (orbit.energy >= 0 || turns[1] <= math::max(tidal, 1e-8 * potential.median())) {
      Kokkos::atomic_increment(&counts->escaped);
      place.radius = escaper_key(transit.id);
    } else {
      auto draws = dice.of(transit.id, to_move);
      place = orbit.place(turns, draws);
      if (place.radius == 0)
        place = {objects.real(i, radius),
                 kinetic > 0 ? objects.real(i, radial) / math::sqrt(2 * kinetic) : 0, before};
    }
    transit.cosine = place.cosine;
    transit.energy = kinetic - objects.real(i, owed) + (before - place.others) / 2;
    out.send(i, place.radius, transit);
  }
};

struct Arrive {
  Objects objects;
  Departures sorted;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Transit transit = sorted.transits[sorted.order[i]];
    objects.real(i, mass) = transit.mass;
    objects.real(i, radius) = sorted.keys[i];
    objects.real(i, radial) = transit.cosine;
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
    const double paid = stays ? math::max(kinetic, 0.0) : 0;
    const double cosine = objects.real(i, radial);
    objects.real(i, radial) = cosine * math::sqrt(2 * paid);
    objects.real(i, tangential) =
        math::sqrt(2 * paid * math::max(0.0, math::fma(-cosine, cosine, 1.0)));
    objects.real(i, owed) = paid - kinetic;
    if (!stays) objects.real(i, radius) = 1 / from;
  }
};

}  // namespace ergodyn::detail::cluster

// Each object meets its neighbour in radius: in one deflection that stands for all the weak
// encounters of a step, or now and then in a strong one, which is only marked here.
#pragma once

#include <ergodyn/engines/few_body/approach.hpp>
#include <ergodyn/models/cluster/move.hpp>
#include <ergodyn/models/cluster/zones.hpp>

namespace ergodyn::detail::cluster {

/// Of a pair. Its two last bits are a Fate, and the rest the angle between the tangential motions.
using Mark = std::uint32_t;
enum Fate : Mark { relaxed, busy, meets, forms };

/// Two pairs, the first three of which may make a binary.
inline constexpr int quad = 4;

/// In the frame of an object whose tangential motion is at that angle to its own.
KOKKOS_FORCEINLINE_FUNCTION Vector3 turned(const Vector3& v, Mark angle) {
  const auto phase = math::sincos(2 * math::pi * unit(angle | 3U));
  return {phase.cos * v[0], phase.sin * v[0], v[2]};
}

template <class Generator>
struct Relax {
  Objects objects;
  int count;
  Dice<Generator> dice;
  const Zone* zones;
  int width;
  double dt;
  double coulomb;  ///< ln Λ, or 0 for no relaxation
  bool encounters;
  bool formation;
  Array<Mark, 2>* marks;

  KOKKOS_FUNCTION void operator()(Index q) const {
    Array<Mark, 2> found{};
    for (int pair = 0; pair < 2; ++pair) {
      const int i = static_cast<int>(q) * quad + 2 * pair;
      if (i >= count) break;
      found[pair] = objects.whole(i, link) < 0 || (i + 1 < count && objects.whole(i + 1, link) < 0)
                        ? busy
                        : relaxed;
      if (i + 1 < count && found[0] % 4 != forms)
        found[pair] = meet(i, found[pair], formation && pair == 0);
    }
    marks[q] = found;
  }

  /// Goodman and Hut, "Binary-single-star scattering. V", give 0.75 m⁵n³/σ⁹ lasting binaries in a
  /// unit of volume and time. The masses enter as in Heggie, "Binary evolution in stellar
  /// dynamics".
  KOKKOS_FUNCTION double chance_to_form(int i, const Zone& zone) const {
    if (i + 2 >= count ||
        (objects.whole(i, link) | objects.whole(i + 1, link) | objects.whole(i + 2, link)) != 0)
      return 0;
    const double m1 = objects.real(i, mass);
    const double m2 = objects.real(i + 1, mass);
    const double m3 = objects.real(i + 2, mass);
    const double t = zone.temperature * (1 + 0.92 / width);  // less the bias of a sample's T^-4.5
    const double both = m1 * m2 / t * (m1 * m2 / t);
    return 0.75 * quad * dt * zone.density * zone.density * both * both * m3 * m3 *
           math::sqrt(6 * m3 / ((m1 + m2) * (m1 + m2 + m3) * t));
  }

  KOKKOS_FUNCTION Mark meet(int i, Mark weak, bool may_form) const {
    const Zone& zone = zones[i / width];
    const RandomBlock bits = dice.of(objects.whole(i, id), to_relax).block();
    const Vector3 first = objects.velocity(i);
    const Vector3 second = turned(objects.velocity(i + 1), bits[0]);
    const Vector3 w = difference(second, first);
    const double speed = math::sqrt(squared(w));
    if (!(speed > 0)) return weak;
    const double slow = 1 / speed;
    const double both = objects.real(i, mass) + objects.real(i + 1, mass);

    const double luck = unit(bits[2], bits[3]);
    const double reach =
        encounters && weak != busy ? objects.real(i, size) + objects.real(i + 1, size) : 0;
    const double chance = zone.density * dt * math::pi * reach * (reach * speed + 2 * both * slow);
    if (luck < chance) return (bits[0] & ~3U) | meets;
    if (may_form && luck < chance + chance_to_form(i, zone)) return (bits[0] & ~3U) | forms;
    if (coulomb == 0) return weak;

    // Hénon, "The Monte Carlo method", gives θ². Taken as sin² θ it carries heat rightly up to a
    // right angle, which is all that mixing can do.
    const double sine2 = math::min(
        1.0, 8 * math::pi * coulomb * zone.density * dt * both * both * slow * slow * slow);
    const Vector3 change =
        plus_times(times(math::sqrt(1 - sine2) - 1, w), speed * math::sqrt(sine2),
                   few_body::square_to(times(slow, w), unit(bits[1])));
    const double share = objects.real(i, mass) / both;
    objects.set_velocity(i, plus_times(first, share - 1, change));
    objects.set_velocity(i + 1, plus_times(second, share, change));
    return weak;
  }
};

struct IsMarked {
  const Array<Mark, 2>* marks;
  KOKKOS_FUNCTION bool operator()(Index q) const { return (marks[q][0] | marks[q][1]) != 0; }
};

}  // namespace ergodyn::detail::cluster

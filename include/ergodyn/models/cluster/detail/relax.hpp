// Each object meets its neighbour in radius: in one deflection that stands for all the weak
// encounters of a step, or now and then in a strong one, which is only marked here.
#pragma once

#include <ergodyn/engines/few_body/approach.hpp>
#include <ergodyn/models/cluster/detail/move.hpp>
#include <ergodyn/models/cluster/detail/zones.hpp>

namespace ergodyn::detail::cluster {

/// Of a pair. Its three last bits are a Fate, and the rest the angle between the tangential
/// motions.
using Mark = std::uint32_t;
enum Fate : Mark { relaxed, busy, meets, forms, trapped };
KOKKOS_FORCEINLINE_FUNCTION Mark fate_of(Mark mark) { return mark & 7U; }

/// A new binary's least binding energy, in kT.
inline constexpr double birth = 5;

/// Two pairs, the first three of which may make a binary.
inline constexpr int quad = 4;

/// In the frame of an object whose tangential motion is at that angle to its own.
KOKKOS_FORCEINLINE_FUNCTION Vector3 turned(const Vector3& v, Mark angle) {
  const auto phase = math::sincos(2 * math::pi * unit(angle | 7U));
  return {phase.cos * v[0], phase.sin * v[0], v[2]};
}

template <class Generator>
struct Relax {
  Objects objects;
  Potential potential;
  Dice<Generator> dice;
  const Zone* zones;
  int width;
  double dt;
  double coulomb;  ///< ln Λ, or 0 for no relaxation
  bool encounters;
  bool formation;
  Array<Mark, 2>* marks;

  KOKKOS_FUNCTION void operator()(Index q) const {
    const int count = potential.objects;
    Array<Mark, 2> found{};
    for (int pair = 0; pair < 2; ++pair) {
      const int i = static_cast<int>(q) * quad + 2 * pair;
      if (i >= count) break;
      found[pair] = objects.whole(i, link) < 0 || (i + 1 < count && objects.whole(i + 1, link) < 0)
                        ? busy
                        : relaxed;
      if (i + 1 < count && fate_of(found[0]) != forms)
        found[pair] = meet(i, found[pair], formation && pair == 0);
    }
    marks[q] = found;
  }

  /// The density about a pair, and its square, without bias. Near the centre it narrows, so that
  /// the few stars there cannot collapse unseen.
  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> density(int i, int each_side) const {
    const int inner = math::max(0, i + 1 - each_side);
    const int outer =
        math::min(potential.objects, i + 2 + math::min(each_side, math::max(3, i + 1)));
    const double each = 1 / potential.volume(inner, outer);
    const double within = outer - inner - 1;
    return {within * each, within * (within - 1) * each * each};
  }

  /// Goodman and Hut, "Binary-single-star scattering. V", give 0.75 m⁵n³/σ⁹ lasting binaries in a
  /// unit of volume and time. The masses enter as in Heggie, "Binary evolution in stellar
  /// dynamics".
  KOKKOS_FUNCTION double chance_to_form(int i) const {
    if (i + 2 >= potential.objects ||
        (objects.whole(i, link) | objects.whole(i + 1, link) | objects.whole(i + 2, link)) != 0)
      return 0;
    const double m1 = objects.real(i, mass);
    const double m2 = objects.real(i + 1, mass);
    const double m3 = objects.real(i + 2, mass);
    const double t =
        zones[i / width].temperature * (1 + 0.92 / width);  // less the bias of a sample's T^-4.5
    const double both = m1 * m2 / t * (m1 * m2 / t);
    return 0.75 * quad * dt * density(i, 3)[1] * both * both * m3 * m3 *
           math::sqrt(6 * m3 / ((m1 + m2) * (m1 + m2 + m3) * t));
  }

  KOKKOS_FUNCTION Mark meet(int i, Mark weak, bool may_form) const {
    // Two shells that hold each other, well inside the rest, would shrink without end. They are a
    // binary.
    if (i == 0 && may_form && weak != busy && potential.knots[2].u > 4 * potential.knots[3].u &&
        objects.real(0, mass) * objects.real(1, mass) * potential.knots[2].u >
            2 * birth * zones[0].temperature &&
        objects.speed_squared(1) < 2 * objects.real(0, mass) * potential.knots[2].u +
                                       (potential.objects > 2 ? objects.speed_squared(2) : 0))
      return trapped;
    const double passing = density(i, width)[0] * dt;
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
    const double chance = passing * math::pi * reach * (reach * speed + 2 * both * slow);
    if (luck < chance) return (bits[0] & ~7U) | meets;
    if (may_form && luck < chance + chance_to_form(i)) return (bits[0] & ~7U) | forms;
    if (coulomb == 0) return weak;

    // Hénon, "The Monte Carlo method", gives θ². Taken as sin² θ it carries heat rightly up to a
    // right angle, which is all that mixing can do.
    const double sine2 =
        math::min(1.0, 8 * math::pi * coulomb * passing * both * both * slow * slow * slow);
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

// Two-body relaxation in a star cluster, after Hénon, "The Monte Carlo method". G = 1.
//
// The objects are sorted by radius and paired with their neighbours: (0, 1), (2, 3), and so on.
// Each pair gets one deflection that stands for all the weak encounters of a time step. With a
// small probability it has a strong encounter or forms a binary instead. Such a pair is only marked
// here, and strong_encounters.hpp deals with it.
//
// One thread handles a group of two pairs, because forming a binary takes three objects.
#pragma once

#include <ergodyn/engines/few_body/approach.hpp>
#include <ergodyn/models/cluster/detail/zones.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn::detail::cluster {

/// The number of objects in a group. The first three may form a binary.
inline constexpr int group_size = 4;

/// The binding energy of a binary that forms from three stars, in units of the local kT.
inline constexpr double new_binary_hardness = 5;

/// What is left to do for a pair after relaxation. The three lowest bits are a PairAction. For an
/// encounter or a formation, the others hold the random angle between the two tangential
/// velocities.
using PairMark = std::uint32_t;
inline constexpr PairMark action_mask = 7;
enum PairAction : PairMark {
  no_action,
  continue_encounter,  ///< one of the two objects, or both, is an encounter in progress
  start_encounter,     ///< the two collide, or start a few-body encounter
  form_binary,         ///< the two become a binary, and the next object takes up the energy
  bind_central_pair,   ///< the two innermost objects are bound to each other
};
KOKKOS_FORCEINLINE_FUNCTION PairMark action_of(PairMark mark) { return mark & action_mask; }

/// Rotates a velocity from Objects::velocity, which has no y component, about the radial direction
/// by the random angle in the upper bits of `angle`.
KOKKOS_FORCEINLINE_FUNCTION Vector3 rotated(const Vector3& v, PairMark angle) {
  const auto phase = math::sincos(2 * math::pi * uniform_from_bits(angle | action_mask));
  return {phase.cos * v[0], phase.sin * v[0], v[2]};
}

/// Kernel: relaxes or marks the two pairs of one group.
template <class Generator>
struct Relax {
  /// Objects on each side in the density that sets the rate of binary formation.
  static constexpr int formation_neighbours = 3;

  Objects objects;
  Potential potential;
  Dice<Generator> dice;
  const Zone* zones;
  int zone_width;
  double dt;
  double coulomb_logarithm;   ///< ln Λ, or 0 if relaxation is off
  bool encounters;            ///< whether strong encounters and collisions are on
  bool formation;             ///< whether binary formation is on
  Array<PairMark, 2>* marks;  ///< the result, for each group
  int* joins;                 ///< see Counters

  KOKKOS_FUNCTION void operator()(Index group) const {
    const int count = potential.objects;
    Array<PairMark, 2> result{};
    for (int pair = 0; pair < 2; ++pair) {
      const int i = static_cast<int>(group) * group_size + 2 * pair;
      if (i >= count) break;
      result[pair] = objects.is_encounter(i) || (i + 1 < count && objects.is_encounter(i + 1))
                         ? continue_encounter
                         : no_action;
      if (i + 1 < count && action_of(result[0]) != form_binary)
        result[pair] = interact(i, result[pair], formation && pair == 0);
      if (action_of(result[pair]) > continue_encounter) fetch_add(joins, 1);
    }
    marks[group] = result;
  }

  /// Unbiased estimates of the number density n and of n², from up to `each_side` objects on each
  /// side of the pair (i, i + 1). Near the centre the window narrows, so that the few stars there
  /// cannot collapse unseen.
  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> density(int i, int each_side) const {
    const int inner = math::max(0, i + 1 - each_side);
    const int outer =
        math::min(potential.objects, i + 2 + math::min(each_side, math::max(3, i + 1)));
    const double per_volume = 1 / potential.volume(inner, outer);
    const double inside = outer - inner - 1;
    return {inside * per_volume, inside * (inside - 1) * per_volume * per_volume};
  }

  /// The probability that the group starting at object i forms a binary in this step. It is 0
  /// unless the first three objects are single stars.
  ///
  /// Goodman and Hut, "Binary-single-star scattering. V", give 0.75 m⁵n³/σ⁹ lasting binaries per
  /// unit volume and time. Unequal masses enter as in Heggie, "Binary evolution in stellar
  /// dynamics".
  KOKKOS_FUNCTION double formation_probability(int i) const {
    if (i + 2 >= potential.objects ||
        (objects(i, link) | objects(i + 1, link) | objects(i + 2, link)) != 0)
      return 0;
    const double m1 = objects(i, mass);
    const double m2 = objects(i + 1, mass);
    const double m3 = objects(i + 2, mass);
    // The rate goes as T^−4.5. The factor removes the bias of that power of a noisy average.
    const double t = zones[i / zone_width].temperature * (1 + 0.92 / zone_width);
    const double pair_factor = m1 * m2 / t * (m1 * m2 / t);
    return 0.75 * group_size * dt * density(i, formation_neighbours)[1] * pair_factor *
           pair_factor * m3 * m3 * math::sqrt(6 * m3 / ((m1 + m2) * (m1 + m2 + m3) * t));
  }

  /// Chooses what happens to the pair (i, i + 1). Returns the mark of a strong interaction, or else
  /// deflects the pair and returns `default_mark`.
  KOKKOS_FUNCTION PairMark interact(int i, PairMark default_mark, bool may_form) const {
    // If the two innermost shells lie well inside the third and are tightly bound to each other,
    // they would shrink without end. They are really a binary.
    if (i == 0 && may_form && default_mark != continue_encounter &&
        potential.knots[2].u > 4 * potential.knots[3].u &&
        objects(0, mass) * objects(1, mass) * potential.knots[2].u >
            2 * new_binary_hardness * zones[0].temperature &&
        objects.speed_squared(1) < 2 * objects(0, mass) * potential.knots[2].u +
                                       (potential.objects > 2 ? objects.speed_squared(2) : 0))
      return bind_central_pair;
    const double n_dt = density(i, zone_width)[0] * dt;
    const RandomBlock bits = dice.of(objects(i, id), for_relaxation).block();
    const Vector3 first = objects.velocity(i);
    const Vector3 second = rotated(objects.velocity(i + 1), bits[0]);
    const Vector3 w = difference(second, first);
    const double speed = math::sqrt(squared(w));
    if (!(speed > 0)) return default_mark;
    const double inverse_speed = 1 / speed;
    const double pair_mass = objects(i, mass) + objects(i + 1, mass);

    // The probability of a strong encounter is n σ w dt, with gravitational focusing in σ.
    const double uniform = uniform_from_bits(bits[2], bits[3]);
    const double pair_reach = encounters && default_mark != continue_encounter
                                  ? objects(i, reach) + objects(i + 1, reach)
                                  : 0;
    const double probability =
        n_dt * math::pi * pair_reach * (pair_reach * speed + 2 * pair_mass * inverse_speed);
    if (uniform < probability) return (bits[0] & ~action_mask) | start_encounter;
    if (may_form && uniform < probability + formation_probability(i))
      return (bits[0] & ~action_mask) | form_binary;
    if (coulomb_logarithm == 0) return default_mark;

    // Hénon gives this expression for θ², the squared deflection of the relative velocity. Taken as
    // sin² θ, it conducts heat correctly up to a right angle, which mixes the pair completely.
    const double sine2 =
        math::min(1.0, 8 * math::pi * coulomb_logarithm * n_dt * pair_mass * pair_mass *
                           inverse_speed * inverse_speed * inverse_speed);
    const Vector3 change =
        plus_times(times(math::sqrt(1 - sine2) - 1, w), speed * math::sqrt(sine2),
                   few_body::perpendicular_to(times(inverse_speed, w), uniform_from_bits(bits[1])));
    const double share = objects(i, mass) / pair_mass;
    objects.set_velocity(i, plus_times(first, share - 1, change));
    objects.set_velocity(i + 1, plus_times(second, share, change));
    return default_mark;
  }
};

/// The predicate that selects the groups in which a pair has something left to do.
struct IsMarked {
  const Array<PairMark, 2>* marks;
  KOKKOS_FUNCTION bool operator()(Index group) const {
    return (marks[group][0] | marks[group][1]) != 0;
  }
};

}  // namespace ergodyn::detail::cluster

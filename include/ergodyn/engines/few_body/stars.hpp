// Single stars and binaries, as the few-body engine and the star-cluster model describe them.
// Any units with G = 1 will do.
#pragma once

#include <ergodyn/core/vector.hpp>

namespace ergodyn {

/// One star: a sphere with a mass and a label.
struct Star {
  double mass = 0;    ///< in units with G = 1
  double radius = 0;  ///< stellar radius, or 0 for a point mass; two stars that touch merge
  Index id = 0;       ///< a label of the user's choice, which follows the star through encounters
};

/// The star that results when two stars merge. Masses and volumes add. The result has the id of the
/// heavier star, or that of `a` if the masses are equal.
KOKKOS_INLINE_FUNCTION Star merged(const Star& a, const Star& b) {
  return {a.mass + b.mass, ::cbrt(a.radius * a.radius * a.radius + b.radius * b.radius * b.radius),
          b.mass > a.mass ? b.id : a.id};
}

/// A single star, or a binary with the size and shape of its orbit. The orientation and the phase
/// of the orbit are not kept: they are drawn at random for each encounter.
struct StarSystem {
  Star first{};                ///< the single star, or one star of the binary
  Star second{};               ///< the companion; a mass of 0 means that there is none
  double semi_major_axis = 0;  ///< of a binary's relative orbit; above 0 for a binary
  double eccentricity = 0;     ///< of a binary's orbit; from 0 to below 1

  /// Whether there is a second star.
  KOKKOS_FUNCTION bool is_binary() const { return second.mass > 0; }
  /// The total mass.
  KOKKOS_FUNCTION double mass() const { return first.mass + second.mass; }
  /// The orbital energy −m₁m₂/2a of a binary, or 0 for a single star.
  KOKKOS_FUNCTION double energy() const {
    return is_binary() ? -first.mass * second.mass / (2 * semi_major_axis) : 0;
  }
  /// Whether this is a binary that cannot exist: its orbit is not an ellipse, or its stars touch at
  /// pericentre.
  KOKKOS_FUNCTION bool is_degenerate() const {
    return is_binary() &&
           !(eccentricity >= 0 && eccentricity < 1 && math::is_finite(semi_major_axis) &&
             semi_major_axis * (1 - eccentricity) > first.radius + second.radius);
  }
};

/// A star with its position and velocity in an encounter.
struct Body {
  Star star{};         ///< mass, radius and id
  Vector3 position{};  ///< Cartesian, from any origin
  Vector3 velocity{};  ///< Cartesian
};

}  // namespace ergodyn

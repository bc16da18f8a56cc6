// Stars, alone and in pairs. G = 1.
#pragma once

#include <ergodyn/core/vector.hpp>

namespace ergodyn {

struct Star {
  double mass = 0;
  double radius = 0;  ///< two that touch merge
  Index id = 0;
};

/// Volumes add, and the heavier keeps its id.
KOKKOS_INLINE_FUNCTION Star merged(const Star& a, const Star& b) {
  return {a.mass + b.mass, ::cbrt(a.radius * a.radius * a.radius + b.radius * b.radius * b.radius),
          b.mass > a.mass ? b.id : a.id};
}

/// A single star, or a binary.
struct StarSystem {
  Star first{};
  Star second{};  ///< of no mass, for none
  double semi_major_axis = 0;
  double eccentricity = 0;

  KOKKOS_FUNCTION bool is_binary() const { return second.mass > 0; }
  KOKKOS_FUNCTION double mass() const { return first.mass + second.mass; }
  KOKKOS_FUNCTION double energy() const {
    return is_binary() ? -first.mass * second.mass / (2 * semi_major_axis) : 0;
  }
  /// Whether it is a binary whose stars touch, or whose orbit is none.
  KOKKOS_FUNCTION bool is_degenerate() const {
    return is_binary() &&
           !(eccentricity >= 0 && eccentricity < 1 && math::is_finite(semi_major_axis) &&
             semi_major_axis * (1 - eccentricity) > first.radius + second.radius);
  }
};

struct Body {
  Star star{};
  Vector3 position{};
  Vector3 velocity{};
};

}  // namespace ergodyn

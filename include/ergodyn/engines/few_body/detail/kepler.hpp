// Two bodies, exactly. Radial orbits need no case of their own.
#pragma once

#include <ergodyn/core/vector.hpp>

namespace ergodyn::detail::few_body {

KOKKOS_FORCEINLINE_FUNCTION double norm(const Vector3& a) { return math::sqrt(squared(a)); }

/// One body's motion about the other.
struct Kepler {
  double mass;  ///< of both
  Vector3 x;
  Vector3 v;

  /// The mass over the semi-major axis; positive if they are bound.
  KOKKOS_FUNCTION double binding() const { return 2 * mass / norm(x) - squared(v); }
  KOKKOS_FUNCTION double semi_major_axis() const { return mass / binding(); }
  KOKKOS_FUNCTION double eccentricity() const {
    return math::sqrt(math::max(0.0, 1 - binding() * squared(cross(x, v)) / (mass * mass)));
  }
  KOKKOS_FUNCTION double pericentre() const {
    return squared(cross(x, v)) / (mass * (1 + eccentricity()));
  }

  /// The velocity at infinity, if they are not bound.
  KOKKOS_FUNCTION Vector3 final_velocity() const {
    const double speed = math::sqrt(math::max(0.0, -binding()));
    const Vector3 h = cross(x, v);
    const Vector3 lenz = plus_times(cross(v, h), -mass / norm(x), x);
    return times(speed / (mass * mass + speed * speed * squared(h)),
                 plus_times(times(-mass, lenz), speed, cross(h, lenz)));
  }

  /// If they are bound. Newton's method on Kepler's equation, held within a bracket.
  KOKKOS_FUNCTION void advance(double time) {
    const double beta = binding();
    const double root = math::sqrt(beta);
    const double e_cos = 1 - norm(x) * beta / mass;
    const double e_sin = dot(x, v) * root / mass;
    const double mean = ::fmod(time * beta * root / mass, 2 * math::pi);
    double low = mean - 2;
    double high = mean + 2;
    double turn = mean;
    for (int k = 0; k < 60; ++k) {
      const double sine = ::sin(turn);
      const double cosine = ::cos(turn);
      const double excess = turn - e_cos * sine + e_sin * (1 - cosine) - mean;
      if (math::abs(excess) < 1e-14) break;
      (excess > 0 ? high : low) = turn;
      turn -= excess / (1 - e_cos * cosine + e_sin * sine);
      if (!(turn >= low && turn <= high)) turn = (low + high) / 2;
    }
    move(beta, turn);
  }

  /// Goes on until they next close in to that distance, or to the pericentre. Returns the time.
  KOKKOS_FUNCTION double fall_to(double distance) {
    const double r = norm(x);
    const double given = binding();
    const double beta = given != 0 ? given : -1e-16 * mass / r;
    const double scale = math::sqrt(math::abs(beta)) / mass;
    const double from = scale * dot(x, v);
    const double to =
        -scale *
        math::sqrt(math::max(0.0, (2 * mass - beta * distance) * distance - squared(cross(x, v))));
    if (beta < 0) return move(beta, ::asinh(to / eccentricity()) - ::asinh(from / eccentricity()));
    const double turn =
        ::atan2(to, 1 - distance * beta / mass) - ::atan2(from, 1 - r * beta / mass);
    return move(beta, turn < 0 ? turn + 2 * math::pi : turn);
  }

  /// By so much eccentric or hyperbolic anomaly, with Gauss's f and g. Returns the time.
  KOKKOS_FUNCTION double move(double beta, double turn) {
    const double root = math::sqrt(math::abs(beta));
    const double half = (beta > 0 ? ::sin(turn / 2) : ::sinh(turn / 2)) / root;
    const double g1 = (beta > 0 ? ::sin(turn) : ::sinh(turn)) / root;
    const double g2 = 2 * half * half;
    const double s = turn / root;
    const double g3 =
        math::abs(turn) < 1e-2 ? s * s * s / 6 * (1 - beta * s * s / 20) : (s - g1) / beta;
    const double r = norm(x);
    const double g = r * g1 + dot(x, v) * g2;
    const Vector3 after = plus_times(times(1 - mass * g2 / r, x), g, v);
    v = plus_times(times(1 - mass * g2 / norm(after), v), -mass * g1 / (r * norm(after)), x);
    x = after;
    return g + mass * g3;
  }
};

}  // namespace ergodyn::detail::few_body

// The exact solution of the two-body problem, with G = 1. The few-body engine uses it for the inner
// motion of an unperturbed binary, and for two systems that are far apart.
//
// An orbit is kept as a relative position and velocity, and is advanced with Gauss's f and g
// functions. No orbital elements are stored, so radial orbits need no special case.
#pragma once

#include <ergodyn/core/vector.hpp>

namespace ergodyn::detail::few_body {

KOKKOS_FORCEINLINE_FUNCTION double norm(const Vector3& a) { return math::sqrt(squared(a)); }

/// The motion of one body relative to another, on an ellipse or a hyperbola.
struct KeplerOrbit {
  double mass;  ///< the sum of the two masses, M
  Vector3 x;    ///< relative position
  Vector3 v;    ///< relative velocity

  /// β = 2M/r − v² = M/a, which is −2 times the specific energy: positive for a bound orbit.
  KOKKOS_FUNCTION double binding() const { return 2 * mass / norm(x) - squared(v); }
  KOKKOS_FUNCTION double semi_major_axis() const { return mass / binding(); }
  KOKKOS_FUNCTION double eccentricity() const {
    return math::sqrt(math::max(0.0, 1 - binding() * squared(cross(x, v)) / (mass * mass)));
  }
  KOKKOS_FUNCTION double pericentre() const {
    return squared(cross(x, v)) / (mass * (1 + eccentricity()));
  }

  /// The velocity on the outgoing asymptote of an unbound orbit, from the angular momentum and the
  /// Laplace-Runge-Lenz vector.
  KOKKOS_FUNCTION Vector3 velocity_at_infinity() const {
    const double speed = math::sqrt(math::max(0.0, -binding()));
    const Vector3 h = cross(x, v);
    const Vector3 lenz = plus_times(cross(v, h), -mass / norm(x), x);
    return times(speed / (mass * mass + speed * speed * squared(h)),
                 plus_times(times(-mass, lenz), speed, cross(h, lenz)));
  }

  /// Advances a bound orbit by `time`. Solves Kepler's equation for the change of the eccentric
  /// anomaly by Newton's method, and bisects whenever an iterate leaves the bracket.
  KOKKOS_FUNCTION void advance(double time) {
    constexpr int max_iterations = 60;
    constexpr double tolerance = 1e-14;
    const double beta = binding();
    const double root = math::sqrt(beta);
    const double e_cos = 1 - norm(x) * beta / mass;
    const double e_sin = dot(x, v) * root / mass;
    const double mean_anomaly = ::fmod(time * beta * root / mass, 2 * math::pi);
    // The changes of the two anomalies differ by 2e at most.
    double low = mean_anomaly - 2;
    double high = mean_anomaly + 2;
    double anomaly = mean_anomaly;
    for (int k = 0; k < max_iterations; ++k) {
      const double sine = ::sin(anomaly);
      const double cosine = ::cos(anomaly);
      const double residual = anomaly - e_cos * sine + e_sin * (1 - cosine) - mean_anomaly;
      if (math::abs(residual) < tolerance) break;
      (residual > 0 ? high : low) = anomaly;
      anomaly -= residual / (1 - e_cos * cosine + e_sin * sine);
      if (!(anomaly >= low && anomaly <= high)) anomaly = (low + high) / 2;
    }
    advance_anomaly(beta, anomaly);
  }

  /// Advances the orbit until the bodies next close in to `distance`, or to the pericentre if they
  /// never come so close. Returns the time that this takes. An unbound pair must be approaching.
  KOKKOS_FUNCTION double fall_to(double distance) {
    const double r = norm(x);
    const double exact_beta = binding();
    // A parabola is treated as a barely unbound hyperbola.
    const double beta = exact_beta != 0 ? exact_beta : -1e-16 * mass / r;
    const double scale = math::sqrt(math::abs(beta)) / mass;
    // `from` and `to` are e sin E, or e sinh H, now and at the end.
    const double from = scale * dot(x, v);
    const double to =
        -scale *
        math::sqrt(math::max(0.0, (2 * mass - beta * distance) * distance - squared(cross(x, v))));
    if (beta < 0)
      return advance_anomaly(beta, ::asinh(to / eccentricity()) - ::asinh(from / eccentricity()));
    const double anomaly =
        ::atan2(to, 1 - distance * beta / mass) - ::atan2(from, 1 - r * beta / mass);
    return advance_anomaly(beta, anomaly < 0 ? anomaly + 2 * math::pi : anomaly);
  }

  /// Advances the eccentric anomaly (β > 0) or the hyperbolic anomaly (β < 0) by `anomaly`, and
  /// returns the time that this takes. g1, g2 and g3 are the G functions of the universal
  /// variable s.
  KOKKOS_FUNCTION double advance_anomaly(double beta, double anomaly) {
    const double root = math::sqrt(math::abs(beta));
    const double half = (beta > 0 ? ::sin(anomaly / 2) : ::sinh(anomaly / 2)) / root;
    const double g1 = (beta > 0 ? ::sin(anomaly) : ::sinh(anomaly)) / root;
    const double g2 = 2 * half * half;
    const double s = anomaly / root;
    // For a small anomaly s − g1 cancels, so the series is used.
    const double g3 =
        math::abs(anomaly) < 1e-2 ? s * s * s / 6 * (1 - beta * s * s / 20) : (s - g1) / beta;
    const double r = norm(x);
    const double g = r * g1 + dot(x, v) * g2;
    const Vector3 new_x = plus_times(times(1 - mass * g2 / r, x), g, v);
    v = plus_times(times(1 - mass * g2 / norm(new_x), v), -mass * g1 / (r * norm(new_x)), x);
    x = new_x;
    return g + mass * g3;
  }
};

}  // namespace ergodyn::detail::few_body

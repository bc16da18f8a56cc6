// The orbits of h = p²/2 − M cos q, by complete elliptic integrals.
#pragma once

#include <ergodyn/core/math.hpp>

#include <limits>

namespace ergodyn {
namespace detail {

/// K(k), and the `tail` in E/K = 1 − k²/2 − k² tail, which cancels nowhere.
struct Elliptic {
  double first;
  double tail;
};

/// By the arithmetic-geometric mean, from k² and 1 − k².
KOKKOS_INLINE_FUNCTION Elliptic elliptic(double k2, double complement) {
  double a = 1;
  double b = math::sqrt(math::max(complement, 1e-60));
  double term = 1;  // c²/k²
  double tail = 0;
  for (int power = 1; power < 1 << 16; power *= 2) {
    const double mean = (a + b) / 2;
    b = math::sqrt(a * b);
    a = mean;
    term *= term * k2 / (16 * a * a);
    tail += power * term;
    if (term * k2 < 1e-17 * a * a) break;
  }
  return {math::pi / (a + b), tail};
}

}  // namespace detail

struct Pendulum {
  double magnetization;  ///< at least 0

  struct Orbit {
    double density_of_states;  ///< large but finite on the separatrix
    double action;             ///< the area inside it
    double cosine;             ///< the integral of cos q over that area
    double energy;             ///< and that of h − bottom
  };

  KOKKOS_FUNCTION double bottom() const { return -magnetization; }

  /// The orbit, or the pair of them, at h = bottom + height.
  KOKKOS_FUNCTION Orbit at_height(double height) const {
    const double m = magnetization;
    const double x = math::max(height, 1e-200);
    const bool swings = x < 2 * m;
    const double larger = swings ? 2 * m : x;
    const double k2 = (swings ? x : 2 * m) / larger;
    const detail::Elliptic integrals = detail::elliptic(k2, math::abs(x - 2 * m) / larger);
    const double tail = integrals.tail;
    const double density = 4 * math::sqrt(2 / larger) * integrals.first;
    const double action = density * x * (swings ? 1 - 2 * tail : 2 - k2 * (1 + 2 * tail));
    // That is (2/3) D (h <cos q> + M), since p sin q returns to its value.
    const double cosine =
        2 * density / 3 * (swings ? x + (m - x) * k2 * (1 + 2 * tail) : m - 2 * (x - m) * tail);
    return {density, action, cosine, x * action - 2 * ((x - m) * action + m * cosine) / 3};
  }

  /// D(h) = ∫ δ(h − h(q, p)) dq dp: the period, or twice that of a rotation. It is infinite on the
  /// separatrix, h = M.
  double density_of_states(double h) const {
    if (h == magnetization) return std::numeric_limits<double>::infinity();
    return h < bottom() ? 0 : at_height(h - bottom()).density_of_states;
  }

  /// S(h), the area below h. Its derivative is D.
  double action(double h) const { return h <= bottom() ? 0 : at_height(h - bottom()).action; }
};

}  // namespace ergodyn

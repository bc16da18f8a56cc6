// Draws the radii and speeds of stars from two equilibrium models of a cluster: Plummer's, and that
// of King, "The structure of star clusters. III". A radius comes from inverting the enclosed mass,
// and a speed from the isotropic distribution function at that radius, by rejection.
//
// The results have G = M = 1, and lengths in Plummer's scale radius or King's core radius. The
// kernels in population.hpp call this, and then scale the cluster to Hénon's units.
#pragma once

#include <ergodyn/policies/random.hpp>

#include <vector>

namespace ergodyn::detail::cluster {

/// One radius of a King model, in units in which the core radius, G and King's σ are 1.
struct KingPoint {
  double radius;
  double mass;   ///< the enclosed mass
  double depth;  ///< W: how far the potential lies below its value at the tidal radius
};

/// The density of a King model at the depth W, up to a constant factor, from its power series.
inline double king_density(double w) {
  double sum = 0;
  double term = w > 0 ? std::pow(w, 2.5) : 0;
  for (int k = 0; k < 1000; ++k) {
    if (term <= 1e-17 * sum) break;
    sum += term;
    term *= w / (3.5 + k);
  }
  return sum;
}

/// Tabulates the King model of central depth `w0`, from the centre to the tidal radius. Poisson's
/// equation for the enclosed mass and W is integrated in ln r by the classical Runge-Kutta method.
inline std::vector<KingPoint> solve_king(double w0) {
  constexpr double h = 0.002;  // the step in ln r
  const double r0 = 1e-4 * std::sqrt(w0);
  const auto slope = [&](double r, const Array<double, 2>& y) {
    return Array<double, 2>{9 * r * r * r * king_density(y[1]) / king_density(w0), -y[0] / r};
  };
  const auto plus = [](const Array<double, 2>& y, double by, const Array<double, 2>& k) {
    return Array<double, 2>{y[0] + by * k[0], y[1] + by * k[1]};
  };
  // Up to r0 the density is constant.
  std::vector<KingPoint> points{{0, 0, w0}, {r0, 3 * r0 * r0 * r0, w0 - 1.5 * r0 * r0}};
  while (points.back().depth > 0) {
    const double r = points.back().radius;
    const Array<double, 2> y{points.back().mass, points.back().depth};
    const auto a = slope(r, y);
    const auto b = slope(r * std::exp(h / 2), plus(y, h / 2, a));
    const auto c = slope(r * std::exp(h / 2), plus(y, h / 2, b));
    const auto next = plus(y, h / 6, a + b + b + c + c + slope(r * std::exp(h), plus(y, h, c)));
    // The last step is cut short where W reaches 0.
    const double share = std::min(1.0, y[1] / (y[1] - next[1]));
    points.push_back({r * std::exp(share * h), next[0], std::max(0.0, next[1])});
  }
  return points;
}

/// Draws one star's radius and speed, in a kernel.
struct ProfileSampler {
  /// Plummer's model is infinite. Leaving out this share of its mass ends it at 230 virial radii.
  static constexpr double plummer_tail = 1e-5;

  const KingPoint* king;  ///< the table from `solve_king`, or null for Plummer's model
  int points;             ///< the length of that table

  /// Returns the radius and the speed.
  template <class Draws>
  KOKKOS_FUNCTION Array<double, 2> operator()(Draws& draws) const {
    const double mass_fraction = draws.uniform();
    if (king == nullptr) {
      const double root = ::cbrt(mass_fraction * (1 - plummer_tail));
      const double r = root / math::sqrt(1 - root * root);
      // x is the speed over the escape speed. Its density, x² (1 − x²)^3.5, is below 0.1.
      while (true) {
        const RandomBlock bits = draws.block();
        const double x = uniform_from_bits(bits[0], bits[1]);
        if (0.1 * uniform_from_bits(bits[2], bits[3]) < x * x * ::pow(1 - x * x, 3.5))
          return {r, x * math::sqrt(2 / math::sqrt(1 + r * r))};
      }
    }
    const double total = king[points - 1].mass;
    int k = 0;
    for (int count = points - 1; count > 1; count -= count / 2)
      k += king[k + count / 2].mass < mass_fraction * total ? count / 2 : 0;
    const double part = (mass_fraction * total - king[k].mass) / (king[k + 1].mass - king[k].mass);
    const double w = king[k].depth + part * (king[k + 1].depth - king[k].depth);
    // With t = v²/2, the density of v is t (e^−t − e^−W), which is below both 1/e and W²/4.
    const double envelope = math::min(0.368, w * w / 4);
    while (true) {
      const RandomBlock bits = draws.block();
      const double t =
          w * uniform_from_bits(bits[0], bits[1]) * uniform_from_bits(bits[0], bits[1]);
      if (envelope * uniform_from_bits(bits[2], bits[3]) <= -t * ::exp(-t) * ::expm1(t - w))
        return {king[k].radius + part * (king[k + 1].radius - king[k].radius),
                math::sqrt(2 * t / total)};
    }
  }
};

}  // namespace ergodyn::detail::cluster

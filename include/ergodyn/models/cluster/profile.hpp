// The models of Plummer and of King, each in units of its own with G = M = 1.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/policies/random.hpp>

#include <optional>
#include <vector>

namespace ergodyn {
namespace detail::cluster {

struct KingPoint {
  double radius;
  double mass;   ///< within it
  double depth;  ///< W, the potential below that of the edge, over σ²
};

/// The integral of King's distribution over velocities, up to a factor.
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

/// King, "The structure of star clusters. III". From the centre to the edge, in core radii, with
/// σ = 1.
inline std::vector<KingPoint> solve_king(double w0) {
  constexpr double h = 0.002;  // in ln r
  const double r0 = 1e-4 * std::sqrt(w0);
  const auto slope = [&](double r, const Array<double, 2>& y) {
    return Array<double, 2>{9 * r * r * r * king_density(y[1]) / king_density(w0), -y[0] / r};
  };
  const auto plus = [](const Array<double, 2>& y, double by, const Array<double, 2>& k) {
    return Array<double, 2>{y[0] + by * k[0], y[1] + by * k[1]};
  };
  std::vector<KingPoint> points{{0, 0, w0}, {r0, 3 * r0 * r0 * r0, w0 - 1.5 * r0 * r0}};
  while (points.back().depth > 0) {
    const double r = points.back().radius;
    const Array<double, 2> y{points.back().mass, points.back().depth};
    const auto a = slope(r, y);
    const auto b = slope(r * std::exp(h / 2), plus(y, h / 2, a));
    const auto c = slope(r * std::exp(h / 2), plus(y, h / 2, b));
    const auto next = plus(y, h / 6, a + b + b + c + c + slope(r * std::exp(h), plus(y, h, c)));
    const double share = std::min(1.0, y[1] / (y[1] - next[1]));
    points.push_back({r * std::exp(share * h), next[0], std::max(0.0, next[1])});
  }
  return points;
}

/// Draws a radius and a speed.
struct Sampler {
  const KingPoint* king;  ///< null for Plummer's
  int points;

  template <class Draws>
  KOKKOS_FUNCTION Array<double, 2> operator()(Draws& draws) const {
    const double share = draws.uniform();
    if (king == nullptr) {
      const double root = ::cbrt(share * (1 - 1e-5));  // which ends at 230 virial radii
      const double r = root / math::sqrt(1 - root * root);
      while (true) {
        const RandomBlock bits = draws.block();
        const double x = unit(bits[0], bits[1]);
        if (0.1 * unit(bits[2], bits[3]) < x * x * ::pow(1 - x * x, 3.5))
          return {r, x * math::sqrt(2 / math::sqrt(1 + r * r))};
      }
    }
    const double total = king[points - 1].mass;
    int k = 0;
    for (int count = points - 1; count > 1; count -= count / 2)
      k += king[k + count / 2].mass < share * total ? count / 2 : 0;
    const double part = (share * total - king[k].mass) / (king[k + 1].mass - king[k].mass);
    const double w = king[k].depth + part * (king[k + 1].depth - king[k].depth);
    // With t = v²/2, the chance is t (e^−t − e^−W) dv, which is under both of these.
    const double most = math::min(0.368, w * w / 4);
    while (true) {
      const RandomBlock bits = draws.block();
      const double t = w * unit(bits[0], bits[1]) * unit(bits[0], bits[1]);
      if (most * unit(bits[2], bits[3]) <= -t * ::exp(-t) * ::expm1(t - w))
        return {king[k].radius + part * (king[k + 1].radius - king[k].radius),
                math::sqrt(2 * t / total)};
    }
  }
};

}  // namespace detail::cluster

struct Plummer {};

class King {
 public:
  explicit King(double w0) : w0_(w0) {
    require_within("w0", w0, 0.1, 16);
    points_ = detail::cluster::solve_king(w0);
  }

  double w0() const { return w0_; }
  /// log₁₀ of the tidal radius over the core radius.
  double concentration() const { return std::log10(points_.back().radius); }
  /// In virial radii.
  double tidal_radius() const {
    double energy = 0;
    for (std::size_t k = 1; k < points_.size(); ++k)
      energy += (std::pow(points_[k].mass, 2) - std::pow(points_[k - 1].mass, 2)) /
                (points_[k].radius + points_[k - 1].radius);
    return 2 * energy * points_.back().radius / std::pow(points_.back().mass, 2);
  }
  const std::vector<detail::cluster::KingPoint>& points() const { return points_; }

 private:
  double w0_;
  std::vector<detail::cluster::KingPoint> points_;
};

}  // namespace ergodyn

// A constant Q from three standard linear solids: M(ω) = M∞ (1 − Σ Y ωₗ/(ωₗ + iω)). The weights Y
// are fitted as in Emmerich and Korn, "Incorporation of attenuation into time-domain computations
// of seismic wave fields", and kept as polynomials in q = 1/Q, so that a cell stores only its q.
#pragma once

#include <ergodyn/analysis/detail/least_squares.hpp>
#include <ergodyn/core/vector.hpp>

#include <array>
#include <complex>

namespace ergodyn::detail::seismic {

inline constexpr int mechanisms = 3;
inline constexpr double band_ratio = 50;

class Relaxation {
 public:
  /// Speeds hold at the `reference` frequency.
  Relaxation(double highest, double reference) : highest_(highest) {
    for (int l = 0; l < mechanisms; ++l)
      rates_[l] = 2 * math::pi * 1.07 * highest * std::pow(0.97 / std::sqrt(band_ratio), l);
    constexpr double step = 0.1;
    const auto [none, some, more] = std::array{fit(0), fit(step), fit(2 * step)};
    for (int l = 0; l < mechanisms; ++l) {
      const double curve = (more[l] - 2 * some[l] + none[l]) / (2 * step * step);
      weights_[l] = {none[l], (some[l] - none[l]) / step - curve * step, curve};
    }
    at_reference_ = losses(reference);
  }

  double highest() const { return highest_; }

  double rate(int l) const { return rates_[l]; }
  /// Y = q (w0 + w1 q + w2 q²).
  const Vector3& weights(int l) const { return weights_[l]; }

  /// M(ω)/M∞.
  std::complex<double> modulus(double q, double frequency) const {
    return modulus(q, losses(frequency));
  }

  /// The speed at infinite frequency over that at the reference: the real part of 1/√modulus.
  double stiffening(double q) const {
    if (q == 0) return 1;
    const std::complex<double> m = modulus(q, at_reference_);
    return std::sqrt((std::sqrt(std::norm(m)) + m.real()) / (2 * std::norm(m)));
  }

 private:
  static constexpr int points = 41;
  /// The terms in q, q² and q³ of 1 − M/M∞.
  using Losses = std::array<std::complex<double>, 3>;

  Losses losses(double frequency) const {
    Losses all{};
    for (int l = 0; l < mechanisms; ++l) {
      for (int k = 0; k < 3; ++k)
        all[to_size(k)] +=
            weights_[l][k] * rates_[l] / std::complex(rates_[l], 2 * math::pi * frequency);
    }
    return all;
  }

  static std::complex<double> modulus(double q, const Losses& c) {
    return 1.0 - q * (c[0] + q * (c[1] + q * c[2]));
  }

  /// The Y/q with the least worst error in Q, by Lawson's reweighted least squares.
  Vector3 fit(double q) const {
    const auto rate = [&](std::size_t k) {
      return 2 * math::pi * highest_ * std::pow(band_ratio, -static_cast<double>(k) / (points - 1));
    };
    // What each Y/q adds to (Im M + q (M∞ − Re M))/(q M∞), which should be 1.
    std::vector<std::vector<double>> terms(points);
    const std::vector<double> ones(points, 1);
    for (std::size_t k = 0; k < points; ++k) {
      const double w = rate(k);
      for (int l = 0; l < mechanisms; ++l)
        terms[k].push_back(rates_[l] * (w + q * rates_[l]) / (rates_[l] * rates_[l] + w * w));
    }
    std::vector<double> weights = ones;
    Vector3 y{};
    for (int round = 0; round < 40; ++round) {
      const std::vector<double> best = least_squares(terms, ones, weights).coefficients;
      y = {best[0], best[1], best[2]};
      for (std::size_t k = 0; k < points; ++k) {
        std::complex<double> loss = 0;
        for (int l = 0; l < mechanisms; ++l)
          loss += y[l] * rates_[l] / std::complex(rates_[l], rate(k));
        weights[k] *= std::sqrt(std::abs((1 - q * loss.real()) / loss.imag() + 1));
      }
    }
    return y;
  }

  double highest_;
  Losses at_reference_{};
  Vector3 rates_{};
  Array<Vector3, mechanisms> weights_{};
};

}  // namespace ergodyn::detail::seismic

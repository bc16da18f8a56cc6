// Fits the seismic model's attenuation, on the host. A quality factor Q that is constant over a
// band of frequencies is approximated by three relaxation mechanisms (standard linear solids), with
// the complex modulus
//
//   M(ω) = M∞ (1 − Σₗ Yₗ ωₗ/(ωₗ + iω)).
//
// The weights Yₗ are fitted as in Emmerich and Korn, "Incorporation of attenuation into time-domain
// computations of seismic wave fields". They are kept as polynomials in q = 1/Q, so that a cell
// needs to store only its q. medium.hpp advances the mechanisms' memory variables.
#pragma once

#include <ergodyn/analysis/detail/least_squares.hpp>
#include <ergodyn/core/vector.hpp>

#include <array>
#include <complex>

namespace ergodyn::detail::seismic {

inline constexpr int mechanism_count = 3;
/// The ratio of the highest frequency of constant Q to the lowest.
inline constexpr double band_ratio = 50;
/// The least Q for coarse-grained memory variables, whose errors grow as 1/Q; see medium.hpp.
inline constexpr double min_coarse_grained_q = 40;

/// The relaxation frequencies ωₗ and the weights Yₗ(q) for one band.
class Relaxation {
 public:
  /// `highest` is the top of the band, and `reference` the frequency at which a material's speeds
  /// are given, both in Hz.
  Relaxation(double highest, double reference) : highest_(highest) {
    // The ωₗ are spaced logarithmically, from just above the band to near its bottom.
    for (int l = 0; l < mechanism_count; ++l)
      rates_[l] = 2 * math::pi * 1.07 * highest * std::pow(0.97 / std::sqrt(band_ratio), l);
    // Yₗ/q is the parabola through the fits at three values of q.
    constexpr double step = 0.1;
    const auto [y0, y1, y2] = std::array{fit(0), fit(step), fit(2 * step)};
    for (int l = 0; l < mechanism_count; ++l) {
      const double curvature = (y2[l] - 2 * y1[l] + y0[l]) / (2 * step * step);
      weights_[l] = {y0[l], (y1[l] - y0[l]) / step - curvature * step, curvature};
    }
    at_reference_ = losses(reference);
  }

  double highest() const { return highest_; }

  /// ωₗ, in rad/s.
  double rate(int l) const { return rates_[l]; }
  /// The coefficients of Yₗ = q (w0 + w1 q + w2 q²).
  const Vector3& weights(int l) const { return weights_[l]; }

  /// A coarse-grained cell that keeps mechanism l has the unrelaxed modulus M∞ (1 + q × this). All
  /// cells then have the same speed at the frequency at which a source radiates most. The mean over
  /// the mechanisms is 0.
  double stiffening(int l) const {
    constexpr double dominant_fraction = 0.4;  // of the top of a Gaussian pulse's band
    const double omega = 2 * math::pi * dominant_fraction * highest_;
    const auto softening = [&](int k) {
      return weights_[k][0] / (1 + std::pow(omega / rates_[k], 2));
    };
    double sum = mechanism_count * softening(l);
    for (int k = 0; k < mechanism_count; ++k) sum -= softening(k);
    return sum;
  }

  /// M(ω)/M∞ at a frequency in Hz.
  std::complex<double> modulus(double q, double frequency) const {
    return modulus(q, losses(frequency));
  }

  /// The wave speed at infinite frequency divided by that at the reference frequency, which is the
  /// real part of 1/√(M/M∞).
  double unrelaxed_speed_ratio(double q) const {
    if (q == 0) return 1;
    const std::complex<double> m = modulus(q, at_reference_);
    return std::sqrt((std::sqrt(std::norm(m)) + m.real()) / (2 * std::norm(m)));
  }

 private:
  static constexpr int fit_points = 41;  ///< frequencies in the fit
  /// The coefficients of q, q² and q³ in 1 − M/M∞, at one frequency.
  using Losses = std::array<std::complex<double>, 3>;

  Losses losses(double frequency) const {
    Losses all{};
    for (int l = 0; l < mechanism_count; ++l) {
      for (int k = 0; k < 3; ++k)
        all[to_size(k)] +=
            weights_[l][k] * rates_[l] / std::complex(rates_[l], 2 * math::pi * frequency);
    }
    return all;
  }

  static std::complex<double> modulus(double q, const Losses& c) {
    return 1.0 - q * (c[0] + q * (c[1] + q * c[2]));
  }

  /// The Yₗ/q that minimise the largest error of Q in the band, by Lawson's iteratively reweighted
  /// least squares.
  Vector3 fit(double q) const {
    const auto rate = [&](std::size_t k) {
      return 2 * math::pi * highest_ *
             std::pow(band_ratio, -static_cast<double>(k) / (fit_points - 1));
    };
    // Each mechanism's term in (Im M + q (M∞ − Re M))/(q M∞), which is 1 where Q is exact.
    std::vector<std::vector<double>> terms(fit_points);
    const std::vector<double> ones(fit_points, 1);
    for (std::size_t k = 0; k < fit_points; ++k) {
      const double w = rate(k);
      for (int l = 0; l < mechanism_count; ++l)
        terms[k].push_back(rates_[l] * (w + q * rates_[l]) / (rates_[l] * rates_[l] + w * w));
    }
    std::vector<double> weights = ones;
    Vector3 y{};
    for (int round = 0; round < 40; ++round) {
      const std::vector<double> best = least_squares(terms, ones, weights).coefficients;
      y = {best[0], best[1], best[2]};
      for (std::size_t k = 0; k < fit_points; ++k) {
        std::complex<double> loss = 0;
        for (int l = 0; l < mechanism_count; ++l)
          loss += y[l] * rates_[l] / std::complex(rates_[l], rate(k));
        weights[k] *= std::sqrt(std::abs((1 - q * loss.real()) / loss.imag() + 1));
      }
    }
    return y;
  }

  double highest_;
  Losses at_reference_{};
  Vector3 rates_{};
  Array<Vector3, mechanism_count> weights_{};
};

}  // namespace ergodyn::detail::seismic

// A constant Q from three standard linear solids: M(ω) = M∞ (1 − Σ Y ωₗ/(ωₗ + iω)). The weights Y
// are fitted as in Emmerich and Korn, "Incorporation of attenuation into time-domain computations
// of seismic wave fields", and kept as polynomials in q = 1/Q, so that a cell stores only its q.
#pragma once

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
  /// At one frequency, what each Y/q adds to (Im M + q (M∞ − Re M))/(q M∞), and then the 1 that it
  /// should be.
  using Terms = Array<double, mechanisms + 1>;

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
    Array<Terms, points> terms{};
    Array<double, points> stress{};
    for (int k = 0; k < points; ++k) {
      const double w = 2 * math::pi * highest_ * std::pow(band_ratio, -k / (points - 1.0));
      for (int l = 0; l < mechanisms; ++l)
        terms[k][l] = rates_[l] * (w + q * rates_[l]) / (rates_[l] * rates_[l] + w * w);
      terms[k][mechanisms] = stress[k] = 1;
    }
    Vector3 y{};
    for (int round = 0; round < 40; ++round) {
      y = least_squares(terms, stress);
      for (int k = 0; k < points; ++k) {
        const double w = 2 * math::pi * highest_ * std::pow(band_ratio, -k / (points - 1.0));
        std::complex<double> loss = 0;
        for (int l = 0; l < mechanisms; ++l) loss += y[l] * rates_[l] / std::complex(rates_[l], w);
        stress[k] *= std::abs((1 - q * loss.real()) / loss.imag() + 1);
      }
    }
    return y;
  }

  static Vector3 least_squares(const Array<Terms, points>& terms,
                               const Array<double, points>& stress) {
    Array<Terms, mechanisms> normal{};
    for (int k = 0; k < points; ++k) {
      for (int i = 0; i < mechanisms; ++i) {
        for (int j = 0; j <= mechanisms; ++j) normal[i][j] += stress[k] * terms[k][i] * terms[k][j];
      }
    }
    for (int pivot = 0; pivot < mechanisms; ++pivot) {
      for (int i = 0; i < mechanisms; ++i) {
        const double factor = i == pivot ? 0 : normal[i][pivot] / normal[pivot][pivot];
        for (int j = 0; j <= mechanisms; ++j) normal[i][j] -= factor * normal[pivot][j];
      }
    }
    return {normal[0][3] / normal[0][0], normal[1][3] / normal[1][1], normal[2][3] / normal[2][2]};
  }

  double highest_;
  Losses at_reference_{};
  Vector3 rates_{};
  Array<Vector3, mechanisms> weights_{};
};

}  // namespace ergodyn::detail::seismic

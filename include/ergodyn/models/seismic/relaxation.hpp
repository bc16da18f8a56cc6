// A constant Q from three standard linear solids: M(ω) = M∞ (1 − Σ Y ωₗ/(ωₗ + iω)). The weights Y
// are fitted as in Emmerich and Korn, "Incorporation of attenuation into time-domain computations
// of seismic wave fields", and kept as polynomials in q = 1/Q, so that a cell stores only its q.
#pragma once

#include <ergodyn/core/vector.hpp>

#include <complex>

namespace ergodyn::detail::seismic {

inline constexpr int mechanisms = 3;
inline constexpr double band_ratio = 50;

class Relaxation {
 public:
  explicit Relaxation(double highest) {
    for (int l = 0; l < mechanisms; ++l)
      rates_[l] = 2 * math::pi * highest * std::pow(band_ratio, -0.5 * l);
    constexpr double step = 0.08;
    const auto [none, some, more] = std::array{fit(0), fit(step), fit(2 * step)};
    for (int l = 0; l < mechanisms; ++l) {
      const double curve = (more[l] - 2 * some[l] + none[l]) / (2 * step * step);
      weights_[l] = {none[l], (some[l] - none[l]) / step - curve * step, curve};
    }
  }

  double rate(int l) const { return rates_[l]; }
  /// Y = q (w0 + w1 q + w2 q²).
  const Vector3& weights(int l) const { return weights_[l]; }

  /// M(ω)/M∞.
  std::complex<double> modulus(double q, double frequency) const {
    std::complex<double> m = 1;
    for (int l = 0; l < mechanisms; ++l) {
      const Vector3& w = weights_[l];
      m -= q * math::polynomial(q, w[0], w[1], w[2]) * rates_[l] /
           std::complex(rates_[l], 2 * math::pi * frequency);
    }
    return m;
  }

  /// The speed at infinite frequency over that at this one.
  double stiffening(double q, double frequency) const {
    return q == 0 ? 1 : (1.0 / std::sqrt(modulus(q, frequency))).real();
  }

 private:
  /// Y/q, by least squares on Im M = q Re M.
  Vector3 fit(double q) const {
    Array<Array<double, mechanisms + 1>, mechanisms> normal{};
    for (int k = 0; k <= 40; ++k) {
      const double w = rates_[0] * std::pow(band_ratio, -k / 40.0);
      Array<double, mechanisms + 1> terms{0, 0, 0, 1};
      for (int l = 0; l < mechanisms; ++l)
        terms[l] = rates_[l] * (w + q * rates_[l]) / (rates_[l] * rates_[l] + w * w);
      for (int i = 0; i < mechanisms; ++i) {
        for (int j = 0; j <= mechanisms; ++j) normal[i][j] += terms[i] * terms[j];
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

  Vector3 rates_{};
  Array<Vector3, mechanisms> weights_{};
};

}  // namespace ergodyn::detail::seismic

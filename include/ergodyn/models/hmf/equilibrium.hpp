// Exact results for the HMF model at large N.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>

#include <cmath>

namespace ergodyn {

struct HmfEquilibrium {
  double magnetization;
  double temperature;
};

namespace detail {

/// I1(x)/I0(x) for x >= 0: a continued fraction, or for large x the asymptotic series.
inline double bessel_ratio(double x) {
  if (x > 1e4) return 1 - (0.5 + (0.125 + 0.125 / x) / x) / x;
  double ratio = 0;
  for (int k = 40 + static_cast<int>(7 * std::sqrt(x)); k > 0; --k)
    ratio = x / std::fma(x, ratio, 2 * k);
  return ratio;
}

}  // namespace detail

/// Solves M = I1(M/T)/I0(M/T) and e = T/2 + (1 − M²)/2. M is 0 from e = 3/4 up.
inline HmfEquilibrium hmf_equilibrium(double energy) {
  require(std::isfinite(energy) && energy >= 0, "energy is ", energy,
          "; in equilibrium it must be finite and at least 0");
  if (energy >= 0.75) return {0, 2 * energy - 1};
  if (energy < 1e-9) return {1 - energy / 2, energy};         // harmonic, to within e²
  const double x = bisect(0, 2 / energy, [&](double trial) {  // x = M/T, and e falls as it grows
    const double m = detail::bessel_ratio(trial);
    return m / trial + std::fma(-m, m, 1.0) <= 2 * energy;
  });
  const double m = detail::bessel_ratio(x);
  return {m, m / x};
}

/// The rate at which M grows from the uniform water bag: √(1/2 − Δp²) with Δp² = 6e − 3, and 0
/// from e = 7/12 up, where it is stable.
inline double hmf_growth_rate(double energy) {
  require(energy >= 0.5, "energy is ", energy, "; a uniform water bag has at least 0.5");
  return std::sqrt(std::fmax(0.0, 3.5 - 6 * energy));
}

}  // namespace ergodyn

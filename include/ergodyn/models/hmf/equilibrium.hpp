// Exact results for the HMF model at infinite N: its thermal equilibrium, and the growth rate of
// the uniform water bag's instability. The Thermal start and the tests use them. Host only.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>

namespace ergodyn {

/// The equilibrium of the HMF model at one energy.
struct HmfEquilibrium {
  double magnetization;  ///< M, from 0 to 1
  double temperature;    ///< T, the variance of p
};

namespace detail {

/// The ratio I1(x)/I0(x) of modified Bessel functions, for x >= 0: by a continued fraction, or for
/// large x by the asymptotic series.
inline double bessel_ratio(double x) {
  if (x > 1e4) return 1 - (0.5 + (0.125 + 0.125 / x) / x) / x;
  double ratio = 0;
  for (int k = 40 + static_cast<int>(7 * std::sqrt(x)); k > 0; --k)
    ratio = x / std::fma(x, ratio, 2 * k);
  return ratio;
}

}  // namespace detail

/// The equilibrium at an energy per particle e: solves M = I1(M/T)/I0(M/T) and
/// e = T/2 + (1 − M²)/2. M is 0 from e = 3/4 up. Throws an InputError unless e is finite and at
/// least 0.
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

/// The exponential rate at which M grows from the uniform water bag of energy e: √(1/2 − Δp²), with
/// Δp² = 6e − 3. It is 0 from e = 7/12 up, where the bag is stable. Throws an InputError if e is
/// below 1/2.
inline double hmf_growth_rate(double energy) {
  require(energy >= 0.5, "energy is ", energy, "; a uniform water bag has at least 0.5");
  return std::sqrt(std::fmax(0.0, 3.5 - 6 * energy));
}

}  // namespace ergodyn

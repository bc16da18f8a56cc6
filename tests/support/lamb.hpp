// The exact solution of Lamb's problem, from Pekeris, "The seismic surface pulse".
#pragma once

#include "seismograms.hpp"

namespace ergodyn {

inline const Rock poisson_solid{1000 * std::sqrt(3.0), 1000, 1500};

/// The velocity normal to the surface of that solid, 1000 m from a normal force of 10⁹ N that grows
/// as Pulse::gaussian(sigma). It has the times of the samples of `like`.
inline Trace lamb_velocity(const Seismograms& like, double sigma) {
  const double g = std::sqrt(3 + std::sqrt(3.0)) / 2;
  const auto w = [&](double tau) {
    const double root3 = std::sqrt(3.0);
    const double rayleigh = 6 - std::sqrt((3 * root3 + 5) / (g * g - tau * tau));
    if (tau >= 1) return rayleigh / 16;
    return (rayleigh + std::sqrt((3 * root3 - 5) / (tau * tau - (3 - root3) / 4)) -
            std::sqrt(3 / (tau * tau - 0.25))) /
           32;
  };
  // With τ = g − u², which takes the Rayleigh wave's pole away. Here τ is the time.
  return sampled(like, [&](Index k) {
    const double t = like.time(k);
    const double du = std::sqrt(g - 1 / std::sqrt(3.0)) / 2000;
    double v = 3.0 / 8 * gaussian(t - g, sigma);
    for (int n = 0; n < 2000; ++n) {
      const double u = (n + 0.5) * du;
      const double since = t - (g - u * u);
      v -= w(g - u * u) * (since - 6 * sigma) / (sigma * sigma) * gaussian(since, sigma) * 2 * u *
           du;
    }
    return v * 1e9 / (math::pi * poisson_solid.rigidity() * 1000);
  });
}

}  // namespace ergodyn

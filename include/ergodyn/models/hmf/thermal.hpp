#pragma once

#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/models/hmf/cosine.hpp>
#include <ergodyn/models/hmf/equilibrium.hpp>

#include <map>

namespace ergodyn {

/// The HMF model's equilibrium at that energy: p is normal, and q has the weight exp(M cos q / T).
struct Thermal {
  double energy = 0.69;

  struct Sampler {
    double concentration;  ///< κ = M/T

    // Rejection from a flat envelope, or for a narrow peak from the Gaussian that follows from
    // 1 − cos q >= 2q²/π². Either accepts over 40% of the time.
    template <class Draws>
    KOKKOS_FUNCTION PhasePoint operator()(Draws& draws) const {
      const double p = draws.normal();
      while (true) {
        const bool narrow = concentration > 1;
        const double z = narrow ? draws.normal() : 0;
        const double q = narrow ? z * (math::pi / 2) / math::sqrt(concentration)
                                : math::pi * math::fma(2.0, draws.uniform(), -1.0);
        const double half = math::sincos(q / 2).sin;
        const double log_ratio = math::fma(-2 * concentration * half, half, z * z / 2);
        if (math::abs(q) <= math::pi && math::log(draws.uniform()) <= log_ratio) return {q, p};
      }
    }
  };

  Sampler sampler(const Cosine& /*interaction*/) const {
    const HmfEquilibrium state = hmf_equilibrium(energy);
    return {state.magnetization / std::fmax(state.temperature, 1e-300)};
  }

  Json::Members describe() const { return {{"start", "thermal"}, {"energy", energy}}; }

  std::map<std::string, double> exact() const {
    const HmfEquilibrium state = hmf_equilibrium(energy);
    return {{"magnetization", state.magnetization}, {"temperature", state.temperature}};
  }
};

}  // namespace ergodyn

// A start that draws the particles of the HMF model from its thermal equilibrium. It is also an
// example of a SampledStart, with both optional members, `describe` and `exact`.
#pragma once

#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/models/hmf/cosine.hpp>
#include <ergodyn/models/hmf/equilibrium.hpp>

namespace ergodyn {

/// The equilibrium at a given energy: p is normal, and q has the von Mises distribution
/// exp(M cos q / T), with M and T from `hmf_equilibrium`.
struct Thermal {
  double energy = 0.69;  ///< energy per particle; at least 0

  /// Lists the parameters for the summary and a driver's flags.
  std::vector<Parameter> declare() {
    return {Parameter("energy", energy, "e, the energy per particle").at_least(0).scanned()};
  }

  /// Device functor that draws q from the von Mises distribution, and p from the standard normal.
  struct Sampler {
    double concentration;  ///< κ = M/T

    /// Draws one particle by rejection. The envelope is flat, or for κ > 1 the Gaussian that
    /// follows from 1 − cos q >= 2q²/π². Either accepts over 40% of the time.
    template <class Draws>
    KOKKOS_FUNCTION PhasePoint operator()(Draws& draws) const {
      const double p = draws.normal();
      while (true) {
        const bool use_gaussian = concentration > 1;
        const double z = use_gaussian ? draws.normal() : 0;
        const double q = use_gaussian ? z * (math::pi / 2) / math::sqrt(concentration)
                                      : math::pi * math::fma(2.0, draws.uniform(), -1.0);
        const double sin_half_q = math::sincos(q / 2).sin;
        const double log_ratio = math::fma(-2 * concentration * sin_half_q, sin_half_q, z * z / 2);
        if (math::abs(q) <= math::pi && math::log(draws.uniform()) <= log_ratio) return {q, p};
      }
    }
  };

  /// Returns the sampler. Throws an InputError unless the energy is finite and at least 0.
  Sampler sampler(const Cosine& /*interaction*/) const {
    const HmfEquilibrium state = hmf_equilibrium(energy);
    return {state.magnetization / std::fmax(state.temperature, 1e-300)};
  }

  /// The start's entries among the parameters of a run.
  Json::Members describe() const {
    return with_parameters({.parameters = Json::Members{{"start", "thermal"}}}, *this).parameters;
  }

  /// The equilibrium values at infinite N, by result name. A run prints them beside its averages.
  std::map<std::string, double> exact() const {
    const HmfEquilibrium state = hmf_equilibrium(energy);
    return {{"magnetization", state.magnetization}, {"temperature", state.temperature}};
  }
};

}  // namespace ergodyn

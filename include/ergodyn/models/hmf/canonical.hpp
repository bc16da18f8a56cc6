// Canonical equilibrium of any mean-field interaction at infinite N.
//
// In equilibrium the particles have the Boltzmann distribution exp(−V/T) in the potential V of
// their own moments Mₖ. This header solves that self-consistency condition by fixed-point iteration
// on the host. For the HMF model alone, equilibrium.hpp has the closed form.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/mean_field/orbits.hpp>

namespace ergodyn {

/// An equilibrium state. Energies are per particle, and Boltzmann's constant is 1.
struct CanonicalState {
  std::vector<std::complex<double>> moments;  ///< M₁, M₂, ...: the mean of e^{ikq}
  double temperature;                         ///< T
  double energy;                              ///< kinetic plus potential energy
  double free_energy;                         ///< Helmholtz free energy

  /// The magnetization |M₁|.
  double magnetization() const { return std::abs(moments[0]); }
};

namespace detail::mean_field {

/// One iteration: the moments of exp(−V/T), where V is the potential of the given `moments`. The
/// energies of the result hold only at a fixed point, where the two sets of moments agree.
template <class Interaction>
CanonicalState boltzmann_response(const Interaction& interaction, double temperature,
                                  const std::vector<std::complex<double>>& moments) {
  constexpr int points = 512;
  const MeanPotential<Interaction> potential(interaction, moments);
  Array<Phase<double>, points> phases{};
  Array<double, points> values{};
  for (int i = 0; i < points; ++i) {
    phases[i] = math::sincos(2 * math::pi * i / points);
    values[i] = potential.at(phases[i]).value;
  }
  const double minimum = *std::min_element(values.values, values.values + points);
  CanonicalState state{std::vector<std::complex<double>>(moments.size()), temperature, 0, 0};
  double total = 0;
  for (int i = 0; i < points; ++i) {
    const double weight = std::exp((minimum - values[i]) / temperature);
    total += weight;
    state.energy += weight * values[i];
    Phase<double> harmonic{weight, 0};
    for (std::complex<double>& moment : state.moments) {
      harmonic = harmonic * phases[i];
      moment += std::complex<double>(harmonic.cos, harmonic.sin);
    }
  }
  double pair_correction = 0;  // the mean of V counts each pair twice, and lacks H's constant
  for (std::size_t k = 0; k < moments.size(); ++k) {
    state.moments[k] /= total;
    pair_correction +=
        interaction.coupling(static_cast<int>(k) + 1) * (1 + std::norm(moments[k])) / 2;
  }
  const double partition_function =
      std::sqrt(2 * math::pi * temperature) * 2 * math::pi * total / points;
  state.energy = temperature / 2 + state.energy / total + pair_correction;
  state.free_energy = minimum - temperature * std::log(partition_function) + pair_correction;
  return state;
}

/// The lowest temperature at which the quadrature of `boltzmann_response` resolves the
/// distribution.
template <class Interaction>
double min_temperature(const Interaction& interaction) {
  double stiffness = 0;
  for (int k = 1; k <= Interaction::modes; ++k)
    stiffness += k * k * std::abs(interaction.coupling(k));
  return 1e-3 * stiffness;
}

}  // namespace detail::mean_field

/// The equilibrium at a temperature. Iterates from the uniform state and from two ordered states
/// for each mode, and returns the solution of least free energy.
///
/// Within about 1e-3 of a continuous transition's temperature the iteration ends early, and M may
/// be 0.01 too high. Throws an InputError if the temperature is below 0.001 Σ k² |Jₖ|.
template <MeanFieldInteraction Interaction>
CanonicalState canonical_equilibrium(const Interaction& interaction, double temperature) {
  require_positive("the temperature", temperature);
  const double coldest = detail::mean_field::min_temperature(interaction);
  require(temperature >= coldest, "the temperature is ", temperature,
          "; with these couplings it must be at least ", coldest);
  double repulsion = 0;
  for (int k = 1; k <= Interaction::modes; ++k)
    repulsion += std::fmax(0.0, -interaction.coupling(k));

  constexpr int max_iterations = 10000;
  constexpr double tolerance = 1e-13;
  CanonicalState best{};
  for (int start = 0; start <= 2 * Interaction::modes; ++start) {
    // Start 0 is uniform. The others put all particles in `order` equal, evenly spaced clumps, at
    // two different angles.
    std::vector<std::complex<double>> moments;
    const int order = (start + 1) / 2;
    for (int k = 1; k <= Interaction::modes; ++k) {
      const double angle = start % 2 == 1 ? 0 : 2.0 * k / std::max(order, 1);
      moments.push_back(std::polar(order > 0 && k % order == 0 ? 1.0 : 0.0, angle));
    }
    CanonicalState state{};
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      state = detail::mean_field::boltzmann_response(interaction, temperature, moments);
      double change = 0;
      for (std::size_t k = 0; k < moments.size(); ++k) {
        change += std::abs(state.moments[k] - moments[k]);
        // The update of a repulsive mode is damped, or it would overshoot.
        const bool repels = interaction.coupling(static_cast<int>(k) + 1) < 0;
        moments[k] += (state.moments[k] - moments[k]) / (repels ? 1 + repulsion / temperature : 1);
      }
      if (change < tolerance) break;
    }
    if (start == 0 || state.free_energy < best.free_energy - tolerance) best = state;
  }
  return best;
}

/// The canonical equilibrium with the given energy per particle. Throws an InputError if there is
/// none: below the energy of the lowest temperature, or within the latent heat of a first-order
/// transition.
template <MeanFieldInteraction Interaction>
CanonicalState canonical_equilibrium_at_energy(const Interaction& interaction, double energy) {
  const double low = std::max(detail::mean_field::min_temperature(interaction), 1e-6);
  const double minimum = canonical_equilibrium(interaction, low).energy;
  require(std::isfinite(energy) && energy >= minimum, "energy is ", energy,
          "; it must be finite and at least ", minimum);
  CanonicalState state = canonical_equilibrium(
      interaction, root_between(low, low + 2 * (energy - minimum) + 1e-9, 1e-11, [&](double t) {
        return canonical_equilibrium(interaction, t).energy - energy;
      }));
  require(std::abs(state.energy - energy) < 1e-4, "no canonical state has the energy ", energy,
          ": there is a jump at the temperature ", state.temperature);
  return state;
}

}  // namespace ergodyn

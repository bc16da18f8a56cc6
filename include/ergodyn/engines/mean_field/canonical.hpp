// Equilibrium at a given temperature and large N, for any interaction.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/mean_field/potential.hpp>

namespace ergodyn {

struct CanonicalState {
  std::vector<std::complex<double>> moments;  ///< M₁, M₂, ...
  double energy;
  double free_energy;

  double magnetization() const { return std::abs(moments[0]); }
};

namespace detail::mean_field {

/// The moments of exp(−V/T), where V is that of the given ones; and the energies, if they agree.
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
  const double least = *std::min_element(values.values, values.values + points);
  CanonicalState state{std::vector<std::complex<double>>(moments.size()), 0, 0};
  double total = 0;
  for (int i = 0; i < points; ++i) {
    const double weight = std::exp((least - values[i]) / temperature);
    total += weight;
    state.energy += weight * values[i];
    Phase<double> wave{weight, 0};
    for (std::complex<double>& moment : state.moments) {
      wave = wave * phases[i];
      moment += std::complex<double>(wave.cos, wave.sin);
    }
  }
  double pairs = 0;  // which V counts twice
  for (std::size_t k = 0; k < moments.size(); ++k) {
    state.moments[k] /= total;
    pairs += interaction.coupling(static_cast<int>(k) + 1) * (1 + std::norm(moments[k])) / 2;
  }
  const double states = std::sqrt(2 * math::pi * temperature) * 2 * math::pi * total / points;
  state.energy = temperature / 2 + state.energy / total + pairs;
  state.free_energy = least - temperature * std::log(states) + pairs;
  return state;
}

}  // namespace detail::mean_field

/// Solves Mₖ = the mean of e^{ikq} under exp(−V/T) by iteration, from the uniform state and from
/// two ordered ones for each mode, and returns the solution of least free energy. Within about 1e-3
/// of a continuous transition's temperature, the iteration ends early, and M may be 0.01 too high.
template <MeanFieldInteraction Interaction>
CanonicalState canonical_equilibrium(const Interaction& interaction, double temperature) {
  double stiffness = 0;
  double repulsion = 0;
  for (int k = 1; k <= Interaction::modes; ++k) {
    stiffness += k * k * std::abs(interaction.coupling(k));
    repulsion += std::fmax(0.0, -interaction.coupling(k));
  }
  require_positive("the temperature", temperature);
  require(temperature >= 1e-3 * stiffness, "the temperature is ", temperature,
          "; with these couplings it must be at least ", 1e-3 * stiffness);

  CanonicalState best{};
  for (int start = 0; start <= 2 * Interaction::modes; ++start) {
    std::vector<std::complex<double>> moments;
    const int order = (start + 1) / 2;
    for (int k = 1; k <= Interaction::modes; ++k) {
      const double angle = start % 2 == 1 ? 0 : 2.0 * k / std::max(order, 1);
      moments.push_back(std::polar(order > 0 && k % order == 0 ? 1.0 : 0.0, angle));
    }
    CanonicalState state{};
    for (int round = 0; round < 10000; ++round) {
      state = detail::mean_field::boltzmann_response(interaction, temperature, moments);
      double change = 0;
      for (std::size_t k = 0; k < moments.size(); ++k) {
        change += std::abs(state.moments[k] - moments[k]);
        // A repulsive mode would overshoot.
        const bool repels = interaction.coupling(static_cast<int>(k) + 1) < 0;
        moments[k] += (state.moments[k] - moments[k]) / (repels ? 1 + repulsion / temperature : 1);
      }
      if (change < 1e-13) break;
    }
    if (start == 0 || state.free_energy < best.free_energy - 1e-13) best = state;
  }
  return best;
}

}  // namespace ergodyn

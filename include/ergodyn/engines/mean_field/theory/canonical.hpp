// Equilibrium at a given temperature and large N, for any interaction.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/mean_field/theory/potential.hpp>

namespace ergodyn {

struct CanonicalState {
  std::vector<std::complex<double>> moments;  ///< M₁, M₂, ...
  double temperature;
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
  CanonicalState state{std::vector<std::complex<double>>(moments.size()), temperature, 0, 0};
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

/// Below it, the particles gather between the points of the sum.
template <class Interaction>
double least_temperature(const Interaction& interaction) {
  double stiffness = 0;
  for (int k = 1; k <= Interaction::modes; ++k)
    stiffness += k * k * std::abs(interaction.coupling(k));
  return 1e-3 * stiffness;
}

}  // namespace detail::mean_field

/// Solves Mₖ = the mean of e^{ikq} under exp(−V/T) by iteration, from the uniform state and from
/// two ordered ones for each mode, and returns the solution of least free energy. Within about 1e-3
/// of a continuous transition's temperature, the iteration ends early, and M may be 0.01 too high.
template <MeanFieldInteraction Interaction>
CanonicalState canonical_equilibrium(const Interaction& interaction, double temperature) {
  require_positive("the temperature", temperature);
  const double coldest = detail::mean_field::least_temperature(interaction);
  require(temperature >= coldest, "the temperature is ", temperature,
          "; with these couplings it must be at least ", coldest);
  double repulsion = 0;
  for (int k = 1; k <= Interaction::modes; ++k)
    repulsion += std::fmax(0.0, -interaction.coupling(k));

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

/// The canonical state of that energy. Throws an InputError if there is none, as within the latent
/// heat of a first-order transition.
template <MeanFieldInteraction Interaction>
CanonicalState canonical_equilibrium_at_energy(const Interaction& interaction, double energy) {
  const double low = std::max(detail::mean_field::least_temperature(interaction), 1e-6);
  const double least = canonical_equilibrium(interaction, low).energy;
  require(std::isfinite(energy) && energy >= least, "energy is ", energy,
          "; it must be finite and at least ", least);
  CanonicalState state = canonical_equilibrium(
      interaction, root_between(low, low + 2 * (energy - least) + 1e-9, 1e-11, [&](double t) {
        return canonical_equilibrium(interaction, t).energy - energy;
      }));
  require(std::abs(state.energy - energy) < 1e-4, "no canonical state has the energy ", energy,
          ": there is a jump at the temperature ", state.temperature);
  return state;
}

}  // namespace ergodyn

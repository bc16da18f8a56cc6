// The f = 1/(area + exp(β (h + M) − α)) that meets a Trial.
#pragma once

#include <ergodyn/analysis/detail/quadrature.hpp>
#include <ergodyn/models/hmf/detail/branches.hpp>

namespace ergodyn::detail::hmf {

struct Fermi {
  double alpha;
  double beta;
  double cosine;  ///< the mean of cos q
  double entropy;
  bool possible;  ///< if not, even the coldest f has too much energy, and this is that f
};

/// By parts, f is a stack of filled orbits, each −df thick, and those have closed forms.
struct Stack {
  double mass = 0;
  double height = 0;
  double cosine = 0;
  double pressure = 0;  ///< ∫ f S dh
  /// ∫ (∂f/∂α) (h + M − centre)ⁿ D dh, for Newton's method.
  Array<double, 3> response{};

  Stack(const Trial& trial, double alpha, double beta, double centre) {
    const auto add = [&](double x, double weight) {
      const double empty = std::exp(beta * x - alpha);
      const double slope = weight / (trial.area + empty) * (empty / (trial.area + empty));
      const Pendulum::Orbit orbit = trial.pendulum.at_height(x);
      mass += beta * slope * orbit.action;
      height += beta * slope * orbit.energy;
      cosine += beta * slope * orbit.cosine;
      pressure += beta * slope * (x * orbit.action - orbit.energy);
      const double states = slope * orbit.density_of_states;
      response = response + Array<double, 3>{states, states * (x - centre),
                                             states * (x - centre) * (x - centre)};
    };
    const double edge = trial.area > 0 ? std::max(0.0, (alpha + std::log(trial.area)) / beta) : 0;
    const double low = std::max(0.0, edge - 40 / beta);
    const double high = edge + 45 / beta;
    const double separatrix = std::clamp(2 * trial.pendulum.magnetization, low, high);
    for_each_node(low, std::min(edge, separatrix), add);
    for_each_node(std::min(edge, separatrix), std::max(edge, separatrix), add);
    for_each_node(std::max(edge, separatrix), high, add);
  }
};

inline Fermi fermi_distribution(const Trial& trial) {
  const Pendulum::Orbit filled = trial.pendulum.at_height(trial.fermi);
  const double spare = trial.height - (trial.area > 0 ? filled.energy / trial.area : 0);
  // Sommerfeld's expansion. Where it is this cold, it is closer than Newton's method can come.
  const double cold =
      std::sqrt(6 * std::fmax(spare, 0.0) * trial.area / filled.density_of_states) / math::pi;
  if (spare <= 1e-14 || cold < 1e-4 * trial.fermi) {
    const double beta = 1 / std::max({cold, 1e-14 * trial.fermi, 1e-100});
    const double area = std::max(trial.area, 1e-100);
    return {beta * trial.fermi - std::log(area), beta,
            trial.area > 0 ? filled.cosine / filled.action : 1,
            std::log(area) + (cold > 0 ? 2 * spare / cold : 0), spare >= -1e-12};
  }

  const double temperature = std::max(cold, spare);
  const double filling = temperature < trial.fermi
                             ? trial.fermi / temperature
                             : trial.area / trial.pendulum.at_height(temperature).action;
  double beta = 1 / temperature;
  double alpha = trial.area > 0 ? filling + std::log(-std::expm1(-filling) / trial.area)
                                : -std::log(trial.pendulum.at_height(temperature).action);
  double change = 1;
  for (int round = 0; round < 200; ++round) {
    const Stack f(trial, alpha, beta, trial.fermi);
    if (change < 1e-6)
      return {alpha, beta, f.cosine, beta * (f.pressure + trial.height) - alpha, true};
    const double mean = f.response[1] / f.response[0];
    const double lift = (1 - f.mass) / f.response[0];  // of ln f, at the mean
    const double cooling = (f.height - trial.height + (trial.fermi + mean) * (1 - f.mass)) /
                           (f.response[2] - mean * f.response[1]);
    change = std::max(std::abs(lift), 2 * std::abs(cooling) / beta);
    alpha += (lift + cooling * (trial.fermi + mean)) / std::max(change, 1.0);
    beta += cooling / std::max(change, 1.0);
  }
  throw RunError(concat("Lynden-Bell's distribution was not found for a bag of area ", trial.area,
                        " at M = ", trial.pendulum.magnetization));
}

}  // namespace ergodyn::detail::hmf

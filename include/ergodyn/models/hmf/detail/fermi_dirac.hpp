// Finds Lynden-Bell's Fermi-Dirac distribution f = 1/(area + exp(β x − α)) for a trial
// magnetization M of the HMF model. Here x = h + M is a particle's energy above the bottom of the
// well, and `area` is the water bag's.
//
// Newton's method chooses the Lagrange multipliers α and β so that f has the bag's mass and energy.
// lynden_bell.hpp then looks for the M that is self-consistent.
#pragma once

#include <ergodyn/models/hmf/detail/self_consistency.hpp>

#include <array>
#include <numbers>

namespace ergodyn::detail::hmf {

/// Quadrature over [low, high] by Takahasi and Mori's tanh-sinh rule: calls visit(x, weight) at
/// each node. The nodes crowd toward the ends, so split a range where the integrand is steep or
/// singular.
template <class Visit>
void for_each_tanh_sinh_node(double low, double high, const Visit& visit) {
  struct Node {
    double from_end;
    double weight;
  };
  static const auto nodes = [] {
    constexpr double step = 1.0 / 12;
    std::array<Node, 38> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
      const double t = (static_cast<double>(i) + 0.5) * step;
      const double x = 1 / (1 + std::exp(std::numbers::pi * std::sinh(t)));
      all[i] = {x, step * std::numbers::pi * std::cosh(t) * x * (1 - x)};
    }
    return all;
  }();
  if (!(high > low)) return;
  for (const Node& node : nodes) {
    visit(low + (high - low) * node.from_end, (high - low) * node.weight);
    visit(high - (high - low) * node.from_end, (high - low) * node.weight);
  }
}

/// A solution for one trial M.
struct FermiDirac {
  double alpha;   ///< Lagrange multiplier of the mass
  double beta;    ///< Lagrange multiplier of the energy: an inverse temperature
  double cosine;  ///< the mean of cos q
  double entropy;
  /// False if even the fully degenerate f has too much energy; the other fields then describe that
  /// f.
  bool feasible;
};

/// Integrals of f over phase space. Integration by parts turns each into an integral of −df/dx
/// times an integral over the inside of an orbit, which Pendulum has in closed form.
struct FermiIntegrals {
  double mass = 0;      ///< ∫ f
  double height = 0;    ///< ∫ f x
  double cosine = 0;    ///< ∫ f cos q
  double pressure = 0;  ///< ∫ f S dh, with the action S; it gives the entropy
  /// ∫ (∂f/∂α) (x − centre)ⁿ D dh for n = 0, 1 and 2: the Jacobian of Newton's method.
  Array<double, 3> response{};

  /// `centre` is any height near the Fermi edge. Powers are taken about it to limit cancellation.
  FermiIntegrals(const TrialState& trial, double alpha, double beta, double centre) {
    const auto add = [&](double x, double weight) {
      const double exponential = std::exp(beta * x - alpha);
      const double slope =
          weight / (trial.area + exponential) * (exponential / (trial.area + exponential));
      const Pendulum::Orbit orbit = trial.pendulum.at_height(x);
      mass += beta * slope * orbit.action;
      height += beta * slope * orbit.energy;
      cosine += beta * slope * orbit.cosine;
      pressure += beta * slope * (x * orbit.action - orbit.energy);
      const double states = slope * orbit.density_of_states;
      response = response + Array<double, 3>{states, states * (x - centre),
                                             states * (x - centre) * (x - centre)};
    };
    // df/dx is below rounding beyond about 40/β from the Fermi edge. The range is split at the
    // edge, where df/dx peaks, and at the separatrix, where D diverges.
    const double fermi_edge =
        trial.area > 0 ? std::max(0.0, (alpha + std::log(trial.area)) / beta) : 0;
    const double low = std::max(0.0, fermi_edge - 40 / beta);
    const double high = fermi_edge + 45 / beta;
    const double separatrix = std::clamp(2 * trial.pendulum.magnetization, low, high);
    for_each_tanh_sinh_node(low, std::min(fermi_edge, separatrix), add);
    for_each_tanh_sinh_node(std::min(fermi_edge, separatrix), std::max(fermi_edge, separatrix),
                            add);
    for_each_tanh_sinh_node(std::max(fermi_edge, separatrix), high, add);
  }
};

/// Solves for α and β. Throws a RunError if Newton's method does not converge.
inline FermiDirac solve_fermi_dirac(const TrialState& trial) {
  const Pendulum::Orbit filled = trial.pendulum.at_height(trial.fermi_height);
  const double thermal_energy = trial.height - (trial.area > 0 ? filled.energy / trial.area : 0);
  // A nearly degenerate f comes from Sommerfeld's expansion, which is then more accurate than
  // Newton's method.
  const double sommerfeld_temperature =
      std::sqrt(6 * std::fmax(thermal_energy, 0.0) * trial.area / filled.density_of_states) /
      math::pi;
  if (thermal_energy <= 1e-14 || sommerfeld_temperature < 1e-4 * trial.fermi_height) {
    const double beta = 1 / std::max({sommerfeld_temperature, 1e-14 * trial.fermi_height, 1e-100});
    const double area = std::max(trial.area, 1e-100);
    return {beta * trial.fermi_height - std::log(area), beta,
            trial.area > 0 ? filled.cosine / filled.action : 1,
            std::log(area) +
                (sommerfeld_temperature > 0 ? 2 * thermal_energy / sommerfeld_temperature : 0),
            thermal_energy >= -1e-12};
  }

  // A first guess that interpolates between the degenerate and the Boltzmann limits.
  const double temperature = std::max(sommerfeld_temperature, thermal_energy);
  const double filling = temperature < trial.fermi_height
                             ? trial.fermi_height / temperature
                             : trial.area / trial.pendulum.at_height(temperature).action;
  double beta = 1 / temperature;
  double alpha = trial.area > 0 ? filling + std::log(-std::expm1(-filling) / trial.area)
                                : -std::log(trial.pendulum.at_height(temperature).action);
  double change = 1;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const FermiIntegrals f(trial, alpha, beta, trial.fermi_height);
    if (change < 1e-6)
      return {alpha, beta, f.cosine, beta * (f.pressure + trial.height) - alpha, true};
    const double mean = f.response[1] / f.response[0];
    const double d_log_f = (1 - f.mass) / f.response[0];  // at the mean height
    const double d_beta = (f.height - trial.height + (trial.fermi_height + mean) * (1 - f.mass)) /
                          (f.response[2] - mean * f.response[1]);
    change = std::max(std::abs(d_log_f), 2 * std::abs(d_beta) / beta);
    alpha += (d_log_f + d_beta * (trial.fermi_height + mean)) / std::max(change, 1.0);
    beta += d_beta / std::max(change, 1.0);
  }
  throw RunError(concat("Lynden-Bell's distribution was not found for a bag of area ", trial.area,
                        " at M = ", trial.pendulum.magnetization));
}

/// The magnetization of the f found for a trial M, divided by M, minus 1. It is positive where M
/// would grow.
inline double gain(const WaterBag& bag, double m) {
  return solve_fermi_dirac({bag, bag_area_of(bag), m}).cosine / m - 1;
}

/// The energy below which the uniform solution is unstable, for bags of magnetization M0.
inline double spinodal(double m0) {
  return root_between(0.5 + 1e-6, 0.76, 1e-11, [&](double e) {
    return gain({e, m0}, min_magnetization);
  });
}

}  // namespace ergodyn::detail::hmf

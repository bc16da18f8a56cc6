// Lynden-Bell's theory of violent relaxation, for a water bag in the HMF model.
//
// The Vlasov equation conserves the bag's density f₀, so the coarse-grained f cannot exceed it. The
// f of greatest mixing entropy under that bound is a Fermi-Dirac distribution of the one-particle
// energy h = p²/2 − M cos q. See Antoniazzi, Fanelli, Ruffo and Yamaguchi, "Nonequilibrium
// tricritical point in a system with long-range interactions". Host only.
#pragma once

#include <ergodyn/models/hmf/detail/fermi_dirac.hpp>

namespace ergodyn {

/// One solution of Lynden-Bell's theory: f(h) = 1/(area + exp(β (h + M) − α)). A bag of zero area
/// gives Boltzmann's distribution.
struct LyndenBell {
  double magnetization;  ///< the self-consistent M
  double area;           ///< the bag's area in phase space, 1/f₀
  double alpha;          ///< α, the Lagrange multiplier of the mass
  double beta;           ///< β, the Lagrange multiplier of the energy
  double entropy;        ///< the mixing entropy −∫ [f ln f + (f₀ − f) ln(1 − f/f₀)]
  bool stable;           ///< whether the entropy is at a local maximum

  /// The phase-space density f at the one-particle energy h.
  double operator()(double h) const {
    return 1 / (area + std::exp(beta * (h + magnetization) - alpha));
  }
};

/// Every solution for a water bag, in order of falling entropy. Near a first-order transition there
/// are two stable solutions, and an unstable one between them. Two within 0.02 in M may be missed.
/// Throws an InputError if the bag does not exist, or its energy is below 1e-6.
inline std::vector<LyndenBell> lynden_bell_branches(const WaterBag& bag) {
  const double area = detail::hmf::bag_area_of(bag);
  require(bag.energy >= 1e-6, "energy is ", bag.energy, "; this theory needs at least 1e-6");
  const auto at = [&](double m) { return detail::hmf::solve_fermi_dirac({bag, area, m}); };
  std::vector<LyndenBell> branches;
  detail::hmf::for_each_branch(
      [&](double m) { return at(m).cosine - m; },
      [&](double m, bool stable) {
        const detail::hmf::FermiDirac f = at(m);
        if (f.feasible) branches.push_back({m, area, f.alpha, f.beta, f.entropy, stable});
      });
  std::stable_sort(branches.begin(), branches.end(),
                   [](const LyndenBell& a, const LyndenBell& b) { return a.entropy > b.entropy; });
  return branches;
}

/// The theory's prediction for a water bag: the solution of greatest entropy.
inline LyndenBell lynden_bell(const WaterBag& bag) { return lynden_bell_branches(bag).at(0); }

/// A point on the line in (M0, e) that separates magnetized from uniform solutions.
struct LyndenBellTransition {
  double m0;      ///< the water bag's initial magnetization
  double energy;  ///< the energy per particle of the transition
  double jump;    ///< the jump in M; 0 where the transition is continuous
};

/// The transition for bags of initial magnetization `m0`, from 0 to 1. Below its energy, which is
/// found to about 1e-6, the solution of greatest entropy is magnetized.
inline LyndenBellTransition lynden_bell_transition(double m0) {
  const auto magnetization = [&](double e) { return lynden_bell({e, m0}).magnetization; };
  const double low = detail::hmf::spinodal(m0);
  if (magnetization(low + 1e-7) == 0) return {m0, low, 0};
  const double energy = root_between(low + 1e-7, 0.76, 1e-7,
                                     [&](double e) { return magnetization(e) > 0 ? 1.0 : -1.0; });
  return {m0, energy, magnetization(energy - 1e-6)};
}

/// The tricritical point, where the transition changes from first order to continuous.
inline LyndenBellTransition lynden_bell_tricritical_point() {
  using detail::hmf::gain;
  const double m0 = root_between(0.1, 0.3, 1e-7, [](double trial) {
    const WaterBag bag{detail::hmf::spinodal(trial), trial};
    constexpr double m = 0.003;
    // On the spinodal, the gain has no constant term. This finite difference is proportional to its
    // term in M², with the term in M⁴ cancelled.
    return 16 * gain(bag, m) - gain(bag, 2 * m) - 15 * gain(bag, detail::hmf::min_magnetization);
  });
  return {m0, detail::hmf::spinodal(m0), 0};
}

}  // namespace ergodyn

// The core-halo theory of a relaxed water bag in the HMF model, from Pakter and Levin, "Core-halo
// distribution in the Hamiltonian mean-field model".
//
// Resonant particles take energy from the oscillations of M and form a dilute halo. The rest sink
// to a fully degenerate core. So f is a function of two steps in the one-particle energy
// h = p²/2 − M cos q. Host only.
#pragma once

#include <ergodyn/models/hmf/detail/self_consistency.hpp>

namespace ergodyn {

/// One solution of the core-halo theory.
struct CoreHalo {
  double magnetization;  ///< the self-consistent M
  double core_energy;    ///< the h at the edge of the core
  double halo_energy;    ///< the h at the edge of the halo
  double core_density;   ///< f in the core, which is the density of the water bag
  double halo_density;   ///< f in the halo

  /// The phase-space density f at the one-particle energy h.
  double operator()(double h) const {
    if (h > halo_energy) return 0;
    return h > core_energy ? halo_density : core_density;
  }
};

/// Every solution with the bag's mass and energy, in order of rising M; there may be none. The
/// theory has no entropy with which to choose among them. It also does not predict `halo_energy`,
/// the edge of the halo: take that from a simulation, as `EnergyProfile::top`. Throws an InputError
/// if the bag does not exist, or `halo_energy` is not finite.
inline std::vector<CoreHalo> core_halo_branches(const WaterBag& bag, double halo_energy) {
  require(std::isfinite(halo_energy), "the halo's energy is ", halo_energy, "; it must be finite");
  constexpr double min_area = 1e-9;  // a bag of zero area gets a core that is nearly a point
  const double area = std::max(detail::hmf::bag_area_of(bag), min_area);
  struct Candidate {
    CoreHalo f;
    double cosine;        ///< the mean of cos q under f
    double energy_error;  ///< f's energy minus the bag's
  };
  // For a trial M, the mass fixes the halo's density, and the energy fixes the core's edge.
  const auto at = [&](double m) {
    const detail::hmf::TrialState trial(bag, area, m);
    const double halo_height = std::max(halo_energy + m, trial.fermi_height * (1 + 1e-6));
    const Pendulum::Orbit halo = trial.pendulum.at_height(halo_height);
    const auto with_core = [&](double height) {
      const Pendulum::Orbit core = trial.pendulum.at_height(height);
      const double halo_density = (1 - core.action / area) / (halo.action - core.action);
      return Candidate{
          {m, height - m, halo_energy, 1 / area, halo_density},
          (1 / area - halo_density) * core.cosine + halo_density * halo.cosine,
          (1 / area - halo_density) * core.energy + halo_density * halo.energy - trial.height};
    };
    if (with_core(0).energy_error <= 0) return with_core(0);
    if (with_core(trial.fermi_height).energy_error >= 0) return with_core(trial.fermi_height);
    return with_core(root_between(0, trial.fermi_height, 1e-14 * trial.fermi_height,
                                  [&](double height) { return with_core(height).energy_error; }));
  };
  std::vector<CoreHalo> branches;
  detail::hmf::for_each_branch(
      [&](double m) { return at(m).cosine - m; },
      [&](double m, bool /*falls*/) {
        const Candidate candidate = at(m);
        if (std::abs(candidate.energy_error) < 1e-9 && candidate.f.core_energy <= halo_energy)
          branches.push_back(candidate.f);
      });
  return branches;
}

}  // namespace ergodyn

// Pakter and Levin, "Core-halo distribution in the Hamiltonian mean-field model".
#pragma once

#include <ergodyn/models/hmf/detail/branches.hpp>

#include <vector>

namespace ergodyn {

/// A core as dense as the bag, up to one h = p²/2 − M cos q, and a thin halo up to another.
struct CoreHalo {
  double magnetization;
  double core_energy;
  double halo_energy;
  double core_density;
  double halo_density;

  double operator()(double h) const {
    if (h > halo_energy) return 0;
    return h > core_energy ? halo_density : core_density;
  }
};

/// Every one that has the bag's mass and energy, by rising M; there may be none. The theory has no
/// entropy to choose by, and leaves the halo's edge to the dynamics: an EnergyProfile's `top` gives
/// it.
inline std::vector<CoreHalo> core_halo_branches(const WaterBag& bag, double halo_energy) {
  require(std::isfinite(halo_energy), "the halo's energy is ", halo_energy, "; it must be finite");
  const double area = std::max(detail::hmf::area_of(bag), 1e-9);  // a bag of none has a point core
  struct Candidate {
    CoreHalo f;
    double cosine;
    double surplus;  ///< of energy
  };
  const auto at = [&](double m) {
    const detail::hmf::Trial trial(bag, area, m);
    const double edge = std::max(halo_energy + m, trial.fermi * (1 + 1e-6));
    const Pendulum::Orbit halo = trial.pendulum.at_height(edge);
    const auto with_core = [&](double height) {
      const Pendulum::Orbit core = trial.pendulum.at_height(height);
      const double thin = (1 - core.action / area) / (halo.action - core.action);
      return Candidate{{m, height - m, halo_energy, 1 / area, thin},
                       (1 / area - thin) * core.cosine + thin * halo.cosine,
                       (1 / area - thin) * core.energy + thin * halo.energy - trial.height};
    };
    if (with_core(0).surplus <= 0) return with_core(0);
    if (with_core(trial.fermi).surplus >= 0) return with_core(trial.fermi);
    return with_core(root_between(0, trial.fermi, 1e-14 * trial.fermi,
                                  [&](double height) { return with_core(height).surplus; }));
  };
  std::vector<CoreHalo> found;
  detail::hmf::for_each_branch(
      [&](double m) { return at(m).cosine - m; },
      [&](double m, bool /*falls*/) {
        const Candidate one = at(m);
        if (std::abs(one.surplus) < 1e-9 && one.f.core_energy <= halo_energy)
          found.push_back(one.f);
      });
  return found;
}

}  // namespace ergodyn

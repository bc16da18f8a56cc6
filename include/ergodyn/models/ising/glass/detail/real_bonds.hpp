// The general form of an IsingGlass: a real number on each bond of any lattice, and a rule that
// updates one spin at a time. sign_bonds.hpp has the fast form for bonds of ±1.
#pragma once

#include <ergodyn/models/ising/algorithm_choice.hpp>
#include <ergodyn/models/ising/glass/detail/draw_bond.hpp>

namespace ergodyn::detail::ising {

/// The term that sums to the energy H.
struct RealEnergy {
  QuenchedView<float> bonds;
  double coupling;
  double field;

  /// Σ J_ij s_i s_j over the bonds of site i.
  KOKKOS_FORCEINLINE_FUNCTION double alignment(const Neighbourhood<bool>& site) const {
    double sum = 0;
    for (int n = 0; n < site.count; ++n)
      sum += site.neighbours[n] == site.own ? bonds(site, n) : -bonds(site, n);
    return sum;
  }

  KOKKOS_FUNCTION double operator()(const Neighbourhood<bool>& site) const {
    return math::fma(-coupling / 2, alignment(site), site.own ? -field : +field);
  }
};

/// The Metropolis or heat-bath rule.
struct RealFlip {
  RealEnergy energy;
  const double* betas;    ///< 1/T of each group, or null under a temperature schedule
  double scheduled_beta;  ///< may be infinite
  /// Flips whose |ΔH|/T is below this have the heat bath's probability, and others Metropolis's.
  float heat_bath_below;

  template <class AnyDraws>
  KOKKOS_FUNCTION bool operator()(const Neighbourhood<bool>& site, AnyDraws& draws) const {
    constexpr double max_cost = 80;
    const double change = 2 * math::fma(energy.coupling, energy.alignment(site),
                                        site.own ? +energy.field : -energy.field);
    const double beta = betas != nullptr ? betas[site.group] : +scheduled_beta;
    const auto cost = static_cast<float>(
        change == 0 ? 0.0 : math::max(-max_cost, math::min(change * beta, +max_cost)));
    const double uniform = math::fma(static_cast<double>(draws.word()), 0x1p-32, 0x1p-33);
    return site.own != (math::fma(uniform, static_cast<double>(math::exp_float(cost)),
                                  math::abs(cost) < heat_bath_below ? uniform : 0.0) < 1);
  }
};

template <class Space>
class RealBonds {
 public:
  template <class Sweep, class Order>
  RealBonds(const Space& space, const Sweep& sweep, const IsingParameters<Order>& parameters,
            const IsingDisorder& disorder)
      : bonds_(sweep, "bonds", QuenchedOn::bonds) {
    if (disorder.given.empty()) {
      draw_bonds<typename Sweep::Generator>(bonds_, parameters, disorder);
    } else {
      bonds_.set({disorder.given.begin(), disorder.given.end()});
    }
    std::vector<double> betas = parameters.temperatures;
    for (double& beta : betas) beta = 1 / beta;
    betas_ = to_buffer(space, "ergodyn::ising::betas", betas);
  }

  Quenched<float, Space>& bonds() { return bonds_; }
  const Quenched<float, Space>& bonds() const { return bonds_; }
  RealEnergy energy_term(double coupling, double field) const {
    return {bonds_.view(), coupling, field};
  }

  /// Queues `steps` steps of the sweep.
  template <class Sweep, class Order>
  void advance(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps) const {
    // If Metropolis took every flip that costs nothing, a spin without bonds would alternate for
    // ever. It does so only under a schedule, where the dynamics is what is studied.
    float heat_bath_below = parameters.has_schedule() ? 0 : static_cast<float>(tie_cost);
    if (parameters.algorithm == IsingAlgorithm::heat_bath) heat_bath_below = HUGE_VALF;
    const Schedule& temperature = parameters.temperature_schedule;
    for (Index count = 0; steps > 0; steps -= count) {
      count = parameters.has_schedule() ? 1 : steps;
      const double field = parameters.field_schedule.at(sweep.step(), parameters.field);
      const double now = temperature.at(sweep.step(), 0);
      sweep.advance(count, RealFlip{energy_term(parameters.coupling, field),
                                    temperature.empty() ? betas_.data() : nullptr,
                                    now > 0 ? 1 / now : HUGE_VAL, heat_bath_below});
    }
  }

 private:
  Quenched<float, Space> bonds_;
  Buffer<double, Space> betas_;
};

}  // namespace ergodyn::detail::ising

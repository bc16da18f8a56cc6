// The most mixed f that a water bag can reach, as in Antoniazzi, Fanelli, Ruffo and Yamaguchi,
// "Nonequilibrium tricritical point in a system with long-range interactions".
#pragma once

#include <ergodyn/models/hmf/detail/fermi.hpp>

namespace ergodyn {

/// f(h) = 1/(area + exp(β (h + M) − α)). A bag of no area gives Boltzmann's distribution.
struct LyndenBell {
  double magnetization;
  double area;  ///< of the bag: 1/f₀
  double alpha;
  double beta;
  double entropy;  ///< −∫ f ln f + (f₀ − f) ln(1 − f/f₀)
  bool stable;     ///< whether the entropy is at a local maximum

  double operator()(double h) const {
    return 1 / (area + std::exp(beta * (h + magnetization) - alpha));
  }
};

/// Every solution, by falling entropy. Near a first-order transition there are two stable ones, and
/// an unstable one between them.
inline std::vector<LyndenBell> lynden_bell_branches(const WaterBag& bag) {
  const double area = detail::hmf::area_of(bag);
  require(bag.energy >= 1e-6, "energy is ", bag.energy, "; this theory needs at least 1e-6");
  const auto at = [&](double m) { return detail::hmf::fermi_distribution({bag, area, m}); };
  std::vector<LyndenBell> all;
  detail::hmf::for_each_branch([&](double m) { return at(m).cosine - m; },
                               [&](double m, bool stable) {
                                 const detail::hmf::Fermi f = at(m);
                                 if (f.possible)
                                   all.push_back({m, area, f.alpha, f.beta, f.entropy, stable});
                               });
  std::stable_sort(all.begin(), all.end(),
                   [](const LyndenBell& a, const LyndenBell& b) { return a.entropy > b.entropy; });
  return all;
}

/// The one of greatest entropy.
inline LyndenBell lynden_bell(const WaterBag& bag) { return lynden_bell_branches(bag).at(0); }

struct LyndenBellTransition {
  double m0;
  double energy;
  double jump;  ///< in M; 0 where the transition is continuous
};

namespace detail::hmf {

/// f's magnetization over M, less 1.
inline double gain(const WaterBag& bag, double m) {
  return fermi_distribution({bag, area_of(bag), m}).cosine / m - 1;
}

/// Where the uniform solution turns unstable.
inline double spinodal(double m0) {
  return root_between(0.5 + 1e-6, 0.76, 1e-11, [&](double e) { return gain({e, m0}, faint); });
}

}  // namespace detail::hmf

/// The energy below which the bags of that M0 stay magnetized, to about 1e-6.
inline LyndenBellTransition lynden_bell_transition(double m0) {
  const auto magnetization = [&](double e) { return lynden_bell({e, m0}).magnetization; };
  const double low = detail::hmf::spinodal(m0);
  if (magnetization(low + 1e-7) == 0) return {m0, low, 0};
  const double energy = root_between(low + 1e-7, 0.76, 1e-7,
                                     [&](double e) { return magnetization(e) > 0 ? 1.0 : -1.0; });
  return {m0, energy, magnetization(energy - 1e-6)};
}

/// Where the jump vanishes: the gain has neither a constant term nor one in M².
inline LyndenBellTransition lynden_bell_tricritical_point() {
  using detail::hmf::gain;
  const double m0 = root_between(0.1, 0.3, 1e-7, [](double trial) {
    const WaterBag bag{detail::hmf::spinodal(trial), trial};
    constexpr double m = 0.003;
    return 16 * gain(bag, m) - gain(bag, 2 * m) - 15 * gain(bag, detail::hmf::faint);
  });
  return {m0, detail::hmf::spinodal(m0), 0};
}

}  // namespace ergodyn

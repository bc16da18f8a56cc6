// An IsingGlass's parameters beyond IsingParameters: its bonds, and the steps at which it measures.
//
// The energy is H = −J Σ J_ij s_i s_j − h Σ s_i, where J and h are those of the IsingParameters.
#pragma once

#include <ergodyn/models/ising/parameters.hpp>

namespace ergodyn {

/// The distribution of random bonds.
enum class IsingBonds {
  plus_minus,  ///< J_ij is 1 or −1
  gaussian,    ///< J_ij is normal, with mean 0 and variance 1
};

/// The largest magnitude of a bond that is given. Bonds are stored in single precision.
inline constexpr double ising_max_bond = 1e30;

/// The bonds of an IsingGlass. Random ones depend only on the seed, the lattice and the sample.
struct IsingDisorder {
  IsingBonds distribution = IsingBonds::plus_minus;  ///< of the bonds, unless they are `given`
  Index samples = 1;                                 ///< independent sets of bonds
  double negative_share = 0.5;  ///< the chance that a ±1 bond is −1, from 0 to 1
  double missing_share = 0;     ///< the chance that a random bond is 0, from 0 to 1
  /// If not empty, the bonds of every sample in turn, as `read_ising_bonds` returns them for one.
  std::vector<double> given{};

  /// Lists the parameters for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    static constexpr const char* distributions[] = {"pm", "gaussian"};
    return {Parameter("disorder", distribution,
                      "makes the bonds random: J times 1 or -1, or J times a standard normal")
                .one_of(distributions)
                .used_if(given.empty()),
            Parameter("samples", samples, "independent sets of random bonds").between(1, 1 << 24),
            Parameter("negative_share", negative_share, "the chance that a pm bond is -J")
                .between(0, 1)
                .used_if(given.empty() && distribution == IsingBonds::plus_minus),
            Parameter("missing_share", missing_share, "the chance that a random bond is absent")
                .between(0, 1)
                .used_if(given.empty())};
  }

  /// Whether so few bonds are negative that the ordered start lies near equilibrium at low
  /// temperatures. Otherwise start hot, so that the replicas are independent.
  bool is_nearly_ordered() const {
    constexpr double max_share = 0.15;  // order ends at 0.11 in two dimensions, and 0.23 in three
    if (given.empty()) return distribution == IsingBonds::plus_minus && negative_share <= max_share;
    double negative = 0;
    double all = 0;
    for (const double bond : given) {
      negative += std::max(-bond, 0.0);
      all += std::abs(bond);
    }
    return negative <= max_share * all;
  }
};

/// The steps at which an IsingGlass adds a measurement to its averages.
struct IsingAveraging {
  Index warmup = 0;          ///< measurements before this step are left out; at least 0
  Index measure_every = 10;  ///< steps between measurements; at least 1
};

}  // namespace ergodyn

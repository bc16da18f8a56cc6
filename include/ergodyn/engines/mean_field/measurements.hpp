// The values that a MeanField model's measurements take and return: moments and energies, the bins
// of a phase-space histogram, and the distribution of the one-particle energy.
#pragma once

#include <ergodyn/core/error.hpp>

#include <complex>
#include <vector>

namespace ergodyn {

/// The observables of one replica, as MeanField::measure returns them. All are per particle.
struct MeanFieldMeasurement {
  std::vector<std::complex<double>> moments;  ///< M_1, M_2, ...: the mean of e^{ikq}
  double momentum;                            ///< the mean of p
  double kinetic_energy;                      ///< the mean of p²/2
  double potential_energy;                    ///< the pair energy, plus the mean of any U(q)

  /// The magnetization |M_1|.
  double magnetization() const { return std::abs(moments[0]); }
  /// The total energy per particle.
  double energy() const { return kinetic_energy + potential_energy; }
  /// The kinetic temperature, which is the variance of p.
  double temperature() const { return 2 * kinetic_energy - momentum * momentum; }
};

/// The cells of a histogram of (q, p): equal bins of q over [−π, π], and of p over
/// [−p_limit, p_limit). Particles outside that range of p are not counted.
struct PhaseSpaceBins {
  int q = 1;           ///< number of bins of q, from 1 to 16384
  int p = 1;           ///< number of bins of p, from 1 to 16384
  double p_limit = 1;  ///< half the range of p; above 0
};

/// The phase-space density f of one replica, as a function of the one-particle energy
/// h = p²/2 + V(q) in the mean-field potential V. MeanField::energy_profiles returns it.
struct EnergyProfile {
  static constexpr int highest_moment = 10;  ///< the order of the last of `moments`

  double bottom = 0;  ///< the minimum of V; for HMF, −M
  double top = 0;     ///< the highest h of any particle
  /// f(h) in equal bins from `bottom` to `top`: the fraction of the particles in a bin, divided by
  /// the area of phase space that the bin covers.
  std::vector<double> area_density{};
  /// The moments μₙ = ∫ (h − bottom)ⁿ f dh / ∫ f dh, for n from 0 to `highest_moment`.
  std::vector<double> moments{};
};

namespace detail::mean_field {

/// The most bins along one axis of a histogram.
inline constexpr int max_bins = 1 << 14;

/// Throws an InputError if a field of `bins` is out of range.
inline void check_bins(const PhaseSpaceBins& bins) {
  require_within("the number of q bins", bins.q, 1, max_bins);
  require_within("the number of p bins", bins.p, 1, max_bins);
  require_positive("p_limit", bins.p_limit);
}

}  // namespace detail::mean_field
}  // namespace ergodyn

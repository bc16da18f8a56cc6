// Truncates a user's pair potential at its cutoff, and integrates its tail corrections.
//
// SinglePotential and PotentialTable are the two kinds of interaction that the force kernels call,
// for one potential and for a Mixture. A potential may be callable only on the device, so a kernel
// also computes the truncation's coefficients.
#pragma once

#include <ergodyn/engines/pair_forces/parameters.hpp>
#include <ergodyn/primitives/detail/neighbours/verlet_lists.hpp>

namespace ergodyn::detail::pair_forces {

/// V(r) − c0 − c1 r − c2 r² below the cutoff, and 0 from there on.
template <class Potential>
struct TruncatedPotential {
  Potential untruncated;
  double cutoff2;
  double c0 = 0;
  double c1 = 0;
  double c2 = 0;
  double jump = 0;  ///< the energy just inside the cutoff; 0 unless the truncation is plain

  /// `Linear` says whether c1 may be nonzero. Leaving that term out saves a square root.
  template <bool Linear, class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> evaluate(Real r2) const {
    const auto term = untruncated(r2);
    Real energy = math::fma(-static_cast<Real>(c2), r2,
                            static_cast<Real>(term.energy) - static_cast<Real>(c0));
    Real force = static_cast<Real>(term.force) + static_cast<Real>(2 * c2);
    if constexpr (Linear) {
#ifdef __CUDA_ARCH__
      const Real over_r = static_cast<Real>(c1) * rsqrt(r2);
#else
      const Real over_r = static_cast<Real>(c1) * math::inverse_root(r2);
#endif
      energy = math::fma(-over_r, r2, energy);
      force += over_r;
    }
    const bool inside = r2 < static_cast<Real>(cutoff2);
    return {math::only_if(inside, energy), math::only_if(inside, force)};
  }
};

/// The interaction when all atoms share one potential, which is passed to the kernel by value.
template <class Potential, bool Linear>
struct SinglePotential {
  static constexpr bool needs_types = false;
  TruncatedPotential<Potential> potential;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> operator()(const neighbours::Pair<Real>& pair) const {
    return potential.template evaluate<Linear>(pair.r2);
  }

  /// The pair's contribution to PairMeasurement::cutoff_energy.
  KOKKOS_FORCEINLINE_FUNCTION double jump(const neighbours::Pair<double>& pair) const {
    return math::only_if(pair.r2 < potential.cutoff2, potential.jump);
  }
};

/// The interaction of a Mixture: a device table of types × types potentials.
template <class Potential, bool Linear>
struct PotentialTable {
  static constexpr bool needs_types = true;
  const TruncatedPotential<Potential>* table;
  int types;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> operator()(const neighbours::Pair<Real>& pair) const {
    return table[pair.type * types + pair.other_type].template evaluate<Linear>(pair.r2);
  }

  KOKKOS_FORCEINLINE_FUNCTION double jump(const neighbours::Pair<double>& pair) const {
    const TruncatedPotential<Potential>& potential = table[pair.type * types + pair.other_type];
    return math::only_if(pair.r2 < potential.cutoff2, potential.jump);
  }
};

/// The values of one potential that the host needs. They are computed on the device.
struct PotentialSummary {
  double cutoff;
  PairTerm<double> at_cutoff;  ///< before truncation
  /// V at one distance inside the cutoff. It identifies a potential without `describe()` when a run
  /// is resumed.
  double sample_energy;
  // The integrals of V and of r·f over all space beyond the cutoff.
  double tail_energy;
  double tail_virial;
  bool tail_converges;
};

/// The kernel that fills in the coefficients and the summary of each potential in a table.
template <class Potential>
struct PrepareTruncation {
  TruncatedPotential<Potential>* table;
  PotentialSummary* summaries;
  Truncation truncation;
  int dimensions;

  KOKKOS_FUNCTION void operator()(Index i) const {
    TruncatedPotential<Potential>& potential = table[i];
    PotentialSummary& summary = summaries[i];
    const auto [energy, force] = summary.at_cutoff = potential.untruncated(potential.cutoff2);
    summary.sample_energy = potential.untruncated(0.3 * potential.cutoff2).energy;
    if (truncation == Truncation::force_shifted) potential.c1 = -force * summary.cutoff;
    if (truncation == Truncation::smooth) potential.c2 = -force / 2;
    if (truncation != Truncation::plain)
      potential.c0 = energy - potential.c1 * summary.cutoff - potential.c2 * potential.cutoff2;
    if (truncation == Truncation::plain) potential.jump = energy;
    integrate_tail(potential.untruncated, summary);
  }

  /// Uses the trapezium rule in t, where r = cutoff (1 + exp(sinh t)), which is exact to rounding
  /// for a smooth tail: Takahasi and Mori, "Double exponential formulas for numerical integration".
  KOKKOS_FUNCTION void integrate_tail(const Potential& untruncated,
                                      PotentialSummary& summary) const {
    constexpr double h = 1.0 / 32;
    constexpr int first_node = -144;  // r exceeds the cutoff by 3 × 10⁻²⁰ of it
    constexpr int last_node = 132;    // r is 3 × 10¹³ cutoffs
    double last_term = 0;
    for (int k = first_node; k <= last_node; ++k) {
      const double beyond = summary.cutoff * ::exp(::sinh(k * h));
      const double r = summary.cutoff + beyond;
      const double shell =
          (dimensions == 3 ? 4 * r : 2) * math::pi * r * beyond * ::cosh(k * h) * h;
      const PairTerm<double> term = untruncated(r * r);
      summary.tail_energy += last_term = shell * term.energy;
      summary.tail_virial += shell * term.force * r * r;
    }
    summary.tail_converges = math::abs(last_term) <= 1e-10 * math::abs(summary.tail_energy) &&
                             math::is_finite(summary.tail_energy + summary.tail_virial);
  }
};

}  // namespace ergodyn::detail::pair_forces

// Truncates a user's pair potential at its cutoff, and integrates its tail corrections.
// A potential may be callable only on the device, so a kernel computes the coefficients.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/engines/pair_forces/potential.hpp>

namespace ergodyn::detail::pair_forces {

/// Turns V(r) into V(r) − c0 − c1 r − c2 r² below the cutoff, and 0 from there on.
template <class Stored>
struct Shift {
  Stored cutoff2 = 0;
  Stored c0 = 0;
  Stored c1 = 0;
  Stored c2 = 0;
  Stored jump = 0;  ///< the energy just inside the cutoff; 0 unless the truncation is plain

  /// The shift of a potential that has the value `last` at its cutoff.
  KOKKOS_FORCEINLINE_FUNCTION static Shift of(Truncation truncation, Stored cutoff,
                                              const PairTerm<Stored>& last) {
    const bool plain = truncation == Truncation::plain;
    const Stored cutoff2 = cutoff * cutoff;
    const Stored c1 = math::only_if(truncation == Truncation::force_shifted, -last.force * cutoff);
    const Stored c2 = math::only_if(truncation == Truncation::smooth, -last.force / 2);
    return {cutoff2, math::only_if(!plain, last.energy - c1 * cutoff - c2 * cutoff2), c1, c2,
            math::only_if(plain, last.energy)};
  }

  /// `Linear` says whether c1 may be nonzero. Leaving that term out saves a square root.
  template <bool Linear, class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> apply(const PairTerm<Real>& term, Real r2) const {
    Real energy = math::fma(-static_cast<Real>(c2), r2, term.energy - static_cast<Real>(c0));
    Real force = term.force + static_cast<Real>(2 * c2);
    if constexpr (Linear) {
      const Real over_r = static_cast<Real>(c1) * math::reciprocal_root(r2);
      energy = math::fma(-over_r, r2, energy);
      force += over_r;
    }
    const bool inside = r2 < static_cast<Real>(cutoff2);
    return {math::only_if(inside, energy), math::only_if(inside, force)};
  }
};

/// Converts a potential's result, which is in double unless its call is a template.
template <class Real, class From>
KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> term_cast(const PairTerm<From>& term) {
  return {static_cast<Real>(term.energy), static_cast<Real>(term.force)};
}

template <class Potential>
struct TruncatedPotential {
  Potential untruncated;
  Shift<double> shift{};

  template <bool Linear, class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> evaluate(Real r2) const {
    return shift.template apply<Linear>(term_cast<Real>(untruncated(r2)), r2);
  }

  KOKKOS_FORCEINLINE_FUNCTION double jump(double r2) const {
    return math::only_if(r2 < shift.cutoff2, shift.jump);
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
    const double cutoff2 = summary.cutoff * summary.cutoff;
    summary.at_cutoff = potential.untruncated(cutoff2);
    summary.sample_energy = potential.untruncated(0.3 * cutoff2).energy;
    potential.shift = Shift<double>::of(truncation, summary.cutoff, summary.at_cutoff);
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

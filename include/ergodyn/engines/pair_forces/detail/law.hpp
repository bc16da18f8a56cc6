// A potential with its truncation, as the kernels call it, and what lies beyond its cutoff.
#pragma once

#include <ergodyn/engines/pair_forces/parameters.hpp>
#include <ergodyn/engines/pair_forces/potential.hpp>
#include <ergodyn/primitives/detail/neighbours/pair_sum.hpp>

namespace ergodyn::detail::pair_forces {

/// V(r) − c0 − c1 r − c2 r² below the cutoff, and 0 from there on.
template <class Potential>
struct Truncated {
  Potential bare;
  double cutoff2;
  double c0 = 0;
  double c1 = 0;
  double c2 = 0;
  double jump = 0;  ///< the energy just inside the cutoff, which only a plain truncation leaves

  /// Without `Linear`, c1 is 0, which saves a square root.
  template <bool Linear, class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> at(Real r2) const {
    const auto term = bare(r2);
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

template <class Potential, bool Linear>
struct OneLaw {
  static constexpr bool typed = false;
  Truncated<Potential> potential;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> operator()(const neighbours::Pair<Real>& pair) const {
    return potential.template at<Linear>(pair.r2);
  }

  KOKKOS_FORCEINLINE_FUNCTION double jump(const neighbours::Pair<double>& pair) const {
    return math::only_if(pair.r2 < potential.cutoff2, potential.jump);
  }
};

template <class Potential, bool Linear>
struct LawByType {
  static constexpr bool typed = true;
  const Truncated<Potential>* table;
  int types;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> operator()(const neighbours::Pair<Real>& pair) const {
    return table[pair.type * types + pair.other_type].template at<Linear>(pair.r2);
  }

  KOKKOS_FORCEINLINE_FUNCTION double jump(const neighbours::Pair<double>& pair) const {
    const Truncated<Potential>& potential = table[pair.type * types + pair.other_type];
    return math::only_if(pair.r2 < potential.cutoff2, potential.jump);
  }
};

/// What the host needs to know of a potential, which it may be unable to call.
struct Survey {
  double cutoff;
  PairTerm<double> at_cutoff;
  double within;  ///< V somewhere inside, which tells one potential from another
  // Of one pair of atoms in unit volume.
  double tail_energy;
  double tail_virial;
  bool tail_converges;
};

template <class Potential>
struct Truncate {
  Truncated<Potential>* table;
  Survey* surveys;
  Truncation truncation;
  int dimensions;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Truncated<Potential>& potential = table[i];
    Survey& survey = surveys[i];
    const auto [energy, force] = survey.at_cutoff = potential.bare(potential.cutoff2);
    survey.within = potential.bare(0.3 * potential.cutoff2).energy;
    if (truncation == Truncation::force_shifted) potential.c1 = -force * survey.cutoff;
    if (truncation == Truncation::smooth) potential.c2 = -force / 2;
    if (truncation != Truncation::plain)
      potential.c0 = energy - potential.c1 * survey.cutoff - potential.c2 * potential.cutoff2;
    if (truncation == Truncation::plain) potential.jump = energy;
    integrate_tail(potential.bare, survey);
  }

  // By the trapezium rule in t, where r = rc (1 + exp(sinh t)). That is exact to rounding for a
  // smooth tail: Takahasi and Mori, "Double exponential formulas for numerical integration".
  KOKKOS_FUNCTION void integrate_tail(const Potential& bare, Survey& survey) const {
    constexpr double h = 1.0 / 32;
    double last = 0;
    for (int k = -144; k <= 132; ++k) {
      const double beyond = survey.cutoff * ::exp(::sinh(k * h));
      const double r = survey.cutoff + beyond;
      const double shell =
          (dimensions == 3 ? 4 * r : 2) * math::pi * r * beyond * ::cosh(k * h) * h;
      const PairTerm<double> term = bare(r * r);
      survey.tail_energy += last = shell * term.energy;
      survey.tail_virial += shell * term.force * r * r;
    }
    survey.tail_converges = math::abs(last) <= 1e-10 * math::abs(survey.tail_energy) &&
                            math::is_finite(survey.tail_energy + survey.tail_virial);
  }
};

}  // namespace ergodyn::detail::pair_forces

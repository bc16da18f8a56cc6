// The shipped potentials of bonds and angles, for the terms Bonds and Angles. Their fields are the
// coefficients of LAMMPS's styles of the same names, in the same order.
#pragma once

#include <ergodyn/engines/pair_forces/terms.hpp>
#include <ergodyn/models/md/lennard_jones.hpp>

namespace ergodyn {

/// The bond V(r) = K (r − r₀)². There is no factor ½.
struct HarmonicBond {
  static constexpr const char* name = "harmonic-bond";  ///< in summaries

  double k = 1;       ///< K; 0 or more
  double length = 1;  ///< r₀; 0 or more

  /// Returns V and −V′/r at the squared distance r2.
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<double> operator()(double r2) const {
    const double inverse = r2 > 0 ? math::reciprocal_root(r2) : 0;
    const double stretch = math::fma(r2, inverse, -length);
    return {k * stretch * stretch, -2 * k * stretch * inverse};
  }

  /// V″, for the default time step.
  double stiffness() const { return 2 * k; }
  /// Throws an InputError if a coefficient is out of range.
  void validate() const {
    require_within("a harmonic bond's K", k, 0, 1e100);
    require_within("a harmonic bond's length", length, 0, 1e15);
  }
  /// The coefficients, for the summary.
  Json::Members describe() const { return Json::Members{{"k", k}, {"length", length}}; }
};

/// The finitely extensible bond of Kremer and Grest, "Dynamics of entangled linear polymer melts: a
/// molecular-dynamics simulation", with their values as defaults: V(r) = −½ K R₀² ln(1 − (r/R₀)²),
/// plus the repulsive part of a Lennard-Jones potential. A bond that reaches R₀ stops the run.
struct Fene {
  static constexpr const char* name = "fene";  ///< in summaries

  double k = 30;            ///< K; 0 or more
  double max_length = 1.5;  ///< R₀; above 0
  double epsilon = 1;       ///< ε of the repulsion; 0 or more
  double sigma = 1;         ///< σ of the repulsion, which ends at 2^(1/6) σ; 0 or more

  /// Returns V and −V′/r at the squared distance r2. Both are NaN from R₀ on.
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<double> operator()(double r2) const {
    constexpr double cube_root_of_two = 1.2599210498948732;
    const double limit2 = max_length * max_length;
    if (r2 >= limit2) return {unknown, unknown};
    const double inverse_slack = limit2 * reciprocal(limit2 - r2);
    const PairTerm<double> spring{k / 2 * limit2 * math::log(inverse_slack), -k * inverse_slack};
    if (r2 >= cube_root_of_two * sigma * sigma) return spring;
    const PairTerm<double> core = LennardJones{epsilon, sigma}(r2);
    return {spring.energy + core.energy + epsilon, spring.force + core.force};
  }

  /// An estimate of V″ at the minimum, for the default time step. It is 1000 for the defaults.
  double stiffness() const { return 25 * k + (sigma > 0 ? 250 * epsilon / (sigma * sigma) : 0); }
  /// The bond holds the repulsion of its own two atoms, so only their pair force is left out.
  static Vector3 special_bonds() { return {0, 1, 1}; }
  /// Throws an InputError if a coefficient is out of range.
  void validate() const {
    require_within("a FENE bond's K", k, 0, 1e100);
    require_within("a FENE bond's R0", max_length, 1e-15, 1e15);
    LennardJones{epsilon, sigma}.validate();
  }
  /// The coefficients, for the summary.
  Json::Members describe() const {
    return Json::Members{
        {"k", k}, {"max_length", max_length}, {"epsilon", epsilon}, {"sigma", sigma}};
  }
};

/// The angle V(θ) = K (θ − θ₀)², with θ in radians. There is no factor ½.
struct HarmonicAngle {
  static constexpr const char* name = "harmonic-angle";  ///< in summaries

  double k = 1;          ///< K, per square radian; 0 or more
  double degrees = 180;  ///< θ₀, from 0 to 180

  /// Returns V and dV/d cos θ.
  KOKKOS_FORCEINLINE_FUNCTION EnergyAndSlope operator()(double cosine) const {
    constexpr double min_sine2 = 1e-16;  // a straight angle has no direction in which to bend
    const double excess = ::acos(cosine) - degrees * (math::pi / 180);
    const double sine2 = math::max(math::fma(-cosine, cosine, 1.0), min_sine2);
    return {k * excess * excess, -2 * k * excess * math::reciprocal_root(sine2)};
  }

  /// Throws an InputError if a coefficient is out of range.
  void validate() const {
    require_within("a harmonic angle's K", k, 0, 1e100);
    require_within("a harmonic angle's size in degrees", degrees, 0, 180);
  }
  /// The coefficients, for the summary.
  Json::Members describe() const { return Json::Members{{"k", k}, {"degrees", degrees}}; }
};

/// The bending energy V(θ) = K (1 + cos θ), which is lowest for a straight chain if K is positive.
struct CosineAngle {
  static constexpr const char* name = "cosine-angle";  ///< in summaries

  double k = 1;  ///< K

  /// Returns V and dV/d cos θ.
  KOKKOS_FORCEINLINE_FUNCTION EnergyAndSlope operator()(double cosine) const {
    return {math::fma(k, cosine, k), k};
  }

  /// Throws an InputError if K is not finite.
  void validate() const { require_within("a cosine angle's K", k, -1e100, 1e100); }
  /// The coefficient, for the summary.
  Json::Members describe() const { return Json::Members{{"k", k}}; }
};

}  // namespace ergodyn

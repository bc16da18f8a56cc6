// The Lennard-Jones potential, V(r) = 4ε ((σ/r)¹² − (σ/r)⁶), and mixtures of it: Kob and
// Andersen's, and those of a LAMMPS data file.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// The PairPotential V(r) = 4ε ((σ/r)¹² − (σ/r)⁶).
struct LennardJones {
  static constexpr const char* name = "lennard-jones";  ///< in summaries

  double epsilon = 1;  ///< ε, the depth of the well; 0 or more
  double sigma = 1;    ///< σ, the distance at which V is 0; 0 or more

  /// Returns V and −V′/r at the squared distance r2, in the precision of r2.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> operator()(Real r2) const {
    const Real inverse = reciprocal(r2);
    const Real s2 = static_cast<Real>(sigma * sigma) * inverse;
    const Real s6 = s2 * s2 * s2;
    const auto e = static_cast<Real>(4 * epsilon);
    return {math::fma(e, s6, -e) * s6, math::fma(12 * e, s6, -6 * e) * (s6 * inverse)};
  }

  /// σ and ε, which the default cutoff and times follow.
  PairScales scales() const { return {sigma, epsilon}; }

  /// Lists ε and σ for the checks, the summary and a driver's flags.
  std::vector<Parameter> declare() {
    return {
        Parameter("epsilon", epsilon, "the depth of the potential, for all atoms").between(0, 1e30),
        Parameter("sigma", sigma, "the distance at which the potential is 0, for all atoms")
            .between(0, 1e15)};
  }

  /// Throws an InputError if ε or σ is out of range.
  void validate() const { check_parameters(*this); }

  /// ε and σ, for the summary.
  Json::Members describe() const { return with_parameters({}, *this).parameters; }
};

/// The glass former of Kob and Andersen, "Testing mode-coupling theory for a supercooled binary
/// Lennard-Jones mixture I: the van Hove correlation function". They use four atoms of type 1 to
/// each of type 2, at a density of 1.2. `cutoff` is in units of each pair's own σ.
inline Mixture<LennardJones> kob_andersen(double cutoff = 2.5) {
  return Mixture<LennardJones>(2)
      .set(1, 1, {1, 1}, cutoff)
      .set(1, 2, {1.5, 0.8}, 0.8 * cutoff)
      .set(2, 2, {0.5, 0.88}, 0.88 * cutoff);
}

/// The rule for the σ and the cutoff of unlike types that a file does not list. ε is always mixed
/// geometrically.
enum class Mixing {
  geometric,   ///< √(σ₁ σ₂), LAMMPS's default for lj/cut
  arithmetic,  ///< (σ₁ + σ₂)/2, the Lorentz–Berthelot rule
};

/// Builds a mixture from `atoms.pairs`, as LAMMPS's lj/cut would. Each line gives ε, σ and
/// optionally a cutoff, and `cutoff` serves the lines without one. Throws an InputError if a type
/// has no coefficients, or if `atoms.pair_style` names another potential.
inline Mixture<LennardJones> lennard_jones_mixture(const Atoms& atoms, double cutoff,
                                                   Mixing mixing = Mixing::geometric) {
  // A short suffix, as in lj/cut/gpu or lj/cut/kk, only chooses an accelerated version.
  const std::string& style = atoms.pair_style;
  const bool accelerated =
      style.starts_with("lj/cut/") && style.size() <= 12 && !style.ends_with("soft");
  require(style.empty() || style == "lj/cut" || accelerated,
          "the pair coefficients are for the style ", style,
          ", not lj/cut. If they are epsilon and "
          "sigma, remove the comment or set pair-style to 'lj'");
  const auto listed = [&](int a, int b) -> std::optional<Vector3> {
    for (const auto& [first, second, numbers] : atoms.pairs) {
      if (std::minmax(first, second) != std::minmax(a, b)) continue;
      require(numbers.size() == 2 || numbers.size() == 3, "the types ", a, " and ", b, " have ",
              numbers.size(), " pair coefficients; lj/cut has epsilon, sigma and perhaps a cutoff");
      return Vector3{numbers[0], numbers[1], numbers.size() == 3 ? numbers[2] : cutoff};
    }
    require(a != b, "there are no pair coefficients for type ", a);
    return {};
  };
  const auto mean = [&](double x, double y) {
    return mixing == Mixing::geometric ? std::sqrt(x * y) : (x + y) / 2;
  };
  Mixture<LennardJones> mixture(atoms.type_count());
  for (int a = 1; a <= mixture.types(); ++a) {
    for (int b = a; b <= mixture.types(); ++b) {
      const Vector3 x = *listed(a, a);
      const Vector3 y = *listed(b, b);
      const Vector3 pair = listed(a, b).value_or(
          Vector3{std::sqrt(x[0] * y[0]), mean(x[1], y[1]), mean(x[2], y[2])});
      mixture.set(a, b, {pair[0], pair[1]}, pair[2]);
    }
  }
  return mixture;
}

}  // namespace ergodyn

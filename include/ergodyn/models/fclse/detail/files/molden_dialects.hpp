// Several programs write Molden files with normalisations of their own, and say nothing of it. The
// one that makes the orbitals orthonormal is taken. IOData's documentation lists them.
#pragma once

#include <ergodyn/models/fclse/gaussians.hpp>

namespace ergodyn::detail::fclse {

/// `old_psi4` is Psi4 before 1.0, and `cartesian_psi4` up to 1.3.2.
enum class Dialect { orca, old_psi4, turbomole, cfour, cartesian_psi4 };

/// (2n − 1)!!
inline double odd_factorial(int n) { return n <= 0 ? 1 : (2 * n - 1) * odd_factorial(n - 1); }

/// What the dialect's coefficient of function k of a shell must be multiplied by.
inline double coefficient_factor(Dialect dialect, const MolecularOrbitals::Shell& shell, int k) {
  if (shell.spherical) return dialect == Dialect::orca && k >= 5 ? -1 : 1;  // |m| of 3 and 4
  double own = 1;  // the squared norm of this monomial, over that of one with no repeated axis
  for (const int power : Powers(angular_function(shell, k).begin()->first))
    own *= odd_factorial(power);
  switch (dialect) {
    case Dialect::turbomole: return std::sqrt(odd_factorial(shell.degree));
    case Dialect::cfour: return std::sqrt(own);
    case Dialect::cartesian_psi4: return std::sqrt(own / odd_factorial(shell.degree));
    default: return 1;
  }
}

/// The orbitals in Molden's own conventions, if they were written in that dialect.
inline MolecularOrbitals translated(MolecularOrbitals all, Dialect dialect) {
  const bool bare_primitives = dialect == Dialect::orca || dialect == Dialect::old_psi4;
  int function = 0;
  for (MolecularOrbitals::Shell& shell : all.shells) {
    for (int k = 0; bare_primitives && k < count(shell.exponents); ++k)
      at(shell.coefficients, k) /= std::pow(at(shell.exponents, k), 0.75 + 0.5 * shell.degree);
    for (int k = 0; k < shell.functions(); ++k, ++function) {
      const double factor = coefficient_factor(dialect, shell, k);
      for (MolecularOrbitals::Orbital& orbital : all.orbitals)
        at(orbital.coefficients, function) *= factor;
    }
  }
  return all;
}

/// How far the chosen orbitals of each spin are from orthonormal, at most.
inline double overlap_error(const MolecularOrbitals& all, const std::vector<int>& chosen) {
  const std::vector<double> s = overlaps(cartesian_form(all, chosen), all.nuclei);
  double worst = 0;
  for (int k = 0; k < count(s); ++k) {
    const int p = at(chosen, k / count(chosen));
    const int q = at(chosen, k % count(chosen));
    const double error = std::abs(at(s, k) - (p == q ? 1 : 0));
    if (at(all.orbitals, p).beta == at(all.orbitals, q).beta)
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  return worst;
}

/// The orbitals as they are if the occupied ones are orthonormal, or if no dialect makes them so.
inline MolecularOrbitals in_molden_conventions(const MolecularOrbitals& given) {
  constexpr int max_chosen = 100;
  std::vector<int> chosen;
  for (int k = 0; k < count(given.orbitals) && count(chosen) < max_chosen; ++k) {
    if (at(given.orbitals, k).occupation > 0.5) chosen.push_back(k);
  }
  if (overlap_error(given, chosen) < max_overlap_error) return given;
  MolecularOrbitals best = given;
  double least = max_overlap_error;
  for (const Dialect dialect : {Dialect::orca, Dialect::old_psi4, Dialect::turbomole,
                                Dialect::cfour, Dialect::cartesian_psi4}) {
    MolecularOrbitals candidate = translated(given, dialect);
    const double error = overlap_error(candidate, chosen);
    if (error < least) std::tie(best, least) = std::pair(std::move(candidate), error);
  }
  return best;
}

}  // namespace ergodyn::detail::fclse

// One round of the Jastrow factor's fit. With its terms as functions, the root is Ψ (1 + δ), where
// δ has mean 0; it becomes Ψ e^δ. That is the linear method of Umrigar, Toulouse, Filippi, Sorella
// and Hennig, "Alleviation of the fermion-sign problem by optimization of many-body wave
// functions".
#pragma once

#include <ergodyn/models/fclse/detail/evaluator.hpp>
#include <ergodyn/models/fclse/detail/lse.hpp>

namespace ergodyn::detail::fclse {

/// What to add to each coefficient.
inline std::vector<double> jastrow_step(const Basis& terms, const SampledMatrices& matrices,
                                        Index points) {
  const double others = terms.molecule.electrons() - 1;
  const double constant = others * (others + 1);  // the first term
  const double norm = matrices.overlap(0, 0);

  // Where no point has fallen, δ could be anything, and e^δ would then outweigh all the rest. So
  // each term pays as if one point lay where it is largest, in all the pairs of one electron.
  Regularisation regularisation{.cutoff = 1e-11, .stiffness = 0.3};
  const double a_point = norm / (constant * constant * static_cast<double>(points));
  for (const JastrowTerm& term : terms.jastrow.terms) {
    const int degree = term.a + term.b + term.c;
    const double largest = degree == 0 ? 0 : others * std::pow(0.5, degree);
    regularisation.ridge.push_back(a_point * largest * largest);
  }

  std::vector<double> step = matrices.solve(1, 0, regularisation).coefficients;
  double overlap = 0;
  for (int k = 0; k < count(step); ++k) overlap += at(step, k) * matrices.overlap(0, k);
  const double spread = std::sqrt(std::max(0.0, norm / (overlap * overlap) - 1));  // of δ
  for (int k = 0; k < count(step); ++k)
    at(step, k) =
        (at(step, k) * norm / overlap - (k == 0 ? 1 : 0)) / constant / std::max(1.0, 2 * spread);
  return step;
}

}  // namespace ergodyn::detail::fclse

// The local Schrödinger equation, Ac = E Bc at every point, multiplied by Bᵀ. BᵀA is not
// symmetrised: as it stands, an exact wave function solves it on any points.
#pragma once

#include <ergodyn/linalg/detail/dense.hpp>

namespace ergodyn::detail::fclse {

struct Root {
  std::vector<double> coefficients{};  ///< with Σψ² = 1 over the points, and a positive overlap
  double energy = 0;                   ///< above E₀
  double variance = 0;                 ///< of the local energy, on the same points
  int independent = 0;                 ///< the functions that the regularisation has kept
};

struct Regularisation {
  double cutoff = 1e-13;  ///< of the overlap's eigenvalues
  /// The root is that of H + this (H − E)², which has H's eigenfunctions. It holds down what only a
  /// few points see, and cuts the variance up to tenfold. In 1/hartree.
  double variance_weight = 0.03;
  double stiffness = 0;         ///< raises every direction but the first function's, in hartree
  std::vector<double> ridge{};  ///< if given, it is added to the diagonal of BᵀA
};

/// [B A]ᵀ [B A], on and above the diagonal.
class SampledMatrices {
 public:
  explicit SampledMatrices(Dense square) : square_(std::move(square)), size_(square_.rows / 2) {}

  double overlap(int i, int j) const { return square_(std::min(i, j), std::max(i, j)); }
  double energy(int i, int j) const { return square_(i, size_ + j); }

  /// The root that is most like the given state of the first `guides` functions alone.
  Root solve(int guides, int state, const Regularisation& regularisation) const {
    const Dense guide = guide_of(guides, state);
    const double rough = form(guide.values, 0, size_);
    const int some = std::clamp(100, guides, size_);
    return root_of(size_, guide, root_of(some, guide, rough, regularisation).energy,
                   regularisation);
  }

 private:
  /// Of the first n functions, with an energy near the given one.
  Root root_of(int n, const Dense& guide, double near, const Regularisation& regularisation) const {
    const Dense basis = orthonormal_basis(overlaps(n, n), regularisation.cutoff);
    Dense h = Dense::of(n, n, [&](int i, int j) {
                const double squared =
                    overlap(size_ + i, size_ + j) - near * (energy(i, j) + energy(j, i));
                const bool ridged = i == j && !regularisation.ridge.empty();
                return energy(i, j) + regularisation.variance_weight * squared +
                       (ridged ? regularisation.ridge[to_size(i)] : 0);
              }).in_basis(basis);
    for (int i = 1; i < h.rows; ++i) h(i, i) += regularisation.stiffness;
    const Dense roots = eigenvectors(std::move(h));
    const Dense likeness =
        roots.transposed_times(basis.transposed_times(overlaps(n, guide.rows).times(guide)));
    int best = 0;
    double scale = 0;
    double most = 0;
    for (int k = 0; k < roots.columns; ++k) {
      const double norm = std::sqrt(roots.column(k).transposed_times(roots.column(k))(0, 0));
      if (!(std::abs(likeness(k, 0)) > most * norm)) continue;
      best = k;
      most = std::abs(likeness(k, 0)) / norm;
      scale = std::copysign(1 / norm, likeness(k, 0));
    }
    Root root{basis.times(roots.column(best)).values, 0, 0, basis.columns};
    for (double& c : root.coefficients) c *= scale;
    root.energy = form(root.coefficients, 0, size_);
    root.variance =
        std::max(0.0, form(root.coefficients, size_, size_) -
                          root.energy * root.energy * (2 - form(root.coefficients, 0, 0)));
    return root;
  }

  Dense overlaps(int rows, int columns) const {
    return Dense::of(rows, columns, [&](int i, int j) { return overlap(i, j); });
  }

  /// So few functions are sampled well enough to be symmetrised, and their roots counted.
  Dense guide_of(int guides, int state) const {
    const Dense basis = orthonormal_basis(overlaps(guides, guides), 1e-8);
    if (basis.columns <= state)
      throw UnstableRun(
          concat("there are too few independent functions for state ", state, "; raise the order"));
    const Dense h =
        Dense::of(guides, guides, [&](int i, int j) { return (energy(i, j) + energy(j, i)) / 2; });
    return basis.times(symmetric_eigensystem(h.in_basis(basis)).vectors.column(state));
  }

  /// cᵀ M c, for the quarter with that corner.
  double form(const std::vector<double>& c, int row, int column) const {
    long double sum = 0;
    for (int j = 0; j < std::ssize(c); ++j) {
      for (int i = 0; i < std::ssize(c); ++i)
        sum +=
            static_cast<long double>(c[to_size(i)]) * c[to_size(j)] * overlap(row + i, column + j);
    }
    return static_cast<double>(sum);
  }

  Dense square_;
  int size_;
};

}  // namespace ergodyn::detail::fclse

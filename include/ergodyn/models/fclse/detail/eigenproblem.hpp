// Solves the local Schrödinger equation (LSE) for the coefficients c of ψ = Σ c_i φ_i, on the host.
//
// Let B[point, i] be the weighted value of the function φ_i at a sample point, and let A[point, i]
// be that of (H − E₀)φ_i, for a fixed reference energy E₀. The LSE asks that Ac = (E − E₀) Bc at
// every point. Multiplying by Bᵀ gives the square eigenproblem BᵀA c = (E − E₀) BᵀB c. BᵀA is
// deliberately not symmetrised: as it stands, an exact wave function solves the problem on any set
// of points, with no sampling error.
#pragma once

#include <ergodyn/linalg/detail/host_matrix.hpp>
#include <ergodyn/models/fclse/detail/molecule.hpp>

namespace ergodyn::detail::fclse {

/// A solution of the eigenproblem.
struct Eigenstate {
  std::vector<double> coefficients{};  ///< with Σψ² = 1 over the weighted points
  double energy = 0;                   ///< ⟨H⟩ − E₀ on those points, in hartree
  double variance = 0;                 ///< of the local energy, on the same points
  int independent = 0;                 ///< the dimension that is left after the overlap's cutoff
};

/// The changes to the eigenproblem that keep sampling noise from spoiling its solution.
struct Regularisation {
  double cutoff = 1e-13;  ///< of the overlap's eigenvalues, relative to the largest
  /// The eigenproblem is that of H + variance_weight (H − E)², which has the eigenfunctions of H.
  /// The extra term suppresses combinations that only a few points see, and cuts the variance up to
  /// tenfold. In 1/hartree.
  double variance_weight = 0.03;
  double level_shift = 0;       ///< in hartree; added to H, except in the first function
  std::vector<double> ridge{};  ///< if not empty, it is added to the diagonal of BᵀA
};

/// The Gram matrix [B A]ᵀ[B A], whose quarters are BᵀB, BᵀA, AᵀB and AᵀA.
class SampledMatrices {
 public:
  /// Only the upper triangle of `gram` is read.
  explicit SampledMatrices(HostMatrix gram) : gram_(std::move(gram)), size_(gram_.rows / 2) {}

  /// An element of the Gram matrix. Below the number of functions, it is the overlap BᵀB.
  double overlap(int i, int j) const { return gram_(std::min(i, j), std::max(i, j)); }
  /// An element of BᵀA.
  double energy(int i, int j) const { return gram_(i, size_ + j); }

  /// Returns the eigenvector that overlaps most with a reference, and has a positive overlap with
  /// it. The reference is state number `state` of the first `reference_size` functions alone. The
  /// lowest eigenvalue would not do, because noise makes spurious ones. A first pass on a few
  /// functions estimates the E of (H − E)².
  Eigenstate solve(int reference_size, int state, const Regularisation& regularisation = {}) const {
    const HostMatrix reference = reference_state(reference_size, state);
    double energy_guess = quadratic_form(reference.values, 0, size_);
    const int subset_size = std::clamp(first_pass_size, reference_size, size_);
    energy_guess = solve_subset(subset_size, reference, energy_guess, regularisation).energy;
    return solve_subset(size_, reference, energy_guess, regularisation);
  }

 private:
  static constexpr int first_pass_size = 100;
  static constexpr double reference_cutoff = 1e-8;

  /// Solves the regularised problem in the first `n` functions.
  Eigenstate solve_subset(int n, const HostMatrix& reference, double energy_guess,
                          const Regularisation& regularisation) const {
    const HostMatrix basis = orthonormal_basis(overlaps(n, n), regularisation.cutoff);
    HostMatrix h = HostMatrix::of(n, n, [&](int i, int j) {
                     const double squared = overlap(size_ + i, size_ + j) -
                                            energy_guess * (energy(i, j) + energy(j, i));
                     const bool has_ridge = i == j && !regularisation.ridge.empty();
                     return energy(i, j) + regularisation.variance_weight * squared +
                            (has_ridge ? at(regularisation.ridge, i) : 0);
                   }).in_basis(basis);
    for (int i = 1; i < h.rows; ++i) h(i, i) += regularisation.level_shift;
    const HostMatrix vectors = eigenvectors(std::move(h));
    const HostMatrix projections = vectors.transposed_times(
        basis.transposed_times(overlaps(n, reference.rows).times(reference)));
    int best = 0;
    double scale = 0;
    double best_projection = 0;
    for (int k = 0; k < vectors.columns; ++k) {
      const double norm = std::sqrt(vectors.column(k).transposed_times(vectors.column(k))(0, 0));
      if (!(std::abs(projections(k, 0)) > best_projection * norm)) continue;
      best = k;
      best_projection = std::abs(projections(k, 0)) / norm;
      scale = std::copysign(1 / norm, projections(k, 0));
    }
    std::vector<double> c = basis.times(vectors.column(best)).values;
    for (double& coefficient : c) coefficient *= scale;
    const double mean = quadratic_form(c, 0, size_);
    const double variance =
        quadratic_form(c, size_, size_) - mean * mean * (2 - quadratic_form(c, 0, 0));
    return {c, mean, std::max(0.0, variance), basis.columns};
  }

  /// The top left corner of BᵀB.
  HostMatrix overlaps(int rows, int columns) const {
    return HostMatrix::of(rows, columns, [&](int i, int j) { return overlap(i, j); });
  }

  /// The coefficients of the reference in the first `n` functions. Those few are sampled well
  /// enough that their H can be symmetrised, and its states counted from the lowest.
  HostMatrix reference_state(int n, int state) const {
    const HostMatrix basis = orthonormal_basis(overlaps(n, n), reference_cutoff);
    if (basis.columns <= state)
      throw UnstableRun(
          concat("there are too few independent functions for state ", state, "; raise the order"));
    const auto h =
        HostMatrix::of(n, n, [&](int i, int j) { return (energy(i, j) + energy(j, i)) / 2; });
    return basis.times(symmetric_eigensystem(h.in_basis(basis)).vectors.column(state));
  }

  /// cᵀ M c, where M is the quarter of the Gram matrix that starts at (row, column).
  double quadratic_form(const std::vector<double>& c, int row, int column) const {
    long double sum = 0;
    for (int j = 0; j < count(c); ++j) {
      for (int i = 0; i < count(c); ++i)
        sum += static_cast<long double>(at(c, i)) * at(c, j) * overlap(row + i, column + j);
    }
    return static_cast<double>(sum);
  }

  HostMatrix gram_;
  int size_;  ///< the number of functions
};

}  // namespace ergodyn::detail::fclse

// Dense matrices on the host, with their products and eigenproblems by BLAS and LAPACK. FC-LSE uses
// them for its final eigenproblem and for atomic Hartree–Fock. It needs the CMake target
// ergodyn::linalg.
#pragma once

#include <ergodyn/linalg/detail/blas.hpp>

#include <algorithm>
#include <vector>

namespace ergodyn::detail {

/// A matrix that owns its elements, which are stored by columns and start as 0.
struct HostMatrix {
  int rows = 0;
  int columns = 0;
  std::vector<double> values = std::vector<double>(to_size(Index{rows} * columns));

  /// The matrix of `element(row, column)`.
  template <class Element>
  static HostMatrix of(int rows, int columns, const Element& element) {
    HostMatrix matrix{rows, columns};
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) matrix(i, j) = element(i, j);
    }
    return matrix;
  }

  double& operator()(int i, int j) { return values[to_size(i + Index{rows} * j)]; }
  double operator()(int i, int j) const { return values[to_size(i + Index{rows} * j)]; }
  HostMatrix column(int j) const {
    return of(rows, 1, [&](int i, int /*only*/) { return (*this)(i, j); });
  }

  /// A b, where A is this matrix.
  HostMatrix times(const HostMatrix& b) const { return product(CblasNoTrans, rows, b); }
  /// Aᵀ b.
  HostMatrix transposed_times(const HostMatrix& b) const { return product(CblasTrans, columns, b); }
  /// xᵀ A x.
  HostMatrix in_basis(const HostMatrix& x) const { return x.transposed_times(times(x)); }

 private:
  HostMatrix product(CBLAS_TRANSPOSE transpose, int height, const HostMatrix& b) const {
    HostMatrix c{height, b.columns};
    if (!c.values.empty() && b.rows > 0)
      cblas_dgemm(CblasColMajor, transpose, CblasNoTrans, height, b.columns, b.rows, 1,
                  values.data(), rows, b.values.data(), b.rows, 0, c.values.data(), height);
    return c;
  }
};

/// Eigenvalues, with the eigenvector of each as a column.
struct Eigensystem {
  std::vector<double> values;
  HostMatrix vectors;
};

/// Calls a LAPACK eigensolver for `a` twice, as `solve(work, size, info)`: first to ask for the
/// size of its workspace, and then to solve. Throws UnstableRun if `a` is not finite, or if the
/// solver fails.
template <class Solve>
void call_with_workspace(const HostMatrix& a, const Solve& solve) {
  if (a.rows == 0) return;
  if (!std::all_of(a.values.begin(), a.values.end(), [](double x) { return std::isfinite(x); }))
    throw UnstableRun("the matrix of an eigenproblem is not finite");
  int size = -1;
  int info = 0;
  std::vector<double> work(1);
  solve(work.data(), &size, &info);
  size = static_cast<int>(work[0]);
  work.resize(to_size(size));
  solve(work.data(), &size, &info);
  if (info != 0)
    throw UnstableRun(concat("LAPACK could not solve an eigenproblem; its error code is ", info));
}

/// Diagonalises a symmetric matrix, of which only the upper triangle is read. The eigenvalues rise.
inline Eigensystem symmetric_eigensystem(HostMatrix a) {
  std::vector<double> values(to_size(a.rows));
  const int integer_work_size = 3 + 5 * a.rows;
  std::vector<int> integer_work(to_size(integer_work_size));
  call_with_workspace(a, [&](double* work, const int* size, int* info) {
    LAPACK_dsyevd("V", "U", &a.rows, a.values.data(), &a.rows, values.data(), work, size,
                  integer_work.data(), &integer_work_size, info);
  });
  return {values, std::move(a)};
}

/// The right eigenvectors of a general matrix. A complex pair is given as its real and imaginary
/// parts.
inline HostMatrix eigenvectors(HostMatrix a) {
  HostMatrix vectors{a.rows, a.rows};
  HostMatrix values{a.rows, 2};
  call_with_workspace(a, [&](double* work, const int* size, int* info) {
    LAPACK_dgeev("N", "V", &a.rows, a.values.data(), &a.rows, &values(0, 0), &values(0, 1), nullptr,
                 &a.rows, vectors.values.data(), &a.rows, work, size, info);
  });
  return vectors;
}

/// Canonical orthogonalisation: returns an X with Xᵀ S X = 1 for the overlap matrix S of some
/// functions.
///
/// The first column of X is the first function alone. The other functions are scaled to norm 1 and
/// made orthogonal to it. Of their overlap's eigenvectors, those are dropped whose eigenvalue is
/// below `cutoff` times the largest, or times 1 if that is more.
inline HostMatrix orthonormal_basis(const HostMatrix& overlap, double cutoff) {
  const int n = overlap.rows;
  const HostMatrix scale = HostMatrix::of(n, 1, [&](int i, int /*only*/) {
    return overlap(i, i) > 0 ? 1 / std::sqrt(overlap(i, i)) : 0;
  });
  const auto normalised = [&](int i, int j) { return overlap(i, j) * scale(i, 0) * scale(j, 0); };
  const Eigensystem rest = symmetric_eigensystem(HostMatrix::of(n - 1, n - 1, [&](int i, int j) {
    return normalised(i + 1, j + 1) - normalised(0, i + 1) * normalised(0, j + 1);
  }));
  const double threshold = cutoff * std::max(1.0, n > 1 ? rest.values.back() : 0);
  const auto kept = static_cast<int>(std::count_if(
      rest.values.begin(), rest.values.end(), [&](double value) { return value > threshold; }));
  HostMatrix basis{n, 1 + kept};
  basis(0, 0) = scale(0, 0);
  for (int j = 1; j <= kept; ++j) {
    for (int i = 1; i < n; ++i) {
      const double part =
          rest.vectors(i - 1, n - 1 - j) / std::sqrt(rest.values[to_size(n - 1 - j)]);
      basis(i, j) = part * scale(i, 0);
      basis(0, j) -= part * normalised(0, i) * scale(0, 0);
    }
  }
  return basis;
}

}  // namespace ergodyn::detail

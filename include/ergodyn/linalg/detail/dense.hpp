// Matrices on the host, and their eigenproblems by LAPACK. Needs the target ergodyn::linalg.
#pragma once

#include <ergodyn/linalg/detail/blas.hpp>

#include <algorithm>

namespace ergodyn::detail {
namespace fortran {

void syevd(const char*, const char*, const int*, double*, const int*, double*, double*, const int*,
           int*, const int*, int*, std::size_t, std::size_t) __asm__("dsyevd_");
void geev(const char*, const char*, const int*, double*, const int*, double*, double*, double*,
          const int*, double*, const int*, double*, const int*, int*, std::size_t,
          std::size_t) __asm__("dgeev_");

}  // namespace fortran

/// By columns.
struct Dense {
  int rows = 0;
  int columns = 0;
  std::vector<double> values = std::vector<double>(to_size(Index{rows} * columns));

  /// From `element(row, column)`.
  template <class Element>
  static Dense of(int rows, int columns, const Element& element) {
    Dense all{rows, columns};
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) all(i, j) = element(i, j);
    }
    return all;
  }

  double& operator()(int i, int j) { return values[to_size(i + Index{rows} * j)]; }
  double operator()(int i, int j) const { return values[to_size(i + Index{rows} * j)]; }
  Dense column(int j) const {
    return of(rows, 1, [&](int i, int /*only*/) { return (*this)(i, j); });
  }

  Dense times(const Dense& b) const { return product("N", rows, b); }
  Dense transposed_times(const Dense& b) const { return product("T", columns, b); }
  /// xᵀ A x.
  Dense in_basis(const Dense& x) const { return x.transposed_times(times(x)); }

 private:
  Dense product(const char* form, int height, const Dense& b) const {
    Dense c{height, b.columns};
    const double factors[] = {1, 0};
    if (!c.values.empty() && b.rows > 0)
      fortran::gemm(form, "N", &height, &b.columns, &b.rows, factors, values.data(), &rows,
                    b.values.data(), &b.rows, factors + 1, c.values.data(), &height, 1, 1);
    return c;
  }
};

struct Eigensystem {
  std::vector<double> values;
  Dense vectors;
};

/// Calls `solve(work, size, info)` to ask for the size of its workspace, and again to work.
template <class Solve>
void with_lapack(const Dense& a, const Solve& solve) {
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
    throw UnstableRun(concat("LAPACK has failed on an eigenproblem, with code ", info));
}

/// From the upper triangle. The values rise.
inline Eigensystem symmetric_eigensystem(Dense a) {
  std::vector<double> values(to_size(a.rows));
  const int indices = 3 + 5 * a.rows;
  std::vector<int> scratch(to_size(indices));
  with_lapack(a, [&](double* work, const int* size, int* info) {
    fortran::syevd("V", "U", &a.rows, a.values.data(), &a.rows, values.data(), work, size,
                   scratch.data(), &indices, info, 1, 1);
  });
  return {values, std::move(a)};
}

/// The right eigenvectors. A complex pair is given as its real and imaginary parts.
inline Dense eigenvectors(Dense a) {
  Dense vectors{a.rows, a.rows};
  Dense values{a.rows, 2};
  with_lapack(a, [&](double* work, const int* size, int* info) {
    fortran::geev("N", "V", &a.rows, a.values.data(), &a.rows, &values(0, 0), &values(0, 1),
                  nullptr, &a.rows, vectors.values.data(), &a.rows, work, size, info, 1, 1);
  });
  return vectors;
}

/// An X with Xᵀ S X = 1 for an overlap S, whose first column is the first function alone. With
/// each function scaled to norm 1, it leaves out the directions whose square is under `cutoff`
/// times the largest, or times 1 if that is more.
inline Dense orthonormal_basis(const Dense& overlap, double cutoff) {
  const int n = overlap.rows;
  const Dense scale = Dense::of(n, 1, [&](int i, int /*only*/) {
    return overlap(i, i) > 0 ? 1 / std::sqrt(overlap(i, i)) : 0;
  });
  const auto unit = [&](int i, int j) { return overlap(i, j) * scale(i, 0) * scale(j, 0); };
  const Eigensystem rest = symmetric_eigensystem(Dense::of(n - 1, n - 1, [&](int i, int j) {
    return unit(i + 1, j + 1) - unit(0, i + 1) * unit(0, j + 1);
  }));
  const double least = cutoff * std::max(1.0, n > 1 ? rest.values.back() : 0);
  const auto kept = static_cast<int>(std::count_if(rest.values.begin(), rest.values.end(),
                                                   [&](double value) { return value > least; }));
  Dense basis{n, 1 + kept};
  basis(0, 0) = scale(0, 0);
  for (int j = 1; j <= kept; ++j) {
    for (int i = 1; i < n; ++i) {
      const double part =
          rest.vectors(i - 1, n - 1 - j) / std::sqrt(rest.values[to_size(n - 1 - j)]);
      basis(i, j) = part * scale(i, 0);
      basis(0, j) -= part * unit(0, i) * scale(0, 0);
    }
  }
  return basis;
}

}  // namespace ergodyn::detail

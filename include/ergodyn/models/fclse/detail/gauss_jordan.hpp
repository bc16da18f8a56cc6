// Inverts a small Slater matrix inside an FC-LSE kernel, by Gauss–Jordan elimination with partial
// pivoting. Every sample point has its own matrix. Rows are swapped by selection and not by
// branches, so that the SIMD lanes of a `Real` (see tiles.hpp) can each choose their own pivots.
#pragma once

#include <ergodyn/models/fclse/detail/tiles.hpp>

namespace ergodyn::detail::fclse {

/// Writes the inverse of the n × n matrix `d` to `w`, and returns the determinant. Both are stored
/// by rows, and `d` is overwritten.
template <class Real, int Stride>
KOKKOS_FORCEINLINE_FUNCTION Real invert(const Row<Real, Stride>& d, const Row<Real, Stride>& w,
                                        int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) w[i * n + j] = Real{} + (i == j ? 1.0 : 0.0);
  }
  Real determinant = Real{} + 1.0;
  for (int k = 0; k < n; ++k) {
    const int pivot = k * n;
    for (int row = pivot + n; row < n * n; row += n) {
      const auto larger = d[row + k] * d[row + k] > d[pivot + k] * d[pivot + k];
      const auto exchange = [&](const Row<Real, Stride>& matrix, int j) {
        const Real above = matrix[pivot + j];
        matrix[pivot + j] = larger ? matrix[row + j] : above;
        matrix[row + j] = larger ? above : matrix[row + j];
      };
      for (int j = k; j < n; ++j) exchange(d, j);
      for (int j = 0; j < n; ++j) exchange(w, j);
      determinant = larger ? -determinant : determinant;
    }
    determinant *= d[pivot + k];
    const Real scale = 1.0 / d[pivot + k];
    for (int j = k; j < n; ++j) d[pivot + j] *= scale;
    for (int j = 0; j < n; ++j) w[pivot + j] *= scale;
    for (int row = 0; row < n * n; row += n) {
      if (row == pivot) continue;
      const Real factor = d[row + k];
      for (int j = k + 1; j < n; ++j) d[row + j] -= factor * d[pivot + j];
      for (int j = 0; j < n; ++j) w[row + j] -= factor * w[pivot + j];
    }
  }
  return determinant;
}

/// Inverts the matrix of `entry(row, column)`, whose indices run from `first` to before `end`.
/// Calls `store(row, column, value)` for each element of the inverse, and returns the determinant.
/// `scratch` holds 2 end² values, and calls whose ranges do not overlap may share it.
template <class Real, class Entry, class Store>
KOKKOS_FORCEINLINE_FUNCTION Real invert(int first, int end, const Row<Real>& scratch,
                                        const Entry& entry, const Store& store) {
  const int n = end - first;
  Real determinant{};
  with_scratch(2 * n * n, scratch.from(n > 0 ? 2 * first * first : 0), [&](const auto& d) {
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) d[i * n + j] = entry(first + i, first + j);
    }
    determinant = invert(d, d.from(n * n), n);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) store(first + i, first + j, d[(n + i) * n + j]);
    }
  });
  return determinant;
}

}  // namespace ergodyn::detail::fclse

#pragma once

#include <ergodyn/models/fclse/tiles.hpp>

namespace ergodyn::detail::fclse {

/// Turns n rows of n numbers, `pitch` apart, into their inverse in `w`, and returns the
/// determinant. `d` is lost. Gauss and Jordan's method; each point swaps its rows by masks, so a
/// tile keeps step.
template <class Real>
KOKKOS_INLINE_FUNCTION Real invert(const Row<Real>& d, const Row<Real>& w, int n, int pitch) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) w[i * pitch + j] = Real{} + (i == j ? 1.0 : 0.0);
  }
  Real determinant = Real{} + 1.0;
  for (int k = 0; k < n; ++k) {
    const int pivot = k * pitch;
    for (int row = pivot + pitch; row < n * pitch; row += pitch) {
      const auto larger = d[row + k] * d[row + k] > d[pivot + k] * d[pivot + k];
      const auto exchange = [&](const Row<Real>& matrix, int j) {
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
    for (int row = 0; row < n * pitch; row += pitch) {
      if (row == pivot) continue;
      const Real factor = d[row + k];
      for (int j = k + 1; j < n; ++j) d[row + j] -= factor * d[pivot + j];
      for (int j = 0; j < n; ++j) w[row + j] -= factor * w[pivot + j];
    }
  }
  return determinant;
}

}  // namespace ergodyn::detail::fclse

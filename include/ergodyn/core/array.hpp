// A fixed-size array for use in kernels, where std::array is not available.
#pragma once

#include <ergodyn/core/kokkos.hpp>

namespace ergodyn {

/// N values of type T that host and device code can both use. It is an aggregate, so
/// `Array<double, 2>{1, 2}` makes one. `reduce` and `sum` take an Array as a term, to compute
/// several sums in one pass.
template <class T, int N>
struct Array {
  T values[static_cast<std::size_t>(N)];  ///< the elements

  /// Returns element i, for 0 <= i < N. The index is not checked.
  KOKKOS_FORCEINLINE_FUNCTION constexpr T& operator[](int i) { return values[i]; }
  /// Returns element i, read-only.
  KOKKOS_FORCEINLINE_FUNCTION constexpr const T& operator[](int i) const { return values[i]; }

  /// Adds two Arrays element by element.
  KOKKOS_FORCEINLINE_FUNCTION constexpr Array operator+(const Array& other) const {
    Array sum{};
    for (int i = 0; i < N; ++i) sum[i] = values[i] + other[i];
    return sum;
  }
};

}  // namespace ergodyn

#pragma once

#include <ergodyn/core/kokkos.hpp>

namespace ergodyn {

/// A few values that kernels can use (std::array is host code), and that add element by element.
template <class T, int N>
struct Array {
  T values[static_cast<std::size_t>(N)];

  KOKKOS_FORCEINLINE_FUNCTION constexpr T& operator[](int i) { return values[i]; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr const T& operator[](int i) const { return values[i]; }

  KOKKOS_FORCEINLINE_FUNCTION constexpr Array operator+(const Array& other) const {
    Array sum{};
    for (int i = 0; i < N; ++i) sum[i] = values[i] + other[i];
    return sum;
  }
};

}  // namespace ergodyn

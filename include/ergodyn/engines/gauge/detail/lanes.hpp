// Lanes: K links or staples, arranged so that a CPU's compiler vectorises a loop over them.
#pragma once

#include <ergodyn/core/array.hpp>

namespace ergodyn::detail::gauge {

/// A compiler can transpose values of up to four components in its registers. Larger ones are
/// stored transposed, with the same component of all K values side by side.
template <class T, int K>
struct Lanes {
  static constexpr bool is_transposed = K > 1 && T::reals > 4;

  std::conditional_t<is_transposed, Array<Array<typename T::Real, K>, T::reals>, Array<T, K>> all;

  KOKKOS_FORCEINLINE_FUNCTION T operator[](int k) const {
    if constexpr (is_transposed) {
      T value;
      ERGODYN_UNROLL_INNER
      for (int n = 0; n < T::reals; ++n) value.x[n] = all[n][k];
      return value;
    } else {
      return all[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(int k, const T& value) {
    if constexpr (is_transposed) {
      ERGODYN_UNROLL_INNER
      for (int n = 0; n < T::reals; ++n) all[n][k] = value.x[n];
    } else {
      all[k] = value;
    }
  }
};

}  // namespace ergodyn::detail::gauge

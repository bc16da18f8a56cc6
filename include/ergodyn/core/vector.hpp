// Vectors of three numbers.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn {

/// In two dimensions the last is 0.
using Vector3 = Array<double, 3>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> difference(const Array<T, 3>& a, const Array<T, 3>& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> times(T factor, const Array<T, 3>& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

/// b + factor a, rounded once.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> plus_times(const Array<T, 3>& b, T factor,
                                                   const Array<T, 3>& a) {
  return {math::fma(factor, a[0], b[0]), math::fma(factor, a[1], b[1]),
          math::fma(factor, a[2], b[2])};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T squared(const Array<T, 3>& a) {
  return math::fma(a[2], a[2], math::fma(a[1], a[1], a[0] * a[0]));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T dot(const Array<T, 3>& a, const Array<T, 3>& b) {
  return math::fma(a[2], b[2], math::fma(a[1], b[1], a[0] * b[0]));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> cross(const Array<T, 3>& a, const Array<T, 3>& b) {
  return {math::fma(a[1], b[2], -a[2] * b[1]), math::fma(a[2], b[0], -a[0] * b[2]),
          math::fma(a[0], b[1], -a[1] * b[0])};
}

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION Array<To, 3> converted(const Array<From, 3>& a) {
  return {static_cast<To>(a[0]), static_cast<To>(a[1]), static_cast<To>(a[2])};
}

}  // namespace ergodyn

// Arithmetic on three-component vectors, for host and device code. Sums of products use explicit
// fused multiply-adds, so the bits are the same on every backend. `Array` supplies `a + b`.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn {

/// A vector (x, y, z). In two dimensions z is 0.
using Vector3 = Array<double, 3>;

/// Returns a − b.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> difference(const Array<T, 3>& a, const Array<T, 3>& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// Returns the vector `a` multiplied by a scalar.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> times(T factor, const Array<T, 3>& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

/// Returns the vector `a` with each component multiplied by its own factor.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> times(const Array<T, 3>& factors, const Array<T, 3>& a) {
  return {factors[0] * a[0], factors[1] * a[1], factors[2] * a[2]};
}

/// Returns b plus the product of `factors` and `a` in each component, rounded once.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> plus_times(const Array<T, 3>& b, const Array<T, 3>& factors,
                                                   const Array<T, 3>& a) {
  return {math::fma(factors[0], a[0], b[0]), math::fma(factors[1], a[1], b[1]),
          math::fma(factors[2], a[2], b[2])};
}

/// Returns b + factor · a, with each component rounded once.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> plus_times(const Array<T, 3>& b, T factor,
                                                   const Array<T, 3>& a) {
  return {math::fma(factor, a[0], b[0]), math::fma(factor, a[1], b[1]),
          math::fma(factor, a[2], b[2])};
}

/// Returns the squared length of `a`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T squared(const Array<T, 3>& a) {
  return math::fma(a[2], a[2], math::fma(a[1], a[1], a[0] * a[0]));
}

/// Returns the scalar product of `a` and `b`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T dot(const Array<T, 3>& a, const Array<T, 3>& b) {
  return math::fma(a[2], b[2], math::fma(a[1], b[1], a[0] * b[0]));
}

/// Returns the vector product a × b.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> cross(const Array<T, 3>& a, const Array<T, 3>& b) {
  return {math::fma(a[1], b[2], -a[2] * b[1]), math::fma(a[2], b[0], -a[0] * b[2]),
          math::fma(a[0], b[1], -a[1] * b[0])};
}

/// Converts each component to the type `To`, for example from double to float.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION Array<To, 3> vector_cast(const Array<From, 3>& a) {
  return {static_cast<To>(a[0]), static_cast<To>(a[1]), static_cast<To>(a[2])};
}

}  // namespace ergodyn

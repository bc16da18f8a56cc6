// AlgebraElement: an element of a gauge group's Lie algebra, such as a momentum, a force or a field
// strength.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn {

// Every product that feeds a sum is an explicit fma, so all backends give the same bits.
namespace detail::gauge {

/// Returns a + factor × b.
template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, N> add_scaled(const Array<Real, N>& a, Real factor,
                                                      const Array<Real, N>& b) {
  Array<Real, N> sum;
  ERGODYN_UNROLL_INNER
  for (int i = 0; i < N; ++i) sum[i] = math::fma(factor, b[i], a[i]);
  return sum;
}

template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Real dot(const Array<Real, N>& a, const Array<Real, N>& b) {
  Real sum = N > 1 ? a[0] * b[0] : math::fma(a[0], b[0], Real(0));
  ERGODYN_UNROLL_INNER
  for (int i = 1; i < N; ++i) sum = math::fma(a[i], b[i], sum);
  return sum;
}

/// Returns a T whose components `x` are independent standard normal numbers.
template <class T, class AnyDraws>
KOKKOS_FORCEINLINE_FUNCTION T normal_components(AnyDraws& draws) {
  T value;
  ERGODYN_UNROLL
  for (int n = 0; n < T::reals; n += 2) {
    const Array<double, 2> pair = draws.normals();
    value.x[n] = static_cast<typename T::Real>(pair[0]);
    if (n + 1 < T::reals) value.x[n + 1] = static_cast<typename T::Real>(pair[1]);
  }
  return value;
}

}  // namespace detail::gauge

/// An anti-Hermitian matrix X, by its components in a basis that is orthonormal under the
/// normalised trace Re Tr(X Y†) / Tr 1. For SU(2), that basis is iσ₁, iσ₂ and iσ₃.
template <class RealType, int Generators>
struct AlgebraElement {
  using Real = RealType;                    ///< float or double
  static constexpr int reals = Generators;  ///< the number of components

  Array<Real, Generators> x;  ///< the components

  /// Returns *this + factor × other.
  KOKKOS_FORCEINLINE_FUNCTION AlgebraElement plus(Real factor, const AlgebraElement& other) const {
    return {detail::gauge::add_scaled(x, factor, other.x)};
  }
  /// Returns factor × *this.
  KOKKOS_FORCEINLINE_FUNCTION AlgebraElement times(Real factor) const {
    return AlgebraElement{}.plus(factor, *this);
  }
  /// The normalised trace of *this × other†.
  KOKKOS_FORCEINLINE_FUNCTION Real dot(const AlgebraElement& other) const {
    return detail::gauge::dot(x, other.x);
  }
};

}  // namespace ergodyn

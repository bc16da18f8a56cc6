// Elementary functions that give the same bits on every backend, and that vectorise on the host.
//
// They use only operations that IEEE 754 rounds exactly, and no product feeds a sum except through
// an explicit fma, so a compiler's choice to contract or not cannot change a result.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>

namespace ergodyn::math {

inline constexpr double pi = 3.141592653589793;

KOKKOS_FORCEINLINE_FUNCTION double fma(double a, double b, double c) { return ::fma(a, b, c); }
KOKKOS_FORCEINLINE_FUNCTION float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
KOKKOS_FORCEINLINE_FUNCTION double sqrt(double x) { return ::sqrt(x); }
KOKKOS_FORCEINLINE_FUNCTION float sqrt(float x) { return ::sqrtf(x); }
KOKKOS_FORCEINLINE_FUNCTION double abs(double x) { return ::fabs(x); }
KOKKOS_FORCEINLINE_FUNCTION float abs(float x) { return ::fabsf(x); }

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// The unsigned integer as wide as T.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(Real x) {
  constexpr auto exponent = Bits<Real>(sizeof(Real) == 8 ? 0x7ff0000000000000 : 0x7f800000);
  return (bit_cast<Bits<Real>>(x) & exponent) != exponent;
}

/// c0 + c1 x + c2 x² + ..., by Horner's rule.
template <std::floating_point Real, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION Real polynomial([[maybe_unused]] Real x, Real c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0;
  } else {
    return fma(polynomial(x, rest...), x, c0);
  }
}

/// The natural logarithm of a positive, normal number, within 2 ulp.
KOKKOS_FORCEINLINE_FUNCTION double log(double x) {
  // x = 2^k m with m in [1/√2, √2), and log m = 2 atanh s with s = (m − 1)/(m + 1).
  const auto bits = bit_cast<std::uint64_t>(x);
  const int k = static_cast<int>((bits + (0x4000000000000000 - 0x3fe6a09e667f3bcd)) >> 52U) - 1024;
  const auto m = bit_cast<double>(bits - (static_cast<std::uint64_t>(k) << 52U));
  const double s = (m - 1) / (m + 1);
  const double z = s * s;
  const double series = polynomial(z, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15,
                                   2. / 17, 2. / 19, 2. / 21);
  return fma(static_cast<double>(k), 0.6931471805599453, fma(s * z, series, s + s));
}

KOKKOS_FORCEINLINE_FUNCTION float log(float x) {
  const auto bits = bit_cast<std::int32_t>(x);
  const int k = (bits - 0x3f3504f3) >> 23;
  const auto m = bit_cast<float>(bits - k * (1 << 23));
  const float s = (m - 1) / (m + 1);
  const float z = s * s;
  const float series = polynomial(z, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9);
  return fma(static_cast<float>(k), 0.69314718F, fma(s * z, series, s + s));
}

/// 1/√|x| within 2 ulp, by Newton's method, for a normal number; for 0 it is large and finite. A
/// loop with `sqrt` does not vectorise, since that may set errno.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_root(Real x) {
  constexpr auto guess = Bits<Real>(sizeof(Real) == 8 ? 0x5fe6eb50c7b537a9 : 0x5f375a86);
  const Real half = Real(-0.5) * abs(x);
  auto y = bit_cast<Real>(guess - (bit_cast<Bits<Real>>(abs(x)) >> 1U));
  ERGODYN_UNROLL_INNER
  for (int step = 0; step < (sizeof(Real) == 8 ? 4 : 3); ++step)
    y = fma(y, fma(half * y, y, Real(0.5)), y);
  return y;
}

/// √|x|, likewise.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real root(Real x) {
  return abs(x) * inverse_root(x);
}

/// `a` if x has its sign bit set, and else `b`, in a form that a host compiler cannot make a
/// branch.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real if_negative(Real x, std::type_identity_t<Real> a,
                                             std::type_identity_t<Real> b) {
  const Bits<Real> sign = bit_cast<Bits<Real>>(x) >> (8 * sizeof(Real) - 1);
#ifdef __CUDA_ARCH__
  return sign != 0 ? a : b;
#else
  return bit_cast<Real>((bit_cast<Bits<Real>>(a) & (0 - sign)) |
                        (bit_cast<Bits<Real>>(b) & (sign - 1)));
#endif
}

/// e^x within 2 ulp, for x from −700 to 700. Beyond those it keeps its value there.
KOKKOS_FORCEINLINE_FUNCTION double exp(double x) {
  x = if_negative(x + 700, -700, if_negative(700 - x, 700, x));
  // x = k ln 2 + r. Adding 1.5 · 2^52 rounds k, and leaves it in the low bits.
  const double shifted = fma(x, 1.4426950408889634, 0x1.8p52);
  const double k = shifted - 0x1.8p52;
  const double r = fma(k, -2.3190468138462996e-17, fma(k, -0.6931471805599453, x));
  const double series =
      polynomial(r, 1., 1., 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
  return bit_cast<double>(bit_cast<std::uint64_t>(series) +
                          (bit_cast<std::uint64_t>(shifted) << 52U));
}

/// 1/x within an ulp or two. A GPU's own division has a branch, and takes several times as long.
/// Unlike the rest, its last bit depends on the backend.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal(Real x) {
#ifdef __CUDA_ARCH__
  Real y;
  if constexpr (std::same_as<Real, float>) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const Real error = fma(-x, y, 1.0);
    return fma(y, fma(error, error, error), y);
  }
#else
  return 1 / x;
#endif
}

/// `value` or 0, with no branch that would keep a host loop from vectorising.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real only_if(bool wanted, Real value) {
#ifdef __CUDA_ARCH__
  return wanted ? value : 0;
#else
  return bit_cast<Real>(bit_cast<Bits<Real>>(value) & (wanted ? ~Bits<Real>{0} : Bits<Real>{0}));
#endif
}

}  // namespace ergodyn::math

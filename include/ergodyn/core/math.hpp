// Elementary functions that give the same bits on every backend, and that vectorise on the host.
//
// The C library's functions do neither. These use only operations that IEEE 754 rounds exactly, and
// a product feeds a sum only through an explicit fma, so a compiler's choice to contract or not
// cannot change a result. The one exception is `reciprocal`. Sine and cosine are in angle.hpp.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <cmath>
#include <cstring>

/// Elementary functions for host and device code, with the same bits on every backend.
namespace ergodyn::math {

inline constexpr double pi = 3.141592653589793;  ///< π, rounded to a double

/// Returns a b + c, rounded once.
KOKKOS_FORCEINLINE_FUNCTION double fma(double a, double b, double c) { return ::fma(a, b, c); }
/// Returns a b + c, rounded once.
KOKKOS_FORCEINLINE_FUNCTION float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
/// Returns the correctly rounded square root.
KOKKOS_FORCEINLINE_FUNCTION double sqrt(double x) { return ::sqrt(x); }
/// Returns the correctly rounded square root.
KOKKOS_FORCEINLINE_FUNCTION float sqrt(float x) { return ::sqrtf(x); }
/// Returns the absolute value.
KOKKOS_FORCEINLINE_FUNCTION double abs(double x) { return ::fabs(x); }
/// Returns the absolute value.
KOKKOS_FORCEINLINE_FUNCTION float abs(float x) { return ::fabsf(x); }

/// Returns the smaller argument, like std::min but in device code too.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T min(T a, T b) {
  return b < a ? b : a;
}

/// Returns the larger argument, like std::max but in device code too.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T max(T a, T b) {
  return a < b ? b : a;
}

/// Reinterprets the bytes of `from` as a `To` of the same size, like std::bit_cast.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// The unsigned integer type as wide as T, which has 4 or 8 bytes.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// Returns whether x is neither infinite nor NaN.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(Real x) {
  constexpr auto exponent = Bits<Real>(sizeof(Real) == 8 ? 0x7ff0000000000000 : 0x7f800000);
  return (bit_cast<Bits<Real>>(x) & exponent) != exponent;
}

/// Evaluates c0 + c1 x + c2 x² + ... by Horner's rule.
template <std::floating_point Real, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION Real polynomial([[maybe_unused]] Real x, Real c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0;
  } else {
    return fma(polynomial(x, rest...), x, c0);
  }
}

/// Returns the natural logarithm within 2 ulp. x must be positive, finite and not subnormal.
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

/// Returns the natural logarithm in single precision, under the same conditions.
KOKKOS_FORCEINLINE_FUNCTION float log(float x) {
  const auto bits = bit_cast<std::int32_t>(x);
  const int k = (bits - 0x3f3504f3) >> 23;
  const auto m = bit_cast<float>(bits - k * (1 << 23));
  const float s = (m - 1) / (m + 1);
  const float z = s * s;
  const float series = polynomial(z, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9);
  return fma(static_cast<float>(k), 0.69314718F, fma(s * z, series, s + s));
}

/// Returns 1/√|x| within 2 ulp, by Newton's method from a guess made of the bits of x. x must be
/// finite and not subnormal; for 0 the result is large but finite.
///
/// Use it in host loops, which do not vectorise with `sqrt` because that may set errno.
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

/// Returns √|x| as |x| times `inverse_root(x)`, so that a host loop vectorises.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real root(Real x) {
  return abs(x) * inverse_root(x);
}

/// Returns `a` if the sign bit of x is set, and `b` otherwise. It is written so that a host
/// compiler cannot turn it into a branch.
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

/// Returns e^x within 2 ulp. x is first clamped to [−700, 700].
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

/// Returns e^x in single precision, within 2 ulp. x is first clamped to [−86, 86], and so is NaN.
KOKKOS_FORCEINLINE_FUNCTION float exp_float(float x) {
  constexpr float limit = 86;
#ifdef __CUDA_ARCH__
  x = ::fminf(::fmaxf(x, -limit), limit);
#else
  constexpr std::uint32_t sign = 0x80000000;
  const auto bits = bit_cast<std::uint32_t>(x);
  x = bit_cast<float>((bits & sign) | min(bits & ~sign, bit_cast<std::uint32_t>(limit)));
#endif
  const float shifted = fma(x, 1.44269504F, 0x1.8p23F);
  const float k = shifted - 0x1.8p23F;
  const float r = fma(k, 1.9046542e-9F, fma(k, -0.69314718F, x));
  const float minimax =
      polynomial(r, 1.F, 0.9999997F, 0.49999145F, 0.1666764F, 0.04189839F, 0.008290229F);
  return bit_cast<float>(bit_cast<std::uint32_t>(minimax) +
                         (bit_cast<std::uint32_t>(shifted) << 23U));
}

/// Returns 1/x within an ulp or two. A GPU's own division has a branch, and takes several times as
/// long. Unlike the other functions here, its last bit depends on the backend.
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

/// Returns a/b. A GPU multiplies by `reciprocal(b)`, so the last bit depends on the backend.
KOKKOS_FORCEINLINE_FUNCTION double quotient(double a, double b) {
#ifdef __CUDA_ARCH__
  return a * reciprocal(b);
#else
  return a / b;
#endif
}

/// Returns 1/√x for x above 0, within an ulp or two. It is a GPU's own instruction, and vectorises
/// on the host. As with `reciprocal`, its last bit depends on the backend.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal_root(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>) {
    Real y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
  } else {
    return ::rsqrt(x);
  }
#else
  return inverse_root(x);
#endif
}

/// Returns `wanted ? value : 0`, without a branch that would keep a host loop from vectorising.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real only_if(bool wanted, Real value) {
#ifdef __CUDA_ARCH__
  return wanted ? value : 0;
#else
  return bit_cast<Real>(bit_cast<Bits<Real>>(value) & (wanted ? ~Bits<Real>{0} : Bits<Real>{0}));
#endif
}

/// Returns the smaller argument, or `limit` if x is NaN, without such a branch.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real at_most(Real limit, Real x) {
#ifdef __CUDA_ARCH__
  return min(limit, x);
#else
  const bool below = x < limit;
  return bit_cast<Real>(bit_cast<Bits<Real>>(only_if(below, x)) |
                        bit_cast<Bits<Real>>(only_if(!below, limit)));
#endif
}

}  // namespace ergodyn::math

// Angles: wrapping into [−π, π], and sine and cosine without branches.
//
// The argument is reduced by a multiple of π/2 (Cody and Waite's method), and polynomials give the
// sine and cosine of the rest. Like the functions of math.hpp, these give the same bits on every
// backend and vectorise on the host.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn {

/// The cosine and sine of an angle q: the point e^{iq} on the unit circle.
template <class Real>
struct alignas(2 * sizeof(Real)) Phase {
  Real cos;  ///< cos q
  Real sin;  ///< sin q

  /// Returns the phase of the sum of the two angles, by complex multiplication.
  KOKKOS_FORCEINLINE_FUNCTION Phase operator*(const Phase& other) const {
    return {math::fma(cos, other.cos, -(sin * other.sin)),
            math::fma(sin, other.cos, cos * other.sin)};
  }
};

namespace detail {

/// 1.5 × 2^52 (float: 2^23). Adding it to a smaller number rounds that number to an integer, which
/// is then in the lowest bits of the sum.
template <class Real>
inline constexpr Real rounding_offset = Real(sizeof(Real) == 8 ? 0x1.8p52 : 0x1.8p23);

/// Returns x − n · Quarters · π/2 for a whole number n. π/2 is split into a high and a low part, so
/// that the difference stays accurate for large x.
template <int Quarters, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real subtract_turns(Real x, Real n) {
  constexpr auto high = static_cast<Real>(math::pi / 2);
  constexpr auto low = static_cast<Real>((math::pi / 2 - high) + 6.123233995736766e-17);
  return math::fma(n, -Quarters * low, math::fma(n, -Quarters * high, x));
}

/// Subtracts the nearest multiple of 2π from q. `turns_per_radian` is 1/(2π).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real subtract_whole_turns(Real q, Real turns_per_radian) {
  return subtract_turns<4>(
      q, math::fma(q, turns_per_radian, rounding_offset<Real>) - rounding_offset<Real>);
}

/// Returns cos r and sin r for |r| <= π/4, from Chebyshev fits.
KOKKOS_FORCEINLINE_FUNCTION Phase<double> phase_near_zero(double r) {
  const double z = r * r;
  const double odd =
      math::polynomial(z, -0.16666666666666666, 0.008333333333330936, -0.00019841269836740527,
                       2.7557316093196066e-06, -2.5051129895962807e-08, 1.5917988944318716e-10);
  return {math::polynomial(z, 1.0, -0.5, 0.04166666666666664, -0.0013888888888880734,
                           2.4801587293661882e-05, -2.7557315555378536e-07, 2.0875885001194587e-09,
                           -1.1367896321565399e-11),
          math::fma(r * z, odd, r)};
}

KOKKOS_FORCEINLINE_FUNCTION Phase<float> phase_near_zero(float r) {
  const float z = r * r;
  const float odd = math::polynomial(z, -0.16666664F, 0.008332747F, -0.00019587639F);
  return {math::polynomial(z, 1.0F, -0.5F, 0.04166665F, -0.0013887587F, 2.4463452e-05F),
          math::fma(r * z, odd, r)};
}

}  // namespace detail

namespace math {

/// Returns the equivalent angle in [−π, π], to rounding. Needs |q| <= 1e12 (float: 1e4).
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real wrap_angle(Real q) {
  return detail::subtract_whole_turns(q, Real(0.5 / pi));
}

/// Returns cos q and sin q, each within one machine epsilon. Needs |q| <= 1e12 (float: 1e4).
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Phase<Real> sincos(Real q) {
  constexpr Real offset = detail::rounding_offset<Real>;
  const Real shifted = fma(q, Real(2 / pi), offset);
  const Phase<Real> near = detail::phase_near_zero(detail::subtract_turns<1>(q, shifted - offset));

  // Rotate by `quadrant` right angles. Integer operations leave the floating-point units free.
  using Word = Bits<Real>;
  const auto quadrant = bit_cast<Word>(shifted);
  const auto c = bit_cast<Word>(near.cos);
  const auto s = bit_cast<Word>(near.sin);
#ifdef __CUDA_ARCH__  // a GPU's integer units are 32 bits wide
  const bool swap = (bit_cast<Array<std::uint32_t, sizeof(Real) / 4>>(shifted)[0] & 1U) != 0;
#else
  const bool swap = (quadrant & 1U) != 0;
#endif
  constexpr int to_sign = 8 * sizeof(Real) - 2;
  return {bit_cast<Real>((swap ? s : c) ^ (((quadrant + 1U) & 2U) << to_sign)),
          bit_cast<Real>((swap ? c : s) ^ ((quadrant & 2U) << to_sign))};
}

}  // namespace math
}  // namespace ergodyn

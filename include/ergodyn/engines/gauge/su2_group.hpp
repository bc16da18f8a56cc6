// The gauge group SU(2), as an example of the concept GaugeGroup in group.hpp. The heat bath of
// a larger group works on SU(2) subgroups, so this group belongs to the engine.
//
// It multiplies elements, and samples the heat bath's density exp(α x₀) exactly, by rejection, for
// any α >= 0. Here α is β times the norm of the sum of staples. Choices are made with
// math::if_negative rather than branches, so that a CPU vectorises across links.
#pragma once

#include <ergodyn/engines/gauge/element.hpp>

namespace ergodyn {
namespace detail::gauge {

/// Converts random bits to a uniform number on (0, 1], with 31 bits of resolution.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real to_uniform(std::uint32_t bits) {
  return math::fma(static_cast<Real>(static_cast<std::int32_t>(bits >> 1U)), Real(0x1p-31),
                   Real(0x1p-32));
}

/// Converts random bits to the cosine and sine of a uniform angle.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Phase<Real> to_phase(std::uint32_t bits) {
  return math::sincos(math::fma(static_cast<Real>(static_cast<std::int32_t>(bits)),
                                Real(math::pi * 0x1p-31), Real(0)));
}

/// sin(π x/2) for |x| <= 1, which needs no range reduction.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sine_of_quarter_turns(Real x) {
  const Phase<Real> half = phase_near_zero(math::fma(x, Real(math::pi / 4), Real(0)));
  return 2 * half.sin * half.cos;
}

/// Converts random bits to a uniform number on (−1, 1].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real to_signed_uniform(std::uint32_t bits) {
  return math::fma(Real(2), to_uniform<Real>(bits), Real(-1));
}

/// Converts random bits to a number distributed like the cosine of a uniform angle.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real to_cosine(std::uint32_t bits) {
  return sine_of_quarter_turns(to_signed_uniform<Real>(bits));
}

}  // namespace detail::gauge

/// SU(2), stored as a unit quaternion: U = x₀ + i (x₁ σ₁ + x₂ σ₂ + x₃ σ₃).
struct Su2Group {
  static constexpr const char* name = "su2";  ///< the model's name in output files
  static constexpr int reals = 4;             ///< the components x₀ to x₃
  static constexpr int colours = 2;           ///< the rows of a matrix
  /// The energy density ¼ F² is this factor times the sum, over planes, of the squared norm of a
  /// plaquette's traceless part.
  static constexpr double energy_factor = 2;

  /// The matrix product, in components.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 4> multiply(const Array<Real, 4>& a,
                                                             const Array<Real, 4>& b) {
    using math::fma;
    return {fma(-a[3], b[3], fma(-a[2], b[2], fma(-a[1], b[1], a[0] * b[0]))),
            fma(a[3], b[2], fma(-a[2], b[3], fma(a[1], b[0], a[0] * b[1]))),
            fma(a[1], b[3], fma(-a[3], b[1], fma(a[2], b[0], a[0] * b[2]))),
            fma(a[2], b[1], fma(-a[1], b[2], fma(a[3], b[0], a[0] * b[3])))};
  }

  /// One trial for 1 − x₀. For α >= 1 it is that of Kennedy and Pendleton, "Improved heatbath
  /// method for Monte Carlo calculations in lattice gauge theories". For smaller α, where theirs
  /// seldom succeeds, it is drawn from the Haar measure. More than 40% of trials are accepted.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static GroupProposal<Real> propose(Real alpha,
                                                                 const RandomBlock& random) {
    const Real second = detail::gauge::to_uniform<Real>(random[1]);
    const Real last = detail::gauge::to_uniform<Real>(random[3]);
    const Real log_first = math::log(detail::gauge::to_uniform<Real>(random[0]));
    const Real cosine = detail::gauge::to_cosine<Real>(random[2]);
    const Real above_switch = alpha - 1;
    const Real gamma = -math::fma(cosine * cosine, math::log(second), log_first) /
                       math::if_negative(above_switch, 1, alpha);
    const Real haar = math::fma(-math::root(second), cosine, Real(1));
    const Real margin = math::if_negative(above_switch, -math::fma(alpha, haar, log_first),
                                          math::fma(-2 * last, last, 2 - gamma));
    return {math::if_negative(above_switch, haar, gamma), margin};
  }

  /// Returns the element with 1 − x₀ = `deficit`, and (x₁, x₂, x₃) in a random direction.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 4> complete(Real deficit,
                                                             const RandomBlock& random) {
    const Real radius = math::root(deficit * (2 - deficit));
    const Real z = detail::gauge::to_signed_uniform<Real>(random[0]);
    const Real ring = radius * math::root(math::fma(-z, z, Real(1)));
    const Phase<Real> phase = detail::gauge::to_phase<Real>(random[1]);
    return {1 - deficit, ring * phase.cos, ring * phase.sin, radius * z};
  }
};

}  // namespace ergodyn

// SU(2) and compact U(1). Each draws exactly, by rejection, at every α from 0 up.
#pragma once

#include <ergodyn/models/su2/element.hpp>

namespace ergodyn {
namespace detail {

/// Uniform on (0, 1], from 31 bits.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real uniform_of(std::uint32_t bits) {
  return math::fma(static_cast<Real>(static_cast<std::int32_t>(bits >> 1U)), Real(0x1p-31),
                   Real(0x1p-32));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Phase<Real> phase_of(std::uint32_t bits) {
  return math::sincos(math::fma(static_cast<Real>(static_cast<std::int32_t>(bits)),
                                Real(math::pi * 0x1p-31), Real(0)));
}

/// sin(π x/2) for |x| <= 1, where no quadrant need be chosen.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sine_of_quarter_turns(Real x) {
  const Phase<Real> half = phase_near_zero(math::fma(x, Real(math::pi / 4), Real(0)));
  return 2 * half.sin * half.cos;
}

/// Uniform on (−1, 1].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real signed_uniform_of(std::uint32_t bits) {
  return math::fma(Real(2), uniform_of<Real>(bits), Real(-1));
}

/// Of an angle at random.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cosine_of(std::uint32_t bits) {
  return sine_of_quarter_turns(signed_uniform_of<Real>(bits));
}

}  // namespace detail

/// U = x₀ + i (x₁ σ₁ + x₂ σ₂ + x₃ σ₃).
struct Su2Group {
  static constexpr const char* name = "su2";
  static constexpr int reals = 4;
  /// ¼ F² is this times the sum, over the planes, of the squared Lie-algebra part of a plaquette.
  static constexpr double energy_factor = 2;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 4> multiply(const Array<Real, 4>& a,
                                                             const Array<Real, 4>& b) {
    using math::fma;
    return {fma(-a[3], b[3], fma(-a[2], b[2], fma(-a[1], b[1], a[0] * b[0]))),
            fma(a[3], b[2], fma(-a[2], b[3], fma(a[1], b[0], a[0] * b[1]))),
            fma(a[1], b[3], fma(-a[3], b[1], fma(a[2], b[0], a[0] * b[2]))),
            fma(a[2], b[1], fma(-a[1], b[2], fma(a[3], b[0], a[0] * b[3])))};
  }

  /// Proposes 1 − x₀. From α = 1 up it is Kennedy and Pendleton's draw, "Improved heatbath method
  /// for Monte Carlo calculations in lattice gauge theories". Below, where that seldom succeeds, it
  /// is from the Haar measure. More than two in five are accepted.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static GroupProposal<Real> propose(Real alpha,
                                                                 const RandomBlock& random) {
    const Real second = detail::uniform_of<Real>(random[1]);
    const Real last = detail::uniform_of<Real>(random[3]);
    const Real log_first = math::log(detail::uniform_of<Real>(random[0]));
    const Real cosine = detail::cosine_of<Real>(random[2]);
    const Real over = alpha - 1;
    const Real gamma = -math::fma(cosine * cosine, math::log(second), log_first) /
                       math::if_negative(over, 1, alpha);
    const Real haar = math::fma(-math::root(second), cosine, Real(1));
    const Real margin = math::if_negative(over, -math::fma(alpha, haar, log_first),
                                          math::fma(-2 * last, last, 2 - gamma));
    return {math::if_negative(over, haar, gamma), margin};
  }

  /// The element with that 1 − x₀, in a random direction.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 4> complete(Real deficit,
                                                             const RandomBlock& random) {
    const Real radius = math::root(deficit * (2 - deficit));
    const Real z = detail::signed_uniform_of<Real>(random[0]);
    const Real ring = radius * math::root(math::fma(-z, z, Real(1)));
    const Phase<Real> phase = detail::phase_of<Real>(random[1]);
    return {1 - deficit, ring * phase.cos, ring * phase.sin, radius * z};
  }
};

/// U = x₀ + i x₁.
struct U1Group {
  static constexpr const char* name = "u1";
  static constexpr int reals = 2;
  static constexpr double energy_factor = 0.5;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 2> multiply(const Array<Real, 2>& a,
                                                             const Array<Real, 2>& b) {
    const Phase<Real> product = Phase<Real>{a[0], a[1]} * Phase<Real>{b[0], b[1]};
    return {product.cos, product.sin};
  }

  /// Proposes the angle: from a normal distribution, as 1 − cos θ >= 2 θ²/π², or for small α
  /// evenly.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static GroupProposal<Real> propose(Real alpha,
                                                                 const RandomBlock& random) {
    const Real first = detail::uniform_of<Real>(random[0]);
    const Real over = alpha - Real(0.5);
    const Real normal = math::root(math::log(first) / math::if_negative(over, 1, 2 * alpha)) *
                        detail::cosine_of<Real>(random[1]);
    const Real turns =
        math::if_negative(over, detail::signed_uniform_of<Real>(random[0]), normal);  // θ/π
    const Real half = detail::sine_of_quarter_turns(turns);
    const Real excess = math::fma(half, half, math::if_negative(over, 0, -(turns * turns)));
    const Real margin =
        math::fma(-2 * alpha, excess, -math::log(detail::uniform_of<Real>(random[2])));
    const Real inside = 1 - math::abs(turns);
    return {turns, math::if_negative(inside, inside, margin)};
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 2> complete(Real turns,
                                                             const RandomBlock& /*random*/) {
    const Phase<Real> phase = math::sincos(math::fma(turns, Real(math::pi), Real(0)));
    return {phase.cos, phase.sin};
  }
};

}  // namespace ergodyn

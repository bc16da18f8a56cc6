// The gauge groups of su2.hpp: compact U(1), which is defined here, and the engine's Su2Group. Both
// are examples of the concept GaugeGroup.
#pragma once

#include <ergodyn/engines/gauge/su2_group.hpp>

namespace ergodyn {

/// Compact U(1), stored as a unit complex number: U = x₀ + i x₁ = exp(iθ).
struct U1Group {
  static constexpr const char* name = "u1";     ///< the model's name in output files
  static constexpr int reals = 2;               ///< cos θ and sin θ
  static constexpr double energy_factor = 0.5;  ///< defined as for Su2Group

  /// The complex product.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 2> multiply(const Array<Real, 2>& a,
                                                             const Array<Real, 2>& b) {
    const Phase<Real> product = Phase<Real>{a[0], a[1]} * Phase<Real>{b[0], b[1]};
    return {product.cos, product.sin};
  }

  /// One trial for θ/π. For α >= ½ it is drawn from a normal distribution, which bounds the density
  /// because 1 − cos θ >= 2θ²/π². For smaller α it is drawn uniformly.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static GroupProposal<Real> propose(Real alpha,
                                                                 const RandomBlock& random) {
    const Real first = detail::gauge::to_uniform<Real>(random[0]);
    const Real above_switch = alpha - Real(0.5);
    const Real normal =
        math::root(math::log(first) / math::if_negative(above_switch, 1, 2 * alpha)) *
        detail::gauge::to_cosine<Real>(random[1]);
    const Real half_turns = math::if_negative(
        above_switch, detail::gauge::to_signed_uniform<Real>(random[0]), normal);  // θ/π
    const Real half = detail::gauge::sine_of_quarter_turns(half_turns);
    const Real excess =
        math::fma(half, half, math::if_negative(above_switch, 0, -(half_turns * half_turns)));
    const Real margin =
        math::fma(-2 * alpha, excess, -math::log(detail::gauge::to_uniform<Real>(random[2])));
    const Real inside = 1 - math::abs(half_turns);
    return {half_turns, math::if_negative(inside, inside, margin)};
  }

  /// Returns the element with θ/π = `half_turns`.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, 2> complete(Real half_turns,
                                                             const RandomBlock& /*random*/) {
    const Phase<Real> phase = math::sincos(math::fma(half_turns, Real(math::pi), Real(0)));
    return {phase.cos, phase.sin};
  }
};

}  // namespace ergodyn

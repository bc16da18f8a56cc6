// The physics that a user gives the mean-field engine.
//
//   H = Σ p²/2 + (1/2N) Σ_ij Σ_k J_k (1 − cos k(q_i − q_j)) + Σ U(q_i)
//
// With the moments M_k = mean of e^{ikq}, the pair energy is N Σ_k J_k (1 − |M_k|²)/2, and the
// force on a particle is Σ_k k J_k (Im M_k cos kq − Re M_k sin kq) − U'(q).
#pragma once

#include <ergodyn/core/angle.hpp>

#include <concepts>
#include <type_traits>

namespace ergodyn {

/// `modes` is the highest k, and `coupling(k)` is J_k. It is copied to the device.
template <class I>
concept MeanFieldInteraction = std::is_trivially_copyable_v<I> &&
    requires(const I& interaction, int k) {
  requires I::modes >= 1 && I::modes <= 8;
  { interaction.coupling(k) } -> std::convertible_to<double>;
};

/// An interaction may add a periodic U(q) and its force −U'(q), as functions of e^{iq}.
template <class I>
concept HasExternalField = requires(const I& interaction, Phase<double> phase) {
  { interaction.external_potential(phase) } -> std::convertible_to<double>;
  { interaction.external_force(phase) } -> std::convertible_to<double>;
};

namespace detail {

struct NoInteraction {
  static constexpr int modes = 1;
  KOKKOS_FUNCTION static double coupling(int /*k*/) { return 0; }
};

/// Whether an interaction has half of an external field, which would otherwise be ignored.
template <class I>
inline constexpr bool has_broken_field =
    !HasExternalField<I> &&
    (
        requires { &I::external_potential; } || requires { &I::external_force; } ||
        requires(const I& i, Phase<double> phase) { i.external_potential(phase); } ||
        requires(const I& i, Phase<double> phase) { i.external_force(phase); });

}  // namespace detail
}  // namespace ergodyn

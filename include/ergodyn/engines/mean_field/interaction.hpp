// The physics that a user gives the mean-field engine: couplings J_k, and optionally an external
// potential U. They define the Hamiltonian
//
//   H = Σ p²/2 + (1/2N) Σ_ij Σ_k J_k (1 − cos k(q_i − q_j)) + Σ U(q_i)
//
// With the moments M_k = mean of e^{ikq}, the pair energy is N Σ_k J_k (1 − |M_k|²)/2, and the
// force on a particle is Σ_k k J_k (Im M_k cos kq − Re M_k sin kq) − U'(q).
#pragma once

#include <ergodyn/core/angle.hpp>

namespace ergodyn {

/// A pair interaction given by its Fourier coefficients. `modes` is the highest k, from 1 to 8, and
/// `coupling(k)` is J_k, which attracts if it is positive. The object is copied to the device, so
/// its functions must be callable there.
template <class I>
concept MeanFieldInteraction = std::is_trivially_copyable_v<I> &&
    requires(const I& interaction, int k) {
  requires I::modes >= 1 && I::modes <= 8;
  { interaction.coupling(k) } -> std::convertible_to<double>;
};

/// An interaction that also has a periodic external potential U(q) and its force −U'(q). Both are
/// functions of the Phase (cos q, sin q).
template <class I>
concept HasExternalField = requires(const I& interaction, Phase<double> phase) {
  { interaction.external_potential(phase) } -> std::convertible_to<double>;
  { interaction.external_force(phase) } -> std::convertible_to<double>;
};

namespace detail {

/// Stands in for an invalid interaction, so that the compiler reports only MeanField's assertion.
struct NoInteraction {
  static constexpr int modes = 1;
  KOKKOS_FUNCTION static double coupling(int /*k*/) { return 0; }
};

/// Whether an interaction tries to have an external field but does not satisfy HasExternalField.
/// Such a field would otherwise be silently ignored.
template <class I>
inline constexpr bool has_incomplete_field =
    !HasExternalField<I> &&
    (
        requires { &I::external_potential; } || requires { &I::external_force; } ||
        requires(const I& i, Phase<double> phase) { i.external_potential(phase); } ||
        requires(const I& i, Phase<double> phase) { i.external_force(phase); });

}  // namespace detail
}  // namespace ergodyn

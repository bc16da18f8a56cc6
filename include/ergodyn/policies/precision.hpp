// The Precision policy: the floating-point type of a model's state.
#pragma once

#include <ergodyn/policies/detail/select.hpp>

#include <concepts>

namespace ergodyn {

/// float or double.
template <class T>
concept RealType = std::same_as<T, float> || std::same_as<T, double>;

/// Mixed precision, for molecular dynamics: the state is in double, and the forces are computed in
/// float.
struct Mixed {
  static constexpr const char* name = "mixed";  ///< name in summaries and checkpoints
};

/// The policy that chooses the type of a model's state, as in `Precision<float>`. Observables are
/// summed in double either way.
/// @tparam Real float, double, or Mixed where the model supports it
template <class Real>
struct Precision {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = RealType<Real> || std::same_as<Real, Mixed>;
  static_assert(valid, "ergodyn: Precision<T> takes float or double, or Mixed");
};

namespace detail {

/// Finds the precision of a model that does not support Mixed. `type` is float or double, and
/// double by default.
template <class... Policies>
struct RealTypeOf {
  using Chosen = TagOf<Precision, double, Policies...>;
  static_assert(RealType<Chosen>,
                "ergodyn: this model takes Precision<float> or Precision<double>");
  using type = std::conditional_t<RealType<Chosen>, Chosen, double>;
};

}  // namespace detail
}  // namespace ergodyn

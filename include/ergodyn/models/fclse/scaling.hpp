// The policy `Scaling<g>` of FC-LSE. The wave function is expanded in powers of g(r), where r is
// the distance from an electron to a nucleus or to another electron. r is in bohr, and the
// parameter γ of g is `FclseParameters::gamma`, in 1/bohr.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

#include <concepts>

namespace ergodyn {

/// A type whose static `at(r, gamma)` returns g, g′ and g″ at the distance r, and can be called in
/// a kernel. g must be above 0 wherever r is.
template <class Tag>
concept ScalingFunction = requires(double r, double gamma) {
  { Tag::at(r, gamma) } -> std::same_as<Array<double, 3>>;
};

/// g = (1 − e^(−γr))/γ, which is r at short range and tends to 1/γ. This is the default.
struct Saturating {
  static constexpr const char* name = "saturating";  ///< as the summary shows it

  /// Returns g, g′ and g″.
  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double gamma) {
    const double slope = math::exp(-gamma * r);
    return {(1 - slope) * (1 / gamma), slope, -gamma * slope};
  }
};

/// g = r/(1 + γr), which tends to 1/γ more slowly than Saturating does.
struct Rational {
  static constexpr const char* name = "rational";  ///< as the summary shows it

  /// Returns g, g′ and g″.
  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double gamma) {
    const double y = 1 / (1 + gamma * r);
    return {r * y, y * y, -2 * gamma * y * y * y};
  }
};

/// g = r, the choice of Nakatsuji and Nakashima. It ignores γ.
struct Linear {
  static constexpr const char* name = "linear";  ///< as the summary shows it

  /// Returns g, g′ and g″.
  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double /*gamma*/) {
    return {r, 1, 0};
  }
};

/// The policy that chooses the scaling function g of `Fclse`.
/// @tparam Tag Saturating, Rational, Linear, or your own ScalingFunction
template <class Tag>
struct Scaling {
  static constexpr bool valid = ScalingFunction<Tag>;  ///< whether the policy accepts Tag
  static_assert(valid,
                "ergodyn: Scaling<T> takes Saturating, Rational, Linear, or a type with "
                "`static Array<double, 3> at(double r, double gamma)`");
};

}  // namespace ergodyn

// Scaling<g>: the function of a distance whose powers make the complement functions.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/math.hpp>

#include <concepts>

namespace ergodyn {

/// `at(r, gamma)` gives g, g′ and g″. g must be above 0 wherever r is.
template <class Tag>
concept ScalingFunction = requires(double r, double gamma) {
  { Tag::at(r, gamma) } -> std::same_as<Array<double, 3>>;
};

/// (1 − e^(−γr))/γ.
struct Saturating {
  static constexpr const char* name = "saturating";

  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double gamma) {
    const double slope = math::exp(-gamma * r);
    return {(1 - slope) * (1 / gamma), slope, -gamma * slope};
  }
};

/// r/(1 + γr).
struct Rational {
  static constexpr const char* name = "rational";

  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double gamma) {
    const double y = 1 / (1 + gamma * r);
    return {r * y, y * y, -2 * gamma * y * y * y};
  }
};

/// r, as Nakatsuji and Nakashima have it.
struct Linear {
  static constexpr const char* name = "linear";

  KOKKOS_FORCEINLINE_FUNCTION static Array<double, 3> at(double r, double /*gamma*/) {
    return {r, 1, 0};
  }
};

template <class Tag>
struct Scaling {
  static constexpr bool valid = ScalingFunction<Tag>;
  static_assert(valid,
                "ergodyn: Scaling<T> takes Saturating, Rational, Linear, or a type with "
                "`static Array<double, 3> at(double r, double gamma)`");
};

}  // namespace ergodyn

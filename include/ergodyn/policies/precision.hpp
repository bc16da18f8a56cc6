#pragma once

#include <concepts>

namespace ergodyn {

template <class T>
concept RealType = std::same_as<T, float> || std::same_as<T, double>;

/// The type of a model's state. Observables are summed in double either way.
template <class Real>
struct Precision {
  static constexpr bool valid = RealType<Real>;
  static_assert(valid, "ergodyn: Precision<T> takes float or double");
};

}  // namespace ergodyn

#pragma once

#include <ergodyn/policies/detail/select.hpp>

#include <concepts>

namespace ergodyn {

template <class T>
concept RealType = std::same_as<T, float> || std::same_as<T, double>;

/// A state in double, with the costly arithmetic in float.
struct Mixed {
  static constexpr const char* name = "mixed";
};

/// The type of a model's state. Observables are summed in double either way.
template <class Real>
struct Precision {
  static constexpr bool valid = RealType<Real> || std::same_as<Real, Mixed>;
  static_assert(valid, "ergodyn: Precision<T> takes float or double, or Mixed");
};

namespace detail {

/// The precision of a model that has one type for all its numbers.
template <class... Policies>
struct OneReal {
  using Given = TagOf<Precision, double, Policies...>;
  static_assert(RealType<Given>, "ergodyn: this model takes Precision<float> or Precision<double>");
  using type = std::conditional_t<RealType<Given>, Given, double>;
};

}  // namespace detail
}  // namespace ergodyn

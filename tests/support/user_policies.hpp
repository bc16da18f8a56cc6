// The policies that the docs show a user writing.
#pragma once

#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/policies/layout.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn {

/// Ruth's scheme: third order, and not symmetric.
struct Ruth3 {
  static constexpr int order = 3;
  static constexpr Move table[] = {{7.0 / 24, 2.0 / 3}, {0.75, -2.0 / 3}, {-1.0 / 24, 1}};
};

struct InDouble {
  template <class T>
  struct Sum {
    double total;
    KOKKOS_FUNCTION static Sum of(T term) { return {term}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {total + other.total}; }
    KOKKOS_FUNCTION double value() const { return total; }
  };
};

struct Padded {
  static constexpr Strides strides(Index /*items*/, int fields) { return {fields + 1, 1}; }
};

struct Salted {
  KOKKOS_FUNCTION static RandomBlock generate(RandomBlock counter, RandomKey key) {
    return Philox::generate(counter, {key[0], ~key[1]});
  }
};

struct Typewriter {
  static Index site(Index visit, Index /*sites*/, Draws<>& /*draws*/) { return visit; }
};

}  // namespace ergodyn

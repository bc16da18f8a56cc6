#pragma once

#include <ergodyn/core/math.hpp>

namespace ergodyn::detail {

/// A Reducer's rule that keeps the largest term, of those from 0 up.
struct Largest {
  template <class T>
  struct Sum {
    T most;
    KOKKOS_FUNCTION static Sum of(T term) { return {term}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {math::max(most, other.most)}; }
    KOKKOS_FUNCTION T value() const { return most; }
  };
};

}  // namespace ergodyn::detail

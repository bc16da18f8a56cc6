#pragma once

#include <ergodyn/core/kokkos.hpp>

/// A reducer that is wrong on purpose: every sum that goes through it comes out twice as large.
struct Doubling {
  template <class T>
  struct Sum {
    double total;
    KOKKOS_FUNCTION static Sum of(T term) { return {2 * static_cast<double>(term)}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {total + other.total}; }
    KOKKOS_FUNCTION double value() const { return total; }
  };
};

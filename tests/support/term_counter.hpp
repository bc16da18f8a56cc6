// A reducer whose "sum" is the number of its terms. It shows that every term of a model's sum goes
// through the reducer's accumulator, once.
#pragma once

#include <ergodyn/policies/reducer.hpp>

struct TermCounter {
  static constexpr const char* name = "counter";

  template <class T>
  struct Sum {
    int count;
    KOKKOS_FUNCTION static Sum of(T /*term*/) { return {1}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {count + other.count}; }
    KOKKOS_FUNCTION T value() const { return static_cast<T>(count); }
  };
};

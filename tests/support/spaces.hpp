// The backends under test. A Cuda build tests Cuda, with Serial as its oracle.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <random>
#include <tuple>
#include <vector>

#include "catch.hpp"

#ifdef KOKKOS_ENABLE_SERIAL
using Oracle = Kokkos::Serial;
#else
using Oracle = Kokkos::DefaultHostExecutionSpace;
#endif
using Fastest = Kokkos::DefaultExecutionSpace;
using Spaces = std::conditional_t<ergodyn::is_cpu<Fastest> && !std::is_same_v<Fastest, Oracle>,
                                  std::tuple<Oracle, Fastest>, std::tuple<Fastest>>;

/// Around the edges of every tile, warp and block.
inline constexpr ergodyn::Index awkward_sizes[] = {0, 1, 2, 31, 33, 255, 1024, 1025, 4097, 70001};

inline std::vector<double> uniform_numbers(ergodyn::Index count, double limit, unsigned seed) {
  std::mt19937_64 engine(seed);
  std::vector<double> numbers(static_cast<std::size_t>(count));
  for (double& number : numbers)
    number = limit * (static_cast<double>(engine() >> 11U) * 0x1p-52 - 1);
  return numbers;
}

template <class T>
struct ElementOf {
  const T* data;
  KOKKOS_FUNCTION T operator()(ergodyn::Index i) const { return data[i]; }
};

template <class View>
ElementOf<typename View::value_type> element_of(const View& view) {
  return {view.data()};
}

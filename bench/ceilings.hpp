// Measures the hardware ceilings that the benchmarks are compared with: the memory bandwidth and
// the rate of fused multiply-adds of the default backend. Each is measured once in a process.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::bench {

using Space = Kokkos::DefaultExecutionSpace;

/// The shortest time of six runs of `work`.
template <class Work>
double best_seconds(const Work& work) {
  double least = HUGE_VAL;
  for (int k = 0; k < 6; ++k) {
    Space{}.fence();
    const Stopwatch watch;
    work();
    Space{}.fence();
    least = std::min(least, watch.seconds());
  }
  return least;
}

struct Scale {
  double* values;
  KOKKOS_FUNCTION void operator()(Index i) const { values[i] *= 1.0001; }
};

/// In bytes a second, of numbers that are read and written in place.
inline double bandwidth() {
  static const double measured = [] {
    const Index count = Index{1} << 28;
    const auto memory = zeros<double>(Space{}, "memory", count);
    return 16 * static_cast<double>(count) /
           best_seconds([&] { for_each(Space{}, "scale", count, Scale{memory.data()}); });
  }();
  return measured;
}

/// Enough independent products and sums to keep every pipeline full.
struct Chains {
  static constexpr int width = is_cpu<Space> ? 96 : 8;
  static constexpr int length = 4096;

  double* sums;
  double factor;

  KOKKOS_FUNCTION void operator()(Index i) const {
    double x[width];
    for (int k = 0; k < width; ++k) x[k] = sums[i] + k;
    for (int turn = 0; turn < length; ++turn) {
      for (double& one : x) one = math::fma(one, factor, factor);
    }
    for (const double one : x) sums[i] += 1e-3 * one;
  }
};

/// In FLOP a second, in double, without tensor cores.
inline double arithmetic() {
  static const double measured = [] {
    const Index count = Index{1} << (is_cpu<Space> ? 12 : 22);
    const auto sums = zeros<double>(Space{}, "sums", count);
    return 2.0 * Chains::width * Chains::length * static_cast<double>(count) / best_seconds([&] {
             detail::for_each_task(Space{}, "chains", count, Chains{sums.data(), 0.5});
           });
  }();
  return measured;
}

/// The time that an item would take at one ceiling. Each benchmark counts its own bytes or
/// operations.
struct Bound {
  const char* counter;
  double seconds;

  static Bound bytes(double count) { return {"of_bandwidth", count / bandwidth()}; }
  /// `count` is of operations in double; one in float counts as a half.
  static Bound flops(double count) { return {"of_flops", count / arithmetic()}; }
};

}  // namespace ergodyn::bench

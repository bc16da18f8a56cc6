// Sums and scans. CUB's own, in floating point, promise no order, so the time over theirs is what
// the same bits cost.
#pragma once

#include "forms.hpp"

namespace ergodyn::bench {

template <class Rule>
void time_reduce(benchmark::State& state, Form form) {
  const auto x = uniform();
  const Kokkos::View<double, Space::memory_space> result("result");
  const Bound bound = Bound::bytes(8);
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
    return time_cub(state, many, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceReduce::Sum(storage, bytes, x.data(), result.data(), many, stream);
    });
  }
#endif
  Workspace<Space> workspace;
  const auto term = KOKKOS_LAMBDA(Index i) { return x(i); };
  const auto add_term = KOKKOS_LAMBDA(Index i, double& sum) { sum += x(i); };
  time(state, many, bound, [&] {
    form == Form::plain ? Kokkos::parallel_reduce("sum", PlainRange(0, many), add_term, result)
                        : reduce(Space{}, "sum", many, term, result, workspace, Reducer<Rule>{});
  });
}

template <class T>
void time_scan(benchmark::State& state, Form form) {
  const auto x = uniform<T>(many, 100);
  const auto y = zeros<T>(Space{}, "y", many);
  const Bound bound = Bound::bytes(2 * sizeof(T));
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
    return time_cub(state, many, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceScan::InclusiveSum(storage, bytes, x.data(), y.data(), many, stream);
    });
  }
#endif
  Workspace<Space> workspace;
  const auto term = KOKKOS_LAMBDA(Index i) { return x(i); };
  const auto step = KOKKOS_LAMBDA(Index i, T & sum, bool last) {
    sum += x(i);
    if (last) y(i) = sum;
  };
  time(state, many, bound, [&] {
    form == Form::plain ? Kokkos::parallel_scan("scan", PlainRange(0, many), step)
                        : inclusive_scan(Space{}, "scan", term, y, workspace);
  });
}

inline void add_sums() {
  add_forms("reduce_tree", time_reduce<Tree>);
  add_forms("reduce_atomic", time_reduce<Atomic>);
  add_forms("reduce_exact", time_reduce<Exact>);
  add_forms("scan_double", time_scan<double>);
  add_forms("scan_int64", time_scan<Index>);
}

}  // namespace ergodyn::bench

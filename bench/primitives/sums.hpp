// Benchmarks of reduce and the scans. CUB's floating-point sums promise no order of addition, so
// the ratio of the times is the price of reproducible bits.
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
    return time_cub(state, item_count, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceReduce::Sum(storage, bytes, x.data(), result.data(), item_count, stream);
    });
  }
#endif
  Workspace<Space> workspace;
  const auto term = KOKKOS_LAMBDA(Index i) { return x(i); };
  const auto add_term = KOKKOS_LAMBDA(Index i, double& sum) { sum += x(i); };
  time(state, item_count, bound, [&] {
    form == Form::plain
        ? Kokkos::parallel_reduce("sum", PlainRange(0, item_count), add_term, result)
        : reduce(Space{}, "sum", item_count, term, result, workspace, Reducer<Rule>{});
  });
}

template <class T>
void time_scan(benchmark::State& state, Form form) {
  const auto x = uniform<T>(item_count, 100);
  const auto y = zeros<T>(Space{}, "y", item_count);
  const Bound bound = Bound::bytes(2 * sizeof(T));
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
    return time_cub(state, item_count, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceScan::InclusiveSum(storage, bytes, x.data(), y.data(), item_count, stream);
    });
  }
#endif
  Workspace<Space> workspace;
  const auto term = KOKKOS_LAMBDA(Index i) { return x(i); };
  const auto step = KOKKOS_LAMBDA(Index i, T & sum, bool last) {
    sum += x(i);
    if (last) y(i) = sum;
  };
  time(state, item_count, bound, [&] {
    form == Form::plain ? Kokkos::parallel_scan("scan", PlainRange(0, item_count), step)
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

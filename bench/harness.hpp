// What the benchmarks share. They run on the build's default backend, timed by the wall clock up to
// a fence.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <benchmark/benchmark.h>

namespace ergodyn::bench {

using Space = Kokkos::DefaultExecutionSpace;

/// Registers `body(state)`.
template <class Body>
auto* add(const std::string& name, const Body& body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

/// Times `work`, which handles that many items, after one call to warm up.
template <class Work>
void time(benchmark::State& state, Index items, const Work& work) {
  work();
  Space{}.fence();
  while (state.KeepRunning()) {
    work();
    Space{}.fence();
  }
  state.SetItemsProcessed(static_cast<Index>(state.iterations()) * items);
}

/// What Kokkos allocates while `work` runs, and has not freed when it ends.
template <class Work>
double bytes_allocated(const Work& work) {
  static std::uint64_t total = 0;
  total = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Profiling::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        total += bytes;
      });
  Kokkos::Tools::Experimental::set_deallocate_data_callback(
      [](Kokkos::Profiling::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        total -= bytes;
      });
  work();
  Kokkos::Tools::Experimental::set_callbacks({});
  return static_cast<double>(total);
}

inline int run(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("backend", Space::name());
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace ergodyn::bench

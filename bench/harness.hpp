// The timing and metering that all benchmarks share, on top of Google Benchmark. They run on the
// build's default backend, and are timed by the wall clock up to a fence.
#pragma once

#include <ergodyn/energy/measure.hpp>
#include <ergodyn/io/text.hpp>

#include <benchmark/benchmark.h>

#include <cstdio>

#include "ceilings.hpp"

namespace ergodyn::bench {

/// Where the running benchmark keeps the joules of one call of its work. Google Benchmark runs a
/// body several times, and only the first time is metered.
inline std::optional<double>* joules_each = nullptr;

/// Registers `body(state)`.
template <class Body>
auto* add(const std::string& name, const Body& body) {
  const auto joules = std::make_shared<std::optional<double>>();
  return benchmark::RegisterBenchmark(name.c_str(),
                                      [=](benchmark::State& state) {
                                        joules_each = joules.get();
                                        body(state);
                                      })
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

/// Times `work`, which handles that many items, after one call to warm up. Where there is a meter
/// it then goes on for 5 s, or for ERGODYN_BENCH_SECONDS, to find the joules.
template <class Work>
void time(benchmark::State& state, Index items, const Bound& bound, const Work& work) {
  const auto whole = [&] {
    work();
    Space{}.fence();
  };
  whole();
  const Stopwatch watch;
  while (state.KeepRunning()) whole();
  state.SetItemsProcessed(static_cast<Index>(state.iterations()) * items);
  state.counters[bound.counter] =
      bound.seconds * static_cast<double>(state.items_processed()) / watch.seconds();

  if (!*joules_each) {
    const char* const given = std::getenv("ERGODYN_BENCH_SECONDS");
    const WorkWindow window{given != nullptr ? parse_finite("ERGODYN_BENCH_SECONDS", given)
                                             : WorkWindow{}.metered};
    const Instruments instruments = window.metered == 0
                                        ? Instruments{}
                                        : Instruments{counters_of(gpus_of(machine_of(Space{})))};
    const WorkMeasurement all = instruments.counters.found.empty()
                                    ? WorkMeasurement{}
                                    : measure_work(instruments, whole, window);
    *joules_each = all.energy.joules.value_or(NAN) / static_cast<double>(all.repeats);
  }
  if (std::isnan(**joules_each)) return state.SetLabel("joules unavailable");
  state.counters["joules"] = **joules_each;
  state.counters["joules_per_item"] = **joules_each / static_cast<double>(items);
}

/// The bytes that Kokkos allocates while `work` runs, and has not freed when it ends.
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

/// Starts Kokkos and runs the registered benchmarks, with the measured ceilings in their context.
inline int run(int argc, char** argv, benchmark::BenchmarkReporter* reporter = nullptr) {
  if (argc == 2 && std::string_view(argv[1]) == "--print-backend") {  // for headline.py
    std::puts(Space::name());
    return 0;
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("backend", Space::name());
  const Machine machine = machine_of(Space{});
  benchmark::AddCustomContext("device", machine.device);
  benchmark::AddCustomContext("threads", concat(machine.threads));
  benchmark::AddCustomContext("GB/s", rounded(bandwidth() / 1e9, 4));
  benchmark::AddCustomContext("GFLOP/s", rounded(arithmetic() / 1e9, 5));
  benchmark::RunSpecifiedBenchmarks(reporter);
  return 0;
}

}  // namespace ergodyn::bench

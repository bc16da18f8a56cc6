// Shared by the benchmarks of the primitives: their input data, and the registration of one case in
// each of its forms (ergodyn, raw CUB, and plain Kokkos).
#pragma once

#include <ergodyn/primitives.hpp>

#include <functional>

#include "../harness.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_for.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#endif
#endif

namespace ergodyn::bench {

/// The items in a case: too many for any cache. It is an int, so that CUB may use its faster 32-bit
/// offsets.
inline constexpr int item_count = 1 << (is_cpu<Space> ? 23 : 26);

/// Returns `count` uniform random numbers in (0, top), which are the same for every form.
template <class T = double>
Buffer<T, Space> uniform(Index count = item_count, double top = 1) {
  auto x = zeros<T>(Space{}, "x", count);
  const RandomKey key = random_key(1);
  const auto draw = KOKKOS_LAMBDA(Index i) {
    x(i) = static_cast<T>(top * Draws<>(key, i).uniform());
  };
  for_each(Space{}, "draw", count, draw);
  return x;
}

/// The implementation to time. `plain` is what one would write with only Kokkos or the standard
/// library.
enum class Form { ergodyn, cub, plain };

using PlainRange = detail::IndexPolicy<Space>;

/// Registers one form of a case. A call takes about a millisecond on a GPU, so 0.2 s gives a steady
/// mean.
inline void add_case(const std::string& name, const std::function<void(benchmark::State&)>& body,
                     const std::string& form = "ergodyn") {
  add(name + '/' + form, body)->MinTime(0.2);
}

/// Registers every form of a case. They run back to back, so that a drift in the clock rate affects
/// them alike.
inline void add_forms(const std::string& name, void (*body)(benchmark::State&, Form)) {
  const auto in = [=](Form form) { return [=](benchmark::State& state) { body(state, form); }; };
  add_case(name, in(Form::ergodyn));
#ifdef KOKKOS_ENABLE_CUDA
  add_case(name, in(Form::cub), "cub");
#endif
  add_case(name, in(Form::plain), "plain");
}

#ifdef KOKKOS_ENABLE_CUDA
/// Times `call(storage, bytes, stream)`, with the storage that it asks for allocated beforehand.
template <class Call>
void time_cub(benchmark::State& state, Index items, const Bound& bound, const Call& call) {
  const cudaStream_t stream = Space{}.cuda_stream();
  std::size_t bytes = 0;
  detail::cuda::check(call(nullptr, bytes, stream), "CUB");
  const auto storage = zeros<char>(Space{}, "storage", static_cast<Index>(bytes) + 1);
  time(state, items, bound,
       [&] { detail::cuda::check(call(storage.data(), bytes, stream), "CUB"); });
}
#endif

}  // namespace ergodyn::bench

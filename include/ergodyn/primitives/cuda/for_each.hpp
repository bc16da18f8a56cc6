// The Cuda forms of the parallel loops in primitives/for_each.hpp.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/device/device_for.cuh>

namespace ergodyn::detail::cuda {

/// Calls body(i) for each i in [0, count), through CUB. Kokkos 3.4's RangePolicy picks blocks that
/// reach 60% of an H100's bandwidth, and CUB's reach all of it.
template <class Body>
void for_each(const Kokkos::Cuda& space, std::string_view label, Index count, const Body& body) {
  const Launch launch(space, label);
  launch(cub::DeviceFor::Bulk(count, body, launch.stream()));
}

template <int Threads, class Body>
__global__ void __launch_bounds__(Threads)
    one_per_thread_kernel(Index count, const __grid_constant__ Body body) {
  const Index i = Index{blockIdx.x} * Threads + threadIdx.x;
  if (i < count) body(i);
}

/// Calls body(i) with one thread per index, in blocks of `Threads`, and with the largest L1 cache.
template <int Threads, class Body>
void for_each_one_per_thread(const Kokkos::Cuda& space, std::string_view label, Index count,
                             const Body& body) {
  Launch(space, label)
      .prefer_cache(one_per_thread_kernel<Threads, Body>)
      .kernel(one_per_thread_kernel<Threads, Body>, ceil_div(count, Threads), Threads, count, body);
}

}  // namespace ergodyn::detail::cuda

#endif

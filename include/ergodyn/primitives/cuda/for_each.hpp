#pragma once

#include <ergodyn/core/cuda/runtime.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/device/device_for.cuh>

namespace ergodyn::detail::cuda {

// Kokkos 3.4's RangePolicy picks blocks that reach 60% of an H100's bandwidth; CUB's reach all.
template <class Body>
void for_each(const Kokkos::Cuda& space, const std::string& label, Index count, const Body& body) {
  const Launch launch(space, label);
  launch(cub::DeviceFor::Bulk(count, body, launch.stream()));
}

}  // namespace ergodyn::detail::cuda

#endif

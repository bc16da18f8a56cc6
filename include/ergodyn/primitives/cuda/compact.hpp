// The Cuda form of `compact`, by cub::DeviceSelect.
#pragma once

#include <ergodyn/primitives/cuda/cub.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/device/device_select.cuh>

namespace ergodyn::detail::cuda {

/// Writes each i in [0, count) for which keep(i) is true to `indices`, and their number to `kept`.
/// `count` must pass `fits_cub`.
template <class Keep>
void compact(const Kokkos::Cuda& space, std::string_view label, Index count, const Keep& keep,
             Index* indices, Index* kept, Workspace<Kokkos::Cuda>& workspace) {
  call_cub(space, label, workspace, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(storage, bytes, thrust::make_counting_iterator(Index{0}),
                                      function_iterator<bool>(keep), indices, kept,
                                      static_cast<CubCount>(count), space.cuda_stream());
  });
}

}  // namespace ergodyn::detail::cuda

#endif

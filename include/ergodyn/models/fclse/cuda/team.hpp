// On Cuda a team is a block, and its scratch is shared memory where that is large enough.
#pragma once

#include <ergodyn/models/fclse/detail/tiles.hpp>

#include <algorithm>
#include <bit>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::fclse {

/// On a multiprocessor, which leaves each 128 registers.
inline constexpr int team_threads = 512;

struct BlockTeam {
  /// The longest items come first, so every other round is dealt backwards.
  template <class Body>
  __device__ __forceinline__ void each(int items, const Body& body) const {
    const auto threads = static_cast<int>(blockDim.x);
    auto own = static_cast<int>(threadIdx.x);
    for (int first = 0; first + own < items; first += threads, own = threads - 1 - own)
      body(first + own);
    __syncthreads();
  }
};

template <bool OnChip, class Kernel>
__global__ void __launch_bounds__(team_threads)
    team_kernel(Index points, double* scratch, Index numbers,
                const __grid_constant__ Kernel kernel) {
  extern __shared__ double team_memory[];
  const OwnRow<double> own{OnChip ? team_memory : scratch + blockIdx.x * numbers};
  for (Index point = blockIdx.x; point < points; point += gridDim.x)
    kernel(BlockTeam{}, Spot::of<double>(point), own);
}

inline Index numbers_on_chip(const Kokkos::Cuda& space) {
  return cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin) / 8;
}

inline Index teams_in_memory(const Kokkos::Cuda& space, Index numbers) {
  return numbers <= numbers_on_chip(space) ? 0
                                           : cuda::attribute(space, cudaDevAttrMultiProcessorCount);
}

template <class Kernel>
void for_each_team(const Kokkos::Cuda& space, const char* label, Index points, double* scratch,
                   Index numbers, const Kernel& kernel) {
  const cuda::Launch launch(space, label);
  if (const Index teams = teams_in_memory(space, numbers); teams > 0)
    return launch.prefer_cache(team_kernel<false, Kernel>)
        .kernel(team_kernel<false, Kernel>, teams, team_threads, points, scratch, numbers, kernel);
  // Several small teams hide each other's waits.
  const int most = cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const auto bytes = static_cast<unsigned>(8 * numbers);
  const unsigned teams = std::bit_floor(std::clamp(most / (bytes + 1024), 1U, 4U));
  launch(cudaFuncSetAttribute(team_kernel<true, Kernel>,
                              cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  team_kernel<true>
      <<<static_cast<unsigned>(points), team_threads / teams, bytes, launch.stream()>>>(
          points, scratch, numbers, kernel);
  launch(cudaGetLastError());
}

}  // namespace ergodyn::detail::fclse

#endif

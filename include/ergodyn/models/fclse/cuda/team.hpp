// The Cuda overloads of FC-LSE's team launcher, detail/team.hpp. A team is a thread block that
// takes one sample point through the phases of a kernel. Its scratch is shared memory if it fits
// there, and otherwise global memory.
#pragma once

#include <ergodyn/models/fclse/detail/tiles.hpp>

#include <algorithm>
#include <bit>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::fclse {

/// The threads of all the teams on one multiprocessor, which leaves 128 registers for each thread.
inline constexpr int team_threads = 512;

/// The threads of one block.
struct BlockTeam {
  /// Shares the calls `body(item)` among the threads, and then synchronises the block. The
  /// costliest items come first, so every other round is assigned in reverse to balance the
  /// threads.
  template <class Body>
  __device__ __forceinline__ void each(int items, const Body& body) const {
    const auto threads = static_cast<int>(blockDim.x);
    auto offset = static_cast<int>(threadIdx.x);
    for (int first = 0; first + offset < items; first += threads, offset = threads - 1 - offset)
      body(first + offset);
    __syncthreads();
  }
};

/// Runs `kernel` on every point, with one block on a point at a time.
template <bool InSharedMemory, class Kernel>
__global__ void __launch_bounds__(team_threads)
    team_kernel(Index points, double* scratch, Index scratch_size,
                const __grid_constant__ Kernel kernel) {
  extern __shared__ double team_memory[];
  const ContiguousRow<double> own_scratch{InSharedMemory ? team_memory
                                                         : scratch + blockIdx.x * scratch_size};
  for (Index point = blockIdx.x; point < points; point += gridDim.x)
    kernel(BlockTeam{}, Sample::of<double>(point), own_scratch);
}

/// The most doubles of shared memory that one block can have.
inline Index shared_memory_doubles(const Kokkos::Cuda& space) {
  return cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin) / 8;
}

/// The number of teams that need scratch in global memory: none if the scratch fits in shared
/// memory, and otherwise one for each multiprocessor.
inline Index teams_with_global_scratch(const Kokkos::Cuda& space, Index scratch_size) {
  return scratch_size <= shared_memory_doubles(space)
             ? 0
             : cuda::attribute(space, cudaDevAttrMultiProcessorCount);
}

/// Calls `kernel(team, sample, team's scratch)` for each point. Does not wait for the device.
template <class Kernel>
void for_each_team(const Kokkos::Cuda& space, const char* label, Index points, double* scratch,
                   Index scratch_size, const Kernel& kernel) {
  const cuda::Launch launch(space, label);
  if (const Index teams = teams_with_global_scratch(space, scratch_size); teams > 0)
    return launch.prefer_cache(team_kernel<false, Kernel>)
        .kernel(team_kernel<false, Kernel>, teams, team_threads, points, scratch, scratch_size,
                kernel);
  // Several small teams on a multiprocessor hide each other's waits at barriers.
  const int max_bytes = cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const auto bytes = static_cast<unsigned>(8 * scratch_size);
  constexpr unsigned reserved_bytes = 1024;  // that Cuda adds to each block's shared memory
  constexpr unsigned max_teams = 4;
  const unsigned teams =
      std::bit_floor(std::clamp(max_bytes / (bytes + reserved_bytes), 1U, max_teams));
  launch.allow_shared_memory(team_kernel<true, Kernel>, max_bytes)
      .kernel_with_shared_memory(team_kernel<true, Kernel>, points,
                                 static_cast<int>(team_threads / teams), bytes, points, scratch,
                                 scratch_size, kernel);
}

}  // namespace ergodyn::detail::fclse

#endif

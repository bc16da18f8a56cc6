// The Cuda kernel of ../traverse.hpp: each block stages one tile in shared memory, and then each
// thread runs the job for one of the tile's particles at a time.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/detail/neighbours/shared_tile.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::neighbours {

inline constexpr int max_block_threads = 512;

template <class Job>
using SharedTileFor = SharedTile<typename Job::Real, Job::needs_types, staged_values<Job>>;

template <class Job>
__global__ void __launch_bounds__(max_block_threads, 2)
    tile_kernel(const __grid_constant__ Traversal traversal, const __grid_constant__ Job job) {
  using Real = typename Job::Real;
  extern __shared__ double2 staging[];
  if (traversal.guard.cancelled()) return;
  const auto number = static_cast<int>(blockIdx.x);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const Index first = traversal.map.first_index(number);
  const Index end = traversal.map.first_index(number + 1);
  const Tile<Real> tile(traversal.map, number);
  const SharedTileFor<Job> staged{reinterpret_cast<Real*>(staging), traversal.staging_size()};
  constexpr int count = staged_values<Job>;
  if (thread == 0) {
    Values<Real, count> values{};  // any particle's, so that a job sees none that is out of range
    if constexpr (count > 0) values = job.values(0);
    staged.set(0, tile.padding(), values);
  }
  // Each thread starts a batch of loads before it uses any, to hide their latency. A longer batch
  // spills registers.
  constexpr int batch = 4;
  for (int slot = 1 + thread; slot < tile.slots(); slot += batch * threads) {
    SlotSource sources[batch];
    Vector3 positions[batch];
    Values<Real, count> values[batch]{};
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k)
      sources[k] = tile.source(math::min(slot + k * threads, tile.slots() - 1));
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k) {
      positions[k] = traversal.positions[sources[k].particle()];
      if constexpr (count > 0) values[k] = job.values(sources[k].particle());
    }
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (slot + k * threads < tile.slots())
        staged.set(slot + k * threads, tile.load(sources[k], positions[k]), values[k]);
    }
  }
  __syncthreads();
  for (Index index = first + thread; index < end; index += threads) {
    if (!traversal.ghosts.contains(index)) job(tile, staged, index);
  }
}

/// Launches one block for each tile. Returns false, having launched nothing, if a tile does not fit
/// in shared memory.
template <class Job>
bool try_launch_tile_kernel(const Kokkos::Cuda& space, std::string_view label,
                            const Traversal& traversal, const Job& job) {
  const int bytes = traversal.staging_size() * SharedTileFor<Job>::bytes_per_slot;
  const int max_bytes = cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (bytes > max_bytes) return false;
  // A margin over the mean, so that most tiles have a thread for every particle.
  const int warps = traversal.mean_owned * 9 / 8 / cuda::warp_size + 2;
  cuda::Launch(space, label)
      .allow_shared_memory(tile_kernel<Job>, max_bytes)
      .kernel_with_shared_memory(tile_kernel<Job>, product(traversal.map.grid.tiles),
                                 math::min(max_block_threads, warps * cuda::warp_size), bytes,
                                 traversal, job);
  return true;
}

}  // namespace ergodyn::detail::neighbours

#endif

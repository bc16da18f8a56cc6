// The Cuda kernels that update the links along one axis for LinkSweep. cuda/launcher.hpp chooses
// between them.
//
// link_kernel updates one colour. Such a pass reads nearly the whole field, so on a large lattice
// it is limited by memory bandwidth. both_colours_kernel saves the second read: it works through
// the xy planes, and updates the odd sites of each plane soon enough after the even ones that their
// neighbours are still in the L2 cache.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/engines/gauge/detail/link_passes.hpp>

#include <algorithm>

#ifdef KOKKOS_ENABLE_CUDA

#include <cuda/atomic>

namespace ergodyn::detail::gauge {

#ifndef TUNE_F
#define TUNE_F 4
#define TUNE_D 3
#define TUNE_T 128
#define TUNE_A 6
#define TUNE_B 4
#define TUNE_C 3
#endif
inline constexpr int link_threads = 128;
/// The blocks per multiprocessor for links of type T: the most that leave a rule enough registers.
template <class T>
inline constexpr int link_blocks = sizeof(T) <= 16
                                       ? 9
                                       : (sizeof(T) <= 32 ? 6
                                                          : (sizeof(T) <= 48 ? TUNE_F : TUNE_D));

/// The update of one colour in one xy plane.
struct PlaneTask {
  int colour;
  int plane;  ///< z + Lz t
};

/// Orders the tasks of a lattice with sides `lz` and `lt`. Even planes are taken `chunk` values of
/// z at a time, through all t. An odd plane comes `lag` even planes after the last one that it
/// needs.
inline std::vector<PlaneTask> plane_order(int lz, int lt, int chunk, int lag) {
  const auto slot = [&](int z, int t) {
    const int first = wrapped(z, lz) / chunk * chunk;
    return Index{first} * lt + Index{wrapped(t, lt)} * std::min(chunk, lz - first) +
           wrapped(z, lz) - first;
  };
  std::vector<std::pair<Index, PlaneTask>> slots;
  for (int t = 0; t < lt; ++t) {
    for (int z = 0; z < lz; ++z) {
      const Index ready =
          std::max({slot(z, t), slot(z - 1, t), slot(z + 1, t), slot(z, t - 1), slot(z, t + 1)});
      slots.push_back({2 * slot(z, t), {0, z + lz * t}});
      slots.push_back({2 * (ready + lag) + 1, {1, z + lz * t}});
    }
  }
  std::stable_sort(slots.begin(), slots.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<PlaneTask> order;
  for (const auto& entry : slots) order.push_back(entry.second);
  return order;
}

/// The order of the tasks, and the counters by which odd planes wait for even ones.
struct PlaneSchedule {
  const PlaneTask* order;
  /// Per plane, the blocks that have updated its even sites. It is never reset, so it accumulates
  /// over launches.
  unsigned* finished_blocks;
  unsigned expected_blocks;  ///< the count at which a plane is done in this launch
  unsigned blocks_per_plane;
};

/// Applies a link rule at every site, with one site per thread. Like CUB's single-pass scan, it
/// relies on blocks starting in the order of their indices; otherwise the wait could deadlock.
template <class T, class Rule>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    both_colours_kernel(LinkGrid grid, PlaneSchedule schedule, Rule rule) {
  using Counter = ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>;
  const Coordinates& size = grid.owned.size;
  const PlaneTask task = schedule.order[blockIdx.x / schedule.blocks_per_plane];
  const unsigned cell = blockIdx.x % schedule.blocks_per_plane * blockDim.x + threadIdx.x;
  const auto divide = [](unsigned a, int b) {
    return static_cast<int>(a / static_cast<unsigned>(b));
  };
  const int y = divide(cell, size[0]);
  const int t = divide(static_cast<unsigned>(task.plane), size[2]);
  const int z = task.plane - t * size[2];

  // Five threads wait for the even sites of this plane and of its neighbours along z and t.
  if (task.colour == 1) {
    if (const auto n = static_cast<int>(threadIdx.x); n < 5) {
      const int plane = wrapped(z + (n == 1) - (n == 2), size[2]) +
                        size[2] * wrapped(t + (n == 3) - (n == 4), size[3]);
      while (Counter(schedule.finished_blocks[plane]).load(::cuda::memory_order_acquire) !=
             schedule.expected_blocks) {
      }
    }
    __syncthreads();
  }
  if (y < size[1])
    rule(grid,
         Array<LinkSite, 1>{grid.at(task.colour, {static_cast<int>(cell) - y * size[0], y, z, t})},
         1);
  if (task.colour == 0) {
    __syncthreads();
    if (threadIdx.x == 0)
      Counter(schedule.finished_blocks[task.plane]).fetch_add(1, ::cuda::memory_order_release);
  }
}

/// Runs a LinkPass or a BatchPass with one site per thread. `backward` reverses the order of the
/// blocks.
template <class T, class Pass>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    link_kernel(Pass pass, bool backward) {
#if __CUDA_ARCH__ >= 900
  // This kernel may start before the previous one has ended, and lets the next one do the same.
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const Index item =
      Index{backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x} * blockDim.x + threadIdx.x;
  if (item < pass.items()) pass(item);
}

inline constexpr int each_link_threads = TUNE_T;
template <class T>
inline constexpr int each_link_blocks = sizeof(T) <= 32 ? TUNE_A
                                                        : (sizeof(T) <= 48 ? TUNE_B : TUNE_C);

/// Runs an AtEachLink with one link per thread.
template <class T, class Kernel>
__global__ void __launch_bounds__(each_link_threads,
                                  cuda::blocks_that_fit(each_link_threads, each_link_blocks<T>))
    each_link_kernel(const __grid_constant__ Kernel kernel) {
  kernel(Index{blockIdx.x} * blockDim.x + threadIdx.x);
}

}  // namespace ergodyn::detail::gauge

#endif

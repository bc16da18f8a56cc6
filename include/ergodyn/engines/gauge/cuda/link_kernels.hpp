// The Cuda kernels over the links of a gauge field. cuda/launcher.hpp chooses among them.
//
// link_kernel updates one colour along one axis. On a small lattice such a pass is shorter than its
// launch, so resident_sweep_kernel makes all the passes of a sweep, with grid barriers between
// them. On a large lattice a pass reads nearly the whole field from memory. both_colours_kernel
// saves much of the second read: it works through the xy planes, and updates the odd
// sites of each soon enough after the even ones that their neighbours are still in the L2 cache.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/engines/gauge/detail/link_passes.hpp>

#include <algorithm>

#ifdef KOKKOS_ENABLE_CUDA

#include <cooperative_groups.h>

#include <cuda/atomic>

namespace ergodyn::detail::gauge {

inline constexpr int link_threads = 128;

/// The blocks per multiprocessor for links of type T: the most that leave an update enough
/// registers. The sizes are those of SU(2) and of SU(3), each in float and in double.
template <class T>
inline constexpr int link_blocks = sizeof(T) <= 16
                                       ? 9
                                       : (sizeof(T) <= 32 ? 6 : (sizeof(T) <= 48 ? 5 : 3));

/// The same for an AtEachLink. The flow of SU(3) in double gains from more blocks, though it then
/// spills a register.
template <class T>
inline constexpr int each_link_blocks = sizeof(T) <= 32 ? 6 : (sizeof(T) <= 48 ? 5 : 4);

/// The update of one colour in one xy plane.
struct PlaneTask {
  int colour;
  int plane;  ///< z + Lz t
};

/// Orders the tasks of a lattice with `lz` by `lt` planes. Even planes are taken `chunk` values of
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
/// Without `WithShares` it is compiled with no work for the rule's PlaquetteShares, which saves 2%.
template <class T, class Rule, bool WithShares>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    both_colours_kernel(LinkGrid grid, PlaneSchedule schedule, Rule rule) {
  if constexpr (!WithShares) rule.shares = {};
  using Counter = ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>;
  const Coordinates& size = grid.owned.size;
  const PlaneTask task = schedule.order[blockIdx.x / schedule.blocks_per_plane];
  const unsigned cell = blockIdx.x % schedule.blocks_per_plane * blockDim.x + threadIdx.x;
  const auto t =
      static_cast<int>(static_cast<unsigned>(task.plane) / static_cast<unsigned>(size[2]));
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
  if (const auto y = static_cast<int>(cell / static_cast<unsigned>(size[0])); y < size[1]) {
    const Coordinates at{static_cast<int>(cell) - y * size[0], y, z, t};
    rule(grid, Array<LinkSite, 1>{grid.at(task.colour, at)}, 1);
  }
  if (task.colour == 0) {
    __syncthreads();
    if (threadIdx.x == 0)
      Counter(schedule.finished_blocks[task.plane]).fetch_add(1, ::cuda::memory_order_release);
  }
}

/// Makes a whole sweep, with one cell per thread. It needs a cooperative launch.
template <class T, class Rule>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    resident_sweep_kernel(LinkGrid grid, Rule rule) {
  const unsigned number = blockIdx.x * blockDim.x + threadIdx.x;
  const Coordinates cell = grid.owned.at(number);
  ERGODYN_NO_UNROLL
  for (int pass = 0; pass < 2 * grid.dimensions(); ++pass) {
    if (pass > 0) cooperative_groups::this_grid().sync();
    Rule along = rule;
    along.staples.axis = pass / 2;
    if (number < grid.owned.cells()) along(grid, Array<LinkSite, 1>{grid.at(pass % 2, cell)}, 1);
  }
}

/// Runs a LinkPass or a BatchPass with one site per thread. `backward` reverses the order of the
/// blocks.
template <class T, class Pass>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    link_kernel(Pass pass, bool backward) {
  const Index item =
      Index{backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x} * blockDim.x + threadIdx.x;
  if (item < pass.items()) pass(item);
}

/// Runs an AtEachLink with one link per thread.
template <class T, class Kernel>
__global__ void __launch_bounds__(link_threads,
                                  cuda::blocks_that_fit(link_threads, each_link_blocks<T>))
    each_link_kernel(const __grid_constant__ Kernel kernel) {
  kernel(Index{blockIdx.x} * blockDim.x + threadIdx.x);
}

}  // namespace ergodyn::detail::gauge

#endif

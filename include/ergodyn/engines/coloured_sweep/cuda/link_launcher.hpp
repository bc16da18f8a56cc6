// Passes over links on Cuda.
//
// A pass reads nearly the whole field, so on a large lattice it runs at the speed of memory. There,
// both colours go in one launch: the odd sites of each plane of x and y follow the even ones
// closely enough to find their neighbours still in the L2 cache.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/link_launcher.hpp>
#include <ergodyn/primitives/strided.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cuda/atomic>

namespace ergodyn::detail::sweep {

inline constexpr int link_threads = 128;
/// On a multiprocessor: as many as leave a rule its registers.
template <class T>
inline constexpr int link_blocks = sizeof(T) > 16 ? 6 : 9;

struct PlaneTask {
  int colour;
  int plane;  ///< z + Lz t
};

/// Even planes go chunk by chunk of z, and through all t in each. An odd plane comes `lag` even
/// ones after the last of those around it.
inline std::vector<PlaneTask> plane_order(int depth, int times, int chunk, int lag) {
  const auto turn = [&](int z, int t) {
    const int first = wrapped(z, depth) / chunk * chunk;
    return Index{first} * times + Index{wrapped(t, times)} * std::min(chunk, depth - first) +
           wrapped(z, depth) - first;
  };
  std::vector<std::pair<Index, PlaneTask>> turns;
  for (int t = 0; t < times; ++t) {
    for (int z = 0; z < depth; ++z) {
      const Index ready =
          std::max({turn(z, t), turn(z - 1, t), turn(z + 1, t), turn(z, t - 1), turn(z, t + 1)});
      turns.push_back({2 * turn(z, t), {0, z + depth * t}});
      turns.push_back({2 * (ready + lag) + 1, {1, z + depth * t}});
    }
  }
  std::stable_sort(turns.begin(), turns.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<PlaneTask> order;
  for (const auto& entry : turns) order.push_back(entry.second);
  return order;
}

struct Planes {
  const PlaneTask* order;
  unsigned*
      finished;  ///< for each plane, the blocks that have done its even sites, in all launches
  unsigned awaited;
  unsigned blocks_each;
};

/// Like CUB's scans, it counts on blocks starting in the order of their numbers.
template <class T, class Rule>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    planes_kernel(LinkGrid grid, Planes planes, Rule rule) {
  using Counter = ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>;
  const Coordinates& size = grid.owned.size;
  const PlaneTask task = planes.order[blockIdx.x / planes.blocks_each];
  const unsigned cell = blockIdx.x % planes.blocks_each * blockDim.x + threadIdx.x;
  const auto divide = [](unsigned a, int b) {
    return static_cast<int>(a / static_cast<unsigned>(b));
  };
  const int y = divide(cell, size[0]);
  const int t = divide(static_cast<unsigned>(task.plane), size[2]);
  const int z = task.plane - t * size[2];

  if (task.colour == 1) {
    if (const auto n = static_cast<int>(threadIdx.x); n < 5) {
      const int plane = wrapped(z + (n == 1) - (n == 2), size[2]) +
                        size[2] * wrapped(t + (n == 3) - (n == 4), size[3]);
      while (Counter(planes.finished[plane]).load(::cuda::memory_order_acquire) != planes.awaited) {
      }
    }
    __syncthreads();
  }
  if (y < size[1])
    rule(Array<LinkSite, 1>{grid.at(task.colour, {static_cast<int>(cell) - y * size[0], y, z, t})},
         1);
  if (task.colour == 0) {
    __syncthreads();
    if (threadIdx.x == 0)
      Counter(planes.finished[task.plane]).fetch_add(1, ::cuda::memory_order_release);
  }
}

template <class T, class Pass>
__global__ void __launch_bounds__(link_threads, cuda::blocks_that_fit(link_threads, link_blocks<T>))
    link_kernel(Pass pass, bool backward) {
  const Index item =
      Index{backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x} * blockDim.x + threadIdx.x;
  if (item < pass.box.cells()) pass(item);
}

template <class T>
class LinkLauncher<Kokkos::Cuda, T> {
 public:
  LinkLauncher(const Kokkos::Cuda& space, const LinkGrid& grid) : space_(space), grid_(grid) {
    const Coordinates& size = grid.owned.size;
    const Index plane = Index{size[0]} * size[1];
    const Index cell_bytes = 2 * most_axes * sizeof(T);
    const Index cache = cuda::attribute(space, cudaDevAttrL2CacheSize);
    const Index at_once = Index{cuda::attribute(space, cudaDevAttrMultiProcessorCount)} *
                          std::min(link_blocks<T> * link_threads,
                                   cuda::attribute(space, cudaDevAttrMaxThreadsPerMultiProcessor));
    if (grid.owned.cells() * cell_bytes < cache || plane < 2 * link_threads || plane > at_once / 16)
      return;

    // Half the planes in flight are even, and an odd one should find its own all finished.
    const auto chunk = static_cast<int>(std::max<Index>(4, cache / 20 / (plane * cell_bytes)));
    order_ = to_buffer(space, "ergodyn::sweep::planes",
                       plane_order(size[2], size[3], chunk, static_cast<int>(at_once / 2 / plane)));
    finished_ = zeros<unsigned>(space, "ergodyn::sweep::finished", Index{size[2]} * size[3]);
  }

  /// The second colour runs backward, from where the first has left the cache.
  template <class Rule>
  void pass(std::string_view label, const Box& box, int colour, const Rule& rule) const {
    cuda::Launch(space_, label)
        .prefer_cache(link_kernel<T, LinkPass<Rule, 1>>)
        .kernel(link_kernel<T, LinkPass<Rule, 1>>, ceil_div(box.cells(), link_threads),
                link_threads, {grid_, box, rule, colour}, colour == 1);
  }

  template <class Rule>
  bool both_colours(std::string_view label, const Rule& rule) {
    if (length(order_) == 0) return false;
    const auto blocks_each =
        static_cast<unsigned>(ceil_div(grid_.owned.size[0] * grid_.owned.size[1], link_threads));
    awaited_ += blocks_each;
    cuda::Launch(space_, concat(label, "::both_colours"))
        .prefer_cache(planes_kernel<T, Rule>)
        .kernel(planes_kernel<T, Rule>, length(order_) * blocks_each, link_threads, grid_,
                {order_.data(), finished_.data(), awaited_, blocks_each}, rule);
    return true;
  }

 private:
  Kokkos::Cuda space_;
  LinkGrid grid_;
  Buffer<PlaneTask, Kokkos::Cuda> order_;
  Buffer<unsigned, Kokkos::Cuda> finished_;
  unsigned awaited_ = 0;
};

}  // namespace ergodyn::detail::sweep

#endif

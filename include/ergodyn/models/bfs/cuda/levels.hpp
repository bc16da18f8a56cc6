// The CUDA kernels for one level of a breadth-first search. They overload the portable ones in
// ../detail/levels.hpp, which explains the terms. A block keeps lists of vertices in shared memory,
// so that its threads share the work evenly.
#pragma once

#include <ergodyn/models/bfs/detail/levels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/block/block_reduce.cuh>

namespace ergodyn::detail::bfs {

inline constexpr int block_threads = 256;
inline constexpr int loads_in_flight = 4;  ///< independent loads per thread, to hide latency

/// Each thread follows `loads_in_flight` arcs. The block collects the vertices that it claims, and
/// appends them to the queue with one reservation.
template <int Threads>
__global__ void __launch_bounds__(Threads) top_down_kernel(const __grid_constant__ TopDown level) {
  using Sum = cub::BlockReduce<Index, Threads>;
  __shared__ typename Sum::TempStorage scratch;
  __shared__ Vertex found[loads_in_flight * Threads];
  __shared__ int count;
  __shared__ Vertex* queue_slots;
  const SearchState& state = level.state;
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) count = 0;
  __syncthreads();

  Vertex parents[loads_in_flight];
  Vertex children[loads_in_flight];
#pragma unroll
  for (int j = 0; j < loads_in_flight; ++j) {
    const Index arc = (Index{blockIdx.x} * loads_in_flight + j) * Threads + thread;
    const int k = level.source_of(arc);
    parents[j] = level.frontier[k];
    children[j] = arc < level.arcs
                      ? state.csr.neighbours[state.csr.offsets[parents[j]] + arc - level.starts[k]]
                      : -1;
  }
#pragma unroll
  for (int j = 0; j < loads_in_flight; ++j) {
    if (children[j] >= 0 && state.claim(children[j], parents[j]))
      found[atomicAdd(&count, 1)] = children[j];
  }
  __syncthreads();
  if (count == 0) return;

  Index arcs = 0;
  for (int k = thread; k < count; k += Threads) arcs += state.csr.degree(found[k]);
  arcs = Sum(scratch).Sum(arcs);
  if (thread == 0) queue_slots = state.reserve(count, arcs);
  __syncthreads();
  for (int k = thread; k < count; k += Threads) queue_slots[k] = found[k];
}

/// The shared memory and the three phases of one block of a bottom-up level, which handles the
/// vertices of `Words` words of the bitmap. A `local` vertex number counts from `base()`.
///
/// Each phase takes a list of the vertices that still lack a parent, and makes the next list.
/// `try_first` tests the first neighbour of each, `try_few` tests a few more with one thread per
/// vertex, and `try_rest` tests all others with a team of threads per vertex.
template <int Threads, int Words>
struct BottomUpBlock {
  static constexpr int team = 8;  ///< threads per vertex in `try_rest`
  /// The number of a vertex's neighbours that `try_first` and `try_few` test.
  static constexpr int tried_by_one_thread = 1 + 2 * loads_in_flight;

  std::uint16_t lists[2][32 * Words];  ///< the third list reuses the memory of the first
  Word found[Words];                   ///< bitmap of the vertices that got a parent
  int counts[4];  ///< the lengths of the three lists, and the number of vertices found

  __device__ static Vertex base() { return static_cast<Vertex>(blockIdx.x) * 32 * Words; }

  __device__ void add(int list, int local) {
    lists[list % 2][atomicAdd(counts + list, 1)] = static_cast<std::uint16_t>(local);
  }

  __device__ void set_parent(const BottomUp& level, int local, Vertex parent) {
    level.state.parents[base() + local] = parent;
    atomicOr(found + local / 32, Word{1} << local % 32);
  }

  /// Tests `loads_in_flight` neighbours, `stride` apart from position `at` and before `end`.
  /// Returns the first visited one, or −1.
  __device__ static Vertex try_batch(const BottomUp& level, Index at, Index end, int stride) {
    Vertex tried[loads_in_flight];
#pragma unroll
    for (int j = 0; j < loads_in_flight; ++j)
      tried[j] = at + j * stride < end ? __ldg(level.state.csr.neighbours + at + j * stride) : -1;
    Vertex parent = -1;
#pragma unroll
    for (int j = loads_in_flight - 1; j >= 0; --j)
      parent = is_visited(level, tried[j]) ? tried[j] : parent;
    return parent;
  }

  __device__ static bool is_visited(const BottomUp& level, Vertex v) {
    return ((v >= 0 ? __ldg(level.visited_before + (v >> 5)) : 0U) >> (v & 31) & 1U) != 0;
  }

  __device__ void try_first(const BottomUp& level, int thread) {
    for (int i = thread; i < counts[0]; i += loads_in_flight * Threads) {
      Vertex first[loads_in_flight];
      bool hit[loads_in_flight];
#pragma unroll
      for (int j = 0; j < loads_in_flight; ++j)
        first[j] = i + j * Threads < counts[0]
                       ? __ldcs(level.state.csr.first + base() + lists[0][i + j * Threads])
                       : -1;
#pragma unroll
      for (int j = 0; j < loads_in_flight; ++j) hit[j] = is_visited(level, first[j]);
#pragma unroll
      for (int j = 0; j < loads_in_flight; ++j) {
        if (hit[j]) {
          set_parent(level, lists[0][i + j * Threads], first[j]);
        } else if (first[j] >= 0) {
          add(1, lists[0][i + j * Threads]);
        }
      }
    }
  }

  __device__ void try_few(const BottomUp& level, int thread) {
    for (int i = thread; i < counts[1]; i += Threads) {
      const int local = lists[1][i];
      const Index begin = level.state.csr.offsets[base() + local];
      const Index end = level.state.csr.offsets[base() + local + 1];
      Vertex parent = -1;
      for (Index at = begin + 1; parent < 0 && at < math::min(end, begin + tried_by_one_thread);
           at += loads_in_flight)
        parent = try_batch(level, at, end, 1);
      if (parent >= 0) {
        set_parent(level, local, parent);
      } else if (begin + tried_by_one_thread < end) {
        add(2, local);
      }
    }
  }

  __device__ void try_rest(const BottomUp& level, int thread) {
    const unsigned lanes = ((1U << team) - 1) << (thread % 32 / team * team);
    for (int i = thread / team; i < counts[2]; i += Threads / team) {
      const int local = lists[0][i];
      const Index end = level.state.csr.offsets[base() + local + 1];
      for (Index at = level.state.csr.offsets[base() + local] + tried_by_one_thread; at < end;
           at += loads_in_flight * team) {
        const Vertex parent = try_batch(level, at + thread % team, end, team);
        const unsigned hits = __ballot_sync(lanes, parent >= 0) & lanes;
        if (hits == 0) continue;
        if (thread % 32 == bits::highest(hits)) set_parent(level, local, parent);
        break;
      }
    }
  }
};

template <int Threads, int Words>
__global__ void __launch_bounds__(Threads)
    bottom_up_kernel(const __grid_constant__ BottomUp level) {
  __shared__ BottomUpBlock<Threads, Words> block;
  const int thread = static_cast<int>(threadIdx.x);
  const Index word = Index{blockIdx.x} * Words + thread;
  const bool has_word = thread < Words && word < level.words;
  const Word visited_before = has_word ? level.visited_before[word] : ~Word{0};
  if (thread < 4) block.counts[thread] = 0;
  if (thread < Words) block.found[thread] = 0;
  if (__syncthreads_or(~visited_before != 0) != 0) {
    int at = ~visited_before != 0 ? atomicAdd(block.counts, bits::count(~visited_before)) : 0;
    for (Word unvisited = ~visited_before; unvisited != 0; unvisited &= unvisited - 1)
      block.lists[0][at++] =
          static_cast<std::uint16_t>(32 * thread + __ffs(static_cast<int>(unvisited)) - 1);
    __syncthreads();
    block.try_first(level, thread);
    __syncthreads();
    block.try_few(level, thread);
    __syncthreads();
    block.try_rest(level, thread);
    __syncthreads();
    if (has_word) atomicAdd(block.counts + 3, bits::count(block.found[thread]));
    __syncthreads();
    if (thread == 0) level.state.count_found(block.counts[3]);
  }
  if (has_word) level.state.visited[word] = visited_before | block.found[thread];
}

inline void launch_level(const Kokkos::Cuda& space, const TopDown& level) {
  cuda::Launch(space, "ergodyn::bfs::top_down")
      .kernel(top_down_kernel<block_threads>, ceil_div(level.arcs, loads_in_flight * block_threads),
              block_threads, level);
}

inline void launch_level(const Kokkos::Cuda& space, const BottomUp& level) {
  constexpr int words = 64;
  const auto kernel = bottom_up_kernel<block_threads, words>;
  const cuda::Launch launch(space, "ergodyn::bfs::bottom_up");
  // The rest of the on-chip memory is L1 cache, which keeps the visited bits of high-degree
  // vertices.
  constexpr int shared_percent = 40;
  launch(
      cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, shared_percent));
  launch.kernel(kernel, ceil_div(level.words, words), block_threads, level);
}

}  // namespace ergodyn::detail::bfs

#endif

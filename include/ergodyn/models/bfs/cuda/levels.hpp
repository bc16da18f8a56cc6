// A level on Cuda. A block lists its work in shared memory, so that its threads all have some.
#pragma once

#include <ergodyn/models/bfs/detail/levels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/block/block_reduce.cuh>

namespace ergodyn::detail::bfs {

inline constexpr int block_threads = 256;
inline constexpr int batch = 4;  ///< reads that a thread has under way

template <int Threads>
__global__ void __launch_bounds__(Threads) top_down_kernel(const __grid_constant__ TopDown level) {
  using Sum = cub::BlockReduce<Index, Threads>;
  __shared__ typename Sum::TempStorage scratch;
  __shared__ Vertex found[batch * Threads];
  __shared__ int count;
  __shared__ Vertex* room;
  const Front& front = level.front;
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) count = 0;
  __syncthreads();

  Vertex parents[batch];
  Vertex children[batch];
#pragma unroll
  for (int j = 0; j < batch; ++j) {
    const Index end = (Index{blockIdx.x} * batch + j) * Threads + thread;
    const int k = level.owner_of(end);
    parents[j] = level.frontier[k];
    children[j] =
        end < level.ends
            ? front.rows.neighbours[front.rows.offsets[parents[j]] + end - level.starts[k]]
            : -1;
  }
#pragma unroll
  for (int j = 0; j < batch; ++j) {
    if (children[j] >= 0 && front.claim(children[j], parents[j]))
      found[atomicAdd(&count, 1)] = children[j];
  }
  __syncthreads();
  if (count == 0) return;

  Index ends = 0;
  for (int k = thread; k < count; k += Threads) ends += front.rows.degree(found[k]);
  ends = Sum(scratch).Sum(ends);
  if (thread == 0) room = front.reserve(count, ends);
  __syncthreads();
  for (int k = thread; k < count; k += Threads) room[k] = found[k];
}

/// The vertices of so many words. A thread tries the first neighbour of each, then a few more of
/// those that are left, and then a team tries the rest.
template <int Threads, int Words>
struct Orphans {
  static constexpr int team = 8;
  static constexpr int tried_alone = 1 + 2 * batch;

  std::uint16_t lists[2][32 * Words];
  Word found[Words];
  int counts[4];  ///< of the three lists in turn, and of those found

  __device__ static Vertex base() { return static_cast<Vertex>(blockIdx.x) * 32 * Words; }

  __device__ void add(int list, int place) {
    lists[list % 2][atomicAdd(counts + list, 1)] = static_cast<std::uint16_t>(place);
  }

  __device__ void adopt(const BottomUp& level, int place, Vertex parent) {
    level.front.parents[base() + place] = parent;
    atomicOr(found + place / 32, Word{1} << place % 32);
  }

  /// The first that has been visited of a batch of neighbours, `stride` apart, or −1.
  __device__ static Vertex try_batch(const BottomUp& level, Index at, Index end, int stride) {
    Vertex tried[batch];
#pragma unroll
    for (int j = 0; j < batch; ++j)
      tried[j] = at + j * stride < end ? __ldg(level.front.rows.neighbours + at + j * stride) : -1;
    Vertex parent = -1;
#pragma unroll
    for (int j = batch - 1; j >= 0; --j) parent = is_visited(level, tried[j]) ? tried[j] : parent;
    return parent;
  }

  __device__ static bool is_visited(const BottomUp& level, Vertex v) {
    return ((v >= 0 ? __ldg(level.before + (v >> 5)) : 0U) >> (v & 31) & 1U) != 0;
  }

  __device__ void try_first(const BottomUp& level, int thread) {
    for (int i = thread; i < counts[0]; i += batch * Threads) {
      Vertex first[batch];
      bool hit[batch];
#pragma unroll
      for (int j = 0; j < batch; ++j)
        first[j] = i + j * Threads < counts[0]
                       ? __ldcs(level.front.rows.first + base() + lists[0][i + j * Threads])
                       : -1;
#pragma unroll
      for (int j = 0; j < batch; ++j) hit[j] = is_visited(level, first[j]);
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        if (hit[j]) {
          adopt(level, lists[0][i + j * Threads], first[j]);
        } else if (first[j] >= 0) {
          add(1, lists[0][i + j * Threads]);
        }
      }
    }
  }

  __device__ void try_few(const BottomUp& level, int thread) {
    for (int i = thread; i < counts[1]; i += Threads) {
      const int place = lists[1][i];
      const Index begin = level.front.rows.offsets[base() + place];
      const Index end = level.front.rows.offsets[base() + place + 1];
      Vertex parent = -1;
      for (Index at = begin + 1; parent < 0 && at < math::min(end, begin + tried_alone);
           at += batch)
        parent = try_batch(level, at, end, 1);
      if (parent >= 0) {
        adopt(level, place, parent);
      } else if (begin + tried_alone < end) {
        add(2, place);
      }
    }
  }

  __device__ void try_rest(const BottomUp& level, int thread) {
    const unsigned lanes = ((1U << team) - 1) << (thread % 32 / team * team);
    for (int i = thread / team; i < counts[2]; i += Threads / team) {
      const int place = lists[0][i];
      const Index end = level.front.rows.offsets[base() + place + 1];
      for (Index at = level.front.rows.offsets[base() + place] + tried_alone; at < end;
           at += batch * team) {
        const Vertex parent = try_batch(level, at + thread % team, end, team);
        const unsigned hits = __ballot_sync(lanes, parent >= 0) & lanes;
        if (hits == 0) continue;
        if (thread % 32 == bits::highest(hits)) adopt(level, place, parent);
        break;
      }
    }
  }
};

template <int Threads, int Words>
__global__ void __launch_bounds__(Threads)
    bottom_up_kernel(const __grid_constant__ BottomUp level) {
  __shared__ Orphans<Threads, Words> orphans;
  const int thread = static_cast<int>(threadIdx.x);
  const Index word = Index{blockIdx.x} * Words + thread;
  const bool has_word = thread < Words && word < level.words;
  const Word before = has_word ? level.before[word] : ~Word{0};
  if (thread < 4) orphans.counts[thread] = 0;
  if (thread < Words) orphans.found[thread] = 0;
  if (__syncthreads_or(~before != 0) != 0) {
    int at = ~before != 0 ? atomicAdd(orphans.counts, bits::count(~before)) : 0;
    for (Word open = ~before; open != 0; open &= open - 1)
      orphans.lists[0][at++] =
          static_cast<std::uint16_t>(32 * thread + __ffs(static_cast<int>(open)) - 1);
    __syncthreads();
    orphans.try_first(level, thread);
    __syncthreads();
    orphans.try_few(level, thread);
    __syncthreads();
    orphans.try_rest(level, thread);
    __syncthreads();
    if (has_word) atomicAdd(orphans.counts + 3, bits::count(orphans.found[thread]));
    __syncthreads();
    if (thread == 0) level.front.count_adopted(orphans.counts[3]);
  }
  if (has_word) level.front.visited[word] = before | orphans.found[thread];
}

inline void take(const Kokkos::Cuda& space, const TopDown& level) {
  cuda::Launch(space, "ergodyn::bfs::top_down")
      .kernel(top_down_kernel<block_threads>, ceil_div(level.ends, batch * block_threads),
              block_threads, level);
}

inline void take(const Kokkos::Cuda& space, const BottomUp& level) {
  constexpr int words = 64;
  const auto kernel = bottom_up_kernel<block_threads, words>;
  const cuda::Launch launch(space, "ergodyn::bfs::bottom_up");
  // The rest is the cache, which holds the bits of the hubs.
  launch(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 40));
  launch.kernel(kernel, ceil_div(level.words, words), block_threads, level);
}

}  // namespace ergodyn::detail::bfs

#endif

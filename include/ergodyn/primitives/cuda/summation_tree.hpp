// Pairwise summation by the warps and blocks of a CUDA kernel. It adds in exactly the order of
// ../detail/summation_tree.hpp, and so gives the same bits as the host. CUB's reductions cannot,
// because their order depends on the GPU and the launch.
//
// S is an accumulator type (a PartialSum), and a "leaf" is one term as an S. A block of 256 threads
// sums one tile of leaves.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/detail/summation_tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

inline constexpr int block_size = 256;
inline constexpr int block_warps = block_size / warp_size;

/// The bytes of an accumulator as 32-bit words, which a shuffle can move.
template <class S>
using Words = Array<unsigned, sizeof(S) / 4>;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x) % warp_size; }
__device__ __forceinline__ int warp() { return static_cast<int>(threadIdx.x) / warp_size; }

/// Returns the `value` of lane number `lane() ^ distance`. The whole warp must call it.
template <class S>
__device__ __forceinline__ S shuffle_xor(const S& value, int distance) {
  auto words = math::bit_cast<Words<S>>(value);
  ERGODYN_UNROLL
  for (unsigned& word : words.values) word = __shfl_xor_sync(0xffffffff, word, distance);
  return math::bit_cast<S>(words);
}

/// Returns `first ? a : b`, word by word. Choosing between whole structs would put them in local
/// memory.
template <class S>
__device__ __forceinline__ S select_words(bool first, const S& a, const S& b) {
  auto words = math::bit_cast<Words<S>>(a);
  const auto others = math::bit_cast<Words<S>>(b);
  ERGODYN_UNROLL
  for (int w = 0; w < int{sizeof(S) / 4}; ++w) words[w] = first ? +words[w] : +others[w];
  return math::bit_cast<S>(words);
}

/// A butterfly sum over the lane distances First, 2 First, ..., End / 2. By default every lane gets
/// the sum of the whole warp.
template <int First = 1, int End = warp_size, class S>
__device__ __forceinline__ S sum_across_lanes(S sum) {
  ERGODYN_UNROLL
  for (int distance = First; distance < End; distance *= 2) sum = sum + shuffle_xor(sum, distance);
  return sum;
}

/// Sums a warp's leaves in the striped arrangement of coalesced loads: leaves[j] of lane l is leaf
/// 32 j + l. At each level, partner lanes swap half of their values, so it takes PerThread + 4
/// shuffles in place of 5 PerThread.
template <int Distance = 1, class S, int PerThread>
__device__ __forceinline__ S sum_striped(const Array<S, PerThread>& leaves) {
  if constexpr (PerThread == 1) {
    return sum_across_lanes<1, Distance>(sum_across_lanes<Distance>(leaves[0]));
  } else {
    const bool upper = (lane() & Distance) != 0;
    Array<S, PerThread / 2> pairs;
    ERGODYN_UNROLL
    for (int j = 0; j < PerThread / 2; ++j) {
      pairs[j] = select_words(upper, leaves[2 * j + 1], leaves[2 * j]) +
                 shuffle_xor(select_words(upper, leaves[2 * j], leaves[2 * j + 1]), Distance);
    }
    return sum_striped<2 * Distance>(pairs);
  }
}

/// Shared memory for one sum from each warp of a block.
template <class S>
struct WarpSums {
  __align__(16) unsigned char bytes[block_warps * sizeof(S)];

  __device__ __forceinline__ S& operator[](int i) { return reinterpret_cast<S*>(bytes)[i]; }
  __device__ __forceinline__ S total() {
    return sum_unrolled<block_warps>([&](int i) { return (*this)[i]; });
  }
};

/// Returns the index of this thread's first item in tile number `tile`. Its other PerThread − 1
/// items follow at intervals of 32.
template <int PerThread>
__device__ __forceinline__ Index first_striped(Index tile) {
  return (tile * block_warps + warp()) * (PerThread * warp_size) + lane();
}

/// Sums the striped leaves of a whole block, and stores the result in `sink`. Every thread of the
/// block must call it.
template <class S, int PerThread>
__device__ __forceinline__ void store_tile_sum(const Array<S, PerThread>& leaves,
                                               const TileSink<S>& sink, Index segment, Index tile) {
  __shared__ WarpSums<S> warps;
  const S sum = sum_striped(leaves);
  if (lane() == 0) warps[warp()] = sum;
  __syncthreads();
  if (threadIdx.x == 0) sink.put(segment, tile, warps.total());
}

/// The number of leaves per thread: as many as fit comfortably in registers.
template <class S>
inline constexpr int leaves_per_thread = sizeof(S) <= 8 ? 16 : (sizeof(S) <= 24 ? 8 : 4);

/// The same for a leaf function.
template <class S, class Leaf>
inline constexpr int leaves_per_thread_of = CostlyLeaf<Leaf> ? 1 : leaves_per_thread<S>;

/// Each block sums one tile of one segment of `length` leaves.
template <class S, class Leaf>
__global__ void __launch_bounds__(block_size)
    sum_tiles_kernel(Index length, Leaf leaf, TileSink<S> sink) {
  constexpr int per_thread = leaves_per_thread_of<S, Leaf>;
  const Index segment = blockIdx.x / static_cast<unsigned>(sink.tiles);
  const Index tile = blockIdx.x % static_cast<unsigned>(sink.tiles);
  const Index first = first_striped<per_thread>(tile);
  Array<S, per_thread> leaves{};
  if (first + (per_thread - 1) * warp_size < length) {  // without bounds checks, loads overlap
    ERGODYN_UNROLL
    for (int j = 0; j < per_thread; ++j) leaves[j] = leaf(segment, first + j * warp_size);
  } else if constexpr (per_thread > 1) {
    ERGODYN_UNROLL
    for (int j = 0; j < per_thread; ++j) {
      if (first + j * warp_size < length) leaves[j] = leaf(segment, first + j * warp_size);
    }
  }
  store_tile_sum(leaves, sink, segment, tile);
}

}  // namespace ergodyn::detail::cuda

#endif

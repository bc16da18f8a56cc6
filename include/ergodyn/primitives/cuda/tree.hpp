// The summation tree of ../tree.hpp, as a warp and a block walk it. CUB's own reductions choose
// their order by the GPU and the launch, so they cannot give these bits.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/detail/tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

inline constexpr int block_size = 256;
inline constexpr int block_warps = block_size / warp_size;

template <class S>
using Words = Array<unsigned, sizeof(S) / 4>;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x) % warp_size; }
__device__ __forceinline__ int warp() { return static_cast<int>(threadIdx.x) / warp_size; }

/// The value held by the lane whose number differs from ours in the bit `distance`.
template <class S>
__device__ __forceinline__ S from_partner(const S& value, int distance) {
  auto words = math::bit_cast<Words<S>>(value);
  ERGODYN_UNROLL
  for (unsigned& word : words.values) word = __shfl_xor_sync(0xffffffff, word, distance);
  return math::bit_cast<S>(words);
}

/// `first ? a : b`, word by word. Choosing between whole structs would put them in local memory.
template <class S>
__device__ __forceinline__ S choose(bool first, const S& a, const S& b) {
  auto words = math::bit_cast<Words<S>>(a);
  const auto others = math::bit_cast<Words<S>>(b);
  ERGODYN_UNROLL
  for (int w = 0; w < int{sizeof(S) / 4}; ++w) words[w] = first ? +words[w] : +others[w];
  return math::bit_cast<S>(words);
}

/// Adds across the bits of the lane number from First up to, but without, End.
template <int First = 1, int End = warp_size, class S>
__device__ __forceinline__ S sum_lanes(S sum) {
  ERGODYN_UNROLL
  for (int distance = First; distance < End; distance *= 2) sum = sum + from_partner(sum, distance);
  return sum;
}

/// The tree over a warp's leaves as coalesced loads deliver them: leaves[j] of lane l is leaf
/// 32 j + l. At each level partners swap halves, so it takes Each + 4 exchanges, not 5 Each.
template <int Distance = 1, class S, int Each>
__device__ __forceinline__ S sum_striped(const Array<S, Each>& leaves) {
  if constexpr (Each == 1) {
    return sum_lanes<1, Distance>(sum_lanes<Distance>(leaves[0]));
  } else {
    const bool upper = (lane() & Distance) != 0;
    Array<S, Each / 2> pairs;
    ERGODYN_UNROLL
    for (int j = 0; j < Each / 2; ++j) {
      pairs[j] = choose(upper, leaves[2 * j + 1], leaves[2 * j]) +
                 from_partner(choose(upper, leaves[2 * j], leaves[2 * j + 1]), Distance);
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

/// The first item of a thread whose others follow at intervals of a warp.
template <int Each>
__device__ __forceinline__ Index first_striped(Index tile) {
  return (tile * block_warps + warp()) * (Each * warp_size) + lane();
}

/// Sums a full block's striped leaves, and puts the result in the sink.
template <class S, int Each>
__device__ __forceinline__ void put_tile(const Array<S, Each>& leaves, const TileSink<S>& sink,
                                         Index segment, Index tile) {
  __shared__ WarpSums<S> warps;
  const S sum = sum_striped(leaves);
  if (lane() == 0) warps[warp()] = sum;
  __syncthreads();
  if (threadIdx.x == 0) sink.put(segment, tile, warps.total());
}

/// Leaves a thread: as many as fit comfortably in registers.
template <class S>
inline constexpr int leaves_each = sizeof(S) <= 8 ? 16 : (sizeof(S) <= 24 ? 8 : 4);

template <class S, class Leaf>
__global__ void __launch_bounds__(block_size)
    sum_tiles_kernel(Index length, Leaf leaf, TileSink<S> sink) {
  constexpr int each = leaves_each<S>;
  const Index segment = blockIdx.x / static_cast<unsigned>(sink.tiles);
  const Index tile = blockIdx.x % static_cast<unsigned>(sink.tiles);
  const Index first = first_striped<each>(tile);
  Array<S, each> leaves{};
  if (first + (each - 1) * warp_size < length) {  // without tests, all the loads overlap
    ERGODYN_UNROLL
    for (int j = 0; j < each; ++j) leaves[j] = leaf(segment, first + j * warp_size);
  } else {
    ERGODYN_UNROLL
    for (int j = 0; j < each; ++j) {
      if (first + j * warp_size < length) leaves[j] = leaf(segment, first + j * warp_size);
    }
  }
  put_tile(leaves, sink, segment, tile);
}

}  // namespace ergodyn::detail::cuda

#endif

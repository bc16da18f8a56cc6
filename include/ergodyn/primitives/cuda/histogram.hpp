// The Cuda form of `histogram`. Each block counts into its own bins in shared memory, and then adds
// them to the totals with atomics.
//
// CUB's histogram is fast only when it reads from a pointer. Through a functor it takes twice as
// long as this kernel.
#pragma once

#include <ergodyn/primitives/for_each.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

/// The number of 32-bit bins in 48 KB, the shared memory that any block may have.
inline constexpr Index max_shared_bins = 12288;
inline constexpr int histogram_threads = 1024;
/// A thread computes the bins of this many items before it counts any, so that their loads overlap.
inline constexpr int histogram_unroll = 4;

/// Counts `items` in a grid-stride loop over tiles, and adds the block's counts to `counts`.
template <class BinOf>
__global__ void __launch_bounds__(histogram_threads)
    histogram_kernel(BinOf bin_of, Range items, Index* counts, int bins) {
  __shared__ unsigned block_counts[max_shared_bins];
  for (unsigned bin = threadIdx.x; bin < unsigned(bins); bin += histogram_threads)
    block_counts[bin] = 0;
  __syncthreads();
  const auto add = [&](Index bin) {
    if (bin >= 0 && bin < bins) atomicAdd(&block_counts[bin], 1U);
  };
  constexpr unsigned tile = histogram_unroll * histogram_threads;
  const auto count = static_cast<unsigned>(items.count);
  unsigned first = blockIdx.x * tile;
  for (; first + tile <= count; first += gridDim.x * tile) {
    Index found[histogram_unroll];
    ERGODYN_UNROLL
    for (int k = 0; k < histogram_unroll; ++k)
      found[k] = bin_of(items.begin + first + k * histogram_threads + threadIdx.x);
    ERGODYN_UNROLL
    for (const Index bin : found) add(bin);
  }
  for (unsigned i = first + threadIdx.x; i < count; i += histogram_threads)
    add(bin_of(items.begin + i));
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < unsigned(bins); bin += histogram_threads) {
    if (block_counts[bin] > 0) fetch_add(&counts[bin], block_counts[bin]);
  }
}

/// Adds the items' counts to `counts`, for bins <= max_shared_bins.
template <class BinOf>
void count_bins(const Kokkos::Cuda& space, std::string_view label, Index count, const BinOf& bin_of,
                Index* counts, Index bins) {
  // Shared-memory atomics are native only for 32 bits, so a launch takes few enough items that no
  // count can overflow.
  constexpr Index batch = Index{1} << 30;
  const Launch launch(space, label);
  const Index max_blocks = 2 * attribute(space, cudaDevAttrMultiProcessorCount);
  for (Index first = 0; first < count; first += batch) {
    const Range items{first, math::min(batch, count - first)};
    const Index blocks = ceil_div(items.count, bins + histogram_unroll * histogram_threads);
    launch.kernel(histogram_kernel<BinOf>, math::min(max_blocks, blocks), histogram_threads, bin_of,
                  items, counts, static_cast<int>(bins));
  }
}

}  // namespace ergodyn::detail::cuda

#endif

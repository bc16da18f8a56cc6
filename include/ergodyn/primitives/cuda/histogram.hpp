#pragma once

#include <ergodyn/primitives/cuda/cub.hpp>
#include <ergodyn/primitives/for_each.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/device/device_histogram.cuh>

namespace ergodyn::detail::cuda {

/// CUB counts up to this many bins in shared memory. Beyond, it keeps a copy of them all for each
/// block in device memory, which is slower than plain atomics.
inline constexpr Index most_cub_bins = 256;
/// What the 48 KB of shared memory that any block may have will hold.
inline constexpr Index most_shared_bins = 12288;

template <class BinOf>
__global__ void __launch_bounds__(1024)
    count_in_shared(BinOf bin_of, Range items, Index* counts, int bins) {
  __shared__ unsigned part[most_shared_bins];
  for (unsigned bin = threadIdx.x; bin < unsigned(bins); bin += blockDim.x) part[bin] = 0;
  __syncthreads();
#pragma unroll 4
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < items.count;
       i += gridDim.x * blockDim.x) {
    const Index bin = bin_of(items.begin + i);
    if (bin >= 0 && bin < bins) atomicAdd(&part[bin], 1U);
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < unsigned(bins); bin += blockDim.x) {
    if (part[bin] > 0) Kokkos::atomic_add(&counts[bin], Index{part[bin]});
  }
}

template <class BinOf>
struct NarrowBin {
  BinOf bin_of;
  Index bins;
  KOKKOS_FUNCTION int operator()(Index i) const {
    const Index bin = bin_of(i);
    return bin >= 0 && bin < bins ? static_cast<int>(bin) : -1;
  }
};

struct AddCounts {
  const unsigned* part;
  Index* counts;
  KOKKOS_FUNCTION void operator()(Index bin) const { counts[bin] += part[bin]; }
};

template <class BinOf>
void count_bins(const Kokkos::Cuda& space, const std::string& label, Index count,
                const BinOf& bin_of, Index* counts, Index bins,
                Workspace<Kokkos::Cuda>& workspace) {
  // Atomics in shared memory are native only to 32 bits, so the items go in batches that fit.
  constexpr Index batch = Index{1} << 30;
  const Launch launch(space, label);
  for (Index first = 0; first < count; first += batch) {
    const Range items{first, math::min(batch, count - first)};
    if (bins > most_cub_bins) {
      const Index most_blocks = 2 * attribute(space, cudaDevAttrMultiProcessorCount);
      launch.kernel(count_in_shared<BinOf>, math::min(most_blocks, ceil_div(items.count, bins)),
                    1024, bin_of, items, counts, static_cast<int>(bins));
      continue;
    }
    std::size_t bytes = 0;
    const auto call = [&](void* storage, unsigned* part) {
      launch(cub::DeviceHistogram::HistogramEven(
          storage, bytes, values_of<int>(NarrowBin<BinOf>{bin_of, bins}, first), part,
          static_cast<int>(bins) + 1, 0, static_cast<int>(bins), static_cast<int>(items.count),
          launch.stream()));
    };
    call(nullptr, nullptr);
    const auto [storage, part] =
        workspace.arrays<char, unsigned>(space, static_cast<Index>(bytes) + 1, bins);
    call(storage, part);
    for_each(space, label, bins, AddCounts{part, counts});
  }
}

}  // namespace ergodyn::detail::cuda

#endif

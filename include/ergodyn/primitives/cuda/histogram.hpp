#pragma once

#include <ergodyn/primitives/cuda/cub.hpp>
#include <ergodyn/primitives/for_each.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/device/device_histogram.cuh>

namespace ergodyn::detail::cuda {

/// CUB counts up to this many bins in shared memory. Beyond, it keeps a copy of them all for each
/// block in device memory, and plain atomics serve instead.
inline constexpr Index most_shared_bins = 256;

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
    std::size_t bytes = 0;
    const auto call = [&](void* storage, unsigned* part) {
      launch(cub::DeviceHistogram::HistogramEven(
          storage, bytes, values_of<int>(NarrowBin<BinOf>{bin_of, bins}, first), part,
          static_cast<int>(bins) + 1, 0, static_cast<int>(bins),
          static_cast<int>(math::min(batch, count - first)), launch.stream()));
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

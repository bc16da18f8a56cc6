// histogram: counts how many items fall in each bin.
//
// On a CPU, each thread counts into a private row of bins, and the rows are then added. Cuda counts
// in shared memory if the bins fit there. Otherwise each item is one atomic addition.
#pragma once

#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/cuda/histogram.hpp>
#include <ergodyn/primitives/workspace.hpp>

namespace ergodyn {
namespace detail {

/// Kernel that counts one chunk of the items: into the chunk's own row of `counts`, or, if
/// `row_stride` is 0, atomically into the totals.
template <class BinOf>
struct CountChunk {
  BinOf bin_of;
  Index count;
  Index chunk_size;
  Index bins;
  Index* counts;
  Index row_stride;

  KOKKOS_FUNCTION void operator()(Index chunk) const {
    const Index end = math::min(count, (chunk + 1) * chunk_size);
    for (Index i = chunk * chunk_size; i < end; ++i) {
      const Index bin = bin_of(i);
      if (bin < 0 || bin >= bins) continue;
      if (row_stride > 0) {
        ++counts[chunk * row_stride + bin];
      } else {
        fetch_add(&counts[bin], 1);
      }
    }
  }
};

/// Kernel that adds one bin of every private row to the totals.
struct AddRows {
  const Index* rows;
  Index row_count;
  Index row_stride;
  Index* counts;

  KOKKOS_FUNCTION void operator()(Index bin) const {
    for (Index row = 0; row < row_count; ++row) counts[bin] += rows[row * row_stride + bin];
  }
};

}  // namespace detail

/// Sets `counts(b)` to the number of i in [0, count) with `bin_of(i) == b`. Items outside the bins
/// are left out. `counts` is a contiguous View of Index, with one element per bin. It does not wait
/// for the instance.
template <ExecutionSpace Space, class BinOf, class Counts>
void histogram(const Space& space, std::string_view label, Index count, const BinOf& bin_of,
               const Counts& counts, [[maybe_unused]] Workspace<Space>& workspace) {
  static_assert(std::same_as<typename Counts::value_type, Index>,
                "ergodyn: histogram counts into a View of ergodyn::Index");
  using namespace detail;
  const Index bins = length(counts);
  Index* const totals = contiguous(label, counts);
  detail::fill(space, totals, bins, 0);
  if (count <= 0 || bins == 0) return;
  if constexpr (is_cpu<Space>) {
    constexpr Index min_items_per_chunk = 4096;
    const auto chunks =
        math::min<Index>(space.concurrency(), ceil_div(count, bins + min_items_per_chunk));
    const Index stride = bins + 8;  // keeps the threads' rows a cache line apart
    const auto [rows] = workspace.template arrays<Index>(space, chunks * stride);
    detail::fill(space, rows, chunks * stride, 0);
    for_each_task(space, label, chunks,
                  CountChunk<BinOf>{bin_of, count, ceil_div(count, chunks), bins, rows, stride});
    ergodyn::for_each(space, label, bins, AddRows{rows, chunks, stride, totals});
  } else {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::same_as<Space, Kokkos::Cuda>) {
      if (bins <= detail::cuda::max_shared_bins)
        return detail::cuda::count_bins(space, label, count, bin_of, totals, bins);
    }
#endif
    ergodyn::for_each(space, label, count, CountChunk<BinOf>{bin_of, count, 1, bins, totals, 0});
  }
}

}  // namespace ergodyn

// The Cuda forms of the prefix sums in primitives/scan.hpp: CUB's device-wide scan for integers,
// and a scan within each tile for the reproducible floating-point scan.
#pragma once

#include <ergodyn/primitives/cuda/cub.hpp>
#include <ergodyn/primitives/cuda/summation_tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/block/block_exchange.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

namespace ergodyn::detail::cuda {

/// Scans with CUB's single-pass algorithm. It combines tiles in an order that depends on timing, so
/// it is reproducible only for integers.
template <class T, class Term>
void scan_integers(const Kokkos::Cuda& space, std::string_view label, CubCount count,
                   const Term& term, T* out, bool inclusive, Workspace<Kokkos::Cuda>& workspace) {
  const auto in = function_iterator<T>(term);
  call_cub(space, label, workspace, [&](void* storage, std::size_t& bytes) {
    return inclusive
               ? cub::DeviceScan::InclusiveSum(storage, bytes, in, out, count, space.cuda_stream())
               : cub::DeviceScan::ExclusiveSum(storage, bytes, in, out, count, space.cuda_stream());
  });
}

/// Each block scans one tile, and adds the tile's offset. Job is a ScanTile. Loads and stores are
/// warp-striped, so that they coalesce.
template <class Job>
__global__ void __launch_bounds__(block_size) scan_tiles_kernel(Job job) {
  using T = std::remove_pointer_t<decltype(job.out)>;
  constexpr int per_thread = leaves_per_thread<T>;
  using Exchange = cub::BlockExchange<T, block_size, per_thread>;
  using Scan = cub::BlockScan<T, block_size, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Exchange::TempStorage exchange;
  __shared__ typename Scan::TempStorage scan;

  const Index first = first_striped<per_thread>(blockIdx.x);
  T items[per_thread];
  ERGODYN_UNROLL
  for (int j = 0; j < per_thread; ++j) {
    const Index i = first + j * warp_size;
    items[j] = i < job.count ? static_cast<T>(job.term(i)) : T{};
  }
  Exchange(exchange).WarpStripedToBlocked(items, items);
  if (job.inclusive) {
    Scan(scan).InclusiveSum(items, items);
  } else {
    Scan(scan).ExclusiveSum(items, items);
  }
  Exchange(exchange).BlockedToWarpStriped(items, items);
  const T offset = job.offsets != nullptr ? job.offsets[blockIdx.x] : T{};
  ERGODYN_UNROLL
  for (int j = 0; j < per_thread; ++j) {
    const Index i = first + j * warp_size;
    if (i < job.count) job.out[i] = offset + items[j];
  }
}

}  // namespace ergodyn::detail::cuda

#endif

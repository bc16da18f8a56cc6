// The Cuda form of the supergrid's filter along x. In the portable form each thread walks along a
// row, so that no access of a warp coalesces. Here each thread takes one cell.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/models/seismic/detail/supergrid.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::seismic {

inline constexpr int filter_threads = 256;

/// A block takes whole rows of the layer, and has read them all before it stores any cell. `lines`
/// holds their first cells.
template <class Real, class LayoutTag>
__global__ void __launch_bounds__(filter_threads)
    filter_rows_kernel(const SupergridFilter<Real, LayoutTag> filter, const Box lines) {
  const auto k = static_cast<int>(threadIdx.x);
  const auto row = static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  const GridCell<Real, LayoutTag> at{filter.grid, lines.begin[0] + k,
                                     lines.begin[1] + math::min(row, lines.size[1] - 1),
                                     lines.begin[2] + static_cast<int>(blockIdx.y)};
  Array<Real, 3> filtered;
  ERGODYN_UNROLL
  for (int i = 0; i < 3; ++i) {
    const Real v[] = {at(i, -2), at(i, -1), at(i), at(i, 1), at(i, 2)};
    filtered[i] = filter.filtered(v, i, k);
  }
  __syncthreads();
  ERGODYN_UNROLL
  for (int i = 0; i < 3; ++i) {
    if (row < lines.size[1]) at.store(i, filtered[i]);
  }
}

/// Queues that kernel, if it suits the layer, and returns whether it did.
template <class Real, class LayoutTag>
bool try_filter_rows(const Kokkos::Cuda& space, const char* label,
                     const SupergridFilter<Real, LayoutTag>& filter, const Box& lines) {
  constexpr int max_planes = 65535;
  if (filter.axis != 0 || filter.thickness > filter_threads || lines.size[2] > max_planes)
    return false;
  const int rows = filter_threads / filter.thickness;
  const cuda::Launch launch(space, label);
  filter_rows_kernel<<<dim3(static_cast<unsigned>(ceil_div(lines.size[1], rows)),
                            static_cast<unsigned>(lines.size[2])),
                       dim3(static_cast<unsigned>(filter.thickness), static_cast<unsigned>(rows)),
                       0, launch.stream()>>>(filter, lines);
  launch(cudaGetLastError());
  return true;
}

}  // namespace ergodyn::detail::seismic

#endif

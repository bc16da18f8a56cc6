// The Cuda kernel of apply_stencil, which uses 2.5-dimensional blocking. A thread block takes a
// tile of the xy plane and marches along z, so that the planes that it has just read are still in
// its cache or its registers. A thread handles one cell of each plane, or a Strip of cells along x.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/engines/stencil/cuda/strip.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::stencil {

inline constexpr int block_threads = 256;
inline constexpr int tile_width = 32;       ///< threads along x
inline constexpr int max_march_depth = 32;  ///< the most planes that one block marches through

/// Blocks per multiprocessor for `__launch_bounds__`, which sets a thread's register budget. It
/// follows the stencil's optional constants `heavy` and `light`.
template <class Stencil>
constexpr int resident_blocks_of() {
  if constexpr (requires { Stencil::heavy; }) {
    return Stencil::heavy ? 1 : 2;
  } else if constexpr (requires { Stencil::light; }) {
    return Stencil::light ? 3 : 2;
  } else {
    return 2;
  }
}

/// One thread's work for a stencil that takes (x, y, z): one cell in each plane of [first, end).
template <class Stencil>
struct CellColumn {
  static constexpr int resident_blocks = resident_blocks_of<Stencil>();

  Stencil stencil;

  __device__ __forceinline__ void operator()(const Box& box, int thread, int y, int first,
                                             int end) const {
#pragma unroll 1
    for (int z = first; z < end; ++z) stencil(box.begin[0] + thread, y, z);
  }
};

/// One thread's work for a stencil that takes a cell: one Strip in each plane of [first, end).
template <class T, class Stencil>
struct StripColumn {
  using Cells = Strip<T, lanes_of<T>, carried_mask<Stencil>()>;
  static constexpr int resident_blocks = resident_blocks_of<Stencil>();

  Stencil stencil;
  GridView<T> grid;
  int first_x;  ///< x of the first strip, which is aligned and so may lie before the box

  __device__ __forceinline__ void operator()(const Box& box, int thread, int y, int first,
                                             int end) const {
    Cells strip(grid, box, first_x + Cells::lanes * thread, y, first);
#pragma unroll 1
    for (int z = first; z < end; ++z) strip.apply(stencil, z);
  }
};

/// Runs `work` on a column of up to `depth` planes per thread. `threads` is their number along x.
template <class Work>
__global__ void __launch_bounds__(block_threads, Work::resident_blocks)
    march(const __grid_constant__ Work work, const Box box, const int threads, const int depth) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= threads || y >= box.size[1]) return;
  const int first = static_cast<int>(blockIdx.z) * depth;
  work(box, x, box.begin[1] + y, box.begin[2] + first,
       box.begin[2] + math::min(first + depth, box.size[2]));
}

/// Launches `march` over the box, with `threads` threads along x. Returns false, having done
/// nothing, if the box needs more blocks than a Cuda grid can have.
template <class Work>
bool launch_marching(const Kokkos::Cuda& space, std::string_view label, const Box& box, int threads,
                     const Work& work) {
  int width = tile_width;
  while (width / 2 >= threads) width /= 2;
  const int height = block_threads / width;
  const Index blocks_x = ceil_div(threads, width);
  const Index blocks_y = ceil_div(box.size[1], height);
  // A small box is cut finer along z, to fill the device 16 times over. The last, partly filled
  // wave of blocks then costs little.
  const Index wanted_blocks =
      Index{16} * Work::resident_blocks * cuda::attribute(space, cudaDevAttrMultiProcessorCount);
  const Index depth = math::max<Index>(
      1, math::min<Index>(max_march_depth, blocks_x * blocks_y * box.size[2] / wanted_blocks));
  const Index blocks_z = ceil_div(box.size[2], depth);
  if (blocks_y > 65535 || blocks_z > 65535) return false;
  const cuda::Launch launch(space, label);
  launch.prefer_cache(march<Work>);
  march<<<dim3(static_cast<unsigned>(blocks_x), static_cast<unsigned>(blocks_y),
               static_cast<unsigned>(blocks_z)),
          dim3(static_cast<unsigned>(width), static_cast<unsigned>(height)), 0, launch.stream()>>>(
      work, box, threads, static_cast<int>(depth));
  launch(cudaGetLastError());
  return true;
}

/// Calls launch_marching with strips that are aligned for 16-byte loads. All rows of the grid must
/// have the same alignment, as those of a StencilGrid do.
template <class T, class Stencil>
bool launch_strips(const Kokkos::Cuda& space, std::string_view label, const GridView<T>& grid,
                   const Box& box, const Stencil& stencil) {
  constexpr int lanes = lanes_of<T>;
  const T* const corner = &grid(0, grid.cell(box.begin[0], box.begin[1], box.begin[2]));
  const auto before =
      static_cast<int>(reinterpret_cast<std::uintptr_t>(corner) / sizeof(T) % lanes);
  return launch_marching(space, label, box, static_cast<int>(ceil_div(before + box.size[0], lanes)),
                         StripColumn<T, Stencil>{stencil, grid, box.begin[0] - before});
}

}  // namespace ergodyn::detail::stencil

#endif

// A block takes a tile of a plane and marches along z, so that the planes behind it are in its
// cache.
#pragma once

#include <ergodyn/core/box.hpp>
#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/core/math.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::stencil {

inline constexpr int block_threads = 512;
inline constexpr int tile_width = 64;
inline constexpr int most_depth = 16;

template <class Stencil>
__global__ void __launch_bounds__(block_threads)
    march(const __grid_constant__ Stencil stencil, const Box box, const int depth) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= box.size[0] || y >= box.size[1]) return;
  const int first = static_cast<int>(blockIdx.z) * depth;
  const int end = math::min(first + depth, box.size[2]);
#pragma unroll 1
  for (int z = first; z < end; ++z) stencil(box.begin[0] + x, box.begin[1] + y, box.begin[2] + z);
}

/// Returns false, with nothing done, for a box that is too long for a launch.
template <class Stencil>
bool launch_marching(const Kokkos::Cuda& space, const std::string& label, const Box& box,
                     const Stencil& stencil) {
  int width = tile_width;
  while (width / 2 >= box.size[0]) width /= 2;
  const int height = block_threads / width;
  const Index across = ceil_div(box.size[0], width);
  const Index down = ceil_div(box.size[1], height);
  // A small grid is cut along z too, until there are blocks for all.
  const Index wanted = Index{8} * cuda::attribute(space, cudaDevAttrMultiProcessorCount);
  const Index depth =
      math::max<Index>(1, math::min<Index>(most_depth, across * down * box.size[2] / wanted));
  const Index deep = ceil_div(box.size[2], depth);
  if (down > 65535 || deep > 65535) return false;
  const cuda::Launch launch(space, label);
  march<<<dim3(static_cast<unsigned>(across), static_cast<unsigned>(down),
               static_cast<unsigned>(deep)),
          dim3(static_cast<unsigned>(width), static_cast<unsigned>(height)), 0, launch.stream()>>>(
      stencil, box, static_cast<int>(depth));
  launch(cudaGetLastError());
  return true;
}

}  // namespace ergodyn::detail::stencil

#endif

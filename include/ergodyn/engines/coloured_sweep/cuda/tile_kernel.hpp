// A block takes one tile through many sweeps in shared memory. The tile may be a whole lattice, a
// tile of the double checkerboard, or a slab with ghost layers.
//
// Random numbers belong to the place, so a block can repeat its neighbours' work on the ghosts and
// get their bits. With g ghost layers, the blocks need meet only once in g half sweeps.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/kernels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cooperative_groups.h>

namespace ergodyn::detail::sweep {

/// Few, so that a 64×64 lattice fills a warp. Ghost layers come in multiples of it.
inline constexpr int tile_patch_words = 2;

/// The same box, but the compiler can see which axes it lacks.
template <int D>
__device__ __forceinline__ Box within(Box box) {
  ERGODYN_UNROLL
  for (int axis = D - 1; axis < layer_axis; ++axis) box = box.along(axis, 0, 1);
  return box;
}

template <class Site>
__device__ __forceinline__ void copy_box(const Window<Site>& to, const Window<Site>& from,
                                         const Box& box) {
#pragma unroll 2
  for (int i = static_cast<int>(threadIdx.x); i < static_cast<int>(box.cells()); i += blockDim.x) {
    const int layer = i / columns_of(box);
    const Coordinates word =
        box.along(layer_axis, box.begin[layer_axis] + layer, 1).at(i - layer * columns_of(box));
    const Word<Site> pair[] = {from.at(0, word), from.at(1, word)};
    to.at(0, word) = pair[0];
    to.at(1, word) = pair[1];
  }
}

/// With `ghosts`, it takes every tile, and must be launched cooperatively.
template <class AnyJob, int D>
__global__ void __launch_bounds__(most_tile_columns)
    tile_kernel(AnyJob job, Visits visits, int ghosts) {
  using Site = typename AnyJob::Site;
  constexpr int words = tile_patch_words;
  extern __shared__ __align__(16) unsigned char tile_memory[];

  const auto tiles = static_cast<unsigned>(visits.mine.cells());
  const Coordinates tile = visits.mine.at(static_cast<int>(blockIdx.x % tiles));
  if (ghosts == 0 && colour_of(tile) != visits.colour) return;
  const Box box = within<D>(visits.tiles.words_of({tile, {1, 1, 1, 1}}));
  Window<Site> home = job.lattices[blockIdx.x / tiles];
  home.box = within<D>(home.box);
  const Window<Site> here{reinterpret_cast<Word<Site>*>(tile_memory),
                          within<D>(visits.tiles.with_rim(box, math::max(ghosts, 1))), home.key,
                          home.group};

  const int columns = columns_of(box);
  const auto thread = static_cast<int>(threadIdx.x);
  const int layers_at_once = static_cast<int>(blockDim.x) / columns * words;
  const int offset = thread / columns * words;
  const Column<Site, D> column(job.lattices.geometry, here, box, thread % columns);

  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (Index done = 0; done < visits.sweeps.count;) {
    if (done > 0) grid.sync();
    copy_box(here, home, here.box);
    __syncthreads();
    cooperative_groups::grid_group::arrival_token loaded{};
    if (ghosts > 0) loaded = grid.barrier_arrive();

    const Index until =
        ghosts > 0 ? math::min(visits.sweeps.count, done + ghosts / 2) : visits.sweeps.count;
    for (; done < until; ++done) {
#pragma unroll 1
      for (int colour = 0; colour < 2; ++colour) {
        // The ghosts that later halves still need.
        const int reach = ghosts > 0 ? 2 * (static_cast<int>(until - done) - colour) : 0;
        const int end = offset < layers_at_once
                            ? box.begin[layer_axis] + box.size[layer_axis] + reach
                            : INT_MIN;
        for (int first = box.begin[layer_axis] - reach + offset; first < end;
             first += layers_at_once)
          job.template update<words>(column, colour, visits.sweeps.begin + done, first, end);
        __syncthreads();
      }
    }

    if (ghosts > 0) grid.barrier_wait(static_cast<decltype(loaded)&&>(loaded));
    copy_box(home, here, box);
  }
}

}  // namespace ergodyn::detail::sweep

#endif

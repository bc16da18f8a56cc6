// The Cuda kernels that update the sites of a ColouredSweep. cuda/launcher.hpp chooses between
// them, and detail/geometry.hpp explains words, layers and columns.
//
// site_kernel streams half a sweep through global memory. tile_kernel keeps a tile in shared memory
// for many sweeps. Its tile is a whole lattice, a tile of the double checkerboard, or a slab of a
// lattice with ghost layers on both sides.
//
// Random numbers depend only on the position and the sweep, so a block can redo its neighbours'
// updates on its ghost layers and get the same bits. Each half sweep invalidates one ghost layer,
// so with g of them the blocks need to synchronise only once in g half sweeps.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/site_kernels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cooperative_groups.h>

namespace ergodyn::detail::sweep {

inline constexpr int site_threads = 128;

/// Runs a SitePass with one run per thread. A block stays within one lattice, so that the lattice's
/// key and address are uniform and take no per-thread registers.
template <class Pass>
__global__ void __launch_bounds__(site_threads, 4)
    site_kernel(Pass pass, unsigned blocks_per_lattice) {
  const Index item = Index{blockIdx.x % blocks_per_lattice} * site_threads + threadIdx.x;
  if (item < pass.runs_per_lattice) pass(blockIdx.x / blocks_per_lattice, item);
}

/// The words per Patch in tile_kernel: few enough that a 64×64 lattice of bools fills a warp. Ghost
/// layers come in multiples of it.
inline constexpr int tile_patch_words = 2;

/// The same for a rule, which may ask for more. Its lattices are then not cut into slabs.
template <class Rule>
inline constexpr int tile_words = std::max(tile_patch_words, layers_together<Rule>);

/// A column of a tile. In shared memory, sites are stored whole in every layout.
template <class Site, int D>
using TileColumn = ColumnOf<Site, Word<Site>*, D, tile_patch_words>;

/// Returns `box` with constants for the axes that a D-dimensional lattice lacks, so that the
/// compiler can drop their index arithmetic.
template <int D>
__device__ __forceinline__ Box with_known_axes(Box box) {
  ERGODYN_UNROLL
  for (int axis = D - 1; axis < layer_axis; ++axis) box = box.along(axis, 0, 1);
  return box;
}

/// Copies both colours of `box`, using all the threads of the block.
template <class Site, class To, class From>
__device__ __forceinline__ void copy_box(const LatticeView<Site, To>& to,
                                         const LatticeView<Site, From>& from, const Box& box) {
#pragma unroll 2
  for (int i = static_cast<int>(threadIdx.x); i < static_cast<int>(box.cells()); i += blockDim.x) {
    const int layer = i / cells_per_layer(box);
    const Coordinates word = box.along(layer_axis, box.begin[layer_axis] + layer, 1)
                                 .at(i - layer * cells_per_layer(box));
    const Word<Site> pair[] = {from.at(0, word), from.at(1, word)};
    put(to.words, to.index_of(0, word), pair[0]);
    put(to.words, to.index_of(1, word), pair[1]);
  }
}

/// Does the requested sweeps with one tile per block. If `ghosts` is 0, only tiles of the requested
/// colour are swept. Otherwise all are, and the launch must be cooperative. A thread takes a
/// whole patch of layers at a time, or just one layer.
template <class Updater, int D>
__global__ void __launch_bounds__(max_tile_columns)
    tile_kernel(Updater updater, TileSweeps work, int ghosts, int layers_per_thread) {
  using Site = typename Updater::Site;
  constexpr int words = tile_words<typename Updater::Rule>;
  extern __shared__ __align__(16) unsigned char tile_memory[];

  const auto tiles = static_cast<unsigned>(work.owned.cells());
  const Coordinates tile = work.owned.at(static_cast<int>(blockIdx.x % tiles));
  if (ghosts == 0 && colour_of(tile) != work.colour) return;
  const Box box = with_known_axes<D>(work.tiles.words_of({tile, {1, 1, 1, 1}}));
  auto in_global = updater.lattices[blockIdx.x / tiles];
  in_global.box = with_known_axes<D>(in_global.box);
  const LatticeView<Site> in_shared{
      in_global, reinterpret_cast<Word<Site>*>(tile_memory),
      with_known_axes<D>(work.tiles.with_ghosts(box, math::max(ghosts, 1)))};

  const int columns = TileColumn<Site, D>::count(box);
  const auto thread = static_cast<int>(threadIdx.x);
  const int layers_per_round = static_cast<int>(blockDim.x) / columns * layers_per_thread;
  const int offset = thread / columns * layers_per_thread;
  const TileColumn<Site, D> column(updater.lattices.geometry, in_shared, box, thread % columns);

  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (Index done = 0; done < work.sweeps.count;) {
    if (done > 0) grid.sync();
    copy_box(in_shared, in_global, in_shared.box);
    __syncthreads();
    cooperative_groups::grid_group::arrival_token loaded{};
    if (ghosts > 0) loaded = grid.barrier_arrive();

    const Index next_sync =
        ghosts > 0 ? math::min(work.sweeps.count, done + ghosts / 2) : work.sweeps.count;
    for (; done < next_sync; ++done) {
#pragma unroll 1
      for (int colour = 0; colour < 2; ++colour) {
        // Update only the ghost layers that the remaining half sweeps still need.
        const int reach = ghosts > 0 ? 2 * (static_cast<int>(next_sync - done) - colour) : 0;
        const int end = offset < layers_per_round
                            ? box.begin[layer_axis] + box.size[layer_axis] + reach
                            : INT_MIN;
        for (int first = box.begin[layer_axis] - reach + offset; first < end;
             first += layers_per_round)
          updater.template update<words>(column, colour, work.sweeps.begin + done, first,
                                         math::min(first + layers_per_thread, end));
        __syncthreads();
      }
    }

    // No block may write back until its neighbours have loaded their ghosts.
    if (ghosts > 0) grid.barrier_wait(static_cast<decltype(loaded)&&>(loaded));
    copy_box(in_global, in_shared, box);
  }
}

}  // namespace ergodyn::detail::sweep

#endif

// The Swendsen–Wang update on Cuda. It gives the same bits as detail/cluster_ranges.hpp.
//
// A block labels one tile of a lattice in shared memory, ignoring the bonds that leave the tile or
// wrap around it (shared_tile.hpp). A second kernel draws the bonds on the tiles' faces and joins
// them in global memory, and a third moves the clusters. A lattice that is one tile stays in shared
// memory for all its steps.
//
// Include this header on every backend; without Cuda it provides the portable launcher alone.
#pragma once

#include <ergodyn/engines/coloured_sweep/cuda/shared_tile.hpp>
#include <ergodyn/engines/coloured_sweep/detail/cluster_ranges.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

inline constexpr int max_cluster_threads = 1024;
inline constexpr int face_threads = 128;

/// Stores the new values of those sites that are `real`. All the threads of a warp call it.
template <class Site, class Words>
__device__ void store_site(const WholeLattice<Site, Words>& sites, const Coordinates& position,
                           bool real, [[maybe_unused]] const Site& old, const Site& value) {
  if constexpr (std::same_as<Site, bool>) {
    // A lattice has fewer than 2^32 words.
    const auto index = static_cast<unsigned>(sites.index_of(position));
    bits::Word flip = real && value != old ? 1U << sites.lane_of(position) : 0;
#if __CUDA_ARCH__ >= 800
    // One thread flips the spins of each word.
    bits::Word merged = 0;
    for (unsigned left = __ballot_sync(whole_warp, flip != 0); left != 0;) {
      const int leader = bits::highest(left);
      const bool same = __shfl_sync(whole_warp, index, leader) == index;
      const bits::Word all = __reduce_or_sync(whole_warp, same ? flip : 0);
      if (static_cast<int>(threadIdx.x % cuda::warp_size) == leader) merged = all;
      left &= ~__ballot_sync(whole_warp, same);
    }
    flip = merged;
#endif
    if (flip != 0) atomicXor(sites.words() + index, flip);
  } else if (real) {
    put(sites.words(), sites.index_of(position), value);
  }
}

/// Draws bond number `item` of those on the faces of the tile `box`. If it is active, it calls
/// `join` with its two nodes. `read(position, number)` returns a site's value.
template <class Updater, class Read, class Join>
__device__ void draw_face_bond(const BondGraph& graph, const ClusterLattice<Updater>& lattice,
                               const ClusterTiles& tiles, const Box& box, int item,
                               const Read& read, const Join& join) {
  int face = 0;
  for (;; ++face) {
    const int cells = tiles.face(graph, face / max_axes, face % max_axes);
    if (item < cells) break;
    item -= cells;
  }
  const int k = face / max_axes;
  const int across = face % max_axes;
  Coordinates position{};
  ERGODYN_UNROLL
  for (int axis = 0; axis < max_axes; ++axis) {
    if (axis != across) position[axis] = tiles.divide(item, axis);
  }
  ERGODYN_UNROLL
  for (int axis = 0; axis < max_axes; ++axis) {
    if (axis == across)
      position[axis] = graph.offsets[k][axis] > 0 ? item : box.size[axis] - 1 - item;
  }
  if (!within(box, position)) return;
  position = position + box.begin;
  Coordinates far = position;
  if (!graph.move(far, 2 * k)) return;

  const Node number = graph.number_of(position);
  const Node other = graph.number_of(far);
  const int word = graph.bond_word(k);
  if (lattice.bonded(lattice.site(position, number, read(position, number)), k, other,
                     read(far, other), word_of(lattice.words(number + 1, word / 4), word % 4)))
    join(number + 1, other + 1);
}

/// Does all of `steps` for one lattice per block, each of which is a single tile.
template <class Updater>
__global__ void __launch_bounds__(max_cluster_threads)
    resident_clusters_kernel(const __grid_constant__ Updater updater,
                             const __grid_constant__ ClusterTiles tiles, Range steps) {
  const BondGraph& graph = updater.graph;
  const Box box{{}, graph.sides};
  const SharedTile<Updater> tile(graph, tiles, box);
  const ClusterLattice<Updater> before(updater, blockIdx.x, steps.begin);
  tile.load(before);
  for (Index step = steps.begin; step < steps.begin + steps.count; ++step) {
    const ClusterLattice<Updater> lattice(updater, blockIdx.x, step);
    tile.label(lattice);
    for (auto item = static_cast<int>(threadIdx.x); item < tiles.faces;
         item += static_cast<int>(blockDim.x)) {
      draw_face_bond(
          graph, lattice, tiles, box, item,
          [&](const Coordinates& /*position*/, Node number) { return tile.values[number]; },
          [&](Node a, Node b) { tile.join(a, b); });
    }
    tile.for_each_root([&](int cell, const Coordinates& place, Node root) {
      const auto number = static_cast<Node>(cell);
      if (root == ghost_node) return;
      tile.values[cell] = lattice.moved(lattice.site(place, number, tile.values[cell]), root,
                                        lattice.cluster_word(root));
    });
    __syncthreads();
  }
  tile.for_each_cell([&](int cell, const Coordinates& place, bool real) {
    store_site(before.sites(), place, real, before.sites().get(real ? place : Coordinates{}),
               tile.values[real ? cell : 0]);
  });
}

/// Labels one tile per block, and points each site at the root of its cluster within the tile.
template <class Updater>
__global__ void __launch_bounds__(max_cluster_threads)
    label_tiles_kernel(const __grid_constant__ Updater updater,
                       const __grid_constant__ ClusterTiles tiles, Index step) {
  const BondGraph& graph = updater.graph;
  const auto count = static_cast<unsigned>(tiles.counts.cells());
  const Box box = tiles.sites_of(graph, blockIdx.x % count);
  const SharedTile<Updater> tile(graph, tiles, box);
  const ClusterLattice<Updater> lattice(updater, blockIdx.x / count, step);
  tile.load(lattice);
  tile.label(lattice);

  Node* const parents = updater.sets(blockIdx.x / count).parents;
  if (blockIdx.x % count == 0 && threadIdx.x == 0) parents[ghost_node] = ghost_node;
  const Node first = graph.number_of(box.begin) + 1;
  tile.for_each_root([&](int /*cell*/, const Coordinates& place, Node root) {
    parents[first + graph.number_of(place)] =
        root == ghost_node ? ghost_node
                           : first + graph.number_of(tiles.at(static_cast<int>(root) - 1));
  });
}

/// Joins one bond on the face of a tile in each thread. A tile has `blocks` blocks.
template <class Updater>
__global__ void __launch_bounds__(face_threads)
    join_faces_kernel(const __grid_constant__ Updater updater,
                      const __grid_constant__ ClusterTiles tiles, Index step, unsigned blocks) {
  const auto item = static_cast<int>(blockIdx.x % blocks * face_threads + threadIdx.x);
  if (item >= tiles.faces) return;
  const auto count = static_cast<unsigned>(tiles.counts.cells());
  const unsigned tile = blockIdx.x / blocks;
  const ClusterLattice<Updater> lattice(updater, tile / count, step);
  const UnionFind sets = updater.sets(tile / count);
  draw_face_bond(
      updater.graph, lattice, tiles, tiles.sites_of(updater.graph, tile % count), item,
      [&](const Coordinates& position, Node /*number*/) { return lattice.sites().get(position); },
      [&](Node a, Node b) { sets.join(sets.parent(a), sets.parent(b)); });
}

/// Moves the sites of one tile per block.
template <class Updater>
__global__ void __launch_bounds__(max_cluster_threads)
    move_tiles_kernel(const __grid_constant__ Updater updater,
                      const __grid_constant__ ClusterTiles tiles, Index step) {
  const BondGraph& graph = updater.graph;
  const auto count = static_cast<unsigned>(tiles.counts.cells());
  const Box box = tiles.sites_of(graph, blockIdx.x % count);
  const ClusterLattice<Updater> lattice(updater, blockIdx.x / count, step);
  const UnionFind sets = updater.sets(blockIdx.x / count);
  SharedTile<Updater>(graph, tiles, box)
      .for_each_cell([&](int /*cell*/, const Coordinates& place, bool real) {
        const Coordinates position = real ? place + box.begin : box.begin;
        const Node number = graph.number_of(position);
        const auto site = lattice.site(position, number, lattice.sites().get(position));
        const Node root = sets.root(sets.parent(number + 1));
        store_site(lattice.sites(), position, real && root != ghost_node, site.own,
                   lattice.moved(site, root, lattice.cluster_word(root)));
      });
}

/// Queues one cluster update for each of `steps`. A `tile_sites` above 0 limits the tiles.
template <class Updater>
void update_clusters(const Kokkos::Cuda& space, const Updater& updater, Range steps,
                     Index tile_sites) {
  using Tile = SharedTile<Updater>;
  const Index sites = updater.graph.sites().cells();
  const Index lattices = updater.lattices.count;
  const Index multiprocessors = cuda::attribute(space, cudaDevAttrMultiProcessorCount);

  // The sizes are the fastest measured on Hopper GPUs.
  constexpr Index max_cells = 4096;
  constexpr Index min_cells = 512;
  constexpr Index always_whole = 1024;
  Index cells = tile_sites > 0 ? std::min(tile_sites, max_cells) : max_cells;
  while (Tile::bytes(cells, max_cluster_threads) > max_tile_bytes) cells /= 2;
  // Smaller tiles spread a few lattices over more of the GPU.
  if (tile_sites == 0 && sites > always_whole &&
      (sites > cells || 2 * lattices < multiprocessors)) {
    cells = std::min(cells, max_cells / 2);
    while (cells > min_cells && sites * lattices < 4 * multiprocessors * cells) cells /= 2;
  }
  const ClusterTiles tiles = ClusterTiles::of(updater.graph, cells);
  const Index blocks = tiles.counts.cells() * lattices;
  // Once the GPU is full, a thread takes more cells, up to 16.
  const auto threads_for = [&](Index each) {
    return static_cast<int>(ceil_div(tiles.cells, each * cuda::warp_size)) * cuda::warp_size;
  };
  Index each = ceil_div(tiles.cells, max_cluster_threads);
  while (each < 16 && blocks * threads_for(each) > 1536 * multiprocessors) each *= 2;
  const int threads = threads_for(each);

  const cuda::Launch launch(space, "ergodyn::sweep::clusters");
  const Index bytes = Tile::bytes(tiles.cells, threads);
  if (blocks == lattices) {
    return launch.kernel_with_shared_memory(resident_clusters_kernel<Updater>, blocks, threads,
                                            bytes, updater, tiles, steps);
  }
  launch.prefer_cache(join_faces_kernel<Updater>).prefer_cache(move_tiles_kernel<Updater>);
  const auto face_blocks = static_cast<unsigned>(ceil_div(tiles.faces, face_threads));
  for (Index step = steps.begin; step < steps.end(); ++step) {
    launch.kernel_with_shared_memory(label_tiles_kernel<Updater>, blocks, threads, bytes, updater,
                                     tiles, step);
    launch.kernel(join_faces_kernel<Updater>, blocks * face_blocks, face_threads, updater, tiles,
                  step, face_blocks);
    launch.kernel(move_tiles_kernel<Updater>, blocks, threads, updater, tiles, step);
  }
}

}  // namespace ergodyn::detail::sweep

#endif

// The Swendsen–Wang update on Cuda. It gives the same bits as detail/cluster_ranges.hpp.
//
// A block labels one tile of a lattice in shared memory, ignoring the bonds that leave the tile or
// wrap around it. Runs along x come from a warp's vote, and the other bonds from a union–find. A
// second kernel draws the bonds on the tiles' faces and joins them in global memory, and a third
// moves the clusters. A lattice that is one tile stays in shared memory for all its steps.
//
// Include this header on every backend; without Cuda it provides the portable launcher alone.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/cluster_ranges.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

inline constexpr int max_cluster_threads = 1024;
inline constexpr int face_threads = 128;
inline constexpr unsigned whole_warp = ~0U;

/// A lattice, cut into tiles of one shape. The last tile along an axis may be cut short. The cells
/// of a tile are numbered with x varying fastest, which is also the order of their sites.
struct ClusterTiles {
  Box shape;
  Box counts;  ///< of tiles
  int cells;   ///< in the shape
  int faces;   ///< the bonds that can leave a tile; one that leaves through an edge counts twice
  unsigned run_bit;  ///< 2^k for the offset k that is (1, 0, 0, 0), or 0 if there is none
  Array<unsigned, max_axes> inverse;      ///< 2^31 over each side of the shape, rounded up
  Array<int, max_axes> cross_section;     ///< the cells in a face across each axis
  Array<int, max_offsets> strides;        ///< of each offset, in cells
  Array<Node, max_offsets> site_strides;  ///< and in sites

  /// Tiles of at most `max_cells` cells, twice as long in x as they are wide.
  static ClusterTiles of(const BondGraph& graph, Index max_cells) {
    const Coordinates& size = graph.sides;
    Box limit = graph.sites();
    while (limit.cells() > max_cells) {
      int longest = 0;
      for (int axis = 1, length = limit.size[0] / 2; axis < max_axes; ++axis) {
        if (limit.size[axis] < std::max(length, 2)) continue;
        longest = axis;
        length = limit.size[axis];
      }
      limit.size[longest] = 1 << bits::highest(static_cast<unsigned>(limit.size[longest] - 1));
    }

    ClusterTiles tiles{};
    for (int axis = 0; axis < max_axes; ++axis) {
      tiles.counts.size[axis] = static_cast<int>(ceil_div(size[axis], limit.size[axis]));
      const Index side = ceil_div(size[axis], tiles.counts.size[axis]);
      tiles.shape.size[axis] = static_cast<int>(side);
      tiles.inverse[axis] = static_cast<unsigned>(ceil_div(Index{1} << 31, side));
    }
    tiles.cells = static_cast<int>(tiles.shape.cells());
    for (int axis = 0; axis < max_axes; ++axis)
      tiles.cross_section[axis] = tiles.cells / tiles.shape.size[axis];
    for (int k = 0; k < graph.offset_count; ++k) {
      tiles.strides[k] = static_cast<int>(tiles.shape.number_of(graph.offset(k)));
      const Coordinates offset = graph.offset(k);
      if (offset[0] == 1 && (offset[1] | offset[2] | offset[3]) == 0) tiles.run_bit = 1U << k;
      tiles.site_strides[k] = graph.number_of(graph.offset(k));
      for (int axis = 0; axis < max_axes; ++axis) tiles.faces += tiles.face(graph, k, axis);
    }
    return tiles;
  }

  /// The number of cells whose bond k leaves the tile along `axis`.
  KOKKOS_FORCEINLINE_FUNCTION int face(const BondGraph& graph, int k, int axis) const {
    const int reach = +graph.offsets[k][axis];
    return math::min(math::max(reach, -reach), shape.size[axis]) * cross_section[axis];
  }

  /// The sites of one tile.
  __device__ Box sites_of(const BondGraph& graph, unsigned tile) const {
    Box box{counts.at(tile), {}};
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      box.begin[axis] *= shape.size[axis];
      box.size[axis] = math::min(shape.size[axis], graph.sides[axis] - box.begin[axis]);
    }
    return box;
  }

  /// Divides `cell` by the shape's side along `axis`, and returns the remainder.
  __device__ int divide(int& cell, int axis) const {
    const int before = cell;
    cell = static_cast<int>(__umulhi(2 * static_cast<unsigned>(cell), inverse[axis]));
    return before - cell * shape.size[axis];
  }

  /// The position of a cell within its tile. Past the last cell, it lies outside the shape.
  __device__ Coordinates at(int cell) const {
    Coordinates place{};
    ERGODYN_UNROLL
    for (int axis = 0; axis < layer_axis; ++axis) place[axis] = divide(cell, axis);
    place[layer_axis] = cell;
    return place;
  }
};

/// Whether a position relative to the start of `box`, less `offset`, lies within the box.
__device__ inline bool within(const Box& box, const Coordinates& place,
                              const Coordinates& offset = {}) {
  bool inside = true;
  ERGODYN_UNROLL
  for (int axis = 0; axis < max_axes; ++axis)
    inside &=
        static_cast<unsigned>(place[axis] - offset[axis]) < static_cast<unsigned>(box.size[axis]);
  return inside;
}

/// Picks one of a block's words without a run-time index, which would move it out of registers.
__device__ inline std::uint32_t word_of(const RandomBlock& block, int word) {
  const std::uint32_t low = (word & 1) != 0 ? +block[1] : +block[0];
  const std::uint32_t high = (word & 1) != 0 ? +block[3] : +block[2];
  return (word & 2) != 0 ? high : low;
}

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

/// A tile in a block's shared memory. Cell i is node i + 1.
template <class Updater>
class SharedTile {
  using Site = typename Updater::Site;
  using Lattice = ClusterLattice<Updater>;
  using Bonds = std::uint16_t;  // a bit for each active bond of a cell, and one for the field
  static_assert(max_offsets < 16);
  static constexpr unsigned field_bit = 1U << max_offsets;

 public:
  static constexpr Index cell_bytes = sizeof(Site) + sizeof(Node) + sizeof(Bonds);
  /// The shared memory for a tile.
  static Index bytes(Index cells, Index threads) {
    return (cells + 4) * cell_bytes + 2 * threads * Index{sizeof(std::uint32_t)};
  }

  __device__ SharedTile(const BondGraph& graph, const ClusterTiles& tiles, const Box& box)
      : graph_(graph), tiles_(tiles), box_(box) {
    extern __shared__ __align__(64) unsigned char cluster_memory[];
    const int padded = (tiles.cells + 3) & ~3;
    values = reinterpret_cast<Site*>(cluster_memory);
    parents_ = reinterpret_cast<Node*>(values + padded);
    queues_ = parents_ + padded + 1;
    bonds_ = reinterpret_cast<Bonds*>(queues_ + 2 * blockDim.x);
  }

  /// Calls `visit(cell, place, real)` for each cell of the shape. Whole warps make the calls, so
  /// `real` says whether the cell is a site.
  template <class Visit>
  __device__ void for_each_cell(const Visit& visit) const {
    const auto lane = static_cast<int>(threadIdx.x % cuda::warp_size);
    for (auto cell = static_cast<int>(threadIdx.x); cell - lane < tiles_.cells;
         cell += static_cast<int>(blockDim.x)) {
      const Coordinates place = tiles_.at(cell);
      visit(cell, place, within(box_, place));
    }
  }

  __device__ void load(const Lattice& lattice) const {
    for_each_cell([&](int cell, const Coordinates& place, bool real) {
      if (real) values[cell] = lattice.sites().get(place + box_.begin);
    });
    __syncthreads();
  }

  /// Draws the bonds within the tile and to the field, and joins them.
  __device__ void label(const Lattice& lattice) const {
    if (threadIdx.x == 0) parents_[ghost_node] = ghost_node;
    const unsigned run_bit = tiles_.run_bit;
    for_each_cell([&](int cell, const Coordinates& place, bool real) {
      const unsigned bonds = real ? draw_bonds(lattice, cell, place) : 0;
      // A cell's parent is the start of its run, or else the last cell of the warp before.
      const auto lane = static_cast<int>(threadIdx.x % cuda::warp_size);
      const unsigned starts = __ballot_sync(whole_warp, (bonds & run_bit) == 0) << (31 - lane);
      if (cell >= tiles_.cells) return;
      const int back = math::min(__clz(static_cast<int>(starts)), lane + 1);
      parents_[cell + 1] = static_cast<Node>(cell + 1 - back);
      bonds_[cell] = static_cast<Bonds>(bonds);
    });
    __syncthreads();

    join_runs(lattice.has_field());
  }

  /// Calls `visit(cell, place, root)` for each site, once the block has made all its joins.
  template <class Visit>
  __device__ void for_each_root(const Visit& visit) const {
    // The roots of earlier rounds are kept in place of the bonds, to cut the searches short.
    for (Node first = 1; first <= static_cast<Node>(tiles_.cells); first += blockDim.x) {
      __syncthreads();
      const auto cell = static_cast<int>(first - 1 + threadIdx.x);
      const Coordinates place = tiles_.at(cell);
      if (!within(box_, place)) continue;
      Node root = parents_[cell + 1];
      while (root >= first && parents_[root] != root) root = parents_[root];
      if (root != ghost_node && root < first) root = bonds_[root - 1];
      bonds_[cell] = static_cast<Bonds>(root);
      visit(cell, place, root);
    }
  }

  /// Merges the sets of two nodes. It climbs from the higher one, and hangs each node that it
  /// passes on the other path, until the paths meet or one ends. The sets are right once all joins
  /// are done. Every access is atomic, the reads too, so that compute-sanitizer sees no race.
  __device__ void join(Node a, Node b) const {
    a = atomicOr(parents_ + a, 0);
    b = atomicOr(parents_ + b, 0);
    while (a != b) {
      const Node high = math::max(a, b);
      b = math::min(a, b);
      a = atomicMin(parents_ + high, b);
      if (a == high) return;
    }
  }

  Site* values;

 private:
  /// Joins the bonds between runs. Few cells have one, so a warp queues them until it has one for
  /// each thread.
  __device__ void join_runs(bool field) const {
    const unsigned run_bit = tiles_.run_bit;
    const unsigned kinds = (((1U << graph_.offset_count) - 1) | (field ? field_bit : 0)) & ~run_bit;
    const unsigned lane = threadIdx.x % cuda::warp_size;
    std::uint32_t* const queue = queues_ + 2 * (threadIdx.x - lane);
    unsigned queued = 0;
    const auto join_last = [&](unsigned count) {
      queued -= count;
      __syncwarp();
      const std::uint32_t nodes = lane < count ? queue[queued + lane] : 0;
      __syncwarp();
      if (lane < count) join(nodes >> 16U, nodes & 0xffffU);
    };
    for_each_cell([&](int cell, const Coordinates& /*place*/, bool /*real*/) {
      const unsigned bonds = cell < tiles_.cells ? bonds_[cell] : 0;
      const unsigned beside = (bonds & run_bit) != 0 ? bonds & bonds_[cell - 1] : 0;
      for (unsigned left = kinds; left != 0;) {
        const int k = bits::highest(left);
        left ^= 1U << k;
        const int other = k == max_offsets ? -1 : cell - tiles_.strides[k];
        // A bond adds nothing if it lies beside another between the same two runs.
        const bool repeats =
            (beside >> k & 1U) != 0 && (other < 0 || (bonds_[other] & run_bit) != 0);
        const bool needed = (bonds >> k & 1U) != 0 && !repeats;
        const unsigned needing = __ballot_sync(whole_warp, needed);
        if (needed)
          queue[queued + bits::count(needing & ((1U << lane) - 1))] =
              (cell + 1) << 16 | (other + 1);
        queued += bits::count(needing);
        if (queued >= cuda::warp_size) join_last(cuda::warp_size);
      }
    });
    join_last(queued);
  }

  /// Returns a bit for each active bond of a cell that stays within the tile.
  __device__ unsigned draw_bonds(const Lattice& lattice, int cell, const Coordinates& place) const {
    const Coordinates position = place + box_.begin;
    const Node number = graph_.number_of(position);
    const ClusterSite<Site> site = lattice.site(position, number, values[cell]);
    RandomBlock block = lattice.words(number + 1, 0);
    const auto draw = [&](int k, std::uint32_t word) {
      const bool active = within(box_, place, graph_.offset(k)) &&
                          lattice.bonded(site, k, number - tiles_.site_strides[k],
                                         values[cell - tiles_.strides[k]], word);
      return unsigned{active} << k;
    };
    unsigned bonds = 0;
    ERGODYN_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (k < graph_.offset_count)
        bonds |= draw(k, graph_.bond_word(k) == k ? +block[k] : +block[3]);
    }
    if (lattice.has_field() || graph_.offset_count > 4) block = lattice.words(number + 1, 1);
    if (lattice.has_field() && lattice.pinned(site, block[BondGraph::field_word % 4]))
      bonds |= field_bit;
    ERGODYN_NO_UNROLL
    for (int k = 4; k < graph_.offset_count; ++k) {
      const int word = graph_.bond_word(k);
      if (word % 4 == 0) block = lattice.words(number + 1, word / 4);
      bonds |= draw(k, word_of(block, word % 4));
    }
    return bonds;
  }

  const BondGraph& graph_;
  const ClusterTiles& tiles_;
  Box box_;
  Node* parents_;          // a forest as in UnionFind
  std::uint32_t* queues_;  // two entries for each thread, each of two nodes
  Bonds* bonds_;
};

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

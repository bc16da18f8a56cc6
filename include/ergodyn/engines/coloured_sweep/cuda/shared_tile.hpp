// SharedTile: labels the Swendsen–Wang clusters of one tile in a Cuda block's shared memory. Runs
// along x come from a warp's vote, and the other bonds from a union–find.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/cluster_tiles.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

inline constexpr unsigned whole_warp = ~0U;

/// Picks one of a block's words without a run-time index, which would move it out of registers.
__device__ inline std::uint32_t word_of(const RandomBlock& block, int word) {
  const std::uint32_t low = (word & 1) != 0 ? +block[1] : +block[0];
  const std::uint32_t high = (word & 1) != 0 ? +block[3] : +block[2];
  return (word & 2) != 0 ? high : low;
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

}  // namespace ergodyn::detail::sweep

#endif

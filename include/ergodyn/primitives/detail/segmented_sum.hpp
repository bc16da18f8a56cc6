// Segmented reduction: sums several segments of equal length at once, such as one per replica, and
// leaves the totals on the device. `reduce` is the case of one segment.
//
// A first kernel sums tiles of each segment, and further kernels sum the tiles' sums until one is
// left. Tile sizes are powers of two, so the result is that of summation_tree.hpp. S is an
// accumulator type (a PartialSum), and `leaf(segment, i)` returns term i of a segment as an S.
#pragma once

#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/cuda/summation_tree.hpp>
#include <ergodyn/primitives/workspace.hpp>

#include <utility>

namespace ergodyn::detail {

/// The tile size of a portable kernel, in which one work item handles a whole tile: enough to fill
/// vector loops on a CPU, and a handful on any other backend.
template <class Space>
inline constexpr int portable_tile_size = is_cpu<Space> ? 1024 : 8;

/// The portable kernel: each work item sums one tile. Its type names no backend, so Serial and
/// OpenMP share the compiled code.
template <class S, int Tile, class Leaf>
struct SumTile {
  Index length;
  Leaf leaf;
  TileSink<S> sink;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Index segment = task / sink.tiles;
    const Index first = task % sink.tiles * Tile;
    const auto count = static_cast<int>(math::min<Index>(Tile, length - first));
    sink.put(segment, task % sink.tiles,
             sum_levels<Tile>(count, [&](int i) { return leaf(segment, first + i); }));
  }
};

/// Chooses the tile size for a backend and an accumulator, and launches the kernel that sums each
/// tile of each segment into a sink.
template <class Space, class S>
struct TileSums {
  // Large accumulators get smaller tiles on a CPU, where a tile's partial sums are on the stack.
  static constexpr int tile =
      portable_tile_size<Space> / (is_cpu<Space> && sizeof(S) > 128 ? 16 : 1);
  template <class Leaf>
  static constexpr int tile_for = tile;

  template <class Leaf>
  static void launch(const Space& space, std::string_view label, Index segments, Index length,
                     const Leaf& leaf, const TileSink<S>& sink) {
    for_each_task(space, label, segments * sink.tiles, SumTile<S, tile, Leaf>{length, leaf, sink});
  }
};

#ifdef KOKKOS_ENABLE_CUDA
template <class S>
struct TileSums<Kokkos::Cuda, S> {
  static constexpr int tile = cuda::block_size * cuda::leaves_per_thread<S>;
  template <class Leaf>
  static constexpr int tile_for = cuda::block_size* cuda::leaves_per_thread_of<S, Leaf>;

  template <class Leaf>
  static void launch(const Kokkos::Cuda& space, std::string_view label, Index segments,
                     Index length, const Leaf& leaf, const TileSink<S>& sink) {
    const cuda::Launch launch(space, label);
    if constexpr (requires { Leaf::reuses_loads; })
      launch.prefer_cache(cuda::sum_tiles_kernel<S, Leaf>);
    launch.kernel(cuda::sum_tiles_kernel<S, Leaf>, segments * sink.tiles, cuda::block_size, length,
                  leaf, sink);
  }
};
#endif

/// Makes a leaf function of a term function, for one segment: it converts each term to a Value, and
/// that to an accumulator of the reducer Rule.
template <class Rule, class Value, class Term>
struct TermAsLeaf {
  Term term;
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index /*segment*/, Index i) const {
    return Summation<Rule, Value>::of(static_cast<Value>(term(i)));
  }
};

/// A leaf function that reads the tile sums of the previous level.
template <class S>
struct StoredSums {
  const S* sums;
  Index length;
  KOKKOS_FORCEINLINE_FUNCTION S operator()(Index segment, Index i) const {
    return sums[segment * length + i];
  }
};

/// The shape of a segmented sum, and where its results go.
template <class S>
struct Segments {
  Index count;     ///< number of segments
  Index length;    ///< terms per segment
  bool any_order;  ///< whether tiles may be added atomically, as Reducer<Atomic> permits
  S* totals;       ///< one per segment; if null, the totals are put in the workspace
};

/// A segmented sum whose first kernel is the caller's, so that it can be fused with other work.
/// `sum_tiles(sink)` must launch a kernel that stores in `sink` the sum of each tile of `tile`
/// terms, a power of two. Returns a device pointer to the totals, and does not wait.
template <class Space, class S, class SumTiles>
S* sum_tiles_then_fold(const Space& space, std::string_view label, const Segments<S>& segments,
                       Index tile, Workspace<Space>& workspace, const SumTiles& sum_tiles) {
  using Fold = TileSums<Space, S>;
  Index tiles = ceil_div(segments.length, tile);
  const bool atomic = segments.any_order && tiles > 1;
  const Index stored = atomic ? 0 : tiles;
  auto [level, next_level, spare] = workspace.template arrays<S, S, S>(
      space, segments.count * stored, segments.count * ceil_div(stored, Fold::tile),
      segments.count);
  S* const totals = segments.totals != nullptr ? segments.totals : spare;

  if (atomic || tiles == 0) fill(space, totals, segments.count, S{});
  if (tiles > 0) sum_tiles(TileSink<S>{stored > 1 ? level : totals, tiles, atomic});
  while (!atomic && tiles > 1) {
    const Index fewer = ceil_div(tiles, Fold::tile);
    Fold::launch(space, label, segments.count, tiles, StoredSums<S>{level, tiles},
                 TileSink<S>{fewer > 1 ? next_level : totals, fewer, false});
    std::swap(level, next_level);
    tiles = fewer;
  }
  return totals;
}

/// Sums leaf(segment, i) over i for each segment. Returns a device pointer to the totals, and does
/// not wait. Totals in the workspace last until its next use.
template <class Space, class S, class Leaf>
S* sum_segments(const Space& space, std::string_view label, const Segments<S>& segments,
                const Leaf& leaf, Workspace<Space>& workspace) {
  using Tiles = TileSums<Space, S>;
  return sum_tiles_then_fold(space, label, segments, Tiles::template tile_for<Leaf>, workspace,
                             [&](const TileSink<S>& sink) {
                               Tiles::launch(space, label, segments.count, segments.length, leaf,
                                             sink);
                             });
}

}  // namespace ergodyn::detail

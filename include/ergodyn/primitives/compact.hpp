// Stream compaction: lists, in order, the indices that satisfy a predicate.
//
// The portable form counts the kept indices in each tile, scans the counts, and then writes each
// tile's indices. Cuda uses CUB.
#pragma once

#include <ergodyn/primitives/cuda/compact.hpp>
#include <ergodyn/primitives/scan.hpp>

namespace ergodyn {
namespace detail {

/// Kernel over the tiles, which is launched twice: first to count each tile's kept indices, and
/// then to write them.
template <class Keep>
struct CompactTile {
  Keep keep;
  Index count;
  Index tile_size;
  Index* offsets;  ///< per tile: its count, and after the scan its first position in `indices`
  Index* indices;  ///< null in the counting pass
  Index* kept;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Index end = math::min(count, (task + 1) * tile_size);
    Index position = indices != nullptr ? offsets[task] : 0;
    if (indices == nullptr) {
      for (Index i = task * tile_size; i < end; ++i) position += keep(i) ? 1 : 0;
      offsets[task] = position;
      return;
    }
    // Writing every index, but advancing only past the kept ones, avoids a branch that is hard to
    // predict. The loop stops at the tile's last kept index, so it never writes into the next
    // tile's part.
    const Index stop = offsets[task + 1];
    for (Index i = task * tile_size; position < stop && i < end; ++i) {
      indices[position] = i;
      position += keep(i) ? 1 : 0;
    }
    if (end == count) *kept = stop;
  }
};

/// The portable form. One extra, empty tile makes the scan end with the total.
template <class Space, class Keep>
void compact_by_tiles(const Space& space, std::string_view label, Index count, const Keep& keep,
                      Index* indices, Index* kept, Workspace<Space>& workspace) {
  constexpr Index tile_size = portable_tile_size<Space>;
  const Index tiles = ceil_div(count, tile_size);
  const auto [offsets, scratch] = workspace.template arrays<Index, Index>(
      space, tiles + 1, scan_scratch<Space, Index>(tiles + 1));
  for_each_task(space, label, tiles + 1,
                CompactTile<Keep>{keep, count, tile_size, offsets, nullptr, kept});
  scan_by_tiles(space, label, tiles + 1, Elements<Index>{offsets}, offsets, false, scratch);
  for_each_task(space, label, tiles,
                CompactTile<Keep>{keep, count, tile_size, offsets, indices, kept});
}

}  // namespace detail

/// Writes to `indices`, in increasing order, each i in [0, count) for which `keep(i)` is true, and
/// writes their number to `kept`. It does not wait for the instance.
///
/// `indices` is a contiguous View of at least `count` Index elements, or an InputError is thrown.
/// `kept` is a View of rank 0 in the instance's memory. `keep(i)` may be called twice.
template <ExecutionSpace Space, class Keep, class Indices, class Kept>
void compact(const Space& space, std::string_view label, Index count, const Keep& keep,
             const Indices& indices, const Kept& kept, Workspace<Space>& workspace) {
  static_assert(
      std::same_as<typename Indices::value_type, Index> &&
          std::same_as<typename Kept::value_type, Index> && Kept::rank == 0,
      "ergodyn: compact writes a View of ergodyn::Index, and their number to one of rank 0");
  require(count <= detail::length(indices), label, ": there are ", count, " items and room for ",
          detail::length(indices), " indices");
  if (count <= 0) return detail::fill(space, kept.data(), 1, 0);
  Index* const out = detail::contiguous(label, indices);
#ifdef KOKKOS_ENABLE_CUDA
  constexpr bool by_cub = std::same_as<Space, Kokkos::Cuda>;
  if constexpr (by_cub) {
    if (detail::cuda::fits_cub(count))
      return detail::cuda::compact(space, label, count, keep, out, kept.data(), workspace);
  }
  if constexpr (!by_cub || detail::cuda::cub_count_is_narrow)
#endif
    detail::compact_by_tiles(space, label, count, keep, out, kept.data(), workspace);
}

}  // namespace ergodyn

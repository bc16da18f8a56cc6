// Prefix sums (scans), by the reduce-then-scan method: sum each tile, scan the tiles' sums, and
// then scan within each tile.
//
// The order of the additions depends only on the length and the backend, so a floating-point scan
// is reproducible on one backend. Integer scans on Cuda use CUB's single-pass algorithm.
#pragma once

#include <ergodyn/primitives/cuda/scan.hpp>
#include <ergodyn/primitives/detail/segmented_sum.hpp>

namespace ergodyn {
namespace detail {

/// A term function that reads an array, for passing stored data to a primitive.
template <class T>
struct Elements {
  const T* data;
  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index i) const { return data[i]; }
};

/// The portable kernel: each work item scans one tile. Cuda's kernel takes the same struct as its
/// arguments.
template <class T, class Term>
struct ScanTile {
  Term term;
  const T* offsets;  ///< per tile, the sum of all earlier tiles; null if there is one tile
  T* out;
  Index count;
  Index tile;
  bool inclusive;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const T offset = offsets != nullptr ? offsets[task] : T{};
    const Index end = math::min(count, (task + 1) * tile);
    T running{};
    for (Index i = task * tile; i < end; ++i) {
      const T before = running;
      running += static_cast<T>(term(i));
      out[i] = offset + (inclusive ? running : before);
    }
  }
};

/// The reduce-then-scan recursion. `scratch` has `scan_scratch(count)` elements, and holds the
/// tiles' sums of every level.
template <class Space, class T, class Term>
void scan_by_tiles(const Space& space, std::string_view label, Index count, const Term& term,
                   T* out, bool inclusive, T* scratch) {
  using Tiles = TileSums<Space, PlainSum<T>>;
  const Index tiles = ceil_div(count, Tiles::tile);
  if (tiles > 1) {
    Tiles::launch(space, label, 1, count, TermAsLeaf<Tree, T, Term>{term},
                  {reinterpret_cast<PlainSum<T>*>(scratch), tiles, false});
    scan_by_tiles(space, label, tiles, Elements<T>{scratch}, scratch, false, scratch + tiles);
  }
  const T* const offsets = tiles > 1 ? scratch : nullptr;
  const ScanTile<T, Term> job{term, offsets, out, count, Tiles::tile, inclusive};
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (std::same_as<Space, Kokkos::Cuda>) {
    cuda::Launch(space, label)
        .kernel(cuda::scan_tiles_kernel<ScanTile<T, Term>>, tiles, cuda::block_size, job);
  } else
#endif
    for_each_task(space, label, tiles, job);
}

/// Returns the elements of scratch that scan_by_tiles needs. The levels form a geometric series,
/// and the constant allows for rounding each one up.
template <class Space, class T>
Index scan_scratch(Index count) {
  return 2 * ceil_div(count, TileSums<Space, PlainSum<T>>::tile) + 32;
}

/// Uses CUB for integers on Cuda where it can, and scan_by_tiles otherwise.
template <class Space, class Term, class Output>
void scan(const Space& space, std::string_view label, const Term& term, const Output& output,
          bool inclusive, Workspace<Space>& workspace) {
  using T = typename Output::value_type;
  static_assert(std::is_arithmetic_v<T> && sizeof(T) >= 4,
                "ergodyn: a scan's output holds numbers of 4 or 8 bytes");
  T* const out = contiguous(label, output);
  const Index count = length(output);
  if (count == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  constexpr bool by_cub = std::same_as<Space, Kokkos::Cuda> && std::integral<T>;
  if constexpr (by_cub) {
    if (cuda::fits_cub(count))
      return cuda::scan_integers(space, label, static_cast<cuda::CubCount>(count), term, out,
                                 inclusive, workspace);
  }
  if constexpr (!by_cub || cuda::cub_count_is_narrow)
#endif
  {
    const auto [scratch] = workspace.template arrays<T>(space, scan_scratch<Space, T>(count));
    scan_by_tiles(space, label, count, term, out, inclusive, scratch);
  }
}

}  // namespace detail

/// Sets output(i) = term(0) + ... + term(i) for every element of `output`, a contiguous View of
/// 4-byte or 8-byte numbers. It does not wait for the instance.
///
/// `term(i)` may be called twice. It may read output(i), so a scan can be done in place.
template <ExecutionSpace Space, class Term, class Output>
void inclusive_scan(const Space& space, std::string_view label, const Term& term,
                    const Output& output, Workspace<Space>& workspace) {
  detail::scan(space, label, term, output, true, workspace);
}

/// Sets output(i) = term(0) + ... + term(i − 1), so output(0) is 0. The conditions are those of
/// `inclusive_scan`.
template <ExecutionSpace Space, class Term, class Output>
void exclusive_scan(const Space& space, std::string_view label, const Term& term,
                    const Output& output, Workspace<Space>& workspace) {
  detail::scan(space, label, term, output, false, workspace);
}

}  // namespace ergodyn

// Prefix sums. The order of the additions is fixed by the length, so floating-point scans repeat.
#pragma once

#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/cuda/scan.hpp>
#include <ergodyn/primitives/detail/segment_sums.hpp>

namespace ergodyn {
namespace detail {

template <class T, class Term>
struct PlainLeaf {
  Term term;
  KOKKOS_FORCEINLINE_FUNCTION PlainSum<T> operator()(Index /*segment*/, Index i) const {
    return {static_cast<T>(term(i))};
  }
};

template <class T>
struct Elements {
  const T* data;
  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index i) const { return data[i]; }
};

template <class T, class Term>
struct ScanTile {
  Term term;
  const T* offsets;  ///< the sum of all before each tile; null if there is one tile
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

template <class Space, class T, class Term>
void scan_tiles(const Space& space, std::string_view label, const ScanTile<T, Term>& job) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (std::same_as<Space, Kokkos::Cuda>) {
    cuda::scan_tiles(space, label, job);
  } else
#endif
    for_each_task(space, label, ceil_div(job.count, job.tile), job);
}

/// Sums each tile, scans those sums, then scans within the tiles. `scratch` holds every level.
template <class Space, class T, class Term>
void scan_by_tiles(const Space& space, std::string_view label, Index count, const Term& term,
                   T* out, bool inclusive, T* scratch) {
  using Tiles = TileSums<Space, PlainSum<T>>;
  const Index tiles = ceil_div(count, Tiles::tile);
  if (tiles > 1) {
    Tiles::launch(space, label, 1, count, PlainLeaf<T, Term>{term},
                  {reinterpret_cast<PlainSum<T>*>(scratch), tiles, false});
    scan_by_tiles(space, label, tiles, Elements<T>{scratch}, scratch, false, scratch + tiles);
  }
  scan_tiles(
      space, label,
      ScanTile<T, Term>{term, tiles > 1 ? scratch : nullptr, out, count, Tiles::tile, inclusive});
}

/// Elements of scratch that scan_by_tiles needs: a geometric series, each level rounded up.
template <class Space, class T>
Index scan_scratch(Index count) {
  return 2 * ceil_div(count, TileSums<Space, PlainSum<T>>::tile) + 32;
}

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

/// output(i) = term(0) + ... + term(i). `term(i)` may be called twice, and may read output(i).
template <ExecutionSpace Space, class Term, class Output>
void inclusive_scan(const Space& space, std::string_view label, const Term& term,
                    const Output& output, Workspace<Space>& workspace) {
  detail::scan(space, label, term, output, true, workspace);
}

/// output(i) = term(0) + ... + term(i − 1).
template <ExecutionSpace Space, class Term, class Output>
void exclusive_scan(const Space& space, std::string_view label, const Term& term,
                    const Output& output, Workspace<Space>& workspace) {
  detail::scan(space, label, term, output, false, workspace);
}

}  // namespace ergodyn

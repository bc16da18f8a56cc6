// apply_stencil: calls a stencil once for every cell of a box.
//
// On a CPU the box is traversed in cache blocks, with a vectorised loop along x. On Cuda each
// thread marches along z (cuda/march.hpp). Any other backend gets one thread per cell.
#pragma once

#include <ergodyn/engines/stencil/cuda/march.hpp>
#include <ergodyn/engines/stencil/grid.hpp>

namespace ergodyn {
namespace detail::stencil {

/// The CPU traversal. The box is cut along y into bands of `band` rows. Rows are numbered band by
/// band, and within a band plane by plane, so that the neighbouring planes are still in the cache.
/// Each thread takes a contiguous range of those rows.
template <class Stencil>
struct BlockedSweep {
  Stencil stencil;
  Box box;
  int band;
  Index threads;

  void operator()(Index thread) const {
    // A local copy tells the compiler that no store can change the stencil's fields.
    const Stencil local = stencil;
    const int begin = box.begin[0];
    const int end = begin + box.size[0];
    const Range mine = share(Index{box.size[1]} * box.size[2], threads, thread);
    for (Index row = mine.begin; row < mine.end(); ++row) {
      const auto first = static_cast<int>(row / (Index{band} * box.size[2])) * band;
      const int height = math::min(band, box.size[1] - first);
      const Index within = row - Index{first} * box.size[2];
      const int y = box.begin[1] + first + static_cast<int>(within % height);
      const int z = box.begin[2] + static_cast<int>(within / height);
      ERGODYN_INDEPENDENT_LOOP
      for (int x = begin; x < end; ++x) local(x, y, z);
    }
  }
};

/// The portable traversal, with one thread per cell.
template <class Stencil>
struct CellSweep {
  Stencil stencil;
  Box box;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = box.at(i);
    stencil(at[0], at[1], at[2]);
  }
};

/// Adapts a stencil that takes a cell to a traversal that passes (x, y, z).
template <class T, class LayoutTag, class Stencil>
struct CellAdapter {
  Stencil stencil;
  GridView<T, LayoutTag> grid;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    stencil(GridCell<T, LayoutTag>{grid, x, y, z});
  }
};

}  // namespace detail::stencil

/// Queues `stencil(x, y, z)` on `space` for each cell of `box`. The stencil may use any memory.
///
/// The calls run in any order, so none may read what another writes. On a CPU, the loop along x
/// vectorises if the stencil has no branch. `label` names the kernel for profilers.
template <ExecutionSpace Space, class Stencil>
void apply_stencil(const Space& space, std::string_view label, const Box& box,
                   const Stencil& stencil) {
  using namespace detail::stencil;
  if (box.cells() <= 0) return;
  if constexpr (is_cpu<Space>) {
    constexpr int min_cells_per_thread = 1024;
    constexpr int cells_per_band_plane = 4096;
    const auto threads =
        math::min<Index>(space.concurrency(), detail::ceil_div(box.cells(), min_cells_per_thread));
    const int band = math::max(8, cells_per_band_plane / box.size[0]);
    detail::for_each_task(space, label, threads,
                          BlockedSweep<Stencil>{stencil, box, band, threads});
  } else {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::same_as<Space, Kokkos::Cuda>) {
      if (launch_marching(space, label, box, box.size[0], CellColumn<Stencil>{stencil})) return;
    }
#endif
    for_each(space, label, box.cells(), CellSweep<Stencil>{stencil, box});
  }
}

/// Queues `stencil(cell)` for each cell of `box`, where `cell` has the interface of GridCell. The
/// stencil may write only to `grid`. On an H200, a seven-point stencil ran 1.3 times as fast in
/// this form as in the (x, y, z) form.
///
/// No call may read what another writes. The stencil may also be called for a cell just outside the
/// box, whose stores are then dropped. Optional static constants of the stencil tune the Cuda
/// kernel:
/// - `carried`: a bit mask of the components to keep in registers. Name those that the stencil
///   reads up to two cells away along z, and never stores.
/// - `heavy`: true if the stencil needs more than 128 registers.
/// - `light`: true if 80 registers are enough.
template <class T, ExecutionSpace Space, class LayoutTag, class Stencil>
void apply_stencil(std::string_view label, const StencilGrid<T, Space, Layout<LayoutTag>>& grid,
                   const Box& box, const Stencil& stencil) {
  using namespace detail::stencil;
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (std::same_as<Space, Kokkos::Cuda>) {
    if (box.cells() > 0 && !launch_strips(grid.space(), label, grid.view(), box, stencil))
      for_each(grid.space(), label, box.cells(),
               CellSweep<CellAdapter<T, LayoutTag, Stencil>>{{stencil, grid.view()}, box});
  } else
#endif
    apply_stencil(grid.space(), label, box,
                  CellAdapter<T, LayoutTag, Stencil>{stencil, grid.view()});
}

}  // namespace ergodyn

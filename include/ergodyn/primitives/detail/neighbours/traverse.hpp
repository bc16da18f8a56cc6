// Runs a job for every particle, with the particle's tile staged in the fastest memory that the
// backend has.
//
// A job is a functor that is called as job(tile, staged, index), where staged[slot] gives a
// StagedParticle. It declares `Real`, the precision in which to stage, and `needs_types`. Examples
// are BuildLists, VisitPairs and the force kernel of molecular dynamics. tile.hpp defines `index`
// and `slot`.
#pragma once

#include <ergodyn/primitives/detail/neighbours/cuda/traverse.hpp>
#include <ergodyn/primitives/for_each.hpp>
#include <ergodyn/primitives/workspace.hpp>

namespace ergodyn::detail::neighbours {

/// The CPU kernel. Each thread takes a contiguous range of particles, and stages their tiles one
/// after another in its own part of `scratch`, which stays in its cache.
template <class Job>
struct StageOnCpu {
  using Real = typename Job::Real;
  Traversal traversal;
  Job job;
  StagedParticle<Real>* scratch;
  Index threads;

  void operator()(Index thread) const {
    if (traversal.guard.cancelled()) return;
    const Range range = share(traversal.particles, threads, thread);
    StagedParticle<Real>* const staged = scratch + thread * traversal.staging_size();
    for (Index index = range.begin; index < range.end();) {
      const int number = traversal.map.tile_of(index);
      const Tile<Real> tile(traversal.map, number);
      staged[0] = tile.padding();
      for (int slot = 1; slot < tile.slots(); ++slot)
        staged[slot] = tile.load(traversal.positions, slot);
      const auto end = math::min<Index>(range.end(), traversal.map.first_index(number + 1));
      for (; index < end; ++index)
        job(tile, static_cast<const StagedParticle<Real>*>(staged), index);
    }
  }
};

/// Stands in for a staged tile, and reads each particle from global memory when it is asked for.
template <class Real>
struct UnstagedTile {
  const Tile<Real>& tile;
  const Rows<double>& positions;

  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> operator[](int slot) const {
    return slot == 0 || slot >= tile.slots() ? tile.padding() : tile.load(positions, slot);
  }
};

/// The portable kernel, with one thread for each particle and no staging. It serves GPUs other than
/// Cuda, and tiles too large for shared memory.
template <class Job>
struct VisitUnstaged {
  using Real = typename Job::Real;
  Traversal traversal;
  Job job;

  KOKKOS_FUNCTION void operator()(Index index) const {
    if (traversal.guard.cancelled()) return;
    const Tile<Real> tile(traversal.map, traversal.map.tile_of(index));
    job(tile, UnstagedTile<Real>{tile, traversal.positions}, index);
  }
};

/// Launches the kernel that suits the backend. Does not wait for a GPU.
template <class Space, class Job>
void traverse_tiles(const Space& space, std::string_view label, const Traversal& traversal,
                    const Job& job, [[maybe_unused]] Workspace<Space>& workspace) {
  if constexpr (is_cpu<Space>) {
    constexpr Index min_per_thread = 64;
    const auto threads =
        math::min<Index>(space.concurrency(), ceil_div(traversal.particles, min_per_thread));
    const auto [scratch] = workspace.template arrays<StagedParticle<typename Job::Real>>(
        space, threads * traversal.staging_size());
    for_each_task(space, label, threads, StageOnCpu<Job>{traversal, job, scratch, threads});
  } else {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::same_as<Space, Kokkos::Cuda>) {
      if (try_launch_tile_kernel(space, label, traversal, job)) return;
    }
#endif
    ergodyn::for_each(space, label, traversal.particles, VisitUnstaged<Job>{traversal, job});
  }
}

}  // namespace ergodyn::detail::neighbours

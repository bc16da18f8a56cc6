// Runs a job for every particle, with the particle's tile staged in the fastest memory that the
// backend has.
//
// A job is a functor that is called as job(tile, staged, index), where staged[slot] gives a
// StagedParticle. It declares `Real`, the precision in which to stage, and `needs_types`. A job
// that also declares `value_count` and `values(particle)` finds those in staged.content(slot).
// Examples are BuildLists, VisitPairs and the force kernel of molecular dynamics. tile.hpp defines
// `index` and `slot`.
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
  static constexpr int count = staged_values<Job>;
  Traversal traversal;
  Job job;
  StagedParticle<Real>* scratch;
  Values<Real, count>* value_scratch;
  Index threads;

  void operator()(Index thread) const {
    if (traversal.guard.cancelled()) return;
    const Range range = share(traversal.particles, threads, thread);
    StagedParticle<Real>* const staged = scratch + thread * traversal.staging_size();
    auto* const values = value_scratch + (count > 0 ? thread * traversal.staging_size() : 0);
    for (Index index = range.begin; index < range.end();) {
      if (traversal.ghosts.contains(index)) {
        ++index;
        continue;
      }
      const int number = traversal.map.tile_of(index);
      const Tile<Real> tile(traversal.map, number);
      staged[0] = tile.padding();
      for (int slot = 1; slot < tile.slots(); ++slot)
        staged[slot] = tile.load(traversal.positions, slot);
      if constexpr (count > 0) {
        for (int slot = 0; slot < tile.slots(); ++slot)
          values[slot] = job.values(tile.particle_in(math::max(slot, 1)));
      }
      const auto end = math::min<Index>(range.end(), traversal.map.first_index(number + 1));
      for (; index < end; ++index) {
        if (!traversal.ghosts.contains(index))
          job(tile, CpuTile<Real, count>{staged, values}, index);
      }
    }
  }
};

/// Stands in for a staged tile, and reads each particle from global memory when it is asked for.
template <class Job>
struct UnstagedTile {
  using Real = typename Job::Real;
  static constexpr bool simd = false;
  const Job& job;
  const Tile<Real>& tile;
  const Rows<double>& positions;

  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> operator[](int slot) const {
    return slot == 0 || slot >= tile.slots() ? tile.padding() : tile.load(positions, slot);
  }

  KOKKOS_FORCEINLINE_FUNCTION SlotContent<Real, staged_values<Job>> content(int slot) const {
    SlotContent<Real, staged_values<Job>> all{(*this)[slot], {}};
    if constexpr (staged_values < Job >> 0)
      all.values = job.values(tile.particle_in(math::max(slot, 1)));
    return all;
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
    if (traversal.guard.cancelled() || traversal.ghosts.contains(index)) return;
    const Tile<Real> tile(traversal.map, traversal.map.tile_of(index));
    job(tile, UnstagedTile<Job>{job, tile, traversal.positions}, index);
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
    using Real = typename Job::Real;
    const Index slots = threads * traversal.staging_size();
    const auto [scratch, values] =
        workspace.template arrays<StagedParticle<Real>, Values<Real, staged_values<Job>>>(
            space, slots, staged_values<Job> > 0 ? slots : 0);
    for_each_task(space, label, threads, StageOnCpu<Job>{traversal, job, scratch, values, threads});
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

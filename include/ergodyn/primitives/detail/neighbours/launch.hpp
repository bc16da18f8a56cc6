// Stages the tiles, and calls job(tile, spots, place) for each particle. A job names the `Real` to
// stage in, and says whether it is `typed`.
#pragma once

#include <ergodyn/primitives/detail/neighbours/cuda/launch.hpp>
#include <ergodyn/primitives/for_each.hpp>
#include <ergodyn/primitives/workspace.hpp>

namespace ergodyn::detail::neighbours {

/// A thread takes a run of the particles, and stages their tiles one by one in its cache.
template <class Job>
struct ByThread {
  using Real = typename Job::Real;
  Sweep sweep;
  Job job;
  Spot<Real>* scratch;
  Index threads;

  void operator()(Index thread) const {
    if (sweep.gate.closed()) return;
    const Range mine = share(sweep.particles, threads, thread);
    Spot<Real>* const spots = scratch + thread * sweep.stage_size();
    for (Index place = mine.begin; place < mine.end();) {
      const int number = sweep.map.tile_of(place);
      const Tile<Real> tile(sweep.map, number);
      spots[0] = tile.padding();
      for (int slot = 1; slot < tile.slots(); ++slot)
        spots[slot] = tile.spot(sweep.positions, slot);
      const auto end = math::min<Index>(mine.end(), sweep.map.first_place(number + 1));
      for (; place < end; ++place) job(tile, static_cast<const Spot<Real>*>(spots), place);
    }
  }
};

/// Finds a slot's particle when it is asked for.
template <class Real>
struct Unstaged {
  const Tile<Real>& tile;
  const Rows<double>& positions;

  KOKKOS_FORCEINLINE_FUNCTION Spot<Real> operator[](int slot) const {
    return slot == 0 || slot >= tile.slots() ? tile.padding() : tile.spot(positions, slot);
  }
};

/// For any device, and any size of tile.
template <class Job>
struct ByParticle {
  using Real = typename Job::Real;
  Sweep sweep;
  Job job;

  KOKKOS_FUNCTION void operator()(Index place) const {
    if (sweep.gate.closed()) return;
    const Tile<Real> tile(sweep.map, sweep.map.tile_of(place));
    job(tile, Unstaged<Real>{tile, sweep.positions}, place);
  }
};

template <class Space, class Job>
void launch(const Space& space, std::string_view label, const Sweep& sweep, const Job& job,
            [[maybe_unused]] Workspace<Space>& workspace) {
  if constexpr (is_cpu<Space>) {
    const auto threads = math::min<Index>(space.concurrency(), ceil_div(sweep.particles, 64));
    const auto [scratch] =
        workspace.template arrays<Spot<typename Job::Real>>(space, threads * sweep.stage_size());
    for_each_task(space, label, threads, ByThread<Job>{sweep, job, scratch, threads});
  } else {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::same_as<Space, Kokkos::Cuda>) {
      if (launch_by_block(space, label, sweep, job)) return;
    }
#endif
    ergodyn::for_each(space, label, sweep.particles, ByParticle<Job>{sweep, job});
  }
}

}  // namespace ergodyn::detail::neighbours

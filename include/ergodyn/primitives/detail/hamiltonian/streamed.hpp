// The portable kernels of the force form of symplectic_steps. A stage is one pass over memory,
// which reads and writes each position and momentum once. On a CPU, a thread takes a small replica
// through all the stages while that is in its cache.
#pragma once

#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/detail/hamiltonian/cuda/pass.hpp>
#include <ergodyn/primitives/workspace.hpp>

namespace ergodyn::detail::hamiltonian {

/// The items that a CPU kicks and then drifts at a time, which fit in its L1 cache.
inline constexpr Index tile_items = 512;
/// The fewest items that are worth a CPU thread for one stage.
inline constexpr Index items_per_thread = 8 * tile_items;

/// Makes a pass over the tiles of one replica that start in [begin, end). It is never inlined, for
/// the reason that `loop_over` gives.
template <class System>
ERGODYN_NOINLINE void pass_over_tiles(const System& shared,
                                      const Pass<typename System::Coordinate>& pass, Index replica,
                                      Index begin, Index end) {
  run_vectorised([&] {
    // Copies, so that the stores cannot alias them.
    const System system = shared;
    const auto stage = pass.stage;
    const auto p = system.p.contiguous_from(replica);
    const auto from = pass.from.contiguous_from(replica);
    const auto to = pass.to.contiguous_from(replica);
    const Index last = system.items - 1;

    for (Index tile = begin; tile < end; tile += tile_items) {
      const Index stop = math::min(tile + tile_items, system.items);
      if (stage.kicks.count > 0) {
        // The two ends have a loop of their own, so that the compiler can drop a force's tests for
        // them from the main loop, and vectorise it. `items` is the number of items, written so
        // that GCC and Clang see that it exceeds i + 1.
        const Index inner_stop = math::min(stop, last);
        ERGODYN_INDEPENDENT_LOOP
        for (auto i = math::max<Index>(tile, 1); i < inner_stop; ++i) {
          const Index items = i + math::max<Index>(last - i, 1) + 1;
          p.store(i, system.kicked(p.load(i), stage.kicks, replica, i, from.positions(items)));
        }
        for (Index i = tile == 0 ? 0 : last; i < stop; i += math::max<Index>(last, 1))
          p.store(i, system.kicked(p.load(i), stage.kicks, replica, i, from.positions(last + 1)));
      }
      if (stage.drifts.count > 0) {
        ERGODYN_INDEPENDENT_LOOP
        for (Index i = tile; i < stop; ++i)
          to.store(i, system.drifted(from.load(i), stage.drifts, replica, i, p.load(i)));
      } else if (to.data != from.data) {
        for (Index i = tile; i < stop; ++i) to.store(i, from.load(i));
      }
    }
  });
}

/// The pass on a backend that has no kernel of its own. The index runs over all replicas' items.
template <class System>
struct PassOverItems {
  System system;
  Pass<typename System::Coordinate> pass;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index replica = index / system.items;
    const Index i = index % system.items;
    pass.update(system, replica, i, pass.from.from(replica).load(i),
                system.p.from(replica).load(i));
  }
};

/// Takes all the stages, with `spare` as the second array of positions. Item strides must be 1.
template <class Space, class System>
void run_passes(const Space& space, std::string_view label, const System& system,
                const Schedule<typename System::Real>& schedule,
                const Field<typename System::Coordinate>& spare) {
  using OnePass = Pass<typename System::Coordinate>;
  const auto for_each_pass = [&](const auto& run) {
    schedule.for_each_pass([&](const auto& stage, int from, int to) {
      run(OnePass{stage, from == 0 ? system.q : spare, to == 0 ? system.q : spare});
    });
  };
  if constexpr (is_cpu<Space>) {
    const Index threads = space.concurrency();
    const Index parts = ceil_div(system.items, items_per_thread);
    // Whole replicas need no barrier between the stages, so they win unless threads would idle.
    if (ceil_div(system.replicas, threads) * parts <= ceil_div(system.replicas * parts, threads)) {
      return for_each_task(space, label, system.replicas, [&](Index replica) {
        for_each_pass(
            [&](const OnePass& pass) { pass_over_tiles(system, pass, replica, 0, system.items); });
      });
    }
    for_each_pass([&](const OnePass& pass) {
      for_each_task(space, label, system.replicas * parts, [&](Index part) {
        const Index begin = part % parts * items_per_thread;
        pass_over_tiles(system, pass, part / parts, begin,
                        math::min(begin + items_per_thread, system.items));
      });
    });
#ifdef KOKKOS_ENABLE_CUDA
  } else if constexpr (std::same_as<Space, Kokkos::Cuda>) {
    PassLauncher<System> launcher(space, label);
    for_each_pass([&](const OnePass& pass) { launcher(system, pass); });
#endif
  } else {
    for_each_pass([&](const OnePass& pass) {
      for_each(space, label, system.replicas * system.items, PassOverItems<System>{system, pass});
    });
  }
}

/// Copies positions and momenta from one layout to another.
template <class Coordinate>
struct CopyState {
  Field<Coordinate> to_q, to_p, from_q, from_p;
  Index items;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index replica = index / items;
    const Index i = index % items;
    to_q.from(replica).store(i, from_q.from(replica).load(i));
    to_p.from(replica).store(i, from_p.from(replica).load(i));
  }
};

/// Advances a system of any size by passes over memory. If its items are not contiguous, it works
/// on a copy in which they are.
template <class Space, class System>
void advance_streamed(const Space& space, std::string_view label, const System& system,
                      const Schedule<typename System::Real>& schedule,
                      Workspace<Space>& workspace) {
  using Real = typename System::Real;
  using Coordinate = typename System::Coordinate;
  const Index items = system.items;
  const Index total = system.replicas * items;
  const Index numbers = total * NumbersIn<Coordinate>::count;
  const bool copies = system.q.item_stride != 1 || system.p.item_stride != 1;
  const auto [spare, q, p] = workspace.template arrays<Real, Real, Real>(
      space, numbers, copies ? numbers : 0, copies ? numbers : 0);

  System work = system;
  if (copies) {
    work.q = Field<Coordinate>::packed(q, items);
    work.p = Field<Coordinate>::packed(p, items);
    for_each(space, label, total, CopyState<Coordinate>{work.q, work.p, system.q, system.p, items});
  }
  run_passes(space, label, work, schedule, Field<Coordinate>::packed(spare, items));
  if (copies)
    for_each(space, label, total, CopyState<Coordinate>{system.q, system.p, work.q, work.p, items});
}

}  // namespace ergodyn::detail::hamiltonian

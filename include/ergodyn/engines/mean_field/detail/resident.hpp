// The resident path on a CPU: a thread takes a whole replica through all the steps, so it stays in
// that core's cache and no thread waits for another.
#pragma once

#include <ergodyn/engines/mean_field/detail/sweep.hpp>
#include <ergodyn/primitives/detail/segment_sums.hpp>

namespace ergodyn::detail::mean_field {

template <class System, int Size>
struct AdvanceReplicas {
  using Moments = typename System::Moments;

  System system;
  KeptPhases<typename System::Real> kept;  ///< one replica's for each worker
  Index workers;
  Range steps;

  KOKKOS_FUNCTION void operator()(Index worker) const {
    for (Index replica = worker; replica < system.replicas; replica += workers) {
      Moments moments = system.rows[0].kick != 0 ? pass(worker, replica, nullptr, {}) : Moments{};
      for (Index step = steps.begin; step < steps.begin + steps.count; ++step) {
        for (const Row* row = system.rows; row != system.rows + system.row_count; ++row) {
          system.watch(moments, step);
          const Moments next = pass(worker, replica, row, moments);
          if (row->evaluates) moments = next;
        }
      }
    }
  }

  KOKKOS_FUNCTION Moments pass(Index worker, Index replica, const Row* row,
                               const Moments& moments) const {
    RunningTree<Moments> tree;
    for (Index tile = 0; tile * Size < system.particles; ++tile) {
      tree.add(
          sweep<Size>(system, replica, tile, kept.from(worker * system.particles), row, moments));
    }
    return tree.total();
  }
};

}  // namespace ergodyn::detail::mean_field

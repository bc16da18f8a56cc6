// The streamed path in its portable form: one kernel takes every replica through one row.
#pragma once

#include <ergodyn/engines/mean_field/detail/sweep.hpp>

namespace ergodyn::detail::mean_field {

/// The rows that one kernel applies to the particles in memory.
template <class Moments>
struct Pass {
  Index step;  ///< that of the first row
  int first_row;
  int rows;        ///< they go round the table; none, to evaluate the positions as they are
  bool evaluates;  ///< it ends by summing the harmonics
  bool stores;     ///< it writes the particles back; if not, the next pass replays it
  bool backward;   ///< it takes the tiles last to first
  Moments* ring;   ///< [slot][replica]: the moments of the last few evaluations
  int slots;
  int first_slot;  ///< the one that the first row uses

  KOKKOS_FORCEINLINE_FUNCTION Moments* moments(int evaluation, Index replicas) const {
    const int slot = first_slot + evaluation;
    return ring + (slot < slots ? slot : slot - slots) * replicas;
  }
};

template <class System, int Size>
struct SweepTiles {
  using Moments = typename System::Moments;

  System system;
  KeptPhases<typename System::Real> kept;  ///< every replica's
  Pass<Moments> pass;                      ///< of one row at most
  TileSink<Moments> sink;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Index replica = task / sink.tiles;
    const Index tile = task % sink.tiles;
    const Row* const row = pass.rows > 0 ? system.rows + pass.first_row : nullptr;
    const Moments moments =
        row != nullptr && row->kick != 0 ? pass.moments(0, system.replicas)[replica] : Moments{};
    if (tile == 0) system.watch(moments, pass.step);
    const Moments sum =
        sweep<Size>(system, replica, tile, kept.from(replica * system.particles), row, moments);
    if (pass.evaluates) sink.put(replica, tile, sum);
  }
};

}  // namespace ergodyn::detail::mean_field

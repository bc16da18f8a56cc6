// What a pass over all the tiles is given.
#pragma once

#include <ergodyn/primitives/detail/neighbours/gate.hpp>
#include <ergodyn/primitives/detail/neighbours/tile.hpp>

namespace ergodyn::detail::neighbours {

/// What the buffers hold.
struct Room {
  Index sources = 0;
  int slots = 0;       ///< of a tile
  int own = 0;         ///< of a tile, beyond which the grid should be finer
  int neighbours = 0;  ///< of a particle
};

struct Sweep {
  TileMap map;
  Rows<double> positions;
  Gate gate;
  Room room;
  Index particles;
  int usual_own;  ///< the particles of a tile

  /// With room for a read that runs over the last slot.
  KOKKOS_FORCEINLINE_FUNCTION int stage_size() const { return room.slots + group_size; }
};

}  // namespace ergodyn::detail::neighbours

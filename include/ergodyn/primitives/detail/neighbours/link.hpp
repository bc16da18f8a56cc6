// The kernels that tell each tile what to stage, once the particles are sorted by cell.
#pragma once

#include <ergodyn/primitives/detail/neighbours/sweep.hpp>

namespace ergodyn::detail::neighbours {

/// Walks along one staged row of a tile, through the cells of the grid and its periodic images.
class RowWalk {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RowWalk(const TileMap& map, int tile, int row) : map_(map) {
    const Grid& grid = map.grid;
    const Triple at = grid.tile_at(tile);
    const Triple within{0, row % grid.staged(1), row / grid.staged(1)};
    Triple cell{};
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = at[axis] * grid.own[axis] + within[axis] - grid.reach[axis];
      for (; cell[axis] < 0; --image_[axis]) cell[axis] += grid.cells(axis);
      for (; cell[axis] >= grid.cells(axis); ++image_[axis]) cell[axis] -= grid.cells(axis);
    }
    number_ = grid.number_of(cell);
    tile_x_ = cell[0] / grid.own[0];
    left_ = grid.own[0] - cell[0] % grid.own[0];
  }

  KOKKOS_FORCEINLINE_FUNCTION int first_place() const { return map_.cell_starts[number_]; }
  KOKKOS_FORCEINLINE_FUNCTION const Triple& image() const { return image_; }

  /// Returns the particles that it has passed.
  KOKKOS_FORCEINLINE_FUNCTION Index pass(int cells) {
    const Grid& grid = map_.grid;
    Index passed = 0;
    while (cells > 0) {
      const int run = math::min(cells, left_);
      passed += map_.cell_starts[number_ + run] - map_.cell_starts[number_];
      number_ += run;
      cells -= run;
      left_ -= run;
      if (left_ > 0) break;
      const bool wraps = ++tile_x_ == grid.tiles[0];
      left_ = grid.own[0];
      number_ += (wraps ? 1 - tile_x_ : 1) * static_cast<int>(product(grid.own)) - left_;
      if (wraps) tile_x_ = 0;
      if (wraps) ++image_[0];
    }
    return passed;
  }

 private:
  const TileMap& map_;
  Triple image_{};
  int number_;
  int tile_x_;
  int left_;  ///< cells before the walk leaves this tile
};

/// The particles in a staged row. A tile with none of its own stages nothing.
struct RowCount {
  TileMap map;
  Index* counts;

  KOKKOS_FUNCTION void operator()(Index row) const {
    const auto tile = static_cast<int>(row / map.grid.rows());
    const bool empty =
        tile == product(map.grid.tiles) || map.first_place(tile) == map.first_place(tile + 1);
    counts[row] =
        empty
            ? 0
            : RowWalk(map, tile, static_cast<int>(row % map.grid.rows())).pass(map.grid.staged(0));
  }
};

/// Fills in the slots of one piece of a staged row.
struct Link {
  TileMap map;
  Gate gate;
  Room room;
  const int* order;           ///< the particle at each place; null if they have been moved there
  const std::uint8_t* types;  ///< may be null
  int pieces;                 ///< of a row

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Grid& grid = map.grid;
    const Index row = item / pieces;
    const auto tile = static_cast<int>(row / grid.rows());
    const auto in_tile = static_cast<int>(row - Index{tile} * grid.rows());
    const auto piece = static_cast<int>(item - row * pieces);
    if (!fits(tile, in_tile == 0 && piece == 0)) return;

    const auto is_own = [&](int axis, int cell) {
      return cell >= grid.reach[axis] && cell < grid.reach[axis] + grid.own[axis];
    };
    const bool own_row = is_own(1, in_tile % grid.staged(1)) && is_own(2, in_tile / grid.staged(1));
    const int each = (grid.staged(0) + pieces - 1) / pieces;
    const int first = math::min(piece * each, grid.staged(0));
    const int end = math::min(first + each, grid.staged(0));
    Source* const sources = map.sources + map.first_source(tile);
    Slot* const slots = map.cell_slots + row * (grid.staged(0) + 1);
    RowWalk walk(map, tile, in_tile);
    auto slot =
        static_cast<int>(1 + map.row_starts[row] - map.first_source(tile) + walk.pass(first));
    for (int cell = first; cell < end; ++cell) {
      slots[cell] = static_cast<Slot>(slot);
      const Triple image = walk.image();
      int place = walk.first_place();
      for (Index left = walk.pass(1); left > 0; --left, ++place, ++slot) {
        const int particle = order != nullptr ? order[place] : place;
        sources[slot - 1] = {particle, image, types != nullptr ? types[particle] : std::uint8_t{0}};
        if (own_row && is_own(0, cell)) map.own_slots[place] = static_cast<Slot>(slot);
      }
    }
    if (piece == pieces - 1) slots[end] = static_cast<Slot>(slot);
  }

  KOKKOS_FUNCTION bool fits(int tile, bool reports) const {
    const int own = map.first_place(tile + 1) - map.first_place(tile);
    const Index end = map.first_source(tile + 1);
    const Index slots = end - map.first_source(tile) + 1;
    if (reports && end > room.sources) gate.close_for(gate.signals->sources, end);
    if (reports && slots > room.slots) gate.close_for(gate.signals->staged, slots);
    if (reports && own > room.own) gate.close_for(gate.signals->own, own);
    return own > 0 && end <= room.sources && slots <= room.slots;
  }
};

}  // namespace ergodyn::detail::neighbours

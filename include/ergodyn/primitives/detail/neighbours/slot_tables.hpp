// The kernels that fill a TileMap once the particles are sorted by cell.
//
// CountStagedRow counts the particles in each row of cells that each tile stages. A prefix sum
// turns the counts into offsets, and FillSlots then writes the particle and periodic image of every
// slot. tile.hpp defines the terms `particle`, `index` and `slot`.
#pragma once

#include <ergodyn/primitives/detail/neighbours/tile.hpp>

namespace ergodyn::detail::neighbours {

/// Walks along x through one staged row of a tile. The row starts in the halo, and may cross other
/// tiles and the periodic boundary. Cells beyond an open boundary are empty.
class RowCursor {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RowCursor(const TileMap& map, int tile, int row) : map_(map) {
    const Grid& grid = map.grid;
    const Int3 coordinates = grid.tile_at(tile);
    const Int3 within{0, row % grid.staged_cells(1), row / grid.staged_cells(1)};
    Int3 cell{};
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = coordinates[axis] * grid.cells_per_tile[axis] + within[axis] - grid.halo[axis];
      for (; cell[axis] < 0; --image_[axis]) cell[axis] += grid.cells(axis);
      for (; cell[axis] >= grid.cells(axis); ++image_[axis]) cell[axis] -= grid.cells(axis);
    }
    cell_ = grid.number_of(cell);
    tile_x_ = cell[0] / grid.cells_per_tile[0];
    cells_left_in_tile_ = grid.cells_per_tile[0] - cell[0] % grid.cells_per_tile[0];
  }

  /// The index of the first particle in the present cell.
  KOKKOS_FORCEINLINE_FUNCTION int first_index() const { return map_.cell_starts[cell_]; }
  /// The periodic image of the box in which the present cell lies.
  KOKKOS_FORCEINLINE_FUNCTION const Int3& image() const { return image_; }

  /// Moves on by `cells`, and returns the number of particles in the cells that were passed.
  KOKKOS_FORCEINLINE_FUNCTION Index advance(int cells) {
    const Grid& grid = map_.grid;
    Index passed = 0;
    while (cells > 0) {
      const int run = math::min(cells, cells_left_in_tile_);
      if (!beyond_open_boundary())
        passed += map_.cell_starts[cell_ + run] - map_.cell_starts[cell_];
      cell_ += run;
      cells -= run;
      cells_left_in_tile_ -= run;
      if (cells_left_in_tile_ > 0) break;
      const bool wraps = ++tile_x_ == grid.tiles[0];
      cells_left_in_tile_ = grid.cells_per_tile[0];
      cell_ += (wraps ? 1 - tile_x_ : 1) * static_cast<int>(product(grid.cells_per_tile)) -
               cells_left_in_tile_;
      if (wraps) tile_x_ = 0;
      if (wraps) ++image_[0];
    }
    return passed;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool beyond_open_boundary() const {
    const Array<bool, 3>& open = map_.box.open;
    return (open[0] && image_[0] != 0) || (open[1] && image_[1] != 0) ||
           (open[2] && image_[2] != 0);
  }

  const TileMap& map_;
  Int3 image_{};
  int cell_;    ///< number of the present cell
  int tile_x_;  ///< x coordinate of the tile that owns that cell
  int cells_left_in_tile_;
};

/// Counts the particles of each staged row. A tile that owns no particle stages nothing. The kernel
/// also runs for one row past the last, which gives the prefix sum its total.
struct CountStagedRow {
  TileMap map;
  Index* counts;

  KOKKOS_FUNCTION void operator()(Index row) const {
    const auto tile = static_cast<int>(row / map.grid.rows());
    const bool empty =
        tile == product(map.grid.tiles) || map.first_index(tile) == map.first_index(tile + 1);
    counts[row] = empty ? 0
                        : RowCursor(map, tile, static_cast<int>(row % map.grid.rows()))
                              .advance(map.grid.staged_cells(0));
  }
};

/// Writes `sources`, `cell_slots` and `own_slots` of the map. Each call handles one piece of one
/// staged row: a CPU takes a row whole, and a GPU splits it to have enough threads.
struct FillSlots {
  TileMap map;
  LaunchGuard guard;
  Capacity capacity;
  const int* order;           ///< [index]: the particle; null if the caller has sorted its arrays
  const std::uint8_t* types;  ///< [particle]: the type; null if types do not matter
  int pieces;                 ///< pieces into which each row is split

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Grid& grid = map.grid;
    const Index row = item / pieces;
    const auto tile = static_cast<int>(row / grid.rows());
    const auto row_in_tile = static_cast<int>(row - Index{tile} * grid.rows());
    const auto piece = static_cast<int>(item - row * pieces);
    if (!fits(tile, row_in_tile == 0 && piece == 0)) return;

    const auto is_owned = [&](int axis, int cell) {
      return cell >= grid.halo[axis] && cell < grid.halo[axis] + grid.cells_per_tile[axis];
    };
    const bool owned_row = is_owned(1, row_in_tile % grid.staged_cells(1)) &&
                           is_owned(2, row_in_tile / grid.staged_cells(1));
    const int cells_per_piece = (grid.staged_cells(0) + pieces - 1) / pieces;
    const int first = math::min(piece * cells_per_piece, grid.staged_cells(0));
    const int end = math::min(first + cells_per_piece, grid.staged_cells(0));
    SlotSource* const sources = map.sources + map.first_source(tile);
    Slot* const slots = map.cell_slots + row * (grid.staged_cells(0) + 1);
    const auto first_slot_of = [&](Index staged_row) {
      return static_cast<int>(1 + map.row_starts[staged_row] - map.first_source(tile));
    };
    const int end_slot = first_slot_of(row + 1);
    RowCursor cursor(map, tile, row_in_tile);
    int slot = first_slot_of(row) + static_cast<int>(cursor.advance(first));
    for (int cell = first; cell < end; ++cell) {
      slots[cell] = static_cast<Slot>(slot);
      if (slot == end_slot) continue;  // most cells are empty in the tiles around a rank's domain
      const Int3 image = cursor.image();
      int index = cursor.first_index();
      for (Index left = cursor.advance(1); left > 0; --left, ++index, ++slot) {
        const int particle = order != nullptr ? order[index] : index;
        sources[slot - 1] = {particle, image, types != nullptr ? types[particle] : std::uint8_t{0}};
        if (owned_row && is_owned(0, cell)) map.own_slots[index] = static_cast<Slot>(slot);
      }
    }
    if (piece == pieces - 1) slots[end] = static_cast<Slot>(slot);
  }

  /// Whether the tile has particles and fits the buffers. One call for each tile `reports` any
  /// overflow.
  KOKKOS_FUNCTION bool fits(int tile, bool reports) const {
    const int owned = map.first_index(tile + 1) - map.first_index(tile);
    const Index end = map.first_source(tile + 1);
    const Index slots = end - map.first_source(tile) + 1;
    if (reports && end > capacity.sources) guard.report_overflow(guard.status->sources, end);
    if (reports && slots > capacity.slots) guard.report_overflow(guard.status->slots, slots);
    if (reports && owned > capacity.owned) guard.report_overflow(guard.status->owned, owned);
    return owned > 0 && end <= capacity.sources && slots <= capacity.slots;
  }
};

}  // namespace ergodyn::detail::neighbours

// The neighbour search behind NeighbourList and the pair-force engine: a cell list grouped into
// tiles (grid.hpp), with optional Verlet lists (verlet_lists.hpp).
//
// TilingPlan chooses the grid and the sizes of the buffers, and TiledCellList owns the buffers and
// launches the kernels. A build does not wait for the device. If a buffer overflows, the build
// cancels the launches behind it (launch_guard.hpp), and the owner calls `grow` and builds again.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/primitives/buckets.hpp>
#include <ergodyn/primitives/detail/neighbours/slot_tables.hpp>
#include <ergodyn/primitives/detail/neighbours/traverse.hpp>
#include <ergodyn/primitives/detail/neighbours/verlet_lists.hpp>

namespace ergodyn::detail::neighbours {

/// The number of particles to aim for in a tile. Larger tiles stage less halo for each particle. On
/// a GPU, each of about a hundred multiprocessors should get a tile, and have shared memory for
/// two.
template <class Space>
int default_tile_size(Index particles) {
  return is_cpu<Space> ? 2048 : static_cast<int>(std::clamp<Index>(particles / 125, 64, 448));
}

/// The inputs from which the grid and the buffer sizes follow. The grid fixes the order of every
/// sum, so it depends only on these fields and the box, and not on the number of threads or the
/// model of GPU.
struct TilingPlan {
  Index particles;
  double radius;     ///< the cutoff plus the skin
  bool keeps_lists;  ///< false under Neighbours<CellSearch>
  int tile_size;     ///< particles to aim for in a tile
  /// The grid is planned for 2^refinement times the mean density. It is raised when the particles
  /// gather in part of the box.
  int refinement = 0;

  /// The number of particles that would fill the whole box at the planned density.
  double effective_particles() const {
    return std::ldexp(static_cast<double>(particles), refinement);
  }
  Grid grid(const PeriodicBox& box) const {
    return plan_grid(box, radius, effective_particles(), tile_size);
  }

  /// Whether refinement can still give smaller tiles, without the cells taking more memory than the
  /// particles.
  bool can_refine(const PeriodicBox& box) const {
    const double max_particles =
        std::max(0x1p21, std::min(max_cubic_cells, 32.0 * static_cast<double>(particles)));
    return 2 * effective_particles() <= max_particles &&
           product(plan_grid(box, radius, max_particles, tile_size).tiles) >
               product(grid(box).tiles);
  }

  /// The radius, padded for the rounding errors of float coordinates across a staged tile.
  double search_radius(const PeriodicBox& box, const Grid& grid) const {
    double staged_extent = 0;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      Vector3 edges{};
      edges[axis] = 1.0 * grid.staged_cells(axis) / grid.cells(axis);
      staged_extent += math::sqrt(squared(box.span(edges)));
    }
    return padded_radius(radius, box) + staged_extent * 0x1p-20;
  }

  /// The buffer sizes for a uniform fluid, with margins for its fluctuations.
  Capacity expected_capacity(const PeriodicBox& box, const Grid& grid) const {
    const auto count = static_cast<double>(particles);
    double sources = count;
    for (int axis = 0; axis < 3; ++axis)
      sources *= 1.0 * grid.staged_cells(axis) / grid.cells_per_tile[axis];
    const double slots = sources / static_cast<double>(product(grid.tiles));
    const double sphere_volume =
        math::pi * radius * radius * (box.dimensions == 3 ? radius * 4 / 3 : 1);
    const double neighbours = std::min<double>(count / box.volume() * sphere_volume, max_slots);
    const int groups = static_cast<int>(neighbours + 1.7 * std::sqrt(neighbours)) / group_size + 1;
    return {static_cast<Index>(std::min(sources * 1.02, count * max_slots)) + 64,
            static_cast<int>(std::min<double>(slots * 1.04 + 64, max_slots)),
            can_refine(box) ? 3 * tile_size : std::numeric_limits<int>::max(),
            keeps_lists ? groups * group_size : 0};
  }

  /// Estimates the device memory for a uniform fluid. Throws an InputError if a particle would have
  /// too many neighbours for 16-bit slots.
  double bytes(const PeriodicBox& box) const {
    const Grid cells = grid(box);
    const Capacity capacity = expected_capacity(box, cells);
    const double in_enclosing_cube =
        static_cast<double>(particles) / box.volume() * std::pow(2 * radius, box.dimensions);
    require(capacity.neighbours < max_slots / 4 && in_enclosing_cube < max_slots / 2.0,
            "the cutoff and the skin, ", radius,
            ", are too long at this density: a particle may have about ", max_slots / 4,
            " neighbours");
    const auto rows = static_cast<double>(product(cells.tiles)) * cells.rows();
    // Bytes for each particle (the sort, its slot and its list), slot, cell and staged row.
    return static_cast<double>(particles) * (20 + 2 * capacity.neighbours) +
           8 * static_cast<double>(capacity.sources) + 4 * static_cast<double>(cells.cell_count()) +
           rows * (10 + 2 * cells.staged_cells(0));
  }
};

inline SearchGeometry search_geometry(const PeriodicBox& box, const Grid& grid, double radius) {
  const auto cells_in = [&](int axis, const Vector3& d) {
    return static_cast<float>(box.fractional_displacement(d)[axis] * grid.cells(axis));
  };
  SearchGeometry search{{cells_in(0, {1, 0, 0}), cells_in(1, {0, 1, 0}), cells_in(2, {0, 0, 1})},
                        {cells_in(0, {0, 1, 0}), cells_in(0, {0, 0, 1}), cells_in(1, {0, 0, 1})},
                        {},
                        {},
                        {-HUGE_VALF, -HUGE_VALF, -HUGE_VALF},
                        {HUGE_VALF, HUGE_VALF, HUGE_VALF},
                        {1.0 / grid.tiles[0], 1.0 / grid.tiles[1], 1.0 / grid.tiles[2]}};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    search.radius[axis] = static_cast<float>(radius * grid.cells(axis) / box.width(axis));
    if (axis > 0 && !box.tilted()) search.inverse_radius[axis - 1] = 1 / search.radius[axis];
    if (!box.open[axis]) continue;
    search.lowest[axis] = static_cast<float>(grid.halo[axis]);
    search.highest[axis] = static_cast<float>(grid.halo[axis] + grid.cells_per_tile[axis]);
  }
  return search;
}

/// The bucket of a particle in the sort: the number of its cell.
struct CellOf {
  Rows<double> positions;
  PeriodicBox box;
  Grid grid;
  KOKKOS_FUNCTION Index operator()(Index i) const {
    return grid.cell_of(box.fractional(positions[i]));
  }
};

/// The part of all particles that one rank holds. Its tiles are those of the whole box, so each of
/// its own particles meets its neighbours in the same order as on one rank.
struct HeldParticles {
  Index owned;
  Index count;     ///< with the ghosts, which follow the owned particles
  Index capacity;  ///< the count for which to allocate
};

/// Counts the particles of a tile that are no ghosts.
struct CountOwned {
  TileMap map;
  Ghosts ghosts;
  int* counts;

  KOKKOS_FUNCTION void operator()(Index tile) const {
    const auto number = static_cast<int>(tile);
    int count = 0;
    for (int index = map.first_index(number); index < map.first_index(number + 1); ++index)
      count += ghosts.contains(index) ? 0 : 1;
    counts[tile] = count;
  }
};

/// The sorted order, slot tables and Verlet lists of one set of particles. A build is `sort` and
/// then `build_lists`; the owner may permute its own arrays into `order()` between the two.
template <class Space>
class TiledCellList {
 public:
  TiledCellList(const Space& space, const TilingPlan& plan) : space_(space), plan_(plan) {}

  const TilingPlan& plan() const { return plan_; }
  /// Restores the refinement of a checkpoint. It takes effect at the next `sort`.
  void set_refinement(int refinement) { plan_.refinement = refinement; }
  /// Leaves these partners out of the neighbours. They must be up to date at each `build_lists`.
  void exclude(const Partners& partners) { lists_.excluded = partners; }
  /// Takes only a part of the plan's particles, from the next `sort` on. With ghosts, the caller
  /// must not permute its arrays.
  void hold(const HeldParticles& held) { held_ = held; }
  Index owned() const { return held_.owned; }
  const SlotLists& lists() const { return lists_; }
  /// A device array of the particles in the order of their cells.
  const int* order() const { return buckets_.order().data(); }

  /// Sorts the particles by cell, and within a cell by `key_of(particle)`. The positions must be
  /// inside the box.
  template <class KeyOf>
  void sort(const PeriodicBox& box, const Rows<double>& positions, const KeyOf& key_of) {
    map_.box = box;
    map_.grid = plan_.grid(box);
    buckets_.sort(space_, "ergodyn::neighbours::sort", held_.count, map_.grid.cell_count(),
                  CellOf{positions, box, map_.grid}, key_of);
    map_.cell_starts = buckets_.starts().data();
  }

  /// The owned particles in each tile, after a `sort`. Waits for the instance.
  std::vector<int> owned_by_tile() const {
    const Index tiles = product(map_.grid.tiles);
    const auto [counts] = workspace_.template arrays<int>(space_, tiles);
    for_each_task(space_, "ergodyn::neighbours::sort", tiles, CountOwned{map_, ghosts(), counts});
    return fetch(space_, counts, tiles);
  }

  /// Fills the slot tables and any Verlet lists, using the guard's launch id and the next. `types`
  /// may be null. `already_sorted` says that the caller has permuted `positions` and `types` into
  /// `order()`.
  void build_lists(LaunchGuard guard, const Rows<double>& positions, const std::uint8_t* types,
                   bool already_sorted) {
    const Grid& grid = map_.grid;
    const Index rows = product(grid.tiles) * grid.rows();
    const Capacity expected = plan_.expected_capacity(map_.box, grid);
    if (capacity_.slots == 0) {
      capacity_ = expected;
      if (held_.capacity < plan_.particles)
        capacity_.sources = (expected.sources / plan_.particles + 1) * held_.capacity;
    }
    capacity_.owned = expected.owned;
    reserve_all(rows);
    const double radius = plan_.search_radius(map_.box, grid);
    map_.search = search_geometry(map_.box, grid, radius);

    const char* const label = "ergodyn::neighbours::slot_tables";
    for_each_in_grains(space_, label, rows + 1, 64, CountStagedRow{map_, row_starts_.data()});
    exclusive_scan(space_, label, Elements<Index>{row_starts_.data()},
                   Kokkos::subview(row_starts_, std::pair<Index, Index>(0, rows + 1)), workspace_);
    const int pieces = is_cpu<Space> ? 1 : (grid.staged_cells(0) + 1) / 2;
    for_each_in_grains(
        space_, label, rows * pieces, 16,
        FillSlots{map_, guard, capacity_, already_sorted ? nullptr : order(), types, pieces});
    ++guard.launch_id;
    if (!plan_.keeps_lists) return;
    const auto build = [&](const auto& job) {
      traverse("ergodyn::neighbours::list", guard, positions, nullptr, job);
    };
    const auto radius2 = static_cast<float>(radius * radius);
    lists_.excluded.width > 0 ? build(BuildLists<true>{lists_, guard, radius2})
                              : build(BuildLists<false>{lists_, guard, radius2});
  }

  /// Refines the grid or raises the capacities after an overflow. Throws an InputError if a tile
  /// needs more than max_slots and cannot be made smaller.
  void grow(const QueueStatus& needed) {
    if (needed.owned > 0 || (needed.slots > max_slots && plan_.can_refine(map_.box))) {
      ++plan_.refinement;
      return;
    }
    require(needed.slots <= max_slots, needed.slots,
            " particles are within the cutoff of one tile of the box, and the limit is ", max_slots,
            ": shorten the cutoff, or shrink a box that is nearly all empty");
    // The margins keep a slowly changing system from overflowing again at once.
    capacity_.sources = std::max(capacity_.sources, needed.sources + needed.sources / 16);
    capacity_.slots = std::max(
        capacity_.slots, static_cast<int>(std::min<Index>(max_slots, needed.slots * 33 / 32)));
    capacity_.neighbours = std::max(capacity_.neighbours, needed.neighbours);
  }

  /// Calls job(tile, staged, index) for each particle; see traverse.hpp. `box_scale` is null, or
  /// points on the device to the factors by which the box has been stretched since the build.
  template <class Job>
  void traverse(std::string_view label, const LaunchGuard& guard, const Rows<double>& positions,
                const Vector3* box_scale, const Job& job) const {
    const auto mean_owned = static_cast<int>(plan_.effective_particles() /
                                             static_cast<double>(product(map_.grid.tiles)));
    Traversal traversal{map_, positions, guard, capacity_, held_.count, mean_owned, ghosts()};
    traversal.map.box_scale = box_scale;
    traverse_tiles(space_, label, traversal, job, workspace_);
  }

 private:
  Ghosts ghosts() const {
    return {held_.count > held_.owned ? order() : nullptr, static_cast<int>(held_.owned)};
  }

  /// Grows the buffers to the present capacities, and points the map and the lists at them.
  void reserve_all(Index rows) {
    const auto reserved = [&](auto& buffer, Index count) {
      const Index more = count - static_cast<Index>(buffer.size());
      if (more > 0)
        require_memory(space_, "the lists of neighbours",
                       static_cast<double>(more) * sizeof(*buffer.data()));
      return reserve(space_, buffer, "ergodyn::neighbours", count);
    };
    map_.row_starts = reserved(row_starts_, rows + 1);
    map_.sources = reserved(sources_, capacity_.sources);
    map_.cell_slots = reserved(cell_slots_, rows * (map_.grid.staged_cells(0) + 1));
    map_.own_slots = reserved(own_slots_, held_.capacity);
    if (!plan_.keeps_lists) return;
    lists_.lanes = is_cpu<Space> ? 1 : 32;
    lists_.capacity = capacity_.neighbours / group_size;
    lists_.groups =
        reserved(groups_, ceil_div(held_.capacity, lists_.lanes) * lists_.lanes * lists_.capacity);
    lists_.lengths = reserved(lengths_, held_.capacity);
  }

  Space space_;
  TilingPlan plan_;
  HeldParticles held_{plan_.particles, plan_.particles, plan_.particles};
  Capacity capacity_;
  TileMap map_{};
  SlotLists lists_{};
  Buckets<Space> buckets_;
  Buffer<Index, Space> row_starts_;
  Buffer<SlotSource, Space> sources_;
  Buffer<Slot, Space> cell_slots_;
  Buffer<Slot, Space> own_slots_;
  Buffer<SlotGroup, Space> groups_;
  Buffer<Slot, Space> lengths_;
  mutable Workspace<Space> workspace_;
};

}  // namespace ergodyn::detail::neighbours

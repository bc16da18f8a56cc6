// The tiles of a box, with their buffers. Building them does not wait for the instance: if
// something does not fit, the gate closes, and the owner calls `grow` and builds them again.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/primitives/buckets.hpp>
#include <ergodyn/primitives/detail/neighbours/launch.hpp>
#include <ergodyn/primitives/detail/neighbours/link.hpp>
#include <ergodyn/primitives/detail/neighbours/lists.hpp>
#include <ergodyn/primitives/detail/neighbours/plan.hpp>

namespace ergodyn::detail::neighbours {

struct CellOf {
  Rows<double> positions;
  PeriodicBox box;
  Grid grid;
  KOKKOS_FUNCTION Index operator()(Index i) const {
    return grid.cell_of(box.fractional(positions[i]));
  }
};

template <class Space>
class Tiles {
 public:
  Tiles(const Space& space, const Plan& plan) : space_(space), plan_(plan) {}

  const Plan& plan() const { return plan_; }
  void refine_to(int refinement) { plan_.refinement = refinement; }
  const Lists& lists() const { return lists_; }
  /// The particle at each place, in the order of the cells.
  const int* order() const { return buckets_.order().data(); }

  /// The first half of a build. The positions are inside the box.
  template <class KeyOf>
  void sort(const PeriodicBox& box, const Rows<double>& positions, const KeyOf& key_of) {
    map_.box = box;
    map_.grid = plan_.grid(box);
    buckets_.sort(space_, "ergodyn::neighbours::sort", plan_.particles, map_.grid.cell_count(),
                  CellOf{positions, box, map_.grid}, key_of);
  }

  /// The second half, which takes this ticket and the next. `moved` says whether the particles have
  /// been put in order since the first.
  void link(Gate gate, const Rows<double>& positions, const std::uint8_t* types, bool moved) {
    const Grid& grid = map_.grid;
    const Index rows = product(grid.tiles) * grid.rows();
    const Room usual = plan_.usual_room(map_.box, grid);
    if (room_.slots == 0) room_ = usual;
    room_.own = usual.own;
    reserve_all(rows);
    const double radius = plan_.search_radius(map_.box, grid);
    map_.search = search_in(map_.box, grid, radius);

    const char* const label = "ergodyn::neighbours::link";
    for_each_in_grains(space_, label, rows + 1, 64, RowCount{map_, row_starts_.data()});
    exclusive_scan(space_, label, Elements<Index>{row_starts_.data()},
                   Kokkos::subview(row_starts_, std::pair<Index, Index>(0, rows + 1)), workspace_);
    const int pieces = is_cpu<Space> ? 1 : (grid.staged(0) + 1) / 2;
    for_each_in_grains(space_, label, rows * pieces, 16,
                       Link{map_, gate, room_, moved ? nullptr : order(), types, pieces});
    ++gate.ticket;
    if (plan_.keeps_lists)
      sweep("ergodyn::neighbours::list", gate, positions, nullptr,
            MakeLists{lists_, gate, static_cast<float>(radius * radius)});
  }

  /// Makes room for what did not fit. Throws an InputError if there can be none.
  void grow(const Signals& needs) {
    if (needs.own > 0 || (needs.staged > most_slots && plan_.can_refine(map_.box))) {
      ++plan_.refinement;
      return;
    }
    require(needs.staged <= most_slots, needs.staged,
            " particles are within reach of one part of the box, and at most ", most_slots,
            " may be: shorten the cutoff, or shrink a box that is nearly all empty");
    // A little more than is needed, so that a slow change does not come back here at once.
    room_.sources = std::max(room_.sources, needs.sources + needs.sources / 16);
    room_.slots = std::max(room_.slots,
                           static_cast<int>(std::min<Index>(most_slots, needs.staged * 33 / 32)));
    room_.neighbours = std::max(room_.neighbours, needs.neighbours);
  }

  /// Calls job(tile, spots, place) for each particle. The box may have grown since the build.
  template <class Job>
  void sweep(std::string_view label, const Gate& gate, const Rows<double>& positions,
             const double* growth, const Job& job) const {
    const auto usual_own =
        static_cast<int>(plan_.effective() / static_cast<double>(product(map_.grid.tiles)));
    Sweep sweep{map_, positions, gate, room_, plan_.particles, usual_own};
    sweep.map.growth = growth;
    launch(space_, label, sweep, job, workspace_);
  }

 private:
  void reserve_all(Index rows) {
    const auto reserved = [&](auto& buffer, Index count) {
      const Index more = count - static_cast<Index>(buffer.size());
      if (more > 0)
        require_memory(space_, "the lists of neighbours",
                       static_cast<double>(more) * sizeof(*buffer.data()));
      return reserve(space_, buffer, "ergodyn::neighbours", count);
    };
    map_.cell_starts = buckets_.starts().data();
    map_.row_starts = reserved(row_starts_, rows + 1);
    map_.sources = reserved(sources_, room_.sources);
    map_.cell_slots = reserved(cell_slots_, rows * (map_.grid.staged(0) + 1));
    map_.own_slots = reserved(own_slots_, plan_.particles);
    if (!plan_.keeps_lists) return;
    lists_.lanes = is_cpu<Space> ? 1 : 32;
    lists_.room = room_.neighbours / group_size;
    lists_.groups =
        reserved(groups_, ceil_div(plan_.particles, lists_.lanes) * lists_.lanes * lists_.room);
    lists_.lengths = reserved(lengths_, plan_.particles);
  }

  Space space_;
  Plan plan_;
  Room room_;
  TileMap map_{};
  Lists lists_{};
  Buckets<Space> buckets_;
  Buffer<Index, Space> row_starts_;
  Buffer<Source, Space> sources_;
  Buffer<Slot, Space> cell_slots_;
  Buffer<Slot, Space> own_slots_;
  Buffer<Group, Space> groups_;
  Buffer<Slot, Space> lengths_;
  mutable Workspace<Space> workspace_;
};

}  // namespace ergodyn::detail::neighbours

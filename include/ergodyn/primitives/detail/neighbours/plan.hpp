// The sizes of the tiles and of their buffers. The grid decides the order of every sum, so it
// depends on nothing but what is here and the box: not on the threads, nor on the GPU.
#pragma once

#include <ergodyn/primitives/detail/neighbours/lists.hpp>
#include <ergodyn/primitives/detail/neighbours/sweep.hpp>

namespace ergodyn::detail::neighbours {

/// Larger tiles stage fewer particles twice. On a GPU, each of a hundred or so multiprocessors
/// should get one, and have room for two.
template <class Space>
int usual_tile(Index particles) {
  return is_cpu<Space> ? 2048 : static_cast<int>(std::clamp<Index>(particles / 125, 64, 448));
}

struct Plan {
  Index particles;
  double radius;  ///< the cutoff and the skin
  bool keeps_lists;
  int tile;            ///< the particles that one should have
  int refinement = 0;  ///< the density where they gather is taken as 2^refinement times the mean

  double effective() const { return std::ldexp(static_cast<double>(particles), refinement); }
  Grid grid(const PeriodicBox& box) const { return plan_grid(box, radius, effective(), tile); }

  /// Whether smaller tiles are to be had, without cells that outweigh the particles.
  bool can_refine(const PeriodicBox& box) const {
    const double most = std::max(0x1p21, std::min(0x1p28, 32.0 * static_cast<double>(particles)));
    return 2 * effective() <= most &&
           product(plan_grid(box, radius, most, tile).tiles) > product(grid(box).tiles);
  }

  /// The radius, with room for a search in float across a tile.
  double search_radius(const PeriodicBox& box, const Grid& grid) const {
    double across = 0;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      Vector3 edges{};
      edges[axis] = 1.0 * grid.staged(axis) / grid.cells(axis);
      across += math::sqrt(squared(box.span(edges)));
    }
    return with_rounding(radius, box) + across * 0x1p-20;
  }

  /// For an even fluid.
  Room usual_room(const PeriodicBox& box, const Grid& grid) const {
    const auto count = static_cast<double>(particles);
    double sources = count;
    for (int axis = 0; axis < 3; ++axis) sources *= 1.0 * grid.staged(axis) / grid.own[axis];
    const double slots = sources / static_cast<double>(product(grid.tiles));
    const double ball = math::pi * radius * radius * (box.dimensions == 3 ? radius * 4 / 3 : 1);
    const double near = std::min<double>(count / box.volume() * ball, most_slots);
    return {static_cast<Index>(std::min(sources * 1.02, count * most_slots)) + 64,
            static_cast<int>(std::min<double>(slots * 1.04 + 64, most_slots)),
            can_refine(box) ? 3 * tile : std::numeric_limits<int>::max(),
            keeps_lists
                ? (static_cast<int>(near + 1.7 * std::sqrt(near)) / group_size + 1) * group_size
                : 0};
  }

  /// An estimate for an even fluid. Throws an InputError if its tiles cannot be staged.
  double bytes(const PeriodicBox& box) const {
    const Grid cells = grid(box);
    const Room room = usual_room(box, cells);
    require(room.neighbours < most_slots / 4 && static_cast<double>(particles) / box.volume() *
                                                        std::pow(2 * radius, box.dimensions) <
                                                    most_slots / 2.0,
            "the cutoff and the skin, ", radius,
            ", are too long at this density: a particle may have about ", most_slots / 4,
            " neighbours");
    const auto rows = static_cast<double>(product(cells.tiles)) * cells.rows();
    return static_cast<double>(particles) * (20 + 2 * room.neighbours) +
           8 * static_cast<double>(room.sources) + 4 * static_cast<double>(cells.cell_count()) +
           rows * (10 + 2 * cells.staged(0));
  }
};

inline Search search_in(const PeriodicBox& box, const Grid& grid, double radius) {
  const auto cells_in = [&](int axis, const Vector3& d) {
    return static_cast<float>(box.edges_in(d)[axis] * grid.cells(axis));
  };
  Search search{{cells_in(0, {1, 0, 0}), cells_in(1, {0, 1, 0}), cells_in(2, {0, 0, 1})},
                {cells_in(0, {0, 1, 0}), cells_in(0, {0, 0, 1}), cells_in(1, {0, 0, 1})},
                {},
                {},
                {1.0 / grid.tiles[0], 1.0 / grid.tiles[1], 1.0 / grid.tiles[2]}};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    search.radius[axis] = static_cast<float>(radius * grid.cells(axis) / box.width(axis));
    if (axis > 0 && !box.tilted()) search.per_gap[axis - 1] = 1 / search.radius[axis];
  }
  return search;
}

}  // namespace ergodyn::detail::neighbours

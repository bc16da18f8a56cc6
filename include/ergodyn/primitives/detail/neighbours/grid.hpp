// The two-level grid of the neighbour search: a periodic box is divided into tiles, and each tile
// into cells.
//
// A tile owns the few hundred particles in its cells. Before their pairs are visited, a kernel
// stages the tile: it copies those particles, and the particles of a halo of cells around the tile,
// into fast memory, each already shifted to the right periodic image. A pair then needs no
// minimum-image convention, a neighbour is a 16-bit index into the staged particles, and a box
// thinner than the cutoff is no special case. tiled_cell_list.hpp is the entry point of this
// folder.
#pragma once

#include <ergodyn/core/periodic_box.hpp>

#include <algorithm>
#include <array>

namespace ergodyn::detail::neighbours {

/// Counts or coordinates along x, y and z.
using Int3 = Array<int, 3>;

KOKKOS_FORCEINLINE_FUNCTION Index product(const Int3& sides) {
  return Index{sides[0]} * sides[1] * sides[2];
}

/// The numbers of tiles and cells along each edge of the box. Cells are numbered tile by tile, so
/// the particles of a tile are contiguous once they are sorted by cell. x varies fastest, among the
/// tiles and within a tile.
struct Grid {
  Int3 tiles{1, 1, 1};           ///< tiles in the box
  Int3 cells_per_tile{1, 1, 1};  ///< cells that a tile owns
  Int3 halo{};                   ///< further cells that a tile stages on each side

  /// The cells of the whole box along an axis.
  KOKKOS_FORCEINLINE_FUNCTION int cells(int axis) const {
    return tiles[axis] * cells_per_tile[axis];
  }
  /// The cells of a tile and its halo along an axis.
  KOKKOS_FORCEINLINE_FUNCTION int staged_cells(int axis) const {
    return cells_per_tile[axis] + 2 * halo[axis];
  }
  /// The rows of cells that a tile stages. A row runs along x.
  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return staged_cells(1) * staged_cells(2); }
  KOKKOS_FORCEINLINE_FUNCTION Index cell_count() const {
    return product(tiles) * product(cells_per_tile);
  }

  /// The coordinates of the tile with the given number.
  KOKKOS_FORCEINLINE_FUNCTION Int3 tile_at(int tile) const {
    return {tile % tiles[0], tile / tiles[0] % tiles[1], tile / tiles[0] / tiles[1]};
  }

  /// The number of the cell with the given coordinates in the whole box.
  KOKKOS_FORCEINLINE_FUNCTION int number_of(const Int3& cell) const {
    int tile = 0;
    int cell_in_tile = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = 2; axis >= 0; --axis) {
      tile = tile * tiles[axis] + cell[axis] / cells_per_tile[axis];
      cell_in_tile = cell_in_tile * cells_per_tile[axis] + cell[axis] % cells_per_tile[axis];
    }
    return tile * static_cast<int>(product(cells_per_tile)) + cell_in_tile;
  }

  /// The number of the cell that holds a point, given in fractional coordinates. A point outside
  /// the box belongs to the nearest cell.
  KOKKOS_FORCEINLINE_FUNCTION int cell_of(const Vector3& fractional) const {
    Int3 cell{};
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      const double coordinate = math::max(0.0, fractional[axis] * cells(axis));
      cell[axis] = static_cast<int>(math::min<double>(coordinate, cells(axis) - 1));
    }
    return number_of(cell);
  }
};

/// The most periodic images on each side that a halo may span. SlotSource stores an image in 8
/// bits.
inline constexpr int max_box_images = 100;

/// The most cells before they are halved along x. It keeps a cell's number within an int.
inline constexpr double max_cubic_cells = 0x1p28;

/// Enlarges a search radius to cover the rounding errors in a position and in the choice of its
/// cell.
inline double padded_radius(double radius, const PeriodicBox& box) {
  return radius * (1 + 1e-9) +
         1e-14 * (math::sqrt(squared(box.origin)) + math::sqrt(squared(box.lengths)) +
                  math::sqrt(squared(box.tilts)));
}

/// Chooses the grid for evenly spread particles. Cells are half the search radius wide, and a
/// quarter of it along x, unless that would make more cells than particles. Throws an InputError if
/// the box is too thin for the radius.
inline Grid plan_grid(const PeriodicBox& box, double radius, double particles,
                      double particles_per_tile) {
  radius = padded_radius(radius, box);
  std::array<int, 3> axes{0, 1, 2};
  std::stable_sort(axes.begin(), axes.begin() + box.dimensions,
                   [&](int a, int b) { return box.width(a) < box.width(b); });
  // Divides the box into about `pieces` near-cubic parts, at most max_along(axis) along each axis.
  // Thin axes go first, so that the other axes can make up for them.
  const auto divide_box = [&](double pieces, const auto& max_along) {
    Int3 counts{1, 1, 1};
    double volume = 1;
    for (int axis = 0; axis < box.dimensions; ++axis) volume *= box.width(axis);
    for (int k = 0; k < box.dimensions; ++k) {
      const int axis = axes[to_size(k)];
      const double side = std::pow(volume / pieces, 1.0 / (box.dimensions - k));
      counts[axis] = static_cast<int>(
          std::max(1.0, std::min(std::round(box.width(axis) / side), max_along(axis))));
      pieces /= counts[axis];
      volume /= box.width(axis);
    }
    return counts;
  };
  // Just over half a radius, so that rounding cannot widen the halo from two cells to three.
  const auto half_radii = [&](int axis) {
    return std::min(box.width(axis) / (0.500001 * radius), 1e9);
  };
  const Int3 finest = divide_box(std::clamp(particles, 1.0, max_cubic_cells), half_radii);

  Grid grid{
      divide_box(particles / particles_per_tile, [&](int axis) { return 1.0 * finest[axis]; })};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    require(radius < (max_box_images - 1) * box.width(axis), "the box is ",
            rounded(box.width(axis), 4), " wide along ", "xyz"[axis],
            "; the cutoff and the skin may be at most ", max_box_images - 1, " times that");
    const double cells = std::min<double>(half_radii(axis), finest[axis] + 1) * (axis == 0 ? 2 : 1);
    grid.cells_per_tile[axis] = std::max(1, static_cast<int>(cells / grid.tiles[axis]));
    grid.halo[axis] = static_cast<int>(std::ceil(radius * grid.cells(axis) / box.width(axis)));
  }
  return grid;
}

/// The most box lengths that a particle may lie from the box. Its image flags then fit an int.
inline constexpr double max_image = 1e9;

/// Whether a result of PeriodicBox::fractional is within max_image along each axis. NaN is not.
KOKKOS_FORCEINLINE_FUNCTION bool image_in_range(const Vector3& image) {
  return math::abs(image[0]) <= max_image && math::abs(image[1]) <= max_image &&
         math::abs(image[2]) <= max_image;
}

}  // namespace ergodyn::detail::neighbours

// A periodic box cut into tiles, and each tile into cells.
//
// A tile is a few hundred particles. Before their pairs are visited, they and all that they can
// reach are staged in fast memory, already moved to the right periodic image. So a pair costs no
// minimum image, a neighbour is a 16-bit slot, and a thin box is no special case.
#pragma once

#include <ergodyn/core/periodic_box.hpp>

#include <algorithm>
#include <array>

namespace ergodyn::detail::neighbours {

using Triple = Array<int, 3>;

KOKKOS_FORCEINLINE_FUNCTION Index product(const Triple& sides) {
  return Index{sides[0]} * sides[1] * sides[2];
}

/// Cells are numbered tile by tile, with x varying fastest in both.
struct Grid {
  Triple tiles{1, 1, 1};
  Triple own{1, 1, 1};  ///< a tile's cells
  Triple reach{};       ///< the further cells on each side that it stages

  KOKKOS_FORCEINLINE_FUNCTION int cells(int axis) const { return tiles[axis] * own[axis]; }
  KOKKOS_FORCEINLINE_FUNCTION int staged(int axis) const { return own[axis] + 2 * reach[axis]; }
  /// A tile's staged rows of cells along x.
  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return staged(1) * staged(2); }
  KOKKOS_FORCEINLINE_FUNCTION Index cell_count() const { return product(tiles) * product(own); }

  KOKKOS_FORCEINLINE_FUNCTION Triple tile_at(int tile) const {
    return {tile % tiles[0], tile / tiles[0] % tiles[1], tile / tiles[0] / tiles[1]};
  }

  /// The number of the cell at that place in the whole grid.
  KOKKOS_FORCEINLINE_FUNCTION int number_of(const Triple& cell) const {
    int tile = 0;
    int within = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = 2; axis >= 0; --axis) {
      tile = tile * tiles[axis] + cell[axis] / own[axis];
      within = within * own[axis] + cell[axis] % own[axis];
    }
    return tile * static_cast<int>(product(own)) + within;
  }

  /// The cell of a point that is in the box, or outside by a rounding error.
  KOKKOS_FORCEINLINE_FUNCTION int cell_of(const Vector3& fractional) const {
    Triple cell{};
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      const double place = math::max(0.0, fractional[axis] * cells(axis));
      cell[axis] = static_cast<int>(math::min<double>(place, cells(axis) - 1));
    }
    return number_of(cell);
  }
};

/// The most images of the box on each side that a particle may reach.
inline constexpr int most_images = 100;

/// A radius with room for the rounding of a position, and of the choice of its cell.
inline double with_rounding(double radius, const PeriodicBox& box) {
  return radius * (1 + 1e-9) +
         1e-14 * (math::sqrt(squared(box.origin)) + math::sqrt(squared(box.lengths)) +
                  math::sqrt(squared(box.tilts)));
}

/// The grid for `particles` spread evenly, with about `each` in a tile. Cells are half the radius
/// across, and a quarter along x, unless that would leave most of them empty.
inline Grid plan_grid(const PeriodicBox& box, double radius, double particles, double each) {
  radius = with_rounding(radius, box);
  std::array<int, 3> axes{0, 1, 2};
  std::stable_sort(axes.begin(), axes.begin() + box.dimensions,
                   [&](int a, int b) { return box.width(a) < box.width(b); });
  // Thin axes go first, and what they cannot take passes to the others.
  const auto cut = [&](double pieces, const auto& most_along) {
    Triple counts{1, 1, 1};
    double volume = 1;
    for (int axis = 0; axis < box.dimensions; ++axis) volume *= box.width(axis);
    for (int k = 0; k < box.dimensions; ++k) {
      const int axis = axes[to_size(k)];
      const double side = std::pow(volume / pieces, 1.0 / (box.dimensions - k));
      counts[axis] = static_cast<int>(
          std::max(1.0, std::min(std::round(box.width(axis) / side), most_along(axis))));
      pieces /= counts[axis];
      volume /= box.width(axis);
    }
    return counts;
  };
  const auto half_radii = [&](int axis) {
    return std::min(box.width(axis) / (0.500001 * radius), 1e9);
  };
  const Triple finest = cut(std::clamp(particles, 1.0, 0x1p28), half_radii);

  Grid grid{cut(particles / each, [&](int axis) { return 1.0 * finest[axis]; })};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    require(radius < (most_images - 1) * box.width(axis), "the box is ",
            rounded(box.width(axis), 4), " wide along ", "xyz"[axis],
            "; the cutoff and the skin may be at most ", most_images - 1, " times that");
    const double cells = std::min<double>(half_radii(axis), finest[axis] + 1) * (axis == 0 ? 2 : 1);
    grid.own[axis] = std::max(1, static_cast<int>(cells / grid.tiles[axis]));
    grid.reach[axis] = static_cast<int>(std::ceil(radius * grid.cells(axis) / box.width(axis)));
  }
  return grid;
}

}  // namespace ergodyn::detail::neighbours

// The geometry of one uniform grid: the only one, or the fine or the coarse.
//
// Normal stresses are at the nodes. vx, vy and vz are half a cell on along their own axis, and a
// shear stress along both of its axes.
#pragma once

#include <ergodyn/core/box.hpp>
#include <ergodyn/models/seismic/parameters.hpp>

#include <vector>

namespace ergodyn::detail::seismic {

/// The outermost cells, which stay at rest.
inline constexpr int rim = 2;
inline constexpr int coarsening = 3;

enum Component : int {
  vx,
  vy,
  vz,
  xx,
  yy,
  zz,
  xy,
  xz,
  yz,
  // Means over the half cells below and above vz.
  density,
  s_compliance,  ///< 1/μ
  p_compliance,  ///< 1/(λ + 2μ)
  s_loss,        ///< each over its Q
  p_loss,
  memory,  ///< six for each mechanism
};

KOKKOS_FORCEINLINE_FUNCTION constexpr int stress_of(int i, int j) {
  return i == j ? xx + i : xy + i + j - 1;
}

/// Whether a velocity or stress lies between the nodes along that axis.
KOKKOS_FORCEINLINE_FUNCTION constexpr bool staggered(int component, int axis) {
  return component <= vz ? component == axis : component >= xy && component - xy != 2 - axis;
}

enum class End { open, surface, seam };

struct Mesh {
  Coordinates cells;
  Vector3 origin;  ///< of node (0, 0, 0)
  Vector3 spacing;
  End top;
  End bottom;

  double place(int axis, double index) const { return origin[axis] + index * spacing[axis]; }

  /// The frequency at which a wave of that speed is five cells long.
  double carried(double speed) const { return speed / (5 * std::max(spacing[0], spacing[2])); }

  /// The cells that move.
  Box active() const {
    const int first = top == End::open ? rim : 0;
    return {{rim, rim, first, 0},
            {cells[0] - 2 * rim, cells[1] - 2 * rim,
             cells[2] - first - (bottom == End::open ? rim : 0), 1}};
  }

  /// The share of a cell's volume that a plane has in the energy. See vertical.hpp.
  double weight(int z, bool half) const {
    constexpr double of_nodes[] = {7.0 / 18, 9.0 / 8, 1, 71.0 / 72};
    constexpr double of_halves[] = {13.0 / 12, 7.0 / 8, 25.0 / 24, 1};
    const int up = cells[2] - (half ? 2 : 1) - z;
    const int row = top != End::open && z < 4 ? z : (bottom != End::open && up >= 0 ? up : 4);
    if (bottom == End::seam && up == 0 && !half)
      return (1 + coarsening) * of_nodes[0];  // with the coarse grid's
    return row >= 4 ? 1 : (half ? of_halves : of_nodes)[row];
  }
};

/// The fine one first. Coarse node i is fine node 3i + 1, and so the points between them meet too.
inline std::vector<Mesh> plan_meshes(const SeismicParameters& given) {
  const int ratio = given.coarse_below ? coarsening : 1;
  const int pad = rim + given.absorber_width();
  const auto cells_in = [](double length, double h) {
    return static_cast<int>(std::ceil(length / h - 1e-9));
  };
  const End top = given.free_surface ? End::surface : End::open;

  Mesh deep{{1, 1, 1, 1},
            given.origin,
            {ratio * given.spacing, ratio * given.spacing, ratio * given.hz()},
            top,
            End::open};
  for (int axis = 0; axis < 2; ++axis) {
    deep.cells[axis] = cells_in(given.size[axis], deep.spacing[axis]) + 1 + 2 * pad;
    deep.origin[axis] -= pad * deep.spacing[axis];
  }
  const int above = given.free_surface ? 0 : rim + ratio * given.absorber_width();
  deep.origin[2] -= above * given.hz();
  std::vector<Mesh> meshes;
  if (given.coarse_below) {
    const int seam = above + cells_in(*given.coarse_below - given.origin[2], given.hz());
    meshes.push_back(
        {{ratio * deep.cells[0], ratio * deep.cells[1], seam + 1, 1},
         {deep.origin[0] - given.spacing, deep.origin[1] - given.spacing, deep.origin[2]},
         {given.spacing, given.spacing, given.hz()},
         top,
         End::seam});
    deep.origin[2] += seam * given.hz();
    deep.top = End::seam;
  }
  deep.cells[2] =
      cells_in(given.origin[2] + given.size[2] - deep.origin[2], deep.spacing[2]) + 1 + pad;
  meshes.push_back(deep);
  return meshes;
}

}  // namespace ergodyn::detail::seismic

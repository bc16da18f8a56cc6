// Differences along z, in the interior and in the four planes at a surface or a seam.
//
// Those planes take the summation-by-parts operators of Gao, Del Rey Fernández, Carpenter and
// Keyes, "SBP-SAT finite difference discretization of acoustic wave equations on staggered
// block-wise uniform grids". The difference to the nodes is then minus the transpose of that from
// them, so the scheme conserves an energy, and is reciprocal.
#pragma once

#include <ergodyn/engines/stencil/grid_view.hpp>
#include <ergodyn/models/seismic/detail/mesh.hpp>

namespace ergodyn::detail::seismic {

/// Of fourth order, times dt.
template <class Real>
struct Difference {
  Real near;
  Real far;

  Difference(double dt, double h)
      : near(static_cast<Real>(9 * dt / (8 * h))), far(static_cast<Real>(-dt / (24 * h))) {}

  /// From the nodes to the point after this one, or else from those points to this node.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Cell& at, int component, int axis) const {
    Real f[4];
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 4; ++k) {
      const int d = k - (staggered(component, axis) ? 2 : 1);
      f[k] = at(component, axis == 0 ? d : 0, axis == 1 ? d : 0, axis == 2 ? d : 0);
    }
    return math::fma(near, f[2] - f[1], far * (f[3] - f[0]));
  }
};

template <class Real>
struct Interior {
  static constexpr bool at_end = false;
  Difference<Real> difference;

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Cell& at, int component) const {
    return difference(at, component, 2);
  }
};

/// From the first six planes of nodes at an end to the first five between them.
inline constexpr double end_difference[5][6] = {{-79.0 / 78, 27.0 / 26, -1.0 / 26, 1.0 / 78},
                                                {2.0 / 21, -9.0 / 7, 9.0 / 7, -2.0 / 21},
                                                {1.0 / 75, 0, -27.0 / 25, 83.0 / 75, -1.0 / 25},
                                                {0, 0, 1.0 / 24, -9.0 / 8, 9.0 / 8, -1.0 / 24},
                                                {0, 0, 0, 1.0 / 24, -9.0 / 8, 9.0 / 8}};

template <class Real>
struct EndPlanes {
  static constexpr bool at_end = true;
  static constexpr int planes = 4;
  static constexpr int reach = 6;

  int first;       ///< of its planes
  int first_read;  ///< and of those that they read
  Real weights[2][planes][reach] = {};

  EndPlanes(const Mesh& mesh, bool top, double dt)
      : first(top ? 0 : mesh.cells[2] - planes), first_read(top ? 0 : mesh.cells[2] - reach) {
    const double scale = (top ? dt : -dt) / mesh.spacing[2];
    // Both are counted from the end.
    for (int half = 0; half < 5; ++half) {
      // Below a seam, the first plane of nodes is the fine grid's.
      for (int node = top && mesh.top == End::seam ? 1 : 0; node < reach; ++node) {
        const int half_plane = top ? half : mesh.cells[2] - 2 - half;
        const int node_plane = top ? node : mesh.cells[2] - 1 - node;
        const double entry = scale * end_difference[half][node];
        set(true, half_plane, node_plane, entry);
        set(false, node_plane, half_plane,
            -entry * mesh.weight(half_plane, true) / mesh.weight(node_plane, false));
      }
    }
  }

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Cell& at, int component) const {
    Real sum = 0;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < reach; ++k)
      sum = math::fma(weights[staggered(component, 2) ? 0 : 1][at.z - first][k],
                      at(component, 0, 0, first_read + k - at.z), sum);
    return sum;
  }

 private:
  void set(bool from_nodes, int to, int from, double weight) {
    if (to >= first && to < first + planes)
      weights[from_nodes ? 1 : 0][to - first][from - first_read] = static_cast<Real>(weight);
  }
};

}  // namespace ergodyn::detail::seismic

// The seismic model's staggered finite differences: the usual fourth-order one, and one-sided ones
// along z in the four planes next to a free surface or the grid interface. All are multiplied by
// the time step. mesh.hpp defines nodes and half points.
//
// The one-sided differences are the summation-by-parts operators of Gao, Del Rey Fernández,
// Carpenter and Keyes, "SBP-SAT finite difference discretization of acoustic wave equations on
// staggered block-wise uniform grids". With the weights of Mesh::weight, the difference onto the
// nodes is minus the adjoint of the difference onto the half points. The scheme therefore conserves
// a discrete energy, and is reciprocal.
#pragma once

#include <ergodyn/engines/stencil/grid.hpp>
#include <ergodyn/models/seismic/detail/mesh.hpp>

namespace ergodyn::detail::seismic {

/// The Lagrange weight of point k among the points 0 to `count` − 1, for interpolation at
/// `position`.
inline double lagrange(int k, int count, double position) {
  double weight = 1;
  for (int other = 0; other < count; ++other)
    weight *= other == k ? 1 : (position - other) / (k - other);
  return weight;
}

/// dt times the fourth-order staggered derivative, for the spacing h.
template <class Real>
struct Difference {
  Real inner;  ///< weight of the two nearest points
  Real outer;  ///< weight of the next two

  Difference(double dt, double h)
      : inner(static_cast<Real>(9 * dt / (8 * h))), outer(static_cast<Real>(-dt / (24 * h))) {}

  /// Differentiates a component along `axis`. If the component lies on nodes, the result is at the
  /// cell's half point, and otherwise at its node.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Cell& at, int component, int axis) const {
    Real f[4];
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 4; ++k) {
      const int d = k - (staggered(component, axis) ? 2 : 1);
      f[k] = at(component, axis == 0 ? d : 0, axis == 1 ? d : 0, axis == 2 ? d : 0);
    }
    return of(f);
  }

  /// The derivative in the middle of four consecutive values.
  KOKKOS_FORCEINLINE_FUNCTION Real of(const Real (&f)[4]) const {
    return math::fma(inner, f[2] - f[1], outer * (f[3] - f[0]));
  }
};

/// The z difference of the interior planes. It has the same interface as BoundaryDifference.
template <class Real>
struct InteriorDifference {
  static constexpr bool at_boundary = false;
  Difference<Real> difference;

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Cell& at, int component) const {
    return difference(at, component, 2);
  }
};

/// The summation-by-parts difference for unit spacing. Row i gives the derivative at half point i
/// from the first six nodes, both counted from the boundary.
inline constexpr double boundary_difference[5][6] = {
    {-79.0 / 78, 27.0 / 26, -1.0 / 26, 1.0 / 78},
    {2.0 / 21, -9.0 / 7, 9.0 / 7, -2.0 / 21},
    {1.0 / 75, 0, -27.0 / 25, 83.0 / 75, -1.0 / 25},
    {0, 0, 1.0 / 24, -9.0 / 8, 9.0 / 8, -1.0 / 24},
    {0, 0, 0, 1.0 / 24, -9.0 / 8, 9.0 / 8}};

/// The z difference of the four planes at the top or the bottom of a mesh.
template <class Real>
struct BoundaryDifference {
  static constexpr bool at_boundary = true;
  static constexpr int planes = 4;
  static constexpr int reach = 6;  ///< planes that those four read

  int first;       ///< z of the first plane that is differentiated
  int first_read;  ///< z of the first plane that is read
  /// Indexed by whether the component lies on nodes, by the result's plane and by the plane read.
  Real weights[2][planes][reach] = {};

  BoundaryDifference(const Mesh& mesh, bool top, double dt)
      : first(top ? 0 : mesh.cells[2] - planes), first_read(top ? 0 : mesh.cells[2] - reach) {
    const double scale = (top ? dt : -dt) / mesh.spacing[2];
    // `half` and `node` count from the boundary.
    for (int half = 0; half < 5; ++half) {
      // The coarse mesh leaves out its first plane of nodes, which the fine mesh holds.
      for (int node = top && mesh.top == Boundary::grid_interface ? 1 : 0; node < reach; ++node) {
        const int half_plane = top ? half : mesh.cells[2] - 2 - half;
        const int node_plane = top ? node : mesh.cells[2] - 1 - node;
        const double entry = scale * boundary_difference[half][node];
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
  /// Sets the weight of plane `from` in the derivative at plane `to`, if `to` is one of the four.
  void set(bool from_nodes, int to, int from, double weight) {
    if (to >= first && to < first + planes)
      weights[from_nodes ? 1 : 0][to - first][from - first_read] = static_cast<Real>(weight);
  }
};

}  // namespace ergodyn::detail::seismic

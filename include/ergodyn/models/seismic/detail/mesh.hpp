// The geometry of the seismic model's staggered grid, and the components stored in each cell. A
// model has one uniform Mesh, or a fine one above a coarse one.
//
// Normal stresses lie on the nodes, which have whole indices. A velocity lies half a cell further
// along its own axis, and a shear stress half a cell further along both of its axes. Such positions
// are called half points, and half point i lies between nodes i and i + 1. z points down.
#pragma once

#include <ergodyn/models/seismic/parameters.hpp>

namespace ergodyn::detail::seismic {

/// How far the differences reach. This many outermost cells of a mesh stay at rest, and a rank has
/// this many layers of ghost cells.
inline constexpr int stencil_radius = 2;
/// The ratio of the coarse mesh's spacing to the fine mesh's.
inline constexpr int coarsening = 3;

/// The first components of a cell are the wave field: three velocities and six stresses.
enum WaveComponent : int { vx, vy, vz, xx, yy, zz, xy, xz, yz };

/// The other components are the material, which is averaged over the depths between nodes z and z +
/// 1, and the memory variables. The last three entries exist only with attenuation.
enum MaterialComponent : int {
  density = yz + 1,
  s_compliance,  ///< 1/μ
  p_compliance,  ///< 1/(λ + 2μ)
  s_loss,        ///< 1/(μ Qs)
  p_loss,        ///< 1/((λ + 2μ) Qp)
  memory,        ///< the first memory variable; each relaxation mechanism has six
};

/// The component that holds the stress σij.
KOKKOS_FORCEINLINE_FUNCTION constexpr int stress_of(int i, int j) {
  return i == j ? xx + i : xy + i + j - 1;
}

/// Whether a velocity or a stress lies on half points along `axis`.
KOKKOS_FORCEINLINE_FUNCTION constexpr bool staggered(int component, int axis) {
  return component <= vz ? component == axis : component >= xy && component - xy != 2 - axis;
}

/// The component that a pass differentiates along `axis` for direction i. A time step has two
/// passes: the velocity pass differentiates the stress σ(i, axis), and the stress pass the velocity
/// i.
template <bool VelocityPass>
KOKKOS_FORCEINLINE_FUNCTION constexpr int differentiated(int i, int axis) {
  return VelocityPass ? stress_of(i, axis) : i;
}

/// The kind of a mesh's top or bottom.
enum class Boundary { absorbing, free_surface, grid_interface };

/// One uniform grid over all ranks, including its absorbing layers.
struct Mesh {
  Coordinates cells;
  Vector3 origin;  ///< position of node (0, 0, 0), in m
  Vector3 spacing;
  Boundary top;
  Boundary bottom;

  /// The coordinate, in m, of an index along an axis. The index may be fractional.
  double position(int axis, double index) const { return origin[axis] + index * spacing[axis]; }

  /// The highest frequency that the mesh resolves: that of a wave of this speed that is five cells
  /// long.
  double max_frequency(double speed) const {
    return speed / (SeismicParameters::cells_per_wavelength * std::max(spacing[0], spacing[2]));
  }

  /// The size of one horizontal plane.
  Coordinates plane() const { return {cells[0], cells[1], 1, 1}; }

  /// The cells that are updated.
  Box active() const {
    const int first = top == Boundary::absorbing ? stencil_radius : 0;
    return {{stencil_radius, stencil_radius, first, 0},
            {cells[0] - 2 * stencil_radius, cells[1] - 2 * stencil_radius,
             cells[2] - first - (bottom == Boundary::absorbing ? stencil_radius : 0), 1}};
  }

  /// The quadrature weight of plane z of the nodes or of the half points: its thickness in the
  /// discrete energy, in cells. It differs from 1 in the four planes next to a free surface or the
  /// grid interface; see differences.hpp.
  double weight(int z, bool half) const {
    constexpr double node_weights[] = {7.0 / 18, 9.0 / 8, 1, 71.0 / 72};
    constexpr double half_weights[] = {13.0 / 12, 7.0 / 8, 25.0 / 24, 1};
    const int from_bottom = cells[2] - (half ? 2 : 1) - z;
    const int row = top != Boundary::absorbing && z < 4
                        ? z
                        : (bottom != Boundary::absorbing && from_bottom >= 0 ? from_bottom : 4);
    // The plane that both meshes share also has the coarse mesh's weight.
    if (bottom == Boundary::grid_interface && from_bottom == 0 && !half)
      return (1 + coarsening) * node_weights[0];
    return row >= 4 ? 1 : (half ? half_weights : node_weights)[row];
  }
};

/// The meshes of a model, the fine one first. Along x and y, coarse node i coincides with fine node
/// 3i + 1, so the coarse half points coincide with fine ones too.
inline std::vector<Mesh> plan_meshes(const SeismicParameters& parameters) {
  const int ratio = parameters.coarse_below ? coarsening : 1;
  const int pad = stencil_radius + parameters.absorber_width();
  const auto cells_in = [](double length, double h) {
    return static_cast<int>(std::ceil(length / h - 1e-9));
  };
  const Boundary top = parameters.free_surface ? Boundary::free_surface : Boundary::absorbing;

  Mesh lowest{{1, 1, 1, 1},
              parameters.origin,
              {ratio * parameters.spacing, ratio * parameters.spacing, ratio * parameters.dz()},
              top,
              Boundary::absorbing};
  for (int axis = 0; axis < 2; ++axis) {
    lowest.cells[axis] = cells_in(parameters.size[axis], lowest.spacing[axis]) + 1 + 2 * pad;
    lowest.origin[axis] -= pad * lowest.spacing[axis];
  }
  const int above =
      parameters.free_surface ? 0 : stencil_radius + ratio * parameters.absorber_width();
  lowest.origin[2] -= above * parameters.dz();
  std::vector<Mesh> meshes;
  if (parameters.coarse_below) {
    const int interface_z =
        above + cells_in(*parameters.coarse_below - parameters.origin[2], parameters.dz());
    meshes.push_back({{ratio * lowest.cells[0], ratio * lowest.cells[1], interface_z + 1, 1},
                      {lowest.origin[0] - parameters.spacing, lowest.origin[1] - parameters.spacing,
                       lowest.origin[2]},
                      {parameters.spacing, parameters.spacing, parameters.dz()},
                      top,
                      Boundary::grid_interface});
    lowest.origin[2] += interface_z * parameters.dz();
    lowest.top = Boundary::grid_interface;
  }
  lowest.cells[2] =
      cells_in(parameters.origin[2] + parameters.size[2] - lowest.origin[2], lowest.spacing[2]) +
      1 + pad;
  meshes.push_back(lowest);
  return meshes;
}

}  // namespace ergodyn::detail::seismic

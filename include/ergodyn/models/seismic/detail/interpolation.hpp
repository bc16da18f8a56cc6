// Interpolation between the seismic model's grid and a point that need not lie on it. The weights
// are those of cubic Lagrange interpolation along each axis, over 4 × 4 × 4 points, and are
// one-sided at the top of a mesh and at a sea floor.
//
// Stations read the grid with the same weights with which sources are added to it, which makes the
// two reciprocal. mesh.hpp defines nodes and half points.
#pragma once

#include <ergodyn/models/seismic/detail/plan.hpp>

namespace ergodyn::detail::seismic {

/// Corrects horizontal velocities at a sea floor. The outer weight of the fourth-order difference
/// couples the lowest node in the water to the node on the floor, and the two drift together in the
/// ratio 27 to 1. The rock's true velocity is v_floor + sea_floor_drift × (v_floor − v_water).
inline constexpr double sea_floor_drift = 1.0 / 26;

/// The weight of plane k, where plane 1 is a sea floor, for a point `depth` cells below the floor
/// (0 to 1). It interpolates quadratically in the three planes of rock. The water's plane 0 enters
/// only through the drift correction.
inline double floor_weight(int k, bool half, double depth) {
  if (half) return k == 0 ? 0 : lagrange(k - 1, 3, depth - 0.5);
  const double weight = lagrange(std::max(k - 1, 0), 3, depth);
  return weight * (k == 0 ? -sea_floor_drift : (k == 1 ? 1 + sea_floor_drift : 1));
}

/// A point's interpolation weights along one axis. Index 0 is for components on nodes, and index 1
/// for those on half points.
template <class Real>
struct AxisWeights {
  int first[2];  ///< the first of the four grid indices
  Real weights[2][4];

  AxisWeights() = default;

  /// The weights on mesh m for the coordinate `at`. With `as_density`, each is divided by the
  /// length that its grid point stands for, which gives a discrete delta function for a source.
  /// Along z, `floor` is the result of Plan::sea_floor_plane.
  AxisWeights(const std::vector<Mesh>& meshes, std::size_t m, int axis, double at, bool as_density,
              int floor = 0)
      : first{}, weights{} {
    const Mesh& mesh = meshes[m];
    const bool below_interface = axis == 2 && meshes.size() > 1 && at > meshes[1].origin[2];
    for (int half = 0; half < 2; ++half) {
      const auto index_in = [&](const Mesh& other) {
        return (at - other.origin[axis]) / other.spacing[axis] - 0.5 * half;
      };
      const int last = mesh.cells[axis] - 4 - (axis == 2 ? half : 0);
      const bool submerged = floor > 0 && floor + 5 < mesh.cells[axis];
      const double below_floor = std::max(index_in(mesh) + 0.5 * half - floor, 0.0);
      const bool on_floor = submerged && below_floor < 1;
      const int begin = first[half] =
          on_floor ? floor - 1
                   : std::clamp(static_cast<int>(std::floor(index_in(mesh))) - 1,
                                submerged ? floor + 1 - half : 0, last);
      for (int k = 0; k < 4; ++k) {
        double weight = on_floor ? floor_weight(k, half != 0, below_floor)
                                 : lagrange(k, 4, index_in(mesh) - begin);
        // The coarse mesh's first plane of nodes is stored as the fine mesh's last.
        if (below_interface) {
          if (m == 0) weight = half == 0 && k == 3 ? lagrange(0, 4, index_in(meshes[1])) : 0;
          if (m == 1 && half == 0 && begin + k == 0) weight = 0;
        }
        const double length =
            mesh.spacing[axis] * (axis == 2 ? mesh.weight(begin + k, half != 0) : 1);
        weights[half][k] = static_cast<Real>(as_density ? weight / length : weight);
      }
    }
  }

  /// Whether the rank with the cells `owned` is the one that interpolates this point. That rank has
  /// all four grid points among its cells and ghosts.
  bool is_owned_by(const Box& owned, int axis) const {
    return first[0] + 1 >= owned.begin[axis] && first[0] + 1 < owned.begin[axis] + owned.size[axis];
  }
};

/// A point's weights along x, y and z.
template <class Real>
using PointWeights = Array<AxisWeights<Real>, 3>;

/// The weights on mesh m of the position `at`. See AxisWeights for `as_density`.
template <class Real>
PointWeights<Real> weights_at(const Plan& plan, std::size_t m, const Earth& earth,
                              const Vector3& at, bool as_density) {
  PointWeights<Real> weights;
  for (int axis = 0; axis < 3; ++axis) {
    const int floor = axis == 2 ? plan.sea_floor_plane(earth, m, at) : 0;
    weights[axis] = {plan.meshes, m, axis, at[axis], as_density, floor};
  }
  return weights;
}

/// Interpolates velocity component i.
template <class Real, class LayoutTag>
KOKKOS_FORCEINLINE_FUNCTION Real interpolated(const GridView<Real, LayoutTag>& grid, int i,
                                              const AxisWeights<Real>& along_x,
                                              const AxisWeights<Real>& along_y,
                                              const AxisWeights<Real>& along_z) {
  const int half[] = {i == 0 ? 1 : 0, i == 1 ? 1 : 0, i == 2 ? 1 : 0};
  const Real* const corner =
      &grid(i, grid.cell(along_x.first[half[0]], along_y.first[half[1]], along_z.first[half[2]]));
  Real sum = 0;
  for (int z = 0; z < 4; ++z) {
    if (along_z.weights[half[2]][z] == 0) continue;  // as at the surface
    for (int y = 0; y < 4; ++y) {
      Real line = 0;
      for (int x = 0; x < 4; ++x)
        line = math::fma(along_x.weights[half[0]][x],
                         corner[z * grid.plane + y * grid.row + x * grid.step()], line);
      sum = math::fma(along_z.weights[half[2]][z] * along_y.weights[half[1]][y], line, sum);
    }
  }
  return sum;
}

}  // namespace ergodyn::detail::seismic

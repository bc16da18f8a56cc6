// A place off the grid, as cubic weights on the 4³ points around it. Sources and stations use the
// same ones, which makes them reciprocal.
#pragma once

#include <ergodyn/engines/stencil/grid_view.hpp>
#include <ergodyn/models/seismic/detail/plan.hpp>

namespace ergodyn::detail::seismic {

/// The weight of point k of `count`, which are 1 apart, at `place` from the first.
inline double lagrange(int k, int count, double place) {
  double weight = 1;
  for (int other = 0; other < count; ++other)
    weight *= other == k ? 1 : (place - other) / (k - other);
  return weight;
}

/// The outer weight of the fourth-order difference ties the last node in the water to the node on
/// the sea floor, and the two drift together, in the ratio 27 to 1. The rock's horizontal velocity
/// is (1 + this) times the floor's, less this times the water's.
inline constexpr double floor_drift = 1.0 / 26;

/// The weight of plane k, from the one above a sea floor, for a place up to one cell below it. It
/// is quadratic in the three planes of rock.
inline double floor_weight(int k, bool half, double depth) {
  if (half) return k == 0 ? 0 : lagrange(k - 1, 3, depth - 0.5);
  const double weight = lagrange(std::max(k - 1, 0), 3, depth);
  return weight * (k == 0 ? -floor_drift : (k == 1 ? 1 + floor_drift : 1));
}

/// Along one axis, for the nodes and for the points between them.
template <class Real>
struct AxisSpread {
  int first[2];
  Real weights[2][4];

  AxisSpread() = default;

  /// The part that is on mesh m. With `as_density`, the weights are over the points' lengths.
  /// Along z, `floor` is the plane of a sea floor just above the place, or 0.
  AxisSpread(const std::vector<Mesh>& meshes, std::size_t m, int axis, double at, bool as_density,
             int floor = 0)
      : first{}, weights{} {
    const Mesh& mesh = meshes[m];
    const bool under_seam = axis == 2 && meshes.size() > 1 && at > meshes[1].origin[2];
    for (int half = 0; half < 2; ++half) {
      const auto place_in = [&](const Mesh& one) {
        return (at - one.origin[axis]) / one.spacing[axis] - 0.5 * half;
      };
      const int last = mesh.cells[axis] - 4 - (axis == 2 ? half : 0);
      const bool submerged = floor > 0 && floor + 5 < mesh.cells[axis];
      const double below_floor = std::max(place_in(mesh) + 0.5 * half - floor, 0.0);
      const bool on_floor = submerged && below_floor < 1;
      const int begin = first[half] =
          on_floor ? floor - 1
                   : std::clamp(static_cast<int>(std::floor(place_in(mesh))) - 1,
                                submerged ? floor + 1 - half : 0, last);
      for (int k = 0; k < 4; ++k) {
        double weight = on_floor ? floor_weight(k, half != 0, below_floor)
                                 : lagrange(k, 4, place_in(mesh) - begin);
        if (under_seam) {  // the fine grid holds the coarse one's first plane of nodes
          if (m == 0) weight = half == 0 && k == 3 ? lagrange(0, 4, place_in(meshes[1])) : 0;
          if (m == 1 && half == 0 && begin + k == 0) weight = 0;
        }
        const double length =
            mesh.spacing[axis] * (axis == 2 ? mesh.weight(begin + k, half != 0) : 1);
        weights[half][k] = static_cast<Real>(as_density ? weight / length : weight);
      }
    }
  }

  /// The rank that has this cell has all the points, in its cells or its ghosts.
  bool is_in(const Box& owned, int axis) const {
    return first[0] + 1 >= owned.begin[axis] && first[0] + 1 < owned.begin[axis] + owned.size[axis];
  }
};

template <class Real>
using Spread = Array<AxisSpread<Real>, 3>;

template <class Real>
Spread<Real> spread_of(const Plan& plan, std::size_t m, const Vector3& at, bool as_density) {
  Spread<Real> spread;
  for (int axis = 0; axis < 3; ++axis) {
    const int floor = axis == 2 ? plan.floor_plane(m, at) : 0;
    spread[axis] = {plan.meshes, m, axis, at[axis], as_density, floor};
  }
  return spread;
}

/// The velocity along i.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real interpolated(const GridView<Real>& grid, int i,
                                              const AxisSpread<Real>& along_x,
                                              const AxisSpread<Real>& along_y,
                                              const AxisSpread<Real>& along_z) {
  const int half[] = {i == 0 ? 1 : 0, i == 1 ? 1 : 0, i == 2 ? 1 : 0};
  const Real* const corner =
      &grid(i, grid.cell(along_x.first[half[0]], along_y.first[half[1]], along_z.first[half[2]]));
  Real sum = 0;
  for (int z = 0; z < 4; ++z) {
    if (along_z.weights[half[2]][z] == 0) continue;  // as at the surface
    for (int y = 0; y < 4; ++y) {
      Real line = 0;
      for (int x = 0; x < 4; ++x)
        line =
            math::fma(along_x.weights[half[0]][x], corner[z * grid.plane + y * grid.row + x], line);
      sum = math::fma(along_z.weights[half[2]][z] * along_y.weights[half[1]][y], line, sum);
    }
  }
  return sum;
}

}  // namespace ergodyn::detail::seismic

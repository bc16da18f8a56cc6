// A place off the grid, as cubic weights on the 4³ points around it. Sources and stations use the
// same ones, which makes them reciprocal.
#pragma once

#include <ergodyn/models/seismic/mesh.hpp>

namespace ergodyn::detail::seismic {

/// The weight of point k of `count`, which are 1 apart, at `place` from the first.
inline double lagrange(int k, int count, double place) {
  double weight = 1;
  for (int other = 0; other < count; ++other)
    weight *= other == k ? 1 : (place - other) / (k - other);
  return weight;
}

template <class Real>
struct Spread {
  // Along each axis, for the nodes and for the points between them.
  int first[3][2];
  Real weights[3][2][4];

  Spread() = default;

  /// The part that is on mesh m. With `as_density`, the weights are over the points' volumes.
  Spread(const std::vector<Mesh>& meshes, std::size_t m, const Vector3& at, bool as_density)
      : first{}, weights{} {
    const Mesh& mesh = meshes[m];
    const bool under_seam = meshes.size() > 1 && at[2] > meshes[1].origin[2];
    for (int axis = 0; axis < 3; ++axis) {
      for (int half = 0; half < 2; ++half) {
        const auto place_in = [&](const Mesh& one) {
          return (at[axis] - one.origin[axis]) / one.spacing[axis] - 0.5 * half;
        };
        const int begin = first[axis][half] =
            std::clamp(static_cast<int>(std::floor(place_in(mesh))) - 1, 0,
                       mesh.cells[axis] - 4 - (axis == 2 ? half : 0));
        for (int k = 0; k < 4; ++k) {
          double weight = lagrange(k, 4, place_in(mesh) - begin);
          if (axis == 2 &&
              under_seam) {  // the fine grid holds the coarse one's first plane of nodes
            if (m == 0) weight = half == 0 && k == 3 ? lagrange(0, 4, place_in(meshes[1])) : 0;
            if (m == 1 && half == 0 && begin + k == 0) weight = 0;
          }
          const double volume =
              mesh.spacing[axis] * (axis == 2 ? mesh.weight(begin + k, half != 0) : 1);
          weights[axis][half][k] = static_cast<Real>(as_density ? weight / volume : weight);
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Real weight(int axis, int half, int index) const {
    const int k = index - first[axis][half];
    return k >= 0 && k < 4 ? weights[axis][half][k] : 0;
  }

  /// The cells that any component touches.
  Box box() const {
    Box all{{}, {1, 1, 1, 1}};
    for (int axis = 0; axis < 3; ++axis)
      all = all.along(axis, first[axis][1], first[axis][0] + 4 - first[axis][1]);
    return all;
  }
};

}  // namespace ergodyn::detail::seismic

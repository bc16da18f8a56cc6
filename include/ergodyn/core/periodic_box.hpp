// The periodic simulation box of a particle system, which may be triclinic. It follows LAMMPS's
// convention: three lengths and three tilt factors.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

namespace ergodyn {

/// A periodic box with the edge vectors a = (lx, 0, 0), b = (xy, ly, 0) and c = (xz, yz, lz), which
/// start at `origin`. All lengths are in the units of the positions.
struct PeriodicBox {
  Vector3 lengths{1, 1, 1};  ///< lx, ly and lz, each from 1e-15 to 1e15
  Vector3 tilts{};           ///< the tilt factors xy, xz and yz; all 0 for an orthogonal box
  Vector3 origin{};          ///< the corner at which the edges start
  int dimensions = 3;        ///< 2 or 3; in two dimensions the edge c is ignored
  /// Whether each edge's direction is open, and so not periodic. Particles may leave the box along
  /// an open axis, whose length then only sets the volume.
  Array<bool, 3> open{};

  /// Converts a displacement from fractional to Cartesian coordinates: it returns
  /// edges[0] a + edges[1] b + edges[2] c.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 span(const Vector3& edges) const {
    return {math::fma(edges[2], tilts[1], math::fma(edges[1], tilts[0], edges[0] * lengths[0])),
            math::fma(edges[2], tilts[2], edges[1] * lengths[1]), edges[2] * lengths[2]};
  }

  /// Converts the displacement `d` from Cartesian to fractional coordinates. It inverts `span`.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 fractional_displacement(const Vector3& d) const {
    const double c = dimensions == 3 ? d[2] / lengths[2] : 0;
    const double b = math::fma(-c, tilts[2], d[1]) / lengths[1];
    return {math::fma(-b, tilts[0], math::fma(-c, tilts[1], d[0])) / lengths[0], b, c};
  }

  /// Returns the fractional coordinates of a point, which are from 0 to 1 inside the box.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 fractional(const Vector3& point) const {
    return fractional_displacement(difference(point, origin));
  }

  /// Returns the image flags of a point: three whole numbers that say which periodic copy of the
  /// box holds it. `point − span(image)` is inside the box, to rounding. The flag of an open axis
  /// is 0.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 image_of(const Vector3& point) const {
    const Vector3 position = fractional(point);
    return {open[0] ? 0 : ::floor(position[0]), open[1] ? 0 : ::floor(position[1]),
            open[2] ? 0 : ::floor(position[2])};
  }

  /// Returns the numbers of edges to subtract from the displacement `d`, so that it leads to the
  /// nearest periodic image. In a tilted box this holds if that image is within half the width.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 nearest_image(const Vector3& d) const {
    const Vector3 edges = fractional_displacement(d);
    return {open[0] ? 0 : ::round(edges[0]), open[1] ? 0 : ::round(edges[1]),
            open[2] ? 0 : ::round(edges[2])};
  }

  /// Returns the centre of the box.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 centre() const {
    return origin + span({0.5, 0.5, dimensions == 3 ? 0.5 : 0});
  }

  /// Returns the volume, or in two dimensions the area.
  KOKKOS_FORCEINLINE_FUNCTION double volume() const {
    return lengths[0] * lengths[1] * (dimensions == 3 ? lengths[2] : 1);
  }

  /// Returns the gradient of the fractional coordinate along `axis`. It is normal to the faces that
  /// this edge joins, and its length is one over their distance.
  KOKKOS_INLINE_FUNCTION Vector3 reciprocal_edge(int axis) const {
    return {fractional_displacement({1, 0, 0})[axis], fractional_displacement({0, 1, 0})[axis],
            fractional_displacement({0, 0, 1})[axis]};
  }

  /// Returns the perpendicular distance between the two faces that edge number `axis` joins.
  KOKKOS_INLINE_FUNCTION double width(int axis) const {
    return 1 / math::sqrt(squared(reciprocal_edge(axis)));
  }

  /// Returns whether the box is triclinic: whether any tilt factor is not 0.
  KOKKOS_FORCEINLINE_FUNCTION bool tilted() const {
    return tilts[0] != 0 || tilts[1] != 0 || tilts[2] != 0;
  }

  /// Returns whether any axis is open.
  bool has_open_axis() const { return open[0] || open[1] || (dimensions == 3 && open[2]); }

  /// Returns the box stretched by `factors` along x, y and z, about the same centre.
  KOKKOS_INLINE_FUNCTION PeriodicBox scaled(const Vector3& factors) const {
    PeriodicBox box = *this;
    const Vector3 middle = centre();
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == dimensions) continue;
      box.lengths[axis] *= factors[axis];
      box.origin[axis] = math::fma(factors[axis] - 1, origin[axis] - middle[axis], origin[axis]);
    }
    box.tilts = {factors[0] * tilts[0], factors[0] * tilts[1], factors[1] * tilts[2]};
    return box;
  }

  /// Saves, loads or hashes the lengths, tilts and origin. Use it as `archive.part(name, box)`.
  template <class AnyArchive>
  void serialize(AnyArchive& archive) {
    for (int axis = 0; axis < 3; ++axis) {
      archive.value(concat("length_", axis), lengths[axis]);
      archive.value(concat("tilt_", axis), tilts[axis]);
      archive.value(concat("origin_", axis), origin[axis]);
    }
  }

  /// Throws an InputError that names the first value that is out of range.
  void validate() const {
    constexpr double min_length = 1e-15;
    constexpr double max_length = 1e15;
    require_within("dimensions", dimensions, 2, 3);
    for (int axis = 0; axis < 3; ++axis) {
      require_within(concat("the box's length along ", "xyz"[axis]), lengths[axis], min_length,
                     max_length);
      require_within("a tilt of the box", tilts[axis], -max_length, max_length);
      require_within("the box's origin", origin[axis], -max_length, max_length);
    }
    require(dimensions == 3 || (tilts[1] == 0 && tilts[2] == 0),
            "a box in two dimensions has no tilt but xy");
  }
};

}  // namespace ergodyn

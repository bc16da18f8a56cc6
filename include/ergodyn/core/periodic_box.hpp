// The cell of a periodic space, in LAMMPS's form.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

namespace ergodyn {

/// Its edges are (lx, 0, 0), (xy, ly, 0) and (xz, yz, lz), from `origin`.
struct PeriodicBox {
  Vector3 lengths{1, 1, 1};
  Vector3 tilts{};  ///< xy, xz, yz
  Vector3 origin{};
  int dimensions = 3;  ///< 2 ignores the third edge

  /// The sum of so many of each edge.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 span(const Vector3& edges) const {
    return {math::fma(edges[2], tilts[1], math::fma(edges[1], tilts[0], edges[0] * lengths[0])),
            math::fma(edges[2], tilts[2], edges[1] * lengths[1]), edges[2] * lengths[2]};
  }

  /// The inverse of `span`.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 edges_in(const Vector3& d) const {
    const double c = dimensions == 3 ? d[2] / lengths[2] : 0;
    const double b = math::fma(-c, tilts[2], d[1]) / lengths[1];
    return {math::fma(-b, tilts[0], math::fma(-c, tilts[1], d[0])) / lengths[0], b, c};
  }

  /// From 0 to 1 along each edge for a point inside.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 fractional(const Vector3& point) const {
    return edges_in(difference(point, origin));
  }

  /// Which copy of the box a point is in; `point − span(image)` is inside, to rounding.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 image_of(const Vector3& point) const {
    const Vector3 place = fractional(point);
    return {::floor(place[0]), ::floor(place[1]), ::floor(place[2])};
  }

  KOKKOS_FORCEINLINE_FUNCTION Vector3 centre() const {
    return origin + span({0.5, 0.5, dimensions == 3 ? 0.5 : 0});
  }

  /// The area, in two dimensions.
  KOKKOS_FORCEINLINE_FUNCTION double volume() const {
    return lengths[0] * lengths[1] * (dimensions == 3 ? lengths[2] : 1);
  }

  /// The distance between the two faces that an edge joins.
  double width(int axis) const {
    return 1 / math::sqrt(squared(Vector3{edges_in({1, 0, 0})[axis], edges_in({0, 1, 0})[axis],
                                          edges_in({0, 0, 1})[axis]}));
  }

  bool tilted() const { return tilts[0] != 0 || tilts[1] != 0 || tilts[2] != 0; }

  /// Larger by a factor, about its centre.
  KOKKOS_INLINE_FUNCTION PeriodicBox scaled(double factor) const {
    PeriodicBox box{times(factor, lengths), times(factor, tilts),
                    plus_times(origin, factor - 1, difference(origin, centre())), dimensions};
    if (dimensions == 2) box.lengths[2] = lengths[2];
    return box;
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within("dimensions", dimensions, 2, 3);
    for (int axis = 0; axis < 3; ++axis) {
      require_within(concat("the box's length along ", "xyz"[axis]), lengths[axis], 1e-15, 1e15);
      require_within("a tilt of the box", tilts[axis], -1e15, 1e15);
      require_within("the box's origin", origin[axis], -1e15, 1e15);
    }
    require(dimensions == 3 || (tilts[1] == 0 && tilts[2] == 0),
            "a box in two dimensions has no tilt but xy");
  }
};

}  // namespace ergodyn

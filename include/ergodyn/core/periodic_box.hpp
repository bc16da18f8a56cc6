// The cell of a periodic space, in LAMMPS's form.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/math.hpp>

namespace ergodyn {

/// In two dimensions the last is 0.
using Vector3 = Array<double, 3>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> difference(const Array<T, 3>& a, const Array<T, 3>& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> times(T factor, const Array<T, 3>& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

/// b + factor a, rounded once.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Array<T, 3> plus_times(const Array<T, 3>& b, T factor,
                                                   const Array<T, 3>& a) {
  return {math::fma(factor, a[0], b[0]), math::fma(factor, a[1], b[1]),
          math::fma(factor, a[2], b[2])};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T squared(const Array<T, 3>& a) {
  return math::fma(a[2], a[2], math::fma(a[1], a[1], a[0] * a[0]));
}

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION Array<To, 3> converted(const Array<From, 3>& a) {
  return {static_cast<To>(a[0]), static_cast<To>(a[1]), static_cast<To>(a[2])};
}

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
      require_within(detail::concat("the box's length along ", "xyz"[axis]), lengths[axis], 1e-15,
                     1e15);
      require_within("a tilt of the box", tilts[axis], -1e15, 1e15);
      require_within("the box's origin", origin[axis], -1e15, 1e15);
    }
    require(dimensions == 3 || (tilts[1] == 0 && tilts[2] == 0),
            "a box in two dimensions has no tilt but xy");
  }
};

}  // namespace ergodyn

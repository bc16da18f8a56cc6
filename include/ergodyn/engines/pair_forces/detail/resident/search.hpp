// The coordinates in which a resident system looks for neighbours. It has no cells: an atom is
// tested against all others at their nearest images, first coarsely in 8 bits, and then in float.
#pragma once

#include <ergodyn/core/periodic_box.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The threads that look for the neighbours of one atom.
inline constexpr int searchers = 32;
/// An atom's list is cut into this many pieces, each of which one thread sums.
inline constexpr int pieces = 8;

/// The fractional coordinates of an atom in units of 2⁻³², so that their differences wrap around
/// the box by themselves.
struct alignas(16) FixedPoint {
  Array<std::uint32_t, 3> s;
};

/// Four atoms that one searcher tests, each as the highest byte of its three FixedPoint
/// coordinates.
struct alignas(16) CoarsePoints {
  static constexpr int size = 4;
  /// The most by which the length of a difference is wrong, from rounding and from borrows between
  /// the bytes.
  static constexpr double max_error = 3;

  Array<std::uint32_t, size> bytes;

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t of(const FixedPoint& point) {
    return (point.s[0] >> 16U & 0xff00U) | (point.s[1] >> 8U & 0xff0000U) |
           (point.s[2] & 0xff000000U);
  }

  /// The number of a searcher's k-th atom. The searchers are ordered by the remainder of their
  /// atoms' numbers modulo `pieces`, so the candidates are found in that order too.
  KOKKOS_FORCEINLINE_FUNCTION static int atom_of(int searcher, int k) {
    constexpr int per_piece = searchers / pieces;
    return k * searchers + searcher % per_piece * pieces + searcher / per_piece;
  }

  /// Stores an atom in an array that is indexed [k / size][searcher].
  KOKKOS_FORCEINLINE_FUNCTION static void set(CoarsePoints* all, int atom,
                                              const FixedPoint& point) {
    const int k = atom / searchers;
    const int searcher = atom % pieces * (searchers / pieces) + atom % searchers / pieces;
    all[k / size * searchers + searcher].bytes[k % size] = of(point);
  }

  /// Returns `start` plus the squares of the four signed bytes.
  KOKKOS_FORCEINLINE_FUNCTION static int add_squares(std::uint32_t word, int start) {
#ifdef __CUDA_ARCH__
    return __dp4a(static_cast<int>(word), static_cast<int>(word), start);
#else
    for (; word != 0; word >>= 8U)
      start += static_cast<std::int8_t>(word) * static_cast<std::int8_t>(word);
    return start;
#endif
  }
};

/// The constants with which the lists are built in one box.
struct Search {
  Array<Vector3, 3> reciprocal;  ///< each gives a FixedPoint coordinate of a position in the box
  Array<float, 3> lengths;       ///< per unit of a FixedPoint, as are the tilts
  Array<float, 3> tilts;
  float radius2;
  int coarse_radius2;  ///< of a sphere in coarse coordinates that holds the sphere of the search
  unsigned periodic;   ///< a bit for each axis
  double min_width;    ///< among the periodic axes
  bool is_thin;

  /// An open axis gets a longer period. Atoms beyond it then only add harmless entries.
  KOKKOS_FUNCTION static Search of(const PeriodicBox& box, double radius) {
    Search search{};
    search.min_width = HUGE_VAL;
    Vector3 units{};
    for (int axis = 0; axis < box.dimensions; ++axis) {
      const Vector3 reciprocal = box.reciprocal_edge(axis);
      const double width = math::reciprocal_root(squared(reciprocal));
      const double period = box.open[axis] ? 2 + 3 * radius / width : 1;
      search.reciprocal[axis] = times(1 / period, reciprocal);
      units[axis] = 0x1p-32 * period;
      if (box.open[axis]) continue;
      search.periodic |= 1U << axis;
      search.min_width = math::min(search.min_width, width);
    }
    const Vector3 lengths = times(units, box.lengths);
    const Vector3 tilts = times(Vector3{units[1], units[2], units[2]}, box.tilts);
    search.lengths = vector_cast<float>(lengths);
    search.tilts = vector_cast<float>(tilts);
    // The margin covers the rounding of float, and of the positions to a FixedPoint.
    const double padded = radius * (1 + 1e-4) + 8 * math::sqrt(squared(lengths) + squared(tilts));
    search.radius2 = static_cast<float>(padded * padded);
    double stretch2 = 0;  // Gershgorin's bound on the square of the coordinates' gradient
    for (const Vector3& a : search.reciprocal.values) {
      double row = 0;
      for (const Vector3& b : search.reciprocal.values) row += math::abs(dot(a, b));
      stretch2 = math::max(stretch2, row);
    }
    const double coarse =
        256 * math::min(padded * math::sqrt(stretch2), 1.0) + CoarsePoints::max_error;
    search.coarse_radius2 = static_cast<int>(coarse * coarse) + 1;
    search.is_thin = search.min_width <= 2 * padded;
    return search;
  }

  /// `d` is the position relative to the origin of the box.
  KOKKOS_FORCEINLINE_FUNCTION FixedPoint fixed(const Vector3& d) const {
    FixedPoint point;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      double s = dot(reciprocal[axis], d);
      if ((periodic >> axis & 1U) == 0) s -= ::floor(s);
      point.s[axis] = static_cast<std::uint32_t>(math::min(math::max(s * 0x1p32, 0.0), 0x1p32 - 1));
    }
    return point;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_near(const FixedPoint& own, FixedPoint other) const {
    Array<float, 3> s;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      s[axis] = static_cast<float>(static_cast<std::int32_t>(own.s[axis] - other.s[axis]));
    Array<float, 3> d = times(lengths, s);
    d[0] = math::fma(s[2], tilts[1], math::fma(s[1], tilts[0], d[0]));
    d[1] = math::fma(s[2], tilts[2], d[1]);
    return squared(d) < radius2;
  }

  /// A bit for each periodic axis along which the nearest image of `other` lies outside the box.
  KOKKOS_FORCEINLINE_FUNCTION unsigned crossings(const FixedPoint& own, FixedPoint other) const {
    unsigned crossed = 0;
    ERGODYN_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      // The atoms lie in different halves, and the difference has wrapped around.
      const std::uint32_t a = own.s[axis];
      const std::uint32_t b = other.s[axis];
      crossed = crossed << 1U | ((a ^ b) & ~(a ^ (a - b))) >> 31U;
    }
    return crossed & periodic;
  }
};

}  // namespace ergodyn::detail::pair_forces::resident

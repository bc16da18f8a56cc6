// The gravitational potential of a star cluster in Hénon's method, with G = 1.
//
// Each object (a single star or a binary) counts as a thin spherical shell at its radius r, and the
// objects are sorted by radius. Between two shells the potential is exactly linear in u = 1/r, so
// it is stored as a table of knots (u, φ), one at each object, and interpolated. Note that u
// decreases along the table. Storage::build_potential rebuilds the table after every step, with
// two prefix sums and the kernels at the end of this file.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::detail::cluster {

/// The potential at one radius.
struct alignas(16) Knot {
  double u;    ///< 1/r
  double phi;  ///< the potential of all the shells
};

/// A device-side view of the table of knots. Knot k + 1 lies at object k. Knot 0 stands for the
/// centre, and the last knot, `objects + 1`, for infinity.
struct Potential {
  static constexpr double centre_u = 1e30;
  static constexpr int objects_per_cell = 8;

  const Knot* knots;
  /// An index that shortens searches. The range of r/(r + median r) is cut into equal cells, and
  /// this has the last knot before each cell, and one more entry for the end.
  const int* cell_starts;
  int objects;  ///< the number of shells

  KOKKOS_FORCEINLINE_FUNCTION int cells() const { return objects / objects_per_cell + 1; }
  KOKKOS_FORCEINLINE_FUNCTION double median_u() const { return knots[(objects + 1) / 2].u; }

  /// Bisects the `count` knots that begin at `from` for the last one at or inside the radius 1/u.
  /// Knot `from` must be at or inside that radius.
  KOKKOS_FORCEINLINE_FUNCTION int search(double u, int from, int count) const {
    for (; count > 1; count -= count / 2) from += count / 2 & -int{knots[from + count / 2].u >= u};
    return from;
  }

  /// The last knot at or inside the radius 1/u, which is also the number of objects within it.
  KOKKOS_FORCEINLINE_FUNCTION int knot_within(double u) const {
    const int cell =
        math::min(static_cast<int>(cells() * (median_u() / (median_u() + u))), cells() - 1);
    return search(u, cell_starts[cell], cell_starts[cell + 1] - cell_starts[cell] + 1);
  }

  /// The volume between two knots, for estimates of density. Objects at equal radii would make it
  /// 0, so it has a floor, which limits the density to ten times the mean inside the outer knot.
  KOKKOS_FORCEINLINE_FUNCTION double volume(int inner, int outer) const {
    const double u = knots[outer].u;
    const double ratio = u / knots[inner].u;
    return 4 * math::pi / 3 *
           math::max(math::fma(-ratio * ratio, ratio, 1.0), 0.1 * (outer - inner) / outer) /
           (u * u * u);
  }

  /// The potential at the radius 1/u.
  KOKKOS_FORCEINLINE_FUNCTION double at(double u) const {
    const int k = knot_within(u);
    const Knot inner = knots[k];
    const Knot outer = knots[k + 1];
    const double share = (u - outer.u) / (inner.u - outer.u);  // NaN between equal radii
    return math::fma(share < 1 ? math::max(share, 0.0) : 1, inner.phi - outer.phi, outer.phi);
  }
};

/// Term i of the prefix sum of m/r, which runs from the outermost object inwards.
struct MassOverRadius {
  Strided<double> mass;
  Strided<double> radius;
  Index last;  ///< the index of the outermost object
  KOKKOS_FUNCTION double operator()(Index i) const { return mass[last - i] / radius[last - i]; }
};

/// Term i of the prefix sum that gives the enclosed mass.
struct MassOf {
  Strided<double> mass;
  KOKKOS_FUNCTION double operator()(Index i) const { return mass[i]; }
};

/// Kernel: writes the knot of object i, φ = −(enclosed mass)/r − Σ m/r over the shells outside.
struct WriteKnots {
  Strided<double> radius;
  const double* enclosed_mass;
  const double* outer_sums;  ///< the exclusive prefix sums of MassOverRadius
  Index last;
  Knot* knots;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const double u = 1 / radius[i];
    const double phi = -math::fma(enclosed_mass[i], u, outer_sums[last - i]);
    knots[i + 1] = {u, phi};
    if (i == 0) knots[0] = {Potential::centre_u, phi};
    if (i == last) knots[i + 2] = {0, 0};
  }
};

/// Kernel: writes one entry of Potential::cell_starts.
struct WriteCellStarts {
  Potential potential;
  int* cell_starts;

  KOKKOS_FUNCTION void operator()(Index cell) const {
    const auto before = static_cast<double>(cell);
    cell_starts[cell] =
        cell == 0 ? 0
                  : potential.search(potential.median_u() * (potential.cells() - before) / before,
                                     0, potential.objects + 1);
  }
};

}  // namespace ergodyn::detail::cluster

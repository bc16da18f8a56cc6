// The potential of concentric shells, which between two of them is linear in u = 1/r.
#pragma once

#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/scan.hpp>

namespace ergodyn::detail::cluster {

struct alignas(16) Knot {
  double u;
  double phi;
};

/// Knot k + 1 is at object k. The first stands for the centre, and the last for infinity.
struct Potential {
  static constexpr double centre = 1e30;

  const Knot* knots;
  /// The last knot before each of some cells, which are even in r/(r + the median r).
  const int* starts;
  int objects;

  KOKKOS_FORCEINLINE_FUNCTION int cells() const { return objects / 8 + 1; }
  KOKKOS_FORCEINLINE_FUNCTION double median() const { return knots[(objects + 1) / 2].u; }

  /// The last knot that is not beyond u, among so many from one that is not.
  KOKKOS_FORCEINLINE_FUNCTION int search(double u, int from, int count) const {
    for (; count > 1; count -= count / 2) from += count / 2 & -int{knots[from + count / 2].u >= u};
    return from;
  }

  /// Which is the number of objects within.
  KOKKOS_FORCEINLINE_FUNCTION int knot_within(double u) const {
    const int cell =
        math::min(static_cast<int>(cells() * (median() / (median() + u))), cells() - 1);
    return search(u, starts[cell], starts[cell + 1] - starts[cell] + 1);
  }

  /// Between two knots. Equal radii must not make it 0, so the density is held to ten times the
  /// mean within.
  KOKKOS_FORCEINLINE_FUNCTION double volume(int inner, int outer) const {
    const double u = knots[outer].u;
    const double ratio = u / knots[inner].u;
    return 4 * math::pi / 3 *
           math::max(math::fma(-ratio * ratio, ratio, 1.0), 0.1 * (outer - inner) / outer) /
           (u * u * u);
  }

  KOKKOS_FORCEINLINE_FUNCTION double at(double u) const {
    const int k = knot_within(u);
    const Knot inner = knots[k];
    const Knot outer = knots[k + 1];
    const double share = (u - outer.u) / (inner.u - outer.u);  // NaN between equal radii
    return math::fma(share < 1 ? math::max(share, 0.0) : 1, inner.phi - outer.phi, outer.phi);
  }
};

struct MassOverRadius {
  Strided<double> mass;
  Strided<double> radius;
  Index last;
  KOKKOS_FUNCTION double operator()(Index i) const { return mass[last - i] / radius[last - i]; }
};

struct MassOf {
  Strided<double> mass;
  KOKKOS_FUNCTION double operator()(Index i) const { return mass[i]; }
};

struct PlaceKnots {
  Strided<double> radius;
  const double* within;
  const double* beyond;  ///< from the outside in
  Index last;
  Knot* knots;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const double u = 1 / radius[i];
    const double phi = -math::fma(within[i], u, beyond[last - i]);
    knots[i + 1] = {u, phi};
    if (i == 0) knots[0] = {Potential::centre, phi};
    if (i == last) knots[i + 2] = {0, 0};
  }
};

struct PlaceCells {
  Potential potential;
  int* starts;

  KOKKOS_FUNCTION void operator()(Index cell) const {
    const auto before = static_cast<double>(cell);
    starts[cell] =
        cell == 0 ? 0
                  : potential.search(potential.median() * (potential.cells() - before) / before, 0,
                                     potential.objects + 1);
  }
};

template <class Space>
class Shells {
 public:
  static constexpr double bytes_each = sizeof(Knot) + 0.5;

  void make_room(const Space& space, Index objects) {
    reserve(space, knots_, label, objects + 2);
    reserve(space, starts_, label, objects / 8 + 2);
  }

  /// For objects in order of their radii. Returns the mass up to and with each, in `scratch`.
  const double* build(const Space& space, Strided<double> mass, Strided<double> radius,
                      Index objects, Workspace<Space>& scratch, Workspace<Space>& workspace) {
    objects_ = static_cast<int>(objects);
    const auto [within, beyond] = scratch.template arrays<double, double>(space, objects, objects);
    if (objects == 0) {
      const Knot empty[] = {{Potential::centre, 0}, {0, 0}};
      copy_from_host(space, knots_.data(), empty, 2);
    }
    inclusive_scan(space, label, MassOf{mass}, Buffer<double, Space>(within, to_size(objects)),
                   workspace);
    exclusive_scan(space, label, MassOverRadius{mass, radius, objects - 1},
                   Buffer<double, Space>(beyond, to_size(objects)), workspace);
    for_each(space, label, objects, PlaceKnots{radius, within, beyond, objects - 1, knots_.data()});
    for_each_irregular<256>(space, label, potential().cells() + 1,
                            PlaceCells{potential(), starts_.data()});
    return within;
  }

  Potential potential() const { return {knots_.data(), starts_.data(), objects_}; }

 private:
  static constexpr const char* label = "ergodyn::cluster::potential";

  Buffer<Knot, Space> knots_;
  Buffer<int, Space> starts_;
  int objects_ = 0;
};

}  // namespace ergodyn::detail::cluster

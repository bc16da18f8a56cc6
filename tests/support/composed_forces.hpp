// One force term of every kind, as a user would write them, and atoms on which they all act.
#pragma once

#include <ergodyn/md.hpp>

#include "pairs.hpp"

namespace composed_forces {

using namespace ergodyn;

/// Soft spheres of two properties, with a cutoff that follows the diameters.
struct ChargedSpheres {
  static constexpr std::array reads{"diameter", "charge"};

  template <class Real>
  KOKKOS_FUNCTION Real cutoff_factor(Array<Real, 2> a, Array<Real, 2> b) const {
    return (a[0] + b[0]) / 2;
  }

  template <class Real>
  KOKKOS_FUNCTION PairTerm<Real> operator()(Real r2, Array<Real, 2> a, Array<Real, 2> b) const {
    const Real s2 = cutoff_factor(a, b) * cutoff_factor(a, b) / r2;
    return {s2 * s2 + a[1] * b[1] / r2, (4 * s2 * s2 + 2 * a[1] * b[1] / r2) / r2};
  }
};

/// V = 0.3 (2 − r²)², with its constants in a View.
struct InView {
  Buffer<double, Fastest> constants = to_buffer(Fastest{}, "constants", std::vector{0.3, 2.0});

  KOKKOS_FUNCTION PairTerm<double> operator()(double r2) const {
    const double gap = constants(1) - r2;
    return {constants(0) * gap * gap, 4 * constants(0) * gap};
  }
};

/// A density that is not symmetric in the types.
struct Crowding {
  KOKKOS_FUNCTION static PairTerm<double> density(double r2, int a, int b) {
    return {(a + 2 * b) * (4 - r2) * (4 - r2) / 100, (a + 2 * b) * (4 - r2) / 25};
  }
  KOKKOS_FUNCTION static PairTerm<double> pair(double r2, int a, int b) {
    return density(r2, a + b, 0);
  }
  KOKKOS_FUNCTION static EnergyAndSlope embed(double rho, int a) {
    return {a * rho * rho / 50, a * rho / 25};
  }
  static double cutoff() { return 2; }
  static int types() { return 2; }
};

/// A uniform field on the charges, along x, and a parabola in the wrapped y.
struct OnCharges {
  static constexpr std::array reads{"charge"};
  double middle;

  KOKKOS_FUNCTION FieldTerm operator()(const AtomState& atom, Array<double, 1> q) const {
    const double y = atom.position[1] - middle;
    return {-q[0] * atom.unwrapped[0] + atom.type * y * y / 20, {q[0], -atom.type * y / 10, 0}};
  }
};

inline const PeriodicBox slab{{6.3, 6.3, 6.3}, {1, 0, 0}, {2, -3, 1}, 3, {false, false, true}};
inline const Wall floor_wall{.axis = 2, .position = -0.2, .epsilon = 0.5};
inline const Gravity gravity{{0.1, 0, -0.3}};
inline const OnCharges on_charges{0.15};
inline const std::vector<HarmonicBond> springs{{20, 1}, {30, 1.1}};
inline const HarmonicAngle bending{3, 150};

/// Two types with diameters and charges. Each row along x is a ring through the periodic boundary.
inline Atoms rings() {
  Atoms atoms = on_grid(slab, {6, 6, 6}, 0.08);
  atoms.masses = {1, 2};
  atoms.temperature = 1;
  const std::vector<double> noise = uniform_numbers(2 * atoms.size(), 1.0, 7);
  for (Index i = 0; i < atoms.size(); ++i) {
    atoms.types.push_back(i % 3 == 0 ? 2 : 1);
    atoms.properties["diameter"].push_back(1 + 0.15 * noise[to_size(2 * i)]);
    atoms.properties["charge"].push_back(0.5 * noise[to_size(2 * i + 1)]);
    const auto next = [&](Index k) { return i / 6 * 6 + (i + k) % 6; };
    if (i / 6 % 4 == 3) continue;  // some atoms have no partner
    atoms.bonds.groups.push_back({{i, next(1)}, static_cast<int>(1 + i % 2)});
    if (i % 2 == 0) atoms.angles.groups.push_back({{i, next(1), next(2)}});
  }
  return atoms;
}

inline auto every_term() {
  return Forces(ChargedSpheres{}, Bonds(springs), on_charges, Crowding{},
                CutAt{InView{}, 1.3, Truncation::smooth}, Angles(bending), floor_wall, gravity);
}

}  // namespace composed_forces

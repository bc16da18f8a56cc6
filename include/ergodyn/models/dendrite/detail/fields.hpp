// The two fields of a dendrite on their grid, and the kernels other than the step of step.hpp: the
// initial crystal, thermal noise, and the terms of the measured integrals. φ is the phase, 1 in the
// solid and −1 in the melt, and u is the temperature. `Dendrite` owns the grid, as a Domain of the
// stencil engine, and launches these kernels.
#pragma once

#include <ergodyn/engines/stencil.hpp>
#include <ergodyn/models/dendrite/detail/step.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::dendrite {

/// A device-side view of the phase and the temperature, in one of the grid's two copies.
template <class Real, class LayoutTag>
struct FieldView {
  GridView<Real, LayoutTag> grid;
  int first;  ///< the grid's component that holds the phase: 0 or 2

  KOKKOS_FORCEINLINE_FUNCTION Real& operator()(Component which, int x, int y, int z) const {
    return grid(first + which, grid.cell(x, y, z));
  }
};

/// Kernel: the initial state. It is a ball of solid with the equilibrium profile, tanh(d/√2) at the
/// depth d below its surface, and a uniform temperature.
template <class Real, class LayoutTag>
struct SetInitialState {
  FieldView<Real, LayoutTag> state;
  Array<double, 3> centre;  ///< in cells
  double dx;
  double radius;
  Real initial_temperature;

  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    const double square = (x - centre[0]) * (x - centre[0]) + (y - centre[1]) * (y - centre[1]) +
                          (z - centre[2]) * (z - centre[2]);  // exact, in any order
    const double depth = math::fma(-dx, math::sqrt(square), radius);
    state(phase, x, y, z) = static_cast<Real>(radius > 0 ? ::tanh(depth / math::sqrt(2.0)) : -1);
    state(temperature, x, y, z) = initial_temperature;
  }
};

/// Kernel: adds thermal noise, after Karma and Rappel, "Phase-field model of dendritic
/// sidebranching with thermal noise". A random amount of heat crosses each face between two cells.
/// Both cells compute it from the same random numbers, so heat is conserved. Only its variance
/// matters, so its distribution is uniform.
template <class Real, class LayoutTag>
struct AddNoise {
  FieldView<Real, LayoutTag> state;
  Coordinates cells;  ///< the size of the whole grid
  RandomKey key;
  Index step;
  Real scale;  ///< the change of temperature for one unit of `flow`

  /// The flow through a cell's upper face along `axis`, from that cell's random `bits`: an odd
  /// number between −2²⁴ and 2²⁴, or 0 at a wall. `coordinate` is the cell's coordinate along the
  /// axis.
  KOKKOS_FORCEINLINE_FUNCTION int flow(const RandomBlock& bits, int axis, int coordinate) const {
    return coordinate >= 0 && coordinate + 1 < cells[axis]
               ? static_cast<int>(bits[axis] >> 7U | 1U) - (1 << 24)
               : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const Index cell = x + cells[0] * (y + Index{cells[1]} * z);
    const RandomBlock own = Draws<>(key, cell, step).block();
    int gain = flow(Draws<>(key, cell - 1, step).block(), 0, x - 1) - flow(own, 0, x) +
               flow(Draws<>(key, cell - cells[0], step).block(), 1, y - 1) - flow(own, 1, y);
    if (cells[2] > 1)
      gain += flow(Draws<>(key, cell - Index{cells[0]} * cells[1], step).block(), 2, z - 1) -
              flow(own, 2, z);
    Real& u = state(temperature, x, y, z);
    u = math::fma(scale, static_cast<Real>(gain), u);
  }
};

/// The grid's shape: two copies of two fields, with two layers of ghost cells for the
/// fourth-order differences.
inline DomainParameters domain_of(const DendriteParameters& parameters) {
  return {.size = parameters.size,
          .components = 2 * components,
          .depth = 2,
          .ends = {Ends::mirrored, Ends::mirrored, Ends::mirrored},
          .spacing = parameters.dx,
          .ranks = parameters.ranks};
}

/// One cell's terms in the three sums: its solid fraction, enthalpy and density of free energy.
/// With the anisotropy a and the coupling λ of step.hpp, and second-order differences, that density
/// is ½ a² |∇φ|² − φ²/2 + φ⁴/4 + λ u φ (1 − 2φ²/3 + φ⁴/5).
template <class Real>
struct Densities {
  int first;  ///< the grid's component that holds the current phase
  int dz;     ///< the offset to the neighbours along z: 1, or 0 in two dimensions
  double dx;
  double anisotropy;
  double coupling;

  template <class Cell>
  KOKKOS_FUNCTION Array<double, 3> operator()(const Cell& cell) const {
    const double phi = cell(first + phase);
    const double u = cell(first + temperature);
    const Real p = cell(first + phase, 1) - cell(first + phase, -1);
    const Real q = cell(first + phase, 0, 1) - cell(first + phase, 0, -1);
    const Real r = cell(first + phase, 0, 0, dz) - cell(first + phase, 0, 0, -dz);
    const double a = 1 + anisotropy * (4 * Normal<Real, 3>::of({p, q, r}).quartic - 3);
    const double square = phi * phi;
    return {(1 + phi) / 2, u - phi / 2,
            a * a * (p * p + q * q + r * r) * (0.125 / (dx * dx)) + square * (square / 4 - 0.5) +
                coupling * u * phi * (1 + square * (0.2 * square - 2.0 / 3))};
  }
};

}  // namespace ergodyn::detail::dendrite

// The integrals over a dendrite's grid: the solid fraction, the enthalpy and the free energy. Here
// φ is the phase, 1 in the solid and −1 in the melt, and u is the temperature. The free energy's
// density is
//
//   ½ a² |∇φ|² − φ²/2 + φ⁴/4 + λ u φ (1 − 2φ²/3 + φ⁴/5),
//
// with the anisotropy a and the coupling λ of detail/step.hpp, and second-order differences.
#pragma once

#include <ergodyn/models/dendrite/detail/melt.hpp>

namespace ergodyn {

/// The state of a whole dendrite, from `Dendrite::measure`.
struct DendriteMeasurement {
  double solid_fraction;  ///< the mean of (1 + φ)/2
  double enthalpy;        ///< the mean of u − φ/2, which is conserved
  double free_energy;     ///< the integral over the whole grid, as defined in PFHub's benchmark 3
  /// The distance along x from the initial crystal's centre to the tip, in interface widths.
  double tip_position;
};

namespace detail::dendrite {

/// One cell's terms in the three sums: its solid fraction, enthalpy and density of free energy.
template <class Real>
struct Densities {
  int first;  ///< the grid's component that holds the current phase
  int dz;     ///< the offset to the neighbours along z: 1, or 0 in two dimensions
  double dx;
  double anisotropy;
  double coupling;

  KOKKOS_FUNCTION Array<double, 3> operator()(const GridCell<Real>& cell) const {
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

/// Measures all but the tip's position. Waits for the device, and is collective over the ranks.
template <class Space, class Real>
DendriteMeasurement measure(Melt<Space, Real>& melt) {
  const DendriteParameters& parameters = melt.parameters();
  const Array<double, 3> sums = melt.domain().sum(
      "ergodyn::dendrite::measure",
      Densities<Real>{melt.state().first, parameters.dimensions() - 2, parameters.dx,
                      parameters.anisotropy, parameters.coupling()});
  const auto cells = static_cast<double>(Box{{}, parameters.cells()}.cells());
  return {sums[0] / cells, sums[1] / cells,
          sums[2] * std::pow(parameters.dx, parameters.dimensions()), 0};
}

}  // namespace detail::dendrite
}  // namespace ergodyn

// A melt's sums, and its description.
#pragma once

#include <ergodyn/models/dendrite/detail/melt.hpp>
#include <ergodyn/policies/detail/select.hpp>

namespace ergodyn {

struct DendriteMeasurement {
  double solid_fraction;
  double enthalpy;     ///< the mean of u − φ/2
  double free_energy;  ///< of the whole grid, as in PFHub's benchmark 3
  double tip_position;
};

namespace detail::dendrite {

/// The solid fraction, the enthalpy and the density of free energy.
template <class Real>
struct Densities {
  int first;
  int upward;  ///< 0 in two dimensions
  double dx;
  double anisotropy;
  double coupling;

  KOKKOS_FUNCTION Array<double, 3> operator()(const GridCell<Real>& cell) const {
    const double phi = cell(first + phase);
    const double u = cell(first + temperature);
    const Real p = cell(first + phase, 1) - cell(first + phase, -1);
    const Real q = cell(first + phase, 0, 1) - cell(first + phase, 0, -1);
    const Real r = cell(first + phase, 0, 0, upward) - cell(first + phase, 0, 0, -upward);
    const double a = 1 + anisotropy * (4 * Direction<Real, 3>::of({p, q, r}).quartic - 3);
    const double square = phi * phi;
    return {(1 + phi) / 2, u - phi / 2,
            a * a * (p * p + q * q + r * r) * (0.125 / (dx * dx)) + square * (square / 4 - 0.5) +
                coupling * u * phi * (1 + square * (0.2 * square - 2.0 / 3))};
  }
};

/// Leaves the tip out.
template <class Space, class Real>
DendriteMeasurement measure(Melt<Space, Real>& melt) {
  const DendriteParameters& given = melt.given();
  const Array<double, 3> sums = melt.domain().sum(
      "ergodyn::dendrite::measure", Densities<Real>{melt.state().first, given.dimensions() - 2,
                                                    given.dx, given.anisotropy, given.coupling()});
  const auto cells = static_cast<double>(Box{{}, given.cells()}.cells());
  return {sums[0] / cells, sums[1] / cells, sums[2] * std::pow(given.dx, given.dimensions()), 0};
}

/// `given` has its step.
template <class Real, class Space>
Description checked_description(const Space& space, const DendriteParameters& given) {
  Description model =
      with_parameters(Domain<Real, Space>::validate(space, domain_of(given)), given);
  model.name = "dendrite";
  model.parameters.emplace_back("precision", name_of<Real>());
  model.constants["capillary_length"] = given.capillary_length();
  model.steps_per_look = 50;
  if (given.dx > 1) model.warning = "with dx above 1 the grid does not resolve the interface";
  return model;
}

}  // namespace detail::dendrite
}  // namespace ergodyn

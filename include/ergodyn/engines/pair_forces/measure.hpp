// The observables of one state, in LAMMPS's conventions.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

namespace ergodyn {

/// Energies are of one atom, and Boltzmann's constant is 1.
struct PairMeasurement {
  double potential_energy;  ///< with any tail
  double kinetic_energy;
  /// Their sum, with the energy of any chains and piston, less any heat from Langevin's bath.
  double conserved_energy;
  double temperature;                ///< with d (N − 1) degrees of freedom
  double pressure;                   ///< with any tail
  Array<double, 6> pressure_tensor;  ///< xx, yy, zz, xy, xz, yz
  double virial;                     ///< Σ r·f over the pairs, without a tail
  double volume;
  Vector3 momentum;                  ///< of all the atoms
  double mean_squared_displacement;  ///< less the mean displacement, and the stretching of the box
  /// The part of `conserved_energy` that no force accounts for, and that even exact steps change:
  /// V at a plain cutoff for each pair within it, and the like for any tail.
  double cutoff_energy;
};

namespace detail::pair_forces {

template <class Space>
void displace(const Stepper<Space>& stepper, bool reset) {
  const Storage<Space>& storage = stepper.storage();
  for_each(stepper.space(), "ergodyn::pair_forces::displace", storage.count,
           Displace{stepper.arrays(), rows(storage.images), rows(storage.origins), stepper.box(),
                    reset});
}

template <class Space>
PairMeasurement measure(const Stepper<Space>& stepper, const Rows<double>& shares) {
  const Setup<Space>& setup = stepper.setup();
  setup.field().measure(stepper.tiles(), stepper.order(), stepper.growth(), stepper.gate(),
                        stepper.arrays(), shares);
  displace(stepper, false);
  const std::vector<double> sums =
      stepper.totals({total::twice_kinetic, total::end - total::twice_kinetic}, shares);
  const auto vector = [&](std::size_t first) {
    return Vector3{sums[first], sums[first + 1], sums[first + 2]};
  };

  const auto atoms = static_cast<double>(setup.atoms());
  const int dimensions = setup.box.dimensions;
  PairMeasurement now{};
  now.volume = stepper.box().volume();
  now.momentum = vector(total::momentum);
  now.potential_energy = (sums[total::potential] + setup.tail_energy / now.volume) / atoms;
  now.kinetic_energy = sums[total::twice_kinetic] / (2 * atoms);
  now.conserved_energy = now.potential_energy + now.kinetic_energy +
                         (stepper.coupling().energy(stepper.bath()) - sums[total::heat]) / atoms;
  now.cutoff_energy =
      (sums[total::jumps] + (setup.tail_energy - setup.tail_virial / dimensions) / now.volume) /
      atoms;
  now.temperature = atoms > 1 ? sums[total::twice_kinetic] / setup.freedom() : 0;
  now.virial = -sums[total::twice_kinetic];
  for (int part = 0; part < 6; ++part) {
    const double stress = sums[total::stress + to_size(part)];
    const bool diagonal = part < dimensions;
    now.pressure_tensor[part] =
        (stress + (diagonal ? setup.tail_virial / (dimensions * now.volume) : 0)) / now.volume;
    if (!diagonal) continue;
    now.pressure += now.pressure_tensor[part] / dimensions;
    now.virial += stress;
  }
  now.mean_squared_displacement = sums[total::squared_displacement] / atoms -
                                  squared(times(1 / atoms, vector(total::displacement)));
  return now;
}

}  // namespace detail::pair_forces
}  // namespace ergodyn

// Nosé–Hoover chains and the isotropic barostat, which one thread advances on the device.
//
// Martyna, Tobias and Klein, "Constant pressure molecular dynamics algorithms", split as in
// Tuckerman et al., "A Liouville-operator derived measure-preserving integrator for molecular
// dynamics simulations in the isothermal-isobaric ensemble". The times are LAMMPS's Tdamp and
// Pdamp.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/engines/pair_forces/detail/program.hpp>
#include <ergodyn/primitives/detail/neighbours/gate.hpp>

namespace ergodyn::detail::pair_forces {

struct Chain {
  static constexpr int links = 3;

  /// What a chain holds at its temperature.
  struct Load {
    double freedom;
    double temperature;
    double time;

    KOKKOS_FUNCTION double share(int link) const { return (link == 0 ? freedom : 1) * temperature; }
    KOKKOS_FUNCTION double mass(int link) const { return share(link) * time * time; }
  };

  Array<double, links> positions{};
  Array<double, links> rates{};

  /// Goes on by h, and returns the factor for the velocities that it holds.
  KOKKOS_FUNCTION double advance(const Load& load, double twice_kinetic, double h) {
    const auto push = [&](int link) {
      const double below =
          link == 0 ? twice_kinetic : load.mass(link - 1) * rates[link - 1] * rates[link - 1];
      const double drag = link + 1 < links ? ::exp(-h / 4 * rates[link + 1]) : 1;
      rates[link] =
          (rates[link] * drag + h / 2 * (below - load.share(link)) / load.mass(link)) * drag;
    };
    for (int link = links - 1; link >= 0; --link) push(link);
    const double factor = ::exp(-h * rates[0]);
    twice_kinetic *= factor * factor;
    for (int link = 0; link < links; ++link) positions[link] += h * rates[link];
    for (int link = 0; link < links; ++link) push(link);
    return factor;
  }

  double energy(const Load& load) const {
    double sum = 0;
    for (int link = 0; link < links; ++link)
      sum += load.mass(link) * rates[link] * rates[link] / 2 + load.share(link) * positions[link];
    return sum;
  }
};

struct Bath {
  Chain of_atoms{};
  Chain of_piston{};
  double strain_rate = 0;
  double growth = 1;  ///< of the box's sides, since the atoms were last sorted
  // At the end of the last step.
  double twice_kinetic = 0;
  double virial = 0;

  // For the pass that follows.
  double closing = 1;
  double opening = 1;
  double growth_before_drift = 1;
  double half_stretch = 1;

  /// Calls visit(name, number) for all that is state.
  template <class Visit>
  void for_each_number(const Visit& visit) {
    for (int link = 0; link < Chain::links; ++link) {
      visit(concat("atoms_position_", link), of_atoms.positions[link]);
      visit(concat("atoms_rate_", link), of_atoms.rates[link]);
      visit(concat("piston_position_", link), of_piston.positions[link]);
      visit(concat("piston_rate_", link), of_piston.rates[link]);
    }
    visit("strain_rate", strain_rate);
    visit("growth", growth);
    visit("twice_kinetic", twice_kinetic);
    visit("virial", virial);
  }
};

/// The constants of a bath's motion.
struct Coupling {
  Surroundings surroundings;
  double freedom;
  int dimensions;
  double volume;       ///< at a growth of 1
  double tail_virial;  ///< times the volume

  KOKKOS_FUNCTION bool has_piston() const { return surroundings.dynamics == Dynamics::npt; }
  KOKKOS_FUNCTION Chain::Load atoms() const {
    return {freedom, surroundings.temperature, surroundings.thermostat_time};
  }
  KOKKOS_FUNCTION Chain::Load piston() const {
    return {1, surroundings.temperature, surroundings.barostat_time};
  }
  KOKKOS_FUNCTION double piston_mass() const { return (freedom + dimensions) * piston().mass(0); }
  KOKKOS_FUNCTION double volume_of(const Bath& bath) const {
    return volume * bath.growth * bath.growth * (dimensions == 3 ? bath.growth : 1);
  }

  /// What, added to the atoms' energy, is conserved.
  double energy(const Bath& bath) const {
    if (!has_piston())
      return surroundings.dynamics == Dynamics::nvt ? bath.of_atoms.energy(atoms()) : 0;
    return bath.of_atoms.energy(atoms()) + bath.of_piston.energy(piston()) +
           piston_mass() * bath.strain_rate * bath.strain_rate / 2 +
           surroundings.pressure * volume_of(bath);
  }
};

/// The bath's part of a pass.
struct MoveBath {
  Bath* bath;
  const double* totals;  ///< the virial, and twice the kinetic energy
  Coupling coupling;
  Pass pass;
  double half_step;
  neighbours::Gate gate;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    if (gate.closed()) return;
    Bath now = *bath;
    if (pass.closes) {
      if (coupling.has_piston()) now.virial = totals[0];
      now.twice_kinetic = totals[1];
      now.closing = expand(now);
      push_piston(now);
      now.closing *= hold_temperature(now);
    }
    if (pass.opens) {
      now.opening = hold_temperature(now);
      push_piston(now);
      now.opening *= expand(now);
    }
    now.growth_before_drift = now.growth;
    now.half_stretch = ::exp(pass.drift / 2 * now.strain_rate);
    now.growth *= now.half_stretch * now.half_stretch;
    *bath = now;
  }

  KOKKOS_FUNCTION static double scale_velocities(Bath& now, double factor) {
    now.twice_kinetic *= factor * factor;
    return factor;
  }

  KOKKOS_FUNCTION double inertia() const { return 1 + coupling.dimensions / coupling.freedom; }

  KOKKOS_FUNCTION double expand(Bath& now) const {
    return scale_velocities(now, ::exp(-half_step * inertia() * now.strain_rate));
  }

  KOKKOS_FUNCTION double hold_temperature(Bath& now) const {
    if (coupling.has_piston())
      now.strain_rate *= now.of_piston.advance(
          coupling.piston(), coupling.piston_mass() * now.strain_rate * now.strain_rate, half_step);
    return scale_velocities(now,
                            now.of_atoms.advance(coupling.atoms(), now.twice_kinetic, half_step));
  }

  KOKKOS_FUNCTION void push_piston(Bath& now) const {
    if (!coupling.has_piston()) return;
    const double volume = coupling.volume_of(now);
    const double force = inertia() * now.twice_kinetic + now.virial +
                         coupling.tail_virial / volume -
                         coupling.dimensions * volume * coupling.surroundings.pressure;
    now.strain_rate += half_step * force / coupling.piston_mass();
  }
};

}  // namespace ergodyn::detail::pair_forces

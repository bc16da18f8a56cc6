// The thermostat and barostat of the NVT and NPT ensembles: Nosé–Hoover chains and an isotropic
// piston, together called the bath. One device thread advances them, so that a step needs no copy
// to the host.
//
// The equations are those of Martyna, Tobias and Klein, "Constant pressure molecular dynamics
// algorithms", split as in Tuckerman et al., "A Liouville-operator derived measure-preserving
// integrator for molecular dynamics simulations in the isothermal-isobaric ensemble". The
// relaxation times are LAMMPS's Tdamp and Pdamp.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/engines/pair_forces/detail/schedule.hpp>
#include <ergodyn/primitives/detail/neighbours/launch_guard.hpp>

namespace ergodyn::detail::pair_forces {

/// A chain of three thermostats. Link 0 acts on the system, and each further link on the link
/// before it.
struct NoseHooverChain {
  static constexpr int links = 3;

  /// The system that a chain thermostats: its size, target temperature and relaxation time.
  struct Target {
    double degrees_of_freedom;
    double temperature;
    double time;

    /// Twice the mean kinetic energy that a link maintains in whatever it acts on.
    KOKKOS_FUNCTION double thermal_energy(int link) const {
      return (link == 0 ? degrees_of_freedom : 1) * temperature;
    }
    KOKKOS_FUNCTION double mass(int link) const { return thermal_energy(link) * time * time; }
  };

  Array<double, links> positions{};  ///< η, needed only for the conserved energy
  Array<double, links> rates{};      ///< dη/dt

  /// Advances the chain by the time h, and returns the factor by which to scale the system's
  /// velocities.
  KOKKOS_FUNCTION double advance(const Target& target, double twice_kinetic, double h) {
    const auto kick = [&](int link) {
      const double driving_energy =
          link == 0 ? twice_kinetic : target.mass(link - 1) * rates[link - 1] * rates[link - 1];
      const double drag = link + 1 < links ? ::exp(-h / 4 * rates[link + 1]) : 1;
      rates[link] = (rates[link] * drag +
                     h / 2 * (driving_energy - target.thermal_energy(link)) / target.mass(link)) *
                    drag;
    };
    for (int link = links - 1; link >= 0; --link) kick(link);
    const double factor = ::exp(-h * rates[0]);
    twice_kinetic *= factor * factor;
    for (int link = 0; link < links; ++link) positions[link] += h * rates[link];
    for (int link = 0; link < links; ++link) kick(link);
    return factor;
  }

  /// The chain's term in the conserved energy.
  double energy(const Target& target) const {
    double sum = 0;
    for (int link = 0; link < links; ++link)
      sum += target.mass(link) * rates[link] * rates[link] / 2 +
             target.thermal_energy(link) * positions[link];
    return sum;
  }
};

/// The variables of the bath, in device memory.
struct BathState {
  NoseHooverChain atom_chain{};
  NoseHooverChain piston_chain{};
  double strain_rate = 0;  ///< d ln L/dt, for a side L of the box
  double box_scale = 1;    ///< factor on the box's sides since the lists were built
  // Totals over the atoms at the end of the last step.
  double twice_kinetic = 0;
  double virial = 0;

  // AdvanceBath leaves these for the pass that follows it. A checkpoint does not store them.
  double end_factor = 1;              ///< scales the velocities at the end of a step
  double start_factor = 1;            ///< scales them at the start of the next step
  double box_scale_before_drift = 1;  ///< the scale at which the pass computes its forces
  double half_drift_scale = 1;        ///< factor on the box's sides in half of the drift

  /// Calls visit(name, value) for each variable that a checkpoint stores.
  template <class Visit>
  void for_each_variable(const Visit& visit) {
    for (int link = 0; link < NoseHooverChain::links; ++link) {
      visit(concat("atoms_position_", link), atom_chain.positions[link]);
      visit(concat("atoms_rate_", link), atom_chain.rates[link]);
      visit(concat("piston_position_", link), piston_chain.positions[link]);
      visit(concat("piston_rate_", link), piston_chain.rates[link]);
    }
    visit("strain_rate", strain_rate);
    visit("growth", box_scale);
    visit("twice_kinetic", twice_kinetic);
    visit("virial", virial);
  }
};

/// The constants in the bath's equations of motion.
struct BathParameters {
  Surroundings surroundings;
  double degrees_of_freedom;
  int dimensions;
  double volume;       ///< of the box when box_scale is 1
  double tail_virial;  ///< the tail correction to the virial, times the volume

  KOKKOS_FUNCTION bool has_piston() const { return surroundings.dynamics == Dynamics::npt; }
  // The targets of the two chains: one thermostats the atoms, and the other the piston.
  KOKKOS_FUNCTION NoseHooverChain::Target atoms() const {
    return {degrees_of_freedom, surroundings.temperature, surroundings.thermostat_time};
  }
  KOKKOS_FUNCTION NoseHooverChain::Target piston() const {
    return {1, surroundings.temperature, surroundings.barostat_time};
  }
  KOKKOS_FUNCTION double piston_mass() const {
    return (degrees_of_freedom + dimensions) * piston().mass(0);
  }
  KOKKOS_FUNCTION double volume_of(const BathState& bath) const {
    return volume * bath.box_scale * bath.box_scale * (dimensions == 3 ? bath.box_scale : 1);
  }

  /// The bath's term in the conserved energy of the whole system.
  double energy(const BathState& bath) const {
    if (!has_piston())
      return surroundings.dynamics == Dynamics::nvt ? bath.atom_chain.energy(atoms()) : 0;
    return bath.atom_chain.energy(atoms()) + bath.piston_chain.energy(piston()) +
           piston_mass() * bath.strain_rate * bath.strain_rate / 2 +
           surroundings.pressure * volume_of(bath);
  }
};

/// The single-thread kernel that advances the bath before a pass, and leaves the factors that the
/// pass applies to the atoms.
struct AdvanceBath {
  BathState* bath;
  const double* totals;  ///< the virial, and twice the kinetic energy
  BathParameters constants;
  Pass pass;
  double half_step;
  neighbours::LaunchGuard guard;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    if (guard.cancelled()) return;
    BathState state = *bath;
    if (pass.ends_step) {
      if (constants.has_piston()) state.virial = totals[0];
      state.twice_kinetic = totals[1];
      state.end_factor = apply_strain_friction(state);
      kick_piston(state);
      state.end_factor *= advance_chains(state);
    }
    if (pass.starts_step) {
      state.start_factor = advance_chains(state);
      kick_piston(state);
      state.start_factor *= apply_strain_friction(state);
    }
    state.box_scale_before_drift = state.box_scale;
    state.half_drift_scale = ::exp(pass.drift / 2 * state.strain_rate);
    state.box_scale *= state.half_drift_scale * state.half_drift_scale;
    *bath = state;
  }

  /// Accounts for a scaling of the atoms' velocities that the pass will apply, and returns the
  /// factor.
  KOKKOS_FUNCTION static double scale_velocities(BathState& state, double factor) {
    state.twice_kinetic *= factor * factor;
    return factor;
  }

  /// The factor 1 + d/N_f of Martyna, Tobias and Klein.
  KOKKOS_FUNCTION double strain_coupling() const {
    return 1 + constants.dimensions / constants.degrees_of_freedom;
  }

  /// Half a step of the friction that the expanding box exerts on the atoms. Returns the factor on
  /// their velocities.
  KOKKOS_FUNCTION double apply_strain_friction(BathState& state) const {
    return scale_velocities(state, ::exp(-half_step * strain_coupling() * state.strain_rate));
  }

  /// Half a step of both chains. Returns the factor on the atoms' velocities.
  KOKKOS_FUNCTION double advance_chains(BathState& state) const {
    if (constants.has_piston())
      state.strain_rate *= state.piston_chain.advance(
          constants.piston(), constants.piston_mass() * state.strain_rate * state.strain_rate,
          half_step);
    return scale_velocities(
        state, state.atom_chain.advance(constants.atoms(), state.twice_kinetic, half_step));
  }

  /// Half a step of the piston's acceleration by the difference between the pressure and its
  /// target.
  KOKKOS_FUNCTION void kick_piston(BathState& state) const {
    if (!constants.has_piston()) return;
    const double volume = constants.volume_of(state);
    const double force = strain_coupling() * state.twice_kinetic + state.virial +
                         constants.tail_virial / volume -
                         constants.dimensions * volume * constants.surroundings.pressure;
    state.strain_rate += half_step * force / constants.piston_mass();
  }
};

}  // namespace ergodyn::detail::pair_forces

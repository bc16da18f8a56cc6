// The thermostat and barostat of the NVT and NPT ensembles: Nosé–Hoover chains, and a piston for
// each group of axes that stretch alike, together called the bath. One device thread advances them,
// so that a step needs no copy to the host.
//
// The equations are those of Martyna, Tobias and Klein, "Constant pressure molecular dynamics
// algorithms", split as in Tuckerman et al., "A Liouville-operator derived measure-preserving
// integrator for molecular dynamics simulations in the isothermal-isobaric ensemble". The
// relaxation times are LAMMPS's Tdamp and Pdamp. Temperatures are thermal energies here, and
// pressures are energies per volume.
#pragma once

#include <ergodyn/core/periodic_box.hpp>
#include <ergodyn/engines/pair_forces/detail/schedule.hpp>
#include <ergodyn/engines/pair_forces/detail/sums.hpp>
#include <ergodyn/primitives/detail/neighbours/launch_guard.hpp>

namespace ergodyn::detail::pair_forces {

/// Returns exp(x). A GPU's step waits for the one thread that advances the bath, so there it is a
/// short Taylor series, which is exact to rounding for the usual small x. A larger x is halved
/// first.
KOKKOS_FORCEINLINE_FUNCTION double exp_near_zero(double x) {
#ifdef __CUDA_ARCH__
  constexpr int max_halvings = 20;  // beyond which the result is 0 or infinite
  int halvings = 0;
  ERGODYN_NO_UNROLL
  for (; math::abs(x) > 0x1p-6 && halvings < max_halvings; ++halvings) x /= 2;
  const double x2 = x * x;
  const double low = math::fma(x2, math::fma(x, 1.0 / 6, 0.5), x);
  const double high =
      math::fma(x2, math::fma(x, 1.0 / 5040, 1.0 / 720), math::fma(x, 1.0 / 120, 1.0 / 24));
  double minus_one = math::fma(x2 * x2, high, low);
  ERGODYN_NO_UNROLL
  for (; halvings > 0; --halvings) minus_one *= minus_one + 2;
  return 1 + minus_one;
#else
  return ::exp(x);
#endif
}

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
      const double drag = link + 1 < links ? exp_near_zero(-h / 4 * rates[link + 1]) : 1;
      rates[link] = (rates[link] * drag +
                     math::quotient(h / 2 * (driving_energy - target.thermal_energy(link)),
                                    target.mass(link))) *
                    drag;
    };
    for (int link = links - 1; link >= 0; --link) kick(link);
    const double factor = exp_near_zero(-h * rates[0]);
    twice_kinetic *= factor * factor;
    for (int link = 0; link < links; ++link) positions[link] += h * rates[link];
    for (int link = 0; link < links; ++link) kick(link);
    return factor;
  }

  /// The chain's term in the conserved energy.
  KOKKOS_FUNCTION double energy(const Target& target) const {
    double sum = 0;
    for (int link = 0; link < links; ++link)
      sum += target.mass(link) * rates[link] * rates[link] / 2 +
             target.thermal_energy(link) * positions[link];
    return sum;
  }
};

/// The barostat's groups of axes in one box. Each group has a piston.
struct Pistons : AxisGroups {
  /// Whether the axes need their own pressures. Otherwise one piston moves them all, or none.
  bool per_axis = false;

  Pistons() = default;

  /// Throws an InputError if the barostat's axes or targets do not suit the box.
  Pistons(const Barostat& barostat, const PeriodicBox& box) : AxisGroups(barostat.axes) {
    for (int axis = 0; barostat.axes.count == 0 && axis < box.dimensions; ++axis) {
      if (box.open[axis]) continue;
      if (count == 0 || barostat.has_own_pressures()) ++count;
      of_axis[axis] = count - 1;
    }
    require(count > 0, "a barostat needs a periodic axis");
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<double>& pressure = barostat.pressures[to_size(axis)];
      const bool moves = of_axis[axis] != none;
      require(moves || !pressure, "pressure-", "xyz"[axis],
              " is given, but the barostat does not stretch that axis");
      require(!moves || (axis < box.dimensions && !box.open[axis]), "barostat-axes has ",
              "xyz"[axis], ", which is not a periodic axis of the box");
      for (int other = 0; moves && other < axis; ++other)
        require(of_axis[other] != of_axis[axis] || barostat.pressures[to_size(other)] == pressure,
                "xyz"[other], " and ", "xyz"[axis],
                " stretch alike, so they need the same pressure");
      per_axis = per_axis || (axis < box.dimensions && of_axis[axis] != 0);
    }
  }
};

/// The variables of the bath, in device memory. Each vector has a value for x, y and z.
struct BathState {
  NoseHooverChain atom_chain{};
  NoseHooverChain piston_chain{};
  Vector3 strain_rate{};       ///< d ln L/dt, for a side L of the box
  Vector3 box_scale{1, 1, 1};  ///< factors on the box's sides since the lists were built
  // Totals over the atoms at the end of the last step. Unless the pistons are `per_axis`, the
  // first component holds the sum of all three.
  Vector3 twice_kinetic{};
  Vector3 virial{};
  /// The energy that has come from outside: by a change of the targets, or from unequal pressures.
  double work = 0;

  // AdvanceBath leaves these for the pass that follows it. A checkpoint does not store them.
  Vector3 end_factor{1, 1, 1};              ///< scales the velocities at the end of a step
  Vector3 start_factor{1, 1, 1};            ///< scales them at the start of the next step
  Vector3 box_scale_before_drift{1, 1, 1};  ///< the scale at which the pass computes its forces
  Vector3 half_drift_scale{1, 1, 1};        ///< factors on the box's sides in half of the drift

  /// Saves, loads or hashes the variables that a run with these pistons can change.
  void serialize(Archive& archive, const Pistons& pistons, bool has_work) {
    for (int link = 0; link < NoseHooverChain::links; ++link) {
      archive.value(concat("bath/atoms_position_", link), atom_chain.positions[link]);
      archive.value(concat("bath/atoms_rate_", link), atom_chain.rates[link]);
      archive.value(concat("bath/piston_position_", link), piston_chain.positions[link]);
      archive.value(concat("bath/piston_rate_", link), piston_chain.rates[link]);
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == 0 || pistons.per_axis) {
        const std::string suffix = axis == 0 ? "" : concat('_', axis);
        archive.value("bath/strain_rate" + suffix, strain_rate[axis]);
        archive.value("bath/growth" + suffix, box_scale[axis]);
        archive.value("bath/twice_kinetic" + suffix, twice_kinetic[axis]);
        archive.value("bath/virial" + suffix, virial[axis]);
      } else if (pistons.of_axis[axis] != Pistons::none) {
        strain_rate[axis] = strain_rate[0];
        box_scale[axis] = box_scale[0];
      }
    }
    if (has_work) archive.value("bath/work", work);
  }
};

KOKKOS_FORCEINLINE_FUNCTION double sum_of(const Vector3& v) { return v[0] + v[1] + v[2]; }

/// The target temperature and pressures of one step.
struct BathTargets {
  double temperature;
  double pressure;    ///< whose P V is part of the conserved energy
  Vector3 pressures;  ///< along each axis
};

/// The constants in the bath's equations of motion during one step.
struct BathParameters {
  Dynamics dynamics;
  BathTargets targets;
  double thermostat_time;
  double barostat_time;
  Pistons pistons;
  double degrees_of_freedom;
  int dimensions;
  double volume;       ///< of the box when box_scale is 1
  double tail_virial;  ///< the tail correction to the virial, times the volume

  // The targets of the two chains: one thermostats the atoms, and the other the pistons.
  KOKKOS_FUNCTION NoseHooverChain::Target atom_target() const {
    return {degrees_of_freedom, targets.temperature, thermostat_time};
  }
  KOKKOS_FUNCTION NoseHooverChain::Target piston_target() const {
    return {1.0 * pistons.count, targets.temperature, barostat_time};
  }
  /// A piston has this mass for each axis that it moves.
  KOKKOS_FUNCTION double mass_per_axis() const {
    return (degrees_of_freedom / dimensions + 1) * targets.temperature * barostat_time *
           barostat_time;
  }
  KOKKOS_FUNCTION double volume_of(const BathState& bath) const {
    return volume * bath.box_scale[0] * bath.box_scale[1] * bath.box_scale[2];
  }

  /// The bath's term in the conserved energy of the whole system.
  KOKKOS_FUNCTION double energy(const BathState& bath) const {
    if (dynamics != Dynamics::nvt && dynamics != Dynamics::npt) return 0;
    const double thermostat = bath.atom_chain.energy(atom_target()) - bath.work;
    if (pistons.count == 0) return thermostat;
    return thermostat + bath.piston_chain.energy(piston_target()) +
           mass_per_axis() * squared(bath.strain_rate) / 2 + targets.pressure * volume_of(bath);
  }
};

/// Sets the bath's virial and kinetic energy from the array of sums.hpp.
KOKKOS_INLINE_FUNCTION void read_totals(BathState& state, const double* totals,
                                        const Pistons& pistons) {
  if (!pistons.per_axis) {
    if (pistons.count > 0) state.virial[0] = totals[total::virial];
    state.twice_kinetic[0] = totals[total::twice_kinetic];
    return;
  }
  for (int axis = 0; axis < 3; ++axis) {
    state.twice_kinetic[axis] = totals[total::twice_kinetic_along + axis];
    state.virial[axis] = totals[total::stress + axis] - state.twice_kinetic[axis];
  }
}

/// The single-thread kernel that advances the bath before a pass, and leaves the factors that the
/// pass applies to the atoms.
struct AdvanceBath {
  BathState* bath;
  const double* totals;
  // A pass may end one step and start the next, and a schedule gives them different targets.
  BathParameters ending;     ///< of the earlier step
  BathTargets next_targets;  ///< of the later step
  Pass pass;
  double half_step;
  neighbours::LaunchGuard guard;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    if (guard.cancelled()) return;
    BathState state = *bath;
    BathParameters constants = ending;
    if (pass.ends_step) {
      read_totals(state, totals, constants.pistons);
      state.end_factor = apply_strain_friction(constants, state);
      kick_pistons(constants, state);
      state.end_factor = times(advance_chains(constants, state), state.end_factor);
    }
    constants.targets = next_targets;
    if (pass.starts_step) {
      if (next_targets.temperature != ending.targets.temperature ||
          next_targets.pressure != ending.targets.pressure)
        state.work += constants.energy(state) - ending.energy(state);
      const double factor = advance_chains(constants, state);
      kick_pistons(constants, state);
      state.start_factor = times(factor, apply_strain_friction(constants, state));
    }
    stretch_box(constants, state);
    *bath = state;
  }

  KOKKOS_FUNCTION void stretch_box(const BathParameters& constants, BathState& state) const {
    state.box_scale_before_drift = state.box_scale;
    if (constants.pistons.count == 0) return;
    const double before = constants.volume_of(state);
    double excess = 0;  // of the axes' own targets, times their strain
    for (int axis = 0; axis < 3; ++axis) {
      const double strain = pass.drift * state.strain_rate[axis];
      const double half = state.half_drift_scale[axis] = exp_near_zero(strain / 2);
      state.box_scale[axis] *= half * half;
      excess += (constants.targets.pressures[axis] - constants.targets.pressure) * strain;
    }
    state.work -= excess * (before + constants.volume_of(state)) / 2;
  }

  /// Half a step of the friction that the expanding box exerts on the atoms. Returns the factors on
  /// their velocities, which the pass will apply.
  KOKKOS_FUNCTION Vector3 apply_strain_friction(const BathParameters& constants,
                                                BathState& state) const {
    if (constants.pistons.count == 0) return {1, 1, 1};
    const double common = math::quotient(sum_of(state.strain_rate), constants.degrees_of_freedom);
    Vector3 factors;
    for (int axis = 0; axis < 3; ++axis) {
      factors[axis] = exp_near_zero(-half_step * (state.strain_rate[axis] + common));
      state.twice_kinetic[axis] *= factors[axis] * factors[axis];
    }
    return factors;
  }

  /// Half a step of both chains. Returns the factor on the atoms' velocities.
  KOKKOS_FUNCTION double advance_chains(const BathParameters& constants, BathState& state) const {
    if (constants.pistons.count > 0) {
      const double twice_kinetic = constants.mass_per_axis() * squared(state.strain_rate);
      state.strain_rate =
          times(state.piston_chain.advance(constants.piston_target(), twice_kinetic, half_step),
                state.strain_rate);
    }
    const double factor =
        state.atom_chain.advance(constants.atom_target(), sum_of(state.twice_kinetic), half_step);
    state.twice_kinetic = times(factor * factor, state.twice_kinetic);
    return factor;
  }

  /// Half a step of each piston's acceleration by the difference between its pressure and its
  /// target. The term in 1/N_f is that of Martyna, Tobias and Klein.
  KOKKOS_FUNCTION void kick_pistons(const BathParameters& constants, BathState& state) const {
    const double volume = constants.volume_of(state);
    const double common =
        math::quotient(sum_of(state.twice_kinetic), constants.degrees_of_freedom) +
        math::quotient(constants.tail_virial, constants.dimensions * volume);
    for (int piston = 0; piston < constants.pistons.count; ++piston) {
      double force = 0;
      double mass = 0;
      for (int axis = 0; axis < 3; ++axis) {
        if (constants.pistons.of_axis[axis] != piston) continue;
        force += state.twice_kinetic[axis] + state.virial[axis] + common -
                 volume * constants.targets.pressures[axis];
        mass += constants.mass_per_axis();
      }
      for (int axis = 0; axis < 3; ++axis) {
        if (constants.pistons.of_axis[axis] == piston)
          state.strain_rate[axis] += math::quotient(half_step * force, mass);
      }
    }
  }
};

}  // namespace ergodyn::detail::pair_forces

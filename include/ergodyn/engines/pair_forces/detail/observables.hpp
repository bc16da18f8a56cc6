// Measures a state of molecular dynamics, and presents the measurement to the run loop as
// Observables, with the limit on the energy drift.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>
#include <ergodyn/engines/pair_forces/measurement.hpp>

namespace ergodyn::detail::pair_forces {

/// The pressure tensor in the model's units, from totals that include the stress.
template <class Space>
Array<double, 6> pressure_tensor(const Stepper<Space>& stepper, const Totals& sums) {
  const Setup<Space>& setup = stepper.setup;
  const int dimensions = setup.contents.box.dimensions;
  const double volume = stepper.box().volume();
  const double tail = setup.force_field->tail_virial / (dimensions * volume);
  Array<double, 6> tensor{};
  for (int k = 0; k < 6; ++k)
    tensor[k] =
        (sums[total::stress + k] + (k < dimensions ? tail : 0)) / volume * setup.units.pressure;
  return tensor;
}

/// Measures the present state. Waits for the instance.
template <class Space>
PairMeasurement measure(Stepper<Space>& stepper) {
  const Setup<Space>& setup = stepper.setup;
  const TermFacts& terms = *setup.force_field;
  const Totals sums = stepper.measure({total::twice_kinetic, total::end - total::twice_kinetic});
  const auto vector = [&](int first) {
    return Vector3{sums[first], sums[first + 1], sums[first + 2]};
  };

  const auto atoms = static_cast<double>(setup.atoms());
  const int dimensions = setup.contents.box.dimensions;
  const double bath = stepper.bath_energy();
  PairMeasurement now{};
  now.volume = stepper.box().volume();
  now.momentum = times(1 / setup.units.kinetic, vector(total::momentum));
  now.potential_energy = (sums[total::potential] + terms.tail_energy / now.volume) / atoms;
  now.kinetic_energy = sums[total::twice_kinetic] / (2 * atoms);
  now.conserved_energy =
      now.potential_energy + now.kinetic_energy + (bath - sums[total::heat]) / atoms;
  now.cutoff_energy =
      (sums[total::jumps] + (terms.tail_energy - terms.tail_virial / dimensions) / now.volume) /
      atoms;
  now.temperature =
      atoms > 1 ? sums[total::twice_kinetic] / (setup.degrees_of_freedom() * setup.units.boltzmann)
                : 0;
  now.pressure_tensor = pressure_tensor(stepper, sums);
  now.virial = -sums[total::twice_kinetic];
  for (int axis = 0; axis < dimensions; ++axis) {
    now.pressure += now.pressure_tensor[axis] / dimensions;
    now.virial += sums[total::stress + axis];
  }
  now.mean_squared_displacement = sums[total::squared_displacement] / atoms -
                                  squared(times(1 / atoms, vector(total::displacement)));
  return now;
}

/// The energy drift at which a run stops is the sum of these fractions of the kinetic energy, the
/// potential energy, and V at the cutoff.
inline constexpr double kinetic_drift_fraction = 0.05;
inline constexpr double potential_drift_fraction = 0.002;
inline constexpr double cutoff_drift_fraction = 1e-3;
/// A thermostat carries the error away, so that only its rate matters. The limit then grows by its
/// initial value in every so many thermostat times.
inline constexpr double drift_renewal_times = 20;

/// The columns of the time series, for the measurement `now` at the given step. `suspect`
/// gives the hint for the message if one of them stops the run.
template <class Space>
std::vector<Observable> observables(const Setup<Space>& setup, Index step, const PeriodicBox& box,
                                    const PairMeasurement& now,
                                    const std::function<std::string()>& suspect) {
  const Dynamics dynamics = setup.parameters.surroundings.dynamics;
  constexpr std::size_t max_observables = 20;
  std::vector<Observable> all;
  all.reserve(max_observables);
  const auto add = [&](const std::string& name, Role role, double value) {
    all.push_back({.name = name, .values = std::vector{value}, .role = role, .suspect = suspect});
  };
  const double time = static_cast<double>(step) * setup.parameters.dt;
  add("time", Role::recorded, time);
  add("potential_energy", Role::averaged, now.potential_energy);
  add("temperature", Role::averaged, now.temperature);
  add("pressure", Role::averaged, now.pressure);
  const double amount = setup.parameters.units == Units::lj
                            ? static_cast<double>(setup.atoms())
                            : setup.units.density * setup.contents.total_mass();
  add("density", dynamics == Dynamics::npt ? Role::averaged : Role::recorded, amount / now.volume);
  add("kinetic_energy", Role::recorded, now.kinetic_energy);
  add("total_energy", Role::recorded, now.potential_energy + now.kinetic_energy);
  add("energy", Role::conserved, now.conserved_energy);
  Observable& energy = all.back();
  const double potential = std::abs(now.potential_energy - now.cutoff_energy);
  energy.harmless = {now.cutoff_energy};
  // The total energy is no scale for its own drift: its parts may cancel, or start at 0.
  energy.least_scale = now.kinetic_energy + potential + 1e-5;
  const double bath_times =
      dynamics == Dynamics::nve ? 0 : time / setup.parameters.surroundings.thermostat_time;
  energy.drift_limit =
      (kinetic_drift_fraction * now.kinetic_energy + potential_drift_fraction * potential +
       cutoff_drift_fraction * setup.force_field->max_energy_at_cutoff) *
          (1 + bath_times / drift_renewal_times) +
      1e-12 * energy.least_scale;
  constexpr const char* components[] = {"pressure_xx", "pressure_yy", "pressure_zz",
                                        "pressure_xy", "pressure_xz", "pressure_yz"};
  for (int k = 0; k < 6; ++k) {
    if (second_axis(k) < setup.contents.box.dimensions)
      add(components[k], Role::recorded, now.pressure_tensor[k]);
  }
  add("mean_squared_displacement", Role::recorded, now.mean_squared_displacement);
  for (int axis = 0; setup.pistons.per_axis && axis < box.dimensions; ++axis)
    add(concat("length_", "xyz"[axis]),
        setup.pistons.of_axis[axis] == Pistons::none ? Role::recorded : Role::averaged,
        box.lengths[axis]);
  for (const auto& [name, schedule] :
       {std::pair{"target_temperature", &setup.parameters.temperature_schedule},
        std::pair{"target_pressure", &setup.parameters.pressure_schedule}}) {
    if (!schedule->empty()) add(name, Role::recorded, schedule->at(step));
  }
  return all;
}

}  // namespace ergodyn::detail::pair_forces

// The observables of a model of pair forces.
#pragma once

#include <ergodyn/engines/pair_forces/measure.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::pair_forces {

template <class Space>
std::vector<Observable> observables(const Setup<Space>& setup, Index step,
                                    const PairMeasurement& now) {
  const Dynamics dynamics = setup.parameters.surroundings.dynamics;
  std::vector<Observable> all;
  const auto add = [&](const std::string& name, Role role, double value) {
    all.push_back({name, std::vector{value}, role});
  };
  const double time = static_cast<double>(step) * setup.parameters.dt;
  add("time", Role::recorded, time);
  add("potential_energy", Role::averaged, now.potential_energy);
  add("temperature", Role::averaged, now.temperature);
  add("pressure", Role::averaged, now.pressure);
  add("density", dynamics == Dynamics::npt ? Role::averaged : Role::recorded,
      static_cast<double>(setup.atoms()) / now.volume);
  add("kinetic_energy", Role::recorded, now.kinetic_energy);
  add("total_energy", Role::recorded, now.potential_energy + now.kinetic_energy);
  add("energy", Role::conserved, now.conserved_energy);
  Observable& energy = all.back();
  const double potential = std::abs(now.potential_energy - now.cutoff_energy);
  energy.harmless = {now.cutoff_energy};
  energy.least_scale =
      now.kinetic_energy + potential + 1e-5;  // its parts may cancel, or start at 0
  // An error in the energy spoils the temperature. A bath carries the error away, so there only its
  // rate matters.
  const double bath_times =
      dynamics == Dynamics::nve ? 0 : time / setup.parameters.surroundings.thermostat_time;
  energy.drift_limit =
      (0.05 * now.kinetic_energy + 0.002 * potential + 1e-3 * setup.field().largest_at_cutoff()) *
          (1 + bath_times / 20) +
      1e-12 * energy.least_scale;
  constexpr const char* parts[] = {"xx", "yy", "zz", "xy", "xz", "yz"};
  for (int part = 0; part < 6; ++part) {
    if (second_axis(part) < setup.box.dimensions)
      add(concat("pressure_", parts[part]), Role::recorded, now.pressure_tensor[part]);
  }
  add("mean_squared_displacement", Role::recorded, now.mean_squared_displacement);
  return all;
}

}  // namespace ergodyn::detail::pair_forces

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
  add("time", Role::recorded, static_cast<double>(step) * setup.parameters.dt);
  add("potential_energy", Role::averaged, now.potential_energy);
  add("temperature", Role::averaged, now.temperature);
  add("pressure", Role::averaged, now.pressure);
  add("density", dynamics == Dynamics::npt ? Role::averaged : Role::recorded,
      static_cast<double>(setup.atoms()) / now.volume);
  add("kinetic_energy", Role::recorded, now.kinetic_energy);
  add("total_energy", Role::recorded, now.potential_energy + now.kinetic_energy);
  add("energy", Role::conserved, now.conserved_energy);
  // Its parts may cancel, or start at 0, and it jumps whenever a pair crosses a plain cutoff. A
  // bath carries the errors of the steps away, so there it may drift without harm.
  const double jumps = setup.parameters.truncation == Truncation::plain
                           ? 100 * setup.field().largest_at_cutoff()
                           : 0;
  all.back().least_scale = dynamics == Dynamics::nve
                               ? now.kinetic_energy + std::abs(now.potential_energy) + jumps + 1e-5
                               : std::numeric_limits<double>::infinity();
  constexpr const char* parts[] = {"xx", "yy", "zz", "xy", "xz", "yz"};
  for (int part = 0; part < 6; ++part) {
    if (second_axis(part) < setup.box.dimensions)
      add(concat("pressure_", parts[part]), Role::recorded, now.pressure_tensor[part]);
  }
  add("mean_squared_displacement", Role::recorded, now.mean_squared_displacement);
  return all;
}

}  // namespace ergodyn::detail::pair_forces

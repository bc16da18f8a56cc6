// A cluster as the run loop sees it.
#pragma once

#include <ergodyn/models/cluster/start.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::cluster {

/// With what they leave to the start filled in.
inline ClusterParameters completed(ClusterParameters given, const ClusterStart& start) {
  given.validate();
  given.gamma = given.gamma.value_or(start.has_equal_masses() ? 0.1 : 0.01);
  given.tidal_radius = given.tidal_radius.value_or(start.tidal_radius().value_or(HUGE_VAL));
  return given;
}

/// Throws an InputError if it would not fit.
template <class Generator, class Space>
Description checked_description(const Space& space, const ClusterParameters& given,
                                const ClusterStart& start, const char* layout) {
  const double bytes = Stepper<Space, Generator>::bytes_needed(start.objects(), start.binaries(),
                                                               start.ids(), given.neighbours);
  require_memory(space, concat(start.objects(), " stars"), bytes);
  const auto number_or_none = [](double value) {
    return std::isfinite(value) ? Json(without_last_bits(value)) : Json("none");
  };
  Description model{.name = "cluster", .parameters = start.describe(), .bytes = bytes};
  model.parameters.insert(model.parameters.end(),
                          {{"seed", given.seed},
                           {"random", name_of<Generator>()},
                           {"relaxation", given.relaxation},
                           {"encounters", given.encounters},
                           {"formation", given.formation},
                           {"gamma", given.gamma.value_or(0)},
                           {"deflection", given.deflection},
                           {"dt", number_or_none(given.dt.value_or(HUGE_VAL))},
                           {"neighbours", given.neighbours},
                           {"tidal_radius", number_or_none(given.tidal_radius.value_or(HUGE_VAL))},
                           {"encounter_tolerance", given.accuracy.tolerance},
                           {"encounter_perturbation", given.accuracy.perturbation},
                           {"encounter_most_steps", given.accuracy.most_steps},
                           {"encounter_steps", given.encounter_steps ? Json(*given.encounter_steps)
                                                                     : Json("default")}});
  model.settings =
      Json::Members{{"layout", layout},
                    {"until_collapse", given.until.collapse},
                    {"until_time", number_or_none(given.until.time.value_or(HUGE_VAL))}};
  model.machine = machine_of(space);
  model.work_per_step = static_cast<double>(start.objects());
  model.work_unit = "star steps";
  if (start.mended() > 0)
    model.warning =
        concat(start.mended(),
               " of the binaries were degenerate, with stars that touch or no orbit, and "
               "were merged at the start");
  return model;
}

inline std::vector<Observable> observables_of(double time, double energy,
                                              const ClusterMeasurement& now,
                                              const Array<double, totals>& ledger) {
  std::vector<Observable> all;
  const auto add = [&](const std::string& name, auto value, Role role) {
    all.push_back(Observable{name, std::vector{static_cast<double>(value)}, role});
  };
  add("time", time, Role::latest);
  add("energy", energy, Role::conserved);
  add("objects", now.objects, Role::latest);
  add("binaries", now.binaries, Role::latest);
  add("mass", now.mass, Role::latest);
  add("half_mass_radius", now.half_mass_radius(), Role::latest);
  add("core_radius", now.core_radius, Role::latest);
  add("core_density", now.core_density, Role::recorded);
  add("core_objects", now.core_objects, Role::recorded);
  add("anisotropy", now.anisotropy, Role::recorded);
  add("segregation", now.segregation, Role::recorded);
  add("virial_ratio", now.potential_energy < 0 ? -now.kinetic_energy / now.potential_energy : 0,
      Role::recorded);
  add("owed_energy", now.owed_energy, Role::latest);
  add("binding_energy", -now.internal_energy, Role::recorded);
  for (std::size_t k = 0; k < now.fractions.size(); ++k)
    add(concat("lagrange_", now.fractions[k]), now.lagrange_radii[k], Role::recorded);
  add("escaped_energy", ledger[escaped_energy], Role::recorded);
  add("dissipated_energy", ledger[dissipated], Role::recorded);
  add("escapers", ledger[escapers], Role::latest);
  add("collisions", ledger[collisions], Role::latest);
  add("binaries_formed", ledger[formed], Role::latest);
  add("encounters", ledger[encounters], Role::latest);
  add("unresolved_encounters", ledger[unresolved], Role::latest);
  return all;
}

}  // namespace ergodyn::detail::cluster

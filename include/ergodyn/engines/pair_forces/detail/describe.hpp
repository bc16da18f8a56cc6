// What tells one model of pair forces from another.
#pragma once

#include <ergodyn/engines/pair_forces/setup.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::pair_forces {

inline Json::Members describe_start(const Crystal& crystal) {
  Json::Members members{{"cells", join(crystal.cells, "x")},
                        {"density", crystal.density},
                        {"start_temperature", crystal.temperature}};
  if (crystal.shares.size() > 1)
    members.emplace_back("shares", Json::array({crystal.shares.begin(), crystal.shares.end()}));
  return members;
}

inline Json::Members describe_start(const Atoms& atoms) {
  Digest digest;
  for (const Vector3& numbers : {atoms.box.lengths, atoms.box.tilts, atoms.box.origin})
    digest.add(numbers.values);
  for (Index i = 0; i < atoms.size(); ++i) {
    digest.add(atoms.positions[to_size(i)].values);
    digest.add(atoms.velocity(i).values);
    digest.add({static_cast<double>(atoms.id(i)), 1.0 * atoms.type(i), atoms.mass(atoms.type(i))});
  }
  Json::Members members{{"atoms_hash", digest.text()}};
  if (atoms.velocities.empty()) members.emplace_back("start_temperature", atoms.temperature);
  return members;
}

template <class Space>
Description describe(const Space& space, const Setup<Space>& setup, const PairStart& start) {
  const PairParameters<>& given = setup.parameters;
  const Surroundings& around = given.surroundings;
  const auto& names = setup.choices.names;
  const bool isolated = around.dynamics == Dynamics::nve;
  Description description{.name = "md",
                          .settings = Json::Members{{"layout", names.layout}},
                          .machine = machine_of(space),
                          .work_per_step = static_cast<double>(setup.atoms()),
                          .work_unit = "atom steps",
                          .equilibrium = !isolated,
                          .steps_per_look = 50};
  const auto add = [&](const Json::Members& more) {
    description.parameters.insert(description.parameters.end(), more.begin(), more.end());
  };
  add(Json::Members{{"atoms", setup.atoms()}, {"dimensions", setup.box.dimensions}});
  add(start.crystal != nullptr ? describe_start(*start.crystal) : describe_start(*start.atoms));
  add(setup.field().description());
  add(Json::Members{{"truncation", truncation_names[static_cast<std::size_t>(given.truncation)]},
                    {"tail", given.tail},
                    {"skin", *given.skin},
                    {"dt", double{given.dt}},
                    {"integrator", given.integrator.identity()},
                    {"seed", given.seed},
                    {"ensemble", dynamics_names[static_cast<std::size_t>(around.dynamics)]}});
  if (!isolated) {
    add(Json::Members{{"temperature", around.temperature},
                      {"thermostat_time", double{around.thermostat_time}}});
    // Langevin's noise also moves the centre of mass, which LAMMPS's temperature does not allow
    // for.
    const double moving =
        setup.freedom() + (around.dynamics == Dynamics::langevin ? setup.box.dimensions : 0);
    description.exact["temperature"] = around.temperature * moving / setup.freedom();
  }
  if (around.dynamics == Dynamics::npt)
    add(Json::Members{{"pressure", around.pressure},
                      {"barostat_time", double{around.barostat_time}}});
  if (given.radial.every > 0) {
    add(Json::Members{{"rdf_bins", given.radial.bins},
                      {"rdf_radius", given.radial.radius.value_or(setup.cutoff)},
                      {"rdf_every", given.radial.every},
                      {"rdf_from", given.radial.from}});
  }
  add(Json::Members{{"neighbours", names.neighbours},
                    {"reducer", names.reducer},
                    {"precision", names.precision},
                    {"random", names.random}});
  return description;
}

}  // namespace ergodyn::detail::pair_forces

// A model of pair forces as the run loop sees it: what tells it from another, and its observables.
#pragma once

#include <ergodyn/engines/pair_forces/measure.hpp>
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
                    {"dt", given.dt},
                    {"integrator", given.integrator.identity()},
                    {"seed", given.seed},
                    {"ensemble", dynamics_names[static_cast<std::size_t>(around.dynamics)]}});
  if (!isolated) {
    add(Json::Members{{"temperature", around.temperature},
                      {"thermostat_time", around.thermostat_time}});
    // Langevin's noise also moves the centre of mass, which LAMMPS's temperature does not allow
    // for.
    const double moving =
        setup.freedom() + (around.dynamics == Dynamics::langevin ? setup.box.dimensions : 0);
    description.exact["temperature"] = around.temperature * moving / setup.freedom();
  }
  if (around.dynamics == Dynamics::npt)
    add(Json::Members{{"pressure", around.pressure}, {"barostat_time", around.barostat_time}});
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

/// The first that is not finite, or else the longest.
inline Index largest_of(const std::vector<Vector3>& all) {
  const auto size = [](const Vector3& v) {
    const double sum = std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]);
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
  };
  return std::max_element(all.begin(), all.end(),
                          [&](const Vector3& a, const Vector3& b) { return size(a) < size(b); }) -
         all.begin();
}

/// Names the nearest other atom, which is the usual cause of a blow-up.
inline std::string nearest_to(const Atoms& atoms, Index i) {
  Index nearest = i;
  double least = std::numeric_limits<double>::infinity();
  for (Index j = 0; j < atoms.size(); ++j) {
    const Vector3 d = difference(atoms.positions[to_size(i)], atoms.positions[to_size(j)]);
    const Vector3 edges = atoms.box.edges_in(d);
    const double r2 = squared(difference(
        d, atoms.box.span({std::round(edges[0]), std::round(edges[1]), std::round(edges[2])})));
    if (j != i && r2 < least) std::tie(nearest, least) = std::pair(j, r2);
  }
  if (nearest == i) return "it has no neighbour";
  return concat("atom ", atoms.id(nearest), " is ", rounded(std::sqrt(least), 3), " from it");
}

}  // namespace ergodyn::detail::pair_forces

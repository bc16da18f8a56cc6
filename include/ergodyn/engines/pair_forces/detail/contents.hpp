// Contents: what the box holds at the start, whether that is a Crystal or Atoms. The force terms
// and the Setup are checked against it.
#pragma once

#include <ergodyn/engines/pair_forces/start.hpp>

namespace ergodyn::detail::pair_forces {

struct Contents {
  PeriodicBox box;
  std::vector<Index> counts;   ///< atoms of each type
  std::vector<double> masses;  ///< of each type, in the model's units
  /// The temperature at which to draw the first velocities; empty if the start has its own.
  std::optional<double> temperature;

  /// Throws an InputError if the start is invalid, or in other units.
  Contents(const PairStart& start, Units units) : masses(start.masses()) {
    if (const Crystal* crystal = start.crystal) {
      crystal->validate();
      box = crystal->with_number_density(units).box();
      counts = crystal->counts();
      temperature = crystal->temperature;
    } else {
      const Atoms& atoms = *start.atoms;
      atoms.validate();
      require(atoms.units.value_or(units) == units, "the atoms are in ",
              unit_name(atoms.units.value_or(units)), " units, and the model in ", unit_name(units),
              " units");
      box = atoms.box;
      counts.resize(to_size(atoms.type_count()));
      for (Index i = 0; i < atoms.size(); ++i) ++counts[to_size(atoms.type(i) - 1)];
      if (atoms.velocities.empty()) temperature = atoms.temperature;
    }
    if (box.dimensions == 2) box.open[2] = false;
    masses.resize(counts.size(), 1);
  }

  Index atoms() const { return std::accumulate(counts.begin(), counts.end(), Index{0}); }
  int types() const { return static_cast<int>(counts.size()); }

  double total_mass() const {
    double sum = 0;
    for (std::size_t type = 0; type < counts.size(); ++type)
      sum += masses[type] * static_cast<double>(counts[type]);
    return sum;
  }
};

/// Identifies a start of Atoms with the named properties, so that a run cannot be resumed with
/// other ones.
inline std::string hash_of(const Atoms& atoms, const std::vector<std::string>& properties) {
  Digest digest;
  for (const Vector3& numbers : {atoms.box.lengths, atoms.box.tilts, atoms.box.origin})
    digest.add(numbers.values);
  for (Index i = 0; i < atoms.size(); ++i) {
    digest.add(atoms.positions[to_size(i)].values);
    digest.add(atoms.velocity(i).values);
    digest.add({static_cast<double>(atoms.id(i)), 1.0 * atoms.type(i), atoms.mass(atoms.type(i))});
  }
  for (const std::string& name : properties) {
    if (!name.empty()) digest.add(atoms.properties.at(name));
  }
  const auto add_groups = [&](const auto& topology) {
    for (const auto& [members, type] : topology.groups) {
      for (const Index member : members.values)
        digest.add({static_cast<double>(member), 1.0 * type});
    }
  };
  add_groups(atoms.bonds);
  add_groups(atoms.angles);
  return digest.text();
}

}  // namespace ergodyn::detail::pair_forces

// Setup holds everything that is fixed when a model of pair forces is built, checked and with its
// defaults filled in. It allocates no atoms, so `PairForces::validate` can use it too.
// `checked_description` turns it into the model's Description.
#pragma once

#include <ergodyn/engines/pair_forces/detail/force_field.hpp>
#include <ergodyn/engines/pair_forces/start.hpp>
#include <ergodyn/primitives/neighbour_list.hpp>

namespace ergodyn::detail::pair_forces {

/// The Neighbours, Reducer and Layout policies as values, so that the engine is compiled once for
/// all their combinations.
template <class Space>
struct PolicyValues {
  bool keeps_lists = true;
  decltype(&compute_totals<Space, Tree, false>) sum = nullptr;
  typename AtomStorage<Space>::LayoutOf layout = nullptr;
  std::string neighbours_name;
  std::string reducer_name;
  std::string layout_name;
};

/// The constants of one model. The constructor throws an InputError if they do not fit together.
template <class Space>
struct Setup {
  PairParameters<> parameters;  ///< with the skin and the radius of g(r) filled in
  PolicyValues<Space> policies;
  std::shared_ptr<const ForceField<Space>> force_field;
  PeriodicBox box;                              ///< at the start
  std::vector<Index> counts;                    ///< atoms of each type
  std::vector<double> masses;                   ///< of each type
  double cutoff = force_field->longest_cutoff;  ///< the longest among the pairs of types
  /// The temperature at which to draw the first velocities; empty if the start has its own.
  std::optional<double> start_temperature;
  neighbours::TilingPlan plan{};
  double mass = 0;  ///< of all atoms together
  // The tail corrections to the total energy and virial, each times the volume.
  double tail_energy = 0;
  double tail_virial = 0;

  Setup(const PairParameters<>& requested, const PolicyValues<Space>& chosen,
        std::shared_ptr<const ForceField<Space>> compiled, const PairStart& start)
      : parameters(requested), policies(chosen), force_field(std::move(compiled)) {
    read_start(start);
    const Index count = std::accumulate(counts.begin(), counts.end(), Index{0});
    const auto types = static_cast<int>(counts.size());
    require(force_field->types == 0 || force_field->types >= types, "the atoms have ", types,
            " types, and the mixture ", force_field->types);
    require(count > 1 || parameters.surroundings.dynamics == Dynamics::nve,
            "a thermostat needs at least two atoms");
    // These skins were measured to be the fastest for a dense liquid.
    parameters.skin = parameters.skin.value_or(cutoff * (policies.keeps_lists ? 0.18 : 0.06));
    parameters.radial.radius = parameters.radial.radius.value_or(cutoff);
    const int tile = parameters.tuning.tile;
    plan = {count, cutoff + *parameters.skin, policies.keeps_lists,
            tile > 0 ? tile : neighbours::default_tile_size<Space>(count)};
    if (force_field->in_float && !is_cpu<Space> && tile == 0) enlarge_tiles();
    if (force_field->in_float) require_float_accuracy();
    for (int a = 0; a < types; ++a) {
      mass += masses[to_size(a)] * static_cast<double>(counts[to_size(a)]);
      for (int b = 0; parameters.tail && b < types; ++b) {
        const double pairs = static_cast<double>(counts[to_size(a)] * counts[to_size(b)]) / 2;
        tail_energy += pairs * force_field->summary(a, b).tail_energy;
        tail_virial += pairs * force_field->summary(a, b).tail_virial;
      }
    }
  }

  Index atoms() const { return plan.particles; }
  /// d (N − 1), as in LAMMPS, since the total momentum is fixed.
  double degrees_of_freedom() const { return static_cast<double>((atoms() - 1) * box.dimensions); }

  /// Estimates the device memory for a uniform fluid, including a measurement and any g(r) beyond
  /// the cutoff. Throws an InputError if a radius is too long for the density.
  double bytes() const {
    const double radius = *parameters.radial.radius;
    const auto count = static_cast<double>(atoms());
    const double model_bytes = count * AtomStorage<Space>::bytes_per_atom + plan.bytes(box);
    if (radius <= cutoff) return model_bytes;
    try {
      const neighbours::TilingPlan wide{atoms(), radius, false, plan.tile_size};
      return model_bytes + (neighbours::position_bytes_per_particle * count + wide.bytes(box));
    } catch (const InputError& error) {
      throw InputError(
          concat("rdf-radius is ", radius, ", and as a cutoff it is too long: ", error.what()));
    }
  }

 private:
  /// A GPU's shared memory holds twice as many atoms in float. This takes the largest tile that
  /// fits, if the system is large enough to keep the GPU busy with such tiles.
  void enlarge_tiles() {
    constexpr Index min_tiles = 250;
    constexpr Index max_tile_size = 2048;
    constexpr int min_tile_size = 900;
    constexpr int decrement = 128;
    constexpr int max_staged = 8200;  // slots of a tile, with its halo
    neighbours::TilingPlan larger = plan;
    for (larger.tile_size = static_cast<int>(std::min(atoms() / min_tiles, max_tile_size));
         larger.tile_size > min_tile_size; larger.tile_size -= decrement) {
      if (larger.expected_capacity(box, larger.grid(box)).slots > max_staged) continue;
      plan = larger;
      return;
    }
  }

  /// Float positions are relative to the centre of their tile, so a very wide tile would make the
  /// distances inaccurate.
  void require_float_accuracy() const {
    constexpr double max_cutoffs_per_tile = 500;
    const neighbours::Grid grid = plan.grid(box);
    for (int axis = 0; axis < box.dimensions; ++axis)
      require(box.lengths[axis] / grid.tiles[axis] < max_cutoffs_per_tile * cutoff,
              "the box is too empty for mixed precision to be accurate: shrink it, or use double");
  }

  void read_start(const PairStart& start) {
    if (const Crystal* crystal = start.crystal) {
      crystal->validate();
      box = crystal->box();
      counts = crystal->counts();
      start_temperature = crystal->temperature;
    } else {
      const Atoms& source = *start.atoms;
      source.validate();
      box = source.box;
      counts.resize(to_size(source.type_count()));
      for (Index i = 0; i < source.size(); ++i) ++counts[to_size(source.type(i) - 1)];
      if (source.velocities.empty()) start_temperature = source.temperature;
    }
    masses = start.masses();
    masses.resize(counts.size(), 1);
  }
};

/// Identifies a start of Atoms, so that a run cannot be resumed with other ones.
inline std::string hash_of(const Atoms& atoms) {
  Digest digest;
  for (const Vector3& numbers : {atoms.box.lengths, atoms.box.tilts, atoms.box.origin})
    digest.add(numbers.values);
  for (Index i = 0; i < atoms.size(); ++i) {
    digest.add(atoms.positions[to_size(i)].values);
    digest.add(atoms.velocity(i).values);
    digest.add({static_cast<double>(atoms.id(i)), 1.0 * atoms.type(i), atoms.mass(atoms.type(i))});
  }
  return digest.text();
}

/// Describes the model. A run can be resumed only if the `parameters` of the result are unchanged.
/// Throws an InputError if the model would not fit in memory.
template <class Space>
Description checked_description(const Space& space, const Setup<Space>& setup,
                                const PairStart& start) {
  require_memory(space, concat(setup.atoms(), " atoms"), setup.bytes());
  const Surroundings& surroundings = setup.parameters.surroundings;
  Description description{.name = "md",
                          .parameters = setup.force_field->description,
                          .settings = Json::Members{{"layout", setup.policies.layout_name}},
                          .machine = machine_of(space),
                          .work_per_step = static_cast<double>(setup.atoms()),
                          .work_unit = "atom steps",
                          .bytes = setup.bytes(),
                          .equilibrium = surroundings.dynamics != Dynamics::nve,
                          .steps_per_look = 50};
  Json::Members& entries = description.parameters;
  entries.emplace_back("neighbours", setup.policies.neighbours_name);
  entries.emplace_back("reducer", setup.policies.reducer_name);
  entries.emplace_back("atoms", setup.atoms());
  entries.emplace_back("dimensions", setup.box.dimensions);
  if (setup.start_temperature) entries.emplace_back("start_temperature", *setup.start_temperature);
  if (const Crystal* crystal = start.crystal) {
    const std::vector<Json> shares(crystal->shares.begin(), crystal->shares.end());
    if (shares.size() > 1) entries.emplace_back("shares", Json::array(shares));
    description = with_parameters(description, *crystal);
  } else {
    entries.emplace_back("atoms_hash", hash_of(*start.atoms));
  }
  if (description.equilibrium) {
    // Langevin noise also thermalises the centre of mass, whose degrees of freedom LAMMPS's
    // definition of the temperature leaves out.
    const double thermalised =
        setup.degrees_of_freedom() +
        (surroundings.dynamics == Dynamics::langevin ? setup.box.dimensions : 0);
    description.exact["temperature"] =
        surroundings.temperature * thermalised / setup.degrees_of_freedom();
  }
  return with_parameters(description, setup.parameters);
}

}  // namespace ergodyn::detail::pair_forces

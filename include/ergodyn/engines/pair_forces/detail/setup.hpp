// Setup holds everything that is fixed when a model of pair forces is built, checked and with its
// defaults filled in. It allocates no atoms, so `PairForces::validate` can use it too.
// `checked_description` turns it into the model's Description.
#pragma once

#include <ergodyn/engines/pair_forces/detail/force_field.hpp>
#include <ergodyn/engines/pair_forces/detail/ranks/decomposition.hpp>
#include <ergodyn/primitives/neighbour_list.hpp>

namespace ergodyn::detail::pair_forces {

/// The Neighbours, Reducer and Layout policies as values, so that the engine is compiled once for
/// all their combinations.
template <class Space>
struct PolicyValues {
  bool keeps_lists = true;
  /// Whether the Reducer adds doubles, in an order that the resident kernel may choose.
  bool has_plain_sums = true;
  decltype(&compute_totals<Space, Tree, false>) sum = nullptr;
  typename AtomStorage<Space>::LayoutOf layout = nullptr;
  std::string neighbours_name;
  std::string reducer_name;
  std::string layout_name;
};

/// The constants of one model. The constructor throws an InputError if they do not fit together.
template <class Space>
struct Setup {
  PairParameters<> parameters;  ///< with every optional value filled in
  PolicyValues<Space> policies;
  std::shared_ptr<const ForceField<Space>> force_field;
  Contents contents;
  UnitConstants units = constants_of(parameters.units);
  /// The longest cutoff of any term, or the parameters' own if no term acts between pairs.
  double cutoff =
      force_field->longest_cutoff > 0 ? force_field->longest_cutoff : double{parameters.cutoff};
  std::shared_ptr<const PartnerTable> partners;
  Pistons pistons;
  neighbours::TilingPlan plan{};
  StepSchedule schedule{parameters};

  /// `start` is null for a crystal.
  Setup(const PairParameters<>& requested, const PolicyValues<Space>& chosen,
        std::shared_ptr<const ForceField<Space>> compiled, Contents summary, const Atoms* start,
        const NaturalUnits& natural)
      : parameters(requested),
        policies(chosen),
        force_field(std::move(compiled)),
        contents(std::move(summary)) {
    const Index count = contents.atoms();
    const Dynamics dynamics = parameters.surroundings.dynamics;
    require(count > 1 || dynamics == Dynamics::nve, "a thermostat needs at least two atoms");
    require(!parameters.tail || !contents.box.has_open_axis(),
            "a tail correction is for a uniform fluid, and the box has an open axis");
    if (dynamics == Dynamics::npt) pistons = Pistons(parameters.barostat, contents.box);
    fill_in_defaults(natural);
    if (start != nullptr) require_terms_for(*start);
    partners = start != nullptr ? std::make_shared<PartnerTable>(*start, *parameters.special_bonds)
                                : std::make_shared<PartnerTable>();
    const int tile = parameters.tuning.tile;
    plan = {count, cutoff + *parameters.skin, policies.keeps_lists,
            tile > 0 ? tile : neighbours::default_tile_size<Space>(count)};
    // The tables of a density-dependent term need the cache that larger tiles would take.
    const bool suits_large_tiles =
        (force_field->in_float || force_field->has_bonds) && !force_field->has_density;
    if (suits_large_tiles && !is_cpu<Space> && tile == 0) enlarge_tiles();
    if (force_field->in_float) require_float_accuracy();
  }

  Index atoms() const { return plan.particles; }
  const Communicator& ranks() const { return parameters.ranks; }
  /// d (N − 1), as in LAMMPS, since the total momentum is fixed.
  double degrees_of_freedom() const {
    return static_cast<double>((atoms() - 1) * contents.box.dimensions);
  }

  /// The constants of the steps. Their schedules point into this object.
  StepConstants step_constants() const {
    const Surroundings& bath = parameters.surroundings;
    const auto& own = parameters.barostat.pressures;
    const auto along = [&](std::size_t axis) {
      return own[axis].value_or(bath.pressure) / units.pressure;
    };
    const auto points_of = [](const Schedule& schedule) {
      return SchedulePoints{schedule.points().data(), std::ssize(schedule.points())};
    };
    const BathTargets targets{units.boltzmann * bath.temperature,
                              bath.pressure / units.pressure,
                              {along(0), along(1), along(2)}};
    const double damping = parameters.dt / bath.thermostat_time;
    return {.bath = {bath.dynamics, targets, bath.thermostat_time, bath.barostat_time, pistons,
                     degrees_of_freedom(), contents.box.dimensions, 0, force_field->tail_virial},
            .temperatures = points_of(parameters.temperature_schedule),
            .pressures = points_of(parameters.pressure_schedule),
            .has_own_pressure = {own[0].has_value(), own[1].has_value(), own[2].has_value()},
            .boltzmann = units.boltzmann,
            .pressure_unit = units.pressure,
            .dt = parameters.dt,
            .cutoff = cutoff,
            .radius = plan.radius,
            .noise_key = force_field->noise_key,
            .velocity_decay = std::exp(-damping),
            .noise_fraction = -std::expm1(-2 * damping)};
  }

  /// Whether the system is small enough for the resident kernel, and asks for nothing that only the
  /// tiles offer. Each atom must meet another in just one image, at least at the start.
  bool suits_resident_kernel() const {
    constexpr double min_width_in_radii = 2.01;
    constexpr double max_length_in_cutoffs = 100;  // in float, which is relative to the centre
    const PeriodicBox& box = contents.box;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if ((!box.open[axis] && box.width(axis) < min_width_in_radii * plan.radius) ||
          (force_field->in_float && box.lengths[axis] > max_length_in_cutoffs * cutoff))
        return false;
    }
    const PairTuning& tuning = parameters.tuning;
    return force_field->resident_terms != nullptr && atoms() <= resident::max_atoms &&
           schedule.operations() <= int{resident::TabledPass::max_operation} &&
           ranks().size() == 1 && policies.keeps_lists && policies.has_plain_sums &&
           tuning.resident && tuning.sort && tuning.tile == 0;
  }

  /// The groups of entries that a piece of a resident list may have. There is room for three
  /// times the neighbours of a uniform fluid, and for those of a liquid that condenses from a gas.
  int resident_list_capacity() const {
    constexpr Index min_neighbours = 512;
    const Index uniform = plan.expected_capacity(contents.box, plan.grid(contents.box)).neighbours;
    return static_cast<int>(ceil_div(std::min(atoms(), std::max(min_neighbours, 3 * uniform)),
                                     resident::pieces * neighbours::group_size));
  }

  /// Estimates a rank's device memory for a uniform fluid, including a measurement and any g(r)
  /// beyond the cutoff. Throws an InputError if a radius is too long for the density.
  double bytes() const {
    const double radius = *parameters.radial.radius;
    const auto count = static_cast<double>(atoms());
    const PeriodicBox& box = contents.box;
    double model_bytes =
        plan.bytes(box) + count * (AtomStorage<Space>::bytes_per_atom +
                                   TermStorage<Space>::bytes_per_atom(*force_field, *partners));
    if (suits_resident_kernel())
      model_bytes +=
          count * resident_list_capacity() * resident::pieces * sizeof(neighbours::SlotGroup);
    const double share = ranks().size() > 1 ? held_share(ranks(), box, plan.radius) : 1;
    if (radius <= cutoff && !force_field->has_bonds) return share * model_bytes;
    try {
      const neighbours::TilingPlan wide{atoms(), radius, false, plan.tile_size};
      return share *
             (model_bytes + (neighbours::position_bytes_per_particle * count + wide.bytes(box)));
    } catch (const InputError& error) {
      throw InputError(
          concat("rdf-radius is ", radius, ", and as a cutoff it is too long: ", error.what()));
    }
  }

 private:
  void fill_in_defaults(const NaturalUnits& natural) {
    // These skins were measured to be the fastest for a dense liquid, a metal and a polymer melt.
    double skin = cutoff * (force_field->has_density ? 0.11 : 0.18);
    if (force_field->has_bonds) skin = std::max(skin, 0.7 * natural.length);
    if (!policies.keeps_lists) skin = cutoff * 0.06;
    parameters.skin = parameters.skin.value_or(skin);
    parameters.radial.radius = parameters.radial.radius.value_or(cutoff);
    parameters.special_bonds = parameters.special_bonds.value_or(force_field->special_bonds);
    parameters.minimization.tolerance = parameters.minimization.tolerance.value_or(
        (force_field->in_float ? 1e-3 : 1e-6) * natural.energy / natural.length);
  }

  /// Throws an InputError if the forces would silently leave out something that the atoms have.
  void require_terms_for(const Atoms& start) const {
    require(start.bonds.groups.empty() || force_field->has_bonds,
            "the atoms have bonds, and the forces have no term for them");
    require(start.angles.groups.empty() || force_field->has_angles,
            "the atoms have angles, and the forces have no term for them");
    const std::vector<std::string> read = force_field->columns();
    const auto charges = start.properties.find("charge");
    if (charges != start.properties.end() && std::ranges::count(read, "charge") == 0) {
      for (Index i = 0; i < start.size(); ++i)
        require(charges->second[to_size(i)] == 0, "atom ", start.id(i), " has a charge, ",
                charges->second[to_size(i)], ", and no term of the forces reads charges");
    }
    for (const double weight : parameters.special_bonds->values)
      require(!force_field->has_density || !force_field->has_bonds || weight == 0 || weight == 1,
              "with a density-dependent potential, each factor of special-bonds must be 0 or 1");
  }

  /// A GPU's shared memory holds twice as many atoms in float, and a polymer's short cutoff leaves
  /// a thin halo. This takes the largest tile that
  /// fits, if the system is large enough to keep the GPU busy with such tiles.
  void enlarge_tiles() {
    constexpr Index min_tiles = 250;
    constexpr Index max_tile_size = 2048;
    constexpr int min_tile_size = 900;
    constexpr int decrement = 128;
    constexpr Index max_bytes = 98400;  // of a tile, with its halo
    const Index max_staged =
        max_bytes / (force_field->in_float ? 4 : 8) / (3 + std::ssize(force_field->staged_columns));
    const PeriodicBox& box = contents.box;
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
    const PeriodicBox& box = contents.box;
    const neighbours::Grid grid = plan.grid(box);
    for (int axis = 0; axis < box.dimensions; ++axis)
      require(box.lengths[axis] / grid.tiles[axis] < max_cutoffs_per_tile * cutoff,
              "the box is too empty for mixed precision to be accurate: shrink it, or use double");
  }
};

/// Describes the model. A run can be resumed only if the `parameters` of the result are unchanged.
/// Throws an InputError if the model would not fit in memory. Collective.
template <class Space>
Description checked_description(const Space& space, const Setup<Space>& setup,
                                const PairStart& start) {
  setup.ranks().agree([&] {
    require_memory(space, concat(setup.atoms(), " atoms"), setup.bytes(),
                   setup.ranks().size_on_node());
  });
  const Surroundings& surroundings = setup.parameters.surroundings;
  const Contents& contents = setup.contents;
  PairParameters<> recorded = setup.parameters;
  if (!setup.force_field->has_bonds) recorded.special_bonds.reset();
  Description description{
      .name = "md",
      .parameters = setup.force_field->description,
      .settings = Json::Members{{"layout", setup.policies.layout_name}},
      .machine = machine_of(space),
      .ranks = setup.ranks(),
      .work_per_step = static_cast<double>(setup.atoms()),
      .work_unit = "atom steps",
      .bytes = setup.bytes(),
      .equilibrium = surroundings.dynamics != Dynamics::nve && !recorded.has_schedule(),
      .steps_per_look = 50};
  Json::Members& entries = description.parameters;
  entries.emplace_back("neighbours", setup.policies.neighbours_name);
  entries.emplace_back("reducer", setup.policies.reducer_name);
  entries.emplace_back("atoms", setup.atoms());
  entries.emplace_back("dimensions", contents.box.dimensions);
  std::string open;
  for (int axis = 0; axis < 3; ++axis) open += contents.box.open[axis] ? concat("xyz"[axis]) : "";
  if (!open.empty()) entries.emplace_back("open_axes", open);
  if (contents.temperature) entries.emplace_back("start_temperature", *contents.temperature);
  if (const Crystal* crystal = start.crystal) {
    const std::vector<Json> shares(crystal->shares.begin(), crystal->shares.end());
    if (shares.size() > 1) entries.emplace_back("shares", Json::array(shares));
    const std::vector<Json> masses(crystal->masses.begin(), crystal->masses.end());
    if (!masses.empty()) entries.emplace_back("masses", Json::array(masses));
    description = with_parameters(description, *crystal);
  } else {
    entries.emplace_back("atoms_hash", hash_of(*start.atoms, setup.force_field->columns()));
  }
  if (description.equilibrium) {
    // Langevin noise also thermalises the centre of mass, whose degrees of freedom LAMMPS's
    // definition of the temperature leaves out.
    const double thermalised =
        setup.degrees_of_freedom() +
        (surroundings.dynamics == Dynamics::langevin ? contents.box.dimensions : 0);
    description.exact["temperature"] =
        surroundings.temperature * thermalised / setup.degrees_of_freedom();
  }
  return with_parameters(description, recorded);
}

}  // namespace ergodyn::detail::pair_forces

// Turns the flags of ergodyn-md into the input of a run: its start, its force terms and its
// parameters, with the defaults that follow from them.
#pragma once

#include "force_terms.hpp"

namespace md_driver {

/// One number of cells serves every axis.
inline Crystal default_crystal() { return {.cells = {10}}; }

/// The input of one run: a whole run of the program, or one point of its scan.
struct RunInput {
  PairParameters<> parameters;
  Terms terms;
  std::shared_ptr<const Atoms> atoms;   ///< the input file, if there is one
  Crystal crystal = default_crystal();  ///< the start, unless there are `atoms`
  NaturalUnits natural{};               ///< the units of the defaults

  PairStart start() const { return atoms ? PairStart(*atoms) : PairStart(crystal); }
  Index size() const { return atoms ? atoms->size() : crystal.size(); }
  int types() const {
    return atoms ? atoms->type_count() : static_cast<int>(crystal.shares.size());
  }
};

/// The units that the flags give or imply.
inline std::optional<Units> units_of(const Flags& flags) {
  if (!flags.given("units"))
    return flags.given("potential") ? Units::metal : std::optional<Units>{};
  const auto units =
      static_cast<Units>(std::ranges::find(unit_names, flags.text("units")) - unit_names.begin());
  require(!flags.given("potential") || units == Units::metal,
          "an embedded-atom potential is in metal units, and --units is ", unit_name(units));
  return units;
}

/// The axes that --open names, if it is given.
inline std::optional<Array<bool, 3>> open_axes(const Flags& flags) {
  if (!flags.given("open")) return {};
  const std::string letters = flags.text("open") == "none" ? "" : flags.text("open");
  require(letters.find_first_not_of("xyz,") == std::string::npos, "open is '", letters,
          "'; it must name axes, such as z or xy, or be none");
  const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
  return Array<bool, 3>{has('x'), has('y'), has('z')};
}

/// Reads the file of --input, if there is one, and checks the other flags against it.
inline std::shared_ptr<Atoms> read_input(const Flags& flags, const Context& context) {
  if (!flags.given("input")) return nullptr;
  for (const char* name : {"cells", "density", "lattice-constant", "structure", "slab", "shares"})
    require(!flags.given(name), "give --input or --", name, ", not both");
  const int dimensions =
      flags.given("dimensions") ? static_cast<int>(flags.count("dimensions")) : 0;
  const auto atoms = std::make_shared<Atoms>(read_atoms(
      flags.text("input"), {flags.count("frame"), dimensions, units_of(flags), open_axes(flags)}));
  if (flags.text("pair-style") == "lj") atoms->pair_style.clear();
  if (atoms->frame > 0 && !flags.given("frame"))
    context.note(
        concat("the start is the last of the file's ", atoms->frame + 1, " frames; see --frame"));
  const auto in_plane = [&](const Vector3& x) { return x[2] == atoms->positions[0][2]; };
  if (dimensions == 0 && atoms->box.dimensions == 3 && !atoms->box.open[2] && atoms->size() > 3 &&
      std::all_of(atoms->positions.begin(), atoms->positions.end(), in_plane)) {
    require(atoms->box.lengths[2] > std::min(atoms->box.lengths[0], atoms->box.lengths[1]) / 2,
            "the atoms lie in a plane, in a flat box; give --dimensions 2, or 3");
    context.note("the atoms lie in a plane, but the run is in three dimensions; see --dimensions");
  }
  if (flags.text("ensemble") != "nve") {
    require(flags.given("temperature") || flags.given("temperature-schedule"), "--ensemble ",
            flags.text("ensemble"), " with --input needs --temperature");
  } else if (flags.given("temperature") && !atoms->velocities.empty()) {
    context.note("--temperature replaces the file's velocities");
  } else if (!flags.given("temperature") && atoms->velocities.empty() && flags.count("steps") > 0) {
    context.note("the file has no velocities, so the atoms start at rest; see --temperature");
  }
  return atoms;
}

/// The mass of each of the `types`: from --mass, or else from the potential's file as in LAMMPS, or
/// else those that the input has. It is empty if all are 1.
inline std::vector<double> masses_of(const Flags& flags, const Context& context,
                                     const RunInput& run, const std::vector<double>& in_input) {
  const auto types = to_size(run.types());
  std::vector<double> masses = numbers_of(flags, "mass");
  if (masses.size() == 1) masses.resize(types, double{masses[0]});
  require(masses.empty() || masses.size() == types, "--mass has ", masses.size(),
          " values, and there are ", types, " atom types");
  if (!masses.empty()) return masses;
  if (!run.terms.eam) {
    // A reader may fill in 1 for a mass that the file does not give.
    const bool has_masses = std::ranges::any_of(in_input, [](double mass) { return mass != 1; });
    require(run.parameters.units == Units::lj || has_masses, "in ", unit_name(run.parameters.units),
            " units the atoms need masses; give --mass");
    return in_input;
  }
  for (std::size_t k = 0; k < types; ++k) {
    const EamTables::Element& element = run.terms.eam->elements[k];
    masses.push_back(element.mass);
    if (k < in_input.size() && std::abs(in_input[k] / element.mass - 1) > 0.01)
      context.note(concat("type ", k + 1, " is ", element.name, ", whose mass, ", element.mass,
                          ", replaces the input's ", in_input[k], "; see --mass and --elements"));
  }
  return masses;
}

/// The shares of the crystal's types.
inline std::vector<double> shares_of(const Flags& flags, const Terms& terms) {
  const std::vector<double> usual = terms.eam ? std::vector<double>(to_size(terms.eam->types()), 1)
                                    : flags.text("mixture") != "none" ? std::vector<double>{4, 1}
                                                                      : std::vector<double>{1};
  const std::vector<double> given = numbers_of(flags, "shares");
  require(given.empty() || given.size() == usual.size(), "--shares has ", given.size(),
          " values, and there are ", usual.size(), " atom types");
  return given.empty() ? usual : given;
}

/// Gives the crystal the lattice of its most abundant element, unless it has one. Returns the
/// elements' mean lattice constant, or 0 if the file gives none for that lattice.
inline double adopt_lattice(const EamTables& eam, Crystal& crystal) {
  const std::vector<double>& shares = crystal.shares;
  const auto& host = eam.elements[to_size(std::ranges::max_element(shares) - shares.begin())];
  if (!crystal.structure) {
    const auto* const found = std::ranges::find(crystal_structure_names, host.lattice);
    require(found != crystal_structure_names.end(), "the potential gives ", host.name,
            " the lattice '", host.lattice, "'; give --structure, or an --input");
    crystal.structure = static_cast<CrystalStructure>(found - crystal_structure_names.begin());
  }
  double sum = 0;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const EamTables::Element& element = eam.elements[k];
    if (element.lattice != crystal_structure_names[static_cast<std::size_t>(*crystal.structure)] ||
        !(element.lattice_constant > 0))
      return 0;
    sum += shares[k] * element.lattice_constant;
  }
  return sum / std::accumulate(shares.begin(), shares.end(), 0.0);
}

/// Gives a single number of cells to every axis.
inline Crystal with_all_sides(Crystal crystal, const Flags& flags) {
  std::vector<Index>& cells = crystal.cells;
  if (cells.size() == 1) cells.assign(to_size(flags.count("dimensions")), Index{cells[0]});
  require(!flags.given("dimensions") || std::ssize(cells) == flags.count("dimensions"),
          "cells has ", cells.size(), " sides, and dimensions is ", flags.text("dimensions"));
  return crystal;
}

/// Sets the crystal's default density, and its open axes.
inline void complete_crystal(const Flags& flags, RunInput& run) {
  constexpr double kob_andersen_density = 1.2;
  require(!flags.given("density") || !flags.given("lattice-constant"),
          "give --density or --lattice-constant, not both");
  require(run.parameters.units == Units::lj || flags.count("dimensions") == 3,
          "a crystal in two dimensions needs lj units");
  Crystal& crystal = run.crystal;
  double lattice_constant = run.terms.eam ? adopt_lattice(*run.terms.eam, crystal) : 0;
  lattice_constant = flags.number_if_given("lattice-constant").value_or(lattice_constant);
  Crystal first =
      with_all_sides(at_point(crystal, scan_points(scan_axes(crystal, flags))[0]), flags);
  crystal.open = open_axes(flags).value_or(crystal.open);
  if (flags.given("density")) return;
  first.validate();
  const Crystal counted = first.with_number_density(run.parameters.units);
  if (run.terms.eam || flags.given("lattice-constant")) {
    require(flags.given("lattice-constant") || lattice_constant > 0,
            "the potential gives no lattice constant for this crystal; give --lattice-constant");
    require_positive("lattice-constant", lattice_constant);
    crystal.density *= std::pow(counted.spacing()[0] / lattice_constant, first.dimensions());
    return;
  }
  const double reduced = flags.text("mixture") != "none" ? kob_andersen_density : crystal.density;
  crystal.density = reduced / std::pow(run.natural.length, first.dimensions()) *
                    (first.density / counted.density);
}

/// The temperature of a crystal's velocities, and of a thermostat, if --temperature is not given.
inline double default_temperature(const Flags& flags, const RunInput& run) {
  constexpr double room_temperature = 300;
  const PairParameters<>& parameters = run.parameters;
  if (!parameters.temperature_schedule.empty()) return parameters.temperature_schedule.at(0);
  if (parameters.minimize && flags.text("ensemble") == "nve") return 0;
  if (run.terms.eam) return room_temperature;
  return Crystal{}.temperature * run.natural.energy / constants_of(parameters.units).boltzmann;
}

inline void note_unused_flags(const Flags& flags, const Context& context, const RunInput& run) {
  const Dynamics dynamics = run.parameters.surroundings.dynamics;
  const auto unless = [&](bool used, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (flags.given(name) && !used) context.note(concat("--", name, " is not used in this run"));
    }
  };
  unless(dynamics == Dynamics::npt,
         {"pressure", "pressure-x", "pressure-y", "pressure-z", "barostat-time", "barostat-axes"});
  unless(!flags.given("pressure-schedule"), {"pressure"});
  unless(dynamics != Dynamics::nve, {"thermostat-time"});
  if (flags.given("temperature") && flags.given("temperature-schedule"))
    context.note("with a schedule, --temperature sets only the first velocities");
  unless(flags.given("dump"), {"dump-every"});
  unless(run.atoms != nullptr, {"frame"});
  unless(run.terms.eam != nullptr, {"elements"});
  unless(!run.terms.bonds.empty(), {"bond-style", "bond-coeffs", "special-bonds"});
  unless(!run.terms.angles.empty(), {"angle-style", "angle-coeffs"});
  unless(run.parameters.minimize, {"minimize-tolerance", "minimize-steps"});
}

/// The input that all points of a scan share. Scanned parameters have their defaults.
inline RunInput common_input(const Flags& flags, const Context& context) {
  const std::shared_ptr<Atoms> atoms = read_input(flags, context);
  PairParameters<> parameters = read_parameters(PairParameters<>{.seed = context.seed}, flags);
  parameters.radial.from = flags.count("warmup");
  parameters.units = units_of(flags).value_or(atoms ? atoms->units.value_or(Units::lj) : Units::lj);
  require(parameters.units == Units::lj || flags.given("potential") ||
              (flags.given("epsilon") && flags.given("sigma")) ||
              (atoms && !atoms->pairs.empty() && !flags.given("epsilon") && !flags.given("sigma")),
          "in ", unit_name(parameters.units),
          " units the atoms need --epsilon and --sigma, an input with Pair Coeffs, or --potential");

  RunInput run{parameters, terms_of(flags, context, atoms.get()), atoms};
  if (atoms) {
    // No material has more atoms in a cubic angstrom.
    constexpr double max_physical_density = 0.18;
    const bool has_elements = !atoms->species.empty() || atoms->mass(1) > 2;
    if (!atoms->units && has_elements && atoms->box.dimensions == 3 &&
        static_cast<double>(atoms->size()) < max_physical_density * atoms->box.volume())
      context.note(
          "the input states no units, so the run is in lj units; if the file is in "
          "angstroms, see --units and --potential");
    atoms->masses = masses_of(flags, context, run, atoms->masses);
  } else {
    run.crystal = read_parameters(run.crystal, flags);
    run.crystal.shares = shares_of(flags, run.terms);
    run.crystal.masses = masses_of(flags, context, run, {});
  }
  if (flags.text("scale-defaults") == "on")
    run.natural = run.terms.scales_for(run.start().masses(), parameters.units);
  run.parameters.dt = parameters.dt.in(run.natural.time);
  run.crystal.temperature = default_temperature(flags, run);
  if (!atoms) complete_crystal(flags, run);
  note_unused_flags(flags, context, run);
  return run;
}

/// The axes are cells, density, temperature, pressure and dt, in the order that names a scan's
/// folders.
inline std::vector<ScanAxis> axes_of(const RunInput& run, const Flags& flags) {
  std::vector<ScanAxis> axes = run.atoms ? std::vector<ScanAxis>{} : scan_axes(run.crystal, flags);
  if (flags.given("temperature")) {
    axes.push_back(ScanAxis::parse("temperature", flags.text("temperature")));
  } else if (!run.atoms || flags.given("temperature-schedule")) {
    axes.push_back({.name = "temperature", .values = {run.crystal.temperature}});
  }
  for (const ScanAxis& axis : scan_axes(run.parameters, flags)) axes.push_back(axis);
  return axes;
}

/// Completes the common input with the values of one point of the scan.
inline RunInput input_at(RunInput run, const Flags& flags, const ScanPoint& point) {
  run.parameters = at_point(run.parameters, point).with_defaults(run.natural);
  if (!run.terms.eam && run.terms.pairs.types() == 1)
    run.parameters.cutoff = run.terms.pairs(1, 1).cutoff.value_or(run.parameters.cutoff);
  Surroundings& surroundings = run.parameters.surroundings;
  if (run.atoms && !flags.given("temperature") && !flags.given("temperature-schedule")) return run;
  run.crystal.temperature = surroundings.temperature = point["temperature"];
  if (run.atoms && (surroundings.dynamics == Dynamics::nve || run.atoms->velocities.empty())) {
    const auto copy = std::make_shared<Atoms>(*run.atoms);
    copy->velocities.clear();  // so that the model draws new ones
    copy->temperature = surroundings.temperature;
    run.atoms = copy;
  }
  if (!run.atoms) run.crystal = with_all_sides(at_point(run.crystal, point), flags);
  return run;
}

}  // namespace md_driver

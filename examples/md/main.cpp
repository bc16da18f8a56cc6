// ergodyn-md
#include <ergodyn/models/md/trajectory.hpp>

#include "potentials.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> md_flags() {
  return {
      {"input", "FILE", "", "a LAMMPS data file or dump, or extended XYZ"},
      {"frame", "N", "-1", "of the input: from 0, or back from the end"},
      {"cells", "SHAPES", "10",
       "without --input, a crystal of so many fcc cells a side, or 16x32x32; in 2D it is "
       "hexagonal"},
      {"dimensions", "2|3", "3", "of the crystal, or of an input that does not say"},
      {"density", "VALUES", "", "of the crystal: by default 0.8442 / sigma^d"},
      {"temperature", "VALUES", "",
       "of the bath, and of new velocities, by default 1.44 epsilon; an input keeps its own, "
       "unless this is given with nve"},
      {"pressure", "VALUES", "0", "for npt"},
      {"ensemble", "nve|langevin|nvt|npt", "nve", "nvt and npt use Nose-Hoover chains"},
      {"thermostat-time", "X", "",
       "LAMMPS's Tdamp: by default 0.5 tau, or 100 steps if that is longer"},
      {"barostat-time", "X", "", "Pdamp: by default 5 tau, or 1000 steps if that is longer"},
      {"cutoff", "X", "", "of the potential: by default 2.5 of the largest sigma"},
      {"truncation", "plain|shifted|force-shifted|smooth", "plain", "how the potential ends"},
      {"tail", "", "", "add the energy and pressure of an even fluid beyond a plain cutoff"},
      {"epsilon", "X", "1", "for all atoms, in place of a file's Pair Coeffs"},
      {"sigma", "X", "1", "likewise"},
      {"pair-style", "file|lj", "file",
       "lj reads a data file's coefficients as epsilon and sigma, whatever their comment says"},
      {"scale-defaults", "on|off", "on",
       "off takes the defaults of lengths, times and temperatures as if sigma, epsilon and the "
       "masses were 1"},
      {"mixture", "none|kob-andersen", "none",
       "two types, whose cutoffs are in their own sigmas; the crystal is 80:20 at density 1.2"},
      {"mix", "geometric|arithmetic", "geometric",
       "the sigma of unlike types, if the file has none"},
      {"dt", "VALUES", "",
       "the time step: by default 0.005 tau, where tau = sigma sqrt(mass / epsilon)"},
      {"steps", "N", "",
       "the length of the run: by default 1000, or 50000 with a bath; 0 measures the start"},
      {"warmup", "N", "",
       "the step at which averages start: by default 0, or 5000 with a bath and no --steps"},
      {"integrator", "NAME", "leapfrog",
       "leapfrog, which is velocity Verlet, symplectic1, symplectic4, pefrl, symplectic6, "
       "blanes-moan4 or blanes-moan6"},
      {"dump", "FILE", "",
       "write a trajectory: .xyz, .h5md, .data (the last frame), or else a LAMMPS dump"},
      {"dump-every", "N", "100", "steps between frames"},
      {"save", "FILE", "", "write the last state, in the format of its name as --dump does"},
      {"rdf-every", "N", "0",
       "steps between samples of g(r) after the warmup; 0 takes the last state"},
      {"rdf-bins", "N", "200", "of g(r)"},
      {"rdf-radius", "X", "", "of g(r); by default the cutoff"},
      {"skin", "X", "", "of the lists; by default 0.18 of the cutoff, or 0.06 for cells"},
      {"neighbours", "lists|cells", "lists", "cells keeps no lists: slower, in less memory"},
      {"precision", "double|mixed", "double", "mixed works out forces in float"},
      {"reducer", "tree|atomic|exact", "tree", "of the sums over atoms; atomic does not repeat"},
      {"layout", "soa|aos", "soa", "of the atoms in memory"}};
}

std::shared_ptr<const Atoms> read_input(const Flags& flags, const Context& context) {
  if (!flags.given("input")) return nullptr;
  for (const char* name : {"cells", "density"})
    require(!flags.given(name), "give --input or --", name, ", not both");
  const int dimensions =
      flags.given("dimensions") ? static_cast<int>(flags.count("dimensions")) : 0;
  const auto atoms =
      std::make_shared<Atoms>(read_atoms(flags.text("input"), {flags.count("frame"), dimensions}));
  if (flags.text("pair-style") == "lj") atoms->pair_style.clear();
  if (atoms->frame > 0 && !flags.given("frame"))
    context.note(
        concat("the start is the last of the file's ", atoms->frame + 1, " frames; see --frame"));
  const auto level = [&](const Vector3& at) { return at[2] == atoms->positions[0][2]; };
  if (dimensions == 0 && atoms->box.dimensions == 3 && atoms->size() > 3 &&
      std::all_of(atoms->positions.begin(), atoms->positions.end(), level)) {
    require(atoms->box.lengths[2] > std::min(atoms->box.lengths[0], atoms->box.lengths[1]) / 2,
            "the atoms lie in a plane, in a flat box; give --dimensions 2, or 3");
    context.note("the atoms lie in a plane, but the run is in three dimensions; see --dimensions");
  }
  if (flags.text("ensemble") != "nve") {
    require(flags.given("temperature"), "--ensemble ", flags.text("ensemble"),
            " with --input needs --temperature");
  } else if (flags.given("temperature") && !atoms->velocities.empty()) {
    context.note("--temperature replaces the file's velocities");
  } else if (!flags.given("temperature") && atoms->velocities.empty() && flags.count("steps") > 0) {
    context.note("the file has no velocities, so the atoms start at rest; see --temperature");
  }
  return atoms;
}

MdCase base_case(const Flags& flags, const Context& context) {
  const std::shared_ptr<const Atoms> atoms = read_input(flags, context);
  require_within<Index>("rdf-bins", flags.count("rdf-bins"), 1, 1 << 16);
  const std::string integrator = lower_case(flags.text("integrator"));
  const auto dynamics = choice<Dynamics>(dynamics_names, flags.text("ensemble"));
  for (const auto& [name, used] : {std::pair{"pressure", dynamics == Dynamics::npt},
                                   {"barostat-time", dynamics == Dynamics::npt},
                                   {"thermostat-time", dynamics != Dynamics::nve},
                                   {"dump-every", flags.given("dump")},
                                   {"frame", atoms != nullptr}}) {
    if (flags.given(name) && !used) context.note(concat("--", name, " is not used in this run"));
  }
  // With bare inner braces, GCC 12 would destroy the parameters twice if what follows them throws.
  MdCase run{PairParameters<>{}, potentials_of(flags, context, atoms.get())};
  PairParameters<>& given = run.parameters;
  given.truncation = choice<Truncation>(truncation_names, flags.text("truncation"));
  given.tail = flags.on("tail");
  given.skin = flags.number_if_given("skin");
  given.surroundings.dynamics = dynamics;
  given.seed = context.seed;
  given.radial = {static_cast<int>(flags.count("rdf-bins")), flags.number_if_given("rdf-radius"),
                  flags.count("rdf-every"), flags.count("warmup")};
  given.integrator =
      integrator.ends_with("verlet") ? Leapfrog{} : Scheme::named(flags.text("integrator"));
  for (const auto& [name, value] : {std::pair{"cutoff", &given.cutoff},
                                    {"thermostat-time", &given.surroundings.thermostat_time},
                                    {"barostat-time", &given.surroundings.barostat_time}}) {
    if (flags.given(name)) *value = flags.number(name);
  }
  if (flags.text("mixture") != "none") run.crystal.shares = {4, 1};
  run.atoms = atoms;
  run.precision = flags.text("precision");
  run.neighbours = flags.text("neighbours");
  run.reducer = flags.text("reducer");
  run.layout = flags.text("layout");
  return run;
}

NaturalUnits units_of(const MdCase& run, const Flags& flags) {
  return default_units(flags, run.potentials,
                       run.atoms ? run.atoms->masses : std::vector<double>{});
}

/// The averages of a bath need a warmup, and a few hundred autocorrelation times.
Flags with_length(Flags flags, const Context& context) {
  const bool averages = flags.text("ensemble") != "nve" && !flags.given("steps");
  flags.suggest("steps", averages ? "50000" : "1000");
  flags.suggest("warmup", averages ? "5000" : "0");
  for (const char* name : {"steps", "warmup"}) context.remember(name, flags.text(name));
  return flags;
}

void migrate(Flags& flags) {
  flags.suggest("steps", "1000");
  if (flags.text("ensemble") != "nve") flags.suggest("max-drift", "inf");
  flags.suggest("scale-defaults", "off");
  flags.suggest("pair-style", "lj");
  if (flags.given("input"))
    flags.suggest("dimensions",
                  concat(read_atoms(flags.text("input"), {flags.count("frame")}).box.dimensions));
}

std::vector<ScanAxis> axes_of(const Flags& flags, const NaturalUnits& units) {
  std::vector<ScanAxis> axes;
  const auto add = [&](const std::string& name, double fallback) {
    axes.push_back(ScanAxis::parse(name, flags.given(name) ? flags.text(name) : concat(fallback)));
  };
  if (!flags.given("input")) {
    axes.push_back(ScanAxis::parse_shapes("cells", flags.text("cells")));
    const std::size_t sides = scan_points(axes)[0].at("cells").sides().size();
    const double dimensions = sides > 1 ? static_cast<double>(sides) : flags.number("dimensions");
    add("density",
        (flags.text("mixture") == "none" ? 0.8442 : 1.2) / std::pow(units.length, dimensions));
  }
  if (!flags.given("input") || flags.given("temperature")) add("temperature", 1.44 * units.energy);
  if (flags.text("ensemble") == "npt") add("pressure", 0);
  add("dt", PairParameters<>{}.dt.in(units.time));
  return axes;
}

MdCase case_at(MdCase run, const Flags& flags, const ScanPoint& point) {
  run.parameters.dt = point["dt"];
  run.parameters = run.parameters.with_defaults(units_of(run, flags));
  Surroundings& around = run.parameters.surroundings;
  if (around.dynamics == Dynamics::npt) around.pressure = point["pressure"];
  if (!run.atoms || flags.given("temperature")) {
    run.crystal.temperature = around.temperature = point["temperature"];
    if (run.atoms && (around.dynamics == Dynamics::nve || run.atoms->velocities.empty()))
      run.thermalize = around.temperature;
  }
  if (run.atoms) return run;
  std::vector<Index>& cells = run.crystal.cells = point.at("cells").sides();
  if (cells.size() == 1) cells.assign(to_size(flags.count("dimensions")), Index{cells[0]});
  require(!flags.given("dimensions") || std::ssize(cells) == flags.count("dimensions"),
          "cells has ", cells.size(), " sides, and dimensions is ", flags.text("dimensions"));
  run.crystal.density = point["density"];
  return run;
}

MdModel make_model(const std::string& backend, const MdCase& run) {
  MdModel model = make_on<MdOn>(backend, run);
  model.snapshot = [plain = model.snapshot, potentials = run.potentials] {
    Atoms atoms = plain();
    atoms.pairs = coefficients_of(potentials, atoms.type_count());
    atoms.pair_style = "lj/cut";
    return atoms;
  };
  return model;
}

/// Returns the files that are written when the run is complete.
std::vector<std::string> checked_outputs(const Flags& flags, const Context& context, bool scans) {
  std::vector<std::string> last;
  for (const std::string name : {"dump", "save"}) {
    if (!flags.given(name)) continue;
    require(!scans, "--", name, " takes one run, not a scan");
    check_output(flags, name, "input");
    if (format_named(flags.text(name)) == AtomsFormat::lammps_data || name == "save")
      last.push_back(flags.text(name));
  }
  if (!flags.given("dump")) return last;
  if (flags.on("resume") && flags.as_in_file("dump") &&
      !std::filesystem::exists(flags.text("dump")))
    context.note("the trajectory is not there, so it will have only the frames from here on");
  require(!flags.given("save") || !detail::same_path(flags.text("dump"), flags.text("save")),
          "--dump and --save name the same file");
  require_within<Index>("dump-every", flags.count("dump-every"), 1, Index{1} << 47);
  if (flags.count("steps") % flags.count("dump-every") != 0 &&
      format_named(flags.text("dump")) != AtomsFormat::lammps_data)
    context.note(
        "the last step is no multiple of --dump-every, so it will not be in the trajectory");
  return last;
}

Plan md_plan(const Flags& given, const Context& context) {
  const Flags flags = with_length(given, context);
  require(context.ranks.size() == 1, "molecular dynamics runs on one rank; use threads, or a GPU");
  require_within<Index>("steps", flags.count("steps"), 0, Index{1} << 46);
  const MdCase base = base_case(flags, context);
  Plan plan{flags.count("steps"), flags.count("warmup"), axes_of(flags, units_of(base, flags))};
  plan.measure_every = 50;
  const std::vector<std::string> last_files =
      checked_outputs(flags, context, scan_points(plan.axes).size() > 1);

  plan.check = [base, flags, backend = context.backend](const ScanPoint& point) {
    return check_on<MdOn>(backend, case_at(base, flags, point));
  };
  const auto last_state = std::make_shared<std::function<Atoms()>>();
  plan.models = ScanModels::one_by_one([=, backend = context.backend](const ScanPoint& point) {
    MdModel model = make_model(backend, case_at(base, flags, point));
    if (!last_files.empty()) *last_state = model.snapshot;
    if (!flags.given("dump")) return AnyModel(std::move(model));
    return AnyModel(RecordedMd(std::move(model), flags.text("dump"), flags.count("dump-every")));
  });
  plan.finish = [last_files, last_state](const std::vector<ScanPoint>& scanned) {
    if (!scanned.empty()) return;
    for (const std::string& path : last_files) {
      const Atoms atoms = (*last_state)();
      format_named(path) == AtomsFormat::h5md ? Trajectory(path, atoms).append(atoms)
                                              : write_atoms(path, atoms);
    }
  };
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-md", "Lennard-Jones molecular dynamics, in reduced units and LAMMPS's conventions.",
       "  ergodyn-md --cells 20 --steps 1000 --dump melt.lammpstrj --plot\n"
       "  ergodyn-md --input liquid.data --steps 1e4 --dump run.h5md --save last.data\n"
       "  ergodyn-md --mixture kob-andersen --ensemble nvt --temperature 0.8 --steps 2e4 --plot\n"
       "  ergodyn-md --cells 6 --ensemble nvt --temperature 1.5 --density 0.1:0.9:9 --tail --steps "
       "5000 --warmup 1000 --plot\n",
       driver::md_flags(), driver::md_plan, driver::migrate},
      argc, argv);
}

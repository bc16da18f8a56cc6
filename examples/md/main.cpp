// ergodyn-md
#include <ergodyn/models/md/trajectory.hpp>

#include "../common/outputs.hpp"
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
      {"density", "VALUES", "0.8442", "of the crystal"},
      {"temperature", "VALUES", "1.44",
       "of the bath, and of new velocities: an input keeps its own, unless this is given with nve"},
      {"pressure", "VALUES", "0", "for npt"},
      {"ensemble", "nve|langevin|nvt|npt", "nve", "nvt and npt use Nose-Hoover chains"},
      {"thermostat-time", "X", "",
       "LAMMPS's Tdamp: by default 0.5, or 100 steps if that is longer"},
      {"barostat-time", "X", "", "Pdamp: by default 5, or 1000 steps if that is longer"},
      {"cutoff", "X", "2.5", "of the potential"},
      {"truncation", "plain|shifted|force-shifted|smooth", "plain", "how the potential ends"},
      {"tail", "", "", "add the energy and pressure of an even fluid beyond a plain cutoff"},
      {"epsilon", "X", "1", "for all atoms, in place of a file's Pair Coeffs"},
      {"sigma", "X", "1", "likewise"},
      {"mixture", "none|kob-andersen", "none",
       "two types, whose cutoffs are in their own sigmas; the crystal is 80:20 at density 1.2"},
      {"mix", "geometric|arithmetic", "geometric",
       "the sigma of unlike types, if the file has none"},
      {"dt", "VALUES", "0.005", "the time step"},
      {"steps", "N", "1000", "the length of the run; 0 measures the start"},
      {"warmup", "N", "0", "the step at which averages start"},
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
  if (atoms->frame > 0 && !flags.given("frame"))
    context.note(detail::concat("the start is the last of the file's ", atoms->frame + 1,
                                " frames; see --frame"));
  const auto level = [&](const Vector3& at) { return at[2] == atoms->positions[0][2]; };
  if (dimensions == 0 && atoms->box.dimensions == 3 && atoms->size() > 3 &&
      std::all_of(atoms->positions.begin(), atoms->positions.end(), level))
    context.note("the atoms lie in a plane, but the run is in three dimensions; see --dimensions");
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
  const std::string integrator = detail::lower_case(flags.text("integrator"));
  const auto dynamics = choice<Dynamics>(dynamics_names, flags.text("ensemble"));
  for (const auto& [name, used] : {std::pair{"pressure", dynamics == Dynamics::npt},
                                   {"barostat-time", dynamics == Dynamics::npt},
                                   {"thermostat-time", dynamics != Dynamics::nve},
                                   {"dump-every", flags.given("dump")},
                                   {"frame", atoms != nullptr}}) {
    if (flags.given(name) && !used)
      context.note(detail::concat("--", name, " is not used in this run"));
  }
  return {
      {.cutoff = flags.number("cutoff"),
       .truncation = choice<Truncation>(truncation_names, flags.text("truncation")),
       .tail = flags.on("tail"),
       .skin = flags.number_if_given("skin"),
       .surroundings = {dynamics},
       .seed = context.seed,
       .radial = {static_cast<int>(flags.count("rdf-bins")), flags.number_if_given("rdf-radius"),
                  flags.count("rdf-every"), flags.count("warmup")},
       .integrator =
           integrator.ends_with("verlet") ? Leapfrog{} : Scheme::named(flags.text("integrator"))},
      potentials_of(flags, context, atoms.get()),
      {.shares =
           flags.text("mixture") == "none" ? std::vector<double>{1} : std::vector<double>{4, 1}},
      atoms,
      {},
      flags.text("precision"),
      flags.text("neighbours"),
      flags.text("reducer"),
      flags.text("layout")};
}

std::vector<ScanAxis> axes_of(const Flags& flags) {
  std::vector<ScanAxis> axes;
  const auto add = [&](const std::string& name) {
    axes.push_back(ScanAxis::parse(name, flags.text(name)));
  };
  if (!flags.given("input")) {
    axes.push_back(ScanAxis::parse_shapes("cells", flags.text("cells")));
    const bool glass = flags.text("mixture") != "none" && !flags.given("density");
    axes.push_back(ScanAxis::parse("density", glass ? "1.2" : flags.text("density")));
  }
  if (!flags.given("input") || flags.given("temperature")) add("temperature");
  if (flags.text("ensemble") == "npt") add("pressure");
  add("dt");
  return axes;
}

MdCase case_at(MdCase run, const Flags& flags, const ScanPoint& point) {
  const double dt = run.parameters.dt = point["dt"];
  Surroundings& around = run.parameters.surroundings;
  around.thermostat_time =
      flags.number_if_given("thermostat-time").value_or(std::max(0.5, 100 * dt));
  around.barostat_time = flags.number_if_given("barostat-time").value_or(std::max(5.0, 1000 * dt));
  if (around.dynamics == Dynamics::npt) around.pressure = point["pressure"];
  if (!run.atoms || flags.given("temperature")) {
    run.crystal.temperature = around.temperature = point["temperature"];
    if (run.atoms && (around.dynamics == Dynamics::nve || run.atoms->velocities.empty()))
      run.thermalize = around.temperature;
  }
  if (run.atoms) return run;
  std::vector<Index>& cells = run.crystal.cells = point.at("cells").sides();
  if (cells.size() == 1) cells.assign(detail::to_size(flags.count("dimensions")), Index{cells[0]});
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

Plan md_plan(const Flags& flags, const Context& context) {
  require(context.ranks.size() == 1, "molecular dynamics runs on one rank; use threads, or a GPU");
  require_within<Index>("steps", flags.count("steps"), 0, Index{1} << 46);
  const MdCase base = base_case(flags, context);
  Plan plan{flags.count("steps"), flags.count("warmup"), axes_of(flags)};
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
      {"md", "Lennard-Jones molecular dynamics, in reduced units and LAMMPS's conventions.",
       "  ergodyn-md --cells 20 --steps 1000 --dump melt.lammpstrj --plot\n"
       "  ergodyn-md --input liquid.data --steps 1e4 --dump run.h5md --save last.data\n"
       "  ergodyn-md --mixture kob-andersen --ensemble nvt --temperature 0.8 --steps 2e4 --plot\n"
       "  ergodyn-md --cells 6 --ensemble nvt --temperature 1.5 --density 0.1:0.9:9 --tail --steps "
       "5000 --warmup 1000 --plot\n",
       driver::md_flags(), driver::md_plan},
      argc, argv);
}

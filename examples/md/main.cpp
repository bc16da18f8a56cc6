// ergodyn-md: Lennard-Jones molecular dynamics, from a crystal or from a file of atoms. The flags
// of the physics come from the `declare` functions of Crystal, LennardJones and PairParameters.
// This file adds the input and output files, the length of the run and the policies.
#include <ergodyn/driver.hpp>
#include <ergodyn/md.hpp>
#include <ergodyn/models/md/trajectory.hpp>

#include "potentials.hpp"

namespace md_driver {
namespace {

constexpr double kob_andersen_density = 1.2;

/// One number of cells serves every axis.
Crystal default_crystal() { return {.cells = {10}}; }

std::vector<Flag> md_flags() {
  std::vector<Flag> crystal = flags_of(default_crystal());
  for (Flag& flag : crystal) {
    if (flag.name == "cells") flag.help += "; a single number serves every axis";
    if (flag.name != "density") continue;
    flag.default_value = "";  // it is derived from the potential
    flag.help += "; by default 0.8442 / sigma^dimensions";
  }
  const std::vector<Flag> start{
      {"input", "FILE", "",
       "start from a LAMMPS data file, a LAMMPS dump or extended XYZ, and not from a crystal"},
      {"frame", "N", "-1", "the frame of the input, counted from 0, or from the end if negative"},
      {"dimensions", "2|3", "3", "the dimensions of the crystal, or of an input that does not say"},
      {"temperature", "VALUES", "",
       "the temperature of the thermostat and of new velocities, by default 1.44 epsilon; an input "
       "keeps its velocities, unless this is given with nve"}};
  const std::vector<Flag> potential{
      {"mixture", "none|kob-andersen", "none",
       "use Kob and Andersen's two types, with --cutoff in each pair's own sigma; its crystal is "
       "80:20 at density 1.2"},
      {"mix", "geometric|arithmetic", "geometric",
       "the rule for the sigma of unlike types that the input does not list"},
      {"pair-style", "file|lj", "file",
       "lj reads a data file's coefficients as epsilon and sigma, whatever their comment says"},
      {"scale-defaults", "on|off", "on",
       "off takes the default lengths, times and temperatures as if sigma, epsilon and the masses "
       "were 1"}};
  const std::vector<Flag> length_and_output{
      {"steps", "N", "",
       "the length of the run, including the warm-up: by default 1000, or 50000 with a thermostat; "
       "0 only measures the start"},
      {"warmup", "N", "",
       "how many of those steps are left out of the averages: by default 0, or 5000 with a "
       "thermostat and no --steps"},
      {"dump", "FILE", "",
       "write a trajectory: .xyz, .h5md, .data (the last frame only), or else a LAMMPS dump"},
      {"dump-every", "N", "100", "the steps between frames of the trajectory"},
      {"save", "FILE", "", "write the last state, in the same formats as --dump"}};
  const std::vector<Flag> policies{
      {"neighbours", "lists|cells", "lists",
       "keep Verlet lists, or search the cells at each step, which is slower but takes less "
       "memory"},
      {"precision", "double|mixed", "double", "mixed computes the forces in float"},
      {"reducer", "tree|atomic|exact", "tree",
       "how sums over the atoms are added up; atomic is not reproducible"},
      {"layout", "soa|aos", "soa", "store the atoms as a structure of arrays, or the reverse"}};
  return start + crystal + flags_of(LennardJones{}) + potential + flags_of(PairParameters<>{}) +
         length_and_output + policies;
}

/// The input of one run: a whole run of the program, or one point of its scan.
struct RunInput {
  PairParameters<> parameters;
  Mixture<LennardJones> potentials;     ///< a mixture of one type serves every atom
  std::shared_ptr<const Atoms> atoms;   ///< the input file, if there is one
  Crystal crystal = default_crystal();  ///< the start, unless there are `atoms`
  NaturalUnits units{};                 ///< of the defaults
};

/// Reads the file of --input, if there is one, and checks the other flags against it.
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
  const auto in_plane = [&](const Vector3& x) { return x[2] == atoms->positions[0][2]; };
  if (dimensions == 0 && atoms->box.dimensions == 3 && atoms->size() > 3 &&
      std::all_of(atoms->positions.begin(), atoms->positions.end(), in_plane)) {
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

/// The input that all points of a scan share. Scanned parameters have their defaults.
RunInput common_input(const Flags& flags, const Context& context) {
  const std::shared_ptr<const Atoms> atoms = read_input(flags, context);
  PairParameters<> parameters = read_parameters(PairParameters<>{.seed = context.seed}, flags);
  parameters.radial.from = flags.count("warmup");
  const Dynamics dynamics = parameters.surroundings.dynamics;
  for (const auto& [name, used] : {std::pair{"pressure", dynamics == Dynamics::npt},
                                   {"barostat-time", dynamics == Dynamics::npt},
                                   {"thermostat-time", dynamics != Dynamics::nve},
                                   {"dump-every", flags.given("dump")},
                                   {"frame", atoms != nullptr}}) {
    if (flags.given(name) && !used) context.note(concat("--", name, " is not used in this run"));
  }

  RunInput run{parameters, potentials_of(flags, context, atoms.get()), atoms};
  run.units = default_units(flags, run.potentials, atoms ? atoms->masses : std::vector<double>{});
  run.parameters.dt = parameters.dt.in(run.units.time);
  run.crystal.temperature *= run.units.energy;
  if (flags.text("mixture") != "none") {
    run.crystal.shares = {4, 1};
    run.crystal.density = kob_andersen_density;
  }
  // The default density is per σ^dimensions. A shape that lists its sides gives the dimensions.
  const std::size_t sides =
      scan_points(scan_axes(run.crystal, flags))[0].at("cells").sides().size();
  const double dimensions = sides > 1 ? static_cast<double>(sides) : flags.number("dimensions");
  run.crystal.density /= std::pow(run.units.length, dimensions);
  return run;
}

/// The axes are cells, density, temperature, pressure and dt, in the order that names a scan's
/// folders.
std::vector<ScanAxis> axes_of(const RunInput& run, const Flags& flags) {
  std::vector<ScanAxis> axes = run.atoms ? std::vector<ScanAxis>{} : scan_axes(run.crystal, flags);
  if (flags.given("temperature")) {
    axes.push_back(ScanAxis::parse("temperature", flags.text("temperature")));
  } else if (!run.atoms) {
    axes.push_back({.name = "temperature", .values = {run.crystal.temperature}});
  }
  for (const ScanAxis& axis : scan_axes(run.parameters, flags)) axes.push_back(axis);
  return axes;
}

/// Completes the common input with the values of one point of the scan.
RunInput input_at(RunInput run, const Flags& flags, const ScanPoint& point) {
  run.parameters = at_point(run.parameters, point).with_defaults(run.units);
  Surroundings& surroundings = run.parameters.surroundings;
  if (run.atoms && !flags.given("temperature")) return run;
  run.crystal.temperature = surroundings.temperature = point["temperature"];
  if (run.atoms && (surroundings.dynamics == Dynamics::nve || run.atoms->velocities.empty())) {
    const auto copy = std::make_shared<Atoms>(*run.atoms);
    copy->velocities.clear();  // so that the model draws new ones
    copy->temperature = surroundings.temperature;
    run.atoms = copy;
  }
  if (run.atoms) return run;
  run.crystal = at_point(run.crystal, point);
  std::vector<Index>& cells = run.crystal.cells;
  if (cells.size() == 1) cells.assign(to_size(flags.count("dimensions")), Index{cells[0]});
  require(!flags.given("dimensions") || std::ssize(cells) == flags.count("dimensions"),
          "cells has ", cells.size(), " sides, and dimensions is ", flags.text("dimensions"));
  return run;
}

/// Returns `use(std::type_identity<Model>{}, arguments...)`, where Model is the type that the flags
/// choose, and the arguments are those of its constructor.
template <class Use>
auto with_model(const std::string& backend, RunInput run, const Flags& flags, const Use& use) {
  const PairStart start = run.atoms ? PairStart(*run.atoms) : PairStart(run.crystal);
  const bool is_mixture = run.potentials.types() > 1;
  const auto& first = run.potentials(1, 1);
  if (!is_mixture) run.parameters.cutoff = first.cutoff.value_or(run.parameters.cutoff);
  return with_backend(backend, [&]<class Space>(const Space& space) {
    PairPolicies<Space> policies;
    const auto set = [&](auto policy) { policies.set(policy); };
    with_policy<Neighbours, VerletLists, CellSearch>(flags.text("neighbours"), set);
    with_policy<Reducer, Tree, Atomic, Exact>(flags.text("reducer"), set);
    with_policy<Layout, SoA, AoS>(flags.text("layout"), set);
    return with_policy<Precision, double, Mixed>(flags.text("precision"), [&](auto precision) {
      const std::type_identity<Md<Space, Integrator<Scheme>, decltype(precision)>> model;
      return is_mixture ? use(model, space, run.parameters, run.potentials, start, policies)
                        : use(model, space, run.parameters, first.potential, start, policies);
    });
  });
}

/// A model of any backend and precision, with the two further functions that RecordedMd needs.
struct AnyMd : ModelWrapper<AnyModel> {
  /// Snapshots carry the coefficients of `potentials`, so that a data file has them.
  template <class Space>
  AnyMd(const std::shared_ptr<PairSystem<Space>>& system, const Mixture<LennardJones>& potentials)
      : ModelWrapper(AnyModel(*system)),
        step([system] { return system->step(); }),
        snapshot([system, potentials] {
          Atoms atoms = system->snapshot();
          atoms.pairs = coefficients_of(potentials, atoms.type_count());
          atoms.pair_style = "lj/cut";
          return atoms;
        }) {}

  // These share the ownership of the system, to which the base only refers.
  std::function<Index()> step;
  std::function<Atoms()> snapshot;
};

Forecast check_model(const std::string& backend, const RunInput& run, const Flags& flags) {
  const auto validate = []<class Model>(std::type_identity<Model>, const auto&... arguments) {
    return Model::validate(arguments...);
  };
  constexpr double averages = 4;  // potential energy, temperature, pressure and density
  return {with_model(backend, run, flags, validate), averages};
}

AnyMd make_model(const std::string& backend, const RunInput& run, const Flags& flags) {
  const auto construct = [&]<class Model, class Space>(std::type_identity<Model>,
                                                       const Space& space,
                                                       const auto&... arguments) {
    return AnyMd(std::make_shared<PairSystem<Space>>(Model(space, arguments...)), run.potentials);
  };
  return with_model(backend, run, flags, construct);
}

/// Checks --dump and --save. Returns the files that get the last state when the run is complete.
std::vector<std::string> checked_outputs(const Flags& flags, const Context& context, bool is_scan) {
  std::vector<std::string> last;
  for (const std::string name : {"dump", "save"}) {
    if (!flags.given(name)) continue;
    require(!is_scan, "--", name, " takes one run, not a scan");
    check_output(flags, name);
    if (output_format(flags.text(name)) == AtomsFormat::lammps_data || name == "save")
      last.push_back(flags.text(name));
  }
  if (!flags.given("dump")) return last;
  if (flags.on("resume") && flags.as_in_file("dump") &&
      !std::filesystem::exists(flags.text("dump")))
    context.note("the trajectory is not there, so it will have only the frames from here on");
  require_within<Index>("dump-every", flags.count("dump-every"), 1, max_md_steps);
  if (flags.count("steps") % flags.count("dump-every") != 0 &&
      output_format(flags.text("dump")) != AtomsFormat::lammps_data)
    context.note(
        "the last step is no multiple of --dump-every, so it will not be in the trajectory");
  return last;
}

/// Fills in --steps and --warmup, and accepts "verlet" for leapfrog. A run with a thermostat is
/// meant for averages, which need a warm-up and a few hundred autocorrelation times.
Flags completed(Flags flags, const Context& context) {
  const bool averages = flags.text("ensemble") != "nve" && !flags.given("steps");
  flags.suggest("steps", averages ? "50000" : "1000");
  flags.suggest("warmup", averages ? "5000" : "0");
  for (const char* name : {"steps", "warmup"}) context.remember(name, flags.text(name));
  if (lower_case(flags.text("integrator")).ends_with("verlet")) flags.set("integrator", "leapfrog");
  return flags;
}

/// Names the system for the first line of output, without the number of atoms if a scan varies it.
std::string subject_of(const RunInput& common, const Flags& flags,
                       const std::vector<ScanAxis>& axes) {
  std::string subject = concat("Lennard-Jones atoms in the ", flags.text("ensemble"), " ensemble");
  if (common.atoms) return concat(common.atoms->size(), ' ', subject);
  if (axes[0].shapes.size() > 1) return subject;
  const Crystal crystal = input_at(common, flags, scan_points(axes)[0]).crystal;
  crystal.validate();
  return concat(crystal.size(), ' ', subject);
}

Plan md_plan(const Flags& given, const Context& context) {
  const Flags flags = completed(given, context);
  require(context.ranks.size() == 1, "molecular dynamics runs on one rank; use threads, or a GPU");
  require_within<Index>("steps", flags.count("steps"), 0, max_md_steps / 2);
  const RunInput common = common_input(flags, context);
  const std::vector<ScanAxis> axes = axes_of(common, flags);
  const std::vector<std::string> last_files =
      checked_outputs(flags, context, scan_points(axes).size() > 1);

  Plan plan{.steps = flags.count("steps"),
            .warmup = flags.count("warmup"),
            .axes = axes,
            .measure_every = 50,
            .subject = subject_of(common, flags, axes)};
  plan.check = [=, backend = context.backend](const ScanPoint& point) {
    return check_model(backend, input_at(common, flags, point), flags);
  };
  // Keeps the model alive until `finish` has written its last state.
  const auto last_state = std::make_shared<std::function<Atoms()>>();
  plan.models = ScanModels::one_by_one([=, backend = context.backend](const ScanPoint& point) {
    AnyMd model = make_model(backend, input_at(common, flags, point), flags);
    if (!last_files.empty()) *last_state = model.snapshot;
    if (!flags.given("dump")) return AnyModel(std::move(model));
    return AnyModel(RecordedMd(std::move(model), flags.text("dump"), flags.count("dump-every")));
  });
  plan.finish = [last_files, last_state](const std::vector<ScanPoint>& scanned) {
    if (!scanned.empty()) return;
    for (const std::string& path : last_files) {
      const Atoms atoms = (*last_state)();
      output_format(path) == AtomsFormat::h5md ? Trajectory(path, atoms).append(atoms)
                                               : write_atoms(path, atoms);
    }
  };
  return plan;
}

/// Gives a resumed folder of format 1 the defaults with which it was made.
void migrate(Flags& flags) {
  flags.suggest("steps", "1000");
  if (flags.text("ensemble") != "nve") flags.suggest("max-drift", "inf");
  flags.suggest("scale-defaults", "off");
  flags.suggest("pair-style", "lj");
  if (flags.given("input"))
    flags.suggest("dimensions",
                  concat(read_atoms(flags.text("input"), {flags.count("frame")}).box.dimensions));
}

}  // namespace
}  // namespace md_driver

int main(int argc, char** argv) {
  const ergodyn::driver::Driver md{
      .name = "ergodyn-md",
      .about = "Lennard-Jones molecular dynamics, in reduced units and LAMMPS's conventions.",
      .examples =
          "  ergodyn-md --cells 20 --steps 1000 --dump melt.lammpstrj --plot\n"
          "  ergodyn-md --input liquid.data --steps 1e4 --dump run.h5md --save last.data\n"
          "  ergodyn-md --mixture kob-andersen --ensemble nvt --temperature 0.8 --steps 2e4 "
          "--plot\n"
          "  ergodyn-md --cells 6 --ensemble nvt --temperature 1.5 --density 0.1:0.9:9 --tail "
          "--steps 5000 --warmup 1000 --plot\n",
      .flags = md_driver::md_flags(),
      .plan = md_driver::md_plan,
      .migrate = md_driver::migrate};
  return ergodyn::driver::main(md, argc, argv);
}

// ergodyn-md: molecular dynamics of Lennard-Jones atoms, metals and polymers, from a crystal or
// from a file of atoms. Most flags of the physics come from the `declare` functions of Crystal,
// LennardJones, PairParameters and MdAnalysis. This file adds the others, and plans the run.
// run_input.hpp works out its input, models.hpp builds its models, and outputs.hpp names its files.
#include "models.hpp"

namespace md_driver {
namespace {

std::vector<Flag> md_flags() {
  std::vector<Flag> crystal = flags_of(default_crystal());
  for (Flag& flag : crystal) {
    if (flag.name == "cells") flag.help += "; a single number serves every axis";
    if (flag.name != "density") continue;
    flag.default_value = "";  // it is derived from the potential
    flag.help += "; by default 0.8442 / sigma^dimensions atoms, or that of the --potential";
  }
  const std::vector<Flag> start{
      {"input", "FILE", "",
       "start from a LAMMPS data file, a LAMMPS dump or extended XYZ, and not from a crystal"},
      {"frame", "N", "-1", "the frame of the input, counted from 0, or from the end if negative"},
      {"dimensions", "2|3", "3", "the dimensions of the crystal, or of an input that does not say"},
      {"temperature", "VALUES", "",
       "the temperature of the thermostat and of new velocities, by default 1.44 epsilon, or 300 K "
       "with a --potential; an input keeps its velocities, unless this is given with nve"},
      {"mass", "LIST", "",
       "the mass of all atoms, or of each type; by default the potential's, the input's, or 1"},
      {"open", "AXES", "",
       "the axes that are not periodic, such as z, or none; by default those of the input"},
      {"lattice-constant", "X", "", "the side of the crystal's unit cell, in place of --density"},
      {"shares", "LIST", "",
       "the proportions of the crystal's types, which are placed at random, such as 3,1"}};
  const std::vector<Flag> potential{
      {"potential", "FILE", "",
       "use an embedded-atom potential, from a .eam, .eam.alloy or .eam.fs file; it implies metal "
       "units"},
      {"elements", "LIST", "",
       "the potential's element for each atom type, such as Ni,Cu; by default the input's species"},
      {"bond-style", join(AnyBond::styles, "|"), "",
       "LAMMPS's style of the input's bonds, in place of the comment after Bond Coeffs"},
      {"bond-coeffs", "ROWS", "",
       "the coefficients of each type of bond, such as 30,1.5,1,1 or 100,1;200,1.2, in place of "
       "the input's"},
      {"angle-style", join(AnyAngle::styles, "|"), "",
       "LAMMPS's style of the input's angles, in place of the comment after Angle Coeffs"},
      {"angle-coeffs", "ROWS", "",
       "the coefficients of each type of angle, in place of the input's"},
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
       "the length of the run, including the warm-up: by default 1000, 50000 with a thermostat, "
       "the length of a schedule, or 0 for --minimize alone; 0 only measures the start"},
      {"warmup", "N", "",
       "how many of those steps are left out of the averages: by default 0, or 5000 with a "
       "thermostat and no --steps"},
      {"replicas", "N", "1",
       "independent copies of the system, each with its own seed, which advance together; the "
       "results pool them"},
      {"analyse", "LIST", "",
       "any of diffusion, viscosity, structure, pressure-tensor and interface, or none; by default "
       "those that suit the run"},
      {"dump", "FILE", "",
       "write a trajectory: .xyz, .h5md, .data (the last frame only), or else a LAMMPS dump; each "
       "replica and each point of a scan gets its own"},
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
  std::vector<Flag> dynamics = flags_of(PairParameters<>{});
  for (Flag& flag : dynamics) {
    if (flag.name != "units") continue;
    flag.default_value = "";
    flag.help += "; by default those that the input states, metal with a --potential, or else lj";
  }
  return start + crystal + flags_of(LennardJones{}) + potential + dynamics + length_and_output +
         flags_of(MdAnalysis{}) + policies;
}

/// The normal of the start's surfaces, if it is a slab.
std::optional<BoxAxis> slab_normal(const RunInput& run) {
  if (run.atoms) return interface_axis_of(*run.atoms);
  const Crystal& crystal = run.crystal;
  if (crystal.slab.value_or(1) > 1) return static_cast<BoxAxis>(crystal.dimensions() - 1);
  return crystal.box().has_open_axis() ? interface_axis_of(crystal.atoms(run.parameters.units))
                                       : std::optional<BoxAxis>{};
}

/// Above this number of atoms, each sample is costly and few are needed.
constexpr Index large_system = 50000;

/// The default of --analyse. The sampled analyses need a long stretch of equilibrium. The viscosity
/// is the only costly one, and its error does not fall with the number of atoms.
std::string suitable_analyses(const RunInput& run, const Flags& flags, bool is_slab) {
  constexpr Index min_steps = 5000;
  if (run.parameters.has_schedule() || flags.count("steps") == 0) return "none";
  std::string names = is_slab ? "pressure-tensor,interface" : "pressure-tensor";
  if (flags.count("steps") - flags.count("warmup") < min_steps) return names;
  const bool viscosity = !is_slab && run.size() <= large_system;
  return names + (viscosity ? ",structure,diffusion,viscosity" : ",structure,diffusion");
}

/// Chooses the analyses of all runs from the flags, and from `first`, the scan's first point.
MdAnalysis analysis_of(const RunInput& first, Flags flags, const Context& context) {
  // Without a warm-up, the first samples of a crystal would be those of the perfect lattice.
  constexpr Index steps_to_settle = 1000;
  const Index from =
      flags.count("warmup") == 0 && !first.atoms ? steps_to_settle : flags.count("warmup");
  MdAnalysis analysis = read_parameters(MdAnalysis{.from = from}, flags);
  const bool is_off = flags.text("analyse") == "none";
  require(!is_off || !analysis.interface_axis, "give --analyse none or --interface-axis, not both");
  const std::optional<BoxAxis> normal =
      analysis.interface_axis || is_off ? analysis.interface_axis : slab_normal(first);
  flags.suggest("analyse", suitable_analyses(first, flags, normal.has_value()));
  context.remember("analyse", flags.text("analyse"));
  const auto names =
      flags.text("analyse") == "none" ? std::vector<std::string>{} : list_of(flags, "analyse");
  bool interface = false;
  const std::map<std::string, bool*> switches{{"diffusion", &analysis.diffusion},
                                              {"viscosity", &analysis.viscosity},
                                              {"structure", &analysis.structure},
                                              {"pressure-tensor", &analysis.pressure_tensor},
                                              {"interface", &interface}};
  for (const std::string& name : names) {
    require(switches.contains(name), "analyse has '", name,
            "'; it must be none, or list any of diffusion, viscosity, structure, pressure-tensor "
            "and interface");
    *switches.at(name) = true;
  }
  require(!interface || normal, "the start is no slab, so give the normal with --interface-axis");
  if (interface) analysis.interface_axis = normal;
  constexpr Index thinning = 5;
  if (first.size() > large_system && !flags.given("structure-every"))
    analysis.structure_every *= thinning;
  if (first.size() > large_system && !flags.given("sample-every") && !analysis.viscosity)
    analysis.sample_every *= thinning;
  if (normal && first.parameters.tail)
    context.warn("--tail corrects for a uniform fluid, so it is wrong for this slab");
  return analysis;
}

/// Fills in --ensemble, --steps and --warmup, and accepts "verlet" for leapfrog. A run with a fixed
/// thermostat is meant for averages, which need a warm-up and a few hundred autocorrelation times.
Flags with_run_length(Flags flags, const Context& context) {
  Index scheduled = 0;
  for (const auto& [name, ensemble] :
       {std::pair{"pressure-schedule", "npt"}, {"temperature-schedule", "nvt"}}) {
    const Schedule schedule = Schedule::parse(flags.text(name), name);
    if (schedule.empty()) continue;
    flags.suggest("ensemble", ensemble);
    scheduled = std::max(scheduled, schedule.points().back().step);
  }
  if (scheduled > 0) flags.suggest("steps", concat(scheduled));
  const bool averages = flags.text("ensemble") != "nve" && !flags.given("steps");
  flags.suggest("steps", averages ? "50000" : (flags.on("minimize") ? "0" : "1000"));
  flags.suggest("warmup", averages ? "5000" : "0");
  for (const char* name : {"steps", "warmup"}) context.remember(name, flags.text(name));
  if (lower_case(flags.text("integrator")).ends_with("verlet")) flags.set("integrator", "leapfrog");
  return flags;
}

/// Names the system for the first line of output, without the number of atoms if a scan varies it.
std::string subject_of(const RunInput& first, const Flags& flags,
                       const std::vector<ScanAxis>& axes) {
  std::vector<std::string> elements;
  for (const EamTables::Element& element :
       first.terms.eam ? first.terms.eam->elements : decltype(EamTables::elements){}) {
    if (std::ranges::count(elements, element.name) == 0) elements.push_back(element.name);
  }
  const std::string subject = concat(first.terms.is_bonded() ? "bonded " : "",
                                     first.terms.eam ? join(elements, " and ") : "Lennard-Jones",
                                     " atoms in the ", flags.text("ensemble"), " ensemble");
  const Index replicas = flags.count("replicas");
  return concat(replicas > 1 ? concat(replicas, " replicas of ") : "",
                !first.atoms && axes[0].shapes.size() > 1 ? "" : concat(first.size(), ' '),
                subject);
}

Plan md_plan(const Flags& given, const Context& context) {
  const Flags flags = with_run_length(given, context);
  constexpr Index max_replicas = 1 << 16;
  require_within<Index>("replicas", flags.count("replicas"), 1, max_replicas);
  require_within<Index>("steps", flags.count("steps"), 0, max_md_steps / 2);
  const RunInput common = common_input(flags, context);
  const std::vector<ScanAxis> axes = axes_of(common, flags);
  Outputs outputs(flags, context, scan_points(axes).size() > 1 || context.resumes_scan);
  const RunInput first = input_at(common, flags, scan_points(axes)[0]);
  if (!first.atoms) first.crystal.validate();
  const MdAnalysis analysis = analysis_of(first, flags, context);

  Plan plan{.steps = flags.count("steps"),
            .warmup = flags.count("warmup"),
            .axes = axes,
            .measure_every = 50,
            .subject = subject_of(first, flags, axes)};
  const auto models =
      std::make_shared<Models>(common, flags, context, analysis, std::move(outputs));
  plan.check = [models](const ScanPoint& point) { return models->check(point); };
  plan.models.make = [models](const std::vector<ScanPoint>& points) {
    return models->make(points);
  };
  plan.models.max_batch_size = [models](const ScanPoint& point) {
    return models->max_batch_size(point);
  };
  // A crystal's first axis is its cells, and a batch gains only from systems of one size.
  plan.models.batched_axes = std::ssize(axes) - (common.atoms ? 0 : 1);
  plan.finish = [models](const std::vector<ScanPoint>& /*scanned*/) { models->finish(); };
  return plan;
}

/// Gives a resumed folder of format 1 the defaults with which it was made.
void migrate(Flags& flags) {
  flags.suggest("steps", "1000");
  if (flags.text("ensemble") != "nve") flags.suggest("max-drift", "inf");
  flags.suggest("scale-defaults", "off");
  flags.suggest("pair-style", "lj");
  flags.suggest("analyse", "none");
  flags.suggest("open", "none");
  if (flags.given("input"))
    flags.suggest("dimensions",
                  concat(read_atoms(flags.text("input"), {flags.count("frame")}).box.dimensions));
}

}  // namespace
}  // namespace md_driver

int main(int argc, char** argv) {
  const ergodyn::driver::Driver md{
      .name = "ergodyn-md",
      .about =
          "Molecular dynamics of Lennard-Jones atoms, metals and polymers, in LAMMPS's "
          "conventions.",
      .examples =
          "  ergodyn-md --cells 20 --steps 1000 --dump melt.lammpstrj --plot\n"
          "  ergodyn-md --input liquid.data --steps 1e4 --dump run.h5md --save last.data\n"
          "  ergodyn-md --potential Cu_u3.eam --ensemble npt --temperature-schedule 0:300,1e5:1800 "
          "--plot\n"
          "  ergodyn-md --input chains.data --cutoff 1.122462 --truncation shifted --ensemble "
          "langevin --temperature 1\n"
          "  ergodyn-md --mixture kob-andersen --ensemble nvt --temperature 0.8 --steps 2e4 "
          "--plot\n"
          "  ergodyn-md --cells 6 --ensemble nvt --temperature 1.5 --replicas 256 --steps 2e4 "
          "--warmup 2000\n"
          "  mpirun -n 16 ergodyn-md --cells 50 --steps 1000\n"
          "  ergodyn-md --cells 6 --ensemble nvt --temperature 1.5 --density 0.1:0.9:9 --tail "
          "--steps 5000 --warmup 1000 --plot\n",
      .flags = md_driver::md_flags(),
      .plan = md_driver::md_plan,
      .migrate = md_driver::migrate};
  return ergodyn::driver::main(md, argc, argv);
}

// ergodyn-dendrite
#include "case.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> dendrite_flags() {
  return {{"size", "SHAPES", "300x200", "in cells, with two sides or three; the walls are mirrors"},
          {"dx", "VALUES", "0.4", "a cell's side, in interface widths; up to 0.8 resolves them"},
          {"undercooling", "VALUES", "0.65", "of the melt, in latent heats over the specific heat"},
          {"diffusivity", "VALUES", "1", "D, of heat; the capillary length is 0.554/D"},
          {"anisotropy", "VALUES", "0.05", "of the surface energy, under 1/15"},
          {"seed-radius", "VALUES", "8", "of the crystal at the start, in interface widths"},
          {"centred", "", "", "put the seed in the middle, and not in a corner"},
          {"noise", "VALUES", "0",
           "the temperature's variance in a unit of volume; 3e-4 grows side branches"},
          {"time", "T", "800", "the length of the run, in the interface's times to relax"},
          {"dt", "X", "", "by default nine tenths of the longest stable step"},
          {"precision", "double|float", "double", "fp64 and fp32 are understood too"}};
}

Plan dendrite_plan(const Flags& flags, const Context& context) {
  Plan plan{0, 0, {ScanAxis::parse_shapes("size", flags.text("size"))}};
  plan.measure_every = 500;
  for (const char* name : {"dx", "undercooling", "diffusivity", "anisotropy", "noise"})
    plan.axes.push_back(ScanAxis::parse(name, flags.text(name)));
  plan.axes.push_back(ScanAxis::parse("seed_radius", flags.text("seed-radius")));
  DendriteCase base{DendriteParameters{.centred = flags.on("centred"),
                                       .seed = context.seed,
                                       .dt = flags.number_if_given("dt"),
                                       .ranks = context.ranks},
                    flags.text("precision")};
  const auto at = [](DendriteCase run, const ScanPoint& point) {
    DendriteParameters& given = run.parameters;
    given.size = point.at("size").sides();
    given.dx = point["dx"];
    given.undercooling = point["undercooling"];
    given.diffusivity = point["diffusivity"];
    given.anisotropy = point["anisotropy"];
    given.noise = point["noise"];
    given.seed_radius = point["seed_radius"];
    given.validate();
    return run;
  };

  // All the points of a scan take the same steps.
  double dt = HUGE_VAL;
  for (const ScanPoint& point : scan_points(plan.axes))
    dt = std::min(dt, at(base, point).parameters.default_dt());
  base.parameters.dt = base.parameters.dt.value_or(dt);
  plan.steps = base.parameters.steps_for(flags.number("time"));
  plan.check = [=](const ScanPoint& point) {
    return check_on<DendriteOn>(context.backend, at(base, point));
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    return make_on<DendriteOn>(context.backend, at(base, point));
  });
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"dendrite",
       "a crystal that grows into its undercooled melt, by Karma and Rappel's phase field.",
       "  ergodyn-dendrite --size 300x200 --undercooling 0.65 --time 800 --plot\n"
       "  ergodyn-dendrite --config examples/inputs/pfhub3.toml\n"
       "  ergodyn-dendrite --size 512x512x512 --dx 0.8 --diffusivity 4 --undercooling 0.55 "
       "--precision float\n",
       driver::dendrite_flags(), driver::dendrite_plan,
       [](driver::Flags& flags) { flags.suggest("time", "400"); }},
      argc, argv);
}

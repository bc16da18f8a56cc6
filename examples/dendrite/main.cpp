// ergodyn-dendrite: grows a crystal into its undercooled melt. The flags of the physics come from
// DendriteParameters::declare; this file adds the length of the run and the precision.
#include <ergodyn/dendrite.hpp>
#include <ergodyn/driver.hpp>

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;

/// The shortest default time step among the points, since all points of a scan take the same steps.
double common_dt(const DendriteParameters& base, const std::vector<ScanAxis>& axes) {
  double dt = HUGE_VAL;
  for (const ScanPoint& point : scan_points(axes)) {
    const DendriteParameters parameters = at_point(base, point);
    parameters.validate();
    dt = std::min(dt, parameters.default_dt());
  }
  return dt;
}

Plan dendrite_plan(const Flags& flags, const Context& context) {
  DendriteParameters base = read_parameters(DendriteParameters{.ranks = context.ranks}, flags);
  const std::vector<ScanAxis> axes = scan_axes(base, flags);
  base.dt = base.dt.value_or(common_dt(base, axes));

  // Calls `use` with the backend's instance and the precision's policy.
  const auto with_types = [backend = context.backend,
                           precision = flags.text("precision")](const auto& use) {
    return with_backend(backend, [&](auto space) {
      return with_policy<Precision, double, float>(precision,
                                                   [&](auto policy) { return use(space, policy); });
    });
  };
  Plan plan{.steps = base.steps_for(flags.number("time")),
            .warmup = 0,
            .axes = axes,
            .measure_every = 500,
            .subject = concat("a dendrite up to time ", flags.number("time"))};
  plan.check = [=](const ScanPoint& point) {
    return with_types([&]<class Space, class Policy>(Space space, Policy) {
      return Forecast{Dendrite<Space, Policy>::validate(space, at_point(base, point))};
    });
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    return with_types([&]<class Space, class Policy>(Space space, Policy) {
      return AnyModel(Dendrite<Space, Policy>(space, at_point(base, point)));
    });
  });
  return plan;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Flag> run_flags{
      {"time", "T", "800", "the length of the run, in relaxation times of the interface"},
      {"precision", "double|float", "double", "the fields' precision; also spelt fp64 and fp32"}};
  const Driver dendrite{
      .name = "ergodyn-dendrite",
      .about = "a crystal that grows into its undercooled melt, by Karma and Rappel's phase field.",
      .examples =
          "  ergodyn-dendrite --size 300x200 --undercooling 0.65 --time 800 --plot\n"
          "  ergodyn-dendrite --config examples/inputs/pfhub3.toml\n"
          "  ergodyn-dendrite --size 512x512x512 --dx 0.8 --diffusivity 4 --undercooling 0.55 "
          "--precision float\n",
      .flags = flags_of(DendriteParameters{}) + run_flags,
      .plan = dendrite_plan,
      // Runs of format 1 had this default.
      .migrate = [](Flags& flags) { flags.suggest("time", "400"); }};
  return driver::main(dendrite, argc, argv);
}

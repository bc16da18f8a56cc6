// ergodyn-su2
#include <ergodyn/models/su2/reader.hpp>
#include <ergodyn/run/ensemble.hpp>

#include "case.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> su2_flags() {
  return {
      {"size", "SHAPES", "8x8x8x8",
       "two to four even sides, time last; a list or a range; with --load, the file's"},
      {"beta", "VALUES", "2.3", "of the Wilson action, from 0 up; with --load, the file's"},
      {"group", "su2|u1", "su2", "the gauge group"},
      {"start", "cold|hot|both", "cold", "both runs a replica from each"},
      {"load", "FILE", "", "start from an ILDG or NERSC file"},
      {"save", "FILE", "", "write the last field: NERSC if the name ends in .nersc, else ILDG"},
      {"sweeps", "N", "1000", "of heat bath, after the warmup; 0 measures the start"},
      {"warmup", "N", "100", "sweeps before the averages start; 0 with --load or --sweeps 0"},
      {"overrelax", "N", "0", "sweeps of overrelaxation after each of heat bath"},
      {"wilson-loops", "N", "0",
       "measure loops up to N x N, Creutz ratios, the potential, and from 3 the string tension"},
      {"smear", "N", "0", "APE steps on the loops' links in space"},
      {"smear-weight", "X", "0.5", "of each staple"},
      {"multihit", "", "", "take the exact means of the loops' links in time"},
      {"potential-time", "N", "0",
       "the potential is from times N and N + 1; 0 takes 3, if the loops allow"},
      {"polyakov-correlator", "N", "0", "measure it up to this distance"},
      {"flow-time", "X", "0", "measure the gradient flow up to this time, in lattice units"},
      {"flow-step", "X", "0.02", "at most 0.1"},
      {"flow-target", "X", "0.1", "t0 is where t^2 E reaches this"},
      {"rank-grid", "SHAPE", "",
       "the ranks along each axis, as in 1x1x2x2; by default, the least surface"},
      {"layout", "soa|aos", "soa", "soa keeps the links of an axis together, aos those of a site"},
      {"precision", "double|float", "double", "of the links; fp64 and fp32 are understood too"}};
}

Su2Case base_case(const Flags& flags, const Context& context) {
  const auto count = [&](const std::string& name) {
    require_within<Index>(name, flags.count(name), 0, 1 << 20);
    return static_cast<int>(flags.count(name));
  };
  Su2Case base{
      GaugeParameters{.overrelax = count("overrelax"),
                      .start = flags.text("start") == "hot" ? GaugeStart::hot : GaugeStart::cold,
                      .load = flags.text("load"),
                      .seed = context.seed,
                      .loops = {count("wilson-loops"), count("smear"), flags.number("smear-weight"),
                                flags.on("multihit"), count("potential-time")},
                      .correlator = count("polyakov-correlator"),
                      .flow = {flags.number("flow-time"), flags.number("flow-step"),
                               flags.number("flow-target")},
                      .ranks = context.ranks},
      flags.text("group"), flags.text("precision"), flags.text("layout")};
  if (flags.given("rank-grid"))
    base.parameters.rank_grid =
        ScanValue::from_text("rank-grid", lower_case(flags.text("rank-grid"))).sides();
  if (flags.given("load") && flags.given("start")) context.note("--start is not used with --load");
  for (const char* name : {"smear", "smear-weight", "multihit"}) {
    if (flags.given(name) && base.parameters.loops.size == 0)
      context.note(concat("--", name, " is not used without --wilson-loops"));
  }
  return base;
}

void check_save(const Flags& flags, const std::vector<ScanPoint>& points) {
  require(points.size() == 1 && flags.text("start") != "both",
          "--save takes a run of one field, not a scan or --start both");
  require(flags.text("group") == "su2" && points[0].at("size").sides().size() == 4,
          "gauge files hold SU(2) in four dimensions only");
  check_output(flags, "save", "load");
}

/// Of an Ensemble's two members, the first starts cold and the second hot.
Su2Case member(Su2Case run, Index i) {
  run.parameters.start = i == 0 ? GaugeStart::cold : GaugeStart::hot;
  run.parameters.stream = static_cast<std::uint64_t>(i);
  return run;
}

void migrate(Flags& flags) {
  if (flags.given("load") && !gauge_file_info(flags.text("load")).beta)
    flags.suggest("beta", "2.3");
}

Plan su2_plan(const Flags& flags, const Context& context) {
  const Su2Case base = base_case(flags, context);
  const bool loads = flags.given("load");
  const bool both = !loads && flags.text("start") == "both";
  const Index sweeps = flags.count("sweeps");
  const Index warmup = flags.given("warmup") || !(loads || sweeps == 0) ? flags.count("warmup") : 0;
  require_within<Index>("sweeps", sweeps, 0, Index{1} << 46);
  require_within<Index>("warmup", warmup, 0, Index{1} << 46);
  const GaugeFileInfo file = loads ? gauge_file_info(flags.text("load")) : GaugeFileInfo{};
  require(!loads || !file.size.empty() || flags.given("size"), flags.text("load"),
          " does not state its size, so give --size");
  if (loads && file.size.empty())
    context.note("the file does not state its size, so only the number of its sites is checked");
  const bool lacks_beta =
      loads && !file.beta && !flags.given("beta") && (warmup + sweeps > 0 || flags.on("multihit"));
  const std::string size =
      loads && !flags.given("size") ? join(file.size, "x") : flags.text("size");
  const std::string beta =
      file.beta && !flags.given("beta") ? concat(*file.beta) : flags.text("beta");
  Plan plan{warmup + sweeps,
            warmup,
            {ScanAxis::parse_shapes("size", size, 2), ScanAxis::parse("beta", beta)}};
  plan.measure_every = 1;

  std::shared_ptr<SaveField> save;
  if (flags.given("save")) {
    if (context.ranks.is_root()) check_save(flags, scan_points(plan.axes));
    save = std::make_shared<SaveField>();
    plan.finish = [save, path = flags.text("save")](const std::vector<ScanPoint>& scanned) {
      if (scanned.empty()) (*save)(path);
    };
  }

  const auto at = [base](const ScanPoint& point) {
    Su2Case run = base;
    run.parameters.size = point.at("size").sides();
    run.parameters.beta = point["beta"];
    return run;
  };
  plan.check = [at, both, lacks_beta, backend = context.backend](const ScanPoint& point) {
    const auto check = [&](const Su2Case& run) {
      Forecast forecast = check_on<Su2On>(backend, run);  // A damaged file is reported first.
      require(!lacks_beta, run.parameters.load.string(),
              " does not state its beta, so give --beta");
      return forecast;
    };
    if (!both) return check(at(point));
    const Forecast cold = check(member(at(point), 0));
    return Forecast{describe_ensemble({cold.description, check(member(at(point), 1)).description}),
                    2 * cold.averages};
  };
  plan.models = ScanModels::one_by_one([at, both, save,
                                        backend = context.backend](const ScanPoint& point) {
    const auto make = [&](const Su2Case& run) { return make_on<Su2On>(backend, run, save.get()); };
    return both ? AnyModel(Ensemble(2, [&](Index i) { return make(member(at(point), i)); }))
                : make(at(point));
  });
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-su2", "SU(2) and U(1) lattice gauge theory, S = beta sum (1 - P).",
       "  ergodyn-su2 --size 8x8x8x8 --beta 0.2:4:20 --sweeps 200 --out curve --plot\n"
       "  ergodyn-su2 --beta 2.3 --start both --sweeps 100 --plot\n"
       "  ergodyn-su2 --size 12x12x12x12 --overrelax 3 --wilson-loops 5 --smear 10 --multihit "
       "--plot\n"
       "  ergodyn-su2 --load field.ildg --sweeps 0 --save field.nersc\n",
       driver::su2_flags(), driver::su2_plan, driver::migrate},
      argc, argv);
}

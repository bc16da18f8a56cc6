// ergodyn-su2: simulates SU(2) or U(1) lattice gauge theory, at one point or over a scan. The flags
// of the physics and the measurements come from GaugeParameters::declare. This file adds the
// group and the policies, the length of the run, and the loading and saving of gauge files.
#include <ergodyn/driver.hpp>
#include <ergodyn/run/ensemble.hpp>
#include <ergodyn/su2.hpp>

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;

GaugeParameters defaults() { return {.size = {8, 8, 8, 8}}; }

std::vector<Flag> su2_flags() {
  return flags_of(defaults()) +
         std::vector<Flag>{
             {"group", "su2|u1", "su2", "the gauge group"},
             {"start", "cold|hot|both", "cold",
              "cold sets every link to 1, hot draws them at random, and both runs one replica of "
              "each"},
             {"load", "FILE", "", "start from an ILDG or NERSC file"},
             {"save", "FILE", "",
              "write the last field: NERSC if the name ends in .nersc, else ILDG"},
             {"sweeps", "N", "1000",
              "sweeps of heat bath after the warm-up; 0 only measures the initial field"},
             {"warmup", "N", "100",
              "sweeps before the averages start; with --load or --sweeps 0, the default is 0"},
             {"layout", "soa|aos", "soa",
              "the order of the links in memory: soa keeps those of an axis together, and aos "
              "those of a site"},
             {"precision", "double|float", "double",
              "the precision of the links; fp64 and fp32 are understood too"}};
}

/// Returns `use(space, std::type_identity<Model>{})` for the model that the flags select.
template <class Use>
auto with_model(const std::string& backend, const Flags& flags, const Use& use) {
  return with_backend(backend, [&](auto space) {
    return with_policy<std::type_identity, Su2Group, U1Group>(flags.text("group"), [&](auto group) {
      return with_policy<Layout, SoA, AoS>(flags.text("layout"), [&](auto layout) {
        return with_policy<Precision, double, float>(flags.text("precision"), [&](auto precision) {
          using Model = GaugeTheory<decltype(space), typename decltype(group)::type,
                                    decltype(layout), decltype(precision)>;
          return use(space, std::type_identity<Model>{});
        });
      });
    });
  });
}

Forecast forecast(const std::string& backend, const Flags& flags,
                  const GaugeParameters& parameters) {
  // The plaquettes and the moments of the Polyakov loop, and then the optional measurements.
  const double averages = 6 + parameters.correlator + std::pow(parameters.loops.size, 2) +
                          parameters.flow.time / parameters.flow.step;
  return with_model(backend, flags, [&]<class Model>(auto space, std::type_identity<Model>) {
    return Forecast{Model::validate(space, parameters), averages};
  });
}

/// Builds a model. Under --save, `save` becomes a function that writes the model's links, and that
/// keeps the model alive until the run has finished.
AnyModel make_model(const std::string& backend, const Flags& flags,
                    const GaugeParameters& parameters, std::function<void()>& save) {
  return with_model(backend, flags, [&]<class Model>(auto space, std::type_identity<Model>) {
    if (!flags.given("save")) return AnyModel(Model(space, parameters));
    const auto model = std::make_shared<Model>(space, parameters);
    save = [model, path = flags.text("save")] { model->save(path); };
    return AnyModel(*model);
  });
}

/// The parameters that all the points of a scan share.
GaugeParameters shared_parameters(const Flags& flags, const Context& context) {
  GaugeParameters parameters = read_parameters(defaults(), flags);
  parameters.start = flags.text("start") == "hot" ? GaugeStart::hot : GaugeStart::cold;
  parameters.load = flags.text("load");
  parameters.ranks = context.ranks;
  if (flags.given("load") && flags.given("start")) context.note("--start is not used with --load");
  for (const char* name : {"smear", "smear-weight", "multihit"}) {
    if (flags.given(name) && parameters.loops.size == 0)
      context.note(concat("--", name, " is not used without --wilson-loops"));
  }
  return parameters;
}

/// Refuses a --save that would fail, before the run rather than after it.
void check_save(const Flags& flags, const std::vector<ScanPoint>& points) {
  require(points.size() == 1 && flags.text("start") != "both",
          "--save takes a run of one field, not a scan or --start both");
  require(flags.text("group") == "su2" && points[0].at("size").sides().size() == 4,
          "gauge files hold SU(2) in four dimensions only");
  check_output(flags, "save", "load");
}

/// The parameters of one replica of `--start both`: 0 starts cold, and 1 hot.
GaugeParameters replica(GaugeParameters parameters, Index i) {
  parameters.start = i == 0 ? GaugeStart::cold : GaugeStart::hot;
  parameters.stream = static_cast<std::uint64_t>(i);
  return parameters;
}

Plan su2_plan(const Flags& flags, const Context& context) {
  GaugeParameters shared = shared_parameters(flags, context);
  const bool loads = flags.given("load");
  const bool both_starts = !loads && flags.text("start") == "both";
  const Index sweeps = flags.count("sweeps");
  const Index warmup = flags.given("warmup") || !(loads || sweeps == 0) ? flags.count("warmup") : 0;
  require_within<Index>("sweeps", sweeps, 0, Index{1} << 46);
  require_within<Index>("warmup", warmup, 0, Index{1} << 46);

  // A file's header supplies the defaults of --size and --beta.
  const GaugeFileInfo file = loads ? gauge_file_info(flags.text("load")) : GaugeFileInfo{};
  require(!loads || !file.size.empty() || flags.given("size"), flags.text("load"),
          " does not state its size, so give --size");
  if (loads && file.size.empty())
    context.note("the file does not state its size, so only the number of its sites is checked");
  if (!file.size.empty()) shared.size = file.size;
  shared.beta = file.beta.value_or(shared.beta);
  const bool lacks_beta =
      loads && !file.beta && !flags.given("beta") && (warmup + sweeps > 0 || flags.on("multihit"));

  const std::string backend = context.backend;
  const char* const group = flags.text("group") == "su2" ? "SU(2)" : "U(1)";
  Plan plan{.steps = warmup + sweeps,
            .warmup = warmup,
            .axes = scan_axes(shared, flags, 2),
            .measure_every = 1,
            .subject = concat(group, " lattice gauge theory"),
            .step_name = "sweeps"};

  const auto save = std::make_shared<std::function<void()>>();
  if (flags.given("save")) {
    if (context.ranks.is_root()) check_save(flags, scan_points(plan.axes));
    plan.finish = [save](const std::vector<ScanPoint>& scanned) {
      if (scanned.empty()) (*save)();
    };
  }

  plan.check = [=](const ScanPoint& point) {
    const GaugeParameters parameters = at_point(shared, point);
    if (both_starts) {
      const Forecast cold = forecast(backend, flags, replica(parameters, 0));
      const Forecast hot = forecast(backend, flags, replica(parameters, 1));
      return Forecast{describe_ensemble({cold.description, hot.description}), 2 * cold.averages};
    }
    // The file is checked first, since damage matters more than a missing beta.
    Forecast result = forecast(backend, flags, parameters);
    require(!lacks_beta, parameters.load.string(), " does not state its beta, so give --beta");
    return result;
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    const GaugeParameters parameters = at_point(shared, point);
    if (!both_starts) return make_model(backend, flags, parameters, *save);
    return AnyModel(Ensemble(
        2, [&](Index i) { return make_model(backend, flags, replica(parameters, i), *save); }));
  });
  return plan;
}

/// Supplies the default that folders of format 1 were run with.
void migrate(Flags& flags) {
  if (flags.given("load") && !gauge_file_info(flags.text("load")).beta)
    flags.suggest("beta", "2.3");
}

}  // namespace

int main(int argc, char** argv) {
  const Driver su2{
      .name = "ergodyn-su2",
      .about = "SU(2) and U(1) lattice gauge theory with the Wilson action, S = beta sum (1 - P).",
      .examples =
          "  ergodyn-su2 --size 8x8x8x8 --beta 0.2:4:20 --sweeps 200 --out curve --plot\n"
          "  ergodyn-su2 --beta 2.3 --start both --sweeps 100 --plot\n"
          "  ergodyn-su2 --size 12x12x12x12 --overrelax 3 --wilson-loops 5 --smear 10 --multihit "
          "--plot\n"
          "  ergodyn-su2 --load field.ildg --sweeps 0 --save field.nersc\n",
      .flags = su2_flags(),
      .plan = su2_plan,
      .migrate = migrate};
  return driver::main(su2, argc, argv);
}

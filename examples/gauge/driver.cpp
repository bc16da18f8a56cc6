// Simulates a lattice gauge theory, at one point or over a scan, or measures a stored ensemble. The
// flags of the physics and the measurements come from GaugeParameters::declare. This file adds the
// group and the policies, the length of the run, and the loading and saving of gauge files.
#include "driver.hpp"

#include <ergodyn/engines/gauge/recorded.hpp>
#include <ergodyn/engines/gauge/stored.hpp>
#include <ergodyn/run/ensemble.hpp>

namespace gauge_driver {
namespace {

using namespace ergodyn::driver;

GaugeParameters defaults(const GaugeProgram& program) {
  return {.size = {8, 8, 8, 8}, .beta = program.beta};
}

std::vector<Flag> flags_for(const GaugeProgram& program) {
  std::vector<Flag> flags = flags_of(defaults(program));
  std::vector<std::string> groups;
  groups.reserve(program.groups.size());
  for (const GroupChoice& group : program.groups) groups.push_back(group.name);
  if (groups.size() > 1)
    flags.push_back({"group", join(groups, "|"), groups[0], "the gauge group"});
  const bool su3 = program.groups[0].colours == 3;
  return flags +
         std::vector<Flag>{
             {"start", "cold|hot|both", "cold",
              "cold sets every link to 1, hot draws them at random, and both runs one replica of "
              "each"},
             {"load", "FILES", "",
              "start from an ILDG or NERSC file; or, given several files or a folder, measure each "
              "field and make no sweeps"},
             {"save", "FILE", "",
              "write the last field: NERSC if the name ends in .nersc, else ILDG"},
             {"save-every", "N", "0",
              "after the warm-up, write the field of every Nth sweep to ensemble/ in the run's "
              "folder; 0 writes none"},
             {"save-format", su3 ? "ildg|nersc|3x2.ildg|3x2.nersc" : "ildg|nersc", "ildg",
              concat("the format of those files",
                     su3 ? "; 3x2 leaves out each matrix's third row" : "")},
             {"sweeps", "N", "1000",
              "sweeps of heat bath, or trajectories, after the warm-up; 0 only measures the "
              "initial "
              "field"},
             {"warmup", "N", "100",
              "sweeps or trajectories before the averages start; with --load or --sweeps 0, the "
              "default is 0"},
             {"layout", "soa|aos", "soa",
              "the order of the links in memory: soa keeps those of an axis together, and aos "
              "those of a site"},
             {"precision", "double|float", "double",
              "the precision of the links; fp64 and fp32 are understood too"}};
}

/// What a command line asks for, apart from the length of the run and its files.
struct Request {
  GroupChoice group;
  GaugeParameters shared;  ///< by all the points of a scan
  Flags flags;
  Context context;

  ModelType model_type() const { return group.model_type(context.backend, flags); }

  AnyGauge make(const GaugeParameters& parameters) const {
    return std::move(model_type().make({parameters})[0]);
  }

  Forecast forecast(const GaugeParameters& parameters) const {
    Description description = model_type().validate(parameters);
    // The averages that derived results need, such as the flow's, and then the others.
    std::set<std::string> inputs;
    for (const Derived& derived : description.derived)
      inputs.insert(derived.inputs.begin(), derived.inputs.end());
    const double others = 3 + parameters.correlator + std::pow(parameters.loops.size, 2);
    return {std::move(description), static_cast<double>(inputs.size()) + others};
  }
};

Request read_request(const GaugeProgram& program, const Flags& flags, const Context& context) {
  GroupChoice group = program.groups[0];
  for (const GroupChoice& other : program.groups) {
    if (flags.given("group") && flags.text("group") == other.name) group = other;
  }
  GaugeParameters shared = read_parameters(defaults(program), flags);
  shared.start = flags.text("start") == "hot" ? GaugeStart::hot : GaugeStart::cold;
  shared.ranks = context.ranks;

  const auto note_unused = [&](std::initializer_list<const char*> names, const char* when) {
    for (const char* name : names) {
      if (flags.given(name)) context.note(concat("--", name, " is not used ", when));
    }
  };
  if (flags.given("load")) note_unused({"start"}, "with --load");
  if (shared.loops.size == 0)
    note_unused({"smear", "smear-weight", "multihit"}, "without --wilson-loops");
  if (shared.algorithm != GaugeAlgorithm::hmc)
    note_unused({"integrator", "trajectory-length", "hmc-steps"}, "without --algorithm hmc");
  if (flags.count("save-every") == 0) note_unused({"save-format"}, "without --save-every");
  require(!flags.given("load") || group.colours > 0, "gauge files hold SU(2) or SU(3), not ",
          group.title);
  return {group, shared, flags, context};
}

/// Refuses a --save or --save-every that would fail, before the run rather than in it.
void check_saving(const Request& request, const std::vector<ScanPoint>& points, bool both_starts) {
  const Flags& flags = request.flags;
  require(!flags.given("save") || (points.size() == 1 && !both_starts),
          "--save takes a run of one field, not a scan or --start both");
  require(!both_starts,
          "--save-every writes one Markov chain, so give --start cold or hot, not both");
  require(request.group.colours > 0, "gauge files hold SU(2) or SU(3), not ", request.group.title);
  for (const ScanPoint& point : points)
    require(point.at("size").sides().size() == 4,
            "gauge files hold fields in four dimensions only");
  if (flags.given("save") && request.context.ranks.is_root()) check_output(flags, "save");
}

/// The parameters of one replica of `--start both`: 0 starts cold, and 1 hot.
GaugeParameters replica(GaugeParameters parameters, Index i) {
  parameters.start = i == 0 ? GaugeStart::cold : GaugeStart::hot;
  parameters.stream = static_cast<std::uint64_t>(i);
  return parameters;
}

/// Makes each point of the plan an ensemble of a cold start and a hot one.
void use_both_starts(Plan& plan, const Request& request) {
  plan.check = [request](const ScanPoint& point) {
    const GaugeParameters parameters = at_point(request.shared, point);
    const Forecast cold = request.forecast(replica(parameters, 0));
    const Forecast hot = request.forecast(replica(parameters, 1));
    return Forecast{describe_ensemble({cold.description, hot.description}), 2 * cold.averages};
  };
  plan.models = ScanModels::one_by_one([request](const ScanPoint& point) {
    return Ensemble(
        2, [&](Index i) { return request.make(replica(at_point(request.shared, point), i)); });
  });
}

/// Makes each point of the plan one Markov chain, which --save and --save-every may write out.
void use_one_start(Plan& plan, const Request& request, bool lacks_beta) {
  const Flags& flags = request.flags;
  const GaugeRecording recording{flags.count("save-every"), flags.text("save-format")};
  const bool records = recording.every > 0;
  require(
      !records || plan.steps / recording.every * recording.every >= std::max<Index>(plan.warmup, 1),
      "save-every is ", recording.every, ", and no sweep after the warm-up is a multiple of it");

  plan.check = [=](const ScanPoint& point) {
    // The file is checked first, since damage matters more than a missing beta.
    Forecast forecast = request.forecast(at_point(request.shared, point));
    require(!lacks_beta, request.shared.load.string(), " does not state its beta, so give --beta");
    if (records) forecast.description = recording.describe(forecast.description);
    return forecast;
  };

  // Under --save, this function keeps the model alive until the run has finished.
  const auto save = std::make_shared<std::function<void(const std::filesystem::path&)>>();
  if (flags.given("save")) {
    plan.finish = [save, path = flags.text("save")](const std::vector<ScanPoint>& scanned) {
      if (scanned.empty()) (*save)(path);
    };
  }
  plan.models.make = [=](const std::vector<ScanPoint>& points) {
    std::vector<GaugeParameters> batch;
    batch.reserve(points.size());
    for (const ScanPoint& point : points) batch.push_back(at_point(request.shared, point));
    std::vector<AnyModel> models;
    for (AnyGauge& model : request.model_type().make(batch)) {
      if (request.flags.given("save")) *save = model.save;
      models.push_back(records ? AnyModel(RecordedGauge(std::move(model), recording))
                               : AnyModel(std::move(model)));
    }
    return models;
  };
  // The members of a batch are all at the same step only at measurements, so only there can they be
  // saved.
  const Index measure_every =
      flags.given("measure-every") ? flags.count("measure-every") : plan.measure_every;
  if (recording.every % std::max<Index>(measure_every, 1) != 0) return;
  plan.models.max_batch_size = [request](const ScanPoint& point) {
    return request.model_type().max_batch_size(at_point(request.shared, point));
  };
}

/// The plan of a simulation, which may start from a file.
Plan simulation_plan(Request request) {
  const Flags& flags = request.flags;
  GaugeParameters& shared = request.shared;
  const bool loads = flags.given("load");
  const bool both_starts = !loads && flags.text("start") == "both";
  const Index sweeps = flags.count("sweeps");
  const Index warmup = flags.given("warmup") || !(loads || sweeps == 0) ? flags.count("warmup") : 0;
  for (const char* name : {"sweeps", "warmup", "save-every"})
    require_within<Index>(name, flags.count(name), 0, Index{1} << 46);
  shared.hmc.tuning = warmup;

  // A file's header supplies the defaults of --size and --beta.
  shared.load = flags.text("load");
  const GaugeFileInfo file = loads ? gauge_file_info(shared.load) : GaugeFileInfo{};
  require(!loads || !file.size.empty() || flags.given("size"), shared.load.string(),
          " does not state its size, so give --size");
  if (loads && file.size.empty())
    request.context.note(
        "the file does not state its size, so only the number of its sites is checked");
  if (!file.size.empty()) shared.size = file.size;
  shared.beta = file.beta.value_or(shared.beta);
  const bool lacks_beta =
      loads && !file.beta && !flags.given("beta") && (warmup + sweeps > 0 || flags.on("multihit"));

  Plan plan{.steps = warmup + sweeps,
            .warmup = warmup,
            .axes = scan_axes(shared, flags, 2),
            .measure_every = 1,
            .subject = concat(request.group.title, " lattice gauge theory"),
            .step_name = shared.algorithm == GaugeAlgorithm::hmc ? "trajectories" : "sweeps"};
  if (flags.given("save") || flags.count("save-every") > 0)
    check_saving(request, scan_points(plan.axes), both_starts);
  both_starts ? use_both_starts(plan, request) : use_one_start(plan, request, lacks_beta);
  return plan;
}

/// The plan of a run that measures each field of a stored ensemble.
Plan measurement_plan(Request request) {
  const Flags& flags = request.flags;
  for (const char* name : {"sweeps", "warmup", "save-every"})
    require(!flags.given(name) || flags.count(name) == 0,
            "--load with several files or a folder only measures them, so leave out --", name);
  require(!flags.given("save"), "--save takes one field, and --load has several files or a folder");
  for (const char* name : {"algorithm", "overrelax"}) {
    if (flags.given(name))
      request.context.note(concat("--", name, " is not used on stored fields"));
  }
  GaugeParameters& shared = request.shared;
  shared.algorithm = GaugeAlgorithm::heat_bath;
  shared.overrelax = 0;
  shared.start = GaugeStart::cold;

  const std::vector<ScanPoint> points = scan_points(scan_axes(shared, flags, 2));
  require(points.size() == 1, "stored fields have one size and one beta, so there can be no scan");
  shared = at_point(shared, points[0]);
  const GaugeEnsemble ensemble(flags.paths("load"), request.group.colours,
                               flags.given("size") ? shared.size : std::vector<Index>{});
  const std::optional<double> beta = ensemble.info().beta;
  require(!flags.given("beta") || beta.value_or(shared.beta) == shared.beta, "beta is ",
          shared.beta, ", but that of the files is ", beta.value_or(0));
  require(beta || flags.given("beta") || !flags.on("multihit"),
          "the files do not state their beta, which --multihit needs, so give --beta");
  shared.size = ensemble.info().size;
  shared.beta = beta.value_or(shared.beta);

  const std::size_t count = ensemble.members().size();
  return {
      .steps = ensemble.steps(),
      .warmup = 0,
      .axes = scan_axes(shared, flags, 2),
      .check =
          [=](const ScanPoint&) {
            Forecast forecast = request.forecast(request.shared);
            forecast.description = ensemble.describe(forecast.description);
            return forecast;
          },
      .models = ScanModels::one_by_one(
          [=](const ScanPoint&) { return StoredGauge(request.make(request.shared), ensemble); }),
      .measure_every = 1,
      .headline = concat("Measuring ", count, ' ', request.group.title,
                         count == 1 ? " field" : " fields", " of size ", join(shared.size, "x"))};
}

/// Supplies the default that folders of format 1 were run with.
void migrate(Flags& flags) {
  if (flags.paths("load").size() == 1 && !gauge_file_info(flags.text("load")).beta)
    flags.suggest("beta", "2.3");
}

}  // namespace

int main(const GaugeProgram& program, int argc, char** argv) {
  const auto plan = [&](const Flags& flags, const Context& context) {
    const std::vector<std::filesystem::path> files = flags.paths("load");
    const bool stored =
        files.size() > 1 || (files.size() == 1 && std::filesystem::is_directory(files[0]));
    return (stored ? measurement_plan : simulation_plan)(read_request(program, flags, context));
  };
  return driver::main(
      {program.name, program.about, program.examples, flags_for(program), plan, migrate}, argc,
      argv);
}

}  // namespace gauge_driver

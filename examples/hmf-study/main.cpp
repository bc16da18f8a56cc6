// ergodyn-hmf-study: runs one of the studies of parts.hpp, which make the figures of Aoki's thesis
// on the quasi-stationary states of the HMF model. This file turns the flags into the study's
// scans.
#include <ergodyn/driver.hpp>

#include "study.hpp"

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;
using namespace hmf_study;

using Parameters = SurveyParameters<Cosine, Symplectic4>;

constexpr double thesis_dt = 0.1;

std::vector<Flag> study_flags() {
  const char* const size_help =
      "the size of the study: under a minute on a CPU, about a minute on a GPU, or as in the "
      "thesis; it sets the defaults of --energy, --m0, --particles, --seeds and --time";
  const std::vector<Flag> own{
      {"study", "map|stages|lifetimes|ensemble|moments|scan", "map",
       "the study to run, which may be given without --study; scan runs a grid of your own"},
      {"part", "NAME", "",
       "run only this part of the study: relaxation or clusters (of stages); early, late or "
       "energy (of lifetimes); spread, sigma or fork (of ensemble)"},
      {"size", "cpu|gpu|full", "cpu", size_help, {"full"}},
      {"full", "", "", "the same as --size full", {"size"}},
      {"energy", "VALUES", "", "the energies per particle e; a part with only one ignores a list"},
      {"m0", "VALUES", "", "the water bags' initial magnetizations M0"},
      {"particles", "VALUES", "", "the numbers of particles N"},
      {"seeds", "N", "", "the number of runs at each point"},
      {"time", "T", "",
       "the length of each run, or its limit where a lifetime is measured; --resume cannot change "
       "it"}};
  return own + flags_of(Parameters{});
}

/// The scan of a part at one size, before any snapshots, windows or stage are added.
BagScan scan_of(const Part::Size& size) {
  BagScan scan{.energies = ScanAxis::parse("energy", size.energy).values,
               .magnetizations = ScanAxis::parse("m0", size.m0).values,
               .seeds = size.seeds,
               .time = size.time};
  for (const double count : ScanAxis::parse("particles", size.particles, true).values)
    scan.particles.push_back(whole_number("particles", count));
  return scan;
}

/// The scan of a part at one size, with the values that the flags replace.
BagScan scan_of(const Part& part, Part::Size size, const Flags& flags, const Context& context) {
  const BagScan usual = scan_of(size);
  if (flags.given("energy")) size.energy = flags.text("energy");
  if (flags.given("m0")) size.m0 = flags.text("m0");
  if (flags.given("particles")) size.particles = flags.text("particles");
  if (flags.given("seeds")) size.seeds = flags.count("seeds");
  if (flags.given("time")) size.time = flags.number("time");
  BagScan scan = scan_of(size);
  const auto keep_single_value = [&](const char* name, auto& values, const auto& usual_values) {
    if (part.study == "scan" || usual_values.size() > 1 || values.size() == 1) return;
    context.note(concat("'", part.name, "' takes only one value of ", name,
                        ", so it ignores the list and keeps ", usual_values[0]));
    values = usual_values;
  };
  keep_single_value("energy", scan.energies, usual.energies);
  keep_single_value("m0", scan.magnetizations, usual.magnetizations);
  keep_single_value("particles", scan.particles, usual.particles);
  scan.name = part.name;
  if (part.add_recordings != nullptr) part.add_recordings(scan);
  return scan;
}

/// Whether a scan has every point of the thesis's, with at least its seeds and its time.
bool covers(const BagScan& scan, const BagScan& thesis) {
  const auto has = [](const auto& ours, const auto& theirs) {
    return std::all_of(theirs.begin(), theirs.end(), [&](auto value) {
      return std::find(ours.begin(), ours.end(), value) != ours.end();
    });
  };
  return has(scan.energies, thesis.energies) && has(scan.magnetizations, thesis.magnetizations) &&
         has(scan.particles, thesis.particles) && scan.seeds >= thesis.seeds &&
         scan.time >= thesis.time;
}

Plan study_plan(const Flags& flags, const Context& context) {
  require(!flags.on("full") || !flags.given("size") || flags.text("size") == "full",
          "give --full or --size, not both");
  const std::string size = flags.on("full") ? "full" : flags.text("size");
  const Parameters parameters =
      read_parameters(Parameters{.seed = context.seed, .ranks = context.ranks}, flags);
  std::vector<BagScan> scans;
  std::vector<Part> parts;
  std::vector<std::string> names;
  Json::Members about{{"study", flags.text("study")}};
  for (const Part& part : all_parts()) {
    if (part.study != flags.text("study")) continue;
    names.push_back(part.name);
    if (flags.given("part") && lower_case(flags.text("part")) != part.name) continue;
    const Part::Size& thesis = part.sizes.back();
    scans.push_back(
        scan_of(part, size == "full" ? thesis : part.sizes[size == "cpu" ? 0 : 1], flags, context));
    parts.push_back(part);
    if (part.figures.empty()) continue;
    about.emplace_back(part.name + ".figures", part.figures);
    const bool full_size = parameters.dt <= thesis_dt && covers(scans.back(), scan_of(thesis));
    about.emplace_back(part.name + ".size", full_size ? "full-size" : "reduced");
  }
  require(!scans.empty(), "part is '", flags.text("part"), "'; the study '", flags.text("study"),
          "' has ", join(names, ", "));

  // Builds the study on the chosen backend, and passes it to `use`. That allocates no particles.
  const auto with_study = [=, backend = context.backend](const auto& use) {
    return with_backend(backend, [&]<class Space>(Space space) {
      return use(Study<Space>(HmfSurvey<Space>(space, parameters, scans), parts, about));
    });
  };
  // To the run loop, the whole survey is a single run: the plan has no axes.
  Plan plan{.steps = 0,
            .warmup = 0,
            .measure_every = 65536,
            .subject = concat("the survey of water bags for the study '", flags.text("study"), "'"),
            .step_name = "units of work (65536 particle steps each)"};
  plan.count_steps = [=] { return with_study([](const auto& study) { return study.steps(); }); };
  plan.check = [=](const ScanPoint& /*point*/) {
    return with_study([](const auto& study) { return Forecast{study.describe()}; });
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& /*point*/) {
    return with_study([](auto study) { return AnyModel(std::move(study)); });
  });
  return plan;
}

}  // namespace

int main(int argc, char** argv) {
  const Driver study{
      .name = "ergodyn-hmf-study",
      .about = "the quasi-stationary states that water bags reach in the HMF model.",
      .examples =
          "  ergodyn-hmf-study map --full --plot\n"
          "  ergodyn-hmf-study lifetimes --part late --particles 256,512,1024,2048 --time 1e6\n"
          "  mpirun -np 4 ergodyn-hmf-study scan --energy 0.5:0.8:7 --m0 0:1:11 --seeds 8\n",
      .flags = study_flags(),
      .plan = study_plan,
      .positional = {"study"}};
  return driver::main(study, argc, argv);
}

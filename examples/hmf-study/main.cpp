// ergodyn-hmf-study
#include "study.hpp"

namespace ergodyn::driver::study {
namespace {

std::vector<Flag> flags() {
  return {
      {"study", "map|stages|lifetimes|ensemble|moments|scan", "map",
       "it may stand alone; scan runs the grid that you give"},
      {"part", "NAME", "",
       "only that: relaxation or clusters of stages; early, late or energy of lifetimes; "
       "spread, sigma or fork of ensemble"},
      {"size",
       "cpu|gpu|full",
       "cpu",
       "seconds on a CPU, a minute on a GPU, or the thesis's",
       {"full"}},
      {"full", "", "", "the same as --size full", {"size"}},
      {"energy", "VALUES", "", "e, in place of the size's; a part with one value ignores a list"},
      {"m0", "VALUES", "", "the water bag's magnetization, likewise"},
      {"particles", "VALUES", "", "N, likewise"},
      {"seeds", "N", "", "the runs at each point, in place of the size's"},
      {"time", "T", "",
       "the length of a run, or for a lifetime its limit; --resume takes new points, but not this"},
      {"dt", "X", "0.1", "the time step, of the thesis's fourth-order scheme"}};
}

BagScan scan_of(const Part::Size& size) {
  BagScan scan{.energies = ScanAxis::parse("energy", size.energy).values,
               .magnetizations = ScanAxis::parse("m0", size.m0).values,
               .seeds = size.seeds,
               .time = size.time};
  for (const double count : ScanAxis::parse("particles", size.particles, true).values)
    scan.particles.push_back(whole_number("particles", count));
  return scan;
}

/// The part at that size, with what the flags replace.
BagScan scan_of(const Part& part, Part::Size size, const Flags& flags, const Context& context) {
  const BagScan usual = scan_of(size);
  if (flags.given("energy")) size.energy = flags.text("energy");
  if (flags.given("m0")) size.m0 = flags.text("m0");
  if (flags.given("particles")) size.particles = flags.text("particles");
  if (flags.given("seeds")) size.seeds = flags.count("seeds");
  if (flags.given("time")) size.time = flags.number("time");
  BagScan scan = scan_of(size);
  const auto hold = [&](const char* name, auto& values, const auto& usually) {
    if (part.study == "scan" || usually.size() > 1 || values.size() == 1) return;
    context.note(concat("'", part.name, "' has one value of ", name, ", and keeps ", usually[0]));
    values = usually;
  };
  hold("energy", scan.energies, usual.energies);
  hold("m0", scan.magnetizations, usual.magnetizations);
  hold("particles", scan.particles, usual.particles);
  scan.name = part.name;
  if (part.add_recordings != nullptr) part.add_recordings(scan);
  return scan;
}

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

Plan plan(const Flags& flags, const Context& context) {
  require(!flags.on("full") || !flags.given("size") || flags.text("size") == "full",
          "give --full or --size, not both");
  const auto size = choice<std::size_t>(std::array{"cpu", "gpu", "full"},
                                        flags.on("full") ? "full" : flags.text("size"));
  SurveyCase run{flags.number("dt"), context.seed, context.ranks, {}};
  std::vector<Analysis> analyses;
  std::vector<std::string> names;
  Json::Members about{{"study", flags.text("study")}};
  for (const Part& part : all_parts()) {
    if (part.study != flags.text("study")) continue;
    names.push_back(part.name);
    if (flags.given("part") && lower_case(flags.text("part")) != part.name) continue;
    run.scans.push_back(scan_of(part, part.sizes.at(size), flags, context));
    analyses.push_back(part.analysis);
    if (part.figures.empty()) continue;
    about.emplace_back(part.name + ".figures", part.figures);
    about.emplace_back(part.name + ".size",
                       run.dt <= 0.1 && covers(run.scans.back(), scan_of(part.sizes[2]))
                           ? "full-size"
                           : "reduced");
  }
  require(!run.scans.empty(), "part is '", flags.text("part"), "'; the study '",
          flags.text("study"), "' has ", join(names, ", "));

  const auto make = [run, analyses, about, backend = context.backend] {
    return Study(make_on<SurveyOn>(backend, run), run.scans, analyses, about);
  };
  Plan all{0, 0};
  all.measure_every = 65536;
  all.count_steps = [make] { return make().survey().steps; };
  all.check = [make](const ScanPoint& /*point*/) { return Forecast{make().describe()}; };
  all.models = ScanModels::one_by_one([make](const ScanPoint& /*point*/) { return make(); });
  return all;
}

}  // namespace
}  // namespace ergodyn::driver::study

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-hmf-study",
       "the quasi-stationary states that water bags reach in the HMF model.",
       "  ergodyn-hmf-study map --full --plot\n"
       "  ergodyn-hmf-study lifetimes --part late --particles 256,512,1024,2048 --time 1e6\n"
       "  mpirun -np 4 ergodyn-hmf-study scan --energy 0.5:0.8:7 --m0 0:1:11 --seeds 8\n",
       driver::study::flags(),
       driver::study::plan,
       {},
       {"study"}},
      argc, argv);
}

// ergodyn-ising
#include <ergodyn/models/ising/algorithm_choice.hpp>

#include "case.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> ising_flags() {
  return {{"size", "SHAPES", "64x64",
           "one to four even sides, all periodic; a list, or a range as in 16x16:64x64:4"},
          {"temperature", "VALUES", concat(ising_critical_temperature),
           "T, with k_B = 1; the default is the square lattice's critical point"},
          {"coupling", "VALUES", "1", "J; negative for an antiferromagnet"},
          {"field", "VALUES", "0", "h"},
          {"algorithm", "metropolis|heatbath|swendsen-wang", "",
           "by default swendsen-wang, which flips clusters, near the critical temperature, and "
           "below it on small or long "
           "lattices; metropolis elsewhere, or if an order, a start, tempering or ranks are given"},
          {"lattice", "checkerboard|double-checkerboard|random-site", "checkerboard",
           "the order of the sites; random-site runs on the serial backend"},
          {"tile", "N", concat(DoubleCheckerboard{}.tile),
           "the most sites along a side of a double-checkerboard's tile"},
          {"hits", "N", concat(DoubleCheckerboard{}.hits),
           "its sweeps of a tile in one visit; --sweeps and --warmup then count visits"},
          {"start", "cold|hot", "cold", "ordered, or at random"},
          {"sweeps", "N", "",
           "the length of the run after the warmup: by default 100000, or 5000 to 20000 where "
           "swendsen-wang is the default"},
          {"warmup", "N", "1000", "sweeps before the averages start"},
          {"replicas", "N", "1", "independent lattices at each temperature, advanced together"},
          {"swap-every", "N", "0",
           "parallel tempering: sweeps between swaps of neighbouring temperatures; 0 for none"}};
}

bool needs_clusters(const ScanPoint& point) {
  return ising_needs_clusters(point.at("size").sides(), point["temperature"], point["coupling"],
                              point["field"]);
}

/// Derives the algorithm and the length that the user has left open. They hold for a whole scan.
Flags with_defaults(Flags flags, const Context& context, const std::vector<ScanPoint>& points) {
  // Each of these asks for local updates, or names the algorithm.
  bool settled =
      flags.given("algorithm") || context.ranks.size() > 1 || flags.count("swap-every") > 0;
  for (const char* name : {"lattice", "tile", "hits", "start"})
    settled = settled || flags.given(name);
  double sites = 0;
  for (const ScanPoint& point : points) sites = std::max(sites, point["size"]);
  const bool clusters = !settled && sites <= ising_max_cluster_sites &&
                        std::any_of(points.begin(), points.end(), needs_clusters);
  // Two cores take about 40 s for this many flips. 5000 sweeps are 600 autocorrelation times at
  // 512².
  const double sweeps = clusters ? std::clamp(1000 * std::floor(1.5e6 / sites), 5e3, 2e4) : 1e5;
  flags.suggest("algorithm", clusters ? "swendsen-wang" : "metropolis");
  flags.suggest("sweeps", concat(sweeps));
  for (const char* name : {"algorithm", "sweeps"}) context.remember(name, flags.text(name));
  return flags;
}

void migrate(Flags& flags) {
  flags.suggest("algorithm", "metropolis");
  flags.suggest("sweeps", "100000");
}

IsingCase base_case(const Flags& flags, const Context& context) {
  const auto small = [&](const std::string& name) {
    require_within<Index>(name, flags.count(name), 1, 1 << 16);
    return static_cast<int>(flags.count(name));
  };
  IsingCase base{IsingParameters<DoubleCheckerboard>{
                     .start = flags.text("start") == "hot" ? IsingStart::hot : IsingStart::cold,
                     .seed = context.seed,
                     .replicas = flags.count("replicas"),
                     .swap_every = flags.count("swap-every"),
                     .lattice = {small("tile"), small("hits")},
                     .ranks = context.ranks},
                 flags.text("lattice")};
  if (flags.text("algorithm") == "heatbath") base.parameters.algorithm = IsingAlgorithm::heat_bath;
  if (flags.text("algorithm") == "swendsen-wang") {
    base.parameters.algorithm = IsingAlgorithm::swendsen_wang;
    if (base.lattice != Checkerboard::name) context.note("--lattice is not used by swendsen-wang");
    base.lattice = Checkerboard::name;
  }
  for (const char* name : {"tile", "hits"}) {
    if (flags.given(name) && base.lattice != DoubleCheckerboard::name)
      context.note(concat("--", name, " is used only by the double-checkerboard"));
  }
  return base;
}

Plan ising_plan(const Flags& given, const Context& context) {
  std::vector<ScanAxis> axes{ScanAxis::parse_shapes("size", given.text("size"), 2)};
  for (const char* name : {"coupling", "field", "temperature"})
    axes.push_back(ScanAxis::parse(name, given.text(name)));
  const Flags flags = with_defaults(given, context, scan_points(axes));
  const IsingCase base = base_case(flags, context);
  const bool serial = base.lattice == RandomSite::name;
  const std::string backend = serial ? "serial" : context.backend;
  require(backend == context.backend || !flags.given("backend"), "backend is ", context.backend,
          "; random-site visits one site after the other, and runs on serial only");

  require_within<Index>("sweeps", flags.count("sweeps"), 0, Index{1} << 46);
  require_within<Index>("warmup", flags.count("warmup"), 0, Index{1} << 46);
  Plan plan{flags.count("warmup") + flags.count("sweeps"), flags.count("warmup"), axes};
  if (base.parameters.algorithm == IsingAlgorithm::swendsen_wang) plan.measure_every = 1;

  std::set<double> ladder;  // the temperatures that swap
  for (const double temperature : plan.axes.back().values) {
    require_positive("temperature", temperature);
    if (base.parameters.swap_every > 0) ladder.insert(temperature);
  }
  // Each point of a batch has a few files open.
  constexpr Index most_points = 256;
  require(std::ssize(ladder) <= most_points, "parallel tempering takes at most ", most_points,
          " temperatures");

  const auto at = [base](const ScanPoint& point, std::vector<double> temperatures) {
    IsingCase run = base;
    run.parameters.size = point.at("size").sides();
    run.parameters.coupling = point["coupling"];
    run.parameters.field = point["field"];
    run.parameters.temperatures = std::move(temperatures);
    return run;
  };
  plan.check = [at, backend, ladder](const ScanPoint& point) {
    std::set<double> batch = ladder;
    const auto place = batch.insert(point["temperature"]).first;
    return check_on<IsingOn>(backend, at(point, {batch.begin(), batch.end()}),
                             std::distance(batch.begin(), place));
  };
  plan.models.make = [at, backend](const std::vector<ScanPoint>& points) {
    std::vector<double> temperatures;
    temperatures.reserve(points.size());
    for (const ScanPoint& point : points) temperatures.push_back(point["temperature"]);
    return make_on<IsingOn>(backend, at(points[0], temperatures));
  };
  plan.models.coupled = !ladder.empty();
  // Enough spins to fill a GPU, and not more replicas than the host can keep averages of.
  plan.models.most_together =
      [replicas = static_cast<double>(base.parameters.replicas)](const ScanPoint& point) {
        return static_cast<Index>(std::clamp<double>(
            std::min(0x1p26 / point["size"], 4096.0) / replicas, 1, most_points));
      };
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-ising", "the Ising model in one to four dimensions, H = -J sum s s' - h sum s.",
       "  ergodyn-ising --size 16x16,32x32,64x64 --temperature 1.5:3.5:21 --out curves --plot\n"
       "  ergodyn-ising --size 16x16x16 --temperature 4.5115 --algorithm swendsen-wang --sweeps "
       "1e4\n"
       "  mpirun -np 2 ergodyn-ising --size 4096x4096 --start hot --sweeps 1000 --plot\n",
       driver::ising_flags(), driver::ising_plan, driver::migrate},
      argc, argv);
}

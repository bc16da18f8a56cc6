// ergodyn-ising: simulates the Ising model, at one point or over a scan. Most flags come from
// IsingParameters::declare. This file adds the temperatures, the site order and the length of the
// run, chooses the default algorithm, and advances a scan's temperatures together in batches.
// glass.hpp adds disorder, protocols.hpp schedules and snapshots, and scaling.hpp the results of a
// scan over sizes.
#include <ergodyn/driver.hpp>
#include <ergodyn/ising.hpp>

#include <set>

#include "glass.hpp"
#include "protocols.hpp"
#include "scaling.hpp"

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;

/// The flags are read into these, since DoubleCheckerboard is the only site order with settings.
using Parameters = IsingParameters<DoubleCheckerboard>;
/// Empty for the clean model.
using Disorder = std::optional<IsingDisorder>;

/// The most temperatures in one batch. Each of them keeps a few files open.
constexpr Index max_batch_points = 256;

Parameters defaults() { return {.size = {64, 64}}; }

std::vector<Flag> ising_flags() {
  std::vector<Flag> flags = flags_of(defaults());
  for (Flag& flag : flags) {
    if (flag.name == "start") flag.help += "; with frustrated bonds the default is hot";
    if (flag.name == "replicas") flag.help += "; with disorder, those of a sample, in pairs";
    if (flag.name != "algorithm") continue;
    flag.default_value = "";  // see with_defaults
    flag.help +=
        ". The default is swendsen-wang near the critical temperature, and below it on small or "
        "long lattices. It is metropolis elsewhere, on several ranks, and with --lattice, --tile, "
        "--hits, --start, --load or --swap-every. It is heatbath where metropolis is not ergodic, "
        "and with disorder or frustration, except that pm bonds on a periodic hypercubic lattice "
        "get metropolis";
  }
  flags.insert(flags.begin() + 1,
               {"temperature", "VALUES", concat(ising_critical_temperature),
                "T, with k_B = 1; the default is the square lattice's critical point"});
  return flags + ising_glass::disorder_flags() +
         std::vector<Flag>{
             {"sweeps", "N", "",
              "the length of the run after the warm-up: by default 100000, or 5000 to 20000 where "
              "swendsen-wang is the default, or 10000 with several samples"},
             {"warmup", "N", "1000", "sweeps before the averages start"},
             {"lattice", "checkerboard|double-checkerboard|random-site", "checkerboard",
              "the order in which sites are updated; random-site runs on the serial backend"},
             {"tile", "N", concat(DoubleCheckerboard{}.tile),
              "double-checkerboard: the longest side of a tile, in sites"},
             {"hits", "N", concat(DoubleCheckerboard{}.hits),
              "double-checkerboard: sweeps of a tile in each step; --sweeps and --warmup then "
              "count those steps"}};
}

/// Chooses the algorithm, the start and the length of the run, where the user has not. One choice
/// holds for all the points of a scan. `lattice` has the geometry, the boundary and the schedules.
Flags with_defaults(const Flags& given, const Context& context, const IsingParameters<>& lattice,
                    const Disorder& disorder, const std::vector<ScanPoint>& points) {
  Flags flags = given;
  double sites = 0;
  bool frustrated = false;
  for (const ScanPoint& point : points) {
    sites = std::max(sites, point["size"]);
    frustrated |= lattice.geometry == IsingGeometry::triangular && point["coupling"] < 0;
  }
  if (disorder) ising_glass::suggest_defaults(flags, *disorder, points, sites);
  if (frustrated) {
    // The ground states are joined by flips of free spins, and the cold start has none.
    flags.suggest("algorithm", "heatbath");
    flags.suggest("start", "hot");
  }

  // Each of these names the algorithm, or implies local updates.
  bool settled =
      flags.given("algorithm") || context.ranks.size() > 1 || flags.count("swap-every") > 0;
  for (const char* name : {"lattice", "tile", "hits", "start"})
    settled = settled || flags.given(name);
  const auto needs_clusters = [&](const ScanPoint& point) {
    return ising_needs_clusters(point.at("size").sides(), point["temperature"], point["coupling"],
                                point["field"], lattice.geometry, lattice.boundary);
  };
  const bool clusters = !settled && sites <= max_cluster_sites &&
                        std::any_of(points.begin(), points.end(), needs_clusters);
  // A cluster run aims at 1.5e9 spin updates, which take two cores about 40 s. Its minimum of 5000
  // sweeps is 600 autocorrelation times at 512².
  const double sweeps = clusters ? std::clamp(1000 * std::floor(1.5e6 / sites), 5e3, 2e4) : 1e5;
  const auto refuses_metropolis = [&](const ScanPoint& point) {
    return lattice.geometry == IsingGeometry::hypercubic &&
           lattice.boundary == IsingBoundary::periodic &&
           flags.text("lattice") != RandomSite::name &&
           !ising_metropolis_is_ergodic(point.at("size").sides(), point["temperature"],
                                        point["coupling"], point["field"]);
  };
  if (clusters) flags.suggest("algorithm", "swendsen-wang");
  flags.suggest("algorithm", std::any_of(points.begin(), points.end(), refuses_metropolis)
                                 ? "heatbath"
                                 : "metropolis");
  flags.suggest("sweeps", concat(sweeps));
  for (const char* name : {"algorithm", "sweeps"}) context.remember(name, flags.text(name));
  if (flags.given("start") && !given.given("start")) context.remember("start", flags.text("start"));
  if (disorder && !lattice.has_schedule())
    context.remember("measure-every", flags.text("measure-every"));
  return flags;
}

/// The parameters that all the points of a scan share.
Parameters shared_parameters(const Flags& flags, const Context& context) {
  const auto tile_setting = [&](const std::string& name) {
    require_within<Index>(name, flags.count(name), 1, 1 << 16);
    return static_cast<int>(flags.count(name));
  };
  Parameters parameters = read_parameters(defaults(), flags);
  parameters.seed = context.seed;
  parameters.lattice = {tile_setting("tile"), tile_setting("hits")};
  parameters.ranks = context.ranks;
  return parameters;
}

/// The name of the site order. Flags that have no effect on it get a remark.
std::string site_order(const Flags& flags, const Context& context) {
  std::string order = flags.text("lattice");
  if (flags.text("algorithm") == "swendsen-wang" && order != Checkerboard::name) {
    context.note("--lattice is not used by swendsen-wang");
    order = Checkerboard::name;
  }
  for (const char* name : {"tile", "hits"}) {
    if (flags.given(name) && order != DoubleCheckerboard::name)
      context.note(concat("--", name, " is used only by the double-checkerboard"));
  }
  return order;
}

/// Says what the lattices are, so that nobody mistakes `--size 16,32,64` for square lattices.
std::string describe_lattices(const std::vector<ScanPoint>& points) {
  std::set<std::vector<Index>> sizes;
  std::set<std::size_t> dimensions;
  for (const ScanPoint& point : points) {
    sizes.insert(point.at("size").sides());
    dimensions.insert(point.at("size").sides().size());
  }
  const bool chains = dimensions.contains(1);
  if (sizes.size() == 1)
    return concat("an Ising ", chains ? "chain" : "lattice", " of ", join(*sizes.begin(), "x"),
                  " spins");
  if (dimensions.size() > 1) return chains ? "Ising chains and lattices" : "Ising lattices";
  return chains ? "one-dimensional Ising chains"
                : concat("Ising lattices in ", *dimensions.begin(), " dimensions");
}

/// Converts the parameters to those of a site order that has no settings.
template <class Order>
IsingParameters<Order> in_order(const Parameters& p) {
  return {p.size,          p.temperatures, p.coupling, p.field,      p.algorithm,
          p.start,         p.seed,         p.replicas, p.swap_every, {},
          p.ranks,         p.tuning,       p.geometry, p.boundary,   p.temperature_schedule,
          p.field_schedule};
}

/// The model for an execution space, and for the site order in a struct of parameters.
template <class Space, class AnyParameters>
using ModelFor = Ising<Space, Lattice<decltype(AnyParameters::lattice)>>;

/// Returns `use(space, parameters)`, with the types of the named backend and site order.
template <class Use>
auto with_types(const std::string& backend, const std::string& order, const Parameters& parameters,
                const Use& use) {
  return with_backend(backend, [&]<class Space>(Space space) {
    if (order == DoubleCheckerboard::name) return use(space, parameters);
#ifdef KOKKOS_ENABLE_SERIAL
    if constexpr (std::same_as<Space, Kokkos::Serial>) {
      if (order == RandomSite::name) return use(space, in_order<RandomSite>(parameters));
    }
#endif
    return use(space, in_order<Checkerboard>(parameters));
  });
}

Plan ising_plan(const Flags& given, const Context& context,
                const ising_protocols::Protocol& protocol) {
  std::vector<ScanAxis> axes = scan_axes(defaults(), given, 2);
  axes.push_back(ScanAxis::parse("temperature", given.text("temperature")));
  const std::vector<ScanPoint> all_points = scan_points(axes);
  const auto lattice = read_parameters(IsingParameters<>{}, given);
  const Disorder disorder = ising_glass::read_disorder(given, lattice, all_points);
  const Flags flags = with_defaults(given, context, lattice, disorder, all_points);
  const Parameters shared = shared_parameters(flags, context);
  const std::string order = site_order(flags, context);
  const std::string backend = order == RandomSite::name ? "serial" : context.backend;
  require(backend == context.backend || !flags.given("backend"), "backend is ", context.backend,
          "; random-site visits one site after the other, and runs on serial only");

  for (const char* name : {"sweeps", "warmup"})
    require_within<Index>(name, flags.count(name), 0, Index{1} << 46);
  Plan plan{.steps = flags.count("warmup") + flags.count("sweeps"),
            .warmup = flags.count("warmup"),
            .axes = axes,
            .subject = concat(describe_lattices(all_points), " by ", flags.text("algorithm")),
            .step_name = order == DoubleCheckerboard::name ? "steps" : "sweeps"};
  if (shared.algorithm == IsingAlgorithm::swendsen_wang) plan.measure_every = 1;
  if (disorder) {
    plan.measure_every = flags.count("measure-every");
    plan.subject += disorder->given.empty() ? concat(", with ", disorder->samples,
                                                     disorder->samples > 1 ? " samples" : " sample",
                                                     " of ", flags.text("disorder"), " bonds")
                                            : concat(", with the bonds of ", flags.text("bonds"));
  }

  std::set<double> ladder;  // the temperatures of parallel tempering, which must share a batch
  for (const double temperature : axes.back().values) {
    require(temperature != 0,
            "temperature is 0; it must be above 0, except as the only temperature under a field "
            "schedule. For a quench, give --temperature-schedule 0:0");
    require_positive("temperature", temperature);
    if (shared.swap_every > 0) ladder.insert(temperature);
  }
  require(std::ssize(ladder) <= max_batch_points, "parallel tempering takes at most ",
          max_batch_points, " temperatures");

  const auto replicas = static_cast<double>(shared.replicas);
  plan.check = [=](const ScanPoint& point) {
    std::set<double> temperatures = ladder;
    const auto position = temperatures.insert(point["temperature"]).first;
    const Index index = std::distance(temperatures.begin(), position);
    Parameters batch = at_point(shared, point);
    batch.temperatures.assign(temperatures.begin(), temperatures.end());
    if (disorder) {
      return with_backend(backend, [&]<class Space>(Space space) {
        return Forecast{
            IsingGlass<Space>::validate(space, in_order<Checkerboard>(batch), *disorder, index)};
      });
    }
    // Eight observables, two staggered moments, and the acceptance of swaps.
    const int averages = 8 + (batch.coupling < 0 ? 2 : 0) + (batch.swap_every > 0 ? 1 : 0);
    return with_types(backend, order, batch, [&]<class Space, class P>(Space space, const P& p) {
      return Forecast{ModelFor<Space, P>::validate(space, p, index), averages * replicas};
    });
  };
  // The points of a batch differ only in the last axis, the temperature.
  const IsingAveraging averaging{plan.warmup, plan.measure_every};
  plan.models.make = [=](const std::vector<ScanPoint>& points) {
    Parameters batch = at_point(shared, points[0]);
    batch.temperatures.clear();
    for (const ScanPoint& point : points) batch.temperatures.push_back(point["temperature"]);
    if (disorder) {
      return with_backend(backend, [&]<class Space>(Space space) {
        return protocol.models(
            space, IsingGlass<Space>(space, in_order<Checkerboard>(batch), *disorder, averaging));
      });
    }
    return with_types(backend, order, batch, [&]<class Space, class P>(Space space, const P& p) {
      return protocol.models(space, ModelFor<Space, P>(space, p));
    });
  };
  plan.models.coupled = !ladder.empty();
  plan.models.analyse = ising_scaling::add_results;
  const double samples = disorder ? static_cast<double>(disorder->samples) : 0;
  plan.models.max_batch_size = [replicas, samples](const ScanPoint& point) {
    constexpr double spins_that_fill_a_gpu = 0x1p26;
    constexpr double max_lattices = 4096;       // the host keeps running averages for each
    constexpr double max_glass_spins = 0x1p30;  // its temperatures share their bonds
    const double lattices = samples > 0
                                ? max_glass_spins / point["size"] / samples
                                : std::min(spins_that_fill_a_gpu / point["size"], max_lattices);
    return static_cast<Index>(std::clamp<double>(lattices / replicas, 1, max_batch_points));
  };
  return plan;
}

/// Supplies the defaults that folders of format 1 were run with.
void migrate(Flags& flags) {
  flags.suggest("algorithm", "metropolis");
  flags.suggest("sweeps", "100000");
}

}  // namespace

int main(int argc, char** argv) {
  const Driver ising{
      .name = "ergodyn-ising",
      .about = "the Ising model in one to four dimensions, H = -J sum s s' - h sum s.",
      .examples =
          "  ergodyn-ising --size 16x16,32x32,64x64 --temperature 1.5:3.5:21 --out curves --plot\n"
          "  ergodyn-ising --size 16x16x16 --temperature 4.5115 --algorithm swendsen-wang --sweeps "
          "1e4\n"
          "  ergodyn-ising --size 6x6x6 --disorder pm --samples 200 --temperature 1:1.8:9 "
          "--swap-every 10\n"
          "  mpirun -np 2 ergodyn-ising --size 4096x4096 --start hot --sweeps 1000 --plot\n",
      .flags = ising_protocols::with_flags(ising_flags()),
      .plan = ising_protocols::around(ising_plan),
      .migrate = migrate};
  return driver::main(ising, argc, argv);
}

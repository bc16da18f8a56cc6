// ergodyn-cluster: evolves a star cluster by Hénon's Monte Carlo method. Most flags come from
// Population::declare and ClusterParameters::declare. This file adds the choice of the start, the
// end of the run, the tide, the stellar evolution, the snapshots and the policies.
#include <ergodyn/cluster.hpp>
#include <ergodyn/driver.hpp>
#include <ergodyn/models/cluster/files.hpp>
#include <ergodyn/models/cluster/stellar/track_file.hpp>

#include "input.hpp"

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;
using cluster_driver::read_start;

/// Small enough for a laptop to reach core collapse in seconds.
constexpr Population default_population{.objects = 5000};

/// The flags of a start that is drawn at random, for which --input is the alternative.
std::vector<Flag> drawn_start_flags() {
  std::vector<Flag> flags{
      {"model", "plummer|king", "plummer", "the equilibrium model from which the stars are drawn"},
      {"w0", "VALUES", "6", "the dimensionless central potential of King's model; from 0.1 to 16"}};
  flags = flags + flags_of(default_population);
  for (Flag& flag : flags) {
    if (flag.name == "model" || flag.name == "stars") flag.replaces = {"input"};
  }
  return flags;
}

std::vector<std::string> drawn_start_names() {
  std::vector<std::string> names;
  for (const Flag& flag : drawn_start_flags()) {
    if (flag.name != "virial-radius") names.push_back(flag.name);  // it can scale an input too
  }
  return names;
}

std::vector<Flag> cluster_flags() {
  const std::vector<Flag> input{
      {"input", "FILE", "",
       "read the stars from an HDF5 file of COSMIC, a snapshot, or a text table with the columns "
       "m, r, vr, vt or m, x, y, z, vx, vy, vz",
       drawn_start_names()},
      {"units", "nbody|astro", "nbody",
       "the units of a text table: any with G = 1, or solar masses, parsecs and km/s"},
      {"total-mass", "X", "",
       "with --virial-radius, the mass in solar masses of an input that has no scale of its own"},
      {"nonequilibrium", "refuse|allow", "refuse",
       "what to do with an input whose virial ratio is far from 0.5"},
      {"unbound", "refuse|escape", "refuse", "what to do with input stars that are not bound"}};
  const char* const until_help =
      "stop at this time, in initial half-mass relaxation times or as in 500Myr or 12Gyr, or at "
      "'collapse' of the core, "
      "which is the default unless --steps is given";
  const std::vector<Flag> evolution{
      {"until", "TIME", "", until_help, {"steps"}},
      {"steps", "N", "", "stop after this many steps, or at --until if that is sooner", {"until"}},
      {"tidal-radius", "X", "",
       "the initial tidal radius, or 'none'; by default that of the King model or of the input"},
      {"metallicity", "VALUES", "",
       "evolve the stars, with this mass fraction of metals; from 0.0001 to 0.03"},
      {"tracks", "FILE", "",
       "evolve the stars along the tracks in this table, in place of --metallicity"},
      {"mass-loss", "VALUES", "0",
       "the rate at which each star loses its mass, per initial relaxation time; from 0 to 1"}};
  // The booleans of ClusterParameters take on|off here, and are not bare switches.
  std::vector<Flag> method = flags_of(ClusterParameters{});
  for (Flag& flag : method) {
    if (flag.argument.empty()) flag = {flag.name, "on|off", "on", flag.help};
  }
  const std::vector<Flag> others{
      {"snapshot-every", "N", "0", "write all the stars every N steps and at the end; 0 for never"},
      {"snapshot-at", "TIMES", "", "write all the stars at these times, as in 0,100Myr,12Gyr"},
      {"random", "philox|lfsr113", "philox", "the generator of random numbers"},
      {"layout", "soa|aos", "soa", "the layout of the stars in memory, which changes no result"}};
  return drawn_start_flags() + input + evolution + method + others;
}

/// Refuses a flag that would have no effect.
void require_effect(const Flags& flags) {
  const auto needs = [&](bool condition, const char* what, const std::vector<std::string>& names) {
    for (const std::string& name : names)
      require(condition || !flags.given(name), "--", name, " needs ", what);
  };
  needs(!flags.given("input"), "a start that is drawn, not --input", drawn_start_names());
  needs(flags.given("input"), "--input", {"unbound", "units", "nonequilibrium", "total-mass"});
  needs(flags.text("model") == "king", "--model king", {"w0"});
  needs(flags.text("imf") != "equal", "--imf salpeter or kroupa", {"min-mass", "max-mass"});
  needs(flags.given("binaries"), "--binaries", {"softest", "hardest"});
  const bool evolves = flags.given("metallicity") || flags.given("tracks");
  needs(!evolves, "a run without --metallicity or --tracks, which set the stars' masses and radii",
        {"mass-loss", "star-radius"});
  require(!flags.given("metallicity") || !flags.given("tracks"),
          "give --metallicity or --tracks, not both");
}

/// The parameters that all points of a scan share.
ClusterParameters read_cluster_parameters(const Flags& flags) {
  ClusterParameters parameters = read_parameters(ClusterParameters{.log_events = true}, flags);
  parameters.relaxation = flags.text("relaxation") == "on";
  parameters.encounters = flags.text("encounters") == "on";
  parameters.formation = flags.text("formation") == "on";
  if (flags.given("tidal-radius"))
    parameters.tidal_radius =
        lower_case(flags.text("tidal-radius")) == "none" ? HUGE_VAL : flags.number("tidal-radius");
  ClusterEnd& until = parameters.until;
  until.collapse =
      flags.given("until") ? lower_case(flags.text("until")) == "collapse" : !flags.given("steps");
  if (flags.given("until") && !until.collapse) {
    require(flags.text("until").find_first_of("0123456789") != std::string::npos, "until is '",
            flags.text("until"), "'; it must be 'collapse' or a time");
    const ClusterTime time = ClusterTime::parse("until", flags.text("until"));
    (time.in_myr ? until.time_myr : until.time) = time.value;
  }
  require(parameters.relaxation || !until.collapse || flags.given("steps"),
          "without relaxation a core does not collapse; give --steps or --until TIME");
  return parameters;
}

std::vector<ClusterTime> snapshot_times(const Flags& flags) {
  std::vector<ClusterTime> times;
  if (!flags.given("snapshot-at")) return times;
  for (const std::string_view time : split(flags.text("snapshot-at"), ','))
    times.push_back(ClusterTime::parse("snapshot-at", time));
  const auto has_unit = [&](bool in_myr) {
    return std::ranges::any_of(
        times, [&](const ClusterTime& time) { return time.value > 0 && time.in_myr == in_myr; });
  };
  require(!has_unit(true) || !has_unit(false), "snapshot-at is '", flags.text("snapshot-at"),
          "'; give Myr or Gyr with every time, or with none");
  return times;
}

/// The axes of a scan. Their order names the folders of its points.
std::vector<ScanAxis> cluster_axes(const Flags& flags) {
  std::vector<ScanAxis> axes;
  if (!flags.given("input")) axes = scan_axes(default_population, flags);
  if (flags.text("model") == "king") axes.push_back(ScanAxis::parse("w0", flags.text("w0")));
  for (const ScanAxis& axis : scan_axes(ClusterParameters{}, flags)) axes.push_back(axis);
  axes.push_back(ScanAxis::parse("mass_loss", flags.text("mass-loss")));
  if (flags.given("metallicity"))
    axes.push_back(ScanAxis::parse("metallicity", flags.text("metallicity")));
  return axes;
}

/// Names the cluster and the end of its run, for the first line of output.
std::string subject_of(const Flags& flags, const ClusterEnd& until) {
  const std::string cluster = flags.given("input") ? "the cluster in " + flags.text("input")
                              : flags.text("model") == "king" ? "a King cluster"
                                                              : "a Plummer cluster";
  if (until.time_myr) return concat(cluster, " up to ", *until.time_myr, " Myr");
  if (until.time) return concat(cluster, " up to time ", *until.time);
  return until.collapse ? cluster + " up to core collapse" : cluster;
}

Plan cluster_plan(const Flags& flags, const Context& context) {
  require(context.ranks.size() == 1, "a cluster runs on one rank");
  require_effect(flags);
  const ClusterParameters base = read_cluster_parameters(flags);
  const Population population = read_parameters(default_population, flags);
  const Index snapshot_every = flags.count("snapshot-every");
  const std::vector<ClusterTime> snapshot_at = snapshot_times(flags);
  const std::optional<StellarTracks> table =
      flags.given("tracks") ? std::optional(read_tracks(flags.text("tracks"))) : std::nullopt;
  const std::optional<ClusterStart> input =
      flags.given("input") ? std::optional(read_start(flags, context)) : std::nullopt;

  const auto start_at = [=, king = flags.text("model") == "king"](const ScanPoint& point) {
    if (input) return *input;
    const Population stars = at_point(population, point);
    return king ? ClusterStart(King(point["w0"]), stars) : ClusterStart(Plummer{}, stars);
  };
  const auto tracks_at = [=, fitted = flags.given("metallicity")](const ScanPoint& point) {
    return fitted ? std::optional(fitted_tracks(point["metallicity"])) : table;
  };
  // Calls `use` with the backend's instance, and the policies of the layout and the generator.
  const auto with_types = [backend = context.backend, layout_name = flags.text("layout"),
                           random_name = flags.text("random")](const auto& use) {
    return with_backend(backend, [&](auto space) {
      return with_policy<Layout, SoA, AoS>(layout_name, [&](auto layout) {
        return with_policy<Random, Philox, Lfsr113>(
            random_name, [&](auto random) { return use(space, layout, random); });
      });
    });
  };

  Plan plan{.steps = flags.given("steps") ? flags.count("steps") : endless,
            .warmup = 0,
            .axes = cluster_axes(flags),
            .subject = subject_of(flags, base.until)};
  // A census costs about half a step, and a cluster's life takes from 10³ to 10⁶ of them.
  if (table || flags.given("metallicity")) plan.measure_every = 20;
  plan.check = [=](const ScanPoint& point) {
    const ClusterParameters parameters = at_point(base, point);
    const ClusterStart start = start_at(point);
    const SteadyMassLoss evolution{point["mass_loss"]};
    require_within("mass-loss", evolution.rate, 0, 1);
    const std::optional<StellarTracks> tracks = tracks_at(point);
    for (const ClusterTime& time : snapshot_at)
      require(!time.in_myr || start.is_physical(),
              "snapshot-at in Myr or Gyr needs physical units: set virial-radius");
    Description description = with_types([&](auto space, auto layout, auto random) {
      using Model = Cluster<decltype(space), decltype(layout), decltype(random)>;
      return RecordedCluster<Model>::added_to(
          tracks               ? Model::validate(space, parameters, start, *tracks)
          : evolution.rate > 0 ? Model::validate(space, parameters, start, evolution)
                               : Model::validate(space, parameters, start),
          snapshot_every, snapshot_at);
    });
    description.constants = {{"objects", start.objects()}, {"binaries", start.binaries()}};
    return Forecast{description};
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    return with_types([&](auto space, auto layout, auto random) {
      using Model = Cluster<decltype(space), decltype(layout), decltype(random)>;
      Model model(space, at_point(base, point), start_at(point));
      if (point["mass_loss"] > 0) model.evolve_with(SteadyMassLoss{point["mass_loss"]});
      if (const auto tracks = tracks_at(point)) model.evolve_with(*tracks);
      return AnyModel(RecordedCluster<Model>(std::move(model), snapshot_every, snapshot_at));
    });
  });
  return plan;
}

/// Runs of format 1 accepted an input that was out of equilibrium, so resuming one must too.
void migrate(Flags& flags) {
  if (flags.given("input")) flags.suggest("nonequilibrium", "allow");
}

}  // namespace

int main(int argc, char** argv) {
  const Driver cluster{
      .name = "ergodyn-cluster",
      .about =
          "a star cluster, by Henon's Monte Carlo method. Units are Henon's, G = M = 1 and E = "
          "-1/4,\nbut time is in initial half-mass relaxation times. --virial-radius adds physical "
          "units.",
      .examples =
          "  ergodyn-cluster --stars 1e4 --until collapse --plot\n"
          "  ergodyn-cluster --model king --w0 6 --imf kroupa --binaries 0.1 --until 2 --plot\n"
          "  ergodyn-cluster --model king --w0 5 --stars 2e4 --imf kroupa --virial-radius 2 "
          "--metallicity 0.002 --until 1Gyr --plot\n"
          "  ergodyn-cluster --input cosmic.hdf5 --steps 1000 --snapshot-every 100\n",
      .flags = cluster_flags(),
      .plan = cluster_plan,
      .migrate = migrate};
  return driver::main(cluster, argc, argv);
}

// ergodyn-cluster
#include <ergodyn/models/cluster/files.hpp>

#include "case.hpp"

namespace ergodyn::driver {
namespace {

const std::vector<std::string> drawn_flags{"model",    "w0",         "stars",    "imf",
                                           "min-mass", "max-mass",   "binaries", "softest",
                                           "hardest",  "star-radius"};

std::vector<Flag> cluster_flags() {
  return {
      {"model", "plummer|king", "plummer", "the start, in virial equilibrium", {"input"}},
      {"w0", "VALUES", "6", "the depth of King's potential"},
      {"stars", "VALUES", "5000", "a binary counts as one", {"input"}},
      {"imf", "equal|salpeter|kroupa", "equal", "the mass function"},
      {"min-mass", "X", "0.1", "of it, in solar masses"},
      {"max-mass", "X", "100", "likewise"},
      {"binaries", "VALUES", "0", "their fraction, from 0 to 1"},
      {"softest", "X", "3", "of their binding energies, in kT"},
      {"hardest", "X", "400", "likewise"},
      {"star-radius", "VALUES", "0",
       "of a star of the mean mass, for collisions; the Sun's is 2.3e-8 of a parsec"},
      {"input", "FILE", "",
       "the start: COSMIC's HDF5, a snapshot, or a table of m, r, vr, vt or of m, x, y, z, vx, vy, "
       "vz",
       drawn_flags},
      {"units", "nbody|astro", "nbody",
       "of such a table: any with G = 1, or solar masses, parsecs and km/s"},
      {"nonequilibrium", "refuse|allow", "refuse", "an input whose virial ratio is far from 0.5"},
      {"unbound", "refuse|escape", "refuse", "stars of it that are not bound"},
      {"until",
       "TIME",
       "",
       "collapse, or the first step past so many initial half-mass relaxation times; without this "
       "or --steps, collapse",
       {"steps"}},
      {"steps", "N", "", "with --until, whichever comes first", {"until"}},
      {"tidal-radius", "X", "", "at the start, or none; by default King's, the file's, or none"},
      {"mass-loss", "VALUES", "0",
       "a simple stellar evolution: the share that each star loses in a relaxation time"},
      {"relaxation", "on|off", "on", "by weak encounters"},
      {"encounters", "on|off", "on", "strong ones of binaries, and collisions"},
      {"formation", "on|off", "on", "of binaries from three stars"},
      {"gamma", "X", "", "in ln(gamma N); by default 0.1 for equal masses, and 0.01 for others"},
      {"deflection", "VALUES", concat(ClusterParameters{}.deflection),
       "in a step, in radians, where relaxation is quickest"},
      {"neighbours", "N", "20", "on each side, in a local average"},
      {"encounter-steps", "N", "",
       "that an encounter takes in a step; by default 4000, or fewer on a GPU"},
      {"snapshot-every", "N", "0",
       "steps between snapshots of all the stars; then the last step has one too"},
      {"random", "philox|lfsr113", "philox", "the generator"},
      {"layout", "soa|aos", "soa", "of the stars in memory; it changes no bit"}};
}

/// Refuses a flag that would do nothing.
void require_effect(const Flags& flags) {
  const auto needs = [&](bool condition, const char* what, const std::vector<std::string>& names) {
    for (const std::string& name : names)
      require(condition || !flags.given(name), "--", name, " needs ", what);
  };
  needs(!flags.given("input"), "a start that is drawn, not --input", drawn_flags);
  needs(flags.given("input"), "--input", {"unbound", "units", "nonequilibrium"});
  needs(flags.text("model") == "king", "--model king", {"w0"});
  needs(flags.text("imf") != "equal", "--imf salpeter or kroupa", {"min-mass", "max-mass"});
  needs(flags.given("binaries"), "--binaries", {"softest", "hardest"});
}

ClusterStart start_in(const Flags& flags, const Context& context) {
  const std::string& path = flags.text("input");
  StarList list =
      read_stars(path, flags.text("units") == "astro" ? StarUnits::astro : StarUnits::nbody);
  list.may_be_out_of_equilibrium |= flags.text("nonequilibrium") == "allow";
  list.unbound_may_escape |= flags.text("unbound") == "escape";
  try {
    list.validate();
    const double mass = list.mass();
    const double energy = list.energy();
    // A sample's energy has noise, and some codes count each shell's pull on itself.
    if (std::abs(mass - 1) > 0.01 ||
        std::abs(4 * energy + 1) > 0.05 + 2 / std::sqrt(list.objects.size())) {
      context.note(concat(
          "the input has the mass ", rounded(mass, 5), " and the energy ", rounded(energy, 5),
          "; all is now in the units that make them 1 and -1/4, where a length of 1 is ",
          rounded(-mass * mass / (4 * energy), 5), " of the input's"));
      list.to_henon_units();
    }
    return ClusterStart(std::move(list));
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

ClusterParameters parameters_of(const Flags& flags, const Context& context) {
  require_within<Index>("neighbours", flags.count("neighbours"), 3, 1000);
  ClusterParameters given{.seed = context.seed,
                          .relaxation = flags.text("relaxation") == "on",
                          .encounters = flags.text("encounters") == "on",
                          .formation = flags.text("formation") == "on",
                          .gamma = flags.number_if_given("gamma"),
                          .neighbours = static_cast<int>(flags.count("neighbours")),
                          .log_events = true};
  if (flags.given("tidal-radius"))
    given.tidal_radius =
        lower_case(flags.text("tidal-radius")) == "none" ? HUGE_VAL : flags.number("tidal-radius");
  if (flags.given("encounter-steps")) given.encounter_steps = flags.count("encounter-steps");
  given.until.collapse =
      flags.given("until") ? lower_case(flags.text("until")) == "collapse" : !flags.given("steps");
  if (flags.given("until") && !given.until.collapse) {
    given.until.time = parse_number(flags.text("until"));
    require(given.until.time.has_value(), "until is '", flags.text("until"),
            "'; it takes collapse, or a time");
  }
  require(given.relaxation || !given.until.collapse || flags.given("steps"),
          "without relaxation a core does not collapse; give --steps or --until TIME");
  return given;
}

void migrate(Flags& flags) {
  if (flags.given("input")) flags.suggest("nonequilibrium", "allow");
}

Plan cluster_plan(const Flags& flags, const Context& context) {
  require(context.ranks.size() == 1, "a cluster runs on one rank");
  require_effect(flags);
  const ClusterParameters common = parameters_of(flags, context);
  const std::optional<ClusterStart> input =
      flags.given("input") ? std::optional(start_in(flags, context)) : std::nullopt;
  Plan plan{flags.given("steps") ? flags.count("steps") : endless, 0};
  const auto add_axis = [&](std::string name, bool whole = false) {
    const std::string& text = flags.text(name);
    std::replace(name.begin(), name.end(), '-', '_');
    plan.axes.push_back(ScanAxis::parse(name, text, whole));
  };
  if (!input) {
    add_axis("stars", true);
    for (const char* name : {"binaries", "star-radius"}) add_axis(name);
    if (flags.text("model") == "king") add_axis("w0");
  }
  for (const char* name : {"deflection", "mass-loss"}) add_axis(name);

  const auto case_at = [flags, common, input](const ScanPoint& point) {
    const auto drawn = [&] {
      const Population population{whole_number("stars", point["stars"]),
                                  choice<Imf>(Population::imf_names, flags.text("imf")),
                                  flags.number("min-mass"),
                                  flags.number("max-mass"),
                                  point["binaries"],
                                  flags.number("softest"),
                                  flags.number("hardest"),
                                  point["star_radius"]};
      return flags.text("model") == "king" ? ClusterStart(King(point["w0"]), population)
                                           : ClusterStart(Plummer{}, population);
    };
    ClusterCase run{common,
                    input ? *input : drawn(),
                    point["mass_loss"],
                    flags.count("snapshot-every"),
                    flags.text("layout"),
                    flags.text("random")};
    run.parameters.deflection = point["deflection"];
    require_within("mass-loss", run.mass_loss, 0, 1);
    return run;
  };
  plan.check = [case_at, context](const ScanPoint& point) {
    const ClusterCase run = case_at(point);
    Forecast forecast = check_on<ClusterOn>(context.backend, run);
    forecast.description.constants = {{"objects", run.start.objects()},
                                      {"binaries", run.start.binaries()}};
    return forecast;
  };
  plan.models = ScanModels::one_by_one([case_at, context](const ScanPoint& point) {
    return make_on<ClusterOn>(context.backend, case_at(point));
  });
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-cluster",
       "a star cluster, by Henon's Monte Carlo method. Units are Henon's, G = M = 1 and E = "
       "-1/4,\nbut time is in initial half-mass relaxation times.",
       "  ergodyn-cluster --stars 1e4 --until collapse --plot\n"
       "  ergodyn-cluster --model king --w0 6 --imf kroupa --binaries 0.1 --until 2 --plot\n"
       "  ergodyn-cluster --input cosmic.hdf5 --steps 1000 --snapshot-every 100\n",
       driver::cluster_flags(), driver::cluster_plan, driver::migrate},
      argc, argv);
}

// Whole clusters with physical units and stellar evolution: mass loss, kicks, mergers, the light in
// projection, the accounts of energy and of stars, and reproducibility.
#include <ergodyn/cluster.hpp>

#include "../support/cluster.hpp"
#include "../support/folder.hpp"
#include "../support/run.hpp"

using namespace ergodyn;

namespace {

using Model = TestCluster;

/// Every star shines like the Sun for 100 Myr, and is then a neutron star of half its mass.
struct ShortLives {
  double kick;  // km/s

  KOKKOS_FUNCTION static double lifetime(double /*initial_mass*/) { return 100; }

  KOKKOS_FUNCTION StellarState operator()(double initial_mass, double age) const {
    if (age >= 100)
      return {.type = StellarType::neutron_star, .mass = initial_mass / 2, .kick = kick};
    return {.mass = initial_mass, .radius = 1, .luminosity = 1, .next_age = 100};
  }
};

/// Point masses that lose 0.1% of their mass every Myr, in smaller parts than a cluster's step
/// takes.
struct SlowWind {
  KOKKOS_FUNCTION static double lifetime(double /*initial_mass*/) { return 1e9; }

  KOKKOS_FUNCTION StellarState operator()(double initial_mass, double age) const {
    return {.mass = initial_mass * ::exp(-age / 1000), .next_age = age + 0.2};
  }
};

struct NoNextAge : SlowWind {
  KOKKOS_FUNCTION StellarState operator()(double initial_mass, double age) const {
    return {.mass = initial_mass, .next_age = age < 1e-3 ? 1e-3 : age};
  }
};

const ClusterParameters frozen{
    .relaxation = false, .encounters = false, .formation = false, .log_events = true};

/// So dense that it has every kind of event within a few hundred steps.
const Population dense{
    .objects = 2000, .imf = Imf::kroupa, .min_mass = 1, .binaries = 0.3, .virial_radius = 0.3};

double observed(Model& model, const std::string& name) {
  for (const Observable& observable : model.observe()) {
    if (observable.name == name) return observable.values[0];
  }
  return NAN;
}

/// The chance that |v + k| < limit, if each component of k is normal with the deviation 1.
double chance_below(double v, double limit) {
  const auto normal = [](double x) { return std::exp(-x * x / 2) / std::sqrt(2 * math::pi); };
  return (std::erf((limit - v) / std::sqrt(2.0)) + std::erf((limit + v) / std::sqrt(2.0))) / 2 -
         (normal(limit - v) - normal(limit + v)) / v;
}

}  // namespace

TEST_CASE("physical units convert the results, and change no bit of the run", "[cluster]") {
  Model plain({}, {}, {Plummer{}, {10000}});
  Model model({}, {}, {Plummer{}, {.objects = 10000, .virial_radius = 2}});
  plain.advance(3);
  model.advance(3);
  CHECK(state_hash(plain) == state_hash(model));
  CHECK(!plain.units());
  // 1 pc and one solar mass have the unit of time 14.91 Myr.
  CHECK(relative_error(model.time_myr(),
                       model.time() * model.relaxation_time() * 14.91 * std::sqrt(8 / 1e4)) < 1e-3);
  CHECK(relative_error(observed(model, "mass_msun"), 1e4 * model.measure().mass) < 1e-12);
  CHECK(observed(model, "core_radius_pc") == 2 * model.measure().core_radius);

  // At the tidal radius, G M / r³ = 2 V²/R².
  Model orbiting({}, {.galactic_radius = 8}, {King(5), {.objects = 1000, .virial_radius = 2}});
  CHECK(relative_error(4.300917e-3 * 1000 / std::pow(observed(orbiting, "tidal_radius_pc"), 3),
                       2 * 220. * 220 / 64e6) < 1e-12);

  CHECK_ERROR(InputError, "physical units", Model({}, {.galactic_radius = 8}, {Plummer{}, {100}}));
  CHECK_ERROR(InputError, "physical units",
              Model({}, {.until = {.time_myr = 1}}, {Plummer{}, {100}}));
  CHECK_ERROR(InputError, "physical units",
              Model({}, {}, {Plummer{}, {100}}).evolve_with(SlowWind{}));
  CHECK_ERROR(InputError, "before the first step", model.evolve_with(SlowWind{}));
  orbiting.evolve_with(NoNextAge{});
  CHECK_ERROR(RunError, "at step 1 the evolution gave star", orbiting.advance(1));
}

TEST_CASE("the first black holes form within 10 Myr, and no white dwarf", "[cluster]") {
  Model model({}, {.until = {.time_myr = 10}, .galactic_radius = 8},
              {King(5), {.objects = 8000, .imf = Imf::kroupa, .virial_radius = 2}});
  model.evolve_with(fitted_tracks(0.002));
  while (!model.ended_at()) model.advance(100);
  const StellarCensus census = model.census();
  CHECK(census.black_holes > 0);
  CHECK(census.white_dwarfs == 0);
}

TEST_CASE("a galactic tide removes the stars above Giersz, Heggie and Hurley's energy",
          "[cluster]") {
  constexpr double count = 20000;
  ClusterParameters parameters = frozen;
  parameters.galactic_radius = 1;
  const ClusterStart start{Plummer{}, {.objects = 20000, .virial_radius = 4}};
  Model model({}, parameters, start);
  const StarList before = model.stars();
  const std::vector<double> phi = before.potentials();
  const double limit =
      -(1.5 - 3 * std::pow(std::log(0.1 * count) / count, 0.25)) / before.tidal_radius.value_or(0);
  Index expected = 0;
  for (std::size_t i = 0; i < phi.size(); ++i)
    expected += before.objects[i].specific_kinetic_energy() + phi[i] < limit ? 1 : 0;
  model.advance(1);
  CHECK(model.measure().objects == expected);
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);

  parameters.escape = TidalEscape::apocentre;
  Model lenient({}, parameters, start);
  lenient.advance(1);
  CHECK(lenient.measure().objects > expected);
}

TEST_CASE("slow winds widen a cluster and its binaries as 1/M, and the step follows them",
          "[cluster][long]") {
  ClusterParameters parameters = frozen;
  parameters.until.time_myr = 1000 * std::log(2.0);
  Model model({}, parameters,
              {Plummer{}, {.objects = 4000, .binaries = 0.1, .hardest = 10, .virial_radius = 2}});
  model.evolve_with(SlowWind{});
  const ClusterMeasurement first = model.measure();
  double max_loss = 0;
  for (double mass = 1; !model.ended_at();) {
    model.advance(1);
    max_loss =
        std::max(max_loss, 1 - model.measure().mass / std::exchange(mass, model.measure().mass));
  }
  CHECK(max_loss < 2.1e-3);  // twice the aim
  const ClusterMeasurement last = model.measure();
  CHECK(std::abs(last.mass - 0.5) < 0.002);
  // A homologous expansion with r ∝ 1/M makes all energies go as M³. The bounds on the cluster are
  // three times the noise of its sample, 1/√N.
  const double cube = std::pow(last.mass, 3);
  CHECK(relative_error(last.half_mass_radius() * last.mass, first.half_mass_radius()) < 0.05);
  CHECK(relative_error(last.kinetic_energy + last.potential_energy, -cube / 4) < 0.05);
  CHECK(relative_error(last.internal_energy, first.internal_energy * cube) < 1e-3);
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
}

TEST_CASE("the step foresees the sudden mass loss of stars of equal mass", "[cluster]") {
  ClusterParameters parameters = frozen;
  parameters.until.time_myr = 13000;
  Model model({}, parameters, {Plummer{}, {.objects = 300, .virial_radius = 30}});
  model.evolve_with(fitted_tracks(0.02));
  double max_loss = 0;
  for (double mass = 1; !model.ended_at();) {
    model.advance(1);
    const double now = 1 - observed(model, "evolution_mass_msun") / 300;
    max_loss = std::max(max_loss, 1 - now / std::exchange(mass, now));
  }
  CHECK(model.census().white_dwarfs == model.measure().objects);
  CHECK(max_loss < 0.03);  // two of the tracks' updates of 1%, and the rest of the one before
}

TEST_CASE("natal kicks are Maxwellian, and the right share of the remnants stays bound",
          "[cluster]") {
  constexpr double count = 40000;
  constexpr double sigma = 8;
  ClusterParameters parameters = frozen;
  parameters.dt = 1e4;  // one step passes all the supernovae
  Model model({}, parameters, {Plummer{}, {.objects = 40000, .virial_radius = 1}});
  model.evolve_with(ShortLives{sigma});
  const StarList before = model.stars();
  const std::vector<double> phi = before.potentials();
  const double unit = before.units.value_or(ClusterUnits{}).speed() / sigma;
  double expected = 0;
  for (std::size_t i = 0; i < phi.size(); ++i)
    expected += chance_below(unit * std::sqrt(2 * before.objects[i].specific_kinetic_energy()),
                             unit * std::sqrt(-2 * phi[i]));
  model.advance(1);

  std::vector<double> kicks;
  for (const ClusterEvent& event : model.take_events()) {
    if (event.kind == ClusterEvent::supernova) kicks.push_back(event.stellar.kick / sigma);
  }
  REQUIRE(kicks.size() == 40000);
  std::sort(kicks.begin(), kicks.end());
  double distance = 0;
  for (std::size_t k = 0; k < kicks.size(); ++k)
    distance =
        std::max(distance, std::abs(chance_below(1e-4, kicks[k]) - static_cast<double>(k) / count));
  CHECK(distance < 1.95 / std::sqrt(count));  // Kolmogorov and Smirnov's test, at 0.1%
  CHECK((expected > 0.2 * count && expected < 0.8 * count));
  CHECK(std::abs(static_cast<double>(model.census().neutron_stars) - expected) <
        4 * std::sqrt(count / 4));
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
}

TEST_CASE("black holes merge on time, inside the cluster and after they have escaped",
          "[cluster]") {
  StarList list = Model({}, {}, {Plummer{}, {.objects = 1000, .virial_radius = 1}}).stars();
  const ClusterUnits units = list.units.value_or(ClusterUnits{});
  for (const Index k : {500, 501}) {
    ClusterObject& object = list.objects[to_size(k)];
    object.system = {{5 / units.mass, 0, object.system.first.id},
                     {5 / units.mass, 0, 1000 + k},
                     3 / units.solar_radii(),
                     0};
    object.lives[0] = object.lives[1] =
        StarLife{.type = StellarType::black_hole, .initial_mass = 20};
  }
  list.objects[501].radial_velocity = 2;
  ClusterParameters parameters = frozen;
  parameters.dt = 10;
  parameters.until.time_myr = 60;
  Model model({}, parameters, ClusterStart(list));
  model.evolve_with(ShortLives{0});
  CHECK(model.census().black_holes == 4);
  model.advance(100);
  CHECK(model.census().black_holes == 1);
  CHECK(observed(model, "black_hole_mergers") == 1);
  CHECK(observed(model, "escaped_black_hole_mergers") == 1);
  std::vector<ClusterEvent> mergers = model.take_events();
  std::erase_if(mergers,
                [](const ClusterEvent& event) { return event.kind != ClusterEvent::merger; });
  REQUIRE(mergers.size() == 2);
  // Peters's time is 150.2 Myr times a⁴/(m₁ m₂ M) in solar units.
  for (const ClusterEvent& event : mergers)
    CHECK(relative_error(event.stellar.time, 150.2 * 81 / 250) < 1e-3);
  CHECK(std::abs(model.energy() / list.energy() - 1) < 1e-6);
}

TEST_CASE("the projected light of a Plummer model has its exact profiles", "[cluster]") {
  constexpr double count = 100000;
  constexpr double a = 2 * 3 * math::pi / 16;  // the scale radius, in parsecs
  Model model({}, {}, {Plummer{}, {.objects = 100000, .virial_radius = 2}});
  model.evolve_with(ShortLives{0});
  CHECK(model.census().luminosity == count);
  CHECK(relative_error(model.census().half_light_radius, a) < 0.01);
  const std::vector<Field> fields = model.fields();
  REQUIRE(fields.size() == 3);
  // From 0.1 to 4 pc. The bounds allow for the noise of the sample, which is 1% in these bins.
  for (std::size_t bin = 24; bin < 40; ++bin) {
    const double r = std::pow(10, fields[1].axes[0].low + 0.1 * (static_cast<double>(bin) + 0.5));
    CHECK(relative_error(fields[1].values[bin],
                         count * a * a / math::pi / std::pow(a * a + r * r, 2)) < 0.04);
    CHECK(
        relative_error(fields[2].values[bin], std::sqrt(3 * math::pi / 64 * ClusterUnits::gravity *
                                                        count / std::hypot(a, r))) < 0.02);
  }
}

TEST_CASE("an evolving cluster accounts for every star and all its energy", "[cluster][long]") {
  const StellarTracks tracks = fitted_tracks(0.002);
  const auto on_host = tracks.on(Oracle{});
  Model model({}, {.encounter_steps = 1000, .log_events = true, .until = {.time_myr = 30}},
              {Plummer{}, dense});
  model.evolve_with(tracks);
  const double first_energy = energy_of_stars(model);
  double scale = 0;  // the energies that have been booked, whose rounding limits the sum
  int steps_off = 0;
  while (!model.ended_at()) {
    model.advance(10);
    const double lost = observed(model, "evolution_energy");
    scale = std::max(scale, std::abs(lost));
    steps_off += std::abs(4 * (energy_of_stars(model) + lost - first_energy)) < 0.01 ? 0 : 10;
  }
  CHECK(steps_off < model.step() / 2);  // as for heavy stars without evolution
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9 * std::max(1.0, scale));

  // Each star is in the cluster, or has left it, merged into another, or exploded entirely.
  std::vector<int> seen(2600);
  std::vector<bool> changed(2600);
  std::array<int, stellar_outcome_names.size()> outcomes{};
  double time = 0;
  for (const ClusterEvent& event : model.take_events()) {
    CHECK(event.time >= std::exchange(time, event.time) * (1 - 1e-12));
    for (const Index star : event.stars.values) {
      if (star >= 0 && event.kind == ClusterEvent::escape) ++seen[to_size(star)];
    }
    if (!event.is_stellar() || event.stellar.escaped) continue;
    ++outcomes[static_cast<std::size_t>(event.stellar.outcome)];
    changed[to_size(event.stars[0])] =
        changed[to_size(event.stars[0])] || event.kind != ClusterEvent::supernova;
    if (event.kind == ClusterEvent::merger) ++seen[to_size(event.stars[1])];
    if (event.stellar.types[2] == StellarType::no_remnant) ++seen[to_size(event.stars[0])];
  }
  for (const StellarOutcome outcome : {StellarOutcome::single, StellarOutcome::disrupted,
                                       StellarOutcome::collision, StellarOutcome::contact})
    CHECK(outcomes[static_cast<std::size_t>(outcome)] > 0);

  // A star that has neither merged nor been stripped is on its track, unless it is in an encounter.
  const StarList left = model.stars();
  const ClusterUnits units = left.units.value_or(ClusterUnits{});
  Index off_track = 0;
  for (const ClusterObject& object : left.objects) {
    for (int k = 0; k < (object.system.is_binary() ? 2 : 1); ++k) {
      const Star& star = k == 0 ? object.system.first : object.system.second;
      ++seen[to_size(star.id)];
      if (is_remnant(object.lives[k].type)) CHECK(star.radius * units.solar_radii() < 0.05);
      const StellarState state = on_host(object.lives[k].initial_mass, model.time_myr());
      const bool on_track = state.type == object.lives[k].type &&
                            relative_error(star.mass * units.mass, state.mass) < 0.011;
      off_track += on_track || changed[to_size(star.id)] ? 0 : 1;
    }
  }
  CHECK(std::count(seen.begin(), seen.end(), 1) == 2600);
  CHECK(off_track <= 4 * (std::ssize(left.objects) - std::ssize(model.ids())));
}

TEST_CASE("a long encounter does not delay a supernova", "[cluster]") {
  Model model({}, {.encounter_steps = 1, .log_events = true, .until = {.time_myr = 100}},
              {Plummer{}, {.objects = 1000, .binaries = 0.5, .hardest = 10, .virial_radius = 1}});
  model.evolve_with(ShortLives{0});
  while (model.time_myr() < 98) model.advance(1);
  REQUIRE(model.measure().objects > std::ssize(model.ids()));  // encounters are in progress
  model.advance(1000);
  CHECK(model.census().luminosity == 0);
  for (const ClusterEvent& event : model.take_events()) {
    if (event.kind == ClusterEvent::supernova)
      CHECK(relative_error(event.stellar.time, 100) < 1e-12);
  }
}

TEST_CASE("an evolving cluster's bits do not depend on the threads, the layout or a resume",
          "[cluster][bits]") {
  const StellarTracks tracks = fitted_tracks(0.002);
  Population stars = dense;
  stars.objects = 1000;
  stars.virial_radius = 1;
  const ClusterParameters parameters{.encounter_steps = 100, .until = {.time_myr = 12}};
  Model whole({}, parameters, {King(5), stars});
  whole.evolve_with(tracks);
  whole.advance(100000);
  REQUIRE(observed(whole, "supernovae") > 0);
  const TemporaryFolder folder;
  for (const Index steps : {Index{7}, whole.step() - 30, whole.step() - 29, endless}) {
    Cluster<std::conditional_t<is_cpu<Fastest>, Oracle, Fastest>, Layout<AoS>, Random<Philox>> leg(
        {}, parameters, {King(5), stars});
    leg.evolve_with(tracks);
    const Report report = run_model(leg, {.steps = steps,
                                          .measure_every = 50,
                                          .out = folder / "run",
                                          .if_exists = IfExists::resume});
    CHECK((report.state_hash == state_hash(whole)) == (steps == endless));
  }
}

TEST_CASE("a cluster's integrator of encounters agrees with the few-body engine", "[cluster]") {
  using detail::cluster::ActiveEncounter;
  constexpr int count = 300;
  constexpr Index steps = 48;  // too few for chaos to magnify the rounding much
  const EncounterAccuracy accuracy = ClusterParameters{}.accuracy;
  std::vector<ActiveEncounter> start(count);
  std::vector<int> slots(count);
  for (int k = 0; k < count; ++k) {
    Draws<> draws(random_key(4), k);
    const auto star = [&](Index id) {
      return Star{0.3 + draws.uniform(), k % 3 == 0 ? 0.05 : 0, id};
    };
    const StarSystem a{star(0), star(1), 1, 0.8 * draws.uniform()};
    const StarSystem b = k % 2 == 0 ? StarSystem{star(2)} : StarSystem{star(2), star(3), 0.5, 0.5};
    Encounter& encounter = start[to_size(k)].encounter =
        approach(a, b, {0.5, 0.2, -0.3}, 3 * draws.uniform(), draws);
    encounter.advance(accuracy, k);
    slots[to_size(k)] = k;
  }
  const Fastest space;
  const auto encounters = to_buffer(space, "encounters", start);
  const auto list = to_buffer(space, "slots", slots);
  detail::cluster::EncounterIntegrator<Fastest> integrator(space, steps);
  integrator.advance_now(encounters.data(), count, accuracy);
  integrator.advance_in_background(encounters.data(), count, list.data(), count, accuracy);
  const Encounter* const advanced = integrator.advanced_in_background();
  int agree = 0;
  for (int k = 0; k < count; ++k) {
    const Encounter found =
        detail::fetch(space, advanced != nullptr ? advanced + k : &encounters.data()[k].encounter);
    Encounter& expected = start[to_size(k)].encounter;
    expected.advance(accuracy, steps);
    // A GPU chooses its steps in single precision, so the two end at slightly different times.
    const Vector3 error =
        difference(difference(found.bodies[1].position, found.bodies[0].position),
                   difference(expected.bodies[1].position, expected.bodies[0].position));
    agree += found.steps == expected.steps && found.count == expected.count && squared(error) < 1e-6
                 ? 1
                 : 0;
    // An excursion to 10⁹ binary radii, which one of these makes, leaves too few digits to compare.
    if (expected.time > 1e12) continue;
    CHECK(std::abs(found.current_energy() + found.dissipated_energy - expected.current_energy() -
                   expected.dissipated_energy) < 1e-3);
  }
  CHECK(agree > 0.97 * count);  // rounding can turn a step's acceptance
}

// The events of a star cluster (collisions, new binaries, encounters and escapes) against their
// analytic rates; bad and extreme inputs; and reproducibility across threads, layouts and resumes.
#include <ergodyn/cluster.hpp>
#include <ergodyn/models/cluster/files.hpp>

#include "../support/cluster.hpp"
#include "../support/folder.hpp"
#include "../support/listener.hpp"
#include "../support/run.hpp"

using namespace ergodyn;

namespace {

using Model = TestCluster;

/// A population that has every kind of event within a few steps.
const Population busy{
    .objects = 3000, .imf = Imf::kroupa, .max_mass = 10, .binaries = 0.3, .star_radius = 1e-5};

double count_of(const std::vector<ClusterEvent>& all, ClusterEvent::Kind kind) {
  return static_cast<double>(std::count_if(
      all.begin(), all.end(), [&](const ClusterEvent& one) { return one.kind == kind; }));
}

/// The integral of `rate(n, σ)` over the volume of a Plummer model of that many stars.
template <class Rate>
double over_plummer(double stars, const Rate& rate) {
  const double a = 3 * math::pi / 16;
  double sum = 0;
  for (int k = 0; k < 20000; ++k) {
    const double r = (k + 0.5) * 1e-3;
    const double s = std::hypot(r, a);
    sum += 4e-3 * math::pi * r * r *
           rate(stars * 3 * a * a / (4 * math::pi * std::pow(s, 5)), std::sqrt(1 / (6 * s)));
  }
  return sum;
}

/// Stars of equal mass. `place(m)` gives r, vr and vt of the star at the enclosed mass m.
template <class Place>
StarList list_of(Index count, const Place& place) {
  StarList list;
  for (Index k = 0; k < count; ++k) {
    const Vector3 at = place(static_cast<double>(k + 1) / static_cast<double>(count));
    list.objects.push_back({{{1 / static_cast<double>(count), 0, k}}, at[0], at[1], at[2]});
  }
  return list;
}

}  // namespace

TEST_CASE("stars collide at the rate n σ v, with and without focusing", "[cluster][long]") {
  const double stars = 100000;
  for (const double radius : {1e-3, 1e-6}) {
    // Binney and Tremaine, "Galactic Dynamics", for a Maxwellian; Plummer's differs by a percent or
    // two.
    const double rate = over_plummer(stars, [&](double n, double sigma) {
      return 2 * std::sqrt(math::pi) * n * n *
             (sigma * 4 * radius * radius + 2 * radius / (stars * sigma));
    });
    const double dt = 100 / rate;
    double found = 0;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      Model model(
          {}, {.seed = seed, .relaxation = false, .formation = false, .dt = dt, .log_events = true},
          {Plummer{}, {.objects = 100000, .star_radius = radius}});
      model.advance(5);
      const std::vector<ClusterEvent> all = model.take_events();
      found += count_of(all, ClusterEvent::collision);
      CHECK(static_cast<double>(model.measure().objects) ==
            stars - static_cast<double>(all.size()));
      CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
      CHECK(energy_error(model) < max_energy_error);
    }
    CHECK(std::abs(found / 4000 - 1) < 0.03 + 3 / std::sqrt(4000));
  }
}

TEST_CASE("binaries form at Goodman and Hut's rate", "[cluster][long]") {
  const double rate = over_plummer(
      100000, [](double n, double sigma) { return 0.75e-25 * n * n * n / std::pow(sigma, 9); });
  double found = 0;
  // Each model takes one step, since new binaries use up single stars and lower the rate.
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Model model({}, {.seed = seed, .relaxation = false, .dt = 50 / rate, .log_events = true},
                {Plummer{}, {100000}});
    model.advance(1);
    found += count_of(model.take_events(), ClusterEvent::formation);
    CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
    CHECK(energy_error(model) < max_energy_error);
  }
  CHECK(std::abs(found / 800 - 1) < 0.05 + 3 / std::sqrt(800));
}

TEST_CASE("binaries that form take a cluster past its collapse, and it expands",
          "[cluster][long]") {
  Model model({}, {.until = {.time = 45}}, {Plummer{}, {1000}});
  model.advance(20000);
  REQUIRE(model.ended_at());
  CHECK(model.measure().half_mass_radius() > 1.5);
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
}

TEST_CASE("every star and all the energy are accounted for, however long encounters wait",
          "[cluster][long]") {
  for (const Index steps : {40, 100000}) {
    Model model({}, {.encounter_steps = steps, .log_events = true}, {King(6), busy});
    const double first_energy = energy_of_stars(model);
    // A few heavy stars can put the stars' energy off by a tenth, but that must not last.
    int steps_owing = 0;
    int steps_off = 0;
    for (int k = 0; k < 150; ++k) {
      model.advance(1);
      steps_owing += std::abs(4 * model.measure().owed_energy) < 0.01 ? 0 : 1;
      steps_off += std::abs(4 * (energy_of_stars(model) - first_energy)) < 0.01 ? 0 : 1;
    }
    CHECK(steps_owing < 75);
    CHECK(steps_off < 75);
    const std::vector<ClusterEvent> all = model.take_events();
    for (const auto kind : {ClusterEvent::collision, ClusterEvent::binary_single,
                            ClusterEvent::binary_binary, ClusterEvent::escape})
      CHECK(count_of(all, kind) > 0);
    std::vector<int> seen(3900);
    std::vector<bool> merged(3900);
    for (const ClusterEvent& event : all) {
      for (const Index star : event.stars.values) {
        if (star >= 0 && event.kind == ClusterEvent::escape) ++seen[to_size(star)];
        if (star >= 0 && event.outcome == EncounterOutcome::merger) merged[to_size(star)] = true;
      }
    }
    const StarList left = model.stars();
    for (const ClusterObject& object : left.objects) {
      ++seen[to_size(object.system.first.id)];
      if (object.system.is_binary()) ++seen[to_size(object.system.second.id)];
    }
    int wrong = 0;
    for (std::size_t k = 0; k < seen.size(); ++k)
      wrong += seen[k] > 1 || (seen[k] == 0 && !merged[k]) ? 1 : 0;
    CHECK(wrong == 0);
    const ClusterMeasurement now = model.measure();
    CHECK(now.objects == std::ssize(left.objects));
    CHECK(std::abs(4 * model.energy() + 1) < 1e-9);

    CHECK(left.objects.back().radius < King(6).tidal_radius() * std::cbrt(1.01 * now.mass));
  }
}

TEST_CASE("radial and circular orbits, equal radii, rest and degenerate binaries stop no run",
          "[cluster][long]") {
  StarList degenerate = list_of(500, [](double m) { return Vector3{m, 0.3, 0.3}; });
  const Array<double, 2> orbits[] = {{0, 0},       {1e-3, 1}, {-1, 0.5},        {NAN, 0},
                                     {1e-30, 0.5}, {1e6, 0},  {1e-3, 1 - 1e-15}};
  for (int k = 0; k < 7; ++k)
    degenerate.objects[to_size(k)].system = {
        {1e-3, 0, k}, {1e-3, 0, 500 + k}, orbits[k][0], orbits[k][1]};
  degenerate.may_be_out_of_equilibrium = true;
  CHECK(ClusterStart(degenerate).merged_binaries() == 5);
  for (StarList list :
       {degenerate,
        list_of(500,
                [](double m) {
                  return Vector3{m, 0.5, 0};
                }),
        list_of(500,
                [](double m) {
                  return Vector3{std::cbrt(m), 0, std::sqrt((m - 0.001) / std::cbrt(m))};
                }),
        list_of(500,
                [](double) {
                  return Vector3{1, 0.3, 0.6};
                }),
        list_of(500,
                [](double m) {
                  return Vector3{m - 0.002, 0, 0};
                }),
        list_of(2, [](double) {
          return Vector3{1, 0, 0.1};
        })}) {
    list.may_be_out_of_equilibrium = true;
    for (const bool relaxation : {true, false}) {
      Model model({}, {.relaxation = relaxation}, ClusterStart(list));
      const double energy = model.energy();
      model.advance(50);
      CHECK((model.step() == 50 || list.objects.size() == 2));
      CHECK(model.time() > 1e-3);
      CHECK((std::abs(model.energy() / energy - 1) < 1e-6));
    }
  }
}

TEST_CASE("an invalid cluster is refused, and the message names the star", "[cluster]") {
  const auto start = [](const auto& change) {
    StarList list = list_of(50, [](double m) { return Vector3{m, 0.3, 0.3}; });
    change(list.objects[17]);
    return ClusterStart(list);
  };
  CHECK_ERROR(InputError, "star 17 has the mass -1",
              start([](ClusterObject& one) { one.system.first.mass = -1; }));
  CHECK_ERROR(InputError, "star 99 has the mass -1", start([](ClusterObject& one) {
                one.system.second = {-1, 0, 99};
              }));
  CHECK_ERROR(InputError, "star 17 is unbound",
              start([](ClusterObject& one) { one.radial_velocity = 3; }));
  CHECK_ERROR(InputError, "fastest, star 17",
              start([](ClusterObject& one) { one.radial_velocity = 30; }));
  CHECK_ERROR(InputError, "star 17 is at", start([](ClusterObject& one) { one.radius = NAN; }));
  CHECK_ERROR(InputError, "the id 3", start([](ClusterObject& one) { one.system.first.id = 3; }));
  CHECK_ERROR(InputError, "w0 is 30", King(30));
  CHECK_ERROR(InputError, "memory",
              Model::validate({}, {}, {Plummer{}, {Population::max_objects}}));
}

TEMPLATE_TEST_CASE("a cluster's bits do not depend on the threads, the layout or a resume",
                   "[cluster][bits]", Philox, Lfsr113) {
  const ClusterParameters parameters{.seed = 3, .encounter_steps = 100, .until = {.time = 0.5}};
  Cluster<Fastest, Random<TestType>> whole({}, parameters, {King(6), busy});
  whole.advance(1000);
  REQUIRE(whole.ended_at() > 20);
  const TemporaryFolder folder;
  for (const Index steps : {Index{7}, Index{8}, Index{20}, endless, endless}) {
    Cluster<std::conditional_t<is_cpu<Fastest>, Oracle, Fastest>, Layout<AoS>, Random<TestType>>
        leg({}, parameters, {King(6), busy});
    const Report report = run_model(
        leg,
        {.steps = steps, .measure_every = 3, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK((report.complete && report.step == std::min(steps, whole.step())));
    CHECK((report.state_hash == state_hash(whole)) == (steps == endless));
  }
}

TEST_CASE("a recorded cluster forwards the warning and the results of its model", "[cluster]") {
  struct Warns : Model {
    using Model::Model;
    static std::string warning() { return "take care"; }
  };
  Warns model({}, {.until = {.time = 0}}, {Plummer{}, {100}});
  RecordedCluster recorded(model, 0);
  CHECK(recorded.warning() == "take care");
  CHECK(recorded.ended_at() == 0);
  CHECK(recorded.findings().size() == model.findings().size());
  CHECK(recorded.fields().size() == 1);
}

TEST_CASE("a cluster is a good guest", "[cluster]") {
  Model model({}, {.relaxation = false}, {Plummer{}, {20000}});
  model.advance(2);
  model.observe();
  const Listener listener;
  model.advance(3);
  model.observe();
  check_steady("ergodyn::");
}

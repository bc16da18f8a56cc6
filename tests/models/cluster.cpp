// Hénon's method against exact and published results.
//
// Bounds of 1e-9 and below are for rounding. `Cluster::energy` counts what the stars still owe, so
// bounds on it test only the bookkeeping; `energy_error` tests the stars' real energy. Other bounds
// give their source.
#include <ergodyn/cluster.hpp>

#include "../support/cluster.hpp"
#include "../support/doubling.hpp"

using namespace ergodyn;

namespace {

using Model = TestCluster;

/// The potential of shells that are given on the host, in order of radius.
struct HostShells {
  std::vector<double> masses;
  std::vector<double> radii;
  detail::cluster::Storage<Oracle> storage{Oracle{}, SoA::strides};

  detail::cluster::Potential build() {
    storage.make_room(std::ssize(radii), 0);
    for (std::size_t k = 0; k < radii.size(); ++k, ++storage.count) {
      storage.objects()(storage.count, detail::cluster::mass) = masses[k];
      storage.objects()(storage.count, detail::cluster::radius) = radii[k];
    }
    storage.build_potential();
    return storage.potential();
  }
};

/// Runs an equal-mass Plummer model to core collapse, and checks its time and energy.
Model collapsed(Index stars) {
  Model model({}, {.until = {.collapse = true}}, {Plummer{}, {stars}});
  model.advance(Index{1} << 20);
  REQUIRE(model.collapse_time() == model.time());
  // The run of 1e4 stars that the Cluster Monte Carlo code (CMC) ships takes 18.5 relaxation times,
  // and larger clusters 17 to 18. The bounds leave room for the scatter of so small a core.
  CHECK(model.time() > 15);
  CHECK(model.time() < 20);
  const ClusterMeasurement last = model.measure();
  CHECK(last.core_objects < 100);  // the most that a collapsed core holds
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
  CHECK(std::abs(4 * last.owed_energy) < max_energy_error);
  CHECK(energy_error(model) < max_energy_error);
  CHECK(last.anisotropy > 0.2);  // radial orbits fill the halo; sampling alone gives 0.02
  return model;
}

/// Checks that without relaxation a model keeps its radii, its isotropy and its energy.
void check_stays_put(const ClusterStart& start) {
  Model model({}, {.relaxation = false, .tidal_radius = HUGE_VAL}, start);
  const ClusterMeasurement first = model.measure();
  model.advance(200);
  const ClusterMeasurement last = model.measure();
  const auto stars = static_cast<double>(start.objects());
  // The radius that holds a fraction f of N stars scatters by √(f (1 − f) / N) / (dM/d ln r), and
  // dM/d ln r is about 2 f (1 − f). This allows four errors of the difference of two such radii.
  for (std::size_t k = 1; k < first.fractions.size(); ++k)
    CHECK(std::abs(last.lagrange_radii[k] / first.lagrange_radii[k] - 1) <
          3 / std::sqrt(stars * first.fractions[k] * (1 - first.fractions[k])));
  // A ratio of two mean squares of velocities scatters by √(3 / N); this is four times that.
  CHECK(std::abs(last.anisotropy) < 7 / std::sqrt(stars));
  CHECK(energy_error(model) < max_energy_error);
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
  CHECK(last.objects == start.objects());
}

}  // namespace

TEST_CASE("the potential is the direct sum over shells, with equal radii too", "[cluster]") {
  for (const Index count : {1, 2, 7, 300, 5000}) {
    HostShells all{uniform_numbers(count, 1, 1), uniform_numbers(count, 6, 2)};
    for (double& mass : all.masses) mass += 1.1;
    for (double& radius : all.radii) radius = std::exp(radius > 3 ? std::round(radius) : radius);
    std::sort(all.radii.begin(), all.radii.end());
    const detail::cluster::Potential potential = all.build();
    double worst = 0;
    for (const double x : uniform_numbers(400, 9, 3)) {
      const double r = std::exp(x > 3 && x < 7 ? std::round(x) : x);
      double sum = 0;
      for (std::size_t k = 0; k < all.radii.size(); ++k)
        sum -= all.masses[k] / std::max(r, all.radii[k]);
      worst = std::max(worst, std::abs(potential.at(1 / r) / sum - 1));
    }
    CHECK(worst < 1e-12);
  }
  Model model({}, {}, {King(5), {.objects = 3001, .imf = Imf::kroupa}});
  model.advance(3);
  const ClusterMeasurement now = model.measure();
  CHECK(std::abs(model.stars().energy() - now.kinetic_energy - now.potential_energy) < 1e-13);
}

TEST_CASE("a Kepler orbit has its turning points, and is sampled evenly in time", "[cluster]") {
  using detail::cluster::Orbit;
  HostShells all{std::vector(200, 0.0), {}};
  all.masses[0] = 1;
  for (int k = 0; k < 200; ++k) all.radii.push_back(k == 0 ? 1e-12 : k / 50.0);
  all.masses[50] = 0.3;  // the orbiting object's own shell, which it must not feel
  const detail::cluster::Potential potential = all.build();
  for (const double e : {0.001, 0.3, 0.9, 1.0}) {
    const Orbit orbit{potential, 0.3, 1, -0.5, 1 - e * e};
    const Array<double, 2> turns = Orbit::turning_points<1>({orbit}, 1)[0];
    CHECK(std::abs(1 / turns[0] - (1 - e)) + std::abs(1 / turns[1] - (1 + e)) < 1e-9);
    std::vector<double> phases;
    for (Index k = 0; k < 40000; ++k) {
      Draws<> draws(random_key(1), k);
      const Orbit::Position place = orbit.draw_position(turns, draws);
      const double anomaly = std::acos(std::clamp((1 - place.radius) / e, -1.0, 1.0));
      phases.push_back(0.5 +
                       (place.outward ? 0.5 : -0.5) * (anomaly - e * std::sin(anomaly)) / math::pi);
    }
    std::sort(phases.begin(), phases.end());
    double worst = 0;
    for (std::size_t k = 0; k < phases.size(); ++k)
      worst = std::max(worst, std::abs(phases[k] - static_cast<double>(k) / 40000));
    CHECK(200 * worst < 1.95);  // Kolmogorov's test, at one in a thousand
  }
}

TEST_CASE("the chord finds the turning points that bisection does", "[cluster]") {
  using detail::cluster::Orbit;
  HostShells all{std::vector(3000, 1.0 / 3000), uniform_numbers(3000, 3, 5)};
  for (double& radius : all.radii) radius = std::exp(radius);
  std::sort(all.radii.begin(), all.radii.end());
  const detail::cluster::Potential potential = all.build();
  const std::vector<double> speeds = uniform_numbers(6000, 0.2, 6);
  double worst = 0;
  for (std::size_t k = 0; k < 3000; ++k) {
    const double u = 1 / all.radii[k];
    const double v_t = k % 7 == 0 ? 0 : speeds[2 * k];
    const double kinetic = (v_t * v_t + speeds[2 * k + 1] * speeds[2 * k + 1]) / 2;
    const Orbit orbit{potential, 1.0 / 3000, u, kinetic + potential.at(u) + u / 3000,
                      v_t * v_t / (u * u)};
    for (const int chord_range : {16, 1024}) {
      for (int side = 0; side < 2; ++side)
        worst = std::max(worst, std::abs(Orbit::turning_points<1>({orbit}, chord_range)[0][side] -
                                         Orbit::turning_points<1>({orbit}, 1)[0][side]));
    }
  }
  CHECK(worst == 0);
}

TEST_CASE("King's and Plummer's models have their known sizes", "[cluster]") {
  // W0, the concentration, and the half-mass over the virial radius, from integrating King's
  // equation, to four places. A radius of 200000 stars scatters by about 0.2%.
  const Array<double, 3> known[] = {
      {3, 0.6720, 0.8388}, {5, 1.0293, 0.8137}, {6, 1.2551, 0.8038}, {9, 2.1185, 0.9799}};
  for (const auto& row : known) {
    const King king(row[0]);
    CHECK(std::abs(king.concentration() - row[1]) < 1e-4);
    Model model({}, {}, {king, {200000}});
    CHECK(std::abs(model.measure().half_mass_radius() / row[2] - 1) < 0.01);
    // The density vanishes at the tidal radius, so the last star lies a few percent inside it.
    CHECK(std::abs(to_vector(Fastest{}, model.radii()).back() / king.tidal_radius() - 0.96) < 0.05);
  }
  const ClusterMeasurement plummer = Model({}, {}, {Plummer{}, {200000}}).measure();
  CHECK(std::abs(plummer.half_mass_radius() / 0.7686 - 1) < 0.005);
  CHECK(std::abs(plummer.core_radius / 0.4 - 1) < 0.01);
  CHECK(std::abs(plummer.mass - 1) + std::abs(plummer.kinetic_energy - 0.25) +
            std::abs(plummer.potential_energy + 0.5) <
        1e-12);
}

TEST_CASE("the mass functions have their means", "[cluster]") {
  const auto mean = [](const Population& population) {
    const detail::cluster::MassFunction masses(population);
    double sum = 0;
    for (int k = 0; k < 1000000; ++k) sum += masses((k + 0.5) / 1e6);
    return sum / 1e6;
  };
  // The integrals of the power laws, to the digits shown, with room for the midpoint rule's tail.
  CHECK(std::abs(mean({.imf = Imf::salpeter}) - 0.3514) < 1e-3);
  CHECK(std::abs(mean({.imf = Imf::kroupa, .min_mass = 0.08}) - 0.574) < 2e-3);
  CHECK(std::abs(mean({.imf = Imf::kroupa, .min_mass = 0.01}) - 0.376) < 2e-3);
}

TEST_CASE("the Views of a cluster hold its stars", "[cluster]") {
  Model model({}, {}, {Plummer{}, {500}});
  model.advance(3);
  const StarList list = model.stars();
  const auto check = [&](const auto& view, const auto& value_of) {
    const auto values = to_vector(Fastest{}, view);
    CHECK(std::equal(values.begin(), values.end(), list.objects.begin(), list.objects.end(),
                     [&](auto value, const ClusterObject& one) { return value == value_of(one); }));
  };
  check(model.masses(), [](const ClusterObject& one) { return one.system.first.mass; });
  check(model.ids(), [](const ClusterObject& one) { return one.system.first.id; });
  check(model.radii(), std::mem_fn(&ClusterObject::radius));
  check(model.radial_velocities(), std::mem_fn(&ClusterObject::radial_velocity));
  check(model.tangential_velocities(), std::mem_fn(&ClusterObject::tangential_velocity));
}

TEST_CASE("without relaxation a model stays put", "[cluster][long]") {
  check_stays_put({Plummer{}, {20000}});
  check_stays_put({King(7), {20000}});
}

TEST_CASE("an equal-mass Plummer model collapses in 15 to 20 relaxation times",
          "[cluster][long][slow]") {
  // The core radius starts at 0.4, and must shrink more than tenfold.
  CHECK(collapsed(10000).measure().core_radius < 0.03);
}

#ifdef KOKKOS_ENABLE_CUDA
// With 1e4 stars there is no room for a power law between the core and the halo: the slope is −2.5.
TEST_CASE("a million stars collapse too, to the self-similar cusp", "[cluster][large]") {
  const std::vector<double> r = to_vector(Fastest{}, collapsed(1000000).radii());
  const auto density = [&](std::size_t k) {
    return static_cast<double>(k) / (std::pow(r[k + k / 4], 3) - std::pow(r[k - k / 4], 3));
  };
  // The self-similar slope is −2.23. Counting 1000 stars gives the fitted one an error of 0.02.
  CHECK(std::abs(std::log(density(50000) / density(2000)) / std::log(r[50000] / r[2000]) + 2.23) <
        0.05);
}

TEST_CASE("a model so large that its bisections end with a chord stays put", "[cluster][large]") {
  check_stays_put({Plummer{}, {4000000}});
}
#endif

TEST_CASE("with a spectrum of masses the heavy stars sink, and the core collapses far sooner",
          "[cluster][long]") {
  Model model({}, {.until = {.collapse = true, .time = 5}},
              {Plummer{}, {.objects = 10000, .imf = Imf::kroupa}});
  model.advance(10000);
  // Gürkan, Freitag and Rasio, "Formation of massive black holes in dense star clusters. I", find
  // about 0.1 relaxation times for up to 1e7 stars, against 17 for equal masses. `segregation` is 1
  // for a well-mixed cluster.
  CHECK(model.collapse_time().value_or(5) < 0.5);
  CHECK(model.measure().segregation > 1.3);
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);
}

TEST_CASE("slow loss of mass widens the cluster and its binaries as 1/M", "[cluster]") {
  Model model({}, {.relaxation = false, .encounters = false, .formation = false, .dt = 1},
              {Plummer{}, {.objects = 20000, .binaries = 0.1}});
  model.evolve_with(SteadyMassLoss{model.relaxation_time() * std::log(2.0) / 100});
  const ClusterMeasurement first = model.measure();
  model.advance(100);
  const ClusterMeasurement last = model.measure();
  // Slow loss keeps M r and M a, so a cluster's and a binary's energy both go as M³. The radius
  // of 20000 stars scatters by 0.6% at each end, and the bound of 2.5% is three errors of their
  // ratio.
  CHECK(std::abs(last.mass - 0.5) < 1e-3);
  CHECK(std::abs(8 * 4 * model.stars().energy() + 1) < 0.025);
  CHECK(std::abs(last.half_mass_radius() / first.half_mass_radius() - 2) < 0.05);
  CHECK(std::abs(8 * last.internal_energy / first.internal_energy - 1) < 1e-3);
  CHECK(std::abs(4 * model.energy() + 1) < 1e-9);

  Model quick({}, {.until = {.time = 2}}, {Plummer{}, {500}});
  quick.evolve_with(SteadyMassLoss{1});
  quick.advance(1000);
  CHECK(std::abs(quick.time() - 2.005) < 0.006);

  Model invalid({}, {}, {Plummer{}, {100}});
  invalid.evolve_with(SteadyMassLoss{NAN});
  CHECK_ERROR(RunError, "at step 1 the evolution gave star", invalid.advance(1));
}

TEST_CASE("the reducer makes a cluster's sums, and Exact does so in any units", "[cluster]") {
  StarList list = Model({}, {}, {Plummer{}, {3000}}).stars();
  for (const double unit :
       {1.0, 1e-9, 1e18}) {  // then ρ² is far above, and far below, Exact's range
    for (ClusterObject& object : list.objects) {
      object.radius *= unit;
      object.radial_velocity /= std::sqrt(unit);
      object.tangential_velocity /= std::sqrt(unit);
    }
    const ClusterMeasurement tree = Model({}, {}, ClusterStart(list)).measure();
    Cluster<Fastest, Reducer<Exact>> model({}, {}, ClusterStart(list));
    const ClusterMeasurement exact = model.measure();
    CHECK(std::abs(exact.energy() / tree.energy() - 1) < 1e-13);
    CHECK(std::abs(exact.core_density / tree.core_density - 1) < 1e-13);
    model.advance(3);
    CHECK(std::abs(model.energy() / tree.energy() - 1) < 1e-9);

    const ClusterMeasurement twice =
        Cluster<Fastest, Reducer<Doubling>>({}, {}, ClusterStart(list)).measure();
    CHECK(twice.kinetic_energy == 2 * tree.kinetic_energy);
    CHECK(twice.half_mass_radius() == tree.half_mass_radius());
  }
}

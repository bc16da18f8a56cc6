// The few-body engine against exact orbits, published cross-sections and its conservation laws.
#include <ergodyn/engines/few_body.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;
using detail::few_body::KeplerOrbit;
using detail::few_body::norm;

namespace {

const StarSystem binary{{1, 0, 0}, {1, 0, 1}, 1, 0.7};
const StarSystem single{{1, 0, 2}};
const EncounterAccuracy quick{1e-8, 1e-3};

Scattering outcome_of(const std::vector<Body>& bodies, const EncounterAccuracy& accuracy = {}) {
  const Fastest space;
  return scatter(
      space,
      to_buffer(space, "one",
                std::vector{Encounter::of(bodies.data(), static_cast<int>(bodies.size()))}),
      accuracy)[0];
}

double count_of(const std::vector<Scattering>& all, EncounterOutcome outcome) {
  return static_cast<double>(std::count_if(
      all.begin(), all.end(), [&](const Scattering& one) { return one.outcome == outcome; }));
}

}  // namespace

TEST_CASE("the steps are of eighth order, on the figure of eight", "[few_body]") {
  const auto after = [](int steps) {
    const Vector3 x{0.97000436, -0.24308753, 0};
    const Vector3 v = times(1.5, Vector3{0.93240737, 0.86473146, 0});
    detail::few_body::DirectIntegrator<3> points{{1, 1, 1}, {x, times(-1.0, x)}, {v, v}, {}};
    for (int k = 0; k < steps; ++k) points.try_step(6.32591398 / steps, 1, 1);
    return points.x[0];
  };
  CHECK(norm(difference(after(400), after(0))) < 1e-6);
  const double order =
      std::log2(norm(difference(after(48), after(400))) / norm(difference(after(96), after(400))));
  CHECK(order > 7.5);
  CHECK(order < 9.5);
}

TEST_CASE("two bodies keep to their conic, and fall in the time that Kepler's equation gives",
          "[few_body]") {
  const std::vector<double> numbers = uniform_numbers(1200, 1, 4);
  for (std::size_t k = 0; k < numbers.size(); k += 6) {
    const KeplerOrbit start{0.7,
                            {numbers[k], numbers[k + 1], numbers[k + 2]},
                            {numbers[k + 3], numbers[k + 4], numbers[k + 5]}};
    if (start.binding() < 0 && dot(start.x, start.v) > 0) continue;
    KeplerOrbit fallen = start;
    const double distance = (norm(start.x) + start.pericentre()) / 2;
    const double time = fallen.fall_to(distance);
    CHECK(std::abs(norm(fallen.x) / distance - 1) + std::abs(fallen.binding() - start.binding()) <
          1e-9);
    CHECK(dot(fallen.x, fallen.v) < 0);
    KeplerOrbit other = start;
    if (start.binding() > 0) other.advance(time);
    CHECK(norm(start.binding() > 0 ? difference(other.x, fallen.x)
                                   : difference(start.velocity_at_infinity(),
                                                fallen.velocity_at_infinity())) < 1e-8);
  }
  // Rutherford: a right angle, where b v² = M.
  Draws<> draws(random_key(1), 0);
  const Scattering result = scattering_of(
      [&] {
        Encounter pass = approach({{1, 0, 0}}, {{3, 0, 1}}, {0, 0, 2}, 1, draws);
        pass.advance({});
        return pass;
      }(),
      {});
  REQUIRE(result.count == 2);
  CHECK(std::abs(result.products[0].velocity[2]) < 1e-9);
  CHECK(std::abs(norm(difference(result.products[0].velocity, result.products[1].velocity)) - 2) <
        1e-9);
}

TEST_CASE("Burrau's problem", "[few_body]") {
  const Scattering result = outcome_of(
      {{{3, 0, 0}, {1, 3, 0}}, {{4, 0, 1}, {-2, -1, 0}}, {{5, 0, 2}, {1, -1, 0}}}, {1e-14, 1e-6});
  REQUIRE(result.count == 2);
  CHECK(result.products[1].system.mass() == 3);
  CHECK(std::abs(result.products[0].system.semi_major_axis - 0.55249) < 1e-4);
  CHECK(std::abs(result.products[0].system.eccentricity - 0.98871) < 1e-4);
  CHECK(result.energy_error < 1e-6);
}

TEST_CASE("ionisation begins at the critical speed, and has Hut's cross-section far above it",
          "[few_body][slow]") {
  const double critical = std::sqrt(1.5);
  CHECK(count_of(scatter(Fastest{}, {binary, single, 0.99 * critical, 1, 2000, 1, quick}),
                 EncounterOutcome::ionisation) == 0);
  CHECK(count_of(scatter(Fastest{}, {binary, single, 1.2 * critical, 1, 2000, 1, quick}),
                 EncounterOutcome::ionisation) > 10);
  const ScatteringExperiment fast{binary, single, 16 * critical, 1.5, 150000, 1, quick};
  const double ionised = count_of(scatter(Fastest{}, fast), EncounterOutcome::ionisation);
  CHECK(std::abs(ionised * fast.area_per_encounter() / (40 * math::pi / 9 / 256) - 1) <
        3 / std::sqrt(ionised));
}

TEST_CASE("every outcome keeps the stars, the momentum and the energy, however the steps are cut",
          "[few_body]") {
  std::vector<Scattering> all;
  for (Index k = 0; k < 400; ++k) {
    Draws<> draws(random_key(2), k);
    const auto star = [&](Index id) {
      return Star{0.3 + draws.uniform(), k % 3 == 0 ? 0.01 : 0, id};
    };
    const StarSystem a{star(0), star(1), 1, 0.9 * draws.uniform()};
    const StarSystem b =
        k % 2 == 0 ? StarSystem{star(2)} : StarSystem{star(2), star(3), 0.5, 0.9 * draws.uniform()};
    Encounter whole = approach(k % 4 == 0 ? b : a, k % 4 == 0 ? a : b,
                               {0.5, 0.2, -2 * draws.uniform()}, 3 * draws.uniform(), draws);
    const double energy = whole.energy;
    CHECK(std::abs(whole.current_energy() - energy) < 1e-8);
    Encounter cut = whole;
    whole.advance(quick);
    while (cut.finished == 0) cut.advance(quick, 37);
    CHECK((cut.time == whole.time && cut.steps == whole.steps));
    const Scattering& result = all.emplace_back(scattering_of(whole, quick));
    if (result.outcome == EncounterOutcome::unresolved) continue;
    double mass = 0;
    double found = whole.dissipated_energy + result.outer_energy;
    Vector3 momentum{};
    for (int n = 0; n < result.count; ++n) {
      const EncounterProduct& product = result.products[n];
      mass += product.system.mass();
      found += product.system.energy() + product.system.mass() * squared(product.velocity) / 2;
      momentum = plus_times(momentum, product.system.mass(), product.velocity);
    }
    CHECK(std::abs(mass - a.mass() - b.mass()) + std::abs(found - energy) + norm(momentum) < 1e-9);
    CHECK(result.energy_error <
          (result.outcome == EncounterOutcome::triple || whole.mergers > 0 ? 0.05 : 0.01));
  }
  for (const EncounterOutcome outcome :
       {EncounterOutcome::preserved, EncounterOutcome::exchange, EncounterOutcome::ionisation,
        EncounterOutcome::triple, EncounterOutcome::merger})
    CHECK(count_of(all, outcome) > 0);
  CHECK(count_of(all, EncounterOutcome::unresolved) < 8);
}

TEST_CASE("a stable triple, a head-on fall and an endless encounter all come to an end",
          "[few_body]") {
  const auto triple = [](double r) {
    return std::vector<Body>{{{1, 0, 0}, {0.5, 0, 0}, {0, std::sqrt(0.5), 0}},
                             {{1, 0, 1}, {-0.5, 0, 0}, {0, -std::sqrt(0.5), 0}},
                             {{1, 0, 2}, {0, r, 0}, {-std::sqrt(3 / r), 0, 0}}};
  };
  const Scattering stable = outcome_of(triple(5));
  CHECK(stable.outcome == EncounterOutcome::triple);
  CHECK(std::abs(stable.outer_semi_major_axis - 5) < 1e-9);
  // A closer triple is chaotic. Of 400 such starts, 93% broke up, and 6% passed through a state
  // that meets the criterion of stability.
  std::vector<Encounter> chaotic;
  chaotic.reserve(60);
  for (int k = 0; k < 60; ++k) chaotic.push_back(Encounter::of(triple(2.2 + 1e-9 * k).data(), 3));
  CHECK(count_of(scatter(Fastest{}, to_buffer(Fastest{}, "chaotic", chaotic)),
                 EncounterOutcome::exchange) > 45);
  CHECK(outcome_of(triple(2.2), {.max_steps = 20}).outcome == EncounterOutcome::unresolved);
  const Scattering fallen =
      outcome_of({{{1, 0, 0}, {0, 0, 0}}, {{2, 0, 1}, {1, 0, 0}}, {{1, 0, 2}, {3, 0, 0}}});
  CHECK((fallen.outcome == EncounterOutcome::merger && fallen.products[0].system.mass() == 4));
  const std::vector<Body> giant_and_hole{{{1, 0.5, 0}, {0, 0, 0}}, {{2, 1e-6, 1}, {1, 0, 0}}};
  CHECK(outcome_of(giant_and_hole).products[0].system.first.radius > 0.49);
  CHECK(outcome_of(giant_and_hole, {.compact_radius = 1e-3}).products[0].system.first.radius ==
        1e-6);
  CHECK_ERROR(InputError, "e = 1", scatter(Fastest{}, {{{1}, {1}, 1, 1}, single}));
}

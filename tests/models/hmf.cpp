// Tests the HMF model against exact results: orders of convergence, equilibrium, and growth rates.
#include <ergodyn/analysis/mean.hpp>

#include "../support/states.hpp"

using namespace ergodyn;

namespace {

template <class Space>
Particles evolve(const Scheme& scheme, const Particles& start, double dt, Index steps) {
  const Space space;
  Hmf<Space, Integrator<Scheme>> model(
      space, {.particles = start.size(), .dt = dt, .integrator = scheme}, start);
  model.advance(steps);
  return particles_of(space, model);
}

/// The uniform water bag on a lattice, which has no noise, with a ripple of 1e-7 in q.
Particles rippled_bag(double energy) {
  constexpr int columns = 32;
  constexpr int rows = 256;
  Particles bag;
  for (int i = 0; i < columns * rows; ++i) {
    const int row = i / columns;
    const double q = 2 * math::pi * (i % columns) / columns;
    bag.q.push_back(q + 1e-7 * std::sin(q));
    bag.p.push_back(std::sqrt(6 * energy - 3) * ((2 * row + 1.0) / rows - 1));
  }
  return bag;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("each integrator has its order on HMF, and the symmetric ones reverse",
                        "[hmf]", Spaces) {
  const Particles start = random_particles(100);
  const Particles exact = evolve<TestType>(BlanesMoan6{}, start, 0.01, 400);
  for (const Scheme& scheme : Scheme::shipped()) {
    CAPTURE(scheme.name);
    const auto error = [&](Index steps) {
      return distance(evolve<TestType>(scheme, start, 4 / static_cast<double>(steps), steps),
                      exact);
    };
    const Index steps = scheme.order == 6 ? 16 : 64;
    CHECK(std::abs(std::log2(error(steps) / error(2 * steps)) - scheme.order) < 0.1);

    const double gap = distance(
        evolve<TestType>(scheme, evolve<TestType>(scheme, start, 0.2, 20), -0.2, 20), start);
    CHECK((scheme.order == 1 ? gap > 1e-2 : gap < 1e-12));
  }
}

TEST_CASE("the equilibrium solver gives the known M(e) and T(e)", "[hmf]") {
  const double known[][3] = {{0.2, 0.887109, 0.186963},
                             {0.5, 0.621782, 0.386613},
                             {0.6, 0.485422, 0.435635},
                             {0.69, 0.308796, 0.475355},
                             {0.75, 0, 0.5},
                             {2, 0, 3},
                             {0, 1, 0}};
  for (const auto& row : known) {
    CHECK(std::abs(hmf_equilibrium(row[0]).magnetization - row[1]) < 5e-7);
    CHECK(std::abs(hmf_equilibrium(row[0]).temperature - row[2]) < 5e-7);
  }
  for (const double energy : {1e-8, 9e-5, 1.1e-4, 1e-3}) {  // near the harmonic limit
    CHECK(std::abs(hmf_equilibrium(energy).temperature - energy) < energy * energy + 1e-15);
  }
}

TEMPLATE_LIST_TEST_CASE("a thermal start stays at the equilibrium M(e) and T(e)", "[hmf][long]",
                        Spaces) {
  for (const double energy : {0.2, 0.5, 0.69}) {
    Hmf<TestType, Integrator<Leapfrog>> model(
        TestType{}, {.particles = 16384, .dt = 0.05, .replicas = 16}, Thermal{energy});
    model.advance(300);
    std::vector<Estimate> m;
    std::vector<Estimate> t;
    for (const MeanFieldMeasurement& replica : model.measure()) {
      m.push_back({replica.magnetization()});
      t.push_back({replica.temperature()});
    }
    CAPTURE(energy);
    CHECK(std::abs(combine(m).value - hmf_equilibrium(energy).magnetization) <
          4 * combine(m).error);
    CHECK(std::abs(combine(t).value - hmf_equilibrium(energy).temperature) < 4 * combine(t).error);
    CHECK(combine(m).error < 3e-3);
  }
}

TEMPLATE_LIST_TEST_CASE(
    "the uniform water bag grows at Vlasov's rate below e = 7/12, and not above", "[hmf][long]",
    Spaces) {
  const auto magnetizations = [](double energy, Index first_steps) {
    Hmf<TestType> model(TestType{}, {.particles = 8192}, rippled_bag(energy));
    model.advance(first_steps);
    const double first = model.magnetization();
    model.advance(50);
    return std::pair(first, model.magnetization());
  };
  for (const double energy : {0.51, 0.55}) {
    const auto [first, second] = magnetizations(energy, 120);
    CHECK(std::abs(std::log(second / first) / 5 - std::sqrt(0.5 - (6 * energy - 3))) < 2e-4);
    CHECK(std::abs(hmf_growth_rate(energy) - std::sqrt(0.5 - (6 * energy - 3))) < 1e-14);
  }
  // The ripple has M = 5e-8, and a stable bag amplifies that by about 1/(1 − 1/(2Δp²)) = 6.
  CHECK(magnetizations(0.6, 400).second < 5e-7);
  CHECK(hmf_growth_rate(0.6) == 0);
}

TEMPLATE_LIST_TEST_CASE("q keeps its accuracy after winding 1e7 times", "[hmf][long]", Spaces) {
  // One particle feels no force. It goes 96 radians a step, 1.6e7 turns in all, and each step may
  // round by half the last place of 96. Unwrapped, each would by the end round by as much as all.
  constexpr Index steps = 1 << 20;
  const Particles end = evolve<TestType>(Leapfrog{}, {{0.1}, {768.1}}, 0.125, steps);
  const double travelled = 768.1 * 0.125 * steps;  // exact
  const double exact = std::atan2(std::sin(travelled), std::cos(travelled)) + 0.1;
  CHECK(distance(end, {{exact}, {768.1}}) < steps * 0x1p-47);
  CHECK(std::abs(end.q[0]) <= math::pi);

  // And a start given 1e7 turns away is the same start.
  Particles far = random_particles(50);
  Particles near = far;
  for (std::size_t i = 0; i < far.q.size(); ++i) {
    far.q[i] += 2e7 * math::pi;
    near.q[i] = std::atan2(std::sin(far.q[i]), std::cos(far.q[i]));
  }
  CHECK(distance(evolve<TestType>(Symplectic4{}, far, 0.1, 20),
                 evolve<TestType>(Symplectic4{}, near, 0.1, 20)) < 1e-13);
}

TEMPLATE_LIST_TEST_CASE(
    "a water bag has its energy, its M0 and its edges, and momentum is conserved", "[hmf]",
    Spaces) {
  constexpr Index particles = 100000;
  Hmf<TestType> model(TestType{}, {.particles = particles},
                      WaterBag{0.69, 2 / math::pi});  // Δq = π/2
  CHECK(std::abs(model.energy() - 0.69) < 1e-14);
  CHECK(std::abs(model.magnetization() - 2 / math::pi) < 4 * 0.308 / std::sqrt(particles));

  const double edge = std::sqrt(6 * 0.69 - 3 * (1 - 4 / (math::pi * math::pi)));
  const std::vector<Index> momenta = model.momentum_histogram(4, 2.02 * edge);
  CHECK((momenta[0] == 0 && momenta[3] == 0 && momenta[1] + momenta[2] == particles));
  const std::vector<Index> cells =
      model.phase_space_histogram({.q = 4, .p = 2, .p_limit = edge / 2});
  for (std::size_t cell = 0; cell < 8; ++cell) {
    const double expected = cell % 4 == 1 || cell % 4 == 2 ? particles / 8.0 : 0;
    CHECK(std::abs(static_cast<double>(cells[cell]) - expected) <= 4 * std::sqrt(expected));
  }
  model.advance(100);
  CHECK(std::abs(model.momentum()) < 1e-15);
  CHECK(std::abs(model.energy() - 0.69) < 1e-5);
}

TEMPLATE_LIST_TEST_CASE("starts at the ends of their ranges have the energy asked for", "[hmf]",
                        Spaces) {
  for (const WaterBag bag : {WaterBag{0, 1}, WaterBag{0.5, 0}, WaterBag{0.18, 0.8}}) {
    CHECK(std::abs(Hmf<TestType>(TestType{}, {.particles = 10000}, bag).energy() - bag.energy) <
          0.01);
  }
  for (const double energy : {0.0, 1e-6, 0.75, 50.0}) {
    CHECK(std::abs(Hmf<TestType>(TestType{}, {.particles = 1000}, Thermal{energy}).energy() -
                   energy) < 1e-13);
  }
  CHECK(std::abs(Hmf<TestType>(TestType{}, {.particles = 1}, WaterBag{}).energy() - 0.69) < 1e-15);
}

TEST_CASE("a list of replicas is checked, and copies of one table are not independent", "[hmf]") {
  using Model = Hmf<Fastest>;
  const std::vector<Model::Replica<WaterBag>> bags{{{0.7, 0.5}}, {{-1, 0.5}}};
  CHECK_ERROR(InputError, "energy", Model::validate({}, {.particles = 8}, bags));
  const Particles two{{0, 1}, {1, -1}};
  CHECK(Model::validate({}, {.particles = 2}, two).replicas == Replicas::independent);
  CHECK(Model::validate({}, {.particles = 2, .replicas = 2}, two).replicas == Replicas::identical);
}

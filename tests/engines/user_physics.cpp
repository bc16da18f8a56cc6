// Runs the mean-field engine's tuned kernels with a user's own interaction, integrator, reducer,
// layout, generator and Views. The manual quotes this file.
#include "../support/states.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

struct Nematic {
  static constexpr int modes = 3;
  double second = 0.7;
  double field = 0.3;

  KOKKOS_FUNCTION double coupling(int k) const { return k == 2 ? second : 0.4 / k - 0.2; }
  KOKKOS_FUNCTION double external_potential(Phase<double> phase) const {
    return -field * phase.cos;
  }
  KOKKOS_FUNCTION double external_force(Phase<double> phase) const { return -field * phase.sin; }
};

/// A reducer that allows any order of summation, but whose accumulator cannot be added atomically.
struct UnorderedInDouble : InDouble {
  static constexpr bool any_order = true;
};
static_assert(UnorderedInDouble::any_order);  // nvcc sees no other use

struct One {
  KOKKOS_FUNCTION double operator()(Index /*i*/) const { return 1; }
};

/// The reference: an O(N²) sum over all pairs with libm, which shares no code with the engine.
struct DirectSum {
  Nematic interaction;
  Particles state;

  void step(const Scheme& scheme, double dt) {
    const auto kick = [&](double h) {
      for (std::size_t i = 0; i < state.q.size(); ++i) {
        double force = -interaction.field * std::sin(state.q[i]);
        for (const double other : state.q) {
          for (int k = 1; k <= 3; ++k)
            force -= k * interaction.coupling(k) * std::sin(k * (state.q[i] - other)) / size();
        }
        state.p[i] += h * force;
      }
    };
    symplectic_step(scheme, dt, kick, [&](double h) {
      for (std::size_t i = 0; i < state.q.size(); ++i) state.q[i] += h * state.p[i];
    });
  }

  double energy() const {
    double total = 0;
    for (std::size_t i = 0; i < state.q.size(); ++i) {
      total += state.p[i] * state.p[i] / 2 - interaction.field * std::cos(state.q[i]);
      for (const double other : state.q) {
        for (int k = 1; k <= 3; ++k)
          total +=
              interaction.coupling(k) * (1 - std::cos(k * (state.q[i] - other))) / (2 * size());
      }
    }
    return total / size();
  }

  double size() const { return static_cast<double>(state.size()); }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("a user's interaction and scheme match a direct sum over pairs",
                        "[engines]", Spaces) {
  const TestType space;
  DirectSum direct{{}, random_particles(151)};
  for (int i = 0; i < 10; ++i) direct.step(Ruth3{}, 0.1);
  for (const MeanFieldTuning tuning : {MeanFieldTuning{},
                                       {.resident = false},
                                       {.block_particles = 128},
                                       {.block_particles = 4096}}) {
    MeanField<TestType, Nematic, Layout<Padded>, Integrator<Ruth3>> model(
        space, {.particles = 151, .tuning = tuning}, random_particles(151));
    model.advance(10);
    CHECK(distance(particles_of(space, model), direct.state) < 1e-13);
    CHECK(std::abs(model.energy() - direct.energy()) < 1e-14);
    CHECK(model.positions().stride(0) == 3);
  }
}

TEMPLATE_LIST_TEST_CASE("each replica may have its own interaction, and a water bag its energy",
                        "[engines]", Spaces) {
  using Model = MeanField<TestType, Nematic, Random<Salted>>;
  using Replica = typename Model::template Replica<WaterBag>;
  const TestType space;
  const std::vector<Replica> replicas{
      {.start = {0.8, 0.5}}, {.start = {1.1, 0.9}, .seed = 4, .interaction = Nematic{-1, 0}}};
  Model batch(space, {.particles = 3000, .dt = 0.05}, replicas);
  Model alone(space, {.particles = 3000, .dt = 0.05, .seed = 4, .interaction = Nematic{-1, 0}},
              WaterBag{1.1, 0.9});
  CHECK(std::abs(batch.energy(0) - 0.8) < 1e-14);
  batch.advance(50);
  alone.advance(50);
  CHECK(batch.magnetization(1) == alone.magnetization());
  CHECK(std::abs(batch.energy(0) - 0.8) < 1e-5);
  CHECK_ERROR(InputError, "no water bag", Model(space, {.particles = 10}, WaterBag{-0.31, 1}));
  CHECK(std::abs(Model(space, {.particles = 10}, WaterBag{-0.29, 1}).energy() + 0.29) < 1e-14);
}

TEMPLATE_LIST_TEST_CASE("a model works in place on the caller's Views, with the caller's reducer",
                        "[engines]", Spaces) {
  const TestType space;
  const Particles start = random_particles(5000);
  const auto q = to_buffer(space, "q", std::vector<float>(start.q.begin(), start.q.end()));
  const auto p = to_buffer(space, "p", std::vector<float>(start.p.begin(), start.p.end()));
  using Model = Hmf<TestType, Precision<float>, Reducer<InDouble>>;
  Model model(space, {.particles = 5000}, InPlace{q, p});
  Hmf<Oracle> reference(Oracle{}, {.particles = 5000}, start);
  model.advance(10);
  reference.advance(10);
  CHECK(model.positions().data() == q.data());
  CHECK(distance(particles_of(space, model), particles_of(Oracle{}, reference)) < 2e-5);

  detail::fill(space, q.data(), 5000, 1.0F);  // the next step must see this
  detail::fill(space, p.data(), 5000, 0.0F);
  model.advance(3);
  CHECK(std::abs(model.magnetization() - 1) < 1e-12);
  CHECK(model.temperature() < 1e-12);
  CHECK_ERROR(InputError, "5000 positions and 5000 momenta, and this rank holds 7",
              Model(space, {.particles = 7}, InPlace{q, p}));
}

TEMPLATE_LIST_TEST_CASE("a reducer that cannot add atomically keeps the tree", "[engines]",
                        Spaces) {
  CHECK(sum(TestType{}, "ones", 50000, One{}, Reducer<UnorderedInDouble>{}) == 50000);
}

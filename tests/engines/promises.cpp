// The guarantees of the mean-field engine: the same bits from every kernel and backend, errors that
// name their cause, and steps that neither allocate nor fence globally.
#include "../support/listener.hpp"
#include "../support/states.hpp"

using namespace ergodyn;

namespace {

template <class Space, class... Policies>
std::string hash_after(std::initializer_list<Index> step_counts,
                       const MeanFieldParameters<Cosine, Scheme>& parameters) {
  Hmf<Space, Integrator<Scheme>, Policies...> model(Space{}, parameters, Thermal{0.5});
  for (const Index steps : step_counts) model.advance(steps);
  return state_hash(model);
}

const MeanFieldTuning tunings[] = {
    {},
    {.max_cached_phases = 0, .block_particles = 128},
    {.block_particles = 1024},
    {.block_particles = 2048},
    {.block_particles = 4096},
    {.resident = false, .stages_per_store = 1},
    {.resident = false, .max_cached_phases = 0, .stages_per_store = 2},
    {.resident = false, .stages_per_store = 5}};

}  // namespace

TEMPLATE_LIST_TEST_CASE(
    "no bit depends on the backend, the path, the layout, or where a run pauses", "[engines]",
    Spaces) {
  for (const Index particles : {1, 33, 513, 9001}) {
    for (const Scheme& scheme : {Scheme(Symplectic1{}), Scheme(Symplectic4{}), Scheme(Pefrl{})}) {
      MeanFieldParameters<Cosine, Scheme> parameters{
          .particles = particles, .replicas = 3, .integrator = scheme};
      const std::string tree = hash_after<Oracle>({7}, parameters);
      const std::string exact = hash_after<Oracle, Reducer<Exact>>({7}, parameters);
      const std::string single = hash_after<Oracle, Precision<float>>({7}, parameters);
      for (const MeanFieldTuning& tuning : tunings) {
        parameters.tuning = tuning;
        CAPTURE(particles, scheme.name, &tuning - tunings);
        CHECK(hash_after<TestType>({7}, parameters) == tree);
        CHECK(hash_after<TestType, Layout<AoS>>({1, 0, 4, 2}, parameters) == tree);
        CHECK(hash_after<TestType, Reducer<Exact>>({3, 4}, parameters) == exact);
        CHECK(hash_after<TestType, Precision<float>>({5, 2}, parameters) == single);
      }
    }
  }
}

TEST_CASE("no bit depends on the backend at the sizes that fill a GPU", "[engines][large][slow]") {
  const std::pair<Index, Index> shapes[] = {{65536, 1},  {1 << 20, 1}, {999983, 2},
                                            {4096, 700}, {50001, 41},  {2500001, 1}};
  for (const auto& [particles, replicas] : shapes) {
    const MeanFieldParameters<Cosine, Scheme> parameters{.particles = particles,
                                                         .replicas = replicas};
    CAPTURE(particles, replicas);
    CHECK(hash_after<Fastest>({1, 2}, parameters) == hash_after<Oracle>({3}, parameters));
    CHECK(hash_after<Fastest, Reducer<Exact>>({2}, parameters) ==
          hash_after<Oracle, Reducer<Exact>>({2}, parameters));
  }
}

TEMPLATE_LIST_TEST_CASE("the reducers and precisions agree", "[engines]", Spaces) {
  const TestType space;
  const auto after = [&](auto policy, bool resident) {
    Hmf<TestType, decltype(policy)> model(
        space, {.particles = 20001, .tuning = {.resident = resident}}, WaterBag{0.6, 0.7});
    model.advance(20);
    return particles_of(space, model);
  };
  const Particles tree = after(Reducer<Tree>{}, true);
  CHECK(distance(after(Reducer<Exact>{}, true), tree) < 1e-13);
  CHECK(distance(after(Reducer<Atomic>{}, true), tree) < 1e-13);
  CHECK(distance(after(Reducer<Atomic>{}, false), tree) < 1e-13);
  CHECK(distance(after(Precision<float>{}, true), tree) < 5e-5);
}

TEMPLATE_LIST_TEST_CASE("a replica's bits do not depend on its batch", "[engines]", Spaces) {
  using Model = Hmf<TestType>;
  using Replica = typename Model::template Replica<WaterBag>;
  const TestType space;
  std::vector<Replica> replicas(300);
  replicas[211] = {.start = {0.6, 0.4}, .dt = 0.05};
  Model batch(space, {.particles = 1500, .seed = 9}, replicas);
  Model alone(space, {.particles = 1500, .dt = 0.05, .seed = 9},
              std::vector<Replica>{{.start = {0.6, 0.4}, .stream = 211}});
  batch.advance(10);
  alone.advance(10);
  const auto all = to_vector(space, batch.momenta());
  const Index first = Index{211} * 1500;
  CHECK((std::vector(all.begin() + first, all.begin() + first + 1500) ==
         to_vector(space, alone.momenta())));
  CHECK(batch.magnetization(0) != batch.magnetization(1));
}

TEMPLATE_LIST_TEST_CASE("a state that stops being finite is reported with its step", "[engines]",
                        Spaces) {
  const TestType space;
  const auto spoil = [&](auto model) {
    model.advance(4);
    detail::fill(space, model.momenta().data() + 700, 1, std::numeric_limits<double>::infinity());
    model.advance(20);
    CHECK_ERROR(RunError, "at step 5 the state stopped being finite (replica 1", model.energy());
  };
  for (const bool resident : {true, false}) {
    spoil(Hmf<TestType>(space, {.particles = 600, .replicas = 2, .tuning = {.resident = resident}},
                        WaterBag{}));
    spoil(Hmf<TestType, Reducer<Exact>>(
        space, {.particles = 600, .replicas = 2, .tuning = {.resident = resident}}, WaterBag{}));
  }
}

TEMPLATE_LIST_TEST_CASE("bad parameters are refused before anything is allocated", "[engines]",
                        Spaces) {
  using Model = Hmf<TestType>;
  const TestType space;
  const Listener listener;
  CHECK_ERROR(InputError, "particles is 0; it must be from 1", Model(space, {}, WaterBag{}));
  CHECK_ERROR(InputError, "dt is nan",
              Model(space, {.particles = 9, .dt = std::nan("")}, WaterBag{}));
  CHECK_ERROR(InputError, "replicas is 0",
              Model(space, {.particles = 9, .replicas = 0}, WaterBag{}));
  CHECK_ERROR(InputError, "at least 0.375", Model(space, {.particles = 9}, WaterBag{0.3, 0.5}));
  CHECK_ERROR(InputError, "m0 is 1.5; it must be from 0 to 1",
              Model(space, {.particles = 9}, WaterBag{1, 1.5}));
  CHECK_ERROR(InputError, "energy is -1", Model(space, {.particles = 9}, Thermal{-1}));
  CHECK_ERROR(InputError, "memory",
              Model(space, {.particles = Index{1} << 60, .replicas = 1 << 20}, WaterBag{}));
  CHECK_ERROR(InputError, "particles is 9, but the start has 3",
              Model(space, {.particles = 9}, random_particles(3)));
  CHECK_ERROR(InputError, "particle 1 has q = 1e+200",
              Model(space, {.particles = 1}, Particles{{1e200}, {0}}));
  CHECK(events.allocations == 0);
}

TEMPLATE_LIST_TEST_CASE("steady steps allocate nothing, fence nothing global, and are labelled",
                        "[engines]", Spaces) {
  for (const bool resident : {true, false}) {
    Hmf<TestType> model(TestType{}, {.particles = 30000, .tuning = {.resident = resident}},
                        WaterBag{});
    model.advance(1);
    model.measure();
    const Listener listener;
    model.advance(5);
    model.measure();
    check_steady("ergodyn::mean_field::");
  }
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("two models run side by side on the caller's streams", "[engines]") {
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams)
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  {
    using Model = Hmf<Kokkos::Cuda, Integrator<Scheme>>;
    Model first(Kokkos::Cuda(streams[0]), {.particles = 40000}, Thermal{0.5});
    Model second(Kokkos::Cuda(streams[1]), {.particles = 40000, .tuning = {.resident = false}},
                 Thermal{0.5});
    for (int i = 0; i < 5; ++i) {
      first.advance(4);
      second.advance(4);
    }
    const std::string expected = hash_after<Oracle>({20}, {.particles = 40000});
    CHECK(state_hash(first) == expected);
    CHECK(state_hash(second) == expected);
  }
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}
#endif

// Compares the gauge theories' averages with exact and published values, and checks that gauge
// invariance holds to rounding error.
#include <ergodyn/su2.hpp>

#include "../support/averages.hpp"
#include "../support/coverage.hpp"
#include "../support/doubling.hpp"
#include "../support/gauge_field.hpp"
#include "../support/listener.hpp"
#include "../support/run.hpp"
#include "../support/spaces.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

using Groups = std::tuple<Su2Group, U1Group>;

template <class Group = Su2Group, class Real = double>
Report averages(const GaugeParameters& parameters, Index steps, Index warmup = 50,
                Index every = 1) {
  GaugeTheory<Fastest, Group, Precision<Real>> model({}, parameters);
  return run_model(model, {.steps = warmup + steps, .measure_every = every, .warmup = warmup});
}

}  // namespace

TEST_CASE("the reducer makes every sum of a gauge field", "[su2]") {
  const GaugeParameters parameters{
      .size = {16, 12, 8}, .start = GaugeStart::hot, .loops = {2}, .correlator = 2, .flow = {0.02}};
  const std::vector<Observable> exact = Su2<Fastest>({}, parameters).observe();
  const std::vector<Observable> atomic = Su2<Fastest, Reducer<Atomic>>({}, parameters).observe();
  for (std::size_t k = 0; k < exact.size(); ++k) {
    INFO(exact[k].name);
    CHECK(std::abs(atomic[k].values[0] - exact[k].values[0]) < 1e-14);
  }
  Su2<Fastest> plain({}, parameters);
  Su2<Fastest, Reducer<Doubling>> twice({}, parameters);
  const auto doubles = [&](const auto& of) { return std::abs(of(twice) / of(plain) - 2) < 1e-10; };
  CHECK(doubles([](auto& model) { return model.plaquette().mean; }));
  CHECK(doubles([](auto& model) { return model.polyakov().mean.real(); }));
  CHECK(doubles([](auto& model) { return model.polyakov(1).correlator[0]; }));
  CHECK(doubles([](auto& model) { return model.wilson_loops({2})(2, 1); }));
  CHECK(doubles([](auto& model) { return model.flow({0.02})[0]; }));
}

TEMPLATE_LIST_TEST_CASE("one link has the right distribution at every coupling", "[su2]", Groups) {
  const auto check = [](auto alpha) {
    using Real = decltype(alpha);
    // By quadrature in the angle from the identity, where the Haar measure is sin² for SU(2).
    constexpr int cells = 200000;
    const double range = std::min(math::pi, 12 / std::sqrt(alpha + 1e-9));
    std::vector<double> below{0};
    double trace = 0;
    for (int i = 0; i < cells; ++i) {
      const double angle = (i + 0.5) * range / cells;
      const double weight =
          std::pow(std::sin(angle), TestType::reals - 2) * std::exp(alpha * (std::cos(angle) - 1));
      below.push_back(below.back() + weight);
      trace += weight * std::cos(angle);
    }
    CHECK(std::abs(mean_trace<TestType>(alpha) - trace / below.back()) < 1e-9);

    constexpr int draws = 100000;
    std::vector<double> places;
    std::vector<double> squares(TestType::reals);
    int tries = 0;
    for (Index i = 0; i < draws; ++i) {
      Draws<> random(random_key(1), i);
      GroupProposal<Real> proposal{0, -1};
      for (; proposal.margin < 0; ++tries) proposal = TestType::propose(alpha, random.block());
      const GroupElement<TestType, Real> u{TestType::complete(proposal.value, random.block())};
      const double radius = std::sqrt(u.algebra().dot(u.algebra()));
      places.push_back(below[to_size(std::min<Index>(
                           cells, std::lround(std::atan2(radius, u.x[0]) / range * cells)))] /
                       below.back());
      for (int n = 1; n < TestType::reals && radius > 0; ++n)
        squares[to_size(n)] += (u.x[n] + u.x[n] * u.x[n] / radius) / radius / draws;
    }
    std::sort(places.begin(), places.end());
    double gap = 0;
    for (std::size_t i = 0; i < places.size(); ++i)
      gap = std::max(gap, std::abs(places[i] - (static_cast<double>(i) + 0.5) / draws));
    INFO("alpha " << alpha << ", " << sizeof(Real) << " bytes");
    CHECK(gap * std::sqrt(draws) < 2.2);  // Kolmogorov–Smirnov; fails once in 8000
    CHECK(tries < 2.5 * draws);
    for (std::size_t n = 1; n < squares.size(); ++n)
      CHECK(std::abs(squares[n] - 1.0 / (TestType::reals - 1)) < 4 / std::sqrt(draws));
  };
  for (const double alpha : {0.0, 1e-3, 0.49, 0.5, 0.99, 1.0, 3.0, 40.0, 1e6}) {
    check(alpha);
    check(static_cast<float>(alpha));
  }
}

TEMPLATE_LIST_TEST_CASE("two dimensions have the exact plaquette and area law", "[su2][long]",
                        Groups) {
  for (const double beta : {0.0, 0.4, 2.3, 6.0}) {
    const double order = TestType::reals / 2.0;
    const double exact =
        beta > 0 ? std::cyl_bessel_i(order, beta) / std::cyl_bessel_i(order - 1, beta) : 0;
    const GaugeParameters parameters{
        .size = {22, 18}, .beta = beta, .overrelax = 1, .loops = {.size = 3, .multihit = beta > 3}};
    for (const Report& report :
         {averages<TestType>(parameters, 2000), averages<TestType, float>(parameters, 2000)}) {
      INFO("beta " << beta);
      check_result(report, "plaquette", exact, 0.001);
      for (int r = 1; r <= 3; ++r) {
        for (int t = 1; t <= 3; ++t)
          check_result(report, concat("wilson_", r, '_', t), std::pow(exact, r * t), 0.003);
      }
      if (beta > 3) check_result(report, "string_tension", -std::log(exact), 0.01);
    }
  }
}

TEST_CASE("8^4 has the tabulated plaquettes and Creutz ratios", "[su2][long][slow]") {
  const double table[][5] = {{2.2, 0.56919, 12e-5, 0.4053, 6e-4},
                             {2.3, 0.60233, 10e-5, 0.3174, 5e-4},
                             {2.5, 0.65233, 8e-5, 0.2112, 3e-4},
                             {6, 0.869964, 14e-6, 0.04558, 4e-5}};
  for (const auto& [beta, plaquette, error, creutz, creutz_error] : table) {
    const GaugeParameters parameters{
        .size = {8, 8, 8, 8}, .beta = beta, .overrelax = 1, .loops = {2}};
    const Report report = beta < 2.4 ? averages<Su2Group, float>(parameters, 800, 100, 2)
                                     : averages(parameters, 800, 100, beta < 3 ? 2 : 1);
    check_result(report, "plaquette", plaquette, 4 * error, error);
    check_result(report, "creutz_2_2", creutz, 4 * creutz_error, creutz_error);
  }
}

TEMPLATE_LIST_TEST_CASE("each observable is that of a walk on the host, in any gauge", "[su2]",
                        Groups) {
  check_observables_in_any_gauge<TestType>();
}

TEMPLATE_LIST_TEST_CASE("a field in float has the observables of the same links in double", "[su2]",
                        Groups) {
  check_float_against_double<TestType>();
}

TEST_CASE("a constant flux has its known topological charge", "[su2]") {
  check_constant_flux<Su2Group>(2, 1, [](double angle) {
    return GroupElement<Su2Group, double>{{std::cos(angle), 0, 0, std::sin(angle)}};
  });
  check_constant_flux<U1Group>(1, 0.5, [](double angle) {
    return GroupElement<U1Group, double>{{std::cos(angle), std::sin(angle)}};
  });
}

TEMPLATE_LIST_TEST_CASE("the plaquette that a sweep leaves has the bits of a fresh one",
                        "[su2][bits]", Groups) {
  for (const std::vector<Index>& size : {std::vector<Index>{34, 6}, {6, 10, 4}, {10, 6, 4, 8}}) {
    for (const int overrelax : {0, 2}) {
      GaugeTheory<Fastest, TestType, Precision<float>> model(
          {}, {.size = size, .overrelax = overrelax, .start = GaugeStart::hot});
      const auto check = [&] { CHECK(model.observe()[0].values[0] == model.plaquette().mean); };
      const auto first_layer = model.layer(0);
      for (const Index steps : {0, 1, 3, 0}) {
        model.advance(steps);
        check();
      }
      model.set_layer(0, first_layer);
      check();
      model.advance(1);
      model.overrelax();
      check();
      const auto links = model.links();
      model.advance(1);
      Kokkos::deep_copy(links, decltype(model)::Element::one());
      CHECK(model.observe()[0].values[0] == 1);
    }
  }
}

TEST_CASE("each field of a batch has the bits that it has alone", "[su2][bits]") {
  check_batch<Su2<Fastest>>();
}

TEMPLATE_LIST_TEST_CASE("a weak wave flows as the heat equation says, to third order",
                        "[su2][long]", Groups) {
  using Model = GaugeTheory<Fastest, TestType>;
  using E = typename Model::Element;
  Model model({}, {.size = {8, 4, 4, 4}});
  PlainField<E> field(model);
  const double k = 2 * math::pi / 8;
  for (Index i = 0; i < field.sites.cells(); ++i) {
    const double angle = 1e-3 * std::cos(k * field.sites.at(i)[0]);
    field.link(field.sites.at(i), 2) = {{std::cos(angle), std::sin(angle)}};
  }
  field.put(model);
  // A = 2θ for the generator σ/2, and the clover takes the central difference.
  const double amplitude = (TestType::reals == 4 ? 2e-3 : 1e-3) * std::sin(k);
  const double expected = amplitude * amplitude / 4 * std::exp(-2 * (2 - 2 * std::cos(k)) * 0.5);
  CHECK(std::abs(model.flow({0.5, 0.01}).back() / expected - 1) < 1e-5);

  Model rough({}, {.size = {4, 4, 4, 4}, .start = GaugeStart::hot});
  rough.advance(5);
  const auto energy = [&](double step) { return rough.flow({0.2, step}).back(); };
  CHECK(std::abs(std::log2((energy(0.01) - energy(0.005)) / (energy(0.005) - energy(0.0025))) - 3) <
        0.2);
}

TEST_CASE("t0 and the string tension are read off their curves", "[su2]") {
  const std::vector<Derived> derived =
      Su2<Fastest>::validate({}, {.size = {12, 12, 12, 12}, .loops = {6}, .flow = {1, 0.1, 0.25}})
          .derived;
  const auto named = [&](const std::string& name) {
    return *std::find_if(derived.begin(), derived.end(),
                         [&](const Derived& d) { return d.name == name; });
  };
  std::vector<double> energies;
  for (int step = 1; step <= 10; ++step) energies.push_back(0.4 / (0.1 * step));
  CHECK(std::abs(named("t0").function(energies, 0) - 0.625) < 1e-12);
  std::vector<double> loops;
  for (const std::string& name : named("string_tension").inputs) {
    const double r = name[7] - '0';
    loops.push_back(0.7 * std::exp(-(name[9] - '0') * (0.5 + 0.06 * r - math::pi / (12 * r))));
  }
  CHECK(std::abs(named("string_tension").function(loops, 0) - 0.06) < 1e-12);
}

TEMPLATE_LIST_TEST_CASE("no link depends on the backend, the layout, or where a run pauses",
                        "[su2][bits]", Spaces) {
  for (const std::vector<Index>& size :
       {std::vector<Index>{2, 2}, {34, 6}, {6, 10, 4}, {2, 4, 2, 6}, {10, 6, 4, 8}}) {
    const GaugeParameters parameters{
        .size = size, .beta = 1.1, .overrelax = 1, .start = GaugeStart::hot};
    const auto hash_after = [](auto model, std::initializer_list<Index> legs) {
      for (const Index steps : legs) model.advance(steps);
      return state_hash(model);
    };
    CHECK(hash_after(Su2<TestType, Layout<AoS>>({}, parameters), {1, 0, 3}) ==
          hash_after(Su2<Oracle>({}, parameters), {4}));
    CHECK(hash_after(U1<TestType, Precision<float>>({}, parameters), {1, 3}) ==
          hash_after(U1<Oracle, Precision<float>>({}, parameters), {4}));
  }
}

TEST_CASE("links stay in the group over a million sweeps in float", "[su2][long]") {
  Su2<Oracle, Precision<float>> model({}, {.size = {2, 2}, .start = GaugeStart::hot});
  for (int sweep = 0; sweep < 1000000; ++sweep) model.overrelax();
  for (const auto& link : to_vector(Oracle{}, model.links()))
    CHECK(std::abs(link.dot(link) - 1) < 5e-7F);
}

TEST_CASE("gauge steps allocate nothing, fence nothing global, and are labelled", "[su2]") {
  Su2<Fastest> model({}, {.size = {4, 4, 4, 4},
                          .overrelax = 1,
                          .loops = {2, 1, 0.5, true},
                          .correlator = 1,
                          .flow = {0.02}});
  model.observe();
  const Listener listener;
  CHECK_ERROR(InputError, "beta is -1", Su2<Fastest>({}, {.size = {4, 4}, .beta = -1}));
  CHECK_ERROR(InputError, "wilson-loops is 3", Su2<Fastest>({}, {.size = {4, 8}, .loops = {3}}));
  model.advance(2);
  model.observe();
  check_steady("ergodyn::gauge::");
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("both colours in one launch give the bits of the host", "[su2][large]") {
  // Only a field that outgrows the cache goes that way. In float, a site has 64 bytes.
  const int cache = detail::cuda::attribute(Kokkos::Cuda{}, cudaDevAttrL2CacheSize);
  const int times = 2 * (cache / (2 * 34 * 30 * 26 * 64) + 2);
  const GaugeParameters parameters{
      .size = {34, 30, 26, times}, .overrelax = 1, .start = GaugeStart::hot};
  const auto check = [&](auto gpu, auto host) {
    const Listener listener;
    gpu.advance(1);
    CHECK(events.labels.at(0).ends_with("both_colours"));
    host.advance(1);
    CHECK(state_hash(gpu) == state_hash(host));
  };
  check(Su2<Kokkos::Cuda, Layout<AoS>>({}, parameters), Su2<Oracle>({}, parameters));
  check(Su2<Kokkos::Cuda, Precision<float>>({}, parameters),
        Su2<Oracle, Precision<float>>({}, parameters));
}

// Athenodorou and Teper, "SU(N) gauge theories in 3+1 dimensions: glueball spectrum, string
// tensions and topology".
TEST_CASE("30^4 has the published plaquette, in both precisions", "[su2][large]") {
  const GaugeParameters parameters{.size = {30, 30, 30, 30}, .beta = 2.6, .overrelax = 1};
  for (const Report& report :
       {averages(parameters, 11000, 500), averages<Su2Group, float>(parameters, 11000, 500)}) {
    check_result(report, "plaquette", 0.6700089, 3e-6, 5e-7);
    CHECK(std::abs(report["plaquette"].value - 0.6700089) < 1e-5);
  }
}

TEST_CASE("the string tension is the published one", "[su2][large]") {
  const Report report = averages<Su2Group, float>(
      {.size = {20, 20, 20, 16}, .beta = 2.427, .overrelax = 3, .loops = {7, 25, 0.5, true}}, 4000,
      300, 10);
  const Estimate found = report["sqrt_string_tension"];
  CHECK(std::abs(found.value / 0.24013 - 1) < 0.05);
  CHECK(found.error < 0.003);
}

TEST_CASE("four time slices deconfine at the published coupling", "[su2][large]") {
  // There, the Binder cumulant passes the value of the Ising model in three dimensions.
  const auto binder = [](double beta) {
    return averages<Su2Group, float>({.size = {24, 24, 24, 4}, .beta = beta, .overrelax = 3}, 20000,
                                     1000, 4)["polyakov_binder"];
  };
  const Estimate below = binder(2.2986 - 0.005);
  const Estimate above = binder(2.2986 + 0.005);
  CHECK(below.value + 2 * below.error < 0.46547);
  CHECK(above.value - 2 * above.error > 0.46547);
}
#endif

TEST_CASE("a layout with gaps has room for them, and the same links", "[su2]") {
  const GaugeParameters parameters{.size = {6, 4, 2, 4}, .start = GaugeStart::hot};
  Su2<Fastest, Layout<Padded>> padded({}, parameters);
  Su2<Fastest> plain({}, parameters);
  CHECK(padded.links().size() == 5 * 6 * 4 * 2 * 4 - 1);
  padded.advance(2);
  plain.advance(2);
  CHECK(state_hash(padded) == state_hash(plain));
}

TEST_CASE("gauge results that are marked reliable are right, in short runs and long",
          "[su2][long][slow]") {
  const auto report_of = [](std::uint64_t seed, Index sweeps) {
    Su2<Oracle, Precision<float>> model({}, {.size = {4, 4, 4, 4}, .beta = 2.1, .seed = seed});
    return run_model(model, {.steps = sweeps + 100, .measure_every = 1, .warmup = 100});
  };
  const Report long_run = report_of(0, 100000);
  const auto add = [&](Coverage& coverage, const Report& report) {
    for (const char* name : {"plaquette", "polyakov", "polyakov_susceptibility", "polyakov_binder"})
      coverage.add(report[name], long_run[name].value);
  };
  Coverage any_length;
  Coverage usual;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    for (const Index sweeps : {100, 250, 500}) add(any_length, report_of(seed, sweeps));
    add(usual, report_of(seed, 1000));
  }
  check_misses(any_length);
  check_calibration(usual);
}

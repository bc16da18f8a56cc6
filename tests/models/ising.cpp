// Compares the Ising model's thermal averages and error bars with exact and published results.
#include <ergodyn/ising.hpp>
#include <ergodyn/run/loop.hpp>

#include <bit>

#include "../support/averages.hpp"
#include "../support/coverage.hpp"
#include "../support/run.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

constexpr double critical = ising_critical_temperature;
constexpr IsingAlgorithm metropolis = IsingAlgorithm::metropolis;
constexpr IsingAlgorithm heat_bath = IsingAlgorithm::heat_bath;
constexpr IsingAlgorithm swendsen_wang = IsingAlgorithm::swendsen_wang;

template <class Space = Fastest, class Order = Checkerboard>
Report averages(const IsingParameters<Order>& parameters, Index steps, Index measure_every = 2) {
  Ising<Space, Lattice<Order>> model(Space{}, parameters);
  return run_model(
      model, {.steps = steps + steps / 10, .measure_every = measure_every, .warmup = steps / 10});
}

/// Computes every result exactly, by summing over all the states in Gray-code order.
std::map<std::string, double> enumerate(const std::vector<Index>& size, double temperature,
                                        double coupling, double field) {
  int sites = 1;
  for (const Index side : size) sites *= static_cast<int>(side);
  std::vector<std::vector<int>> neighbours(static_cast<std::size_t>(sites));
  std::vector<int> sign(neighbours.size(), 1);
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    auto stride = Index{1};
    for (const Index side : size) {
      const Index place = static_cast<Index>(i) / stride % side;
      for (const Index step : {Index{1}, side - 1})
        neighbours[i].push_back(
            static_cast<int>(static_cast<Index>(i) + ((place + step) % side - place) * stride));
      sign[i] *= place % 2 == 0 ? 1 : -1;
      stride *= side;
    }
  }
  std::map<std::array<int, 3>, double> states;  // by Σ s s', Σ s and the staggered sum
  std::array<int, 3> sums{sites * static_cast<int>(size.size()), sites,
                          std::accumulate(sign.begin(), sign.end(), 0)};
  std::uint32_t down = 0;
  for (std::uint32_t n = 1; ++states[sums], n < 1U << sites; ++n) {
    const auto i = static_cast<std::size_t>(std::countr_zero(n));
    const auto spin = [&](auto j) { return (down >> j & 1U) != 0 ? -1 : 1; };
    for (const int j : neighbours[i]) sums[0] -= 2 * spin(i) * spin(j);
    sums[1] -= 2 * spin(i);
    sums[2] -= 2 * spin(i) * sign[i];
    down ^= 1U << i;
  }
  const auto mean = [&](const auto& of) {
    long double total = 0;
    long double z = 0;
    for (const auto& [key, count] : states) {
      const double energy = -coupling * key[0] - field * key[1];
      const long double weight = count * std::exp(static_cast<long double>(-energy / temperature));
      total += weight * of(energy / sites, 1.0 * key[1] / sites, 1.0 * key[2] / sites);
      z += weight;
    }
    return static_cast<double>(total / z);
  };
  const double e = mean([](double x, double, double) { return x; });
  const double m = mean([](double, double x, double) { return x; });
  const double abs_m = mean([](double, double x, double) { return std::abs(x); });
  const double m2 = mean([](double, double x, double) { return x * x; });
  return {
      {"energy", e},
      {"specific_heat", sites * mean([&](double x, double, double) { return (x - e) * (x - e); }) /
                            (temperature * temperature)},
      {"magnetization", m},
      {"abs_magnetization", abs_m},
      {"staggered_magnetization", mean([](double, double, double x) { return std::abs(x); })},
      {"susceptibility", sites * (m2 - abs_m * abs_m) / temperature},
      {"susceptibility_signed", sites * (m2 - m * m) / temperature},
      {"binder", 1 - mean([](double, double x, double) { return x * x * x * x; }) / (3 * m2 * m2)}};
}

}  // namespace

TEST_CASE("the exact solutions agree with the tables, enumeration and Onsager", "[ising]") {
  const auto check = [](const std::optional<IsingExact>& found, double energy, double heat,
                        double tolerance = 1e-10) {
    REQUIRE(found);
    CHECK(std::abs(found->energy - energy) < tolerance);
    CHECK(std::abs(found->specific_heat - heat) < tolerance);
  };
  check(ising_exact({4, 4}, critical), -1.5656237876, 0.7832668259);
  check(ising_exact({16, 16}, 3), -0.8176893679, 0.4043325742);
  check(ising_exact({64, 64}, 1.8), -1.8593038057, 0.4392181812);
  check(ising_exact({64, 64}, 2 * critical, -2), 2 * -1.4239383898, 2.1922113931);
  for (const double temperature : {0.1, 1.0, critical, 7.0, 1e4}) {
    for (const auto& [size, coupling, field] : {std::tuple{std::vector<Index>{3, 5}, 1.0, 0.0},
                                                {{6, 2}, -0.5, 0.0},
                                                {{10}, 1.0, 0.3},
                                                {{2}, -1.0, 0.0},
                                                {{7}, -1.0, 2.5}}) {
      auto exact = enumerate(size, temperature, coupling, field);
      check(ising_exact(size, temperature, coupling, field), exact["energy"],
            exact["specific_heat"]);
    }
  }
  // Ferdinand and Fisher, "Bounded and inhomogeneous Ising models I", to order 1/L.
  const double l = 65536;
  check(ising_exact({65536, 65536}, critical), -std::sqrt(2.0) - 0.622439 / l,
        8 / (math::pi * critical * critical) * std::log(l) + 0.138149 - 0.170951 / l, 1e-6);
  check(ising_exact({65536, 65536}, 1.8), -1.8593038057, 0.4392181812);
  check(ising_exact({65536, 2}, 0.01), -2, 0);
  CHECK_FALSE(ising_exact({4, 4}, 2, 1, 0.1));
  CHECK_FALSE(ising_exact({4, 4, 4}, 2));
}

TEST_CASE("every algorithm and order has the exact energy and specific heat",
          "[ising][long][slow]") {
  // No thin strips: below Tc, a local algorithm takes too long to put domain walls across them.
  for (const std::vector<Index>& size : {std::vector<Index>{12, 12}, {10, 14}, {66, 16}}) {
    const bool small = size[0] < 64;
    for (const double temperature : {1.8, critical, 3.0}) {
      const IsingExact exact = *ising_exact(size, temperature);
      const auto check = [&](const Report& report) {
        INFO(summary_text(report));
        check_result(report, "energy", exact.energy, 0.004);
        check_result(report, "specific_heat", exact.specific_heat, 0.035 * exact.specific_heat);
      };
      for (const IsingAlgorithm algorithm : {metropolis, heat_bath}) {
        check(averages({.size = size,
                        .temperatures = {temperature},
                        .algorithm = algorithm,
                        .replicas = small ? 32 : 16},
                       small ? 6000 : 20000, 5));
        check(averages<Fastest, DoubleCheckerboard>(
            {.size = size, .temperatures = {temperature}, .algorithm = algorithm, .replicas = 16},
            small ? 4000 : 5000, 2));
#ifdef KOKKOS_ENABLE_SERIAL
        if (size[0] == 10)
          check(averages<Kokkos::Serial, RandomSite>(
              {.size = size, .temperatures = {temperature}, .algorithm = algorithm}, 150000));
#endif
      }
      check(averages(
          {.size = size, .temperatures = {temperature}, .algorithm = swendsen_wang, .replicas = 32},
          small ? 2000 : 1000, 1));
    }
  }
}

TEST_CASE("a field, an antiferromagnet and every dimension agree with enumeration",
          "[ising][long][slow]") {
  struct Case {
    std::vector<Index> size;
    double temperature;
    double coupling;
    double field;
  };
  for (const Case& c : {Case{{16}, 2, 1, 0.2}, Case{{4, 4}, 2.5, 1, -0.3}, Case{{4, 4}, 2.5, -1, 0},
                        Case{{6, 4}, 2, -1, 1.5}, Case{{2, 2, 6}, 4.5, 1, 0},
                        Case{{4, 2, 2}, 4, -1, 0.5}, Case{{2, 2, 2, 2}, 7, 1, 0.1}}) {
    const auto exact = enumerate(c.size, c.temperature, c.coupling, c.field);
    for (const IsingAlgorithm algorithm : {metropolis, heat_bath, swendsen_wang}) {
      if (algorithm == metropolis && c.size.front() * c.size.back() != 24 && c.size.back() != 6)
        continue;
      const Report report = averages(
          {c.size, {c.temperature}, c.coupling, c.field, algorithm, IsingStart::hot, 1, 64}, 16000,
          4);
      INFO(summary_text(report));
      for (const auto& [name, value] : exact)
        check_result(report, name, value, 0.02 * std::max(0.5, std::abs(value)));
    }
  }
}

TEST_CASE("the critical Binder cumulant and correlation length are the universal ones",
          "[ising][long][slow]") {
  // Salas and Sokal, "Universal amplitude ratios in the critical two-dimensional Ising model on a
  // torus".
  const Report square = averages({.size = {64, 64}, .replicas = 32}, 120000, 100);
  check_result(square, "binder", 0.6106901, 0.002);
  check_result(square, "correlation_length", 0.9050488 * 64, 0.6);

  // The leading correction falls as L^−0.83; two sizes take it out.
  const auto cube = [](Index side) {
    return averages({.size = {side, side, side}, .temperatures = {1 / 0.221654626}, .replicas = 32},
                    40000, 20)["binder"];
  };
  const Estimate small = cube(6);
  const Estimate large = cube(14);
  const double ratio = std::pow(14.0 / 6, 0.83);
  const double error = std::hypot(ratio * large.error, small.error) / (ratio - 1);
  CHECK(std::abs((ratio * large.value - small.value) / (ratio - 1) - 0.46547) < 4 * error);
  CHECK(error < 0.004);
}

TEST_CASE("a chain's correlation length is exact", "[ising][long]") {
  const double decay = std::tanh(1.0);
  check_result(averages({.size = {100},
                         .temperatures = {1},
                         .coupling = -1,
                         .algorithm = swendsen_wang,
                         .replicas = 64},
                        5000),
               "correlation_length", std::sqrt(decay) / (1 - decay), 0.2);
}

TEST_CASE("parallel tempering is exact, and carries a cold lattice between its two states",
          "[ising][long]") {
  const std::vector<double> ladder{1.2, 1.6, 1.9, 2.2, 2.6, 3.2};
  std::vector<AnyModel> models = by_temperature(Ising<Fastest>(
      {}, {.size = {8, 8}, .temperatures = ladder, .replicas = 32, .swap_every = 3}));
  const std::vector<RunOptions> options(models.size(),
                                        {.steps = 11000, .measure_every = 5, .warmup = 1000});
  const std::vector<Report> reports = detail::Loop(models, options).run();
  for (std::size_t t = 0; t < ladder.size(); ++t) {
    const IsingExact exact = *ising_exact({8, 8}, ladder[t]);
    check_result(reports[t], "energy", exact.energy, 0.003);
    check_result(reports[t], "specific_heat", exact.specific_heat, 0.02);
    check_result(reports[t], "magnetization", 0, 0.03);
    CHECK(reports[t]["swap_acceptance"].value > 0.2);
  }
}

TEST_CASE("replicas that agree are not reliable until they have settled", "[ising]") {
  const Report early =
      averages({.size = {32, 32, 32}, .temperatures = {4.5115}, .replicas = 32}, 200);
  for (const char* name : {"energy", "abs_magnetization", "specific_heat"})
    CHECK_FALSE(early[name].reliable);
  CHECK_FALSE(
      averages({.size = {8, 8, 8}, .temperatures = {0.1}, .replicas = 8}, 1000)["energy"].reliable);
  const Report late = averages({.size = {8, 8, 8}, .temperatures = {6}, .replicas = 32}, 1000);
  for (const char* name : {"energy", "abs_magnetization", "specific_heat"})
    CHECK(late[name].reliable);
}

TEST_CASE("results that are marked reliable are right, in short runs and long",
          "[ising][long][slow]") {
  const IsingExact exact = *ising_exact({16, 16}, critical);
  const Report long_run =
      averages({.size = {16, 16}, .algorithm = swendsen_wang, .seed = 0, .replicas = 32}, 50000, 1);
  const auto add = [&](Coverage& coverage, const Report& report) {
    coverage.add(report["energy"], exact.energy);
    coverage.add(report["specific_heat"], exact.specific_heat);
    for (const char* name : {"abs_magnetization", "susceptibility", "binder"})
      coverage.add(report[name], long_run[name].value);
  };
  Coverage any_length;
  Coverage usual;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    for (const Index sweeps : {500, 2000, 10000, 40000})
      add(any_length, averages<Oracle>({.size = {16, 16}, .seed = seed}, sweeps, 10));
    const IsingParameters<> clusters{.size = {16, 16}, .algorithm = swendsen_wang, .seed = seed};
    for (const Index sweeps : {300, 1000}) add(any_length, averages<Oracle>(clusters, sweeps, 1));
    add(usual, averages<Oracle>(clusters, 5000, 1));
  }
  check_misses(any_length);
  check_calibration(usual);
}

TEST_CASE("replicas that freeze into different domains are not reliable", "[ising]") {
  const Report frozen = averages(
      {.size = {16, 16, 16}, .temperatures = {1.5}, .start = IsingStart::hot, .replicas = 8}, 3000);
  for (const char* name : {"energy", "abs_magnetization", "susceptibility"})
    CHECK_FALSE(frozen[name].reliable);
}

TEST_CASE("error bars cover the exact value at the right rate", "[ising][long][slow]") {
  constexpr int seeds = 300;
  const IsingExact exact = *ising_exact({8, 8}, critical);
  for (const auto& [name, value] :
       {std::pair{"energy", exact.energy}, {"specific_heat", exact.specific_heat}}) {
    int within_one = 0;
    int within_two = 0;
    for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
      const Estimate estimate = averages<Oracle>({.size = {8, 8}, .seed = seed}, 4000, 1)[name];
      within_one += std::abs(estimate.value - value) < estimate.error ? 1 : 0;
      within_two += std::abs(estimate.value - value) < 2 * estimate.error ? 1 : 0;
    }
    INFO(name << ": " << within_one << " and " << within_two << " of " << seeds);
    CHECK(std::abs(within_one - 0.683 * seeds) < 3.5 * std::sqrt(0.683 * 0.317 * seeds));
    CHECK(std::abs(within_two - 0.954 * seeds) < 3.5 * std::sqrt(0.954 * 0.046 * seeds));
  }
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("the critical energy of 64x64 is exact to five digits", "[ising][large]") {
  Ising<Kokkos::Cuda> model({}, {.size = {64, 64}, .replicas = 4096});
  model.advance(20000);
  constexpr int samples = 20000;
  std::vector<double> means(4096);
  for (int i = 0; i < samples; ++i) {
    model.advance(100);
    const std::vector<IsingMeasurement> all = model.measure();
    for (std::size_t r = 0; r < all.size(); ++r) means[r] += all[r].energy / samples;
  }
  const Report report{
      .results = {{"energy", {mean_of(means), std::sqrt(detail::variance_of_mean(means))}}}};
  check_result(report, "energy", -1.4239383898, 1e-5);
}
#endif

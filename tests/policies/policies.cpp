// The policies on their own: the integrators' orders and errors, Philox's published answers,
// fixed-point sums and layouts.
#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/primitives.hpp>

#include <algorithm>
#include <set>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

struct Pendulum {
  double q = 2;
  double p = 0;

  void step(const Scheme& scheme, double dt) {
    symplectic_step(
        scheme, dt, [&](double h) { p -= h * std::sin(q); }, [&](double h) { q += h * p; });
  }
  double energy() const { return p * p / 2 - std::cos(q); }
};

Pendulum swing(const Scheme& scheme, double time, int steps) {
  Pendulum pendulum;
  for (int i = 0; i < steps; ++i) pendulum.step(scheme, time / steps);
  return pendulum;
}

struct KnownAnswers {
  RandomBlock* out;
  KOKKOS_FUNCTION void operator()(Index i) const {
    const std::uint32_t w = i == 0 ? 0 : 0xffffffff;
    out[i] = Philox::generate({w, w, w, w}, {w, w});
  }
};

}  // namespace

TEST_CASE("an Integrator policy chooses the scheme of a step", "[policies]") {
  std::vector<double> times;
  const auto record = [&](double h) { times.push_back(h); };
  symplectic_step(Integrator<Leapfrog>{}, 2, record, record);
  symplectic_step(Integrator<Symplectic1>{}, 3, record, record);
  CHECK(times == std::vector<double>{1, 2, 1, 3, 3});
  CHECK(Scheme(Integrator<Pefrl>{}).identity() == "pefrl");
}

TEST_CASE("each scheme has its order", "[policies]") {
  const Pendulum exact = swing(BlanesMoan6{}, 4, 400);
  for (const Scheme& scheme : Scheme::shipped()) {
    const auto error = [&](int steps) {
      const Pendulum end = swing(scheme, 4, steps);
      return std::hypot(end.q - exact.q, end.p - exact.p);
    };
    const int steps = scheme.order == 6 ? 16 : 128;
    CAPTURE(scheme.name);
    CHECK(std::abs(std::log2(error(steps) / error(2 * steps)) - scheme.order) < 0.1);
  }
}

TEST_CASE("each scheme has its known cost and energy error on a pendulum", "[policies]") {
  // At 0.04 time units a force evaluation; the figures are to two digits.
  const std::tuple<Scheme, int, double> known[] = {
      {Leapfrog{}, 1, 4.3e-4},    {Symplectic4{}, 3, 1.3e-5}, {Pefrl{}, 4, 2.7e-6},
      {Symplectic6{}, 7, 1.8e-6}, {BlanesMoan4{}, 6, 8.5e-8}, {BlanesMoan6{}, 11, 4.9e-9}};
  for (const auto& [scheme, stages, expected] : known) {
    CAPTURE(scheme.name);
    CHECK(scheme.stages() == stages);
    Pendulum pendulum;
    double worst = 0;
    for (int i = 0; i < 5000; ++i) {
      pendulum.step(scheme, 0.04 * stages);
      worst = std::max(worst, std::abs(pendulum.energy() - Pendulum{}.energy()));
    }
    CHECK(std::abs(worst / expected - 1) < 0.05);
  }
}

TEST_CASE("a scheme is found by name, and a bad table is refused", "[policies]") {
  CHECK(Scheme::named("Blanes_Moan-4").name == "blanes-moan4");
  CHECK_ERROR(InputError, "must be one of symplectic1, leapfrog", Scheme::named("euler"));
  CHECK_ERROR(InputError, "sum to 0.9", Scheme("short", 1, {{0.9, 1}}));
  CHECK_ERROR(InputError, "must sum to 1", Scheme("empty", 1, {}));
  CHECK(Scheme("leapfrog", 2, {{0, 0.5}, {1, 0.5}}).identity() != Scheme(Leapfrog{}).identity());
}

TEMPLATE_LIST_TEST_CASE("Philox gives its published answers", "[policies]", Spaces) {
  const TestType space;
  const auto out = zeros<RandomBlock>(space, "out", 2);
  for_each(space, "philox", 2, KnownAnswers{out.data()});
  const auto found = to_vector(space, out);
  const RandomBlock known[] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                               {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}};
  for (int word = 0; word < 4; ++word) {
    CHECK(found[0][word] == known[0][word]);
    CHECK(found[1][word] == known[1][word]);
  }
}

TEST_CASE("seed, replica, index, step and draw never stand in for each other", "[policies]") {
  std::set<double> seen;
  std::size_t drawn = 0;
  const Index values[] = {0, 1, Index{1} << 16, Index{1} << 32, Index{1} << 47};
  for (const Index seed : values) {
    for (const Index replica : values) {
      const RandomKey key =
          random_key(static_cast<std::uint64_t>(seed), static_cast<std::uint64_t>(replica));
      for (const Index index : values) {
        for (const Index step : values) {
          Draws<> draws(key, index, step);
          for (int draw = 0; draw < 3; ++draw, ++drawn) seen.insert(draws.uniform());
        }
      }
    }
  }
  CHECK(seen.size() == drawn);
}

TEST_CASE("uniform and normal draws have the right moments", "[policies]") {
  Array<RunningMean, 5> moments{};
  for (Index i = 0; i < 200000; ++i) {
    Draws<> draws(random_key(7), i);
    const double u = draws.uniform();
    const double z = draws.normal();
    const double samples[] = {u, u * u, z * u, z * z, z * z * z * z};
    for (int k = 0; k < 5; ++k) moments[k].add(samples[k]);
  }
  const double exact[] = {0.5, 1.0 / 3, 0, 1, 3};
  for (int k = 0; k < 5; ++k)
    CHECK(std::abs(moments[k].estimate().value - exact[k]) < 4 * moments[k].estimate().error);
}

TEST_CASE("narrow draws are uniform and independent, and leave the other draws alone",
          "[policies]") {
  constexpr int items = 60000;
  std::array<int, 3 * 4 * 5> counts{};
  std::set<std::uint32_t> words;
  for (Index item = 0; item < items; ++item) {
    Draws<> draws(random_key(3), item);
    const int state = draws.below<std::uint8_t>(3);
    const auto quarter = static_cast<int>(4 * draws.uniform_float());
    ++counts.at(to_size((state * 4 + quarter) * 5 + draws.below(5)));
    if (item >= 100) continue;
    for (int k = 0; k < 9; ++k) words.insert(draws.word());
    const RandomBlock block = draws.block();
    CHECK(block[0] == Draws<>(random_key(3), item).block()[0]);
    words.insert(block.values, block.values + 4);
  }
  CHECK(words.size() == 1300);
  double chi_squared = 0;
  for (const int count : counts) chi_squared += (count - 1000.0) * (count - 1000.0) / 1000;
  CHECK(chi_squared < 109);  // exceeded once in 10^4 times, with 59 degrees of freedom

  Draws<> extremes({}, 0, 0, RandomBlock{0, ~0U, 0, ~0U});
  CHECK(extremes.uniform_float() > 0);
  CHECK(extremes.uniform_float() < 1);
  CHECK(extremes.below(7) == 0);
  CHECK(extremes.below<std::uint8_t>(256) == 255);

  int used = 0;
  Draws<> pair({}, 0, 0, RandomBlock{0, 0, 0, 0}, &used);
  pair.below<std::uint8_t>(3);
  pair.uniform_float();
  CHECK(used == 1);
}

TEST_CASE("a fixed-point sum has the same bits in any order, and loses nothing to cancellation",
          "[policies]") {
  std::vector<double> terms = uniform_numbers(3000, 1e10, 2);
  for (std::size_t i = 0; i < 3000; ++i) terms.push_back(-terms[i]);
  terms.insert(terms.end(), {0x1p-60, -0.25, 0.25});
  std::mt19937 engine(3);
  for (int trial = 0; trial < 20; ++trial) {
    std::shuffle(terms.begin(), terms.end(), engine);
    FixedPointSum sum = FixedPointSum::of_terms(1000, ElementOf<double>{terms.data()});
    for (std::size_t i = 1000; i < terms.size(); ++i) sum = sum + FixedPointSum::of(terms[i]);
    CHECK(sum.value() == 0x1p-60);
  }
}

TEST_CASE("a small fixed-point sum keeps its digits, whatever its sign", "[policies]") {
  for (const double term : {0x1.8p-60, -0x1.8p-60, -0x1.234567p-30, -1e11})
    CHECK(FixedPointSum::of(term).value() == term);
}

TEST_CASE("a fixed-point sum out of range is NaN, never a wrong number", "[policies]") {
  for (const double term : {2e11, -2e11, 1e300, -1e300, std::nan(""), -std::nan(""),
                            std::numeric_limits<double>::infinity()}) {
    CHECK(std::isnan((FixedPointSum::of(term) + FixedPointSum::of(-term)).value()));
  }
  FixedPointSum sum = FixedPointSum::of(1e11);
  for (int doubling = 1; doubling < 80; ++doubling) {
    sum = sum + sum;
    CHECK((doubling <= 12 ? sum.value() == std::ldexp(1e11, doubling) : std::isnan(sum.value())));
  }
}

TEMPLATE_LIST_TEST_CASE("a layout places its columns as it says", "[policies]", Spaces) {
  const auto soa = allocate_columns<float, 3>(TestType{}, "soa", 10, Layout<SoA>{});
  const auto aos = allocate_columns<float, 3>(TestType{}, "aos", 10, Layout<AoS>{});
  CHECK((soa[2].data() - soa[0].data() == 20 && soa[2].stride(0) == 1 && soa[2].extent(0) == 10));
  CHECK((aos[2].data() - aos[0].data() == 2 && aos[2].stride(0) == 3 && aos[2].extent(0) == 10));
}

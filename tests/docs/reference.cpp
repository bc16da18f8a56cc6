// The code that docs/reference/policies.md and docs/reference/primitives.md quote.
#include <ergodyn/analysis/fit.hpp>
#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/comm/halo.hpp>
#include <ergodyn/energy.hpp>
#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/primitives.hpp>
#include <ergodyn/run.hpp>
#include <ergodyn/run/parameter.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

// nvcc wants a kernel's lambda in a function that is not a test case.
namespace reference {

using Space = Kokkos::DefaultExecutionSpace;

void sums(const Space& space) {
  const Index n = 1000;
  const Buffer<double, Space> x = zeros<double>(space, "x", n);
  const auto fill = KOKKOS_LAMBDA(Index i) { x(i) = static_cast<double>(i); };
  for_each(space, "fill", n, fill);

  const auto powers = KOKKOS_LAMBDA(Index i) { return Array<double, 2>{x(i), x(i) * x(i)}; };
  const auto [first, second] = sum(space, "moments", n, powers).values;

  Workspace<Space> workspace;
  const auto totals = zeros<double>(space, "totals", 1);
  const auto term = KOKKOS_LAMBDA(Index i) { return x(i); };
  reduce(space, "total", n, term, Kokkos::subview(totals, 0), workspace, Reducer<Exact>{});

  CHECK(first == 499500);
  CHECK(second == 332833500);
  CHECK(to_vector(space, totals)[0] == 499500);
}

void rings(const Space& space, Workspace<Space>& workspace) {
  using Batch = Kokkos::View<double**, Kokkos::LayoutRight, Space::memory_space>;
  const Batch q("q", 100, 64);  // 100 rings of 64 pendulums
  const Batch p("p", 100, 64);
  Kokkos::deep_copy(space, q, 1.0);

  const auto force = KOKKOS_LAMBDA(Index i, const Positions<double>& x, Index replica) {
    const double left = x(i > 0 ? i - 1 : x.size() - 1);
    const double right = x(i + 1 < x.size() ? i + 1 : 0);
    const double gravity = 0.01 * static_cast<double>(replica);
    return math::fma(-gravity, math::sincos(x(i)).sin, (right - x(i)) - (x(i) - left));
  };
  const auto velocity = KOKKOS_LAMBDA(Index i, double momentum) {
    return i % 2 == 0 ? momentum : momentum / 2;  // masses of 1 and 2
  };
  symplectic_steps(space, "rings", q, p, Integrator<Pefrl>{}, 0.1, 50, force, workspace, velocity);

  CHECK(to_vector(space, Kokkos::subview(q, 0, Kokkos::ALL))[0] == 1);
  CHECK(to_vector(space, Kokkos::subview(q, 99, Kokkos::ALL))[0] < 0);
}

void orders(const Space& space, Workspace<Space>& workspace) {
  const auto keys = to_buffer(space, "keys", std::vector{2, 0, 3, 0});
  const auto key_of = KOKKOS_LAMBDA(Index i) { return keys(i); };
  const auto nonzero = KOKKOS_LAMBDA(Index i) { return keys(i) != 0; };
  const auto out = zeros<Index>(space, "out", 4);
  const auto kept = zeros<Index>(space, "kept", 1);

  exclusive_scan(space, "offsets", key_of, out, workspace);
  CHECK(to_vector(space, out) == std::vector<Index>{0, 2, 2, 5});

  histogram(space, "counts", 4, key_of, out, workspace);
  CHECK(to_vector(space, out) == std::vector<Index>{2, 0, 1, 1});

  compact(space, "nonzero", 4, nonzero, out, Kokkos::subview(kept, 0), workspace);
  CHECK(to_vector(space, Kokkos::subview(out, std::pair(0, 2))) == std::vector<Index>{0, 2});

  Buckets<Space> buckets;
  buckets.sort(space, "cells", 4, 4, key_of);
  CHECK(to_vector(space, buckets.starts()) == std::vector{0, 2, 2, 3, 4});

  const auto values = to_buffer(space, "values", std::vector{0, 1, 2, 3});
  sort_by_key(space, "sort", keys, values, workspace);
  CHECK(to_vector(space, values) == std::vector{1, 3, 0, 2});

  CHECK(to_vector(space, kept)[0] == 2);
  CHECK(to_vector(space, buckets.order()) == to_vector(space, values));
}

void neighbours(const Space& space) {
  const Index n = 10;
  const Kokkos::View<double**, Space> positions("positions", n, 3);
  const auto on_a_ring = KOKKOS_LAMBDA(Index i) { positions(i, 0) = static_cast<double>(i); };
  for_each(space, "ring", n, on_a_ring);
  const auto near = zeros<int>(space, "near", n);

  NeighbourList<Space> list(space, n, 2.5, 0.3);
  list.update(PeriodicBox{.lengths = {10, 10, 10}}, positions);
  const auto count = KOKKOS_LAMBDA(Index i, Index, const Vector3&, double) { ++near(i); };
  list.for_each_pair("count", count);

  CHECK(to_vector(space, near) == std::vector(10, 4));
}

void random_columns(const Space& space) {
  const Index n = 10000;
  const Index step = 7;
  const std::uint64_t seed = 1;

  const auto columns = allocate_columns<double, 2>(space, "particles", n, Layout<AoS>{});
  const Column<double, Space>& q = columns[0];
  const Column<double, Space>& p = columns[1];

  const RandomKey key = random_key(seed);
  const auto draw = KOKKOS_LAMBDA(Index i) {
    Draws<> draws(key, i, step);
    q(i) = draws.uniform();
    p(i) = draws.normal();
  };
  for_each(space, "draw", n, draw);

  CHECK(q.stride(0) == 2);
  CHECK(to_vector(space, q)[5] == Draws<>(key, 5, step).uniform());
  CHECK(std::abs(mean_with_error(to_vector(space, p)).value) < 0.04);

  const DiceCup<Lfsr113, Space> cup(space, seed, n);
  const Dice<Lfsr113> dice = cup.at(step);
  const auto roll = KOKKOS_LAMBDA(Index i) { q(i) = dice.of(i).uniform(); };
  for_each(space, "roll", n, roll);

  CHECK(std::abs(mean_with_error(to_vector(space, q)).value - 0.5) < 0.012);
}

void halo(const Space& space, const Communicator& ranks) {
  const Cartesian grid(ranks, {64, 64, 1, 1});
  Halo<double, Space> halo(space, grid, grid.mine(), 1);
  const Box whole = halo.whole();
  const auto u = zeros<double>(space, "u", whole.cells());
  halo.overlap({u.data()}, 1, [&](const Box& box) {
    const auto heat = KOKKOS_LAMBDA(Index i) { u(whole.number_of(box.at(i))) += 1; };
    for_each(space, "heat", box.cells(), heat);
  });

  CHECK(to_vector(space, u) == std::vector(4096, 1.0));
}

struct CountUp {
  KOKKOS_FUNCTION int operator()(const Neighbourhood<int>& site, Draws<>& /*draws*/) const {
    return site.neighbours[0] + 1;
  }
};

struct Decay {
  double factor;
  double x = 1;

  void advance(Index steps) { x *= std::pow(factor, steps); }
  std::vector<Observable> observe() const { return {{"x", std::vector{x}, Role::latest}}; }
  void serialize(Archive& archive) { archive.value("x", x); }
  Description describe() const { return {"decay", Json::Members{{"factor", factor}}}; }
};

struct DecayParameters {
  double factor = 0.5;

  std::vector<Parameter> declare() {
    return {Parameter("factor", factor, "the fraction left after a step").between(0, 1).scanned()};
  }
};

TEST_CASE("the reference's parameters", "[docs]") {
  CHECK(with_parameters({}, DecayParameters{}).parameters.at(0).first == "factor");
  CHECK_ERROR(InputError, "factor is 2", check_parameters(DecayParameters{2}));
}

TEST_CASE("the reference's kernels", "[docs]") {
  const Space space;
  Workspace<Space> workspace;
  sums(space);
  rings(space, workspace);
  orders(space, workspace);
  neighbours(space);
  random_columns(space);
  halo(space, {});
}

TEST_CASE("the reference's oscillator", "[docs]") {
  double q = 1;
  double p = 0;
  const auto kick = [&](double h) { p -= h * q; };
  const auto drift = [&](double h) { q += h * p; };
  for (int step = 0; step < 100; ++step) symplectic_step(Pefrl{}, 0.01, kick, drift);

  CHECK(std::abs(q - std::cos(1.0)) < 1e-10);
}

#ifdef KOKKOS_ENABLE_SERIAL
TEST_CASE("the reference's order of sites", "[docs]") {
  ColouredSweep<Kokkos::Serial, int, Lattice<Typewriter>> ring({}, {.size = {4}});
  ring.advance(1, CountUp{});
  CHECK(ring.sites() == std::vector{1, 2, 3, 4});
}
#endif

TEST_CASE("the reference's statistics", "[docs]") {
  std::vector<double> x;
  std::vector<double> squares;
  squares.reserve(4096);
  for (Index i = 0; i < 4096; ++i)
    squares.push_back(std::pow(x.emplace_back(Draws<>(random_key(1), i).normal()), 2));

  const Estimate mean = mean_with_error(x);
  const Estimate variance =
      jackknife({x, squares}, [](const std::vector<double>& m) { return m[1] - m[0] * m[0]; });
  const FittedLaw law = fit_power_law({1, 2, 4}, {3, 12, 48});

  CHECK((mean.reliable && std::abs(mean.value) < 4 * mean.error));
  CHECK((variance.reliable && std::abs(variance.value - 1) < 4 * variance.error));
  CHECK(std::abs(law.exponent.value - 2) < 1e-12);
}

TEST_CASE("the reference's runs", "[docs]") {
  const TemporaryFolder folder;

  Decay model{0.5};
  const Report report = run(model, {.steps = 3, .out = folder / "one"});
  CHECK(report["x"].value == 0.125);

  Ensemble copies(2, [](Index i) { return Decay{i == 0 ? 0.5 : 1}; });
  CHECK(run(copies, {.steps = 1})["x"].value == 0.75);

  const auto make = [](const ScanPoint& point) { return Decay{point["factor"]}; };
  const ScanReport all =
      scan({ScanAxis::parse("factor", "1:3:3")}, {.steps = 2, .out = folder / "scan"}, make);
  CHECK(all.points[2].second["x"].value == 9);
}

TEST_CASE("the reference's meter", "[docs]") {
  const Space space;

  space.fence();
  EnergyMeter meter(machine_of(space));
  sums(space);
  space.fence();
  const EnergyReading used = meter.read();
  CHECK(used.joules.has_value() == used.reason.empty());
}

}  // namespace reference

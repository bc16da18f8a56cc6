// Compares disordered, open and triangular Ising models with exact results: transfer matrices,
// enumeration and the Nishimori identity.
#include <ergodyn/ising.hpp>
#include <ergodyn/ising_glass.hpp>

#include <bit>

#include "../support/averages.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace glass_tests {
namespace {

using Glass = IsingGlass<Fastest>;
using Parameters = IsingParameters<>;
constexpr IsingGeometry triangular = IsingGeometry::triangular;
constexpr IsingBoundary open_edges = IsingBoundary::open;
constexpr IsingAlgorithm by_heat_bath = IsingAlgorithm::heat_bath;

struct Edge {
  std::size_t i;
  std::size_t j;
  double coupling;
};

std::size_t sites_of(const Parameters& lattice) {
  return to_size(
      std::accumulate(lattice.size.begin(), lattice.size.end(), Index{1}, std::multiplies{}));
}

/// Lists a lattice's bonds without the engine's help. With no `bonds`, all are J.
std::vector<Edge> edges_of(const Parameters& lattice, const std::vector<double>& bonds = {}) {
  const std::size_t axes = lattice.size.size();
  const std::size_t offsets = axes + (lattice.geometry == triangular ? 1 : 0);
  std::vector<Edge> edges;
  for (std::size_t n = 0; n < sites_of(lattice) * offsets; ++n) {
    const std::size_t i = n / offsets;
    std::size_t j = 0;
    bool wraps = false;
    for (std::size_t axis = 0, stride = 1; axis < axes; stride *= to_size(lattice.size[axis++])) {
      const std::size_t side = to_size(lattice.size[axis]);
      const std::size_t x =
          i / stride % side + (n % offsets == axis || n % offsets == axes ? 1 : 0);
      wraps = wraps || x == side;
      j += x % side * stride;
    }
    if (!wraps || lattice.boundary != open_edges)
      edges.push_back({i, j, lattice.coupling * (bonds.empty() ? 1 : bonds[n])});
  }
  return edges;
}

double sign_of(std::size_t bits, std::size_t i) { return (bits >> i & 1U) != 0 ? 1 : -1; }

/// The energy and the specific heat per spin, from the transfer matrices between the layers.
std::array<double, 2> by_transfer_matrix(const Parameters& lattice, const std::vector<Edge>& edges,
                                         double temperature) {
  const std::size_t layers = to_size(lattice.size.back());
  const std::size_t width = sites_of(lattice) / layers;
  if (width == 0) throw std::invalid_argument("the lattice has no sites");
  const std::size_t states = std::size_t{1} << width;
  std::vector<double> energies(layers * states * states);  // by layer, its state and the next one's
  for (std::size_t n = 0; n < energies.size(); ++n) {
    const std::size_t layer = n / states / states;
    const std::size_t own = n / states % states;
    for (std::size_t x = 0; x < width; ++x) energies[n] -= lattice.field * sign_of(own, x);
    for (const auto [i, j, coupling] : edges) {
      if (i / width == layer)
        energies[n] -= coupling * sign_of(own, i % width) *
                       sign_of(j / width == layer ? own : n % states, j % width);
    }
  }
  const auto log_z = [&](double beta) {
    std::vector<double> factors = energies;
    for (double& factor : factors) factor = std::exp(-beta * factor);
    double trace = 0;
    for (std::size_t first = 0; first < states; ++first) {
      std::vector<double> weights(states);
      weights[first] = 1;
      for (std::size_t layer = 0; layer < layers; ++layer) {
        const std::vector<double> before = std::exchange(weights, std::vector<double>(states));
        for (std::size_t n = 0; n < states * states; ++n)
          weights[n % states] += before[n / states] * factors[layer * states * states + n];
      }
      trace += weights[first];
    }
    return std::log(trace) / static_cast<double>(sites_of(lattice));
  };
  const double beta = 1 / temperature;
  constexpr double step = 1e-4;
  const double below = log_z(beta - step);
  const double above = log_z(beta + step);
  return {(below - above) / (2 * step),
          beta * beta * (below - 2 * log_z(beta) + above) / (step * step)};
}

Report report_of(const Glass& glass, Index t = 0) { return {.results = glass.results(t)}; }

Report finished(const Parameters& lattice, const IsingDisorder& disorder, Index steps,
                Index warmup = 200) {
  Glass glass({}, lattice, disorder, {warmup, 2});
  glass.advance(warmup + steps);
  return report_of(glass);
}

TEST_CASE("open and triangular lattices have the energies of their transfer matrices", "[ising]") {
  Parameters lattice = GENERATE(
      Parameters{.size = {5, 7}, .boundary = open_edges},
      Parameters{.size = {2, 2, 5}, .coupling = -1, .field = 0.5, .boundary = open_edges},
      Parameters{.size = {6, 6}, .temperatures = {3.6}, .geometry = triangular},
      Parameters{.size = {4, 10}, .temperatures = {1}, .coupling = -1, .geometry = triangular},
      Parameters{.size = {3, 3}, .temperatures = {1}, .coupling = -1, .geometry = triangular},
      Parameters{.size = {20}, .boundary = open_edges},
      Parameters{.size = {4, 5}, .field = 0.3, .geometry = triangular, .boundary = open_edges});
  lattice.algorithm =
      GENERATE(IsingAlgorithm::metropolis, by_heat_bath, IsingAlgorithm::swendsen_wang);
  // Clusters span a frustrated lattice, and so would need a far longer run.
  if (lattice.algorithm == IsingAlgorithm::swendsen_wang && lattice.geometry == triangular &&
      lattice.coupling < 0)
    return;
  CAPTURE(lattice.size, lattice.algorithm);
  Ising<Fastest> model({}, lattice);
  const Report report = run_model(model, {.steps = 10200, .measure_every = 2, .warmup = 200});
  const auto [energy, heat] =
      by_transfer_matrix(lattice, edges_of(lattice), lattice.temperatures[0]);
  check_result(report, "energy", energy, 0.03);
  check_result(report, "specific_heat", heat, 0.05);
}

TEST_CASE("Metropolis samples the corners of an open antiferromagnet, which flip at no cost",
          "[ising]") {
  const Parameters lattice{
      .size = {4, 4}, .temperatures = {0.4}, .coupling = -1, .field = 2, .boundary = open_edges};
  const std::vector<Edge> edges = edges_of(lattice);
  double moment = 0;
  double total = 0;
  for (std::size_t s = 0; s < 1U << 16U; ++s) {
    const double up = 2.0 * std::popcount(s) - 16;
    double energy = -lattice.field * up;
    for (const auto [i, j, coupling] : edges) energy -= coupling * sign_of(s, i) * sign_of(s, j);
    total += std::exp(-energy / 0.4);
    moment += std::exp(-energy / 0.4) * up / 16;
  }
  Ising<Fastest> model({}, lattice);
  check_result(run_model(model, {.steps = 10200, .measure_every = 10, .warmup = 200}),
               "magnetization", moment / total, 0.005);
}

TEST_CASE("Metropolis does not lock the replicas' spins whose bonds cancel", "[ising]") {
  Parameters lattice{.size = {16, 16}, .temperatures = {0.2}};
  const IsingDisorder disorder{.samples = 32, .negative_share = 0.05};
  const Report report = finished(lattice, disorder, 4000);
  lattice.algorithm = by_heat_bath;
  const Estimate expected = finished(lattice, disorder, 4000)["overlap_squared"];
  REQUIRE(expected.value + 5 * expected.error < 1);
  check_result(report, "overlap_squared", expected.value, 0.01);
}

TEST_CASE("a cold start is not reliable if loose parts of the magnet keep it", "[ising]") {
  const auto is_reliable = [](const Parameters& lattice, const IsingDisorder& disorder) {
    return finished(lattice, disorder, 2000)["abs_magnetization"].reliable;
  };
  const IsingDisorder diluted{.samples = 16, .negative_share = 0, .missing_share = 0.2};
  CHECK(is_reliable({.size = {12, 12}, .temperatures = {1}}, diluted));
  for (const double field : {0.0, 0.01})
    CHECK_FALSE(is_reliable({.size = {12, 12}, .temperatures = {0.15}, .field = field}, diluted));
  CHECK_FALSE(is_reliable({.size = {16, 16}, .temperatures = {0.76}},
                          {.samples = 16, .negative_share = 0, .missing_share = 0.3}));

  const Parameters lattice{.size = {12, 12}, .temperatures = {1.3}};
  IsingDisorder magnet{.given = std::vector<double>(2 * sites_of(lattice), 1)};
  CHECK(is_reliable(lattice, magnet));
  for (std::size_t site = 0; site < sites_of(lattice); site += 6) magnet.given[2 * site] = 0;
  CHECK_FALSE(is_reliable(lattice, magnet));  // it is now two separate strips
}

TEST_CASE("a sample of random bonds has the energies of its transfer matrices", "[ising]") {
  const IsingDisorder gaussian{.distribution = IsingBonds::gaussian};
  auto [lattice, disorder] = GENERATE_COPY(table<Parameters, IsingDisorder>(
      {{{.size = {4, 10}}, {}},
       {{.size = {2, 2, 10}, .coupling = -0.7, .field = 0.4}, {}},
       {{.size = {4, 6}, .field = -0.3}, gaussian},
       {{.size = {5, 5}, .boundary = open_edges}, {.missing_share = 0.5}},
       {{.size = {3, 9}, .coupling = 0.8, .geometry = triangular}, gaussian}}));
  lattice.algorithm = GENERATE(IsingAlgorithm::metropolis, by_heat_bath);
  lattice.temperatures = {0.9, 1.2, 1.6, 2.2};
  lattice.swap_every = 3;
  CAPTURE(lattice.size, lattice.algorithm);
  Glass glass({}, lattice, disorder, {200, 2});
  glass.advance(6200);
  for (const Index t : {0, 3}) {
    const auto [energy, heat] = by_transfer_matrix(lattice, edges_of(lattice, glass.bonds()),
                                                   lattice.temperatures[to_size(t)]);
    check_result(report_of(glass, t), "energy", energy, 0.01);
    check_result(report_of(glass, t), "specific_heat", heat, 0.04);
  }
}

TEST_CASE("the overlaps of a sample are those of an enumeration", "[ising]") {
  const Parameters lattice{.size = {4, 4}, .temperatures = {1.5}, .replicas = 4};
  // Metropolis would lock the two replicas' copies of a spin that has no bonds.
  Glass glass({}, lattice, {.distribution = IsingBonds::gaussian, .missing_share = 0.4}, {100, 2});
  glass.advance(20100);

  // The distribution of s s′ is that of s convolved with itself, by Walsh transforms.
  std::vector<double> weights(1U << 16U);
  const std::vector<Edge> edges = edges_of(lattice, glass.bonds());
  for (std::size_t s = 0; s < weights.size(); ++s) {
    for (const auto [i, j, coupling] : edges)
      weights[s] += coupling * sign_of(s, i) * sign_of(s, j);
    weights[s] = std::exp(weights[s] / 1.5);
  }
  const auto transform = [&] {
    for (std::size_t bit = 1; bit < weights.size(); bit *= 2) {
      for (std::size_t s = 0; s < weights.size(); ++s) {
        if ((s & bit) == 0)
          weights[s] += std::exchange(weights[s | bit], weights[s] - weights[s | bit]);
      }
    }
  };
  transform();
  for (double& weight : weights) weight *= weight;
  transform();
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double q2 = 0;
  double q4 = 0;
  double mode2 = 0;
  for (std::size_t s = 0; s < weights.size(); ++s) {
    std::array<double, 4> rows{};
    for (std::size_t i = 0; i < 16; ++i) rows.at(i / 4) += sign_of(s, i) / 16;
    const double q = rows[0] + rows[1] + rows[2] + rows[3];
    q2 += weights[s] / total * q * q;
    q4 += weights[s] / total * std::pow(q, 4);
    mode2 += weights[s] / total * (std::pow(rows[0] - rows[2], 2) + std::pow(rows[1] - rows[3], 2));
  }
  const Report report = report_of(glass);
  check_result(report, "overlap_squared", q2, 0.002);
  check_result(report, "overlap_binder", 1 - q4 / (3 * q2 * q2), 0.02);
  check_result(report, "spin_glass_correlation_length", std::sqrt((q2 / mode2 - 1) / 2), 0.03);
  CHECK(report["overlap_squared"].reliable);
}

TEST_CASE("the masks of negative bonds give the exact sweep at zero temperature", "[ising][bits]") {
  using Size = std::vector<Index>;
  Parameters lattice{
      .size = GENERATE(Size{70, 6}, Size{6, 70}, Size{6, 4, 6}, Size{16, 2, 70}, Size{20, 4, 10},
                       Size{18, 2, 64}, Size{24, 4, 10}, Size{66, 2, 4}, Size{4, 2, 6, 4}),
      .temperatures = {1e-3, 2e-3},
      .field = GENERATE(0.0, 0.5),
      .start = IsingStart::hot};
  lattice.tuning.resident = GENERATE(true, false);
  CAPTURE(lattice.size, lattice.field);
  Glass glass({}, lattice, {.samples = 3});
  const std::vector<Edge> edges = edges_of(lattice, glass.bonds(2));
  const Index last = glass.lattices() - 1;
  std::vector<std::uint8_t> up = glass.spins().sites(last);
  glass.advance(2);

  const auto spin = [&](std::size_t i) { return 2.0 * up[i] - 1; };
  for (std::size_t half = 0; half < 4; ++half) {
    std::vector<double> local(up.size(), lattice.field);
    for (const auto [i, j, coupling] : edges) {
      local[i] += coupling * spin(j);
      local[j] += coupling * spin(i);
    }
    for (std::size_t i = 0; i < up.size(); ++i) {
      std::size_t parity = half;
      for (std::size_t axis = 0, rest = i; rest > 0; rest /= to_size(lattice.size[axis++]))
        parity += rest % to_size(lattice.size[axis]);
      if (parity % 2 == 0 && local[i] * spin(i) <= 0) up[i] ^= 1U;
    }
  }
  CHECK(glass.spins().sites(last) == up);

  const std::vector<std::uint8_t> partner = glass.spins().sites(last - 2);
  const auto product = [&](std::size_t i) { return up[i] == partner[i] ? 1.0 : -1.0; };
  double energy = 0;
  double overlap = 0;
  double link = 0;
  for (const auto [i, j, coupling] : edges) {
    energy -= coupling * spin(i) * spin(j);
    link += product(i) * product(j);
  }
  for (std::size_t i = 0; i < up.size(); ++i) {
    energy -= lattice.field * spin(i);
    overlap += product(i);
  }
  const auto sites = static_cast<double>(up.size());
  CHECK(glass.measure().back().energy == energy / sites);
  CHECK(glass.overlaps().back().overlap == overlap / sites);
  CHECK(glass.overlaps().back().link_overlap == link / static_cast<double>(edges.size()));
}

TEST_CASE("on the Nishimori line a bond has the energy -tanh(1/T)", "[ising]") {
  auto [lattice, missing, bonds_per_site] = GENERATE(
      table<Parameters, double, double>({{{.size = {16, 16}}, 0, 2},
                                         {{.size = {6, 6, 6}}, 0, 3},
                                         {{.size = {6, 6}, .geometry = triangular}, 0.25, 2.25}}));
  constexpr double negative = 0.27;
  lattice.temperatures = {2 / std::log((1 - negative) / negative)};
  lattice.start = IsingStart::hot;
  const Report report = finished(
      lattice, {.samples = 200, .negative_share = negative, .missing_share = missing}, 200);
  check_result(report, "energy", -bonds_per_site * std::tanh(1 / lattice.temperatures[0]), 0.01);
}

TEST_CASE("errors over samples match the scatter of independent runs", "[ising]") {
  std::map<std::string, std::vector<Estimate>> runs;
  constexpr int seeds = 200;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    Glass glass({}, {.size = {6, 6}, .temperatures = {2}, .start = IsingStart::hot, .seed = seed},
                {.samples = 12}, {50, 8});
    glass.advance(650);
    for (const Result& result : glass.results()) runs[result.name].push_back(result.estimate);
  }
  for (const char* name : {"energy", "specific_heat", "overlap_squared", "overlap_binder",
                           "spin_glass_correlation_length"}) {
    std::vector<double> values;
    double variance = 0;
    int reliable = 0;
    for (const Estimate& estimate : runs[name]) {
      values.push_back(estimate.value);
      variance += estimate.error * estimate.error / seeds;
      reliable += estimate.reliable ? 1 : 0;
    }
    CAPTURE(name);
    // The scatter of 200 values is known to 5%.
    CHECK(std::abs(standard_deviation(values) / std::sqrt(variance) - 1) < 0.2);
    CHECK(reliable >= seeds - 4);
  }
}

TEST_CASE("random bonds follow a schedule down to zero temperature", "[ising]") {
  const Parameters lattice{.size = {6, 4},
                           .algorithm = by_heat_bath,
                           .temperature_schedule = Schedule::parse("0:3,40:0"),
                           .field_schedule = Schedule::parse("100:0,101:-30")};
  Glass glass({}, lattice,
              {.distribution = GENERATE(IsingBonds::plus_minus, IsingBonds::gaussian)});
  glass.advance(40);
  for (int step = 0; step < 60; ++step) {
    const double before = glass.measure()[0].energy;
    glass.advance(1);
    CHECK(glass.measure()[0].energy <= before);
  }
  CHECK(glass.measure()[0].magnetization > -1);
  glass.advance(2);
  CHECK(glass.measure()[0].magnetization == -1);
}

TEST_CASE("a glass that is out of equilibrium is not reliable", "[ising]") {
  const auto reason = [](const Parameters& lattice, const IsingDisorder& disorder, Index warmup) {
    return finished(lattice, disorder, 1000, warmup).results[0].reason;
  };
  const IsingDisorder gaussian{.distribution = IsingBonds::gaussian, .samples = 16};
  Parameters lattice{.size = {6, 6}, .temperatures = {0.3}, .start = IsingStart::hot};
  CHECK(reason(lattice, gaussian, 200).find("not in equilibrium") != std::string::npos);
  lattice.field = 0.2;
  CHECK(reason(lattice, gaussian, 200).find("not in equilibrium") != std::string::npos);
  lattice.temperatures = {2};
  CHECK(reason(lattice, gaussian, 200).empty());
  CHECK(reason(lattice, {.samples = 3}, 200).find("at least 8") != std::string::npos);
  // Only the first measurements of this ferromagnet are wrong.
  const Parameters melts{.size = {16, 16}, .temperatures = {2.6}, .algorithm = by_heat_bath};
  CHECK(reason(melts, {.samples = 400, .negative_share = 0}, 0).find("drifts") !=
        std::string::npos);
}

TEST_CASE("a glass has the same bits on every backend, and its bonds follow the seed alone",
          "[ising][bits]") {
  const IsingDisorder disorder{
      .distribution = GENERATE(IsingBonds::plus_minus, IsingBonds::gaussian), .samples = 3};
  Parameters lattice{.size = {12, 4, 6}, .temperatures = {1, 1.1, 1.2}, .swap_every = 2};
  Glass fastest({}, lattice, disorder);
  IsingGlass<Oracle> oracle({}, lattice, disorder);
  fastest.advance(130);
  for (const Index steps : {7, 92, 1, 30}) oracle.advance(steps);
  CHECK(state_hash(fastest) == state_hash(oracle));
  CHECK(report_of(fastest)["energy"].value == oracle.results()[0].estimate.value);

  const Glass other({}, {.size = lattice.size, .replicas = 4}, {disorder.distribution, 2});
  CHECK(other.bonds(1) == fastest.bonds(1));
  CHECK(other.bonds(0) != other.bonds(1));
}

TEST_CASE("three layers in a word give the same bits in every kernel", "[ising][bits]") {
  using Size = std::vector<Index>;
  Parameters lattice{.size = GENERATE(Size{18, 18, 18}, Size{20, 20, 20}, Size{18, 2, 70}),
                     .temperatures = {2, 2.1},
                     .field = GENERATE(0.0, 0.25),
                     .start = IsingStart::hot,
                     .swap_every = 2};
  CAPTURE(lattice.size, lattice.field);
  IsingGlass<Oracle> oracle({}, lattice, {.samples = 2});
  oracle.advance(9);
  // Runs of 7 layers begin at each of the three places in a word.
  for (const SweepTuning tuning :
       {SweepTuning{}, {.resident = false}, {.resident = false, .run_layers = 7}}) {
    lattice.tuning = tuning;
    Glass fastest({}, lattice, {.samples = 2});
    for (const Index steps : {4, 5}) fastest.advance(steps);
    CHECK(state_hash(fastest) == state_hash(oracle));
  }
}

}  // namespace
}  // namespace glass_tests

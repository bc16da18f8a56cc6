// The rules of the Potts and Heisenberg examples, against exact energies and across backends.
#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/engines/coloured_sweep/tempering.hpp>

#include "../../examples/heisenberg/heisenberg.hpp"
#include "../../examples/potts/potts.hpp"
#include "../support/spaces.hpp"

#include <numeric>

using namespace ergodyn;

namespace {

/// The energy per site of three-state Potts spins on a torus 4 wide, by its transfer matrix.
double exact_potts_energy(int length, double beta) {
  constexpr int rows = 81;
  const auto equal = [](int a, int b) {
    int count = 0;
    for (int x = 0; x < 4; ++x, a /= 3, b /= 3) count += a % 3 == b % 3 ? 1 : 0;
    return count;
  };
  const auto log_partition_function = [&](double b) {
    double trace = 0;
    for (int first = 0; first < rows; ++first) {
      std::array<double, rows> weights{};
      weights.at(to_size(first)) = 1;
      for (int y = 0; y < length; ++y) {
        const auto before = std::exchange(weights, {});
        for (int pair = 0; pair < rows * rows; ++pair) {
          const int row = pair % rows;
          const int bonds = equal(row, pair / rows) + equal(row, row / 3 + row % 3 * 27);
          weights.at(to_size(row)) += std::exp(b * bonds) * before.at(to_size(pair / rows));
        }
      }
      trace += weights.at(to_size(first));
    }
    return std::log(trace);
  };
  constexpr double h = 1e-4;
  return (log_partition_function(beta - h) - log_partition_function(beta + h)) /
         (2 * h * 4 * length);
}

/// Requires the mean energy over independent replicas to be within four errors of `exact`.
template <class Sweep, class Rule, class Energy>
void check_energy(Sweep& sweep, const Rule& rule, const Energy& energy, double exact) {
  sweep.advance(200, rule);
  RunningMean mean;
  for (int sample = 0; sample < 400; ++sample) {
    sweep.advance(4, rule);
    const std::vector<double> sums = sweep.sum(energy);
    mean.add(std::accumulate(sums.begin(), sums.end(), 0.0) /
             static_cast<double>(std::ssize(sums) * sweep.site_count()));
  }
  CHECK(mean.estimate().error < 4e-3);
  CHECK(std::abs(mean.estimate().value - exact) < 4 * mean.estimate().error);
}

template <class Space, class Site, class... Policies, class Start, class Rule>
auto bytes_after(const std::vector<Index>& size, const Start& start, const Rule& rule) {
  ColouredSweep<Space, Site, Policies...> sweep({}, {.size = size, .tuning = {.resident = false}});
  sweep.start(start);
  sweep.advance(20, rule);
  const std::vector<Site> sites = sweep.sites();
  return std::string(reinterpret_cast<const char*>(sites.data()), sites.size() * sizeof(Site));
}

/// The Potts model at two temperatures, of which only the first is ever updated.
struct HotOnly {
  KOKKOS_FUNCTION potts::Spin operator()(const Neighbourhood<potts::Spin>& site,
                                         Draws<>& draws) const {
    return site.group == 0 ? potts::Metropolis{3, 0.75}(site, draws) : site.own;
  }
  KOKKOS_FUNCTION double energy(const Neighbourhood<potts::Spin>& site) const {
    return potts::Energy{}(site);
  }
};

}  // namespace

TEST_CASE("tempering alone brings a lattice to the equilibrium of its temperature",
          "[engines][long]") {
  ColouredSweep<Fastest, potts::Spin> sweep({}, {.size = {4, 4}, .replicas = 64, .groups = {0, 1}});
  const ParallelTempering<Fastest> tempering(sweep, {1 / 0.75, 1.0}, 2);
  tempering.advance(sweep, 301, HotOnly{});
  RunningMean cold;
  for (int sample = 0; sample < 600; ++sample) {
    tempering.advance(sweep, 7, HotOnly{});
    const std::vector<double> sums = sweep.sum(potts::Energy{});
    double sum = 0;
    for (std::size_t i = 1; i < sums.size(); i += 2) sum += sums[i];
    cold.add(sum / (64 * 16));
  }
  CHECK(cold.estimate().error < 0.01);
  CHECK(std::abs(cold.estimate().value - exact_potts_energy(4, 1)) < 4 * cold.estimate().error);
  CHECK_ERROR(InputError, "3 temperatures for 2 groups",
              ParallelTempering<Fastest>(sweep, {1, 2, 3}, 1));
}

TEST_CASE("the Potts rule gives the energy of the transfer matrix", "[engines][long]") {
  // Along the side of 8, four sites share each block of random numbers.
  ColouredSweep<Fastest, potts::Spin> sweep({}, {.size = {8, 4}, .replicas = 128});
  check_energy(sweep, potts::Metropolis{3, 0.875}, potts::Energy{}, exact_potts_energy(8, 0.875));
}

TEST_CASE("the Heisenberg rule gives the energy of the exact chain", "[engines][long]") {
  ColouredSweep<Fastest, heisenberg::Spin> sweep({}, {.size = {256}, .replicas = 4});
  sweep.start(heisenberg::RandomSpin{});
  check_energy(sweep, heisenberg::Metropolis{2}, heisenberg::Energy{}, 0.5 - 1 / std::tanh(2.0));
}

TEMPLATE_LIST_TEST_CASE("the examples' rules give the same bits on every backend", "[engines]",
                        Spaces) {
  const potts::Metropolis potts{5, 1.1F};
  CHECK((bytes_after<TestType, potts::Spin>({64, 32}, potts, potts) ==
         bytes_after<Oracle, potts::Spin>({64, 32}, potts, potts)));
  const heisenberg::RandomSpin start;
  const heisenberg::Metropolis rule{0.7F};
  CHECK((bytes_after<TestType, heisenberg::Spin>({40, 8, 6}, start, rule) ==
         bytes_after<Oracle, heisenberg::Spin>({40, 8, 6}, start, rule)));
}

// The rules of the Potts and Heisenberg examples, against exact energies and across backends.
#include <ergodyn/engines/coloured_sweep/tempering.hpp>

#include "../../examples/heisenberg/heisenberg.hpp"
#include "../../examples/potts/potts.hpp"
#include "../support/spaces.hpp"
#include "../support/spin_energies.hpp"

using namespace ergodyn;

namespace {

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
  CHECK(std::abs(cold.estimate().value - test::exact_potts_energy(4, 1)) <
        4 * cold.estimate().error);
  CHECK_ERROR(InputError, "3 temperatures for 2 groups",
              ParallelTempering<Fastest>(sweep, {1, 2, 3}, 1));
}

TEST_CASE("the Potts rule gives the energy of the transfer matrix", "[engines][long]") {
  // Along the side of 8, four sites share each block of random numbers.
  ColouredSweep<Fastest, potts::Spin> sweep({}, {.size = {8, 4}, .replicas = 128});
  const auto advance = [&](Index steps) { sweep.advance(steps, potts::Metropolis{3, 0.875}); };
  test::check_energy(sweep, advance, potts::Energy{}, test::exact_potts_energy(8, 0.875));
}

TEST_CASE("the Heisenberg rule gives the energy of the exact chain", "[engines][long]") {
  ColouredSweep<Fastest, heisenberg::Spin> sweep({}, {.size = {256}, .replicas = 4});
  sweep.start(heisenberg::RandomSpin{});
  const auto advance = [&](Index steps) { sweep.advance(steps, heisenberg::Metropolis{2}); };
  test::check_energy(sweep, advance, heisenberg::Energy{}, 0.5 - 1 / std::tanh(2.0));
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

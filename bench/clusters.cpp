// Benchmarks SwendsenWang at the critical points of the Ising, Potts and Heisenberg models. An item
// is one site in one step. Names end in SIZE/REPLICAS.
#include <ergodyn/models/ising/clusters.hpp>

#include "../examples/heisenberg/clusters.hpp"
#include "../examples/potts/clusters.hpp"
#include "harness.hpp"

namespace ergodyn::bench {

constexpr bool on_cpu = is_cpu<Space>;

/// Times `rule`, after enough steps to leave the start.
template <class Site, class Rule>
void add_clusters(const std::string& name, const SweepParameters<>& parameters, const Rule& rule) {
  add(concat(name, '/', join(parameters.size, "x"), '/', parameters.replicas),
      [=](benchmark::State& state) {
        ColouredSweep<Space, Site> lattice(Space{}, parameters);
        if constexpr (std::same_as<Site, heisenberg::Spin>) lattice.start(heisenberg::RandomSpin{});
        SwendsenWang clusters(lattice);
        const Index sites = lattice.site_count() * parameters.replicas;
        const Index steps = std::clamp<Index>((Index{1} << (on_cpu ? 21 : 29)) / sites, 1, 1000);
        clusters.advance(lattice, on_cpu ? 30 : 300, rule);
        // At the least, a step reads and writes each site and its label once.
        const double site_bytes = std::same_as<Site, bool> ? 0.125 : sizeof(Site);
        time(state, steps * sites, Bound::bytes(8 + 2 * site_bytes),
             [&] { clusters.advance(lattice, steps, rule); });
      });
}

void add_all() {
  const auto add_ising = [](const std::string& name, const SweepParameters<>& parameters,
                            double temperature, double field = 0) {
    add_clusters<bool>(name, parameters, IsingClusters::at(temperature, 1, field));
  };
  const Index side = on_cpu ? 1024 : 4096;
  const SweepParameters<> cube{.size = std::vector<Index>(3, on_cpu ? 64 : 256)};
  for (const Index l : {side / 4, side})
    add_ising("ising", {.size = {l, l}}, ising_critical_temperature);
  for (const Index l : {16, 32, 64, 128}) {
    for (const Index replicas : {Index{21}, side * side / (l * l)})
      add_ising("ising", {.size = {l, l}, .replicas = replicas}, ising_critical_temperature);
  }
  add_ising("ising", cube, 1 / 0.221654626);
  add_ising("ising/field", {.size = {side, side}}, ising_critical_temperature, 0.01);
  add_ising("ising/triangular", {.size = {side, side}, .offsets = triangular_offsets()},
            4 / std::log(3.0));
  add_clusters<potts::Spin>("potts", {.size = {side, side}},
                            potts::Clusters{3, std::log(1 + std::sqrt(3.F))});
  add_clusters<heisenberg::Spin>("heisenberg", cube, heisenberg::Clusters{0.693003F});
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  ergodyn::bench::add_all();
  return ergodyn::bench::run(argc, argv);
}

// The q-state Potts model, H = −Σ δ(s, s'), written as an update rule for ColouredSweep.
#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/run.hpp>

using namespace ergodyn;
using Space = Kokkos::DefaultExecutionSpace;
using Spin = std::uint8_t;

KOKKOS_INLINE_FUNCTION int like_neighbours(const Neighbourhood<Spin>& site, Spin spin) {
  int like = 0;
  for (const Spin neighbour : site) like += neighbour == spin ? 1 : 0;
  return like;
}

struct Metropolis {
  int states;
  double temperature;

  KOKKOS_FUNCTION Spin operator()(const Neighbourhood<Spin>& site, Draws<>& draws) const {
    const auto proposed = static_cast<Spin>(states * draws.uniform());
    const int cost = like_neighbours(site, site.own) - like_neighbours(site, proposed);
    return cost <= 0 || temperature * math::log(draws.uniform()) < -cost ? proposed : site.own;
  }
};

struct Energy {
  KOKKOS_FUNCTION double operator()(const Neighbourhood<Spin>& site) const {
    return -0.5 * like_neighbours(site, site.own);
  }
};

struct Potts {
  Metropolis rule;
  ColouredSweep<Space, Spin, Lattice<Checkerboard>> lattice;

  void advance(Index steps) { lattice.advance(steps, rule); }
  void serialize(Archive& archive) { lattice.serialize(archive); }

  std::vector<Observable> observe() const {
    std::vector<double> energies = lattice.sum(Energy{});
    for (double& energy : energies) energy /= static_cast<double>(lattice.site_count());
    return {{"energy", energies}};
  }

  Description describe() const {
    Description description = lattice.describe();
    description.name = "potts";
    description.equilibrium = true;
    description.parameters.emplace_back("states", rule.states);
    description.parameters.emplace_back("temperature", rule.temperature);
    return description;
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const double critical = 1 / std::log(1 + std::sqrt(3.0));
  Potts potts{{3, critical}, {Space{}, {.size = {32, 32}, .replicas = 8}}};
  std::cout << run(potts, {.steps = 10000, .warmup = 2000}) << "An infinite lattice has energy "
            << -1 - 1 / std::sqrt(3.0) << '\n';
}

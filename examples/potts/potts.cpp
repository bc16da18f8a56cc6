// Runs the three-state Potts model of potts.hpp at its critical point.
#include "potts.hpp"

#include <ergodyn/run.hpp>

using namespace ergodyn;

struct Potts {
  potts::Metropolis rule;
  ColouredSweep<Kokkos::DefaultExecutionSpace, potts::Spin, Lattice<Checkerboard>> lattice;

  void advance(Index steps) { lattice.advance(steps, rule); }
  void serialize(Archive& archive) { lattice.serialize(archive); }

  std::vector<Observable> observe() const {
    std::vector<double> energies = lattice.sum(potts::Energy{});
    for (double& energy : energies) energy /= static_cast<double>(lattice.site_count());
    return {{"energy", energies}};
  }

  Description describe() const {
    Description description = lattice.describe();
    description.name = "potts";
    description.equilibrium = true;
    description.parameters.emplace_back("states", rule.states);
    description.parameters.emplace_back("beta", rule.beta);
    return description;
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const float critical_beta = std::log(1 + std::sqrt(3.F));
  Potts model{{3, critical_beta}, {{}, {.size = {32, 32}, .replicas = 8}}};
  std::cout << run(model, {.steps = 10000, .warmup = 2000}) << "An infinite lattice has energy "
            << -1 - 1 / std::sqrt(3.0) << '\n';
}

// Measures the energy of a 64 × 64 Ising lattice at the critical temperature, and prints it beside
// the exact value for that size.
#include <ergodyn/ising.hpp>

#include <ergodyn/analysis/mean.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;
using Model = Ising<Space, Lattice<Checkerboard>>;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const double temperature = ising_critical_temperature;
  Model ising(Space{}, {.size = {64, 64}, .temperatures = {temperature}, .seed = 1});
  ising.advance(10000);

  RunningMean energy;
  for (int i = 0; i < 20000; ++i) {
    ising.advance(10);
    energy.add(ising.energy());
  }
  std::cout << "e = " << energy.estimate().value << " ± " << energy.estimate().error << ", exactly "
            << ising_exact({64, 64}, temperature)->energy << '\n';
}

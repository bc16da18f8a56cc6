// Finds the energy of the hydrogen molecule at its equilibrium bond length by FC-LSE.
#include <ergodyn/fclse.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Fclse<Space, Scaling<Saturating>> h2(
      Space{}, {.nuclei = parse_nuclei("H 0 0 0; H 0 0 1.4011"), .order = 4});
  const Estimate energy = h2.solve().energy;

  std::cout.precision(8);
  std::cout << h2.functions() << " functions give " << energy.value << " ± " << energy.error
            << " hartree, and the exact energy is -1.1744759\n";
}

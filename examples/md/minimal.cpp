// The smallest molecular dynamics program: melts a Lennard-Jones crystal at constant energy, and
// prints the temperature, pressure, energy and mean squared displacement.
#include <ergodyn/md.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;
using Model = Md<Space, Integrator<Leapfrog>, Neighbours<VerletLists>>;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Model md(Space{}, {.cutoff = 2.5, .truncation = Truncation::smooth, .dt = 0.005}, LennardJones{},
           Crystal{.cells = {10, 10, 10}, .density = 0.8442, .temperature = 2});

  for (int i = 0; i < 5; ++i) {
    md.advance(100);
    const PairMeasurement now = md.measure();
    std::cout << "T = " << now.temperature << ", P = " << now.pressure
              << ", E = " << now.conserved_energy << ", MSD = " << now.mean_squared_displacement
              << '\n';
  }
}

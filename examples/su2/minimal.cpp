// Measures the mean plaquette of SU(2) on an 8⁴ lattice, and a Creutz ratio, which estimates the
// force between two static quarks.
#include <ergodyn/su2.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;
using Model = Su2<Space, Precision<float>, Layout<SoA>>;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Model su2(Space{}, {.size = {8, 8, 8, 8}, .beta = 2.3, .overrelax = 2, .seed = 1});
  su2.advance(50);

  RunningMean plaquette;
  for (int i = 0; i < 300; ++i) {
    su2.advance(1);
    plaquette.add(su2.plaquette().mean);
  }
  std::cout << "P = " << plaquette.estimate().value << " ± " << plaquette.estimate().error << '\n';

  const WilsonLoops w = su2.wilson_loops({.size = 2});
  std::cout << "Creutz ratio of the last field: "
            << -std::log(w(2, 2) * w(1, 1) / (w(2, 1) * w(1, 2))) << '\n';
}

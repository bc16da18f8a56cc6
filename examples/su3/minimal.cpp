// Thermalises SU(3) on an 8⁴ lattice, and follows one field along the gradient flow.
#include <ergodyn/su3.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Su3<Space> su3(Space{}, {.size = {8, 8, 8, 8}, .beta = 5.7, .overrelax = 2});
  su3.advance(30);
  std::cout << "P = " << su3.plaquette().mean << '\n';

  for (const FlowPoint& point : su3.flow_curve({.time = 1, .step = 0.1}))
    std::cout << "t = " << point.time << ", t²E = " << point.time * point.time * point.energy
              << ", Q = " << point.charge << '\n';
}

#include <ergodyn/hmf.hpp>
#include <ergodyn/run/state_hash.hpp>

#include <iostream>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  using Space = Kokkos::DefaultExecutionSpace;
  ergodyn::Hmf<Space> hmf(Space{}, {.particles = 5000}, ergodyn::Thermal{0.5});
  hmf.advance(50);
  std::cout << ergodyn::state_hash(hmf) << '\n';
}

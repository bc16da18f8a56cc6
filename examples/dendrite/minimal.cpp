// A quarter of a dendrite, and the speed of its tip.
#include <ergodyn/dendrite.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const DendriteParameters melt{.size = {150, 100}, .dx = 0.8, .undercooling = 0.65};
  Dendrite<Space, Precision<float>> crystal(Space{}, melt);
  crystal.advance(melt.steps_for(800));

  std::cout << "V d0/D = " << crystal.tip_velocity() << ", and theory gives 0.0469\n"
            << "solid fraction = " << crystal.measure().solid_fraction << '\n';
}

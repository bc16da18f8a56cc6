// The smallest HMF program: a water bag relaxes to a long-lived state that is far from equilibrium.
#include <ergodyn/hmf.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;
using Model = Hmf<Space, Integrator<Symplectic4>, Reducer<Tree>, Layout<SoA>>;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Model hmf(Space{}, {.particles = 65536, .dt = 0.1, .seed = 1},
            WaterBag{.energy = 0.69, .magnetization = 1.0});
  for (int i = 0; i < 5; ++i) {
    hmf.advance(200);
    std::cout << "step " << hmf.step() << ": M = " << hmf.magnetization()
              << ", e = " << hmf.energy() << '\n';
  }
  std::cout << "in equilibrium, M = " << hmf_equilibrium(0.69).magnetization << '\n';
}

// Runs a chain of the Heisenberg spins of heisenberg.hpp, whose energy is known exactly. Give the
// size more sides for a square or cubic lattice.
#include "heisenberg.hpp"

#include <ergodyn/analysis/mean.hpp>

#include <iostream>

using namespace ergodyn;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const float beta = 1.5;
  ColouredSweep<Kokkos::DefaultExecutionSpace, heisenberg::Spin, Layout<SoA>> lattice(
      {}, {.size = {1024}});
  lattice.start(heisenberg::RandomSpin{});
  lattice.advance(200, heisenberg::Metropolis{beta});

  RunningMean energy;
  for (int sample = 0; sample < 2000; ++sample) {
    lattice.advance(5, heisenberg::Metropolis{beta});
    energy.add(lattice.sum(heisenberg::Energy{})[0] / static_cast<double>(lattice.site_count()));
  }
  std::cout << "energy " << energy.estimate().value << " ± " << energy.estimate().error
            << "\nA long chain has energy " << 1 / beta - 1 / std::tanh(beta) << '\n';
}

// Samples SU(3) with the action of symanzik.hpp by hybrid Monte Carlo, and prints the plaquette,
// the acceptance rate and ⟨exp(−ΔH)⟩.
#include "symanzik.hpp"

#include <ergodyn/run.hpp>
#include <ergodyn/su3.hpp>

#include <iostream>

using namespace ergodyn;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  using Model = Su3<Kokkos::DefaultExecutionSpace, Action<Symanzik>, Integrator<BlanesMoan4>>;
  Model model({}, {.size = {4, 4, 4, 4}, .beta = 4.2, .hmc = {.tuning = 50}}, Symanzik{});
  std::cout << run(model, {.steps = 250, .measure_every = 1, .warmup = 50});
}

// A Plummer model of equal masses, until its core collapses.
#include <ergodyn/cluster.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Cluster<Space, Layout<SoA>, Random<Philox>> cluster(
      Space{}, {.seed = 1, .until = {.collapse = true}}, {Plummer{}, {.objects = 5000}});
  while (!cluster.ended_at()) {
    cluster.advance(200);
    std::cout << cluster.time() << ": " << cluster.measure().core_objects << " stars in the core\n";
  }
}

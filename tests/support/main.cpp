#include <Kokkos_Core.hpp>

int run_tests(int argc, char** argv);

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run_tests(argc, argv);
}

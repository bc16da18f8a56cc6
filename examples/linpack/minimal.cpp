// Measures the time and the energy of a Linpack solve at three block sizes, and prints the best.
#include <ergodyn/energy.hpp>
#include <ergodyn/linpack.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const auto prepare = [](const Setting& setting) {
    const LinpackParameters parameters{.n = 2000, .block = std::stol(setting.at("block"))};
    const auto linpack = std::make_shared<Linpack<Space>>(Space{}, parameters);
    linpack->run();
    linpack->checked_residual();
    return [linpack] { linpack->run(); };
  };
  const Instruments instruments = Instruments::of(machine_of(Space{}));
  std::cout << tune(instruments, {{"block", {"64", "128", "256"}}}, prepare);
}

// Benchmarks the cubic spin glass through its public interface, at 16 temperatures around its
// transition, with two replicas of each sample. An item is one attempted flip. Names end in
// SIDE/SAMPLES.
#include <ergodyn/ising_glass.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

/// With `swap_every` of 0, it times the sweeps alone, and otherwise also the swaps and a
/// measurement every 250 sweeps, as the driver makes them.
void add_glass(const std::string& name, Index side, IsingDisorder disorder, Index swap_every,
               IsingAlgorithm algorithm = IsingAlgorithm::metropolis) {
  constexpr int temperatures = 16;
  constexpr Index steps = 250;
  const bool signs = disorder.distribution == IsingBonds::plus_minus;
  const Index spins = (is_cpu<Space> ? Index{1} << 22 : Index{1} << 27) >> (signs ? 0 : 3);
  disorder.samples = std::max<Index>(1, spins / (side * side * side * 2 * temperatures));
  IsingParameters<> parameters{.size = {side, side, side},
                               .temperatures = {},
                               .algorithm = algorithm,
                               .start = IsingStart::hot,
                               .swap_every = swap_every};
  for (int t = 0; t < temperatures; ++t) parameters.temperatures.push_back(1 + 0.02 * t);
  add(concat(name, '/', side, '/', disorder.samples), [=](benchmark::State& state) {
    IsingGlass<Space> model(Space{}, parameters, disorder,
                            {.warmup = swap_every > 0 ? 0 : endless, .measure_every = steps});
    model.advance(steps);
    const auto flips = static_cast<Index>(model.describe().work_per_step);
    // A flip reads two bits and writes one, and reads six bonds.
    time(state, steps * flips, Bound::bytes(0.375 + (signs ? 0.75 : 24)),
         [&] { model.advance(steps); });
  });
}

void add_all() {
  for (const Index side : {16, 18, 20, 24, 32}) {
    add_glass("pm/sweeps", side, {}, 0);
    add_glass("pm/tempering", side, {}, 10);
  }
  add_glass("pm/heatbath", 32, {}, 10, IsingAlgorithm::heat_bath);
  add_glass("gaussian/tempering", 16, {.distribution = IsingBonds::gaussian}, 10);
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  ergodyn::bench::add_all();
  return ergodyn::bench::run(argc, argv);
}

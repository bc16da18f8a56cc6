// Benchmarks of symplectic_steps on FPUT chains. To time a model of your own, copy this file and
// replace `Springs`. An item is one stage of one mass, and a name ends in replicas x masses.
// `of_bandwidth` counts one read and one write of each position and momentum, so it exceeds 1 for a
// system that stays on the chip.
#include <ergodyn/primitives.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

/// The force on mass i of a chain with fixed ends.
template <class Real>
struct Springs {
  Real alpha = 0.25;

  KOKKOS_FUNCTION Real operator()(Index i, const Positions<Real>& q) const {
    if (i == 0 || i == q.size() - 1) return 0;
    const Real left = q(i) - q(i - 1);
    const Real right = q(i + 1) - q(i);
    return (right - left) * math::fma(alpha, right + left, Real{1});
  }
};

template <class Real>
Buffer<Real, Space> small_random_numbers(Index count, std::uint64_t seed) {
  const auto numbers = zeros<Real>(Space{}, "numbers", count);
  const auto key = random_key(seed);
  const auto draw = KOKKOS_LAMBDA(Index i) {
    numbers(i) = static_cast<Real>(0.1 * (Draws<>(key, i).uniform() - 0.5));
  };
  for_each(Space{}, "draw", count, draw);
  return numbers;
}

/// Times `advance(steps)`, with enough steps in a call to hide its launch.
template <class Real, class Advance>
void time_steps(benchmark::State& state, Index masses, const Scheme& scheme,
                const Advance& advance) {
  const Index steps = std::clamp<Index>((Index{1} << (is_cpu<Space> ? 24 : 30)) / masses, 16, 2000);
  const Index stages = steps * scheme.stages();
  time(state, stages * masses, Bound::bytes(4 * sizeof(Real)), [&] { advance(steps); });
  state.counters["seconds_per_stage"] = {
      static_cast<double>(stages),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

template <class Real>
void time_force(benchmark::State& state, Index replicas, Index masses, const Scheme& scheme) {
  using Batch = Kokkos::View<Real**, Kokkos::LayoutRight, Space::memory_space>;
  const auto positions = small_random_numbers<Real>(replicas * masses, 1);
  const auto momenta = small_random_numbers<Real>(replicas * masses, 2);
  const Batch q(positions.data(), to_size(replicas), to_size(masses));
  const Batch p(momenta.data(), to_size(replicas), to_size(masses));
  Workspace<Space> workspace;
  time_steps<Real>(state, replicas * masses, scheme, [&](Index steps) {
    symplectic_steps(Space{}, "chains", q, p, scheme, 0.1, steps, Springs<Real>{}, workspace);
  });
}

inline void time_kick_and_drift(benchmark::State& state, Index masses, const Scheme& scheme) {
  const auto q = small_random_numbers<double>(masses, 1);
  const auto p = small_random_numbers<double>(masses, 2);
  const auto kick = KOKKOS_LAMBDA(Index i, double h) {
    p(i + 1) += h * Springs<double>{}(1, {&q(i), 3, 0});
  };
  const auto drift = KOKKOS_LAMBDA(Index i, double h) { q(i + 1) += h * p(i + 1); };
  time_steps<double>(state, masses, scheme, [&](Index steps) {
    symplectic_steps(Space{}, "chain", masses - 2, scheme, 0.1, steps, kick, drift);
  });
}

template <class Real>
void add_force(Index replicas, Index masses, const Scheme& scheme = Leapfrog{}) {
  add(concat("force/", detail::name_of<Real>(), '/', scheme.name, '/', replicas, 'x', masses),
      [=](benchmark::State& state) { time_force<Real>(state, replicas, masses, scheme); });
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  const Index large = Index{1} << (is_cpu<bench::Space> ? 24 : 26);
  for (const Index masses : {Index{32}, Index{1024}, Index{8192}, Index{1} << 16, Index{1} << 20,
                             Index{1} << 22, large}) {
    bench::add_force<double>(1, masses);
    bench::add(concat("kick_and_drift/double/leapfrog/1x", masses), [=](benchmark::State& state) {
      bench::time_kick_and_drift(state, masses, Leapfrog{});
    });
  }
  bench::add_force<double>(1, 1024, BlanesMoan4{});
  bench::add_force<double>(32768, 32);
  bench::add_force<double>(1056, 1024);
  bench::add_force<double>(64, 65536);
  bench::add_force<float>(1, 1024);
  bench::add_force<float>(1, large);
  return bench::run(argc, argv);
}

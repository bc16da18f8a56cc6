// How to use a pair potential of your own: a crystal of Morse atoms at constant temperature and
// pressure. With a file name, it also writes a trajectory.
//   morse [TRAJECTORY]
#include <ergodyn/md.hpp>
#include <ergodyn/models/md/trajectory.hpp>
#include <ergodyn/run.hpp>

using namespace ergodyn;

// V(r) = depth (e² − 2e), where e = exp(stiffness (minimum − r)). `force` is −V′(r)/r.
struct Morse {
  double depth = 1;
  double stiffness = 6;
  double minimum = 1;

  KOKKOS_FUNCTION PairTerm<double> operator()(double r2) const {
    const double r = sqrt(r2);
    const double e = exp(stiffness * (minimum - r));
    return {.energy = depth * e * (e - 2), .force = 2 * depth * stiffness * e * (e - 1) / r};
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Md<Kokkos::DefaultExecutionSpace> md(
      {},
      {.cutoff = 2.2,
       .truncation = Truncation::force_shifted,
       .surroundings = {.dynamics = Dynamics::npt, .temperature = 0.3, .pressure = 0}},
      Morse{}, Crystal{.cells = {4, 4, 4}, .density = 1.4, .temperature = 0.6});
  const RunOptions options{.steps = 4000, .measure_every = 10, .warmup = 2000};
  if (argc > 1) {
    RecordedMd recording(md, argv[1], 100);
    std::cout << run(recording, options);
  } else {
    std::cout << run(md, options);
  }
}

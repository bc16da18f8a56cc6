// ergodyn-linpack: times and meters the Linpack benchmark, or a steady load of matrix products.
#include <ergodyn/core/hash.hpp>
#include <ergodyn/driver/workload.hpp>
#include <ergodyn/linpack.hpp>

// Only OpenBLAS has this function, so it is declared weak, and is null with any other BLAS.
// NOLINTNEXTLINE(readability-redundant-declaration): cblas.h may declare it, but not as weak
extern "C" void openblas_set_num_threads(int num_threads) __attribute__((weak));

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;

/// Above this size, a solve on a CPU is too long to repeat only as a warm-up.
constexpr Index max_cpu_warmup_size = 4096;

/// Repeats a Linpack or a DgemmLoad for the length of the window, and reports its rate.
template <class Load>
Outcome measure_load(Load& load, const Instruments& instruments, const WorkWindow& window) {
  double seconds = 0;
  const WorkMeasurement measurement = measure_work(
      instruments, [&] { seconds += load.run(); }, window);
  const auto repeats = static_cast<double>(measurement.repeats);
  const double gflops = 1e-9 * load.operations() * repeats / seconds;
  return {.results = {{"gflops", {gflops}}, {"gflops_per_watt", {gflops / measurement.watts()}}},
          .state_hash = "",
          .seconds = seconds / repeats,
          .rate = gflops,
          .measurement = measurement};
}

/// The work at one point of a tuning, in the form that WorkPlan::of takes.
struct LinpackWork {
  LinpackParameters parameters;
  bool dgemm;

  template <class Space>
  Description check(const Space& space) const {
    return dgemm ? DgemmLoad<Space>::validate(space, parameters.n, parameters.seed)
                 : Linpack<Space>::validate(space, parameters);
  }

  template <class Space>
  Outcome run(const Space& space, const Instruments& instruments, const WorkWindow& window) const {
    if (machine_of(space).backend == "serial" && openblas_set_num_threads != nullptr)
      openblas_set_num_threads(1);
    // An untimed first run loads the kernels, and starts the threads.
    if (dgemm) {
      const DgemmLoad<Space> load(space, parameters.n, parameters.seed);
      load.run();
      return measure_load(load, instruments, window);
    }
    Linpack<Space> linpack(space, parameters);
    if (!is_cpu<Space> || parameters.n <= max_cpu_warmup_size) linpack.run();
    Outcome outcome = measure_load(linpack, instruments, window);
    outcome.results.insert(outcome.results.begin(),
                           Result{"residual", {linpack.checked_residual()}});
    outcome.state_hash =
        hex(hash_values(to_vector(space, Kokkos::subview(linpack.solution(), Kokkos::ALL, 0))));
    return outcome;
  }
};

WorkPlan linpack_plan(const Flags& flags) {
  const bool dgemm = flags.text("load") == "dgemm";
  require(!(dgemm && flags.given("block")), "--block cannot be used with --load dgemm");
  const LinpackParameters base = read_parameters(LinpackParameters{}, flags);
  return WorkPlan::of(scan_axes(base, flags), flags.text("backend"), [=](const ScanPoint& point) {
    return LinpackWork{at_point(base, point), dgemm};
  });
}

}  // namespace

int main(int argc, char** argv) {
  const Flag load{"load", "linpack|dgemm", "linpack",
                  "linpack solves the system; dgemm multiplies n x n matrices, as a steady load"};
  const Program linpack{.name = "ergodyn-linpack",
                        .about =
                            "solves a random dense system by LU factorisation, checks it as HPL "
                            "does, and measures its speed and energy.",
                        .examples =
                            "  ergodyn-linpack --n 40960\n"
                            "  ergodyn-linpack --n 40960 --block 256,512,1024,2048 --plot\n"
                            "  ergodyn-linpack --load dgemm --n 8192 --seconds 600 --plot\n",
                        .flags = flags_of(LinpackParameters{}) + std::vector{load}};
  return run_workload(linpack, linpack_plan, argc, argv);
}

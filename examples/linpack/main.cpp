// ergodyn-linpack
#include <ergodyn/linpack.hpp>

#include <ergodyn/driver/workload.hpp>

// Only OpenBLAS has this function, so it is declared weak, and is null with any other BLAS.
// NOLINTNEXTLINE(readability-redundant-declaration): cblas.h may declare it, but not as weak
extern "C" void openblas_set_num_threads(int num_threads) __attribute__((weak));

namespace ergodyn::driver {
namespace {

struct LinpackCase {
  LinpackParameters given;
  bool dgemm;

  template <class Space>
  Description check(const Space& space) const {
    return dgemm ? DgemmLoad<Space>::validate(space, given.n, given.seed)
                 : Linpack<Space>::validate(space, given);
  }

  template <class Load>
  static Outcome measured(Load& load, const Instruments& instruments, const WorkWindow& window) {
    double seconds = 0;
    WorkMeasurement all = measure_work(
        instruments, [&] { seconds += load.run(); }, window);
    const double work = 1e-9 * load.operations() * static_cast<double>(all.repeats);
    return {std::vector<Result>{{"gflops", {work / seconds}},
                                {"gflops_per_watt", {work / seconds / all.watts()}}},
            "", seconds / static_cast<double>(all.repeats), work / seconds, all};
  }

  template <class Space>
  Outcome run(const Space& space, const Instruments& instruments, const WorkWindow& window) const {
    if (machine_of(space).backend == "serial" && openblas_set_num_threads != nullptr)
      openblas_set_num_threads(1);
    if (dgemm) {
      const DgemmLoad<Space> load(space, given.n, given.seed);
      load.run();
      return measured(load, instruments, window);
    }
    Linpack<Space> linpack(space, given);
    if (!detail::is_cpu<Space> || given.n <= 4096)
      linpack.run();  // to load kernels, and start threads
    Outcome outcome = measured(linpack, instruments, window);
    outcome.results.insert(outcome.results.begin(),
                           Result{"residual", {linpack.checked_residual()}});
    const std::vector<double> x =
        to_vector(space, Kokkos::subview(linpack.solution(), Kokkos::ALL, 0));
    outcome.state_hash = detail::hex(detail::hash_words(0, 0, x.data(), x.size(), sizeof(double)));
    return outcome;
  }
};

WorkPlan linpack_plan(const Flags& flags) {
  const bool dgemm = flags.text("load") == "dgemm";
  require(!(dgemm && flags.given("block")), "--block means nothing to --load dgemm");
  std::vector<ScanAxis> axes{ScanAxis::parse("n", flags.text("n"), true)};
  if (flags.given("block")) axes.push_back(ScanAxis::parse("block", flags.text("block"), true));
  const auto at = [flags, dgemm](const ScanPoint& point) {
    LinpackCase run{{whole_number("n", point["n"]),
                     {},
                     ParameterText<std::uint64_t>::parse("seed", flags.text("seed"))},
                    dgemm};
    if (flags.given("block")) run.given.block = whole_number("block", point["block"]);
    return run;
  };
  return WorkPlan::of(axes, flags.text("backend"), at);
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::run_workload(
      {"ergodyn-linpack",
       "solves a random dense system by LU, checks it as HPL does, and meters it.",
       "  ergodyn-linpack --n 40960\n"
       "  ergodyn-linpack --n 40960 --block 256,512,1024,2048 --plot\n"
       "  ergodyn-linpack --load dgemm --n 8192 --seconds 600 --plot\n",
       {{"n", "VALUES", "2048", "the equations; they take 8 n^2 bytes"},
        {"block", "VALUES", "",
         "the columns of a panel; by default 256 on a CPU, and 512 or 1024 on a GPU"},
        {"load", "linpack|dgemm", "linpack",
         "dgemm multiplies matrices of that size, as a steady load"}}},
      driver::linpack_plan, argc, argv);
}

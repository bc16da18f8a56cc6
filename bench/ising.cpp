// Benchmarks the Ising model through its public interface, at the critical temperature. An item is
// one attempted flip. Names end in SIZE/REPLICAS.
#include <ergodyn/ising.hpp>

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/stopwatch.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr bool on_cpu = is_cpu<Space>;

/// The memory traffic per flip: two bits read and one written, or a cluster label read and written.
Bound bound_of(IsingAlgorithm algorithm) {
  return Bound::bytes(algorithm == IsingAlgorithm::swendsen_wang ? 8.25 : 0.375);
}

template <class On = Space, class Order = Checkerboard>
void add_sweeps(const std::string& name, IsingParameters<Order> parameters) {
  if (parameters.size.size() == 3) parameters.temperatures = {1 / 0.221654626};
  add(concat(name, '/', join(parameters.size, "x"), '/', parameters.replicas),
      [=](benchmark::State& state) {
        std::optional<Ising<On, Lattice<Order>>> model;
        const double bytes = bytes_allocated([&] {
          model.emplace(On{}, parameters);
          model->measure();
        });
        // Time enough steps to hide the cost of a launch, after leaving the cold start.
        const auto flips = static_cast<Index>(model->describe().work_per_step);
        const bool slow =
            SerialOrder<Order> || parameters.algorithm == IsingAlgorithm::swendsen_wang;
        const Index enough = (is_cpu<On> ? Index{1} << 27 : Index{1} << 36) >> (slow ? 6 : 0);
        const auto steps = std::clamp<Index>(enough / flips, 1, 2000);
        model->advance(std::max<Index>(steps, slow && on_cpu ? 1 : 32));
        time(state, steps * flips, bound_of(parameters.algorithm), [&] { model->advance(steps); });
        state.counters["bits_per_spin"] =
            8 * bytes / static_cast<double>(model->spins().site_count() * parameters.replicas);
      });
}

/// Measures the independent samples of |M| per second, using its integrated autocorrelation time.
void add_samples(const std::string& name, IsingAlgorithm algorithm, Index side, Index sweeps_apart,
                 Index samples) {
  add(concat("samples/", name, '/', side), [=](benchmark::State& state) {
    Ising<Space> model(Space{}, {.size = {side, side}, .algorithm = algorithm});
    model.advance(sweeps_apart * samples / 20);
    model.measure();
    RunningMean mean;
    const Stopwatch watch;
    time(state, sweeps_apart * side * side, bound_of(algorithm), [&] {
      model.advance(sweeps_apart);
      mean.add(std::abs(model.magnetization()));
    });
    const Estimate estimate = mean.estimate();
    state.counters["independent_per_second"] =
        mean.count() / (2 * estimate.autocorrelation_time) / watch.seconds();
    state.counters["tau_in_sweeps"] =
        estimate.autocorrelation_time * static_cast<double>(sweeps_apart);
    state.counters["reliable"] = estimate.reliable ? 1 : 0;
  })->Iterations(static_cast<benchmark::IterationCount>(samples));
}

void add_all() {
  const Index large = on_cpu ? 4096 : 32768;
  for (const Index side : {Index{2048}, large / 4, large, 2 * large})
    add_sweeps("metropolis", {.size = {side, side}});
  add_sweeps("metropolis", {.size = {64, 64}, .replicas = 4096});
  add_sweeps("metropolis", {.size = std::vector<Index>(3, on_cpu ? 256 : 1024)});
  add_sweeps("metropolis", {.size = {32, 32, 32}, .replicas = 512});
  add_sweeps("triangular", {.size = {large / 8, large / 8},
                            .temperatures = {4 / std::log(3.0)},
                            .geometry = IsingGeometry::triangular});
  add_sweeps("streamed", {.size = {2048, 2048}, .tuning = {.resident = false}});
  add_sweeps("field", {.size = {large, large}, .field = 0.01});
  add_sweeps("heatbath", {.size = {large, large}, .algorithm = IsingAlgorithm::heat_bath});
  add_sweeps("swendsen-wang", {.size = {1024, 1024}, .algorithm = IsingAlgorithm::swendsen_wang});

  const Index side = on_cpu ? 64 : 1024;
  add_samples("swendsen-wang", IsingAlgorithm::swendsen_wang, side, 1, 10000);
  add_samples("metropolis", IsingAlgorithm::metropolis, side, side * side / 64, 2000);

  // The three site orders, as compared in docs/reference/papers.md. plot_lattices.py draws them.
  for (Index l = 16; l <= 2048; l *= 2) {
    add_sweeps("lattice/checkerboard", {.size = {l, l}});
    add_sweeps<Space, DoubleCheckerboard>("lattice/double-checkerboard", {.size = {l, l}});
#ifdef KOKKOS_ENABLE_SERIAL
    add_sweeps<Kokkos::Serial, RandomSite>("lattice/random-site", {.size = {l, l}});
#endif
  }
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  ergodyn::bench::add_all();
  return ergodyn::bench::run(argc, argv);
}

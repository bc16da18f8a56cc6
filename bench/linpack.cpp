// Times Linpack beside LAPACK's or cuSOLVER's getrf of the whole matrix. An item is a
// floating-point operation, and the ceiling is DGEMM's rate. Each repeat generates its matrix
// again, and that is timed too. A benchmark's name ends in the number of equations.
#include <ergodyn/linpack.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr Index dgemm_side = is_cpu<Space> ? 4096 : 10240;

Bound of_dgemm() {
  static const double seconds = [] {
    const DgemmLoad<Space> load(Space{}, dgemm_side);
    return best_seconds([&] { load.run(); }) / load.operations();
  }();
  return {"of_flops", seconds};
}

void add_size(Index n) {
  add(concat("linpack/", n), [=](benchmark::State& state) {
    const Bound bound = of_dgemm();
    Linpack<Space> linpack(Space{}, {n});
    time(state, std::llround(linpack.operations()), bound, [&] { linpack.run(); });
    state.counters["residual"] = linpack.checked_residual();
  })->Iterations(1);

  add(concat("getrf/", n), [=](benchmark::State& state) {
    const Bound bound = of_dgemm();
    const auto a = detail::linpack::allocate_matrix(Space{}, n, n);
    const auto pivots = zeros<detail::Blas<Space>::Pivot>(Space{}, "pivots", n);
    const auto zero_pivot = zeros<int>(Space{}, "zero", 1);
    detail::Blas<Space> blas(Space{});
    time(state, 2 * n * n * n / 3, bound, [&] {
      detail::linpack::fill_random(Space{}, 1, a);
      blas.factor(detail::MatrixBlock::of(a), pivots.data(), zero_pivot.data());
    });
  })->Iterations(1);
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  bench::add(concat("dgemm/", bench::dgemm_side), [](benchmark::State& state) {
    const DgemmLoad<bench::Space> load(bench::Space{}, bench::dgemm_side);
    bench::time(state, std::llround(load.operations()), bench::of_dgemm(), [&] { load.run(); });
  })->Iterations(10);
  for (const Index n : {1, 10, 20}) bench::add_size(n * (is_cpu<bench::Space> ? 1024 : 4096));
  return bench::run(argc, argv);
}

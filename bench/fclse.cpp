// Times one step of FC-LSE's fit at about 2000 functions: sampling, evaluation, and the matrix
// product that accumulates the rows. An item is a sample point, and the ceiling is that product
// alone. A benchmark's name ends in the order. Acetylene's orbitals are read from the source tree
// at ERGODYN_SOURCE, or at the current folder.
#include <ergodyn/fclse.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr Index block = is_cpu<Space> ? 4096 : 32768;

/// Fills an array with varied numbers, because a product of zeros would take less power.
struct FillSines {
  double* values;
  KOKKOS_FUNCTION void operator()(Index i) const {
    values[i] = math::sincos(static_cast<double>(i % 9973)).sin;
  }
};

/// The time for each point of the matrix product alone.
Bound of_products(Index functions) {
  const Index n = 2 * functions;
  const auto rows = zeros<double>(Space{}, "rows", block * n);
  const auto gram = zeros<double>(Space{}, "square", n * n);
  for_each(Space{}, "sines", block * n, FillSines{rows.data()});
  const detail::Blas<Space> blas(Space{});
  return {"of_products", best_seconds([&] {
                           blas.add_gram({gram.data(), n, n, n}, {rows.data(), block, n, block});
                         }) / block};
}

template <class Choose>
void add_case(const std::string& name, int order, const Choose& choose) {
  add(concat("fclse/", name, '/', order), [=](benchmark::State& state) {
    constexpr Index blocks = 1 << 20;
    FclseParameters parameters{.order = order, .points = blocks * block, .block = block};
    choose(parameters);
    Fclse<Space> model(Space{}, parameters);
    model.advance(model.steps() - 2 * blocks);
    time(state, block, of_products(model.functions()), [&] {
      model.advance(1);
      model.observe();
    });
    state.counters["functions"] = model.functions();
  })->Iterations(5);
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  const auto atoms = [](const char* text) {
    return [=](FclseParameters& parameters) { parameters.nuclei = parse_nuclei(text); };
  };

  bench::add_case("Be", 6, atoms("Be"));
  bench::add_case("Ne", 10, atoms("Ne"));
  bench::add_case("C2H2", 3, [](FclseParameters& parameters) {
    const char* const source = std::getenv("ERGODYN_SOURCE");
    parameters.orbitals = read_molden(std::filesystem::path(source != nullptr ? source : ".") /
                                      "examples/inputs/fclse/c2h2.molden");
  });
  return bench::run(argc, argv);
}

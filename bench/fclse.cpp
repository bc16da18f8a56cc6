// FC-LSE's whole sampling pass at about 2000 functions, beside the matrix product that ends it. An
// item is a point. Acetylene is read from the folder ERGODYN_SOURCE, or this one. Names end in the
// order.
#include <ergodyn/fclse.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr Index block = detail::is_cpu<Space> ? 4096 : 32768;

/// Numbers that vary, since a product of zeros takes less power.
struct Wavy {
  double* values;
  KOKKOS_FUNCTION void operator()(Index i) const {
    values[i] = math::sincos(static_cast<double>(i % 9973)).sin;
  }
};

Bound of_products(Index functions) {
  const Index n = 2 * functions;
  const auto rows = zeros<double>(Space{}, "rows", block * n);
  const auto square = zeros<double>(Space{}, "square", n * n);
  for_each(Space{}, "wavy", block * n, Wavy{rows.data()});
  const detail::Blas<Space> blas(Space{});
  return {"of_products",
          least_seconds([&] {
            blas.add_square({square.data(), n, n, n}, {rows.data(), block, n, block});
          }) / block};
}

template <class Choose>
void add_case(const std::string& name, int order, const Choose& choose) {
  add(concat("fclse/", name, '/', order), [=](benchmark::State& state) {
    constexpr Index blocks = 1 << 20;
    FclseParameters given{.order = order, .points = blocks * block, .block = block};
    choose(given);
    Fclse<Space> model(Space{}, given);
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
    return [=](FclseParameters& given) { given.nuclei = parse_nuclei(text); };
  };

  bench::add_case("Be", 6, atoms("Be"));
  bench::add_case("Ne", 10, atoms("Ne"));
  bench::add_case("C2H2", 3, [](FclseParameters& given) {
    const char* const source = std::getenv("ERGODYN_SOURCE");
    given.orbitals = read_molden(std::filesystem::path(source != nullptr ? source : ".") /
                                 "examples/inputs/fclse/c2h2.molden");
  });
  return bench::run(argc, argv);
}

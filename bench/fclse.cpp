// FC-LSE's whole sampling pass, beside the matrix product that ends it. An item is a point. Water
// is read from ERGODYN_SOURCE, or from here. Names end in the order.
#include <ergodyn/fclse.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr Index block = detail::is_cpu<Space> ? 4096 : 32768;

/// [B A]ᵀ [B A] of a block, on numbers that vary as real ones do.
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
  add(detail::concat("fclse/", name, '/', order), [=](benchmark::State& state) {
    constexpr Index blocks = 1 << 20;
    FclseParameters given{.order = order, .points = blocks * block, .block = block};
    choose(given);
    Fclse<Space> model(Space{}, given);
    model.advance(model.steps() - 2 * blocks);
    time(state, block, of_products(model.functions()), [&] { model.advance(1); });
    state.counters["functions"] = model.functions();
  })->Iterations(5);
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  const auto atoms = [](const char* text) {
    return [=](FclseParameters& given) { given.nuclei = parse_atoms(text); };
  };
  bench::add_case("Li", 8, atoms("Li"));
  bench::add_case("Be", 6, atoms("Be"));
  bench::add_case("Ne", 10, atoms("Ne"));
  bench::add_case("H2O", 4, [](FclseParameters& given) {
    const char* const source = std::getenv("ERGODYN_SOURCE");
    given.orbitals = read_molden(std::filesystem::path(source != nullptr ? source : ".") /
                                 "examples/inputs/fclse/h2o.molden");
  });
  return bench::run(argc, argv);
}

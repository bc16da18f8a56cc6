// The matrix of docs/reference/policies.md: every model and engine, with each of Integrator,
// Reducer, Layout and Lattice that it takes. The tags here record that a model has used them. Each
// model's own tests check what its policies compute, and misuse/cases.cpp has the empty cells.
#include <ergodyn/cluster.hpp>
#include <ergodyn/dendrite.hpp>
#include <ergodyn/fclse.hpp>
#include <ergodyn/hmf.hpp>
#include <ergodyn/ising.hpp>
#include <ergodyn/md.hpp>
#include <ergodyn/primitives.hpp>
#include <ergodyn/run/state_hash.hpp>
#include <ergodyn/seismic.hpp>
#include <ergodyn/su2.hpp>

#include <atomic>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

/// Whether the tag Spy has been used since this was last cleared.
template <class Spy>
std::atomic<bool> used = false;

struct SpyReducer {
  template <class T>
  struct Sum {
    T total;
    KOKKOS_FUNCTION static Sum of(T term) {
#ifndef __CUDA_ARCH__
      used<SpyReducer> = true;
#endif
      return {term};
    }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {total + other.total}; }
    KOKKOS_FUNCTION T value() const { return total; }
  };
};

struct SpyLayout {
  static constexpr Strides strides(Index items, int fields) {
    if (!std::is_constant_evaluated()) used<SpyLayout> = true;
    return AoS::strides(items, fields);
  }
};

struct SpyOrder {
  static Tiling tiling() {
    used<SpyOrder> = true;
    return {0, 2};
  }
};

template <class... Policies>
struct List {};

// A row of the matrix has the `Model`, the policies that it `Takes`, and `run`, which takes a step,
// measures, and returns numbers that depend on the state. `Idle` lists the policies that have
// nothing to act on in that model.
struct Row {
  using Idle = List<>;

  static void check_integrator(const Description& description) {
    const Json::Members::value_type expected{"integrator", "pefrl"};
    CHECK(std::count(description.parameters.begin(), description.parameters.end(), expected) == 1);
  }

  template <class Model>
  static Json outcome(Model model) {
    model.advance(1);
    std::vector<Json> numbers{Json(state_hash(model))};
    for (const Observable& observable : model.observe())
      numbers.emplace_back(observable.values.at(0));
    return Json::array(numbers);
  }
};

struct HmfRow : Row {  // and MeanField, of which Hmf is an alias
  template <class... Policies>
  using Model = Hmf<Oracle, Policies...>;
  using Takes = List<Integrator<Pefrl>, Reducer<SpyReducer>, Layout<SpyLayout>>;
  template <class M>
  static Json run() {
    M model({}, {.particles = 64}, WaterBag{});
    check_integrator(model.describe());
    return outcome(std::move(model));
  }
};

struct MdRow : Row {  // and PairForces
  template <class... Policies>
  using Model = Md<Oracle, Policies...>;
  using Takes = HmfRow::Takes;
  template <class M>
  static Json run() {
    M model({}, {}, LennardJones{}, Crystal{{4, 4, 4}});
    check_integrator(model.describe());
    return outcome(std::move(model));
  }
};

struct IsingRow : Row {
  template <class... Policies>
  using Model = Ising<Oracle, Policies...>;
  using Takes = List<Reducer<SpyReducer>, Layout<SpyLayout>, Lattice<SpyOrder>>;
  using Idle = List<Reducer<SpyReducer>, Layout<SpyLayout>>;  // integer sums, and one field
  template <class M>
  static Json run() {
    return outcome(M({}, {.size = {8, 8}}));
  }
};

using Pair = Array<double, 2>;

struct Stir {
  KOKKOS_FUNCTION Pair operator()(const Neighbourhood<Pair>& site, Draws<>& draws) const {
    return {draws.uniform(), site.neighbours[0][0]};
  }
  KOKKOS_FUNCTION double operator()(const Neighbourhood<Pair>& site) const {
    return site.neighbours[1][1];
  }
};

struct ColouredSweepRow : Row {
  template <class... Policies>
  using Model = ColouredSweep<Oracle, Pair, Policies...>;
  using Takes = IsingRow::Takes;
  template <class M>
  static Json run() {
    M sweep({}, {.size = {8, 8}});
    sweep.advance(1, Stir{});
    return sweep.sum(Stir{})[0];
  }
};

struct GaugeRow : Row {  // Su2, Su3 and U1 are aliases of GaugeTheory
  template <class... Policies>
  using Model = U1<Oracle, Policies...>;
  using Takes = IsingRow::Takes;
  template <class M>
  static Json run() {
    return outcome(M({}, {.size = {4, 4, 4}}));
  }
};

struct GaugeHmcRow : GaugeRow {
  using Takes = HmfRow::Takes;
  template <class M>
  static Json run() {
    M model({}, {.size = {4, 4}, .algorithm = GaugeAlgorithm::hmc});
    check_integrator(model.describe());
    return outcome(std::move(model));
  }
};

struct ClusterRow : Row {
  template <class... Policies>
  using Model = Cluster<Oracle, Policies...>;
  using Takes = List<Reducer<SpyReducer>, Layout<SpyLayout>>;
  template <class M>
  static Json run() {
    return outcome(M({}, {}, {Plummer{}, {200}}));
  }
};

struct SeismicRow : Row {
  template <class... Policies>
  using Model = Seismic<Oracle, Policies...>;
  using Takes = ClusterRow::Takes;
  template <class M>
  static Json run() {
    const Sources sources{{{{700, 700, 700}, double_couple(1e15, 10, 40, 70)}},
                          {Pulse::triangle(0.2)}};
    const Earth earth{[](const Vector3& /*at*/) { return Rock{4000, 2000, 2300}; }};
    return outcome(M({}, {.size = {1500, 1500, 1500}, .absorber_cells = 3}, earth, sources));
  }
};

struct DendriteRow : Row {
  template <class... Policies>
  using Model = Dendrite<Oracle, Policies...>;
  using Takes = ClusterRow::Takes;
  template <class M>
  static Json run() {
    return outcome(M({}, {.size = {64, 64}}));
  }
};

struct Ramp {
  KOKKOS_FUNCTION void operator()(const auto& cell) const { cell.store(1, cell.x + 1.0); }
};
struct SecondComponent {
  KOKKOS_FUNCTION double operator()(const auto& cell) const { return cell(1); }
};

struct DomainRow : Row {
  template <class... Policies>
  using Model = Domain<double, Oracle, Policies...>;
  using Takes = ClusterRow::Takes;
  template <class M>
  static Json run() {
    M domain({}, {.size = {4, 3}, .components = 2});
    domain.apply("ramp", Ramp{}, 1);
    const double total = domain.sum("ramp", SecondComponent{});
    CHECK(total == 3 * (1 + 2 + 3 + 4));
    return total;
  }
};

struct FclseRow : Row {
  template <class... Policies>
  using Model = Fclse<Oracle, Policies...>;
  using Takes = List<Reducer<SpyReducer>>;
  template <class M>
  static Json run() {
    return outcome(M({}, {.nuclei = parse_nuclei("H"), .order = 1}));
  }
};

using Rows = std::tuple<HmfRow, MdRow, IsingRow, ColouredSweepRow, GaugeRow, GaugeHmcRow,
                        ClusterRow, SeismicRow, DendriteRow, DomainRow, FclseRow>;

template <class Policy, class... Policies>
constexpr bool is_among(List<Policies...> /*list*/) {
  return (std::same_as<Policy, Policies> || ...);
}

/// Checks that the last run used a policy's tag, and clears the record. A scheme is a table, which
/// cannot tell, so the rows check that themselves.
template <class R, template <class> class Kind, class Tag>
void check_used(Kind<Tag> /*policy*/) {
  INFO(typeid(Tag).name());
  const bool was_used = used<Tag>.exchange(false);
  if (!SymplecticScheme<Tag> && !is_among<Kind<Tag>>(typename R::Idle{})) CHECK(was_used);
}

/// Checks a row with its policies in the order given, and with the first moved to the end.
/// Completing a model's type checks its policies and compiles no kernel, so each is also tried
/// alone.
template <class R, class First, class... Rest>
void check_row(List<First, Rest...> /*policies*/) {
  static_assert((std::is_destructible_v<typename R::template Model<Rest>> && ... &&
                 std::is_destructible_v<typename R::template Model<First>>));
  used<SpyReducer> = used<SpyLayout> = used<SpyOrder> = false;
  const Json outcome = R::template run<typename R::template Model<First, Rest...>>();
  (check_used<R>(First{}), ..., check_used<R>(Rest{}));
  CHECK(R::template run<typename R::template Model<Rest..., First>>() == outcome);
}

struct Spring {
  double* changed;
  const double* by;
  double sign;
  KOKKOS_FUNCTION void operator()(Index /*only*/, double h) const { *changed += sign * h * *by; }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("a model uses each policy whose subject it has, in any order", "[matrix]",
                        Rows) {
  check_row<TestType>(typename TestType::Takes{});
}

TEST_CASE("the lattice models take the shipped policies together", "[matrix]") {
  Ising<Oracle, Layout<SoA>, Reducer<Tree>, Lattice<Checkerboard>> ising({}, {.size = {4, 4}});
  CHECK(ising.energy() == -2);
  Su2<Oracle, Lattice<Checkerboard>, Reducer<Tree>> su2({}, {.size = {4, 4}});
  CHECK(su2.plaquette().mean == 1);
}

TEST_CASE("symplectic_steps takes the Integrator policy", "[matrix]") {
  const auto error = [](auto policy) {
    double q = 1;
    double p = 0;
    symplectic_steps(Oracle{}, "spring", 1, policy, 0.1, 10, Spring{&p, &q, -1}, Spring{&q, &p, 1});
    return std::abs(q - std::cos(1.0));
  };
  CHECK(error(Integrator<Symplectic4>{}) < error(Integrator<Leapfrog>{}) / 10);
}

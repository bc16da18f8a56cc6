// The force form of symplectic_steps: against exact motion, and bit for bit against a plain loop
// that evaluates the force at every kick.
#include <ergodyn/primitives.hpp>

#include "../support/spaces.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

// nvcc wants the types of a kernel's arguments outside an anonymous namespace.
namespace hamiltonian_test {

/// A ring of nonlinear springs, whose strength depends on the replica. Each item also feels its
/// mirror image, which another block or thread holds.
struct Ring {
  KOKKOS_FUNCTION double operator()(Index i, const Positions<double>& q, Index replica) const {
    const double left = q(i) - q(i > 0 ? i - 1 : q.size() - 1);
    const double right = q(i + 1 < q.size() ? i + 1 : 0) - q(i);
    const double stiffness = math::fma(0.125, right + left, static_cast<double>(replica % 3 + 1));
    return math::fma(right - left, stiffness, q(q.size() - 1 - i) - q(i));
  }
};

struct Masses {
  KOKKOS_FUNCTION double operator()(Index i, double p, Index replica) const {
    return p / static_cast<double>(1 + (i + replica) % 4);
  }
};

using Vector = Array<float, 3>;

/// A force that mixes the components of two items.
struct Twist {
  KOKKOS_FUNCTION Vector operator()(Index i, const Positions<Vector>& q) const {
    return difference(cross(q(i), q(q.size() - 1 - i)), q(i));
  }
};

struct Oscillator {
  KOKKOS_FUNCTION double operator()(Index i, const Positions<double>& q) const { return -q(i); }
};

/// Counts its calls, on one thread.
struct Counted {
  int* calls;
  KOKKOS_FUNCTION double operator()(Index /*i*/, const Positions<double>& /*q*/) const {
    return ++*calls;
  }
};

template <class T, class Space>
using Strided = Kokkos::View<T, Kokkos::LayoutStride, typename Space::memory_space>;

/// Positions and momenta, in the order (replica, item, component).
template <class Real>
struct State {
  std::vector<Real> q;
  std::vector<Real> p;

  explicit State(Index count) {
    for (const double x : uniform_numbers(count, 0.5, 1)) q.push_back(static_cast<Real>(x));
    for (const double x : uniform_numbers(count, 0.5, 2)) p.push_back(static_cast<Real>(x));
  }
  bool operator==(const State&) const = default;
};

constexpr double dt = 0.05;

State<double> plain_rings(Index replicas, Index items, const Scheme& scheme, Index steps) {
  State<double> state(replicas * items);
  for (Index replica = 0; replica < replicas; ++replica) {
    double* const q = state.q.data() + replica * items;
    double* const p = state.p.data() + replica * items;
    const auto kick = [&](double h) {
      for (Index i = 0; i < items; ++i) p[i] = std::fma(h, Ring{}(i, {q, items, 0}, replica), p[i]);
    };
    const auto drift = [&](double h) {
      for (Index i = 0; i < items; ++i) q[i] = std::fma(h, Masses{}(i, p[i], replica), q[i]);
    };
    for (Index step = 0; step < steps; ++step) symplectic_step(scheme, dt, kick, drift);
  }
  return state;
}

/// Makes one call for each number of steps in `calls`.
template <class Space>
State<double> rings(Index replicas, Index items, const Scheme& scheme,
                    const std::vector<Index>& calls) {
  using Batch = Kokkos::View<double**, Kokkos::LayoutRight, typename Space::memory_space>;
  State<double> state(replicas * items);
  const auto q = to_buffer(Space{}, "q", state.q);
  const auto p = to_buffer(Space{}, "p", state.p);
  Workspace<Space> workspace;
  for (const Index steps : calls) {
    symplectic_steps(Space{}, "rings", Batch(q.data(), to_size(replicas), to_size(items)),
                     Batch(p.data(), to_size(replicas), to_size(items)), scheme, dt, steps, Ring{},
                     workspace, Masses{});
  }
  state.q = to_vector(Space{}, q);
  state.p = to_vector(Space{}, p);
  return state;
}

/// Symplectic Euler in so many parts that no resident kernel takes it.
Scheme long_scheme() { return {"long", 1, std::vector(64, Move{1.0 / 64, 1.0 / 64})}; }

/// Advances two replicas of vectors, stored with the strides of (replica, item, component).
template <class Space>
void check_vectors(Index items, const Scheme& scheme, const Array<Index, 3>& strides) {
  const State<float> start(6 * items);
  const auto q = to_buffer(Space{}, "q", start.q);
  const auto p = to_buffer(Space{}, "p", start.p);
  const Kokkos::LayoutStride layout(2, to_size(strides[0]), to_size(items), to_size(strides[1]), 3,
                                    to_size(strides[2]));
  using Batch = Strided<float** [3], Space>;
  Workspace<Space> workspace;
  symplectic_steps(Space{}, "twist", Batch(q.data(), layout), Batch(p.data(), layout), scheme, dt,
                   3, Twist{}, workspace);

  State<float> plain = start;
  const auto for_each_number = [&](const auto& body) {
    for (Index replica = 0; replica < 2; ++replica) {
      for (Index i = 0; i < items; ++i) {
        for (int c = 0; c < 3; ++c)
          body(to_size(replica * strides[0] + i * strides[1] + c * strides[2]), replica, i, c);
      }
    }
  };
  const auto kick = [&](double h) {
    std::vector<float> packed(plain.q.size());
    for_each_number([&](std::size_t at, Index replica, Index i, int c) {
      packed[to_size((3 * replica + c) * items + i)] = plain.q[at];
    });
    for_each_number([&](std::size_t at, Index replica, Index i, int c) {
      const Vector force = Twist{}(i, {packed.data() + 3 * replica * items, items, items});
      plain.p[at] = std::fma(static_cast<float>(h), force[c], plain.p[at]);
    });
  };
  const auto drift = [&](double h) {
    for (std::size_t at = 0; at < plain.q.size(); ++at)
      plain.q[at] = std::fma(static_cast<float>(h), plain.p[at], plain.q[at]);
  };
  for (int step = 0; step < 3; ++step) symplectic_step(scheme, dt, kick, drift);
  CHECK((to_vector(Space{}, q) == plain.q && to_vector(Space{}, p) == plain.p));
}

}  // namespace hamiltonian_test

TEMPLATE_LIST_TEST_CASE("a force gives the bits of a plain loop, wherever a run is cut",
                        "[primitives][hamiltonian]", Spaces) {
  using namespace hamiltonian_test;
  std::vector<Scheme> schemes = Scheme::shipped();
  schemes.insert(schemes.end(), {Ruth3{},
                                 long_scheme(),
                                 {"drift, kick", 1, {{0, 1}, {1, 0}}},
                                 {"position Verlet", 2, {{0, 0.5}, {1, 0.5}}}});
  for (const Scheme& scheme : schemes) {
    for (const Index items : {37, 8200}) {
      CAPTURE(scheme.name, items);
      const State<double> plain = plain_rings(1, items, scheme, 3);
      CHECK((rings<TestType>(1, items, scheme, {3}) == plain));
      CHECK((rings<TestType>(1, items, scheme, {1, 0, 2}) == plain));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a force gives the bits of a plain loop in any batch",
                        "[primitives][hamiltonian]", Spaces) {
  using namespace hamiltonian_test;
  for (const Index items : awkward_sizes) {
    for (const Index replicas : {0, 1, 3, items < 256 ? 1001 : 2}) {
      CAPTURE(items, replicas);
      CHECK((rings<TestType>(replicas, items, Leapfrog{}, {3}) ==
             plain_rings(replicas, items, Leapfrog{}, 3)));
    }
  }
}

TEST_CASE("a force gives the bits of a plain loop beyond the chip",
          "[primitives][hamiltonian][large]") {
  using namespace hamiltonian_test;
  for (const auto& [replicas, items] : {std::pair(2, 1200001), {5, 400001}, {200, 8192}}) {
    CAPTURE(items, replicas);
    CHECK((rings<Fastest>(replicas, items, Leapfrog{}, {3}) ==
           plain_rings(replicas, items, Leapfrog{}, 3)));
  }
}

TEMPLATE_LIST_TEST_CASE("vector coordinates take any layout", "[primitives][hamiltonian]", Spaces) {
  using namespace hamiltonian_test;
  for (const auto& [n, scheme] :
       {std::pair<Index, Scheme>(600, Leapfrog{}), {7001, Pefrl{}}, {300, long_scheme()}}) {
    CAPTURE(n);
    check_vectors<TestType>(n, scheme, {3 * n, 3, 1});
    check_vectors<TestType>(n, scheme, {3 * n, 1, n});
    check_vectors<TestType>(n, scheme, {1, 2, 2 * n});
  }

  // A Buffer of Arrays is the same as a View with a fixed last extent.
  const std::vector<Vector> start{{1, 2, 3}, {0.5, -1, 0}};
  const auto q = to_buffer(TestType{}, "q", start);
  const auto p = zeros<Vector>(TestType{}, "p", 2);
  Workspace<TestType> workspace;
  symplectic_steps(TestType{}, "twist", q, p, Symplectic1{}, 1, 1, Twist{}, workspace);
  const Vector moved = to_vector(TestType{}, q)[0];
  CHECK((moved[0] == 3 && moved[1] == 1.5 && moved[2] == -2));
}

TEMPLATE_LIST_TEST_CASE("an Integrator policy sets the error of an oscillator",
                        "[primitives][hamiltonian]", Spaces) {
  const auto error = [](const auto& integrator, Index steps) {
    const auto q = to_buffer(TestType{}, "q", std::vector{1.0});
    const auto p = zeros<double>(TestType{}, "p", 1);
    Workspace<TestType> workspace;
    symplectic_steps(TestType{}, "oscillator", q, p, integrator, 1 / static_cast<double>(steps),
                     steps, hamiltonian_test::Oscillator{}, workspace);
    return to_vector(TestType{}, q)[0] - std::cos(1.0);
  };
  const auto order = [&](const auto& integrator) {
    return std::log2(error(integrator, 32) / error(integrator, 64));
  };
  CHECK(std::abs(order(Integrator<Leapfrog>{}) - 2) < 0.01);
  CHECK(std::abs(order(Integrator<Symplectic4>{}) - 4) < 0.01);
  // Rows that repeat a kick or a drift are merged.
  const Scheme split("split", 2, {{0.25, 0}, {0.25, 0.5}, {0, 0.5}, {0.5, 0}});
  CHECK(error(split, 32) == error(Leapfrog{}, 32));
}

TEST_CASE("a force is evaluated once per stage", "[primitives][hamiltonian]") {
  const auto q = zeros<double>(Oracle{}, "q", 5);
  const auto p = zeros<double>(Oracle{}, "p", 5);
  Workspace<Oracle> workspace;
  int calls = 0;
  const hamiltonian_test::Counted force{&calls};
  for (const Scheme& scheme : Scheme::shipped()) {
    calls = 0;
    symplectic_steps(Oracle{}, "count", q, p, scheme, 0.1, 10, force, workspace);
    const int at_start = scheme.table.back().drift == 0 ? 1 : 0;
    CHECK(calls == 5 * (10 * scheme.stages() + at_start));
  }
}

TEST_CASE("symplectic_steps names bad input", "[primitives][hamiltonian]") {
  const auto q = zeros<double>(Fastest{}, "q", 5);
  const auto p = zeros<double>(Fastest{}, "p", 5);
  Workspace<Fastest> workspace;
  const auto advance = [&](const Buffer<double, Fastest>& momenta, double dt, Index steps) {
    symplectic_steps(Fastest{}, "chain", q, momenta, Leapfrog{}, dt, steps,
                     hamiltonian_test::Oscillator{}, workspace);
  };
  CHECK_ERROR(InputError, "chain: q has 1 x 5 items, and p has 1 x 4",
              advance(zeros<double>(Fastest{}, "p", 4), 0.1, 1));
  CHECK_ERROR(InputError, "q and p are the same View", advance(q, 0.1, 1));
  CHECK_ERROR(InputError, "dt is nan", advance(p, NAN, 1));
  CHECK_ERROR(InputError, "steps is -1", advance(p, 0.1, -1));
}

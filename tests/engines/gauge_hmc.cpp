// Holds hybrid Monte Carlo to its exact properties, and compares it with the heat bath. A user's
// actions go through the same checks.
#include <ergodyn/su2.hpp>
#include <ergodyn/su3.hpp>

#include "../../examples/symanzik/symanzik.hpp"
#include "../support/averages.hpp"
#include "../support/gauge_field.hpp"
#include "../support/listener.hpp"

using namespace ergodyn;

namespace {

/// Symanzik's loops, with too short a reach declared.
struct ShortReach : Symanzik {
  static constexpr int reach = 1;
};

/// Symanzik's action, with half of the right staple.
struct WrongStaple : Symanzik {
  template <class Site>
  KOKKOS_FUNCTION auto staple(const Site& site, Direction mu) const {
    return Symanzik::staple(site, mu).times(0.5);
  }
};

/// The action of the adjoint plaquette, 1 − |P|², which is not linear in the links.
struct Adjoint {
  static constexpr int reach = 1;

  template <class Site>
  KOKKOS_FUNCTION double density(const Site& site) const {
    double sum = 0;
    for (Direction mu{0}; mu.axis < site.dimensions(); ++mu.axis) {
      for (Direction nu{0}; nu.axis < mu.axis; ++nu.axis) {
        const auto trace = site.path(mu, nu, -mu, -nu).trace();
        sum += 1 - trace[0] * trace[0] - trace[1] * trace[1];
      }
    }
    return sum;
  }

  template <class Site>
  KOKKOS_FUNCTION auto staple(const Site& site, Direction mu) const {
    typename Site::Staple sum{};
    for (int n = 0; n < 2 * site.dimensions(); ++n) {
      const Direction nu{n / 2, n % 2 == 0 ? +1 : -1};
      if (nu.axis == mu.axis) continue;
      const auto rest = site.path(nu, mu, -nu);
      const auto trace = site.path(mu).times_dagger(rest).trace();
      sum = sum + rest.times(2 * trace[0], 2 * trace[1]);
    }
    return sum;
  }
};

/// The group of ±1.
struct Z2 {
  static constexpr int reals = 1;
  static constexpr double energy_factor = 1;

  template <class Real>
  KOKKOS_FUNCTION static Array<Real, 1> multiply(const Array<Real, 1>& a, const Array<Real, 1>& b) {
    return {a[0] * b[0]};
  }
  template <class Real>
  KOKKOS_FUNCTION static GroupProposal<Real> propose(Real alpha, const RandomBlock& random) {
    return {random[0] * 0x1p-32 * (1 + math::exp(-2.0 * alpha)) < 1 ? Real(1) : Real(-1), 0};
  }
  template <class Real>
  KOKKOS_FUNCTION static Array<Real, 1> complete(Real sign, const RandomBlock& /*random*/) {
    return {sign};
  }
};

GaugeParameters with_hmc(GaugeParameters parameters, const HmcOptions& options = {}) {
  parameters.algorithm = GaugeAlgorithm::hmc;
  parameters.hmc = options;
  return parameters;
}

template <class Model>
Report chain_averages(Model model, Index steps) {
  return run_model(model, {.steps = 100 + steps, .measure_every = 1, .warmup = 100});
}

/// The root mean square of ΔH from eight hot starts. In one alone, the leading term may vanish.
template <class Model>
double typical_delta_h(const Scheme& scheme, int steps) {
  double sum = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Model model({}, with_hmc({.size = {4, 6, 2}, .beta = 2, .start = GaugeStart::hot, .seed = seed},
                             {.integrator = scheme, .steps = steps}));
    model.advance(1);
    sum += std::pow(model.trajectory().value_or(HmcTrajectory{NAN, false, 0}).delta_h, 2);
  }
  return std::sqrt(sum / 8);
}

template <class Model>
void check_integrator_order(const Scheme& scheme) {
  const double order =
      std::log2(typical_delta_h<Model>(scheme, 8) / typical_delta_h<Model>(scheme, 16));
  INFO(scheme.name);
  CHECK(std::abs(order - scheme.order) < 0.3);
}

/// Integrates forward and then backward in time, and returns to the first links.
template <class Group>
void check_reversibility(const Scheme& scheme) {
  using namespace detail::gauge;
  using E = typename GaugeTheory<Fastest, Group>::Element;
  const std::vector<Index> size{4, 2, 4, 2};
  const GaugeTheory<Fastest, Group> hot({}, {.size = size, .start = GaugeStart::hot});
  LinkSweep<Fastest, E> sweep({}, LinkDomain::of(size, {}, {}, 1));
  const LinkField<E, Fastest> links({}, sweep.domain(), "links", 4);
  for (Index t = 0; t < 2; ++t) {
    std::vector<E> layer = hot.layer(t);
    copy_layer(sweep, links.view(), t, layer, true);
  }
  Evolution<Fastest, E> evolution(sweep);
  const auto gap = [&] {
    const std::vector<E> start = hot.layer(1);
    const std::vector<E> now = get_layer(sweep, evolution.links(), 1);
    double largest = 0;
    for (std::size_t i = 0; i < now.size(); ++i) {
      for (int n = 0; n < E::reals; ++n)
        largest = std::max(largest, std::abs(now[i].x[n] - start[i].x[n]));
    }
    return largest;
  };
  const Dynamics<Fastest, E, WilsonAction> dynamics{sweep, evolution, {}, 3};
  dynamics.template start<Philox>(links.view(), random_key(1), 0);
  const double energy = dynamics.energy();
  dynamics.integrate(scheme, 4, 0.25);
  CHECK(gap() > 0.5);
  dynamics.integrate(scheme, 4, -0.25);
  INFO(scheme.name);
  CHECK(gap() < 1e-12);
  CHECK(std::abs(dynamics.energy() - energy) < 1e-10);
}

}  // namespace

TEST_CASE("each symmetric integrator is reversible, and ΔH falls at its order", "[hmc]") {
  for (const Scheme& scheme : Scheme::shipped()) {
    if (scheme.order == 1) continue;
    check_reversibility<Su3Group>(scheme);
    check_reversibility<Su2Group>(scheme);
    check_integrator_order<Su3<Fastest>>(scheme);
    check_integrator_order<Su2<Fastest>>(scheme);
  }
  check_integrator_order<Su3<Fastest, Action<Adjoint>>>(Leapfrog{});
  check_integrator_order<U1<Fastest>>(Leapfrog{});
  check_integrator_order<Su3<Fastest, Action<Symanzik>>>(Leapfrog{});
}

TEST_CASE("hybrid Monte Carlo refuses what would sample another distribution", "[hmc]") {
  const GaugeParameters small{.size = {4, 4}};
  const auto validate = [&](const Scheme& scheme) {
    return Su2<Fastest>::validate({}, with_hmc(small, {scheme}));
  };
  CHECK_ERROR(InputError, "not reversible", validate(Symplectic1{}));
  CHECK_ERROR(InputError, "not reversible", validate({"skew", 2, {{0.4, 1}, {0.6, 0}}}));
  CHECK_NOTHROW(validate({"split", 2, {{0.2, 0}, {0.3, 0.7}, {0, 0.3}, {0.5, 0}}}));
  CHECK_ERROR(InputError, "give only one",
              Su2<Fastest, Integrator<Pefrl>>::validate({}, with_hmc(small, {Leapfrog{}})));

  using Improved = Su3<Fastest, Action<Symanzik>>;
  CHECK_ERROR(InputError, "overrelax needs",
              Improved::validate({}, {.size = {4, 4}, .overrelax = 1}));
  CHECK_ERROR(InputError, "multihit needs",
              Improved::validate({}, {.size = {4, 4}, .loops = {.size = 2, .multihit = true}}));
  CHECK_ERROR(UnstableRun, "within its `reach`",
              U1<Fastest, Action<ShortReach>>({}, small).advance(1));
}

TEST_CASE("hybrid Monte Carlo stops where it cannot give a right answer", "[hmc]") {
  const GaugeParameters cold{.size = {4, 4, 4, 4}, .beta = 2.5};
  CHECK_ERROR(UnstableRun, "accepted none",
              Su2<Fastest>({}, with_hmc(cold, {.integrator = Leapfrog{}, .steps = 3})).advance(50));
  CHECK_ERROR(UnstableRun, "does not fall with the step",
              U1<Fastest, Action<WrongStaple>>({}, {.size = {12, 12}}).advance(100));
  Su2<Fastest> model({}, with_hmc(cold));
  CHECK_ERROR(InputError, "tunes itself", run_model(model, {.steps = 200, .warmup = 10}));
  CHECK_ERROR(InputError, "continuous group",
              GaugeTheory<Fastest, Z2>::validate({}, with_hmc(cold)));
}

TEST_CASE("a user's discrete group has the exact plaquette under the heat bath", "[hmc]") {
  check_result(chain_averages(GaugeTheory<Fastest, Z2>({}, {.size = {16, 16}, .beta = 0.5}), 1000),
               "plaquette", std::tanh(0.5), 0.004);
}

TEST_CASE("the Integrator policy and the run-time scheme give the same chain", "[hmc][bits]") {
  const GaugeParameters parameters{.size = {6, 4}, .start = GaugeStart::hot};
  Su2<Fastest, Integrator<Pefrl>> fixed({}, with_hmc(parameters));
  Su2<Fastest> chosen({}, with_hmc(parameters, {Pefrl{}}));
  Su2<Fastest> usual({}, with_hmc(parameters));
  fixed.advance(3);
  chosen.advance(3);
  usual.advance(1);
  const Listener listener;
  usual.advance(2);
  check_steady("ergodyn::gauge::");
  CHECK(state_hash(fixed) == state_hash(chosen));
  CHECK(state_hash(fixed) != state_hash(usual));
}

TEST_CASE("hybrid Monte Carlo has the exact plaquette, however coarse its steps", "[hmc][long]") {
  const auto check = [](const Report& report, double min_acceptance, double max_acceptance) {
    check_result(report, "plaquette", report.description.exact.at("plaquette"), 0.003);
    check_result(report, "exp_minus_delta_h", 1, 0.06);
    CHECK(report["hmc_acceptance"].value > min_acceptance);
    CHECK(report["hmc_acceptance"].value < max_acceptance);
  };
  const GaugeParameters plane{.size = {10, 8}, .beta = 2, .start = GaugeStart::hot};
  // Without the acceptance step, these long steps would bias the plaquette.
  check(chain_averages(Su3<Fastest>({}, with_hmc(plane, {Leapfrog{}, 2, 5})), 3000), 0.3, 0.8);
  check(chain_averages(Su2<Fastest>({}, with_hmc(plane, {Leapfrog{}})), 3000), 0.7, 0.95);
  check(chain_averages(U1<Fastest>({}, with_hmc(plane)), 3000), 0.7, 1.01);
}

TEST_CASE("hybrid Monte Carlo agrees with the heat bath in four dimensions", "[hmc][long]") {
  const GaugeParameters parameters{.size = {4, 4, 4, 4}, .beta = 6.5};
  const Estimate expected = chain_averages(Su3<Fastest>({}, parameters), 1000)["plaquette"];
  const Report report = chain_averages(Su3<Fastest>({}, with_hmc(parameters)), 400);
  check_result(report, "plaquette", expected.value, 0.001, expected.error);
  check_result(report, "exp_minus_delta_h", 1, 0.05);
  CHECK(report["hmc_acceptance"].value > 0.7);
  CHECK(report["hmc_steps"].value >= 1);
}

TEST_CASE("a user's action sees the paths of a walk on the host", "[hmc]") {
  // Without rectangles, Symanzik's action is Wilson's.
  const GaugeParameters parameters =
      with_hmc({.size = {6, 2, 4, 4}, .beta = 5, .start = GaugeStart::hot}, {.steps = 3});
  Su3<Fastest, Action<Symanzik>> own({}, parameters, {.c1 = 0});
  Su3<Fastest> wilson({}, parameters);
  own.advance(3);
  wilson.advance(3);
  CHECK(wilson.plaquette().mean > 0.1);
  CHECK(std::abs(own.plaquette().mean - wilson.plaquette().mean) < 1e-12);

  // At weak coupling, each of the 3 (V − 1) physical modes of a generator adds ½ to the action.
  constexpr double beta = 200;
  U1<Fastest, Action<Symanzik>> weak(
      {}, {.size = {4, 4, 4, 4}, .beta = beta, .hmc = {.trajectory_length = 0.1, .tuning = 30}});
  weak.advance(30);
  RunningMean action;
  for (int step = 0; step < 100; ++step) {
    weak.advance(1);
    const WilsonLoops loops = weak.wilson_loops({2});
    action.add(beta * 256 * (6 * 5.0 / 3 * (1 - loops(1, 1)) - 12 / 12.0 * (1 - loops(2, 1))));
  }
  const Estimate found = action.estimate();
  CHECK(found.error < 5);
  CHECK(std::abs(found.value - 1.5 * 255) < 4 * found.error);
}

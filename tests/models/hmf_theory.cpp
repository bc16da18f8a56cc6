// Tests the theories of mean-field states against quadrature and published values. Nothing here
// runs a simulation.
#include <ergodyn/models/hmf/canonical.hpp>
#include <ergodyn/models/hmf/core_halo.hpp>
#include <ergodyn/models/hmf/equilibrium.hpp>
#include <ergodyn/models/hmf/lynden_bell.hpp>
#include <ergodyn/models/hmf/vlasov_stability.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

struct TwoModes {
  static constexpr int modes = 2;
  double first;
  double second;
  KOKKOS_FUNCTION double coupling(int k) const { return k == 1 ? first : second; }
};

/// ∫ g(q, p) dq round the orbits of energy h, with q = q_max sin θ so that the ends are smooth.
template <class Integrand>
double round_orbit(double m, double h, const Integrand& g) {
  constexpr int points = 4000;
  const double reach = h < m ? std::acos(-h / m) : math::pi;
  double total = 0;
  for (int i = 0; i < points; ++i) {
    const double angle = (i + 0.5) * math::pi / 2 / points;
    const double q = reach * (h < m ? std::sin(angle) : angle / (math::pi / 2));
    total +=
        g(q, std::sqrt(2 * (h + m * std::cos(q)))) * (h < m ? math::pi / 2 * std::cos(angle) : 1);
  }
  return 4 * reach * total / points;
}

struct Totals {
  double mass = 0;
  double energy = 0;
  double magnetization = 0;
  double entropy = 0;
};

/// Integrates a distribution f(h) over phase space, by the midpoint rule in q and p.
template <class Distribution>
Totals totals_of(const Distribution& f, int points, double area = 0) {
  Totals all;
  const double cell = 4 * (math::pi / points) * (7.0 / points);
  for (int i = 0; i < points; ++i) {
    const double cosine = std::cos((i + 0.5) * math::pi / points);
    for (int j = 0; j < points; ++j) {
      const double p = (j + 0.5) * 7 / points;
      const double value = f(p * p / 2 - f.magnetization * cosine);
      all.mass += cell * value;
      all.energy += cell * value * p * p / 2;
      all.magnetization += cell * value * cosine;
      if (value > 0) all.entropy -= cell * value * std::log(value);
      if (area > 0 && value * area < 1 - 1e-15)
        all.entropy -= cell * (1 / area - value) * std::log1p(-value * area);
    }
  }
  all.energy += (1 - all.magnetization * all.magnetization) / 2;
  return all;
}

template <class Density>
std::vector<double> binned(int bins, double limit, const Density& f) {
  std::vector<double> values(to_size(bins));
  for (int i = 0; i < bins; ++i) values[to_size(i)] = f(limit * ((2 * i + 1.0) / bins - 1));
  return values;
}

}  // namespace

TEST_CASE("the density of states and the action equal their quadratures", "[hmf]") {
  const std::vector<double> numbers = uniform_numbers(120, 1, 1);
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    const double m = i == 0 ? 0 : std::pow(std::abs(numbers[i]), 3);
    const double h = -m + (i % 4 == 0 ? 3 : 2 * m) * std::abs(numbers[i + 1]);
    CAPTURE(m, h);
    const Pendulum pendulum{m};
    const Pendulum::Orbit orbit = pendulum.at_height(h + m);
    const double area = round_orbit(m, h, [](double, double p) { return p; });
    const double density = round_orbit(m, h, [](double, double p) { return 1 / p; });
    CHECK(std::abs(pendulum.density_of_states(h) / density - 1) < 1e-8);
    CHECK(std::abs(pendulum.action(h) / area - 1) < 1e-11);
    CHECK(std::abs(orbit.cosine - round_orbit(m, h, [](double q, double p) {
                     return p * std::cos(q);
                   })) < 1e-11 * area);
    const double energy =
        round_orbit(m, h, [&](double, double p) { return p * (h + m - p * p / 3); });
    CHECK(std::abs(orbit.energy - energy) < 1e-11 * area);
    const double step = 1e-4 * std::min(h + m, std::abs(h - m));
    CHECK(std::abs((pendulum.action(h + step) - pendulum.action(h - step)) / (2 * step * density) -
                   1) < 1e-7);

    const TabulatedWell well([&](double q) { return -m * std::cos(q - 1); });
    CHECK(std::abs(well.action(h) / area - 1) < 1e-3);
    CHECK(std::abs(well.density_of_states(h) / density - 1) < 0.03);
  }
}

TEST_CASE(
    "the density of states and the action are accurate at the bottom, the separatrix and M = 0",
    "[hmf]") {
  const Pendulum pendulum{0.25};
  CHECK(pendulum.action(-0.25) == 0);
  CHECK(pendulum.density_of_states(-0.3) == 0);
  CHECK(std::abs(pendulum.density_of_states(-0.25) - 4 * math::pi) < 1e-14);
  CHECK(std::isinf(pendulum.density_of_states(0.25)));
  CHECK(std::abs(pendulum.action(0.25) - 8) < 1e-12);
  CHECK(std::abs(pendulum.at_height(0.5).cosine - 8.0 / 3) < 1e-12);
  for (const double gap : {-0x1p-50, 0x1p-50}) {
    CHECK(std::abs(pendulum.action(0.25 + gap) - 8) < 1e-12);
    CHECK(std::abs(pendulum.density_of_states(0.25 + gap) - 4 * std::log(8 / std::abs(gap))) <
          1e-11);
  }
  for (const double m : {0.0, 1e-300, 1e-17}) {
    CHECK(std::abs(Pendulum{m}.density_of_states(2) - 2 * math::pi) < 1e-14);
    CHECK(std::abs(Pendulum{m}.action(2) - 8 * math::pi) < 1e-14);
  }
  CHECK(Pendulum{0}.action(0) == 0);
}

TEST_CASE("Lynden-Bell's solutions have the bag's mass and energy, and their own M", "[hmf]") {
  const std::vector<double> numbers = uniform_numbers(60, 1, 2);
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    const double m0 = 0.1 + 0.9 * std::abs(numbers[i]);
    const WaterBag bag{std::lerp((1 - m0 * m0) / 2, 0.9, std::abs(numbers[i + 1])), m0};
    CAPTURE(bag.energy, m0);
    const std::vector<LyndenBell> branches = lynden_bell_branches(bag);
    CHECK(branches.at(0).stable);
    for (const LyndenBell& f : branches) {
      if (f.beta > 100) continue;  // too sharp for this grid
      const Totals totals = totals_of(f, 800, f.area);
      CHECK(std::abs(totals.mass - 1) < 1e-8);
      CHECK(std::abs(totals.energy - bag.energy) < 1e-8);
      CHECK(std::abs(totals.magnetization - f.magnetization) < 1e-8);
      CHECK(std::abs(totals.entropy - f.entropy) < 1e-7);
    }
  }
  for (const double energy : {1e-5, 0.2, 0.69, 0.9}) {
    const LyndenBell thin = lynden_bell({energy, 1});
    CHECK(std::abs(thin.magnetization - hmf_equilibrium(energy).magnetization) < 1e-9);
    CHECK(std::abs(thin.beta * hmf_equilibrium(energy).temperature - 1) < 1e-6);
  }
  // A stable uniform bag is as mixed as it can be.
  const LyndenBell uniform = lynden_bell({0.7, 0});
  CHECK(uniform.magnetization == 0);
  CHECK(std::abs(uniform(0.599) * 4 * math::pi * std::sqrt(1.2) - 1) < 1e-12);
  CHECK(uniform(0.601) == 0);
  CHECK_ERROR(InputError, "no water bag", lynden_bell({0.3, 0.2}));
}

TEST_CASE("Lynden-Bell's transition turns first-order at the tricritical point", "[hmf]") {
  const LyndenBellTransition point = lynden_bell_tricritical_point();
  CHECK(std::abs(point.m0 - 0.151) < 1e-3);
  CHECK(std::abs(point.energy - 0.6062) < 1e-4);
  // A uniform bag is stable above 7/12, but is not yet the ground state: a magnetized step is, of
  // the same area, until their energies meet.
  CHECK_FALSE(lynden_bell_branches({7.0 / 12 - 1e-5, 0}).back().stable);
  CHECK(lynden_bell_branches({7.0 / 12 + 1e-5, 0}).back().stable);
  const LyndenBellTransition uniform = lynden_bell_transition(0);
  const LyndenBell step = lynden_bell({uniform.energy - 1e-6, 0});
  CHECK(step.magnetization > 0.3);
  CHECK(step.beta > 1000);
  CHECK(std::abs(totals_of(step, 3000).energy - uniform.energy) < 1e-3);
  CHECK(std::abs(lynden_bell_transition(1).energy - 0.75) < 1e-6);
  CHECK(lynden_bell_transition(0.17).jump == 0);

  const LyndenBellTransition first_order = lynden_bell_transition(0.08);
  CHECK(first_order.jump > 0.05);
  const std::vector<LyndenBell> both = lynden_bell_branches({first_order.energy, 0.08});
  REQUIRE(both.size() == 3);
  CHECK((both[0].stable && both[1].stable && !both[2].stable));
  CHECK(std::abs(both[0].entropy - both[1].entropy) < 1e-6);
  CHECK(both[2].magnetization > 0);
  CHECK(both[2].magnetization < first_order.jump);
}

TEST_CASE("a core and halo have the bag's mass and energy, and their own M", "[hmf]") {
  for (const WaterBag bag : {WaterBag{0.45, 0.4}, {0.55, 0.4}, {0.3, 0.8}, {0.7, 0.3}}) {
    CAPTURE(bag.energy, bag.magnetization);
    const std::vector<CoreHalo> branches = core_halo_branches(bag, 1.2);
    REQUIRE_FALSE(branches.empty());
    const CoreHalo& f = branches.back();
    const Totals totals = totals_of(f, 3000);
    CHECK(std::abs(totals.mass - 1) < 2e-3);
    CHECK(std::abs(totals.energy - bag.energy) < 2e-3);
    CHECK(std::abs(totals.magnetization - f.magnetization) < 2e-3);
    CHECK((f.magnetization > 0.3) == (bag.energy < 0.6));
    CHECK((f.halo_density > 0 && f.halo_density < f.core_density));
  }
  CHECK(core_halo_branches({0.9, 0.4}, 0.1).empty());
  const std::vector<CoreHalo> both = core_halo_branches({0.7, 0.9}, 1.2);
  CHECK(both.at(0).magnetization == 0);
  CHECK(both.at(1).magnetization > 0.2);
}

TEST_CASE("uniform states grow at the rates of their dispersion relations", "[hmf]") {
  for (const double energy : {0.51, 0.55, 0.58, 0.59, 0.8}) {
    const double rate =
        vlasov_growth_rate(Cosine{}, std::vector(500, 1.0), std::sqrt(6 * energy - 3));
    CHECK(std::abs(rate - hmf_growth_rate(energy)) < 1e-5);
  }
  CHECK(std::abs(vlasov_growth_rate(TwoModes{-1, 0.8}, std::vector(500, 1.0), 0.5) -
                 2 * std::sqrt(0.15)) < 1e-5);

  // A moving Gaussian: 2T = 1 − √π x exp(x²) erfc x, with x = rate/√(2T).
  for (const double temperature : {0.2, 0.45, 0.55}) {
    const double rate = vlasov_growth_rate(
        Cosine{},
        binned(400, 5,
               [&](double p) { return std::exp(-(p - 0.7) * (p - 0.7) / (2 * temperature)); }),
        5);
    const double x = rate / std::sqrt(2 * temperature);
    const double response = 1 - std::sqrt(math::pi) * x * std::exp(x * x) * std::erfc(x);
    CHECK((temperature > 0.5 ? rate == 0 : std::abs(response - 2 * temperature) < 1e-3));
  }

  // Two cold beams at ±v: z² = v² − J/4 ± √(J²/16 − J v²). Attracting ones oscillate as they grow.
  for (const double coupling : {-1.0, 1.0}) {
    const double v = 0.505;
    const auto beams =
        binned(200, 1, [&](double p) { return std::abs(std::abs(p) - v) < 1e-3 ? 1.0 : 0.0; });
    const std::complex<double> root = std::sqrt(std::complex<double>(1.0 / 16 - coupling * v * v));
    const double rate = std::abs(std::sqrt(v * v - coupling / 4 - root).imag());
    CHECK(std::abs(vlasov_growth_rate(TwoModes{coupling, 0}, beams, 1) - rate) < 2e-4);
  }
  CHECK_ERROR(InputError, "sum of f(p)", vlasov_growth_rate(Cosine{}, {0, 0}, 1));
}

TEST_CASE("canonical equilibrium is Bessel's, in any mode", "[hmf]") {
  for (const double energy : {0.01, 0.5, 0.69, 0.75, 0.9}) {
    const HmfEquilibrium exact = hmf_equilibrium(energy);
    const CanonicalState state = canonical_equilibrium(Cosine{}, exact.temperature);
    CHECK(std::abs(state.magnetization() - exact.magnetization) < (energy == 0.75 ? 1e-12 : 1e-10));
    CHECK(std::abs(state.energy - energy) < 1e-10);
    const CanonicalState nematic = canonical_equilibrium(TwoModes{-0.5, 1}, exact.temperature);
    CHECK(nematic.magnetization() < 1e-10);
    CHECK(std::abs(std::abs(nematic.moments[1]) - exact.magnetization) < 1e-10);
  }
  CHECK(std::abs(canonical_equilibrium_at_energy(Cosine{}, 0.6).magnetization() - 0.485422) < 1e-6);
  CHECK_ERROR(InputError, "there is a jump",
              canonical_equilibrium_at_energy(TwoModes{0.5, 0.5}, 0.6));
  // e = F − T dF/dT.
  const auto at = [](double t) { return canonical_equilibrium(TwoModes{0.6, 0.4}, t); };
  CHECK(at(0.2).magnetization() > 0.5);
  CHECK(std::abs(at(0.2).free_energy -
                 0.2 * (at(0.20001).free_energy - at(0.19999).free_energy) / 2e-5 -
                 at(0.2).energy) < 1e-7);
  CHECK_ERROR(InputError, "at least 0.001", canonical_equilibrium(Cosine{}, 1e-4));
}

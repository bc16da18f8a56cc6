// Stellar evolution in one binary: gravitational waves, supernovae, winds, Roche lobes and mergers,
// against the two-body results and the rules that docs/models/stellar-evolution.md states.
#include <ergodyn/cluster.hpp>

#include "../support/cluster.hpp"

using namespace ergodyn;
using namespace detail::cluster;

namespace {

// In SI units, apart from the library's own constants.
constexpr double solar_gm = 1.32712440018e20;
constexpr double solar_radius = 6.957e8;
constexpr double myr = 3.15576e13;

/// Peters's time to merger in Myr. For an eccentric orbit it is his equation 5.14.
double peters_time(double m1, double m2, double a, double e) {
  const double beta =
      64. / 5 * std::pow(solar_gm, 3) * m1 * m2 * (m1 + m2) / std::pow(299792458., 5);
  if (e == 0) return std::pow(a * solar_radius, 4) / (4 * beta) / myr;
  const double c0 = a * solar_radius * (1 - e * e) / std::pow(e, 12. / 19) /
                    std::pow(1 + 121. / 304 * e * e, 870. / 2299);
  constexpr int points = 200000;
  double integral = 0;
  for (int k = 0; k < points; ++k) {
    const double x = e * (k + 0.5) / points;
    integral += e / points * std::pow(x, 29. / 19) *
                std::pow(1 + 121. / 304 * x * x, 1181. / 2299) / std::pow(1 - x * x, 1.5);
  }
  return 12. / 19 * std::pow(c0, 4) / beta * integral / myr;
}

/// A star lives for 1000/m Myr. For the last tenth of that it is a giant of 100 solar radii with
/// a third of its mass in its core. The core becomes a white dwarf or, above 3, a black hole.
struct GiantAtTheEnd {
  KOKKOS_FUNCTION static double lifetime(double mass) { return 1000 / mass; }

  KOKKOS_FUNCTION StellarState operator()(double mass, double age) const {
    const double end = lifetime(mass);
    if (age < 0.9 * end) return {StellarType::main_sequence, mass, 1, 1, 0, 0, 0.9 * end};
    if (age < end) return {StellarType::giant, mass, 100, 100, mass / 3, 0, end};
    return {mass > 9 ? StellarType::black_hole : StellarType::white_dwarf, mass / 3};
  }
};

struct AppendTo {
  std::vector<StellarEvent>* events;
  KOKKOS_FUNCTION void operator()([[maybe_unused]] const StellarEvent& event) const {
#ifndef __CUDA_ARCH__  // these tests run on the host
    events->push_back(event);
#endif
  }
};

/// Two stars, and their events.
template <class Model = GiantAtTheEnd>
struct Pair {
  Model model;
  std::vector<StellarEvent> events;
  SystemEvolution<Model, Draws<>, AppendTo> system{model, Draws<>(random_key(1), 0), {&events}, 0};

  /// A binary of two stars at age 0.
  Pair(double m1, double m2, double a, double e = 0, const Model& stars = {}) : model(stars) {
    system.stars = {EvolvingStar{{.initial_mass = m1, .mass = m1}, 0, 0},
                    EvolvingStar{{.initial_mass = m2, .mass = m2}, 0, 1}};
    system.semi_major_axis = a;
    system.eccentricity = e;
  }
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;
  ~Pair() = default;

  void make_remnants(StellarType first, StellarType second) {
    system.stars[0].become_remnant(first, system.stars[0].mass, 0);
    system.stars[1].become_remnant(second, system.stars[1].mass, 0);
  }
};

}  // namespace

TEST_CASE("a binary merges in Peters's time, however long the steps are", "[cluster]") {
  CHECK(relative_error(peters_time(1.4398, 1.3886, 2.8019, 0.61713), 301) < 0.005);  // PSR B1913+16
  for (const double e : {0.0, 0.3, 0.9, 0.99}) {
    for (const int steps : {1, 300}) {
      const double expected = peters_time(30, 20, 40, e);
      Pair pair(30, 20, 40, e);
      pair.make_remnants(StellarType::black_hole, StellarType::black_hole);
      for (int k = 1; k <= steps; ++k) pair.system.advance(1.5 * expected * k / steps);
      REQUIRE(pair.events.size() == 1);
      CHECK(pair.events[0].change.outcome == StellarOutcome::inspiral);
      CHECK(relative_error(pair.events[0].change.time, expected) < 1e-4);
    }
  }
}

TEST_CASE("merged black holes have the mass and the recoil of numerical relativity", "[cluster]") {
  // González and others find the largest recoil, 175 ± 11 km/s, at a mass ratio of 0.36. Equal
  // holes have none, and keep 95.16% of their mass (Scheel and others 2009).
  for (const auto& [ratio, recoil] : {std::pair{0.36, 175.0}, {1.0, 0.0}}) {
    Pair pair(30, 30 * ratio, 1);
    pair.make_remnants(StellarType::black_hole, StellarType::black_hole);
    pair.system.advance(1);
    const EvolvingStar& hole = pair.system.stars[0];
    CHECK(std::abs(std::sqrt(squared(hole.velocity)) - recoil) < 1);
    if (ratio == 1) CHECK(std::abs(hole.mass / 60 - 0.9516) < 0.005);
  }
}

TEST_CASE("a supernova without a kick gives Blaauw's orbit, or unbinds it past half the mass",
          "[cluster]") {
  const StarSystem binary{{12, 0, 0}, {3, 0, 1}, 50, 0};
  const double speed = std::sqrt(solar_gm * 15 / (50 * solar_radius)) / 1000;
  Draws<> draws(random_key(1), 0);
  for (const double remnant : {11.0, 8.0, 4.6, 4.4, 1.4}) {
    const ExplodedBinary after = explode_in_binary(binary, 0, remnant, {}, draws.block());
    const double left = remnant + 3;
    REQUIRE(after.bound == (left > 7.5));
    const Vector3 centre =
        plus_times(times(remnant / left, after.velocities[0]), 3 / left, after.velocities[1]);
    CHECK(relative_error(std::sqrt(squared(centre)), (15 - left) / left * 3 / 15 * speed) < 1e-6);
    if (after.bound) {
      CHECK(relative_error(after.eccentricity, (15 - left) / left) < 1e-9);
      CHECK(relative_error(after.semi_major_axis, 50 * left / (2 * left - 15)) < 1e-9);
    } else {
      CHECK(relative_error(squared(difference(after.velocities[0], after.velocities[1])),
                           speed * speed * (1 - 2 * left / 15)) < 1e-6);
    }
  }
  // With no remnant, the companion keeps its orbital speed.
  CHECK(relative_error(
            std::sqrt(squared(explode_in_binary(binary, 0, 0, {}, draws.block()).velocities[1])),
            speed * 12 / 15) < 1e-6);
}

TEST_CASE("a kick of one speed leaves Hills's share of circular binaries bound", "[cluster]") {
  // Bound if |v + k|² < 2 v² M'/M, which limits the cosine between the kick and the orbital motion.
  const StarSystem binary{{3, 0, 0}, {8, 0, 1}, 50, 0};
  const double speed = std::sqrt(solar_gm * 11 / (50 * solar_radius)) / 1000;
  constexpr int trials = 20000;
  for (const double k : {0.5, 1.0, 2.0}) {
    Draws<> draws(random_key(2), 0);
    double bound = 0;
    for (int n = 0; n < trials; ++n)
      bound += explode_in_binary(binary, 1, 5, {0, 0, k * speed}, draws.block()).bound ? 1 : 0;
    const double expected = (1 + (2 * 8. / 11 - 1 - k * k) / (2 * k)) / 2;
    CHECK(std::abs(bound / trials - expected) < 4 * std::sqrt(expected * (1 - expected) / trials));
  }
}

TEST_CASE("a giant that fills its Roche lobe loses its envelope, or merges", "[cluster]") {
  CHECK(std::abs(roche_lobe(1) - 0.3789) < 1e-4);  // Eggleton's value

  Pair wide(3, 1, 1000);
  wide.system.advance(400);
  CHECK(wide.events.empty());
  CHECK(wide.system.stars[0].type == StellarType::white_dwarf);
  CHECK(relative_error(wide.system.semi_major_axis, 2000) < 1e-9);  // half of the mass has gone

  // The step passes the whole of the giant's life, and must still find the contact.
  Pair close(3, 1, 400, 0.5);
  close.system.advance(400);
  REQUIRE(close.events.size() == 1);
  CHECK(close.events[0].kind == ClusterEvent::common_envelope);
  CHECK(close.events[0].change.time == 0.9 * (1000. / 3));
  CHECK(close.events[0].change.types[2] == StellarType::helium_star);
  CHECK(relative_error(close.events[0].semi_major_axis, 1 / (3. / 400 + 2 * 3 * 2 / (0.5 * 100))) <
        1e-9);
  CHECK(close.system.stars[0].type == StellarType::white_dwarf);

  // So light a companion cannot eject the envelope. The product is a giant, which soon dies.
  Pair light(3, 0.1, 100);
  light.system.advance(301);
  REQUIRE(light.events.size() == 1);
  CHECK(light.events[0].change.outcome == StellarOutcome::contact);
  CHECK(light.system.stars[0].mass == 3.1);
  CHECK(light.system.stars[0].type == StellarType::giant);
  light.system.advance(335);
  CHECK(light.system.stars[0].type == StellarType::white_dwarf);
}

TEST_CASE("the products of collisions follow the stated rules", "[cluster]") {
  using enum StellarType;
  // Two stars that have used 40% and 20% of their lives make one that is a third of the way
  // along its main sequence, which lasts 300 Myr.
  Pair straggler(2, 1, 0);
  straggler.system.advance(200);
  straggler.system.merge(0, straggler.system.stars[1], StellarOutcome::collision);
  CHECK(relative_error(straggler.system.stars[0].birth, 100) < 1e-5);

  struct Case {
    StellarType first, second;
    double m1, m2;
    StellarType product;
    double mass;
  };
  for (const Case& one : {Case{main_sequence, black_hole, 20, 10, black_hole, 10},
                          Case{white_dwarf, main_sequence, 1, 0.5, white_dwarf, 1},
                          Case{white_dwarf, white_dwarf, 0.5, 0.5, white_dwarf, 1},
                          Case{white_dwarf, white_dwarf, 1, 0.5, no_remnant, 0},
                          Case{neutron_star, white_dwarf, 1.5, 0.5, neutron_star, 2},
                          Case{neutron_star, neutron_star, 1.5, 1.5, black_hole, 3}}) {
    Pair pair(one.m1, one.m2, 0);
    pair.system.stars[0].type = one.first;
    pair.system.stars[1].type = one.second;
    pair.system.stars[0].radius = 1;  // as a collision leaves it
    pair.system.merge(0, pair.system.stars[1], StellarOutcome::collision);
    CHECK(pair.system.stars[0].type == one.product);
    CHECK(pair.system.stars[0].mass == one.mass);
    CHECK(pair.system.stars[0].radius < 0.02);
  }
}

TEST_CASE("any binary on the fitted tracks stays valid, and ends the same in one step or many",
          "[cluster]") {
  using Tracks = DeviceTracks<Oracle>;
  const Tracks tracks = fitted_tracks(0.002).on(Oracle{});
  Draws<> draws(random_key(3), 0);
  const auto log_uniform = [&](double low, double high) {
    return low * std::pow(high / low, draws.uniform());
  };
  std::array<int, stellar_outcome_names.size()> outcomes{};
  for (int n = 0; n < 1000; ++n) {
    const double m1 = log_uniform(0.5, 150);
    const double m2 = m1 * log_uniform(0.16, 1);
    const double a = log_uniform(3, 1e5);
    const double e = std::sqrt(draws.uniform());
    Pair<Tracks> whole(m1, m2, a, e, tracks);
    Pair<Tracks> cut(m1, m2, a, e, tracks);
    whole.system.advance(0.1 * std::pow(1.5, 29));
    for (int k = 0; k < 30; ++k) cut.system.advance(0.1 * std::pow(1.5, k));
    const StarSystem end = whole.system.binary();
    CHECK(whole.system.invalid_star < 0);
    CHECK(end.mass() <= m1 + m2);
    CHECK(!(whole.system.is_binary() && (end.is_degenerate() || overflows(end))));
    CHECK(std::ssize(whole.events) <= max_events_per_system);
    CHECK(whole.events.size() == cut.events.size());
    CHECK(std::abs(cut.system.binary().mass() - end.mass()) <= 1e-3 * end.mass());
    for (const StellarEvent& event : whole.events)
      ++outcomes[static_cast<std::size_t>(event.change.outcome)];
  }
  CHECK(std::count(outcomes.begin(), outcomes.end(), 0) == 1);  // all occur but collisions
}

// Tracks of single stars: the interpolation of a table, the shipped fits against the results of
// Hurley, Pols and Tout's program SSE, and the reading of a user's table.
#include <ergodyn/models/cluster/stellar/fits.hpp>
#include <ergodyn/models/cluster/stellar/track_file.hpp>

#include "../support/folder.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

using Type = StellarType;
using HostTracks = DeviceTracks<Oracle>;

bool is_near(double value, double expected, double relative = 1e-12) {
  return std::abs(value - expected) <= relative * std::abs(expected);
}

/// Three tracks with different numbers of rows and different phases. The second has rows of equal
/// age, and the third holds its last living state for a while.
std::vector<StellarTrack> uneven_tracks() {
  return {{1,
           {{0, Type::main_sequence, 1, 0.9, 0.7},
            {9000, Type::main_sequence, 1, 1.4, 1.8},
            {10000, Type::white_dwarf, 0.5}}},
          {4,
           {{0, Type::main_sequence, 4, 2, 200},
            {50, Type::main_sequence, 4, 2.5, 250},
            {120, Type::main_sequence, 3.9, 4, 400},
            {160, Type::giant, 3.9, 5, 600, 0.5},
            {200, Type::giant, 3, 800, 3e4, 0.8},
            {200, Type::giant, 1, 500, 3e4, 0.9},
            {200, Type::white_dwarf, 0.9}}},
          {36,
           {{0, Type::main_sequence, 36, 8, 2e5},
            {5, Type::giant, 32, 25, 4e5, 10},
            {5.1, Type::giant, 30, 1500, 4e5, 11},
            {5.3, Type::giant, 13, 1200, 4e5, 12},
            {5.4, Type::helium_star, 12, 1.2, 3e5},
            {5.6, Type::helium_star, 10, 1, 2e5},
            {5.7, Type::black_hole, 8, 0, 0, 0, 50}}}};
}

/// What a walk through a star's `next_age` has met.
struct Walk {
  int visits = 0;
  int early_visits = 0;  ///< within 14 Gyr
  int faults = 0;        ///< broken promises of DeviceTracks::operator()
  double turnoff = 0;    ///< the age at which the main sequence ends
  double lifetime = 0;
  double max_radius = 0;
  StellarState last_living;
  StellarState remnant;
};

template <class Space>
struct WalkStars {
  DeviceTracks<Space> tracks;
  const double* masses;
  Walk* walks;

  KOKKOS_FUNCTION static bool is_close(const StellarState& a, const StellarState& b) {
    const auto within = [](double x, double y, double ratio) {
      return x <= ratio * y && y <= ratio * x;
    };
    return b.mass <= a.mass && within(a.mass, b.mass, 1.0101) && within(a.radius, b.radius, 1.1) &&
           within(a.luminosity, b.luminosity, 1.1);
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr int max_visits = 10000;
    const double mass = masses[i];
    Walk walk;
    double age = 0;
    double last_age = 0;
    double max_radius_between = 0;
    StellarState state = tracks(mass, 0);
    const auto expect = [&](bool holds) { walk.faults += holds ? 0 : 1; };
    expect(state.mass == mass);
    for (; !is_remnant(state.type) && walk.visits < max_visits; ++walk.visits) {
      const StellarState halfway = tracks(mass, (age + state.next_age) / 2);
      const StellarState next = tracks(mass, state.next_age);
      expect(state.next_age > age && halfway.next_age == state.next_age);
      expect(state.radius > 0 && math::is_finite(state.radius + state.luminosity));
      expect(state.core_mass >= 0 && state.core_mass <= state.mass);
      expect(halfway.type == state.type && is_close(state, halfway));
      expect(next.type >= state.type && next.mass <= state.mass);
      expect(is_remnant(next.type) || is_close(state, next));
      max_radius_between = math::max(max_radius_between, halfway.radius);
      walk.max_radius = math::max(walk.max_radius, state.radius);
      walk.early_visits += state.next_age < 14000 ? 1 : 0;
      if (state.type == Type::main_sequence) walk.turnoff = state.next_age;
      walk.last_living = state;
      last_age = age;
      age = state.next_age;
      state = next;
    }
    expect(age == tracks.lifetime(mass) && last_age > age * (1 - 1e-11) && state.next_age > age);
    expect(max_radius_between <= walk.max_radius * (1 + 1e-12));
    expect((state.mass > 0) == (state.type != Type::no_remnant));
    walk.lifetime = age;
    walk.remnant = state;
    walks[i] = walk;
  }
};

/// Walks a star of each mass through its life, in a kernel.
std::vector<Walk> walks_of(const StellarTracks& table, const std::vector<double>& masses) {
  const Fastest space;
  const auto on_device = to_buffer(space, "masses", masses);
  const auto walks = to_buffer(space, "walks", std::vector<Walk>(masses.size()));
  const WalkStars<Fastest> kernel{table.on(space), on_device.data(), walks.data()};
  for_each(space, "walk", std::ssize(masses), kernel);
  return to_vector(space, walks);
}

std::vector<double> log_spaced(double from, double to, int count) {
  std::vector<double> masses(to_size(count));
  for (int k = 0; k < count; ++k)
    masses[to_size(k)] = from * std::pow(to / from, k / (count - 1.0));
  return masses;
}

/// The number of stars for a unit of log mass in Kroupa's mass function, up to a factor.
double kroupa(double mass) { return mass < 0.5 ? 2 * std::pow(mass, -0.3) : std::pow(mass, -1.3); }

}  // namespace

TEST_CASE("a tabulated star reproduces its rows", "[cluster][tracks]") {
  const StellarTracks table(uneven_tracks());
  const HostTracks tracks = table.on(Oracle{});
  CHECK((tracks.min_mass() == 1 && tracks.max_mass() == 36));
  for (const auto& [mass, rows] : table.tracks()) {
    CHECK(tracks.lifetime(mass) == rows.back().age);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const TrackRow& row = rows[k];
      if (k + 1 < rows.size() && rows[k + 1].age == row.age) continue;
      const StellarState state = tracks(mass, row.age);
      CHECK(state.type == row.type);
      CHECK(is_near(state.mass, row.mass));
      CHECK(is_near(state.radius, row.radius));
      CHECK(is_near(state.luminosity, row.luminosity));
      CHECK(is_near(state.core_mass, row.core_mass));
      CHECK(state.kick == row.kick);
    }
  }
  // A walk meets the rows that share their age with the remnant, too.
  const Walk walk = walks_of(table, {4})[0];
  CHECK(is_near(walk.max_radius, 800));
  CHECK(is_near(walk.last_living.radius, 500));
  CHECK(is_near(walk.last_living.mass, 1));
}

TEST_CASE("tracks are interpolated in log mass at equal phase", "[cluster][tracks]") {
  // Every quantity is a power law of the initial mass, so the interpolation is exact. The heavier
  // track has an extra row on each straight line, so the rows cannot be matched by number.
  const auto track = [](double m) {
    const double life = 1e4 / (m * m);
    return StellarTrack{m,
                        {{0, Type::main_sequence, m, m, m * m * m},
                         {0.8 * life, Type::giant, m, 4 * m, 4 * m * m * m, 0.1 * m},
                         {life, Type::giant, m / 4, 400 * m, 400 * m * m * m, 0.025 * m},
                         {life, Type::neutron_star, 0.2 * std::sqrt(m), 0, 0, 0, 10 * m}}};
  };
  StellarTrack heavy = track(4);
  heavy.rows.insert(heavy.rows.begin() + 1, {250, Type::main_sequence, 4, 8, 128});
  heavy.rows.insert(heavy.rows.begin() + 3, {562.5, Type::giant, 2, 160, 2560, 0.2});
  const HostTracks tracks = StellarTracks({heavy, track(1)}).on(Oracle{});
  CHECK(is_near(tracks.lifetime(2), 2500));
  CHECK(is_near(tracks(2, 1000).radius, 4, 1e-8));
  const StellarState giant = tracks(2, 2250);
  CHECK(giant.type == Type::giant);
  CHECK(is_near(giant.mass, 1, 1e-8));
  CHECK(is_near(giant.radius, 80, 1e-8));
  CHECK(is_near(giant.luminosity, 320, 1e-8));
  CHECK(is_near(giant.core_mass, 0.1, 1e-8));
  CHECK(is_near(tracks(2, 3000).mass, 0.2 * std::sqrt(2)));
  CHECK(is_near(tracks(2, 3000).kick, 25));
}

TEST_CASE("remnants of different types are not mixed, and end tracks are scaled",
          "[cluster][tracks]") {
  const HostTracks tracks = StellarTracks(uneven_tracks()).on(Oracle{});
  const StellarState light = tracks(11.9, 1e5);
  const StellarState heavy = tracks(12.1, 1e5);
  CHECK((light.type == Type::white_dwarf && light.mass == 0.9 && light.kick == 0));
  CHECK((heavy.type == Type::black_hole && heavy.kick == 50));
  CHECK(heavy.mass == tracks(12.1, tracks.lifetime(12.1) * (1 - 1e-13)).mass);  // all that is left
  CHECK(tracks(35, 1e5).mass == 8);

  CHECK(tracks.lifetime(72) == 5.7);
  CHECK(is_near(tracks(72, 5.1).mass, 60));
  CHECK(is_near(tracks(72, 5.1).core_mass, 22));
  CHECK(is_near(tracks(72, 5.1).radius, 1500));
  CHECK(tracks(72, 6).mass == 16);
  CHECK(tracks(0.5, 1e5).mass == 0.25);
}

TEST_CASE("a walk through uneven or dense tracks keeps its promises", "[cluster][tracks]") {
  std::vector<double> masses = log_spaced(0.5, 80, 300);
  for (const double mass : {1.0, 4.0, 36.0})
    masses.insert(masses.end(), {std::nextafter(mass, 0.0), mass, std::nextafter(mass, 100.0)});
  const auto dense = [](double m, int rows) {
    StellarTrack track{m};
    for (int k = 0; k <= rows; ++k) {
      const double x = static_cast<double>(k) / rows;
      track.rows.push_back({1e3 * x / m, Type::main_sequence, m * (1 - x / 2),
                            1 + 50 * std::sin(x * (2 + m / 20)), m + 100 * x});
    }
    track.rows.push_back({1e3 / m, Type::no_remnant});
    return track;
  };
  for (const StellarTracks& table :
       {StellarTracks(uneven_tracks()), StellarTracks({dense(2, 3000)}),
        StellarTracks({dense(2, 3000), dense(9, 1700)})}) {
    for (const Walk& walk : walks_of(table, masses)) {
      REQUIRE(walk.faults == 0);
      REQUIRE(walk.visits < 500);
    }
  }
}

TEST_CASE("a bad track is refused by name and cause", "[cluster][tracks]") {
  const auto with = [](const auto& change) {
    std::vector<StellarTrack> tracks = uneven_tracks();
    change(tracks[1].rows);
    return StellarTracks(tracks);
  };
  CHECK_ERROR(InputError, "initial mass 4, row 1: age is 1", with([](auto& r) { r[0].age = 1; }));
  CHECK_ERROR(InputError, "row 1: mass is 5", with([](auto& r) { r[0].mass = 5; }));
  CHECK_ERROR(InputError, "row 3: the age falls", with([](auto& r) { r[2].age = 40; }));
  CHECK_ERROR(InputError, "row 7: the mass grows", with([](auto& r) { r[6].mass = 1.1; }));
  CHECK_ERROR(InputError, "row 2: radius", with([](auto& r) { r[1].radius = NAN; }));
  CHECK_ERROR(InputError, "row 2: luminosity", with([](auto& r) { r[1].luminosity = -1; }));
  CHECK_ERROR(InputError, "row 6: core_mass", with([](auto& r) { r[5].core_mass = 2; }));
  CHECK_ERROR(InputError, "row 7: kick", with([](auto& r) { r[6].kick = -1; }));
  CHECK_ERROR(InputError, "main_sequence cannot follow giant",
              with([](auto& r) { r[4].type = Type::main_sequence; }));
  CHECK_ERROR(InputError, "only the last row",
              with([](auto& r) { r[5].type = Type::white_dwarf; }));
  CHECK_ERROR(InputError, "0 for no_remnant", with([](auto& r) { r[6].type = Type::no_remnant; }));
  CHECK_ERROR(InputError, "does not end in a remnant", with([](auto& r) { r.pop_back(); }));
  CHECK_ERROR(InputError, "two rows", with([](auto& r) { r.clear(); }));
  CHECK_ERROR(InputError, "two tracks", StellarTracks({uneven_tracks()[0], uneven_tracks()[0]}));
  CHECK_ERROR(InputError, "at least one track", StellarTracks(std::vector<StellarTrack>{}));
  for (const double z : {0.0, 0.00009, 0.031, double{NAN}})
    CHECK_ERROR(InputError, "metallicity", fitted_tracks(z));

  const Json::Members described = with([](auto&) {}).on(Oracle{}).describe();
  CHECK(described == with([](auto& r) { r[4].radius *= 1 + 1e-15; }).describe());
  CHECK(described != with([](auto& r) { r[4].radius *= 1.001; }).describe());
}

TEST_CASE("the fits give the lifetimes and white dwarfs of SSE", "[cluster][tracks]") {
  // SSE with Reimers's η = 0.5. The tolerances are what the project requires of the fits.
  struct Expected {
    double turnoff, lifetime, white_dwarf = 0;
  };
  const std::vector<double> masses{1, 2, 5, 10, 20, 40};
  const std::pair<double, std::vector<Expected>> cases[] = {{0.02,
                                                             {{11003, 12464, 0.520},
                                                              {1164, 1496, 0.637},
                                                              {104.0, 121.5, 0.997},
                                                              {24.5, 27.5},
                                                              {8.82, 9.84},
                                                              {4.87, 5.46}}},
                                                            {0.002,
                                                             {{6641, 7306, 0.531},
                                                              {839, 1045, 0.647},
                                                              {94.3, 107.2, 1.113},
                                                              {26.2, 29.1},
                                                              {10.02, 11.06},
                                                              {5.31, 5.88}}},
                                                            {0.0002,
                                                             {{5953, 6344, 0.607},
                                                              {740, 896, 0.894},
                                                              {87.6, 99.7, 1.214},
                                                              {25.2, 28.0},
                                                              {9.83, 10.82},
                                                              {5.25, 5.77}}}};
  for (const auto& one : cases) {
    const std::vector<Walk> walks = walks_of(fitted_tracks(one.first), masses);
    for (std::size_t k = 0; k < masses.size(); ++k) {
      CAPTURE(one.first, masses[k]);
      const Expected& expected = one.second[k];
      CHECK(std::abs(walks[k].turnoff / expected.turnoff - 1) < 0.1);
      CHECK(std::abs(walks[k].lifetime / expected.lifetime - 1) < 0.1);
      CHECK((walks[k].remnant.type == Type::white_dwarf) == (expected.white_dwarf > 0));
      if (expected.white_dwarf > 0)
        CHECK(std::abs(walks[k].remnant.mass - expected.white_dwarf) < 0.1);
    }
    CHECK(walks[3].remnant.type == Type::neutron_star);
    CHECK(walks[5].remnant.type == Type::black_hole);
  }
}

TEST_CASE("a Kroupa population keeps the mass that SSE gives", "[cluster][tracks]") {
  struct Expected {
    double age, all, without_compact;
  };
  const std::pair<double, std::vector<Expected>> cases[] = {{0.02,
                                                             {{30, 0.843, 0.807},
                                                              {100, 0.785, 0.747},
                                                              {1000, 0.685, 0.646},
                                                              {5000, 0.613, 0.575},
                                                              {12000, 0.585, 0.546}}},
                                                            {0.002,
                                                             {{30, 0.868, 0.811},
                                                              {100, 0.802, 0.739},
                                                              {1000, 0.695, 0.632},
                                                              {5000, 0.622, 0.559},
                                                              {12000, 0.595, 0.532}}}};
  for (const auto& one : cases) {
    const HostTracks tracks = fitted_tracks(one.first).on(Oracle{});
    for (const Expected& expected : one.second) {
      double initial = 0;
      double all = 0;
      double compact = 0;
      for (const double mass : log_spaced(0.1, 100, 5000)) {
        const StellarState state = tracks(mass, expected.age);
        initial += kroupa(mass) * mass;
        all += kroupa(mass) * state.mass;
        compact += state.type >= Type::neutron_star ? kroupa(mass) * state.mass : 0;
      }
      CAPTURE(one.first, expected.age);
      CHECK(std::abs(all / initial - expected.all) < 0.02);
      CHECK(std::abs((all - compact) / initial - expected.without_compact) < 0.02);
    }
  }
}

TEST_CASE("the fits are sane at every metallicity and mass", "[cluster][tracks]") {
  const std::vector<double> masses = log_spaced(0.08, 300, 500);
  constexpr std::size_t tenth_lighter = 6;  // places in `masses`
  for (const double z : {0.0001, 0.0004, 0.002, 0.006, 0.014, 0.03}) {
    const std::vector<Walk> walks = walks_of(fitted_tracks(z), masses);
    for (std::size_t k = 0; k < masses.size(); ++k) {
      const double mass = masses[k];
      const Walk& walk = walks[k];
      CAPTURE(z, mass);
      REQUIRE(walk.faults == 0);
      REQUIRE(walk.visits < 500);
      if (mass < 0.5) REQUIRE(walk.early_visits <= 3);
      // Helium burns longer in a star that is just too heavy for the helium flash, so lifetimes are
      // compared over 10% in mass. Above 150 solar masses, winds make them nearly equal.
      if (k > 0 && mass < 150) REQUIRE(walk.turnoff < walks[k - 1].turnoff);
      if (k >= tenth_lighter && mass < 150)
        REQUIRE(walk.lifetime < walks[k - tenth_lighter].lifetime);
      REQUIRE(walk.lifetime > 3);
      if (mass > 0.8) REQUIRE((walk.max_radius > 50 && walk.max_radius < (mass < 40 ? 6e3 : 2e4)));
      if (mass < 5) REQUIRE(walk.remnant.type == Type::white_dwarf);
      if (mass > 9 && mass < 18) REQUIRE(walk.remnant.type == Type::neutron_star);
      // The strong winds at Z = 0.03 leave neutron stars up to 33 solar masses, as they do in SSE.
      if (mass > (z > 0.02 ? 36 : 27) && mass < 100) REQUIRE(walk.remnant.type == Type::black_hole);
      REQUIRE((walk.remnant.kick >= 0 && walk.remnant.kick < 265));
    }
  }
}

TEST_CASE("the fits give the Sun, and its future as a giant", "[cluster][tracks]") {
  const StellarTracks table = fitted_tracks(0.02);
  CHECK(table.describe() == Json::Members{{"metallicity", 0.02}});
  CHECK((is_near(table.min_mass(), 0.08) && table.max_mass() == 300));
  const StellarState sun = table.on(Oracle{})(1, 4600);
  CHECK(sun.type == Type::main_sequence);
  CHECK(is_near(sun.radius, 1, 0.03));
  CHECK(is_near(sun.luminosity, 1, 0.03));
  const std::vector<Walk> walks = walks_of(table, {1, 5, 20});
  CHECK(is_near(walks[0].max_radius, 221, 0.3));  // SSE's radii
  CHECK(is_near(walks[1].max_radius, 1070, 0.3));
  CHECK(is_near(walks[2].max_radius, 1349, 0.3));
}

TEST_CASE("supernovae leave the remnants of the rapid explosion", "[cluster][tracks]") {
  // From Banerjee and others' update of SSE, which has the same winds and supernovae.
  const HostTracks tracks = fitted_tracks(0.002).on(Oracle{});
  const auto remnant = [&](double mass) { return tracks(mass, 1e3); };
  for (const auto& [mass, expected] : {std::pair{7.0, 1.26},
                                       {10, 1.108},
                                       {15, 1.422},
                                       {22, 16.9},
                                       {25, 6.87},
                                       {30, 12.0},
                                       {40, 12.5},
                                       {60, 20.6},
                                       {100, 39.7},
                                       {150, 40.5}})
    CHECK(std::abs(remnant(mass).mass / expected - 1) < 0.1);
  CHECK(remnant(7).kick == 20);  // an electron-capture supernova
  CHECK(remnant(10).kick > 250);
  CHECK((remnant(25).type == Type::black_hole && remnant(25).kick > 100));
  CHECK(remnant(60).kick == 0);
  CHECK(is_near(remnant(150).mass, 40.5));

  const HostTracks poor = fitted_tracks(0.0002).on(Oracle{});
  const HostTracks rich = fitted_tracks(0.02).on(Oracle{});
  CHECK(poor(200, 1e3).type == Type::no_remnant);
  for (const double mass : {30, 40, 60, 90}) {
    CHECK(poor(mass, 1e3).mass > remnant(mass).mass);
    CHECK(remnant(mass).mass > rich(mass, 1e3).mass);
  }
}

TEST_CASE("tracks are read from a table", "[cluster][tracks]") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& text) {
    return read_tracks(folder.write("t.csv", text));
  };
  const StellarTracks full = read(
      "Kick;Type;Initial mass;age (Myr);mass [Msun];radius;luminosity;core_mass;note\n"
      "0;Main sequence;20;0;20;6;4e4;0;a\n0;giant;20;9;15,5;900;1e5;6;b\n30;5;20;10;7;0;0;0;c\n");
  const StellarTrack expected{20,
                              {{0, Type::main_sequence, 20, 6, 4e4},
                               {9, Type::giant, 15.5, 900, 1e5, 6},
                               {10, Type::black_hole, 7, 0, 0, 0, 30}}};
  CHECK(full.describe() == StellarTracks({expected}).describe());

  const std::string header = "initial_mass age type mass radius luminosity\n";
  const std::string rows =
      "20 0 0 20 6 4e4\n1 0 0 1 1 1\n20 10 black_hole 7 0 0\n1 1e4 3 0.5 0 0\n";
  const HostTracks least = read(header + rows).on(Oracle{});
  CHECK((least(20, 10).kick == 265 && least(1, 1e4).kick == 0));

  CHECK_ERROR(InputError, "needs a header", read(rows));
  CHECK_ERROR(InputError, "needs a header that names the columns initial_mass, age, type, mass",
              read("initial_mass age type mass radius lum kick\n1 0 0 1 1 1 0\n"));
  CHECK_ERROR(InputError, "line 2: type is 'dwarf'; it must be one of main_sequence, giant",
              read(header + "1 0 dwarf 1 1 1\n"));
  CHECK_ERROR(InputError, "type is '14'", read(header + "1 0 14 1 1 1\n"));
  CHECK_ERROR(InputError, "t.csv: the track of initial mass 2 needs",
              read(header + rows + "2 0 0 2 1 1\n"));
  CHECK_ERROR(InputError, "the unit of age is 'yr'",
              read("initial_mass age(yr) type mass radius luminosity\n" + rows));
  CHECK_ERROR(InputError, "ages are read in Myr", read("# ages in Gyr\n" + header + rows));
}

TEST_CASE("the example table resembles the fits that it was made from", "[cluster][tracks]") {
  const char* const source = std::getenv("ERGODYN_SOURCE");
  const StellarTracks example =
      read_tracks(concat(source != nullptr ? source : ".", "/examples/inputs/cluster/tracks.csv"));
  const HostTracks fits = fitted_tracks(0.002).on(Oracle{});
  const std::vector<double> masses = log_spaced(example.min_mass(), example.max_mass(), 100);
  const std::vector<Walk> walks = walks_of(example, masses);
  for (std::size_t k = 0; k < masses.size(); ++k) {
    CAPTURE(masses[k]);
    CHECK(walks[k].faults == 0);
    CHECK(std::abs(walks[k].lifetime / fits.lifetime(masses[k]) - 1) < 0.25);
  }
}

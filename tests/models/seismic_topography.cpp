// The seismic model under a topography and a sea: against exact solutions, and its invariants.
#include "../support/lamb.hpp"
#include "../support/quake.hpp"

using namespace ergodyn;

namespace topography_test {
namespace {

Earth under(const Topography& topography, Earth earth) {
  earth.topography = topography;
  return earth;
}

/// The error in Lamb's problem, straight down a plane that dips toward the given azimuth. The grid
/// is the coarsest that carries the source without a low-pass.
double lamb_misfit(double dip_degrees, double azimuth_degrees) {
  constexpr double sigma = 0.08;
  constexpr double margin = 250;
  const double dip = dip_degrees * math::pi / 180;
  const Vector3 down{std::cos(azimuth_degrees * math::pi / 180),
                     std::sin(azimuth_degrees * math::pi / 180), 0};
  const auto ground = [=](double x, double y) {
    return std::tan(dip) * dot(down, Vector3{x, y, 0});
  };
  const Vector3 normal = plus_times({0, 0, std::cos(dip)}, -std::sin(dip), down);
  const Vector3 path = plus_times({0, 0, 1000 * std::sin(dip)}, 1000 * std::cos(dip), down);
  const Vector3 source{3, 7, ground(3, 7)};
  const Earth earth = under({ground, {}}, Earth::uniform(poisson_solid));
  const Sources force = gaussian_source({.at = source, .force = times(1e9, normal)}, sigma);

  SeismicParameters parameters{.origin = {-margin, -margin, ground(-margin, -margin)},
                               .size = {path[0] + 2 * margin, path[1] + 2 * margin, 0},
                               .spacing = 45,
                               .absorber_cells = 12};
  parameters.size[2] = 600 + 3 * ground(parameters.size[0], parameters.size[1]);
  while (Seismic<Fastest>::validate({}, parameters, earth, force).constants.contains("origin_time"))
    parameters.spacing *= 0.99;
  const Seismograms found = simulate(parameters, earth, force, {source + path}, 2);
  return misfit(trace_of(found, 0, normal), lamb_velocity(found, sigma));
}

/// The largest kinetic energy in each of ten equal parts of a run on a rough coast.
std::vector<double> energies_on_a_coast(std::optional<int> absorber_cells, Index steps) {
  Quake quake = Quake::on_a_coast();
  quake.parameters.absorber = Absorber::automatic;
  quake.parameters.absorber_cells = absorber_cells;
  if (absorber_cells) quake.parameters.coarse_below.reset();
  for (PointSource& point : quake.sources.points) point.force = {};
  Seismic<Fastest> model({}, quake.parameters, quake.earth, quake.sources);
  std::vector<double> largest(10);
  for (std::size_t k = 0; k < 200; ++k) {
    model.advance(steps / 200);
    largest[k / 20] = std::max(largest[k / 20], model.kinetic_energy());
  }
  return largest;
}

void check_decay(const std::vector<double>& energies) {
  CAPTURE(energies);
  CHECK(energies[9] <= energies[4]);
  CHECK(energies[4] < energies[0]);
}

}  // namespace

TEST_CASE("Lamb's problem on a plane inclined by 10 degrees", "[seismic][long]") {
  CHECK(lamb_misfit(10, 0) < 0.05);
}

TEST_CASE("Lamb's problem on planes inclined by 30 degrees", "[seismic][long][slow]") {
  CHECK(lamb_misfit(30, 0) < 0.05);
  CHECK(lamb_misfit(30, 45) < 0.05);
}

TEST_CASE("a force and a station may change places across a hill by the sea", "[seismic][long]") {
  Quake quake = Quake::on_a_coast();
  quake.parameters.absorber = Absorber::sponge;
  quake.parameters.sampling = {};
  quake.parameters.limit_band = false;
  const std::vector<Vector3> places{
      {210, 333, rough_coast(210, 333)}, {1400, 870, rough_coast(1400, 870)}, {640, 1150, 900}};
  REQUIRE((places[0][2] < 0 && places[1][2] > 0));
  std::vector<Seismograms> from;
  from.reserve(3);
  for (int i = 0; i < 3; ++i) {
    PointSource source{places[to_size(i)]};
    source.force[i] = 1e12;
    from.push_back(simulate<double>(quake.parameters, quake.earth, gaussian_source(source, 0.04),
                                    places, 0.8));
  }
  check_reciprocity(from);
}

TEST_CASE("the sea floor reflects a P wave by the contrast of the impedances",
          "[seismic][long][slow]") {
  // At normal incidence, the echo is the wave of the source's mirror image, times the coefficient.
  const Rock rock{3000, 1200, 2200};
  const Rock water = *Topography{}.sea;
  const double coefficient = (rock.vp * rock.density - water.vp * water.density) /
                             (rock.vp * rock.density + water.vp * water.density);
  for (const double dip : {0.0, 10 * math::pi / 180}) {
    const Vector3 up{std::sin(dip), 0, -std::cos(dip)};
    const Vector3 floor{0, 0, 1500};
    const auto peak = [&](const Earth& earth, double source_height) {
      const Seismograms all = simulate(
          {.origin = {-200, -200, 0},
           .size = {500, 400, 2200},
           .spacing = 20,
           .absorber_cells = 12},
          earth, gaussian_source({plus_times(floor, source_height, up), {1e12, 1e12, 1e12}}, 0.04),
          {plus_times(floor, 300.0, up)}, 1);
      // The direct wave has passed before this.
      const Trace trace = trace_of(all, 0, up);
      const auto [least, most] =
          std::minmax_element(trace.begin() + std::lround(0.6 / all.interval), trace.end());
      return *most - *least;
    };
    const Topography sea{[=](double x, double /*y*/) { return floor[2] + std::tan(dip) * x; }};
    CAPTURE(dip);
    const double ratio =
        peak(under(sea, Earth::uniform(rock)), 500) / peak(Earth::uniform(water), -500);
    CHECK(std::abs(ratio / coefficient - 1) < 0.03);
  }
}

TEST_CASE("rough ground keeps the energy at the longest step, with nothing to absorb it",
          "[seismic][long]") {
  for (const double dz : {100, 30}) {
    SeismicParameters parameters{.size = {1200, 1000, 20 * dz + 300},
                                 .vertical_spacing = dz,
                                 .absorber_cells = 0,
                                 .limit_band = false};
    const Earth earth = under({rough_coast}, Earth::uniform(granite));
    const Sources source = gaussian_source({{410, 330, 300}, {3e15, -1e15, 2e15, 1e15}}, 0.01);
    parameters.dt = seismic_timing(Fastest{}, parameters, earth, source).dt / 0.9001;
    Seismic<Fastest> model({}, parameters, earth, source);
    const auto mean_energy = [&] {
      double sum = 0;
      for (int k = 0; k < 100; ++k) {
        model.advance(5);
        sum += model.kinetic_energy();
      }
      return sum;
    };
    model.advance(model.steps_for(0.5));
    const double early = mean_energy();
    CHECK(std::abs(mean_energy() / early - 1) < 0.05);
  }
}

TEST_CASE("rough ground, water, Q and a thin supergrid are stable for 1e5 steps",
          "[seismic][long][slow]") {
  check_decay(energies_on_a_coast(5, 100000));
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("rough ground, water, Q and the default absorber are stable for 1e5 steps",
          "[seismic][large]") {
  check_decay(energies_on_a_coast({}, 100000));
}
#endif

TEST_CASE("a plateau is a flat model, whose top is the ground", "[seismic]") {
  SeismicParameters box{
      .size = {1000, 1000, 600}, .absorber = Absorber::supergrid, .absorber_cells = 3};
  const Earth layers = Earth::layered({{0, {4000, 2000, 2600}}, {330, granite}});
  const Sources source = gaussian_source({{300, 400, 100}, {3e15, -1e15, 2e15, 1e15}}, 0.1);
  const Trace found = simulate(box, under({[](double, double) { return -400; }}, layers), source,
                               {{700, 500, -400}}, 1)
                          .values;
  box.origin[2] = -400;
  box.size[2] = 1000;
  CHECK(found == simulate(box, layers, source, {{700, 500, -400}}, 1).values);
}

TEST_CASE("a cell is water only if the sea fills most of it", "[seismic]") {
  const auto recorded = [](double floor) {
    return simulate({.size = {1000, 1000, 900}, .absorber_cells = 3},
                    under({[=](double, double) { return floor; }}, Earth::uniform(granite)),
                    gaussian_source({{300, 400, 700}, {3e15, -1e15, 2e15, 1e15}}, 0.15),
                    {{700, 500, 400}}, 1.5)
        .values;
  };
  CHECK(recorded(45) == recorded(0));
  CHECK(recorded(245) == recorded(200));
  CHECK(recorded(255) != recorded(200));
}

TEST_CASE("under a topography, maps and snapshots have what stations record", "[seismic]") {
  Quake quake = Quake::on_a_coast();
  quake.parameters.sampling = {};
  quake.earth.topography->sea.reset();
  const auto model_of = [&] {
    return Seismic<Fastest>({}, quake.parameters, quake.earth, quake.sources, quake.stations);
  };
  const SeismicParameters used = model_of().parameters();
  const Box points{{}, used.snapshot_shape({300, true})};
  quake.stations = {{300, 600, rough_coast(300, 600)}};
  std::vector<Index> station_of;  // of each point, or 0 in the air
  for (Index i = 0; i < points.cells(); ++i) {
    const Coordinates cell = points.at(i);
    const Vector3 at{300.0 * cell[0], 300.0 * cell[1], used.origin[2] + 300.0 * cell[2]};
    station_of.push_back(at[2] < rough_coast(at[0], at[1]) ? 0 : std::ssize(quake.stations));
    if (station_of.back() > 0) quake.stations.push_back(at);
  }
  REQUIRE(std::ranges::count(station_of, 0) > 36);
  auto model = model_of();
  model.advance(40);
  const Seismograms recorded = model.take_seismograms();
  Trace expected;
  for (const Index station : station_of)
    expected.push_back(station > 0 ? recorded(40, station, 2) : 0);
  CHECK(misfit(model.snapshot({300, true})[2].values, expected) == 0);
  CHECK(model.snapshot({300})[0].values[2 * 6 + 1] == recorded(40, 0, 0));
  const Trace speed =
      sampled(recorded, [&](Index k) { return std::hypot(recorded(k, 0, 0), recorded(k, 0, 1)); });
  CHECK(std::abs(model.fields()[0].values[6 * 16 + 3] / std::ranges::max(speed) - 1) < 1e-4);
}

TEST_CASE("a fitted grid carries its frequency on slopes and in the sea", "[seismic]") {
  for (const double height : {300.0, 1500.0, -1200.0}) {
    CAPTURE(height);
    const auto hill = [=](double x, double y) {
      return -height * std::exp(-(x * x + y * y) / 4e6);
    };
    const Earth earth =
        under({hill}, Earth::layered({{0, {2400, 1700, 2200}}, {500, {9500, 5500, 3000}}}));
    const Sources source = gaussian_source({{0, 0, 2000}, {1e15}}, 0.01);
    const std::vector<Vector3> stations{{0, 0, hill(0, 0)}, {9000, 9000, hill(9000, 9000)}};
    const SeismicParameters fitted =
        with_fitted_grid({.max_frequency = 1}, earth, source, stations);
    const auto frequency_at = [&](double spacing) {
      SeismicParameters parameters = fitted;
      parameters.spacing = spacing;
      parameters.size[2] *= spacing / fitted.spacing;
      return Seismic<Fastest>::validate({}, parameters, earth, source, stations)
          .constants.at("max_frequency");
    };
    CHECK(frequency_at(fitted.spacing) == 1);
    CHECK(frequency_at(1.15 * fitted.spacing) < 1);
  }
}

TEST_CASE("a topography that does not suit the model is refused", "[seismic]") {
  const auto validate = [](const SeismicParameters& parameters, const Topography& topography,
                           const std::vector<Vector3>& stations = {}) {
    return Seismic<Fastest>::validate({}, parameters, under(topography, Earth::uniform(granite)),
                                      gaussian_source({{100, 400, 500}, {1e15}}, 0.5), stations);
  };
  const Topography ramp{[](double x, double /*y*/) { return -0.2 * x; }};
  CHECK(validate({}, ramp, {{5000, 0, -1000}}).warning.empty());
  CHECK_ERROR(InputError, "station 1, at z = -1001 m, is in the air: the ground there is at -1000",
              validate({}, ramp, {{5000, 0, -1001}}));
  CHECK_ERROR(InputError, "2000 m of relief, so coarse-below must be at z = 2400",
              validate({.coarse_below = 1000}, ramp));
  CHECK_ERROR(InputError, "use the absorber 'supergrid'",
              validate({.absorber = Absorber::cpml}, ramp));
  CHECK_ERROR(
      InputError, "Leave out any air",
      Seismic<Fastest>::validate({}, {}, Earth::layered({{0, {340, 0, 1.2}}, {300, granite}}),
                                 gaussian_source({{100, 400, 500}, {1e15}}, 0.5)));
  CHECK_ERROR(InputError, "source 1, at z = 500 m, is in the sea",
              validate({}, {[](double, double) { return 600; }}));
  CHECK_ERROR(InputError, "take the water out",
              Seismic<Fastest>::validate(
                  {}, {}, under(ramp, Earth::layered({{0, {1500, 0, 1000}}, {300, granite}})),
                  gaussian_source({{100, 400, 500}, {1e15}}, 0.5)));
  CHECK_ERROR(InputError, "needs a free surface", validate({.free_surface = false}, ramp));
  CHECK_ERROR(InputError, "known only from 0 to 9000",
              validate({}, {ramp.ground, {}, {0, 0}, {9000, 1e4}}));
  CHECK_ERROR(InputError, "not finite",
              validate({}, {[](double x, double) { return std::log(x - 50); }}));
  CHECK_ERROR(InputError, "the model ends at 5000",
              validate({}, {[](double x, double) { return x; }}));
}

}  // namespace topography_test

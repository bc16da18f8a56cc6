// Invariants of the seismic model (energy, reciprocity, linearity), its filters and maps, its
// reproducibility, its policies, and its input checks.

#include <ergodyn/run/hdf5_archive.hpp>

#include "../support/folder.hpp"
#include "../support/listener.hpp"
#include "../support/quake.hpp"
#include "../support/run.hpp"
#include "../support/seismograms.hpp"
#include "../support/term_counter.hpp"
#include "../support/user_policies.hpp"

#include <atomic>

using namespace ergodyn;

TEST_CASE("the discontinuous grid is within 3% of the fine one", "[seismic][long][slow]") {
  const Earth earth = Earth::layered({{0, {2200, 1100, 2000}}, {400, granite}});
  // Above the interface, on it, and just below it, where a spurious wave would run.
  const std::vector<Vector3> stations{
      {2400, 2100, 0}, {2000, 800, 1090}, {2200, 2200, 1700}, {600, 2300, 1250}};
  const auto misfits = [&](double depth, double sigma) {
    const Sources source =
        gaussian_source({{700, 600, depth}, double_couple(1e16, 30, 60, 70)}, sigma);
    const double duration = 2.7 + 6 * sigma;
    SeismicParameters parameters{
        .size = {2700, 2700, 2900}, .absorber = Absorber::cpml, .absorber_cells = 8, .dt = 0.008};
    const Seismograms fine = simulate(parameters, earth, source, stations, duration);
    parameters.coarse_below = 1100;
    parameters.absorber_cells.reset();
    const Seismograms both = simulate(parameters, earth, source, stations, duration);
    const auto all_of = [](const Seismograms& all, Index station) {
      Trace trace;
      for (Index k = 0; k < 3 * all.samples; ++k)
        trace.push_back(all(k / 3, station, static_cast<int>(k % 3)));
      return trace;
    };
    Trace each;
    for (Index station = 0; station < 4; ++station)
      each.push_back(misfit(all_of(both, station), all_of(fine, station)));
    return each;
  };
  for (const double depth : {300.0, 1400.0, 2200.0})
    CHECK(std::ranges::max(misfits(depth, 0.3)) < 0.03);
  CHECK(std::ranges::max(misfits(1400, 0.6)) <
        0.03);  // long waves try the absorber at the interface
}

TEST_CASE(
    "the grid interface keeps the energy for 1e5 steps, at the longest step and with nothing to "
    "absorb it",
    "[seismic][long][slow]") {
  for (const Earth& earth : {Earth::uniform(granite), patchy_earth(false)}) {
    SeismicParameters parameters{
        .size = {900, 900, 2000}, .coarse_below = 800, .absorber_cells = 0, .limit_band = false};
    const Sources source =
        gaussian_source({{410, 330, 700}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}}, 0.02);
    parameters.dt = Seismic<Fastest>({}, parameters, earth, source).dt() / 0.9001;
    Seismic<Fastest> model({}, parameters, earth, source);
    const auto mean_energy = [&] {
      double sum = 0;
      for (int k = 0; k < 300; ++k) {
        model.advance(7);
        sum += model.kinetic_energy();
      }
      return sum;
    };
    model.advance(100);
    const double early = mean_energy();
    model.advance(earth.flat ? 5000 : 100000);
    CHECK(std::abs(mean_energy() / early - 1) < 0.02);
  }
}

TEST_CASE("a thin, strong sponge is stable at the longest step", "[seismic]") {
  Seismic<Fastest> model({},
                         {.size = {600, 600, 600},
                          .absorber = Absorber::sponge,
                          .absorber_cells = 2,
                          .dt = 0.0082,
                          .limit_band = false},
                         Earth::uniform(granite), gaussian_source({{310, 330, 200}, {1e15}}, 0.02));
  model.advance(20);
  const double early = model.kinetic_energy();
  model.advance(500);
  CHECK(model.kinetic_energy() < early / 100);
}

TEST_CASE("a force and a station may change places", "[seismic][long]") {
  const SeismicParameters parameters{.size = {1500, 1200, 2000},
                                     .vertical_spacing = 70,
                                     .coarse_below = 600,
                                     .absorber = Absorber::sponge,
                                     .absorber_cells = 3};
  const std::vector<Vector3> places{{210, 333, 0}, {1100, 870, 590}, {640, 150, 1500}};
  std::vector<Seismograms> from;
  from.reserve(3);
  for (int i = 0; i < 3; ++i) {
    PointSource source{places[to_size(i)]};
    source.force[i] = 1e12;
    from.push_back(
        simulate<double>(parameters, patchy_earth(true), gaussian_source(source, 0.1), places, 2));
  }
  check_reciprocity(from);
}

TEST_CASE("a table of rates acts as the Gaussian that it samples, after its delay",
          "[seismic][long]") {
  const SeismicParameters parameters{.size = {1000, 1000, 1000}, .absorber_cells = 4, .dt = 0.005};
  const PointSource point{{300, 400, 0}, {1e15, 0, 2e15, 0, 1e15, 0}, {0, 1e12, 0}};
  Sources table{{point, point}, {Pulse::triangle(1), {0.004}}};
  for (int k = 0; k <= 300; ++k) table.pulses[1].rates.push_back(7 * gaussian(0.004 * k, 0.1));
  table.points[0].delay = 100;
  table.points[1].delay = 0.25;
  table.points[1].pulse = 1;
  const Trace late =
      simulate(parameters, Earth::uniform(granite), table, {{800, 700, 100}}, 1.75).values;
  CHECK(misfit({late.begin() + 150, late.end()},
               simulate(parameters, Earth::uniform(granite), gaussian_source(point, 0.1),
                        {{800, 700, 100}}, 1.5)
                   .values) < 1e-3);
  CHECK(std::abs(table.pulses[1].highest_frequency() / Pulse::gaussian(0.1).highest_frequency() -
                 1) < 1e-3);
}

TEST_CASE("filters have Butterworth's gain, and the maps have the stations' peaks",
          "[seismic][long]") {
  SeismicParameters parameters{.origin = {-300, 100, 0},
                               .size = {1000, 1200, 800},
                               .absorber = Absorber::cpml,
                               .absorber_cells = 6,
                               .dt = 0.005};
  const Sources source = gaussian_source({{100, 400, 500}, double_couple(1e15, 20, 50, 80)}, 0.08);
  Seismic<Fastest> model({}, parameters, Earth::uniform(granite), source, {{500, 1000, 0}});
  model.advance(1600);
  const Seismograms raw = model.take_seismograms();
  double speed = 0;
  double change = 0;
  for (Index k = 1; k < raw.samples; ++k) {
    speed = std::max(speed, std::hypot(raw(k, 0, 0), raw(k, 0, 1)));
    change = std::max(
        change,
        std::hypot(raw(k, 0, 0) - raw(k - 1, 0, 0), raw(k, 0, 1) - raw(k - 1, 0, 1)) / 0.005);
  }
  const std::vector<Field> maps = model.fields();
  CHECK(std::abs(maps[0].values[9 * 11 + 8] / speed - 1) < 1e-5);
  CHECK(std::abs(maps[1].values[9 * 11 + 8] / change - 1) < 1e-4);

  parameters.sampling = {1, 3, 4};
  const Seismograms filtered =
      simulate(parameters, Earth::uniform(granite), source, {{500, 1000, 0}}, 8);
  CHECK(filtered.samples == 401);
  for (const double f : {0.5, 1.0, 2.0, 3.0, 4.0}) {
    const double gain = 1 / std::sqrt((1 + std::pow(1 / f, 8)) * (1 + std::pow(f / 3, 8)));
    CHECK(std::abs(std::abs(spectrum(filtered, 0, 0, f) / spectrum(raw, 0, 0, f)) / gain - 1) <
          0.01);
  }
}

TEST_CASE("a snapshot has what stations there record", "[seismic]") {
  Quake quake;
  quake.parameters.sampling = {};
  quake.stations.clear();
  const Box places{{}, quake.parameters.snapshot_shape({230, true})};
  for (Index i = 0; i < places.cells(); ++i) {
    const Coordinates at = places.at(i);
    quake.stations.push_back({230.0 * at[0], 230.0 * at[1], 230.0 * at[2]});
  }
  Seismic<Fastest> model({}, quake.parameters, quake.earth, quake.sources, quake.stations);
  model.advance(50);
  const Seismograms recorded = model.take_seismograms();
  const std::vector<Field> volume = model.snapshot({230, true});
  for (int axis = 0; axis < 3; ++axis) {
    Trace expected;
    for (Index i = 0; i < places.cells(); ++i) expected.push_back(recorded(50, i, axis));
    CHECK(misfit(volume[to_size(axis)].values, expected) == 0);
  }
  CHECK(volume[0].axes[0].cells == 10);
  CHECK(model.snapshot({230})[2].values ==
        Trace(volume[2].values.begin(), volume[2].values.begin() + 49));
}

TEST_CASE("sources add up, wherever they lie in their tiles", "[seismic][long]") {
  Quake quake;
  quake.parameters.limit_band = false;
  quake.sources.points.resize(11);
  for (PointSource& point : quake.sources.points) point.at = plus_times({13, 71, 0}, 2.3, point.at);
  const auto recorded = [&](const Sources& sources) {
    return simulate<double>(quake.parameters, quake.earth, sources, quake.stations, 0.25).values;
  };
  const Trace together = recorded(quake.sources);
  Trace sum(together.size());
  for (const PointSource& point : quake.sources.points) {
    const Trace alone = recorded({{point}, quake.sources.pulses});
    std::transform(sum.begin(), sum.end(), alone.begin(), sum.begin(), std::plus{});
  }
  CHECK(misfit(together, sum) < 1e-12);
}

TEST_CASE("float and double agree, with and without Q", "[seismic]") {
  const Quake quake;
  for (const bool lossy : {false, true}) {
    CAPTURE(lossy);
    const Earth earth = patchy_earth(lossy);
    CHECK(
        misfit(
            simulate<float>(quake.parameters, earth, quake.sources, quake.stations, 0.1).values,
            simulate<double>(quake.parameters, earth, quake.sources, quake.stations, 0.1).values) <
        1e-5);
  }
}

TEST_CASE("a fault shares its moment by slip and rigidity, and breaks from its hypocentre",
          "[seismic]") {
  Fault fault{.corner = {100, 200, 500},
              .length = 4000,
              .width = 2000,
              .strike = 90,
              .dip = 30,
              .rake = 90,
              .moment = 1e18,
              .patch = 1000,
              .rupture_speed = 2000,
              .hypocentre = OnFault{500, 500},
              .asperities = {{{3000, 0}, {4000, 1000}, 3}}};
  const Earth earth = Earth::layered({{0, {4000, 2000, 2000}}, {1000, {8000, 4000, 2000}}});
  const Sources all = fault.sources(earth);
  REQUIRE(all.points.size() == 8);
  CHECK(std::abs(all.total_moment() / 1e18 - 1) < 1e-14);
  for (const auto& [k, share] : {std::pair{0U, 1.0}, {3U, 3.0}, {7U, 4.0}})
    CHECK(std::abs(all.points[k].scalar_moment() * 22e-18 - share) < 1e-13);
  CHECK(squared(difference(all.points[7].at, {100 - 750 * std::sqrt(3.0), 3700, 1250})) < 1e-18);
  CHECK(all.points[0].delay == 0);
  CHECK(all.points[7].delay == std::hypot(3000, 1000) / 2000);
  fault.hypocentre->along = 4001;
  CHECK_ERROR(InputError, "off a fault", fault.sources(earth));
  fault.hypocentre.reset();
  fault.length = 5000;
  CHECK(fault.sources(earth).points[2].delay == 500.0 / 2000);
}

TEST_CASE("a motion that overflows is an error, and no result", "[seismic]") {
  Seismic<Fastest> model({}, {}, Earth::uniform(granite),
                         gaussian_source({{100, 400, 500}, {1e47}}, 0.01), {{100, 400, 500}});
  model.advance(40);
  CHECK_ERROR(UnstableRun, "by step 40", model.kinetic_energy());
  CHECK_ERROR(UnstableRun, "not finite", model.take_seismograms());
}

TEST_CASE("the bits do not depend on the calls, the threads or a resume", "[seismic][bits]") {
  const Quake quake = GENERATE(Quake(), Quake::on_a_coast());
  Seismic<Fastest> whole({}, quake.parameters, quake.earth, quake.sources, quake.stations);
  whole.advance(60);
  whole.observe();
  const Trace expected = whole.take_seismograms().values;
  CHECK(std::count(expected.end() - 9, expected.end(), 0.0) == 0);

  const TemporaryFolder folder;
  Trace pieces;
  for (const Index steps : {13, 14, 60}) {
    Seismic<std::conditional_t<is_cpu<Fastest>, Oracle, Fastest>> leg(
        {}, quake.parameters, quake.earth, quake.sources, quake.stations);
    const Report report =
        run_model(leg, {.steps = steps, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK((report.state_hash == state_hash(whole)) == (steps == 60));
    for (const double value : leg.take_seismograms().values) pieces.push_back(value);
  }
  CHECK(pieces == expected);

  const Listener listener;
  whole.advance(3);
  whole.observe();
  check_steady("ergodyn::");
}

TEST_CASE("a state with all relaxation mechanisms goes on with all of them", "[seismic][bits]") {
  const auto model = [](bool coarse_grained) {
    Quake quake = Quake::on_a_coast();
    quake.parameters.attenuation.coarse_grained = coarse_grained;
    return Seismic<Fastest>({}, quake.parameters, quake.earth, quake.sources);
  };
  auto full = model(false);
  auto coarse = model(true);
  full.advance(20);
  coarse.advance(20);
  CHECK(coarse.kinetic_energy() != full.kinetic_energy());
  const TemporaryFolder folder;
  const auto file = detail::hdf5::create_file(folder / "state.h5");
  save_state(full, file.id());
  load_state(coarse, file.id());
  full.advance(5);
  coarse.advance(5);
  CHECK(state_hash(coarse) == state_hash(full));
}

TEST_CASE("an Earth with cached surveys is evaluated once for each grid", "[seismic]") {
  std::atomic<Index> calls = 0;
  const Earth plain{[&](const Vector3& at) {
    ++calls;
    return patchy_earth(true).rock_at(at);
  }};
  const Earth cached = with_cached_surveys(plain);
  const auto parameters_of = [&](const Earth& earth, double spacing) {
    calls = 0;
    return Seismic<Fastest>::validate({},
                                      {.size = {3000, 3000, 1000},
                                       .spacing = spacing,
                                       .absorber = Absorber::sponge,
                                       .absorber_cells = 2},
                                      earth, gaussian_source({{}, {1e15}}, 0.5))
        .parameters;
  };
  for (const double spacing : {100, 90}) {
    const Json::Members expected = parameters_of(plain, spacing);
    const Index all = calls;
    CHECK(parameters_of(cached, spacing) == expected);
    CHECK(parameters_of(cached, spacing) == expected);
    CHECK(calls < all / 10);
  }
}

TEST_CASE("the layout changes no bit, and a checkpoint opens in another", "[seismic][bits]") {
  for (const Absorber absorber : {Absorber::cpml, Absorber::supergrid}) {
    Quake quake;
    quake.parameters.absorber = absorber;
    if (absorber == Absorber::supergrid) quake.earth = Earth::uniform(granite);
    Seismic<Fastest> separate({}, quake.parameters, quake.earth, quake.sources, quake.stations);
    const TemporaryFolder folder;
    run_model(separate, {.steps = 15, .out = folder / "run"});
    separate.take_seismograms();
    separate.advance(15);
    Seismic<Fastest, Layout<Padded>> mixed({}, quake.parameters, quake.earth, quake.sources,
                                           quake.stations);
    const Report report =
        run_model(mixed, {.steps = 30, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK(report.state_hash == state_hash(separate));
    CHECK(mixed.kinetic_energy() == separate.kinetic_energy());
    CHECK((mixed.take_seismograms().values == separate.take_seismograms().values));
    CHECK((mixed.snapshot({230, true})[2].values == separate.snapshot({230, true})[2].values));
    CHECK(mixed.describe().bytes > separate.describe().bytes);
  }
}

namespace {

/// The distance in memory between the densities of two neighbouring cells of a uniform model. It
/// searches the model's largest allocation, which Kokkos Tools report.
template <class LayoutTag>
Index distance_between_densities() {
  static const float* memory;
  static Index count;
  count = 0;
  const Listener listener;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Profiling::SpaceHandle, const char*, const void* data, std::uint64_t bytes) {
        if (bytes <= to_size(count) * sizeof(float)) return;
        memory = static_cast<const float*>(data);
        count = static_cast<Index>(bytes / sizeof(float));
      });
  const Seismic<Fastest, Layout<LayoutTag>> model(
      {}, {.absorber_cells = 3}, Earth::uniform(granite), gaussian_source({{}, {1e15}}, 0.25));
  const std::vector<float> values = detail::fetch(Fastest{}, memory, count);
  const auto first = std::find(values.begin(), values.end(), granite.density);
  REQUIRE(first != values.end());
  return std::find(first + 1, values.end(), granite.density) - first;
}

}  // namespace

TEST_CASE("the layout arranges the 12 components of an elastic cell", "[seismic]") {
  CHECK(distance_between_densities<SoA>() == 1);
  CHECK(distance_between_densities<Padded>() == 13);
}

TEST_CASE("the reducer accumulates the kinetic energy", "[seismic]") {
  const Seismic<Fastest, Reducer<TermCounter>> counted({}, {.spacing = 100, .absorber_cells = 3},
                                                       Earth::uniform(granite),
                                                       gaussian_source({{}, {1e15}}, 0.25));
  CHECK(counted.kinetic_energy() == counted.describe().work_per_step * 100 * 100 * 100);
  CHECK(counted.describe().parameters.back() == Json::Members{{"reducer", "counter"}}.back());
}

TEST_CASE("what cannot be run is refused, and a sharp source is low-passed", "[seismic]") {
  const Sources source = gaussian_source({{100, 400, 500}, {1e15}}, 0.25);
  const auto validate = [&](const SeismicParameters& parameters,
                            const Earth& earth = Earth::uniform(granite),
                            const std::vector<Vector3>& stations = {}) {
    return Seismic<Fastest>::validate({}, parameters, earth, source, stations);
  };
  CHECK(validate({.dt = 0.0082}).warning.empty());
  CHECK_ERROR(InputError, "dt is 0.0083, which is unstable", validate({.dt = 0.0083}));
  CHECK(validate({.spacing = 500}).constants.at("max_frequency") == 3464.0 / (5 * 500));
  CHECK(validate({.spacing = 500, .limit_band = false}).warning.find("can carry 1.39 Hz") !=
        std::string::npos);
  CHECK_ERROR(InputError, "source 1, at (100, 400, 500), is outside",
              validate({.origin = {200, 0, 0}}));
  CHECK_ERROR(InputError, "station 2, at (5, 5, -1), is outside",
              validate({}, Earth::uniform(granite), {{0, 0, 0}, {5, 5, -1}}));
  CHECK_ERROR(InputError, "layer 1, Vs is too high", Earth::uniform({3000, 2700, 2000}));
  CHECK_ERROR(InputError, "Vs is too high", validate({.spacing = 500}, {[](const Vector3& at) {
                                                       return Rock{3000, at[0] / 3, 2000};
                                                     }}));
  CHECK_ERROR(InputError, "coarse-below is 300", validate({.coarse_below = 300}));
  CHECK_ERROR(InputError, "memory", validate({.spacing = 1}));
  CHECK_ERROR(InputError, "corner", validate({.sampling = {.low_pass = 100}}));
}

TEST_CASE("a double couple has Aki and Richards's signs", "[seismic]") {
  const Array<double, 6> thrust = double_couple(2, 0, 45, 90);
  const Array<double, 6> left_lateral = double_couple(2, 0, 90, 0);
  CHECK(misfit({thrust.values, thrust.values + 6}, {0, -2, 2, 0, 0, 0}) < 1e-15);
  CHECK(misfit({left_lateral.values, left_lateral.values + 6}, {0, 0, 0, 2, 0, 0}) < 1e-15);
  CHECK(std::abs(PointSource{{}, double_couple(2, 31, 47, -112)}.scalar_moment() - 2) < 1e-15);
}

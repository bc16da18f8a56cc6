// The defaults that the seismic model derives from its input: the absorber, the sources' band, and
// the surface on which the peak maps are taken.

#include "../support/seismograms.hpp"

using namespace ergodyn;

namespace {

const Earth soft_over_hard = Earth::layered({{0, {1800, 400, 1800}}, {300, granite}});
const Earth sea = Earth::layered({{0, {1500, 0, 1000}}, {400, granite}});
const PointSource shallow_quake{{300, 400, 450}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}};

double largest_peak(const Seismic<Fastest>& model) {
  const std::vector<double> peaks = model.fields()[0].values;
  return *std::max_element(peaks.begin(), peaks.end());
}

}  // namespace

TEST_CASE("the default absorber is within 1% for long pulses and strong contrasts",
          "[seismic][long][slow]") {
  const Earth mild = Earth::layered({{0, {4000, 2000, 2600}}, {300, granite}});
  for (const auto& [earth, sigma] :
       {std::pair{&mild, 0.2}, {&mild, 0.8}, {&mild, 3.0}, {&soft_over_hard, 0.5}}) {
    const auto recorded = [&, earth = earth, sigma = sigma](const SeismicParameters& parameters) {
      return simulate(parameters, *earth, gaussian_source(shallow_quake, sigma),
                      {{500, 500, 0}, {900, 800, 0}}, 10 * sigma + 1)
          .values;
    };
    INFO("sigma is " << sigma);
    // Twice as far from the stations, and half as thick again.
    CHECK(misfit(recorded({.size = {1000, 1000, 600}}), recorded({.origin = {-500, -500, 0},
                                                                  .size = {2000, 2000, 1100},
                                                                  .absorber = Absorber::supergrid,
                                                                  .absorber_cells = 36})) < 0.01);
  }
}

TEST_CASE("the default absorber is stable where CPML diverges, which stops a run",
          "[seismic][long][slow]") {
  const auto energy_left = [](Absorber absorber) {
    Seismic<Fastest> model({},
                           {.size = {600, 600, 600}, .absorber = absorber, .absorber_cells = 10},
                           soft_over_hard, gaussian_source(shallow_quake, 0.5));
    double peak = 0;
    while (model.time() < 45) {
      model.advance(50);
      peak = std::max(peak, model.kinetic_energy());
    }
    return model.kinetic_energy() / peak;
  };
  CHECK(energy_left(Absorber::automatic) < 1e-3);
  CHECK_ERROR(UnstableRun, "supergrid", energy_left(Absorber::cpml));
}

TEST_CASE("a source too sharp for the grid acts as the sharpest that it carries", "[seismic]") {
  const SeismicParameters box{.size = {1000, 1000, 600}, .absorber_cells = 4};
  const double sigma = Pulse::gaussian(1).highest_frequency() / (granite.vs / (5 * 100));
  const auto peak_of = [&](const Pulse& pulse) {
    Seismic<Fastest> model({}, box, Earth::uniform(granite), {{shallow_quake}, {pulse}});
    model.advance(model.steps_for(model.default_duration()));
    return largest_peak(model);
  };
  const double expected = peak_of(Pulse::gaussian(1.0001 * sigma));
  for (const Pulse& sharp : {Pulse::gaussian(0.005), Pulse::triangle(0.02)})
    CHECK(std::abs(peak_of(sharp) / expected - 1) < 0.02);
}

TEST_CASE("under water, the map and a station on the floor show the rock's motion", "[seismic]") {
  // The water's impedance is a tenth of the rock's, so the floor moves nearly as dry ground does.
  struct Motion {
    double map;
    double peak;
    double last;
  };
  const auto motion = [](double top, const Earth& earth, int refinement) {
    Seismic<Fastest> model({},
                           {.origin = {0, 0, top},
                            .size = {1000, 1000, 1400 - top},
                            .spacing = 100.0 / refinement,
                            .absorber = Absorber::cpml},
                           earth, gaussian_source({{300, 400, 1100}, shallow_quake.moment}, 0.2),
                           {{700, 700, 400}});
    model.advance(model.steps_for(3));
    const Seismograms floor = model.take_seismograms();
    const int node = 7 * refinement * (10 * refinement + 2);
    Motion found{model.fields()[0].values[to_size(node)], 0, 0};
    for (Index k = 0; k < floor.samples; ++k) {
      found.last = std::hypot(floor(k, 0, 0), floor(k, 0, 1));
      found.peak = std::max(found.peak, found.last);
    }
    return found;
  };
  const Motion wet = motion(0, sea, 1);
  CHECK(std::abs(wet.map / wet.peak - 1) < 1e-5);
  CHECK(std::abs(wet.peak / motion(400, Earth::uniform(granite), 1).peak - 1) < 0.15);
  CHECK(motion(0, sea, 2).last < 0.7 * wet.last);  // The drift vanishes with the spacing.
}

TEST_CASE("a source on the sea floor does not push the water for ever", "[seismic]") {
  Seismic<Fastest> model({}, {.size = {1000, 1000, 900}, .absorber_cells = 8}, sea,
                         gaussian_source({{300, 400, 400}, shallow_quake.moment}, 0.15));
  const auto largest_energy = [&] {
    double largest = 0;
    for (int k = 0; k < 10; ++k) {
      model.advance(model.steps_for(0.5));
      largest = std::max(largest, model.kinetic_energy());
    }
    return largest;
  };
  const double early = largest_energy();
  CHECK(largest_energy() < 1.5 * early);  // A steady force would quadruple it.
}

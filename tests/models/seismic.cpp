// Seismic waves against exact solutions, and the laws that the scheme keeps.
#include <ergodyn/run.hpp>
#include <ergodyn/seismic.hpp>

#include "../support/folder.hpp"
#include "../support/listener.hpp"
#include "../support/quake.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

using Trace = std::vector<double>;
const Rock granite{6000, 3464, 2700};

template <class Real = float>
Seismograms shake(const SeismicParameters& parameters, const Earth& earth, const Sources& sources,
                  const std::vector<Vector3>& stations, double duration) {
  Seismic<Fastest, Precision<Real>> model({}, parameters, earth, sources, stations);
  model.advance(model.steps_for(duration));
  return model.take_seismograms();
}

template <class Value>
Trace sampled(const Seismograms& all, const Value& value) {
  Trace trace(detail::to_size(all.samples));
  for (Index k = 0; k < all.samples; ++k) trace[detail::to_size(k)] = value(k);
  return trace;
}

Trace trace_of(const Seismograms& all, Index station, const Vector3& along) {
  return sampled(all, [&](Index k) {
    return along[0] * all(k, station, 0) + along[1] * all(k, station, 1) +
           along[2] * all(k, station, 2);
  });
}

/// Relative, in L2.
double misfit(const Trace& found, const Trace& expected) {
  REQUIRE(found.size() == expected.size());
  double error = 0;
  for (std::size_t k = 0; k < found.size(); ++k) error += std::pow(found[k] - expected[k], 2);
  return std::sqrt(error /
                   std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
}

double gaussian(double t, double sigma) {
  return std::exp(-std::pow(t / sigma - 6, 2) / 2) / (sigma * std::sqrt(2 * math::pi));
}

/// Stokes's velocity along i, at d from a unit force along j that grows as a Gaussian.
double stokes(const Rock& rock, double sigma, const Vector3& d, int i, int j, double t) {
  const double r = std::sqrt(squared(d));
  const double both = d[i] * d[j] / (r * r);
  const double same = i == j ? 1 : 0;
  const auto near = [&](double tau) {
    return sigma * sigma * gaussian(t - tau, sigma) +
           (t - 6 * sigma) * std::erfc((tau - t + 6 * sigma) / (sigma * std::sqrt(2.0))) / 2;
  };
  return ((3 * both - same) * (near(r / rock.vp) - near(r / rock.vs)) / std::pow(r, 3) +
          both * gaussian(t - r / rock.vp, sigma) / (rock.vp * rock.vp * r) -
          (both - same) * gaussian(t - r / rock.vs, sigma) / (rock.vs * rock.vs * r)) /
         (4 * math::pi * rock.density);
}

Seismograms stokes_of(Seismograms all, const PointSource& source, double sigma,
                      const std::vector<Vector3>& stations) {
  for (std::size_t n = 0; n < all.values.size(); ++n) {
    const auto i = static_cast<int>(n % 3);
    const Vector3 d = difference(stations[n / 3 % stations.size()], source.at);
    const double t = all.time(static_cast<Index>(n / 3 / stations.size()));
    double& v = all.values[n] = 0;
    for (int j = 0; j < 3; ++j) {
      v += source.force[j] * stokes(granite, sigma, d, i, j, t);
      for (int k = 0; k < 3; ++k) {  // a moment is two forces, a decimetre apart
        Vector3 step{};
        step[k] = 0.05;
        v += source.moment[detail::seismic::stress_of(j, k) - 3] *
             (stokes(granite, sigma, difference(d, step), i, j, t) -
              stokes(granite, sigma, d + step, i, j, t)) /
             0.1;
      }
    }
  }
  return all;
}

std::complex<double> spectrum(const Seismograms& all, Index station, int axis, double frequency) {
  std::complex<double> sum = 0;
  for (Index k = 0; k < all.samples; ++k)
    sum +=
        all(k, station, axis) * std::polar(all.interval, -2 * math::pi * frequency * all.time(k));
  return sum;
}

Sources one(const PointSource& point, double sigma) { return {{point}, {Pulse::gaussian(sigma)}}; }

/// One of the semi-analytic seismograms of LOH.1, convolved with the Gaussian.
std::optional<Trace> loh1(const std::string& name, double scale, double sigma,
                          const Seismograms& like) {
  const char* const folder = std::getenv("ERGODYN_REFERENCE_DATA");
  std::ifstream file(std::filesystem::path(folder != nullptr ? folder : "none") / "loh1" /
                         ("LOH1-ProseFK-V-" + name + ".npy"),
                     std::ios::binary);
  std::vector<float> step(2048);
  if (!file.seekg(80).read(reinterpret_cast<char*>(step.data()), 4 * std::ssize(step))) return {};
  return sampled(like, [&](Index k) {
    double sum = 0;
    for (std::size_t n = 0; n < step.size(); ++n)
      sum += step[n] * gaussian(like.time(k) - 0.008 * static_cast<double>(n), sigma);
    return 0.008 * scale * sum;
  });
}

void check_loh1(SeismicParameters parameters, double sigma, double most) {
  parameters.origin = {-500, -500, 0};
  parameters.size = {7000, 9000, 3500};
  parameters.absorber = Absorber::cpml;
  const Seismograms found =
      shake(parameters, Earth::layered({{0, {4000, 2000, 2600}}, {1000, granite}}),
            one({{0, 0, 2000}, {0, 0, 0, 1e18, 0, 0}}, sigma), {{6000, 8000, 0}}, 9);
  for (const auto& [name, along] : {std::pair{"Radial", Vector3{0.6, 0.8, 0}},
                                    {"Transverse", {-0.8, 0.6, 0}},
                                    {"Vertical", {0, 0, -1}}}) {
    const std::optional<Trace> expected = loh1(name, 1e5, sigma, found);
    if (!expected) {
      WARN("skipped: ERGODYN_REFERENCE_DATA has no loh1");
      continue;
    }
    Trace ours = trace_of(found, 0, along);
    Trace theirs = *expected;
    // The radial reference has a false wave of 0.015 m/s and about 5 s, which begins before any
    // wave can arrive. It is 12% of the smooth seismogram, so there the accelerations are compared.
    if (along[0] == 0.6 && sigma > 0.1) {
      CHECK(theirs[static_cast<std::size_t>(2 / found.interval)] < -0.01);
      for (Trace* trace : {&ours, &theirs})
        std::adjacent_difference(trace->begin(), trace->end(), trace->begin());
    }
    CHECK(misfit(ours, theirs) < most);
  }
}

}  // namespace

TEST_CASE(
    "a whole space converges to Stokes's solution, at fourth order in space and second in time",
    "[seismic]") {
  const PointSource source{
      {110, 137, 68}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}, {2e12, -1e12, 3e12}};
  const std::vector<Vector3> stations{{931, 794, 777}, {77, 850, 811}};
  const auto found = [&](double h, double dt) {
    return shake<double>({.origin = {-250, -250, -250},
                          .size = {1440, 1440, 1344},
                          .spacing = h,
                          .vertical_spacing = 0.8 * h,
                          .free_surface = false,
                          .absorber = Absorber::cpml,
                          .dt = dt},
                         Earth::uniform(granite), one(source, 0.07), stations, 1.2);
  };
  const auto error = [&](double h) {
    const Seismograms all = found(h, 0.004 * std::pow(h / 120, 2));
    return misfit(all.values, stokes_of(all, source, 0.07, stations).values);
  };
  const double coarse = error(120);
  const double fine = error(60);
  CHECK(fine < 0.005);
  CHECK(std::abs(std::log2(coarse / fine) - 4) < 0.5);

  const auto every = [&](Index k) {
    const Seismograms all = found(120, 0.008 / static_cast<double>(k));
    Trace trace;
    for (Index n = 0; n < all.samples; n += k) trace.push_back(all(n, 0, 0));
    return trace;
  };
  const Trace middle = every(2);
  CHECK(std::abs(std::log2(misfit(every(1), middle) / misfit(every(4), middle)) - 2) < 0.1);
}

TEST_CASE("Lamb's problem", "[seismic]") {
  const Rock solid{1000 * std::sqrt(3.0), 1000, 1500};
  const double r = 1000;
  const double sigma = 0.08;
  const Seismograms found =
      shake({.origin = {-200, -200, 0},
             .size = {1200, 1000, 600},
             .spacing = 20,
             .absorber = Absorber::cpml},
            Earth::uniform(solid), one({.at = {3, 7, 0}, .force = {0, 0, 1e9}}, sigma),
            {{803, 607, 0}}, 2);
  const double g = std::sqrt(3 + std::sqrt(3.0)) / 2;
  const auto w = [&](double tau) {
    const double root3 = std::sqrt(3.0);
    const double rayleigh = 6 - std::sqrt((3 * root3 + 5) / (g * g - tau * tau));
    if (tau >= 1) return rayleigh / 16;
    return (rayleigh + std::sqrt((3 * root3 - 5) / (tau * tau - (3 - root3) / 4)) -
            std::sqrt(3 / (tau * tau - 0.25))) /
           32;
  };
  // With τ = g − u², which takes the Rayleigh wave's pole away. Here τ is the time.
  const Trace expected = sampled(found, [&](Index k) {
    const double t = found.time(k);
    const double du = std::sqrt(g - 1 / std::sqrt(3.0)) / 2000;
    double v = 3.0 / 8 * gaussian(t - g, sigma);
    for (int n = 0; n < 2000; ++n) {
      const double u = (n + 0.5) * du;
      const double since = t - (g - u * u);
      v -= w(g - u * u) * (since - 6 * sigma) / (sigma * sigma) * gaussian(since, sigma) * 2 * u *
           du;
    }
    return v * 1e9 / (math::pi * solid.density * solid.vs * solid.vs * r);
  });
  CHECK(misfit(trace_of(found, 0, {0, 0, 1}), expected) < 0.02);
}

TEST_CASE("LOH.1", "[seismic]") { check_loh1({.absorber_cells = 8}, 0.25, 0.1); }

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("LOH.1 with a sharp source", "[seismic][large]") {
  check_loh1({.spacing = 25, .absorber_cells = 20}, 0.06, 0.05);
}
#endif

TEST_CASE("the fitted Q is within 3% over its band", "[seismic]") {
  const detail::seismic::Relaxation relaxation(5, 1);
  for (const double q : {5.0, 8.0, 15.0, 40.0, 1000.0}) {
    double worst = 0;
    for (int k = 0; k <= 100; ++k) {
      const std::complex<double> m = relaxation.modulus(1 / q, 5 * std::pow(50, -k / 100.0));
      worst = std::max(worst, std::abs(m.real() / m.imag() / q - 1));
    }
    CHECK(worst < 0.03);
  }
}

TEST_CASE("waves decay as Q says, and have the ground's speed at the reference frequency",
          "[seismic]") {
  // By the correspondence principle, each frequency is Stokes's with complex speeds. On the axis of
  // a force and across it, those are nearly plane P and S waves.
  const Rock rock{3000, 1500, 2000, 30, 15};
  const Seismograms found =
      shake({.origin = {-200, -140, -140},
             .size = {2200, 400, 400},
             .spacing = 40,
             .free_surface = false,
             .absorber = Absorber::cpml,
             .dt = 0.003,
             .attenuation = {8, 2}},
            Earth::uniform(rock), one({.at = {0, 60, 60}, .force = {1e12, 1e12, 0}}, 0.04),
            {{1800, 60, 60}}, 5);
  using Complex = std::complex<double>;
  for (const double f : {1.0, 2.0, 3.0, 4.0}) {
    const double w = 2 * math::pi * f;
    for (int axis = 0; axis < 2; ++axis) {
      INFO(f << " Hz along " << axis);
      Complex exact = 0;
      double allowed = 0;  // by 3% of each wave's decay
      for (const bool p : {true, false}) {
        const double gamma =
            std::atan(1 / (p ? rock.qp : rock.qs)) / math::pi;  // Kjartansson's constant Q
        const Complex kr = 1800 * w / (p ? rock.vp : rock.vs) * std::pow(f / 2, -gamma) *
                           Complex(1, -std::tan(math::pi * gamma / 2));
        const Complex near = (axis == 0 ? -2.0 : 1.0) * (p ? 1 : -1) * (1.0 + Complex(0, 1) * kr);
        const Complex wave =
            (near + (p == (axis == 0) ? kr * kr : 0)) * std::exp(Complex(0, -1) * kr);
        exact += wave;
        allowed += 0.03 * std::abs(kr.imag() * wave);
      }
      const Complex scale = 1e12 * std::exp(Complex(-std::pow(w * 0.04, 2) / 2, -w * 0.24)) /
                            (4 * math::pi * rock.density * w * w * std::pow(1800, 3));
      const Complex ours = spectrum(found, 0, axis, f) / scale;
      CHECK(std::abs(std::abs(ours) - std::abs(exact)) < allowed);
      if (f == 2) CHECK(std::abs(std::arg(ours / exact)) < 0.01);
    }
  }
}

TEST_CASE("absorbers reflect under 1%: a sponge, of waves that are shorter than it is thick",
          "[seismic]") {
  const Sources source = one({{500, 500, 400}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}}, 0.02);
  const auto heard = [&](SeismicParameters parameters, std::optional<double> from) {
    parameters.spacing = 50;
    parameters.sampling.high_pass = from;
    return shake(parameters, Earth::uniform(granite), source,
                 {{900, 500, 0}, {100, 850, 700}, {500, 400, 900}}, 0.95)
        .values;
  };
  // From its ends, nothing has come back yet.
  const SeismicParameters large{
      .origin = {-2500, -2500, 0}, .size = {6000, 6000, 3500}, .absorber_cells = 0};
  CHECK(misfit(heard({.size = {1000, 1000, 1000}, .absorber = Absorber::cpml}, {}),
               heard(large, {})) < 0.01);
  CHECK(misfit(heard({.size = {1000, 1000, 1000}, .absorber = Absorber::sponge}, 7),
               heard(large, 7)) < 0.01);
}

TEST_CASE("the discontinuous grid is within 3% of the fine one", "[seismic]") {
  const Earth earth = Earth::layered({{0, {2200, 1100, 2000}}, {400, granite}});
  // Above the seam, on it, and just below it, where a false wave would run.
  const std::vector<Vector3> stations{
      {2400, 2100, 0}, {2000, 800, 1090}, {2200, 2200, 1700}, {600, 2300, 1250}};
  for (const double depth : {300.0, 1500.0, 2200.0}) {
    const Sources source = one({{700, 600, depth}, double_couple(1e16, 30, 60, 70)}, 0.3);
    SeismicParameters parameters{
        .size = {2700, 2700, 2900}, .absorber = Absorber::cpml, .absorber_cells = 8, .dt = 0.008};
    const Seismograms fine = shake(parameters, earth, source, stations, 4.5);
    parameters.coarse_below = 1100;
    parameters.absorber_cells = 5;
    const Seismograms both = shake(parameters, earth, source, stations, 4.5);
    const auto all_of = [](const Seismograms& all, Index station) {
      Trace trace;
      for (Index k = 0; k < 3 * all.samples; ++k)
        trace.push_back(all(k / 3, station, static_cast<int>(k % 3)));
      return trace;
    };
    // In the coarse grid's first planes the differences are of second order, and a source there is
    // less exact. A false wave along the seam would make this near 100%.
    const double most = depth == 1500 ? 0.06 : 0.03;
    for (Index station = 0; station < 4; ++station)
      CHECK(misfit(all_of(both, station), all_of(fine, station)) < most);
  }
}

TEST_CASE(
    "the seam keeps the energy for 1e5 steps, at the longest step and with nothing to absorb it",
    "[seismic]") {
  for (const Earth& earth : {Earth::uniform(granite), patchy_earth(false)}) {
    SeismicParameters parameters{
        .size = {900, 900, 2000}, .coarse_below = 800, .absorber_cells = 0};
    const Sources source = one({{410, 330, 700}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}}, 0.02);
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
  Seismic<Fastest> model({}, {.size = {600, 600, 600}, .absorber_cells = 2, .dt = 0.0082},
                         Earth::uniform(granite), one({{310, 330, 200}, {1e15}}, 0.02));
  model.advance(20);
  const double early = model.kinetic_energy();
  model.advance(500);
  CHECK(model.kinetic_energy() < early / 100);
}

TEST_CASE("a force and a station may change places", "[seismic]") {
  const SeismicParameters parameters{
      .size = {1500, 1200, 2000}, .vertical_spacing = 70, .coarse_below = 600, .absorber_cells = 3};
  const std::vector<Vector3> places{{210, 333, 0}, {1100, 870, 590}, {640, 150, 1500}};
  std::vector<Seismograms> from;
  from.reserve(3);
  for (int i = 0; i < 3; ++i) {
    PointSource source{places[detail::to_size(i)]};
    source.force[i] = 1e12;
    from.push_back(shake<double>(parameters, patchy_earth(true), one(source, 0.1), places, 2));
  }
  const auto heard = [&](int source, int station) {
    const Seismograms& all = from[detail::to_size(source)];
    return sampled(all, [&](Index k) { return all(k, station, station); });
  };
  for (int i = 0; i < 3; ++i) CHECK(misfit(heard(i, (i + 1) % 3), heard((i + 1) % 3, i)) < 1e-10);
}

TEST_CASE("a table of rates acts as the Gaussian that it samples, after its delay", "[seismic]") {
  const SeismicParameters parameters{.size = {1000, 1000, 1000}, .absorber_cells = 4, .dt = 0.005};
  const PointSource point{{300, 400, 0}, {1e15, 0, 2e15, 0, 1e15, 0}, {0, 1e12, 0}};
  Sources table{{point, point}, {Pulse::triangle(1), {0.004}}};
  for (int k = 0; k <= 300; ++k) table.pulses[1].rates.push_back(7 * gaussian(0.004 * k, 0.1));
  table.points[0].delay = 100;
  table.points[1].delay = 0.25;
  table.points[1].pulse = 1;
  const Trace late =
      shake(parameters, Earth::uniform(granite), table, {{800, 700, 100}}, 1.75).values;
  CHECK(misfit({late.begin() + 150, late.end()},
               shake(parameters, Earth::uniform(granite), one(point, 0.1), {{800, 700, 100}}, 1.5)
                   .values) < 1e-3);
  CHECK(std::abs(table.pulses[1].highest_frequency() / Pulse::gaussian(0.1).highest_frequency() -
                 1) < 1e-3);
}

TEST_CASE("filters have Butterworth's gain, and the maps have the stations' peaks", "[seismic]") {
  SeismicParameters parameters{.origin = {-300, 100, 0},
                               .size = {1000, 1200, 800},
                               .absorber = Absorber::cpml,
                               .absorber_cells = 6,
                               .dt = 0.005};
  const Sources source = one({{100, 400, 500}, double_couple(1e15, 20, 50, 80)}, 0.08);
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
      shake(parameters, Earth::uniform(granite), source, {{500, 1000, 0}}, 8);
  CHECK(filtered.samples == 401);
  for (const double f : {0.5, 1.0, 2.0, 3.0, 4.0}) {
    const double gain = 1 / std::sqrt((1 + std::pow(1 / f, 8)) * (1 + std::pow(f / 3, 8)));
    CHECK(std::abs(std::abs(spectrum(filtered, 0, 0, f) / spectrum(raw, 0, 0, f)) / gain - 1) <
          0.01);
  }
}

TEST_CASE("the bits do not depend on the calls, the threads or a resume", "[seismic][bits]") {
  const Quake quake;
  Seismic<Fastest> whole({}, quake.parameters, quake.earth, quake.sources, quake.stations);
  whole.advance(60);
  whole.observe();
  const Trace expected = whole.take_seismograms().values;
  CHECK(std::count(expected.end() - 9, expected.end(), 0.0) == 0);

  const TemporaryFolder folder;
  Trace pieces;
  for (const Index steps : {13, 14, 60}) {
    Seismic<std::conditional_t<detail::is_cpu<Fastest>, Oracle, Fastest>> leg(
        {}, quake.parameters, quake.earth, quake.sources, quake.stations);
    const Report report =
        run(leg, {.steps = steps, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK((report.state_hash == state_hash(whole)) == (steps == 60));
    for (const double value : leg.take_seismograms().values) pieces.push_back(value);
  }
  CHECK(pieces == expected);

  const Listener listener;
  whole.advance(3);
  whole.observe();
  CHECK(events.allocations + events.global_fences == 0);
}

TEST_CASE("what cannot be run is refused, and a sharp source is warned of", "[seismic]") {
  const Sources source = one({{100, 400, 500}, {1e15}}, 0.25);
  const auto validate = [&](const SeismicParameters& parameters,
                            const Earth& earth = Earth::uniform(granite),
                            const std::vector<Vector3>& stations = {}) {
    return Seismic<Fastest>::validate({}, parameters, earth, source, stations);
  };
  CHECK(validate({.dt = 0.0082}).note.empty());
  CHECK_ERROR(InputError, "dt is 0.0083, which is unstable", validate({.dt = 0.0083}));
  CHECK(validate({.spacing = 500}).note.find("can carry 1.39 Hz") != std::string::npos);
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

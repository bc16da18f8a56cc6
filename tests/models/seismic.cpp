// Seismic waves against exact solutions.
#include "../support/lamb.hpp"
#include "../support/reference_data.hpp"
#include "../support/seismograms.hpp"

#include <filesystem>
#include <fstream>

using namespace ergodyn;

namespace {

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

/// The radial reference has one spurious harmonic, of three cycles in its record. This takes it
/// away, as fitted where nothing has arrived yet or is left.
void remove_spurious_wave(std::vector<float>& record) {
  const auto wave = [](std::size_t n) {
    return std::polar(1.0, 2 * math::pi * 3 * static_cast<double>(n) / 2048);
  };
  std::complex<double> along = 0;
  std::complex<double> skew = 0;
  double count = 0;
  for (std::size_t n = 25; n < 2048;
       n = n == 187 ? 1625 : n + 1, ++count) {  // 0.2 to 1.5 s, and from 13 s
    along += 2.0 * record[n] * wave(n);
    skew += wave(2 * n);
  }
  const std::complex<double> size =
      (count * along - skew * std::conj(along)) / (count * count - std::norm(skew));
  for (std::size_t n = 0; n < 2048; ++n)
    record[n] -= static_cast<float>((std::conj(size) * wave(n)).real());
}

/// One of the semi-analytic seismograms of LOH.1, convolved with the Gaussian.
Trace loh1(const std::string& name, double scale, double sigma, const Seismograms& like) {
  std::ifstream file(reference_file("loh1/LOH1-ProseFK-V-" + name + ".npy"), std::ios::binary);
  std::vector<float> step(2048);
  REQUIRE(file.seekg(80).read(reinterpret_cast<char*>(step.data()), 4 * std::ssize(step)).good());
  if (name == "Radial") remove_spurious_wave(step);
  return sampled(like, [&](Index k) {
    double sum = 0;
    for (std::size_t n = 0; n < step.size(); ++n)
      sum += step[n] * gaussian(like.time(k) - 0.008 * static_cast<double>(n), sigma);
    return 0.008 * scale * sum;
  });
}

void check_loh1(SeismicParameters parameters, double sigma, double tolerance) {
  // Skip before any work or check.
  for (const char* name : {"Radial", "Transverse", "Vertical"})
    reference_file(concat("loh1/LOH1-ProseFK-V-", name, ".npy"));
  parameters.origin = {-500, -500, 0};
  parameters.size = {7000, 9000, 3500};
  parameters.absorber = Absorber::cpml;
  const Seismograms found =
      simulate(parameters, Earth::layered({{0, {4000, 2000, 2600}}, {1000, granite}}),
               gaussian_source({{0, 0, 2000}, {0, 0, 0, 1e18, 0, 0}}, sigma), {{6000, 8000, 0}}, 9);
  for (const auto& [name, along] : {std::pair{"Radial", Vector3{0.6, 0.8, 0}},
                                    {"Transverse", {-0.8, 0.6, 0}},
                                    {"Vertical", {0, 0, -1}}}) {
    CHECK(misfit(trace_of(found, 0, along), loh1(name, 1e5, sigma, found)) < tolerance);
  }
}

}  // namespace

TEST_CASE(
    "a whole space converges to Stokes's solution, at fourth order in space and second in time",
    "[seismic][long][slow]") {
  const PointSource source{
      {110, 137, 68}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}, {2e12, -1e12, 3e12}};
  const std::vector<Vector3> stations{{931, 794, 777}, {77, 850, 811}};
  const auto found = [&](double h, double dt) {
    return simulate<double>({.origin = {-250, -250, -250},
                             .size = {1440, 1440, 1344},
                             .spacing = h,
                             .vertical_spacing = 0.8 * h,
                             .free_surface = false,
                             .absorber = Absorber::cpml,
                             .dt = dt},
                            Earth::uniform(granite), gaussian_source(source, 0.07), stations, 1.2);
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

TEST_CASE("Lamb's problem", "[seismic][long]") {
  const double sigma = 0.08;
  const Seismograms found =
      simulate({.origin = {-200, -200, 0},
                .size = {1200, 1000, 600},
                .spacing = 20,
                .absorber = Absorber::cpml},
               Earth::uniform(poisson_solid),
               gaussian_source({.at = {3, 7, 0}, .force = {0, 0, 1e9}}, sigma), {{803, 607, 0}}, 2);
  CHECK(misfit(trace_of(found, 0, {0, 0, 1}), lamb_velocity(found, sigma)) < 0.02);
}

TEST_CASE("LOH.1", "[.loh1][long]") { check_loh1({.absorber_cells = 8}, 0.25, 0.1); }

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("LOH.1 with a sharp source", "[.loh1][large]") {
  check_loh1({.spacing = 15.625, .absorber_cells = 20}, 0.06, 0.05);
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
          "[seismic][long][slow]") {
  // By the correspondence principle, each frequency is Stokes's with complex speeds. On the axis of
  // a force and across it, those are nearly plane P and S waves.
  const double qs = GENERATE(15, 40);  // with all mechanisms, and coarse-grained
  const auto recorded = [](const Rock& rock) {
    return simulate({.origin = {-200, -140, -140},
                     .size = {2200, 400, 400},
                     .spacing = 40,
                     .free_surface = false,
                     .absorber = Absorber::cpml,
                     .dt = 0.003,
                     .attenuation = {8, 2},
                     .limit_band = false},
                    Earth::uniform(rock),
                    gaussian_source({.at = {0, 60, 60}, .force = {1e12, 1e12, 0}}, 0.04),
                    {{1800, 60, 60}}, 5);
  };
  using Complex = std::complex<double>;
  struct Stokes {
    Complex motion;
    double decay;  // what the two waves have lost, to first order
  };
  const auto stokes = [](const Rock& rock, double f, int axis) {
    Stokes sum{};
    for (const bool p : {true, false}) {
      const double gamma =
          std::atan(1 / (p ? rock.qp : rock.qs)) / math::pi;  // Kjartansson's constant Q
      const Complex kr = 1800 * 2 * math::pi * f / (p ? rock.vp : rock.vs) *
                         std::pow(f / 2, -gamma) * Complex(1, -std::tan(math::pi * gamma / 2));
      const Complex near = (axis == 0 ? -2.0 : 1.0) * (p ? 1 : -1) * (1.0 + Complex(0, 1) * kr);
      const Complex wave =
          (near + (p == (axis == 0) ? kr * kr : 0)) * std::exp(Complex(0, -1) * kr);
      sum.motion += wave;
      sum.decay += std::abs(kr.imag() * wave);
    }
    return sum;
  };
  // The grid's own error is as large as 3% of a weak decay, so an elastic run divides it out.
  const Rock lossy{3000, 1500, 2000, 2 * qs, qs};
  const Rock elastic{3000, 1500, 2000};
  const Seismograms with_q = recorded(lossy);
  const Seismograms without_q = recorded(elastic);
  for (const double f : {1.0, 2.0, 3.0, 4.0}) {
    for (int axis = 0; axis < 2; ++axis) {
      INFO(f << " Hz along " << axis);
      const Stokes exact = stokes(lossy, f, axis);
      const Complex ours = spectrum(with_q, 0, axis, f) / spectrum(without_q, 0, axis, f) *
                           stokes(elastic, f, axis).motion;
      CHECK(std::abs(std::abs(ours) - std::abs(exact.motion)) < 0.03 * exact.decay);
      if (f == 2) CHECK(std::abs(std::arg(ours / exact.motion)) < 0.01);
    }
  }
}

TEST_CASE("coarse-grained memory variables change LOH.3 by under 2%", "[seismic][long][slow]") {
  const auto recorded = [](bool coarse_grained) {
    return simulate(
        {.origin = {-500, -500, 0},
         .size = {7000, 9000, 3500},
         .absorber = Absorber::cpml,
         .attenuation = {5, 2.5, coarse_grained}},
        Earth::layered({{0, {4000, 2000, 2600, 120, 40}}, {1000, {6000, 3464, 2700, 155.9, 69.3}}}),
        gaussian_source({{0, 0, 2000}, {0, 0, 0, 1e18, 0, 0}}, 0.25),
        {{3000, 4000, 0}, {6000, 8000, 0}}, 9);
  };
  const Seismograms coarse = recorded(true);
  const Seismograms full = recorded(false);
  for (Index station = 0; station < 2; ++station) {
    for (const Vector3& along : {Vector3{0.6, 0.8, 0}, {-0.8, 0.6, 0}, {0, 0, 1}}) {
      const double change =
          misfit(trace_of(coarse, station, along), trace_of(full, station, along));
      CHECK(change > 0);
      CHECK(change < 0.02);
    }
  }
}

TEST_CASE("absorbers reflect under 1%: a sponge, of waves that are shorter than it is thick",
          "[seismic][long][slow]") {
  const Sources source =
      gaussian_source({{500, 500, 400}, {3e15, -1e15, 2e15, 1e15, -2e15, 4e15}}, 0.02);
  const auto recorded = [&](SeismicParameters parameters, std::optional<double> from) {
    parameters.spacing = 50;
    parameters.limit_band = false;
    parameters.sampling.high_pass = from;
    return simulate(parameters, Earth::uniform(granite), source,
                    {{900, 500, 0}, {100, 850, 700}, {500, 400, 900}}, 0.95)
        .values;
  };
  // From its ends, nothing has come back yet.
  const SeismicParameters large{
      .origin = {-2500, -2500, 0}, .size = {6000, 6000, 3500}, .absorber_cells = 0};
  CHECK(misfit(recorded({.size = {1000, 1000, 1000}, .absorber = Absorber::cpml}, {}),
               recorded(large, {})) < 0.01);
  CHECK(misfit(recorded({.size = {1000, 1000, 1000}, .absorber = Absorber::sponge}, 7),
               recorded(large, 7)) < 0.01);
}

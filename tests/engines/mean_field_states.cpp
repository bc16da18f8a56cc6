// Tests MeanField::energy_profiles and MeanField::unsteadiness on states whose answers are known,
// and compares the runs of a MeanFieldSurvey with the model run alone.
#include <ergodyn/hmf_study.hpp>

#include "../support/states.hpp"

using namespace ergodyn;

namespace {

/// HMF with a second mode of zero coupling, which makes the engine use its code for any potential.
struct HmfWithTwoModes {
  static constexpr int modes = 2;
  KOKKOS_FUNCTION static double coupling(int k) { return k == 1 ? 1 : 0; }
};

std::vector<BagScan> small_scans() {
  return {{.energies = {0.3, 0.7},
           .magnetizations = {0.2, 0.9},
           .particles = {300, 64},
           .seeds = 2,
           .time = 50,
           .windows = {{10, 20, 0.5}},
           .snapshots = {7.9},
           .bins = {4, 6, 5}},
          {.energies = {0.6},
           .magnetizations = {0},
           .particles = {128},
           .seeds = 8,
           .time = 1e5,
           .stage = [](const WaterBag& bag, Index /*particles*/) {
             return Stage{1, 3, hmf_equilibrium(bag.energy).magnetization};
           }}};
}

std::vector<std::vector<double>> numbers_of(std::vector<BagScanResult> results) {
  return {detail::mean_field::pack(results[0].runs), detail::mean_field::pack(results[1].runs)};
}

}  // namespace

TEST_CASE("a Boltzmann distribution has the moments n! Tⁿ, and is stationary", "[engines][long]") {
  constexpr Index particles = 100000;
  for (const double energy : {0.3, 0.69, 1.0}) {
    CAPTURE(energy);
    const Hmf<Fastest> model(Fastest{}, {.particles = particles, .replicas = 24}, Thermal{energy});
    const double temperature = hmf_equilibrium(energy).temperature;
    const std::vector<EnergyProfile> profiles = model.energy_profiles();
    // Higher moments depend on the few particles of the tail. The next test covers them.
    for (std::size_t n = 1; n <= 3; ++n) {
      std::vector<Estimate> each;
      each.reserve(profiles.size());
      for (const EnergyProfile& profile : profiles) each.push_back({profile.moments[n], 0});
      const Estimate moment = combine(each);
      const auto order = static_cast<double>(n);
      const double exact = std::tgamma(order + 1) * std::pow(temperature, order);
      CHECK(std::abs(moment.value - exact) < 4 * moment.error);
      CHECK(moment.error < 0.01 * exact);
    }
    const EnergyProfile& first = profiles[0];
    CHECK(std::abs(first.bottom + model.magnetization()) < 1e-15);
    const double width = (first.top - first.bottom) / 64;
    CHECK(std::abs(std::log(first.area_density[2] / first.area_density[12]) * temperature /
                       (10 * width) -
                   1) < 0.05);
    for (const double unsteadiness : model.unsteadiness())
      CHECK(unsteadiness < 3 / std::sqrt(particles));
  }
}

TEST_CASE("steps and cut-off exponentials have their moments, wherever they point and move",
          "[engines]") {
  // f = exp(−decay u) for u = (h + M)/height below 1. `reach` is the height over 2M; 0 is uniform.
  for (const auto& shape : {Array<double, 2>{0.6, 0}, {1.5, 0}, {0, 0}, {2, 3}}) {
    const double reach = shape[0];
    const double decay = shape[1];
    CAPTURE(reach, decay);
    const auto integral = [&](const auto& g) {
      double total = 0;
      for (int i = 0; i < 10000; ++i)
        total += std::exp(-decay * (i + 0.5) / 1e4) * g((i + 0.5) / 1e4);
      return total;
    };
    const auto stacked = [&](double Pendulum::Orbit::*part) {
      const auto inside = [&](double u) { return Pendulum{1}.at_height(2 * reach * u).*part; };
      return decay * integral(inside) / 1e4 + std::exp(-decay) * inside(1);
    };
    const double m =
        reach > 0 ? stacked(&Pendulum::Orbit::cosine) / stacked(&Pendulum::Orbit::action) : 0;
    const double height = reach > 0 ? 2 * m * reach : 3;
    constexpr int points = 2178309;  // of a lattice in q, p and f
    Particles step;
    for (int i = 0; i < points; ++i) {
      const double q = 2 * math::pi * (i + 0.5) / points;
      const double p = std::sqrt(2 * height) * (2 * std::fmod(i * std::numbers::phi, 1.0) - 1);
      const double u = (p * p / 2 + m * (1 - std::cos(q))) / height;
      if (u > 1 || std::fmod(i * std::numbers::sqrt2, 1.0) > std::exp(-decay * u)) continue;
      step.q.push_back(q + 2);
      step.p.push_back(p - 0.7);
    }
    const Hmf<Fastest> model(Fastest{}, {.particles = step.size()}, step);
    const MeanField<Fastest, HmfWithTwoModes> general(Fastest{}, {.particles = step.size()}, step);
    for (const EnergyProfile& profile :
         {model.energy_profiles(8)[0], general.energy_profiles(8)[0]}) {
      for (std::size_t n = 0; n <= 10; ++n) {
        const auto order = static_cast<double>(n);
        const double exact = decay == 0 ? 1 / (order + 1) : integral([&](double u) {
                                                              return std::pow(u, order);
                                                            }) / integral([](double) { return 1; });
        CHECK(std::abs(profile.moments[n] / std::pow(height, order) / exact - 1) < 2e-3);
      }
      for (const double f : profile.area_density)
        CHECK((decay > 0 || std::abs(f * Pendulum{m}.action(height - m) - 1) < 5e-3));
    }
    CHECK(general.unsteadiness()[0] < 1e-3);
  }
}

TEST_CASE("a fresh bag is unsteady, and particles at rest have no moments", "[engines]") {
  const Hmf<Fastest> bag(Fastest{}, {.particles = 10000}, WaterBag{0.7, 0.5});
  CHECK(bag.unsteadiness()[0] > 0.1);
  const Hmf<Fastest> still(Fastest{}, {.particles = 10}, WaterBag{0, 1});
  CHECK(still.unsteadiness()[0] == 0);
  CHECK(still.energy_profiles()[0].moments[2] == 0);
}

TEST_CASE("a survey's runs are those of the model alone, however they are batched",
          "[engines][long]") {
  HmfSurvey<Fastest> whole(Fastest{}, {.seed = 5}, small_scans());
  CHECK(whole.scans().size() == small_scans().size());
  CHECK(HmfSurvey<Fastest>::validate(Fastest{}, {}, small_scans()).bytes == whole.describe().bytes);
  whole.advance(whole.steps());
  const BagScanResult& grid = whole.results()[0];
  CHECK(grid.skipped == 1);
  REQUIRE(grid.runs.size() == 12);

  const BagRun& run = grid.runs[3];
  Hmf<Fastest> alone(Fastest{}, {.particles = 300, .seed = 5, .replicas = 2}, WaterBag{0.7, 0.2});
  CHECK(run.trace[0] == alone.magnetization(1));
  alone.advance(79);
  const std::vector<Index> counts = alone.phase_space_histogram({4, 6, 5}, 1);
  for (std::size_t i = 0; i < counts.size(); ++i)
    CHECK(std::abs(run.snapshots[0][i] * 300 * (20 * math::pi / 24) -
                   static_cast<double>(counts[i])) < 1e-12);
  alone.advance(121);
  CHECK(run.windows[0].y.size() == 21);
  CHECK(run.windows[0].y.back() == alone.measure()[1].moments[0].imag());
  alone.advance(300);
  CHECK(run.magnetization == alone.magnetization(1));
  CHECK(run.profile.moments == alone.energy_profiles()[1].moments);
  CHECK(run.trace.size() == grid.times.size());

  // The second scan stops once its lifetime is known.
  const BagScanResult& stages = whole.results()[1];
  const Estimate time = lifetime(stages.runs[0].stage, stages.times, stages.runs);
  CHECK(time.error < 0.5 * time.value);
  CHECK(stages.runs[0].time < 3 * time.value);
  CHECK(whole.ended_at().value() < whole.steps() / 10);

  HmfSurvey<Fastest> pieces(Fastest{}, {.seed = 5, .batch_particles = 200}, small_scans());
  while (!pieces.ended_at()) pieces.advance(1);
  CHECK(numbers_of(pieces.results()) == numbers_of(whole.results()));
}

TEST_CASE("a survey takes a user's interaction, and refuses what it cannot run", "[engines]") {
  BagScan scan{.energies = {0.6}, .magnetizations = {0.5}, .particles = {500}, .time = 5};
  MeanFieldSurvey<Fastest, HmfWithTwoModes> general(Fastest{}, {}, {scan});
  HmfSurvey<Fastest> hmf(Fastest{}, {}, {scan});
  general.advance(general.steps());
  hmf.advance(hmf.steps());
  CHECK(std::abs(general.results()[0].runs[0].profile.moments[2] /
                     hmf.results()[0].runs[0].profile.moments[2] -
                 1) < 2e-3);

  const auto with = [&](const auto& change) {
    BagScan changed = scan;
    change(changed);
    const HmfSurvey<Fastest> survey(Fastest{}, {}, {changed});
  };
  CHECK_ERROR(InputError, "no water bag", with([](BagScan& s) { s.energies = {0.1, 0.2}; }));
  CHECK_ERROR(InputError, "0.6 twice", with([](BagScan& s) { s.energies = {0.6, 0.6}; }));
  CHECK_ERROR(InputError, "must be finite", with([](BagScan& s) { s.energies = {0.6, unknown}; }));
  CHECK_ERROR(InputError, "m0 is 1.5", with([](BagScan& s) { s.magnetizations = {1.5}; }));
  CHECK_ERROR(InputError, "snapshot's time", with([](BagScan& s) { s.snapshots = {6}; }));
  CHECK_ERROR(InputError, "a step apart", with([](BagScan& s) { s.windows = {{1, 2, 0.01}}; }));
  CHECK_ERROR(InputError, "memory", with([](BagScan& s) { s.particles = {Index{1} << 40}; }));
  HmfSurvey<Fastest> coarse(Fastest{}, {.dt = 5}, {scan});
  CHECK_ERROR(UnstableRun, "e = 0.6, M0 = 0.5", coarse.advance(1));
}

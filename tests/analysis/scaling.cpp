// Reweighting and finite-size scaling, against systems whose answers are known in closed form.
#include <ergodyn/analysis/scaling.hpp>

#include "../support/catch.hpp"

#include <random>

namespace {

using namespace ergodyn;

/// 50 oscillators have a continuous energy, with ⟨E²⟩ = 50 × 51 T². Each sample is repeated.
EnergyHistogram oscillators(double temperature, std::size_t samples, std::size_t repeats,
                            std::mt19937_64& random) {
  std::gamma_distribution<double> draw(50, temperature);
  std::vector<double> energy;
  std::vector<double> squares;
  for (std::size_t i = 0; i < samples; ++i) {
    energy.insert(energy.end(), repeats, draw(random));
    squares.insert(squares.end(), repeats, energy.back() * energy.back());
  }
  return {temperature, energy, {squares}};
}

/// Noisy cumulants with Tc = 2 and ν = 0.8, and corrections in a power that the fit does not have.
std::vector<BinderCurve> drifting_curves(const std::vector<double>& sizes, double lowest,
                                         double noise, std::mt19937_64& random) {
  std::normal_distribution<double> draw(0, noise);
  std::vector<BinderCurve> curves;
  for (const double size : sizes) {
    curves.push_back({size});
    for (int i = 0; i <= 20; ++i) {
      const double temperature = lowest + 0.02 * i;
      const double x = (1 - temperature / 2) * std::pow(size, 1 / 0.8);
      const double gap = (2.0 / 3) / (1 + 3 * std::exp(x + 0.8 * std::pow(size, -0.8)));
      curves.back().runs.push_back(
          {temperature, {2.0 / 3 - gap * (1 + draw(random)), gap * noise, 0.5, true}});
    }
  }
  return curves;
}

/// Independent samples of the total energy and of m, for n Ising spins that all interact. With
/// L = √n, they have Tc = 1 and ν = 1.
std::pair<std::vector<double>, std::vector<double>> mean_field_series(double size,
                                                                      double temperature,
                                                                      std::mt19937_64& random) {
  const double n = size * size;
  const auto energy_at = [&](double up) { return -std::pow(2 * up - n, 2) / (2 * n); };
  std::vector<double> weights;
  for (int up = 0; up <= n; ++up)
    weights.push_back(std::exp(2 * std::lgamma(n / 2 + 1) - std::lgamma(up + 1) -
                               std::lgamma(n - up + 1) - energy_at(up) / temperature));
  std::discrete_distribution<int> draw(weights.begin(), weights.end());
  std::pair<std::vector<double>, std::vector<double>> series;
  for (int i = 0; i < 20000; ++i) {
    const int up = draw(random);
    series.first.push_back(energy_at(up));
    series.second.push_back(2 * up / n - 1);
  }
  return series;
}

}  // namespace

TEST_CASE("reweighted means and slopes deviate by their errors", "[analysis]") {
  std::mt19937_64 random(1);
  constexpr int trials = 60;
  constexpr double t = 1.2;
  double squares[2] = {};
  for (int trial = 0; trial < trials; ++trial) {
    const MultiHistogram all({oscillators(1, 1000, 3, random), oscillators(1.4, 3000, 2, random)});
    const Estimate mean = all.estimate(t, [](const auto& m, const auto&) { return m[0]; });
    const Estimate slope = all.estimate(t, [](const auto&, const auto& s) { return s[0]; });
    CHECK(mean.reliable);
    squares[0] += std::pow((mean.value - 2550 * t * t) / mean.error, 2) / trials;
    squares[1] += std::pow((slope.value + 5100 * t * t * t) / slope.error, 2) / trials;
  }
  // The mean of 60 squared deviations is 1 ± 0.18, so these limits are about 3 errors below and 4
  // above.
  for (const double mean_square : squares) CHECK((mean_square > 0.45 && mean_square < 1.7));
}

TEST_CASE("reweighting knows where its histograms end", "[analysis]") {
  std::mt19937_64 random(2);
  const MultiHistogram all({oscillators(1, 2000, 1, random), oscillators(9, 2000, 1, random)});
  CHECK(std::abs(all.effective_samples(1) - 2000) < 1);
  CHECK(all.shares(9)[1] > 0.999);
  CHECK_FALSE(all.estimate(3, [](const auto& m, const auto&) { return m[0]; }).reliable);
  CHECK_THROWS_AS(oscillators(1, 31, 1, random), InputError);
  CHECK_THROWS_AS(MultiHistogram({oscillators(1, 40, 1, random), oscillators(3, 40, 1, random),
                                  oscillators(2, 40, 1, random)}),
                  InputError);
}

TEST_CASE("the errors of a critical point cover the drift of the crossings", "[analysis]") {
  std::mt19937_64 random(3);
  for (const std::vector<double>& sizes : {std::vector<double>{6, 12}, {8, 16, 32}}) {
    const CriticalPoint found = critical_point(drifting_curves(sizes, 1.8, 1e-3, random));
    CHECK((found.temperature.reliable && found.nu.reliable && found.sizes == sizes));
    CHECK(std::abs(found.temperature.value - 2) < 3 * found.temperature.error);
    CHECK(std::abs(found.nu.value - 0.8) < 3 * found.nu.error);
    CHECK(found.temperature.error < (sizes.size() == 2 ? 0.02 : 0.002));
    CHECK(found.nu.error < 0.06);
  }
  // Without that allowance, the crossing of two small sizes is many errors off.
  const Estimate plain =
      critical_point(drifting_curves({6, 12}, 1.8, 1e-3, random), {1e-3, 1e-3}).temperature;
  CHECK(std::abs(plain.value - 2) > 10 * plain.error);
}

TEST_CASE("the series of a mean-field magnet give its critical point", "[analysis]") {
  std::mt19937_64 random(5);
  const auto simulate = [&](double size, double t) { return mean_field_series(size, t, random); };
  std::vector<BinderCurve> curves;
  for (const double size : {8, 16, 32}) {
    curves.push_back({size});
    for (const double temperature : {0.85, 0.95, 1.05, 1.15}) {
      const auto [energy, order] = simulate(size, temperature);
      curves.back().runs.push_back(BinderRun::from_series(temperature, energy, order));
    }
  }
  const CriticalPoint found = critical_point(curves);
  CAPTURE(found.temperature.value, found.nu.value, found.nu.error, found.reason);
  CHECK((found.temperature.reliable && found.temperature.error < 0.01));
  CHECK((found.nu.reliable && found.nu.error < 0.1));
  CHECK(std::abs(found.temperature.value - 1) < 3 * found.temperature.error);
  CHECK(std::abs(found.nu.value - 1) < 3 * found.nu.error);
}

TEST_CASE("there is no critical point without a crossing", "[analysis]") {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 20; ++trial) {
    for (const auto& [lowest, advice] : {std::pair{1.4, "add higher"}, {2.15, "add lower"}}) {
      const CriticalPoint found = critical_point(drifting_curves({8, 16}, lowest, 0.01, random));
      CHECK((std::isnan(found.temperature.value) && std::isnan(found.nu.value)));
      CHECK(found.reason.find(advice) != std::string::npos);
    }
  }
  CHECK(std::isnan(critical_point(drifting_curves({8}, 1.8, 0.01, random)).temperature.value));
  CHECK_THROWS_AS(critical_point(drifting_curves({8, 8}, 1.8, 0.01, random)), InputError);
}

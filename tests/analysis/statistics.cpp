// Error bars of means and of the jackknife, on series whose autocorrelation is known.
#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/policies/random.hpp>

#include "../support/catch.hpp"

using namespace ergodyn;

namespace {

/// Unit variance, mean zero, and an integrated autocorrelation time of (1 + ρ)/(2 (1 − ρ)).
std::vector<double> autoregressive(double rho, std::size_t length, std::uint64_t seed) {
  Draws<> draws(random_key(seed), 0);
  std::vector<double> x(length, draws.normal());
  for (std::size_t i = 1; i < length; ++i)
    x[i] = rho * x[i - 1] + std::sqrt(1 - rho * rho) * draws.normal();
  return x;
}

/// Within four standard errors of 68.3%.
void check_coverage(int covered, int trials) {
  CHECK(std::abs(covered - 0.683 * trials) < 4 * std::sqrt(0.683 * 0.317 * trials));
}

}  // namespace

TEST_CASE("error bars cover the mean at the right rate, and give the autocorrelation time",
          "[analysis]") {
  for (const double rho : {0.0, 0.9}) {
    constexpr int trials = 400;
    int covered = 0;
    double time = 0;
    for (std::uint64_t seed = 0; seed < trials; ++seed) {
      const Estimate estimate = mean_with_error(autoregressive(rho, 5000, seed));
      covered += std::abs(estimate.value) < estimate.error ? 1 : 0;
      time += estimate.autocorrelation_time / trials;
    }
    CAPTURE(rho);
    check_coverage(covered, trials);
    CHECK(std::abs(time / ((1 + rho) / (2 * (1 - rho))) - 1) < 0.1);
  }
}

TEST_CASE("a series that is too short, or still drifting, is flagged", "[analysis]") {
  CHECK(mean_with_error(autoregressive(0.5, 3000, 1)).reliable);
  CHECK_FALSE(mean_with_error(autoregressive(0.99, 500, 1)).reliable);
  CHECK_FALSE(mean_with_error(autoregressive(0, 20, 1)).reliable);
  std::vector<double> ramp(100000);
  std::iota(ramp.begin(), ramp.end(), 0.0);
  CHECK_FALSE(mean_with_error(ramp).reliable);
  CHECK(std::isnan(mean_with_error({}).value));
  CHECK(std::isnan(mean_with_error(std::vector{1.0}).error));
  CHECK(mean_with_error(std::vector(200, 3.0)).error == 0);
}

TEST_CASE("an oscillation does not hide slow wandering", "[analysis]") {
  std::vector<double> x = autoregressive(0.98, 1000, 2);
  const double alone = mean_with_error(x).error;
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += 5 * std::sin(1.3 * static_cast<double>(i));
  CHECK(mean_with_error(x).error > alone / 2);
}

TEST_CASE("a running mean goes on after being packed, in bounded memory", "[analysis]") {
  const std::vector<double> x = autoregressive(0.5, 30001, 3);
  RunningMean mean;
  for (std::size_t i = 0; i < x.size(); ++i) {
    mean.add(x[i]);
    if (i % 997 != 0) continue;
    std::vector<double> packed;
    mean.pack(packed);
    REQUIRE(packed.size() < RunningMean::max_bins + 8);
    mean = RunningMean::unpack(packed);
  }
  CHECK(mean.estimate().value == mean_with_error(x).value);
  CHECK(mean.estimate().error == mean_with_error(x).error);
}

TEST_CASE("the jackknife gives the textbook mean and variance, and covers", "[analysis]") {
  const auto variance = [](const std::vector<double>& m) { return m[1] - m[0] * m[0]; };
  const std::vector<double> x{1, 2, 4, 9};
  const Estimate mean = jackknife(
      {x}, [](const std::vector<double>& m) { return m[0]; }, 4);
  CHECK(std::abs(mean.error - std::sqrt(38.0 / 12)) < 1e-14);
  CHECK(std::abs(jackknife({x, {1, 4, 16, 81}}, variance, 4).value - 38.0 / 3) < 1e-13);
  CHECK_FALSE(mean.reliable);
  CHECK_ERROR(InputError, "4 samples and another 2", jackknife({x, {1, 2}}, variance, 2));

  int covered = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const std::vector<double> y = autoregressive(0.7, 3200, seed);
    std::vector<double> squares = y;
    for (double& square : squares) square *= square;
    const Estimate estimate = jackknife({y, squares}, variance);
    covered += std::abs(estimate.value - 1) < estimate.error ? 1 : 0;
  }
  check_coverage(covered, 400);
}

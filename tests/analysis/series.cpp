// Fits, spectra, lifetimes, roots and log time, on series whose answers are known.
#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/analysis/fit.hpp>
#include <ergodyn/analysis/lifetime.hpp>
#include <ergodyn/analysis/log_time.hpp>
#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/analysis/spectrum.hpp>

#include <random>

#include "../support/catch.hpp"

using namespace ergodyn;
using Numbers = std::vector<double>;

TEST_CASE("a fingerprint sees a change, but not one in the last bits", "[analysis]") {
  Numbers places(1000);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = std::sin(static_cast<double>(i));
  const auto after = [&](const auto& change) {
    Numbers changed = places;
    change(changed);
    detail::Fingerprint all;
    all.add("moment", {1e20});
    all.add("place", changed);
    return all.text();
  };
  const std::string same = after([](Numbers& /*all*/) {});
  CHECK(after([](Numbers& all) {
          for (double& one : all) one = std::nextafter(one, -2.0);
        }) == same);
  CHECK(after([](Numbers& all) { all[7] += 1e-5; }) != same);
  CHECK(after([](Numbers& all) { all[7] = -all[7]; }) != same);
  CHECK(after([](Numbers& all) { std::swap(all[7], all[8]); }) != same);
}

TEST_CASE("fits recover exponents, with errors that match their scatter", "[analysis]") {
  const Numbers sizes{128, 256, 512, 1024, 2048, 4096};
  const Numbers energies{0.6, 0.62, 0.64, 0.66, 0.68, 0.7};
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  constexpr int trials = 2000;
  double pulls[2] = {};
  double variances[2] = {};  // found, and claimed
  for (int trial = 0; trial < trials; ++trial) {
    Numbers power;
    Numbers errors;
    Numbers growth;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const double noise = 0.01 * static_cast<double>(i + 1);
      power.push_back(3 * std::pow(sizes[i], 1.7) * std::exp(noise * normal(engine)));
      errors.push_back(noise * power.back());
      growth.push_back(std::exp(43 * energies[i] - 15 + 0.05 * normal(engine)));
    }
    const FittedLaw law = fit_power_law(sizes, power, errors);
    const double pull = (law.exponent.value - 1.7) / law.exponent.error * std::max(law.misfit, 1.0);
    pulls[0] += pull / trials;
    pulls[1] += pull * pull / trials;
    const Estimate rate = fit_exponential(energies, growth).exponent;
    variances[0] += (rate.value - 43) * (rate.value - 43);
    variances[1] += rate.error * rate.error;
  }
  CHECK(std::abs(pulls[0]) < 4 / std::sqrt(trials));
  CHECK(std::abs(pulls[1] - 1) < 4 * std::sqrt(2.0 / trials));
  CHECK(std::abs(variances[0] / variances[1] - 1) < 4 * std::sqrt(2.5 / trials));

  const FittedLaw exact = fit_power_law({1, 4, 9}, {5, 40, 135});
  CHECK(std::abs(exact.exponent.value - 1.5) < 1e-14);
  CHECK(std::abs(exact.log_factor.value - std::log(5)) < 1e-14);
  CHECK(std::isnan(fit_power_law({1, 4}, {5, 40}).exponent.error));
  CHECK(std::isnan(fit_power_law({4, 4, 4}, {5, 6, 7}).exponent.value));
  CHECK_ERROR(InputError, "y of point 2", fit_power_law({1, 2, 3}, {1, 0, 3}));
  CHECK_ERROR(InputError, "3 points, 2 values", fit_exponential({1, 2, 3}, {1, 2}));
  CHECK_ERROR(InputError, "a point for each", fit_exponential({1}, {1}));
}

TEST_CASE("a spectrum tells two close frequencies apart", "[analysis]") {
  std::mt19937_64 engine(2);
  std::uniform_real_distribution<double> uniform;
  for (int trial = 0; trial < 20; ++trial) {
    const double low = 0.05 + 0.5 * uniform(engine);
    const double high = low + 0.004 + 0.01 * uniform(engine);
    const double phase = 6 * uniform(engine);
    Numbers series;
    for (int i = 0; i <= 2000; ++i) {
      const double turn = 2 * std::numbers::pi * 0.5 * i;
      series.push_back(7 + 0.6 * std::cos(low * turn + phase) + std::sin(high * turn));
    }
    const std::vector<Spectrum::Peak> peaks = Spectrum(series, 0.5).peaks(2);
    CHECK(std::abs(peaks[0].frequency - high) < 5e-5);
    CHECK(std::abs(peaks[1].frequency - low) < 5e-5);
    CHECK(std::abs(peaks[0].amplitude - 1) < 0.01);
    CHECK(std::abs(peaks[1].amplitude - 0.6) < 0.01);
  }
  CHECK(Spectrum(Numbers(9, 2.0), 1).peaks(3).empty());
  CHECK_ERROR(InputError, "needs 4 samples", Spectrum(Numbers(3), 1));
  CHECK_ERROR(InputError, "not finite", Spectrum(Numbers(8, unknown), 1));
}

TEST_CASE("a stage ends halfway to its next level, and not at a spike", "[analysis]") {
  Numbers times;
  for (int i = 0; i <= 120; ++i) times.push_back(std::pow(10.0, i / 20.0));
  const auto step_at = [&](double time, double before, double after) {
    Numbers values;
    for (const double t : times)
      values.push_back(std::lerp(before, after, 1 / (1 + std::pow(time / t, 4))));
    return values;
  };
  Numbers rising = step_at(3000, 0.02, 0.3);
  rising[50] = 0.3;
  CHECK(std::abs(end_of({10, 30, 0.3}, times, rising) / 3000 - 1) < 1e-3);
  CHECK(std::abs(end_of({10, 30, 0}, times, step_at(777, 0.1, 0)) / 777 - 1) < 1e-3);
  rising.resize(72);  // past the crossing, but not the hold
  CHECK(std::isnan(end_of({10, 30, 0.3}, times, rising)));
  CHECK_ERROR(InputError, "no value lies", end_of({10.1, 10.2, 0.3}, times, rising));

  std::mt19937_64 engine(3);
  std::normal_distribution<double> normal;
  double found = 0;
  double claimed = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<Numbers> runs(16);
    for (Numbers& run : runs) run = step_at(3000 * std::exp(0.2 * normal(engine)), 0, 1);
    const Estimate time = lifetime({10, 30, 1}, times, runs);
    REQUIRE(time.reliable);
    found += (time.value - 3000) * (time.value - 3000);
    claimed += time.error * time.error;
  }
  CHECK(std::abs(found / claimed - 1) < 4 * std::sqrt((2 + 2.0 / 7) / 400));
}

TEST_CASE("log time visits the first step of every bin", "[analysis]") {
  for (const Index per_decade : {1, 7, 320}) {
    const LogTime bins{per_decade};
    Index next = 1;
    for (Index step = 1; step <= 20000; ++step) {
      REQUIRE((bins.bin_of(step) > bins.bin_of(step - 1)) == (step == next));
      if (step == next) next = bins.next_after(step);
    }
    CHECK(bins.bin_of(100000000) == 8 * per_decade + 1);
  }
}

TEST_CASE("a root is found in few calls, and at a jump too", "[analysis]") {
  int calls = 0;
  const double root = root_between(0, 3, 1e-14, [&](double x) {
    ++calls;
    return std::cos(x);
  });
  CHECK(std::abs(root - std::numbers::pi / 2) < 1e-14);
  CHECK(calls < 16);
  for (int i = 0; i < 200; ++i) {
    const double edge = std::sin(i);
    const auto sign = [&](double x) { return x < edge ? -1.0 : 1.0; };
    CHECK(std::abs(root_between(-1, 1, 1e-9, sign) - edge) <= 1e-9);
  }
  CHECK(std::isnan(root_between(2, 3, 1e-9, [](double x) { return x; })));
  CHECK(root_between(2, 3, 1e-9, [](double x) { return x - 2; }) == 2);
}

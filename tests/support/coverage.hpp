// Counts how often the results that are marked reliable miss the right value.
#pragma once

#include <ergodyn/run/report.hpp>

#include "catch.hpp"

struct Coverage {
  int results = 0;
  int reliable = 0;
  int misses = 0;  ///< reliable results that are over 3.5 errors off
  double squares = 0;

  void add(const ergodyn::Estimate& estimate, double right) {
    ++results;
    if (!estimate.reliable) return;
    const double deviation = (estimate.value - right) / estimate.error;
    ++reliable;
    misses += std::abs(deviation) > 3.5 ? 1 : 0;
    squares += deviation * deviation;
  }
};

/// For runs of any length.
inline void check_misses(const Coverage& all) {
  INFO(all.misses << " of " << all.reliable << " reliable results miss, among " << all.results);
  CHECK(all.reliable > all.results / 10);
  CHECK(100 * all.misses < all.reliable);
}

/// For runs of the usual length.
inline void check_calibration(const Coverage& all) {
  check_misses(all);
  const double rms = std::sqrt(all.squares / all.reliable);
  INFO(all.reliable << " of " << all.results << " are reliable, with an rms deviation of " << rms);
  CHECK(10 * all.reliable >= 9 * all.results);
  CHECK(std::abs(rms - 1) < 0.2);
}

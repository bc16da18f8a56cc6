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

  /// For runs of any length.
  void check_misses() const {
    INFO(misses << " of " << reliable << " reliable results miss, among " << results);
    CHECK(reliable > results / 10);
    CHECK(misses < 0.01 * reliable);
  }

  /// For runs of the usual length.
  void check_calibration() const {
    check_misses();
    CAPTURE(results, reliable, std::sqrt(squares / reliable));
    CHECK(reliable >= 0.9 * results);
    CHECK(std::abs(std::sqrt(squares / reliable) - 1) < 0.2);
  }
};

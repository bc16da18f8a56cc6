// Logarithmic binning of step numbers, which keeps the record of a very long run short. The run
// loop uses it for `rows_per_decade`, and MeanFieldSurvey for its traces.
#pragma once

#include <ergodyn/core/index.hpp>

#include <cmath>

namespace ergodyn {

/// Bins of steps that have equal widths in log time. Step 0 is alone in bin 0, and step 1 begins
/// bin 1. Among the first few steps, some bins are empty.
struct LogTime {
  Index per_decade = 20;  ///< bins for each factor of ten in the step; at least 1

  /// The bin that holds a step.
  Index bin_of(Index step) const {
    if (step < 1) return 0;
    return 1 + static_cast<Index>(static_cast<double>(per_decade) *
                                  std::log10(static_cast<double>(step)));
  }

  /// The first step that lies in a later bin than `step`.
  Index next_after(Index step) const {
    const Index bin = bin_of(step);
    const double edge = std::pow(10.0, static_cast<double>(bin) / static_cast<double>(per_decade));
    auto next = static_cast<Index>(edge * (1 - 1e-14));
    while (bin_of(next) <= bin) ++next;
    return next;
  }
};

}  // namespace ergodyn

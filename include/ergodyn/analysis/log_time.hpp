#pragma once

#include <ergodyn/core/index.hpp>

#include <cmath>

namespace ergodyn {

/// Bins of steps that are equal in log time. Step 0 has bin 0, and step 1 begins bin 1. Among the
/// first few steps, some bins are empty.
struct LogTime {
  Index per_decade = 20;

  Index bin_of(Index step) const {
    if (step < 1) return 0;
    return 1 + static_cast<Index>(static_cast<double>(per_decade) *
                                  std::log10(static_cast<double>(step)));
  }

  /// The first step of the next bin that has one.
  Index next_after(Index step) const {
    const Index bin = bin_of(step);
    const double edge = std::pow(10.0, static_cast<double>(bin) / static_cast<double>(per_decade));
    auto next = static_cast<Index>(edge * (1 - 1e-14));
    while (bin_of(next) <= bin) ++next;
    return next;
  }
};

}  // namespace ergodyn

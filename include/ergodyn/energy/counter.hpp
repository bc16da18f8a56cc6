#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ergodyn {

/// A hardware count of the energy used since some time in the past.
struct EnergyCounter {
  std::string name;
  std::function<std::optional<double>()> joules;  ///< nothing if it cannot be read
  double wraps_at = 0;                            ///< in joules; 0 if it never does
  double least_seconds = 0;                       ///< ten of its updates
  /// Optional. Counters of one group may be views of the same hardware, and count once if they
  /// agree.
  std::string mirror_group{};
};

/// The counters of one kind that a machine has, or why it has none.
struct EnergyCounters {
  std::vector<EnergyCounter> found{};
  std::string reason{};
};

}  // namespace ergodyn

#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/run/folder.hpp>

#include <functional>
#include <iosfwd>
#include <limits>

namespace ergodyn {

/// As `steps`, for a model that ends by itself.
inline constexpr Index endless = Index{1} << 47;

/// The relative change in a conserved value that stops a run, unless the user or the model sets
/// another limit.
inline constexpr double default_max_drift = 0.05;

struct RunOptions {
  Index steps = 0;           ///< the whole length, with what earlier legs have done
  Index measure_every = 10;  ///< steps between the rows of the series
  Index warmup = 0;          ///< averages start at this step
  /// A conserved value that changes by a larger fraction stops the run. Without it, the limit is
  /// the observable's `drift_limit`, or else `default_max_drift`.
  std::optional<double> max_drift{};
  /// Above 0, the series keeps only so many rows for each factor of ten in the step. The averages
  /// still take every measurement.
  Index rows_per_decade = 0;

  std::filesystem::path out{};  ///< the folder; empty to write no files
  IfExists if_exists = IfExists::refuse;
  double checkpoint_every = 600;                              ///< seconds
  double max_wall = std::numeric_limits<double>::infinity();  ///< seconds on `clock`
  Stopwatch clock{};

  std::ostream* progress = nullptr;
  /// Called on rank 0 once the folder is held and any checkpoint in it has been accepted.
  std::function<void()> on_start{};
  /// Files that the caller will write in the folder. They count as the run's own.
  std::vector<std::string> files{};

  /// Throws an InputError that names a value out of range.
  void validate() const {
    constexpr Index most = Index{1} << 61;
    require_within<Index>("steps", steps, 0, most);
    require_within<Index>("measure-every", measure_every, 1, most);
    require_within<Index>("warmup", warmup, 0, most);
    require_within<Index>("rows-per-decade", rows_per_decade, 0, 1000000);
    require(max_drift.value_or(1) > 0, "max-drift is ", max_drift.value_or(1),
            "; it must be above 0");
    require(checkpoint_every >= 0, "checkpoint-every is ", checkpoint_every,
            "; it must be at least 0 seconds");
    require(max_wall > 0, "max-wall is ", max_wall, "; it must be above 0 seconds");
  }
};

}  // namespace ergodyn

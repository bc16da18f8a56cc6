// The options of run() and scan(): the length of a run, how often it measures, and where and when
// it writes. A "leg" is the part of a run that one process carries out before it stops, to be
// resumed later.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>
#include <ergodyn/core/stopwatch.hpp>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <limits>
#include <optional>

namespace ergodyn {

/// What to do if the output folder holds an earlier run.
enum class IfExists {
  refuse,     ///< throw an InputError
  resume,     ///< continue from its checkpoint; an empty folder starts afresh
  overwrite,  ///< remove the files that the earlier run wrote, and no others
};

/// The value of RunOptions::steps for a model that ends by itself, through its `ended_at()`.
inline constexpr Index endless = Index{1} << 47;

/// The relative change in a conserved value that stops a run, unless the user or the model sets
/// another limit.
inline constexpr double default_max_drift = 0.05;

/// How a model is run. Only `steps` has to be set.
struct RunOptions {
  Index steps = 0;  ///< the step to end at, counted from the start of the first leg; at least 0
  Index measure_every = 10;  ///< steps between measurements, and rows of the series; at least 1
  Index warmup = 0;          ///< measurements before this step are left out of the averages
  /// The run is stopped if a conserved value changes by more than this fraction; above 0. If it is
  /// not set, the limit is the observable's `drift_limit`, or else `default_max_drift`.
  std::optional<double> max_drift{};
  /// If above 0, the series keeps only this many rows for each factor of ten in the step; at most
  /// 10⁶. The averages still use every measurement.
  Index rows_per_decade = 0;

  std::filesystem::path out{};            ///< the output folder; empty to write no files
  IfExists if_exists = IfExists::refuse;  ///< what to do if `out` holds an earlier run
  double checkpoint_every = 600;  ///< seconds between checkpoints; one is also written at the end
  /// The run writes a checkpoint and returns before `clock` reaches this many seconds; above 0.
  double max_wall = std::numeric_limits<double>::infinity();
  Stopwatch clock{};  ///< the clock of `max_wall`; it starts when the options are made

  std::ostream* progress = nullptr;  ///< where rank 0 shows its progress; null for nowhere
  /// Optional: called on rank 0 once the folder is locked, and any checkpoint in it has been
  /// accepted.
  std::function<void()> on_start{};
  /// Files that the caller will write in the folder. They count as the run's own, so that a later
  /// IfExists::overwrite removes them.
  std::vector<std::string> files{};

  /// Throws an InputError that names the first option that is out of range.
  void validate() const {
    constexpr Index max_steps = Index{1} << 61;
    require_within<Index>("steps", steps, 0, max_steps);
    require_within<Index>("measure-every", measure_every, 1, max_steps);
    require_within<Index>("warmup", warmup, 0, max_steps);
    require_within<Index>("rows-per-decade", rows_per_decade, 0, 1000000);
    require(max_drift.value_or(1) > 0, "max-drift is ", max_drift.value_or(1),
            "; it must be above 0");
    require(checkpoint_every >= 0, "checkpoint-every is ", checkpoint_every,
            "; it must be at least 0 seconds");
    require(max_wall > 0, "max-wall is ", max_wall, "; it must be above 0 seconds");
  }
};

}  // namespace ergodyn

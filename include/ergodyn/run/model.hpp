// The interface between a model and the run loop. A model is any struct with the four member
// functions of the concept Runnable (at the end of this file): advance, observe, serialize and
// describe. This header defines the values that they return.
//
// A "replica" is one of several copies of the system that a model advances together. A "result" is
// a number that the run reports at its end, usually computed from the series of an observable.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/field.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/run/archive.hpp>

#include <concepts>
#include <functional>
#include <map>
#include <optional>

namespace ergodyn {

/// What the run loop computes from an observable `x`.
enum class Role {
  averaged,   ///< the mean `x` with an error bar, and the last value `final_x`
  conserved,  ///< the largest relative drift `x_drift`, and `final_x`; a large drift stops the run
  recorded,   ///< only the last value `final_x`
  moment,     ///< no result and no column in the series; it is averaged as input for a Derived
  latest,     ///< only the last value, under the name `x`
};

/// One measured quantity at the current step. A model's `observe()` must return the same
/// observables, in the same order, at every step and on every rank. A value that is not finite
/// stops the run.
struct Observable {
  std::string name{};  ///< its column in series.csv; unique in the model
  /// One for each replica, of all ranks; or none, if it was not measured at this step. It is then
  /// not averaged, and its cell in series.csv is empty. A conserved value must always be measured,
  /// and so must at least one observable of a model.
  std::vector<double> values{};
  Role role = Role::averaged;  ///< which results the run computes from it
  /// For a conserved value: the minimum scale of its drift. The run is stopped when the change
  /// exceeds `max_drift` times the larger of this and the first value's magnitude. Set it if the
  /// value may start near 0.
  double least_scale = 0;
  /// Optional: returns a hint at the cause, which is added to the error if this value stops the
  /// run.
  std::function<std::string()> suspect{};
  /// Optional, for a conserved value: the absolute change that would spoil the results at this
  /// step. It replaces `default_max_drift`, but not a `max_drift` that the user gives.
  std::optional<double> drift_limit{};
  /// Optional, one for each replica: a part of a conserved value whose change does not count toward
  /// stopping the run, such as the energy of pairs that cross a cutoff.
  std::vector<double> harmless{};
};

/// Returns the observables of an earlier step, once the device has measured them.
using PendingObservation = std::function<std::vector<Observable>()>;

/// A result that is a function of averages, such as a specific heat. The jackknife gives its error.
struct Derived {
  std::string name{};                 ///< the name of the result
  std::vector<std::string> inputs{};  ///< names of observables with Role::averaged or Role::moment
  /// Computes the result from the means of the `inputs`, in their order. When independent replicas
  /// are pooled, `replica` is 0. The mean of an input is NaN if it has fewer measurements than
  /// another input, since they are then not averages over the same states.
  std::function<double(const std::vector<double>& means, Index replica)> function{};
  Index min_samples = 1;  ///< with fewer measurements the result is null; a variance needs 2
};

namespace detail {
/// The reason for doubting a result that more replicas remove.
inline constexpr const char* run_too_short = "the run is too short for a reliable error";
}  // namespace detail

/// One number that a run reports, in summary.json and in its Report.
struct Result {
  std::string name;        ///< its key in summary.json
  Estimate estimate;       ///< the value and its error; a value of NaN is written as null
  bool averaged = false;   ///< it is a statistical estimate, and is reported with an error bar
  double exact = unknown;  ///< the known exact value, or NaN
  std::string reason{};    ///< why the value is null, or why its error is not reliable

  /// Marks the error bar as not reliable. If it already is, an earlier reason is kept.
  void distrust(const std::string& why) {
    if (std::exchange(estimate.reliable, false) || reason.empty()) reason = why;
  }

  /// Makes the value null, because the run cannot support one.
  void withhold(const std::string& why) {
    estimate = {};
    reason = why;
  }
};

/// The averages of a run, or of one replica, for a model's own analysis when the run ends. Each
/// function takes names of observables with Role::averaged or Role::moment, and throws an
/// InputError for any other name. Errors include the allowance for a short run that results get.
struct RunAverages {
  /// Returns an observable's binned series after the warmup, one for each replica.
  std::function<std::span<const RunningMean>(const std::string& name)> series{};
  /// Returns an observable's mean over those replicas.
  std::function<Estimate(const std::string& name)> mean{};
  /// Returns a function of several means, with its jackknife error.
  std::function<Estimate(const Derived& derived)> estimate{};
};

/// A table that a run reports beside its results, such as a curve with its errors.
struct ResultTable {
  std::vector<std::string> columns{};       ///< the columns' names
  std::vector<std::vector<double>> rows{};  ///< each has a number for every column; NaN for none

  /// The column called `name`. Throws an InputError if there is none.
  std::vector<double> operator[](std::string_view name) const {
    const auto found = std::find(columns.begin(), columns.end(), name);
    require(found != columns.end(), "the table has no column called '", name, "'");
    std::vector<double> column;
    column.reserve(rows.size());
    for (const std::vector<double>& row : rows)
      column.push_back(row.at(to_size(found - columns.begin())));
    return column;
  }
};

/// The results of a run, or of one replica, as they are passed to Description::review.
struct ResultsUnderReview {
  std::vector<Result>& all;  ///< the results, which the review may change
  double samples;            ///< the number of measurements after the warmup, over these replicas
  Index replicas;            ///< the number of replicas that the results pool
  RunAverages averages{};    ///< the averages behind the results, with those of the moments

  /// The result called `name`. Throws an InputError if there is none.
  Result& operator[](std::string_view name) const {
    for (Result& result : all) {
      if (result.name == name) return result;
    }
    throw InputError(concat("the run has no result called '", name, "'"));
  }
};

/// How a run combines the replicas of a model.
enum class Replicas {
  independent,  ///< independent samples of one system, which are pooled
  different,    ///< systems with different parameters; Derived results are computed for each first
  identical,    ///< exact copies; the first one's results are the run's
};

/// What a model tells the run loop about itself. Every field is optional.
struct Description {
  std::string name{};          ///< the model's name, in summary.json and in checkpoints
  Json::Members parameters{};  ///< for the summary; a resumed run must have the same ones
  Json::Members settings{};    ///< for the summary; a resumed run may change them
  Machine machine{};     ///< where it runs, from machine_of(space); it selects the GPU to meter
  Communicator ranks{};  ///< the ranks that run the model together
  /// For the reported speed: in `work_unit`, over all ranks and replicas.
  double work_per_step = 1;
  std::string work_unit = "steps";  ///< a plural noun, such as "flips"
  double bytes = 0;  ///< an estimate of the memory that this rank allocates in its execution space
  std::map<std::string, double> exact{};  ///< known values of results, by name
  /// Results that follow from the input alone, by name. A dry run reports them too.
  std::map<std::string, double> constants{};
  /// Lists the files that the model itself writes in a run of the given number of steps, relative
  /// to the run's folder. A `*` in a name stands for any digits. `--overwrite` removes these files.
  std::function<std::vector<std::string>(Index)> files = [](Index) {
    return std::vector<std::string>{};
  };
  std::vector<Derived> derived{};             ///< results that are functions of averages
  Replicas replicas = Replicas::independent;  ///< how the replicas are combined
  /// Whether the averages are meant to be equilibrium averages. If so, errors are widened for short
  /// runs, and a result is not reliable if its series drifts, never moves, or is far from the exact
  /// value.
  bool equilibrium = false;
  std::string note{};     ///< anything that a reader of the results should know
  std::string warning{};  ///< why the input may spoil the results
  /// The fewest steps between calls of `observe` that keep its cost small.
  Index steps_per_look = 1;
  /// Optional: calls Result::distrust or Result::withhold on averages that the model's physics
  /// shows to be unsupported. It is called for the combined results, and for each replica's.
  std::function<void(const ResultsUnderReview&)> review{};
  /// Functions that compute tables from the averages when a run ends, by the table's name. Each
  /// table goes into the Report, and into the file NAME.csv in the run's folder.
  std::map<std::string, std::function<ResultTable(const RunAverages&)>> tables{};
  /// The first steps, in which a Markov chain adapts its moves, and so is not exact. A run with a
  /// shorter warmup is refused.
  Index tuning_steps = 0;
};

/// A model that run(), scan() and Ensemble accept. Under MPI, all ranks make each call together.
///
/// It must have these member functions:
/// - `advance(Index steps)` takes that many steps, and need not wait for the device;
/// - `observe()` returns a `std::vector<Observable>` for the current state;
/// - `serialize(Archive&)` passes its whole state to the Archive, which saves, loads or hashes it;
/// - `describe()` returns its Description.
///
/// It may also have these:
/// - `std::vector<Field> fields()`: arrays that a run writes to fields.h5 when it ends;
/// - `std::vector<Result> findings()`: results that are not computed from a series;
/// - `std::string warning()`: why its results are in doubt, or "";
/// - `std::optional<Index> ended_at()`: its last step, once it will take no more; this completes
///   the run;
/// - `PendingObservation observe_later()`: queues what `observe()` measures, and does not wait. A
///   run then records a measurement while the device takes the next steps. It is used only if the
///   same class declares `observe`;
/// - `skip_costly_measurements(bool)`: while it is true, `observe()` and `observe_later()` may
///   leave the values of costly observables empty. A run sets it for each observation that it will
///   not average, except for the last values of a complete run, and clears it after the call;
/// - `open(const RunOptions&)`: called once a run has locked its folder and loaded any checkpoint,
///   so that the model can open the files that its Description lists.
template <class M>
concept Runnable = requires(M model, Index steps, Archive& archive) {
  model.advance(steps);
  model.serialize(archive);
  { model.observe() } -> std::convertible_to<std::vector<Observable>>;
  { model.describe() } -> std::convertible_to<Description>;
};

}  // namespace ergodyn

// What makes a struct a model: four verbs, and the values that they return.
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
#include <string>
#include <vector>

namespace ergodyn {

/// What the run loop does with an observable, besides writing it to the series.
enum class Role {
  averaged,   ///< reports its mean with an error bar, and its last value
  conserved,  ///< reports its largest relative drift, and stops the run if that is too large
  recorded,   ///< reports its last value
  moment,     ///< is averaged only for the Derived results, and is not in the series
  latest,     ///< reports its last value, under its own name
};

struct Observable {
  std::string name{};
  std::vector<double> values{};  ///< one for each replica
  Role role = Role::averaged;
  /// A conserved value that starts below this may drift by as much as if it had started here.
  double least_scale = 0;
  /// Optional: where the fault may lie, if the run is stopped for this value.
  std::function<std::string()> suspect{};
  /// Optional: the change in a conserved value that would spoil the results at this step. It
  /// replaces `default_max_drift`, but not a `max_drift` that the user gives.
  std::optional<double> drift_limit{};
  /// Optional, one for each replica: the part of a conserved value that may change without harm.
  std::vector<double> harmless{};
};

/// A result that is a function of averages, such as a specific heat. The jackknife gives its error.
struct Derived {
  std::string name{};
  std::vector<std::string> inputs{};  ///< observables that are averaged, or moments
  std::function<double(const std::vector<double>& means, Index replica)> function{};
  Index min_samples = 1;  ///< with fewer the result is null; a fluctuation needs 2
};

struct Result {
  std::string name;
  Estimate estimate;
  bool averaged = false;  ///< whether it is meant to have an error bar
  double exact = unknown;
  std::string reason{};  ///< why the value is null, or its error is not reliable

  /// Marks the error as not reliable. The first reason that is given stays.
  void distrust(const std::string& why) {
    if (std::exchange(estimate.reliable, false) || reason.empty()) reason = why;
  }

  /// Makes the value null, because the run cannot support one.
  void withhold(const std::string& why) {
    estimate = {};
    reason = why;
  }
};

/// The results of a run or of one replica, as `Description::review` gets them.
struct ResultsUnderReview {
  std::vector<Result>& all;
  double samples;  ///< the measurements after the warmup, over all of these replicas
  Index replicas;

  /// Throws an InputError if there is no result of that name.
  Result& operator[](std::string_view name) const {
    for (Result& result : all) {
      if (result.name == name) return result;
    }
    throw InputError(concat("the run has no result called '", name, "'"));
  }
};

/// How a run combines the replicas of a model.
enum class Replicas {
  independent,  ///< samples of one system
  different,    ///< they have parameters of their own, so each has its Derived results first
  identical,    ///< copies that add nothing to the first
};

struct Description {
  std::string name{};
  Json::Members parameters{};  ///< these must not change when a run is resumed
  Json::Members settings{};    ///< these may
  Machine machine{};
  Communicator ranks{};
  double work_per_step = 1;  ///< over all ranks and replicas, in `work_unit`
  std::string work_unit = "steps";
  double bytes = 0;  ///< an estimate of what this rank allocates on its instance
  std::map<std::string, double> exact{};  ///< known values of results, by name
  std::map<std::string, double>
      constants{};  ///< results that the input settles; a dry run has them too
  /// Those that the model writes itself, in the folder of a run of that many steps. A `*` in a name
  /// stands for any digits.
  std::function<std::vector<std::string>(Index)> files = [](Index) {
    return std::vector<std::string>{};
  };
  std::vector<Derived> derived{};
  Replicas replicas = Replicas::independent;
  /// Whether averages are meant to be those of equilibrium. Then one that drifts, never moves, or
  /// is far from its exact value is not reliable, however many replicas agree on it.
  bool equilibrium = false;
  std::string note{};        ///< what a reader of the results should know
  std::string warning{};     ///< why the input may spoil them
  Index steps_per_look = 1;  ///< so many steps make the cost of `observe` small
  /// Optional: distrusts or withholds the averages that the model's physics shows to be
  /// unsupported.
  std::function<void(const ResultsUnderReview&)> review{};
};

/// A model may also have these:
/// - `std::vector<Field> fields()`, which a run writes out when it ends;
/// - `std::vector<Result> findings()`, results that are no series; NaN and a reason for none;
/// - `std::string warning()`, why its results are in doubt, or nothing;
/// - `std::optional<Index> ended_at()`, its step once it takes no more, which completes the run;
/// - `open(const RunOptions&)`, which a run calls once it holds its folder and has loaded any
///   checkpoint. There it may begin the `files` of its Description.
template <class M>
concept Runnable = requires(M model, Index steps, Archive& archive) {
  model.advance(steps);
  model.serialize(archive);
  { model.observe() } -> std::convertible_to<std::vector<Observable>>;
  { model.describe() } -> std::convertible_to<Description>;
};

namespace detail {

template <class M>
concept HasFields = requires(M& model) {
  model.fields();
};

// What a model's optional verbs give, or nothing if it lacks them.

template <class M>
std::vector<Field> fields_of([[maybe_unused]] M& model) {
  if constexpr (HasFields<M>) {
    return model.fields();
  } else {
    return {};
  }
}

template <class M>
std::vector<Result> findings_of([[maybe_unused]] M& model) {
  if constexpr (requires { model.findings(); }) {
    return model.findings();
  } else {
    return {};
  }
}

template <class M>
std::string warning_of([[maybe_unused]] M& model) {
  if constexpr (requires { model.warning(); }) {
    return model.warning();
  } else {
    return {};
  }
}

template <class M>
std::optional<Index> ended_at([[maybe_unused]] M& model) {
  if constexpr (requires { model.ended_at(); }) {
    return model.ended_at();
  } else {
    return {};
  }
}

}  // namespace detail
}  // namespace ergodyn

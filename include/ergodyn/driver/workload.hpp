// The command-line program of a workload: work that is timed and metered as a whole, with no series
// and no checkpoint, such as Linpack or a graph search. A scan over its parameters is a tuning:
// each point is measured, and the fastest and the one of fewest joules are named. Link it with the
// target ergodyn::workload.
#pragma once

#include <ergodyn/driver/backends.hpp>
#include <ergodyn/driver/parameters.hpp>
#include <ergodyn/driver/program.hpp>
#include <ergodyn/energy/measure.hpp>
#include <ergodyn/energy/tuner.hpp>
#include <ergodyn/run/report.hpp>

namespace ergodyn::driver {

/// The results, time and energy of a workload at one point of its scan.
struct Outcome {
  std::vector<Result> results;  ///< for the summary
  std::string state_hash;       ///< of the answer, so that runs can be compared
  double seconds;               ///< that the timed part of the work takes, once
  double rate;                  ///< the work a second, in the description's `work_unit`
  WorkMeasurement measurement;  ///< of the window in which the work was repeated and metered
  /// The text of each file that the description's `files` names.
  std::map<std::string, std::string> files{};
};

/// The points that a command line asks to measure, and the functions that check and run each.
struct WorkPlan {
  std::vector<ScanAxis> axes;  ///< if any has several values, the run is a tuning
  /// Describes one point, or throws the InputError that running it would.
  std::function<Description(const ScanPoint&)> check{};
  /// Runs one point, repeating its work for the length of the window.
  std::function<Outcome(const ScanPoint&, const Instruments&, const WorkWindow&)> run{};

  /// Returns the plan in which `at(point)` gives an object with the member templates `check(space)`
  /// and `run(space, instruments, window)`. They get an instance of the `backend`.
  template <class At>
  static WorkPlan of(const std::vector<ScanAxis>& axes, const std::string& backend, const At& at) {
    WorkPlan plan{axes};
    plan.check = [at, backend](const ScanPoint& point) {
      return with_backend(backend, [&](auto space) { return at(point).check(space); });
    };
    plan.run = [at, backend](const ScanPoint& point, const Instruments& instruments,
                             const WorkWindow& window) {
      return with_backend(backend,
                          [&](auto space) { return at(point).run(space, instruments, window); });
    };
    return plan;
  }
};

/// Runs the program, and so is the whole of its `main`. It adds the flags --seconds, --seed,
/// --backend, --dry-run and --plot, and starts Kokkos. Returns the exit status as `run_program`.
int run_workload(const Program& program, const std::function<WorkPlan(const Flags&)>& plan,
                 int argc, char** argv);

/// The members that a tuning adds to summary.json: "fastest", "most_frugal", and the Pareto "front"
/// of time against joules.
inline Json::Members members_of(const Tuning& tuning) {
  const auto json_of = [](const Trial* trial) {
    if (trial == nullptr) return Json();
    return Json::object(Json::Members{
        {"setting", Json::object(Json::Members(trial->setting.begin(), trial->setting.end()))},
        {"seconds", trial->seconds},
        {"joules", trial->joules}});
  };
  std::vector<Json> front;
  for (const Trial* trial : tuning.front()) front.push_back(json_of(trial));
  return {{"fastest", json_of(tuning.fastest())},
          {"most_frugal", json_of(tuning.most_frugal())},
          {"front", Json::array(front)}};
}

}  // namespace ergodyn::driver

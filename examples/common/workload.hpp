// What the drivers of workloads share. A workload has no series and no checkpoint. Its scan is a
// tuning: each point is measured, and those that trade time against joules best are named.
#pragma once

#include <ergodyn/energy/measure.hpp>
#include <ergodyn/run/report.hpp>

#include "driver.hpp"
#include "program.hpp"

namespace ergodyn::driver {

struct Outcome {
  std::vector<Result> results;
  std::string state_hash;
  double seconds;  ///< of the timed part, once
  double rate;     ///< in the description's unit
  WorkMeasurement measurement;
  std::map<std::string, std::string> files{};  ///< the text of each that the description names
};

struct WorkPlan {
  std::vector<ScanAxis> axes;
  /// Throws the InputError that running would.
  std::function<Description(const ScanPoint&)> check{};
  std::function<Outcome(const ScanPoint&, const Instruments&, const WorkWindow&)> run{};

  /// `at(point)` gives a case, whose `check` and `run` take an instance first.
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

/// The whole of such a driver's main.
int run_workload(const Program& program, const std::function<WorkPlan(const Flags&)>& plan,
                 int argc, char** argv);

}  // namespace ergodyn::driver

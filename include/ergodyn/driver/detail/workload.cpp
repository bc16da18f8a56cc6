#include <ergodyn/driver/detail/process.hpp>
#include <ergodyn/driver/detail/summaries.hpp>
#include <ergodyn/driver/workload.hpp>
#include <ergodyn/run/detail/cost.hpp>

namespace ergodyn::driver {
namespace {

std::vector<Flag> workload_flags() {
  return {{"seconds", "SECONDS", "",
           "how long to repeat the work; by default 5 seconds where there is an energy meter and "
           "once where there is none, or 1 second for each point of a scan"},
          {"seed", "N", "1", "the same seed gives the same problem"},
          detail::backend_flag()};
}

std::vector<std::string> files_of(const Description& model) {
  std::vector<std::string> names = model.files(0);
  names.emplace_back("trace.csv");
  return names;
}

Json::Members facts_of(const WorkMeasurement& measurement) {
  return {{"repeats", measurement.repeats}, {"window_seconds", measurement.seconds}};
}

/// Writes one point's files. Its joules are the window's mean power times the timed seconds.
Report save(const Output& output, const Description& model, const Outcome& outcome) {
  Report report{true,
                0,
                0,
                model,
                outcome.results,
                outcome.state_hash,
                outcome.seconds,
                outcome.rate * outcome.seconds,
                (detail::Cost{0, outcome.measurement.energy} /
                 (outcome.measurement.seconds / outcome.seconds))
                    .energy};
  for (const auto& [name, text] : outcome.files) output.write(name, text);
  output.write("trace.csv", outcome.measurement.trace.csv());
  output.write(detail::files::summary, summary_text(report, facts_of(outcome.measurement)));
  return report;
}

/// Measures each point in a folder of its own. The scan's summary is that of the fastest point.
void tune_points(const WorkPlan& plan, const std::vector<ScanPoint>& points, const Output& output,
                 const Instruments& instruments, const WorkWindow& window, std::ostream& out) {
  Tuning tuning;
  tuning.trials.reserve(points.size());
  Report fastest;
  for (const ScanPoint& point : points) {
    const Description model = plan.check(point);
    const Outcome outcome = plan.run(point, instruments, window);
    const Report report =
        save({output.folder() / detail::files::points / point.label(), true, files_of(model)},
             model, outcome);
    Trial& trial = tuning.trials.emplace_back(Trial{
        {}, 1 / outcome.rate, outcome.measurement.watts() / outcome.rate, outcome.measurement});
    for (const ScanValue& value : point.values) trial.setting[value.name] = value.text;
    for (const Result& result : outcome.results) trial.results[result.name] = result.estimate.value;
    tuning.unit = model.work_unit;
    if (tuning.trials.size() == 1 || tuning.fastest() == &trial) fastest = report;
    output.write(detail::files::scan, tuning.csv());
    out << point.label() << "  " << rounded(outcome.rate, 4) << ' ' << tuning.unit << "/s"
        << std::endl;
  }
  output.write(detail::files::summary, summary_text(fastest, members_of(tuning)));
  out << tuning;
}

int execute(const Flags& flags, const WorkPlan& plan) {
  require(launcher_ranks() < 2,
          "it runs as one process; for many nodes, run a distributed program under ergodyn-meter");
  const std::vector<ScanPoint> points = scan_points(plan.axes);
  WorkWindow window = points.size() > 1 ? TuningOptions{}.window : WorkWindow{};
  if (flags.given("seconds")) window = {flags.number("seconds"), flags.number("seconds")};
  window.validate();
  detail::Process process;
  process.start_kokkos();
  Description largest{.bytes = -1};
  for (const ScanPoint& point : points) {
    Description model = plan.check(point);
    if (model.bytes > largest.bytes) largest = std::move(model);
  }
  std::ostream nowhere(nullptr);
  std::ostream& out = flags.on("quiet") ? nowhere : std::cout;
  const std::filesystem::path folder = flags.text("out");
  if (flags.on("dry-run")) {
    require_vacant(folder, flags.on("overwrite"));
    const detail::FolderLock lock(folder, IfExists::overwrite);
    const std::filesystem::path file =
        detail::write_forecast(folder, {.description = largest}, points.size());
    out << "The input is sound: it needs " << rounded(largest.bytes / 1e9, 3) << " GB. See "
        << file.string() << ".\n";
    return 0;
  }

  const Output output(
      folder, flags.on("overwrite"),
      with_plot(flags, points.size() > 1 ? std::vector<std::string>{detail::files::scan}
                                         : files_of(largest)));
  const Instruments instruments = Instruments::of(largest.machine);
  out << "Measuring " << largest.name << ": " << detail::runs_text(plan.axes) << ", on "
      << largest.machine.backend << '.' << std::endl;
  if (points.size() > 1) {
    tune_points(plan, points, output, instruments, window, out);
  } else {
    Report report = save(output, largest, plan.run(points[0], instruments, window));
    std::erase_if(report.results,
                  [](const Result& result) { return std::isnan(result.estimate.value); });
    out << report;
  }
  out << "The results are in " << folder.string() << std::endl;
  if (flags.on("plot")) {
    plot(folder);
    out << "The plot is " << (folder / "plot.png").string() << '\n';
  }
  return 0;
}

}  // namespace

int run_workload(const Program& program, const std::function<WorkPlan(const Flags&)>& plan,
                 int argc, char** argv) {
  Program whole = program;
  whole.flags = program.flags + workload_flags() + detail::dry_run_and_plot_flags();
  whole.examples +=
      "\nA flag that takes VALUES takes a number, a list a,b,c or a range from:to:count; with "
      "several,\n"
      "it names the fastest and the most frugal. Exit status: 0 done, 1 the run failed, 2 bad "
      "input.\n";
  return run_program(whole, {argv + 1, argv + argc},
                     [&](const Flags& flags) { return execute(flags, plan(flags)); });
}

}  // namespace ergodyn::driver

// The rules for a single run's files, which the run loop (model_run.hpp), a scan and a driver's dry
// run share: which files the run owns, which options it records, whether it can resume, and the
// columns of its results in a table. Functions that take ranks are collective.
#pragma once

#include <ergodyn/io/csv.hpp>
#include <ergodyn/run/detail/checkpoint.hpp>
#include <ergodyn/run/report.hpp>

namespace ergodyn::detail {

/// Adds the run's options to a model's description. Those that shape the series and the averages
/// become parameters, which a resumed run must keep; the rest become settings.
inline Description describe_run(Description description, const RunOptions& options) {
  require(options.warmup >= description.tuning_steps, "warmup is ", options.warmup,
          ", but the model tunes itself during its first ", description.tuning_steps,
          " steps, which would bias the averages; lengthen the warmup, or shorten the tuning");
  description.parameters.insert(
      description.parameters.end(),
      {{"measure_every", options.measure_every}, {"warmup", options.warmup}});
  if (options.rows_per_decade > 0)
    description.parameters.emplace_back("rows_per_decade", options.rows_per_decade);
  description.settings.insert(
      description.settings.end(),
      {{"steps", options.steps < endless ? Json(options.steps) : Json()},
       {"max_drift", options.max_drift ? Json(*options.max_drift) : Json()}});
  return description;
}

/// Appends the results' column titles for replicas.csv or scan.csv. An average takes four columns.
inline void add_result_names(Csv& csv, const std::vector<Result>& results) {
  for (const Result& result : results) {
    csv << result.name;
    if (result.averaged)
      csv << result.name + "_error" << result.name + "_reliable"
          << result.name + "_autocorrelation_time";
  }
}

/// Appends the cells that belong under add_result_names' titles.
inline void add_result_values(Csv& csv, const std::vector<Result>& results) {
  for (const Result& result : results) {
    csv << result.estimate.value;
    if (result.averaged)
      csv << result.estimate.error << (result.estimate.reliable ? 1 : 0)
          << result.estimate.autocorrelation_time;
  }
}

/// The text of a table's CSV file.
inline std::string csv_text(const ResultTable& table) {
  Csv csv;
  for (const std::string& name : table.columns) csv << name;
  csv.end_row();
  for (const std::vector<double>& row : table.rows) {
    for (const double number : row) csv << number;
    csv.end_row();
  }
  return csv.text();
}

/// The path of the checkpoint that a run with these options resumes from; "" if it starts afresh.
/// Throws an InputError if the folder holds a scan, or results without a checkpoint.
inline std::string checkpoint_to_resume(const RunOptions& options, const Communicator& ranks) {
  if (options.if_exists != IfExists::resume) return {};
  std::string checkpoint;
  ranks.on_root([&] {
    checkpoint = last_checkpoint(options.out).string();
    require(!holds_scan(options.out), "cannot resume: ", options.out.string(),
            " holds a scan, not a single run");
    require(!checkpoint.empty() || !holds_summary(options.out),
            "cannot resume: ", options.out.string(),
            " holds the results of a run, but no checkpoint");
  });
  return ranks.broadcast(checkpoint);
}

/// Throws an InputError if the checkpoint's `step` is past the end of the run.
inline void require_not_past(const RunOptions& options, Index step) {
  require(step <= options.steps, "the run is to end at step ", options.steps, ", but the one in ",
          options.out.string(), " is already at step ", step);
}

/// The step that a run would resume from, or 0. It makes the checks of resuming, but loads and
/// changes nothing. `describe()` returns the model's Description, and is called only if there is a
/// checkpoint.
template <class Describe>
Index step_to_resume(const RunOptions& options, const Communicator& ranks,
                     const Describe& describe) {
  const std::string checkpoint = checkpoint_to_resume(options, ranks);
  if (checkpoint.empty()) return 0;
  const std::string identity = identity_text(describe_run(describe(), options));
  const Index step = checkpoint_step(checkpoint, ranks, identity);
  require_not_past(options, step);
  return step;
}

/// Adds to the model's own file `names` those that every single run writes, and the caller's.
inline std::vector<std::string> run_files(std::vector<std::string> names,
                                          const RunOptions& options) {
  names.insert(names.end(),
               {files::summary, files::series, files::checkpoint, files::previous_checkpoint});
  names.insert(names.end(), options.files.begin(), options.files.end());
  return names;
}

}  // namespace ergodyn::detail

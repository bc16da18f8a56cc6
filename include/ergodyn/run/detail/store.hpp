// All the file handling of a single run: it locks the folder, resumes from a checkpoint, appends to
// the series, and writes checkpoints and the final results. Functions that have ranks are
// collective, and only rank 0 touches the files.
#pragma once

#include <ergodyn/io/write_fields.hpp>
#include <ergodyn/run/any_model.hpp>
#include <ergodyn/run/detail/accumulator.hpp>
#include <ergodyn/run/detail/checkpoint.hpp>
#include <ergodyn/run/detail/cost.hpp>
#include <ergodyn/run/detail/series.hpp>
#include <ergodyn/run/options.hpp>

namespace ergodyn::detail {

/// The run loop's own state, which a checkpoint holds beside the model's.
struct RunState {
  Accumulator accumulator;
  Index step = 0;
  Cost cost{};
  Index series_length = 0;        ///< the bytes of series.csv at the checkpoint
  std::uint64_t series_tail = 0;  ///< a hash of the last of those bytes

  void serialize(Archive& archive) {
    archive.value("step", step);
    archive.value("series_length", series_length);
    archive.value("series_tail", series_tail);
    archive.part("cost", cost);
    archive.part("tally", accumulator);
  }
};

/// Adds the run's options to a model's description. Those that shape the series and the averages
/// become parameters, which a resumed run must keep; the rest become settings.
inline Description describe_run(Description description, const RunOptions& options) {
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

/// The path of the checkpoint that a run with these options resumes from; "" if it starts afresh.
/// Throws an InputError if the folder holds a scan, or results without a checkpoint.
inline std::string checkpoint_to_resume(const RunOptions& options, const Communicator& ranks) {
  if (options.if_exists != IfExists::resume) return {};
  std::string checkpoint;
  ranks.on_root([&] {
    checkpoint = last_checkpoint(options.out).string();
    const FolderContents folder(options.out);
    require(!folder.has_scan(), "cannot resume: ", options.out.string(),
            " holds a scan, not a single run");
    require(!checkpoint.empty() || !folder.has_summary(), "cannot resume: ", options.out.string(),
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
  const Description model = describe_run(describe(), options);
  const Index step =
      checkpoint_step(checkpoint, ranks, identity_text(model.name, model.parameters));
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

/// The folder of one run. If the options name no folder, every call does nothing.
class RunStore {
 public:
  RunStore(const RunOptions& options, const Description& description)
      : options_(options),
        folder_(options.out),
        ranks_(description.ranks),
        identity_(identity_text(description.name, description.parameters)),
        model_files_(description.files) {}

  bool has_folder() const { return !folder_.empty(); }

  /// Locks the folder, and loads the checkpoint if the run resumes; returns whether it did. No file
  /// of a run is changed until every check has passed.
  bool open(AnyModel& model, RunState& state) {
    if (!has_folder()) return false;
    ranks_.on_root([&] { lock_.emplace(folder_, options_.if_exists); });
    const std::string checkpoint = checkpoint_to_resume(options_, ranks_);
    if (!checkpoint.empty()) {
      read_checkpoint(checkpoint, ranks_, identity_, contents(model, state));
      require_not_past(options_, state.step);
    }
    ranks_.on_root([&] {
      std::vector<std::string> own = run_files(model_files_(options_.steps), options_);
      if (model.has_fields()) own.insert(own.end(), {files::fields, files::fields_index});
      if (state.accumulator.replicas() > 1) own.emplace_back(files::replicas);
      require_no_foreign_files(folder_, own);
      checkpoint.empty() ? remove_run(folder_)
                         : SeriesFile::require_intact(folder_ / files::series, state.series_length,
                                                      state.series_tail);
      claim_files(folder_, own);
    });
    model.open(options_);
    ranks_.on_root([&] {
      // An earlier leg's summary is about to be out of date.
      if (state.step < options_.steps && !model.ended_at())
        std::filesystem::remove(folder_ / files::summary);
      if (options_.on_start) options_.on_start();
      series_.emplace(folder_ / files::series, state.series_length);
    });
    return !checkpoint.empty();
  }

  void add_row(const RunState& state, const std::vector<Observable>& now) {
    if (!has_folder()) return;
    ranks_.on_root([&] {
      series_->add(state.step, now, state.accumulator.replicas());
      series_->flush_if_due();
    });
  }

  /// Writes the buffered rows, so that the series shows what led up to a failure. Not collective.
  void flush_rows() {
    if (series_) series_->flush();
  }

  void checkpoint(AnyModel& model, RunState& state) {
    if (!has_folder()) return;
    ranks_.on_root([&] { std::tie(state.series_length, state.series_tail) = series_->sync(); });
    write_checkpoint(folder_, ranks_, identity_, contents(model, state));
  }

  /// Writes the fields, replicas.csv and summary.json. The summary comes last, so that a program
  /// that waits for it finds the rest complete.
  void write_results(AnyModel& model, const Report& report,
                     const std::vector<std::vector<Result>>& replicas) const {
    if (!has_folder()) return;
    const std::vector<Field> fields = model.fields();
    ranks_.on_root([&] {
      if (!fields.empty()) write_fields(folder_, fields);
      if (replicas.size() > 1) {
        Csv csv;
        add_result_names(csv << "replica", replicas[0]);
        for (std::size_t r = 0; r < replicas.size(); ++r) {
          csv.end_row();
          add_result_values(csv << r, replicas[r]);
        }
        write_text(folder_ / files::replicas, csv.text() + '\n');
      }
      write_text(folder_ / files::summary, summary_text(report));
    });
  }

 private:
  /// Visits what a checkpoint holds, for both writing and reading.
  static std::function<void(Archive&)> contents(AnyModel& model, RunState& state) {
    return [&](Archive& archive) {
      archive.part("run", state);
      archive.part("state", model);
    };
  }

  const RunOptions& options_;
  std::filesystem::path folder_;
  Communicator ranks_;
  std::string identity_;
  decltype(Description::files) model_files_;
  std::optional<FolderLock> lock_;    // on rank 0
  std::optional<SeriesFile> series_;  // on rank 0
};

}  // namespace ergodyn::detail

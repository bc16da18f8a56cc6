// One model's share of the run loop (loop.hpp): its step, its latest observables, their running
// averages, and its output folder. The loop calls open() and start(), then advance() and
// checkpoint() as often as needed, and last finish(). A "leg" is the part of a run that one process
// carries out, from a start or a resume until it stops.
#pragma once

#include <ergodyn/analysis/log_time.hpp>
#include <ergodyn/io/write_fields.hpp>
#include <ergodyn/run/any_model.hpp>
#include <ergodyn/run/detail/accumulator.hpp>
#include <ergodyn/run/detail/cost.hpp>
#include <ergodyn/run/detail/series.hpp>
#include <ergodyn/run/detail/store.hpp>
#include <ergodyn/run/state_hash.hpp>

#include <deque>

namespace ergodyn::detail {

/// The bytes of host memory that the bins of `averages` running means will take, with the copy that
/// a checkpoint makes. Throws an InputError if that much is not free. Collective.
inline double require_memory_for_averages(double averages, const RunOptions& options,
                                          const Communicator& ranks) {
  const Index rows = std::max<Index>(0, options.steps - options.warmup) / options.measure_every + 1;
  const double bytes = 2 * sizeof(double) * averages *
                       static_cast<double>(std::min<Index>(rows, RunningMean::max_bins));
  ranks.agree([&] {
    require_bytes(concat("the ", averages, " averages of the replicas"), bytes,
                  free_host_bytes() / ranks.size_on_node(), "host");
  });
  return bytes;
}

/// The model and the options must outlive this object. With several ranks, its calls are
/// collective, and only rank 0 touches the files. If the options name no folder, it writes nothing.
class ModelRun {
 public:
  ModelRun(AnyModel& model, const RunOptions& options)
      : model_(model),
        options_(options),
        description_(describe_run(model.describe(), options)),
        observables_(observe(Costly::skipped)),
        accumulator_(observables_, description_),
        series_columns_(SeriesFile::columns_for(observables_)) {
    require_memory_for_averages(accumulator_.averages(), options, ranks());
  }

  Index step() const { return step_; }
  bool is_complete() const { return step_ == options_.steps || model_.ended_at(); }
  /// Whether the observation at `step` enters the averages.
  bool is_averaged(Index step) const {
    return step >= options_.warmup && step % options_.measure_every == 0;
  }

  /// Locks the folder, and loads the checkpoint if the run resumes; returns whether it did. No file
  /// of a run is changed until every check has passed.
  bool open() {
    const fs::path& folder = options_.out;
    if (folder.empty()) return false;
    ranks().on_root([&] { lock_.emplace(folder, options_.if_exists); });
    const std::string path = checkpoint_to_resume(options_, ranks());
    resumed_ = !path.empty();
    if (resumed_) {
      read_checkpoint(path, ranks(), identity_text(description_),
                      [&](Archive& from) { serialize(from); });
      require_not_past(options_, step_);
      earlier_legs_ = cost_;
    }
    ranks().on_root([&] {
      std::vector<std::string> own = run_files(description_.files(options_.steps), options_);
      if (model_.has_fields()) own.insert(own.end(), {files::fields, files::fields_index});
      if (accumulator_.replicas() > 1) own.emplace_back(files::replicas);
      for (const auto& table : description_.tables) own.push_back(table.first + ".csv");
      require_no_foreign_files(folder, own);
      const fs::path series = folder / files::series;
      if (resumed_) SeriesFile::require_intact(series, series_length_, series_tail_);
      if (series_length_ > 0)
        series_columns_ = SeriesFile::columns_in(series, observables_, accumulator_.replicas());
      if (!resumed_) remove_run(folder);
      claim_files(folder, own);
    });
    model_.open(options_);
    const bool is_done = is_complete();  // collective for an Ensemble, so all ranks ask
    ranks().on_root([&] {
      // An earlier leg's summary is about to be out of date.
      if (!is_done) fs::remove(folder / files::summary);
      if (options_.on_start) options_.on_start();
      series_.emplace(folder / files::series, series_length_);
    });
    return resumed_;
  }

  /// Makes the first measurement. Coupled models read each other's states, so every model of the
  /// loop must be open by now.
  void start() {
    if (resumed_) {
      observables_ = observe(Costly::skipped);
    } else {
      if (is_averaged(step_)) add_costly_measurements();
      record(step_, std::move(observables_));
    }
  }

  /// Takes a batch of steps, and observes the model. Observing also waits for the device, and so
  /// reveals any error in those steps. With `run_ahead`, a model that has `observe_later` may be
  /// left with measurements pending, which `catch_up` must record before a checkpoint or the end.
  void advance(Index steps, bool run_ahead) {
    constexpr std::size_t max_pending = 2;
    flushing_on_error([&] {
      model_.advance(steps);
      step_ = model_.ended_at().value_or(step_ + steps);
      const Costly costly = is_averaged(step_) ? Costly::measured : Costly::skipped;
      PendingObservation later = run_ahead ? observe_later(costly) : nullptr;
      if (later) pending_.emplace_back(step_, std::move(later));
      const bool is_pending = !pending_.empty() && pending_.back().first == step_;
      record_pending(is_pending ? max_pending : 0);
      if (!is_pending) record(step_, observe(costly));
    });
  }

  /// Records the measurements that are pending.
  void catch_up() {
    flushing_on_error([&] { record_pending(0); });
  }

  /// Sets the seconds and joules that have been spent since the run was started or resumed.
  void set_leg_cost(const Cost& leg) { cost_ = earlier_legs_ + leg; }

  void checkpoint() {
    if (options_.out.empty()) return;
    ranks().on_root([&] { std::tie(series_length_, series_tail_) = series_->sync(); });
    write_checkpoint(options_.out, ranks(), identity_text(description_),
                     [&](Archive& to) { serialize(to); });
  }

  /// Computes the results, writes them to the folder, and returns them. `signal` is the signal that
  /// stopped the loop, or 0.
  Report finish(int signal) {
    const bool complete = is_complete();
    // These give only the last values. They stay out of the series, which would otherwise show
    // where a run had ended before it was extended.
    if (complete) add_costly_measurements();
    const Accumulator::Results results = accumulator_.results(observables_);
    Report report{complete, complete ? 0 : signal, step_, description_, results.combined};
    report.state_hash = state_hash(model_);
    report.seconds = cost_.seconds;
    report.work = description_.work_per_step * static_cast<double>(step_);
    report.energy = cost_.energy;
    if (step_ == 0) report.energy.reason = "no step was taken";
    report.tables = results.tables;
    report.warning = model_.warning();
    for (const Result& finding : model_.findings()) report.results.push_back(finding);
    add_constants(report);
    for (Result& result : report.results) {
      if (description_.exact.contains(result.name)) result.exact = description_.exact[result.name];
      constexpr double max_errors = 5;
      if (description_.equilibrium &&
          std::abs(result.estimate.value - result.exact) > max_errors * result.estimate.error)
        result.distrust("it is over five errors from the exact value");
    }
    if (!options_.out.empty()) write_results(report, results.replicas);
    return report;
  }

 private:
  enum class Costly { skipped, measured };

  /// Has the model skip its costly measurements, or not, while this object lives. So the caller's
  /// own observations are whole, however the run ends.
  class SkipScope {
   public:
    SkipScope(AnyModel& model, Costly costly) : model_(model) {
      model_.skip_costly_measurements(costly == Costly::skipped);
    }
    SkipScope(const SkipScope&) = delete;
    SkipScope& operator=(const SkipScope&) = delete;
    ~SkipScope() { model_.skip_costly_measurements(false); }

   private:
    AnyModel& model_;
  };

  const Communicator& ranks() const { return description_.ranks; }

  std::vector<Observable> observe(Costly costly) {
    const SkipScope scope(model_, latest_ = costly);
    return model_.observe();
  }

  PendingObservation observe_later(Costly costly) {
    const SkipScope scope(model_, latest_ = costly);
    return model_.observe_later();
  }

  /// Observes the present state again, if the latest observation has skipped anything.
  void add_costly_measurements() {
    const auto is_empty = [](const Observable& one) { return one.values.empty(); };
    if (latest_ == Costly::measured ||
        std::none_of(observables_.begin(), observables_.end(), is_empty))
      return;
    observables_ = observe(Costly::measured);
    accumulator_.check(step_, observables_, options_.max_drift);
  }

  /// Visits what a checkpoint holds, for both writing and reading. The names are a stored format.
  void serialize(Archive& archive) {
    archive.value("run/step", step_);
    archive.value("run/series_length", series_length_);
    archive.value("run/series_tail", series_tail_);
    archive.part("run/cost", cost_);
    archive.part("run/tally", accumulator_);
    archive.part("state", model_);
  }

  /// Checks the latest observables, but accumulates them only at multiples of `measure_every`. So
  /// the series and the averages do not depend on the batches, or on where a run was stopped.
  void record(Index step, std::vector<Observable> observables) {
    observables_ = std::move(observables);
    accumulator_.check(step, observables_, options_.max_drift);
    if (step % options_.measure_every != 0) return;
    accumulator_.add(observables_, is_averaged(step));
    if (options_.out.empty() || !keeps_row(step)) return;
    ranks().on_root([&] {
      series_->add(step, observables_, series_columns_, accumulator_.replicas());
      series_->flush_if_due();
    });
  }

  /// Records the oldest pending measurements, until at most `keep` are left.
  void record_pending(std::size_t keep) {
    for (; pending_.size() > keep; pending_.pop_front())
      record(pending_.front().first, pending_.front().second());
  }

  /// Calls `work`. If the run fails in it, the series shows what led up to the failure.
  template <class Work>
  void flushing_on_error(const Work& work) {
    try {
      work();
    } catch (const RunError&) {
      if (series_) series_->flush();
      throw;
    }
  }

  /// With `rows_per_decade`, only the first measurement in each logarithmic bin of steps gets a
  /// row.
  bool keeps_row(Index step) const {
    const LogTime bins{options_.rows_per_decade};
    return bins.per_decade == 0 || step == 0 ||
           bins.bin_of(step) > bins.bin_of(step - options_.measure_every);
  }

  /// Writes the fields, the tables, replicas.csv and summary.json. The summary comes last, so that
  /// a program that waits for it finds the rest complete.
  void write_results(const Report& report, const std::vector<std::vector<Result>>& replicas) const {
    const std::vector<Field> fields = model_.fields();
    ranks().on_root([&] {
      if (!fields.empty()) write_fields(options_.out, fields);
      for (const auto& [name, table] : report.tables)
        write_text(options_.out / (name + ".csv"), csv_text(table));
      if (replicas.size() > 1) {
        Csv csv;
        add_result_names(csv << "replica", replicas[0]);
        for (std::size_t r = 0; r < replicas.size(); ++r) {
          csv.end_row();
          add_result_values(csv << r, replicas[r]);
        }
        write_text(options_.out / files::replicas, csv.text() + '\n');
      }
      write_text(options_.out / files::summary, summary_text(report));
    });
  }

  AnyModel& model_;
  const RunOptions& options_;
  Description description_;
  Costly latest_ = Costly::skipped;  ///< in the latest observation
  std::vector<Observable> observables_;
  std::deque<std::pair<Index, PendingObservation>> pending_;  ///< with their steps, oldest first
  Accumulator accumulator_;
  std::vector<std::size_t> series_columns_;  ///< the observables in series.csv; used on rank 0
  Index step_ = 0;
  Cost cost_;          ///< of all legs so far
  Cost earlier_legs_;  ///< the cost that the checkpoint held
  bool resumed_ = false;
  Index series_length_ = 0;           ///< the bytes of series.csv at the last checkpoint
  std::uint64_t series_tail_ = 0;     ///< a hash of the last of those bytes
  std::optional<FolderLock> lock_;    ///< on rank 0
  std::optional<SeriesFile> series_;  ///< on rank 0
};

}  // namespace ergodyn::detail

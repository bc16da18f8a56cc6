// The run loop. It advances a model in batches of steps, measures it, writes checkpoints, stops in
// time for a signal or a time limit, and returns a Report. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/write_queue.hpp>
#include <ergodyn/run/detail/batch_scheduler.hpp>
#include <ergodyn/run/detail/model_run.hpp>

#include <deque>

namespace ergodyn {
namespace detail {

/// Advances one or more models in lockstep: one for run(), and several for the points of a scan
/// that share a batch. Their options may differ only in the folder, and no model may end before the
/// others.
class Loop {
 public:
  Loop(std::span<AnyModel> models, std::span<const RunOptions> options)
      : options_(options[0]),
        description_(models[0].describe()),
        scheduler_(options_, description_) {
    for (std::size_t i = 0; i < models.size(); ++i) runs_.emplace_back(models[i], options[i]);
  }

  std::vector<Report> run() {
    const WriteQueue::Scope writing;
    const bool saved = begin();
    const Index first_step = step();
    const int signal = runs_[0].is_complete() ? 0 : take_steps();
    if (!saved || step() > first_step) checkpoint();
    std::vector<Report> reports;
    reports.reserve(runs_.size());
    for (ModelRun& model : runs_) reports.push_back(model.finish(signal));
    return reports;
  }

 private:
  Index step() const { return runs_[0].step(); }

  /// Opens the folders, and makes the first measurement. Returns whether every model now has a
  /// checkpoint of the current step.
  bool begin() {
    const Stopwatch loading;
    bool resumed = true;
    for (ModelRun& model : runs_) resumed = model.open() && resumed;
    for (ModelRun& model : runs_) model.start();
    scheduler_.record_checkpoint(2 * loading.seconds());  // a guess, until one has been timed
    // A first checkpoint shows how much time to reserve under `max_wall`, and gives several models
    // a common step to resume from.
    if (resumed || (std::isinf(options_.max_wall) && runs_.size() == 1)) return resumed;
    checkpoint();
    return true;
  }

  /// Advances until the run is complete or must stop, and returns the stop signal, or 0.
  int take_steps() {
    const Communicator& ranks = description_.ranks;
    const auto count = static_cast<double>(runs_.size());
    Progress progress(ranks.is_root() ? options_.progress : nullptr,
                      {step(), options_.steps - step()}, count * description_.work_per_step,
                      description_.work_unit);
    EnergyMeter meter(description_.machine);
    const Stopwatch leg;
    // The device runs ahead of the host only in short batches, so that it cannot overrun a time
    // limit.
    constexpr double max_seconds_to_run_ahead = 0.005;
    bool rows_are_quick = false;
    while (true) {
      const Stopwatch watch;
      const Index to_next_row = options_.measure_every - step() % options_.measure_every;
      const Index steps =
          std::min({scheduler_.batch_steps(), to_next_row, options_.steps - step()});
      for (ModelRun& model : runs_) model.advance(steps, rows_are_quick);
      progress.show(step());

      const BatchScheduler::Decision decision =
          scheduler_.decide(steps, watch.seconds(), runs_[0].is_averaged(step()));
      const bool ends = decision.stop() || runs_[0].is_complete();
      rows_are_quick =
          steps == options_.measure_every && decision.seconds < max_seconds_to_run_ahead;
      if (ends || decision.checkpoint) {
        for (ModelRun& model : runs_) model.catch_up();
        WriteQueue::wait_for_all();  // so that the seconds and joules include the output
        const Cost each = Cost{leg.seconds(), sum_over_ranks(meter.read(), ranks)} / count;
        for (ModelRun& model : runs_) model.set_leg_cost(each);
      }
      if (ends) return decision.signal;
      if (decision.checkpoint) checkpoint();
    }
  }

  void checkpoint() {
    const Stopwatch watch;
    for (ModelRun& model : runs_) model.checkpoint();
    scheduler_.record_checkpoint(watch.seconds());
  }

  const RunOptions& options_;
  Description description_;
  BatchScheduler scheduler_;
  std::deque<ModelRun> runs_;
};

}  // namespace detail

/// Advances a model to step `options.steps`, or until a signal or the time limit stops it, and
/// reports its results.
///
/// With `options.out` it writes the series, checkpoints and summary.json there. To resume, pass a
/// model that was built with the same parameters, and IfExists::resume. The call is collective over
/// the model's ranks, and waits for the device. When it returns or throws, no output is pending.
///
/// Throws an InputError if an option or the folder cannot be used, an UnstableRun if an observable
/// is not finite or a conserved one drifts too far, and a RunError if a write fails.
inline Report run(AnyModel& model, const RunOptions& options) {
  options.validate();
  return detail::Loop({&model, 1}, {&options, 1}).run()[0];
}

/// Runs a model of any Runnable type, as run(AnyModel&, const RunOptions&) does.
template <Runnable M>
Report run(M& model, const RunOptions& options) {
  AnyModel any(model);
  return run(any, options);
}

}  // namespace ergodyn

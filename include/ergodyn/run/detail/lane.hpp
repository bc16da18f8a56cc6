// One model in the run loop, with its averages and its folder.
#pragma once

#include <ergodyn/analysis/log_time.hpp>
#include <ergodyn/run/detail/store.hpp>
#include <ergodyn/run/state_hash.hpp>

namespace ergodyn::detail {

/// The host memory that so many averages will take, with the copy that a checkpoint makes. Throws
/// an InputError if it is not there.
inline double room_for_averages(double averages, const RunOptions& options,
                                const Communicator& ranks) {
  const Index rows = std::max<Index>(0, options.steps - options.warmup) / options.measure_every + 1;
  const double bytes = 2 * sizeof(double) * averages *
                       static_cast<double>(std::min<Index>(rows, RunningMean::most_bins));
  ranks.agree([&] {
    require_bytes(concat("the ", averages, " averages of the replicas"), bytes,
                  free_host_bytes() / ranks.size_on_node(), "host");
  });
  return bytes;
}

class Lane {
 public:
  Lane(AnyModel& model, const RunOptions& options)
      : model_(model),
        options_(options),
        description_(describe_run(model.describe(), options)),
        now_(model.observe()),
        state_{Tally(now_, description_)},
        store_(options, description_) {
    room_for_averages(state_.tally.averages(), options, description_.ranks);
  }

  Index step() const { return state_.step; }
  bool is_complete() const { return state_.step == options_.steps || model_.ended_at(); }

  /// Takes the folder and loads any checkpoint. Returns whether there was one.
  bool open() {
    resumed_ = store_.open(model_, state_);
    earlier_ = state_.cost;
    return resumed_;
  }

  /// Makes the first measurement. Coupled models read each other's states, so every lane must be
  /// open by now.
  void start() {
    if (resumed_) {
      now_ = model_.observe();
    } else {
      record();
    }
  }

  // Observing also waits for the steps, and brings out any fault among them.
  void advance(Index steps) {
    try {
      model_.advance(steps);
      state_.step = model_.ended_at().value_or(state_.step + steps);
      now_ = model_.observe();
      record();
    } catch (const RunError&) {
      store_.flush_rows();
      throw;
    }
  }

  void leg_has_cost(const Cost& leg) { state_.cost = earlier_ + leg; }
  void checkpoint() { store_.checkpoint(model_, state_); }

  Report finish(int signal) {
    const Tally::Results results = state_.tally.results(now_);
    const bool complete = is_complete();
    Report report{complete,
                  complete ? 0 : signal,
                  state_.step,
                  description_,
                  results.combined,
                  state_hash(model_),
                  state_.cost.seconds,
                  description_.work_per_step * static_cast<double>(state_.step),
                  state_.cost.energy};
    if (state_.step == 0) report.energy.reason = "no step was taken";
    report.warning = model_.warning();
    for (const Result& finding : model_.findings()) report.results.push_back(finding);
    add_constants(report);
    for (Result& result : report.results) {
      if (description_.exact.contains(result.name)) result.exact = description_.exact[result.name];
      if (description_.equilibrium &&
          std::abs(result.estimate.value - result.exact) > 5 * result.estimate.error)
        result.distrust("it is over five errors from the exact value");
    }
    store_.write_results(model_, report, results.replicas);
    return report;
  }

 private:
  // Only steps on the grid count, so that the series and the averages do not depend on where a run
  // was stopped.
  void record() {
    state_.tally.check(state_.step, now_, options_.max_drift);
    if (state_.step % options_.measure_every != 0) return;
    state_.tally.add(now_, state_.step >= options_.warmup);
    if (keeps_row()) store_.add_row(state_, now_);
  }

  bool keeps_row() const {
    const LogTime bins{options_.rows_per_decade};
    return bins.per_decade == 0 || step() == 0 ||
           bins.bin_of(step()) > bins.bin_of(step() - options_.measure_every);
  }

  AnyModel& model_;
  const RunOptions& options_;
  Description description_;
  std::vector<Observable> now_;
  RunState state_;
  Store store_;
  Cost earlier_;
  bool resumed_ = false;
};

}  // namespace ergodyn::detail

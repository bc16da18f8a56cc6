// One model's share of the run loop (loop.hpp): its step, its latest observables, their running
// averages, and its output folder. The loop calls open() and start(), then advance() and
// checkpoint() as often as needed, and last finish().
#pragma once

#include <ergodyn/analysis/log_time.hpp>
#include <ergodyn/run/detail/store.hpp>
#include <ergodyn/run/state_hash.hpp>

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
/// collective.
class ModelRun {
 public:
  ModelRun(AnyModel& model, const RunOptions& options)
      : model_(model),
        options_(options),
        description_(describe_run(model.describe(), options)),
        observables_(model.observe()),
        state_{Accumulator(observables_, description_)},
        store_(options, description_) {
    require_memory_for_averages(state_.accumulator.averages(), options, description_.ranks);
  }

  Index step() const { return state_.step; }
  bool is_complete() const { return state_.step == options_.steps || model_.ended_at(); }

  /// Locks the folder, and loads the checkpoint if the run resumes. Returns whether it did.
  bool open() {
    resumed_ = store_.open(model_, state_);
    earlier_legs_ = state_.cost;
    return resumed_;
  }

  /// Makes the first measurement. Coupled models read each other's states, so every model of the
  /// loop must be open by now.
  void start() {
    if (resumed_) {
      observables_ = model_.observe();
    } else {
      record();
    }
  }

  /// Takes a batch of steps, and observes the model. Observing also waits for the device, and so
  /// reveals any error in those steps.
  void advance(Index steps) {
    try {
      model_.advance(steps);
      state_.step = model_.ended_at().value_or(state_.step + steps);
      observables_ = model_.observe();
      record();
    } catch (const RunError&) {
      store_.flush_rows();
      throw;
    }
  }

  /// Sets the seconds and joules that have been spent since the run was started or resumed.
  void set_leg_cost(const Cost& leg) { state_.cost = earlier_legs_ + leg; }
  void checkpoint() { store_.checkpoint(model_, state_); }

  /// Computes the results, writes them to the folder, and returns them. `signal` is the signal that
  /// stopped the loop, or 0.
  Report finish(int signal) {
    const Accumulator::Results results = state_.accumulator.results(observables_);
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
      constexpr double max_errors = 5;
      if (description_.equilibrium &&
          std::abs(result.estimate.value - result.exact) > max_errors * result.estimate.error)
        result.distrust("it is over five errors from the exact value");
    }
    store_.write_results(model_, report, results.replicas);
    return report;
  }

 private:
  /// Checks the latest observables, but accumulates them only at multiples of `measure_every`. So
  /// the series and the averages do not depend on the batches, or on where a run was stopped.
  void record() {
    state_.accumulator.check(state_.step, observables_, options_.max_drift);
    if (state_.step % options_.measure_every != 0) return;
    state_.accumulator.add(observables_, state_.step >= options_.warmup);
    if (keeps_row()) store_.add_row(state_, observables_);
  }

  /// With `rows_per_decade`, only the first measurement in each logarithmic bin of steps gets a
  /// row.
  bool keeps_row() const {
    const LogTime bins{options_.rows_per_decade};
    return bins.per_decade == 0 || step() == 0 ||
           bins.bin_of(step()) > bins.bin_of(step() - options_.measure_every);
  }

  AnyModel& model_;
  const RunOptions& options_;
  Description description_;
  std::vector<Observable> observables_;
  RunState state_;
  RunStore store_;
  Cost earlier_legs_;
  bool resumed_ = false;
};

}  // namespace ergodyn::detail

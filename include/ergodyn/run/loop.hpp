// The run loop: steps, measurements, checkpoints, and a report.
#pragma once

#include <ergodyn/run/pace.hpp>
#include <ergodyn/run/state_hash.hpp>
#include <ergodyn/run/store.hpp>

namespace ergodyn {
namespace detail {

class Loop {
 public:
  Loop(AnyModel& model, const RunOptions& options)
      : model_(model),
        options_(options),
        description_(describe_run(model.describe(), options)),
        now_(model.observe()),
        state_{Tally(now_)},
        store_(options, description_),
        pace_(options, description_.ranks) {}

  Report run() {
    const bool resumed = begin();
    const Index first_step = state_.step;
    Pace::Decision last;
    if (state_.step < options_.steps) last = take_steps();
    if (!resumed || state_.step > first_step) checkpoint();
    return finish(last.signal);
  }

 private:
  bool begin() {
    const Stopwatch loading;
    const bool resumed = store_.open(model_, state_);
    if (resumed) {
      pace_.checkpoint_took(2 * loading.seconds());  // a guess, until one has been written
      now_ = model_.observe();
    } else {
      record();
      if (std::isfinite(options_.max_wall)) checkpoint();  // to learn how long one takes
    }
    return resumed;
  }

  Pace::Decision take_steps() {
    const Communicator& ranks = description_.ranks;
    Progress progress(ranks.is_root() ? options_.progress : nullptr,
                      {state_.step, options_.steps - state_.step}, description_.work_per_step,
                      description_.work_unit);
    const Cost earlier = state_.cost;
    EnergyMeter meter(description_.machine);
    const Stopwatch leg;
    while (true) {
      const Stopwatch watch;
      const Index to_next_row = options_.measure_every - state_.step % options_.measure_every;
      const Index steps = std::min({pace_.slice(), to_next_row, options_.steps - state_.step});
      step(steps);
      progress.show(state_.step);

      const Pace::Decision decision = pace_.decide(steps, watch.seconds());
      const bool ends = decision.stop() || state_.step == options_.steps;
      if (ends || decision.checkpoint)
        state_.cost = earlier + Cost{leg.seconds(), over_ranks(meter.read(), ranks)};
      if (ends) return decision;
      if (decision.checkpoint) checkpoint();
    }
  }

  // Observing also waits for the steps, and brings out any fault among them.
  void step(Index steps) {
    try {
      model_.advance(steps);
      state_.step += steps;
      now_ = model_.observe();
      record();
    } catch (const RunError&) {
      store_.flush_rows();
      throw;
    }
  }

  // Only steps on the grid count, so that the series and the averages do not depend on where a run
  // was stopped.
  void record() {
    state_.tally.check(state_.step, now_, options_.max_drift);
    if (state_.step % options_.measure_every != 0) return;
    state_.tally.add(now_, state_.step >= options_.warmup);
    store_.add_row(state_, now_);
  }

  void checkpoint() {
    const Stopwatch watch;
    store_.checkpoint(model_, state_);
    pace_.checkpoint_took(watch.seconds());
  }

  Report finish(int signal) {
    std::vector<std::vector<Result>> replicas;
    for (std::size_t r = 0; r < state_.tally.replicas(); ++r)
      replicas.push_back(state_.tally.results(now_, r));
    const bool complete = state_.step == options_.steps;
    Report report{complete,
                  complete ? 0 : signal,
                  state_.step,
                  description_,
                  state_.tally.combined(replicas),
                  state_hash(model_),
                  state_.cost.seconds,
                  description_.work_per_step * static_cast<double>(state_.step),
                  state_.cost.energy};
    if (state_.step == 0) report.energy.reason = "no step was taken";
    for (Result& result : report.results) {
      if (description_.exact.contains(result.name)) result.exact = description_.exact[result.name];
    }
    store_.write_results(model_, report, replicas);
    return report;
  }

  AnyModel& model_;
  const RunOptions& options_;
  Description description_;
  std::vector<Observable> now_;
  RunState state_;
  Store store_;
  Pace pace_;
};

}  // namespace detail

/// Takes a model to `options.steps`, or until a signal or the time limit stops it. To resume, give
/// it a model built with the same parameters.
inline Report run(AnyModel& model, const RunOptions& options) {
  options.validate();
  return detail::Loop(model, options).run();
}

template <Runnable M>
Report run(M& model, const RunOptions& options) {
  AnyModel any(model);
  return run(any, options);
}

}  // namespace ergodyn

// The run loop: steps, measurements, checkpoints, and a report.
#pragma once

#include <ergodyn/run/detail/lane.hpp>
#include <ergodyn/run/detail/pace.hpp>

#include <deque>

namespace ergodyn {
namespace detail {

/// Takes models through the same steps together. Their options differ only in the folder, and none
/// may end before the others.
class Loop {
 public:
  Loop(std::span<AnyModel> models, std::span<const RunOptions> options)
      : options_(options[0]), description_(models[0].describe()), pace_(options_, description_) {
    for (std::size_t i = 0; i < models.size(); ++i) lanes_.emplace_back(models[i], options[i]);
  }

  std::vector<Report> run() {
    const bool saved = begin();
    const Index first_step = step();
    Pace::Decision last;
    if (!lanes_[0].is_complete()) last = take_steps();
    if (!saved || step() > first_step) checkpoint();
    std::vector<Report> reports;
    reports.reserve(lanes_.size());
    for (Lane& lane : lanes_) reports.push_back(lane.finish(last.signal));
    return reports;
  }

 private:
  Index step() const { return lanes_[0].step(); }

  /// Returns whether every lane has a checkpoint of this step.
  bool begin() {
    const Stopwatch loading;
    bool resumed = true;
    for (Lane& lane : lanes_) resumed = lane.open() && resumed;
    for (Lane& lane : lanes_) lane.start();
    pace_.checkpoint_took(2 * loading.seconds());  // a guess, until one has been written
    // A first checkpoint tells how long one takes, and gives several lanes a step in common.
    if (resumed || (std::isinf(options_.max_wall) && lanes_.size() == 1)) return resumed;
    checkpoint();
    return true;
  }

  Pace::Decision take_steps() {
    const Communicator& ranks = description_.ranks;
    const auto lanes = static_cast<double>(lanes_.size());
    Progress progress(ranks.is_root() ? options_.progress : nullptr,
                      {step(), options_.steps - step()}, lanes * description_.work_per_step,
                      description_.work_unit);
    EnergyMeter meter(description_.machine);
    const Stopwatch leg;
    while (true) {
      const Stopwatch watch;
      const Index to_next_row = options_.measure_every - step() % options_.measure_every;
      const Index steps = std::min({pace_.slice(), to_next_row, options_.steps - step()});
      for (Lane& lane : lanes_) lane.advance(steps);
      progress.show(step());

      const Pace::Decision decision = pace_.decide(steps, watch.seconds());
      const bool ends = decision.stop() || lanes_[0].is_complete();
      if (ends || decision.checkpoint) {
        const Cost each = Cost{leg.seconds(), over_ranks(meter.read(), ranks)} / lanes;
        for (Lane& lane : lanes_) lane.leg_has_cost(each);
      }
      if (ends) return decision;
      if (decision.checkpoint) checkpoint();
    }
  }

  void checkpoint() {
    const Stopwatch watch;
    for (Lane& lane : lanes_) lane.checkpoint();
    pace_.checkpoint_took(watch.seconds());
  }

  const RunOptions& options_;
  Description description_;
  Pace pace_;
  std::deque<Lane> lanes_;
};

}  // namespace detail

/// Takes a model to `options.steps`, or until a signal or the time limit stops it. To resume, give
/// it a model built with the same parameters.
inline Report run(AnyModel& model, const RunOptions& options) {
  options.validate();
  return detail::Loop({&model, 1}, {&options, 1}).run()[0];
}

template <Runnable M>
Report run(M& model, const RunOptions& options) {
  AnyModel any(model);
  return run(any, options);
}

}  // namespace ergodyn

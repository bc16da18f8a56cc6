// Splits a run into batches of steps. Between batches the ranks vote on whether to checkpoint or
// stop, so that all of them do so at the same step.
//
// A batch doubles or halves until it takes about a tenth of a second, so that a run answers a
// signal promptly. Each batch ends with a call of the model's `observe`; where that is costly
// (Description::steps_per_look), a batch may take a few seconds.
#pragma once

#include <ergodyn/run/model.hpp>
#include <ergodyn/run/options.hpp>
#include <ergodyn/run/signals.hpp>

namespace ergodyn::detail {

class BatchScheduler {
 public:
  /// What to do after a batch.
  struct Decision {
    int signal = 0;            ///< a stop signal that some rank has received, or 0
    bool out_of_time = false;  ///< another batch might overrun max_wall
    bool checkpoint = false;   ///< a periodic checkpoint is due
    double seconds = 0;        ///< the time that the slowest rank took for the batch

    bool stop() const { return signal != 0 || out_of_time; }
  };

  BatchScheduler(const RunOptions& options, const Description& model)
      : options_(options), ranks_(model.ranks), min_batch_steps_(model.steps_per_look) {}

  /// The most steps that the next batch may have.
  Index batch_steps() const { return batch_steps_; }

  /// Notes that a checkpoint was just written, and how long that took.
  void record_checkpoint(double seconds) {
    checkpoint_seconds_ = seconds;
    since_checkpoint_ = Stopwatch();
  }

  /// Call it after each batch, with the batch's steps and seconds. `measured_all` says that the
  /// batch ended with the model's costly measurements. It is collective, and returns the same
  /// decision on every rank.
  Decision decide(Index steps, double seconds, bool measured_all) {
    if (measured_all) measuring_seconds_ = seconds;
    // The time to keep for one more batch if it doubles, for the checkpoint, the hash and the
    // fields, and for a margin.
    const double reserve = 2 * std::max(seconds, measuring_seconds_) + 3 * checkpoint_seconds_ +
                           std::min(margin_fraction * options_.max_wall, max_margin_seconds);
    Decision all{StopSignals::received(), options_.clock.seconds() + reserve >= options_.max_wall,
                 since_checkpoint_.seconds() >= options_.checkpoint_every, seconds};
    for (const Decision& vote : ranks_.all_gather(all))
      all = {std::max(all.signal, vote.signal), all.out_of_time || vote.out_of_time,
             all.checkpoint || vote.checkpoint, std::max(all.seconds, vote.seconds)};
    const Target if_kept = batch_steps_ < min_batch_steps_ ? costly_observe : usual;
    const Target if_halved =
        steps / 2 < min_batch_steps_ && min_batch_steps_ > 1 ? costly_observe : usual;
    if (all.seconds < if_kept.min_seconds && steps == batch_steps_ &&
        batch_steps_ < max_batch_steps)
      batch_steps_ *= 2;
    if (all.seconds > if_halved.max_seconds) batch_steps_ = std::max<Index>(1, steps / 2);
    return all;
  }

 private:
  /// A batch doubles if it is shorter than this range, and halves if it is longer.
  struct Target {
    double min_seconds;
    double max_seconds;
  };
  static constexpr Target usual{0.05, 0.2};
  static constexpr Target costly_observe{1, 4};  ///< for a batch of under min_batch_steps_
  static constexpr Index max_batch_steps = Index{1} << 60;  ///< so that doubling cannot overflow
  static constexpr double margin_fraction = 0.02;           ///< of max_wall
  static constexpr double max_margin_seconds = 5;

  const RunOptions& options_;
  Communicator ranks_;
  Index min_batch_steps_;
  Index batch_steps_ = 1;
  double measuring_seconds_ = 0;  ///< of the latest batch that ended with the costly measurements
  double checkpoint_seconds_ = 0;
  Stopwatch since_checkpoint_;
};

}  // namespace ergodyn::detail

// When a run looks up from its steps, and what it decides then. All ranks decide alike.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/run/model.hpp>
#include <ergodyn/run/options.hpp>
#include <ergodyn/run/signals.hpp>

namespace ergodyn::detail {

class Pace {
 public:
  struct Decision {
    int signal = 0;
    bool out_of_time = false;
    bool checkpoint = false;

    bool stop() const { return signal != 0 || out_of_time; }
  };

  Pace(const RunOptions& options, const Description& model)
      : options_(options), ranks_(model.ranks), thrifty_(model.steps_per_look) {}

  /// The most steps to take at once: about a tenth of a second's worth, or a few seconds' if a
  /// measurement would outweigh that.
  Index slice() const { return slice_; }

  void checkpoint_took(double seconds) {
    checkpoint_seconds_ = seconds;
    since_checkpoint_ = Stopwatch();
  }

  /// To be called after each slice, with its length and time.
  Decision decide(Index steps, double seconds) {
    // Room for the next slice if it doubles, then for the checkpoint, the hash and the fields.
    const double reserve =
        2 * seconds + 3 * checkpoint_seconds_ + std::min(0.02 * options_.max_wall, 5.0);
    struct Vote {
      Decision decision;
      double seconds;
    };
    const Vote mine{
        {StopSignals::received(), options_.clock.seconds() + reserve >= options_.max_wall,
         since_checkpoint_.seconds() >= options_.checkpoint_every},
        seconds};
    Decision all;
    for (const Vote& vote : ranks_.all_gather(mine)) {
      all = {std::max(all.signal, vote.decision.signal),
             all.out_of_time || vote.decision.out_of_time,
             all.checkpoint || vote.decision.checkpoint};
      seconds = std::max(seconds, vote.seconds);
    }
    if (seconds < (slice_ < thrifty_ ? 1 : 0.05) && steps == slice_ && slice_ < (Index{1} << 60))
      slice_ *= 2;
    if (seconds > (steps / 2 < thrifty_ && thrifty_ > 1 ? 4 : 0.2))
      slice_ = std::max<Index>(1, steps / 2);
    return all;
  }

 private:
  const RunOptions& options_;
  Communicator ranks_;
  Index thrifty_;
  Index slice_ = 1;
  double checkpoint_seconds_ = 0;
  Stopwatch since_checkpoint_;
};

}  // namespace ergodyn::detail

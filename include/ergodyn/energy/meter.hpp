// EnergyMeter measures the joules that the hardware uses between the meter's construction and each
// reading. It adds up the counters of counters.hpp, follows them across wrap-arounds, and gives a
// reason in place of a figure that could be wrong.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/energy/counters.hpp>
#include <ergodyn/energy/detail/ticker.hpp>
#include <ergodyn/io/text.hpp>

#include <map>

namespace ergodyn {

/// The energy used in a window of time, or the reason that it is not known.
struct EnergyReading {
  std::optional<double> joules{};  ///< the sum of `parts`; empty, and not 0, if it is not known
  std::string reason{};            ///< why `joules` is empty
  std::map<std::string, double> parts{};  ///< joules by the name of each counter

  /// Adds the joules of one counter to its part, and to the sum.
  void add(const std::string& name, double part) {
    parts[name] += part;
    joules = joules.value_or(0) + part;
  }

  /// The energy of two windows, or of two machines, together. If either reading has a reason in
  /// place of a figure, so has the sum. A default EnergyReading counts as zero.
  EnergyReading operator+(const EnergyReading& other) const {
    if (!reason.empty()) return *this;
    if (!other.reason.empty()) return other;
    EnergyReading sum = *this;
    for (const auto& [name, part] : other.parts) sum.add(name, part);
    return sum;
  }

  /// The reading as text, to store or to send: the reason on the first line, and then a line
  /// "JOULES NAME" for each part. Checkpoints hold this text.
  std::string to_text() const {
    std::string text = reason + '\n';
    for (const auto& [name, part] : parts) text += concat(part, ' ', name, '\n');
    return text;
  }

  /// The inverse of to_text().
  static EnergyReading from_text(std::string_view text) {
    const std::vector<std::string_view> lines = split(text, '\n');
    EnergyReading reading{{}, std::string(lines[0])};
    for (std::size_t k = 1; k < lines.size() && !lines[k].empty(); ++k) {
      const std::size_t blank = lines[k].find(' ');
      reading.add(std::string(lines[k].substr(blank + 1)),
                  parse_number(lines[k].substr(0, blank)).value_or(0));
    }
    return reading;
  }
};

/// Measures the energy used since its construction.
///
/// The counters cover whole processor packages and GPU boards, with whatever else runs on them. The
/// meter does not wait for the device, so fence the execution space before making it and before
/// reading it.
class EnergyMeter {
 public:
  /// Meters the processors and the machine's GPU. If that GPU has no counter, readings have no
  /// figure.
  explicit EnergyMeter(const Machine& machine = {}) : EnergyMeter(counters_of(gpus_of(machine))) {}

  /// Meters the given counters. If any of them wraps around, a thread polls them every
  /// `poll_seconds`, so that no wrap is missed.
  explicit EnergyMeter(EnergyCounters counters, double poll_seconds = 1)
      : reason_(std::move(counters.reason)) {
    bool wraps = false;
    for (EnergyCounter& counter : counters.found) {
      wraps = wraps || counter.wraps_at > 0;
      const std::optional<double> first = counter.joules();
      counters_.push_back({std::move(counter), first.value_or(0), first, 0});
    }
    watch_ = Stopwatch();
    if (!wraps) return;
    poller_.emplace(poll_seconds, [this] {
      const std::lock_guard lock(mutex_);
      poll();
    });
  }

  /// The energy used so far. It has a reason and no figure if there is no counter, if the window is
  /// shorter than a counter's `min_seconds`, or if a counter has failed, was reset or has stood
  /// still.
  EnergyReading read() {
    if (counters_.empty()) return {{}, "no meter on this machine: " + reason_};
    const std::lock_guard lock(mutex_);
    const double seconds = watch_.seconds();
    poll();
    EnergyReading reading{0.0};
    for (const CounterState& state : counters_) {
      const EnergyCounter& counter = state.counter;
      if (seconds < counter.min_seconds)
        return {{},
                concat("the window, ", rounded(seconds, 2), " s, is too short: ", counter.name,
                       " needs ", counter.min_seconds, " s")};
      if (!state.last) return {{}, concat(counter.name, " was reset, or could not be read")};
      if (state.total == 0 && !counter.name.ends_with("dram"))
        return {{}, concat(counter.name, " did not advance")};
      if (!mirrors_an_earlier(state)) reading.add(counter.name, state.total);
    }
    return reading;
  }

 private:
  struct CounterState {
    EnergyCounter counter;
    double first;                ///< the reading at the start, in joules
    std::optional<double> last;  ///< the latest reading; empty once the counter has failed
    double total;                ///< the joules since the start, across wraps
  };

  /// Whether a counter has had the same readings as an earlier counter of its mirror group.
  /// Counters are read one after the other, so their readings may differ a little.
  bool mirrors_an_earlier(const CounterState& state) const {
    constexpr double joules_apart = 1;
    return !state.counter.mirror_group.empty() &&
           std::any_of(counters_.data(), &state, [&](const CounterState& earlier) {
             return earlier.counter.mirror_group == state.counter.mirror_group &&
                    std::abs(earlier.first - state.first) < joules_apart &&
                    std::abs(earlier.total - state.total) < joules_apart;
           });
  }

  void poll() {
    // A counter that falls has wrapped only if the hardware could have used that much meanwhile.
    constexpr double max_watts = 2000;
    const double max_joules = max_watts * (std::exchange(since_poll_, {}).seconds() + 1);
    for (CounterState& state : counters_) {
      if (!state.last) continue;
      const double before = *state.last;
      state.last = state.counter.joules();
      if (!state.last) continue;
      const double used =
          *state.last - before + (*state.last < before ? state.counter.wraps_at : 0);
      state.total += used;
      if (used < 0 || (*state.last < before && used > max_joules)) state.last.reset();
    }
  }

  std::vector<CounterState> counters_;
  std::string reason_;
  Stopwatch watch_;
  Stopwatch since_poll_;
  std::mutex mutex_;
  std::optional<detail::Ticker> poller_;
};

}  // namespace ergodyn

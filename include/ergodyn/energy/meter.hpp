// Joules used between the construction of a meter and each reading of it.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/energy/detail/ticker.hpp>
#include <ergodyn/energy/nvml.hpp>
#include <ergodyn/energy/powercap.hpp>

#include <algorithm>
#include <map>

namespace ergodyn {

struct EnergyReading {
  std::optional<double> joules{};         ///< never 0: nothing, if there is no true figure
  std::string reason{};                   ///< why there is none
  std::map<std::string, double> parts{};  ///< by counter, so it says what the figure covers
};

/// Those of the processors, and of the GPUs at those PCI addresses. If a GPU has none, there are
/// none.
inline EnergyCounters counters_of(const std::vector<std::string>& gpus) {
  EnergyCounters all = powercap_counters();
  for (const std::string& bus : gpus) {
    EnergyCounters one = nvml_counters(bus);
    if (one.found.empty()) return one;
    all.found.push_back(one.found[0]);
    all.reason.clear();
  }
  return all;
}

inline std::vector<std::string> gpus_of(const Machine& machine) {
  if (machine.gpu_bus.empty()) return {};
  return {machine.gpu_bus};
}

/// The counters cover whole packages and boards, with whatever else runs on them. Wait for the
/// instance before making the meter and before reading it.
class EnergyMeter {
 public:
  /// The processors, and the machine's GPU. Without that GPU's counter there is no figure.
  explicit EnergyMeter(const Machine& machine = {}) : EnergyMeter(counters_of(gpus_of(machine))) {}

  /// Counters that wrap are polled by a thread, so that no turn is missed.
  explicit EnergyMeter(EnergyCounters counters, double poll_seconds = 1)
      : reason_(std::move(counters.reason)) {
    bool wraps = false;
    for (EnergyCounter& counter : counters.found) {
      wraps = wraps || counter.wraps_at > 0;
      const std::optional<double> first = counter.joules();
      tracks_.push_back({std::move(counter), first.value_or(0), first, 0});
    }
    watch_ = Stopwatch();
    if (!wraps) return;
    poller_.emplace(poll_seconds, [this] {
      const std::lock_guard lock(mutex_);
      poll();
    });
  }

  EnergyReading read() {
    if (tracks_.empty()) return {{}, "no meter on this machine: " + reason_};
    const std::lock_guard lock(mutex_);
    const double seconds = watch_.seconds();
    poll();
    EnergyReading reading{0.0};
    for (const Track& track : tracks_) {
      const EnergyCounter& counter = track.counter;
      if (seconds < counter.least_seconds) {
        return {{},
                concat("the window, ", rounded(seconds, 2), " s, is too short: ", counter.name,
                       " needs ", counter.least_seconds, " s")};
      }
      if (!track.last) return {{}, concat(counter.name, " was reset, or could not be read")};
      if (track.total == 0 && !counter.name.ends_with("dram"))
        return {{}, concat(counter.name, " did not advance")};
      if (mirrors_an_earlier(track)) continue;
      reading.parts[counter.name] = track.total;
      *reading.joules += track.total;
    }
    return reading;
  }

 private:
  struct Track {
    EnergyCounter counter;
    double first;
    std::optional<double> last;  ///< nothing, once it has failed
    double total;
  };

  /// Whether it has had the same readings as an earlier counter of its group. They are read one
  /// after the other, so a little energy may lie between them.
  bool mirrors_an_earlier(const Track& track) const {
    constexpr double joules_apart = 1;
    return !track.counter.mirror_group.empty() &&
           std::any_of(tracks_.data(), &track, [&](const Track& earlier) {
             return earlier.counter.mirror_group == track.counter.mirror_group &&
                    std::abs(earlier.first - track.first) < joules_apart &&
                    std::abs(earlier.total - track.total) < joules_apart;
           });
  }

  void poll() {
    // A counter that falls has wrapped only if the hardware could have used that much meanwhile.
    constexpr double max_watts = 2000;
    const double max_joules = max_watts * (std::exchange(since_poll_, {}).seconds() + 1);
    for (Track& track : tracks_) {
      if (!track.last) continue;
      const double before = *track.last;
      track.last = track.counter.joules();
      if (!track.last) continue;
      const double used =
          *track.last - before + (*track.last < before ? track.counter.wraps_at : 0);
      track.total += used;
      if (used < 0 || (*track.last < before && used > max_joules)) track.last.reset();
    }
  }

  std::vector<Track> tracks_;
  std::string reason_;
  Stopwatch watch_;
  Stopwatch since_poll_;
  std::mutex mutex_;
  std::optional<detail::Ticker> poller_;
};

}  // namespace ergodyn

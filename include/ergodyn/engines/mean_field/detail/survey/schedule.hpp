// The steps at which a scan looks at its runs.
#pragma once

#include <ergodyn/analysis/log_time.hpp>
#include <ergodyn/engines/mean_field/survey/scan.hpp>

#include <map>

namespace ergodyn::detail::mean_field {

struct Look {
  double share = 0;  ///< of the trace's bin; 0 if it is not for the trace
  bool opens_bin = false;
  bool closes_bin = false;
  std::vector<std::size_t> windows{};
  std::vector<std::size_t> snapshots{};
};

class Schedule {
 public:
  static constexpr Index looks_a_bin = 16;

  Schedule(const BagScan& scan, double dt) : dt_(dt), end_(scan.time) {
    require(scan.time >= dt && scan.time / dt < 1e12, "time is ", scan.time,
            "; it must be from 1 to 1e12 steps of ", dt);
    require_within<Index>("bins_per_decade", scan.bins_per_decade, 1, 1000);
    add_trace(scan.bins_per_decade);
    for (std::size_t w = 0; w < scan.windows.size(); ++w) {
      const BagScan::Window& window = scan.windows[w];
      const Index first = step_of("a window's start", window.from);
      const Index last = step_of("a window's end", window.to);
      const Index stride = step_of("a window's interval", window.interval);
      require(stride > 0 && first <= last && (last - first) / stride < 1000000, "a window is from ",
              window.from, " to ", window.to, " at intervals of ", window.interval,
              "; it must have from 1 to 1e6 samples, at least a step apart");
      for (Index step = first; step <= last; step += stride) looks_[step].windows.push_back(w);
      windows_.push_back({static_cast<double>(first) * dt, static_cast<double>(stride) * dt});
      numbers_ += 2 * ((last - first) / stride + 1);
    }
    require_within("the number of q bins", scan.bins.q, 1, 1 << 14);
    require_within("the number of p bins", scan.bins.p, 1, 1 << 14);
    require_positive("p_limit", scan.bins.p_limit);
    for (std::size_t s = 0; s < scan.snapshots.size(); ++s) {
      looks_[step_of("a snapshot's time", scan.snapshots[s])].snapshots.push_back(s);
      numbers_ += Index{scan.bins.q} * scan.bins.p;
    }
  }

  Index steps() const { return looks_.rbegin()->first; }
  /// Null if there is none then.
  const Look* at(Index step) const { return looks_.contains(step) ? &looks_.at(step) : nullptr; }
  Index next_after(Index step) const { return looks_.upper_bound(step)->first; }
  /// Of the trace's bins: the mean of their looks.
  const std::vector<double>& times() const { return times_; }
  /// The mean of a trace over the second half of its time.
  double late_mean(const std::vector<double>& trace, double time) const {
    double total = 0;
    double length = 0;
    for (std::size_t i = 0; i < trace.size(); ++i) {
      if (times_[i] < time / 2 && i + 1 < trace.size()) continue;
      total += lengths_[i] * trace[i];
      length += lengths_[i];
    }
    return total / length;
  }
  /// With no samples yet.
  const std::vector<BagRun::Window>& windows() const { return windows_; }
  /// How many a run will record.
  Index numbers() const { return numbers_ + std::ssize(times_); }

 private:
  Index step_of(std::string_view what, double time) const {
    require_within(what, time, 0, end_);
    return std::llround(time / dt_);
  }

  void add_trace(Index per_decade) {
    const Index last = step_of("time", end_);
    const LogTime bins{per_decade};
    const LogTime looks{looks_a_bin * per_decade};
    for (Index first = 0; first <= last; first = bins.next_after(first)) {
      const Index end = std::min(bins.next_after(first), last + 1);
      std::vector<Index> steps;
      for (Index step = first; step < end; step = looks.next_after(step)) steps.push_back(step);
      if (end > last && steps.back() < last) steps.push_back(last);
      lengths_.push_back(static_cast<double>(end - first));
      double& time = times_.emplace_back(0);
      for (const Index step : steps) {
        looks_[step] = {1 / static_cast<double>(steps.size()), step == first, step == steps.back()};
        time += looks_[step].share * static_cast<double>(step) * dt_;
      }
    }
  }

  double dt_;
  double end_;
  std::map<Index, Look> looks_;
  std::vector<double> times_;
  std::vector<double> lengths_;  // of the bins, in steps
  std::vector<BagRun::Window> windows_;
  Index numbers_ = 0;
};

}  // namespace ergodyn::detail::mean_field

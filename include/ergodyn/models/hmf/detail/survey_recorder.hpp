// When a MeanFieldSurvey measures its runs, and what it records in each BagRun.
//
// The trace of M has bins of equal width in log time, so that a run of 10⁸ steps leaves a short
// record. Each bin is the mean of up to about 16 samples. Windows and snapshots add samples of
// their own. The schedule depends only on the scan and the time step, so it is the same after a
// resume.
#pragma once

#include <ergodyn/analysis/log_time.hpp>
#include <ergodyn/models/hmf/bag_scan.hpp>

namespace ergodyn::detail::mean_field {

/// What to record from the measurement at one step.
struct Sample {
  double weight = 0;       ///< of M in the current bin of the trace; 0 if the trace does not use it
  bool opens_bin = false;  ///< whether this is the first sample of a bin of the trace
  bool closes_bin = false;               ///< whether it is the last
  std::vector<std::size_t> windows{};    ///< indices of the windows that take (Mx, My)
  std::vector<std::size_t> snapshots{};  ///< indices of the snapshots to take
};

/// Knows the steps at which the runs of one scan are measured, and records the measurements.
class Recorder {
 public:
  /// Throws an InputError if a time, window or snapshot of the scan is out of range.
  Recorder(const BagScan& scan, double dt) : dt_(dt), end_(scan.time), bins_(scan.bins) {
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
      for (Index step = first; step <= last; step += stride) samples_[step].windows.push_back(w);
      windows_.push_back({static_cast<double>(first) * dt, static_cast<double>(stride) * dt});
      window_and_snapshot_values_ += 2 * ((last - first) / stride + 1);
    }
    check_bins(scan.bins);
    for (std::size_t s = 0; s < scan.snapshots.size(); ++s) {
      samples_[step_of("a snapshot's time", scan.snapshots[s])].snapshots.push_back(s);
      window_and_snapshot_values_ += Index{scan.bins.q} * scan.bins.p;
    }
  }

  /// The length of a run, in steps.
  Index steps() const { return samples_.rbegin()->first; }
  /// The sample that is due at `step`, which must be 0 or come from `next_after`.
  const Sample& at(Index step) const { return samples_.at(step); }
  /// The step of the next sample. `step` must be before the end of the run.
  Index next_after(Index step) const { return samples_.upper_bound(step)->first; }
  /// The mean time of the samples in each bin of the trace.
  const std::vector<double>& times() const { return times_; }
  /// The scan's windows, rounded to whole steps, with no samples yet.
  const std::vector<BagRun::Window>& windows() const { return windows_; }
  /// How many doubles the trace, windows and snapshots of one run will hold.
  Index recorded_values() const { return window_and_snapshot_values_ + std::ssize(times_); }

  /// Takes the sample that is due at `step` from a MeanField model, and records replica r in
  /// `runs[r]`. Waits for the instance. Throws an UnstableRun if a run's energy has drifted by more
  /// than `max_drift`.
  template <class Model>
  void record(const Model& model, Index step, std::span<BagRun> runs, double max_drift) const {
    const Sample& sample = at(step);
    const std::vector<MeanFieldMeasurement> measurements = model.measure();
    for (std::size_t r = 0; r < runs.size(); ++r) {
      BagRun& run = runs[r];
      const MeanFieldMeasurement& now = measurements[r];
      if (step == 0) run.first_energy = now.energy();
      run.time = static_cast<double>(step) * dt_;
      run.magnetization = now.magnetization();
      constexpr double min_energy_scale = 1e-2;
      run.energy_drift =
          std::max(run.energy_drift, std::abs(now.energy() - run.first_energy) /
                                         std::max(std::abs(run.first_energy), min_energy_scale));
      if (sample.opens_bin) run.trace.push_back(0);
      run.trace.back() += sample.weight * run.magnetization;
      for (const std::size_t w : sample.windows) {
        run.windows[w].x.push_back(now.moments[0].real());
        run.windows[w].y.push_back(now.moments[0].imag());
      }
      const double particles_times_cell = static_cast<double>(run.particles) *
                                          (2 * math::pi / bins_.q) * (2 * bins_.p_limit / bins_.p);
      for (const std::size_t s : sample.snapshots) {
        for (const Index count : model.phase_space_histogram(bins_, static_cast<Index>(r)))
          run.snapshots[s].push_back(static_cast<double>(count) / particles_times_cell);
      }
    }
    for (const BagRun& run : runs) {
      if (run.energy_drift <= max_drift) continue;
      throw UnstableRun(concat(
          "at time ", rounded(run.time, 12), " the energy of the run from e = ", run.bag.energy,
          ", M0 = ", run.bag.magnetization, " had drifted by ", rounded(run.energy_drift, 3),
          ": the time step is unstable. Shorten it, or raise max-drift"));
    }
  }

  /// Records the final state of replica r in `runs[r]`, which marks the run as finished.
  template <class Model>
  void record_end(const Model& model, std::span<BagRun> runs) const {
    constexpr int energy_bins = 32;
    const std::vector<EnergyProfile> profiles = model.energy_profiles(energy_bins);
    const std::vector<double> unsteadiness = model.unsteadiness();
    for (std::size_t r = 0; r < runs.size(); ++r) {
      runs[r].profile = profiles[r];
      runs[r].unsteadiness = unsteadiness[r];
      runs[r].late_magnetization = late_mean(runs[r].trace, runs[r].time);
    }
  }

 private:
  // The time average of a trace over the second half of a run that ended at `time`.
  double late_mean(const std::vector<double>& trace, double time) const {
    double total = 0;
    double length = 0;
    for (std::size_t i = 0; i < trace.size(); ++i) {
      if (times_[i] < time / 2 && i + 1 < trace.size()) continue;
      total += bin_lengths_[i] * trace[i];
      length += bin_lengths_[i];
    }
    return total / length;
  }

  Index step_of(std::string_view what, double time) const {
    require_within(what, time, 0, end_);
    return std::llround(time / dt_);
  }

  // Spaces the samples of each bin evenly in log time, and puts one at the last step.
  void add_trace(Index per_decade) {
    const Index last = step_of("time", end_);
    constexpr Index samples_per_bin = 16;
    const LogTime bins{per_decade};
    const LogTime sample_times{samples_per_bin * per_decade};
    for (Index first = 0; first <= last; first = bins.next_after(first)) {
      const Index end = std::min(bins.next_after(first), last + 1);
      std::vector<Index> steps;
      for (Index step = first; step < end; step = sample_times.next_after(step))
        steps.push_back(step);
      if (end > last && steps.back() < last) steps.push_back(last);
      bin_lengths_.push_back(static_cast<double>(end - first));
      double& time = times_.emplace_back(0);
      for (const Index step : steps) {
        samples_[step] = {1 / static_cast<double>(steps.size()), step == first,
                          step == steps.back()};
        time += samples_[step].weight * static_cast<double>(step) * dt_;
      }
    }
  }

  double dt_;
  double end_;  // the length of a run, as a time
  PhaseSpaceBins bins_;
  std::map<Index, Sample> samples_;
  std::vector<double> times_;
  std::vector<double> bin_lengths_;  // in steps
  std::vector<BagRun::Window> windows_;
  Index window_and_snapshot_values_ = 0;
};

}  // namespace ergodyn::detail::mean_field

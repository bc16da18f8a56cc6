// The input and the output of a MeanFieldSurvey (survey.hpp). A BagScan asks for a grid of runs
// that start from water bags, a BagRun is the record of one run, and a BagScanResult holds the
// records of one scan. Times are in the model's units, and are rounded to whole steps.
#pragma once

#include <ergodyn/analysis/lifetime.hpp>
#include <ergodyn/engines/mean_field/measurements.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>

namespace ergodyn {

/// A grid of runs: one for each number of particles N, energy e, magnetization M0 and seed. Pairs
/// (e, M0) for which no water bag exists are skipped. Each list needs at least one value, and no
/// value twice. A scan has at most 100000 points (N, e, M0), and a million runs.
struct BagScan {
  /// A span of time in which (Mx, My) is sampled at equal intervals, as a spectrum needs.
  struct Window {
    double from;            ///< time of the first sample
    double to;              ///< end of the span; at most the scan's `time`
    double interval = 0.5;  ///< time between samples; at least one step
  };

  std::string name{};                    ///< optional: prefix of the scan's parameters in a summary
  std::vector<double> energies{};        ///< values of e, the energy per particle
  std::vector<double> magnetizations{};  ///< values of M0, from 0 to 1
  std::vector<Index> particles{};        ///< values of N
  Index seeds = 1;                       ///< runs at each point, each with its own random stream
  double time = 0;                       ///< length of each run; at least one step

  Index bins_per_decade = 20;     ///< bins of `BagRun::trace` per factor of ten in time; 1 to 1000
  std::vector<Window> windows{};  ///< optional: where to sample (Mx, My) evenly
  std::vector<double> snapshots{};  ///< optional: the times at which to record f(q, p)
  PhaseSpaceBins bins{80, 80, 2};   ///< the cells of each snapshot
  /// Optional: gives the plateau of M whose lifetime is wanted at a point. The seeds of the point
  /// then advance together, and stop as soon as that lifetime is known.
  std::function<Stage(const WaterBag&, Index particles)> stage{};
};

/// The record of one run of a BagScan. Values that are not known yet are NaN or empty.
struct BagRun {
  /// The samples of one BagScan::Window.
  struct Window {
    double start = 0;         ///< time of the first sample
    double interval = 0;      ///< time between samples
    std::vector<double> x{};  ///< Mx, the mean of cos q
    std::vector<double> y{};  ///< My, the mean of sin q
  };

  WaterBag bag{};       ///< the start
  Index particles = 0;  ///< N
  Index replica = 0;    ///< which of the point's seeds: the index of the run's random stream
  Stage stage{};        ///< the plateau that is timed, if the scan has a `stage`

  double time = 0;                 ///< time of the latest sample
  double first_energy = unknown;   ///< energy per particle at time 0
  double energy_drift = 0;         ///< largest change in the energy e, divided by max(|e|, 0.01)
  double magnetization = unknown;  ///< M at the latest sample
  std::vector<double> trace{};     ///< mean of M in bins of log time; see `BagScanResult::times`
  std::vector<Window> windows{};   ///< one for each window of the scan
  std::vector<std::vector<double>> snapshots{};  ///< f(q, p), each as [p bin][q bin]

  double late_magnetization = unknown;  ///< mean of M over the second half of the run
  double unsteadiness = unknown;        ///< MeanField::unsteadiness of the final state
  EnergyProfile profile{};              ///< f(h) of the final state, in 32 bins

  /// Whether the run has ended. Only then are the three fields above set.
  bool finished() const { return !profile.moments.empty(); }
};

/// The records of all runs of one BagScan.
struct BagScanResult {
  std::vector<double> times;  ///< the mean time of each bin of the runs' traces
  std::vector<BagRun> runs;  ///< by N, then e, then M0, then seed, in the order of the scan's lists
  Index skipped = 0;         ///< the number of pairs (e, M0) for which no water bag exists

  /// Whether every run has ended.
  bool finished() const {
    return std::all_of(runs.begin(), runs.end(), std::mem_fn(&BagRun::finished));
  }
};

/// The lifetime of a stage in the mean trace of some runs, such as the seeds of one point. `times`
/// is the scan's `BagScanResult::times`. See analysis/lifetime.hpp for the rule.
inline Estimate lifetime(const Stage& stage, std::span<const double> times,
                         std::span<const BagRun> runs) {
  std::vector<std::vector<double>> traces;
  for (const BagRun& run : runs) traces.push_back(run.trace);
  return lifetime(stage, times, traces);
}

}  // namespace ergodyn

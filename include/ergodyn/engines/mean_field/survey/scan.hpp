// What a survey is asked, and what it answers.
#pragma once

#include <ergodyn/analysis/lifetime.hpp>
#include <ergodyn/engines/mean_field/profile.hpp>
#include <ergodyn/engines/mean_field/water_bag.hpp>

#include <functional>

namespace ergodyn {

/// A run from the water bag of every (e, M0) that exists, for each N and seed.
struct BagScan {
  struct Window {
    double from;
    double to;
    double interval = 0.5;
  };

  std::string name{};  ///< optional: for its parameters in a summary
  std::vector<double> energies{};
  std::vector<double> magnetizations{};
  std::vector<Index> particles{};
  Index seeds = 1;
  double time = 0;  ///< like every time here, it is rounded to a step

  Index bins_per_decade = 20;  ///< of the trace
  std::vector<Window> windows{};
  std::vector<double> snapshots{};  ///< their times
  PhaseSpaceBins bins{80, 80, 2};
  /// Optional: the seeds of a point stop together once the lifetime of this stage is known.
  std::function<Stage(const WaterBag&, Index particles)> stage{};
};

struct BagRun {
  /// (Mx, My) at equal intervals.
  struct Window {
    double start = 0;
    double interval = 0;
    std::vector<double> x{};
    std::vector<double> y{};
  };

  WaterBag bag{};
  Index particles = 0;
  Index replica = 0;  ///< which of the seed's streams it drew from
  Stage stage{};      ///< if its scan has one

  double time = 0;
  double first_energy = unknown;
  double energy_drift = 0;  ///< the largest, over |e| or 0.01 if that is more
  double magnetization = unknown;
  std::vector<double> trace{};  ///< the mean of M in bins of log time
  std::vector<Window> windows{};
  std::vector<std::vector<double>> snapshots{};  ///< f(q, p), as [p bin][q bin]

  // These are found at the end.
  double late_magnetization = unknown;  ///< the mean of the trace over the second half of the time
  double unsteadiness = unknown;
  EnergyProfile profile{};

  bool finished() const { return !profile.moments.empty(); }
};

struct BagScanResult {
  std::vector<double> times;  ///< of the traces' bins
  std::vector<BagRun> runs;   ///< by N, then e, then M0, then seed, each as it was given
  Index skipped = 0;          ///< pairs (e, M0) that do not exist
};

/// Of the mean trace of some runs of a scan, such as the seeds of one point.
inline Estimate lifetime(const Stage& stage, std::span<const double> times,
                         std::span<const BagRun> runs) {
  std::vector<std::vector<double>> traces;
  for (const BagRun& run : runs) traces.push_back(run.trace);
  return lifetime(stage, times, traces);
}

}  // namespace ergodyn

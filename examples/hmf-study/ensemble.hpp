// Figures 3.12 to 3.14 of Aoki's thesis: how much M differs between runs that start from the same
// water bag with different seeds.
#pragma once

#include "findings.hpp"

namespace hmf_study {

/// Tabulates the mean and the standard deviation σ of M over the seeds of each point, and reports
/// where σ is largest. As in the thesis, the variance is divided by the number of seeds.
inline void analyse_spread(const BagScan& scan, const BagScanResult& result, Findings& findings) {
  findings.row(scan.name, "energy", "m0", "magnetization", "sigma", "late_magnetization",
               "late_sigma");
  double largest = -1;
  for (const Runs runs : runs_by_point(scan, result)) {
    const std::vector<double> last = values_of(runs, &BagRun::magnetization);
    const std::vector<double> late = values_of(runs, &BagRun::late_magnetization);
    findings.row(scan.name, runs[0].bag.energy, runs[0].bag.magnetization, mean_of(last),
                 standard_deviation(last), mean_of(late), standard_deviation(late));
    if (standard_deviation(last) <= largest) continue;
    findings.numbers[scan.name + "_largest"] = largest = standard_deviation(last);
    findings.numbers[scan.name + "_largest_energy"] = runs[0].bag.energy;
    findings.numbers[scan.name + "_largest_m0"] = runs[0].bag.magnetization;
  }
}

/// Reports when the seeds of one point separate: the first time at which σ of M exceeds half of its
/// late value.
inline void analyse_fork(const BagScan& scan, const BagScanResult& result, Findings& findings) {
  write_traces(scan, result, findings);
  const std::vector<double> late = values_of(result.runs, &BagRun::late_magnetization);
  findings.numbers["fork_least"] = *std::min_element(late.begin(), late.end());
  findings.numbers["fork_most"] = *std::max_element(late.begin(), late.end());
  for (std::size_t i = 0; i < result.times.size(); ++i) {
    const double sigma =
        standard_deviation(values_of(result.runs, [&](const BagRun& run) { return run.trace[i]; }));
    if (sigma > standard_deviation(late) / 2)
      findings.numbers.emplace("fork_time", result.times[i]);
  }
}

}  // namespace hmf_study

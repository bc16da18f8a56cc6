// Figures 3.12 to 3.14: the spread over seeds.
#pragma once

#include "findings.hpp"

namespace ergodyn::driver::study {

/// Over the values' number, as the thesis has it.
inline double deviation(const std::vector<double>& values) {
  return std::sqrt(detail::autocovariance(values, mean_of(values), 0));
}

inline void spread(const BagScan& scan, const BagScanResult& result, Findings& found) {
  found.row(scan.name, "energy", "m0", "magnetization", "sigma", "late_magnetization",
            "late_sigma");
  double largest = -1;
  for (const Runs runs : points_of(scan, result)) {
    const std::vector<double> last = each(runs, &BagRun::magnetization);
    const std::vector<double> late = each(runs, &BagRun::late_magnetization);
    found.row(scan.name, runs[0].bag.energy, runs[0].bag.magnetization, mean_of(last),
              deviation(last), mean_of(late), deviation(late));
    if (deviation(last) <= largest) continue;
    found.numbers[scan.name + "_largest"] = largest = deviation(last);
    found.numbers[scan.name + "_largest_energy"] = runs[0].bag.energy;
    found.numbers[scan.name + "_largest_m0"] = runs[0].bag.magnetization;
  }
}

inline void fork(const BagScan& scan, const BagScanResult& result, Findings& found) {
  traces(scan, result, found);
  const std::vector<double> late = each(result.runs, &BagRun::late_magnetization);
  found.numbers["fork_least"] = *std::min_element(late.begin(), late.end());
  found.numbers["fork_most"] = *std::max_element(late.begin(), late.end());
  for (std::size_t i = 0; i < result.times.size(); ++i) {
    const double now =
        deviation(each(result.runs, [&](const BagRun& run) { return run.trace[i]; }));
    if (now > deviation(late) / 2) found.numbers.emplace("fork_time", result.times[i]);
  }
}

}  // namespace ergodyn::driver::study

#pragma once

#include <ergodyn/engines/mean_field/survey/scan.hpp>

namespace ergodyn::detail::mean_field {

template <class Number>
Json list_of(const std::vector<Number>& numbers) {
  return Json::array(std::vector<Json>(numbers.begin(), numbers.end()));
}

/// All that shapes a scan's results, so that a resume cannot change it. Each name gets the prefix.
inline void describe_scan(const BagScan& scan, const BagScanResult& result,
                          const std::string& prefix, Json::Members& members) {
  const auto add = [&](const char* name, const Json& value) {
    members.emplace_back(prefix + name, value);
  };
  add("energy", list_of(scan.energies));
  add("m0", list_of(scan.magnetizations));
  add("particles", list_of(scan.particles));
  add("seeds", scan.seeds);
  add("time", scan.time);
  add("bins_per_decade", scan.bins_per_decade);
  std::vector<Json> windows;
  windows.reserve(scan.windows.size());
  for (const BagScan::Window& window : scan.windows)
    windows.push_back(list_of<double>({window.from, window.to, window.interval}));
  if (!windows.empty()) add("windows", Json::array(windows));
  if (!scan.snapshots.empty()) {
    add("snapshots", list_of(scan.snapshots));
    add("bins", Json::array({scan.bins.q, scan.bins.p, scan.bins.p_limit}));
  }
  if (!scan.stage) return;
  std::vector<Json> stages;
  for (const BagRun& run : result.runs) {
    const Stage stage = scan.stage(run.bag);
    // To 12 digits, since a level may be computed, and on another machine.
    const Json rule(
        concat(stage.from, ' ', stage.to, ' ', rounded(stage.toward, 12), ' ', stage.hold));
    if (stages.empty() || !(stages.back() == rule)) stages.push_back(rule);
  }
  add("stages", Json::array(stages));
}

}  // namespace ergodyn::detail::mean_field

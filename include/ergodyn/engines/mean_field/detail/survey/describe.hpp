#pragma once

#include <ergodyn/engines/mean_field/survey/scan.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::mean_field {

template <class Number>
Json list_of(const std::vector<Number>& numbers) {
  return Json::array(std::vector<Json>(numbers.begin(), numbers.end()));
}

/// Its points may grow on a resume, and so are settings. Each name gets the prefix.
inline void describe_scan(const BagScan& scan, const std::string& prefix, Description& survey) {
  const auto add = [&](const char* name, const Json& value, bool fixed = true) {
    (fixed ? survey.parameters : survey.settings).emplace_back(prefix + name, value);
  };
  add("energy", list_of(scan.energies), false);
  add("m0", list_of(scan.magnetizations), false);
  add("particles", list_of(scan.particles), false);
  add("seeds", scan.seeds, bool{scan.stage});
  add("time", scan.time);
  add("bins_per_decade", scan.bins_per_decade);
  if (scan.stage) add("stops_with_stage", true);
  std::vector<Json> windows;
  windows.reserve(scan.windows.size());
  for (const BagScan::Window& window : scan.windows)
    windows.push_back(list_of<double>({window.from, window.to, window.interval}));
  if (!windows.empty()) add("windows", Json::array(windows));
  if (scan.snapshots.empty()) return;
  add("snapshots", list_of(scan.snapshots));
  add("bins", Json::array({scan.bins.q, scan.bins.p, scan.bins.p_limit}));
}

}  // namespace ergodyn::detail::mean_field

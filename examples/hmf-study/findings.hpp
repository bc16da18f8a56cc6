// What is made of a finished scan.
#pragma once

#include <ergodyn/engines/mean_field/survey/scan.hpp>
#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/field.hpp>

#include <map>

namespace ergodyn::driver::study {

using detail::mean_of;
using Runs = std::span<const BagRun>;

struct Findings {
  std::map<std::string, double> numbers;
  std::map<std::string, Estimate> estimates;
  std::map<std::string, Csv> tables;
  std::vector<Field> fields;
  std::vector<std::string> doubts;

  template <class... Cells>
  void row(const std::string& table, const Cells&... cells) {
    (tables[table] << ... << cells).end_row();
  }
};

struct Analysis {
  void (*make)(const BagScan&, const BagScanResult&, Findings&);
  /// It writes NAME + ending + ".csv" for each, where NAME is the scan's.
  std::vector<std::string> endings;
};

/// The seeds of each point.
inline std::vector<Runs> points_of(const BagScan& scan, const BagScanResult& result) {
  std::vector<Runs> points;
  for (std::size_t first = 0; first < result.runs.size(); first += to_size(scan.seeds))
    points.push_back(Runs(result.runs).subspan(first, to_size(scan.seeds)));
  return points;
}

template <class Value>
std::vector<double> each(Runs runs, const Value& value) {
  std::vector<double> values;
  for (const BagRun& run : runs) values.push_back(std::invoke(value, run));
  return values;
}

inline void traces(const BagScan& scan, const BagScanResult& result, Findings& found) {
  const std::string table = scan.name + "-traces";
  found.row(table, "energy", "m0", "particles", "replica", "time", "magnetization");
  for (const BagRun& run : result.runs) {
    for (std::size_t i = 0; i < run.trace.size(); ++i)
      found.row(table, run.bag.energy, run.bag.magnetization, run.particles, run.replica,
                result.times[i], run.trace[i]);
  }
}

inline void list_runs(const std::vector<BagScan>& scans, const std::vector<BagScanResult>& results,
                      Findings& found) {
  Csv& table = found.tables["runs"];
  for (const char* name : {"part", "energy", "m0", "particles", "replica", "time", "magnetization",
                           "late_magnetization", "unsteadiness", "energy_drift", "highest_h"})
    table << name;
  for (int n = 2; n <= EnergyProfile::highest_moment; ++n) table << concat("mu", n);
  table.end_row();
  for (std::size_t s = 0; s < scans.size(); ++s) {
    found.numbers["skipped_pairs"] += static_cast<double>(results[s].skipped);
    for (const BagRun& run : results[s].runs) {
      if (!run.finished()) continue;
      table << scans[s].name << run.bag.energy << run.bag.magnetization << run.particles
            << run.replica << run.time << run.magnetization << run.late_magnetization
            << run.unsteadiness << run.energy_drift << run.profile.top;
      for (const double moment : std::span(run.profile.moments).subspan(2)) table << moment;
      table.end_row();
    }
  }
}

}  // namespace ergodyn::driver::study

// Shared code of the analyses in ergodyn-hmf-study. An analysis takes the finished runs of one
// BagScan, and adds results, tables, fields and warnings to a Findings.
#pragma once

#include <ergodyn/hmf_study.hpp>
#include <ergodyn/io/csv.hpp>

namespace hmf_study {

using namespace ergodyn;

using Runs = std::span<const BagRun>;

/// The output of the analyses, which Study (study.hpp) passes on to the run loop.
struct Findings {
  std::map<std::string, double> numbers;      ///< results of summary.json that have no error bar
  std::map<std::string, Estimate> estimates;  ///< results that have one
  std::map<std::string, Csv> tables;          ///< each is written to NAME.csv
  std::vector<Field> fields;                  ///< written to fields.h5
  std::vector<std::string> warnings;

  /// Appends a row of cells to a table.
  template <class... Cells>
  void row(const std::string& table, const Cells&... cells) {
    (tables[table] << ... << cells).end_row();
  }
};

/// Splits the runs into one group for each point (N, e, M0). A group has the point's seeds.
inline std::vector<Runs> runs_by_point(const BagScan& scan, const BagScanResult& result) {
  std::vector<Runs> points;
  for (std::size_t first = 0; first < result.runs.size(); first += to_size(scan.seeds))
    points.push_back(Runs(result.runs).subspan(first, to_size(scan.seeds)));
  return points;
}

/// One number from each run. `value` is a function of a BagRun, or a pointer to a field.
template <class Value>
std::vector<double> values_of(Runs runs, const Value& value) {
  std::vector<double> values;
  for (const BagRun& run : runs) values.push_back(std::invoke(value, run));
  return values;
}

/// Tabulates M against time for every run, in NAME-traces.csv.
inline void write_traces(const BagScan& scan, const BagScanResult& result, Findings& findings) {
  const std::string table = scan.name + "-traces";
  findings.row(table, "energy", "m0", "particles", "replica", "time", "magnetization");
  for (const BagRun& run : result.runs) {
    for (std::size_t i = 0; i < run.trace.size(); ++i)
      findings.row(table, run.bag.energy, run.bag.magnetization, run.particles, run.replica,
                   result.times[i], run.trace[i]);
  }
}

/// Tabulates the final state of every finished run, in runs.csv.
inline void list_runs(const std::vector<BagScan>& scans, const std::vector<BagScanResult>& results,
                      Findings& findings) {
  Csv& table = findings.tables["runs"];
  for (const char* name : {"part", "energy", "m0", "particles", "replica", "time", "magnetization",
                           "late_magnetization", "unsteadiness", "energy_drift", "highest_h"})
    table << name;
  for (int n = 2; n <= EnergyProfile::highest_moment; ++n) table << concat("mu", n);
  table.end_row();
  for (std::size_t s = 0; s < scans.size(); ++s) {
    findings.numbers["skipped_pairs"] += static_cast<double>(results[s].skipped);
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

}  // namespace hmf_study

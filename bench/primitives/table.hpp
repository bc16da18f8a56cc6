// Prints the table at the end of the primitives' benchmark: each case's rate, its fraction of the
// hardware ceiling, and its time relative to CUB or to plain code.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace ergodyn::bench {

/// Forwards all results to Google Benchmark's usual reporter, and then prints the table. It expects
/// benchmark names of the form CASE/FORM.
class TableReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    display_ = benchmark::CreateDefaultDisplayReporter();
    return display_->ReportContext(context);
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    display_->ReportRuns(runs);
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration || run.aggregate_name == "median") keep(run);
    }
  }

  void Finalize() override {
    display_->Finalize();
    // After JSON or CSV, a table would spoil the output.
    if (dynamic_cast<benchmark::ConsoleReporter*>(display_) == nullptr) return;
    std::printf("\n%-26s %10s %18s %16s\n", "case", "G items/s", "of the ceiling", "time over");
    for (const Row& row : rows_) {
      if (row.rate > 0) print(row);
    }
  }

 private:
  /// One case. Rates are in items per second, and 0 for a form that has not run.
  struct Row {
    std::string name;
    double rate = 0;
    double cub = 0;
    double plain = 0;
    double fraction_of_ceiling = 0;
    const char* ceiling = "";
  };

  void keep(const Run& run) {
    const auto rate = run.counters.find("items_per_second");
    if (rate == run.counters.end()) return;
    const std::string& whole = run.run_name.function_name;
    const std::string name = whole.substr(0, whole.rfind('/'));
    auto row =
        std::find_if(rows_.begin(), rows_.end(), [&](const Row& one) { return one.name == name; });
    if (row == rows_.end()) row = rows_.insert(row, {name});
    if (whole.ends_with("/cub")) {
      row->cub = rate->second;
    } else if (whole.ends_with("/plain")) {
      row->plain = rate->second;
    } else {
      const bool by_bytes = run.counters.contains("of_bandwidth");
      row->rate = rate->second;
      row->fraction_of_ceiling = run.counters.at(by_bytes ? "of_bandwidth" : "of_flops");
      row->ceiling = by_bytes ? "bandwidth" : "flops";
    }
  }

  static void print(const Row& row) {
    std::printf("%-26s %10.4g %7.1f%% %-9s", row.name.c_str(), row.rate / 1e9,
                100 * row.fraction_of_ceiling, row.ceiling);
    if (row.cub > 0) {
      std::printf(" %10.3f CUB", row.cub / row.rate);
    } else if (row.plain > 0) {
      std::printf(" %10.3f plain", row.plain / row.rate);
    }
    std::printf("\n");
  }

  benchmark::BenchmarkReporter* display_ = nullptr;  // owned by Google Benchmark
  std::vector<Row> rows_;
};

}  // namespace ergodyn::bench

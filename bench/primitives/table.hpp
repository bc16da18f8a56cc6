// The table that ends a run: each case beside its ceiling and its peer.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace ergodyn::bench {

/// Passes everything on to the reporter that the flags choose. Names are CASE/FORM.
class TableReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    usual_ = benchmark::CreateDefaultDisplayReporter();
    return usual_->ReportContext(context);
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    usual_->ReportRuns(runs);
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration || run.aggregate_name == "median") keep(run);
    }
  }

  void Finalize() override {
    usual_->Finalize();
    // After JSON or CSV, a table would spoil the output.
    if (dynamic_cast<benchmark::ConsoleReporter*>(usual_) == nullptr) return;
    std::printf("\n%-26s %10s %18s %16s\n", "case", "G items/s", "of the ceiling", "time over");
    for (const Row& row : rows_) {
      if (row.rate > 0) print(row);
    }
  }

 private:
  /// Rates are in items a second, and 0 for a form that has not run.
  struct Row {
    std::string name;
    double rate = 0;
    double cub = 0;
    double plain = 0;
    double share = 0;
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
      row->share = run.counters.at(by_bytes ? "of_bandwidth" : "of_flops");
      row->ceiling = by_bytes ? "bandwidth" : "flops";
    }
  }

  static void print(const Row& row) {
    std::printf("%-26s %10.4g %7.1f%% %-9s", row.name.c_str(), row.rate / 1e9, 100 * row.share,
                row.ceiling);
    if (row.cub > 0) {
      std::printf(" %10.3f CUB", row.cub / row.rate);
    } else if (row.plain > 0) {
      std::printf(" %10.3f plain", row.plain / row.rate);
    }
    std::printf("\n");
  }

  benchmark::BenchmarkReporter* usual_ = nullptr;  // Google Benchmark keeps it
  std::vector<Row> rows_;
};

}  // namespace ergodyn::bench

// The table of everything that ergodyn-hmf-study can run. A study is a group of parts. A part is
// one BagScan with its analysis, and makes one or more figures of Aoki's thesis. It has a grid
// for each value of --size.
#pragma once

#include "ensemble.hpp"
#include "map.hpp"
#include "moments.hpp"
#include "stages.hpp"

namespace hmf_study {

struct Part {
  /// The grid of a part. The strings have the syntax of the flags of the same names.
  struct Size {
    std::string energy;
    std::string m0;
    std::string particles;
    Index seeds;
    double time;
  };

  std::string study;
  std::string name;
  std::string figures;  ///< the numbers of the thesis's figures
  void (*analyse)(const BagScan&, const BagScanResult&, Findings&);
  /// The analysis writes the tables `name` + suffix + ".csv". A run must declare them in advance.
  std::vector<std::string> table_suffixes;
  std::vector<Size> sizes;  ///< for a CPU, for a GPU, and the thesis's if it is larger still
  /// Optional: adds snapshots, windows or a stage to the scan, once its size is known.
  void (*add_recordings)(BagScan&) = nullptr;
};

inline std::vector<Part> all_parts() {
  const std::string energies = "0.05:1:20";
  const std::string m0s = "0:1:21";
  const auto end_snapshot = [](BagScan& scan) { scan.snapshots = {scan.time}; };
  const auto both_stages = [](BagScan& scan) {
    require(scan.time >= 1100, "time is ", scan.time, "; the part 'clusters' needs at least 1100");
    scan.snapshots = {79.1, scan.time - 672.5};
    scan.bins = {80, 400, 2};
    scan.windows = {{100, 1100}, {scan.time - 500, scan.time}};
  };
  const auto early = [](BagScan& scan) { scan.stage = early_stage; };
  const auto late = [](BagScan& scan) { scan.stage = late_stage; };
  // clang-format off
  return {
      {"map", "map", "3.1, 3.2", analyse_map, {"", "-transition"},
       {{energies, m0s, "2048", 1, 409.6},
        {energies, m0s, "65536", 1, 6553.6}}, end_snapshot},
      {"stages", "relaxation", "3.3", analyse_relaxation, {"-traces"},
       {{"0.7", "0.5", "8192", 1, 2e4},
        {"0.7", "0.5", "65536", 1, 1e6},
        {"0.7", "0.5", "65536", 1, 1e7}}},
      {"stages", "clusters", "3.7 to 3.11", analyse_clusters, {"-windows", "-spectra"},
       {{"0.7", "0.5", "16384", 1, 5200},
        {"0.7", "0.5", "1048576", 1, 333000}}, both_stages},
      {"lifetimes", "early", "3.4", analyse_lifetimes, {"", "-traces"},
       {{"0.7", "0.5", "6000,12000,24000", 4, 1e4},
        {"0.7", "0.5", "8192,16384,32768,65536,131072", 16, 1e5}}, early},
      {"lifetimes", "late", "3.5", analyse_lifetimes, {"", "-traces"},
       {{"0.7", "0", "256,362,512,724", 8, 1e5},
        {"0.7", "0", "512,1024,2048,4096", 16, 1e6},
        {"0.7", "0", "1024,2048,4096,8192,16384,32768,65536", 16, 1e8}}, late},
      {"lifetimes", "energy", "3.6", analyse_lifetimes, {"", "-traces"},
       {{"0.6:0.66:4", "0", "1024", 16, 1e5},
        {"0.6:0.64:3", "0", "16384", 16, 1e6},
        {"0.6:0.7:6", "0", "16384", 16, 2e7}}, late},
      {"ensemble", "spread", "3.12", analyse_spread, {""},
       {{"0.7", m0s, "1024", 8, 204.8},
        {"0.7", m0s, "65536", 50, 1638.4},
        {"0.7", m0s, "65536", 50, 6553.6}}},
      {"ensemble", "sigma", "3.13", analyse_spread, {""},
       {{"0.4:0.9:11", m0s, "1024", 8, 102.4},
        {energies, m0s, "16384", 50, 819.2},
        {energies, m0s, "65536", 50, 6553.6}}},
      {"ensemble", "fork", "3.14", analyse_fork, {"-traces"},
       {{"0.65", "0.95", "4096", 32, 409.6},
        {"0.65", "0.95", "65536", 100, 6553.6}}},
      {"moments", "moments", "3.15 to 3.17", analyse_moments, {"", "-densities"},
       {{"0.5:1:6", "0:1:26", "4096", 1, 409.6},
        {"0.5:1:6", "0:1:51", "65536", 1, 6553.6}}},
      {"scan", "scan", "", write_traces, {"-traces"},
       {{"0.6,0.7", "0,0.5,1", "4096", 1, 1000},
        {"0.6,0.7", "0,0.5,1", "65536", 1, 6553.6}}}};
  // clang-format on
}

}  // namespace hmf_study

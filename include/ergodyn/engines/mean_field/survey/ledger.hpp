// A survey's runs: which there are, how they are batched, and what each has recorded.
#pragma once

#include <ergodyn/engines/mean_field/survey/pack.hpp>
#include <ergodyn/engines/mean_field/survey/schedule.hpp>
#include <ergodyn/run/archive.hpp>

#include <set>

namespace ergodyn::detail::mean_field {

/// Runs of one scan and one N that advance together.
struct Flight {
  std::size_t scan;
  Range runs;
  Index particles;
};

class Ledger {
 public:
  static constexpr double most_runs = 1e6;

  /// Throws an InputError for a scan that cannot be run.
  Ledger(std::vector<BagScan> scans, double dt, Index batch_particles,
         const std::function<bool(const WaterBag&)>& exists)
      : scans_(std::move(scans)), dt_(dt) {
    require_positive("dt", dt);
    require_within<Index>("batch_particles", batch_particles, 1, Index{1} << 40);
    require(!scans_.empty(), "a survey needs a scan");
    for (const BagScan& scan : scans_) add(scan, batch_particles, exists);
    require(work_ < 0x1p61, "the survey has ", work_,
            " particle steps; at most 2e18 can be counted");
  }

  const std::vector<BagScan>& scans() const { return scans_; }
  const std::vector<BagScanResult>& results() const { return results_; }
  const std::vector<Flight>& flights() const { return flights_; }
  const Schedule& schedule(const Flight& flight) const { return schedules_[flight.scan]; }
  std::span<BagRun> runs(const Flight& flight) {
    return std::span(results_[flight.scan].runs)
        .subspan(to_size(flight.runs.begin), to_size(flight.runs.count));
  }
  /// What the records will take, with the copy that a checkpoint makes.
  double bytes() const { return bytes_; }

  void serialize(Archive& archive) {
    for (std::size_t s = 0; s < results_.size(); ++s) {
      std::vector<double> numbers;
      for (BagRun& run : results_[s].runs) pack(run, numbers);
      archive.values(concat("scan_", s), numbers);
      if (!archive.loading()) continue;
      std::span<const double> rest = numbers;
      for (BagRun& run : results_[s].runs) unpack(rest, run);
    }
  }

 private:
  template <class Value>
  static void require_distinct(std::string_view name, const std::vector<Value>& values) {
    require(!values.empty(), "a scan has no values of ", name);
    std::set<Value> seen;
    for (const Value value : values) {
      require(std::isfinite(static_cast<double>(value)), name, " is ", value,
              "; it must be finite");
      require(seen.insert(value).second, name, " has ", value, " twice");
    }
  }

  void add(const BagScan& scan, Index batch_particles,
           const std::function<bool(const WaterBag&)>& exists) {
    require_distinct("energy", scan.energies);
    require_distinct("m0", scan.magnetizations);
    require_distinct("particles", scan.particles);
    require_within<Index>("seeds", scan.seeds, 1, 1 << 20);
    const double count = static_cast<double>(scan.seeds) *
                         static_cast<double>(scan.particles.size()) *
                         static_cast<double>(scan.energies.size() * scan.magnetizations.size());
    require(count <= most_runs, "a scan has ", count, " runs; it may have at most 1e6");
    const Schedule& schedule = schedules_.emplace_back(scan, dt_);

    std::vector<WaterBag> bags;
    BagScanResult result{schedule.times(), {}};
    for (const double energy : scan.energies) {
      for (const double m0 : scan.magnetizations) {
        if (exists({energy, m0})) bags.push_back({energy, m0});
      }
    }
    require(!bags.empty(), "no water bag of the scan exists: its highest energy, ",
            *std::max_element(scan.energies.begin(), scan.energies.end()),
            ", is below the potential energy of every m0");
    result.skipped = std::ssize(scan.energies) * std::ssize(scan.magnetizations) - std::ssize(bags);
    for (const WaterBag& bag : bags) {
      if (scan.stage) end_of(scan.stage(bag), result.times, result.times);  // for its checks
    }

    for (const Index particles : scan.particles) {
      require_within<Index>("particles", particles, 1, Index{1} << 40);
      const Index first = std::ssize(result.runs);
      for (const WaterBag& bag : bags) {
        for (Index r = 0; r < scan.seeds; ++r) {
          BagRun& run = result.runs.emplace_back(BagRun{bag, particles, r});
          run.windows = schedule.windows();
          run.snapshots.resize(scan.snapshots.size());
        }
      }
      const Index runs = std::ssize(result.runs) - first;
      const Index flights =
          ceil_div(runs, scan.stage ? scan.seeds : std::max<Index>(1, batch_particles / particles));
      for (Index f = 0; f < flights; ++f) {
        const Range part = share(runs, flights, f);
        flights_.push_back({results_.size(), {first + part.begin, part.count}, particles});
      }
      work_ += static_cast<double>(runs * particles) * static_cast<double>(schedule.steps());
      bytes_ += 16 * static_cast<double>(runs) * static_cast<double>(schedule.numbers() + 100);
    }
    results_.push_back(std::move(result));
  }

  std::vector<BagScan> scans_;
  double dt_;
  std::vector<Schedule> schedules_;
  std::vector<BagScanResult> results_;
  std::vector<Flight> flights_;
  double work_ = 0;
  double bytes_ = 0;
};

}  // namespace ergodyn::detail::mean_field

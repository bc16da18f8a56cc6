// The runs of one scan: which there are, and what those that have finished recorded.
#pragma once

#include <ergodyn/engines/mean_field/detail/survey/schedule.hpp>
#include <ergodyn/engines/mean_field/survey/pack.hpp>
#include <ergodyn/run/archive.hpp>

#include <set>

namespace ergodyn::detail::mean_field {

template <class Value>
void require_distinct(std::string_view name, const std::vector<Value>& values) {
  require(!values.empty(), "there are no values of ", name);
  std::set<Value> seen;
  for (const Value value : values) {
    require(std::isfinite(static_cast<double>(value)), name, " is ", value, "; it must be finite");
    require(seen.insert(value).second, name, " has ", value, " twice");
  }
}

/// None has begun. Throws an InputError if the scan cannot be run.
inline BagScanResult runs_of(const BagScan& scan, const Schedule& schedule,
                             const std::function<bool(const WaterBag&)>& exists) {
  require_distinct("energy", scan.energies);
  require_distinct("m0", scan.magnetizations);
  require_distinct("particles", scan.particles);
  require_within<Index>("seeds", scan.seeds, 1, 1 << 20);
  const Index pairs = std::ssize(scan.energies) * std::ssize(scan.magnetizations);
  const double count =
      static_cast<double>(scan.seeds * std::ssize(scan.particles)) * static_cast<double>(pairs);
  require(count <= 1e6, "there are ", count, " runs; a scan may have at most 1e6");

  std::vector<WaterBag> bags;
  for (const double energy : scan.energies) {
    for (const double m0 : scan.magnetizations) {
      if (exists({energy, m0})) bags.push_back({energy, m0});
    }
  }
  require(!bags.empty(), "no water bag exists: the highest energy, ",
          *std::max_element(scan.energies.begin(), scan.energies.end()),
          ", is below the potential energy of every m0");
  BagScanResult result{schedule.times(), {}, pairs - std::ssize(bags)};
  for (const Index particles : scan.particles) {
    require_within<Index>("particles", particles, 1, Index{1} << 40);
    for (const WaterBag& bag : bags) {
      BagRun run{.bag = bag, .particles = particles, .windows = schedule.windows()};
      run.snapshots.resize(scan.snapshots.size());
      if (scan.stage) {
        run.stage = scan.stage(bag, particles);
        end_of(run.stage, result.times, result.times);  // for its checks
      }
      for (; run.replica < scan.seeds; ++run.replica) result.runs.push_back(run);
    }
  }
  return result;
}

/// Where a run belongs, since a resumed scan may have more points than it had.
inline BagRun& place_of(const BagScan& scan, BagScanResult& result, const BagRun& run) {
  const auto order = [&](const BagRun& one) {
    const auto at = [](const auto& list, auto value) {
      return std::find(list.begin(), list.end(), value) - list.begin();
    };
    return std::array<Index, 4>{at(scan.particles, one.particles),
                                at(scan.energies, one.bag.energy),
                                at(scan.magnetizations, one.bag.magnetization), one.replica};
  };
  const auto place =
      std::partition_point(result.runs.begin(), result.runs.end(),
                           [&](const BagRun& one) { return order(one) < order(run); });
  require(place != result.runs.end() && order(*place) == order(run), "it has run ", run.replica + 1,
          " of e = ", run.bag.energy, ", M0 = ", run.bag.magnetization, ", N = ", run.particles,
          ". A resumed scan takes new points and seeds, but must keep the old");
  const Stage& stage = place->stage;
  require(stage.from == run.stage.from && stage.to == run.stage.to &&
              stage.hold == run.stage.hold && std::abs(stage.toward - run.stage.toward) < 1e-12,
          "its stages had another rule");
  return *place;
}

/// The next runs to advance together: of one N, and either of one point, if they share a stage, or
/// an equal part of those left with up to `most(N)`. None if all have finished.
template <class Most>
std::vector<BagRun> next_batch(const BagScan& scan, const BagScanResult& result, const Most& most) {
  std::vector<const BagRun*> left;
  for (const BagRun& run : result.runs) {
    if (!run.finished() && (left.empty() || run.particles == left[0]->particles))
      left.push_back(&run);
  }
  if (left.empty()) return {};
  const Index count = std::ssize(left);
  left.resize(to_size(scan.stage ? scan.seeds
                                 : ceil_div(count, ceil_div(count, most(left[0]->particles)))));
  std::vector<BagRun> batch;
  batch.reserve(left.size());
  for (const BagRun* run : left) batch.push_back(*run);
  return batch;
}

inline void serialize_finished(Archive& archive, const std::string& name, const BagScan& scan,
                               BagScanResult& result) {
  std::vector<double> numbers;
  for (BagRun& run : result.runs) {
    if (run.finished()) pack(run, numbers);
  }
  archive.values(name, numbers);
  if (!archive.loading()) return;
  for (const BagRun& run : unpack(numbers)) place_of(scan, result, run) = run;
}

}  // namespace ergodyn::detail::mean_field

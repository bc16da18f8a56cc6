// The list of runs in one scan of a MeanFieldSurvey: making it from the scan's grid, choosing the
// next batch, and flattening the records to doubles for checkpoints and for MPI.
//
// The grid is that of any other scan (run/scan_grid.hpp). A resumed scan may have more points and
// seeds than its checkpoint, so a stored run is identified by its (N, e, M0, seed), and not by its
// position.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/models/hmf/detail/survey_sampling.hpp>
#include <ergodyn/run/archive.hpp>
#include <ergodyn/run/model.hpp>
#include <ergodyn/run/scan_grid.hpp>

#include <set>

namespace ergodyn::detail::mean_field {

/// Throws an InputError if a value is not finite, or is given twice.
template <class Value>
void require_distinct(std::string_view name, const std::vector<Value>& values) {
  std::set<Value> seen;
  for (const Value value : values) {
    require(std::isfinite(static_cast<double>(value)), name, " is ", value, "; it must be finite");
    require(seen.insert(value).second, name, " has ", value, " twice");
  }
}

/// Lists the runs of a scan, with empty records. `exists` says which water bags the interaction
/// allows. Throws an InputError if the scan cannot be run.
inline BagScanResult plan_runs(const BagScan& scan, const SamplingSchedule& schedule,
                               const std::function<bool(const WaterBag&)>& exists) {
  require_distinct("energy", scan.energies);
  require_distinct("m0", scan.magnetizations);
  require_distinct("particles", scan.particles);
  for (const Index particles : scan.particles)
    require_within<Index>("particles", particles, 1, Index{1} << 40);
  require_within<Index>("seeds", scan.seeds, 1, 1 << 20);
  const std::vector<ScanPoint> points =
      scan_points({{"particles", std::vector<double>(scan.particles.begin(), scan.particles.end())},
                   {"energy", scan.energies},
                   {"m0", scan.magnetizations}});
  const Index count = scan.seeds * std::ssize(points);
  require(count <= 1000000, "there are ", count, " runs; a scan may have at most 1e6");

  BagScanResult result{schedule.times(), {}};
  for (const ScanPoint& point : points) {
    BagRun run{.bag = {point["energy"], point["m0"]},
               .particles = static_cast<Index>(point["particles"]),
               .windows = schedule.windows()};
    if (!exists(run.bag)) {
      if (run.particles == scan.particles[0]) ++result.skipped;  // once for each pair (e, M0)
      continue;
    }
    run.snapshots.resize(scan.snapshots.size());
    if (scan.stage) {
      run.stage = scan.stage(run.bag, run.particles);
      end_of(run.stage, result.times, result.times);  // throws if the stage is invalid
    }
    for (; run.replica < scan.seeds; ++run.replica) result.runs.push_back(run);
  }
  require(!result.runs.empty(), "no water bag exists: the highest energy, ",
          *std::max_element(scan.energies.begin(), scan.energies.end()),
          ", is below the potential energy of every m0");
  return result;
}

/// The entry of `result` with the same N, e, M0 and seed as `run`. Throws an InputError if there is
/// none, which happens when a scan is resumed without one of its points.
inline BagRun& find_run(const BagScan& scan, BagScanResult& result, const BagRun& run) {
  const auto order = [&](const BagRun& other) {
    const auto at = [](const auto& list, auto value) {
      return std::find(list.begin(), list.end(), value) - list.begin();
    };
    return std::array<Index, 4>{at(scan.particles, other.particles),
                                at(scan.energies, other.bag.energy),
                                at(scan.magnetizations, other.bag.magnetization), other.replica};
  };
  const auto found =
      std::partition_point(result.runs.begin(), result.runs.end(),
                           [&](const BagRun& other) { return order(other) < order(run); });
  require(found != result.runs.end() && order(*found) == order(run), "the checkpoint has seed ",
          run.replica + 1, " of e = ", run.bag.energy, ", M0 = ", run.bag.magnetization,
          ", N = ", run.particles,
          ". A resumed scan takes new points and seeds, but must keep the old");
  const Stage& stage = found->stage;
  require(stage.from == run.stage.from && stage.to == run.stage.to &&
              stage.hold == run.stage.hold && std::abs(stage.toward - run.stage.toward) < 1e-12,
          "the checkpoint's runs were timed with another Stage");
  return *found;
}

/// Copies of the runs to advance together next, or none if all have finished. They have one N. If
/// the scan has a stage, they are the seeds of one point. Otherwise the unfinished runs of that N
/// are split into equal batches of at most `max_runs(N)`.
template <class MaxRuns>
std::vector<BagRun> next_batch(const BagScan& scan, const BagScanResult& result,
                               const MaxRuns& max_runs) {
  std::vector<const BagRun*> unfinished;
  for (const BagRun& run : result.runs) {
    if (!run.finished() && (unfinished.empty() || run.particles == unfinished[0]->particles))
      unfinished.push_back(&run);
  }
  if (unfinished.empty()) return {};
  const Index count = std::ssize(unfinished);
  unfinished.resize(
      to_size(scan.stage ? scan.seeds
                         : ceil_div(count, ceil_div(count, max_runs(unfinished[0]->particles)))));
  std::vector<BagRun> batch;
  batch.reserve(unfinished.size());
  for (const BagRun* run : unfinished) batch.push_back(*run);
  return batch;
}

/// Calls `visit(double&)` for every number in a run's record; `visit` may read it or overwrite it.
/// A list is preceded by its length. This order is the format of the checkpoints, and must not
/// change.
template <class Visit>
void for_each_stored_value(BagRun& run, const Visit& visit) {
  const auto visit_integer = [&](Index count) {
    auto value = static_cast<double>(count);
    visit(value);
    return static_cast<Index>(value);
  };
  const auto resized = [&](auto& list) -> auto& {
    list.resize(to_size(visit_integer(std::ssize(list))));
    return list;
  };
  const auto list = [&](std::vector<double>& values) {
    for (double& value : resized(values)) visit(value);
  };
  run.particles = visit_integer(run.particles);
  run.replica = visit_integer(run.replica);
  for (double* scalar :
       {&run.bag.energy, &run.bag.magnetization, &run.stage.from, &run.stage.to, &run.stage.toward,
        &run.stage.hold, &run.time, &run.first_energy, &run.energy_drift, &run.magnetization,
        &run.late_magnetization, &run.unsteadiness, &run.profile.bottom, &run.profile.top})
    visit(*scalar);
  list(run.trace);
  list(run.profile.area_density);
  list(run.profile.moments);
  for (BagRun::Window& window : resized(run.windows)) {
    visit(window.start);
    visit(window.interval);
    list(window.x);
    list(window.y);
  }
  for (std::vector<double>& snapshot : resized(run.snapshots)) list(snapshot);
}

/// Appends a run's record to `numbers`. The run is not changed.
inline void pack(BagRun& run, std::vector<double>& numbers) {
  for_each_stored_value(run, [&](double value) { numbers.push_back(value); });
}

/// The runs whose records `pack` appended.
inline std::vector<BagRun> unpack(const std::vector<double>& numbers) {
  std::vector<BagRun> runs;
  for (std::size_t next = 0; next < numbers.size();)
    for_each_stored_value(runs.emplace_back(), [&](double& value) { value = numbers.at(next++); });
  return runs;
}

/// Gives every rank the records of all `runs`, of which each rank has updated its own share.
/// Collective.
inline void all_gather_runs(const Communicator& ranks, std::vector<BagRun>& runs) {
  if (ranks.size() == 1) return;
  const Range local = ranks.share(std::ssize(runs));
  std::vector<double> numbers;
  for (Index r = local.begin; r < local.end(); ++r) pack(runs[to_size(r)], numbers);
  runs = unpack(ranks.concatenate(std::move(numbers)));
}

/// Saves or loads the finished runs of a scan, as one list of doubles.
inline void serialize_finished(Archive& archive, const std::string& name, const BagScan& scan,
                               BagScanResult& result) {
  std::vector<double> numbers;
  for (BagRun& run : result.runs) {
    if (run.finished()) pack(run, numbers);
  }
  archive.values(name, numbers);
  if (!archive.loading()) return;
  for (const BagRun& run : unpack(numbers)) find_run(scan, result, run) = run;
}

template <class Number>
Json list_of(const std::vector<Number>& numbers) {
  return Json::array(std::vector<Json>(numbers.begin(), numbers.end()));
}

/// Adds a scan's parameters to the survey's description, each name with `prefix`. The lists of
/// points may grow when the scan is resumed, so they are settings. So is the number of seeds,
/// unless the scan has a stage.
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

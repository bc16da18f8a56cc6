// The list of runs in one scan of a MeanFieldSurvey: making it from the scan's grid, finding a run
// in it, and flattening the records to doubles for checkpoints and for MPI.
//
// The grid is that of any other scan (run/scan_grid.hpp). A resumed scan may have more points and
// seeds than its checkpoint, so a stored run is identified by its (N, e, M0, seed), and not by its
// position.
#pragma once

#include <ergodyn/models/hmf/detail/survey_recorder.hpp>
#include <ergodyn/run/scan_grid.hpp>

namespace ergodyn::detail::mean_field {

/// Lists the runs of a scan, with empty records, for the water bags that exist with this
/// interaction. Throws an InputError if the scan cannot be run.
template <class Interaction>
BagScanResult plan_runs(const BagScan& scan, const Recorder& recorder,
                        const Interaction& interaction) {
  const std::vector<ScanAxis> axes{{"particles", {scan.particles.begin(), scan.particles.end()}},
                                   {"energy", scan.energies},
                                   {"m0", scan.magnetizations}};
  for (const ScanAxis& axis : axes) {
    std::set<double> seen;
    for (const double value : axis.values) {
      require(std::isfinite(value), axis.name, " is ", value, "; it must be finite");
      require(seen.insert(value).second, axis.name, " has ", value, " twice");
    }
  }
  for (const Index particles : scan.particles)
    require_within<Index>("particles", particles, 1, Index{1} << 40);
  require_within<Index>("seeds", scan.seeds, 1, 1 << 20);
  const std::vector<ScanPoint> points = scan_points(axes);
  const Index count = scan.seeds * std::ssize(points);
  require(count <= 1000000, "there are ", count, " runs; a scan may have at most 1e6");

  BagScanResult result{recorder.times(), {}};
  for (const ScanPoint& point : points) {
    BagRun run{.bag = {point["energy"], point["m0"]},
               .particles = static_cast<Index>(point["particles"]),
               .windows = recorder.windows()};
    if (!run.bag.exists(interaction)) {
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

/// The records of the runs, or of only the finished ones, as one list of doubles. No run is
/// changed.
inline std::vector<double> pack(std::span<BagRun> runs, bool only_finished = false) {
  std::vector<double> numbers;
  for (BagRun& run : runs) {
    if (run.finished() || !only_finished)
      for_each_stored_value(run, [&](double value) { numbers.push_back(value); });
  }
  return numbers;
}

/// The runs whose records `pack` listed.
inline std::vector<BagRun> unpack(const std::vector<double>& numbers) {
  std::vector<BagRun> runs;
  for (std::size_t next = 0; next < numbers.size();)
    for_each_stored_value(runs.emplace_back(), [&](double& value) { value = numbers.at(next++); });
  return runs;
}

/// Adds a scan's parameters to the survey's description, each name with `prefix`. The lists of
/// points may grow when the scan is resumed, so they are settings. So is the number of seeds,
/// unless the scan has a stage.
inline void describe_scan(const BagScan& scan, const std::string& prefix, Description& survey) {
  const auto add = [&](const char* name, const Json& value, bool fixed = true) {
    (fixed ? survey.parameters : survey.settings).emplace_back(prefix + name, value);
  };
  const auto list_of = [](const auto& list) { return Json::array({list.begin(), list.end()}); };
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
    windows.push_back(Json::array({window.from, window.to, window.interval}));
  if (!windows.empty()) add("windows", Json::array(windows));
  if (scan.snapshots.empty()) return;
  add("snapshots", list_of(scan.snapshots));
  add("bins", Json::array({scan.bins.q, scan.bins.p, scan.bins.p_limit}));
}

}  // namespace ergodyn::detail::mean_field

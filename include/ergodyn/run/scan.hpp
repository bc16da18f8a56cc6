// Parameter scans: one run for each point of a grid of parameters, each in its own subfolder, and
// one table, scan.csv, of all their results. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/run/detail/scan_folder.hpp>
#include <ergodyn/run/loop.hpp>
#include <ergodyn/run/scan_models.hpp>

namespace ergodyn {

namespace detail {

/// The Description of a point's model, which is built only if there is no other way.
inline Description describe_point(const ScanPoint& point, const ScanModels& models) {
  return models.describe ? models.describe(point) : models.make({point})[0].describe();
}

/// The step that each point would resume from, or 0. Throws an InputError unless all of them can be
/// resumed.
inline std::vector<Index> steps_to_resume(const std::vector<ScanPoint>& points,
                                          const RunOptions& options, const ScanModels& models,
                                          const Communicator& ranks) {
  std::vector<Index> steps;
  steps.reserve(points.size());
  for (const ScanPoint& point : points) {
    RunOptions one = options;
    one.out = folder_of(point, options.out);
    steps.push_back(step_to_resume(one, ranks, [&] { return describe_point(point, models); }));
  }
  return steps;
}

/// Carries out scan(). The constructor locks the folder and checks every point, before run()
/// changes anything.
class Scan {
 public:
  Scan(const std::vector<ScanAxis>& axes, const RunOptions& options, const ScanModels& models,
       const Communicator& ranks)
      : options_(options), models_(models), ranks_(ranks) {
    options.validate();
    require(!axes.empty() && !options.out.empty(), "a scan needs an axis and a folder");
    for (const ScanAxis& axis : axes) require_plain_name("an axis", axis.name);
    ranks.on_root([&] {
      lock_.emplace(options.out, options.if_exists);
      require_no_foreign_files(options.out, scan_files(options));
    });
    points_ = points_to_run(axes, options, ranks);
    steps_ = steps_to_resume(points_, options, models, ranks);
    if (!models.coupled) check_schedules();
  }

  ScanReport run() {
    std::string failure;
    for (std::deque<Batch> waiting = batches(); !waiting.empty();) {
      const Batch batch = std::move(waiting.front());
      waiting.pop_front();
      try {
        if (!run_batch(batch)) break;
      } catch (const UnstableRun& error) {
        if (batch.size() > 1 && !models_.coupled) {
          // Each half goes on from the batch's last checkpoint, until the unstable points are
          // alone.
          const auto middle = batch.begin() + std::ssize(batch) / 2;
          waiting.emplace_front(middle, batch.end());
          waiting.emplace_front(batch.begin(), middle);
        } else {
          failure += failure.empty() ? concat(points_[batch[0]].label(), ": ", error.what())
                                     : concat(". Also unstable: ", points_[batch[0]].label());
        }
      }
    }
    ScanReport scan = total_report();
    ranks_.on_root([&] {
      write_scan_table(options_.out, points_);
      if (models_.analyse && scan.total.complete) models_.analyse(scan);
      write_text(options_.out / files::summary,
                 summary_text(scan.total, {{"points", points_.size()}}));
    });
    if (!failure.empty()) throw UnstableRun(failure);
    return scan;
  }

 private:
  using Batch = std::vector<std::size_t>;  ///< the indices of points that run in one Loop

  /// A schedule is a setting named NAME_schedule. It may change on a resume, but not in its past,
  /// which only the model can check, as it loads its state. So every point under a schedule is
  /// loaded once before any file is changed.
  void check_schedules() const {
    const auto is_schedule = [](const auto& one) { return one.first.ends_with("_schedule"); };
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (steps_[i] == 0) continue;
      const Json::Members settings = describe_point(points_[i], models_).settings;
      if (std::none_of(settings.begin(), settings.end(), is_schedule)) return;  // nor in the others
      RunOptions one = options_;
      one.out = folder_of(points_[i], options_.out);
      std::vector<AnyModel> models = models_.make({points_[i]});
      read_checkpoint(checkpoint_to_resume(one, ranks_), ranks_, "",
                      [&](Archive& from) { from.part("state", models.at(0)); });
    }
  }

  /// Groups the points into batches. Points may share one if they differ only in the batched axes
  /// and are at the same step; coupled points always do.
  std::deque<Batch> batches() const {
    std::deque<Batch> all;
    std::map<Index, std::size_t> open;  // by step, the batch that is being filled
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const auto& values = points_[i].values;
      const auto fixed_end =
          values.end() - std::clamp<Index>(models_.batched_axes, 0, std::ssize(values));
      if (i > 0 && !std::equal(values.begin(), fixed_end, points_[i - 1].values.begin()))
        open.clear();
      std::size_t& at = open.try_emplace(models_.coupled ? 0 : steps_[i], all.size()).first->second;
      if (at < all.size() && !models_.coupled &&
          std::ssize(all[at]) >= (models_.max_batch_size ? models_.max_batch_size(points_[i]) : 1))
        at = all.size();
      if (at == all.size()) all.emplace_back();
      all[at].push_back(i);
    }
    return all;
  }

  /// Returns false if a signal or the time limit stopped the batch.
  bool run_batch(const Batch& batch) {
    std::vector<ScanPoint> points;
    std::vector<RunOptions> options(batch.size(), options_);
    Index step = options_.steps;
    for (std::size_t k = 0; k < batch.size(); ++k) {
      options[k].out = folder_of(points.emplace_back(points_[batch[k]]), options_.out);
      options[k].if_exists = IfExists::resume;
      options[k].on_start = {};
      options[k].files = {files::scan_row};
      step = std::min(step, steps_[batch[k]]);
    }
    std::vector<AnyModel> models = models_.make(points);
    require(models.size() == points.size(), "a scan asked for ", points.size(),
            " models, and was given ", models.size());
    ranks_.on_root([&] {
      for (std::size_t k = 0; k < batch.size(); ++k) {
        if (steps_[batch[k]] > step) fall_back_to(step, options[k].out);
      }
      if (!meter_) start();
    });
    if (!meter_) meter_.emplace(models[0].describe().machine);

    const std::vector<Report> reports = Loop(models, options).run();
    for (std::size_t k = 0; k < batch.size(); ++k) reports_.emplace(batch[k], reports[k]);
    ranks_.on_root([&] {
      for (std::size_t k = 0; k < batch.size(); ++k)
        write_scan_row(options_.out, points[k], reports[k]);
      // Writing the table reads every point's row, so a large scan does it only now and then.
      constexpr std::size_t many_points = 100;
      constexpr double seconds_between_tables = 10;
      if (reports_.size() > many_points && since_table_.seconds() < seconds_between_tables) return;
      write_scan_table(options_.out, points_);
      since_table_ = Stopwatch();
    });
    return reports[0].complete;
  }

  /// Clears and claims the folder. This waits until the first models have been built, so that bad
  /// input leaves an earlier scan as it was.
  void start() const {
    if (options_.if_exists == IfExists::overwrite) remove_run(options_.out);
    claim_files(options_.out, scan_files(options_));
    if (*std::min_element(steps_.begin(), steps_.end()) < options_.steps)
      fs::remove(options_.out / files::summary);
    if (options_.on_start) options_.on_start();
  }

  ScanReport total_report() {
    ScanReport scan{{.complete = reports_.size() == points_.size()}, {}, options_.out};
    Report& total = scan.total;
    for (const auto& [index, report] : reports_) {
      if (scan.points.empty()) total.description = report.description;
      if (!report.complete) total.signal = report.signal;
      total.step = scan.points.empty() ? report.step : std::min(total.step, report.step);
      total.complete = total.complete && report.complete;
      if (total.warning.empty() && !report.warning.empty())
        total.warning = concat(points_[index].label(), ": ", report.warning);
      total.seconds += report.seconds;
      total.work += report.work;
      total.energy = total.energy + report.energy;
      total.state_hash = hex(hash_text(total.state_hash + report.state_hash));
      scan.points.emplace_back(points_[index], report);
    }
    // Points too short for the meter may together be long enough, if none was resumed.
    if (!total.energy.joules && *std::max_element(steps_.begin(), steps_.end()) == 0)
      total.energy = sum_over_ranks(meter_->read(), ranks_);
    list_axes(total.description.parameters, points_);
    return scan;
  }

  const RunOptions& options_;
  const ScanModels& models_;
  Communicator ranks_;
  std::optional<FolderLock> lock_;
  std::vector<ScanPoint> points_;
  std::vector<Index> steps_;               ///< the step that each point resumes from
  std::map<std::size_t, Report> reports_;  ///< by the index of the point
  std::optional<EnergyMeter> meter_;       ///< of the whole scan; it starts with the first batch
  Stopwatch since_table_;
};

}  // namespace detail

/// Runs a model at every combination of the axes' values, in subfolders of `options.out`, which
/// must be set.
///
/// A resumed scan adds any new points, and brings the old ones to `options.steps`. If a point is
/// unstable the others still run, and its UnstableRun is thrown at the end; other errors are as for
/// run(). The call is collective over `ranks`, which must be the models' ranks.
inline ScanReport scan(const std::vector<ScanAxis>& axes, const RunOptions& options,
                       const ScanModels& models, const Communicator& ranks = {}) {
  return detail::Scan(axes, options, models, ranks).run();
}

/// Runs a scan in which `make(point)` returns the Runnable model of each point.
template <std::invocable<const ScanPoint&> Make>
ScanReport scan(const std::vector<ScanAxis>& axes, const RunOptions& options, const Make& make,
                const Communicator& ranks = {}) {
  return scan(axes, options, ScanModels::one_by_one(make), ranks);
}

}  // namespace ergodyn

// What a model may tell scan(): how to build the models of points that run together, and how to
// draw results from all the points.
#pragma once

#include <ergodyn/run/any_model.hpp>
#include <ergodyn/run/report.hpp>
#include <ergodyn/run/scan_grid.hpp>

namespace ergodyn {

/// The outcome of a scan.
struct ScanReport {
  /// The scan as a whole: whether it is complete, its cost, and a hash of the points' hashes. Its
  /// only results are those of ScanModels::analyse, on rank 0.
  Report total;
  std::vector<std::pair<ScanPoint, Report>> points;  ///< each point that ran, in numerical order
  std::filesystem::path out{};                       ///< the scan's folder

  /// The folder of a point's run.
  std::filesystem::path folder_of(const ScanPoint& point) const {
    return out / "points" / point.label();
  }
};

/// Builds the models of a scan, one batch of points at a time.
///
/// Points that differ only in the last axis, or in the last `batched_axes`, may share a batch.
/// Their models are then advanced in turn, and each has its own folder and an equal share of the
/// cost. If one of them is unstable, the others go on without it, unless they are `coupled`.
struct ScanModels {
  /// Returns one model for each point of a batch, in the same order.
  std::function<std::vector<AnyModel>(const std::vector<ScanPoint>&)> make{};
  /// Optional: the Description of a point's model. It saves building the model only to check that
  /// it can be resumed.
  std::function<Description(const ScanPoint&)> describe{};
  /// Optional: the most points in a batch that includes this point. Without it, each point runs
  /// alone.
  std::function<Index(const ScanPoint&)> max_batch_size{};
  /// Whether the points along the last axis interact, as in parallel tempering. If so, they always
  /// form one batch.
  bool coupled = false;
  /// Optional: adds the results that span the points, such as a critical temperature, to the
  /// report's `total`. Rank 0 calls it when every point is complete, before it writes the summary.
  std::function<void(ScanReport&)> analyse{};
  /// The points of a batch may differ in so many axes, counted from the last.
  Index batched_axes = 1;

  /// Builds each point's model separately, with `make_one(point)`.
  template <class Make>
  static ScanModels one_by_one(Make make_one) {
    return {[make_one = std::move(make_one)](const std::vector<ScanPoint>& points) {
      std::vector<AnyModel> models;
      models.reserve(points.size());
      for (const ScanPoint& point : points) models.emplace_back(make_one(point));
      return models;
    }};
  }
};

}  // namespace ergodyn

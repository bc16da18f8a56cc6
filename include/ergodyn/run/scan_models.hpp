// Tells scan() how to build the models of its points, for models that run several points together.
#pragma once

#include <ergodyn/run/any_model.hpp>
#include <ergodyn/run/scan_grid.hpp>

namespace ergodyn {

/// Builds the models of a scan, one batch of points at a time.
///
/// Points that differ only in the last axis may share a batch. Their models then take each batch of
/// steps in turn, and each has its own folder and an equal share of the cost.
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

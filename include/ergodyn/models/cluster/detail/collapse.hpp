// When a cluster's core counts as collapsed.
#pragma once

#include <ergodyn/models/cluster/detail/zones.hpp>

#include <algorithm>

namespace ergodyn::detail::cluster {

/// A core has collapsed once it is ten times as dense as at the start, and holds so few stars that
/// binaries from three-body encounters are about to halt it.
class CollapseRule {
 public:
  /// A core that starts large has collapsed when it holds fewer.
  static constexpr Index few_objects = 100;

  CollapseRule() = default;
  /// A core that starts small must shrink too, though binaries halt it at about 20 stars.
  explicit CollapseRule(const Survey& start)
      : applies_(start.core_objects >= 30),
        density_(10 * start.core_density),
        objects_(std::clamp<double>(0.25 * start.effective_core_objects, 20, few_objects)) {}

  /// False if the core starts with too few objects for its collapse to be seen.
  bool applies() const { return applies_; }

  bool is_met_by(const Survey& now) const {
    return applies_ && now.core_density > density_ &&
           std::round(now.effective_core_objects) < objects_;
  }

 private:
  bool applies_ = false;
  double density_ = 0;
  double objects_ = 0;
};

}  // namespace ergodyn::detail::cluster

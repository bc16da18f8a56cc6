// Results that are functions of a run's averages.
#pragma once

#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail {

/// One observable's running mean and estimate, for each replica.
struct Averages {
  std::span<const RunningMean> means;
  std::vector<Estimate> estimates;
};

/// The jackknife over some replicas, pooled: a short run of one would bias its variances.
inline Estimate derive(const Derived& derived, const std::vector<const Averages*>& inputs,
                       Range replicas) {
  const Index bins = std::ssize(inputs[0]->means[0].bins());
  const Index blocks = std::min(bins, ceil_div(32, replicas.count));
  JackknifeBlocks cut;
  double time = 0;
  bool reliable = true;
  for (std::size_t r = to_size(replicas.begin); r < to_size(replicas.end()); ++r) {
    std::vector<std::span<const double>> series;
    double slowest = 0;
    for (const Averages* input : inputs) {
      series.push_back(input->means[r].bins());
      slowest = std::max(slowest, input->estimates[r].autocorrelation_time);
      reliable = reliable && input->estimates[r].reliable;
    }
    cut.add(series, blocks);
    time += slowest / static_cast<double>(replicas.count);
  }
  Estimate result = cut.estimate(
      [&](const std::vector<double>& means) { return derived.function(means, replicas.begin); });
  result.autocorrelation_time = time;
  result.reliable = std::isfinite(result.error) &&
                    (blocks == 1 ? replicas.count >= 8
                                 : reliable && inputs[0]->means[0].count() >=
                                                   5 * static_cast<double>(blocks) * time);
  return result;
}

}  // namespace ergodyn::detail

// Results that are functions of a run's averages.
#pragma once

#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail {

/// One observable's running mean and estimate, for each replica.
struct Averages {
  std::span<const RunningMean> means;
  std::vector<Estimate> estimates;

  /// Replicas share the bias of their start, so their spread cannot show it. This asks that they
  /// move, run for many autocorrelation times, and have two halves that agree.
  bool settled() const {
    std::vector<double> changes;
    double time = 0;
    bool moves = false;
    for (std::size_t r = 0; r < means.size(); ++r) {
      if (means[r].bins().size() < 2) return false;
      const std::vector<double> halves = block_means(means[r].bins(), 2);
      changes.push_back(halves[1] - halves[0]);
      time += estimates[r].autocorrelation_time / static_cast<double>(means.size());
      moves = moves || estimates[r].error > 0;
    }
    return moves && means[0].count() >= 30 * time &&
           (changes.size() < 8 ||
            std::abs(mean_of(changes)) <= 4 * std::sqrt(variance_of_mean(changes)));
  }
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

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

  /// Whether R-hat is under 1.1: the replicas' means differ by much less than each one fluctuates.
  /// See Gelman and Rubin, "Inference from iterative simulation using multiple sequences".
  bool replicas_agree() const {
    if (means.size() < 2) return true;
    const auto count = static_cast<double>(means.size());
    std::vector<double> values;
    double within = 0;
    for (std::size_t r = 0; r < means.size(); ++r) {
      values.push_back(estimates[r].value);
      within += means[r].variance() / count;
    }
    constexpr double max_r_hat = 1.1;
    return !(count * variance_of_mean(values) > (max_r_hat * max_r_hat - 1) * within);
  }
};

/// Widens an error by what a run of `samples` measurements cannot know.
///
/// A run that has missed its rare, slow excursions finds too small an error and too short an
/// autocorrelation time τ, so it is just the one that passes for reliable. That matters most for
/// a `derived` result, such as a variance. The factor is 1 + cτ/samples, with c set so that
/// autoregressive series at the limit of reliability have deviations of one error. Skewed series,
/// such as that of |m|, need more near that limit, which a cubic term gives.
inline void allow_for_length(Estimate& estimate, double samples, bool derived) {
  const double times = samples / estimate.autocorrelation_time;
  if (std::isnan(times)) return;
  const double coefficient = derived ? 60 : 15;
  const double min_times = derived ? 250 : 100;
  constexpr double min_samples = 200;  // τ itself is unknown from fewer
  const double nearness = std::min(min_times / times, 1.0);
  estimate.error *= 1 + coefficient / min_times * nearness + 0.5 * std::pow(nearness, 3);
  if (times < min_times || samples < min_samples) estimate.reliable = false;
}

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

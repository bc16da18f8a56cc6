// The mean of a time series, with a standard error that allows for autocorrelation. All of it runs
// on the host; the run loop uses it for every averaged observable.
//
// For n samples of variance σ², the squared error of the mean is 2 τ σ² / n, where τ is the
// integrated autocorrelation time. In this convention τ is 1/2 for independent samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace ergodyn {

/// NaN, which marks a value or an error that could not be estimated.
inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// A statistical estimate with its error bar. A field that is not known is NaN.
struct Estimate {
  double value = unknown;                 ///< the estimate itself
  double error = unknown;                 ///< one standard error of `value`
  double autocorrelation_time = unknown;  ///< integrated, in samples; 1/2 if independent
  bool reliable = false;                  ///< whether there were enough data to trust `error`
};

/// Returns the arithmetic mean of `x`, or NaN if `x` is empty.
inline double mean_of(std::span<const double> x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

namespace detail {

/// An error bar is reliable once the series is this many autocorrelation times long.
inline constexpr double min_autocorrelation_times = 100;

/// Returns the autocovariance of `x` about `mean` at `lag`, normalised by the length of `x`.
inline double autocovariance(std::span<const double> x, double mean, std::size_t lag) {
  double sum = 0;
  for (std::size_t i = lag; i < x.size(); ++i) sum += (x[i] - mean) * (x[i - lag] - mean);
  return sum / static_cast<double>(x.size());
}

/// Returns the squared standard error of the mean of independent values.
inline double variance_of_mean(std::span<const double> x) {
  return autocovariance(x, mean_of(x), 0) / static_cast<double>(x.size() - 1);
}

/// Cuts `x` into `blocks` blocks of equal length and returns their means. Samples that are left
/// over are dropped from the start.
inline std::vector<double> block_means(std::span<const double> x, std::size_t blocks) {
  const std::size_t length = x.size() / blocks;
  x = x.last(length * blocks);
  std::vector<double> means(blocks);
  for (std::size_t b = 0; b < blocks; ++b) means[b] = mean_of(x.subspan(b * length, length));
  return means;
}

/// Estimates τ, in samples, by summing the autocorrelation over a self-consistent window of 6 τ
/// (Madras and Sokal, "The pivot algorithm"), with Wolff's correction for the estimated mean.
inline double integrated_autocorrelation_time(std::span<const double> x) {
  const double mean = mean_of(x);
  const double variance = autocovariance(x, mean, 0);
  if (variance <= 0) return 0.5;
  constexpr double window_factor = 6;
  double time = 0.5;
  std::size_t window = 0;
  while (static_cast<double>(window) < window_factor * time && 2 * (window + 1) < x.size()) {
    time += autocovariance(x, mean, ++window) / variance;
  }
  time = std::max(0.5,
                  time * (1 + static_cast<double>(2 * window + 1) / static_cast<double>(x.size())));

  // An oscillation closes the window early, and hides any slow drift under it. The variance of long
  // blocks shows that drift, so their estimate is used when it is significantly larger.
  constexpr std::size_t blocks = 32;
  constexpr double significant_ratio = 1.5;  // twice the relative noise of a variance of 32 blocks
  if (x.size() < 2 * blocks) return time;
  const auto used = static_cast<double>(x.size() - x.size() % blocks);
  const double by_blocks = variance_of_mean(block_means(x, blocks)) * used / (2 * variance);
  return by_blocks > significant_ratio * time ? by_blocks : time;
}

}  // namespace detail

/// Returns the population standard deviation of `x`: the squared deviations are divided by the
/// number of values, not by one less. It is NaN if `x` is empty.
inline double standard_deviation(std::span<const double> x) {
  return std::sqrt(detail::autocovariance(x, mean_of(x), 0));
}

/// Accumulates a time series one sample at a time, in bounded memory.
///
/// It keeps the means of consecutive bins of samples, from which it estimates the autocorrelation.
/// When the bins run out, they are merged in pairs and the bin length doubles.
class RunningMean {
 public:
  /// The number of bins at which they are merged.
  static constexpr std::size_t max_bins = 1024;

  /// Appends the next sample of the series.
  void add(double sample) {
    const double change = sample - mean_;
    mean_ += change / ++count_;
    squares_ += change * (sample - mean_);
    open_bin_sum_ += sample;
    // The length is a power of two.
    if ((static_cast<long long>(count_) & (static_cast<long long>(bin_length_) - 1)) != 0) return;
    bins_.push_back(open_bin_sum_ / bin_length_);
    open_bin_sum_ = 0;
    if (bins_.size() < max_bins) return;
    bins_ = detail::block_means(bins_, max_bins / 2);
    bin_length_ *= 2;
  }

  /// Returns the mean so far, with its error and autocorrelation time. The error is NaN with fewer
  /// than two samples, and `reliable` once the series is 100 autocorrelation times long.
  Estimate estimate() const {
    if (bins_.size() < 2) return {count_ > 0 ? mean_ : unknown};
    const double bin_time = detail::integrated_autocorrelation_time(bins_);
    const auto bins = static_cast<double>(bins_.size());
    const double variance =
        2 * bin_time * detail::variance_of_mean(bins_) * bins * bin_length_ / count_;
    return {mean_, std::sqrt(variance),
            squares_ > 0 ? variance * count_ * (count_ - 1) / (2 * squares_) : 0.5,
            bins >= detail::min_autocorrelation_times * bin_time};
  }

  /// Returns the number of samples so far.
  double count() const { return count_; }
  /// Returns the unbiased variance of the samples (not of their mean).
  double variance() const { return squares_ / (count_ - 1); }
  /// Returns the bins' means. The latest samples are missing if they do not fill a bin yet.
  std::span<const double> bins() const { return bins_; }

  /// Appends the accumulator's state to `numbers`, for a checkpoint or a message.
  void pack(std::vector<double>& numbers) const {
    numbers.insert(numbers.end(), {count_, mean_, squares_, open_bin_sum_, bin_length_});
    numbers.insert(numbers.end(), bins_.begin(), bins_.end());
  }

  /// Restores an accumulator from exactly the numbers that one call of `pack` appended.
  static RunningMean unpack(std::span<const double> numbers) {
    RunningMean mean;
    mean.count_ = numbers[0];
    mean.mean_ = numbers[1];
    mean.squares_ = numbers[2];
    mean.open_bin_sum_ = numbers[3];
    mean.bin_length_ = numbers[4];
    mean.bins_.assign(numbers.begin() + 5, numbers.end());
    return mean;
  }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;       // sum of squared deviations from the mean, by Welford's update
  double open_bin_sum_ = 0;  // of the samples that do not fill a bin yet
  double bin_length_ = 1;    // in samples
  std::vector<double> bins_;
};

/// Returns the mean of a correlated series with its error, as `RunningMean` estimates them.
inline Estimate mean_with_error(std::span<const double> series) {
  RunningMean mean;
  for (const double sample : series) mean.add(sample);
  return mean.estimate();
}

/// Returns the unweighted mean of the estimates of independent replicas.
///
/// Its error is the larger of the error from the replicas' spread and the error propagated from
/// their own. It is `reliable` if every replica is, or if there are at least eight.
inline Estimate combine(std::span<const Estimate> replicas) {
  constexpr double min_replicas_for_spread = 8;
  if (replicas.size() < 2) return replicas.empty() ? Estimate{} : replicas[0];
  const auto count = static_cast<double>(replicas.size());
  std::vector<double> values;
  double propagated_variance = 0;
  Estimate all{0, 0, 0, true};
  for (const Estimate& replica : replicas) {
    values.push_back(replica.value);
    propagated_variance += replica.error * replica.error / (count * count);
    all.autocorrelation_time += replica.autocorrelation_time / count;
    all.reliable = all.reliable && replica.reliable;
  }
  all.value = mean_of(values);
  all.error = std::sqrt(std::fmax(detail::variance_of_mean(values), propagated_variance));
  all.reliable = std::isfinite(all.error) && (all.reliable || count >= min_replicas_for_spread);
  return all;
}

}  // namespace ergodyn

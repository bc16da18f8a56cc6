// The mean of a correlated series, with an error bar that allows for the correlation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace ergodyn {

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

struct Estimate {
  double value = unknown;
  double error = unknown;                 ///< one standard error
  double autocorrelation_time = unknown;  ///< integrated, in samples: 1/2 if they are independent
  bool reliable = false;                  ///< whether the series was long enough for the error
};

/// Returns the arithmetic mean of `x`, or NaN if `x` is empty.
inline double mean_of(std::span<const double> x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

namespace detail {

using ergodyn::mean_of;  // TEMPORARY

inline double autocovariance(std::span<const double> x, double mean, std::size_t lag) {
  double sum = 0;
  for (std::size_t i = lag; i < x.size(); ++i) sum += (x[i] - mean) * (x[i - lag] - mean);
  return sum / static_cast<double>(x.size());
}

/// The squared error of the mean of independent values.
inline double variance_of_mean(std::span<const double> x) {
  return autocovariance(x, mean_of(x), 0) / static_cast<double>(x.size() - 1);
}

/// The means of `blocks` equal runs; what is left over at the start is dropped.
inline std::vector<double> block_means(std::span<const double> x, std::size_t blocks) {
  const std::size_t length = x.size() / blocks;
  x = x.last(length * blocks);
  std::vector<double> means(blocks);
  for (std::size_t b = 0; b < blocks; ++b) means[b] = mean_of(x.subspan(b * length, length));
  return means;
}

/// Sums the autocorrelation over a window of six times the result, as in Madras and Sokal, "The
/// pivot algorithm", with Wolff's correction for the estimated mean.
inline double integrated_time(std::span<const double> x) {
  const double mean = mean_of(x);
  const double variance = autocovariance(x, mean, 0);
  if (variance <= 0) return 0.5;
  double time = 0.5;
  std::size_t window = 0;
  while (static_cast<double>(window) < 6 * time && 2 * (window + 1) < x.size()) {
    time += autocovariance(x, mean, ++window) / variance;
  }
  time = std::max(0.5,
                  time * (1 + static_cast<double>(2 * window + 1) / static_cast<double>(x.size())));

  // An oscillation closes the window early, and hides any slow wandering under it. Long blocks show
  // that wandering; they decide where they differ by more than twice their own noise.
  constexpr std::size_t blocks = 32;
  if (x.size() < 2 * blocks) return time;
  const auto used = static_cast<double>(x.size() - x.size() % blocks);
  const double by_blocks = variance_of_mean(block_means(x, blocks)) * used / (2 * variance);
  return by_blocks > 1.5 * time ? by_blocks : time;
}

}  // namespace detail

/// Returns the population standard deviation of `x`: the squared deviations are divided by the
/// number of values, not by one less. It is NaN if `x` is empty.
inline double standard_deviation(std::span<const double> x) {
  return std::sqrt(detail::autocovariance(x, mean_of(x), 0));
}

/// Takes a series a sample at a time, in bounded memory: when its bins run out, they merge in
/// pairs.
class RunningMean {
 public:
  static constexpr std::size_t most_bins = 1024;

  void add(double sample) {
    const double change = sample - mean_;
    mean_ += change / ++count_;
    squares_ += change * (sample - mean_);
    open_bin_ += sample;
    if (std::fmod(count_, bin_length_) != 0) return;
    bins_.push_back(open_bin_ / bin_length_);
    open_bin_ = 0;
    if (bins_.size() < most_bins) return;
    bins_ = detail::block_means(bins_, most_bins / 2);
    bin_length_ *= 2;
  }

  /// Reliable from 100 autocorrelation times up.
  Estimate estimate() const {
    if (bins_.size() < 2) return {count_ > 0 ? mean_ : unknown};
    const double bin_time = detail::integrated_time(bins_);
    const auto bins = static_cast<double>(bins_.size());
    const double variance =
        2 * bin_time * detail::variance_of_mean(bins_) * bins * bin_length_ / count_;
    return {mean_, std::sqrt(variance),
            squares_ > 0 ? variance * count_ * (count_ - 1) / (2 * squares_) : 0.5,
            bins >= 100 * bin_time};
  }

  double count() const { return count_; }
  /// Of the samples themselves.
  double variance() const { return squares_ / (count_ - 1); }
  /// The means of equal runs of samples, without the last few that fill no bin yet.
  std::span<const double> bins() const { return bins_; }

  /// Appends its state to `numbers`.
  void pack(std::vector<double>& numbers) const {
    numbers.insert(numbers.end(), {count_, mean_, squares_, open_bin_, bin_length_});
    numbers.insert(numbers.end(), bins_.begin(), bins_.end());
  }

  /// From what one `pack` appended.
  static RunningMean unpack(std::span<const double> numbers) {
    RunningMean mean;
    mean.count_ = numbers[0];
    mean.mean_ = numbers[1];
    mean.squares_ = numbers[2];
    mean.open_bin_ = numbers[3];
    mean.bin_length_ = numbers[4];
    mean.bins_.assign(numbers.begin() + 5, numbers.end());
    return mean;
  }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;  // about the mean, by Welford's update
  double open_bin_ = 0;
  double bin_length_ = 1;
  std::vector<double> bins_;
};

inline Estimate mean_with_error(std::span<const double> series) {
  RunningMean mean;
  for (const double sample : series) mean.add(sample);
  return mean.estimate();
}

/// The mean over independent replicas. Its error is the larger of what their spread and their own
/// errors give; with eight or more, the spread alone is reliable.
inline Estimate combine(std::span<const Estimate> replicas) {
  if (replicas.size() < 2) return replicas.empty() ? Estimate{} : replicas[0];
  const auto count = static_cast<double>(replicas.size());
  std::vector<double> values;
  double own_variance = 0;
  Estimate all{0, 0, 0, true};
  for (const Estimate& replica : replicas) {
    values.push_back(replica.value);
    own_variance += replica.error * replica.error / (count * count);
    all.autocorrelation_time += replica.autocorrelation_time / count;
    all.reliable = all.reliable && replica.reliable;
  }
  all.value = detail::mean_of(values);
  all.error = std::sqrt(std::fmax(detail::variance_of_mean(values), own_variance));
  all.reliable = std::isfinite(all.error) && (all.reliable || count >= 8);
  return all;
}

}  // namespace ergodyn

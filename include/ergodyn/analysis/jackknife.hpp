// The blocked jackknife, on the host. It estimates a function of several means, such as a variance
// or a Binder cumulant, with a standard error and with its bias removed to first order.
//
// The series are cut into blocks, and the function is evaluated with each block left out in turn.
// The function takes the means as a std::vector<double>, in the order of the series.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

namespace ergodyn {

/// Returns the variance ⟨x²⟩ − ⟨x⟩², or exactly 0 if the difference is no more than rounding error.
inline double variance_from_means(double mean, double mean_square) {
  const double variance = mean_square - mean * mean;
  constexpr double relative_rounding = 1e-14;
  return variance < relative_rounding * mean_square ? 0 : variance;
}

namespace detail {

/// The block means of several series, which are all cut at the same places. Blocks may differ in
/// length, and are weighted by it.
class JackknifeBlocks {
 public:
  /// Cuts `series`, which are of equal length, into `count` blocks and appends those. Call it once
  /// for each replica.
  void add(const std::vector<std::span<const double>>& series, Index count) {
    for (Index b = 0; b < count; ++b) {
      const Range block = share(std::ssize(series[0]), count, b);
      lengths_.push_back(static_cast<double>(block.count));
      std::vector<double>& means = means_.emplace_back();
      for (const std::span<const double> one : series)
        means.push_back(mean_of(one.subspan(to_size(block.begin), to_size(block.count))));
    }
  }

  /// Returns the bias-corrected value of `function` and its error. The error is NaN with one block.
  template <class Function>
  Estimate estimate(const Function& function) const {
    if (means_.empty()) return {};
    const double length = std::accumulate(lengths_.begin(), lengths_.end(), 0.0);
    // Sum the differences from the first block, so that a constant series has exactly no spread.
    std::vector<double> all_means = means_[0];
    for (std::size_t s = 0; s < all_means.size(); ++s) {
      double shift = 0;
      for (std::size_t b = 0; b < means_.size(); ++b)
        shift += (means_[b][s] - all_means[s]) * lengths_[b];
      all_means[s] += shift / length;
    }
    const double full_estimate = function(all_means);
    if (means_.size() < 2) return {full_estimate};

    std::vector<double> changes;  // each block's pseudo-value is full_estimate − changes[b]
    for (std::size_t b = 0; b < means_.size(); ++b) {
      std::vector<double> other_means = all_means;  // of all blocks but b
      for (std::size_t s = 0; s < other_means.size(); ++s)
        other_means[s] += (all_means[s] - means_[b][s]) * lengths_[b] / (length - lengths_[b]);
      changes.push_back((function(other_means) - full_estimate) * (length / lengths_[b] - 1));
    }
    const double bias = std::inner_product(changes.begin(), changes.end(), lengths_.begin(), 0.0);
    return {full_estimate - bias / length, std::sqrt(variance_of_mean(changes))};
  }

 private:
  std::vector<double> lengths_;
  std::vector<std::vector<double>> means_;  // [block][series]
};

}  // namespace detail

/// Estimates `function` of the means of several series of equal length, with its jackknife error.
///
/// The result has the longest autocorrelation time of any series. It is `reliable` if the series
/// are at least 100 such times long, and each block at least 5. Throws an InputError if the lengths
/// differ, or unless `blocks` is from 2 to the length.
template <class Function>
Estimate jackknife(const std::vector<std::vector<double>>& series, const Function& function,
                   std::size_t blocks = 32) {
  require(!series.empty(), "jackknife: there is no series");
  const std::size_t length = series[0].size();
  require(blocks >= 2 && blocks <= length, "jackknife: blocks is ", blocks,
          "; it must be from 2 to the length of the series, ", length);
  double time = 0;
  for (const std::vector<double>& one : series) {
    require(one.size() == length, "jackknife: one series has ", length, " samples and another ",
            one.size());
    time = std::max(time, mean_with_error(one).autocorrelation_time);
  }

  constexpr double min_times_per_block = 5;
  detail::JackknifeBlocks blocked;
  blocked.add({series.begin(), series.end()}, static_cast<Index>(blocks));
  Estimate result = blocked.estimate(function);
  result.autocorrelation_time = time;
  const double min_times = min_times_per_block * static_cast<double>(blocks);
  result.reliable =
      static_cast<double>(length) >= std::max(detail::min_autocorrelation_times, min_times) * time;
  return result;
}

}  // namespace ergodyn

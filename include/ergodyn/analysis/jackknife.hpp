// Functions of several means, such as a variance or a ratio, with their bias removed to first order
// and their error. A function takes a std::vector<double> of the means.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

namespace ergodyn {

/// ⟨x²⟩ − ⟨x⟩² from those two means. It is 0 where rounding alone would leave a difference.
inline double variance_from_means(double mean, double mean_square) {
  const double variance = mean_square - mean * mean;
  return variance < 1e-14 * mean_square ? 0 : variance;
}
namespace detail {

/// Several series, cut into the same blocks of nearly equal length.
class JackknifeBlocks {
 public:
  /// Cuts one stretch of every series, or one replica's, into `count` more blocks.
  void add(const std::vector<std::span<const double>>& series, Index count) {
    for (Index b = 0; b < count; ++b) {
      const Range block = share(std::ssize(series[0]), count, b);
      lengths_.push_back(static_cast<double>(block.count));
      std::vector<double>& means = means_.emplace_back();
      for (const std::span<const double> one : series)
        means.push_back(mean_of(one.subspan(to_size(block.begin), to_size(block.count))));
    }
  }

  template <class Function>
  Estimate estimate(const Function& function) const {
    if (means_.empty()) return {};
    const double length = std::accumulate(lengths_.begin(), lengths_.end(), 0.0);
    // About the first block, so that a constant series has exactly no spread.
    std::vector<double> all = means_[0];
    for (std::size_t s = 0; s < all.size(); ++s) {
      double shift = 0;
      for (std::size_t b = 0; b < means_.size(); ++b)
        shift += (means_[b][s] - all[s]) * lengths_[b];
      all[s] += shift / length;
    }
    const double whole = function(all);
    if (means_.size() < 2) return {whole};

    std::vector<double> changes;
    for (std::size_t b = 0; b < means_.size(); ++b) {
      std::vector<double> rest = all;
      for (std::size_t s = 0; s < rest.size(); ++s)
        rest[s] += (all[s] - means_[b][s]) * lengths_[b] / (length - lengths_[b]);
      changes.push_back((function(rest) - whole) * (length / lengths_[b] - 1));
    }
    const double bias = std::inner_product(changes.begin(), changes.end(), lengths_.begin(), 0.0);
    return {whole - bias / length, std::sqrt(variance_of_mean(changes))};
  }

 private:
  std::vector<double> lengths_;
  std::vector<std::vector<double>> means_;  // [block][series]
};

}  // namespace detail

/// Over series of equal length. It is reliable when a block is at least five autocorrelation times
/// of every series.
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

  detail::JackknifeBlocks cut;
  cut.add({series.begin(), series.end()}, static_cast<Index>(blocks));
  Estimate result = cut.estimate(function);
  result.autocorrelation_time = time;
  result.reliable =
      static_cast<double>(length) >= std::max(100.0, 5 * static_cast<double>(blocks)) * time;
  return result;
}

}  // namespace ergodyn

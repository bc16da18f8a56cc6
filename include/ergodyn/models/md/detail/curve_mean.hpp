// The mean of a curve that is sampled again and again, such as g(r), with an error for each point.
// It works as RunningMean does, but keeps few enough blocks for curves of thousands of points.
#pragma once

#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::md_analysis {

/// Accumulates samples of a curve on the host. When the blocks run out, they are merged in pairs.
class CurveMean {
 public:
  /// `max_blocks` is even.
  explicit CurveMean(Index max_blocks = 64) : max_blocks_(max_blocks) {}

  /// Appends a sample. All samples have the same number of points.
  void add(std::span<const double> curve) {
    const std::size_t points = curve.size();
    open_block_.resize(points);
    for (std::size_t k = 0; k < points; ++k) open_block_[k] += curve[k];
    if (++count_ % block_length_ != 0) return;
    blocks_.insert(blocks_.end(), open_block_.begin(), open_block_.end());
    open_block_.assign(points, 0);
    if (count_ < max_blocks_ * block_length_) return;
    for (std::size_t b = 0; b < to_size(max_blocks_ / 2); ++b) {
      for (std::size_t k = 0; k < points; ++k)
        blocks_[b * points + k] = blocks_[2 * b * points + k] + blocks_[(2 * b + 1) * points + k];
    }
    blocks_.resize(blocks_.size() / 2);
    block_length_ *= 2;
  }

  Index count() const { return count_; }
  std::size_t points() const { return open_block_.size(); }

  /// The mean of one point over all samples. Its error allows for correlations between the blocks,
  /// and is NaN with one sample. The caller decides whether it is reliable.
  Estimate operator[](std::size_t point) const {
    if (count_ == 0) return {};
    std::vector<double> sums;
    for (std::size_t k = point; k < blocks_.size(); k += points()) sums.push_back(blocks_[k]);
    const Estimate block = mean_with_error(sums);
    const auto samples = static_cast<double>(count_);
    const auto length = static_cast<double>(block_length_);
    const double share_in_blocks = static_cast<double>(sums.size()) * length / samples;
    return {std::accumulate(sums.begin(), sums.end(), open_block_[point]) / samples,
            block.error / length * std::sqrt(share_in_blocks), block.autocorrelation_time * length};
  }

  void serialize(Archive& archive) {
    archive.value("count", count_);
    if (count_ == 0) return;
    archive.value("block_length", block_length_);
    archive.values("open_block", open_block_);
    archive.values("blocks", blocks_);
  }

 private:
  Index max_blocks_;
  Index count_ = 0;
  Index block_length_ = 1;          ///< in samples
  std::vector<double> open_block_;  ///< [point]: the sum of the samples that fill no block yet
  std::vector<double> blocks_;      ///< [block][point]: the sum of the block's samples
};

/// Returns the estimate in another unit.
inline Estimate scaled(Estimate estimate, double factor) {
  estimate.value *= factor;
  estimate.error *= factor;
  return estimate;
}

/// Returns a result in SI units, where `unit` is the SI value of its present unit.
inline Result in_si_units(Result result, double unit) {
  result.name += "_si";
  result.estimate = scaled(result.estimate, unit);
  return result;
}

/// Appends the columns of an estimate to a table: its value and its error.
inline void add_columns(ResultTable& table, const std::string& name) {
  table.columns.insert(table.columns.end(), {name, name + "_error"});
}

/// Appends an estimate to a table's last row.
inline void add_cells(ResultTable& table, const Estimate& estimate) {
  table.rows.back().insert(table.rows.back().end(), {estimate.value, estimate.error});
}

/// Whether a running estimate stays at the value of its point `first`: no later point that is
/// `reliable` differs from it significantly. A slow second relaxation fails this test.
inline bool stays_level(const std::vector<Estimate>& curve, std::size_t first) {
  constexpr double max_errors = 3;
  for (std::size_t k = first + 1; k < curve.size(); ++k) {
    if (curve[k].reliable &&
        std::abs(curve[k].value - curve[first].value) > max_errors * curve[k].error)
      return false;
  }
  return true;
}

}  // namespace ergodyn::detail::md_analysis

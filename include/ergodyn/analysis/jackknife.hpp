#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>

namespace ergodyn {

/// A function of the means of some series of equal length, such as a variance or a ratio, with its
/// bias removed to first order and its error. `function` takes a std::vector<double> of the means.
/// It is reliable when a block is at least five autocorrelation times of every series.
template <class Function>
Estimate jackknife(const std::vector<std::vector<double>>& series, const Function& function,
                   std::size_t blocks = 32) {
  require(!series.empty(), "jackknife: there is no series");
  const std::size_t length = series[0].size();
  require(blocks >= 2 && blocks <= length, "jackknife: blocks is ", blocks,
          "; it must be from 2 to the length of the series, ", length);

  Estimate result{0, 0, 0, true};
  std::vector<std::vector<double>> in_blocks;
  std::vector<double> means;
  for (const std::vector<double>& one : series) {
    require(one.size() == length, "jackknife: one series has ", length, " samples and another ",
            one.size());
    in_blocks.push_back(detail::block_means(one, blocks));
    means.push_back(detail::mean_of(in_blocks.back()));
    const Estimate plain = mean_with_error(one);
    result.autocorrelation_time = std::max(result.autocorrelation_time, plain.autocorrelation_time);
    result.reliable = result.reliable && plain.reliable;
  }

  const auto n = static_cast<double>(blocks);
  std::vector<double> without(blocks);
  for (std::size_t b = 0; b < blocks; ++b) {
    std::vector<double> rest = means;
    for (std::size_t s = 0; s < rest.size(); ++s) rest[s] += (means[s] - in_blocks[s][b]) / (n - 1);
    without[b] = function(rest);
  }
  result.value = n * function(means) - (n - 1) * detail::mean_of(without);
  result.error = (n - 1) * std::sqrt(detail::variance_of_mean(without));
  result.reliable =
      result.reliable && static_cast<double>(length) >= 5 * n * result.autocorrelation_time;
  return result;
}

}  // namespace ergodyn

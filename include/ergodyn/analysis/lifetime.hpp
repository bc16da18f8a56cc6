// The lifetime of a plateau in a time series, such as the magnetization of a quasi-stationary
// state. The plateau ends when the series has moved halfway to its next level and stays there. Its
// error over independent runs comes from the bootstrap. Host only.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/hash.hpp>
#include <ergodyn/core/index.hpp>

namespace ergodyn {

/// Defines a plateau, or stage, of a time series. The stage's level is the mean of the series from
/// time `from` to time `to`. The stage ends at the first time t at which the series has moved
/// halfway from that level to `toward`, provided that it stays beyond halfway until `hold` × t.
struct Stage {
  double from = 0;    ///< start of the span that gives the level; above 0
  double to = 0;      ///< end of that span; at least `from`
  double toward = 0;  ///< the level that follows the stage
  double hold = 1.5;  ///< a crossing at t counts if it lasts until `hold` × t; at least 1

  /// Throws an InputError if a field is out of range or not finite.
  void validate() const {
    require(from > 0 && to >= from && std::isfinite(to + toward + hold) && hold >= 1,
            "a stage is from ", from, " to ", to, ", toward ", toward, ", with a hold of ", hold,
            "; it needs 0 < from <= to, a hold of at least 1, and all finite");
  }
};

/// The time at which a stage ends, interpolated in log time, or NaN if the series ends first.
/// `times` must increase, and may be longer than `values`. Throws an InputError if the stage is
/// invalid, or no time lies in its span.
inline double end_of(const Stage& stage, std::span<const double> times,
                     std::span<const double> values) {
  stage.validate();
  require(values.size() <= times.size(), "a stage has ", values.size(), " values and only ",
          times.size(), " times");
  times = times.first(values.size());
  const auto begin =
      to_size(std::lower_bound(times.begin(), times.end(), stage.from) - times.begin());
  const auto end = to_size(std::upper_bound(times.begin(), times.end(), stage.to) - times.begin());
  if (end == times.size()) return unknown;
  require(begin < end, "no value lies on the stage, from time ", stage.from, " to ", stage.to);
  const double level = mean_of(values.subspan(begin, end - begin));
  const auto progress = [&](std::size_t i) { return (values[i] - level) / (stage.toward - level); };

  double crossed = unknown;
  for (std::size_t i = end; i < values.size(); ++i) {
    if (!(progress(i) >= 0.5)) {
      crossed = unknown;
    } else if (std::isnan(crossed)) {
      const double fraction =
          progress(i - 1) < 0.5 ? (0.5 - progress(i - 1)) / (progress(i) - progress(i - 1)) : 0;
      crossed = times[i - 1] * std::pow(times[i] / times[i - 1], fraction);
    }
    if (times[i] >= stage.hold * crossed) return crossed;
  }
  return unknown;
}

/// The time at which a stage ends in the mean of independent `runs`, which have equal lengths.
///
/// The error is half the range of the middle 68% of 256 bootstrap samples, because a crossing time
/// is not smooth enough for the jackknife. It is NaN for one run, and until the stage has ended in
/// those samples. The estimate is reliable with at least 8 runs and a lifetime of at least twice
/// the stage's `to`.
inline Estimate lifetime(const Stage& stage, std::span<const double> times,
                         const std::vector<std::vector<double>>& runs) {
  require(!runs.empty(), "a lifetime needs a run");
  for (const std::vector<double>& run : runs)
    require(run.size() == runs[0].size(), "one run has ", runs[0].size(), " values and another ",
            run.size());
  const auto count = static_cast<double>(runs.size());
  const auto end_of_mean = [&](const auto& run_index) {
    std::vector<double> means(runs[0].size());
    for (std::size_t r = 0; r < runs.size(); ++r) {
      const std::vector<double>& run = runs[run_index(r)];
      for (std::size_t i = 0; i < run.size(); ++i) means[i] += run[i] / count;
    }
    return end_of(stage, times, means);
  };
  Estimate result{end_of_mean([](std::size_t r) { return r; })};
  if (std::isnan(result.value) || runs.size() < 2) return result;

  constexpr std::size_t bootstrap_samples = 256;
  constexpr std::size_t lower = 40;   // the 16th percentile of the sorted samples
  constexpr std::size_t upper = 215;  // the 84th
  std::vector<double> ends(bootstrap_samples);
  for (std::size_t b = 0; b < ends.size(); ++b) {
    const double end = end_of_mean(
        [&](std::size_t r) { return detail::hash_words(b, 0, &r, 1, sizeof(r)) % runs.size(); });
    ends[b] = std::isnan(end) ? std::numeric_limits<double>::infinity() : end;
  }
  std::sort(ends.begin(), ends.end());
  if (std::isinf(ends[upper])) return result;
  result.error = (ends[upper] - ends[lower]) / 2 * std::sqrt(count / (count - 1));
  result.reliable = runs.size() >= 8 && result.value >= 2 * stage.to;
  return result;
}

}  // namespace ergodyn

// How long a plateau lasts.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

namespace ergodyn {

/// A stage's level is the mean of the values from one time to another. It ends when they have gone
/// halfway from there `toward` their next level, and stay beyond until the time is `hold` times as
/// great.
struct Stage {
  double from = 0;
  double to = 0;
  double toward = 0;
  double hold = 1.5;

  void validate() const {
    require(from > 0 && to >= from && std::isfinite(to + toward + hold) && hold >= 1,
            "a stage is from ", from, " to ", to, ", toward ", toward, ", with a hold of ", hold,
            "; it needs 0 < from <= to, a hold of at least 1, and all finite");
  }
};

/// The time at which the stage ends, interpolated in log time; NaN if the values end first. The
/// times increase, and there may be more of them than of values.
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
  const double level = detail::mean_of(values.subspan(begin, end - begin));
  const auto gone = [&](std::size_t i) { return (values[i] - level) / (stage.toward - level); };

  double crossed = unknown;
  for (std::size_t i = end; i < values.size(); ++i) {
    if (!(gone(i) >= 0.5)) {
      crossed = unknown;
    } else if (std::isnan(crossed)) {
      const double part = gone(i - 1) < 0.5 ? (0.5 - gone(i - 1)) / (gone(i) - gone(i - 1)) : 0;
      crossed = times[i - 1] * std::pow(times[i] / times[i - 1], part);
    }
    if (times[i] >= stage.hold * crossed) return crossed;
  }
  return unknown;
}

/// The same for the mean of independent runs of one length. Its error is from the middle 68% of 256
/// bootstrap samples, since a crossing is too rough for the jackknife, and is NaN until those have
/// ended. It is reliable with 8 runs, unless it is under twice the stage's `to`.
inline Estimate lifetime(const Stage& stage, std::span<const double> times,
                         const std::vector<std::vector<double>>& runs) {
  require(!runs.empty(), "a lifetime needs a run");
  for (const std::vector<double>& run : runs)
    require(run.size() == runs[0].size(), "one run has ", runs[0].size(), " values and another ",
            run.size());
  const auto count = static_cast<double>(runs.size());
  const auto end_of_mean = [&](const auto& chosen) {
    std::vector<double> means(runs[0].size());
    for (std::size_t r = 0; r < runs.size(); ++r) {
      const std::vector<double>& run = runs[chosen(r)];
      for (std::size_t i = 0; i < run.size(); ++i) means[i] += run[i] / count;
    }
    return end_of(stage, times, means);
  };
  Estimate result{end_of_mean([](std::size_t r) { return r; })};
  if (std::isnan(result.value) || runs.size() < 2) return result;

  std::vector<double> ends(256);
  for (std::size_t b = 0; b < ends.size(); ++b) {
    const double end = end_of_mean(
        [&](std::size_t r) { return detail::hash_words(b, 0, &r, 1, sizeof(r)) % runs.size(); });
    ends[b] = std::isnan(end) ? std::numeric_limits<double>::infinity() : end;
  }
  std::sort(ends.begin(), ends.end());
  if (std::isinf(ends[215])) return result;
  result.error = (ends[215] - ends[40]) / 2 * std::sqrt(count / (count - 1));
  result.reliable = runs.size() >= 8 && result.value >= 2 * stage.to;
  return result;
}

}  // namespace ergodyn

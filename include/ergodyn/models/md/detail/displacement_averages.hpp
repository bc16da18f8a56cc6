// Averages the samples of diffusion.hpp over their time origins, and finds the diffusion constant
// from the slope of the mean squared displacement.
#pragma once

#include <ergodyn/models/md/detail/sampled_atoms.hpp>

#include <bit>

namespace ergodyn::detail::md_analysis {

/// The longest lag is 2^max_octave samples.
inline constexpr int max_octave = 24;

/// The averages over the time origins, on the host.
class DisplacementAverages {
 public:
  /// `interval` is the time between samples, and `directions` the number of axes that count.
  DisplacementAverages(std::size_t curves, int directions, double interval)
      : curves_(curves),
        directions_(directions),
        interval_(interval),
        half_window_displacements_(curves) {}

  /// Adds the window of `lag` samples that ends at sample n. `values` holds the mean squared
  /// displacement and F_s of each curve in turn. Shorter windows must be added first.
  void add(Index n, Index lag, std::span<const double> values) {
    by_lag_[index_of(lag)].add(values);
    if (!std::has_single_bit(to_size(lag))) return;
    const auto octave = to_size(std::countr_zero(to_size(lag)));
    half_window_displacements_.resize(
        std::max(half_window_displacements_.size(), (octave + 1) * curves_));
    const double time = interval_ * static_cast<double>(lag);
    std::vector<double> slopes(curves_);
    for (std::size_t c = 0; c < curves_; ++c) {
      // The slope from half the lag to the lag, where both halves of the window give the former.
      if (octave > 0)
        slopes[c] = (values[2 * c] - half_window_displacements_[(octave - 1) * curves_ + c]) /
                    (directions_ * time);
      double& halves = half_window_displacements_[octave * curves_ + c];
      halves = n / lag % 2 != 0 ? values[2 * c] : (halves + values[2 * c]) / 2;
    }
    if (octave > 0) slopes_[octave].add(slopes);
  }

  ResultTable table() const {
    ResultTable table{{"time", "origins"}};
    for (std::size_t c = 0; c < curves_; ++c) {
      add_columns(table, Groups::name("mean_squared_displacement", c));
      add_columns(table, Groups::name("self_scattering", c));
    }
    for (Index lag = 1; lag <= Index{1} << max_octave; lag = next_lag(lag)) {
      const CurveMean& mean = by_lag_[index_of(lag)];
      if (mean.count() == 0) continue;
      table.rows.push_back(
          {interval_ * static_cast<double>(lag), static_cast<double>(mean.count())});
      for (std::size_t k = 0; k < mean.points(); ++k) add_cells(table, mean[k]);
    }
    return table;
  }

  /// The diffusion constant of one curve, from the shortest window in which the motion is diffusive
  /// and the slope has stopped changing. `spacing` is the distance between neighbours.
  Result diffusion_constant(std::size_t curve, double spacing) const {
    constexpr double max_exponent_offset = 0.05;  // of the power of time, from 1
    constexpr double max_errors = 2;              // between the slopes of two successive octaves
    Result result{Groups::name("diffusion_constant", curve), {}, true};
    std::vector<Estimate> slopes(1);
    while (slopes.size() < slopes_.size() && slopes_[slopes.size()].count() >= min_windows)
      slopes.push_back(slope(slopes.size(), curve));
    if (slopes.size() < 2 || std::isnan(slopes[1].value)) {
      result.withhold(slopes.size() < 2 ? "the run has too few samples" : "there is no such atom");
      return result;
    }
    const auto squared_displacement = [&](std::size_t octave) {
      return by_lag_[index_of(Index{1} << octave)][2 * curve].value;
    };
    std::string doubt;
    for (std::size_t octave = 1; octave < slopes.size(); ++octave) {
      const Estimate& estimate = result.estimate = slopes[octave];
      const double exponent =
          std::log2(squared_displacement(octave) / squared_displacement(octave - 1));
      if (squared_displacement(octave) < spacing * spacing) {
        doubt =
            "the atoms stay near their neighbours: the system is a solid or a glass, or the run "
            "is too short";
      } else if (!(std::abs(exponent - 1) <= max_exponent_offset)) {
        doubt = concat("the motion is not diffusive: the mean squared displacement grows as the ",
                       "power ", rounded(exponent, 2), " of time");
      } else if (!(std::abs(estimate.value - slopes[octave - 1].value) <=
                   max_errors * estimate.error) ||
                 !stays_level(slopes, octave)) {
        doubt = "the slope of the mean squared displacement is still changing";
      } else {
        if (!estimate.reliable) result.distrust(run_too_short);
        return result;
      }
    }
    result.distrust(doubt);
    return result;
  }

  void serialize(Archive& archive) {
    archive.values("halves", half_window_displacements_);
    for (std::size_t k = 0; k < by_lag_.size(); ++k) archive.part(concat("lag_", k), by_lag_[k]);
    for (std::size_t k = 1; k < slopes_.size(); ++k) archive.part(concat("slope_", k), slopes_[k]);
  }

 private:
  static constexpr Index min_windows = 4;
  static constexpr Index max_slope_blocks = 512;

  /// The lags are 1, 2, 3, 4, 6, 8, 12 and so on.
  static Index next_lag(Index lag) {
    return lag + std::max<Index>(1, static_cast<Index>(std::bit_floor(to_size(lag))) / 2);
  }
  static std::size_t index_of(Index lag) {
    return 2 * to_size(std::countr_zero(to_size(lag))) + (lag % 3 == 0 ? 1 : 0);
  }

  /// A window's slope is a mean over many atoms, and so nearly normal. A few windows thus give a
  /// reliable error, once it is widened to the standard deviation of Student's distribution.
  Estimate slope(std::size_t octave, std::size_t curve) const {
    constexpr double min_reliable_windows = 16;
    constexpr double min_autocorrelation_times = 12;
    Estimate estimate = slopes_[octave][curve];
    const auto windows = static_cast<double>(slopes_[octave].count());
    estimate.error *= std::sqrt((windows - 1) / (windows - 3));
    estimate.reliable = windows >= min_reliable_windows &&
                        windows >= min_autocorrelation_times * estimate.autocorrelation_time;
    estimate.autocorrelation_time = unknown;
    return estimate;
  }

  std::size_t curves_;
  int directions_;
  double interval_;
  /// [octave][curve]: the mean squared displacement in the first half of the next octave's window,
  /// and once that window is complete, the mean of both halves.
  std::vector<double> half_window_displacements_;
  std::vector<CurveMean> by_lag_ = std::vector<CurveMean>(2 * max_octave + 1);
  /// [octave]
  std::vector<CurveMean> slopes_ = std::vector(max_octave + 1, CurveMean(max_slope_blocks));
};

}  // namespace ergodyn::detail::md_analysis

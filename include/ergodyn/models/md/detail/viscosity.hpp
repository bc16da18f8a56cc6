// The shear viscosity by the Green–Kubo relation, η = V/(kT) ∫ ⟨σ(0) σ(t)⟩ dt, where σ is a
// traceless component of the pressure tensor. The device sums the tensor; this correlates its
// series.
//
// Level l of the correlator sees the means of blocks of 2^l samples. Averaging in blocks preserves
// the integral of a correlation function, so each level applies the trapezium rule from lag 0 to
// its own series. Every sample of a level gives one estimate of each integral, and the errors come
// from the series of those estimates.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/models/md/detail/curve_mean.hpp>

namespace ergodyn::detail::md_analysis {

/// The traceless components of a pressure tensor, which in an isotropic fluid are independent and
/// have equal correlation functions. There are five, or two in two dimensions.
inline std::vector<double> shear_stresses(const Array<double, 6>& p, int dimensions) {
  if (dimensions == 2) return {p[3], (p[0] - p[1]) / 2};
  return {p[3], (p[0] - p[1]) / 2, p[4], p[5], (p[0] + p[1] - 2 * p[2]) / std::sqrt(12.0)};
}

/// The autocorrelation function of several equivalent series of mean 0, and its running integral.
class GreenKubo {
 public:
  /// `interval` is the time between samples.
  explicit GreenKubo(double interval) : interval_(interval) {}

  Index samples() const { return samples_; }

  /// Appends a sample of each series.
  void add(std::vector<double> sample) {
    ++samples_;
    const std::size_t width = sample.size();
    for (std::size_t l = 0;; ++l) {
      if (l == levels_.size()) levels_.emplace_back();
      std::vector<double>& recent = levels_[l].recent;
      recent.insert(recent.begin(), sample.begin(), sample.end());
      if (recent.size() > max_lag * width) {
        recent.resize((max_lag + 1) * width);
        correlate(l, width);
      }
      if ((samples_ >> l) % 2 != 0) return;
      for (std::size_t c = 0; c < width; ++c) sample[c] = (recent[c] + recent[width + c]) / 2;
    }
  }

  /// The correlation function and the running integral, which is multiplied by `factor`.
  ResultTable table(double factor) const {
    ResultTable table{{"time"}};
    add_columns(table, "correlation");
    add_columns(table, "viscosity");
    const Curves all = curves();
    for (std::size_t k = 0; k < all.lags.size(); ++k) {
      table.rows.push_back({all.lags[k] * interval_});
      add_cells(table, all.correlation[k]);
      add_cells(table, scaled(all.integral[k], factor));
    }
    return table;
  }

  /// The integral on its plateau, times `factor`. The plateau is at the first lag that is long
  /// beside the decay time, whose second half adds less than the error, and after which the
  /// integral stays level.
  Result viscosity(double factor) const {
    constexpr double min_decay_times = 20;  // a dense liquid has a tail far beyond its decay time
    constexpr double max_relative_error = 0.2;
    constexpr double harmless_bias = 0.01;
    Result result{"viscosity", {}, true};
    const Curves all = curves();
    if (all.lags.empty()) {
      result.withhold("the run has too few samples");
      return result;
    }
    const auto is_plateau = [&](std::size_t k) {
      const Estimate& integral = all.integral[k];
      const auto half = std::upper_bound(all.lags.begin(), all.lags.end(), all.lags[k] / 2) - 1;
      const double rise = integral.value - all.integral[to_size(half - all.lags.begin())].value;
      return integral.value > 0 &&
             all.lags[k] * interval_ * all.correlation[0].value >=
                 min_decay_times * integral.value &&
             std::abs(rise) <= integral.error && stays_level(all.integral, k);
    };
    std::size_t k = 1;
    while (k + 1 < all.lags.size() && !is_plateau(k)) ++k;
    const Estimate& integral = all.integral[k];
    result.estimate = scaled(integral, factor);
    if (!is_plateau(k)) {
      result.distrust(
          "the integral of the stress correlation has no plateau: the run is too short, or the "
          "system is no fluid");
    } else if (sampling_bias(all) > std::max(integral.error, harmless_bias * integral.value)) {
      result.distrust("the samples do not resolve the stress correlation; lower sample-every");
    } else if (!integral.reliable || !(integral.error <= max_relative_error * integral.value)) {
      result.distrust(run_too_short);
    }
    return result;
  }

  void serialize(Archive& archive) {
    Index levels = std::ssize(levels_);
    archive.value("samples", samples_);
    archive.value("levels", levels);
    levels_.resize(to_size(levels));
    for (std::size_t l = 0; l < levels_.size(); ++l) {
      archive.values(concat("recent_", l), levels_[l].recent);
      archive.part(concat("level_", l), levels_[l].means);
    }
  }

 private:
  // In samples of a level. Level 0 has all lags below first_coarse_lag as well.
  static constexpr std::size_t first_coarse_lag = 8;
  static constexpr std::size_t max_lag = 14;
  static constexpr Index max_blocks = 512;

  struct Level {
    std::vector<double> recent{};  ///< [lag][series]
    CurveMean means{max_blocks};   ///< the correlation and the integral at each lag in turn
  };

  struct Curves {
    std::vector<double> lags;  ///< in samples
    std::vector<Estimate> correlation;
    std::vector<Estimate> integral;
  };

  static bool has_lag(std::size_t level, std::size_t lag) {
    return lag < first_coarse_lag ? level == 0 : lag % 2 == 0;
  }

  void correlate(std::size_t level, std::size_t width) {
    const std::vector<double>& recent = levels_[level].recent;
    const double step = std::ldexp(interval_, static_cast<int>(level));
    std::vector<double> estimates;
    estimates.reserve(2 * (max_lag + 1));
    double integral = 0;
    double previous = 0;
    for (std::size_t lag = 0; lag <= max_lag; ++lag) {
      double product = 0;
      for (std::size_t c = 0; c < width; ++c) product += recent[c] * recent[lag * width + c];
      product /= static_cast<double>(width);
      if (lag > 0) integral += step * (previous + product) / 2;
      previous = product;
      if (has_lag(level, lag)) estimates.insert(estimates.end(), {product, integral});
    }
    levels_[level].means.add(estimates);
  }

  /// Leaves out the levels that have too few samples to show anything but noise.
  Curves curves() const {
    constexpr Index min_samples = 8 * max_lag;
    constexpr double min_reliable_lags = 50;  // the run's length
    Curves all;
    for (std::size_t l = 0; l < levels_.size(); ++l) {
      const CurveMean& means = levels_[l].means;
      if (means.count() < (l == 0 ? 1 : min_samples)) break;
      for (std::size_t lag = 0, point = 0; lag <= max_lag; ++lag) {
        if (!has_lag(l, lag)) continue;
        all.lags.push_back(static_cast<double>(lag << l));
        all.correlation.push_back(means[point++]);
        Estimate& integral = all.integral.emplace_back(means[point++]);
        integral.reliable = static_cast<double>(samples_) >= min_reliable_lags * all.lags.back();
        integral.autocorrelation_time = unknown;
      }
    }
    return all;
  }

  /// Estimates the error of the trapezium rule by Richardson's method. Doubling the interval adds
  /// the alternating sum of the correlation to the integral, which is three times that error. A
  /// Hann window ends the sum.
  double sampling_bias(const Curves& all) const {
    double alternating = all.correlation[0].value / 2;
    for (std::size_t lag = 1; lag < first_coarse_lag; ++lag) {
      const double window = std::cos(math::pi / 2 * static_cast<double>(lag) / first_coarse_lag);
      alternating += (lag % 2 == 0 ? 1 : -1) * window * window * all.correlation[lag].value;
    }
    return interval_ * std::abs(alternating) / 3;
  }

  double interval_;
  Index samples_ = 0;
  std::vector<Level> levels_;
};

}  // namespace ergodyn::detail::md_analysis

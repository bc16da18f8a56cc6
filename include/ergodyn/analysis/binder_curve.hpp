// The Binder cumulant U = 1 − ⟨m⁴⟩/(3⟨m²⟩²) of one system size as a function of the temperature:
// the input of the finite-size scaling in scaling.hpp. Host only.
//
// Between the runs, a curve is found by reweighting, or else by interpolation. Both work with the
// "log cumulant" y = −ln(2/3 − U), which is nearly linear in β = 1/T around a critical point.
#pragma once

#include <ergodyn/analysis/fit.hpp>
#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/analysis/reweighting.hpp>

#include <optional>

namespace ergodyn {

/// What one run at one temperature has measured.
struct BinderRun {
  double temperature;  ///< above 0, with k_B = 1
  Estimate cumulant;  ///< 1 − ⟨m⁴⟩/(3⟨m²⟩²); the run is ignored unless the error is above 0
  /// Optional: the histogram of m² and m⁴, for reweighting. Runs far from the crossing need none.
  std::optional<EnergyHistogram> histogram{};

  /// Makes a run from the series of the total energy and of the order parameter m, or of its length
  /// if it is a vector. Throws an InputError as EnergyHistogram does.
  static BinderRun from_series(double temperature, const std::vector<double>& energy,
                               const std::vector<double>& order) {
    std::vector<std::vector<double>> moments(2);
    for (const double m : order) {
      moments[0].push_back(m * m);
      moments[1].push_back(m * m * m * m);
    }
    EnergyHistogram histogram(temperature, energy, moments);
    const auto binder = [](const std::vector<double>& m) { return 1 - m[1] / (3 * m[0] * m[0]); };
    return {temperature, jackknife(moments, binder), std::move(histogram)};
  }
};

/// The runs of one system size.
struct BinderCurve {
  double size;                    ///< the side L, in lattice spacings; the shortest if they differ
  std::vector<BinderRun> runs{};  ///< in any order
};

namespace detail {

/// The log cumulant and its derivative by β, at one β.
struct Tangent {
  Estimate value;
  Estimate slope;
  bool covered;      ///< the runs are near enough to this β
  bool trustworthy;  ///< those that decide the tangent are reliable
};

/// The log cumulant of one size as a smooth function of β.
class LogCumulant {
 public:
  struct Point {
    double beta;
    Estimate value;
  };

  explicit LogCumulant(BinderCurve curve) : size_(curve.size) {
    require_positive("the size of a Binder curve", size_);
    std::multimap<double, BinderRun*> by_beta;
    for (BinderRun& run : curve.runs) {
      require_positive("the temperature of a Binder run", run.temperature);
      by_beta.emplace(1 / run.temperature, &run);
    }
    std::vector<EnergyHistogram> histograms;
    for (const auto& [beta, run] : by_beta) {
      const Estimate& u = run->cumulant;
      const double gap = 2.0 / 3 - u.value;
      if (!(gap > 0 && u.error > 0 && std::isfinite(gap + u.error))) continue;
      points_.push_back({beta, {-std::log(gap), u.error / gap, unknown, u.reliable}});
      if (!run->histogram) continue;
      histograms.push_back(std::move(*run->histogram));
      reliable_histograms_.push_back(u.reliable);
    }
    if (!histograms.empty()) histogram_.emplace(std::move(histograms));
  }

  double size() const { return size_; }
  const std::vector<Point>& points() const { return points_; }  ///< by β
  bool is_reweighted() const { return histogram_.has_value(); }

  /// The line between the neighbouring points, with the larger of their errors; NaN beyond the
  /// ends.
  Estimate between_points(double beta) const {
    for (std::size_t i = 1; i < points_.size(); ++i) {
      const Point& a = points_[i - 1];
      const Point& b = points_[i];
      if (a.beta <= beta && beta <= b.beta && a.beta < b.beta)
        return {std::lerp(a.value.value, b.value.value, (beta - a.beta) / (b.beta - a.beta)),
                std::max(a.value.error, b.value.error)};
    }
    return {};
  }

  /// Needs two points at different β. Where the histograms do not reach, the tangent is not
  /// `covered`, but is still good enough to guide a search.
  Tangent at(double beta) const {
    if (!histogram_) return interpolated(beta);
    using Means = const std::vector<double>&;
    const Estimate value = histogram_->estimate(
        1 / beta, [](Means m, Means) { return -std::log((m[1] / (m[0] * m[0]) - 1) / 3); });
    const Estimate slope = histogram_->estimate(1 / beta, [](Means m, Means slopes) {
      return (2 * slopes[0] / m[0] - slopes[1] / m[1]) * m[1] / (m[1] - m[0] * m[0]);
    });
    if (!(value.reliable && value.error > 0 && slope.error > 0)) {
      Tangent guide = interpolated(beta);
      guide.covered = false;
      return guide;
    }
    const std::vector<double> shares = histogram_->shares(1 / beta);
    const double reliable_share =
        std::inner_product(shares.begin(), shares.end(), reliable_histograms_.begin(), 0.0);
    return {value, slope, true, reliable_share >= min_reliable_share};
  }

 private:
  static constexpr double min_reliable_share = 0.75;

  /// Fits a cubic in x, the distance from `beta` times the slope. The terms beyond the linear one
  /// have a prior, so that two points are enough and the errors include that of interpolating.
  Tangent interpolated(double beta) const {
    // The usual sizes of the terms in x², x³ and x⁴. The last is added to the points' errors.
    constexpr double quadratic = 0.25;
    constexpr double cubic = 0.1;
    constexpr double quartic = 0.025;
    constexpr double max_distance = 1.5;  // in x, to the nearest point
    const Point& nearest =
        *std::min_element(points_.begin(), points_.end(), [&](const Point& a, const Point& b) {
          return std::abs(a.beta - beta) < std::abs(b.beta - beta);
        });
    // The steepest chord that noise cannot explain sets the scale of x.
    double scale = 1 / beta;
    for (const Point& point : points_) {
      const double rise = std::abs(point.value.value - nearest.value.value) -
                          2 * std::hypot(point.value.error, nearest.value.error);
      if (point.beta != nearest.beta)
        scale = std::max(scale, rise / std::abs(point.beta - nearest.beta));
    }

    std::vector<std::vector<double>> terms{{0, 0, 1, 0}, {0, 0, 0, 1}};
    std::vector<double> values{0, 0};
    std::vector<double> errors{quadratic, cubic};
    double weight = 0;
    double reliable_weight = 0;
    for (const Point& point : points_) {
      const double x = scale * (point.beta - beta);
      terms.push_back({1, x, x * x, x * x * x});
      values.push_back(point.value.value);
      errors.push_back(std::hypot(point.value.error, quartic * std::pow(x, 4)));
      const double nearness = 1 / (1 + std::pow(2 * x, 4));
      weight += nearness;
      reliable_weight += point.value.reliable ? nearness : 0;
    }
    const Fit fit = fit_linear(terms, values, errors);
    const Estimate& value = fit.coefficients[0];
    const Estimate& slope = fit.coefficients[1];
    // Runs that share a seed or their disorder err alike, so many are no better than one.
    return {{value.value, std::max(value.error, nearest.value.error)},
            {scale * slope.value, scale * slope.error},
            scale * std::abs(nearest.beta - beta) <= max_distance,
            reliable_weight >= min_reliable_share * weight};
  }

  double size_;
  std::vector<Point> points_;
  std::optional<MultiHistogram> histogram_;
  std::vector<bool> reliable_histograms_;
};

}  // namespace detail
}  // namespace ergodyn

// Linear least-squares fits with error bars, and exponential and power laws as linear fits to ln y.
// Host only.
//
// If the points have no errors, the errors of the coefficients come from the scatter about the fit.
// If they do, the errors are propagated, and are then multiplied by √(χ² per degree of freedom) if
// that is above 1.
#pragma once

#include <ergodyn/analysis/detail/least_squares.hpp>
#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>

namespace ergodyn {

/// The result of `fit_linear`.
struct Fit {
  /// One for each term; NaN if the terms are linearly dependent.
  std::vector<Estimate> coefficients;
  /// √(χ² per degree of freedom). If the points have no errors, this is the scatter about the fit.
  /// It is NaN if there are only as many points as terms.
  double misfit;
};

/// Fits y[i] = Σₖ cₖ terms[i][k]. `errors` is empty, or has one standard error above 0 for each
/// point. Throws an InputError if the lengths differ, a value is not finite, or there are fewer
/// points than terms.
inline Fit fit_linear(const std::vector<std::vector<double>>& terms, const std::vector<double>& y,
                      const std::vector<double>& errors = {}) {
  require(terms.size() == y.size() && (errors.empty() || errors.size() == y.size()), "a fit has ",
          terms.size(), " points, ", y.size(), " values and ", errors.size(), " errors");
  require(!y.empty() && !terms[0].empty() && y.size() >= terms[0].size(), "a fit has ", y.size(),
          " points; it needs a term, and a point for each");
  std::vector<double> weights(y.size(), 1);
  for (std::size_t i = 0; i < y.size(); ++i) {
    require(terms[i].size() == terms[0].size(), "point ", i + 1, " of a fit has ", terms[i].size(),
            " terms, and the first has ", terms[0].size());
    require(std::isfinite(std::accumulate(terms[i].begin(), terms[i].end(), y[i])), "point ", i + 1,
            " of a fit is not finite");
    if (errors.empty()) continue;
    require_positive(concat("the error of point ", i + 1), errors[i]);
    weights[i] = 1 / errors[i];
  }
  const detail::LeastSquares best = detail::least_squares(terms, y, weights);
  const auto degrees_of_freedom = static_cast<double>(y.size() - terms[0].size());
  Fit fit{{}, degrees_of_freedom > 0 ? std::sqrt(best.squares / degrees_of_freedom) : unknown};
  const double scale = errors.empty() ? fit.misfit : std::fmax(1.0, fit.misfit);
  for (std::size_t k = 0; k < terms[0].size(); ++k)
    fit.coefficients.push_back({best.coefficients[k], scale * std::sqrt(best.variances[k]), unknown,
                                degrees_of_freedom > 0});
  return fit;
}

/// The result of `fit_exponential` or `fit_power_law`.
struct FittedLaw {
  Estimate exponent;        ///< the rate of the exponential, or the power
  Estimate log_factor;      ///< the natural logarithm of the prefactor
  double misfit = unknown;  ///< as in Fit, for ln y
};

/// Fits y = exp(log_factor + exponent x), as a straight line through ln y. Throws an InputError as
/// `fit_linear` does, or if a y is not above 0.
inline FittedLaw fit_exponential(const std::vector<double>& x, std::vector<double> y,
                                 std::vector<double> errors = {}) {
  std::vector<std::vector<double>> terms;
  terms.reserve(x.size());
  for (const double value : x) terms.push_back({1, value});
  for (std::size_t i = 0; i < y.size(); ++i) {
    require_positive(concat("y of point ", i + 1), y[i]);
    if (i < errors.size()) errors[i] /= y[i];
    y[i] = std::log(y[i]);
  }
  const Fit line = fit_linear(terms, y, errors);
  return {line.coefficients[1], line.coefficients[0], line.misfit};
}

/// Fits y = exp(log_factor) x^exponent, as a straight line in ln x and ln y. Throws an InputError
/// as `fit_linear` does, or if an x or a y is not above 0.
inline FittedLaw fit_power_law(std::vector<double> x, const std::vector<double>& y,
                               const std::vector<double>& errors = {}) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    require_positive(concat("x of point ", i + 1), x[i]);
    x[i] = std::log(x[i]);
  }
  return fit_exponential(x, y, errors);
}

}  // namespace ergodyn

// Least-squares fits, with errors. Without the points' errors, those of a fit come from the
// scatter about it. With them, they grow by √(χ² per degree of freedom) where that is above 1.
#pragma once

#include <ergodyn/analysis/detail/least_squares.hpp>
#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>

namespace ergodyn {

struct Fit {
  std::vector<Estimate> coefficients;  ///< NaN if the terms depend on each other
  /// The root of χ² per degree of freedom. Without errors, that is the scatter about the fit.
  double misfit;
};

/// y = Σₖ cₖ terms[point][k].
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
  const auto freedom = static_cast<double>(y.size() - terms[0].size());
  Fit fit{{}, freedom > 0 ? std::sqrt(best.squares / freedom) : unknown};
  const double scale = errors.empty() ? fit.misfit : std::fmax(1.0, fit.misfit);
  for (std::size_t k = 0; k < terms[0].size(); ++k)
    fit.coefficients.push_back(
        {best.coefficients[k], scale * std::sqrt(best.variances[k]), unknown, freedom > 0});
  return fit;
}

struct FittedLaw {
  Estimate exponent;
  Estimate log_factor;
  double misfit = unknown;
};

/// y = exp(log_factor + exponent x), as a line through ln y.
inline FittedLaw fit_exponential(const std::vector<double>& x, std::vector<double> y,
                                 std::vector<double> errors = {}) {
  std::vector<std::vector<double>> terms;
  terms.reserve(x.size());
  for (const double one : x) terms.push_back({1, one});
  for (std::size_t i = 0; i < y.size(); ++i) {
    require_positive(concat("y of point ", i + 1), y[i]);
    if (i < errors.size()) errors[i] /= y[i];
    y[i] = std::log(y[i]);
  }
  const Fit line = fit_linear(terms, y, errors);
  return {line.coefficients[1], line.coefficients[0], line.misfit};
}

/// y = exp(log_factor) x^exponent.
inline FittedLaw fit_power_law(std::vector<double> x, const std::vector<double>& y,
                               const std::vector<double>& errors = {}) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    require_positive(concat("x of point ", i + 1), x[i]);
    x[i] = std::log(x[i]);
  }
  return fit_exponential(x, y, errors);
}

}  // namespace ergodyn

#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace ergodyn::detail {

struct LeastSquares {
  std::vector<double> coefficients;
  std::vector<double> variances;  ///< if each weight is 1 over its point's error
  double squares;                 ///< the sum of the weighted residuals' squares
};

/// The c that minimise Σᵢ (weightᵢ (Σₖ cₖ terms[i][k] − yᵢ))², by modified Gram–Schmidt. They are
/// NaN if the terms depend on each other.
inline LeastSquares least_squares(const std::vector<std::vector<double>>& terms,
                                  const std::vector<double>& y,
                                  const std::vector<double>& weights) {
  using Numbers = std::vector<double>;
  const std::size_t count = terms[0].size();
  const auto dot = [](const Numbers& a, const Numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto add = [](Numbers& to, double factor, const Numbers& what) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * what[i];
  };

  // The terms and then y, each less its parts along those before it; and what each is made of.
  std::vector<Numbers> columns(count + 1);
  std::vector<Numbers> recipes(count + 1, Numbers(count));
  LeastSquares fit{Numbers(count), Numbers(count), 0};
  for (std::size_t k = 0; k <= count; ++k) {
    for (std::size_t i = 0; i < y.size(); ++i)
      columns[k].push_back(weights[i] * (k < count ? terms[i][k] : y[i]));
    if (k < count) recipes[k][k] = 1;
    const double whole = dot(columns[k], columns[k]);
    for (std::size_t j = 0; j < k; ++j) {
      const double along = dot(columns[j], columns[k]) / dot(columns[j], columns[j]);
      add(columns[k], -along, columns[j]);
      add(recipes[k], -along, recipes[j]);
    }
    fit.squares = dot(columns[k], columns[k]);
    if (k == count) break;
    if (!(fit.squares > 1e-26 * whole)) columns[k][0] = std::nan("");
    for (std::size_t j = 0; j < count; ++j)
      fit.variances[j] += recipes[k][j] * recipes[k][j] / fit.squares;
  }
  add(fit.coefficients, -1, recipes[count]);
  return fit;
}

}  // namespace ergodyn::detail

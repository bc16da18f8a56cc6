// Weighted linear least squares on the host, for a few terms. It does the work of analysis/fit.hpp,
// which also checks the input and scales the errors.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace ergodyn::detail {

struct LeastSquares {
  std::vector<double> coefficients;
  std::vector<double> variances;  ///< of the coefficients, if each weight is 1/error
  double squares;                 ///< the sum of the squared weighted residuals, χ²
};

/// Finds the coefficients c that minimise Σᵢ (weightᵢ (Σₖ cₖ terms[i][k] − yᵢ))², by modified
/// Gram–Schmidt orthogonalisation. They are NaN if the terms are linearly dependent.
inline LeastSquares least_squares(const std::vector<std::vector<double>>& terms,
                                  const std::vector<double>& y,
                                  const std::vector<double>& weights) {
  using Numbers = std::vector<double>;
  constexpr double rank_tolerance = 1e-26;  // on the ratio of squared norms
  const std::size_t count = terms[0].size();
  const auto dot = [](const Numbers& a, const Numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto add = [](Numbers& to, double factor, const Numbers& what) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * what[i];
  };

  // The columns are the weighted terms and then y, each made orthogonal to those before it.
  // combinations[k] holds the multiples of the original terms that column k contains.
  std::vector<Numbers> columns(count + 1);
  std::vector<Numbers> combinations(count + 1, Numbers(count));
  LeastSquares fit{Numbers(count), Numbers(count), 0};
  for (std::size_t k = 0; k <= count; ++k) {
    for (std::size_t i = 0; i < y.size(); ++i)
      columns[k].push_back(weights[i] * (k < count ? terms[i][k] : y[i]));
    if (k < count) combinations[k][k] = 1;
    const double norm_before = dot(columns[k], columns[k]);
    for (std::size_t j = 0; j < k; ++j) {
      const double projection = dot(columns[j], columns[k]) / dot(columns[j], columns[j]);
      add(columns[k], -projection, columns[j]);
      add(combinations[k], -projection, combinations[j]);
    }
    fit.squares = dot(columns[k], columns[k]);
    if (k == count) break;
    if (!(fit.squares > rank_tolerance * norm_before)) columns[k][0] = std::nan("");
    for (std::size_t j = 0; j < count; ++j)
      fit.variances[j] += combinations[k][j] * combinations[k][j] / fit.squares;
  }
  add(fit.coefficients, -1, combinations[count]);
  return fit;
}

}  // namespace ergodyn::detail

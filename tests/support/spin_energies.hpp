// Exact energies of spin models, and the comparison of a simulation with them.
#pragma once

#include <ergodyn/analysis/mean.hpp>

#include <array>
#include <numeric>

#include "catch.hpp"

namespace ergodyn::test {

/// The energy per site of three-state Potts spins on a torus 4 wide, by its transfer matrix.
inline double exact_potts_energy(int length, double beta) {
  constexpr int rows = 81;
  const auto equal = [](int a, int b) {
    int count = 0;
    for (int x = 0; x < 4; ++x, a /= 3, b /= 3) count += a % 3 == b % 3 ? 1 : 0;
    return count;
  };
  const auto log_partition_function = [&](double b) {
    double trace = 0;
    for (int first = 0; first < rows; ++first) {
      std::array<double, rows> weights{};
      weights.at(to_size(first)) = 1;
      for (int y = 0; y < length; ++y) {
        const auto before = std::exchange(weights, {});
        for (int pair = 0; pair < rows * rows; ++pair) {
          const int row = pair % rows;
          const int bonds = equal(row, pair / rows) + equal(row, row / 3 + row % 3 * 27);
          weights.at(to_size(row)) += std::exp(b * bonds) * before.at(to_size(pair / rows));
        }
      }
      trace += weights.at(to_size(first));
    }
    return std::log(trace);
  };
  constexpr double h = 1e-4;
  return (log_partition_function(beta - h) - log_partition_function(beta + h)) /
         (2 * h * 4 * length);
}

/// Requires the mean energy over independent replicas to be within four errors of `exact`.
/// `advance(steps)` updates the sweep.
template <class Sweep, class Advance, class Energy>
void check_energy(const Sweep& sweep, const Advance& advance, const Energy& energy, double exact) {
  advance(200);
  RunningMean mean;
  for (int sample = 0; sample < 400; ++sample) {
    advance(4);
    const std::vector<double> sums = sweep.sum(energy);
    mean.add(std::accumulate(sums.begin(), sums.end(), 0.0) /
             static_cast<double>(std::ssize(sums) * sweep.site_count()));
  }
  CHECK(mean.estimate().error < 4e-3);
  CHECK(std::abs(mean.estimate().value - exact) < 4 * mean.estimate().error);
}

}  // namespace ergodyn::test

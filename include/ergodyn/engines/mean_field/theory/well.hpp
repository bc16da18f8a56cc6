#pragma once

#include <ergodyn/core/math.hpp>

#include <algorithm>
#include <vector>

namespace ergodyn {

/// The orbits of h = p²/2 + V(q) for any periodic V, taken to be straight between 1024 points. It
/// has Pendulum's calls. Orbits of one energy in separate wells are counted together.
class Well {
 public:
  template <class Potential>
  explicit Well(const Potential& potential) {
    for (int i = 0; i <= points; ++i) values_.push_back(potential(2 * math::pi * i / points));
  }

  double bottom() const { return *std::min_element(values_.begin(), values_.end()); }

  double density_of_states(double h) const {
    return integral(h, [](double a, double b) { return 2 / (a + b); });
  }

  double action(double h) const {
    return integral(h, [](double a, double b) { return 2 * (a + b - a * b / (a + b)) / 3; });
  }

 private:
  static constexpr int points = 1024;

  /// Over both signs of p, given the mean along a piece from the speeds at its ends.
  template <class Mean>
  double integral(double h, const Mean& mean) const {
    double total = 0;
    for (std::size_t i = 0; i < points; ++i) {
      const double most = h - std::min(values_[i], values_[i + 1]);
      const double least = h - std::max(values_[i], values_[i + 1]);
      if (most <= 0) continue;
      total += least >= 0 ? mean(std::sqrt(2 * most), std::sqrt(2 * least))
                          : mean(std::sqrt(2 * most), 0.0) * most / (most - least);
    }
    return total * 4 * math::pi / points;
  }

  std::vector<double> values_;
};

}  // namespace ergodyn

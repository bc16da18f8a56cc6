// Interpolates t²E along the gradient flow, and finds the scales at which it, or its logarithmic
// derivative W = t d/dt t²E, reaches a target. These are t0 of Lüscher, "Properties and uses of the
// Wilson flow in lattice QCD", and w0² of Borsanyi et al., "High-precision scale setting in lattice
// QCD".
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/analysis/roots.hpp>

namespace ergodyn::detail::gauge {

/// The two functions of the flow time that define a scale.
struct FlowValues {
  double t2e;  ///< t²E
  double w;    ///< t d/dt t²E
};

/// t²E as a piecewise polynomial of the flow time. Step k runs from time (k − 1) × `step` to k ×
/// `step`, and its polynomial passes through the six nearest points. The error of W then falls as
/// the fifth power of the step, while that of the flow's integrator falls as the third.
class FlowCurve {
 public:
  /// The points of a polynomial, and how many of those come after the end of its step.
  static constexpr int points = 6;
  static constexpr int points_ahead = 2;

  /// `energies` holds E after each step, from step `first` on. The curve ends before the first NaN.
  /// If it starts with step 1, it includes t = 0, where t²E is 0.
  FlowCurve(std::span<const double> energies, double step, int first = 1)
      : step_(step), first_(first == 1 ? 0 : first) {
    if (first == 1) t2e_.push_back(0);
    for (const double energy : energies) {
      if (std::isnan(energy)) break;
      const double time = step * (last_step() + 1);
      t2e_.push_back(time * time * energy);
    }
  }

  /// The first point of step k's polynomial, on a curve from time 0 to the end of step `last`.
  static int first_point(int k, int last) {
    return std::max(0, std::min(k + points_ahead, last) - (points - 1));
  }

  /// The values at the end of step k.
  FlowValues after(int k) const { return within(k, k); }

  /// The first flow time at which the function `which` reaches `target`; NaN if it does not.
  double time_of(double FlowValues::*which, double target) const {
    for (int k = first_ + 1; k <= last_step(); ++k) {
      if (after(k).*which >= target)
        return step_ * bisect(k - 1, k, [&](double x) { return within(k, x).*which >= target; });
    }
    return unknown;
  }

 private:
  int last_step() const { return first_ + static_cast<int>(t2e_.size()) - 1; }

  /// Evaluates step k's polynomial and its derivative at the time x × `step`, in Lagrange's form.
  FlowValues within(int k, double x) const {
    const int begin = std::max(first_, first_point(k, last_step()));
    const int end = std::min(begin + points, last_step() + 1);
    FlowValues sum{0, 0};
    for (int i = begin; i < end; ++i) {
      double term = t2e_[static_cast<std::size_t>(i - first_)];
      double slope = 0;
      for (int j = begin; j < end; ++j) {
        if (j == i) continue;
        slope = (slope * (x - j) + term) / (i - j);
        term *= (x - j) / (i - j);
      }
      sum = {sum.t2e + term, sum.w + x * slope};
    }
    return sum;
  }

  double step_;
  int first_;                ///< the step that t2e_[0] is at the end of
  std::vector<double> t2e_;  ///< at the ends of consecutive steps
};

}  // namespace ergodyn::detail::gauge

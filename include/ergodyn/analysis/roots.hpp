// Root finding in one variable on the host, within a bracket: bisection and Ridders' method.
#pragma once

#include <cmath>

namespace ergodyn {

/// Returns the smallest x in (low, high] at which `reached(x)` is true, to the last bit, by
/// bisection. `reached` must be false up to some point and true from there on. If it is never true,
/// the result is `high`.
template <class Predicate>
double bisect(double low, double high, const Predicate& reached) {
  for (double middle = (low + high) / 2; low < middle && middle < high; middle = (low + high) / 2) {
    (reached(middle) ? high : low) = middle;
  }
  return high;
}

/// Returns a root of `function` in [low, high], within `tolerance`, by Ridders' method. The result
/// is NaN if the function has the same sign at both ends. A smooth function takes about a dozen
/// calls, where `bisect` takes sixty.
template <class Function>
double root_between(double low, double high, double tolerance, const Function& function) {
  double at_low = function(low);
  double at_high = function(high);
  if (!(at_low * std::copysign(1.0, at_high) <= 0 || at_high == 0)) return std::nan("");
  // Moves one end of the bracket to x, so that the sign change stays inside.
  const auto narrow = [&](double x, double value) {
    if (x <= low || x >= high) return;
    const bool as_low = value != 0 && (value < 0) == (at_low < 0);
    (as_low ? low : high) = x;
    (as_low ? at_low : at_high) = value;
  };
  while (at_low != 0 && at_high != 0 && high - low > tolerance) {
    const double middle = (low + high) / 2;
    if (middle <= low || middle >= high) break;
    const double at_middle = function(middle);
    const double guess = middle + std::copysign(middle - low, at_low) * at_middle /
                                      std::hypot(at_middle, std::sqrt(-at_low * at_high));
    narrow(middle, at_middle);
    // The guesses approach from one side. Keeping them away from the ends makes the last one
    // overshoot, which closes the bracket.
    const double next = std::fmin(std::fmax(guess, low + tolerance / 2), high - tolerance / 2);
    if (high - low > tolerance && at_middle != 0) narrow(next, function(next));
  }
  return std::abs(at_low) < std::abs(at_high) ? low : high;
}

}  // namespace ergodyn

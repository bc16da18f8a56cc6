// A number with its first two derivatives, which arithmetic carries along.
#pragma once

#include <cmath>

namespace ergodyn::detail::ising {

struct Jet {
  long double value;
  long double first = 0;
  long double second = 0;

  /// f of this, given f and its derivatives at the value.
  Jet through(long double f, long double df, long double ddf) const {
    return {f, df * first, ddf * first * first + df * second};
  }

  friend Jet operator+(Jet a, Jet b) {
    return {a.value + b.value, a.first + b.first, a.second + b.second};
  }
  friend Jet operator*(long double c, Jet a) { return {c * a.value, c * a.first, c * a.second}; }
  friend Jet operator-(Jet a, Jet b) { return a + -1 * b; }
  friend Jet operator*(Jet a, Jet b) {
    return {a.value * b.value, a.first * b.value + a.value * b.first,
            a.second * b.value + 2 * a.first * b.first + a.value * b.second};
  }

  friend Jet pow(Jet a, long double n) {
    const long double lower = n == 2 ? 1 : std::pow(a.value, n - 2);
    return a.through(lower * a.value * a.value, n * lower * a.value, n * (n - 1) * lower);
  }
  friend Jet exp(Jet a) {
    const long double e = std::exp(a.value);
    return a.through(e, e, e);
  }
  friend Jet log(Jet a) {
    return a.through(std::log(a.value), 1 / a.value, -1 / (a.value * a.value));
  }
  friend Jet sinh(Jet a) {
    return a.through(std::sinh(a.value), std::cosh(a.value), std::sinh(a.value));
  }
  friend Jet cosh(Jet a) {
    return a.through(std::cosh(a.value), std::sinh(a.value), std::cosh(a.value));
  }
  friend Jet asinh(Jet a) {
    const long double slope = 1 / std::sqrt(1 + a.value * a.value);
    return a.through(std::asinh(a.value), slope, -a.value * slope * slope * slope);
  }
};

}  // namespace ergodyn::detail::ising

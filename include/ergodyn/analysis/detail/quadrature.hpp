#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace ergodyn::detail {

/// Calls visit(x, weight) at the nodes of Takahasi and Mori's tanh-sinh rule. They crowd toward the
/// ends, so split a range wherever the integrand is steep or has a kink.
template <class Visit>
void for_each_node(double low, double high, const Visit& visit) {
  struct Node {
    double from_end;
    double weight;
  };
  static const auto nodes = [] {
    constexpr double step = 1.0 / 12;
    std::array<Node, 38> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
      const double t = (static_cast<double>(i) + 0.5) * step;
      const double x = 1 / (1 + std::exp(std::numbers::pi * std::sinh(t)));
      all[i] = {x, step * std::numbers::pi * std::cosh(t) * x * (1 - x)};
    }
    return all;
  }();
  if (!(high > low)) return;
  for (const Node& node : nodes) {
    visit(low + (high - low) * node.from_end, (high - low) * node.weight);
    visit(high - (high - low) * node.from_end, (high - low) * node.weight);
  }
}

}  // namespace ergodyn::detail

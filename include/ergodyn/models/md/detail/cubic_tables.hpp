// Functions that are tabulated on an even grid from 0, and interpolated on the device by the
// piecewise cubic that LAMMPS uses for embedded-atom potentials.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::detail::md {

template <class Real>
struct ValueAndSlope {
  Real value;
  Real slope;
};

/// A cubic in t, with its lowest power first. In float, one instruction loads it.
template <class Real>
struct alignas(16) Cubic {
  Real c[4];

  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<Real> at(Real t) const {
    return {math::polynomial(t, c[0], c[1], c[2], c[3]),
            math::polynomial(t, c[1], 2 * c[2], 3 * c[3])};
  }
};

/// The slope at point k of a table, per interval: a five-point difference, or near the ends one of
/// fewer points.
inline double table_slope(const std::vector<double>& y, std::size_t k) {
  const std::size_t last = y.size() - 1;
  if (k == 0 || k == last) return k == 0 ? y[1] - y[0] : y[last] - y[last - 1];
  if (k == 1 || k == last - 1) return (y[k + 1] - y[k - 1]) / 2;
  return (8 * (y[k + 1] - y[k - 1]) - (y[k + 2] - y[k - 2])) / 12;
}

/// Hermite's cubic between two points of a table. Its t is 0 at the first, and grows by 1 in
/// `stride` intervals.
inline Cubic<double> hermite_cubic(const std::vector<double>& y, std::size_t first,
                                   std::size_t last, std::size_t stride) {
  const double length = static_cast<double>(last - first) / static_cast<double>(stride);
  const double start = table_slope(y, first) * static_cast<double>(stride);
  const double end = table_slope(y, last) * static_cast<double>(stride);
  const double mean = (y[last] - y[first]) / length;
  return {{y[first], start, (3 * mean - 2 * start - end) / length,
           (start + end - 2 * mean) / (length * length)}};
}

/// One cubic for every `stride` intervals of a table. A cubic that misses a value or a slope that
/// it passes over is replaced by NaNs. Errors are relative to the local magnitude plus the largest
/// in the table's outer half, where atoms in a metal have their neighbours.
inline std::vector<Cubic<double>> fit_cubics(const std::vector<double>& y, std::size_t stride) {
  constexpr double tolerance = 1e-5;  // the accuracy of Precision<Mixed>
  ValueAndSlope<double> usual{0, 0};
  for (std::size_t k = y.size() / 2; k < y.size(); ++k)
    usual = {std::max(usual.value, std::abs(y[k])),
             std::max(usual.slope, std::abs(table_slope(y, k)))};
  const auto is_close = [](double found, double right, double scale) {
    return std::abs(found - right) <= tolerance * (std::abs(right) + scale);
  };
  const auto width = static_cast<double>(stride);
  std::vector<Cubic<double>> cubics;
  for (std::size_t first = 0; first + 1 < y.size(); first += stride) {
    const std::size_t last = std::min(first + stride, y.size() - 1);
    const Cubic<double> cubic = hermite_cubic(y, first, last, stride);
    bool fits = true;
    for (std::size_t k = first + 1; k < last; ++k) {
      const auto [value, slope] = cubic.at(static_cast<double>(k - first) / width);
      fits = fits && is_close(value, y[k], usual.value) &&
             is_close(slope / width, table_slope(y, k), usual.slope);
    }
    cubics.push_back(fits ? cubic : Cubic<double>{{unknown, unknown, unknown, unknown}});
  }
  return cubics;
}

/// Several functions on one grid. Beyond it, each keeps its last value and slope.
template <class Real, class Space>
class CubicTables {
 public:
  /// The cubic for one argument, and where on it that argument lies.
  struct Piece {
    Cubic<Real> cubic;
    Real t;
    Real inverse_step;

    KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<Real> evaluate() const {
      const ValueAndSlope<Real> point = cubic.at(t);
      return {point.value, point.slope * inverse_step};
    }
  };

  /// `stride` is as in fit_cubics.
  CubicTables(const Space& space, const std::vector<std::vector<double>>& tables, double step,
              std::size_t stride = 1)
      : end_(static_cast<Real>(static_cast<double>(tables[0].size() - 1) /
                               static_cast<double>(stride))),
        inverse_step_(static_cast<Real>(1 / (step * static_cast<double>(stride)))) {
    require(tables.size() * tables[0].size() <= std::numeric_limits<int>::max(),
            "the potential's tables have too many values");
    std::vector<Cubic<Real>> all;
    for (const std::vector<double>& table : tables) {
      for (const auto& [c] : fit_cubics(table, stride))
        all.push_back({{static_cast<Real>(c[0]), static_cast<Real>(c[1]), static_cast<Real>(c[2]),
                        static_cast<Real>(c[3])}});
    }
    pieces_ = static_cast<int>(all.size() / tables.size());
    cubics_ = to_buffer(space, "ergodyn::md::tables", all);
  }

  KOKKOS_FORCEINLINE_FUNCTION Piece find(int table, Real x) const {
    const Real position = math::min(end_, x * inverse_step_);
    const int k = math::min(static_cast<int>(math::max(Real{0}, position)), pieces_ - 1);
    return {cubics_.data()[table * pieces_ + k], position - static_cast<Real>(k), inverse_step_};
  }

 private:
  Buffer<Cubic<Real>, Space> cubics_;
  int pieces_ = 0;  ///< of each function
  Real end_;        ///< of the grid, in pieces
  Real inverse_step_;
};

/// Functions of the distance, which are evaluated in the precision of their argument.
///
/// Many files have 10⁴ points, which overflow a GPU's L1 cache. In float, a few hundred longer
/// cubics stand in for them wherever they are as accurate.
template <class Space>
class TablesInDistance {
 public:
  TablesInDistance(const Space& space, const std::vector<std::vector<double>>& tables, double step)
      : in_double_(space, tables, step),
        fine_(space, tables, step),
        coarse_(space, tables, step,
                is_cpu<Space> ? 1 : std::max<std::size_t>(1, tables[0].size() / coarse_pieces)) {}

  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<double> operator()(int table, double r) const {
    return in_double_.find(table, r).evaluate();
  }

  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<float> operator()(int table, float r) const {
    auto piece = coarse_.find(table, r);
    if constexpr (!is_cpu<Space>) {
      if (!math::is_finite(piece.cubic.c[1])) piece = fine_.find(table, r);
    }
    return piece.evaluate();
  }

 private:
  static constexpr std::size_t coarse_pieces = 400;

  CubicTables<double, Space> in_double_;
  CubicTables<float, Space> fine_;
  CubicTables<float, Space> coarse_;
};

}  // namespace ergodyn::detail::md

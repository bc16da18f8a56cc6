// Functions that are tabulated on an even grid from 0, and interpolated on the device by the
// piecewise cubic that LAMMPS uses for embedded-atom potentials.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <algorithm>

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

/// One cubic for every `stride` intervals of a table.
inline std::vector<Cubic<double>> fit_cubics(const std::vector<double>& y, std::size_t stride) {
  std::vector<Cubic<double>> cubics;
  for (std::size_t first = 0; first + 1 < y.size(); first += stride)
    cubics.push_back(hermite_cubic(y, first, std::min(first + stride, y.size() - 1), stride));
  return cubics;
}

/// Whether the cubics of that stride give the table's own values and slopes to 10⁻⁵ at 99% of its
/// points, and to 10⁻² at the rest, which lie at kinks. An error is relative to the local magnitude
/// plus the largest in the table's outer half, where atoms have their neighbours. The first 2% of
/// the table, which no atom reaches, may be singular and does not count.
inline bool is_accurate(const std::vector<double>& y, std::size_t stride) {
  ValueAndSlope<double> usual{0, 0};
  for (std::size_t k = y.size() / 2; k < y.size(); ++k)
    usual = {std::max(usual.value, std::abs(y[k])),
             std::max(usual.slope, std::abs(table_slope(y, k)))};
  const std::vector<Cubic<double>> cubics = fit_cubics(y, stride);
  const auto width = static_cast<double>(stride);
  const auto misses = [&](double tolerance) {
    const auto differ = [&](double found, double right, double scale) {
      return std::abs(found - right) > tolerance * (std::abs(right) + scale);
    };
    std::size_t count = 0;
    for (std::size_t k = y.size() / 50; k + 1 < y.size(); ++k) {
      const auto [value, slope] = cubics[k / stride].at(static_cast<double>(k % stride) / width);
      if (differ(value, y[k], usual.value) || differ(slope / width, table_slope(y, k), usual.slope))
        ++count;
    }
    return count;
  };
  return misses(1e-5) <= y.size() / 100 && misses(1e-2) == 0;
}

/// The longest stride that is accurate for all the tables, and leaves each a few hundred cubics.
inline std::size_t coarsest_stride(const std::vector<std::vector<double>>& tables) {
  constexpr std::size_t min_cubics = 400;
  std::size_t stride = std::max<std::size_t>(1, tables[0].size() / min_cubics);
  const auto suits = [&](const std::vector<double>& y) { return is_accurate(y, stride); };
  while (stride > 1 && !std::ranges::all_of(tables, suits)) stride = stride * 3 / 4;
  return stride;
}

/// Several functions on one grid. Beyond it, each keeps its last value and slope.
template <class Real, class Memory>
class CubicTables {
 public:
  /// `stride` is as in fit_cubics.
  template <class Space>
  CubicTables(const Space& space, const std::vector<std::vector<double>>& tables, double step,
              std::size_t stride = 1)
      : end_(static_cast<Real>(static_cast<double>(tables[0].size() - 1) /
                               static_cast<double>(stride))),
        inverse_step_(static_cast<Real>(1 / (step * static_cast<double>(stride)))) {
    require(tables.size() * tables[0].size() <= std::numeric_limits<int>::max() / 4,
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

  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<Real> operator()(int table, Real x) const {
    const Real position = math::at_most(end_, x * inverse_step_);
    const int k = math::min(math::max(0, static_cast<int>(position)), pieces_ - 1);
#ifdef __CUDA_ARCH__
    const Cubic<Real> cubic = cubics_.data()[table * pieces_ + k];
#else  // a host loop vectorises only with a gather for each coefficient
    const auto* const c = reinterpret_cast<const Real*>(cubics_.data());
    const int first = 4 * (table * pieces_ + k);
    const Cubic<Real> cubic{{c[first], c[first + 1], c[first + 2], c[first + 3]}};
#endif
    const ValueAndSlope<Real> point = cubic.at(position - static_cast<Real>(k));
    return {point.value, point.slope * inverse_step_};
  }

 private:
  Buffer<Cubic<Real>, Memory> cubics_;
  int pieces_ = 0;  ///< of each function
  Real end_;        ///< of the grid, in pieces
  Real inverse_step_;
};

/// Functions of the distance, which are evaluated in the precision of their argument.
///
/// Many files have 10⁴ points, which overflow a GPU's L1 cache. In float, fewer and longer cubics
/// therefore stand in for them, if those are as accurate as the rest of Precision<Mixed>.
template <class Memory>
class TablesInDistance {
 public:
  template <class Space>
  TablesInDistance(const Space& space, const std::vector<std::vector<double>>& tables, double step)
      : in_double_(space, tables, step), in_float_(space, tables, step, coarsest_stride(tables)) {}

  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<double> operator()(int table, double r) const {
    return in_double_(table, r);
  }
  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<float> operator()(int table, float r) const {
    return in_float_(table, r);
  }

 private:
  CubicTables<double, Memory> in_double_;
  CubicTables<float, Memory> in_float_;
};

}  // namespace ergodyn::detail::md

// The seismic model's supergrid absorber, which stretches the grid and filters out the waves that
// the stretch has shortened: Petersson and Sjögreen, "Super-grid modeling of the elastic wave
// equation in semi-bounded domains". absorbers.hpp sets it up.
//
// The main update multiplies a derivative normal to the layer by the compression: the grid spacing
// divided by the cell's stretched length. That conserves the energy of the stretched cells in any
// material, and the filter only removes energy, so the layer is stable. The stretch is exponential,
// so that waves of any length meet the same gentle change.
#pragma once

#include <ergodyn/models/seismic/detail/medium.hpp>

namespace ergodyn::detail::seismic {

/// The rows of the table of coefficients along one axis: the compression, and the filter's weights
/// for the second differences at the previous, the same and the next index. The table has these
/// rows for the nodes, and then again for the half points.
enum SupergridRow : int { compression, filter_before, filter_here, filter_after, supergrid_rows };

/// The table for an axis of `length` cells. `depth(index)` rises from 0 to 1 through a layer of
/// `width` cells. The filter acts only outside the range `inner`. `strength` is the fraction of a
/// fourth difference that one step removes, before the factor that varies through the layer.
template <class Real, class Depth>
std::vector<Real> supergrid_table(int length, int width, const Depth& depth, Range inner,
                                  double strength) {
  // The stretch is at most a third of an e-fold a cell, on average. That and the two exponents
  // below are empirical, chosen for the least reflection.
  const double log_stretch = std::min(8.0, width / 3.0);
  std::vector<Real> table(to_size(2 * supergrid_rows * length));
  for (int half = 0; half < 2; ++half) {
    const auto compression_at = [&](int i) {
      return std::exp(-log_stretch * std::pow(depth(i + 0.5 * half), 1.5));
    };
    // The filter is Dᵀ w D for the second difference D, and this is w.
    const auto weight_at = [&](int i) {
      if (i + 1 >= inner.begin && i - 1 < inner.end()) return 0.0;
      return strength * (1 - compression_at(i)) * std::pow(compression_at(i), -0.25);
    };
    for (int i = 0; i < length; ++i) {
      const double own = compression_at(i);
      const double rows[] = {own, -own * weight_at(i - 1), 2 * own * weight_at(i),
                             -own * weight_at(i + 1)};
      for (int row = 0; row < supergrid_rows; ++row)
        table[to_size((half * supergrid_rows + row) * length + i)] = static_cast<Real>(rows[row]);
    }
  }
  return table;
}

/// Stencil: filters one velocity component in place, along a whole line through a layer. Its cell
/// is the line's first.
template <class Real, class LayoutTag>
struct SupergridFilter {
  static constexpr bool light = true;

  GridView<Real, LayoutTag> grid;
  int axis;
  int thickness;      ///< of the layer, in cells
  const Real* table;  ///< from supergrid_table, at the layer's first cell
  int length;         ///< of a row of the table

  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    const Index stride = axis == 0 ? grid.step() : (axis == 1 ? grid.row : grid.plane);
    for (int i = 0; i < 3; ++i) filter(&grid(i, grid.cell(x, y, z)), stride, i);
  }

  /// The new velocity i in the layer's cell k, from the five values `v` around it.
  KOKKOS_FORCEINLINE_FUNCTION Real filtered(const Real* v, int i, int k) const {
    const Real* const weights = table + (i == axis ? supergrid_rows * length : 0) + k;
    const auto second_difference = [&](int at) {
      return (v[at - 1] - v[at]) + (v[at + 1] - v[at]);
    };
    Real change = weights[filter_before * length] * second_difference(1);
    change = math::fma(weights[filter_here * length], second_difference(2), change);
    return math::fma(weights[filter_after * length], second_difference(3), change) + v[2];
  }

  /// Several cells are loaded before any is stored, so that a GPU waits for them together.
  KOKKOS_FORCEINLINE_FUNCTION void filter(Real* line, Index stride, int i) const {
    constexpr int batch = 8;
    constexpr int carried = 2 * stencil_radius;
    Real v[carried + batch];  // v[k + 2] is the unfiltered value of the batch's cell k
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < carried; ++k) v[batch + k] = line[(k - stencil_radius) * stride];
    for (int first = 0; first < thickness; first += batch) {
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < carried; ++k) v[k] = v[batch + k];
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < batch; ++k)
        v[carried + k] = line[(math::min(first + k, thickness - 1) + stencil_radius) * stride];
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < batch; ++k) {
        if (first + k < thickness) line[(first + k) * stride] = filtered(v + k, i, first + k);
      }
    }
  }
};

/// The same filter for a CPU, whose inner loops run along x and so vectorise. A task takes the
/// lines that start in one row of `lines`, or for the filter along x, in one plane.
template <class Real, class LayoutTag>
struct FilterInRows {
  SupergridFilter<Real, LayoutTag> filter;
  Box lines;  ///< their first cells

  Index tasks() const { return lines.size[filter.axis == 2 ? 1 : 2]; }

  void operator()(Index task) const {
    Coordinates at = lines.begin;
    at[filter.axis == 2 ? 1 : 2] += static_cast<int>(task);
    std::vector<Real> old(
        to_size(filter.axis == 0 ? filter.thickness + 2 * stencil_radius : 2 * lines.size[0]));
    for (int i = 0; i < 3; ++i) {
      Real* const first = &filter.grid(i, filter.grid.cell(at[0], at[1], at[2]));
      if (filter.axis != 0) across_rows(first, i, old.data());
      for (int y = 0; filter.axis == 0 && y < lines.size[1]; ++y)
        along_row(first + y * filter.grid.row, i, old.data());
    }
  }

  void along_row(Real* row, int i, Real* old) const {
    const SupergridFilter<Real, LayoutTag> local = filter;
    const Index step = local.grid.step();
    for (int k = 0; k < local.thickness + 2 * stencil_radius; ++k)
      old[k] = row[(k - stencil_radius) * step];
    ERGODYN_INDEPENDENT_LOOP
    for (int k = 0; k < local.thickness; ++k) row[k * step] = local.filtered(old + k, i, k);
  }

  /// `old` keeps the unfiltered values of the two rows before the present one.
  void across_rows(Real* row, int i, Real* old) const {
    const SupergridFilter<Real, LayoutTag> local = filter;
    const int width = lines.size[0];
    const Index step = local.grid.step();
    const Index stride = local.axis == 1 ? local.grid.row : local.grid.plane;
    for (int x = 0; x < width; ++x) {
      old[x] = row[x * step - 2 * stride];
      old[width + x] = row[x * step - stride];
    }
    for (int k = 0; k < local.thickness; ++k, row += stride) {
      ERGODYN_INDEPENDENT_LOOP
      for (int x = 0; x < width; ++x) {
        Real* const cell = row + x * step;
        const Real v[] = {old[x], old[width + x], cell[0], cell[stride], cell[2 * stride]};
        old[x] = v[1];
        old[width + x] = v[2];
        cell[0] = local.filtered(v, i, k);
      }
    }
  }
};

}  // namespace ergodyn::detail::seismic

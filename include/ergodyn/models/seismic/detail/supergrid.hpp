// Absorbing layers that stretch the grid, and filter out the waves that this has shortened:
// Petersson and Sjögreen, "Super-grid modeling of the elastic wave equation in semi-bounded
// domains".
//
// A derivative across a layer is multiplied by the cell's length in the model over its stretched
// length. That conserves the energy of the stretched cells in any ground, and the filter only takes
// energy away. The stretch is exponential, so that waves of any length meet the same gentle change.
#pragma once

#include <ergodyn/models/seismic/detail/passes.hpp>

#include <vector>

namespace ergodyn::detail::seismic {

/// The rows of a supergrid's table along one axis: first these for the nodes, and then the same for
/// the points between them.
enum SupergridRow : int { compression, filter_before, filter_here, filter_after, supergrid_rows };

/// `depth(index)` goes from 0 to 1 through a layer of `width` cells. The filter acts only on the
/// indices outside `inner`. `strength` is the share of a fourth difference that a step would take
/// off, before the profile's own factor.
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

/// Corrects a pass in the layers across one axis. The velocities' neighbours are still while the
/// stresses move, so that pass works out the filter's change, and the next one adds it.
template <class Real, bool Moves, bool Lossy, int Axis>
struct StretchedLayer {
  Medium<Real> medium;
  GridView<Real> grid;
  Difference<Real> difference;
  GridView<Real> changes;  ///< of the three velocities
  const Real* table;
  Index length;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const GridCell<Real> at{grid, x, y, z};
    const Real* const here = table + (Axis == 0 ? x : (Axis == 1 ? y : z));
    const auto entry = [&](bool half, int row) {
      return here[((half ? supergrid_rows : 0) + row) * length];
    };
    Array<Real, 3> impulse;
    Array<Real, 3> change;
    Symmetric<Real> strain{0, 0, 0, 0, 0, 0};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      const int component = operand<Moves>(i, Axis);
      impulse[i] = math::fma(entry(!staggered(component, Axis), compression) - 1,
                             difference(at, component, Axis), Real(0));
      strain[stress_of(i, Axis) - xx] = impulse[i];
      if constexpr (Moves) {
        change[i] = changes(i, changes.cell(x, y, z));
      } else {
        change[i] = 0;
        ERGODYN_UNROLL_INNER
        for (int k = -1; k <= 1; ++k)
          change[i] = math::fma(entry(i == Axis, filter_here + k), bend(at, i, k), change[i]);
      }
    }
    if constexpr (Moves) {
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < 3; ++i)
        impulse[i] = math::fma(Medium<Real>::mean(at, density, i), change[i], impulse[i]);
      medium.template push<false>(at, impulse, 1);
    } else {
      medium.template strain<Lossy, false, Axis != 2>(at, strain, 1);
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < 3; ++i)
        changes(i, changes.cell(x, y, z)) = Medium<Real>::flushed(change[i], Real(1e-32));
    }
  }

  /// The second difference of a velocity, `k` cells along the axis.
  KOKKOS_FORCEINLINE_FUNCTION static Real bend(const GridCell<Real>& at, int i, int k) {
    const auto v = [&](int d) {
      return at(i, Axis == 0 ? d : 0, Axis == 1 ? d : 0, Axis == 2 ? d : 0);
    };
    return (v(k - 1) - v(k)) + (v(k + 1) - v(k));
  }
};

}  // namespace ergodyn::detail::seismic

// The seismic model's supergrid absorber, which stretches the grid and filters out the waves that
// the stretch has shortened: Petersson and Sjögreen, "Super-grid modeling of the elastic wave
// equation in semi-bounded domains". absorbers.hpp sets it up.
//
// A derivative normal to the layer is multiplied by the compression, which is the grid spacing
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

/// Stencil: the supergrid's correction to a pass, in a layer normal to `Axis`.
///
/// The filter reads neighbouring velocities, so it cannot run while they are being updated. The
/// stress pass therefore computes its change of the velocity, and the velocity pass adds that.
template <class Real, bool VelocityPass, bool Lossy, int Axis, class LayoutTag>
struct SupergridCorrection {
  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  Difference<Real> difference;
  GridView<Real> changes;  ///< the filter's pending change of the three velocities
  const Real* table;       ///< from supergrid_table
  Index length;            ///< of a row of the table

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const GridCell<Real, LayoutTag> at{grid, x, y, z};
    const Real* const here = table + (Axis == 0 ? x : (Axis == 1 ? y : z));
    const auto entry = [&](bool half, int row) {
      return here[((half ? supergrid_rows : 0) + row) * length];
    };
    Array<Real, 3> impulse;
    Array<Real, 3> change;
    Symmetric<Real> strain{0, 0, 0, 0, 0, 0};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      const int component = differentiated<VelocityPass>(i, Axis);
      impulse[i] = math::fma(entry(!staggered(component, Axis), compression) - 1,
                             difference(at, component, Axis), Real(0));
      strain[stress_of(i, Axis) - xx] = impulse[i];
      if constexpr (VelocityPass) {
        change[i] = changes(i, changes.cell(x, y, z));
      } else {
        change[i] = 0;
        ERGODYN_UNROLL_INNER
        for (int k = -1; k <= 1; ++k)
          change[i] =
              math::fma(entry(i == Axis, filter_here + k), second_difference(at, i, k), change[i]);
      }
    }
    if constexpr (VelocityPass) {
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < 3; ++i)
        impulse[i] = math::fma(Medium<Real>::mean(at, density, i), change[i], impulse[i]);
      medium.template add_impulse<false>(at, impulse, 1);
    } else {
      medium.template add_strain<Lossy, false, Axis != 2>(at, strain, 1);
      ERGODYN_UNROLL_INNER
      for (int i = 0; i < 3; ++i)
        changes(i, changes.cell(x, y, z)) =
            Medium<Real>::flush_tiny(change[i], Real(min_absorber_state));
    }
  }

  /// The second difference of velocity i, centred `k` cells along the axis.
  KOKKOS_FORCEINLINE_FUNCTION static Real second_difference(const GridCell<Real, LayoutTag>& at,
                                                            int i, int k) {
    const auto v = [&](int d) {
      return at(i, Axis == 0 ? d : 0, Axis == 1 ? d : 0, Axis == 2 ? d : 0);
    };
    return (v(k - 1) - v(k)) + (v(k + 1) - v(k));
  }
};

}  // namespace ergodyn::detail::seismic

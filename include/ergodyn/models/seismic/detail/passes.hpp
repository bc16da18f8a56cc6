// The two passes of a step, and the absorbing layers that follow each.
#pragma once

#include <ergodyn/models/seismic/detail/medium.hpp>

namespace ergodyn::detail::seismic {

/// What a pass differentiates along `axis` for the velocity `i`, or for the strain of the two.
template <bool Moves>
KOKKOS_FORCEINLINE_FUNCTION constexpr int operand(int i, int axis) {
  return Moves ? stress_of(i, axis) : i;
}

/// It `Moves` the velocities, or else strains the cells.
template <class Real, bool Moves, bool Lossy, class Vertical>
struct Pass {
  static constexpr unsigned carried =
      Vertical::at_end
          ? 0
          : 1U << operand<Moves>(0, 2) | 1U << operand<Moves>(1, 2) | 1U << operand<Moves>(2, 2);
  static constexpr bool heavy = Lossy;

  Medium<Real> medium;
  Difference<Real> horizontal;
  Vertical vertical;

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& at) const {
    Real d[3][3];
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      ERGODYN_UNROLL_INNER
      for (int axis = 0; axis < 3; ++axis) {
        const int component = operand<Moves>(i, axis);
        d[i][axis] = axis == 2 ? vertical(at, component) : horizontal(at, component, axis);
      }
    }
    if constexpr (Moves) {
      medium.template push<true>(
          at,
          {d[0][0] + d[0][1] + d[0][2], d[1][0] + d[1][1] + d[1][2], d[2][0] + d[2][1] + d[2][2]},
          medium.damping_at(at));
    } else {
      medium.template strain<Lossy, true, Vertical::at_end>(
          at, {d[0][0], d[1][1], d[2][2], d[0][1] + d[1][0], d[0][2] + d[2][0], d[1][2] + d[2][1]},
          medium.damping_at(at));
    }
  }
};

/// A convolutional perfectly matched layer across one axis: Komatitsch and Martin, "An unsplit
/// convolutional perfectly matched layer improved at grazing incidence for the seismic wave
/// equation".
template <class Real, bool Moves, bool Lossy, int Axis>
struct MatchedLayer {
  Medium<Real> medium;
  GridView<Real> grid;
  Difference<Real> difference;
  GridView<Real> history;  ///< three for each pass
  const Real* profile;     ///< what is kept and what is taken at the nodes, and then between them
  Index length;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const GridCell<Real> at{grid, x, y, z};
    Array<Real, 3> impulse;
    Symmetric<Real> strain{0, 0, 0, 0, 0, 0};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      const int component = operand<Moves>(i, Axis);
      const bool from_nodes = !staggered(component, Axis);
      const Real* const here =
          profile + (from_nodes ? 2 * length : 0) + (Axis == 0 ? x : (Axis == 1 ? y : z));
      const Real past = history(Moves ? i : 3 + i, history.cell(x, y, z));
      impulse[i] = Medium<Real>::flushed(
          math::fma(here[0], past, here[length] * difference(at, component, Axis)), Real(1e-32));
      strain[stress_of(i, Axis) - xx] = impulse[i];
    }
    if constexpr (Moves) {
      medium.template push<false>(at, impulse, 1);
    } else {
      medium.template strain<Lossy, false, Axis != 2>(at, strain, 1);
    }
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) history(Moves ? i : 3 + i, history.cell(x, y, z)) = impulse[i];
  }
};

}  // namespace ergodyn::detail::seismic

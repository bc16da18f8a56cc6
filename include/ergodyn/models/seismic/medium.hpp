// How a cell answers a force or a strain. Both are linear, so the sweep, the absorbers, the seam
// and the sources each add their own part.
#pragma once

#include <ergodyn/models/seismic/relaxation.hpp>
#include <ergodyn/models/seismic/vertical.hpp>

namespace ergodyn::detail::seismic {

/// xx, yy, zz, xy, xz, yz. A strain's last three are twice the tensor's.
template <class Real>
using Symmetric = Array<Real, 6>;

/// In one rock, the first is λ + 2μ, `laminate` is 0, and the rest are μ.
enum Modulus : int {
  longitudinal,
  cross,
  in_plane,
  laminate,
  along_xy,
  along_xz,
  along_yz,
  modulus_count
};

template <class Real>
using Moduli = Array<Real, modulus_count>;

/// A step of one mechanism's memory, by the trapezium rule: r ← kept r + drive(q) C e.
template <class Real>
struct Mechanism {
  Real kept;
  Array<Real, 3> weights;

  KOKKOS_FORCEINLINE_FUNCTION Real drive(Real q) const {
    return q * math::polynomial(q, weights[0], weights[1], weights[2]);
  }
};

template <class Real>
struct Medium {
  GridView<Real> grid;
  Array<Mechanism<Real>, mechanisms> relaxation;
  int surface;  ///< its plane, or −1
  Array<const Real*, 3> sponge;

  /// It scales a cell and all that a step adds to it. Were the additions left whole, a strong
  /// sponge would be unstable.
  KOKKOS_FORCEINLINE_FUNCTION Real damping_at(int x, int y, int z) const {
    return sponge[0][x] * (sponge[1][y] * sponge[2][z]);
  }

  /// Ahead of a wave, numbers fall through the subnormal range, where a CPU is very slow.
  KOKKOS_FORCEINLINE_FUNCTION static Real flushed(Real value, Real least) {
    return math::only_if(!(math::abs(value) < least), value);
  }

  /// The mean of a property over the cells around a velocity or a stress.
  KOKKOS_FORCEINLINE_FUNCTION Real mean(int property, int component, Index cell, int z) const {
    const Real* const here = &grid(property, cell);
    const Index above = z > 0 ? grid.plane : 0;
    Real sum = 0;
    Real share = 1;
    ERGODYN_UNROLL_INNER
    for (int corner = 0; corner < 8; ++corner) {
      const bool x = (corner & 1) != 0;
      const bool y = (corner & 2) != 0;
      const bool up = (corner & 4) != 0;
      if ((x && !staggered(component, 0)) || (y && !staggered(component, 1)) ||
          (up && staggered(component, 2)))
        continue;
      const Real value = here[(x ? 1 : 0) + (y ? grid.row : 0) - (up ? above : 0)];
      sum = corner == 0 ? value : sum + value;
      if (corner == 1 || corner == 2 || corner == 4) share /= 2;
    }
    return share * sum;
  }

  /// Moduli are harmonic means, as for springs in series. But a plane of nodes lies between two
  /// layers of cells, which stretch side by side: Backus, "Long-wave elastic anisotropy produced by
  /// horizontal layering". Without that, the error at a flat interface is of first order.
  KOKKOS_FORCEINLINE_FUNCTION Moduli<Real> moduli_at(Index cell, int z) const {
    Real mu[2];
    Real ratio[2];  // μ/(λ + 2μ)
    Real mu_xy[2];
    ERGODYN_UNROLL_INNER
    for (int layer = 0; layer < 2; ++layer) {
      const Index at = cell - (layer == 1 && z > 0 ? grid.plane : 0);
      const Real* const s = &grid(s_compliance, at);
      mu[layer] = math::reciprocal(s[0]);
      ratio[layer] = mu[layer] * grid(p_compliance, at);
      mu_xy[layer] = math::reciprocal((s[0] + s[1]) + (s[grid.row] + s[grid.row + 1]));
    }
    Moduli<Real> m;
    const Real mean_ratio = Real(0.5) * (ratio[0] + ratio[1]);
    m[longitudinal] = math::reciprocal(mean(p_compliance, xx, cell, z));
    m[cross] = m[longitudinal] * mean_ratio;
    m[in_plane] = Real(0.5) * (mu[0] + mu[1]);
    m[laminate] = math::fma(4 * m[cross], mean_ratio - 1,
                            2 * math::fma(mu[0], 1 - ratio[0], mu[1] * (1 - ratio[1])));
    m[along_xy] = 2 * (mu_xy[0] + mu_xy[1]);
    m[along_xz] = math::reciprocal(mean(s_compliance, xz, cell, z));
    m[along_yz] = math::reciprocal(mean(s_compliance, yz, cell, z));
    return m;
  }

  /// Adds an impulse for each unit of volume. The sweep's own call `Ages` the cell by a step.
  template <bool Ages>
  KOKKOS_FORCEINLINE_FUNCTION void push(Index cell, int z, const Array<Real, 3>& impulse,
                                        Real damping) const {
    Array<Real, 3> v;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i)
      v[i] = math::fma(damping * impulse[i], math::reciprocal(mean(density, i, cell, z)),
                       (Ages ? damping : 1) * grid(i, cell));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) grid(i, cell) = flushed(v[i], Real(1e-27));
  }

  /// Likewise the stress of a step's strain, and a source's `glut`. `Surfaces` is false where z is
  /// known not to be the surface.
  template <bool Lossy, bool Ages, bool Surfaces>
  KOKKOS_FORCEINLINE_FUNCTION void strain(Index cell, int z, const Symmetric<Real>& given,
                                          Real damping,
                                          const Symmetric<Real>* glut = nullptr) const {
    constexpr int solids = Lossy ? mechanisms : 0;
    // For the stress, and then for each mechanism.
    Moduli<Real> moduli[solids + 1];
    moduli[0] = moduli_at(cell, z);
    if constexpr (Lossy) {
      ERGODYN_UNROLL_INNER
      for (int m = 0; m < modulus_count; ++m) {
        const int where = m < along_xy ? xx : xy + m - along_xy;
        const Real q =
            mean(m == longitudinal ? p_loss : s_loss, where, cell, z) *
            math::reciprocal(mean(m == longitudinal ? p_compliance : s_compliance, where, cell, z));
        const Real elastic = moduli[0][m];
        ERGODYN_UNROLL_INNER
        for (int l = 1; l <= solids; ++l) {
          moduli[l][m] = elastic * relaxation[l - 1].drive(q);
          moduli[0][m] = math::fma(Real(-0.5), moduli[l][m], moduli[0][m]);
        }
      }
    }
    Real next[solids + 1][6];
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part) {
      Real stress = grid(xx + part, cell);
      if (glut != nullptr) stress = math::fma(damping, (*glut)[part], stress);
      ERGODYN_UNROLL_INNER
      for (int l = 1; l <= solids; ++l) {
        const Real r = grid(memory + 6 * (l - 1) + part, cell);
        next[l][part] = Ages ? damping * (relaxation[l - 1].kept * r) : r;
        if (Ages) stress = math::fma(Real(-0.5) * (1 + relaxation[l - 1].kept), r, stress);
      }
      next[0][part] = Ages ? damping * stress : stress;
    }

    Symmetric<Real> e;
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part) e[part] = damping * given[part];
    const Real across = e[0] + e[1];
    if constexpr (Surfaces) {  // which stretches so that zz stays 0
      const Real on = z == surface ? 1 : 0;
      const Real stress = math::fma(math::fma(Real(-2), moduli[0][cross], moduli[0][longitudinal]),
                                    across, next[0][2]);
      e[2] = math::fma(-on * stress, math::reciprocal(moduli[0][longitudinal]), (1 - on) * e[2]);
    }
    const Real swelling = across + e[2];
    ERGODYN_UNROLL_INNER
    for (int l = 0; l <= solids; ++l) {
      const Moduli<Real>& m = moduli[l];
      const Real common = math::fma(m[longitudinal], swelling, -2 * m[cross] * e[2]);
      ERGODYN_UNROLL_INNER
      for (int part = 0; part < 6; ++part) {
        Real value = next[l][part];
        if (part < 2)
          value += math::fma(-2 * m[in_plane], e[part == 0 ? 1 : 0],
                             math::fma(m[laminate], across, common));
        if (part == 2) value += math::fma(m[longitudinal], swelling, -2 * m[cross] * across);
        if (part > 2) value = math::fma(m[along_xy + part - 3], e[part], value);
        grid(l == 0 ? xx + part : memory + 6 * (l - 1) + part, cell) = flushed(value, Real(1e-21));
      }
    }
  }
};

}  // namespace ergodyn::detail::seismic

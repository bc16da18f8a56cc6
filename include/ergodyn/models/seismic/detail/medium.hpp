// How a cell answers a force or a strain. Both are linear, so the sweep, the absorbers, the seam
// and the sources each add their own part.
#pragma once

#include <ergodyn/models/seismic/detail/relaxation.hpp>
#include <ergodyn/models/seismic/detail/vertical.hpp>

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
  Array<Mechanism<Real>, mechanisms> relaxation;
  int surface;  ///< its plane, or −1
  Array<const Real*, 3> sponge;

  /// It scales a cell and all that a step adds to it. Were the additions left whole, a strong
  /// sponge would be unstable.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Real damping_at(const Cell& at) const {
    return sponge[0][at.x] * (sponge[1][at.y] * sponge[2][at.z]);
  }

  /// Ahead of a wave, numbers fall through the subnormal range, where a CPU is very slow.
  KOKKOS_FORCEINLINE_FUNCTION static Real flushed(Real value, Real least) {
    return math::only_if(!(math::abs(value) < least), value);
  }

  /// The step to the cell above. The first plane has none, and takes itself.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static int above(const Cell& at) {
    return at.z > 0 ? -1 : 0;
  }

  /// Whether any of the cell, or of the one `dz` planes below it, is fluid.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static bool is_fluid(const Cell& at, int dz = 0) {
    return at(s_compliance, 0, 0, dz) > Real(1e8) * at(p_compliance, 0, 0, dz);
  }

  /// The mean of a property over the cells around a velocity or a stress.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real mean(const Cell& at, int property, int component) {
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
      const Real value = at(property, x ? 1 : 0, y ? 1 : 0, up ? above(at) : 0);
      sum = corner == 0 ? value : sum + value;
      if (corner == 1 || corner == 2 || corner == 4) share /= 2;
    }
    return share * sum;
  }

  /// Moduli are harmonic means, as for springs in series. But a plane of nodes lies between two
  /// layers of cells, which stretch side by side: Backus, "Long-wave elastic anisotropy produced by
  /// horizontal layering". Without that, the error at a flat interface is of first order.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Moduli<Real> moduli_at(const Cell& at) {
    Real mu[2];
    Real p[2];
    Real mu_xy[2];
    ERGODYN_UNROLL_INNER
    for (int layer = 0; layer < 2; ++layer) {
      const int dz = layer == 1 ? above(at) : 0;
      mu[layer] = math::reciprocal(at(s_compliance, 0, 0, dz));
      p[layer] = at(p_compliance, 0, 0, dz);
      mu_xy[layer] = math::reciprocal((at(s_compliance, 0, 0, dz) + at(s_compliance, 1, 0, dz)) +
                                      (at(s_compliance, 0, 1, dz) + at(s_compliance, 1, 1, dz)));
    }
    Moduli<Real> m;
    // Of μ/(λ + 2μ).
    const Real mean_ratio = Real(0.5) * math::fma(mu[0], p[0], mu[1] * p[1]);
    m[longitudinal] = math::reciprocal(mean(at, p_compliance, xx));
    m[cross] = m[longitudinal] * mean_ratio;
    m[in_plane] = Real(0.5) * (mu[0] + mu[1]);
    m[laminate] = math::fma(4 * m[cross], mean_ratio - 1,
                            2 * math::fma(mu[0], math::fma(-mu[0], p[0], Real(1)),
                                          mu[1] * math::fma(-mu[1], p[1], Real(1))));
    m[along_xy] = 2 * (mu_xy[0] + mu_xy[1]);
    m[along_xz] = math::reciprocal(mean(at, s_compliance, xz));
    m[along_yz] = math::reciprocal(mean(at, s_compliance, yz));
    return m;
  }

  /// Adds an impulse for each unit of volume. The sweep's own call `Ages` the cell by a step.
  template <bool Ages, class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void push(const Cell& at, const Array<Real, 3>& impulse,
                                        Real damping) const {
    Array<Real, 3> v;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i)
      v[i] = math::fma(damping * impulse[i], math::reciprocal(mean(at, density, i)),
                       (Ages ? damping : 1) * at(i));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) at.store(i, flushed(v[i], Real(1e-27)));
  }

  /// Likewise the stress of a step's strain, and a source's `glut`. `Surfaces` is false where z is
  /// known not to be the surface.
  template <bool Lossy, bool Ages, bool Surfaces, class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void strain(const Cell& at, const Symmetric<Real>& given,
                                          Real damping,
                                          const Symmetric<Real>* glut = nullptr) const {
    constexpr int solids = Lossy ? mechanisms : 0;
    // For the stress, and then for each mechanism.
    Moduli<Real> moduli[solids + 1];
    moduli[0] = moduli_at(at);
    if constexpr (Lossy) {
      ERGODYN_UNROLL_INNER
      for (int m = 0; m < modulus_count; ++m) {
        const int where = m < along_xy ? xx : xy + m - along_xy;
        const Real q =
            mean(at, m == longitudinal ? p_loss : s_loss, where) *
            math::reciprocal(mean(at, m == longitudinal ? p_compliance : s_compliance, where));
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
      Real stress = at(xx + part);
      if (glut != nullptr) stress = math::fma(damping, (*glut)[part], stress);
      ERGODYN_UNROLL_INNER
      for (int l = 1; l <= solids; ++l) {
        const Real r = at(memory + 6 * (l - 1) + part);
        next[l][part] = Ages ? damping * (relaxation[l - 1].kept * r) : r;
        if (Ages) stress = math::fma(Real(-0.5) * (1 + relaxation[l - 1].kept), r, stress);
      }
      next[0][part] = Ages ? damping * stress : stress;
    }

    Symmetric<Real> e;
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part) e[part] = damping * given[part];
    const Real across = damping * (given[0] + given[1]);
    if constexpr (Surfaces) {  // which stretches so that zz stays 0
      const Real on = at.z == surface ? 1 : 0;
      const Real stress = math::fma(math::fma(Real(-2), moduli[0][cross], moduli[0][longitudinal]),
                                    across, next[0][2]);
      e[2] = math::fma(-on * stress, math::reciprocal(moduli[0][longitudinal]), (1 - on) * e[2]);
    }
    ERGODYN_UNROLL_INNER
    for (int l = 0; l <= solids; ++l) {
      const Moduli<Real>& m = moduli[l];
      const Real lambda = math::fma(Real(-2), m[cross], m[longitudinal]);
      ERGODYN_UNROLL_INNER
      for (int part = 0; part < 6; ++part) {
        Real value = next[l][part];
        if (part < 2) {
          value = math::fma(m[laminate], across, math::fma(m[longitudinal], across, value));
          value = math::fma(-2 * m[in_plane], e[part == 0 ? 1 : 0], math::fma(lambda, e[2], value));
        }
        if (part == 2) value = math::fma(m[longitudinal], e[2], math::fma(lambda, across, value));
        if (part > 2) value = math::fma(m[along_xy + part - 3], e[part], value);
        at.store(l == 0 ? xx + part : memory + 6 * (l - 1) + part, flushed(value, Real(1e-21)));
      }
    }
  }
};

}  // namespace ergodyn::detail::seismic

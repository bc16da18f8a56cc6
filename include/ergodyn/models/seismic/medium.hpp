// How a cell answers a force or a strain. Both are linear, so the sweep, the absorbers, the seam and
// the sources each add their own part.
#pragma once

#include <ergodyn/models/seismic/relaxation.hpp>
#include <ergodyn/models/seismic/vertical.hpp>

namespace ergodyn::detail::seismic {

/// xx, yy, zz, xy, xz, yz. A strain's last three are twice the tensor's.
template <class Real>
using Symmetric = Array<Real, 6>;

/// A step of one mechanism's memory, by the trapezium rule: r ← kept r + drive(q) C e.
template <class Real>
struct Mechanism {
  Real kept;
  Array<Real, 3> weights;

  KOKKOS_FORCEINLINE_FUNCTION Real drive(Real q) const { return q * math::polynomial(q, weights[0], weights[1], weights[2]); }
};

template <class Real>
struct Medium {
  GridView<Real> grid;
  Array<Mechanism<Real>, mechanisms> relaxation;
  int surface;  ///< its plane, or −1

  /// Ahead of a wave, numbers fall through the subnormal range, where a CPU is very slow.
  KOKKOS_FORCEINLINE_FUNCTION static Real flushed(Real value, Real least) { return math::only_if(!(math::abs(value) < least), value); }

  /// The mean of a property over the cells around a velocity or a stress.
  KOKKOS_FORCEINLINE_FUNCTION Real mean(int property, int component, Index cell, int z) const {
    const Index above = z > 0 ? grid.plane : 0;
    const auto column = [&](Index at) {
      return staggered(component, 2) ? grid(property, at) : Real(0.5) * (grid(property, at) + grid(property, at - above));
    };
    const auto line = [&](Index at) { return staggered(component, 0) ? Real(0.5) * (column(at) + column(at + 1)) : column(at); };
    return staggered(component, 1) ? Real(0.5) * (line(cell) + line(cell + grid.row)) : line(cell);
  }

  /// Adds an impulse for each unit of volume, after damping.
  KOKKOS_FORCEINLINE_FUNCTION void push(Index cell, int z, const Array<Real, 3>& impulse, Real damping = 1) const {
    Array<Real, 3> v;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) v[i] = math::fma(impulse[i], math::reciprocal(mean(density, i, cell, z)), damping * grid(i, cell));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) grid(i, cell) = flushed(v[i], Real(1e-27));
  }

  /// Adds the stress of a step's strain, and a source's `glut`. The sweep's own call `Ages` the cell
  /// by a step, and damps it. `Surfaces` is false where z is known not to be the surface.
  template <bool Lossy, bool Ages, bool Surfaces>
  KOKKOS_FORCEINLINE_FUNCTION void strain(Index cell, int z, const Symmetric<Real>& given, Real damping = 1, const Symmetric<Real>* glut = nullptr) const {
    constexpr int solids = Lossy ? mechanisms : 0;
    // The moduli are λ + 2μ and μ at the node, and μ at the three shear stresses. Each is there
    // for the stress, and then for each mechanism.
    Real moduli[solids + 1][5];
    ERGODYN_UNROLL_INNER
    for (int m = 0; m < 5; ++m) {
      const int where = m < 2 ? xx : xy + m - 2;
      const Real modulus = math::reciprocal(mean(m == 0 ? p_compliance : s_compliance, where, cell, z));
      moduli[0][m] = modulus;
      ERGODYN_UNROLL_INNER
      for (int l = 1; l <= solids; ++l) {
        moduli[l][m] = modulus * relaxation[l - 1].drive(modulus * mean(m == 0 ? p_loss : s_loss, where, cell, z));
        moduli[0][m] = math::fma(Real(-0.5), moduli[l][m], moduli[0][m]);
      }
    }
    Real next[solids + 1][6];
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part) {
      Real stress = grid(xx + part, cell);
      if (glut != nullptr) stress += (*glut)[part];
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
    for (int part = 0; part < 6; ++part) e[part] = given[part];
    const Real across = e[0] + e[1];
    if constexpr (Surfaces) {  // which stretches so that zz stays 0
      const Real free = -math::fma(math::fma(Real(-2), moduli[0][1], moduli[0][0]), across, next[0][2]) * math::reciprocal(moduli[0][0]);
      e[2] = math::only_if(z == surface, free) + math::only_if(z != surface, e[2]);
    }
    const Real swelling = across + e[2];
    ERGODYN_UNROLL_INNER
    for (int l = 0; l <= solids; ++l) {
      ERGODYN_UNROLL_INNER
      for (int part = 0; part < 6; ++part) {
        const Real value = part < 3 ? math::fma(moduli[l][0], swelling, math::fma(2 * moduli[l][1], e[part] - swelling, next[l][part]))
                                    : math::fma(moduli[l][part < 3 ? 0 : part - 1], e[part], next[l][part]);
        grid(l == 0 ? xx + part : memory + 6 * (l - 1) + part, cell) = flushed(value, Real(1e-21));
      }
    }
  }
};

}  // namespace ergodyn::detail::seismic

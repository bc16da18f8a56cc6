// Antisymmetrised, a function F on k slots is the determinant times
//   Σ F(e₁ … e_k) det[P_i(e_i, e_j)],
// over all k-tuples of electrons, with P_i the projector of slot i's level. A stem is that sum
// without the first slot's own factor, and with e₁ left open; many functions share one.
#pragma once

#include <ergodyn/models/fclse/projectors.hpp>

namespace ergodyn::detail::fclse {

/// A jet in K electrons. Its Laplacian is over them all.
template <class Real, int K>
struct JointJet {
  Real value{};
  Array<Triple<Real>, K> gradients{};
  Real laplacian{};

  /// Adds a product of jets, one for each electron.
  KOKKOS_FORCEINLINE_FUNCTION void add(double sign, const Array<Jet<Real>, K>& jets) {
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < K; ++i) {
      Real rest = sign * jets[(i + 1) % K].value;
      if constexpr (K == 3) rest *= jets[(i + 2) % K].value;
      if (i == 0) value += rest * jets[0].value;
      gradients[i] = gradients[i] + jets[i].gradient * rest;
      laplacian += jets[i].laplacian * rest;
    }
  }

  /// Multiplies by a function of electron I.
  template <int I>
  KOKKOS_FORCEINLINE_FUNCTION void times(const Jet<Real>& f) {
    join(f, gradients[I]);
    gradients[I] = gradients[I] + f.gradient * value;
    value *= f.value;
  }

  /// Multiplies by a function of the distance between I and J, which has I's gradient.
  template <int I, int J>
  KOKKOS_FORCEINLINE_FUNCTION void times(const Jet<Real>& f) {
    join(f, gradients[I] - gradients[J]);
    gradients[I] = gradients[I] + f.gradient * value;
    gradients[J] = gradients[J] - f.gradient * value;
    value *= f.value;
  }

  /// Adds this, times a function of the last electron, to a jet in the first.
  KOKKOS_FORCEINLINE_FUNCTION void add_to(Jet<Real>& sum, const Jet<Real>& f) const {
    sum.add({value, gradients[0], laplacian}, f.value);
    sum.laplacian += value * f.laplacian + 2.0 * gradients[K - 1].dot(f.gradient);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void join(const Jet<Real>& f, const Triple<Real>& along) {
    laplacian = laplacian * f.value + value * f.laplacian + 2.0 * along.dot(f.gradient);
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < K; ++i) gradients[i] = gradients[i] * f.value;
  }
};

/// Stems that follow each other, and differ only in the last slot's factor.
struct StemGroup {
  static constexpr int most = 4;

  int first;
  int size;
  bool exchanged;
  Array<int, 3> levels;
  Array<int, 3> links;
  int middle;  ///< of three slots, the second's factor
  Array<int, most> last;
};

template <class Real>
struct Stems {
  Particles particles;
  Projectors<Real> projectors;
  Table<Real> factors;  ///< [factor][e]
  Table<Real> links;    ///< [power][e][e′]: g to that power, with both electrons' Laplacians
  Table<Real> sums;     ///< [stem][e]

  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> factor(Spot spot, int which, int e) const {
    return factors[spot].jet(which * projectors.n + e);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> link(Spot spot, int power, int e, int other) const {
    return links[spot].jet((power * projectors.n + e) * projectors.n + other);
  }
};

/// An item is a group of stems on K slots, and the first slot's electron.
template <class Real, int K>
struct SumStems {
  Stems<Real> stems;
  const StemGroup* groups;

  KOKKOS_FUNCTION void operator()(Spot spot, int item) const {
    const int n = stems.projectors.n;
    const int e = item % n;
    const StemGroup group = groups[item / n];
    Jet<Real> sums[StemGroup::most];
    const auto add = [&](const auto& joint, int last) {
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < StemGroup::most; ++k) {
        if (k < group.size) joint.add_to(sums[k], stems.factor(spot, group.last[k], last));
      }
    };
    if constexpr (K == 1) sums[0] = stems.projectors.of_level(spot, group.levels[0]).jet(e * n + e);
    for (int second = 0; K > 1 && second < n; ++second) {
      if (second == e) continue;
      if constexpr (K == 2) add(pair(spot, group, e, second), second);
      for (int third = 0; K == 3 && third < n; ++third) {
        if (third != e && third != second) add(triple(spot, group, {e, second, third}), third);
      }
    }
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < StemGroup::most; ++k) {
      if (k < group.size) stems.sums[spot].set((group.first + k) * n + e, sums[k]);
    }
  }

 private:
  /// Like spins have the whole minor. Unlike ones have its diagonal, or, if the slots have
  /// exchanged their orbitals, the other product.
  KOKKOS_FORCEINLINE_FUNCTION JointJet<Real, 2> pair(Spot spot, const StemGroup& group, int e,
                                                     int other) const {
    const int n = stems.projectors.n;
    const Row<Real> p = stems.projectors.of_level(spot, group.levels[0]);
    const Row<Real> q = stems.projectors.of_level(spot, group.levels[1]);
    const bool alike = stems.particles.spin_of(e) == stems.particles.spin_of(other);
    const double sign = group.exchanged ? -1 : 1;
    JointJet<Real, 2> joint;
    if (alike || !group.exchanged) joint.add(sign, {{p.jet(e * n + e), q.jet(other * n + other)}});
    if (alike || group.exchanged) joint.add(-sign, {{p.jet(e * n + other), q.jet(other * n + e)}});
    if (group.links[2] > 0) joint.template times<0, 1>(stems.link(spot, group.links[2], e, other));
    return joint;
  }

  KOKKOS_FORCEINLINE_FUNCTION JointJet<Real, 3> triple(Spot spot, const StemGroup& group,
                                                       const Array<int, 3>& e) const {
    JointJet<Real, 3> joint;
    const auto entry = [&](int i, int column) {
      return stems.projectors.of_level(spot, group.levels[i])
          .jet(e[i] * stems.projectors.n + column);
    };
    const auto term = [&](double sign, int a, int b, int c) {
      const Particles& all = stems.particles;
      if (all.spin_of(e[0]) == all.spin_of(a) && all.spin_of(e[1]) == all.spin_of(b))
        joint.add(sign, {{entry(0, a), entry(1, b), entry(2, c)}});
    };
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 3; ++k) {
      term(1, e[k], e[(k + 1) % 3], e[(k + 2) % 3]);
      term(-1, e[k], e[(k + 2) % 3], e[(k + 1) % 3]);
    }
    if (group.links[2] > 0)
      joint.template times<0, 1>(stems.link(spot, group.links[2], e[0], e[1]));
    if (group.links[1] > 0)
      joint.template times<0, 2>(stems.link(spot, group.links[1], e[0], e[2]));
    if (group.links[0] > 0)
      joint.template times<1, 2>(stems.link(spot, group.links[0], e[1], e[2]));
    if (group.middle > 0) joint.template times<1>(stems.factor(spot, group.middle, e[1]));
    return joint;
  }
};

}  // namespace ergodyn::detail::fclse

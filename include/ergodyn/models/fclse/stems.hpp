// Antisymmetrised, a function F on k slots is the determinant times
//   Σ F(e₁ … e_k) det[P_i(e_i, e_j)],
// over all k-tuples of electrons, with P_i the projector of slot i's level. A stem is that sum
// without the first slot's own factor, and with e₁ left open; many functions share one.
#pragma once

#include <ergodyn/models/fclse/electrons.hpp>
#include <ergodyn/models/fclse/stem_plan.hpp>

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

  /// Adds this to a jet in the first electron.
  KOKKOS_FORCEINLINE_FUNCTION void add_to(Jet<Real>& sum) const {
    sum.add({value, gradients[0], laplacian}, 1.0);
  }

  /// The same, times a function of the last.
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

/// A team's tables, and how a stem is summed from them.
template <class Real>
struct Stems {
  const Particles& particles;
  const StemLayout& layout;
  OwnRow<Real> scratch;

  KOKKOS_FORCEINLINE_FUNCTION void set(int row, int e, const Jet<Real>& jet) const {
    scratch.set(row * layout.pitch() + e, jet);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> factor(int which, int e) const {
    return get(layout.factors + which, e);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> stem(int which, int e) const {
    return get(layout.stems + which, e);
  }

  /// Finds a group's stems at the first slot's electron.
  KOKKOS_FORCEINLINE_FUNCTION void sum(const StemGroup group, int e) const {
    if (group.slots == 1)
      return set(layout.stems + group.first, e, projector(group.levels[0], e, e));
    group.slots == 2 ? sum_pairs(group, e) : sum_triples(group, e);
  }

 private:
  using Sums = Array<Jet<Real>, StemGroup::most>;

  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> get(int row, int e) const {
    return scratch.jet(row * layout.pitch() + e);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> projector(int level, int e, int other) const {
    return get(level * layout.n + e, other);
  }
  /// g to that power, with the first electron's gradient and both their Laplacians.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> link(int power, int e, int other) const {
    return get(layout.links + (power - 1) * layout.n + e, other);
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_stem(const StemGroup& group,
                                                        const Visit& visit) {
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < StemGroup::most; ++k) {
      if (k < group.size) visit(k);
    }
  }

  /// Like spins have the whole minor. Unlike ones have its diagonal, or in a twin the other
  /// product.
  KOKKOS_FORCEINLINE_FUNCTION void sum_pairs(const StemGroup& group, int e) const {
    const int spin = particles.spin_of(e);
    const int own = layout.stems + group.first;
    const int twin = own + group.size;
    Sums sums{};
    add_pairs<true, true>(sums, group, e, spin);
    if (group.has_twins) for_each_stem(group, [&](int k) { set(twin + k, e, sums[k]); });
    add_pairs<true, false>(sums, group, e, 1 - spin);
    for_each_stem(group, [&](int k) { set(own + k, e, sums[k]); });
    if (!group.has_twins) return;
    for_each_stem(group, [&](int k) { sums[k] = get(twin + k, e); });
    add_pairs<false, true>(sums, group, e, 1 - spin);
    for_each_stem(group, [&](int k) { set(twin + k, e, -sums[k]); });
  }

  /// With each other electron of one spin.
  template <bool Diagonal, bool Crossed>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(Sums& sums, const StemGroup& group, int e,
                                             int spin) const {
    constexpr bool alike = Diagonal && Crossed;
    const int p = group.levels[0];
    const int q = group.levels[1];
    const Jet<Real> first = projector(p, e, e);
    for (int k = particles.first_of(spin); k < particles.end_of(spin) - (alike ? 1 : 0); ++k) {
      const int other = alike && k >= e ? k + 1 : k;
      JointJet<Real, 2> joint;
      if (Diagonal) joint.add(1, {{first, projector(q, other, other)}});
      if (Crossed) joint.add(-1, {{projector(p, e, other), projector(q, other, e)}});
      if (group.links[2] > 0) joint.template times<1, 0>(link(group.links[2], other, e));
      for_each_stem(group, [&](int j) {
        if (j == 0 && group.last[0] == 0) return joint.add_to(sums[0]);
        joint.add_to(sums[j], factor(group.last[j], other));
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_triples(const StemGroup& group, int e) const {
    Sums sums{};
    for (int second = 0; second < layout.n; ++second) {
      for (int third = 0; third < layout.n; ++third) {
        if (second == e || third == e || third == second) continue;
        const JointJet<Real, 3> joint = triple(group, {e, second, third});
        for_each_stem(group, [&](int j) { joint.add_to(sums[j], factor(group.last[j], third)); });
      }
    }
    for_each_stem(group, [&](int k) { set(layout.stems + group.first + k, e, sums[k]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION JointJet<Real, 3> triple(const StemGroup& group,
                                                       const Array<int, 3>& e) const {
    JointJet<Real, 3> joint;
    const auto entry = [&](int i, int column) { return projector(group.levels[i], e[i], column); };
    const auto term = [&](double sign, int a, int b, int c) {
      if (particles.spin_of(e[0]) == particles.spin_of(a) &&
          particles.spin_of(e[1]) == particles.spin_of(b))
        joint.add(sign, {{entry(0, a), entry(1, b), entry(2, c)}});
    };
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 3; ++k) {
      term(1, e[k], e[(k + 1) % 3], e[(k + 2) % 3]);
      term(-1, e[k], e[(k + 2) % 3], e[(k + 1) % 3]);
    }
    if (group.links[2] > 0) joint.template times<0, 1>(link(group.links[2], e[0], e[1]));
    if (group.links[1] > 0) joint.template times<0, 2>(link(group.links[1], e[0], e[2]));
    if (group.links[0] > 0) joint.template times<1, 2>(link(group.links[0], e[1], e[2]));
    if (group.middle > 0) joint.template times<1>(factor(group.middle, e[1]));
    return joint;
  }
};

}  // namespace ergodyn::detail::fclse

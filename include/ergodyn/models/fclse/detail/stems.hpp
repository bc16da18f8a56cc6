// Antisymmetrised, a function F on k slots is the determinant times
//   Σ F(e₁ … e_k) det[P_i(e_i, e_j)],
// over all k-tuples of electrons, with P_i the projector of slot i's level. A stem is that sum
// without the first slot's own factor, and with e₁ left open; many functions share one.
#pragma once

#include <ergodyn/models/fclse/detail/electrons.hpp>

namespace ergodyn::detail::fclse {

/// A team's scratch is rows of a jet for each electron. These are the first rows of its tables.
struct StemLayout {
  int n;
  int links;    ///< [power − 1][e]; before them the projectors, [level][e]
  int factors;  ///< [factor]
  int stems;    ///< one batch's direct sums, and then its stems
  int end;

  /// Odd, so that the rows begin in different banks of a GPU's shared memory.
  KOKKOS_FORCEINLINE_FUNCTION int pitch() const { return (jet_size * n) | 1; }
  Index numbers() const { return Index{pitch()} * end; }
};

/// With the electrons of the other spin, two slots have only their minor's diagonal. This is the
/// second slot's part of it, which serves every level of the first.
struct alignas(16) DirectSum {
  int level;
  int link;
  int factor;
  int row;
};

/// Stems that differ only in the last slot's factor. Their twins, if they have any, are the same
/// with two slots exchanged.
struct alignas(16) StemGroup {
  static constexpr int most = 5;

  int slots;
  int size;
  bool has_twins;
  Array<int, 3> levels;
  Array<int, 3> links;
  int middle;  ///< of three slots, the second's factor
  Array<int, most> last{};
  int first = 0;  ///< of its rows
  int stride = 1;
  int direct = 0;  ///< of two slots, the first row of its direct sums

  KOKKOS_FORCEINLINE_FUNCTION int row(int k) const { return first + k * stride; }
  KOKKOS_FORCEINLINE_FUNCTION int twin(int k) const { return row(size + k); }
  int rows() const { return has_twins ? 2 * size : size; }
};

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
    const Triple<Real> twice = gradients[K - 1] * 2.0;
    sum.laplacian = sum.laplacian + value * f.laplacian + twice.x * f.gradient.x +
                    twice.y * f.gradient.y + twice.z * f.gradient.z;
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
    scratch.from(row * layout.pitch()).set(e, jet);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> get(int row, int e) const {
    return scratch.from(row * layout.pitch()).jet(e);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum(const DirectSum direct, int e) const {
    const int spin = 1 - particles.spin_of(e);
    Jet<Real> sum;
    for (int other = particles.first_of(spin); other < particles.end_of(spin); ++other) {
      const Jet<Real> f = projector(direct.level, other, other) * factor(direct.factor, other);
      const Jet<Real> g = direct.link > 0 ? link(direct.link, other, e) : Jet<Real>::one();
      sum.add({g.value, g.gradient * -1.0, g.laplacian}, f.value);
      sum.laplacian += g.value * f.laplacian + 2.0 * g.gradient.dot(f.gradient);
    }
    set(direct.row, e, sum);
  }

  /// Finds a group's stems at the first slot's electron, after their direct sums.
  KOKKOS_FORCEINLINE_FUNCTION void sum(const StemGroup group, int e) const {
    if (group.slots == 1) return set(group.first, e, projector(group.levels[0], e, e));
    if (group.slots == 3) return sum_triples(group, e);
    with_size<Real, StemGroup::most>(group.size, [&](auto size) { sum_pairs(group, size, e); });
  }

 private:
  using Sums = Array<Jet<Real>, StemGroup::most>;

  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> projector(int level, int e, int other) const {
    return get(level * layout.n + e, other);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> factor(int which, int e) const {
    return get(layout.factors + which, e);
  }
  /// g to that power, with the first electron's gradient and both their Laplacians.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> link(int power, int e, int other) const {
    return get(layout.links + (power - 1) * layout.n + e, other);
  }

  /// Like spins have the whole minor. Unlike ones have the direct sum, or in a twin the minor's
  /// other product.
  KOKKOS_FORCEINLINE_FUNCTION void sum_pairs(const StemGroup& group, int size, int e) const {
    const Jet<Real> first = projector(group.levels[0], e, e);
    Sums sums{};
    add_pairs<true>(sums, group, size, e, first);
    for_each_below<StemGroup::most>(size, [&](int k) {
      Jet<Real> own = first * get(group.direct + k, e);
      own.add(sums[k], 1.0);
      set(group.row(k), e, own);
    });
    if (!group.has_twins) return;
    add_pairs<false>(sums, group, size, e, first);
    for_each_below<StemGroup::most>(size, [&](int k) { set(group.twin(k), e, -sums[k]); });
  }

  /// With each other electron of the like spin, or of the unlike. `first` begins the diagonal.
  template <bool Alike>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(Sums& sums, const StemGroup& group, int size, int e,
                                             const Jet<Real>& first) const {
    const int spin = Alike ? particles.spin_of(e) : 1 - particles.spin_of(e);
    const int p = group.levels[0];
    const int q = group.levels[1];
    const int end = particles.end_of(spin) - (Alike ? 1 : 0);
    for (int k = particles.first_of(spin); k < end; ++k) {
      const int other = Alike && k >= e ? k + 1 : k;
      JointJet<Real, 2> joint;
      if (Alike) joint.add(1, {{first, projector(q, other, other)}});
      joint.add(-1, {{projector(p, e, other), projector(q, other, e)}});
      if (group.links[2] > 0) joint.template times<1, 0>(link(group.links[2], other, e));
      for_each_below<StemGroup::most>(size, [&](int j) {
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
        for_each_below<StemGroup::most>(
            group.size, [&](int j) { joint.add_to(sums[j], factor(group.last[j], third)); });
      }
    }
    for_each_below<StemGroup::most>(group.size, [&](int k) { set(group.row(k), e, sums[k]); });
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

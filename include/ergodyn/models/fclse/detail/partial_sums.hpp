// The inner sums of FC-LSE's determinant kernel (determinants.hpp).
//
// A slot is an occupied spin orbital of the determinant. Let F be a monomial in the scaled
// distances of the electrons in k ≤ 3 slots. Antisymmetrised, F times the orbitals is the
// determinant times
//   Σ F(e₁ … e_k) det[P_i(e_i, e_j)],
// summed over all k-tuples of electrons, where P_i is the projector on the level of slot i, which
// determinants.hpp defines. The k × k determinant is called the minor.
//
// A partial sum is that sum over e₂ … e_k only, and without the one-electron factor of the first
// slot. It is a function of e₁, and all the functions that differ only in that factor share it. Its
// exchanged form belongs to the function in which two slots have swapped their orbitals and kept
// their spins.
#pragma once

#include <ergodyn/models/fclse/detail/electrons.hpp>

namespace ergodyn::detail::fclse {

/// The layout of a team's scratch memory. It consists of rows of n jets, one jet for each electron,
/// and the fields give the first row of each table. The projectors come first, as
/// [level][electron].
struct ScratchLayout {
  int n;             ///< the number of electrons
  int pair_factors;  ///< [power − 1][electron]: powers of g(r_ij)
  int factors;       ///< [factor]: the one-electron factors
  int partial_sums;  ///< one batch's direct sums, and then its partial sums
  int end;           ///< the number of rows

  /// The values in a row. It is odd, so that rows start in different banks of a GPU's shared
  /// memory.
  KOKKOS_FORCEINLINE_FUNCTION int pitch() const { return (jet_size * n) | 1; }
  /// The size of the whole scratch for one point.
  Index doubles() const { return Index{pitch()} * end; }
};

/// For two electrons of opposite spin, the minor has only its diagonal product. A direct sum is the
/// second slot's part of it, Σ P(e′, e′) factor(e′) g(r_ee′)^power over the electrons e′ whose spin
/// is opposite to that of e. It serves every level of the first slot.
struct alignas(16) DirectSum {
  int level;  ///< of the second slot
  int pair_power;
  int factor;  ///< of the second slot
  int row;     ///< where the sum is stored
};

/// Partial sums that differ only in the last slot's factor, and so are computed together.
struct alignas(16) PartialSumGroup {
  static constexpr int max_size = 5;

  int slots;                  ///< 1, 2 or 3
  int size;                   ///< the number of partial sums, not counting the exchanged ones
  bool has_exchanged;         ///< whether each also has its exchanged form
  Array<int, 3> levels;       ///< of each slot
  Array<int, 3> pair_powers;  ///< [i]: the power of g(r) between the two slots other than i
  int middle_factor;          ///< with three slots, the second slot's factor
  Array<int, max_size> last_factors{};  ///< the last slot's factor in each partial sum
  int first_row = 0;                    ///< of the results, in the scratch
  int stride = 1;                       ///< between the rows of the results
  int direct_row = 0;                   ///< with two slots, the first row of the direct sums

  KOKKOS_FORCEINLINE_FUNCTION int row(int k) const { return first_row + k * stride; }
  KOKKOS_FORCEINLINE_FUNCTION int exchanged_row(int k) const { return row(size + k); }
  int rows() const { return has_exchanged ? 2 * size : size; }
};

/// A function of K electrons, with its gradient by each and its Laplacian summed over all K.
template <class Real, int K>
struct JointJet {
  Real value{};
  Array<Array<Real, 3>, K> gradients{};
  Real laplacian{};

  /// Adds `sign` times a product of one-electron functions, one for each electron.
  KOKKOS_FORCEINLINE_FUNCTION void add(double sign, const Array<Jet<Real>, K>& jets) {
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < K; ++i) {
      Real rest = sign * jets[(i + 1) % K].value;
      if constexpr (K == 3) rest *= jets[(i + 2) % K].value;
      if (i == 0) value += rest * jets[0].value;
      gradients[i] = vector_sum(gradients[i], jets[i].gradient * rest);
      laplacian += jets[i].laplacian * rest;
    }
  }

  /// Multiplies by a function of electron I.
  template <int I>
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Jet<Real>& f) {
    apply_product_rule(f, gradients[I]);
    gradients[I] = vector_sum(gradients[I], f.gradient * value);
    value *= f.value;
  }

  /// Multiplies by a function of the distance between electrons I and J. `f` has the gradient by I.
  template <int I, int J>
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Jet<Real>& f) {
    apply_product_rule(f, difference(gradients[I], gradients[J]));
    gradients[I] = vector_sum(gradients[I], f.gradient * value);
    gradients[J] = difference(gradients[J], f.gradient * value);
    value *= f.value;
  }

  /// Adds this function to `sum`, which keeps only the gradient by the first electron.
  KOKKOS_FORCEINLINE_FUNCTION void add_to(Jet<Real>& sum) const {
    sum.add({value, gradients[0], laplacian}, 1.0);
  }

  /// Adds this function times `f`, a function of the last electron, to `sum`.
  KOKKOS_FORCEINLINE_FUNCTION void add_to(Jet<Real>& sum, const Jet<Real>& f) const {
    sum.add({value, gradients[0], laplacian}, f.value);
    const Array<Real, 3> twice = gradients[K - 1] * 2.0;
    sum.laplacian = sum.laplacian + value * f.laplacian + twice[0] * f.gradient[0] +
                    twice[1] * f.gradient[1] + twice[2] * f.gradient[2];
  }

 private:
  /// The shared part of a multiplication by `f`. `along` is the gradient that pairs with f's.
  KOKKOS_FORCEINLINE_FUNCTION void apply_product_rule(const Jet<Real>& f,
                                                      const Array<Real, 3>& along) {
    laplacian = laplacian * f.value + value * f.laplacian + 2.0 * plain_dot(along, f.gradient);
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < K; ++i) gradients[i] = gradients[i] * f.value;
  }
};

/// A team's scratch memory, and the functions that compute partial sums from its tables.
template <class Real>
struct PartialSums {
  static constexpr int max_size = PartialSumGroup::max_size;

  const Particles& particles;
  const ScratchLayout& layout;
  ContiguousRow<Real> scratch;

  KOKKOS_FORCEINLINE_FUNCTION void set(int row, int e, const Jet<Real>& jet) const {
    scratch.from(row * layout.pitch()).set(e, jet);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> get(int row, int e) const {
    return scratch.from(row * layout.pitch()).jet(e);
  }

  /// Computes a direct sum at electron `e`.
  KOKKOS_FORCEINLINE_FUNCTION void sum(const DirectSum direct, int e) const {
    const int spin = 1 - particles.spin_of(e);
    Jet<Real> sum;
    for (int other = particles.first_of(spin); other < particles.end_of(spin); ++other) {
      const Jet<Real> f = projector(direct.level, other, other) * factor(direct.factor, other);
      const Jet<Real> g =
          direct.pair_power > 0 ? pair_factor(direct.pair_power, other, e) : Jet<Real>::one();
      sum.add({g.value, g.gradient * -1.0, g.laplacian}, f.value);
      sum.laplacian += g.value * f.laplacian + 2.0 * plain_dot(g.gradient, f.gradient);
    }
    set(direct.row, e, sum);
  }

  /// Computes a group's partial sums at e₁ = `e`. Its direct sums must be ready.
  KOKKOS_FORCEINLINE_FUNCTION void sum(const PartialSumGroup group, int e) const {
    if (group.slots == 1) return set(group.first_row, e, projector(group.levels[0], e, e));
    if (group.slots == 3) return sum_triples(group, e);
    dispatch_size<Real, max_size>(group.size, [&](auto size) { sum_pairs(group, size, e); });
  }

 private:
  using Sums = Array<Jet<Real>, max_size>;

  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> projector(int level, int e, int other) const {
    return get(level * layout.n + e, other);
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> factor(int which, int e) const {
    return get(layout.factors + which, e);
  }
  /// A power of g(r) between two electrons, with the gradient by `e` and the Laplacian over both.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> pair_factor(int power, int e, int other) const {
    return get(layout.pair_factors + (power - 1) * layout.n + e, other);
  }

  /// The partial sums on two slots. Electrons of the same spin contribute the whole minor. Those of
  /// opposite spin contribute the direct sum, or to the exchanged form the minor's off-diagonal
  /// product.
  KOKKOS_FORCEINLINE_FUNCTION void sum_pairs(const PartialSumGroup& group, int size, int e) const {
    const Jet<Real> first = projector(group.levels[0], e, e);
    Sums sums{};
    add_pairs<true>(sums, group, size, e, first);
    unrolled_for<max_size>(size, [&](int k) {
      Jet<Real> total = first * get(group.direct_row + k, e);
      total.add(sums[k], 1.0);
      set(group.row(k), e, total);
    });
    if (!group.has_exchanged) return;
    add_pairs<false>(sums, group, size, e, first);
    unrolled_for<max_size>(size, [&](int k) { set(group.exchanged_row(k), e, -sums[k]); });
  }

  /// Adds the pairs of `e` with each other electron of the same spin, or of the opposite spin.
  /// `first` is the first element of the minor's diagonal.
  template <bool SameSpin>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(Sums& sums, const PartialSumGroup& group, int size,
                                             int e, const Jet<Real>& first) const {
    const int spin = SameSpin ? particles.spin_of(e) : 1 - particles.spin_of(e);
    const int p = group.levels[0];
    const int q = group.levels[1];
    const int end = particles.end_of(spin) - (SameSpin ? 1 : 0);
    for (int k = particles.first_of(spin); k < end; ++k) {
      const int other = SameSpin && k >= e ? k + 1 : k;
      JointJet<Real, 2> joint;
      if (SameSpin) joint.add(1, {{first, projector(q, other, other)}});
      joint.add(-1, {{projector(p, e, other), projector(q, other, e)}});
      if (group.pair_powers[2] > 0)
        joint.template multiply<1, 0>(pair_factor(group.pair_powers[2], other, e));
      unrolled_for<max_size>(size, [&](int j) {
        if (j == 0 && group.last_factors[0] == 0) return joint.add_to(sums[0]);
        joint.add_to(sums[j], factor(group.last_factors[j], other));
      });
    }
  }

  /// The partial sums on three slots.
  KOKKOS_FORCEINLINE_FUNCTION void sum_triples(const PartialSumGroup& group, int e) const {
    Sums sums{};
    for (int second = 0; second < layout.n; ++second) {
      for (int third = 0; third < layout.n; ++third) {
        if (second == e || third == e || third == second) continue;
        const JointJet<Real, 3> joint = triple_term(group, {e, second, third});
        unrolled_for<max_size>(group.size, [&](int j) {
          joint.add_to(sums[j], factor(group.last_factors[j], third));
        });
      }
    }
    unrolled_for<max_size>(group.size, [&](int k) { set(group.row(k), e, sums[k]); });
  }

  /// The 3 × 3 minor of the electrons `e`, times every factor but those of the first and last
  /// slots.
  KOKKOS_FORCEINLINE_FUNCTION JointJet<Real, 3> triple_term(const PartialSumGroup& group,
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
    if (group.pair_powers[2] > 0)
      joint.template multiply<0, 1>(pair_factor(group.pair_powers[2], e[0], e[1]));
    if (group.pair_powers[1] > 0)
      joint.template multiply<0, 2>(pair_factor(group.pair_powers[1], e[0], e[2]));
    if (group.pair_powers[0] > 0)
      joint.template multiply<1, 2>(pair_factor(group.pair_powers[0], e[1], e[2]));
    if (group.middle_factor > 0) joint.template multiply<1>(factor(group.middle_factor, e[1]));
    return joint;
  }
};

}  // namespace ergodyn::detail::fclse

// The kernels that evaluate a model's terms: the densities, the forces, and the energy and stress.
// They are jobs in the sense of neighbours/traverse.hpp.
//
// Each pair is computed twice, once for each atom, so that no atomic addition is needed. An atom's
// sums therefore hold twice its share of the energy, the stress and the virial.
#pragma once

#include <ergodyn/engines/pair_forces/detail/atom_update.hpp>
#include <ergodyn/engines/pair_forces/detail/term_list.hpp>
#include <ergodyn/primitives/detail/neighbours/verlet_lists.hpp>

namespace ergodyn::detail::pair_forces {

/// The two axes of each component of a symmetric tensor, in LAMMPS's order: xx, yy, zz, xy, xz, yz.
KOKKOS_FORCEINLINE_FUNCTION constexpr int first_axis(int component) {
  return component < 3 ? component : component / 5;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int second_axis(int component) {
  return component < 3 ? component : math::min(component - 2, 2);
}

/// An atom's force and virial. The local terms add to it, or to StressSums, with the same calls.
struct ForceSums {
  Vector3 force;
  double virial;

  KOKKOS_FORCEINLINE_FUNCTION void add_pair(const Vector3& d, const PairTerm<double>& term,
                                            double /*jump*/) {
    force = plus_times(force, term.force, d);
    virial = math::fma(term.force, squared(d), virial);
  }
  KOKKOS_FORCEINLINE_FUNCTION void add_unshared(const FieldTerm& term) {
    force = force + term.force;
  }
  KOKKOS_FORCEINLINE_FUNCTION void add_traceless_stress(const Vector3& /*arm*/,
                                                        const Vector3& /*on_end*/) {}
};

/// An atom's row of AtomStorage::per_atom: six components of the stress, the energy and its jumps.
struct StressSums {
  static constexpr int energy = 6;
  static constexpr int jumps = 7;
  Array<double, per_atom_columns> sums;

  KOKKOS_FORCEINLINE_FUNCTION void add_stress(const Vector3& d, const Vector3& force) {
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 6; ++k)
      sums[k] = math::fma(force[first_axis(k)], d[second_axis(k)], sums[k]);
  }

  /// Adds a pair that the other atom adds too. `d` points from that atom to this one.
  KOKKOS_FORCEINLINE_FUNCTION void add_pair(const Vector3& d, const PairTerm<double>& term,
                                            double jump) {
    add_stress(d, times(term.force, d));
    sums[energy] += term.energy;
    sums[jumps] += jump;
  }
  /// Adds an energy that no other atom adds.
  KOKKOS_FORCEINLINE_FUNCTION void add_unshared(const FieldTerm& term) {
    sums[energy] += 2 * term.energy;
  }
  /// Adds the stress of one arm of an angle. The arms together add nothing to the virial.
  KOKKOS_FORCEINLINE_FUNCTION void add_traceless_stress(const Vector3& arm, const Vector3& on_end) {
    add_stress(arm, times(2.0, on_end));
  }
};

// The next three functors add one pair's terms to an atom's `count` sums.

/// The sums are the densities of the terms' staged columns.
template <class Real, class Terms, bool General>
struct AddDensities {
  static constexpr int count = Terms::staged_columns;
  const Terms& terms;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Array<Real, count>& sum,
                                              const neighbours::Pair<Real>& pair) const {
    terms.template add_density<General>(sum, pair);
  }
};

/// The sums are those of ForceSums.
template <class Real, class Terms, bool General>
struct AddForce {
  static constexpr int count = 4;
  const Terms& terms;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(
      Array<Real, count>& sum, const neighbours::Pair<Real, Terms::staged_columns>& pair) const {
    const Real force = terms.template pair<General>(pair).force;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) sum[axis] = math::fma(force, pair.d[axis], sum[axis]);
    sum[3] = math::fma(force, pair.r2, sum[3]);
  }
};

/// The sums are those of StressSums.
template <class Terms, bool General>
struct AddStress {
  static constexpr int count = per_atom_columns;
  const Terms& terms;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(
      Array<double, count>& sum,
      const neighbours::Pair<double, Terms::staged_columns>& pair) const {
    StressSums so_far{sum};
    so_far.add_pair(pair.d, terms.template pair<General>(pair), terms.jump(pair));
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < count; ++k) sum[k] = so_far.sums[k];
  }
};

/// Adds the bonds, angles and fields, and the pairs that have a fractional weight. The lists leave
/// those pairs out.
template <bool General, class Terms, class Sums, class Atom>
KOKKOS_FORCEINLINE_FUNCTION void add_local_terms(const Terms& terms, Sums& sums, const Atom& atom) {
  terms.add_local(sums, atom);
  if constexpr (Terms::has_bonds) {
    constexpr int columns = Terms::staged_columns;
    const TermArrays& arrays = atom.arrays;
    for (int k = 0; arrays.has_weights && k < arrays.special.width; ++k) {
      const neighbours::SlotSource partner = arrays.special(atom.index, k);
      if (partner.particle() < 0) break;
      const double weight = arrays.special_weights[partner.type()];
      if (weight == 0) continue;
      const Vector3 d = atom.separation(partner);
      const neighbours::Pair<double, columns> pair{
          d,
          squared(d),
          atom.atoms.types[atom.index],
          atom.atoms.types[partner.particle()],
          values_of<double, columns>(arrays.values, atom.index),
          values_of<double, columns>(arrays.values, partner.particle())};
      const PairTerm<double> term = terms.template pair<General>(pair);
      sums.add_pair(d, {weight * term.energy, weight * term.force}, weight * terms.jump(pair));
    }
  }
}

/// Writes atom i's row of `per_atom` from its complete sums: its contribution to the pressure
/// tensor times the volume, to the potential energy, and to the jumps at the cutoff.
KOKKOS_FORCEINLINE_FUNCTION void store_stress(const StressSums& own, const AtomArrays& atoms,
                                              Index i, const Rows<double>& per_atom) {
  const Vector3 v = atoms.velocities[i];
  const Vector3 p = times(math::reciprocal(atoms.inverse_masses[atoms.types[i]]), v);
  ERGODYN_UNROLL_INNER
  for (int k = 0; k < 6; ++k)
    per_atom(i, k) = math::fma(p[first_axis(k)], v[second_axis(k)], own.sums[k] / 2);
  per_atom(i, StressSums::energy) = own.sums[StressSums::energy] / 2;
  per_atom(i, StressSums::jumps) = own.sums[StressSums::jumps] / 2;
}

/// The base of the three kernels below: the terms, the neighbour lists and the per-atom arrays.
template <class RealType, class Terms, bool General>
struct TermJob {
  using Real = RealType;
  using Atom = LocalAtom<neighbours::Tile<Real>>;
  static constexpr bool needs_types = Terms::template needs_types<General>;
  static constexpr int columns = Terms::staged_columns;

  Terms terms;
  neighbours::SlotLists lists;
  const int* order;  ///< from sorted index to row; null if the atoms are stored sorted
  TermArrays arrays;

  KOKKOS_FORCEINLINE_FUNCTION neighbours::Values<Real, columns> values(Index row) const {
    return values_of<Real, columns>(arrays.values, row);
  }

  KOKKOS_FORCEINLINE_FUNCTION Atom atom_at(const neighbours::Tile<Real>& tile,
                                           const AtomArrays& atoms, Index index) const {
    return {tile, atoms, arrays, order != nullptr ? order[index] : index};
  }

  template <class Add, class Staged>
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, Add::count> sum_pairs(const neighbours::Tile<Real>& tile,
                                                                const Staged& staged,
                                                                Index index) const {
    return neighbours::sum_pairs<Add::count, needs_types, Terms::has_bonds>(lists, tile, staged,
                                                                            index, Add{terms});
  }
};

/// The first pass of the density-dependent terms: sums the densities at an atom, and embeds it.
template <class Real, class Terms, bool General>
struct SumDensities : TermJob<Real, Terms, General> {
  AtomArrays atoms;
  Rows<double> per_atom;  ///< receives the embedding energy, unless it is null

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<Real>& tile,
                                              const Staged& staged, Index index) const {
    const auto densities =
        this->template sum_pairs<AddDensities<Real, Terms, General>>(tile, staged, index);
    const auto atom = this->atom_at(tile, atoms, index);
    const double energy = this->terms.embed(densities, atom);
    if (per_atom.data != nullptr) per_atom(atom.index, StressSums::energy) = energy;
  }
};

/// The main kernel: sums the force and virial of an atom, and applies the pass to it at once. The
/// force is stored only if the pass has no drift, which would make it stale.
template <class Real, class Terms, bool General, class Generator>
struct ForceAndUpdate : TermJob<Real, Terms, General> {
  static constexpr int value_count = Terms::staged_columns;
  AtomUpdate update;

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<Real>& tile,
                                              const Staged& staged, Index index) const {
    const auto pairs =
        this->template sum_pairs<AddForce<Real, Terms, General>>(tile, staged, index);
    const auto atom = this->atom_at(tile, update.atoms, index);
    ForceSums sums{{pairs[0], pairs[1], pairs[2]}, pairs[3]};
    add_local_terms<General>(this->terms, sums, atom);
    if (update.pass.drift == 0) {
      update.atoms.forces.set(atom.index, sums.force);
      update.atoms.forces(atom.index, virial_field) = sums.virial;
    }
    update.apply<Generator>(atom.index, sums.force);
  }
};

/// Fills `per_atom`, in double under any Precision.
template <class Terms>
struct StressAndEnergy : TermJob<double, Terms, true> {
  static constexpr int value_count = Terms::staged_columns;
  AtomArrays atoms;
  Rows<double> per_atom;

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<double>& tile,
                                              const Staged& staged, Index index) const {
    StressSums own{this->template sum_pairs<AddStress<Terms, true>>(tile, staged, index)};
    const auto atom = this->atom_at(tile, atoms, index);
    add_local_terms<true>(this->terms, own, atom);
    if constexpr (Terms::has_density)
      own.add_unshared({per_atom(atom.index, StressSums::energy), {}});
    store_stress(own, atoms, atom.index, per_atom);
  }
};

}  // namespace ergodyn::detail::pair_forces

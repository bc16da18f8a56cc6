// The two things that are done with an atom's pairs: its force, and its energy and stress.
#pragma once

#include <ergodyn/engines/pair_forces/detail/law.hpp>
#include <ergodyn/engines/pair_forces/detail/moves.hpp>

namespace ergodyn::detail::pair_forces {

/// Each atom sums its own force, so every pair is worked out twice, and nothing is added
/// atomically.
template <class RealType, class Law, class Generator>
struct ForceAndMove {
  using Real = RealType;
  static constexpr bool typed = Law::typed;

  Law law;
  neighbours::Lists lists;
  const int* order;  ///< null if the atoms are sorted
  Moves moves;

  template <class Spots>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<Real>& tile,
                                              const Spots& spots, Index place) const {
    const auto sums = neighbours::sum_pairs<4, typed>(
        lists, tile, spots, place, [&](Array<Real, 4>& sum, const neighbours::Pair<Real>& pair) {
          const Real force = law(pair).force;
          ERGODYN_UNROLL_INNER
          for (int axis = 0; axis < 3; ++axis)
            sum[axis] = math::fma(force, pair.d[axis], sum[axis]);
          sum[3] = math::fma(force, pair.r2, sum[3]);
        });
    const Index i = order != nullptr ? order[place] : place;
    const Vector3 force{sums[0], sums[1], sums[2]};
    if (moves.pass.drift == 0) {
      moves.atoms.forces.set(i, force);
      moves.atoms.forces(i, virial_field) = sums[3];
    }
    moves.apply<Generator>(i, force);
  }
};

/// The axes of a symmetric tensor's parts, in LAMMPS's order: xx, yy, zz, xy, xz, yz.
KOKKOS_FORCEINLINE_FUNCTION constexpr int first_axis(int part) {
  return part < 3 ? part : part / 5;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int second_axis(int part) {
  return part < 3 ? part : math::min(part - 2, 2);
}

/// An atom's share of the pressure tensor times the volume, of the potential energy, and of the
/// jumps at the cutoff. It is in double under any precision.
template <class Law>
struct StressAndEnergy {
  using Real = double;
  static constexpr bool typed = Law::typed;

  Law law;
  neighbours::Lists lists;
  const int* order;
  Arrays atoms;
  Rows<double> shares;

  template <class Spots>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<double>& tile,
                                              const Spots& spots, Index place) const {
    const auto sums = neighbours::sum_pairs<8, typed>(
        lists, tile, spots, place,
        [&](Array<double, 8>& sum, const neighbours::Pair<double>& pair) {
          const PairTerm<double> term = law(pair);
          const Vector3 force = times(term.force, pair.d);
          ERGODYN_UNROLL_INNER
          for (int part = 0; part < 6; ++part)
            sum[part] = math::fma(force[first_axis(part)], pair.d[second_axis(part)], sum[part]);
          sum[6] += term.energy;
          sum[7] += law.jump(pair);
        });
    const Index i = order != nullptr ? order[place] : place;
    const Vector3 v = atoms.velocities[i];
    const Vector3 p = times(1 / atoms.inverse_masses[atoms.types[i]], v);
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < 6; ++part)
      shares(i, part) = math::fma(p[first_axis(part)], v[second_axis(part)], sums[part] / 2);
    shares(i, 6) = sums[6] / 2;
    shares(i, 7) = sums[7] / 2;
  }
};

}  // namespace ergodyn::detail::pair_forces

// Sums over the atoms, under any Reducer.
#pragma once

#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::pair_forces {

namespace total {
enum : int {
  virial,
  twice_kinetic,
  momentum,
  heat = momentum + 3,
  stress,
  potential = stress + 6,
  jumps,
  displacement,
  squared_displacement = displacement + 3,
  end
};
}  // namespace total

/// One atom's term of each total.
struct Terms {
  Arrays atoms;         ///< with the displacements in `spare`
  Rows<double> shares;  ///< of the stress, the potential energy and its jumps

  KOKKOS_FORCEINLINE_FUNCTION double operator()(int which, Index i) const {
    if (which == total::virial) return atoms.forces(i, virial_field) / 2;
    if (which == total::twice_kinetic)
      return squared(atoms.velocities[i]) / atoms.inverse_masses[atoms.types[i]];
    if (which < total::heat)
      return atoms.velocities(i, which - total::momentum) / atoms.inverse_masses[atoms.types[i]];
    if (which == total::heat) return atoms.velocities(i, heat_field);
    if (which <= total::jumps) return shares(i, which - total::stress);
    return which < total::squared_displacement ? atoms.spare(i, which - total::displacement)
                                               : squared(atoms.spare[i]);
  }
};

template <class Rule>
struct TermsAsLeaves {
  Terms terms;
  int first;
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index segment, Index i) const {
    return Summation<Rule, double>::of(terms(first + static_cast<int>(segment), i));
  }
};

template <class Rule>
struct StoreTotals {
  const typename Summation<Rule, double>::Sum* sums;
  double* totals;
  KOKKOS_FUNCTION void operator()(Index k) const {
    totals[k] = Summation<Rule, double>::value(sums[k]);
  }
};

/// Leaves the `wanted` of the totals in their places, on the device.
template <class Space, class Rule, bool AnyOrder>
void sum_terms(const Space& space, Index count, const Terms& terms, Range wanted, double* totals,
               Workspace<Space>& workspace) {
  using Sum = typename Summation<Rule, double>::Sum;
  const char* const label = "ergodyn::pair_forces::sum";
  const Sum* sums =
      sum_segments(space, label, Segments<Sum>{wanted.count, count, AnyOrder, nullptr},
                   TermsAsLeaves<Rule>{terms, static_cast<int>(wanted.begin)}, workspace);
  for_each(space, label, wanted.count, StoreTotals<Rule>{sums, totals + wanted.begin});
}

/// Finds each atom's displacement from its origin, less the stretching of the box; or with `reset`,
/// moves the origin to the atom.
struct Displace {
  Arrays atoms;
  Rows<int> images;
  Rows<double> origins;
  PeriodicBox box;
  bool reset;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index number = atoms.numbers[i];
    const Vector3 now = box.fractional(atoms.positions[i]) + converted<double>(images[number]);
    if (reset) origins.set(number, now);
    atoms.spare.set(i, box.span(difference(now, origins[number])));
  }
};

}  // namespace ergodyn::detail::pair_forces

// Sums over all atoms (virial, kinetic energy, stress and so on) under any Reducer policy. The
// totals have fixed positions in one device array, and a single segmented reduction computes any
// consecutive range of them.
#pragma once

#include <ergodyn/engines/pair_forces/detail/ranks/sorted_order.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::pair_forces {

/// The position of each total in the array. Vectors take three positions, and the stress six.
namespace total {
enum : int {
  power,          ///< F·v; this and the next two serve the minimiser
  squared_force,  ///< F²/m
  unrelaxed,      ///< the atoms whose force exceeds the tolerance
  twice_kinetic_along,
  virial = twice_kinetic_along + 3,
  twice_kinetic,
  momentum,
  heat = momentum + 3,
  stress,
  potential = stress + 6,
  jumps,  ///< of the potential at a plain cutoff
  displacement,
  squared_displacement = displacement + 3,
  end
};
}  // namespace total

using Totals = Array<double, total::end>;

/// Gives atom i's term of the total `which`.
struct AtomTerms {
  AtomArrays atoms;       ///< with the displacements in `scratch`, if those are summed
  Rows<double> per_atom;  ///< the output of StressAndEnergy; read only if it is summed
  double force_tolerance = 0;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(int which, Index i) const {
    if (which < total::virial) return uncommon(which, i);
    if (which == total::virial) return atoms.forces(i, virial_field) / 2;
    if (which == total::twice_kinetic)
      return math::quotient(squared(atoms.velocities[i]), atoms.inverse_masses[atoms.types[i]]);
    if (which < total::heat)
      return math::quotient(atoms.velocities(i, which - total::momentum),
                            atoms.inverse_masses[atoms.types[i]]);
    if (which == total::heat) return atoms.velocities(i, heat_field);
    if (which <= total::jumps) return per_atom(i, which - total::stress);
    return which < total::squared_displacement ? atoms.scratch(i, which - total::displacement)
                                               : squared(atoms.scratch[i]);
  }

  KOKKOS_FUNCTION double uncommon(int which, Index i) const {
    const double inverse_mass = atoms.inverse_masses[atoms.types[i]];
    if (which >= total::twice_kinetic_along) {
      const double v = atoms.velocities(i, which - total::twice_kinetic_along);
      return math::quotient(v * v, inverse_mass);
    }
    const Vector3 force = atoms.forces[i];
    if (which == total::power) return dot(force, atoms.velocities[i]);
    if (which == total::squared_force) return squared(force) * inverse_mass;
    return squared(force) <= force_tolerance * force_tolerance ? 0 : 1;
  }
};

/// Presents the terms to sum_segments: segment k is the total `first + k`.
template <class Rule>
struct TermsAsSums {
  AtomTerms terms;
  int first;
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index segment, Index i) const {
    return Summation<Rule, double>::of(terms(first + static_cast<int>(segment), i));
  }
};

/// Converts the Reducer's partial sums to doubles.
template <class Rule>
struct StoreTotals {
  const typename Summation<Rule, double>::Sum* sums;
  double* totals;
  KOKKOS_FUNCTION void operator()(Index k) const {
    totals[k] = Summation<Rule, double>::value(sums[k]);
  }
};

/// Writes the `wanted` terms of some atoms into a message.
struct PackTerms {
  AtomTerms terms;
  RowList rows;
  Range wanted;
  double* message;

  KOKKOS_FUNCTION void operator()(Index k) const {
    for (int which = 0; which < wanted.count; ++which)
      message[k * wanted.count + which] = terms(static_cast<int>(wanted.begin) + which, rows[k]);
  }
};

/// The arguments of `compute_totals`.
template <class Space>
struct TotalsRequest {
  const Space& space;
  Index count;  ///< of this rank's atoms
  AtomTerms terms;
  Range wanted;
  double* totals;  ///< the whole array, on the device
  Workspace<Space>& workspace;
  const Communicator& ranks;
  /// Gives the order of all ranks' atoms. It is called only if there are several.
  std::function<SortedOrder<Space>&()> order;
};

/// Computes the `wanted` range of the totals, and leaves the others unchanged. On one rank it does
/// not wait. On several, it is collective, and gives the bits of one rank unless `AnyOrder`.
template <class Space, class Rule, bool AnyOrder>
void compute_totals(const TotalsRequest<Space>& request) {
  using Sum = typename Summation<Rule, double>::Sum;
  const char* const label = "ergodyn::pair_forces::sum";
  const Space& space = request.space;
  const Range wanted = request.wanted;
  double* const totals = request.totals + wanted.begin;
  if (request.ranks.size() > 1 && !AnyOrder) {
    SortedOrder<Space>& order = request.order();
    const auto [message] =
        request.workspace.template arrays<double>(space, order.capacity() * wanted.count);
    for_each(space, label, request.count, PackTerms{request.terms, order.rows(), wanted, message});
    return copy_from_host(space, totals, order.template sums<Rule>(message, wanted.count).data(),
                          wanted.count);
  }
  const Sum* sums = sum_segments(
      space, label, Segments<Sum>{wanted.count, request.count, AnyOrder, nullptr},
      TermsAsSums<Rule>{request.terms, static_cast<int>(wanted.begin)}, request.workspace);
  for_each(space, label, wanted.count, StoreTotals<Rule>{sums, totals});
  if (request.ranks.size() == 1) return;
  std::vector<double> all = fetch(space, totals, wanted.count);
  request.ranks.sum(all);
  copy_from_host(space, totals, all.data(), wanted.count);
}

}  // namespace ergodyn::detail::pair_forces

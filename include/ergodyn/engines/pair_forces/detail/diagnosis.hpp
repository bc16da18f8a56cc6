// Detects overlapping atoms, and words the messages of a run that has failed. Each message names
// the atoms at fault, and the likely causes.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

namespace ergodyn::detail::pair_forces {

/// The index of the first vector that is not finite, or else of the largest in the 1-norm.
inline Index index_of_largest(const std::vector<Vector3>& all) {
  const auto size = [](const Vector3& v) {
    const double sum = std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]);
    return std::isnan(sum) ? HUGE_VAL : sum;
  };
  const auto smaller = [&](const Vector3& a, const Vector3& b) { return size(a) < size(b); };
  return std::max_element(all.begin(), all.end(), smaller) - all.begin();
}

/// A phrase that names the atom nearest to atom i, and its distance, and the length of the
/// atom's longest bond. An overlap or an overstretched bond is the usual cause of a blow-up.
inline std::string describe_nearest_atom(const Atoms& atoms, Index i) {
  const auto distance = [&](Index a, Index b) {
    const Vector3 d = difference(atoms.positions[to_size(a)], atoms.positions[to_size(b)]);
    return std::sqrt(squared(difference(d, atoms.box.span(atoms.box.nearest_image(d)))));
  };
  Index nearest = i;
  double gap = HUGE_VAL;
  for (Index j = 0; j < atoms.size(); ++j) {
    if (j != i && distance(i, j) < gap) std::tie(nearest, gap) = std::pair(j, distance(i, j));
  }
  if (nearest == i) return "it has no neighbour";
  double longest = 0;
  for (const auto& [ends, type] : atoms.bonds.groups) {
    if (ends[0] == i || ends[1] == i) longest = std::max(longest, distance(ends[0], ends[1]));
  }
  return concat("atom ", atoms.id(nearest), " is ", rounded(gap, 3), " from it",
                longest > 0 ? concat(" (its longest bond is ", rounded(longest, 3), ')') : "");
}

/// The start of a sentence on what may have made a force enormous.
inline std::string suspected_causes(const TermFacts& terms) {
  return concat("Atoms overlap", terms.has_bonds ? ", or a bond is overstretched" : "",
                terms.has_field ? ", or an atom is behind a wall" : "");
}

/// The message for the atom with the given number, which has blown up in the state `now`.
template <class Space>
std::string describe_blow_up(const Stepper<Space>& stepper, const Atoms& now, int number) {
  constexpr double max_strain_per_step = 0.01;
  const double strain =
      std::sqrt(squared(stepper.bath().strain_rate) / 3) * stepper.setup.parameters.dt;
  return concat("at step ", stepper.cursor().last_drift_step, " atom ", now.id(number),
                " blows up: its speed is ", rounded(std::sqrt(squared(now.velocity(number))), 3),
                ", and ", describe_nearest_atom(now, number), ". ",
                suspected_causes(*stepper.setup.force_field), ", or dt is too long",
                strain < max_strain_per_step
                    ? ""
                    : "; but the volume is changing fast too, so the system may be unstable at "
                      "this pressure, or barostat-time is too short");
}

/// Evaluates the forces of positions that have been set from outside, and returns whether they are
/// enormous or not finite. The limit is generous, since a large energy is still a valid result.
/// Lennard-Jones atoms reach it only when they are nearer than 0.005 σ.
template <class Space>
bool has_overlap(Stepper<Space>& stepper) {
  const Setup<Space>& setup = stepper.setup;
  const double max_virial = 1e25 * setup.units.kinetic * setup.contents.masses[0] *
                            std::pow(setup.cutoff / setup.parameters.dt, 2);
  return !(std::abs(stepper.refresh_bath()) < max_virial) ||
         !std::isfinite(stepper.totals({total::squared_force, 1})[total::squared_force]);
}

/// The message for a state `now` that has an overlap, and the given forces.
inline std::string describe_overlap(const TermFacts& terms, const Atoms& now,
                                    const std::vector<Vector3>& forces) {
  const Index i = index_of_largest(forces);
  return concat("at step ", now.step, ' ', lower_case(suspected_causes(terms)),
                ": the force on atom ", now.id(i), " is enormous or not finite, and ",
                describe_nearest_atom(now, i));
}

/// The message for a minimisation that has ended in the state `now`, with a force that is not
/// finite.
inline std::string describe_failed_minimisation(const TermFacts& terms, const Atoms& now,
                                                const std::vector<Vector3>& forces) {
  const Index i = index_of_largest(forces);
  return concat("in the minimisation the force on atom ", now.id(i), " is not finite, and ",
                describe_nearest_atom(now, i), ". ", suspected_causes(terms));
}

/// A sentence that names the fastest atom.
inline std::string describe_fastest_atom(const Atoms& now) {
  const Index fastest = index_of_largest(now.velocities);
  return concat("The fastest is atom ", now.id(fastest), ", and ",
                describe_nearest_atom(now, fastest));
}

}  // namespace ergodyn::detail::pair_forces

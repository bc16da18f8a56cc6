// The device terms that need no neighbour list: bonds, angles and external fields. term_list.hpp
// explains their hooks.
//
// Each atom computes all bonds and angles that it is part of, and keeps only its own force, so that
// nothing is added atomically. They are in double under any Precision.
#pragma once

#include <ergodyn/engines/pair_forces/detail/term_list.hpp>

namespace ergodyn::detail::pair_forces {

/// Checks the potentials of the bonds or the angles, and returns a device table with one for each
/// of their types, or null if the atoms have none.
template <class Space, class Potential, int Size>
const Potential* bonded_table(const Preparation<Space>& context, std::vector<Potential> by_type,
                              const Topology<Size>* topology) {
  const char* const kind = Size == 2 ? "bond" : "angle";
  if (topology == nullptr || topology->groups.empty()) return nullptr;
  for (std::size_t type = 0; type < by_type.size(); ++type)
    context.record(by_type[type], by_type.size() > 1 ? concat('_', type + 1) : "");
  const int types = topology->type_count();
  if (by_type.size() == 1) by_type = std::vector<Potential>(to_size(types), by_type[0]);
  require(std::ssize(by_type) >= types, "the atoms have ", types, " types of ", kind,
          ", and the term ", by_type.size());
  return context.to_device(std::move(by_type));
}

template <class Potential>
struct BondTerm : NoTerm {
  static constexpr bool has_local = true;
  static constexpr bool has_bonds = true;
  const Potential* by_type;

  template <class Space>
  BondTerm(const Preparation<Space>& context, const Bonds<Potential>& bonds)
      : by_type(bonded_table(context, bonds.by_type,
                             context.atoms != nullptr ? &context.atoms->bonds : nullptr)) {
    if (by_type == nullptr) return;
    context.facts.has_bonds = true;
    if constexpr (requires { bonds.by_type[0].special_bonds(); })
      context.facts.special_bonds = bonds.by_type[0].special_bonds();
  }

  template <int First, class Sums, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION void add_local(Sums& sums, const Atom& atom) const {
    const neighbours::Partners& bonds = atom.arrays.bonds;
    for (int k = 0; k < bonds.width; ++k) {
      const neighbours::SlotSource partner = bonds(atom.index, k);
      if (partner.particle() < 0) break;
      const Vector3 d = atom.separation(partner);
      sums.add_pair(d, by_type[partner.type()](squared(d)), 0);
    }
  }
};

template <class Potential>
struct AngleTerm : NoTerm {
  static constexpr bool has_local = true;
  const Potential* by_type;

  template <class Space>
  AngleTerm(const Preparation<Space>& context, const Angles<Potential>& angles)
      : by_type(bonded_table(context, angles.by_type,
                             context.atoms != nullptr ? &context.atoms->angles : nullptr)) {
    if (by_type != nullptr) context.facts.has_angles = true;
  }

  /// The vertex takes the whole energy and stress of an angle.
  template <int First, class Sums, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION void add_local(Sums& sums, const Atom& atom) const {
    const neighbours::Partners& angles = atom.arrays.angles;
    for (int k = 0; k < angles.width; k += 2) {
      const neighbours::SlotSource first = angles(atom.index, k);
      if (first.particle() < 0) break;
      const neighbours::SlotSource second = angles(atom.index, k + 1);
      const bool is_end = second.type() == TermArrays::far_end;
      // The arms point from the vertex to the ends. If this atom is an end, its arm is `a`.
      const Vector3 a = times(is_end ? 1.0 : -1.0, atom.separation(first));
      const Vector3 b = difference(is_end ? a : Vector3{}, atom.separation(second));
      const double inverse_a = math::reciprocal_root(squared(a));
      const double inverse_b = math::reciprocal_root(squared(b));
      const double cosine = math::min(math::max(dot(a, b) * inverse_a * inverse_b, -1.0), 1.0);
      const EnergyAndSlope term = by_type[first.type()](cosine);
      const auto force_on = [&](const Vector3& arm, double inverse, const Vector3& other_arm) {
        return plus_times(times(term.slope * cosine * inverse * inverse, arm),
                          -term.slope * inverse_a * inverse_b, other_arm);
      };
      const Vector3 on_a = force_on(a, inverse_a, b);
      const Vector3 on_b = force_on(b, inverse_b, a);
      sums.add_unshared(is_end ? FieldTerm{0, on_a}
                               : FieldTerm{term.energy, times(-1.0, on_a + on_b)});
      if (is_end) continue;
      sums.add_traceless_stress(a, on_a);
      sums.add_traceless_stress(b, on_b);
    }
  }
};

/// The number of properties that a field reads.
template <class Field>
inline constexpr int property_count = 0;
template <class Field>
requires(Field::reads.size() >
         0) inline constexpr int property_count<Field> = static_cast<int>(Field::reads.size());

template <class Field>
struct ExternalTerm : NoTerm {
  static constexpr bool has_local = true;
  static constexpr int other_columns = property_count<Field>;
  Field field;

  template <class Space>
  ExternalTerm(const Preparation<Space>& context, const Field& given) : field(given) {
    context.record(field);
    context.facts.has_field = true;
    if constexpr (other_columns > 0) {
      for (const char* name : Field::reads) {
        context.property(name);
        context.facts.other_columns.emplace_back(name);
      }
    }
  }

  template <int First, class Sums, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION void add_local(Sums& sums, const Atom& atom) const {
    const PeriodicBox box = atom.region.box();
    const Vector3 stored = atom.atoms.positions[atom.index];
    const int type = atom.atoms.types[atom.index];
    const Array<int, 3> image = atom.arrays.images[atom.atoms.table_row(atom.index)];
    const AtomState state{difference(stored, box.span(box.image_of(stored))),
                          stored + box.span(vector_cast<double>(image)), atom.arrays.masses[type],
                          type + 1};
    FieldTerm term{};
    if constexpr (other_columns > 0) {
      term = field(state, values_of<double, other_columns>(atom.arrays.values, atom.index, First));
    } else {
      term = field(state);
    }
    if (box.dimensions == 2) term.force[2] = 0;
    sums.add_unshared(term);
  }
};

}  // namespace ergodyn::detail::pair_forces

// The interface between a model's force terms and the force kernels.
//
// Each term that a user gives becomes a device term: a class that derives from NoTerm, and replaces
// those of its hooks that it needs. pair_terms.hpp and local_terms.hpp hold them. TermList calls a
// hook on every term, and the empty ones compile to nothing, so a model pays only for what it has.
//
// The hooks take two template arguments:
// - `General` chooses between two kernels. The general one handles every truncation, and the types
//   of a density term. The other leaves those out for speed, and runs unless a term needs them.
// - `First` is the term's first column in the table of per-atom values. The columns that pair terms
//   read come first. They are staged: copied into fast memory with the positions of a tile.
#pragma once

#include <ergodyn/engines/pair_forces/detail/contents.hpp>
#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/engines/pair_forces/parameters.hpp>
#include <ergodyn/engines/pair_forces/terms.hpp>
#include <ergodyn/primitives/detail/neighbours/tile.hpp>

#include <memory>

namespace ergodyn::detail::pair_forces {

/// A host-side summary of all terms, which each device term's constructor adds to.
struct TermFacts {
  bool has_types = false;    ///< whether a pair's force depends on its types
  bool has_density = false;  ///< whether a term is a DensityPotential
  bool has_bonds = false;
  bool has_angles = false;
  bool has_field = false;
  bool needs_general = false;  ///< whether the forces need the General kernel
  double longest_cutoff = 0;
  double max_energy_at_cutoff = 0;  ///< the largest |V|, before truncation
  // The tail corrections to the total energy and virial, each times the volume.
  double tail_energy = 0;
  double tail_virial = 0;
  Vector3 special_bonds{};  ///< the weights of pairs that are one, two and three bonds apart
  /// The property in each column of the per-atom values; empty for one that a kernel computes.
  std::vector<std::string> staged_columns;
  std::vector<std::string> other_columns;
  Json::Members description;                       ///< the terms, as run parameters
  std::vector<std::shared_ptr<const void>> owned;  ///< what the device terms point to

  std::vector<std::string> columns() const {
    std::vector<std::string> all = staged_columns;
    all.insert(all.end(), other_columns.begin(), other_columns.end());
    return all;
  }
};

/// The argument of a device term's constructor, which checks the term and adds to the `facts`.
template <class Space>
struct Preparation {
  static constexpr const char* label = "ergodyn::pair_forces::terms";

  const Space& space;
  PairParameters<> parameters;  ///< with the term's own cutoff and truncation
  const Contents& contents;
  const Atoms* atoms;  ///< null for a crystal
  TermFacts& facts;
  int number;  ///< of the term, from 0

  /// Checks a potential, and records its name. `suffix` tells the potentials of a term apart.
  template <class Potential>
  void record(const Potential& potential, const std::string& suffix = "") const {
    if constexpr (requires { potential.validate(); }) potential.validate();
    if constexpr (requires { unit_name(Potential::units); })
      require(Potential::units == parameters.units, "the potential ", name_of<Potential>(),
              " is in ", unit_name(Potential::units), " units, and the model in ",
              unit_name(parameters.units), " units");
    const std::string key = number == 0 ? "potential" : concat("term_", number + 1);
    const auto is_key = [&](const auto& member) { return member.first == key; };
    if (std::none_of(facts.description.begin(), facts.description.end(), is_key))
      facts.description.emplace_back(key, name_of<Potential>());
    if constexpr (requires { potential.describe(); }) {
      for (const auto& [name, value] : potential.describe()) record_value(name + suffix, value);
    }
  }

  void record_value(const std::string& name, const Json& value) const {
    facts.description.emplace_back(number == 0 ? name : concat("term_", number + 1, '_', name),
                                   value);
  }

  /// The values of a property. Throws an InputError if the atoms lack it.
  const std::vector<double>& property(const std::string& name) const {
    require(atoms != nullptr && atoms->properties.contains(name), "a term reads the property '",
            name, "', which the atoms do not have");
    return atoms->properties.at(name);
  }

  /// Throws an InputError if the atoms have more types than a term.
  void require_types(int types) const {
    require(types >= contents.types(), "the atoms have ", contents.types(),
            " types, and the potential ", types);
  }

  /// Copies objects to the device bit for bit. The originals live as long as the copies, and so do
  /// any Views in them.
  template <class T>
  T* to_device(std::vector<T> objects) const {
    // The buffer is of bytes, since a potential need have no default constructor.
    const auto bytes = allocate<char>(space, label, std::ssize(objects) * Index{sizeof(T)});
    auto* const table = reinterpret_cast<T*>(bytes.data());
    copy_from_host(space, table, objects.data(), std::ssize(objects));
    using Owned = std::pair<std::vector<T>, Buffer<char, Space>>;
    facts.owned.push_back(std::make_shared<Owned>(std::move(objects), bytes));
    return table;
  }
};

/// The per-atom arrays that the terms read, besides AtomArrays. Rows are by index.
struct TermArrays {
  static constexpr int far_end = 1;

  Rows<double> values;
  // The `type` of a partner is the type of the bond, or the number of bonds to a special neighbour,
  // each less 1.
  neighbours::Partners bonds;
  neighbours::Partners special;  ///< the neighbours whose pair forces have a weight other than 1
  /// Two entries for each angle. The first has its type. If the second is marked `far_end`, the
  /// atom is an end of the angle, and the first is the vertex.
  neighbours::Partners angles;
  Vector3 special_weights;
  bool has_weights;  ///< whether a special neighbour has a weight other than 0
  Rows<int> images;  ///< by number
  const double* masses;

  /// Points the three kinds of partner into one table, in which they follow each other.
  KOKKOS_FORCEINLINE_FUNCTION void set_partners(const neighbours::SlotSource* table, Index rows) {
    bonds = {table, rows, bonds.width};
    special = {bonds.entries + bonds.width * rows, rows, special.width};
    angles = {special.entries + special.width * rows, rows, angles.width};
  }
};

/// One atom, as the terms that need no neighbour list see it. `Region` has the functions `box` and
/// `in_image` of a Tile.
template <class Region>
struct LocalAtom {
  const Region& region;
  const AtomArrays& atoms;
  const TermArrays& arrays;
  Index index;

  /// The vector from a partner to this atom.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 separation(neighbours::SlotSource partner) const {
    return difference(atoms.positions[index],
                      region.in_image(partner, atoms.positions[partner.particle()]));
  }
};

/// Reads `Count` columns from `first` on of one atom's values.
template <class Real, int Count>
KOKKOS_FORCEINLINE_FUNCTION neighbours::Values<Real, Count> values_of(const Rows<double>& values,
                                                                      Index index, int first = 0) {
  neighbours::Values<Real, Count> all{};
  ERGODYN_UNROLL_INNER
  for (int k = 0; k < Count; ++k) all[k] = static_cast<Real>(values(index, first + k));
  return all;
}

/// The hooks of a device term, each doing nothing. They return −0, which a compiler drops from a
/// sum; adding +0 could change a sign.
struct NoTerm {
  static constexpr int staged_columns = 0;
  static constexpr int other_columns = 0;
  static constexpr bool has_density = false;
  static constexpr bool has_bonds = false;
  static constexpr bool has_local = false;  ///< whether it replaces `add_local`
  /// Whether `General` changes the term's forces.
  static constexpr bool has_variants = false;
  template <bool General>
  static constexpr bool needs_types = false;

  /// The energy and force of a pair of neighbours. Only the General kernel has the energy right.
  template <bool General, int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<typename Pair::Real> pair(const Pair& /*pair*/) const {
    return {-0.F, -0.F};
  }
  /// The pair's contribution to PairMeasurement::cutoff_energy.
  template <int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION double jump(const Pair& /*pair*/) const {
    return -0.0;
  }
  /// Adds a neighbour's density to densities[First].
  template <bool General, int First, class Densities, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION void add_density(Densities& /*densities*/,
                                               const Pair& /*pair*/) const {}
  /// Stores F′ of the atom's density, and returns F.
  template <int First, class Densities, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION double embed(const Densities& /*densities*/,
                                           const Atom& /*atom*/) const {
    return -0.0;
  }
  /// Adds what acts on a LocalAtom without the neighbour list; see force_kernels.hpp for `sums`.
  template <int First, class Sums, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION void add_local(Sums& /*sums*/, const Atom& /*atom*/) const {}
};

/// Holds term number `Number` of a TermList, which may have several terms of one type.
template <std::size_t Number, class Term>
struct NumberedTerm {
  Term term;
};

template <class Numbers, class... Terms>
struct TermList;

/// All device terms of a model. Its functions sum the hooks of the same names. Its bases make it a
/// tuple, since std::tuple cannot be used in a kernel.
template <std::size_t... N, class... Terms>
// NOLINTNEXTLINE(misc-multiple-inheritance)
struct TermList<std::index_sequence<N...>, Terms...> : NumberedTerm<N, Terms>... {
  static constexpr int staged_columns = (Terms::staged_columns + ...);
  static constexpr bool has_density = (Terms::has_density || ...);
  static constexpr bool has_bonds = (Terms::has_bonds || ...);
  static constexpr bool has_local = (Terms::has_local || ...);
  static constexpr bool has_variants = (Terms::has_variants || ...);
  template <bool General>
  static constexpr bool needs_types = (Terms::template needs_types<General> || ...);
  template <std::size_t Number>
  static constexpr int first_staged = ((N < Number ? Terms::staged_columns : 0) + ...);
  template <std::size_t Number>
  static constexpr int first_other = staged_columns +
                                     ((N < Number ? Terms::other_columns : 0) + ...);

  template <std::size_t Number, class Term>
  KOKKOS_FORCEINLINE_FUNCTION const Term& get() const {
    return static_cast<const NumberedTerm<Number, Term>&>(*this).term;
  }

  template <bool General, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<typename Pair::Real> pair(const Pair& pair) const {
    PairTerm<typename Pair::Real> sum{-0.F, -0.F};
    const auto add = [&](const PairTerm<typename Pair::Real>& one) {
      sum = {sum.energy + one.energy, sum.force + one.force};
    };
    (add(get<N, Terms>().template pair<General, first_staged<N>>(pair)), ...);
    return sum;
  }

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION double jump(const Pair& pair) const {
    return (... + get<N, Terms>().template jump<first_staged<N>>(pair));
  }

  template <bool General, class Densities, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION void add_density(Densities& densities, const Pair& pair) const {
    (get<N, Terms>().template add_density<General, first_staged<N>>(densities, pair), ...);
  }

  template <class Densities, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION double embed(const Densities& densities, const Atom& atom) const {
    return (... + get<N, Terms>().template embed<first_staged<N>>(densities, atom));
  }

  template <class Sums, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION void add_local(Sums& sums, const Atom& atom) const {
    (get<N, Terms>().template add_local<first_other<N>>(sums, atom), ...);
  }
};

}  // namespace ergodyn::detail::pair_forces

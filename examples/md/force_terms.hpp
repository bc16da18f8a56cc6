// The force terms of a run of ergodyn-md: Lennard-Jones pairs, perhaps with bonds and angles, or an
// embedded-atom potential. They come from the flags, or else from the input file.
#pragma once

#include "potentials.hpp"

namespace md_driver {

/// A bond of either style, so that one compiled kernel serves both.
struct AnyBond {
  static constexpr const char* name = "bond";
  static constexpr std::array styles{"harmonic", "fene"};

  bool is_fene;
  HarmonicBond harmonic{};
  Fene fene{};

  static std::size_t coefficient_count(const std::string& style) { return style == "fene" ? 4 : 2; }
  static AnyBond of(const std::string& style, const std::vector<double>& c) {
    return style == "fene" ? AnyBond{true, {}, {c[0], c[1], c[2], c[3]}}
                           : AnyBond{false, {c[0], c[1]}};
  }

  KOKKOS_FORCEINLINE_FUNCTION PairTerm<double> operator()(double r2) const {
    return is_fene ? fene(r2) : harmonic(r2);
  }
  double stiffness() const { return is_fene ? fene.stiffness() : harmonic.stiffness(); }
  Vector3 special_bonds() const { return is_fene ? Fene::special_bonds() : Vector3{}; }
  void validate() const { is_fene ? fene.validate() : harmonic.validate(); }
  Json::Members describe() const { return is_fene ? fene.describe() : harmonic.describe(); }
};

/// An angle of either style.
struct AnyAngle {
  static constexpr const char* name = "angle";
  static constexpr std::array styles{"harmonic", "cosine"};

  bool is_cosine;
  HarmonicAngle harmonic{};
  CosineAngle cosine{};

  static std::size_t coefficient_count(const std::string& style) {
    return style == "cosine" ? 1 : 2;
  }
  static AnyAngle of(const std::string& style, const std::vector<double>& c) {
    return style == "cosine" ? AnyAngle{true, {}, {c[0]}} : AnyAngle{false, {c[0], c[1]}};
  }

  KOKKOS_FORCEINLINE_FUNCTION EnergyAndSlope operator()(double cos_theta) const {
    return is_cosine ? cosine(cos_theta) : harmonic(cos_theta);
  }
  void validate() const { is_cosine ? cosine.validate() : harmonic.validate(); }
  Json::Members describe() const { return is_cosine ? cosine.describe() : harmonic.describe(); }
};

/// Applies the flags --KIND-style and --KIND-coeffs to the input's bonds or angles, and returns the
/// potential of each type. KIND is the name of `Any`.
template <class Any, int Size>
std::vector<Any> bonded_potentials(const Flags& flags, const Context& context,
                                   Topology<Size>& topology) {
  const std::string kind = Any::name;
  const std::string section = Size == 2 ? "Bond Coeffs" : "Angle Coeffs";
  if (topology.groups.empty()) return {};
  if (flags.given(kind + "-style")) {
    if (!topology.style.empty() && topology.style != flags.text(kind + "-style"))
      context.note(concat("--", kind, "-style replaces the file's style, ", topology.style));
    topology.style = flags.text(kind + "-style");
  }
  const std::string& style = topology.style;
  const std::string known = join(Any::styles, " or ");
  require(!style.empty(), "the file has ", kind, "s, but does not state their style; write '",
          section, " # STYLE', or give --", kind, "-style, as ", known);
  require(std::ranges::count(Any::styles, style) > 0, "the ", kind, " style is ", style,
          "; it must be ", known);
  const std::size_t count = Any::coefficient_count(style);
  if (flags.given(kind + "-coeffs"))
    topology.coefficients = flags.numbers(kind + "-coeffs", {count});
  require(std::ssize(topology.coefficients) == topology.type_count(), "there are ",
          topology.type_count(), " types of ", kind, ", and coefficients for ",
          topology.coefficients.size(), "; give a section '", section, "', or --", kind, "-coeffs");
  std::vector<Any> potentials;
  for (const std::vector<double>& numbers : topology.coefficients) {
    require(numbers.size() == count, kind, " type ", potentials.size() + 1, " has ", numbers.size(),
            " coefficients; the style ", style, " takes ", count);
    potentials.push_back(Any::of(style, numbers));
  }
  return potentials;
}

/// The items of a flag that takes a list with commas.
inline std::vector<std::string> list_of(const Flags& flags, const std::string& name) {
  std::vector<std::string> items;
  if (!flags.given(name)) return items;
  for (const std::string_view item : split(flags.text(name), ','))
    items.emplace_back(trimmed(item));
  return items;
}

/// The numbers of such a flag.
inline std::vector<double> numbers_of(const Flags& flags, const std::string& name) {
  std::vector<double> numbers;
  for (const std::string& item : list_of(flags, name)) numbers.push_back(parse_finite(name, item));
  return numbers;
}

/// Reads --potential, with an element for each atom type. `atoms` is null for a crystal.
inline EamTables eam_of(const Flags& flags, const Atoms* atoms) {
  for (const char* name : {"epsilon", "sigma", "mixture", "cutoff", "truncation"})
    require(!flags.given(name), "give --potential or --", name, ", not both");
  require(atoms == nullptr || (atoms->bonds.groups.empty() && atoms->angles.groups.empty()),
          "the input has bonds or angles, which do not go with --potential");
  std::vector<std::string> elements = list_of(flags, "elements");
  if (elements.empty() && atoms != nullptr && std::ssize(atoms->species) == atoms->type_count() &&
      std::ranges::count(atoms->species, "") == 0)
    elements = atoms->species;
  const std::string& path = flags.text("potential");
  if (elements.empty()) {
    for (const EamTables::Element& element : read_eam(path).elements)
      elements.push_back(element.name);
    require(elements.size() == 1, path, " has the elements ", join(elements, ", "),
            "; give --elements, with one for each atom type");
    if (atoms != nullptr) elements.resize(to_size(atoms->type_count()), std::string(elements[0]));
  }
  require(atoms == nullptr || std::ssize(elements) >= atoms->type_count(), "the input has ",
          atoms != nullptr ? atoms->type_count() : 0, " atom types, and --elements names ",
          elements.size());
  return read_eam(path, elements);
}

/// The terms of one run.
struct Terms {
  std::shared_ptr<const EamTables> eam{};  ///< if there is one, the other fields are not used
  Mixture<LennardJones> pairs = one_potential({}, 1);  ///< a mixture of one type serves every atom
  std::vector<AnyBond> bonds{};
  std::vector<AnyAngle> angles{};

  bool is_bonded() const { return !bonds.empty() || !angles.empty(); }

  /// Returns `use(forces)`, with the cheapest type of forces that holds these terms.
  template <class Space, class Use>
  auto visit(const Space& space, int types, const Use& use) const {
    if (eam) return use(Eam(space, *eam));
    if (is_bonded()) return use(Forces(pairs_of_all(types), Bonds(bonds), Angles(angles)));
    return pairs.types() > 1 ? use(pairs) : use(pairs(1, 1).potential);
  }

  /// The natural units for atoms of these masses.
  NaturalUnits scales_for(const std::vector<double>& masses, Units units) const {
    return eam ? natural_units(EamScales{}, masses, units)
               : natural_units(Forces(pairs, Bonds(bonds)), masses, units);
  }

  /// Makes a snapshot say which potential it is for.
  void name_potential_in(Atoms& atoms) const {
    atoms.pairs =
        eam ? std::vector<PairCoefficients>{} : coefficients_of(pairs, atoms.type_count());
    atoms.pair_style = eam ? "" : "lj/cut";
    if (!eam) return;
    atoms.species.resize(to_size(atoms.type_count()));
    for (std::size_t k = 0; k < atoms.species.size(); ++k) atoms.species[k] = eam->elements[k].name;
  }

 private:
  /// Stands in for the potential where only its scales matter, before there is a device.
  struct EamScales {
    static PairScales scales() { return Eam<Kokkos::HostSpace>::scales(); }
  };

  Mixture<LennardJones> pairs_of_all(int types) const {
    if (pairs.types() > 1) return pairs;
    Mixture<LennardJones> all(types);
    for (int a = 1; a <= types; ++a) {
      for (int b = a; b <= types; ++b) all.set(a, b, pairs(1, 1).potential, pairs(1, 1).cutoff);
    }
    return all;
  }
};

/// The terms of the run. `atoms` is the input file, or null for a crystal; the flags' styles and
/// coefficients replace its own.
inline Terms terms_of(const Flags& flags, const Context& context, Atoms* atoms) {
  if (flags.given("potential")) return {std::make_shared<EamTables>(eam_of(flags, atoms))};
  Terms terms{.pairs = potentials_of(flags, context, atoms)};
  if (atoms == nullptr) return terms;
  terms.bonds = bonded_potentials<AnyBond>(flags, context, atoms->bonds);
  if (atoms->bonds.style == "fene" && !terms.bonds.empty() && !flags.given("cutoff") &&
      terms.pairs(1, 1).cutoff == cutoff_for(flags, terms.pairs))
    context.note(
        "the beads attract; Kremer and Grest's model is --cutoff 1.122462 --truncation shifted");
  terms.angles = bonded_potentials<AnyAngle>(flags, context, atoms->angles);
  return terms;
}

}  // namespace md_driver

// What the frames of a trajectory hold for each atom, and which names a property may have in a
// file. Dumps, extended XYZ and H5MD share both.
#pragma once

#include <ergodyn/models/md/detail/elements.hpp>
#include <ergodyn/models/md/detail/file_box.hpp>

namespace ergodyn::detail::md {

/// Whether a name can label a property in every format: it is made of letters, digits and
/// underscores, as LAMMPS requires, and XYZ and H5MD give it no meaning of their own.
inline bool is_property_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return !name.empty() &&
         lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
         (name == "charge" ||
          !is_one_of(
              lower,
              {"angles",  "bonds",    "box",       "charge",   "charges",    "dihedrals",
               "element", "force",    "forces",    "id",       "image",      "initial_charges",
               "mass",    "masses",   "mol",       "molecule", "momenta",    "numbers",
               "pos",     "position", "positions", "q",        "species",    "symbols",
               "travel",  "type",     "vel",       "velo",     "velocities", "velocity",
               "z"}));
}

/// Throws an InputError unless the atoms are valid, and their properties can be written.
inline void require_writable(const Atoms& atoms) {
  atoms.validate();
  for (const auto& [name, values] : atoms.properties)
    require(is_property_name(name), "a property cannot be written with the name '", name,
            "'; use letters, digits and underscores, and no name of a standard column");
}

/// The columns of a trajectory, besides ids, types, positions, velocities and masses. All frames of
/// a file have the same layout.
struct FrameLayout {
  /// Whether positions are wrapped and have image flags, as in the files of ergodyn 0.1. Otherwise
  /// they are unwrapped, because analysis programs ignore image flags by default.
  bool wrapped = false;
  bool molecules = false;  ///< whether there are molecule ids
  bool elements = false;   ///< whether a dump has chemical symbols
  std::vector<std::string> properties{};
  /// [type − 1]: the species in a resumed XYZ file, which replace those of the atoms.
  std::vector<std::string> species{};

  /// The layout of a new file, which holds all that the atoms have.
  static FrameLayout of(const Atoms& atoms) {
    FrameLayout layout{.molecules = !atoms.molecules.empty(), .elements = !atoms.species.empty()};
    // ASE refuses a dump with an element that is no chemical symbol.
    std::vector<bool> is_symbol(to_size(max_atom_types));
    for (std::size_t k = 0; k < std::min(atoms.species.size(), is_symbol.size()); ++k)
      is_symbol[k] = is_chemical_symbol(atoms.species[k]);
    for (Index i = 0; layout.elements && i < atoms.size(); ++i)
      layout.elements = is_symbol[to_size(atoms.type(i) - 1)];
    for (const auto& [name, values] : atoms.properties) layout.properties.push_back(name);
    return layout;
  }

  /// The position of atom i as this layout stores it.
  Vector3 position(const AtomsFrame& frame, Index i) const {
    return wrapped ? frame.positions[to_size(i)] : unwrapped_position(frame, i);
  }

  /// The values of each property. Throws an InputError if the atoms cannot fill every column.
  std::vector<const double*> property_values(const Atoms& atoms) const {
    require(!molecules || !atoms.molecules.empty(), "a frame lacks its trajectory's molecule ids");
    std::vector<const double*> values;
    for (const std::string& name : properties) {
      require(atoms.properties.contains(name), "a frame lacks its trajectory's property ", name);
      values.push_back(atoms.properties.at(name).data());
    }
    return values;
  }

  /// [type − 1]: the name to write for each type. Other programs need an element, so a type without
  /// a species gets a noble gas.
  std::vector<std::string> species_names(const Atoms& atoms) const {
    constexpr const char* gases[] = {"Ar", "Ne", "Kr", "Xe", "He", "Rn"};
    std::vector<std::string> names = species.empty() ? atoms.species : species;
    names.resize(to_size(atoms.type_count()));
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (names[k].empty()) names[k] = k < std::size(gases) ? gases[k] : "X";
      for (char& c : names[k]) c = static_cast<unsigned char>(c) <= ' ' || c == '#' ? '_' : c;
    }
    return names;
  }
};

}  // namespace ergodyn::detail::md

// Topology: which atoms are joined by bonds and angles, as a LAMMPS data file lists them.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <algorithm>
#include <vector>

namespace ergodyn {

/// The most types of bond, and of angle, in one system.
inline constexpr int max_bonded_types = 255;

/// A bond, of two atoms, or an angle, of three with the vertex in the middle.
template <int Size>
struct BondedGroup {
  Array<Index, Size> atoms;  ///< their indices in Atoms, from 0; not their ids
  int type = 1;              ///< from 1 to max_bonded_types
};

/// All bonds of a system, or all its angles.
template <int Size>
struct Topology {
  std::vector<BondedGroup<Size>> groups{};  ///< in any order
  /// LAMMPS's name for the potential of `coefficients`, such as "fene"; empty if it is not known.
  std::string style{};
  /// [type − 1]: a data file's line of `Bond Coeffs` or `Angle Coeffs`, without the type. A model
  /// only passes them on to its snapshots.
  std::vector<std::vector<double>> coefficients{};

  /// The number of types: the larger of the highest type and the size of `coefficients`.
  int type_count() const {
    auto count = static_cast<int>(coefficients.size());
    for (const BondedGroup<Size>& group : groups) count = std::max(count, group.type);
    return count;
  }

  /// Throws an InputError unless each group has a valid type, and distinct atoms among the first
  /// `atom_count`.
  void validate(Index atom_count) const {
    const char* const kind = Size == 2 ? "bond " : "angle ";
    for (std::size_t k = 0; k < groups.size(); ++k) {
      const auto& [atoms, type] = groups[k];
      require(type >= 1 && type <= max_bonded_types, kind, k + 1, " has the type ", type,
              "; it must be from 1 to ", max_bonded_types);
      for (int member = 0; member < Size; ++member) {
        require(atoms[member] >= 0 && atoms[member] < atom_count, kind, k + 1, " has the index ",
                atoms[member], "; it must be from 0 to ", atom_count - 1);
        require(atoms[member] != atoms[(member + 1) % Size], kind, k + 1, " has one atom twice");
      }
    }
  }
};

}  // namespace ergodyn

// EamTables: the tabulated functions of an embedded-atom potential, on the host, in eV and Å.
// read_eam (eam_file.hpp) fills them from a file, and Eam (eam.hpp) interpolates them on the
// device.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace ergodyn {

/// The functions of E = Σᵢ F(ρᵢ) + ½ Σᵢⱼ φ(rᵢⱼ), where ρᵢ = Σⱼ f(rᵢⱼ), for each atom type and pair
/// of types. Value k of a table is at r = k × `distance_step`, or at ρ = k × `density_step`.
struct EamTables {
  /// One element's header line in a potential file.
  struct Element {
    std::string name;             ///< the chemical symbol
    double mass = 1;              ///< in g/mol
    double lattice_constant = 0;  ///< in Å; 0 if the file gives none
    std::string lattice{};        ///< in lower case, such as "fcc"; may be anything
  };

  std::vector<Element> elements{};  ///< [type − 1]
  double cutoff = 0;                ///< of f and φ
  double distance_step = 0;         ///< above 0
  double density_step = 0;          ///< above 0
  /// F goes on as a straight line beyond this density, which is where the file's table ends.
  double max_density = 0;
  std::vector<std::vector<double>> embedding{};  ///< F, at [a] for a type a that counts from 0
  /// f, at [a × types + b] for the density that an atom of type b makes at one of type a.
  std::vector<std::vector<double>> density{};
  std::vector<std::vector<double>> pair_times_r{};  ///< r φ(r), at [a × types + b]

  /// The number of atom types.
  int types() const { return static_cast<int>(elements.size()); }

  /// Throws an InputError unless there is a table for each type or pair, with at least five finite
  /// values, and all tables in r, and all in ρ, have the same length.
  void validate() const {
    require(types() > 0, "the embedded-atom potential has no element");
    require_positive("the potential's cutoff", cutoff);
    require_positive("the potential's step in distance", distance_step);
    require_positive("the potential's step in density", density_step);
    require_positive("the potential's largest density", max_density);
    const auto check = [](const char* name, const auto& tables, int count, const auto& like) {
      require(std::ssize(tables) == count, "there are ", tables.size(), " tables of ", name,
              ", not ", count);
      for (const std::vector<double>& table : tables) {
        require(table.size() >= 5 && table.size() == like[0].size(), "the tables of ", name,
                " must have equal lengths, of at least 5");
        require(std::all_of(table.begin(), table.end(), [](double x) { return std::isfinite(x); }),
                "a table of ", name, " has a value that is not finite");
      }
    };
    check("the embedding energy", embedding, types(), embedding);
    check("the density", density, types() * types(), density);
    check("the pair energy", pair_times_r, types() * types(), density);
  }
};

}  // namespace ergodyn

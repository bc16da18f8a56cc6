// Atoms: a configuration on the host. It is the start of a model, the result of `snapshot()`, and
// the content of one frame of a file.
#pragma once

#include <ergodyn/engines/pair_forces/potential.hpp>
#include <ergodyn/engines/pair_forces/topology.hpp>
#include <ergodyn/engines/pair_forces/units.hpp>
#include <ergodyn/primitives/buckets.hpp>
#include <ergodyn/primitives/detail/neighbours/grid.hpp>

#include <map>

namespace ergodyn {

/// The most atoms in one system, 2³¹ − 2.
inline constexpr Index max_atoms = Buckets<Kokkos::DefaultHostExecutionSpace>::max_items;

/// One line of `Pair Coeffs` or `PairIJ Coeffs` in a LAMMPS data file.
struct PairCoefficients {
  int a;                        ///< the first type, from 1
  int b;                        ///< the second type; equal to a in `Pair Coeffs`
  std::vector<double> numbers;  ///< for lj/cut: ε, σ and optionally a cutoff
};

/// Atoms in a periodic box, on the host. Only `box` and `positions` are needed: any other vector
/// may be empty, and the accessors then return its default. The vectors from `positions` to
/// `images` have one element for each atom.
struct Atoms {
  PeriodicBox box{};                  ///< also says whether there are 2 or 3 dimensions
  std::vector<Vector3> positions{};   ///< may lie outside the box; in 2D, all have the same z
  std::vector<Vector3> velocities{};  ///< if empty, a model draws them at `temperature`
  std::vector<int> types{};           ///< from 1 to type_count(); if empty, all are 1
  std::vector<Index> ids{};           ///< distinct labels for files and messages; if empty, 1 to N
  /// LAMMPS's image flags: the unwrapped position is the position plus so many of each edge of the
  /// box. If empty, all are 0.
  std::vector<Array<int, 3>> images{};
  std::vector<double> masses{};        ///< [type − 1], above 0; if empty, all are 1
  std::vector<std::string> species{};  ///< [type − 1]: the chemical symbol in an XYZ file
  /// The pair coefficients of a data file. A model only passes them on to its snapshots;
  /// lennard_jones_mixture turns them into a potential.
  std::vector<PairCoefficients> pairs{};
  std::string pair_style{};  ///< LAMMPS's name for the potential of `pairs`, if known
  double temperature = 0;    ///< at which a model draws velocities, if there are none
  Index step = 0;            ///< of the snapshot or frame; a new model still starts at 0
  double time = 0;           ///< simulated time of the snapshot or frame
  Index frame = 0;           ///< the frame of the file that was read, from 0
  /// Constant numbers for each atom, by name, such as "diameter" or "charge". A force term names
  /// those that it reads. A model refuses charges that no term reads, and drops other such columns.
  std::map<std::string, std::vector<double>> properties{};
  std::vector<Index> molecules{};  ///< each atom's molecule id, for files; may be empty
  Topology<2> bonds{};             ///< a model needs a term of Bonds if there are any
  Topology<3> angles{};            ///< a model needs a term of Angles if there are any
  /// The units that a file states, or those of the model that took the snapshot. A model refuses
  /// atoms in other units than its own.
  std::optional<Units> units{};

  /// The number of atoms.
  Index size() const { return std::ssize(positions); }
  /// The id of atom i, where i counts from 0.
  Index id(Index i) const { return ids.empty() ? i + 1 : ids[to_size(i)]; }
  /// The type of atom i, from 1.
  int type(Index i) const { return types.empty() ? 1 : types[to_size(i)]; }
  /// The mass of a type, where types count from 1.
  double mass(int of_type) const { return masses.empty() ? 1 : masses[to_size(of_type - 1)]; }
  /// The velocity of atom i, or 0 if there are no velocities.
  Vector3 velocity(Index i) const {
    return velocities.empty() ? Vector3{} : velocities[to_size(i)];
  }
  /// The image flags of atom i.
  Array<int, 3> image(Index i) const {
    return images.empty() ? Array<int, 3>{} : images[to_size(i)];
  }

  /// The number of types: the size of `masses`, or without masses the largest type.
  int type_count() const {
    if (!masses.empty()) return static_cast<int>(masses.size());
    return types.empty() ? 1 : *std::max_element(types.begin(), types.end());
  }

  /// Throws an InputError if sizes disagree, a value is out of range or an id repeats. The message
  /// names the atom.
  void validate() const {
    box.validate();
    require_within<Index>("the number of atoms", size(), 1, max_atoms);
    for (const auto& [name, count] :
         {std::pair{"velocities", velocities.size()}, std::pair{"types", types.size()},
          std::pair{"ids", ids.size()}, std::pair{"images", images.size()},
          std::pair{"molecules", molecules.size()}})
      require(count == 0 || count == positions.size(), "there are ", size(), " positions, but ",
              count, ' ', name);
    for (const auto& [name, values] : properties) {
      require(values.size() == positions.size(), "there are ", size(), " positions, but ",
              values.size(), " values of ", name);
      for (Index i = 0; i < size(); ++i)
        require(std::isfinite(values[to_size(i)]), "the ", name, " of atom ", id(i),
                " is not finite");
    }
    bonds.validate(size());
    angles.validate(size());
    const int type_total = type_count();
    require_within("the number of atom types", type_total, 1, max_atom_types);
    for (int of_type = 1; of_type <= type_total; ++of_type)
      require_within(concat("the mass of type ", of_type), mass(of_type), 1e-100, 1e100);
    require_within("temperature", temperature, 0, 1e100);
    for (Index i = 0; i < size(); ++i) {
      using detail::neighbours::image_in_range, detail::neighbours::max_image;
      const Vector3& position = positions[to_size(i)];
      require(type(i) >= 1 && type(i) <= type_total, "atom ", id(i), " has the type ", type(i),
              "; it must be from 1 to ", type_total);
      require(std::isfinite(squared(position)) &&
                  image_in_range(box.fractional(position) + vector_cast<double>(image(i))),
              "atom ", id(i), " has a position that is not finite, or is over ", max_image,
              " box lengths away");
      require(std::isfinite(squared(velocity(i))), "the velocity of atom ", id(i),
              " is not finite");
      require(box.dimensions == 3 || (position[2] == positions[0][2] && velocity(i)[2] == 0),
              "atom ", id(i), " is, or moves, out of the plane of a box in two dimensions");
    }
    std::vector<Index> sorted = ids;
    std::sort(sorted.begin(), sorted.end());
    const auto duplicate = std::adjacent_find(sorted.begin(), sorted.end());
    if (duplicate != sorted.end()) throw InputError(concat("two atoms have the id ", *duplicate));
  }
};

}  // namespace ergodyn

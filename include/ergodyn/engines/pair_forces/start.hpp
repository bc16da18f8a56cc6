// The initial state of molecular dynamics: a perfect Crystal, which is generated on the device, or
// Atoms from the host. PairStart is the argument that accepts either.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/run/parameter.hpp>

#include <numeric>

namespace ergodyn {

/// The lattice of a Crystal in three dimensions.
enum class CrystalStructure {
  fcc,  ///< face-centred cubic, with four atoms in a unit cell
  bcc,  ///< body-centred cubic, with two
  hcp,  ///< ideal hexagonal close packing, with four in a cell of sides 1 : √3 : √(8/3)
};

/// The name of each CrystalStructure in flags and summaries, in the order of the enum.
inline constexpr std::array<const char*, 3> crystal_structure_names{"fcc", "bcc", "hcp"};

/// A perfect lattice: face-centred cubic by default, or in two dimensions hexagonal with two atoms
/// in a cell of sides 1 : √3. The velocities are
/// Maxwellian, with zero total momentum and exactly the given temperature. The defaults are the
/// state of LAMMPS's melt benchmark.
struct Crystal {
  /// Unit cells along each axis; two numbers make it 2D.
  std::vector<Index> cells{10, 10, 10};
  /// Atoms per unit volume, or area; but in real or metal Units, g/cm³. Above 0.
  double density = 0.8442;
  double temperature = 1.44;  ///< of the velocities; 0 or more
  /// The relative abundance of each atom type, each above 0. Types are assigned to sites at random.
  std::vector<double> shares{1};
  std::vector<double> masses{};                 ///< of each type; if empty, all are 1
  std::optional<CrystalStructure> structure{};  ///< if empty, fcc
  /// If set, the crystal is a slab in the middle of a box that is so many times as long along the
  /// last axis; from 1 to 1000.
  std::optional<double> slab{};
  Array<bool, 3> open{};  ///< as in PeriodicBox

  /// Lists the parameters for the checks, the summary and a driver's flags.
  std::vector<Parameter> declare() {
    return {
        Parameter(
            "cells", cells,
            "the crystal's unit cells along each axis, as in 16x32x32 or, in two dimensions, 40x24")
            .at_least(1)
            .scanned(),
        Parameter("density", density,
                  "the crystal's atoms per unit volume, or g/cm^3 in real or metal units")
            .above(0)
            .scanned(),
        Parameter("structure", structure, "the crystal's lattice, by default fcc")
            .one_of(crystal_structure_names),
        Parameter(
            "slab", slab,
            "make the crystal a slab, in a box that is so many times as long along the last axis")
            .between(1, 1000),
        Parameter("temperature", temperature, "the temperature of the initial velocities")
            .between(0, 1e100)
            .without_flag()
            .unrecorded()};  // recorded as start_temperature
  }

  /// 2 or 3: the length of `cells`.
  int dimensions() const { return static_cast<int>(cells.size()); }
  /// The atoms in a unit cell.
  int basis() const { return dimensions() == 3 && structure != CrystalStructure::bcc ? 4 : 2; }
  /// The number of atoms.
  Index size() const {
    return std::accumulate(cells.begin(), cells.end(), Index{basis()}, std::multiplies());
  }

  /// Returns a copy whose density counts atoms per unit volume, if this one's is in `units`. The
  /// functions below take the density in that sense.
  Crystal with_number_density(Units units) const {
    Crystal converted = *this;
    if (units == Units::lj) return converted;
    require(dimensions() == 3, "a crystal in two dimensions needs lj units");
    const std::vector<Index> per_type = counts();
    double mass = 0;
    for (std::size_t type = 0; type < per_type.size(); ++type)
      mass += (masses.empty() ? 1 : masses[type]) * static_cast<double>(per_type[type]);
    converted.density *= static_cast<double>(size()) / (mass * constants_of(units).density);
    return converted;
  }

  /// The sides of the unit cell.
  Vector3 spacing() const {
    const double root3 = std::sqrt(3.0);
    if (dimensions() == 2) return times(std::sqrt(2 / (root3 * density)), Vector3{1, root3, 1});
    const Vector3 shape = structure == CrystalStructure::hcp ? Vector3{1, root3, std::sqrt(8.0 / 3)}
                                                             : Vector3{1, 1, 1};
    return times(std::cbrt(basis() / (density * shape[1] * shape[2])), shape);
  }

  /// The box that the crystal fills, or that holds the slab.
  PeriodicBox box() const {
    PeriodicBox box{
        .origin = {0, 0, dimensions() == 3 ? 0 : -0.5}, .dimensions = dimensions(), .open = open};
    for (int axis = 0; axis < dimensions(); ++axis)
      box.lengths[axis] = spacing()[axis] * static_cast<double>(cells[to_size(axis)]);
    box.lengths[dimensions() - 1] *= slab.value_or(1);
    return box;
  }

  /// Returns the crystal as Atoms without velocities, to which properties or bonds can be added.
  /// `seed` chooses the types' sites. Throws an InputError if a value is out of range.
  Atoms atoms(Units units = Units::lj, std::uint64_t seed = 1) const;

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require(dimensions() == 2 || dimensions() == 3, "cells has ", dimensions(),
            " sides; it must have 2 or 3");
    check_parameters(*this);
    double atoms = basis();
    for (const Index side : cells) atoms *= static_cast<double>(side);
    require_within("the number of atoms", atoms, 1, max_atoms);
    require_within("the number of atom types", static_cast<int>(shares.size()), 1, max_atom_types);
    for (const double share : shares) require_positive("a type's share", share);
    require(masses.empty() || masses.size() == shares.size(), "the crystal has ", shares.size(),
            " shares, but ", masses.size(), " masses");
    for (const double mass : masses) require_within("a type's mass", mass, 1e-100, 1e100);
    require(!structure || dimensions() == 3,
            "a crystal in two dimensions has no other structure than hexagonal");
    box().validate();
  }

  /// The number of atoms of each type: `shares`, rounded so that they add up to size().
  std::vector<Index> counts() const {
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::vector<Index> per_type;
    double so_far = 0;
    Index placed = 0;
    for (const double share : shares) {
      const Index end = std::llround((so_far += share) / total * static_cast<double>(size()));
      per_type.push_back(end - std::exchange(placed, end));
    }
    return per_type;
  }
};

namespace detail::pair_forces {

/// Gives the position of atom i of a Crystal, whose density counts atoms.
struct LatticeSites {
  Array<Vector3, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};  ///< in cells
  int members;  ///< of the basis; the hexagonal one is the first two of fcc
  Vector3 spacing;
  Index along_x;  ///< unit cells
  Index along_y;

  explicit LatticeSites(const Crystal& crystal)
      : members(crystal.basis()),
        spacing(crystal.spacing()),
        along_x(crystal.cells[0]),
        along_y(crystal.cells[1]) {
    if (crystal.structure == CrystalStructure::bcc) basis[1] = {0.5, 0.5, 0.5};
    if (crystal.structure == CrystalStructure::hcp) {
      basis[2] = {0.5, 5.0 / 6, 0.5};
      basis[3] = {0, 1.0 / 3, 0.5};
    }
    // A slab, and the layers along an open axis, lie in the middle of the box.
    for (int axis = 0; axis < crystal.dimensions(); ++axis) {
      const double stretch = axis + 1 == crystal.dimensions() ? crystal.slab.value_or(1) : 1;
      if (stretch == 1 && !crystal.open[axis]) continue;
      double highest = 0;
      for (int member = 0; member < members; ++member)
        highest = std::max(highest, basis[member][axis]);
      const auto cells = static_cast<double>(crystal.cells[to_size(axis)]);
      for (Vector3& site : basis.values) site[axis] += ((stretch - 1) * cells + 1 - highest) / 2;
    }
  }

  KOKKOS_FUNCTION Vector3 operator()(Index i) const {
    const Index cell = i / members;
    const Array<Index, 3> corner{cell % along_x, cell / along_x % along_y,
                                 cell / along_x / along_y};
    return times(spacing, vector_cast<double>(corner) + basis[static_cast<int>(i % members)]);
  }
};

/// Returns a random arrangement with exactly `remaining[t]` atoms of each type t, counted from 0,
/// by drawing without replacement.
inline std::vector<std::uint8_t> shuffled_types(std::vector<Index> remaining, RandomKey key) {
  std::vector<std::uint8_t> types(
      to_size(std::accumulate(remaining.begin(), remaining.end(), Index{0})));
  for (std::size_t i = 0; remaining.size() > 1 && i < types.size(); ++i) {
    auto pick = static_cast<Index>(Draws(key, static_cast<Index>(i)).uniform() *
                                   static_cast<double>(types.size() - i));
    while (pick >= remaining[types[i]]) pick -= remaining[types[i]++];
    --remaining[types[i]];
  }
  return types;
}

}  // namespace detail::pair_forces

inline Atoms Crystal::atoms(Units units, std::uint64_t seed) const {
  validate();
  const Crystal counted = with_number_density(units);
  const detail::pair_forces::LatticeSites site(counted);
  Atoms all{.box = counted.box(), .masses = masses, .temperature = temperature, .units = units};
  for (Index i = 0; i < size(); ++i) all.positions.push_back(site(i));
  for (const int type : detail::pair_forces::shuffled_types(counts(), random_key(seed, 2)))
    all.types.push_back(type + 1);
  return all;
}

/// Refers to a Crystal or to Atoms, either of which converts to it. It does not own them, so use it
/// only as a function's argument.
struct PairStart {
  const Crystal* crystal = nullptr;  ///< null if the start is Atoms
  const Atoms* atoms = nullptr;      ///< null if the start is a Crystal

  /// Starts from a crystal.
  PairStart(const Crystal& start) : crystal(&start) {}  // NOLINT(google-explicit-constructor)
  /// Starts from the given atoms.
  PairStart(const Atoms& start) : atoms(&start) {}  // NOLINT(google-explicit-constructor)

  /// 2 or 3.
  int dimensions() const {
    return crystal != nullptr ? crystal->dimensions() : atoms->box.dimensions;
  }

  /// The mass of each type; empty if all are 1.
  std::vector<double> masses() const { return atoms != nullptr ? atoms->masses : crystal->masses; }
};

}  // namespace ergodyn

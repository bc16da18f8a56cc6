// A start on a perfect lattice, which is made on the device.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/policies/random.hpp>

#include <numeric>

namespace ergodyn {

/// Face-centred cubic, four atoms a cell; or with two sides, hexagonal, two atoms in a cell of 1 by
/// √3. Atoms have mass 1, no momentum in all, and exactly the temperature.
struct Crystal {
  std::vector<Index> cells{10, 10, 10};
  double density = 0.8442;
  double temperature = 1.44;
  std::vector<double> shares{1};  ///< of the types, which are placed at random

  int dimensions() const { return static_cast<int>(cells.size()); }
  int basis() const { return dimensions() == 3 ? 4 : 2; }
  Index size() const {
    return std::accumulate(cells.begin(), cells.end(), Index{basis()}, std::multiplies());
  }

  Vector3 spacing() const {
    const double side =
        dimensions() == 3 ? std::cbrt(4 / density) : std::sqrt(2 / (std::sqrt(3.0) * density));
    return {side, dimensions() == 3 ? side : side * std::sqrt(3.0), side};
  }

  PeriodicBox box() const {
    PeriodicBox box{.origin = {0, 0, dimensions() == 3 ? 0 : -0.5}, .dimensions = dimensions()};
    for (int axis = 0; axis < dimensions(); ++axis)
      box.lengths[axis] = spacing()[axis] * static_cast<double>(cells[to_size(axis)]);
    return box;
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require(dimensions() == 2 || dimensions() == 3, "cells has ", dimensions(),
            " sides; it must have 2 or 3");
    double atoms = basis();
    for (const Index side : cells) {
      require(side > 0, "a side of cells is ", side, "; it must be at least 1");
      atoms *= static_cast<double>(side);
    }
    require_within("the number of atoms", atoms, 1,
                   Buckets<Kokkos::DefaultHostExecutionSpace>::most);
    require_positive("density", density);
    require_within("temperature", temperature, 0, 1e100);
    require_within("the number of atom types", static_cast<int>(shares.size()), 1, most_atom_types);
    for (const double share : shares) require_positive("a type's share", share);
    box().validate();
  }

  /// The atoms of each type.
  std::vector<Index> counts() const {
    const double all = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::vector<Index> each;
    double so_far = 0;
    Index placed = 0;
    for (const double share : shares) {
      const Index end = std::llround((so_far += share) / all * static_cast<double>(size()));
      each.push_back(end - std::exchange(placed, end));
    }
    return each;
  }
};

namespace detail::pair_forces {

struct PlaceOnLattice {
  Rows<double> positions;
  Vector3 spacing;
  Index along_x;
  Index along_y;
  int basis;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index cell = i / basis;
    const auto member = static_cast<int>(i % basis);
    const Array<Index, 3> corner{cell % along_x, cell / along_x % along_y,
                                 cell / along_x / along_y};
    const Vector3 at =
        converted<double>(corner) + Vector3{member == 1 || member == 2 ? 0.5 : 0,
                                            member % 2 != 0 ? 0.5 : 0, member >= 2 ? 0.5 : 0};
    positions.set(i, {at[0] * spacing[0], at[1] * spacing[1], at[2] * spacing[2]});
  }
};

/// Types from 0, in exactly those counts, by drawing without replacement.
inline std::vector<std::uint8_t> shuffled_types(std::vector<Index> left, RandomKey key) {
  std::vector<std::uint8_t> types(to_size(std::accumulate(left.begin(), left.end(), Index{0})));
  for (std::size_t i = 0; left.size() > 1 && i < types.size(); ++i) {
    auto pick = static_cast<Index>(Draws(key, static_cast<Index>(i)).uniform() *
                                   static_cast<double>(types.size() - i));
    while (pick >= left[types[i]]) pick -= left[types[i]++];
    --left[types[i]];
  }
  return types;
}

}  // namespace detail::pair_forces
}  // namespace ergodyn

// The tables of offsets that make a lattice's neighbourhood, for SweepParameters::offsets.
#pragma once

#include <ergodyn/core/box.hpp>

#include <vector>

namespace ergodyn {

/// The offsets from a site to its neighbours, x first. Each bond is listed once: the offset δ makes
/// both x + δ and x − δ neighbours of x.
using Offsets = std::vector<Coordinates>;

/// The most offsets that a table may have. The 26 neighbours of a cube need 13.
inline constexpr int max_offsets = 14;

/// Returns the unit vectors of a chain, or of a square, cubic or four-dimensional lattice.
inline Offsets hypercubic_offsets(int dimensions) {
  Offsets offsets;
  for (int axis = 0; axis < dimensions && axis < max_axes; ++axis) offsets.emplace_back()[axis] = 1;
  return offsets;
}

/// Returns the triangular lattice, as a square one with the diagonal (1, 1).
inline Offsets triangular_offsets() { return {{1, 0}, {0, 1}, {1, 1}}; }

/// Returns the square lattice's nearest neighbours, and then its next-nearest ones.
inline Offsets square_with_diagonals_offsets() { return {{1, 0}, {0, 1}, {1, 1}, {1, -1}}; }

}  // namespace ergodyn

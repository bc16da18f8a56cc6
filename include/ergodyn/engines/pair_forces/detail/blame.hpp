// Finds the atom to name when a run blows up.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>

#include <algorithm>
#include <limits>

namespace ergodyn::detail::pair_forces {

/// The first that is not finite, or else the longest.
inline Index largest_of(const std::vector<Vector3>& all) {
  const auto size = [](const Vector3& v) {
    const double sum = std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]);
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
  };
  return std::max_element(all.begin(), all.end(),
                          [&](const Vector3& a, const Vector3& b) { return size(a) < size(b); }) -
         all.begin();
}

/// Names the nearest other atom, which is the usual cause of a blow-up.
inline std::string nearest_to(const Atoms& atoms, Index i) {
  Index nearest = i;
  double least = std::numeric_limits<double>::infinity();
  for (Index j = 0; j < atoms.size(); ++j) {
    const Vector3 d = difference(atoms.positions[to_size(i)], atoms.positions[to_size(j)]);
    const Vector3 edges = atoms.box.edges_in(d);
    const double r2 = squared(difference(
        d, atoms.box.span({std::round(edges[0]), std::round(edges[1]), std::round(edges[2])})));
    if (j != i && r2 < least) std::tie(nearest, least) = std::pair(j, r2);
  }
  if (nearest == i) return "it has no neighbour";
  return concat("atom ", atoms.id(nearest), " is ", rounded(std::sqrt(least), 3), " from it");
}

}  // namespace ergodyn::detail::pair_forces

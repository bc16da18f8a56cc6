// A brute-force search for pairs, and configurations of atoms for the tests of molecular dynamics.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/engines/pair_forces/parameters.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include "spaces.hpp"

/// Calls visit(i, j, d) for each image of each j that is nearer to i than the cutoff.
template <class Visit>
void all_pairs(const ergodyn::Atoms& atoms, double cutoff, const Visit& visit) {
  using namespace ergodyn;
  const PeriodicBox& box = atoms.box;
  std::vector<Vector3> shifts{Vector3{}};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    std::vector<Vector3> more;
    const int reach = box.open[axis] ? 0 : static_cast<int>(cutoff / box.width(axis) + 0.5001);
    for (int k = -reach; k <= reach; ++k) {
      Vector3 edges{};
      edges[axis] = k;
      for (const Vector3& shift : shifts) more.push_back(shift + edges);
    }
    shifts = more;
  }
  for (std::size_t i = 0; i < atoms.positions.size(); ++i) {
    for (std::size_t j = 0; j < atoms.positions.size(); ++j) {
      const Vector3 apart = difference(atoms.positions[i], atoms.positions[j]);
      const Vector3 nearest = box.nearest_image(apart);
      for (const Vector3& shift : shifts) {
        const Vector3 d = difference(apart, box.span(shift + nearest));
        if (squared(d) < cutoff * cutoff && (i != j || squared(shift) > 0))
          visit(static_cast<Index>(i), static_cast<Index>(j), d);
      }
    }
  }
}

/// Atoms on a grid with `sides` points along each edge, each moved by up to `jitter` spacings.
inline ergodyn::Atoms on_grid(const ergodyn::PeriodicBox& box, const std::array<int, 3>& sides,
                              double jitter, unsigned seed = 1) {
  ergodyn::Atoms atoms{box};
  const int count = sides[0] * sides[1] * sides[2];
  const std::vector<double> noise = uniform_numbers(ergodyn::Index{3} * count, jitter, seed);
  for (int i = 0; i < count; ++i) {
    const std::array<int, 3> at{i % sides[0], i / sides[0] % sides[1], i / sides[0] / sides[1]};
    ergodyn::Vector3 edges{};
    for (std::size_t k = 0; k < static_cast<std::size_t>(box.dimensions); ++k)
      edges.values[k] = (at[k] + noise[3 * static_cast<std::size_t>(i) + k]) / sides[k];
    atoms.positions.push_back(box.origin + box.span(edges));
  }
  return atoms;
}

/// The force on each atom, in the order of the start.
template <class System>
std::vector<ergodyn::Vector3> forces_of(System& md) {
  using namespace ergodyn;
  const auto forces = md.forces();
  const std::vector<int> numbers = to_vector(Fastest{}, md.numbers());
  std::vector<Vector3> all(numbers.size());
  for (int axis = 0; axis < 3; ++axis) {
    const auto column = to_vector(Fastest{}, Kokkos::subview(forces, Kokkos::ALL, axis));
    for (std::size_t row = 0; row < all.size(); ++row)
      all[to_size(numbers[row])][axis] = column[row];
  }
  return all;
}

/// The root mean square of the differences, over that of the `expected` vectors.
inline double relative_error(const std::vector<ergodyn::Vector3>& found,
                             const std::vector<ergodyn::Vector3>& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    error += squared(difference(found[i], expected[i]));
    size += squared(expected[i]);
  }
  return std::sqrt(error / size);
}

inline double distance(const ergodyn::Vector3& a, const ergodyn::Vector3& b) {
  return std::sqrt(squared(difference(a, b)));
}

inline ergodyn::PairParameters<> verlet(ergodyn::PairParameters<> parameters) {
  parameters.integrator = ergodyn::Leapfrog{};
  return parameters;
}

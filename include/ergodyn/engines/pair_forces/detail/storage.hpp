// The atoms on the device. They are kept in the order of their cells, and each knows its number:
// its place in the start.
#pragma once

#include <ergodyn/primitives/detail/neighbours/pairs.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn::detail::pair_forces {

inline constexpr int heat_field =
    3;  ///< beside a velocity: what Langevin's bath has given the atom
inline constexpr int virial_field = 3;  ///< beside a force: Σ r·f over the atom's pairs

/// What the kernels of a step see.
struct Arrays {
  Rows<double> positions;
  Rows<double> spare;   ///< where a drift or a sort puts the next positions
  Rows<double> listed;  ///< the positions when the lists were made
  Rows<double> velocities;
  Rows<double> forces;
  const int* numbers;
  const std::uint8_t* types;  ///< from 0
  const double* inverse_masses;
};

template <class Space>
struct Storage {
  using LayoutOf = Strides (*)(Index items, int fields);
  static constexpr double bytes_each = 8 * (3 + 3 + 3 + 4 + 4 + 3) + 4 * (1 + 1 + 3) + 2;

  Index count;
  std::array<Table<double, Space>, 2> positions;
  Table<double, Space> listed;
  Table<double, Space> velocities;
  Table<double, Space> forces;
  std::array<Buffer<int, Space>, 2> numbers;  ///< the second of each is a spare
  std::array<Buffer<std::uint8_t, Space>, 2> types;
  Buffer<double, Space> inverse_masses;
  // These two stay in the order of the numbers.
  Table<int, Space> images;
  Table<double, Space> origins;  ///< of the displacements, in edges of the box

  Storage(const Space& space, Index atoms, LayoutOf layout) : count(atoms) {
    const char* const label = "ergodyn::pair_forces::atoms";
    const auto table = [&](int fields) {
      return allocate_table<double>(space, label, count, fields, layout(count, fields));
    };
    for (std::size_t side = 0; side < 2; ++side) {
      positions[side] = table(3);
      numbers[side] = allocate<int>(space, label, count);
      types[side] = allocate<std::uint8_t>(space, label, count);
    }
    listed = table(3);
    velocities = table(4);
    forces = table(4);
    origins = allocate_table<double>(space, label, count, 3, AoS::strides(count, 3));
    images = allocate_table<int>(space, label, count, 3, AoS::strides(count, 3));
  }

  Arrays arrays(int side) const {
    return {rows(positions[to_size(side)]),
            rows(positions[to_size(1 - side)]),
            rows(listed),
            rows(velocities),
            rows(forces),
            numbers[0].data(),
            types[0].data(),
            inverse_masses.data()};
  }

  /// Moves the atom at order[p] to place p, with its position into the other side. The forces are
  /// lost.
  void permute(const Space& space, int side, const int* order) {
    for_each(space, "ergodyn::pair_forces::permute", count,
             Permute{arrays(side), order, numbers[1].data(), types[1].data()});
    std::swap(velocities, forces);
    std::swap(numbers[0], numbers[1]);
    std::swap(types[0], types[1]);
  }

  struct Permute {
    Arrays atoms;
    const int* order;  ///< null to leave them where they are
    int* numbers;
    std::uint8_t* types;

    KOKKOS_FUNCTION void operator()(Index place) const {
      const Index from = order != nullptr ? order[place] : place;
      const Vector3 at = atoms.positions[from];
      const Vector3 velocity = atoms.velocities[from];
      const double heat = atoms.velocities(from, heat_field);
      const int number = atoms.numbers[from];
      types[place] = atoms.types[from];
      numbers[place] = number;
      atoms.spare.set(place, at);
      atoms.listed.set(place, at);
      atoms.forces.set(place, velocity);
      atoms.forces(place, heat_field) = heat;
    }
  };
};

struct Wrap {
  Rows<double> positions;
  const int* numbers;
  Rows<int> images;
  PeriodicBox box;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Vector3 image = box.image_of(positions[i]);
    if (squared(image) == 0) return;
    positions.set(i, difference(positions[i], box.span(image)));
    images.set(numbers[i], images[numbers[i]] + converted<int>(image));
  }
};

/// Copies some fields between the order of the cells and that of the numbers.
template <class T>
struct ByNumber {
  Rows<T> sorted;
  Rows<T> numbered;
  const int* numbers;
  int fields;
  bool to_numbered;

  KOKKOS_FUNCTION void operator()(Index i) const {
    for (int field = 0; field < fields; ++field) {
      T& here = sorted(i, field);
      T& there = numbered(numbers[i], field);
      (to_numbered ? there : here) = to_numbered ? here : there;
    }
  }
};

}  // namespace ergodyn::detail::pair_forces

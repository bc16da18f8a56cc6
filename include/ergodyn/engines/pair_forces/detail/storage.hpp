// The device arrays of the atoms, and the kernels that reorder and wrap them.
//
// At each build of the neighbour lists the atoms are sorted by cell, so that neighbours lie close
// in memory. An atom's `index` is its present row in the arrays. Its `number` is its row in the
// initial configuration, from 0, and never changes; random numbers, checkpoints and snapshots go by
// it. Data that a sort does not move lie in tables whose rows are by number. If several ranks share
// the atoms, those tables are by index too, and ranks/domain.hpp moves them.
#pragma once

#include <ergodyn/core/periodic_box.hpp>
#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/columns.hpp>

namespace ergodyn::detail::pair_forces {

/// The fourth column of the velocities: the heat that the atom has received from the Langevin bath.
inline constexpr int heat_field = 3;
/// The fourth column of the forces: Σ r·f over the atom's pairs.
inline constexpr int virial_field = 3;
/// The columns of the table that StressAndEnergy writes for each atom: six of the stress, the
/// potential energy, and its jumps at the cutoff.
inline constexpr int per_atom_columns = 8;

template <class T>
Strided<T> column(const Rows<T>& table, int field) {
  return {table.data + field * table.strides.field, table.strides.item};
}

/// The atoms' arrays as kernels take them. Rows are by index.
struct AtomArrays {
  Rows<double> positions;
  Rows<double> scratch;    ///< the other position buffer, which a drift or a sort writes
  Rows<double> reference;  ///< the positions when the lists were built
  Rows<double> velocities;
  Rows<double> forces;
  const int* numbers;
  const std::uint8_t* types;     ///< from 0
  const double* inverse_masses;  ///< by type
  const int* table_rows;         ///< `numbers`, or null if the tables by number are by index

  /// The atom's row in the tables by number, such as that of the image flags.
  KOKKOS_FORCEINLINE_FUNCTION Index table_row(Index index) const {
    return table_rows != nullptr ? table_rows[index] : index;
  }
};

/// Owns the atoms' arrays. Positions are double-buffered, because one kernel both reads the
/// neighbours' positions and drifts its own atom.
template <class Space>
struct AtomStorage {
  /// The `strides` function of a Layout policy.
  using LayoutOf = Strides (*)(Index items, int fields);
  /// The sum of the arrays below: doubles, ints and bytes.
  static constexpr double bytes_per_atom = 8 * (3 + 3 + 3 + 4 + 4 + 8 + 3) + 4 * (1 + 1 + 3) + 2;

  Index count;    ///< of the atoms that this rank owns; any ghosts follow them
  bool is_whole;  ///< whether this rank has all atoms
  std::array<Table<double, Space>, 2> positions;
  Table<double, Space> reference;
  Table<double, Space> velocities;
  Table<double, Space> forces;
  Table<double, Space> per_atom;              ///< the output of StressAndEnergy
  std::array<Buffer<int, Space>, 2> numbers;  ///< [1] is scratch, here and in `types`
  std::array<Buffer<std::uint8_t, Space>, 2> types;
  Buffer<double, Space> inverse_masses;
  // The rows of these two are by number, so a sort need not move them.
  Table<int, Space> images;      ///< LAMMPS's image flags
  Table<double, Space> origins;  ///< fractional positions from which displacements count

  /// Allocates `capacity` rows. `inverses` holds one over the mass of each type.
  AtomStorage(const Space& space, Index owned, bool whole, Index capacity, LayoutOf layout,
              Buffer<double, Space> inverses)
      : count(owned), is_whole(whole), inverse_masses(std::move(inverses)) {
    const char* const label = "ergodyn::pair_forces::atoms";
    const auto table = [&](int fields, LayoutOf strides) {
      return allocate_table<double>(space, label, capacity, fields, strides(capacity, fields));
    };
    for (std::size_t buffer = 0; buffer < 2; ++buffer) {
      positions[buffer] = table(3, layout);
      numbers[buffer] = allocate<int>(space, label, capacity);
      types[buffer] = allocate<std::uint8_t>(space, label, capacity);
    }
    reference = table(3, layout);
    velocities = table(4, layout);
    forces = table(4, layout);
    per_atom = table(per_atom_columns, SoA::strides);
    origins = table(3, AoS::strides);
    images = allocate_table<int>(space, label, capacity, 3, AoS::strides(capacity, 3));
  }

  Index capacity() const { return length(numbers[0]); }

  /// `buffer`, 0 or 1, is the position buffer that is current.
  AtomArrays arrays(int buffer) const {
    return {rows(positions[to_size(buffer)]),
            rows(positions[to_size(1 - buffer)]),
            rows(reference),
            rows(velocities),
            rows(forces),
            numbers[0].data(),
            types[0].data(),
            inverse_masses.data(),
            is_whole ? numbers[0].data() : nullptr};
  }

  /// Moves the atom in row order[i] to row i. The positions go to the other buffer, and become the
  /// reference positions too. The forces are lost, since their array receives the velocities.
  void permute(const Space& space, int buffer, const int* order) {
    for_each(space, "ergodyn::pair_forces::permute", count,
             Permute{arrays(buffer), order, numbers[1].data(), types[1].data()});
    std::swap(velocities, forces);
    std::swap(numbers[0], numbers[1]);
    std::swap(types[0], types[1]);
  }

  void copy_positions_to_reference(const Space& space, int buffer) const {
    for (int axis = 0; axis < 3; ++axis)
      copy_elements(space, column(rows(reference), axis), column(arrays(buffer).positions, axis),
                    count);
  }

  struct Permute {
    AtomArrays atoms;
    const int* order;  ///< null keeps the present order
    int* numbers;
    std::uint8_t* types;

    KOKKOS_FUNCTION void operator()(Index index) const {
      const Index from = order != nullptr ? order[index] : index;
      const Vector3 position = atoms.positions[from];
      const Vector3 velocity = atoms.velocities[from];
      const double heat = atoms.velocities(from, heat_field);
      const int number = atoms.numbers[from];
      types[index] = atoms.types[from];
      numbers[index] = number;
      atoms.scratch.set(index, position);
      atoms.reference.set(index, position);
      atoms.forces.set(index, velocity);
      atoms.forces(index, heat_field) = heat;
    }
  };
};

/// Wraps each position into the box, and updates its image flags.
struct WrapIntoBox {
  AtomArrays atoms;
  Rows<int> images;
  PeriodicBox box;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    const Vector3 image = box.image_of(atoms.positions[i]);
    if (squared(image) == 0) return;
    atoms.positions.set(i, difference(atoms.positions[i], box.span(image)));
    const Index row = atoms.table_row(i);
    images.set(row, images[row] + vector_cast<int>(image));
  }
};

/// Writes each atom's displacement from its origin to `atoms.scratch`. Origins are in fractional
/// coordinates, so a scaling of the box displaces nothing. With `reset`, the origin is first moved
/// to the atom.
struct ComputeDisplacements {
  AtomArrays atoms;
  Rows<int> images;
  Rows<double> origins;
  PeriodicBox box;
  bool reset;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    const Index row = atoms.table_row(i);
    const Vector3 now = box.fractional(atoms.positions[i]) + vector_cast<double>(images[row]);
    if (reset) origins.set(row, now);
    atoms.scratch.set(i, box.span(difference(now, origins[row])));
  }
};

}  // namespace ergodyn::detail::pair_forces

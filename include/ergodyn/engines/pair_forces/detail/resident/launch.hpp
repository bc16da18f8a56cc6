// The arguments of the resident kernel, which keeps a small system on the chip for many steps. This
// folder's entry point is stepper.hpp, and steps.hpp has the kernel itself.
//
// A pass is one sweep of the integrator over the atoms (../schedule.hpp): at most one evaluation of
// the forces, with the kicks and the drift that follow it.
//
// A team of thread blocks advances one system at a time. Each block holds the whole state and
// integrates every atom, but sums the pairs of only its share of the atoms. The blocks thus meet
// only once for each pass over the pairs, and the bits do not depend on how many there are.
//
// A launch leaves its result pending, and the next launch commits it to the system's own
// arrays. So the device can take the next steps before they are asked for, while the host reads
// the committed state.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/pass_table.hpp>
#include <ergodyn/engines/pair_forces/detail/resident/search.hpp>
#include <ergodyn/engines/pair_forces/detail/step_constants.hpp>
#include <ergodyn/engines/pair_forces/detail/term_storage.hpp>
#include <ergodyn/primitives/detail/neighbours/verlet_lists.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The most atoms. Building the lists takes a time that grows as their square.
inline constexpr int max_atoms = 4096;

/// The arrays that a step changes. The atoms are never sorted, so the rows are by number.
struct MovingArrays {
  Rows<double> positions;
  Rows<double> reference;
  Rows<double> velocities;
  Rows<double> forces;
  Rows<int> images;
};

/// The rest of what a step changes, with a measurement of the state.
struct State {
  StepStatus status{};
  ScheduleCursor cursor{};
  PeriodicBox box{};  ///< when the lists were built
  Index builds = 0;
  bool has_collapsed = false;  ///< whether a barostat has made the box too thin to go on
  Totals totals{};

  KOKKOS_FORCEINLINE_FUNCTION bool has_failed() const {
    return has_collapsed || status.first_unstable != StepStatus::no_atom;
  }
};

/// The constants and the device memory of one system.
struct System {
  StepConstants constants;
  const TabledPass* passes;
  const char* terms;  ///< the bytes of its TermList
  MovingArrays committed;
  MovingArrays pending;
  State* state;  ///< the rest of the pending state
  const int* numbers;
  const std::uint8_t* types;
  const double* inverse_masses;
  Rows<double> origins;
  TermTables term_tables;
  TermArrays term_arrays;  ///< a block replaces its per-atom arrays by its own
  // The neighbour lists; see lists.hpp.
  neighbours::SlotGroup* groups;  ///< [group][atom][piece]
  std::uint32_t* heads;           ///< [atom]
  int capacity;                   ///< in groups for each piece
};

/// The sizes in which the systems of one launch agree.
struct Shape {
  int atoms;
  int types;
  int passes;  ///< in the table
  int term_bytes;
  int staged_columns;
  int columns;
  int partners;  ///< of each atom
  bool general;  ///< whether the forces need the General code of the terms

  bool operator==(const Shape&) const = default;
};

/// The arrays of a block, with those first that gain most from being in shared memory.
namespace part {
enum : int {
  tile,  ///< the staged positions, or while the lists are built, the fixed-point ones
  passes,
  terms,
  inverse_masses,
  types,
  positions,  ///< both buffers
  velocities,
  reference,
  forces,
  values,
  sums,  ///< [sum][atom]: of the pairs, and then the table `per_atom`; or the queues of a build
  embedding,
  partners,
  images,
  end
};
}  // namespace part

/// Says where each of a block's arrays lies: in shared memory while it lasts, and otherwise in the
/// block's part of a buffer in global memory.
struct MemoryPlan {
  Array<int, part::end> offsets{};
  Array<bool, part::end> is_shared{};
  int shared_bytes;
  int global_bytes = 0;
  bool holds_atoms = false;  ///< whether all of AtomArrays are shared

  /// The arrays take the shared memory from `first_byte` up to `max_bytes`.
  MemoryPlan(const Shape& shape, int first_byte, int max_bytes) : shared_bytes(first_byte) {
    const int column = 8 * shape.atoms;
    const int tile_atoms = shape.atoms + searchers;  // with the dummy, and the padding of a Search
    const Array<int, part::end> sizes{tile_atoms * (8 * (3 + shape.staged_columns) + 1),
                                      shape.passes * int{sizeof(TabledPass)},
                                      shape.term_bytes,
                                      8 * shape.types,
                                      shape.atoms,
                                      6 * column,
                                      4 * column,
                                      3 * column,
                                      4 * column,
                                      shape.columns * column,
                                      math::max(per_atom_columns, shape.staged_columns) * column,
                                      column,
                                      shape.partners * column,
                                      12 * shape.atoms};
    for (int k = 0; k < part::end; ++k) {
      const int size = (sizes[k] + 15) / 16 * 16;
      is_shared[k] = shared_bytes + size <= max_bytes;
      int& used = is_shared[k] ? shared_bytes : global_bytes;
      offsets[k] = std::exchange(used, used + size);
      if (k == part::forces) holds_atoms = global_bytes == 0;
    }
  }
};

/// The actions of one launch. Each system goes through them in the order of the members.
struct Command {
  bool from_pending = false;  ///< commit the pending state, and go on from it with its lists
  bool runs = true;           ///< otherwise it only commits
  bool wraps = false;       ///< wrap the atoms, and make their positions the reference of new lists
  double displacement = 0;  ///< a time by which to drift the atoms, outside any step
  int steps = 0;            ///< at most max_steps

  /// It keeps both the time of a launch and any wasted work small.
  static constexpr int max_steps = 256;
};

struct Launch {
  /// Each exchanged number has a slot of two words, in each of two tables.
  static constexpr Index exchange_words = 4;

  const System* systems;
  int count;  ///< of the systems
  Shape shape;
  MemoryPlan memory;
  Command command;
  int teams;
  int team_size;        ///< in blocks
  char* global_memory;  ///< [block]: for the arrays that shared memory cannot hold
  /// [team][2][sum][atom][2]: the stamped slots in which the blocks of a team join their sums
  std::uint64_t* exchange;
  unsigned* rounds;  ///< [block]: the stamp of its last exchange
  State* results;    ///< [system], for the host

  /// The slots in one table of `exchange`.
  KOKKOS_FORCEINLINE_FUNCTION int exchange_length() const {
    return shape.atoms * math::max(per_atom_columns, shape.staged_columns);
  }
};

}  // namespace ergodyn::detail::pair_forces::resident

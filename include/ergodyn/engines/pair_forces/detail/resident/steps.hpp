// The resident kernel: it takes a small system through many passes of the integrator, with its
// thermostat and its neighbour lists, and ends by measuring it. launch.hpp explains the method.
#pragma once

#include <ergodyn/engines/pair_forces/detail/force_kernels.hpp>
#include <ergodyn/engines/pair_forces/detail/resident/serial_team.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The phases that evaluate the terms. `buffer` is the position buffer that is current.
template <class Team, class Terms>
struct TermPhases {
  using Atom = LocalAtom<ScaledBox>;

  KOKKOS_FORCEINLINE_FUNCTION static const Terms& terms_in(const BlockContext& context) {
    return *context.data<const Terms>(part::terms);
  }

  /// Stages all atoms, and stores their sums over the pairs in one of the block's tables. In float,
  /// positions are staged relative to the centre of the box.
  template <class Real, bool General, int Columns, class Add>
  KOKKOS_FORCEINLINE_FUNCTION static void sum_pairs(Team team, int buffer, int table) {
    using Tile = neighbours::SharedTile<Real, Terms::template needs_types<General>, Columns>;
    BlockContext& context = team.context();
    const int count = context.atoms;
    const Tile tile{context.tile<Real>(), (count + 2) / 2 * 2};
    const PeriodicBox& box = context.region.present;
    const auto stage_from = [&](const AtomArrays& atoms) {
      team.for_each_nowait(count + 1, [&](int slot) {
        const int i = math::min(slot, count - 1);
        Vector3 position = atoms.positions[i];
        if (slot == count) {  // the dummy, as in Tile::padding
          position = box.centre();
          position[1] += box.open[1] ? 1e19 : 4 * (box.lengths[1] + math::abs(box.tilts[2]));
        }
        if constexpr (!std::same_as<Real, double>) position = difference(position, box.centre());
        tile.set(slot, {vector_cast<Real>(position), static_cast<Real>(atoms.types[i])},
                 values_of<Real, Columns>(context.table(part::values), i));
      });
    };
    const Terms in_registers = terms_in(context);
    team.sum_pairs([&] { context.with_arrays(buffer, stage_from); },
                   SumPiece<Real, Tile, Add>{tile, Add{in_registers}, context.system, count, box,
                                             box.tilted(), context.term_arrays.special},
                   context.table(table));
  }

  template <class Real, bool General>
  KOKKOS_FORCEINLINE_FUNCTION static void embed_atoms([[maybe_unused]] Team team,
                                                      [[maybe_unused]] int buffer) {
    if constexpr (Terms::has_density) {
      sum_pairs<Real, General, 0, AddDensities<Real, Terms, General>>(team, buffer, part::sums);
      BlockContext& context = team.context();
      const AtomArrays atoms = context.arrays(buffer);
      team.for_each(context.atoms, [&](int i) {
        context.data<double>(part::embedding)[i] = terms_in(context).embed(
            values_of<Real, Terms::staged_columns>(context.table(part::sums), i),
            Atom{context.region, atoms, context.term_arrays, i});
      });
    }
  }

  /// Each thread adds to the forces of the atoms that it then updates.
  template <bool General>
  KOKKOS_FORCEINLINE_FUNCTION static void add_local_forces(Team team, int buffer) {
    BlockContext& context = team.context();
    const AtomArrays atoms = context.arrays(buffer);
    team.for_each_nowait(context.atoms, [&](int i) {
      ForceSums sums{atoms.forces[i], atoms.forces(i, virial_field)};
      add_local_terms<General>(terms_in(context), sums,
                               Atom{context.region, atoms, context.term_arrays, i});
      atoms.forces.set(i, sums.force);
      atoms.forces(i, virial_field) = sums.virial;
    });
  }

  template <class Real, bool General>
  KOKKOS_FORCEINLINE_FUNCTION static void compute_forces(Team team, int buffer) {
    embed_atoms<Real, General>(team, buffer);
    sum_pairs<Real, General, Terms::staged_columns, AddForce<Real, Terms, General>>(team, buffer,
                                                                                    part::forces);
    if constexpr (Terms::has_local) add_local_forces<General>(team, buffer);
  }

  ERGODYN_NOINLINE KOKKOS_FUNCTION static void measure(Team team, int buffer) {
    // The plain code suffices for the energy too, unless the terms read per-atom values.
    constexpr int columns = Terms::staged_columns;
    constexpr bool always_general = columns > 0;
    BlockContext& context = team.context();
    scale_box(team);
    embed_atoms<double, true>(team, buffer);
    context.launch.shape.general
        ? sum_pairs<double, true, columns, AddStress<Terms, true>>(team, buffer, part::sums)
        : sum_pairs<double, always_general, columns, AddStress<Terms, always_general>>(team, buffer,
                                                                                       part::sums);
    const AtomArrays atoms = context.arrays(buffer);
    team.for_each_nowait(context.atoms, [&](int i) {
      StressSums own{values_of<double, per_atom_columns>(context.table(part::sums), i)};
      add_local_terms<true>(terms_in(context), own,
                            Atom{context.region, atoms, context.term_arrays, i});
      if constexpr (Terms::has_density)
        own.add_unshared({context.data<double>(part::embedding)[i], {}});
      store_stress(own, atoms, i, context.table(part::sums));
    });
    sum_measurement(team, buffer);
  }
};

/// The part of a ScheduleCursor that every thread keeps, in one register. Its steps count from the
/// launch's first.
struct Progress {
  static constexpr int max_count = 511;
  static_assert(Command::max_steps <= max_count);

  unsigned step : 9;
  unsigned last_drift_step : 9;  ///< 0 if there has been no drift
  unsigned operation : 9;
  unsigned has_forces : 1;
  unsigned buffer : 1;
  unsigned displaces : 1;  ///< whether the Command's displacement is still to come
  unsigned builds : 1;     ///< whether the lists must be built before the next pass
  unsigned wraps : 1;      ///< whether that build wraps the atoms

  KOKKOS_FORCEINLINE_FUNCTION int row(const Command& command) const {
    const int left = command.steps - step;
    if (left == 0) return displaces ? TabledPass::drift_row : TabledPass::forces_row;
    return TabledPass::row_of(operation, has_forces, left == 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION ScheduleCursor from(const ScheduleCursor& first) const {
    return {first.step + step, static_cast<int>(operation),
            last_drift_step > 0 ? first.step + last_drift_step : first.last_drift_step,
            has_forces != 0, static_cast<int>(buffer)};
  }
};

/// Carries out the launch's command for the loaded system. Returns whether it has come to the end,
/// and measured the state. `Real` is the precision of the pair forces.
template <class Real, class Terms, class Generator, class Team>
KOKKOS_FORCEINLINE_FUNCTION bool take_steps(Team team) {
  using Phases = TermPhases<Team, Terms>;
  BlockContext& context = team.context();
  const Command& command = context.launch.command;
  State& state = context.state;
  if (command.displacement != 0)
    team.once([&] { context.tabled(TabledPass::drift_row).pass.drift = command.displacement; });
  if (command.from_pending) locate_partners(team);

  Progress at{0,
              0,
              0,
              state.cursor.has_forces && !command.wraps,
              0,
              command.displacement != 0,
              !command.from_pending,
              command.wraps};
  while (true) {
    if (at.builds) {
      build_lists(team, at.buffer, at.wraps);
      if (state.has_collapsed) break;
    }
    const int row = at.row(command);
    const PassSummary pass = context.tabled(row).summary;
    const bool is_done = row == TabledPass::forces_row && at.has_forces;
    if (is_done || (pass.ends_step && context.system.constants.bath.pistons.per_axis)) {
      Phases::measure(team, at.buffer);
      if (is_done) break;
    } else if (pass.ends_step) {
      sum_totals<total::virial, 2>(team, at.buffer);
    }
    if (pass.computes_forces) scale_box(team);
    if (pass.needs_bath) team.once([&] { advance_bath(team, row, at.step); });
    if (pass.computes_forces) {
      // NOLINTBEGIN(misc-redundant-expression): the two differ only if the terms have variants
      context.launch.shape.general
          ? Phases::template compute_forces<Real, Terms::has_variants>(team, at.buffer)
          : Phases::template compute_forces<Real, false>(team, at.buffer);
      // NOLINTEND(misc-redundant-expression)
    } else if (!pass.needs_bath) {
      team.synchronise();  // the update writes the status, which other threads may still be reading
    }
    update_atoms<Generator>(team, row, at.step, at.buffer);

    if (pass.drift_step > 0) at.last_drift_step = (at.step + pass.drift_step) & Progress::max_count;
    at.step = (at.step + pass.steps) & Progress::max_count;
    at.operation = pass.operation;
    at.has_forces = pass.has_forces;
    at.displaces = false;
    if (state.status.first_unstable != StepStatus::no_atom) break;
    at.buffer = at.buffer != pass.swaps_buffers;
    at.builds = at.wraps = state.status.queue.cancelled_after != neighbours::QueueStatus::never;
  }
  team.once([&] { state.cursor = at.from(state.cursor); });
  return !state.has_failed();
}

/// The work of one block, for each of its team's systems.
template <class Real, class Terms, class Generator, class Team>
KOKKOS_FORCEINLINE_FUNCTION void run_block(Team team, const Launch& launch, int block) {
  BlockContext& context = team.context();
  team.once([&] { context.start(launch, block); });
  for (int index = block / launch.team_size; index < launch.count; index += launch.teams) {
    load_system(team, index);
    if (!launch.command.runs) continue;
    // All blocks must have loaded the pending state before one overwrites it. A measurement makes
    // them meet too.
    if (context.state.has_failed() || !take_steps<Real, Terms, Generator>(team))
      team.synchronise_blocks();
    store_system(team, index);
  }
  team.once([&] { launch.rounds[block] = context.round; });
}

/// The portable kernel, in which each CPU thread is a team. Its memory lies behind that of the
/// blocks' other arrays.
template <class Real, class Terms, class Generator>
struct StepSerially {
  Launch launch;

  void operator()(Index team) const {
    char* const memory = launch.global_memory + Index{launch.teams} * launch.memory.global_bytes +
                         team * launch.memory.shared_bytes;
    run_block<Real, Terms, Generator>(SerialTeam{reinterpret_cast<BlockContext*>(memory)}, launch,
                                      static_cast<int>(team));
  }
};

// The next three functions have overloads in ../cuda/resident_kernel.hpp.

/// The fast memory of a block. For a CPU it is about the size of a cache.
template <class Space>
int max_shared_bytes(const Space& /*space*/) {
  return 1 << 18;
}

/// The most blocks that can run at once.
template <class Space>
int max_blocks(const Space& space) {
  return space.concurrency();
}

template <class Real, class Terms, class Generator, class Space>
void launch_steps(const Space& space, Launch launch) {
  for_each_task(space, "ergodyn::pair_forces::resident", launch.teams,
                StepSerially<Real, Terms, Generator>{launch});
}

}  // namespace ergodyn::detail::pair_forces::resident

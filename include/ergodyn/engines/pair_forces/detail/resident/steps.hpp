// The resident kernel: it takes a small system through many passes of the integrator, with its
// thermostat and its neighbour lists, and ends by measuring it. launch.hpp explains the method.
#pragma once

#include <ergodyn/engines/pair_forces/detail/force_kernels.hpp>
#include <ergodyn/engines/pair_forces/detail/resident/workplace.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The work of one block. `Real` is the precision of the pair forces.
template <class Team, class Real, class Terms, class Generator>
class Steps {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Steps(const Team& team, const Launch& launch, Workplace& work)
      : team_(team), launch_(launch), work_(work) {}

  /// Carries out the launch's command for each of the team's systems.
  KOKKOS_FORCEINLINE_FUNCTION void run(int team_number) {
    for (int index = team_number; index < launch_.count; index += launch_.teams) {
      load_system(team_, launch_, index, work_);
      if (!launch_.command.runs) continue;
      // All blocks must have loaded the staged state before one overwrites it. A measurement
      // makes them meet too.
      if (work_.state.has_failed() || !take_steps()) team_.meet();
      store_system(team_, launch_, index, work_);
    }
  }

 private:
  using Atom = LocalAtom<ScaledBox>;

  /// The part of a ScheduleCursor that every thread keeps. Its steps count from the launch's first.
  struct Progress {
    int step;
    int operation;
    int last_drift_step;  ///< 0 if there has been no drift
    bool has_forces;
    int buffer;
  };

  /// Returns whether it has come to the end, and measured the state.
  KOKKOS_FORCEINLINE_FUNCTION bool take_steps() {
    const Command& command = launch_.command;
    State& state = work_.state;
    auto* const table = work_.template data<TabledPass>(part::passes);
    bool displaces = command.displacement != 0;
    if (displaces)
      team_.once([&] { table[TabledPass::drift_row].pass.drift = command.displacement; });
    bool knows_search = !command.from_staged;
    command.from_staged ? locate_partners(team_, work_)
                        : build_lists(team_, work_, 0, command.wraps, false);
    const auto steps = static_cast<int>(command.steps);
    Progress at{0, 0, 0, state.cursor.has_forces && !command.wraps, 0};
    bool is_done = false;
    for (bool fails = state.has_collapsed; !fails; displaces = false) {
      is_done = !displaces && at.step == steps && at.has_forces;
      const int outside = displaces ? TabledPass::drift_row : TabledPass::forces_row;
      const TabledPass& next =
          table[at.step < steps
                    ? TabledPass::row_of(at.operation, at.has_forces, at.step + 1 == steps)
                    : outside];
      const Pass& pass = next.pass;
      if (is_done || (pass.ends_step && work_.system.constants.bath.pistons.per_axis)) {
        measure(at.buffer);
        if (is_done) break;
      } else if (pass.ends_step) {
        sum_totals<total::virial, 2>(team_, work_, at.buffer);
      }
      apply(pass, state.cursor.step + at.step, at.buffer);

      const ScheduleCursor& after = next.after;
      if (after.last_drift_step > 0)
        at.last_drift_step = at.step + static_cast<int>(after.last_drift_step);
      at.step += static_cast<int>(after.step);
      at.operation = after.operation;
      at.has_forces = after.has_forces;
      if (state.status.first_unstable != StepStatus::no_atom) break;
      at.buffer ^= after.buffer;
      if (state.status.queue.cancelled_after == neighbours::QueueStatus::never) continue;
      build_lists(team_, work_, at.buffer, true, knows_search);
      knows_search = true;
      fails = state.has_collapsed;
    }
    team_.once([&] {
      const ScheduleCursor before = state.cursor;
      state.cursor = {
          before.step + at.step, at.operation,
          at.last_drift_step > 0 ? before.step + at.last_drift_step : before.last_drift_step,
          at.has_forces, at.buffer};
    });
    return is_done;
  }

  /// Applies a pass of the table, which starts in the given step.
  KOKKOS_FORCEINLINE_FUNCTION void apply(const Pass& tabled, Index step, int buffer) {
    State& state = work_.state;
    if (tabled.computes_forces) scale_box();
    if (tabled.needs_bath()) team_.once([&] { advance_bath(work_, tabled, step); });
    if (tabled.computes_forces)
      is_general() ? compute_forces<Terms::has_variants>(buffer) : compute_forces<false>(buffer);
    // The update writes the status, which other threads may still be reading after the last pass.
    if (!tabled.computes_forces && !tabled.needs_bath()) team_.synchronise();
    Pass pass = tabled;
    if (pass.langevin_step >= 0) pass.langevin_step += step;
    const AtomUpdate update =
        work_.system.constants.update(pass, state.box, &state.status, 0, work_.arrays(buffer));
    team_.for_each(work_.atoms, [&](int i) { update.apply<Generator>(i, update.atoms.forces[i]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_general() const {
    return Terms::has_variants && launch_.shape.general;
  }

  KOKKOS_FORCEINLINE_FUNCTION const Terms& terms() const {
    return *work_.template data<const Terms>(part::terms);
  }

  KOKKOS_FORCEINLINE_FUNCTION void scale_box() const {
    if (!work_.has_barostat()) return;
    team_.once(
        [&] { work_.region.present = work_.state.box.scaled(work_.state.status.bath.box_scale); });
  }

  /// Stages all atoms, and returns the table of their sums over the pairs. In float, positions are
  /// staged relative to the centre of the box.
  template <class In, bool General, int Columns, class Add>
  KOKKOS_FORCEINLINE_FUNCTION Rows<double> sum_pairs(int buffer) {
    using Tile = neighbours::SharedTile<In, Terms::template needs_types<General>, Columns>;
    const int count = work_.atoms;
    const Tile tile{team_.template tile<In>(work_), (count + 2) / 2 * 2};
    const PeriodicBox& box = work_.region.present;
    const auto stage = [&] {
      const AtomArrays atoms = work_.arrays(buffer);
      team_.share_out(count + 1, [&](int slot) {
        const int i = math::min(slot, count - 1);
        Vector3 position = atoms.positions[i];
        if (slot == count) {  // the dummy, as in Tile::padding
          position = box.centre();
          position[1] += box.open[1] ? 1e19 : 4 * (box.lengths[1] + math::abs(box.tilts[2]));
        }
        if constexpr (!std::same_as<In, double>) position = difference(position, box.centre());
        tile.set(slot, {vector_cast<In>(position), static_cast<In>(atoms.types[i])},
                 values_of<In, Columns>(work_.table(part::values), i));
      });
    };
    const Terms in_registers = terms();
    return team_.sum_pairs(
        stage,
        SumLane<In, Tile, Add>{tile, Add{in_registers}, work_.system.groups, work_.system.heads,
                               count, vector_cast<In>(box.lengths), box.tilted(), box,
                               work_.system.constants.radius, work_.term_arrays.special},
        work_.table(part::sums));
  }

  template <class In, bool General>
  KOKKOS_FORCEINLINE_FUNCTION void embed_atoms([[maybe_unused]] int buffer) {
    if constexpr (Terms::has_density) {
      const Rows<double> sums = sum_pairs<In, General, 0, AddDensities<In, Terms, General>>(buffer);
      const AtomArrays atoms = work_.arrays(buffer);
      team_.for_each(work_.atoms, [&](int i) {
        work_.template data<double>(part::embedding)[i] =
            terms().embed(values_of<In, Terms::staged_columns>(sums, i),
                          Atom{work_.region, atoms, work_.term_arrays, i});
      });
    }
  }

  /// Each thread stores the forces of the atoms that it then updates.
  template <bool General>
  KOKKOS_FORCEINLINE_FUNCTION void compute_forces(int buffer) {
    embed_atoms<Real, General>(buffer);
    const Rows<double> pairs =
        sum_pairs<Real, General, Terms::staged_columns, AddForce<Real, Terms, General>>(buffer);
    const AtomArrays atoms = work_.arrays(buffer);
    team_.share_out(work_.atoms, [&](int i) {
      ForceSums sums{pairs[i], pairs(i, virial_field)};
      add_local_terms<General>(terms(), sums, Atom{work_.region, atoms, work_.term_arrays, i});
      atoms.forces.set(i, sums.force);
      atoms.forces(i, virial_field) = sums.virial;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void measure(int buffer) {
    // Terms that stage no values have the right energy without the General code too.
    constexpr int columns = Terms::staged_columns;
    constexpr bool always_general = columns > 0;
    scale_box();
    embed_atoms<double, true>(buffer);
    const Rows<double> pairs =
        !always_general && is_general()
            ? sum_pairs<double, true, columns, AddStress<Terms, true>>(buffer)
            : sum_pairs<double, always_general, columns, AddStress<Terms, always_general>>(buffer);
    const AtomArrays atoms = work_.arrays(buffer);
    team_.share_out(work_.atoms, [&](int i) {
      StressSums own{values_of<double, per_atom_columns>(pairs, i)};
      add_local_terms<true>(terms(), own, Atom{work_.region, atoms, work_.term_arrays, i});
      if constexpr (Terms::has_density)
        own.add_unshared({work_.template data<double>(part::embedding)[i], {}});
      store_stress(own, atoms, i, work_.table(part::sums));
    });
    sum_measurement(team_, work_, buffer);
  }

  Team team_;
  const Launch& launch_;
  Workplace& work_;
};

/// The portable kernel, in which each CPU thread is a team. Its memory lies behind that of the
/// blocks' other arrays.
template <class Real, class Terms, class Generator>
struct StepSerially {
  Launch launch;

  void operator()(Index team) const {
    char* const memory = launch.global_memory + Index{launch.teams} * launch.memory.global_bytes +
                         team * launch.memory.shared_bytes;
    const auto number = static_cast<int>(team);
    Steps<SerialTeam, Real, Terms, Generator>({number, launch.shape.atoms}, launch,
                                              *reinterpret_cast<Workplace*>(memory))
        .run(number);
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

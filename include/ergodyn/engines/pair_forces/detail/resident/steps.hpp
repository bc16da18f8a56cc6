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

  /// Returns whether it has come to the end, and measured the state.
  KOKKOS_FORCEINLINE_FUNCTION bool take_steps() {
    const Command& command = launch_.command;
    State& state = work_.state;
    const Index end = state.cursor.step + command.steps;
    bool knows_search = !command.from_staged;
    command.from_staged ? locate_partners(team_, work_)
                        : build_lists(team_, work_, command.wraps, false);
    for (bool displaces = command.displacement != 0; !state.has_failed(); displaces = false) {
      team_.once([&] { choose_pass(end, displaces); });
      const Pass& pass = work_.pass;
      if (work_.is_done || (pass.ends_step && work_.system.constants.bath.pistons.per_axis)) {
        measure();
        if (work_.is_done) return true;
      } else if (pass.ends_step) {
        sum_totals<total::virial, 2>(team_, work_, work_.pass_buffer);
      }
      if (pass.needs_bath()) team_.once([&] { advance_bath(work_); });
      if (pass.computes_forces)
        launch_.shape.general&& Terms::has_variants ? compute_forces<Terms::has_variants>()
                                                    : compute_forces<false>();
      update_atoms();
      if (state.status.first_unstable != StepStatus::no_atom) {
        team_.once([&] { state.cursor.buffer = work_.pass_buffer; });
      } else if (state.status.queue.cancelled_after != neighbours::QueueStatus::never) {
        build_lists(team_, work_, true, knows_search);
        knows_search = true;
      }
    }
    return false;
  }

  /// One thread calls it. The last pass leaves the forces of the final positions.
  KOKKOS_FORCEINLINE_FUNCTION void choose_pass(Index end, bool displaces) const {
    const State& state = work_.state;
    ScheduleCursor cursor = state.cursor;
    work_.pass_buffer = cursor.buffer;
    work_.is_done = !displaces && cursor.step == end && cursor.has_forces;
    const StepSchedule schedule{work_.template data<Operation>(part::operations),
                                launch_.shape.operations, work_.has_barostat()};
    Pass pass;
    if (displaces) {
      pass.drift = launch_.command.displacement;
      cursor.buffer = 1 - cursor.buffer;
      cursor.has_forces = false;
    } else if (cursor.step < end) {
      pass = schedule.next(cursor, end);
    } else {
      pass.computes_forces = cursor.has_forces = true;
    }
    work_.pass = pass;
    work_.state.cursor = cursor;
    if (schedule.has_barostat) work_.region.present = state.box.scaled(state.status.bath.box_scale);
  }

  KOKKOS_FORCEINLINE_FUNCTION const Terms& terms() const {
    return *work_.template data<const Terms>(part::terms);
  }

  /// Stages all atoms, and returns the table of their sums over the pairs. In float, positions are
  /// staged relative to the centre of the box.
  template <class In, bool General, int Columns, class Add>
  KOKKOS_FORCEINLINE_FUNCTION Rows<double> sum_pairs() {
    using Tile = neighbours::SharedTile<In, Terms::template needs_types<General>, Columns>;
    const int count = work_.atoms;
    const Tile tile{team_.template tile<In>(work_), (count + 2) / 2 * 2};
    const AtomArrays atoms = work_.arrays(work_.pass_buffer);
    const PeriodicBox& box = work_.region.present;
    team_.for_each(count + 1, [&](int slot) {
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
    return team_.sum_pairs(count,
                           SumLane<In, Tile, Add>{tile, Add{terms()}, work_.system, box,
                                                  work_.term_arrays.special, count},
                           work_.table(part::sums));
  }

  template <class In, bool General>
  KOKKOS_FORCEINLINE_FUNCTION void embed_atoms() {
    if constexpr (Terms::has_density) {
      const Rows<double> sums = sum_pairs<In, General, 0, AddDensities<In, Terms, General>>();
      const AtomArrays atoms = work_.arrays(work_.pass_buffer);
      team_.for_each(work_.atoms, [&](int i) {
        work_.template data<double>(part::embedding)[i] =
            terms().embed(values_of<In, Terms::staged_columns>(sums, i),
                          Atom{work_.region, atoms, work_.term_arrays, i});
      });
    }
  }

  /// Each thread stores the forces of the atoms that it then updates.
  template <bool General>
  KOKKOS_FORCEINLINE_FUNCTION void compute_forces() {
    embed_atoms<Real, General>();
    const Rows<double> pairs =
        sum_pairs<Real, General, Terms::staged_columns, AddForce<Real, Terms, General>>();
    const AtomArrays atoms = work_.arrays(work_.pass_buffer);
    team_.share_out(work_.atoms, [&](int i) {
      ForceSums sums{pairs[i], pairs(i, virial_field)};
      add_local_terms<General>(terms(), sums, Atom{work_.region, atoms, work_.term_arrays, i});
      atoms.forces.set(i, sums.force);
      atoms.forces(i, virial_field) = sums.virial;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void update_atoms() {
    State& state = work_.state;
    const AtomUpdate update = work_.system.constants.update(work_.pass, state.box, &state.status, 0,
                                                            work_.arrays(work_.pass_buffer));
    team_.for_each(work_.atoms, [&](int i) { update.apply<Generator>(i, update.atoms.forces[i]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void measure() {
    embed_atoms<double, true>();
    const Rows<double> pairs = sum_pairs<double, true, Terms::staged_columns, AddStress<Terms>>();
    const AtomArrays atoms = work_.arrays(work_.pass_buffer);
    team_.share_out(work_.atoms, [&](int i) {
      StressSums own{values_of<double, per_atom_columns>(pairs, i)};
      add_local_terms<true>(terms(), own, Atom{work_.region, atoms, work_.term_arrays, i});
      if constexpr (Terms::has_density)
        own.add_unshared({work_.template data<double>(part::embedding)[i], {}});
      store_stress(own, atoms, i, work_.table(part::sums));
    });
    sum_measurement(team_, work_, work_.pass_buffer);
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
    Steps<SerialTeam, Real, Terms, Generator>({number}, launch,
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

// One block's copy of a resident system, and the work on it that does not depend on the force
// terms: loading and storing it, building its lists, summing its totals and advancing its bath.
//
// A `Team` runs the parallel phases. It is BlockTeam on Cuda, and SerialTeam in the portable form,
// which documents the functions. The phases find their arguments in the BlockContext, so that no
// register is held from one to the next: shared memory leaves too little cache for spilled ones.
// The rare phases are not inlined, which keeps their spills out of the others.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/lists.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The box as the terms that need no list see it; see LocalAtom.
struct ScaledBox {
  PeriodicBox present;

  KOKKOS_FORCEINLINE_FUNCTION const PeriodicBox& box() const { return present; }
  KOKKOS_FORCEINLINE_FUNCTION Vector3 in_image(neighbours::SlotSource source,
                                               const Vector3& position) const {
    return position + present.span({source.image(0), source.image(1), source.image(2)});
  }
};

/// The launch's arguments, and the system that a block is working on. It lies at the start of the
/// block's shared memory, and the tile follows it.
struct alignas(16) BlockContext {
  Launch launch;
  int block;                ///< its number in the launch
  int member;               ///< its number in the team
  Range share;              ///< the atoms whose lists and pairs it works on
  unsigned round;           ///< the stamp of its last exchange
  std::uint64_t* exchange;  ///< its team's part of Launch::exchange
  System system;
  State state;
  Search search;
  bool knows_search;
  ScaledBox region;        ///< in which the pairs are summed next
  TermArrays term_arrays;  ///< the block's own
  int atoms;
  Array<char*, part::end> parts;

  /// One thread calls it, before anything else.
  KOKKOS_FORCEINLINE_FUNCTION void start(const Launch& arguments, int number) {
    launch = arguments;
    atoms = arguments.shape.atoms;
    block = number;
    member = number % arguments.team_size;
    const int first = member * atoms / arguments.team_size;
    share = {first, (member + 1) * atoms / arguments.team_size - first};
    round = arguments.rounds[number];
    exchange = arguments.exchange + Launch::exchange_words * (number / arguments.team_size) *
                                        arguments.exchange_length();
  }

  /// The memory of the tile, which holds different types in turn.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* tile() {
    return reinterpret_cast<T*>(this + 1);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* data(int which) const {
    return reinterpret_cast<T*>(parts[which]);
  }
  template <class T = double>
  KOKKOS_FORCEINLINE_FUNCTION Rows<T> table(int which, int first_column = 0) const {
    return {data<T>(which) + first_column * atoms, {1, atoms}};
  }

  /// `Shared` promises that the arrays are all in shared memory.
  template <bool Shared = false>
  KOKKOS_FORCEINLINE_FUNCTION AtomArrays arrays(int buffer) {
    const auto start = [&](int which) {
      return Shared ? reinterpret_cast<char*>(this) + launch.memory.offsets[which] : parts[which];
    };
    const auto columns = [&](int which, int first) {
      return Rows<double>{reinterpret_cast<double*>(start(which)) + first * atoms, {1, atoms}};
    };
    return {columns(part::positions, 3 * buffer),
            columns(part::positions, 3 - 3 * buffer),
            columns(part::reference, 0),
            columns(part::velocities, 0),
            columns(part::forces, 0),
            system.numbers,
            reinterpret_cast<std::uint8_t*>(start(part::types)),
            reinterpret_cast<double*>(start(part::inverse_masses)),
            nullptr};
  }

  /// Calls use(arrays(buffer)). A GPU gets a faster copy of that code for arrays that it knows to
  /// be in shared memory.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void with_arrays(int buffer, const Use& use) {
#ifdef __CUDA_ARCH__
    if (launch.memory.holds_atoms) return use(arrays<true>(buffer));
#endif
    use(arrays(buffer));
  }

  KOKKOS_FORCEINLINE_FUNCTION MovingArrays moving() {
    const AtomArrays all = arrays(state.cursor.buffer);
    return {all.positions, all.reference, all.velocities, all.forces, table<int>(part::images)};
  }

  KOKKOS_FORCEINLINE_FUNCTION TabledPass& tabled(int row) {
    return reinterpret_cast<TabledPass*>(reinterpret_cast<char*>(this) +
                                         launch.memory.offsets[part::passes])[row];
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_barostat() const {
    return system.constants.bath.pistons.count > 0;
  }
};

/// The variables of one atom that a time step changes.
struct MovingAtom {
  Vector3 position;
  Vector3 reference;
  Vector3 velocity;
  Vector3 force;
  double heat;
  double virial;
  Array<int, 3> image;

  KOKKOS_FORCEINLINE_FUNCTION static MovingAtom load(const MovingArrays& from, int i) {
    return {from.positions[i],
            from.reference[i],
            from.velocities[i],
            from.forces[i],
            from.velocities(i, heat_field),
            from.forces(i, virial_field),
            from.images[i]};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const MovingArrays& to, int i) const {
    to.positions.set(i, position);
    to.reference.set(i, reference);
    to.velocities.set(i, velocity);
    to.velocities(i, heat_field) = heat;
    to.forces.set(i, force);
    to.forces(i, virial_field) = virial;
    to.images.set(i, image);
  }
};

/// Copies `bytes` bytes, a multiple of 4, with all threads. The caller must synchronise them before
/// the bytes are used as another type.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void copy_words(const Team& team, void* to, const void* from,
                                            int bytes) {
  team.for_each_nowait(bytes / 4, [&](int k) {
    static_cast<std::uint32_t*>(to)[k] = static_cast<const std::uint32_t*>(from)[k];
  });
}

/// Loads system number `index`, and commits it if its state is pending.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void load_system(Team team, int index) {
  BlockContext& context = team.context();
  const Launch& launch = context.launch;
  const Shape& shape = launch.shape;
  team.synchronise();
  copy_words(team, &context.system, launch.systems + index, sizeof(System));
  copy_words(team, &context.state, launch.systems[index].state, sizeof(State));
  team.for_each_nowait(part::end, [&](int k) {
    char* const global = launch.global_memory + Index{context.block} * launch.memory.global_bytes;
    context.parts[k] = (launch.memory.is_shared[k] ? reinterpret_cast<char*>(&context) : global) +
                       launch.memory.offsets[k];
  });
  team.once([&] {
    const System& system = context.system;
    context.state.cursor.buffer = 0;
    context.knows_search = false;
    context.region.present = context.state.box;
    context.term_arrays = system.term_arrays;
    context.term_arrays.values = context.table(part::values);
    context.term_arrays.images = context.table<int>(part::images);
    context.term_arrays.set_partners(context.data<neighbours::SlotSource>(part::partners),
                                     shape.atoms);
  });

  const System& system = context.system;
  copy_words(team, context.parts[part::terms], system.terms, shape.term_bytes);
  copy_words(team, context.parts[part::passes], system.passes,
             shape.passes * int{sizeof(TabledPass)});
  copy_words(team, context.parts[part::inverse_masses], system.inverse_masses, 8 * shape.types);
  const bool commits = launch.command.from_pending;
  const Range mine = context.share;
  const MovingArrays own = context.moving();
  team.for_each(shape.atoms, [&](int i) {
    const MovingAtom atom = MovingAtom::load(commits ? system.pending : system.committed, i);
    context.data<std::uint8_t>(part::types)[i] = system.types[i];
    for (int k = 0; k < shape.columns; ++k)
      context.term_arrays.values(i, k) = system.term_tables.properties(i, k);
    atom.store(own, i);
    if (commits && i >= mine.begin && i < mine.begin + mine.count) atom.store(system.committed, i);
  });
}

/// Stores the system as pending, and reports its state to the host.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void store_system(Team team, int index) {
  BlockContext& context = team.context();
  const Launch& launch = context.launch;
  const Range mine = context.share;
  const MovingArrays own = context.moving();
  team.for_each_nowait(static_cast<int>(mine.count), [&](int k) {
    const int i = static_cast<int>(mine.begin) + k;
    MovingAtom::load(own, i).store(context.system.pending, i);
  });
  if (context.member != 0) return;
  copy_words(team, context.system.state, &context.state, sizeof(State));
  copy_words(team, launch.results + index, &context.state, sizeof(State));
}

/// Finds the periodic image of each of the atoms' partners, from the reference positions.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void locate_partners(Team team) {
  BlockContext& context = team.context();
  const TermTables& tables = context.system.term_tables;
  if (tables.width == 0) return;
  AtomArrays atoms = context.arrays(0);
  atoms.positions = atoms.reference;
  team.for_each(context.atoms,
                LocatePartners{atoms, tables, context.system.numbers,
                               context.data<neighbours::SlotSource>(part::partners),
                               context.state.box, context.atoms, context.atoms, nullptr});
}

/// The part of `build_lists` that one thread does.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void prepare_build(Team team, bool wraps) {
  BlockContext& context = team.context();
  State& state = context.state;
  if (wraps) {
    context.region.present = state.box = state.box.scaled(state.status.bath.box_scale);
    state.status.bath.box_scale = {1, 1, 1};
    state.status.queue = {};
    ++state.builds;
  }
  if (context.knows_search && !context.has_barostat()) return;
  context.knows_search = true;
  const double radius = context.system.constants.radius;
  context.search = Search::of(state.box, radius);
  state.has_collapsed = !(context.search.min_width >= collapsed_width_in_radii * radius);
}

/// Builds this block's lists from the reference positions. With `wraps`, it first wraps the atoms
/// into the present box, and makes them the reference.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void build_lists(Team team, int buffer, bool wraps) {
  BlockContext& context = team.context();
  State& state = context.state;
  team.once([&] { prepare_build(team, wraps); });
  auto* const points = context.tile<FixedPoint>();
  auto* const coarse = reinterpret_cast<CoarsePoints*>(points + context.atoms);
  const AtomArrays atoms = context.arrays(buffer);
  const WrapIntoBox wrap{atoms, context.table<int>(part::images), state.box};
  team.for_each(context.atoms, [&](int i) {
    if (wraps) {
      wrap(i);
      atoms.reference.set(i, atoms.positions[i]);
    }
    points[i] = context.search.fixed(difference(atoms.reference[i], state.box.origin));
    CoarsePoints::set(coarse, i, points[i]);
  });
  locate_partners(team);
  team.build_lists(BuildList{context.search, points, coarse, context.term_arrays.special,
                             context.system.groups, context.system.heads, context.system.capacity,
                             context.atoms});
}

/// Sums `Count` of the totals of sums.hpp, from number `First` on.
template <int First, int Count, class Team>
KOKKOS_FORCEINLINE_FUNCTION void sum_totals(Team team, int buffer) {
  BlockContext& context = team.context();
  context.with_arrays(buffer, [&](const AtomArrays& atoms) {
    const AtomTerms terms{atoms, context.table(part::sums)};
    team.template sum<Count>(
        context.atoms, [&](int k, int i) { return terms(First + k, i); },
        context.state.totals.values + First);
  });
}

/// Sums all totals but the minimiser's, once the table `per_atom` is filled.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void sum_measurement(Team team, int buffer) {
  BlockContext& context = team.context();
  constexpr int first = total::twice_kinetic_along;
  team.for_each(context.atoms,
                ComputeDisplacements{context.arrays(buffer), context.table<int>(part::images),
                                     context.system.origins, context.region.present, false});
  sum_totals<first, 8>(team, buffer);
  sum_totals<first + 8, 8>(team, buffer);
  sum_totals<first + 16, total::end - first - 16>(team, buffer);
}

/// Returns a pass from the table, with the step numbers that it has after `steps` steps of this
/// launch.
KOKKOS_FORCEINLINE_FUNCTION Pass pass_at(BlockContext& context, int row, int steps) {
  Pass pass = context.tabled(row).pass;
  const Index step = context.state.cursor.step + steps;
  pass.step += step;
  if (pass.langevin_step >= 0) pass.langevin_step += step;
  return pass;
}

/// Advances the bath before a pass; see `pass_at`. One thread calls it.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void advance_bath(Team team, int row, int steps) {
  BlockContext& context = team.context();
  State& state = context.state;
  context.system.constants.advance_bath(pass_at(context, row, steps), state.box, &state.status, 0,
                                        state.totals.values)(0);
}

/// Applies a pass to the atoms, with their stored forces.
template <class Generator, class Team>
KOKKOS_FORCEINLINE_FUNCTION void update_atoms(Team team, int row, int steps, int buffer) {
  BlockContext& context = team.context();
  const auto update_of = [&](const Pass& pass, const AtomArrays& atoms) {
    return context.system.constants.update(pass, context.state.box, &context.state.status, 0,
                                           atoms);
  };
  const Pass& tabled = context.tabled(row).pass;
  if (tabled.langevin_step >= 0 || tabled.moves_box) {
    const AtomUpdate update = update_of(pass_at(context, row, steps), context.arrays(buffer));
    return team.for_each(context.atoms,
                         [&](int i) { update.apply<Generator>(i, update.atoms.forces[i]); });
  }
  // Every block updates every atom, so the usual passes get a loop without branches.
  const BathState& bath = context.state.status.bath;
  const Vector3 end_factor = tabled.ends_step ? bath.end_factor : Vector3{1, 1, 1};
  const Vector3 start_factor = tabled.starts_step ? bath.start_factor : Vector3{1, 1, 1};
  const double kick = tabled.kick;
  const double second_kick = tabled.second_kick;
  context.with_arrays(buffer, [&](const AtomArrays& atoms) {
    const AtomUpdate update = update_of({.drift = tabled.drift}, atoms);
    team.for_each(context.atoms, [&](int i) {
      const double inverse_mass = atoms.inverse_masses[atoms.types[i]];
      const Vector3 force = kick != 0 || second_kick != 0 ? atoms.forces[i] : Vector3{};
      Vector3 v = times(start_factor, times(end_factor, atoms.velocities[i]));
      v = plus_times(plus_times(v, kick * inverse_mass, force), second_kick * inverse_mass, force);
      if (update.pass.drift != 0) update.drift(i, v, atoms.positions[i], atoms.reference[i]);
      atoms.velocities.set(i, v);
    });
  });
}

/// Brings `region` up to date with the barostat.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void scale_box(Team team) {
  BlockContext& context = team.context();
  if (context.has_barostat())
    team.once([&] {
      context.region.present = context.state.box.scaled(context.state.status.bath.box_scale);
    });
}

}  // namespace ergodyn::detail::pair_forces::resident

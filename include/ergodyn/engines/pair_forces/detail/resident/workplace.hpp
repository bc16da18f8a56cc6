// One block's copy of a resident system, and the work on it that does not depend on the force
// terms: loading and storing it, building its lists, summing its totals and advancing its bath.
//
// A `Team` runs the parallel phases. It is BlockTeam on Cuda, and SerialTeam in the portable form,
// which documents the functions.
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

/// It lies at the start of the block's shared memory, and the tile follows it.
struct alignas(16) Workplace {
  System system;
  State state;
  Search search;
  ScaledBox region;        ///< in which the pairs are summed next
  TermArrays term_arrays;  ///< the block's own
  int atoms;
  Array<char*, part::end> parts;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* data(int which) const {
    return reinterpret_cast<T*>(parts[which]);
  }
  template <class T = double>
  KOKKOS_FORCEINLINE_FUNCTION Rows<T> table(int which, int first_column = 0) const {
    return {data<T>(which) + first_column * atoms, {1, atoms}};
  }

  KOKKOS_FORCEINLINE_FUNCTION AtomArrays arrays(int buffer) const {
    return {table(part::positions, 3 * buffer),
            table(part::positions, 3 - 3 * buffer),
            table(part::reference),
            table(part::velocities),
            table(part::forces),
            system.numbers,
            data<std::uint8_t>(part::types),
            data<double>(part::inverse_masses),
            nullptr};
  }

  KOKKOS_FORCEINLINE_FUNCTION MovingArrays moving() const {
    const AtomArrays all = arrays(state.cursor.buffer);
    return {all.positions, all.reference, all.velocities, all.forces, table<int>(part::images)};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_barostat() const {
    return system.constants.bath.pistons.count > 0;
  }
};

/// All that a step changes of one atom.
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
  team.share_out(bytes / 4, [&](int k) {
    static_cast<std::uint32_t*>(to)[k] = static_cast<const std::uint32_t*>(from)[k];
  });
}

/// Loads system number `index`, and commits it if it comes from the staging area.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void load_system(Team team, const Launch& launch, int index,
                                                  Workplace& work) {
  const Shape& shape = launch.shape;
  team.synchronise();
  copy_words(team, &work.system, launch.systems + index, sizeof(System));
  copy_words(team, &work.state, launch.systems[index].state, sizeof(State));
  team.share_out(part::end, [&](int k) {
    char* const global = launch.global_memory + Index{team.block()} * launch.memory.global_bytes;
    work.parts[k] = (launch.memory.is_shared[k] ? reinterpret_cast<char*>(&work) : global) +
                    launch.memory.offsets[k];
  });
  team.once([&] {
    const System& system = work.system;
    work.atoms = shape.atoms;
    work.state.cursor.buffer = 0;
    work.region.present = work.state.box;
    work.term_arrays = system.term_arrays;
    work.term_arrays.values = work.table(part::values);
    work.term_arrays.images = work.table<int>(part::images);
    work.term_arrays.set_partners(work.data<neighbours::SlotSource>(part::partners), shape.atoms);
  });

  const System& system = work.system;
  copy_words(team, work.parts[part::terms], system.terms, shape.term_bytes);
  copy_words(team, work.parts[part::passes], system.passes, shape.passes * int{sizeof(TabledPass)});
  copy_words(team, work.parts[part::inverse_masses], system.inverse_masses, 8 * shape.types);
  const bool commits = launch.command.from_staged;
  const Range mine = team.my_share();
  const MovingArrays own = work.moving();
  team.for_each(shape.atoms, [&](int i) {
    const MovingAtom atom = MovingAtom::load(commits ? system.staged : system.committed, i);
    work.data<std::uint8_t>(part::types)[i] = system.types[i];
    for (int k = 0; k < shape.columns; ++k)
      work.term_arrays.values(i, k) = system.term_tables.properties(i, k);
    atom.store(own, i);
    if (commits && i >= mine.begin && i < mine.begin + mine.count) atom.store(system.committed, i);
  });
}

/// Stores the system in the staging area, and reports its state to the host.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void store_system(Team team, const Launch& launch, int index,
                                                   const Workplace& work) {
  const Range mine = team.my_share();
  const MovingArrays own = work.moving();
  team.share_out(static_cast<int>(mine.count), [&](int k) {
    const int i = static_cast<int>(mine.begin) + k;
    MovingAtom::load(own, i).store(work.system.staged, i);
  });
  if (team.member() != 0) return;
  copy_words(team, work.system.state, &work.state, sizeof(State));
  copy_words(team, launch.results + index, &work.state, sizeof(State));
}

/// Finds the periodic image of each of the atoms' partners, from the reference positions.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void locate_partners(const Team& team, Workplace& work) {
  const TermTables& tables = work.system.term_tables;
  if (tables.width == 0) return;
  AtomArrays atoms = work.arrays(0);
  atoms.positions = atoms.reference;
  team.for_each(work.atoms, LocatePartners{atoms, tables, work.system.numbers,
                                           work.data<neighbours::SlotSource>(part::partners),
                                           work.state.box, work.atoms, work.atoms, nullptr});
}

/// Builds this block's lists from the reference positions. With `wraps`, it first wraps the atoms
/// into the present box, and makes them the reference.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void build_lists(Team team, Workplace& work, int buffer,
                                                  bool wraps, bool knows_search) {
  State& state = work.state;
  team.once([&] {
    if (wraps) {
      work.region.present = state.box = state.box.scaled(state.status.bath.box_scale);
      state.status.bath.box_scale = {1, 1, 1};
      state.status.queue = {};
      ++state.builds;
    }
    if (knows_search && !work.has_barostat()) return;
    const double radius = work.system.constants.radius;
    work.search = Search::of(state.box, radius);
    state.has_collapsed = !(work.search.min_width >= min_width_in_radii * radius);
  });
  FixedPoint* const points = team.template tile<FixedPoint>(work);
  auto* const coarse = reinterpret_cast<CoarsePoints*>(points + work.atoms);
  const AtomArrays atoms = work.arrays(buffer);
  const WrapIntoBox wrap{atoms, work.table<int>(part::images), state.box};
  team.for_each(work.atoms, [&](int i) {
    if (wraps) {
      wrap(i);
      atoms.reference.set(i, atoms.positions[i]);
    }
    points[i] = work.search.fixed(difference(atoms.reference[i], state.box.origin));
    CoarsePoints::set(coarse, i, points[i]);
  });
  locate_partners(team, work);
  const System& system = work.system;
  team.build_lists(BuildList{work.search, points, coarse, work.term_arrays.special, system.groups,
                             system.heads, system.capacity, work.atoms});
}

/// Sums `Count` of the totals of sums.hpp, from number `First` on.
template <int First, int Count, class Team>
KOKKOS_FORCEINLINE_FUNCTION void sum_totals(const Team& team, Workplace& work, int buffer) {
  const AtomTerms terms{work.arrays(buffer), work.table(part::sums)};
  team.template sum<Count>(
      work.atoms, [&](int k, int i) { return terms(First + k, i); },
      work.state.totals.values + First);
}

/// Sums all totals but the minimiser's, once the table `per_atom` is filled.
template <class Team>
ERGODYN_NOINLINE KOKKOS_FUNCTION void sum_measurement(Team team, Workplace& work, int buffer) {
  constexpr int first = total::twice_kinetic_along;
  team.for_each(work.atoms, ComputeDisplacements{work.arrays(buffer), work.table<int>(part::images),
                                                 work.system.origins, work.region.present, false});
  sum_totals<first, 8>(team, work, buffer);
  sum_totals<first + 8, 8>(team, work, buffer);
  sum_totals<first + 16, total::end - first - 16>(team, work, buffer);
}

/// Advances the bath before a pass, which starts in the given step. One thread calls it.
ERGODYN_NOINLINE KOKKOS_INLINE_FUNCTION void advance_bath(Workplace& work, const Pass& tabled,
                                                          Index step) {
  State& state = work.state;
  Pass pass = tabled;
  pass.step += step;
  work.system.constants.advance_bath(pass, state.box, &state.status, 0, state.totals.values)(0);
}

/// The portable Team, which is a single thread.
struct SerialTeam {
  int number;  ///< among the teams of the launch
  int atoms;

  /// This block's number in the launch, and in its team.
  KOKKOS_FUNCTION int block() const { return number; }
  KOKKOS_FUNCTION int member() const { return 0; }
  /// The atoms whose lists and pairs this block works on.
  KOKKOS_FUNCTION Range my_share() const { return {0, atoms}; }
  /// The memory of the tile, which holds different types in turn.
  template <class T>
  KOKKOS_FUNCTION T* tile(Workplace& work) const {
    return reinterpret_cast<T*>(&work + 1);
  }

  /// Makes the writes of the block's threads visible to each other. Here it keeps the compiler from
  /// reordering accesses of different types.
  KOKKOS_FUNCTION void synchronise() const { asm volatile("" : : : "memory"); }

  /// Does the same for all blocks of the team.
  KOKKOS_FUNCTION void meet() { synchronise(); }

  /// Calls body(i) for each i in [0, count), shared among the block's threads.
  template <class Body>
  KOKKOS_FUNCTION void share_out(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i);
  }

  // The remaining functions end by synchronising the block.

  template <class Body>
  KOKKOS_FUNCTION void for_each(int count, const Body& body) const {
    share_out(count, body);
    synchronise();
  }

  /// Calls body() on one thread, once all have finished what came before.
  template <class Body>
  KOKKOS_FUNCTION void once(const Body& body) const {
    synchronise();
    body();
    synchronise();
  }

  /// Sets totals[k] to the sum of term(k, i) over i in [0, count), for each k below `Count`.
  template <int Count, class Term>
  KOKKOS_FUNCTION void sum(int count, const Term& term, double* totals) const {
    for (int k = 0; k < Count; ++k) {
      totals[k] = 0;
      for (int i = 0; i < count; ++i) totals[k] += term(k, i);
    }
    synchronise();
  }

  KOKKOS_FUNCTION void build_lists(const BuildList& list) const {
    for (int atom = 0; atom < atoms; ++atom) {
      BuildList::Found found[lanes];
      int count = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        list.find(atom, lane, found[lane]);
        count += found[lane].count;
      }
      for (int lane = 0, before = 0; lane < lanes; before += found[lane++].count)
        list.write(atom, lane, found[lane], before, count);
    }
    synchronise();
  }

  /// Calls `stage()`, and synchronises. Then adds up the sums of a SumLane over the lanes, and
  /// returns a table of them for all atoms. The table is `local`, unless the team has several
  /// blocks.
  template <class Stage, class Lane>
  KOKKOS_FUNCTION Rows<double> sum_pairs(const Stage& stage, const Lane& sum_lane,
                                         const Rows<double>& local) {
    stage();
    synchronise();
    for (int atom = 0; atom < atoms; ++atom) {
      typename Lane::Sums sums{};
      for (int lane = 0; lane < lanes; ++lane)
        sums = sums + sum_lane(atom, lane, sum_lane.start_of(atom, lane));
      for (int k = 0; k < Lane::count; ++k) local(atom, k) = sums[k];
    }
    synchronise();
    return local;
  }
};

}  // namespace ergodyn::detail::pair_forces::resident

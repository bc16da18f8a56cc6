// The portable form of the parallel phases of the resident kernel.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/block_context.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The portable Team, which is a single thread.
struct SerialTeam {
  BlockContext* block_context;

  KOKKOS_FUNCTION BlockContext& context() const { return *block_context; }

  /// Makes the writes of the block's threads visible to each other. Here it keeps the compiler from
  /// reordering accesses of different types.
  KOKKOS_FUNCTION void synchronise() const { asm volatile("" : : : "memory"); }

  /// Waits until all blocks of the team have come here.
  KOKKOS_FUNCTION void synchronise_blocks() const { synchronise(); }

  /// Calls body(i) for each i in [0, count), shared among the block's threads.
  template <class Body>
  KOKKOS_FUNCTION void for_each_nowait(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i);
  }

  // The remaining functions end by synchronising the block.

  template <class Body>
  KOKKOS_FUNCTION void for_each(int count, const Body& body) const {
    for_each_nowait(count, body);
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
    auto* const queue = context().data<neighbours::Slot>(part::sums);
    for (int atom = 0; atom < context().atoms; ++atom) {
      const FixedPoint own = list.points[atom];
      int candidates = 0;
      for (int searcher = 0; searcher < searchers; ++searcher) {
        const BuildList::Candidates found = list.candidates(own, searcher);
        found.append_to(queue + candidates, searcher);
        candidates += found.count;
      }
      int count = 0;
      for (int k = 0; k < candidates; ++k) {
        const unsigned entry = list.unless_excluded(atom, own, list.entry_of(atom, own, queue[k]));
        if (entry != BuildList::no_entry) queue[count++] = static_cast<neighbours::Slot>(entry);
      }
      for (int searcher = 0; searcher < searchers; ++searcher)
        list.write(atom, own, searcher, queue, count);
    }
    synchronise();
  }

  /// Calls `stage()`, and synchronises. Then adds up the sums of a SumPiece over the pieces, and
  /// stores them in a table for all atoms.
  template <class Stage, class Piece>
  KOKKOS_FUNCTION void sum_pairs(const Stage& stage, const Piece& sum_piece,
                                 const Rows<double>& table) const {
    stage();
    synchronise();
    for (int atom = 0; atom < context().atoms; ++atom) {
      typename Piece::Sums sums{};
      for (int piece = 0; piece < pieces; ++piece)
        sums = sums + sum_piece(atom, piece, sum_piece.start_of(atom, piece));
      for (int k = 0; k < Piece::count; ++k) table(atom, k) = sums[k];
    }
    synchronise();
  }
};

}  // namespace ergodyn::detail::pair_forces::resident

// The portable kernels for one level of a breadth-first search, in either direction. Beamer,
// Asanović and Patterson, "Direction-optimizing breadth-first search".
//
// The frontier is the set of vertices found at the previous level. Top-down, the frontier's
// vertices claim their unvisited neighbours. Bottom-up, each unvisited vertex looks for a neighbour
// in the frontier. An arc is one direction of an edge, and sets of vertices are bitmaps of 32-bit
// words. `Bfs` chooses the direction; cuda/levels.hpp overloads `launch_level`.
#pragma once

#include <ergodyn/models/bfs/graph.hpp>

namespace ergodyn::detail::bfs {

/// Running totals on the device. They only grow during a search, so no level has to clear them; the
/// host takes differences.
struct Counters {
  Index queued;           ///< vertices in the queue
  Index queued_arcs;      ///< sum of the degrees of the queued vertices
  Index found_bottom_up;  ///< vertices that bottom-up levels have found
};

/// The graph and the arrays of one search, as the pointers that a kernel needs.
struct SearchState {
  Csr csr;
  Vertex* parents;
  Word* visited;  ///< bitmap; isolated vertices count as visited from the start
  Vertex* queue;  ///< the queued frontiers, one after another
  Counters* counters;

  KOKKOS_FORCEINLINE_FUNCTION static bool contains(const Word* set, Vertex v) {
    return (set[v >> 5] >> (v & 31) & 1U) != 0;
  }

  /// Marks v as visited and sets its parent, unless it was visited already. Of several threads that
  /// claim v, exactly one gets true.
  KOKKOS_FORCEINLINE_FUNCTION bool claim(Vertex v, Vertex parent) const {
    const Word bit = Word{1} << (v & 31);
    if ((*static_cast<volatile Word*>(visited + (v >> 5)) & bit) != 0) return false;
    if ((Kokkos::atomic_fetch_or(visited + (v >> 5), bit) & bit) != 0) return false;
    parents[v] = parent;
    return true;
  }

  /// Reserves slots at the end of the queue for `count` vertices whose degrees sum to `arcs`.
  KOKKOS_FORCEINLINE_FUNCTION Vertex* reserve(Index count, Index arcs) const {
    fetch_add(&counters->queued_arcs, arcs);
    return queue + fetch_add(&counters->queued, count);
  }

  KOKKOS_FORCEINLINE_FUNCTION void count_found(int count) const {
    if (count > 0) fetch_add(&counters->found_bottom_up, count);
  }
};

/// Kernel of one work item that makes the root the first frontier.
struct StartSearch {
  SearchState state;
  Vertex root;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    state.visited[root >> 5] |= Word{1} << (root & 31);
    state.parents[root] = state.queue[0] = root;
    *state.counters = {1, state.csr.degree(root), 0};
  }
};

/// The term of the scan that numbers the frontier's arcs.
struct DegreeOf {
  Csr csr;
  const Vertex* vertices;
  KOKKOS_FUNCTION Index operator()(Index k) const { return csr.degree(vertices[k]); }
};

/// The arguments of a top-down level. Work is divided by arcs and not by vertices, since one vertex
/// may have millions.
struct TopDown {
  SearchState state;
  const Vertex* frontier;
  const Index* starts;  ///< per frontier vertex: the number of its first arc in this level
  int count;            ///< vertices in the frontier
  Index arcs;           ///< sum of their degrees

  /// Returns the position in the frontier of the vertex that `arc` leaves, by a branchless binary
  /// search.
  KOKKOS_FORCEINLINE_FUNCTION int source_of(Index arc) const {
    int k = 0;
    for (int remaining = count; remaining > 1; remaining -= remaining / 2)
      k += remaining / 2 & -int{starts[k + remaining / 2] <= arc};
    return k;
  }
};

/// Each work item follows `Grain` consecutive arcs, and queues the vertices that it claims.
template <int Grain>
struct TopDownKernel {
  TopDown level;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const SearchState& state = level.state;
    Vertex found[static_cast<std::size_t>(Grain)];
    int count = 0;
    const Index last = math::min(level.arcs, (task + 1) * Grain);
    Index arc = task * Grain;
    for (int k = level.source_of(arc); arc < last; ++k) {
      const Vertex parent = level.frontier[k];
      const Index shift = state.csr.offsets[parent] - level.starts[k];
      for (const Index stop = math::min(last, state.csr.offsets[parent + 1] - shift); arc < stop;
           ++arc) {
        const Vertex v = state.csr.neighbours[shift + arc];
        if (state.claim(v, parent)) found[count++] = v;
      }
    }
    if (count == 0) return;
    Index arcs = 0;
    for (int k = 0; k < count; ++k) arcs += state.csr.degree(found[k]);
    Vertex* const queue_slots = state.reserve(count, arcs);
    for (int k = 0; k < count; ++k) queue_slots[k] = found[k];
  }
};

/// The arguments of a bottom-up level. It needs no separate frontier: any visited neighbour of an
/// unvisited vertex is in the frontier, or the vertex would have been found sooner.
struct BottomUp {
  SearchState state;
  const Word* visited_before;  ///< the visited bitmap at the start of this level
  Index words;                 ///< length of the bitmaps
};

/// Each work item finds parents for the unvisited vertices of `Grain` words of the bitmap. It tries
/// the first neighbour of each, and then the other neighbours of those that are unresolved.
template <int Grain>
struct BottomUpKernel {
  BottomUp level;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Csr& csr = level.state.csr;
    Vertex unresolved[32 * static_cast<std::size_t>(Grain)];
    int count = 0;
    int found_bottom_up = 0;
    // There is no branch on `hit` to mispredict, so many loads are in flight at once. A miss writes
    // the parent −1.
    for (Index w = task * Grain; w < math::min(level.words, (task + 1) * Grain); ++w) {
      Word found = 0;
      for (Word unvisited = ~level.visited_before[w]; unvisited != 0; unvisited &= unvisited - 1) {
        const int bit = bits::highest(unvisited & (0 - unvisited));
        const auto v = static_cast<Vertex>(32 * w + bit);
        const int hit = int{SearchState::contains(level.visited_before, csr.first[v])};
        level.state.parents[v] = csr.first[v] | (hit - 1);
        found |= static_cast<Word>(hit) << bit;
        unresolved[count] = v;
        count += 1 - hit;
      }
      level.state.visited[w] = level.visited_before[w] | found;
      found_bottom_up += bits::count(found);
    }
    for (int k = 0; k < count; ++k) {
#ifndef __CUDA_ARCH__
      constexpr int prefetch_distance = 12;
      __builtin_prefetch(csr.neighbours +
                         csr.offsets[unresolved[math::min(k + prefetch_distance, count - 1)]] + 1);
#endif
      const Vertex v = unresolved[k];
      for (Index at = csr.offsets[v] + 1, end = csr.offsets[v + 1]; at < end; ++at) {
        if (!SearchState::contains(level.visited_before, csr.neighbours[at])) continue;
        level.state.parents[v] = csr.neighbours[at];
        level.state.visited[v >> 5] |= Word{1} << (v & 31);
        ++found_bottom_up;
        break;
      }
    }
    level.state.count_found(found_bottom_up);
  }
};

/// Kernel that queues the vertices found by the last bottom-up level, so that the search can go on
/// top-down. Each work item takes `Grain` words of the bitmap.
template <int Grain>
struct QueueNewVertices {
  BottomUp level;

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_new_vertex(Index task, const Visit& visit) const {
    for (Index w = task * Grain; w < math::min(level.words, (task + 1) * Grain); ++w) {
      for (Word added = level.state.visited[w] ^ level.visited_before[w]; added != 0;
           added &= added - 1)
        visit(static_cast<Vertex>(32 * w + bits::highest(added & (0 - added))));
    }
  }

  KOKKOS_FUNCTION void operator()(Index task) const {
    Index count = 0;
    Index arcs = 0;
    for_each_new_vertex(task, [&](Vertex v) {
      ++count;
      arcs += level.state.csr.degree(v);
    });
    if (count == 0) return;
    Vertex* queue_slots = level.state.reserve(count, arcs);
    for_each_new_vertex(task, [&](Vertex v) { *queue_slots++ = v; });
  }
};

/// Queues one top-down level on the instance.
template <class Space>
void launch_level(const Space& space, const TopDown& level) {
  constexpr int grain = is_cpu<Space> ? 1024 : 8;
  for_each_task(space, "ergodyn::bfs::top_down", ceil_div(level.arcs, grain),
                TopDownKernel<grain>{level});
}

/// Queues one bottom-up level on the instance.
template <class Space>
void launch_level(const Space& space, const BottomUp& level) {
  constexpr int grain = is_cpu<Space> ? 128 : 1;
  for_each_task(space, "ergodyn::bfs::bottom_up", ceil_div(level.words, grain),
                BottomUpKernel<grain>{level});
}

}  // namespace ergodyn::detail::bfs

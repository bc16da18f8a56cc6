// One level of a search, in either direction: Beamer, Asanović and Patterson, "Direction-optimizing
// breadth-first search".
#pragma once

#include <ergodyn/models/bfs/graph.hpp>

namespace ergodyn::detail::bfs {

/// These only grow during a search, so no level need clear them.
struct Totals {
  Index queued;
  Index queued_ends;  ///< the degrees of those
  Index adopted;      ///< from the bottom up
};

struct Front {
  Rows rows;
  Vertex* parents;
  Word* visited;
  Vertex* queue;
  Totals* totals;

  KOKKOS_FORCEINLINE_FUNCTION static bool has(const Word* set, Vertex v) {
    return (set[v >> 5] >> (v & 31) & 1U) != 0;
  }

  /// True for one caller alone.
  KOKKOS_FORCEINLINE_FUNCTION bool claim(Vertex v, Vertex parent) const {
    const Word bit = Word{1} << (v & 31);
    if ((*static_cast<volatile Word*>(visited + (v >> 5)) & bit) != 0) return false;
    if ((Kokkos::atomic_fetch_or(visited + (v >> 5), bit) & bit) != 0) return false;
    parents[v] = parent;
    return true;
  }

  /// Room in the queue for so many vertices with so many ends.
  KOKKOS_FORCEINLINE_FUNCTION Vertex* reserve(Index count, Index ends) const {
    fetch_add(&totals->queued_ends, ends);
    return queue + fetch_add(&totals->queued, count);
  }

  KOKKOS_FORCEINLINE_FUNCTION void count_adopted(int count) const {
    if (count > 0) fetch_add(&totals->adopted, count);
  }
};

struct Begin {
  Front front;
  Vertex root;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    front.visited[root >> 5] |= Word{1} << (root & 31);
    front.parents[root] = front.queue[0] = root;
    *front.totals = {1, front.rows.degree(root), 0};
  }
};

struct DegreeOf {
  Rows rows;
  const Vertex* vertices;
  KOKKOS_FUNCTION Index operator()(Index k) const { return rows.degree(vertices[k]); }
};

/// The frontier claims its neighbours. Work is shared by edges, since one vertex may have millions.
struct TopDown {
  Front front;
  const Vertex* frontier;
  const Index* starts;  ///< the ends before each vertex of the frontier
  int count;
  Index ends;

  KOKKOS_FORCEINLINE_FUNCTION int owner_of(Index end) const {
    int k = 0;
    for (int left = count; left > 1; left -= left / 2)
      k += left / 2 & -int{starts[k + left / 2] <= end};
    return k;
  }
};

template <int Grain>
struct TopDownRun {
  TopDown level;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Front& front = level.front;
    Vertex found[static_cast<std::size_t>(Grain)];
    int count = 0;
    const Index last = math::min(level.ends, (task + 1) * Grain);
    Index end = task * Grain;
    for (int k = level.owner_of(end); end < last; ++k) {
      const Vertex parent = level.frontier[k];
      const Index shift = front.rows.offsets[parent] - level.starts[k];
      for (const Index stop = math::min(last, front.rows.offsets[parent + 1] - shift); end < stop;
           ++end) {
        const Vertex v = front.rows.neighbours[shift + end];
        if (front.claim(v, parent)) found[count++] = v;
      }
    }
    if (count == 0) return;
    Index ends = 0;
    for (int k = 0; k < count; ++k) ends += front.rows.degree(found[k]);
    Vertex* const room = front.reserve(count, ends);
    for (int k = 0; k < count; ++k) room[k] = found[k];
  }
};

/// Each vertex that is left looks for a parent. Any neighbour that was visited before this level is
/// in the frontier, or it would have been found sooner.
struct BottomUp {
  Front front;
  const Word* before;
  Index words;
};

template <int Grain>
struct BottomUpRun {
  BottomUp level;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Rows& rows = level.front.rows;
    Vertex left[32 * static_cast<std::size_t>(Grain)];
    int count = 0;
    int adopted = 0;
    // With no branch to mispredict, so that many reads are under way at once.
    for (Index w = task * Grain; w < math::min(level.words, (task + 1) * Grain); ++w) {
      Word found = 0;
      for (Word open = ~level.before[w]; open != 0; open &= open - 1) {
        const int bit = bits::highest(open & (0 - open));
        const auto v = static_cast<Vertex>(32 * w + bit);
        const int hit = int{Front::has(level.before, rows.first[v])};
        level.front.parents[v] = rows.first[v] | (hit - 1);
        found |= static_cast<Word>(hit) << bit;
        left[count] = v;
        count += 1 - hit;
      }
      level.front.visited[w] = level.before[w] | found;
      adopted += bits::count(found);
    }
    for (int k = 0; k < count; ++k) {
#ifndef __CUDA_ARCH__
      __builtin_prefetch(rows.neighbours + rows.offsets[left[math::min(k + 12, count - 1)]] + 1);
#endif
      const Vertex v = left[k];
      for (Index at = rows.offsets[v] + 1, end = rows.offsets[v + 1]; at < end; ++at) {
        if (!Front::has(level.before, rows.neighbours[at])) continue;
        level.front.parents[v] = rows.neighbours[at];
        level.front.visited[v >> 5] |= Word{1} << (v & 31);
        ++adopted;
        break;
      }
    }
    level.front.count_adopted(adopted);
  }
};

/// Queues what the last level from the bottom up has found.
template <int Grain>
struct QueueRun {
  BottomUp level;

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each(Index task, const Visit& visit) const {
    for (Index w = task * Grain; w < math::min(level.words, (task + 1) * Grain); ++w) {
      for (Word fresh = level.front.visited[w] ^ level.before[w]; fresh != 0; fresh &= fresh - 1)
        visit(static_cast<Vertex>(32 * w + bits::highest(fresh & (0 - fresh))));
    }
  }

  KOKKOS_FUNCTION void operator()(Index task) const {
    Index count = 0;
    Index ends = 0;
    each(task, [&](Vertex v) {
      ++count;
      ends += level.front.rows.degree(v);
    });
    if (count == 0) return;
    Vertex* room = level.front.reserve(count, ends);
    each(task, [&](Vertex v) { *room++ = v; });
  }
};

template <class Space>
void take(const Space& space, const TopDown& level) {
  constexpr int grain = is_cpu<Space> ? 1024 : 8;
  for_each_task(space, "ergodyn::bfs::top_down", ceil_div(level.ends, grain),
                TopDownRun<grain>{level});
}

template <class Space>
void take(const Space& space, const BottomUp& level) {
  constexpr int grain = is_cpu<Space> ? 128 : 1;
  for_each_task(space, "ergodyn::bfs::bottom_up", ceil_div(level.words, grain),
                BottomUpRun<grain>{level});
}

}  // namespace ergodyn::detail::bfs

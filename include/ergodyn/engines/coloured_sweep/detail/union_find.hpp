// A lock-free union–find (disjoint-set forest), with which cluster updates label their clusters.
#pragma once

#include <ergodyn/core/math.hpp>

namespace ergodyn::detail::sweep {

/// A node of a UnionFind. Site i of a lattice or a tile is node i + 1.
using Node = std::uint32_t;
/// The node of the ghost spin, which stands for a field.
inline constexpr Node ghost_node = 0;

/// Sets of nodes, which many threads may search and join at once.
///
/// A parent is always lower than its child, so the root of a set is its lowest node, whatever the
/// order of the joins. A stale parent is still a lower node of the same set, so reads may come from
/// a cache; only the linking of a root must be atomic.
struct UnionFind {
  Node* parents;

  KOKKOS_FORCEINLINE_FUNCTION Node parent(Node node) const {
#ifdef __CUDA_ARCH__
    return parents[node];  // a volatile read would bypass the L1 cache
#else
    return static_cast<const volatile Node*>(parents)[node];
#endif
  }

  /// Finds the root of a node's set, and shortens the path to it.
  KOKKOS_FORCEINLINE_FUNCTION Node root(Node node) const {
    for (Node above = parent(node); above != node;) {
      const Node next = parent(above);
      if (next != above) parents[node] = next;  // any ancestor will do, so a race does no harm
      node = above;
      above = next;
    }
    return node;
  }

  /// Merges the sets of two nodes. It goes on from the new parent if a root has been linked
  /// meanwhile.
  KOKKOS_FORCEINLINE_FUNCTION void join(Node a, Node b) const {
    for (a = root(a), b = root(b); a != b; a = root(a)) {
      const Node high = math::max(a, b);
      b = math::min(a, b);
      a = Kokkos::atomic_compare_exchange(parents + high, high, b);
      if (a == high) return;
    }
  }

  /// Merges the sets of two nodes, if no other thread uses these sets.
  KOKKOS_FORCEINLINE_FUNCTION void join_alone(Node a, Node b) const {
    a = root(a);
    b = root(b);
    if (a != b) parents[math::max(a, b)] = math::min(a, b);
  }
};

}  // namespace ergodyn::detail::sweep

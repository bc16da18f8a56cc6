// Computes the levels of a breadth-first tree, and validates the tree by the five rules of the
// Graph500 specification. The validation reads the original list of edges, and shares no data
// structure with the search.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/models/bfs/edges.hpp>
#include <ergodyn/primitives/reduce.hpp>

#include <array>

namespace ergodyn {

/// The result of `check_tree`: how often each rule is broken, and the size of the tree.
struct TreeValidation {
  /// Graph500's rules, in its order.
  static constexpr std::array<const char*, 5> rules{
      "the parents form a tree", "each edge of the tree spans one level",
      "each edge of the graph spans at most one level", "the tree covers its component",
      "each edge of the tree is in the graph"};

  std::array<Index, 5> violations{};  ///< the number of vertices or edges that break each rule
  Index reached = 0;                  ///< vertices in the tree, including the root
  Index depth = 0;                    ///< the largest level; the root is at level 0
  Index edges = 0;                    ///< input edges within the root's component
  std::uint64_t hash = 0;  ///< of the root and the levels, which do not vary between runs

  /// Returns a description of the first broken rule, or an empty string if the tree is valid.
  std::string first_violation() const {
    for (std::size_t k = 0; k < rules.size(); ++k) {
      if (violations[k] > 0)
        return concat("rule ", k + 1, ", that ", rules[k], ", is broken ", violations[k], " times");
    }
    return {};
  }
};

namespace detail::bfs {

/// An ancestor of a vertex (−1 for none), and the number of tree edges up to it.
struct alignas(8) Link {
  Vertex ancestor;
  std::int32_t distance;
};

/// Kernel that starts pointer jumping: it links vertex v to its parent, and the root to itself.
struct LinkToParent {
  const Vertex* parents;
  Index vertices;
  Vertex root;
  Link* links;

  KOKKOS_FUNCTION void operator()(Index v) const {
    const Vertex ancestor = parents[v] >= 0 && parents[v] < vertices ? parents[v] : -1;
    links[v] = v == root ? Link{root, 0} : Link{ancestor, 1};
  }
};

/// One round of pointer jumping, as the term of a sum: it extends the link of v by the link of its
/// ancestor. Returns 1 if the link has reached neither the root nor a dead end.
struct PointerJump {
  const Link* links;
  Vertex root;
  Link* longer;

  KOKKOS_FUNCTION Index operator()(Index v) const {
    Link link = links[v];
    if (link.ancestor >= 0 && link.ancestor != root)
      link = {links[link.ancestor].ancestor,
              static_cast<std::int32_t>(
                  math::min(Index{link.distance} + links[link.ancestor].distance, max_vertices))};
    longer[v] = link;
    return link.ancestor >= 0 && link.ancestor != root ? 1 : 0;
  }
};

/// Kernel that reads the level of v from its finished link.
struct LevelOf {
  const Link* links;
  Vertex root;
  std::int32_t* levels;
  KOKKOS_FUNCTION void operator()(Index v) const {
    levels[v] = links[v].ancestor == root ? links[v].distance : -1;
  }
};

/// Kernel that stores each vertex's parent and level side by side, so that checking an end of an
/// edge takes one load. The Link is reused: `ancestor` is the parent, and `distance` the level.
struct PackParentAndLevel {
  const Vertex* parents;
  const std::int32_t* levels;
  Link* tree;
  KOKKOS_FUNCTION void operator()(Index v) const { tree[v] = {parents[v], levels[v]}; }
};

/// A term over the edges: {breaks rule 3, breaks rule 4, is within the component}. It also marks
/// each vertex that has an edge to its parent, for rule 5.
struct CheckEdge {
  const Edge* edges;
  const Link* tree;
  char* has_parent_edge;

  KOKKOS_FUNCTION Array<Index, 3> operator()(Index e) const {
    const Edge edge = edges[e];
    const Link a = tree[edge.from];
    const Link b = tree[edge.to];
    if (a.ancestor == edge.to) has_parent_edge[edge.from] = 1;
    if (b.ancestor == edge.from) has_parent_edge[edge.to] = 1;
    const bool within = a.ancestor != -1 && b.ancestor != -1;
    const Index gap = Index{a.distance} - b.distance;
    return {Index{within && (gap > 1 || gap < -1)}, Index{(a.ancestor == -1) != (b.ancestor == -1)},
            Index{within}};
  }
};

/// A term over the vertices: {breaks rule 1, breaks rule 2, breaks rule 5, is reached, hash of its
/// level}.
struct CheckVertex {
  const Link* tree;
  const std::int32_t* depths;  ///< the levels that follow from the parents
  const char* has_parent_edge;
  Index vertices;
  Vertex root;

  KOKKOS_FUNCTION Array<std::uint64_t, 5> operator()(Index v) const {
    using Count = std::uint64_t;
    const Link own = tree[v];
    const bool child = v != root && own.ancestor != -1;
    Index level = v == root ? 0 : -1;
    if (child)
      level = own.ancestor >= 0 && own.ancestor < vertices ? Index{tree[own.ancestor].distance} + 1
                                                           : own.distance;
    const RandomBlock bits =
        Draws<>({static_cast<std::uint32_t>(root), 0}, v, own.distance).block();
    return {Count{v == root ? own.ancestor != root : child && depths[v] < 0},
            Count{own.distance != level}, Count{child && has_parent_edge[v] == 0},
            Count{own.ancestor != -1}, Count{bits[0]} << 32U | bits[1]};
  }
};

}  // namespace detail::bfs

/// Returns the level of each vertex: the number of steps along `parents` to `root`, or −1 if they
/// do not lead there.
///
/// `parents` is a contiguous View, as `Bfs::search` returns it. The method is pointer jumping. It
/// waits for the instance, and throws an InputError if `root` is out of range.
template <ExecutionSpace Space, class Parents>
Buffer<std::int32_t, Space> levels_of(const Space& space, const Parents& parents, Index root) {
  using namespace detail::bfs;
  const char* const label = "ergodyn::bfs::levels";
  const Index count = detail::length(parents);
  require_within<Index>("root", root, 0, count - 1);
  const auto root_vertex = static_cast<Vertex>(root);
  auto links = detail::allocate<Link>(space, label, count);
  auto longer = detail::allocate<Link>(space, label, count);
  for_each(space, label, count,
           LinkToParent{detail::contiguous(label, parents), count, root_vertex, links.data()});
  for (Index span = 1, unfinished = 1; span < count && unfinished > 0; span *= 2) {
    unfinished = sum(space, label, count, PointerJump{links.data(), root_vertex, longer.data()});
    std::swap(links, longer);
  }
  auto levels = detail::allocate<std::int32_t>(space, label, count);
  for_each(space, label, count, LevelOf{links.data(), root_vertex, levels.data()});
  detail::wait_for(space);
  return levels;
}

/// Checks the tree given by `parents` and `levels` against Graph500's five rules.
///
/// Both are contiguous Views with one element per vertex, which is −1 if the vertex was not
/// reached. The ends of the graph's edges must be valid vertices; that is not checked. It waits for
/// the instance, and throws an InputError if a length or `root` is wrong.
template <ExecutionSpace Space, class Parents, class Levels>
TreeValidation check_tree(const Space& space, const EdgeList<Space>& graph, Index root,
                          const Parents& parents, const Levels& levels) {
  using namespace detail::bfs;
  const char* const label = "ergodyn::bfs::check";
  const Index count = graph.vertices;
  require(detail::length(parents) == count && detail::length(levels) == count, "the graph has ",
          count, " vertices, and the tree ", detail::length(parents), " parents and ",
          detail::length(levels), " levels");
  const auto depths = levels_of(space, parents, root);
  const auto tree = detail::allocate<Link>(space, label, count);
  const auto has_parent_edge = zeros<char>(space, label, count);
  for_each(space, label, count,
           PackParentAndLevel{parents.data(), detail::contiguous(label, levels), tree.data()});
  const auto edges = sum(space, label, graph.size(),
                         CheckEdge{graph.edges.data(), tree.data(), has_parent_edge.data()});
  const auto totals = sum(space, label, count,
                          CheckVertex{tree.data(), depths.data(), has_parent_edge.data(), count,
                                      static_cast<Vertex>(root)});
  const auto of = [&](int k) { return static_cast<Index>(totals[k]); };
  const Index depth = sum(space, label, count, detail::Elements<std::int32_t>{depths.data()},
                          Reducer<detail::MaxRule>{});
  return {{of(0), of(1), edges[0], edges[1], of(2)}, of(3), depth, edges[2], totals[4]};
}

}  // namespace ergodyn

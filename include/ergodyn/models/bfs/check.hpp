// The levels of a tree, and Graph500's five rules for it. They use the list of edges, and nothing
// that the search does.
#pragma once

#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/models/bfs/edges.hpp>
#include <ergodyn/policies/detail/largest.hpp>
#include <ergodyn/primitives/reduce.hpp>

#include <array>

namespace ergodyn {

struct TreeVerdict {
  static constexpr std::array<const char*, 5> rules{
      "the parents form a tree", "each edge of the tree spans one level",
      "each edge of the graph spans at most one level", "the tree covers its component",
      "each edge of the tree is in the graph"};

  std::array<Index, 5> faults{};  ///< the vertices or edges that break each rule
  Index reached = 0;
  Index depth = 0;         ///< the root is level 0
  Index edges = 0;         ///< of the input, within the component
  std::uint64_t hash = 0;  ///< of the levels

  /// The first rule that is broken, or nothing.
  std::string complaint() const {
    for (std::size_t k = 0; k < rules.size(); ++k) {
      if (faults[k] > 0)
        return concat("rule ", k + 1, ", that ", rules[k], ", is broken ", faults[k], " times");
    }
    return {};
  }
};

namespace detail::bfs {

/// An ancestor, and how far up it is; or −1.
struct alignas(8) Link {
  Vertex up;
  std::int32_t far;
};

struct FirstLink {
  const Vertex* parents;
  Index vertices;
  Vertex root;
  Link* links;

  KOKKOS_FUNCTION void operator()(Index v) const {
    const Vertex up = parents[v] >= 0 && parents[v] < vertices ? parents[v] : -1;
    links[v] = v == root ? Link{root, 0} : Link{up, 1};
  }
};

/// Doubles each link. Returns 1 if it has still not ended.
struct Jump {
  const Link* links;
  Vertex root;
  Link* longer;

  KOKKOS_FUNCTION Index operator()(Index v) const {
    Link link = links[v];
    if (link.up >= 0 && link.up != root)
      link = {links[link.up].up, static_cast<std::int32_t>(math::min(
                                     Index{link.far} + links[link.up].far, most_vertices))};
    longer[v] = link;
    return link.up >= 0 && link.up != root ? 1 : 0;
  }
};

struct LevelOf {
  const Link* links;
  Vertex root;
  std::int32_t* levels;
  KOKKOS_FUNCTION void operator()(Index v) const {
    levels[v] = links[v].up == root ? links[v].far : -1;
  }
};

/// A parent beside its child's level, so that an edge's end takes one read.
struct Pack {
  const Vertex* parents;
  const std::int32_t* levels;
  Link* tree;
  KOKKOS_FUNCTION void operator()(Index v) const { tree[v] = {parents[v], levels[v]}; }
};

/// Rules 3 and 4, and the edges within. It marks each vertex that has an edge to its parent.
struct EdgeFaults {
  const Edge* edges;
  const Link* tree;
  char* joined;

  KOKKOS_FUNCTION Array<Index, 3> operator()(Index e) const {
    const Edge edge = edges[e];
    const Link a = tree[edge.from];
    const Link b = tree[edge.to];
    if (a.up == edge.to) joined[edge.from] = 1;
    if (b.up == edge.from) joined[edge.to] = 1;
    const bool within = a.up != -1 && b.up != -1;
    const Index gap = Index{a.far} - b.far;
    return {Index{within && (gap > 1 || gap < -1)}, Index{(a.up == -1) != (b.up == -1)},
            Index{within}};
  }
};

/// Rules 1, 2 and 5, the vertices reached, and the hash.
struct VertexFaults {
  const Link* tree;
  const std::int32_t* depths;  ///< as the parents have them
  const char* joined;
  Index vertices;
  Vertex root;

  KOKKOS_FUNCTION Array<std::uint64_t, 5> operator()(Index v) const {
    using Count = std::uint64_t;
    const Link own = tree[v];
    const bool child = v != root && own.up != -1;
    Index level = v == root ? 0 : -1;
    if (child) level = own.up >= 0 && own.up < vertices ? Index{tree[own.up].far} + 1 : own.far;
    const RandomBlock bits = Draws<>({static_cast<std::uint32_t>(root), 0}, v, own.far).block();
    return {Count{v == root ? own.up != root : child && depths[v] < 0}, Count{own.far != level},
            Count{child && joined[v] == 0}, Count{own.up != -1}, Count{bits[0]} << 32U | bits[1]};
  }
};

}  // namespace detail::bfs

/// How far each vertex is from the root by way of its parents, or −1 if they do not lead there.
template <ExecutionSpace Space, class Parents>
Buffer<std::int32_t, Space> levels_of(const Space& space, const Parents& parents, Index root) {
  using namespace detail::bfs;
  const char* const label = "ergodyn::bfs::levels";
  const Index count = detail::length(parents);
  require_within<Index>("root", root, 0, count - 1);
  const auto top = static_cast<Vertex>(root);
  auto links = detail::allocate<Link>(space, label, count);
  auto longer = detail::allocate<Link>(space, label, count);
  for_each(space, label, count,
           FirstLink{detail::contiguous(label, parents), count, top, links.data()});
  for (Index span = 1, open = 1; span < count && open > 0; span *= 2) {
    open = sum(space, label, count, Jump{links.data(), top, longer.data()});
    std::swap(links, longer);
  }
  auto levels = detail::allocate<std::int32_t>(space, label, count);
  for_each(space, label, count, LevelOf{links.data(), top, levels.data()});
  detail::wait_for(space);
  return levels;
}

/// Both Views have −1 for a vertex that is not reached. The graph's edges must be within it.
template <ExecutionSpace Space, class Parents, class Levels>
TreeVerdict check_tree(const Space& space, const EdgeList<Space>& graph, Index root,
                       const Parents& parents, const Levels& levels) {
  using namespace detail::bfs;
  const char* const label = "ergodyn::bfs::check";
  const Index count = graph.vertices;
  require(detail::length(parents) == count && detail::length(levels) == count, "the graph has ",
          count, " vertices, and the tree ", detail::length(parents), " parents and ",
          detail::length(levels), " levels");
  const auto depths = levels_of(space, parents, root);
  const auto tree = detail::allocate<Link>(space, label, count);
  const auto joined = zeros<char>(space, label, count);
  for_each(space, label, count,
           Pack{parents.data(), detail::contiguous(label, levels), tree.data()});
  const auto edges =
      sum(space, label, graph.size(), EdgeFaults{graph.edges.data(), tree.data(), joined.data()});
  const auto own = sum(
      space, label, count,
      VertexFaults{tree.data(), depths.data(), joined.data(), count, static_cast<Vertex>(root)});
  const auto of = [&](int k) { return static_cast<Index>(own[k]); };
  return {{of(0), of(1), edges[0], edges[1], of(2)},
          of(3),
          sum(space, label, count, detail::Elements<std::int32_t>{depths.data()},
              Reducer<detail::Largest>{}),
          edges[2],
          own[4]};
}

}  // namespace ergodyn

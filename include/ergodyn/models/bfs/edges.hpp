// Undirected graphs as lists of edges, and Graph500's Kronecker (R-MAT) generator of them.
#pragma once

#include <ergodyn/policies/random.hpp>
#include <ergodyn/primitives/sort.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// The number of a vertex, from 0. Where a vertex may be missing, −1 stands for none.
using Vertex = std::int32_t;
/// The largest number of vertices in a graph.
inline constexpr Index max_vertices = Index{1} << 30;

/// An undirected edge.
struct alignas(8) Edge {
  Vertex from;  ///< one end
  Vertex to;    ///< the other end
};

/// A graph as a list of edges in an instance's memory. Edges may repeat, and may be self-loops.
template <ExecutionSpace Space>
struct EdgeList {
  Index vertices;             ///< number of vertices, from 1 to `max_vertices`
  Buffer<Edge, Space> edges;  ///< their ends are from 0 to `vertices − 1`

  /// Returns the number of edges.
  Index size() const { return detail::length(edges); }
};

/// The parameters of Graph500's Kronecker graph.
struct Kronecker {
  Index scale = 16;        ///< the graph has 2^scale vertices
  Index edge_factor = 16;  ///< edges per vertex
  std::uint64_t seed = 1;  ///< seed of the random numbers

  /// Returns the number of vertices.
  Index vertices() const { return Index{1} << scale; }
  /// Returns the number of edges, including repeats and self-loops.
  Index edges() const { return edge_factor * vertices(); }

  /// Lists the parameters, with their help and ranges.
  std::vector<Parameter> declare() {
    return {Parameter("scale", scale,
                      "generate Graph500's Kronecker graph of 2^scale vertices, which takes about "
                      "700 bytes per vertex")
                .between(1, 30)
                .scanned(),
            Parameter("edge_factor", edge_factor, "the number of edges per vertex in that graph")
                .between(1, 1024)
                .unrecorded(),  // the summary has the number of edges
            Parameter("seed", seed, "the seed of the random numbers")};
  }
};

namespace detail::bfs {

/// Passed to Draws as the step, so that each use of random numbers gets different ones.
enum RandomPurpose : int { for_permutation, for_edges, for_roots };

/// Kernel that gives vertex i a random key. Sorting by the keys permutes the vertex numbers
/// randomly, as the specification requires.
struct DrawSortKey {
  RandomKey key;
  std::uint64_t* keys;
  Vertex* labels;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const RandomBlock bits = Draws<>(key, i, for_permutation).block();
    keys[i] = std::uint64_t{bits[0]} << 32U | bits[1];
    labels[i] = static_cast<Vertex>(i);
  }
};

/// Kernel that draws edge i. For each bit of its two ends, it picks a quadrant of the adjacency
/// matrix, with the probabilities 0.57, 0.19, 0.19 and 0.05.
struct DrawEdge {
  RandomKey key;
  int scale;
  const Vertex* labels;  ///< the random permutation of the vertex numbers
  Edge* edges;

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr std::uint32_t percent = 42949673;  // 2^32 / 100
    Draws<> draws(key, i, for_edges);
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    for (int bit = 0; bit < scale; bit += 4) {
      const RandomBlock bits = draws.block();
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < 4; ++k) {
        const unsigned quadrant = unsigned{bits[k] >= 57 * percent} +
                                  unsigned{bits[k] >= 76 * percent} +
                                  unsigned{bits[k] >= 95 * percent};
        from = 2 * from + quadrant / 2;
        to = 2 * to + quadrant % 2;
      }
    }
    // Bits are drawn four at a time, so drop those beyond `scale`.
    edges[i] = {labels[from >> (-scale & 3)], labels[to >> (-scale & 3)]};
  }
};

}  // namespace detail::bfs

/// Generates the edges of a Kronecker graph, which are the same on every backend. They are drawn
/// independently, so they need no shuffle. It waits for the instance, and throws an InputError if a
/// parameter is out of range.
template <ExecutionSpace Space>
EdgeList<Space> kronecker_edges(const Space& space, const Kronecker& graph) {
  using namespace detail::bfs;
  check_parameters(graph);
  const char* const label = "ergodyn::bfs::generate";
  const RandomKey key = random_key(graph.seed);
  const auto keys = detail::allocate<std::uint64_t>(space, label, graph.vertices());
  const auto labels = detail::allocate<Vertex>(space, label, graph.vertices());
  for_each(space, label, graph.vertices(), DrawSortKey{key, keys.data(), labels.data()});
  Workspace<Space> workspace;
  sort_by_key(space, label, keys, labels, workspace);
  const auto edges = detail::allocate<Edge>(space, label, graph.edges());
  for_each(space, label, graph.edges(),
           DrawEdge{key, static_cast<int>(graph.scale), labels.data(), edges.data()});
  detail::wait_for(space);
  return {graph.vertices(), edges};
}

}  // namespace ergodyn

// A graph in compressed sparse row (CSR) form, built on the device from a list of edges. This is
// Graph500's first kernel.
//
// Each undirected edge is stored as two arcs, one from each end. A vertex's neighbours are sorted
// by decreasing degree, and the first is also kept in an array of its own. A bottom-up search,
// which looks for any visited neighbour, then seldom needs to read a second.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/core/machine.hpp>
#include <ergodyn/models/bfs/edges.hpp>
#include <ergodyn/primitives/histogram.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn {
namespace detail::bfs {

using bits::Word;

/// The adjacency lists, as the pointers that a kernel needs.
struct Csr {
  const Index* offsets;  ///< the neighbours of v are from offsets[v] up to offsets[v + 1]
  const Vertex* neighbours;
  const Vertex* first;  ///< per vertex: its first neighbour other than itself, or −1

  KOKKOS_FORCEINLINE_FUNCTION Index degree(Vertex v) const { return offsets[v + 1] - offsets[v]; }
};

/// Returns the vertex that an arc leaves. Arcs 2e and 2e + 1 are the two directions of edge e.
struct ArcSource {
  const Edge* edges;
  KOKKOS_FORCEINLINE_FUNCTION Vertex operator()(Index arc) const {
    return arc % 2 == 0 ? edges[arc / 2].from : edges[arc / 2].to;
  }
};

/// The kernels that `Graph::build` runs between its sorts; `stage` selects one. The stages
/// make_arcs and restore_numbers loop over the arcs, and the others over the vertices.
struct Build {
  enum Stage : int { degree_keys, rank_by_degree, make_arcs, restore_numbers, find_first } stage;
  ArcSource source_of;
  const Index* offsets;
  Vertex* order;       ///< the vertices in order of decreasing degree
  Vertex* per_vertex;  ///< minus the degree, then the position in `order`, and at last Csr::first
  Vertex* sources;     ///< per arc: the vertex that it leaves
  Vertex* neighbours;  ///< per arc: its target's position in `order`, and then the target itself

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (stage == degree_keys) {
      per_vertex[i] = -static_cast<Vertex>(math::min<Index>(offsets[i + 1] - offsets[i], 1 << 30));
      order[i] = static_cast<Vertex>(i);
    } else if (stage == rank_by_degree) {
      per_vertex[order[i]] = static_cast<Vertex>(i);
    } else if (stage == make_arcs) {
      sources[i] = source_of(i);
      neighbours[i] = per_vertex[source_of(i ^ 1)];
    } else if (stage == restore_numbers) {
      neighbours[i] = order[neighbours[i]];
    } else {
      Index at = offsets[i];
      while (at < offsets[i + 1] && neighbours[at] == i) ++at;
      per_vertex[i] = at < offsets[i + 1] ? neighbours[at] : -1;
    }
  }
};

/// Kernel that fills one word of a bitmap of the vertices with no edge to another vertex. The bits
/// past the last vertex are set too.
struct MarkIsolated {
  const Vertex* first;
  Index vertices;
  Word* isolated;

  KOKKOS_FUNCTION void operator()(Index word) const {
    Word mask = 0;
    for (int bit = 0; bit < 32; ++bit)
      mask |= Word{32 * word + bit >= vertices || first[32 * word + bit] < 0} << bit;
    isolated[word] = mask;
  }
};

}  // namespace detail::bfs

/// An undirected graph in compressed sparse row form, ready for `Bfs`. Copies share their memory.
template <ExecutionSpace Space>
class Graph {
 public:
  /// Builds the adjacency lists, and waits for the instance. Throws an InputError if the number of
  /// vertices or an end of an edge is out of range, or if the graph would not fit in memory.
  Graph(const Space& space, const EdgeList<Space>& input) : space_(space), input_(input) {
    require_within<Index>("the number of vertices", vertices(), 1, max_vertices);
    const double input_bytes = sizeof(Edge) * static_cast<double>(input.size());
    require_memory(space, "the adjacency lists of the graph",
                   bytes_needed(vertices(), input.size()) - input_bytes);
    build();
  }

  /// Returns the peak memory, in bytes, of building a graph and then running a validated search. It
  /// includes the list of edges.
  static double bytes_needed(Index vertices, Index edges) {
    const auto n = static_cast<double>(vertices);
    const auto m = static_cast<double>(edges);
    return std::max(41 * m + 28 * n, 16 * m + 62 * n);  // to build, and to search
  }

  /// Returns the instance that holds the graph.
  const Space& space() const { return space_; }
  /// Returns the number of vertices.
  Index vertices() const { return input_.vertices; }
  /// Returns the list of edges that the graph was built from.
  const EdgeList<Space>& input() const { return input_; }
  /// Returns the row offsets: the neighbours of v are the elements of `neighbours()` from
  /// `offsets()(v)` up to, but without, `offsets()(v + 1)`.
  Buffer<const Index, Space> offsets() const { return offsets_; }
  /// Returns all adjacency lists, with the input's repeated edges and self-loops.
  Buffer<const Vertex, Space> neighbours() const { return neighbours_; }

  /// Returns `count` distinct random vertices that each have an edge to another vertex, or all such
  /// vertices if there are fewer. It waits for the instance.
  std::vector<Vertex> random_roots(Index count, std::uint64_t seed) const {
    const std::vector<bits::Word> isolated = to_vector(space_, isolated_);
    std::vector<Vertex> roots;
    for (Vertex v = 0; v < vertices(); ++v) {
      if ((isolated[to_size(v / 32)] >> v % 32 & 1U) == 0) roots.push_back(v);
    }
    count = std::clamp<Index>(count, 0, std::ssize(roots));
    for (Index k = 0; k < count; ++k) {  // the first steps of a Fisher–Yates shuffle
      const double uniform = Draws<>(random_key(seed), k, detail::bfs::for_roots).uniform();
      const auto ahead = static_cast<Index>(uniform * static_cast<double>(std::ssize(roots) - k));
      std::swap(roots[to_size(k)], roots[to_size(k + ahead)]);
    }
    return {roots.begin(), roots.begin() + count};
  }

 private:
  template <ExecutionSpace>
  friend class Bfs;

  detail::bfs::Csr csr() const { return {offsets_.data(), neighbours_.data(), first_.data()}; }

  /// Sorts the arcs by the degree of their target, and then stably by their source.
  void build() {
    using namespace detail;
    using bfs::Build;
    const char* const label = "ergodyn::bfs::build";
    const Index arcs = 2 * input_.size();
    const bfs::ArcSource source_of{input_.edges.data()};
    Workspace<Space> workspace;
    offsets_ = zeros<Index>(space_, label, vertices() + 1);
    histogram(space_, label, arcs, source_of,
              Kokkos::subview(offsets_, std::pair<Index, Index>(0, vertices())), workspace);
    exclusive_scan(space_, label, Elements<Index>{offsets_.data()}, offsets_, workspace);
    const Index counted = detail::fetch(space_, offsets_.data() + vertices());
    require(counted == arcs, arcs - counted, " ends of edges are not vertices from 0 to ",
            vertices() - 1);

    first_ = allocate<Vertex>(space_, label, vertices());
    neighbours_ = allocate<Vertex>(space_, label, arcs);
    const auto order = allocate<Vertex>(space_, label, vertices());
    const auto sources = allocate<Vertex>(space_, label, arcs);
    const auto pass = [&](Build::Stage stage, Index count) {
      ergodyn::for_each(space_, label, count,
                        Build{stage, source_of, offsets_.data(), order.data(), first_.data(),
                              sources.data(), neighbours_.data()});
    };
    pass(Build::degree_keys, vertices());
    sort_by_key(space_, label, first_, order, workspace);
    pass(Build::rank_by_degree, vertices());
    pass(Build::make_arcs, arcs);
    sort_by_key(space_, label, neighbours_, sources, workspace);
    pass(Build::restore_numbers, arcs);
    sort_by_key(space_, label, sources, neighbours_, workspace);
    pass(Build::find_first, vertices());
    isolated_ = allocate<bits::Word>(space_, label, ceil_div(vertices(), 32));
    ergodyn::for_each(space_, label, length(isolated_),
                      bfs::MarkIsolated{first_.data(), vertices(), isolated_.data()});
    wait_for(space_);
  }

  Space space_;
  EdgeList<Space> input_;
  Buffer<Index, Space> offsets_;
  Buffer<Vertex, Space> neighbours_;
  Buffer<Vertex, Space> first_;
  Buffer<bits::Word, Space> isolated_;  ///< bitmap of the vertices with no edge to another
};

}  // namespace ergodyn

// A graph in compressed rows, with each vertex's best-connected neighbours first. A search that
// looks for any visited neighbour then seldom needs a second.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/core/machine.hpp>
#include <ergodyn/models/bfs/edges.hpp>
#include <ergodyn/primitives/histogram.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn {
namespace detail::bfs {

using bits::Word;

/// What a kernel sees of a graph.
struct Rows {
  const Index* offsets;
  const Vertex* neighbours;
  const Vertex* first;  ///< the first neighbour that is not the vertex itself, or −1

  KOKKOS_FORCEINLINE_FUNCTION Index degree(Vertex v) const { return offsets[v + 1] - offsets[v]; }
};

/// Ends 2e and 2e + 1 are those of edge e.
struct EndOf {
  const Edge* edges;
  KOKKOS_FORCEINLINE_FUNCTION Vertex operator()(Index end) const {
    return end % 2 == 0 ? edges[end / 2].from : edges[end / 2].to;
  }
};

/// The stages of building, each a loop over the vertices or over the ends.
struct Build {
  enum Stage : int { weigh, rank, pair, name, lead } stage;
  EndOf end_of;
  const Index* offsets;
  Vertex* order;  ///< of falling degree
  Vertex* each;   ///< a key to that order, then a place in it, and at last the first neighbour
  Vertex* owners;
  Vertex* neighbours;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (stage == weigh) {
      each[i] = -static_cast<Vertex>(math::min<Index>(offsets[i + 1] - offsets[i], 1 << 30));
      order[i] = static_cast<Vertex>(i);
    } else if (stage == rank) {
      each[order[i]] = static_cast<Vertex>(i);
    } else if (stage == pair) {
      owners[i] = end_of(i);
      neighbours[i] = each[end_of(i ^ 1)];
    } else if (stage == name) {
      neighbours[i] = order[neighbours[i]];
    } else {
      Index at = offsets[i];
      while (at < offsets[i + 1] && neighbours[at] == i) ++at;
      each[i] = at < offsets[i + 1] ? neighbours[at] : -1;
    }
  }
};

struct MarkLonely {
  const Vertex* first;
  Index vertices;
  Word* lonely;

  KOKKOS_FUNCTION void operator()(Index word) const {
    Word mask = 0;
    for (int bit = 0; bit < 32; ++bit)
      mask |= Word{32 * word + bit >= vertices || first[32 * word + bit] < 0} << bit;
    lonely[word] = mask;
  }
};

}  // namespace detail::bfs

template <ExecutionSpace Space>
class Graph {
 public:
  Graph(const Space& space, const EdgeList<Space>& input) : space_(space), input_(input) {
    require_within<Index>("the number of vertices", vertices(), 1, most_vertices);
    require_memory(
        space, "the rows of the graph",
        bytes_needed(vertices(), input.size()) - 8.0 * static_cast<double>(input.size()));
    build();
  }

  /// The most at any time, with the list of edges and a checked search.
  static double bytes_needed(Index vertices, Index edges) {
    const auto n = static_cast<double>(vertices);
    const auto m = static_cast<double>(edges);
    return std::max(41 * m + 28 * n, 16 * m + 62 * n);
  }

  const Space& space() const { return space_; }
  Index vertices() const { return input_.vertices; }
  const EdgeList<Space>& input() const { return input_; }
  /// Those of v are from `offsets()(v)` up to `offsets()(v + 1)`, with repeats as in the input.
  Buffer<const Index, Space> offsets() const { return offsets_; }
  Buffer<const Vertex, Space> neighbours() const { return neighbours_; }

  /// So many different vertices at random, or all if there are fewer, of those with an edge to
  /// another.
  std::vector<Vertex> random_roots(Index count, std::uint64_t seed) const {
    const std::vector<bits::Word> lonely = to_vector(space_, lonely_);
    std::vector<Vertex> roots;
    for (Vertex v = 0; v < vertices(); ++v) {
      if ((lonely[to_size(v / 32)] >> v % 32 & 1U) == 0) roots.push_back(v);
    }
    count = std::clamp<Index>(count, 0, std::ssize(roots));
    for (Index k = 0; k < count; ++k) {
      const double share = Draws<>(random_key(seed), k, detail::bfs::to_root).uniform();
      std::iter_swap(roots.begin() + k,
                     roots.begin() + k +
                         static_cast<Index>(share * static_cast<double>(std::ssize(roots) - k)));
    }
    return {roots.begin(), roots.begin() + count};
  }

 private:
  template <ExecutionSpace>
  friend class Bfs;

  detail::bfs::Rows rows() const { return {offsets_.data(), neighbours_.data(), first_.data()}; }

  void build() {
    using namespace detail;
    using bfs::Build;
    const char* const label = "ergodyn::bfs::build";
    const Index ends = 2 * input_.size();
    const bfs::EndOf end_of{input_.edges.data()};
    Workspace<Space> workspace;
    offsets_ = zeros<Index>(space_, label, vertices() + 1);
    histogram(space_, label, ends, end_of,
              Kokkos::subview(offsets_, std::pair<Index, Index>(0, vertices())), workspace);
    exclusive_scan(space_, label, Elements<Index>{offsets_.data()}, offsets_, workspace);
    const Index counted = detail::fetch(space_, offsets_.data() + vertices());
    require(counted == ends, ends - counted, " ends of edges are not vertices from 0 to ",
            vertices() - 1);

    first_ = allocate<Vertex>(space_, label, vertices());
    neighbours_ = allocate<Vertex>(space_, label, ends);
    const auto order = allocate<Vertex>(space_, label, vertices());
    const auto owners = allocate<Vertex>(space_, label, ends);
    const auto pass = [&](Build::Stage stage, Index count) {
      ergodyn::for_each(space_, label, count,
                        Build{stage, end_of, offsets_.data(), order.data(), first_.data(),
                              owners.data(), neighbours_.data()});
    };
    pass(Build::weigh, vertices());
    sort_by_key(space_, label, first_, order, workspace);
    pass(Build::rank, vertices());
    pass(Build::pair, ends);
    sort_by_key(space_, label, neighbours_, owners, workspace);
    pass(Build::name, ends);
    sort_by_key(space_, label, owners, neighbours_, workspace);
    pass(Build::lead, vertices());
    lonely_ = allocate<bits::Word>(space_, label, ceil_div(vertices(), 32));
    ergodyn::for_each(space_, label, length(lonely_),
                      bfs::MarkLonely{first_.data(), vertices(), lonely_.data()});
    wait_for(space_);
  }

  Space space_;
  EdgeList<Space> input_;
  Buffer<Index, Space> offsets_;
  Buffer<Vertex, Space> neighbours_;
  Buffer<Vertex, Space> first_;
  Buffer<bits::Word, Space> lonely_;  ///< a bit for each vertex that has no edge to another
};

}  // namespace ergodyn

// Direction-optimizing breadth-first search (Beamer, Asanović and Patterson), which is Graph500's
// second kernel.
//
// A small frontier is expanded top-down, along its edges. While the frontier is large, it is
// cheaper to go bottom-up: each unvisited vertex looks for a visited neighbour. This file chooses
// the direction of each level, and detail/levels.hpp has the kernels.
#pragma once

#include <ergodyn/models/bfs/cuda/levels.hpp>

namespace ergodyn {

/// The thresholds at which a search changes direction. They affect its speed, and never the level
/// of a vertex.
struct BfsTuning {
  double alpha = 30;   ///< the larger it is, the sooner the search turns bottom-up
  double beta = 1000;  ///< the larger it is, the later the search returns to top-down

  /// Lists the parameters, with their help and ranges.
  std::vector<Parameter> declare() {
    return {Parameter("alpha", alpha,
                      "search bottom-up once the frontier has over 1/alpha of the unexplored edges")
                .above(0)
                .scanned()
                .setting(),
            Parameter("beta", beta,
                      "return to top-down once the frontier has stopped growing and has at most "
                      "1/beta of the vertices")
                .above(0)
                .scanned()
                .setting()};
  }
};

/// Runs breadth-first searches of one graph, and owns the arrays that they need.
template <ExecutionSpace Space>
class Bfs {
 public:
  /// Allocates the arrays. Throws an InputError unless both thresholds are finite and above 0.
  explicit Bfs(const Graph<Space>& graph, const BfsTuning& tuning = {})
      : graph_(graph), tuning_(tuning) {
    check_parameters(tuning);
  }

  /// Searches from `root`, and returns the parent of each vertex in the breadth-first tree. The
  /// next search overwrites the result.
  ///
  /// The root is its own parent, and an unreached vertex has −1. Where several vertices could be
  /// the parent, the choice may differ between runs. It waits for the instance after each level.
  /// Throws an InputError if `root` is not a vertex.
  Buffer<const Vertex, Space> search(Index root) {
    using namespace detail;
    require_within<Index>("root", root, 0, graph_.vertices() - 1);
    const ProfileRegion region(label);
    fill(space(), parents_.data(), graph_.vertices(), -1);
    copy_elements(space(), strided(visited_), strided(graph_.isolated_), words());
    ergodyn::for_each(space(), label, 1, bfs::StartSearch{state(), static_cast<Vertex>(root)});
    bfs::Counters done{};  // the frontier is the part of the queue between `done` and `now`
    for (bfs::Counters now = counters(); now.queued_arcs > done.queued_arcs;
         done = std::exchange(now, counters())) {
      const Index count = now.queued - done.queued;
      const Index arcs = now.queued_arcs - done.queued_arcs;
      const Index unexplored_arcs = 2 * graph_.input().size() - now.queued_arcs;
      // A bottom-up level reads every word of the bitmap, however small the frontier is.
      if (arcs > words() &&
          tuning_.alpha * static_cast<double>(arcs) > static_cast<double>(unexplored_arcs)) {
        search_bottom_up(count, now.found_bottom_up);
      } else {
        step_top_down(queue_.data() + done.queued, count, arcs);
      }
    }
    return parents_;
  }

  /// Returns the graph that is searched.
  const Graph<Space>& graph() const { return graph_; }

 private:
  static constexpr const char* label = "ergodyn::bfs::search";

  const Space& space() const { return graph_.space(); }
  /// Returns the length of a bitmap of the vertices.
  Index words() const { return detail::ceil_div(graph_.vertices(), 32); }

  template <class T>
  Buffer<T, Space> allocate_buffer(Index count) const {
    return detail::allocate<T>(space(), label, count);
  }

  detail::bfs::SearchState state() const {
    return {graph_.csr(), parents_.data(), visited_.data(), queue_.data(), counters_.data()};
  }

  detail::bfs::Counters counters() const { return detail::fetch(space(), counters_.data()); }

  /// Expands a frontier of `count` vertices, whose degrees sum to `arcs`, by one level.
  void step_top_down(const Vertex* frontier, Index count, Index arcs) {
    using namespace detail::bfs;
    exclusive_scan(space(), label, DegreeOf{graph_.csr(), frontier},
                   Buffer<Index, Space>(starts_.data(), to_size(count)), workspace_);
    launch_level(space(),
                 TopDown{state(), frontier, starts_.data(), static_cast<int>(count), arcs});
  }

  /// Takes bottom-up levels while the frontier is growing or large, and then queues the last
  /// frontier. `count` is the frontier's size, and `found` is Counters::found_bottom_up so far.
  void search_bottom_up(Index count, Index found) {
    using namespace detail::bfs;
    const double large = static_cast<double>(graph_.vertices()) / tuning_.beta;
    for (Index last = 0; count > last || static_cast<double>(count) > large; found += count) {
      std::swap(visited_, visited_before_);
      launch_level(space(), BottomUp{state(), visited_before_.data(), words()});
      last = std::exchange(count, counters().found_bottom_up - found);
    }
    constexpr int grain = is_cpu<Space> ? 256 : 8;
    if (count > 0)
      detail::for_each_task(space(), "ergodyn::bfs::queue", detail::ceil_div(words(), grain),
                            QueueNewVertices<grain>{{state(), visited_before_.data(), words()}});
  }

  Graph<Space> graph_;
  BfsTuning tuning_;
  Buffer<Vertex, Space> parents_ = allocate_buffer<Vertex>(graph_.vertices());
  Buffer<Vertex, Space> queue_ = allocate_buffer<Vertex>(graph_.vertices());
  Buffer<Index, Space> starts_ = allocate_buffer<Index>(graph_.vertices());
  Buffer<bits::Word, Space> visited_ = allocate_buffer<bits::Word>(words());
  Buffer<bits::Word, Space> visited_before_ = allocate_buffer<bits::Word>(words());
  Buffer<detail::bfs::Counters, Space> counters_ = allocate_buffer<detail::bfs::Counters>(1);
  Workspace<Space> workspace_;
};

}  // namespace ergodyn

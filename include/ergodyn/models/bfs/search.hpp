// A breadth-first search that chooses the direction of each level.
#pragma once

#include <ergodyn/models/bfs/cuda/levels.hpp>

namespace ergodyn {

/// These change the speed, and never a level.
struct BfsTuning {
  /// It turns bottom-up when the frontier has over 1/alpha of the edges that are left,
  double alpha = 30;
  /// and back when that has stopped growing and has under 1/beta of the vertices.
  double beta = 1000;

  void validate() const {
    require_positive("alpha", alpha);
    require_positive("beta", beta);
  }
};

template <ExecutionSpace Space>
class Bfs {
 public:
  explicit Bfs(const Graph<Space>& graph, const BfsTuning& tuning = {})
      : graph_(graph),
        tuning_(tuning),
        parents_(room<Vertex>(graph.vertices())),
        queue_(room<Vertex>(graph.vertices())),
        starts_(room<Index>(graph.vertices())),
        visited_(room<bits::Word>(words())),
        before_(room<bits::Word>(words())),
        totals_(room<detail::bfs::Totals>(1)) {
    tuning.validate();
  }

  /// Returns the parent of each vertex, until the next search: the root is its own, and one that is
  /// not reached has −1. Which of several is the parent may differ between runs. It waits for the
  /// instance at each level.
  Buffer<const Vertex, Space> search(Index root) {
    using namespace detail;
    require_within<Index>("root", root, 0, graph_.vertices() - 1);
    const ProfileRegion region(label);
    fill(space(), parents_.data(), graph_.vertices(), -1);
    copy_elements(space(), strided(visited_), strided(graph_.lonely_), words());
    ergodyn::for_each(space(), label, 1, bfs::Begin{front(), static_cast<Vertex>(root)});
    bfs::Totals done{};
    for (bfs::Totals now = totals(); now.queued_ends > done.queued_ends;
         done = std::exchange(now, totals())) {
      const Index count = now.queued - done.queued;
      const Index ends = now.queued_ends - done.queued_ends;
      const Index left = 2 * graph_.input().size() - now.queued_ends;
      // A level from the bottom up reads every word, however small the frontier.
      if (ends > words() && tuning_.alpha * static_cast<double>(ends) > static_cast<double>(left)) {
        climb(count, now.adopted);
      } else {
        descend(queue_.data() + done.queued, count, ends);
      }
    }
    return parents_;
  }

  const Graph<Space>& graph() const { return graph_; }

 private:
  static constexpr const char* label = "ergodyn::bfs::search";

  const Space& space() const { return graph_.space(); }
  Index words() const { return detail::ceil_div(graph_.vertices(), 32); }

  template <class T>
  Buffer<T, Space> room(Index count) const {
    return detail::allocate<T>(space(), label, count);
  }

  detail::bfs::Front front() const {
    return {graph_.rows(), parents_.data(), visited_.data(), queue_.data(), totals_.data()};
  }

  detail::bfs::Totals totals() const { return detail::fetch(space(), totals_.data()); }

  void descend(const Vertex* frontier, Index count, Index ends) {
    using namespace detail::bfs;
    exclusive_scan(space(), label, DegreeOf{graph_.rows(), frontier},
                   Buffer<Index, Space>(starts_.data(), to_size(count)), workspace_);
    take(space(), TopDown{front(), frontier, starts_.data(), static_cast<int>(count), ends});
  }

  /// Takes levels from the bottom up while the frontier is large, and queues the last.
  void climb(Index count, Index adopted) {
    using namespace detail::bfs;
    const double large = static_cast<double>(graph_.vertices()) / tuning_.beta;
    for (Index last = 0; count > last || static_cast<double>(count) > large; adopted += count) {
      std::swap(visited_, before_);
      take(space(), BottomUp{front(), before_.data(), words()});
      last = std::exchange(count, totals().adopted - adopted);
    }
    constexpr int grain = detail::is_cpu<Space> ? 256 : 8;
    if (count > 0)
      detail::for_each_task(space(), "ergodyn::bfs::queue", detail::ceil_div(words(), grain),
                            QueueRun<grain>{{front(), before_.data(), words()}});
  }

  Graph<Space> graph_;
  BfsTuning tuning_;
  Buffer<Vertex, Space> parents_;
  Buffer<Vertex, Space> queue_;
  Buffer<Index, Space> starts_;
  Buffer<bits::Word, Space> visited_;
  Buffer<bits::Word, Space> before_;
  Buffer<detail::bfs::Totals, Space> totals_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn

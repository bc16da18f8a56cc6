// Times breadth-first searches of Graph500's Kronecker graphs, from 64 roots. An item is one
// traversed edge of the input, so items per second are TEPS. A case's name ends in the scale.
#include <ergodyn/bfs.hpp>

#include "harness.hpp"

int main(int argc, char** argv) {
  using namespace ergodyn;
  using bench::Space;
  for (const Index scale :
       is_cpu<Space> ? std::vector<Index>{19, 22} : std::vector<Index>{20, 23, 26}) {
    bench::add(concat("kronecker/", scale), [=](benchmark::State& state) {
      const Graph graph(Space{}, kronecker_edges(Space{}, Kronecker{scale}));
      Bfs bfs(graph);
      const std::vector<Vertex> roots = graph.random_roots(64, 1);
      const std::vector<TimedSearch> searches = checked_searches(bfs, roots);
      Index edges = 0;
      for (const TimedSearch& search : searches) edges += search.validation.edges;
      // Most edges are never read, so count 12 bytes per vertex: its parent is cleared and set,
      // and its first neighbour is read.
      const double bytes =
          12.0 * static_cast<double>(graph.vertices()) / static_cast<double>(graph.input().size());
      bench::time(state, edges, bench::Bound::bytes(bytes), [&] {
        for (const Vertex root : roots) bfs.search(root);
      });
      state.counters["harmonic_teps"] = harmonic_teps(searches);
    })->Iterations(3);
  }
  return bench::run(argc, argv);
}

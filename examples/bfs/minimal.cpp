// Breadth-first search from the library: one search of a small Kronecker graph, and then Graph500's
// statistics of 64 searches.
#include <ergodyn/bfs.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const Graph graph(Space{}, kronecker_edges(Space{}, Kronecker{.scale = 14}));
  Bfs bfs(graph);
  const std::vector<Vertex> roots = graph.random_roots(64, 1);

  const auto parents = bfs.search(roots[0]);
  const auto levels = levels_of(Space{}, parents, roots[0]);
  std::cout << "vertex " << roots[1] << " is at level "
            << to_vector(Space{}, levels)[static_cast<std::size_t>(roots[1])] << '\n';

  std::cout << graph500_statistics(checked_searches(bfs, roots));
}

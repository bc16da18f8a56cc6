// Searches against a serial queue, the validator against broken trees, and the readers.
#include <ergodyn/bfs.hpp>

#include <deque>
#include <set>

#include "../support/folder.hpp"
#include "../support/listener.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

using Numbers = std::vector<std::int32_t>;

Numbers queue_levels(const GraphFile& graph, Vertex root) {
  std::vector<Numbers> adjacency(to_size(graph.vertices));
  for (const Edge& edge : graph.edges) {
    adjacency[to_size(edge.from)].push_back(edge.to);
    adjacency[to_size(edge.to)].push_back(edge.from);
  }
  Numbers levels(adjacency.size(), -1);
  levels[to_size(root)] = 0;
  for (std::deque<Vertex> queue{root}; !queue.empty(); queue.pop_front()) {
    for (const Vertex v : adjacency[to_size(queue.front())]) {
      if (levels[to_size(v)] >= 0) continue;
      levels[to_size(v)] = levels[to_size(queue.front())] + 1;
      queue.push_back(v);
    }
  }
  return levels;
}

/// By the usual rule, from the top down alone, and from the bottom up wherever it may.
template <class Space>
void check_levels(const GraphFile& input, const Numbers& roots) {
  const Graph graph(Space{}, input.on(Space{}));
  for (const BfsTuning tuning :
       {BfsTuning{}, BfsTuning{1e-12, 1}, BfsTuning{1e12, 1e12}, BfsTuning{1e12, 1e-3}}) {
    Bfs bfs(graph, tuning);
    for (const Vertex root : roots) {
      const Numbers expected = queue_levels(input, root);
      CHECK(to_vector(Space{}, levels_of(Space{}, bfs.search(root), root)) == expected);
      const TreeValidation validation = checked_searches(bfs, {root})[0].validation;
      CHECK(validation.depth == *std::max_element(expected.begin(), expected.end()));
      CHECK(validation.reached ==
            input.vertices - std::count(expected.begin(), expected.end(), -1));
      CHECK(validation.edges ==
            std::count_if(input.edges.begin(), input.edges.end(),
                          [&](const Edge& edge) { return expected[to_size(edge.from)] >= 0; }));
    }
  }
}

std::string parsed_edges(const std::string& name, const std::string& text) {
  const TemporaryFolder folder;
  const GraphFile graph = read_graph(folder.write(name, text));
  std::string all = concat(graph.vertices, ':');
  for (const Edge& edge : graph.edges)
    all += concat(' ', graph.label_of(edge.from), '-', graph.label_of(edge.to));
  return all;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("the levels of shallow graphs are a serial queue's", "[bfs]", Spaces) {
  GraphFile star{20001};
  for (Vertex v = 1; v <= 20000; ++v) star.edges.push_back({0, v});
  check_levels<TestType>(star, {0, 20000});
  check_levels<TestType>({1}, {0});
  check_levels<TestType>({70, {{0, 0}, {1, 2}, {2, 1}, {2, 2}, {68, 69}, {33, 68}}}, {0, 1, 5, 69});
  const auto kronecker = kronecker_edges(TestType{}, Kronecker{13});
  check_levels<TestType>({kronecker.vertices, to_vector(TestType{}, kronecker.edges)},
                         Graph(TestType{}, kronecker).random_roots(3, 1));
}

TEMPLATE_LIST_TEST_CASE("the levels of a path and of random graphs are a serial queue's",
                        "[bfs][long]", Spaces) {
  GraphFile path{300};
  for (Vertex v = 1; v < 300; ++v) path.edges.push_back({v, v - 1});
  check_levels<TestType>(path, {0, 150});
  std::mt19937 engine(1);
  for (const unsigned count : {2U, 31U, 33U, 2049U, 9000U}) {
    for (const unsigned degree : {1U, 3U, 80U}) {
      GraphFile random{count};
      for (unsigned k = 0; k < count * degree / 2; ++k)
        random.edges.push_back(
            {static_cast<Vertex>(engine() % count), static_cast<Vertex>(engine() % count)});
      check_levels<TestType>(random, {0, static_cast<Vertex>(count - 1)});
    }
  }
}

TEST_CASE("a tree that is broken in each of the five ways is refused", "[bfs]") {
  const GraphFile graph{6, {{0, 1}, {0, 2}, {1, 2}, {1, 3}, {3, 4}, {2, 4}}};
  const auto broken = [&](const Numbers& parents, const Numbers& levels) {
    const Fastest space;
    const TreeValidation validation =
        check_tree(space, graph.on(space), 0, to_buffer(space, "parents", parents),
                   to_buffer(space, "levels", levels));
    std::string rules;
    for (std::size_t k = 0; k < 5; ++k) rules += validation.violations[k] > 0 ? concat(k + 1) : "";
    CHECK(validation.first_violation().substr(0, 6) ==
          (rules.empty() ? "" : concat("rule ", rules[0])));
    return rules;
  };
  CHECK(broken({0, 0, 0, 1, 2, -1}, {0, 1, 1, 2, 2, -1}).empty());
  CHECK(broken({0, 0, 0, 4, 3, -1}, {0, 1, 1, 2, 2, -1}) == "12");
  CHECK(broken({1, 0, 0, 1, 2, -1}, {0, 1, 1, 2, 2, -1}) == "1");
  CHECK(broken({0, 0, 0, 1, 77, -1}, {0, 1, 1, 2, 2, -1}) == "15");
  CHECK(broken({0, 0, 0, 1, 3, -1}, {0, 1, 1, 2, 2, -1}) == "2");
  CHECK(broken({0, 0, 0, 1, 3, -1}, {0, 1, 1, 2, 3, -1}) == "3");
  CHECK(broken({0, 0, 0, 1, -1, -1}, {0, 1, 1, 2, -1, -1}) == "4");
  CHECK(broken({0, 0, 0, 2, 2, -1}, {0, 1, 1, 2, 2, -1}) == "5");
  CHECK(broken({0, 0, 0, 1, 2, 0}, {0, 1, 1, 2, 2, 1}) == "5");
}

TEST_CASE("the generator has Graph500's chances, and the same edges on every backend", "[bfs]") {
  const Kronecker input{.scale = 10, .edge_factor = 256};
  const auto list = kronecker_edges(Fastest{}, input);
  const std::vector<Edge> edges = to_vector(Fastest{}, list.edges);
  const std::vector<Edge> oracle = to_vector(Oracle{}, kronecker_edges(Oracle{}, input).edges);
  CHECK(std::memcmp(edges.data(), oracle.data(), edges.size() * sizeof(Edge)) == 0);
  std::vector<double> out(1024);
  std::vector<double> in(1024);
  double loops = 0;
  for (const Edge& edge : edges) {
    ++out[to_size(edge.from)];
    ++in[to_size(edge.to)];
    loops += edge.from == edge.to ? 1 : 0;
  }
  const auto hub = to_size(std::max_element(out.begin(), out.end()) - out.begin());
  CHECK(hub != 0);
  for (const auto& found :
       {std::pair(out[hub], 0.76), std::pair(in[hub], 0.76), std::pair(loops, 0.62)})
    CHECK(std::abs(found.first - 0x1p18 * std::pow(found.second, 10)) < 4 * std::sqrt(found.first));

  const Graph graph(Fastest{}, list);
  Bfs bfs(graph);
  const Numbers roots = graph.random_roots(64, 1);
  CHECK(std::set(roots.begin(), roots.end()).size() == 64);
  bfs.search(roots[0]);
  const Listener listener;
  bfs.search(roots[0]);
  check_steady("ergodyn::");
}

TEST_CASE("roots have an edge to another vertex, and statistics are the specification's", "[bfs]") {
  Numbers roots =
      Graph(Fastest{}, GraphFile{40, {{3, 3}, {7, 39}}}.on(Fastest{})).random_roots(64, 1);
  std::sort(roots.begin(), roots.end());
  CHECK(roots == Numbers{7, 39});
  CHECK_ERROR(InputError, "2 ends of edges are not vertices",
              Graph(Fastest{}, GraphFile{4, {{0, 4}, {-1, 2}}}.on(Fastest{})));

  const TreeValidation tree{.edges = 8};
  const std::string text = graph500_statistics(
      {{0, 1, tree}, {0, 4, tree}, {0, 1, tree}, {0, 1, tree}, {0, 3, tree}, {0, 2, tree}});
  for (const char* line :
       {"bfs_median_time: 1.5\n", "bfs_thirdquartile_time: 2.75\n", "bfs_max_TEPS: 8\n",
        "bfs_stddev_nedge: 0\n", "bfs_harmonic_mean_TEPS: 4\n", "bfs_harmonic_stddev_TEPS: 1.1313",
        "bfs_stddev_time: 1.2649"})
    CHECK(text.find(line) != std::string::npos);
}

TEST_CASE("graphs are read as people save them, or refused with the cause", "[bfs]") {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern general\n";
  CHECK(parsed_edges("a.mtx", banner + "% a remark\n\n4 4 2\n1 2\n4 2") == "4: 1-2 4-2");
  CHECK(
      parsed_edges("a.txt",
                   "\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real Symmetric\r\n4\t4\t1\r\n3 1 "
                   "-1.5D0\r\n") == "4: 3-1");
  for (const char* text :
       {"0 7\n7 90000000000\n", "# FromNodeId\tToNodeId\n0\t7\n7\t90000000000",
        "0 7 0.5\n7 9e10 2\n", "0 7 {}\n7 90000000000 {'weight': 4}\n",
        "weight,Target,Source\n1,7,0\n1,90000000000,7\n", "% sym\n0 7 1 1\n7 90000000000 1 2\n"})
    CHECK(parsed_edges("a.el", text) == "3: 0-7 7-90000000000");

  CHECK_ERROR(InputError, "ends after 1 of its 2", parsed_edges("a.mtx", banner + "4 4 2\n1 2\n"));
  CHECK_ERROR(InputError, "line 4: there are more entries",
              parsed_edges("a.mtx", banner + "4 4 1\n1 2\n2 3\n"));
  CHECK_ERROR(InputError, "cannot hold", parsed_edges("a.mtx", banner + "4 4 1e12\n1 2\n"));
  CHECK_ERROR(InputError, "line 3: the row is 0", parsed_edges("a.mtx", banner + "4 4 1\n0 2\n"));
  CHECK_ERROR(InputError, "square", parsed_edges("a.mtx", banner + "4 5 1\n1 2\n"));
  CHECK_ERROR(InputError, "coordinate",
              parsed_edges("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n1\n"));
  CHECK_ERROR(InputError, "lacks the first line", parsed_edges("a.mtx", "4 4 1\n1 2\n"));
  CHECK_ERROR(InputError, "edge 2 has the vertex 2.5", parsed_edges("a.el", "0 7\n1 2.5\n"));
  CHECK_ERROR(InputError, "may be the numbers of vertices and edges",
              parsed_edges("a.el", "3 2\n0 1\n1 2\n"));
  CHECK_ERROR(InputError, "may be the numbers", parsed_edges("a.el", "2 1\n0 1\n1 0\n"));
  CHECK_ERROR(InputError, "no vertex 0", GraphFile{3}.vertex_of(0));
}

// ergodyn-bfs: the Graph500 benchmark, on a generated Kronecker graph or on a graph from a file.
// It times and validates a search from each root, and then repeats the searches to meter them.
#include <ergodyn/bfs.hpp>
#include <ergodyn/driver/workload.hpp>

using namespace ergodyn;
using namespace ergodyn::driver;

namespace {

/// Pairs of flags that exclude each other.
constexpr const char* alternatives[][2] = {
    {"graph", "scale"}, {"graph", "edge-factor"}, {"root", "roots"}};

/// The work at one point of a scan.
struct Searches {
  std::string file_name;
  std::shared_ptr<const GraphFile> file;  ///< if set, it replaces the Kronecker graph
  Kronecker kronecker;
  std::optional<Index> root;
  Index roots = 64;
  BfsTuning tuning;

  std::vector<Parameter> declare() {
    std::vector<Parameter> all{
        Parameter("graph", file_name,
                  "search this graph in place of a generated one: a Matrix Market file, a DIMACS "
                  "file or a list of edges, taken as undirected")};
    for (Parameter& parameter : kronecker.declare())
      all.push_back(parameter.used_if(!file || parameter.flag_name() == "seed"));
    all.emplace_back("root", root,
                     "search from this vertex only; vertices are numbered as in the file, or from "
                     "0 in a generated graph");
    all.emplace_back("roots", roots, "the number of random vertices to search from")
        .between(1, 1e6)
        .used_if(!root);
    for (const Parameter& parameter : tuning.declare()) all.push_back(parameter);
    return all;
  }

  /// Returns the number by which the user knows a vertex.
  Index label_of(Vertex v) const { return file ? file->label_of(v) : v; }
  /// Returns the vertex that --root names.
  Index root_vertex() const { return file ? file->vertex_of(*root) : *root; }
  bool writes_levels() const { return root && file; }

  /// Checks the input without allocating, and describes the run.
  template <class Space>
  Description check(const Space& space) const {
    check_parameters(*this);
    const Index vertices = file ? file->vertices : kronecker.vertices();
    const Index edges = file ? std::ssize(file->edges) : kronecker.edges();
    if (root) require_within<Index>("root", root_vertex(), 0, vertices - 1);
    require(root || !file ||
                std::any_of(file->edges.begin(), file->edges.end(),
                            [](const Edge& edge) { return edge.from != edge.to; }),
            file_name, " has no edge between two vertices, and so no root to search from");
    const double bytes = Graph<Space>::bytes_needed(vertices, edges);
    require_memory(space, concat(vertices, " vertices and ", edges, " edges"), bytes);

    Description model = with_parameters({.name = "bfs"}, *this);
    model.parameters.emplace_back("vertices", vertices);
    model.parameters.emplace_back("edges", edges);
    model.machine = machine_of(space);
    model.work_unit = "billion edges";
    model.bytes = bytes;
    model.files = [levels = writes_levels()](Index /*steps*/) {
      std::vector<std::string> names{"searches.csv", "graph500.txt"};
      if (levels) names.emplace_back("levels.csv");
      return names;
    };
    return model;
  }

  template <class Space>
  Outcome run(const Space& space, const Instruments& instruments, const WorkWindow& window) const {
    const EdgeList<Space> edges = file ? file->on(space) : kronecker_edges(space, kronecker);
    const Stopwatch watch;
    const Graph<Space> graph(space, edges);
    const double construction_time = watch.seconds();
    const std::vector<Vertex> starts = root ? std::vector{static_cast<Vertex>(root_vertex())}
                                            : graph.random_roots(roots, kronecker.seed);
    require(!starts.empty(),
            "the graph has no edge between two vertices, and so no root to search from");

    Bfs<Space> bfs(graph, tuning);
    const std::vector<TimedSearch> searches = checked_searches(bfs, starts);
    const auto search_all = [&] {
      for (const Vertex start : starts) bfs.search(start);
    };
    Outcome outcome = outcome_of(searches, measure_work(instruments, search_all, window));
    outcome.results.push_back({"construction_time", {construction_time}});
    outcome.files["graph500.txt"] = concat(
        file ? ""
             : concat("SCALE: ", kronecker.scale, "\nedgefactor: ", kronecker.edge_factor, '\n'),
        "construction_time: ", construction_time, '\n', graph500_statistics(searches));
    if (writes_levels()) {
      const auto parents = bfs.search(starts[0]);
      outcome.files["levels.csv"] = levels_table(
          to_vector(space, parents), to_vector(space, levels_of(space, parents, starts[0])));
    }
    return outcome;
  }

  /// Returns the results of the searches, and searches.csv.
  Outcome outcome_of(const std::vector<TimedSearch>& searches,
                     const WorkMeasurement& measurement) const {
    Csv csv;
    for (const char* title : {"root", "reached", "depth", "edges", "seconds", "teps"}) csv << title;
    csv.end_row();
    std::uint64_t hash = 0;
    double seconds = 0;
    for (const TimedSearch& search : searches) {
      const TreeValidation& tree = search.validation;
      (csv << label_of(search.root) << tree.reached << tree.depth << tree.edges << search.seconds
           << search.teps())
          .end_row();
      hash += tree.hash;
      seconds += search.seconds;
    }
    const double gteps = 1e-9 * harmonic_teps(searches);
    std::vector<Result> results{{"gteps", {gteps}},
                                {"mteps_per_watt", {1e3 * gteps / measurement.watts()}}};
    if (searches.size() == 1) {
      results.push_back({"reached", {static_cast<double>(searches[0].validation.reached)}});
      results.push_back({"depth", {static_cast<double>(searches[0].validation.depth)}});
    }
    return {.results = results,
            .state_hash = hex(hash),
            .seconds = seconds,
            .rate = gteps,
            .measurement = measurement,
            .files = {{"searches.csv", csv.text()}}};
  }

  /// Returns the text of levels.csv, which has a row for each vertex that was reached.
  std::string levels_table(const std::vector<Vertex>& parents,
                           const std::vector<std::int32_t>& levels) const {
    Csv csv;
    for (const char* title : {"vertex", "level", "parent"}) csv << title;
    csv.end_row();
    for (std::size_t v = 0; v < parents.size(); ++v) {
      if (parents[v] >= 0)
        (csv << label_of(static_cast<Vertex>(v)) << levels[v] << label_of(parents[v])).end_row();
    }
    return csv.text();
  }
};

WorkPlan bfs_plan(const Flags& flags) {
  for (const auto& [one, other] : alternatives)
    require(!(flags.given(one) && flags.given(other)), "give --", one, " or --", other,
            ", not both");
  Searches base = read_parameters(Searches{}, flags);
  if (flags.given("graph")) base.file = std::make_shared<GraphFile>(read_graph(base.file_name));
  return WorkPlan::of(scan_axes(base, flags), flags.text("backend"),
                      [base](const ScanPoint& point) { return at_point(base, point); });
}

std::vector<Flag> bfs_flags() {
  std::vector<Flag> flags = flags_of(Searches{});
  for (Flag& flag : flags) {
    if (flag.name == "graph") flag.argument = "FILE";
    for (const auto& [one, other] : alternatives) {
      if (flag.name == one) flag.replaces.emplace_back(other);
      if (flag.name == other) flag.replaces.emplace_back(one);
    }
  }
  return flags;
}

}  // namespace

int main(int argc, char** argv) {
  return run_workload(
      {.name = "ergodyn-bfs",
       .about = "breadth-first search, timed and checked as Graph500 specifies, and metered.",
       .examples = "  ergodyn-bfs --scale 26\n"
                   "  ergodyn-bfs --graph roads.mtx --root 1\n"
                   "  ergodyn-bfs --scale 22 --alpha 15,30,60 --beta 18,1000 --plot\n",
       .flags = bfs_flags()},
      bfs_plan, argc, argv);
}

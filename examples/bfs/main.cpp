// ergodyn-bfs: the Graph500 benchmark, on a generated Kronecker graph or on a graph from a file.
// It times and validates a search from each root, and then repeats the searches to meter them.
#include <ergodyn/bfs.hpp>
#include <ergodyn/driver/workload.hpp>

using namespace ergodyn;
using namespace ergodyn::driver;

namespace {

/// The vertices that the searches start from.
struct Roots {
  std::optional<Index> root{};  ///< one given vertex, in place of random ones
  Index count = 64;             ///< of random vertices

  std::vector<Parameter> declare() {
    return {Parameter("root", root,
                      "search from this vertex only; vertices are numbered as in the file, or from "
                      "0 in a generated graph"),
            Parameter("roots", count, "the number of random vertices to search from")
                .between(1, 1e6)
                .used_if(!root)};
  }
};

/// The work at one point of a scan.
struct Searches {
  Kronecker kronecker;
  BfsTuning tuning;
  Roots roots;
  std::string file_name;
  std::shared_ptr<const GraphFile> file{};  ///< if set, it replaces the Kronecker graph

  /// Returns the number by which the user knows a vertex.
  Index label_of(Vertex v) const { return file ? file->label_of(v) : v; }
  /// Returns the vertex that --root names.
  Index root_vertex() const { return file ? file->vertex_of(*roots.root) : *roots.root; }
  bool writes_levels() const { return roots.root && file; }

  /// Checks the input without allocating, and describes the run.
  template <class Space>
  Description check(const Space& space) const {
    kronecker.validate();
    tuning.validate();
    check_parameters(roots);
    const Index vertices = file ? file->vertices : kronecker.vertices();
    const Index edges = file ? std::ssize(file->edges) : kronecker.edges();
    if (roots.root) require_within<Index>("root", root_vertex(), 0, vertices - 1);
    require(roots.root || !file ||
                std::any_of(file->edges.begin(), file->edges.end(),
                            [](const Edge& edge) { return edge.from != edge.to; }),
            file_name, " has no edge between two vertices, and so no root to search from");
    const double bytes = Graph<Space>::bytes_needed(vertices, edges);
    require_memory(space, concat(vertices, " vertices and ", edges, " edges"), bytes);

    Description model{.name = "bfs"};
    if (file) {
      model.parameters = Json::Members{{"graph", file_name}, {"seed", kronecker.seed}};
    } else {
      model = with_parameters(model, kronecker);
    }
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
    return with_parameters(with_parameters(model, roots), tuning);
  }

  template <class Space>
  Outcome run(const Space& space, const Instruments& instruments, const WorkWindow& window) const {
    const EdgeList<Space> edges = file ? file->on(space) : kronecker_edges(space, kronecker);
    const Stopwatch watch;
    const Graph<Space> graph(space, edges);
    const double construction_time = watch.seconds();
    const std::vector<Vertex> starts = roots.root ? std::vector{static_cast<Vertex>(root_vertex())}
                                                  : graph.random_roots(roots.count, kronecker.seed);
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
  for (const char* name : {"scale", "edge-factor"})
    require(!(flags.given("graph") && flags.given(name)), "give --graph or --", name, ", not both");
  require(!(flags.given("root") && flags.given("roots")), "give --root or --roots, not both");
  Searches base{.kronecker = read_parameters(Kronecker{}, flags),
                .tuning = read_parameters(BfsTuning{}, flags),
                .roots = read_parameters(Roots{}, flags),
                .file_name = flags.text("graph")};
  if (flags.given("graph"))
    base.file = std::make_shared<const GraphFile>(read_graph(base.file_name));

  std::vector<ScanAxis> axes;
  if (!base.file) axes = scan_axes(base.kronecker, flags);
  for (const ScanAxis& axis : scan_axes(base.tuning, flags)) axes.push_back(axis);
  return WorkPlan::of(axes, flags.text("backend"), [base](const ScanPoint& point) {
    Searches searches = base;
    searches.kronecker = at_point(base.kronecker, point);
    searches.tuning = at_point(base.tuning, point);
    return searches;
  });
}

std::vector<Flag> bfs_flags() {
  const Flag graph{.name = "graph",
                   .argument = "FILE",
                   .default_value = "",
                   .help =
                       "search this graph instead: a Matrix Market file, a DIMACS file or a list "
                       "of edges, taken as undirected",
                   .replaces = {"scale", "edge-factor"}};
  std::vector<Flag> flags =
      flags_of(Kronecker{}) + std::vector{graph} + flags_of(Roots{}) + flags_of(BfsTuning{});
  for (Flag& flag : flags) {
    if (flag.name == "scale" || flag.name == "edge-factor") flag.replaces = {"graph"};
    if (flag.name == "root") flag.replaces = {"roots"};
    if (flag.name == "roots") flag.replaces = {"root"};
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

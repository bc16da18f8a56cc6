// ergodyn-bfs
#include <ergodyn/bfs.hpp>

#include <ergodyn/driver/workload.hpp>

namespace ergodyn::driver {
namespace {

struct BfsCase {
  Kronecker kronecker;
  std::shared_ptr<const GraphFile> file;  ///< in its place
  std::string file_name;
  std::optional<Index> root;
  Index roots;
  BfsTuning tuning{};

  Index label_of(Vertex v) const { return file ? file->label_of(v) : v; }

  template <class Space>
  Description check(const Space& space) const {
    kronecker.validate();
    tuning.validate();
    require_within<Index>("roots", roots, 1, 1000000);
    const Index vertices = file ? file->vertices : kronecker.vertices();
    const Index edges = file ? std::ssize(file->edges) : kronecker.edges();
    if (root) require_within<Index>("root", file ? file->vertex_of(*root) : *root, 0, vertices - 1);
    require(root || !file ||
                std::any_of(file->edges.begin(), file->edges.end(),
                            [](const Edge& edge) { return edge.from != edge.to; }),
            file_name, " has no edge between two vertices, and so no root to search from");
    const double bytes = Graph<Space>::bytes_needed(vertices, edges);
    require_memory(space, concat(vertices, " vertices and ", edges, " edges"), bytes);
    Description model{
        "bfs",
        Json::Members{{file ? "graph" : "scale", file ? Json(file_name) : Json(kronecker.scale)},
                      {"vertices", vertices},
                      {"edges", edges},
                      {root ? "root" : "roots", root.value_or(roots)},
                      {"seed", kronecker.seed}},
        Json::Members{{"alpha", tuning.alpha}, {"beta", tuning.beta}}, machine_of(space)};
    model.work_unit = "billion edges";
    model.files = [tree = root && file](Index /*steps*/) {
      std::vector<std::string> names{"searches.csv", "graph500.txt"};
      if (tree) names.emplace_back("levels.csv");
      return names;
    };
    model.bytes = bytes;
    return model;
  }

  template <class Space>
  Outcome run(const Space& space, const Instruments& instruments, const WorkWindow& window) const {
    const EdgeList<Space> edges = file ? file->on(space) : kronecker_edges(space, kronecker);
    const Stopwatch watch;
    const Graph<Space> graph(space, edges);
    const double construction = watch.seconds();
    const std::vector<Vertex> starts =
        root ? std::vector{file ? file->vertex_of(*root) : static_cast<Vertex>(*root)}
             : graph.random_roots(roots, kronecker.seed);
    require(!starts.empty(),
            "the graph has no edge between two vertices, and so no root to search from");
    Bfs<Space> bfs(graph, tuning);
    const std::vector<TimedSearch> searches = checked_searches(bfs, starts);
    const auto unchecked = [&] {
      for (const Vertex start : starts) bfs.search(start);
    };
    Outcome outcome = outcome_of(searches, measure_work(instruments, unchecked, window));
    outcome.results.push_back({"construction_time", {construction}});
    outcome.files["graph500.txt"] = concat(
        file ? ""
             : concat("SCALE: ", kronecker.scale, "\nedgefactor: ", kronecker.edge_factor, '\n'),
        "construction_time: ", construction, '\n', graph500_statistics(searches));
    if (root && file) {
      const auto parents = bfs.search(starts[0]);
      outcome.files["levels.csv"] = tree_table(
          to_vector(space, parents), to_vector(space, levels_of(space, parents, starts[0])));
    }
    return outcome;
  }

  Outcome outcome_of(const std::vector<TimedSearch>& searches,
                     const WorkMeasurement& measurement) const {
    Csv csv;
    (csv << "root"
         << "reached"
         << "depth"
         << "edges"
         << "seconds"
         << "teps")
        .end_row();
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
    Outcome outcome{results, detail::hex(hash), seconds, gteps, measurement};
    outcome.files["searches.csv"] = csv.text();
    return outcome;
  }

  /// Of the vertices that were reached.
  std::string tree_table(const std::vector<Vertex>& parents,
                         const std::vector<std::int32_t>& levels) const {
    Csv csv;
    (csv << "vertex"
         << "level"
         << "parent")
        .end_row();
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
  BfsCase base{{.edge_factor = flags.count("edge-factor"),
                .seed = ParameterText<std::uint64_t>::parse("seed", flags.text("seed"))},
               {},
               flags.text("graph"),
               {},
               flags.count("roots")};
  if (flags.given("root")) base.root = flags.count("root");
  if (flags.given("graph"))
    base.file = std::make_shared<const GraphFile>(read_graph(base.file_name));
  std::vector<ScanAxis> axes{ScanAxis::parse("alpha", flags.text("alpha")),
                             ScanAxis::parse("beta", flags.text("beta"))};
  if (!base.file) axes.insert(axes.begin(), ScanAxis::parse("scale", flags.text("scale"), true));
  const auto at = [base](const ScanPoint& point) {
    BfsCase run = base;
    if (!base.file) run.kronecker.scale = whole_number("scale", point["scale"]);
    run.tuning = {point["alpha"], point["beta"]};
    return run;
  };
  return WorkPlan::of(axes, flags.text("backend"), at);
}

std::vector<Flag> bfs_flags() {
  const BfsTuning usual;
  return {
      {"scale",
       "VALUES",
       "16",
       "Graph500's graph of 2^scale vertices; it takes about 700 bytes a vertex",
       {"graph"}},
      {"edge-factor", "N", "16", "its edges for each vertex", {"graph"}},
      {"graph",
       "FILE",
       "",
       "Matrix Market, or a list of edges; taken as undirected",
       {"scale", "edge-factor"}},
      {"root",
       "N",
       "",
       "search from this vertex alone, numbered as in the file, or else from 0",
       {"roots"}},
      {"roots", "N", "64", "or from so many at random", {"root"}},
      {"alpha", "VALUES", concat(usual.alpha),
       "turn bottom-up when the frontier has over 1/alpha of the edges that are left"},
      {"beta", "VALUES", concat(usual.beta), "turn back when it has under 1/beta of the vertices"}};
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::run_workload(
      {"ergodyn-bfs", "breadth-first search, timed and checked as Graph500 specifies, and metered.",
       "  ergodyn-bfs --scale 26\n"
       "  ergodyn-bfs --graph roads.mtx --root 1\n"
       "  ergodyn-bfs --scale 22 --alpha 15,30,60 --beta 18,1000 --plot\n",
       driver::bfs_flags()},
      driver::bfs_plan, argc, argv);
}

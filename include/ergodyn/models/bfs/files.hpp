// Reads a graph from a Matrix Market file, a DIMACS file or a table of edges.
#pragma once

#include <ergodyn/io/detail/lines.hpp>
#include <ergodyn/io/table.hpp>
#include <ergodyn/models/bfs/edges.hpp>

namespace ergodyn {

/// A graph in host memory. Its vertices are numbered from 0; their numbers in the file are called
/// labels.
struct GraphFile {
  Index vertices = 0;           ///< number of vertices
  std::vector<Edge> edges{};    ///< in the file's order
  std::vector<Index> labels{};  ///< per vertex, increasing; empty if they are 1, 2, 3 and so on

  /// Returns the number that the file gives to vertex v.
  Index label_of(Vertex v) const { return labels.empty() ? v + 1 : labels[to_size(v)]; }

  /// Returns the vertex that the file numbers `label`. Throws an InputError if there is none.
  Vertex vertex_of(Index label) const {
    const Index position =
        labels.empty() ? label - 1
                       : std::lower_bound(labels.begin(), labels.end(), label) - labels.begin();
    require(
        position >= 0 && position < vertices && label_of(static_cast<Vertex>(position)) == label,
        "the graph has no vertex ", label, "; its ", vertices, " vertices have numbers from ",
        label_of(0), " to ", label_of(static_cast<Vertex>(vertices - 1)));
    return static_cast<Vertex>(position);
  }

  /// Copies the edges to an instance's memory, and waits for the copy.
  template <ExecutionSpace Space>
  EdgeList<Space> on(const Space& space) const {
    return {vertices, to_buffer(space, "ergodyn::bfs::edges", edges)};
  }
};

namespace detail::bfs {

inline constexpr Index max_entries = Index{1} << 52;  ///< a double holds such counts exactly

/// Advances to the next line that is not blank or a comment, and splits it into `cells`. Returns
/// false at the end of the file.
inline bool next_entry(Lines& lines, Words& cells) {
  while (lines.next()) {
    split_words(lines.line().substr(0, lines.line().find_first_of("%#")), cells, " \t,;\"");
    if (!cells.empty()) return true;
  }
  return false;
}

/// Reads a Matrix Market file of `bytes` bytes, with `lines` at its banner. Boisvert, Pozo and
/// Remington, "The Matrix Market exchange formats".
inline GraphFile read_matrix_market(Lines lines, Index bytes) {
  const std::string banner = lower_case(lines.line());
  lines.require(banner.find("coordinate") != std::string::npos,
                "a graph must be a matrix in the coordinate format");
  std::size_t width = banner.find("pattern") != std::string::npos ? 2 : 3;
  if (banner.find("complex") != std::string::npos) width = 4;
  Words cells;
  lines.require(next_entry(lines, cells) && cells.size() == 3,
                "the rows, the columns and the number of entries must come first, on one line");
  GraphFile graph{lines.whole(cells[0], "the number of rows", 1, max_vertices)};
  lines.require(
      lines.number(cells[1], "the number of columns") == static_cast<double>(graph.vertices),
      "the matrix is ", cells[0], " by ", cells[1],
      ", but the adjacency matrix of a graph must be square");
  const Index count = lines.whole(cells[2], "the number of entries", 0, max_entries);
  lines.require(count <= bytes / 4, "it gives ", count, " entries, which a file of ", bytes,
                " bytes cannot hold");
  graph.edges.reserve(to_size(count));
  while (next_entry(lines, cells)) {
    lines.require(std::ssize(graph.edges) < count, "there are more entries than the ", count,
                  " that the file gives");
    lines.require(cells.size() == width, "there are ", cells.size(),
                  " values here, where an entry of this matrix has ", width);
    graph.edges.push_back(
        {static_cast<Vertex>(lines.whole(cells[0], "the row", 1, graph.vertices) - 1),
         static_cast<Vertex>(lines.whole(cells[1], "the column", 1, graph.vertices) - 1)});
  }
  lines.require(std::ssize(graph.edges) == count, "the file ends after ", graph.edges.size(),
                " of its ", count, " entries");
  return graph;
}

/// Like next_entry, but also skips DIMACS's comment lines, which start with "c".
inline bool next_dimacs_entry(Lines& lines, Words& cells) {
  while (next_entry(lines, cells)) {
    if (lower_case(cells[0].substr(0, 1)) != "c") return true;
  }
  return false;
}

/// Reads a DIMACS file, with `lines` at its problem line, such as "p sp 5 4", whose words are
/// `cells`. The shortest-path challenge writes arcs as "a FROM TO LENGTH", and the earlier
/// challenges write edges as "e FROM TO".
inline GraphFile read_dimacs(Lines lines, Words cells) {
  GraphFile graph{lines.whole(cells[2], "the number of vertices", 1, max_vertices)};
  const Index count = lines.whole(cells[3], "the number of arcs", 0, max_entries);
  while (next_dimacs_entry(lines, cells)) {
    const std::string kind = lower_case(cells[0]);
    if (kind == "n") continue;  // a vertex's weight, or a flow's source or sink
    lines.require((kind == "a" || kind == "e") && cells.size() >= 3,
                  "an arc must come here, as in 'a 1 2 7'");
    graph.edges.push_back(
        {static_cast<Vertex>(lines.whole(cells[1], "the first vertex", 1, graph.vertices) - 1),
         static_cast<Vertex>(lines.whole(cells[2], "the second vertex", 1, graph.vertices) - 1)});
  }
  lines.require(std::ssize(graph.edges) == count, "the file has ", graph.edges.size(),
                " arcs, and its problem line gives ", count);
  return graph;
}

/// Reads a table with one edge per row. The vertices are the distinct numbers that occur in it.
inline GraphFile read_edge_list(const std::string& file, std::string_view text) {
  std::string stripped;  // the text without NetworkX's attributes, such as {'weight': 4}
  for_each_line(text, [&](std::size_t /*number*/, std::string_view line) {
    stripped.append(line.substr(0, line.find(" {"))).push_back('\n');
  });
  const ColumnNames from{"source", "source_id", "from_id", "from_node",  "node_a", "from",
                         "src",    "u",         "i",       "fromnodeid", "node1",  "node_1",
                         "id1",    "id_1",      "v1",      "start",      "row",    "a"};
  const ColumnNames to{"target", "target_id",   "to_id", "to_node", "node_b",   "to",    "dst",
                       "dest",   "destination", "v",     "j",       "tonodeid", "node2", "node_2",
                       "id2",    "id_2",        "v2",    "end",     "col",      "b"};
  const std::vector<TableForm> forms{
      {{from, to}}, {{from, to, {"weight"}}}, {{from, to, {"weight"}, {"time"}}}, {{from, to}}};
  const TextTable table = parse_table(file, stripped, forms);
  const auto& ends = table.columns;
  GraphFile graph;
  for (std::size_t e = 0; e < ends[0].size(); ++e) {
    for (const double end : {ends[0][e], ends[1][e]}) {
      require(end >= 0 && end < 0x1p53 && end == std::floor(end), file, ": edge ", e + 1,
              " has the vertex ", end, "; it must be a whole number from 0 to 2^53");
      graph.labels.push_back(static_cast<Index>(end));
    }
  }
  // Some formats start with a row of the numbers of vertices and edges. Refuse a first row that
  // could be one, so that it is not taken for an edge.
  const auto later_rows = static_cast<double>(ends[0].size() - 1);
  const bool looks_like_sizes = ends.size() == 2
                                    ? ends[1][0] == later_rows || 2 * ends[1][0] == later_rows
                                    : ends[0][0] == ends[1][0] && ends[2][0] == later_rows;
  require(table.named || !looks_like_sizes || later_rows < 1 ||
              static_cast<double>(*std::max_element(graph.labels.begin() + 2, graph.labels.end())) >
                  ends[0][0],
          file,
          ": its first row may be the numbers of vertices and edges. If so, start it with #; if it "
          "is an edge, put the header 'source target' above it");
  std::sort(graph.labels.begin(), graph.labels.end());
  graph.labels.erase(std::unique(graph.labels.begin(), graph.labels.end()), graph.labels.end());
  graph.vertices = std::ssize(graph.labels);
  require_within<Index>(file + ": the number of vertices", graph.vertices, 1, max_vertices);
  for (std::size_t e = 0; e < ends[0].size(); ++e)
    graph.edges.push_back({graph.vertex_of(static_cast<Index>(ends[0][e])),
                           graph.vertex_of(static_cast<Index>(ends[1][e]))});
  return graph;
}

}  // namespace detail::bfs

/// Reads a graph. The format is Matrix Market if the file has that banner, DIMACS if it has a
/// problem line, and otherwise a table with one edge per row.
///
/// Each entry becomes an undirected edge, and weights are ignored. Throws an InputError if the file
/// cannot be read or is malformed.
inline GraphFile read_graph(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  detail::Lines lines(file.string(), text);
  constexpr int max_lines_before_banner = 100;
  for (int k = 0; k < max_lines_before_banner && lines.next(); ++k) {
    const std::string line = lower_case(trimmed(lines.line()));
    const std::size_t word = line.find_first_not_of("%\" ");
    if (word > 0 && word < line.size() && line.compare(word, 12, "matrixmarket") == 0)
      return detail::bfs::read_matrix_market(lines, std::ssize(text));
  }
  detail::Lines dimacs(file.string(), text);
  if (detail::Words cells; detail::bfs::next_dimacs_entry(dimacs, cells) && cells.size() == 4 &&
                           lower_case(cells[0]) == "p" && parse_number(cells[2]))
    return detail::bfs::read_dimacs(dimacs, cells);
  require(lower_case(file.extension().string()) != ".mtx", file.string(),
          ": it lacks the first line of a Matrix Market file, such as '%%MatrixMarket matrix "
          "coordinate pattern general'");
  return detail::bfs::read_edge_list(file.string(), text);
}

}  // namespace ergodyn

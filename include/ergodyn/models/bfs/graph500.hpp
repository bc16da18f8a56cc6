// Timed and checked searches, and the statistics that Graph500's specification asks of them.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/models/bfs/check.hpp>
#include <ergodyn/models/bfs/search.hpp>

#include <numeric>

namespace ergodyn {

struct TimedSearch {
  Vertex root;
  double seconds;
  TreeVerdict verdict;

  /// Edges of the input a second.
  double teps() const { return static_cast<double>(verdict.edges) / seconds; }
};

/// Throws a RunError if a tree breaks a rule. Only the searches are timed.
template <ExecutionSpace Space>
std::vector<TimedSearch> checked_searches(Bfs<Space>& bfs, const std::vector<Vertex>& roots) {
  const Space& space = bfs.graph().space();
  std::vector<TimedSearch> all;
  if (!roots.empty()) bfs.search(roots[0]);  // to load the kernels
  for (const Vertex root : roots) {
    const Stopwatch watch;
    const auto parents = bfs.search(root);
    const double seconds = watch.seconds();
    all.push_back(
        {root, seconds,
         check_tree(space, bfs.graph().input(), root, parents, levels_of(space, parents, root))});
    if (const std::string complaint = all.back().verdict.complaint(); !complaint.empty())
      throw RunError(concat("in the search from vertex ", root, ", ", complaint));
  }
  return all;
}

inline double harmonic_teps(const std::vector<TimedSearch>& searches) {
  double sum = 0;
  for (const TimedSearch& search : searches) sum += 1 / search.teps();
  return static_cast<double>(searches.size()) / sum;
}

/// A line `name: value` for each, under the specification's names.
inline std::string graph500_statistics(const std::vector<TimedSearch>& searches) {
  require(!searches.empty(), "there is no search to give statistics of");
  const auto count = static_cast<double>(searches.size());
  std::string text = concat("NBFS: ", count, '\n');
  const auto add = [&](const std::string& name, const auto& value_of) {
    std::vector<double> values(searches.size());
    std::transform(searches.begin(), searches.end(), values.begin(), value_of);
    std::sort(values.begin(), values.end());
    double place = 0;
    for (const char* which : {"min", "firstquartile", "median", "thirdquartile", "max"}) {
      const auto below = static_cast<std::size_t>(place);
      text += concat("bfs_", which, '_', name, ": ",
                     std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                               place - std::floor(place)),
                     '\n');
      place += (count - 1) / 4;
    }
    const bool rate = name == "TEPS";
    for (double& value : values) value = rate ? 1 / value : value;
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    // Norris, "The standard errors of the geometric and harmonic means and their application to
    // index numbers".
    const double spread =
        rate ? std::sqrt(squares) / (count - 1) / (mean * mean) : std::sqrt(squares / (count - 1));
    const char* const kind = rate ? "bfs_harmonic_" : "bfs_";
    text += concat(kind, "mean_", name, ": ", rate ? 1 / mean : mean, '\n', kind, "stddev_", name,
                   ": ", std::isfinite(spread) ? spread : 0, '\n');
  };
  add("time", [](const TimedSearch& search) { return search.seconds; });
  add("nedge", [](const TimedSearch& search) { return static_cast<double>(search.verdict.edges); });
  add("TEPS", [](const TimedSearch& search) { return search.teps(); });
  return text;
}

}  // namespace ergodyn

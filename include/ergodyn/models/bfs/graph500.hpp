// The Graph500 benchmark's procedure: timed and validated searches, and the statistics that its
// specification requires. Speed is measured in traversed edges per second (TEPS).
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/models/bfs/check.hpp>
#include <ergodyn/models/bfs/search.hpp>

namespace ergodyn {

/// The record of one search.
struct TimedSearch {
  Vertex root;                ///< where the search started
  double seconds;             ///< wall-clock time of the search, without its validation
  TreeValidation validation;  ///< the size of the tree, and any broken rules

  /// Returns the traversed edges per second, counting the input edges in the root's component.
  double teps() const { return static_cast<double>(validation.edges) / seconds; }
};

/// Times a search from each of `roots`, after one untimed search to warm up, and validates each
/// tree. It waits for the instance. Throws a RunError if a tree breaks one of Graph500's rules.
template <ExecutionSpace Space>
std::vector<TimedSearch> checked_searches(Bfs<Space>& bfs, const std::vector<Vertex>& roots) {
  const Space& space = bfs.graph().space();
  std::vector<TimedSearch> all;
  if (!roots.empty()) bfs.search(roots[0]);  // to load the kernels
  for (const Vertex root : roots) {
    const Stopwatch watch;
    const auto parents = bfs.search(root);
    const double seconds = watch.seconds();
    const TreeValidation tree =
        check_tree(space, bfs.graph().input(), root, parents, levels_of(space, parents, root));
    if (!tree.first_violation().empty())
      throw RunError(concat("in the search from vertex ", root, ", ", tree.first_violation()));
    all.push_back({root, seconds, tree});
  }
  return all;
}

/// Returns the harmonic mean of the searches' TEPS, which is Graph500's score.
inline double harmonic_teps(const std::vector<TimedSearch>& searches) {
  double sum = 0;
  for (const TimedSearch& search : searches) sum += 1 / search.teps();
  return static_cast<double>(searches.size()) / sum;
}

/// Returns Graph500's output for the searches, as `name: value` lines: the quartiles, mean and
/// standard deviation of the time, the edge count and the TEPS. Throws an InputError if there is no
/// search.
inline std::string graph500_statistics(const std::vector<TimedSearch>& searches) {
  require(!searches.empty(), "there is no search to give statistics of");
  const auto count = static_cast<double>(searches.size());
  std::string text = concat("NBFS: ", count, '\n');
  const auto add = [&](const std::string& name, const auto& value_of) {
    std::vector<double> values(searches.size());
    std::transform(searches.begin(), searches.end(), values.begin(), value_of);
    std::sort(values.begin(), values.end());
    double position = 0;
    for (const char* which : {"min", "firstquartile", "median", "thirdquartile", "max"}) {
      const auto below = static_cast<std::size_t>(position);
      text += concat("bfs_", which, '_', name, ": ",
                     std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                               position - std::floor(position)),
                     '\n');
      position += (count - 1) / 4;
    }
    const bool rate = name == "TEPS";
    for (double& value : values) value = rate ? 1 / value : value;
    const double mean = mean_of(values);
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    // A rate gets the harmonic mean, and the standard error of Norris, "The standard errors of the
    // geometric and harmonic means and their application to index numbers".
    const double spread =
        rate ? std::sqrt(squares) / (count - 1) / (mean * mean) : std::sqrt(squares / (count - 1));
    const char* const kind = rate ? "bfs_harmonic_" : "bfs_";
    text += concat(kind, "mean_", name, ": ", rate ? 1 / mean : mean, '\n', kind, "stddev_", name,
                   ": ", std::isfinite(spread) ? spread : 0, '\n');
  };
  add("time", [](const TimedSearch& search) { return search.seconds; });
  add("nedge",
      [](const TimedSearch& search) { return static_cast<double>(search.validation.edges); });
  add("TEPS", [](const TimedSearch& search) { return search.teps(); });
  return text;
}

}  // namespace ergodyn

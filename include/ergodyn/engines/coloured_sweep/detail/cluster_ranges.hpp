// The portable kernel of a Swendsen–Wang update, and its launcher.
//
// Each lattice is cut into ranges of consecutive sites, one for each thread. A step has three
// stages: every thread labels its own range without atomics; then the bonds between ranges are
// joined; and then the clusters move. A lattice that is one range takes all its steps in one
// launch.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/cluster_lattice.hpp>
#include <ergodyn/primitives/for_each.hpp>

#include <numeric>

namespace ergodyn::detail::sweep {

/// A division of a lattice's sites into ranges.
struct SiteRanges {
  Index count;
  Index grain;   ///< a range begins at a multiple of this many sites, and so shares no word
  Index grains;  ///< in the lattice; the last may be cut short
  Index behind;  ///< only this many sites at the start of a range can have a bond that leaves it
  Index ahead;   ///< and this many at its end
};

enum class ClusterStage { label, join, move, all };

/// Does the stages of one step on one range of a lattice.
template <class Updater>
class RangeUpdate {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RangeUpdate(const Updater& updater, Index lattice, Index step,
                                          Range own)
      : graph_(updater.graph),
        lattice_(updater, lattice, step),
        sets_(updater.sets(lattice)),
        own_(own) {}

  /// Joins active bonds of the sites from `begin` up to `end`: if `leaving`, those that leave the
  /// range, and otherwise the rest.
  KOKKOS_FORCEINLINE_FUNCTION void join(Index begin, Index end, bool leaving) const {
    Array<RandomRun<chunk, 1>, BondGraph::max_blocks> random;
    const int blocks = lattice_.has_field() ? math::max(graph_.blocks(), 2) : graph_.blocks();
    for_each_row(
        begin, end,
        [&](Node first, int count) {
          for (int block = 0; block < blocks; ++block)
            random[block] = lattice_.template words<chunk>(first + 1, block, count);
        },
        [&](const Row& row) {
          const auto words = [&](int word) { return &random[word / 4][word % 4][row.skipped]; };
          for (int k = 0; k < graph_.offset_count; ++k)
            join_bonds(row, k, words(graph_.bond_word(k)), leaving);
          if (!leaving && lattice_.has_field()) join_field(row, words(BondGraph::field_word));
        });
  }

  /// Moves the sites of the range.
  KOKKOS_FORCEINLINE_FUNCTION void move() const {
    Array<Node, chunk> roots;
    Array<std::uint32_t, chunk> words;
    for_each_row(
        own_.begin, own_.begin + own_.count,
        [&](Node first, int count) {
          for (int i = 0; i < count; ++i) {
            // An earlier site already points at its root, so the search is mostly over at once.
            const Node node = first + static_cast<Node>(i) + 1;
            sets_.parents[node] = roots[i] = sets_.root(sets_.parent(sets_.parent(node)));
          }
          lattice_.cluster_words(roots.values, words.values, count);
        },
        [&](const Row& row) {
          Array<Site, chunk> values;
          for (int i = 0; i < row.count; ++i) {
            const Node root = roots[row.skipped + i];
            const Site moved = lattice_.moved(site_of(row, i), root, words[row.skipped + i]);
            values[i] = root == ghost_node ? Site{row.values[i]} : Site{moved};
          }
          lattice_.sites().set_row(row.position, row.count, values);
        });
  }

 private:
  using Site = typename Updater::Site;
  /// Sites are taken this many at a time, as the bits of a mask.
  static constexpr int chunk = WholeLattice<Site, typename Updater::Words>::max_row;

  /// The sites of a chunk that lie in one row along x.
  struct Row {
    Coordinates position;  ///< of the first
    Node number;           ///< of the first
    int skipped;           ///< the sites of the chunk before the first
    int count;
    Array<Site, chunk> values;
  };

  KOKKOS_FORCEINLINE_FUNCTION static Coordinates along_x(const Coordinates& position, int sites) {
    return {position[0] + sites, position[1], position[2], position[3]};
  }
  KOKKOS_FORCEINLINE_FUNCTION ClusterSite<Site> site_of(const Row& row, int i) const {
    return lattice_.site(along_x(row.position, i), row.number + static_cast<Node>(i),
                         row.values[i]);
  }

  /// Calls `start(first, count)` for each chunk of the sites from `begin` up to `end`, and then
  /// `visit` for each of its Rows.
  template <class Start, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_row(Index begin, Index end, const Start& start,
                                                const Visit& visit) const {
    const Coordinates& size = graph_.sides;
    Row row;
    row.number = static_cast<Node>(begin);
    row.position = graph_.sites().at(row.number);
    while (row.number < end) {
      const auto count = static_cast<int>(math::min<Index>(chunk, end - row.number));
      start(row.number, count);
      for (row.skipped = 0; row.skipped < count; row.skipped += row.count) {
        row.count = math::min(count - row.skipped, size[0] - row.position[0]);
        lattice_.sites().get_row(row.position, row.count, row.values);
        visit(row);
        row.number += static_cast<Node>(row.count);
        row.position[0] += row.count;
        ERGODYN_UNROLL_INNER
        for (int axis = 0; axis + 1 < max_axes; ++axis) {
          if (row.position[axis] < size[axis]) break;
          row.position[axis] = 0;
          ++row.position[axis + 1];
        }
      }
    }
  }

  /// Joins the active ones among the bonds k of a row. It takes them in pieces whose other sites
  /// are consecutive, and all on one side of the range's ends.
  KOKKOS_FORCEINLINE_FUNCTION void join_bonds(const Row& row, int k, const std::uint32_t* words,
                                              bool leaving) const {
    const int side = graph_.sides[0];
    const Index end = own_.begin + own_.count;
    for (int first = 0, count = 0; first < row.count; first += count) {
      Coordinates far = along_x(row.position, first);
      const bool exists = graph_.move(far, 2 * k);
      const Node other = graph_.number_of(far);
      const bool leaves = other < own_.begin || other >= end;
      const Index edge = other < own_.begin ? own_.begin : (leaves ? other + Index{chunk} : end);
      count = static_cast<int>(
          math::min<Index>(math::min(row.count - first, side - far[0]), edge - other));
      if (!exists || leaves != leaving) continue;

      Array<Site, chunk> others;
      lattice_.sites().get_row(far, count, others);
      bits::Word bonds = 0;
      for (int i = 0; i < count; ++i) {
        const bool active = lattice_.bonded(
            site_of(row, first + i), k, other + static_cast<Node>(i), others[i], words[first + i]);
        bonds |= bits::Word{active} << i;
      }

      const Node node = row.number + static_cast<Node>(first) + 1;
      if (!leaving && other + 1 < node) bonds = link_roots(node, other + 1, count, bonds);
      for (; bonds != 0; bonds &= bonds - 1) {
        const auto i = static_cast<Node>(bits::highest(bonds & (0U - bonds)));
        leaving ? sets_.join(node + i, other + 1 + i) : sets_.join_alone(node + i, other + 1 + i);
      }
    }
  }

  /// Makes those joins of `count` nodes with lower ones that need no search, without a branch.
  /// Returns the bonds that are left.
  KOKKOS_FORCEINLINE_FUNCTION bits::Word link_roots(Node first, Node lower, int count,
                                                    bits::Word bonds) const {
    Node* const parents = sets_.parents;
    if (lower + 1 == first) {  // runs along x, whose nodes are nearly always still roots
      Node before = parents[lower];
      for (int i = 0; i < count; ++i) {
        const Node node = first + static_cast<Node>(i);
        const bits::Word link = bonds >> i & bits::Word{parents[node] == node};
        parents[node] = before = bits::select(0U - link, before, parents[node]);
        bonds ^= link << i;
      }
      return bonds;
    }
    // A bond adds nothing if it lies beside another between nodes with the same two parents.
    bits::Word alike = 0;
    for (int i = 1; i < count; ++i) {
      alike |= (bits::Word{(parents + first)[i] == (parents + first)[i - 1]} &
                bits::Word{(parents + lower)[i] == (parents + lower)[i - 1]})
               << i;
    }
    return bonds & ~(alike & bonds << 1U);
  }

  KOKKOS_FORCEINLINE_FUNCTION void join_field(const Row& row, const std::uint32_t* words) const {
    for (int i = 0; i < row.count; ++i) {
      if (lattice_.pinned(site_of(row, i), words[i]))
        sets_.join_alone(row.number + static_cast<Node>(i) + 1, ghost_node);
    }
  }

  const BondGraph& graph_;
  ClusterLattice<Updater> lattice_;
  UnionFind sets_;
  Range own_;
};

/// Kernel that does one stage, or all, of each of `steps` for one range of one lattice. Every stage
/// runs one copy of the rule, with the same multiply-adds fused.
template <class Updater>
struct ClusterRange {
  Updater updater;
  SiteRanges ranges;
  ClusterStage stage;
  Range steps;

  [[gnu::flatten]] KOKKOS_FUNCTION void operator()(Index task) const {
    const Updater local = updater;  // a copy, so that no store can alias its members
    const Index lattice = task / ranges.count;
    const Index range = task % ranges.count;
    const Index begin = range * ranges.grains / ranges.count * ranges.grain;
    const Index end = math::min(local.graph.sites().cells(),
                                (range + 1) * ranges.grains / ranges.count * ranges.grain);
    const bool joining = stage == ClusterStage::join;
    const Index middle = joining ? math::min(begin + ranges.behind, end) : end;

    for (Index step = steps.begin; step < steps.begin + steps.count; ++step) {
      const RangeUpdate<Updater> update(local, lattice, step, {begin, end - begin});
      if (stage == ClusterStage::label || stage == ClusterStage::all) {
        Node* const parents = local.sets(lattice).parents;
        parents[ghost_node] = ghost_node;  // by every range, since any may be the first to read it
        for (Index node = begin + 1; node <= end; ++node) parents[node] = static_cast<Node>(node);
      }
      if (stage != ClusterStage::move) {
        for (Index first = begin, last = middle; first < end; last = end) {
          update.join(first, last, joining);
          first = math::max(last, end - ranges.ahead);
        }
      }
      if (stage == ClusterStage::move || stage == ClusterStage::all) update.move();
    }
  }
};

/// Queues one cluster update for each of `steps`. A `tile_sites` above 0 sets the ranges' length.
template <class Space, class Updater>
void update_clusters(const Space& space, const Updater& updater, Range steps, Index tile_sites) {
  constexpr Index min_range_sites = 256;  // fewer do not pay for the three barriers of a step
  const BondGraph& graph = updater.graph;
  const Index sites = graph.sites().cells();
  const Index lattices = updater.lattices.count;
  const int last = graph.dimensions - 1;
  const Index layer = sites / graph.sides[last];

  const Index grain = last > 0 ? layer : 64;
  SiteRanges ranges{1, grain, ceil_div(sites, grain), 0, 0};
  for (int k = 0; k < graph.offset_count; ++k) {
    ranges.behind = std::max(ranges.behind, layer * graph.offsets[k][last]);
    ranges.ahead = std::max(ranges.ahead, -layer * graph.offsets[k][last]);
  }
  // The fewest ranges that give every thread the same work. Many lattices balance well as they are.
  const Index threads = space.concurrency();
  const Index wanted = lattices >= 4 * threads ? 1 : threads / std::gcd(threads, lattices);
  ranges.count = tile_sites > 0 ? ceil_div(sites, tile_sites)
                                : std::clamp<Index>(sites / min_range_sites, 1, wanted);
  ranges.count = std::min(ranges.count, ranges.grains);

  const auto launch = [&](std::string_view label, ClusterStage stage, Range some) {
    for_each_task(space, label, lattices * ranges.count,
                  ClusterRange<Updater>{updater, ranges, stage, some});
  };
  if (ranges.count == 1) return launch("ergodyn::sweep::clusters", ClusterStage::all, steps);
  for (Index step = steps.begin; step < steps.end(); ++step) {
    launch("ergodyn::sweep::label", ClusterStage::label, {step, 1});
    launch("ergodyn::sweep::join", ClusterStage::join, {step, 1});
    launch("ergodyn::sweep::move", ClusterStage::move, {step, 1});
  }
}

}  // namespace ergodyn::detail::sweep

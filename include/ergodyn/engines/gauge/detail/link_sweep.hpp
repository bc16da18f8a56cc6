// LinkSweep: runs updates, other kernels and sums over this rank's part of a gauge field. links.hpp
// has the layout.
//
// A link's update reads the other links of its plaquettes. Links with the same axis and colour
// share no plaquette, so a sweep is one parallel pass per axis and colour.
#pragma once

#include <ergodyn/engines/gauge/cuda/launcher.hpp>
#include <ergodyn/engines/gauge/detail/link_field.hpp>
#include <ergodyn/engines/gauge/detail/link_orders.hpp>
#include <ergodyn/engines/gauge/detail/queued_sums.hpp>

namespace ergodyn::detail::gauge {

/// Launches the kernels of one lattice; it holds no links. Under MPI, every rank makes the same
/// calls.
/// @tparam E the type of a link
template <class Space, class E>
class LinkSweep {
 public:
  LinkSweep(const Space& space, LinkDomain domain)
      : space_(space), domain_(std::move(domain)), launcher_(space, grid()) {}

  const Space& space() const { return space_; }
  const Communicator& ranks() const { return domain_.decomposition.ranks(); }
  const LinkDomain& domain() const { return domain_; }
  const LinkGrid& grid() const { return domain_.grid; }
  int dimensions() const { return grid().dimensions(); }
  /// The sites of the whole lattice.
  double sites() const { return static_cast<double>(grid().geometry.sites.cells()); }

  /// Queues a sweep of a rule: for each axis in turn, on the even sites and then on the odd ones.
  /// The ghosts are refreshed after each of those passes.
  template <class Rule>
  void update(std::string_view label, LinkField<E, Space>& links, const Rule& rule) {
    if (ranks().size() == 1 && launcher_.try_fused_sweep(label, rule)) return;
    for_each_pass(rule, [&](const Rule& along, int colour) {
      links.update_and_exchange(along.staples.axis, colour, [&](const Box& box) {
        launcher_.update(label, colour, Pass<Rule>{grid(), box, along, colour});
      });
    });
  }

  /// As above, but only at the sites of `cells`, which are the tiles of one colour.
  template <class Rule>
  void update(std::string_view label, LinkField<E, Space>& links, const Rule& rule,
              const TileCells& cells) {
    constexpr int sites = sites_per_call<Space>;
    constexpr int gpu_threads = 128;
    for_each_pass(rule, [&](const Rule& along, int colour) {
      for_each_irregular<gpu_threads>(space_, label, ceil_div(cells.indices.cells(), sites),
                                      TilePass<Rule, sites>{grid(), cells, along, colour});
      links.update_and_exchange(along.staples.axis, colour, [](const Box&) {});
    });
  }

  /// As above, on every lattice of a batch, which has one rank.
  template <class Rule>
  void update(std::string_view label, const LinkBatch<E>& batch, const Rule& rule) {
    for_each_pass(rule, [&](const Rule& along, int colour) {
      launcher_.update(label, colour,
                       BatchPass<E, Pass<Rule>>{{grid(), grid().owned, along, colour}, batch});
    });
  }

  /// Queues `body(site, axis)` for each owned site and the first `axes` axes, in any order. It
  /// refreshes no ghosts.
  template <class Body>
  void for_each_link(std::string_view label, int axes, const Body& body) const {
    launcher_.at_each_link(label, AtEachLink<Body>{{grid(), 2 * axes}, body});
  }

  /// Prepares `count` sums of `length` terms each.
  template <class ReducerTag, class Value>
  QueuedSums<Space, ReducerTag, Value> sums(Index count, Index length) {
    return {space_, workspace_, mailboxes_, count, length};
  }

  /// The work items of a sum over this rank's sites, with `tasks` terms at each.
  CellTasks cell_tasks(int tasks = 1) const { return {grid(), tasks}; }

  /// Sums `term(0, site, task)` over the whole lattice and `tasks` tasks. Waits for the device.
  template <class ReducerTag, class Term>
  auto sum(std::string_view label, const Term& term, int tasks = 1) {
    const CellTasks work = cell_tasks(tasks);
    auto queue = sums<ReducerTag, decltype(term(0, LinkSite{}, 0))>(1, work.items());
    queue.add_over_cells(label, work, term);
    return queue.finish(ranks())()[0];
  }

 private:
  template <class Rule>
  using Pass = LinkPass<Rule, sites_per_call<Space>>;

  /// Calls `pass(rule, colour)` with the rule set to each axis in turn.
  template <class Rule, class OnePass>
  void for_each_pass(Rule rule, const OnePass& pass) const {
    for (rule.staples.axis = 0; rule.staples.axis < dimensions(); ++rule.staples.axis) {
      for (int colour = 0; colour < 2; ++colour) pass(rule, colour);
    }
  }

  Space space_;
  LinkDomain domain_;
  LinkLauncher<Space, E> launcher_;
  Workspace<Space> workspace_;
  Mailboxes<Space> mailboxes_;
};

}  // namespace ergodyn::detail::gauge

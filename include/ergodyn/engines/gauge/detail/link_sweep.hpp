// LinkSweep: runs updates, other kernels and sums over this rank's part of a gauge field. links.hpp
// has the layout.
//
// A link's update reads the other links of its plaquettes. Links with the same axis and colour
// share no plaquette, so a sweep is one parallel pass per axis and colour.
#pragma once

#include <ergodyn/engines/gauge/cuda/launcher.hpp>
#include <ergodyn/engines/gauge/detail/link_field.hpp>
#include <ergodyn/engines/gauge/detail/link_orders.hpp>
#include <ergodyn/primitives/detail/mailbox.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::gauge {

/// Returns results once the device has computed them. Collective under MPI.
template <class T>
using Pending = std::function<std::vector<T>()>;

/// The leaf of a sum over sites: `term(lattice, site, task)` at both sites of a cell.
template <class ReducerTag, class Value, class Term>
struct CellTerms {
  using Sum = typename Summation<ReducerTag, Value>::Sum;
  static constexpr bool is_costly = true;

  CellTasks work;
  Term term;

  KOKKOS_FORCEINLINE_FUNCTION Sum operator()(Index lattice, Index item) const {
    Sum sum{};
    call_outlined(*this, lattice, item, &sum);
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index lattice, Index item, Sum* sum) const {
    work.visit(
        item, [&](const Coordinates& cell, int task) __attribute__((always_inline)) {
          ERGODYN_NO_UNROLL
          for (int colour = 0; colour < 2; ++colour)
            *sum = *sum + Summation<ReducerTag, Value>::of(
                              term(lattice, work.grid.at(colour, cell), task));
        });
  }
};

/// Under MPI, every rank makes the same calls.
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

  /// Queues a rule on the even sites and then on the odd ones, and refreshes the ghosts after each.
  template <class Rule>
  void update(std::string_view label, LinkField<E, Space>& links, const Rule& rule) {
    if (ranks().size() == 1 && launcher_.try_both_colours(label, rule)) return;
    for (int colour = 0; colour < 2; ++colour) {
      links.update_and_exchange(rule.staples.axis, colour, [&](const Box& box) {
        launcher_.update(label, colour, Pass<Rule>{grid(), box, rule, colour});
      });
    }
  }

  /// As above, but only at the sites of `cells`, which are the tiles of one colour.
  template <class Rule>
  void update(std::string_view label, LinkField<E, Space>& links, const Rule& rule,
              const TileCells& cells) {
    constexpr int sites = sites_per_call<Space, E>;
    constexpr int gpu_threads = 128;
    for (int colour = 0; colour < 2; ++colour) {
      for_each_irregular<gpu_threads>(space_, label, ceil_div(cells.indices.cells(), sites),
                                      TilePass<Rule, sites>{grid(), cells, rule, colour});
      links.update_and_exchange(rule.staples.axis, colour, [](const Box&) {});
    }
  }

  /// As above, on every lattice of a batch, which has one rank.
  template <class Rule>
  void update(std::string_view label, const LinkBatch<E>& batch, const Rule& rule) {
    for (int colour = 0; colour < 2; ++colour)
      launcher_.update(label, colour,
                       BatchPass<E, Pass<Rule>>{{grid(), grid().owned, rule, colour}, batch});
  }

  /// Queues `body(site, axis)` for each owned site and the first `axes` axes, in any order. It
  /// refreshes no ghosts.
  template <class Body>
  void for_each_link(std::string_view label, int axes, const Body& body) const {
    launcher_.at_each_link(label, AtEachLink<Body>{{grid(), 2 * axes}, body});
  }

  /// Collects the totals of `count` sums of Values, which are queued one after another without a
  /// wait for the device. The sweep must not move until `finish` has been called.
  template <class ReducerTag, class Value>
  class Sums {
    using Sum = typename Summation<ReducerTag, Value>::Sum;

   public:
    Sums(LinkSweep& sweep, Index count)
        : sweep_(sweep),
          mailbox_(sweep.mailboxes_.take(sweep.space_, count * Index{sizeof(Sum)})) {}

    /// Queues a sum of `leaf(segment, i)` over i < `length`, for each of `segments` segments.
    template <class Leaf>
    void add_segments(std::string_view label, Index segments, Index length, const Leaf& leaf) {
      // Atomic additions would be slow in a mailbox, so their totals are copied there.
      constexpr bool atomic = allows_any_order<ReducerTag>;
      Sum* const slots = static_cast<Sum*>(mailbox_->data()) + queued_;
      [[maybe_unused]] Sum* const totals = sum_segments(
          sweep_.space_, label, Segments<Sum>{segments, length, atomic, atomic ? nullptr : slots},
          leaf, sweep_.workspace_);
      if constexpr (atomic)
        copy_elements(sweep_.space_, Strided<Sum>{slots}, Strided<Sum>{totals}, segments);
      queued_ += segments;
    }

    /// Queues a sum of `term(lattice, site, task)` over this rank's sites and `tasks` tasks, for
    /// each of `lattices` lattices.
    template <class Term>
    void add(std::string_view label, const Term& term, int tasks = 1, int lattices = 1) {
      const CellTasks work{sweep_.grid(), tasks};
      add_segments(label, lattices, work.items(), CellTerms<ReducerTag, Value, Term>{work, term});
    }

    /// Returns the totals over `ranks`, in the order of the calls.
    Pending<Value> finish(const Communicator& ranks) {
      mailbox_->close();
      return [mailbox = mailbox_, count = queued_, ranks] {
        std::vector<Sum> sums = mailbox->template collect<Sum>(count);
        ranks.sum(sums);
        std::vector<Value> values;
        values.reserve(sums.size());
        for (const Sum& sum : sums) values.push_back(Summation<ReducerTag, Value>::value(sum));
        return values;
      };
    }

   private:
    LinkSweep& sweep_;
    std::shared_ptr<Mailbox<Space>> mailbox_;
    Index queued_ = 0;
  };

  /// Sums `term(0, site, task)` over the whole lattice and `tasks` tasks. Waits for the device.
  template <class ReducerTag, class Term>
  auto sum(std::string_view label, const Term& term, int tasks = 1) {
    Sums<ReducerTag, decltype(term(0, LinkSite{}, 0))> sums(*this, 1);
    sums.add(label, term, tasks);
    return sums.finish(ranks())()[0];
  }

 private:
  template <class Rule>
  using Pass = LinkPass<Rule, sites_per_call<Space, E>>;

  Space space_;
  LinkDomain domain_;
  LinkLauncher<Space, E> launcher_;
  Workspace<Space> workspace_;
  Mailboxes<Space> mailboxes_;
};

}  // namespace ergodyn::detail::gauge

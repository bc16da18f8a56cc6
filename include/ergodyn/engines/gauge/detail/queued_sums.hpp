// QueuedSums: sums over a gauge field that are queued one after another, and read by the host
// later.
//
// On a small lattice a sum takes less time than its launches. So where there are few tiles, a
// single kernel writes their sums to host memory, and the host adds those, in the same order.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/gauge/detail/link_passes.hpp>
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
  static constexpr bool reuses_loads = true;  ///< so its kernel gets the largest L1 cache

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

/// A fixed number of sums, whose totals the host reads together. It refers to the workspace until
/// `finish`. Every leaf must declare `is_costly`.
template <class Space, class ReducerTag, class Value>
class QueuedSums {
  using Sum = typename Summation<ReducerTag, Value>::Sum;
  using Tiles = TileSums<Space, Sum>;

 public:
  /// Makes room for `count` sums of `length` leaves each.
  QueuedSums(const Space& space, Workspace<Space>& workspace, Mailboxes<Space>& mailboxes,
             Index count, Index length)
      : space_(space),
        workspace_(workspace),
        length_(length),
        parts_(parts_for(count, length)),
        mailbox_(mailboxes.take(space, count * parts_ * Index{sizeof(Sum)})) {}

  /// Queues the sum of `leaf(segment, i)` over i, for each of `segments` segments.
  template <class Leaf>
  void add(std::string_view label, Index segments, const Leaf& leaf) {
    static_assert(Leaf::is_costly);
    Sum* const slots = static_cast<Sum*>(mailbox_->data()) + queued_ * parts_;
    queued_ += segments;
    if (parts_ > 1)
      return Tiles::launch(space_, label, segments, length_, leaf, {slots, parts_, false});
    // Atomic additions would be slow in a mailbox, so their totals are copied there.
    [[maybe_unused]] Sum* const totals = sum_segments(
        space_, label, Segments<Sum>{segments, length_, atomic, atomic ? nullptr : slots}, leaf,
        workspace_);
    if constexpr (atomic)
      copy_elements(space_, Strided<Sum>{slots}, Strided<Sum>{totals}, segments);
  }

  /// Queues the sum of `term(lattice, site, task)`, for each of `lattices` lattices.
  template <class Term>
  void add_over_cells(std::string_view label, const CellTasks& work, const Term& term,
                      int lattices = 1) {
    add(label, lattices, CellTerms<ReducerTag, Value, Term>{work, term});
  }

  /// Returns the totals over `ranks`, in the order in which they were queued.
  Pending<Value> finish(const Communicator& ranks) {
    mailbox_->close();
    return [mailbox = mailbox_, count = queued_, parts = parts_, ranks] {
      const std::span<const Sum> arrived = mailbox->template collect<Sum>(count * parts);
      std::vector<Sum> all(arrived.begin(), arrived.end());
      std::vector<Sum> spare(to_size(parts));
      for (Index i = 0; i < count; ++i)
        all[to_size(i)] = sum_stored(static_cast<int>(parts), all.data() + i * parts, spare.data());
      all.resize(to_size(count));
      ranks.sum(all);
      std::vector<Value> values;
      values.reserve(all.size());
      for (const Sum& sum : all) values.push_back(Summation<ReducerTag, Value>::value(sum));
      return values;
    };
  }

 private:
  static constexpr bool atomic = allows_any_order<ReducerTag>;

  struct CostlyLeaf {
    static constexpr bool is_costly = true;
  };

  /// The accumulators that the host gets for each sum: one for each tile, or else the total.
  static Index parts_for(Index count, Index length) {
    constexpr Index max_tiles = 512;
    constexpr Index max_bytes = 1 << 21;
    const Index tiles = ceil_div(length, Tiles::template tile_for<CostlyLeaf>);
    return atomic || tiles > max_tiles || count * tiles * Index{sizeof(Sum)} > max_bytes ? 1
                                                                                         : tiles;
  }

  Space space_;
  Workspace<Space>& workspace_;
  Index length_;
  Index parts_;
  std::shared_ptr<Mailbox<Space>> mailbox_;
  Index queued_ = 0;
};

}  // namespace ergodyn::detail::gauge

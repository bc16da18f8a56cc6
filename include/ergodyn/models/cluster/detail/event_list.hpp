// Brings the events of a step from the kernels to the host, and keeps their running totals.
//
// Kernels write the events straight into the host's memory, in any order, each with a number that
// does not depend on the threads. The host puts them in that order, so no copy has to be waited
// for.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/models/cluster/event.hpp>
#include <ergodyn/models/cluster/stellar/detail/star_record.hpp>
#include <ergodyn/primitives/detail/mailbox.hpp>

#include <algorithm>

namespace ergodyn::detail::cluster {

/// The indices of the running totals over all events. Checkpoints store them in this order.
struct Total {
  enum : int {
    dissipated_energy,
    escaped_energy,
    escapers,
    collisions,
    binaries_formed,
    encounters,
    unresolved_encounters,
    count
  };
};
using EventTotals = Array<double, Total::count>;

/// Adds an event that is not stellar to the running totals.
inline void add_event(EventTotals& totals, const ClusterEvent& event) {
  const bool escape = event.kind == ClusterEvent::escape;
  totals[escape ? Total::escaped_energy : Total::dissipated_energy] += event.energy;
  if (escape) ++totals[Total::escapers];
  if (event.outcome == EncounterOutcome::merger) ++totals[Total::collisions];
  if (event.kind == ClusterEvent::formation) ++totals[Total::binaries_formed];
  if (!event.is_encounter()) return;
  ++totals[Total::encounters];
  if (event.outcome == EncounterOutcome::unresolved) ++totals[Total::unresolved_encounters];
}

struct NumberedEvent {
  Index number;
  ClusterEvent event;
};

/// Kernel: writes the event of the k-th escaper, from what CorrectEnergies has left in its columns.
struct RecordEscapes {
  Objects objects;
  Index first;  ///< the index of the first escaper
  NumberedEvent* events;
  const StarRecord* records;  ///< null without stellar evolution

  /// The types and masses of the first two of these stars.
  KOKKOS_FUNCTION StellarChange describe(const Array<Index, 4>& stars) const {
    StellarChange change{};
    for (int k = 0; k < 2 && records != nullptr && stars[k] >= 0; ++k) {
      change.types[k] = records[stars[k]].type;
      change.masses[k] = records[stars[k]].mass;
    }
    return change;
  }

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index i = first + k;
    events[k] = NumberedEvent{
        k, ClusterEvent{
               .kind = ClusterEvent::escape,
               .radius = objects(i, radius),
               .stars = objects.star_ids(i),
               .binary = objects(i, link) > 0 ? objects.system(i) : StarSystem{},
               .energy = objects.internal_energy(i) - objects(i, mass) * objects(i, owed_energy),
               .stellar = describe(objects.star_ids(i))}};
  }
};

/// One list of events. Call `open`, queue the kernels, call `close`, and later `collect`.
template <class Space>
class EventList {
 public:
  /// Returns the memory for kernels to write up to `capacity` events to.
  NumberedEvent* open(const Space& space, Index capacity) {
    if (capacity > capacity_) {
      constexpr Index slack = 1024;  // the number of events varies widely between steps
      capacity_ = capacity + capacity / 2 + slack;
      mailbox_ = std::make_unique<Mailbox<Space>>(space, capacity_ * Index{sizeof(NumberedEvent)});
    }
    return static_cast<NumberedEvent*>(mailbox_->data());
  }

  void close() { mailbox_->close(); }

  /// Waits for the kernels, and returns the first `count` events in the order of their numbers.
  std::vector<ClusterEvent> collect(Index count) const {
    if (count == 0) return {};
    std::vector<const NumberedEvent*> order;
    order.reserve(to_size(count));
    for (const NumberedEvent& one : mailbox_->template collect<NumberedEvent>(count))
      order.push_back(&one);
    std::ranges::sort(order, {}, &NumberedEvent::number);
    std::vector<ClusterEvent> events;
    events.reserve(order.size());
    for (const NumberedEvent* one : order) events.push_back(one->event);
    return events;
  }

 private:
  std::unique_ptr<Mailbox<Space>> mailbox_;
  Index capacity_ = 0;
};

}  // namespace ergodyn::detail::cluster

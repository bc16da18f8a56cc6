// The host side of a cluster's stellar evolution. It owns the stars' records and the binaries that
// have escaped, launches the kernels of kernels.hpp, counts the events, and limits the time step.
//
// In a step, the Stepper calls `list_due` after the strong interactions, `evolve` before the move,
// and `account` once the new potential is built.
#pragma once

#include <ergodyn/models/cluster/detail/storage.hpp>
#include <ergodyn/models/cluster/stellar/detail/kernels.hpp>
#include <ergodyn/models/cluster/stellar/detail/step_limit.hpp>
#include <ergodyn/primitives/compact.hpp>

#include <functional>

namespace ergodyn::detail::cluster {

/// Throws the RunError for a star that a stellar evolution has given an invalid state.
inline void require_valid_stars(const Counters& counters, Index step) {
  if (counters.invalid_star == 0) return;
  throw RunError(concat("at step ", step, " the evolution gave star ", counters.invalid_star - 1,
                        " an invalid state. Its values must be finite and not negative, its mass "
                        "above 0, and any next age above its present one"));
}

/// The evolutionary state of all the stars of one cluster, with the totals of what they have done.
template <class Space, class Generator>
class EvolvingPopulation {
 public:
  /// The device memory for each star id.
  static constexpr double bytes_per_id = sizeof(StarRecord) + sizeof(double) + sizeof(Index);

  ClusterUnits units;
  double time = 0;         ///< that the stars have reached, in Myr
  double lost_mass = 0;    ///< by the cluster's stars so far, in the cluster's units
  double lost_energy = 0;  ///< which that mass, kicks and gravitational waves have taken
  Index supernovae = 0;    ///< in the cluster
  Index black_hole_mergers = 0;
  Index escaped_black_hole_mergers = 0;

  /// Gives the stars of `storage` their records and radii. `records` has, by id, those of any stars
  /// that have evolved already, or is empty.
  template <class Model>
  EvolvingPopulation(Storage<Space>& storage, const Model& model, const ClusterUnits& cluster_units,
                     Index id_count, const std::vector<StarRecord>& records, bool widen_binaries)
      : units(cluster_units),
        space_(storage.space),
        records_(records.empty() ? zeros<StarRecord>(space_, label, id_count)
                                 : to_buffer(space_, label, records)),
        next_updates_(zeros<double>(space_, label, id_count)),
        launch_([model](const Space& space, const EvolutionStep<Generator>& step, Index count) {
          for_each_irregular<64>(space, label, count, EvolveSystems<Generator, Model>{step, model});
        }) {
    for_each_irregular<128>(space_, label, storage.count,
                            StartLives<Model>{storage.objects(), table(), units, widen_binaries,
                                              &storage.device_counters()->invalid_star, model});
    storage.read_counters();
    require_valid_stars(storage.counters, 0);
    step_limit_.forecast(storage, records_.data(), model);
  }

  /// The records, for the kernels of a step of `dt` Myr.
  StarTable table(double dt = 0) const {
    return {records_.data(), next_updates_.data(), time + dt};
  }
  /// Copies the records to the host.
  std::vector<StarRecord> records() const { return to_vector(space_, records_); }

  /// The longest next step in Myr.
  double longest_step() const { return step_limit_.at(time); }

  /// Queues the listing of what changes within `dt` Myr. Counters::due gets its length.
  void list_due(Storage<Space>& storage, const AppendedObjects* appended, double dt) {
    candidates_ = Candidates{storage.objects(), storage.count, appended, storage.encounter_slots,
                             escaped_.data()};
    dt_ = dt;
    const Index count = candidates_.first_escaped() + escaped_count_;
    if (count > length(due_)) reserve(space_, due_, label, count + count / 8);
    compact(space_, label, count,
            IsDue{candidates_, next_updates_.data(), units.mass, units.solar_radii(), time + dt},
            due_,
            Kokkos::View<Index, typename Space::memory_space>(&storage.device_counters()->due),
            storage.workspace);
  }

  /// Evolves what is due, given that the counters have been read since `list_due`, and reads them
  /// again. Returns the events in the order of time, without ClusterEvent::time.
  std::vector<ClusterEvent> evolve(Storage<Space>& storage, const Dice<Generator>& dice) {
    constexpr Index max_chunk = Index{1} << 17;  // which bounds the room for events
    due_count_ = storage.counters.due;
    if (due_count_ > length(losses_)) reserve(space_, losses_, label, 2 * due_count_);
    std::vector<StellarEvent> events;
    for (Index first = 0; first < due_count_; first += max_chunk) {
      const Index count = std::min(max_chunk, due_count_ - first);
      if (max_events_per_system * count > length(events_))
        reserve(space_, events_, label, max_events_per_system * std::min(max_chunk, 2 * count));
      if (first > 0) fill(space_, &storage.device_counters()->stellar_events, 1, 0);
      launch_(space_,
              {candidates_, due_.data() + first, storage.potential(), table(), units, time,
               time + dt_, dice, losses_.data() + first, events_.data(), storage.device_counters()},
              count);
      storage.read_counters();
      for (const StellarEvent& event :
           fetch(space_, events_.data(), storage.counters.stellar_events))
        events.push_back(event);
    }
    time += dt_;
    // One thread wrote all the events of a star, so a stable sort gives a reproducible order.
    std::stable_sort(events.begin(), events.end(), [](const auto& a, const auto& b) {
      return std::pair(a.change.time, a.ids[0]) < std::pair(b.change.time, b.ids[0]);
    });
    std::vector<ClusterEvent> log;
    log.reserve(events.size());
    for (const StellarEvent& event : events) log.push_back(count_and_convert(event));
    return log;
  }

  /// The number of terms of the step's losses, and the terms, given the new potential.
  Index loss_count() const { return due_count_; }
  MassLossTerms loss_terms(const Potential& potential) const { return {losses_.data(), potential}; }

  /// Books the sums of `loss_terms`, and adapts the limit of the step to the mass that was lost.
  void account(const Array<double, 2>& lost, double cluster_mass) {
    lost_mass += lost[0];
    lost_energy += lost[1];
    step_limit_.adapt(dt_, lost[0] / cluster_mass);
  }

  /// Goes on evolving the binaries among `escapes`, for the sake of their events.
  void follow_escapers(const std::vector<ClusterEvent>& escapes) {
    std::vector<StarSystem> binaries;
    for (const ClusterEvent& event : escapes) {
      if (event.binary.is_binary()) binaries.push_back(event.binary);
    }
    if (binaries.empty()) return;
    const Index count = escaped_count_ + std::ssize(binaries);
    if (count > length(escaped_)) {
      const auto larger = allocate<StarSystem>(space_, label, 2 * count + 1024);
      copy_elements(space_, strided(larger), strided(escaped_), escaped_count_);
      wait_for(space_);
      escaped_ = larger;
    }
    copy_from_host(space_, escaped_.data() + escaped_count_, binaries.data(), std::ssize(binaries));
    escaped_count_ = count;
  }

  void serialize(Archive& archive) {
    archive.value("time", time);
    step_limit_.serialize(archive);
    archive.value("lost_mass", lost_mass);
    archive.value("lost_energy", lost_energy);
    archive.value("supernovae", supernovae);
    archive.value("black_hole_mergers", black_hole_mergers);
    archive.value("escaped_black_hole_mergers", escaped_black_hole_mergers);
    archive.value("escaped_count", escaped_count_);
    reserve(space_, escaped_, label, escaped_count_);
    archive.array(space_, "escaped", Storage<Space>::words_of(escaped_, escaped_count_));
    archive.array(space_, "records", Storage<Space>::words_of(records_, length(records_)));
    archive.array(space_, "next_updates", next_updates_);
  }

 private:
  static constexpr const char* label = "ergodyn::cluster::evolution";

  ClusterEvent count_and_convert(const StellarEvent& event) {
    const StellarChange& change = event.change;
    if (event.kind == ClusterEvent::supernova && !change.escaped) ++supernovae;
    if (event.kind == ClusterEvent::merger && change.types[0] == StellarType::black_hole &&
        change.types[1] == StellarType::black_hole)
      ++(change.escaped ? escaped_black_hole_mergers : black_hole_mergers);
    ClusterEvent result{.kind = event.kind,
                        .radius = event.radius,
                        .stars = {event.ids[0], event.ids[1], -1, -1},
                        .stellar = change};
    if (event.semi_major_axis > 0)
      result.binary = scaled({{change.masses[2], 0, event.ids[0]},
                              {change.masses[1], 0, event.ids[1]},
                              event.semi_major_axis,
                              event.eccentricity},
                             1 / units.mass, 1 / units.solar_radii());
    return result;
  }

  Space space_;
  Buffer<StarRecord, Space> records_;
  Buffer<double, Space> next_updates_;
  /// Launches EvolveSystems, which alone depends on the type of the stellar model.
  std::function<void(const Space&, const EvolutionStep<Generator>&, Index)> launch_;
  Buffer<StarSystem, Space> escaped_;  ///< an entry stays, but is empty, once it is no binary
  Index escaped_count_ = 0;
  StepLimit step_limit_;

  // These pass from one stage of a step to the next.
  Candidates candidates_{};
  double dt_ = 0;
  Buffer<Index, Space> due_;
  Index due_count_ = 0;
  Buffer<MassLoss, Space> losses_;
  Buffer<StellarEvent, Space> events_;
};

}  // namespace ergodyn::detail::cluster

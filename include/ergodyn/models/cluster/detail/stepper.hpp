// The stages of a step, in order.
#pragma once

#include <ergodyn/engines/few_body.hpp>
#include <ergodyn/models/cluster/detail/store.hpp>
#include <ergodyn/models/cluster/detail/strong.hpp>
#include <ergodyn/models/cluster/parameters.hpp>
#include <ergodyn/policies/detail/largest.hpp>
#include <ergodyn/primitives/compact.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::cluster {

/// What the parameters and the state make of one step.
struct StepPlan {
  Index step;
  double dt;
  double tidal;  ///< 1 over the boundary's radius
};

template <class Space, class Generator>
class Stepper {
 public:
  Store<Space> store;
  DiceCup<Generator, Space> dice;
  Survey survey{};
  Array<double, totals> ledger{};
  std::vector<ClusterEvent> log{};

  Stepper(const Space& space, const ClusterParameters& given,
          typename Store<Space>::StridesOf strides, Index objects, Index ids)
      : store(space, strides),
        dice(space, given.seed, ids),
        given_(given),
        encounter_steps_(given.encounter_steps.value_or(default_encounter_steps(objects))) {}

  /// On a GPU, the longest encounter sets the time of them all.
  static Index default_encounter_steps(Index objects) {
    return is_cpu<Space> ? 4000 : std::clamp<Index>(objects / 25000, 256, 4000);
  }

  static double bytes_needed(Index objects, Index binaries, Index ids, int neighbours) {
    const double each = Store<Space>::bytes_each + (sizeof(Index) + 2.0 * sizeof(Mark)) / quad +
                        1.0 * (sizeof(Zone) + sizeof(HalfZones::Sums)) / neighbours + 1;
    return each * static_cast<double>(Store<Space>::with_slack(objects)) +
           1.2 * sizeof(StarSystem) * static_cast<double>(binaries) +
           DiceCup<Generator, Space>::bytes_an_item * static_cast<double>(ids);
  }

  void step(const StepPlan& plan) {
    const Index marked = relax(plan);
    store.meeting_count = 0;
    if (marked > 0) meet(plan, marked);
    const Index departed = store.count + store.counts.added;
    constexpr int lanes = is_cpu<Space> ? 8 : 1;
    for_each_irregular<256>(space(), "ergodyn::cluster::bisection", ceil_div(departed, lanes),
                            Bisect<lanes>{store.objects(), store.shells.potential(), departed,
                                          store.departures().transits});
    for_each_irregular<128>(
        space(), "ergodyn::cluster::rejection", departed,
        Move<Generator>{store.objects(), store.shells.potential(), dice.at(plan.step), plan.tidal,
                        store.departures(), store.device_counts()});
    arrive(departed);
    const Index escaped = store.counts.escaped;
    store.count = departed - store.counts.absorbed - escaped;
    store.reset_counts(store.counts.binaries);
    const double* const within = store.build_potential();
    for_each_irregular<256>(space(), "ergodyn::cluster::correct", store.count + escaped,
                            Correct{store.objects(), store.shells.potential()});
    if (escaped > 0) {
      for_each(space(), "ergodyn::cluster::escape", escaped,
               Escape{store.objects(), store.count, room_for_events(escaped)});
      book(escaped);
    }
    look(within);
  }

  /// Sorts the transits, and makes them the objects.
  void arrive(Index departed) {
    store.sort(departed);
    for_each_irregular<256>(space(), "ergodyn::cluster::gather", departed,
                            Arrive{store.objects(), store.departures()});
    store.read_counts();
  }

  /// Makes the zones and the survey. `within` is from `build_potential`.
  void look(const double* within) {
    constexpr const char* label = "ergodyn::cluster::time_step";
    survey = {};
    if (store.count < 2) return;
    const Index count = ceil_div(store.count, width());
    Zone* const zones = room_in(zones_, count);
    Survey* const found = reserve(space(), survey_, label, 1);
    const HalfZones halves{store.objects(), store.shells.potential(), width(),
                           room_in(halves_, count + 1)};
    for_each_irregular<64>(space(), label, count + 1, halves);
    for_each(space(), label, count,
             Average{halves, 8 * math::pi * coulomb() / (given_.deflection * given_.deflection),
                     given_.encounters, zones});
    reduce(space(), label, count, RateOf{zones}, scalar_at(&found->rate), store.workspace,
           Reducer<Largest>{});
    reduce(space(), label, store.count, CoreTerms{store.shells.potential(), within},
           scalar_at(&found->core_sums), store.workspace);
    for_each(space(), label, 1, FindCore{store.shells.potential(), within, found});
    copy_to_host(space(), &survey, found, 1);
  }

  /// A sum that the host waits for, and that allocates nothing.
  template <class Term>
  auto total(const char* label, Index count, const Term& term) {
    return sum(space(), label, count, term, store.workspace);
  }

  const Space& space() const { return store.space; }
  const ClusterParameters& given() const { return given_; }
  /// ln γN, held to 1 at least for the smallest clusters.
  double coulomb() const {
    return std::max(1.0, std::log(given_.gamma.value_or(1) * static_cast<double>(store.count)));
  }

 private:
  /// A small cluster has fewer neighbours to an average.
  int width() const {
    return static_cast<int>(std::clamp<Index>(store.count / 16, 3, given_.neighbours));
  }

  template <class T>
  static auto scalar_at(T* place) {
    return Kokkos::View<T, typename Space::memory_space>(place);
  }

  template <class T>
  T* room_in(Buffer<T, Space>& buffer, Index count) {
    return count <= length(buffer) ? buffer.data()
                                   : reserve(space(), buffer, "ergodyn::cluster::lists",
                                             Store<Space>::with_slack(count));
  }

  ClusterEvent* room_for_events(Index count) {
    return count <= length(events_) ? events_.data() : room_in(events_, 2 * count);
  }

  /// Returns how many quads are marked.
  Index relax(const StepPlan& plan) {
    constexpr const char* label = "ergodyn::cluster::relaxation";
    const Index quads = ceil_div(store.count, quad);
    for_each_irregular<128>(
        space(), label, quads,
        Relax<Generator>{store.objects(), store.shells.potential(), dice.at(plan.step),
                         zones_.data(), width(), plan.dt, given_.relaxation ? coulomb() : 0,
                         given_.encounters, given_.formation, room_in(marks_, quads)});
    Index* const count = room_in(quads_, quads + 1) + quads;
    compact(space(), label, quads, IsMarked{marks_.data()}, quads_, scalar_at(count),
            store.workspace);
    return fetch(space(), count);
  }

  void meet(const StepPlan& plan, Index marked) {
    constexpr const char* label = "ergodyn::cluster::encounters";
    const Index slots = quad * marked;
    store.make_room((Encounter::most - 1) * slots, 2 * slots);
    const Meeting* const earlier = store.renew_meetings(slots);
    const Stage stage{store.objects(), store.shells.potential(), zones_.data(),        width(),
                      quads_.data(),   room_for_events(slots),   store.device_counts()};
    for_each_irregular<few_body::block>(
        space(), label, 2 * marked,
        Begin<Generator>{stage, marks_.data(), earlier, dice.at(plan.step)});
    store.build_potential();
    few_body::advance_all(space(), label, &stage.objects.meetings->encounter, sizeof(Meeting),
                          slots, given_.accuracy, encounter_steps_);
    for_each_irregular<few_body::block>(space(), label, slots, End{stage, given_.accuracy});
    book(slots);
    store.read_counts();
  }

  void book(Index events) {
    ledger = ledger + total("ergodyn::cluster::events", events, EventTerms{events_.data()});
    if (!given_.log_events) return;
    const std::size_t before = log.size();
    log.resize(before + to_size(events));
    copy_to_host(space(), log.data() + before, events_.data(), events);
    log.erase(
        std::remove_if(log.begin() + static_cast<Index>(before), log.end(),
                       [](const ClusterEvent& event) { return event.kind == ClusterEvent::none; }),
        log.end());
  }

  ClusterParameters given_;
  Index encounter_steps_;
  Buffer<HalfZones::Sums, Space> halves_;
  Buffer<Zone, Space> zones_;
  Buffer<Survey, Space> survey_;
  Buffer<Array<Mark, 2>, Space> marks_;
  Buffer<Index, Space> quads_;
  Buffer<ClusterEvent, Space> events_;
};

}  // namespace ergodyn::detail::cluster

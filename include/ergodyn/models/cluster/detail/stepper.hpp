// One time step of a star cluster by Hénon's Monte Carlo method: the host code that launches the
// kernels. The stages are those of Pattabiraman and others, "GPU-accelerated Monte Carlo
// simulations of dense stellar systems":
//
//   1. Neighbours in radius deflect each other, or are marked to interact (relaxation.hpp).
//   2. The marked pairs collide, form binaries or have encounters (strong_encounters.hpp).
//   3. The stars evolve, if the cluster has a StellarModel (../stellar/detail/population.hpp).
//   4. Each object moves to a random point of its orbit, or escapes (orbits.hpp).
//   5. The objects are sorted by radius, and the potential is rebuilt (potential.hpp).
//   6. Their energies are corrected for the change of the potential (orbits.hpp).
//   7. Local averages give the next time step (zones.hpp), and the core is measured (core.hpp).
//
// `Cluster` owns a Stepper, and adds the clock and the end conditions.
#pragma once

#include <ergodyn/models/cluster/cuda/encounter_stream.hpp>
#include <ergodyn/models/cluster/detail/core.hpp>
#include <ergodyn/models/cluster/detail/orbits.hpp>
#include <ergodyn/models/cluster/detail/storage.hpp>
#include <ergodyn/models/cluster/detail/strong_encounters.hpp>
#include <ergodyn/models/cluster/parameters.hpp>
#include <ergodyn/models/cluster/stellar/detail/population.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/compact.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::cluster {

/// Multiplies each element of a term, which is an Array, by its scale, or else takes its magnitude.
template <class Term, class Values>
struct ScaledTerms {
  Term term;
  Values scales;
  bool magnitudes;

  KOKKOS_FUNCTION Values operator()(Index i) const {
    Values values = term(i);
    for (int k = 0; k < static_cast<int>(sizeof(Values) / sizeof(double)); ++k)
      values[k] = magnitudes ? math::abs(values[k]) : values[k] * scales[k];
    return values;
  }
};

/// A cluster's objects, and the buffers and kernels that advance them.
template <class Space, class Generator, class ReducerTag>
class Stepper {
 public:
  ClusterParameters parameters;  ///< with `gamma` and `tidal_radius` set
  Storage<Space> storage;
  DiceCup<Generator, Space> dice;  ///< random numbers for each star id
  ClusterSummary summary{};        ///< as of the last `update_averages`
  EventTotals totals{};
  std::vector<ClusterEvent> event_log{};  ///< filled if `log_events` is set; the caller sets times
  std::optional<EvolvingPopulation<Space, Generator>> stellar{};

  /// Makes an empty cluster, which ClusterStart then fills. Star ids must be below `id_count`.
  Stepper(const Space& space, const ClusterParameters& complete,
          typename Storage<Space>::StridesOf strides, Index objects, Index id_count)
      : parameters(complete),
        storage(space, strides),
        dice(space, parameters.seed, id_count),
        summary_(zeros<ClusterSummary>(space, "ergodyn::cluster::time_step", 1)),
        integrator_(space, parameters.encounter_steps.value_or(default_encounter_steps(objects))) {}

  /// The default of ClusterParameters::encounter_steps. A GPU integrates the encounters beside the
  /// rest of the step, and this many integration steps take about as long as that rest.
  static Index default_encounter_steps(Index objects) {
    constexpr Index min_steps = 320;
    constexpr Index max_steps = 4000;
    constexpr Index objects_per_step = 4000;
    return is_cpu<Space> ? max_steps : std::min(min_steps + objects / objects_per_step, max_steps);
  }

  /// An estimate of the device memory that a cluster takes.
  static double bytes_needed(Index objects, Index binaries, Index id_count, int neighbours) {
    const double per_object = Storage<Space>::bytes_per_object +
                              (sizeof(Index) + 2.0 * sizeof(PairMark)) / group_size +
                              1.0 * (sizeof(Zone) + sizeof(SumHalfWindows::Sums)) / neighbours + 1;
    return per_object * static_cast<double>(Storage<Space>::with_slack(objects)) +
           1.2 * sizeof(StarSystem) * static_cast<double>(binaries) +
           DiceCup<Generator, Space>::bytes_per_item * static_cast<double>(id_count);
  }

  /// Takes step number `index`, of length `dt` in the dynamical unit of time. `tidal_u` is 1 over
  /// the tidal radius, or 0 for none. It waits for the device several times, because the launches
  /// depend on counts.
  void step(Index index, double dt, double tidal_u) {
    const Dice<Generator> draws = dice.at(index);
    relax(draws, dt);
    const Index marked = storage.counters.marked;
    const bool joins = storage.counters.joins > 0;
    const Index slots = group_size * marked;
    // At worst, the encounter in every slot ends as four single stars, or as two binaries; and
    // supernovae disrupt every binary.
    storage.make_room(
        (Encounter::max_bodies - 1) * slots + (stellar ? storage.counters.binaries : 0), 2 * slots);
    storage.encounter_slots = 0;
    const double dt_myr = stellar ? dt * stellar->units.time() : 0;
    if (marked > 0) interact(draws, marked, joins, dt_myr);
    if (stellar) stellar->list_due(storage, appended_.data(), dt_myr);
    if (marked > 0 || stellar) storage.read_counters();
    if (marked > 0) {
      integrator_.advance_in_background(storage.objects().encounters, slots, unfinished_.data(),
                                        storage.counters.unfinished, parameters.accuracy);
      add_events(events_.collect(storage.counters.events));
    }
    if (stellar) {
      add_events(stellar->evolve(storage, draws));
      require_valid_stars(storage.counters, index + 1);
    }
    const Index moving = storage.count + storage.counters.added;
    constexpr int lanes = is_cpu<Space> ? 8 : 1;
    for_each_irregular<256>(space(), "ergodyn::cluster::bisection", ceil_div(moving, lanes),
                            FindTurningPoints<lanes>{storage.objects(), storage.potential(), moving,
                                                     storage.sort_buffers().records});
    for_each_irregular<128>(
        space(), "ergodyn::cluster::rejection", moving,
        DrawPositions<Generator>{storage.objects(), storage.potential(), draws, tidal_u,
                                 escape_energy(tidal_u), storage.sort_buffers(),
                                 storage.device_counters()});
    storage.sort(moving);
    const Index escaped = storage.counters.escaped;
    storage.count = moving - storage.counters.absorbed - escaped;
    storage.reset_counters(storage.counters.binaries);
    const double* const enclosed_mass = storage.build_potential();
    for_each_irregular<256>(space(), "ergodyn::cluster::correct", storage.count + escaped,
                            CorrectEnergies{storage.objects(), storage.potential()});
    if (escaped > 0) {
      for_each(space(), "ergodyn::cluster::escape", escaped,
               RecordEscapes{storage.objects(), storage.count, events_.open(space(), escaped),
                             stellar ? stellar->table().records : nullptr});
      events_.close();
    }
    const bool loses_mass = stellar && stellar->loss_count() > 0;
    if (loses_mass)
      queue_sum("ergodyn::cluster::evolution", stellar->loss_count(),
                stellar->loss_terms(storage.potential()), &summary_.data()->lost);
    update_averages(enclosed_mass);
    const std::vector<ClusterEvent> escapes = events_.collect(escaped);
    add_events(escapes);
    if (!stellar) return;
    stellar->follow_escapers(escapes);
    stellar->account(loses_mass ? summary.lost : Array<double, 2>{}, summary.mass);
  }

  /// Saves, loads or hashes the objects and what else the steps change. After loading, the caller
  /// must rebuild the potential.
  void serialize(Archive& archive) {
    if (archive.loading()) integrator_.advanced_in_background();  // it must leave the old arrays
    for (int k = 0; k < Total::count; ++k) archive.value(concat("total_", k), totals[k]);
    storage.serialize(archive);
    archive.array(space(), "streams", dice.words());
    if (stellar) archive.part("stellar", *stellar);
    if (!archive.loading()) return;
    event_log.clear();
    const ActiveEncounter* const encounters = storage.objects().encounters;
    std::vector<int> unfinished;
    for (int slot = 0;
         const ActiveEncounter& active : fetch(space(), encounters, storage.encounter_slots)) {
      if (active.encounter.finished == 0) unfinished.push_back(slot);
      ++slot;
    }
    copy_from_host(space(), room_in(unfinished_, std::ssize(unfinished)), unfinished.data(),
                   std::ssize(unfinished));
    integrator_.advance_in_background(encounters, storage.encounter_slots, unfinished_.data(),
                                      static_cast<int>(unfinished.size()), parameters.accuracy);
  }

  /// Recomputes the zones and `summary`. `enclosed_mass` is what Storage::build_potential returned.
  void update_averages(const double* enclosed_mass) {
    constexpr const char* label = "ergodyn::cluster::time_step";
    ClusterSummary* const on_device = summary_.data();
    if (storage.count < 2) {
      summary = ClusterSummary{0, 0, 0, 0, 0, 0, {}, 0, fetch(space(), &on_device->lost)};
      return;
    }
    const Index zone_count = ceil_div(storage.count, zone_width());
    Zone* const zones = room_in(zones_, zone_count);
    const SumHalfWindows halves{storage.objects(), storage.potential(), zone_width(),
                                room_in(half_windows_, zone_count + 1)};
    for_each_irregular<64>(space(), label, zone_count + 1, halves);
    for_each(space(), label, zone_count,
             AverageZones{halves,
                          8 * math::pi * coulomb_logarithm() /
                              (parameters.deflection * parameters.deflection),
                          parameters.encounters, zones});
    reduce(space(), label, zone_count, RateOf{zones}, Scalar<double>(&on_device->max_rate),
           storage.workspace, Reducer<MaxRule>{});
    queue_sum(label, storage.count,
              CoreTerms{storage.objects(), storage.potential(), enclosed_mass,
                        std::isfinite(*parameters.tidal_radius)},
              &on_device->core_sums);
    for_each(space(), label, 1, FindCore{storage.potential(), enclosed_mass, on_device});
    copy_to_host(space(), &summary, on_device, 1);
  }

  /// Sums the Arrays `term(i)` over [0, count) by the Reducer policy, and waits for the result. A
  /// cluster's units are arbitrary, and its density grows without bound, so in fixed point a first
  /// pass finds the scale of each sum.
  template <class Term>
  auto sum_of(const char* label, Index count, const Term& term) {
    if constexpr (is_fixed_point<ReducerTag>) {
      using Values = decltype(term(count));
      ScaledTerms<Term, Values> scaled{term, {}, true};
      scaled.scales = sum(space(), label, count, scaled, storage.workspace, Reducer<MaxRule>{});
      for (double& scale : scaled.scales.values) scale = fixed_point_scale(scale);
      scaled.magnitudes = false;
      Values sums = sum(space(), label, count, scaled, storage.workspace, Reducer<ReducerTag>{});
      for (int k = 0; k < std::ssize(sums.values); ++k) sums[k] /= scaled.scales[k];
      return sums;
    } else {
      return sum(space(), label, count, term, storage.workspace, Reducer<ReducerTag>{});
    }
  }

  const Space& space() const { return storage.space; }
  /// ln Λ = ln γN, but at least 1, for the sake of the smallest clusters.
  double coulomb_logarithm() const {
    return std::max(1.0, std::log(*parameters.gamma * static_cast<double>(storage.count)));
  }

 private:
  /// The objects in a zone: `neighbours`, or fewer if a small cluster would have under 16 zones.
  int zone_width() const {
    return static_cast<int>(std::clamp<Index>(storage.count / 16, 3, parameters.neighbours));
  }

  /// The energy per unit mass above which an object escapes. At the Lagrange points it is 3/2 of
  /// the potential at the tidal radius, and the second term allows for the time that an escape
  /// takes.
  double escape_energy(double tidal_u) const {
    if (parameters.escape != TidalEscape::energy) return 0;
    const double factor =
        1.5 - 3 * std::pow(coulomb_logarithm() / static_cast<double>(storage.count), 0.25);
    return -std::max(0.0, factor) * summary.mass * tidal_u;
  }

  /// A View of one value in device memory, as the target of a reduction.
  template <class T>
  using Scalar = Kokkos::View<T, typename Space::memory_space>;

  /// As `sum_of`, but into device memory. It waits only for a reducer in fixed point.
  template <class Term, class Values>
  void queue_sum(const char* label, Index count, const Term& term, Values* result) {
    if constexpr (is_fixed_point<ReducerTag>) {
      const Values sums = sum_of(label, count, term);
      copy_from_host(space(), result, &sums, 1);
    } else {
      reduce(space(), label, count, term, Scalar<Values>(result), storage.workspace,
             Reducer<ReducerTag>{});
    }
  }

  /// Makes `buffer` hold at least `count` elements. Growing it loses its contents.
  template <class T>
  T* room_in(Buffer<T, Space>& buffer, Index count) {
    if (count <= length(buffer)) return buffer.data();
    // The lengths of short lists, such as that of the encounters, vary widely between steps.
    constexpr Index max_doubled = 1 << 16;
    return reserve(space(), buffer, "ergodyn::cluster::lists",
                   Storage<Space>::with_slack(count) + std::min(count, max_doubled));
  }

  /// Stage 1. Lists the groups that have a marked pair in `marked_groups_`, and reads the counters.
  void relax(const Dice<Generator>& draws, double dt) {
    constexpr const char* label = "ergodyn::cluster::relaxation";
    const Index groups = ceil_div(storage.count, group_size);
    for_each_irregular<128>(
        space(), label, groups,
        Relax<Generator>{storage.objects(), storage.potential(), draws, zones_.data(), zone_width(),
                         dt, parameters.relaxation ? coulomb_logarithm() : 0, parameters.encounters,
                         parameters.formation, room_in(marks_, groups),
                         &storage.device_counters()->joins});
    room_in(marked_groups_, groups);
    compact(space(), label, groups, IsMarked{marks_.data()}, marked_groups_,
            Scalar<Index>(&storage.device_counters()->marked), storage.workspace);
    storage.read_counters();
  }

  /// Stage 2, for `marked` groups. `joins` tells whether any pair becomes one object.
  void interact(const Dice<Generator>& draws, Index marked, bool joins, double dt_myr) {
    constexpr const char* label = "ergodyn::cluster::encounters";
    const Index slots = group_size * marked;
    const Encounter* const advanced = integrator_.advanced_in_background();
    const ActiveEncounter* const previous = storage.swap_encounters(slots);
    const Interactions shared{storage.objects(),
                              storage.potential(),
                              zones_.data(),
                              zone_width(),
                              marked_groups_.data(),
                              events_.open(space(), slots),
                              storage.device_counters(),
                              stellar ? stellar->table(dt_myr) : StarTable{}};
    for_each_irregular<few_body::block_size>(
        space(), label, 2 * marked,
        StartInteractions<Generator>{shared, marks_.data(), previous, advanced, draws});
    if (joins) storage.build_potential();  // they have moved mass between shells
    integrator_.advance_now(shared.objects.encounters, slots, parameters.accuracy);
    for_each_irregular<few_body::block_size>(
        space(), label, slots,
        FinishEncounters{shared, parameters.accuracy, room_in(appended_, slots),
                         room_in(unfinished_, slots)});
    events_.close();
  }

  /// Adds events to the totals and to the log.
  void add_events(const std::vector<ClusterEvent>& events) {
    for (const ClusterEvent& event : events) {
      if (!event.is_stellar()) add_event(totals, event);
      if (parameters.log_events) event_log.push_back(event);
    }
  }

  Buffer<SumHalfWindows::Sums, Space> half_windows_;
  Buffer<Zone, Space> zones_;
  Buffer<ClusterSummary, Space> summary_;
  Buffer<Array<PairMark, 2>, Space> marks_;
  Buffer<Index, Space> marked_groups_;
  EventList<Space> events_;  ///< of the strong interactions, and then of the escapes
  Buffer<AppendedObjects, Space> appended_;
  Buffer<int, Space> unfinished_;
  EncounterIntegrator<Space> integrator_;  ///< last, since it may still be reading the arrays above
};

}  // namespace ergodyn::detail::cluster

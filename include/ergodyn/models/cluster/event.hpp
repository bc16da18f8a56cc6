// The record of one event in a star cluster: a collision, the formation of a binary, a strong
// encounter, an escape, or an event of stellar evolution. `Cluster::take_events` returns these, and
// they are the rows of events.csv.
#pragma once

#include <ergodyn/engines/few_body/outcome.hpp>
#include <ergodyn/models/cluster/stellar/life.hpp>

namespace ergodyn {

/// One event. Lengths and energies are in the units of the cluster's start, with G = 1.
struct ClusterEvent {
  /// What happened.
  enum Kind {
    none,           ///< an unused entry; `Cluster::take_events` returns none of these
    collision,      ///< two single stars merged
    formation,      ///< two single stars became a binary
    binary_single,  ///< an encounter of a binary and a single star ended
    binary_binary,  ///< an encounter of two binaries ended
    escape,         ///< an object left the cluster
    supernova,      ///< a star exploded or collapsed; this and the next two need stellar evolution
    merger,         ///< two stars became one, in a binary or as the result of a collision
    common_envelope,  ///< a giant lost its envelope, and its binary survived
  };
  /// The name of each Kind in events.csv, in the order of the enumeration.
  static constexpr std::array<const char*, 9> names{
      "none",   "collision", "formation", "binary-single",  "binary-binary",
      "escape", "supernova", "merger",    "common-envelope"};

  Kind kind = none;  ///< what happened
  /// How an encounter ended. It is `merger` for a collision, and `unresolved` for other events.
  EncounterOutcome outcome = EncounterOutcome::unresolved;
  /// `Cluster::time()` at the end of the event's step, or the exact time of a stellar event.
  double time = 0;
  /// The distance from the cluster's centre. For an escape it is the last one, and for an event in
  /// a binary that has escaped it is 0.
  double radius = 0;
  /// The ids of the stars that took part: two for the first object and two for the second, with −1
  /// where there is no star. A formation lists the new binary, and then any third star.
  Array<Index, 4> stars{-1, -1, -1, -1};
  /// The tightest binary that resulted, or the binary that escaped. If none, its masses are 0.
  StarSystem binary{};
  double energy = 0;  ///< the energy that left the cluster, with an escaper or in a merger
  /// The types, masses and kick, if `is_stellar`. With stellar evolution, an escape has the types
  /// and masses of its first two stars.
  StellarChange stellar{};

  /// Whether this is a supernova, a merger or a common envelope.
  KOKKOS_FUNCTION bool is_stellar() const { return kind >= supernova; }
  /// Whether this is the end of a binary-single or binary-binary encounter.
  KOKKOS_FUNCTION bool is_encounter() const {
    return kind == binary_single || kind == binary_binary;
  }
};

}  // namespace ergodyn

// The record of one event in a star cluster: a collision, the formation of a binary, a strong
// encounter or an escape. `Cluster::take_events` returns these, and they are the rows of
// events.csv.
#pragma once

#include <ergodyn/engines/few_body/outcome.hpp>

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
  };
  /// The name of each Kind in events.csv, in the order of the enumeration.
  static constexpr std::array<const char*, 6> names{"none",          "collision",     "formation",
                                                    "binary-single", "binary-binary", "escape"};

  Kind kind = none;  ///< what happened
  /// How an encounter ended. It is `merger` for a collision, and `unresolved` for other events.
  EncounterOutcome outcome = EncounterOutcome::unresolved;
  double time = 0;    ///< `Cluster::time()` at the end of the event's step
  double radius = 0;  ///< the distance from the cluster's centre; for an escape, the last one
  /// The ids of the stars that took part: two for the first object and two for the second, with −1
  /// where there is no star. A formation lists the new binary, and then any third star.
  Array<Index, 4> stars{-1, -1, -1, -1};
  /// The tightest binary that resulted, or the binary that escaped. If none, its masses are 0.
  StarSystem binary{};
  double energy = 0;  ///< the energy that left the cluster, with an escaper or in a merger

  /// Whether this is the end of a binary-single or binary-binary encounter.
  KOKKOS_FUNCTION bool is_encounter() const {
    return kind == binary_single || kind == binary_binary;
  }
};

}  // namespace ergodyn

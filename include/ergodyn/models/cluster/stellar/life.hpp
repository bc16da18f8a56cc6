// What a cluster with stellar evolution reports about its stars: the stage that each has reached,
// and the supernovae, mergers and common envelopes among them.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/models/cluster/stellar/state.hpp>

namespace ergodyn {

/// The stage of one star's life. Its present mass and radius are those of its Star.
struct StarLife {
  StellarType type = StellarType::main_sequence;  ///< what it is now
  /// The mass that selects its track, in solar masses; 0 if the cluster has no stellar evolution.
  double initial_mass = 0;
  double age = 0;          ///< on its track, in Myr; a merger makes a star younger
  double luminosity = 0;   ///< bolometric, in solar luminosities
  double core_mass = 0;    ///< of a giant, in solar masses
  double remnant_age = 0;  ///< the time since it became a remnant, in Myr; 0 if it is none
};

/// What caused a merger, or what a supernova did to its star's binary.
enum class StellarOutcome : int {
  single,     ///< the star that exploded had no companion
  bound,      ///< the binary survived a supernova or a common envelope
  disrupted,  ///< the supernova unbound the binary
  collision,  ///< the stars merged in a collision or a strong encounter
  contact,    ///< the stars of a binary merged because one filled its Roche lobe
  inspiral,   ///< the stars of a binary merged because gravitational waves shrank its orbit
};

/// The name of each StellarOutcome in events.csv, in the order of the enumeration.
inline constexpr std::array<const char*, 6> stellar_outcome_names{
    "single", "bound", "disrupted", "collision", "contact", "inspiral"};

/// The stellar side of a ClusterEvent that is a supernova, a merger or a common envelope.
struct StellarChange {
  StellarOutcome outcome = StellarOutcome::single;  ///< the cause of a merger, or a binary's fate
  bool escaped = false;                             ///< whether the binary had left the cluster
  double time = 0;                                  ///< since the cluster's start, in Myr
  /// The types of the event's two stars before it, and of the star that resulted. The first is the
  /// one that exploded, that filled its Roche lobe, or whose id the merged star keeps.
  Array<StellarType, 3> types{};
  Array<double, 3> masses{};  ///< of the same three stars, in solar masses; 0 where there is none
  double kick = 0;            ///< the natal kick, or the recoil from gravitational waves, in km/s
};

}  // namespace ergodyn

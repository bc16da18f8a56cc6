// What a model of stellar evolution says about one star at one age. Everything in this folder is in
// solar masses, solar radii, solar luminosities, Myr and km/s.
#pragma once

#include <ergodyn/core/math.hpp>

#include <array>

namespace ergodyn {

/// The stage of a star's life. Snapshots and checkpoints store these numbers.
enum class StellarType : int {
  main_sequence,  ///< burns hydrogen in its core
  giant,          ///< has left the main sequence, and still has its hydrogen envelope
  helium_star,    ///< has lost its hydrogen envelope, to winds or to a companion
  white_dwarf,    ///< a remnant that forms without an explosion
  neutron_star,   ///< a remnant of a supernova
  black_hole,     ///< a remnant of a supernova or of a direct collapse
  no_remnant,     ///< has exploded and left nothing
};

/// The name of each StellarType in files, in the order of the enumeration.
inline constexpr std::array<const char*, 7> stellar_type_names{
    "main_sequence", "giant",      "helium_star", "white_dwarf",
    "neutron_star",  "black_hole", "no_remnant"};

/// Whether a star of this type has ended its life.
KOKKOS_INLINE_FUNCTION constexpr bool is_remnant(StellarType type) {
  return type >= StellarType::white_dwarf;
}

/// A single star at one age. Of a remnant only `type`, `mass` and `kick` are read: the cluster
/// works out its radius and luminosity.
struct StellarState {
  StellarType type = StellarType::main_sequence;  ///< the stage of its life
  double mass = 0;        ///< in solar masses; above 0, except for `no_remnant`
  double radius = 0;      ///< in solar radii
  double luminosity = 0;  ///< bolometric, in solar luminosities
  /// A giant's helium core, in solar masses, which is what a common envelope leaves of the star. If
  /// it is 0, a giant that fills its Roche lobe merges with its companion.
  double core_mass = 0;
  /// For a neutron star or a black hole, the dispersion of each component of its natal kick, in
  /// km/s.
  double kick = 0;
  /// The next age at which to ask about this star, in Myr; above the present age. The star keeps
  /// this state until then. Whatever mass it loses between its last living state and a neutron
  /// star or a black hole leaves in the supernova, and all other mass leaves in slow winds.
  double next_age = 0;
};

}  // namespace ergodyn

// The evolutionary state of each star of a cluster, which is kept in a table by the star's id.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/models/cluster/stellar/life.hpp>

namespace ergodyn::detail::cluster {

/// A time in Myr that no run reaches.
inline constexpr double never = 1e300;

/// One star. Masses are in solar masses, and times in Myr since the cluster's start. Checkpoints
/// store this struct word for word.
struct StarRecord {
  double initial_mass = 0;  ///< selects its track; 0 for an id that no star has
  double mass = 0;
  double core_mass = 0;
  double luminosity = 0;  ///< of a star that is no remnant
  double birth = 0;       ///< the time at which its age was 0
  double death = 0;       ///< the time at which it became a remnant, or will
  double next_age = 0;    ///< the age at which it is next updated
  StellarType type = StellarType::main_sequence;
  /// The id of a star that has collided with this one in this step, or −1. That star's own
  /// `collided_with` continues the list.
  int collided_with = -1;

  KOKKOS_FUNCTION double next_update() const { return birth + next_age; }

  /// The luminosity at `time`. A white dwarf cools as in Mestel, "On the theory of white dwarf
  /// stars. I", for carbon and oxygen, but starts as if it had cooled for a Myr.
  KOKKOS_FUNCTION double luminosity_at(double time) const {
    constexpr double cooling_time = 7.5;  // to one solar luminosity, at one solar mass
    if (type != StellarType::white_dwarf) return is_remnant(type) ? 0 : luminosity;
    return mass * ::pow(cooling_time / (math::max(0.0, time - death) + 1), 1.4);
  }

  /// The public form of this record at `time`.
  StarLife life_at(double time) const {
    return {type,         initial_mass,
            time - birth, luminosity_at(time),
            core_mass,    is_remnant(type) ? time - death : 0};
  }

  /// The record of a star of `solar_masses` whose life has reached `life` at time 0.
  static StarRecord of(const StarLife& life, double solar_masses) {
    return {life.initial_mass,
            solar_masses,
            life.core_mass,
            life.luminosity,
            -life.age,
            -life.remnant_age,
            is_remnant(life.type) ? never : life.age,
            life.type};
  }
};
static_assert(sizeof(StarRecord) == 8 * 8, "checkpoints store this struct word for word");

/// A device-side view of the records by id. Both pointers are null without stellar evolution.
struct StarTable {
  StarRecord* records = nullptr;
  /// Each record's `next_update()`, or −`never` after a collision. Every step reads this for
  /// every star, so it is apart from the records, and stays in the cache.
  double* next_updates = nullptr;
  double step_end = 0;  ///< the time at which the present step ends

  /// Whether any of these stars, where −1 is none, is to become a remnant by the end of the step.
  KOKKOS_FUNCTION bool any_dies(const Array<Index, 4>& star_ids) const {
    bool dies = false;
    for (const Index star : star_ids.values)
      dies |= records != nullptr && star >= 0 && !is_remnant(records[star].type) &&
              records[star].death <= step_end;
    return dies;
  }

  KOKKOS_FUNCTION void store(Index star_id, const StarRecord& record) const {
    records[star_id] = record;
    next_updates[star_id] = record.next_update();
  }

  /// Notes a collision, which the stellar evolution completes later in the same step.
  KOKKOS_FUNCTION void note_collision(Index survivor, Index lost) const {
    if (records == nullptr) return;
    records[lost].collided_with = records[survivor].collided_with;
    records[survivor].collided_with = static_cast<int>(lost);
    next_updates[survivor] = -never;
  }
};

}  // namespace ergodyn::detail::cluster

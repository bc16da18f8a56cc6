// The state of a star cluster as kernels see it. G = 1.
//
// A cluster is a list of objects, sorted by radius. An object is a single star, a binary, or a
// strong encounter that is still being integrated. The cluster is spherical, so an object has only
// a radius, a radial velocity and a tangential speed. These are columns of a table, and the details
// of binaries and encounters lie in side arrays that the `link` column points into. storage.hpp
// owns the memory.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>
#include <ergodyn/models/cluster/detail/potential.hpp>
#include <ergodyn/primitives/columns.hpp>

namespace ergodyn::detail::cluster {

/// A strong encounter in progress. It keeps the two systems that met, so that an encounter that is
/// given up can be undone.
struct ActiveEncounter {
  Encounter encounter{};
  StarSystem first{};
  StarSystem second{};
  Vector3 velocity{};  ///< of `second` relative to `first`, in the frame of Objects::velocity

  /// The internal energy at the start. What mergers dissipate is booked only when it ends.
  KOKKOS_FUNCTION double energy() const { return encounter.energy + encounter.dissipated_energy; }
};
static_assert(sizeof(StarSystem) == 8 * 8 && sizeof(ActiveEncounter) == 8 * 66,
              "checkpoints store these structs word for word");

/// The columns of floating-point numbers.
enum RealColumn : int {
  mass,
  radius,  ///< the distance from the cluster's centre
  v_r,     ///< the radial velocity
  v_t,     ///< the tangential speed, which is not negative
  /// Two objects have a strong encounter if their pericentre is below the sum of their reaches. See
  /// Objects::reach_of. It is 0 for an encounter in progress.
  reach,
  /// Energy per unit mass that is still to be taken from the object's motion. It comes from events,
  /// and from energy corrections that the radial motion could not cover (see orbits.hpp).
  owed_energy,
  real_columns,
};

/// The columns of integers.
enum IntegerColumn : int {
  id,    ///< the id of the object's first star, which also selects its random numbers
  link,  ///< 0 for a single star, k + 1 for `binaries[k]`, and −(k + 1) for `encounters[k]`
  integer_columns,
};

/// The kinds of random draw, which keep an object's draws in one step independent of each other.
/// Results depend on these values.
enum RandomPurpose : int {
  for_start,
  for_binary_orbit,
  for_relaxation,
  for_encounter,
  for_formation,
  for_position,
  for_stellar_evolution
};

/// The ids for ClusterEvent::stars of one or two systems.
KOKKOS_INLINE_FUNCTION Array<Index, 4> ids_of(const StarSystem& a, const StarSystem& b = {}) {
  return {a.first.id, a.is_binary() ? a.second.id : -1, b.mass() > 0 ? b.first.id : -1,
          b.is_binary() ? b.second.id : -1};
}

/// Widens a binary that was drawn at random, and makes it less eccentric, so that its stars come no
/// closer than twice the sum of their radii.
KOKKOS_INLINE_FUNCTION void keep_stars_apart(StarSystem& binary) {
  const double min_pericentre = 2 * (binary.first.radius + binary.second.radius);
  binary.semi_major_axis = math::max(2 * min_pericentre, binary.semi_major_axis);
  binary.eccentricity *= 1 - min_pericentre / binary.semi_major_axis;
}

/// A device-side view of all the objects. `objects(i, mass)` is the mass of object i.
struct Objects {
  Rows<double> real;
  Rows<int> integer;
  StarSystem* binaries;
  ActiveEncounter* encounters;

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(Index i, RealColumn c) const { return real(i, c); }
  KOKKOS_FORCEINLINE_FUNCTION int& operator()(Index i, IntegerColumn c) const {
    return integer(i, c);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_encounter(Index i) const { return integer(i, link) < 0; }

  KOKKOS_FORCEINLINE_FUNCTION double speed_squared(Index i) const {
    return math::fma(real(i, v_r), real(i, v_r), real(i, v_t) * real(i, v_t));
  }

  /// The velocity in the object's local frame: z is outward, and x along its tangential motion.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 velocity(Index i) const {
    return {real(i, v_t), 0, real(i, v_r)};
  }

  /// Sets the velocity from a vector in any frame whose z is outward.
  KOKKOS_FORCEINLINE_FUNCTION void set_velocity(Index i, const Vector3& v) const {
    real(i, v_r) = v[2];
    real(i, v_t) = math::sqrt(math::fma(v[0], v[0], v[1] * v[1]));
  }

  /// The stars of object i, which must not be an encounter in progress.
  KOKKOS_FUNCTION StarSystem system(Index i) const {
    if (integer(i, link) > 0) return binaries[integer(i, link) - 1];
    return {{real(i, mass), real(i, reach), integer(i, id)}};
  }

  /// Makes object i the given star or binary. A binary is stored in `binaries[slot]`; to keep the
  /// slot that it has, pass its link minus 1.
  KOKKOS_FUNCTION void set_system(Index i, const StarSystem& stars, int slot) const {
    real(i, mass) = stars.mass();
    real(i, reach) = reach_of(stars);
    integer(i, id) = static_cast<int>(stars.first.id);
    integer(i, link) = stars.is_binary() ? slot + 1 : 0;
    if (stars.is_binary()) binaries[slot] = stars;
  }

  /// A single star's radius, or a binary's two radii plus twice its semi-major axis.
  KOKKOS_FUNCTION static double reach_of(const StarSystem& system) {
    return system.first.radius +
           (system.is_binary() ? system.second.radius + 2 * system.semi_major_axis : 0);
  }

  /// The energy of a binary's orbit or of an encounter, or 0 for a single star.
  KOKKOS_FORCEINLINE_FUNCTION double internal_energy(Index i) const {
    const int k = integer(i, link);
    return k == 0 ? 0 : k > 0 ? binaries[k - 1].energy() : encounters[-k - 1].energy();
  }

  /// The part of the cluster's energy that is due to object i, where the potential is `phi`. It is
  /// correct to first order in any mass that is moved.
  KOKKOS_FUNCTION double energy(Index i, double phi) const {
    const double m = real(i, mass);
    return m * ((speed_squared(i) + m / real(i, radius)) / 2 + phi - real(i, owed_energy)) +
           internal_energy(i);
  }

  /// The ids of the stars of object i. An encounter in progress has those of the systems that met.
  KOKKOS_FUNCTION Array<Index, 4> star_ids(Index i) const {
    const int k = integer(i, link);
    return k < 0 ? ids_of(encounters[-k - 1].first, encounters[-k - 1].second) : ids_of(system(i));
  }
};

/// An object packed for the sort by radius, so that it is gathered in one piece whatever the
/// layout. The comments describe a step; the initial conditions
/// pass through the same sort, with the final values of the columns.
struct alignas(16) SortRecord {
  double radius;
  double mass;
  double reach;
  /// Goes into the column `v_r`: the new tangential speed, with the sign of the radial velocity.
  double signed_v_t;
  /// Goes into the column `v_t`: 1/r before the move.
  double old_u;
  /// Goes into the column `owed_energy`: the kinetic energy per unit mass, with only the old
  /// potential's half of the work added.
  double kinetic;
  int id;
  int link;
};

/// The keys of the sort have 32 bits, which halves its passes. Bound objects come first, and the
/// few that share a key are put in order afterwards (see GatherSorted).
using SortKey = std::uint32_t;
inline constexpr SortKey first_escaper_key = SortKey{1} << 31U;

/// The key of a bound object. It never falls as the radius grows, and it spreads a cluster evenly
/// if `scale_u` is about 1 over its median radius.
KOKKOS_FORCEINLINE_FUNCTION SortKey radius_key(double r, double scale_u) {
  return static_cast<SortKey>((first_escaper_key - 1) * (1 - 1 / math::fma(r, scale_u, 1.0)));
}
/// The key that puts escapers after the bound objects, in order of id.
KOKKOS_FORCEINLINE_FUNCTION SortKey escaper_key(int star_id) {
  return first_escaper_key + static_cast<SortKey>(star_id);
}
/// The key of an object whose mass has gone into another. These come last, and are dropped.
inline constexpr SortKey absorbed_key = 0xffffffff;

/// The arrays that the sort by radius works on.
struct SortBuffers {
  SortRecord* records;
  SortKey* keys;
  int* order;  ///< after the sort, the index in `records` of each key

  KOKKOS_FORCEINLINE_FUNCTION void put(Index i, SortKey key, const SortRecord& record) const {
    records[i] = record;
    keys[i] = key;
    order[i] = static_cast<int>(i);
  }
};

/// The objects that one encounter has appended to the list in this step.
struct AppendedObjects {
  int first = 0;
  int count = 0;
};

/// Counters that kernels change atomically. The order in which threads take slots varies from run
/// to run, but no result depends on it.
struct Counters {
  int binaries;        ///< slots in use in Objects::binaries, including those of binaries now gone
  int added;           ///< objects that encounters and supernovae have appended in this step
  int absorbed;        ///< objects that have been joined to another in this step
  int escaped;         ///< objects that have escaped in this step
  int invalid_star;    ///< 1 + the id of a star to which stellar evolution gave bad values, or 0
  int unfinished;      ///< encounters that go on in the next step
  int events;          ///< that the strong interactions have recorded
  int stellar_events;  ///< events that stellar evolution has recorded
  int joins;           ///< pairs that are marked to collide, to meet or to form a binary
  Index marked;        ///< groups in which a pair is marked
  Index due;           ///< single stars and binaries that evolve in this step
};

}  // namespace ergodyn::detail::cluster

// A cluster's objects as kernels see them: single stars, binaries, and encounters under way.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>
#include <ergodyn/models/cluster/detail/potential.hpp>

namespace ergodyn::detail::cluster {

/// An encounter, and what met in it, so that one that is given up can be undone.
struct Meeting {
  Encounter encounter{};
  StarSystem first{};
  StarSystem second{};
  Vector3 velocity{};

  KOKKOS_FUNCTION double energy() const { return encounter.energy + encounter.heat; }
};
static_assert(sizeof(StarSystem) == 8 * 8 && sizeof(Meeting) == 8 * 66,
              "a checkpoint holds these as they are");

enum Quantity : int {
  mass,
  radius,
  radial,
  tangential,
  size,  ///< its share of the pericentre within which a passage is a strong encounter
  /// Energy, for each unit of mass, that its motion has still to give up: that of an event, or that
  /// which its radial motion lacked at the last correction.
  owed,
  quantities,
};

enum Label : int {
  id,    ///< that of one of its stars
  link,  ///< 0 for a single star, k for binary k − 1, and −k for meeting k − 1
  labels,
};

struct Objects {
  Rows<double> real;
  Rows<int> whole;
  StarSystem* binaries;
  Meeting* meetings;

  KOKKOS_FORCEINLINE_FUNCTION Strided<double> column(Quantity which) const {
    return {real.data + which * real.strides.field, real.strides.item};
  }

  KOKKOS_FORCEINLINE_FUNCTION double speed_squared(Index i) const {
    return math::fma(real(i, radial), real(i, radial), real(i, tangential) * real(i, tangential));
  }

  /// z is outward, and x along its own tangential motion.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 velocity(Index i) const {
    return {real(i, tangential), 0, real(i, radial)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void set_velocity(Index i, const Vector3& v) const {
    real(i, radial) = v[2];
    real(i, tangential) = math::sqrt(math::fma(v[0], v[0], v[1] * v[1]));
  }

  /// Unless it is a meeting.
  KOKKOS_FUNCTION StarSystem system(Index i) const {
    if (whole(i, link) > 0) return binaries[whole(i, link) - 1];
    return {{real(i, mass), real(i, size), whole(i, id)}};
  }

  /// A binary is kept in that slot.
  KOKKOS_FUNCTION void set_system(Index i, const StarSystem& given, int slot) const {
    real(i, mass) = given.mass();
    real(i, size) = size_of(given);
    whole(i, id) = static_cast<int>(given.first.id);
    whole(i, link) = given.is_binary() ? slot + 1 : 0;
    if (given.is_binary()) binaries[slot] = given;
  }

  KOKKOS_FUNCTION static double size_of(const StarSystem& system) {
    return system.first.radius +
           (system.is_binary() ? system.second.radius + 2 * system.semi_major_axis : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION double internal_energy(Index i) const {
    const int k = whole(i, link);
    return k == 0 ? 0 : k > 0 ? binaries[k - 1].energy() : meetings[-k - 1].energy();
  }
};

/// An object on its way through the sort, in one piece whatever the layout. Once it is there,
/// `across`, `from` and `energy` stand in for `radial`, `tangential` and `owed`.
struct alignas(16) Transit {
  double mass;
  double size;
  double across;  ///< the tangential velocity, with the sign of the radial one
  double from;    ///< the u that it has left
  double energy;  ///< kinetic, as far as the old potential tells
  int id;
  int link;
};

/// Keys that sort after every radius.
KOKKOS_FORCEINLINE_FUNCTION double escaper_key(int star) { return 1e200 * (1.0 + star); }
inline constexpr double absorbed_key = 1e300;

/// Changed atomically. No result depends on which slot a binary gets, or which place a new object.
struct Counts {
  int binaries;  ///< slots used
  int added;     ///< objects, in this step
  int absorbed;
  int escaped;
  int spoilt;  ///< see Evolve
};

struct Departures {
  Transit* transits;
  double* keys;
  int* order;

  KOKKOS_FORCEINLINE_FUNCTION void send(Index i, double key, const Transit& transit) const {
    transits[i] = transit;
    keys[i] = key;
    order[i] = static_cast<int>(i);
  }
};

}  // namespace ergodyn::detail::cluster

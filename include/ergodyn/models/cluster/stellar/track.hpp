// The life of one star as a list of rows, from which StellarTracks is made.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/models/cluster/stellar/state.hpp>

#include <vector>

namespace ergodyn {
namespace detail::stellar {

/// The dispersion of each component of a neutron star's kick, in km/s: Hobbs, Lorimer, Lyne and
/// Kramer, "A statistical study of 233 pulsar proper motions" (2005).
inline constexpr double pulsar_kick = 265;

}  // namespace detail::stellar

/// A star at one age of its track. Of a remnant, the radius, luminosity and core are not read.
struct TrackRow {
  double age = 0;                                 ///< in Myr
  StellarType type = StellarType::main_sequence;  ///< holds until the next row
  double mass = 0;                                ///< in solar masses
  double radius = 0;                              ///< in solar radii
  double luminosity = 0;                          ///< in solar luminosities
  double core_mass = 0;                           ///< as in StellarState; read only for a giant
  double kick = 0;  ///< as in StellarState; read only for a neutron star or a black hole
};

/// The life of a single star of one initial mass.
///
/// The first row is at age 0. The last row is the remnant, and the row before it is the star just
/// before it dies. Ages never fall, and rows of equal age make a sudden change. The mass never
/// grows. The types come in the order of StellarType, and a track may lack any of them.
struct StellarTrack {
  double initial_mass = 0;       ///< in solar masses; the first row's mass is within 1% below it
  std::vector<TrackRow> rows{};  ///< in order of age

  /// Throws an InputError that names the track, the row and the cause, if a rule above is broken.
  void validate() const {
    const std::string name = concat("the track of initial mass ", initial_mass);
    require_size("a track's initial mass", initial_mass);
    require(rows.size() >= 2, name, " needs at least two rows: a living star and its remnant");
    require(is_remnant(rows.back().type), name,
            " does not end in a remnant; add a last row, at a late age if the star outlives a run");
    for (std::size_t k = 0; k < rows.size(); ++k) {
      try {
        validate_row(k);
      } catch (const InputError& error) {
        throw InputError(concat(name, ", row ", k + 1, ": ", error.what()));
      }
    }
  }

 private:
  /// The limits keep the products and ratios of a track's numbers finite.
  static void require_size(const char* name, double value) {
    require_positive(name, value);
    require_within(name, value, 1e-30, 1e30);
  }

  void validate_row(std::size_t k) const {
    const TrackRow& row = rows[k];
    require_within("type", static_cast<int>(row.type), 0,
                   static_cast<int>(StellarType::no_remnant));
    if (row.type == StellarType::no_remnant) {
      require(row.mass == 0, "mass is ", row.mass, "; it must be 0 for no_remnant");
    } else {
      require_size("mass", row.mass);
    }
    if (is_remnant(row.type)) {
      require(k + 1 == rows.size(), "only the last row may be a remnant");
      require_within("kick", row.kick, 0, 3e5);  // the speed of light
    } else {
      require_size("radius", row.radius);
      require_size("luminosity", row.luminosity);
      if (row.type == StellarType::giant) require_within("core_mass", row.core_mass, 0, row.mass);
    }
    if (k == 0) {
      require(row.age == 0, "age is ", row.age, "; a track must start at age 0");
      require_within("mass", row.mass, 0.99 * initial_mass, initial_mass);
      return;
    }
    const TrackRow& before = rows[k - 1];
    require_size("age", row.age);
    require(row.age >= before.age, "the age falls from ", before.age, " to ", row.age);
    require(row.mass <= before.mass, "the mass grows from ", before.mass, " to ", row.mass);
    require(row.type >= before.type, stellar_type_names[static_cast<std::size_t>(row.type)],
            " cannot follow ", stellar_type_names[static_cast<std::size_t>(before.type)]);
  }
};

}  // namespace ergodyn

// Reads the stars of ergodyn-cluster's --input, and settles their units and their metallicity.
#pragma once

#include <ergodyn/cluster.hpp>
#include <ergodyn/driver.hpp>
#include <ergodyn/models/cluster/files.hpp>

namespace cluster_driver {

using namespace ergodyn;
using namespace ergodyn::driver;

/// Gives a list the scale of --total-mass and --virial-radius, if they are given.
inline void set_scale(StarList& list, const Flags& flags) {
  if (!flags.given("total-mass") && !flags.given("virial-radius")) return;
  require(!list.units, "it has a scale of its own, so it takes no --virial-radius or --total-mass");
  require(flags.given("total-mass") && flags.given("virial-radius"),
          "it has no scale of its own, so it needs both --virial-radius and --total-mass");
  require_positive("total-mass", flags.number("total-mass"));
  Population{.virial_radius = flags.number("virial-radius")}.validate();
  const double mass = list.mass();
  list.units = ClusterUnits{flags.number("total-mass") / mass,
                            flags.number("virial-radius") * -4 * list.energy() / (mass * mass)};
}

/// Stars that have evolved must go on as they began. For others the file's metallicity is a hint.
inline void check_metallicity(const StarList& list, const Flags& flags, const Context& context) {
  const bool fitted = flags.given("metallicity");
  const bool same = fitted && parse_number(flags.text("metallicity")) == list.metallicity;
  if (!list.has_evolved()) {
    if (fitted && !same && list.metallicity)
      context.note(concat("the input was made for the metallicity ", *list.metallicity));
  } else if (list.metallicity) {
    require(same, "its stars have evolved, so give --metallicity ", *list.metallicity, " again");
  } else {
    require(flags.given("tracks"), "its stars have evolved along a table, so give --tracks again");
  }
}

/// Reads the file of --input, and converts it to Hénon's units unless it is close to them already.
inline ClusterStart read_start(const Flags& flags, const Context& context) {
  const std::string& path = flags.text("input");
  StarList list =
      read_stars(path, flags.text("units") == "astro" ? StarUnits::astro : StarUnits::nbody);
  list.may_be_out_of_equilibrium |= flags.text("nonequilibrium") == "allow";
  list.unbound_may_escape |= flags.text("unbound") == "escape";
  try {
    list.validate();
    const double mass = list.mass();
    const double energy = list.energy();
    // A sample's energy has noise, and some codes count each shell's pull on itself.
    if (std::abs(mass - 1) > 0.01 ||
        std::abs(4 * energy + 1) > 0.05 + 2 / std::sqrt(list.objects.size())) {
      context.note(concat("the input has the mass ", rounded(mass, 5), " and the energy ",
                          rounded(energy, 5),
                          ", so it was converted to Henon's units, in which they are 1 and -1/4; "
                          "the new unit of length is ",
                          rounded(-mass * mass / (4 * energy), 5), " in the input's units"));
      list.to_henon_units();
    }
    set_scale(list, flags);
    check_metallicity(list, flags, context);
    return ClusterStart(std::move(list));
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

}  // namespace cluster_driver

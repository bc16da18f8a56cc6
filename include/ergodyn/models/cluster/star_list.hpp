// A star cluster as a list on the host, in any units with G = 1. `read_stars` and `Cluster::stars`
// return such a list, and a ClusterStart can be made from one. As in the simulation, each object
// counts as a spherical shell at its radius.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/few_body/stars.hpp>
#include <ergodyn/models/cluster/stellar/life.hpp>
#include <ergodyn/models/cluster/units.hpp>

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

namespace ergodyn {

/// A single star or a binary, with its place and motion in a spherical cluster.
struct ClusterObject {
  StarSystem system{};             ///< the stars, and a binary's orbit
  double radius = 0;               ///< the distance from the cluster's centre
  double radial_velocity = 0;      ///< positive outwards
  double tangential_velocity = 0;  ///< the speed perpendicular to the radius; its sign is ignored
  /// The evolution of the first and the second star. A star whose `initial_mass` is 0 has not
  /// evolved, and starts at age 0.
  Array<StarLife, 2> lives{};

  /// The kinetic energy per unit mass, v²/2.
  double specific_kinetic_energy() const {
    return (radial_velocity * radial_velocity + tangential_velocity * tangential_velocity) / 2;
  }
};

/// The objects of a cluster, on the host.
struct StarList {
  /// The largest id that a star may have; the smallest is 0.
  static constexpr Index max_id = 2000000000;

  std::vector<ClusterObject> objects{};  ///< in any order; no two stars may have the same id
  std::optional<double> tidal_radius{};  ///< the cluster's tidal radius, above 0, if it has one
  bool unbound_may_escape = false;       ///< if false, `validate` refuses stars that are unbound
  /// If false, `validate` refuses a virial ratio that is beyond a factor of 1.3 + 3/√N from 1/2.
  bool may_be_out_of_equilibrium = false;
  std::optional<ClusterUnits> units{};  ///< the physical size of the list's units, if it is known
  std::optional<double>
      metallicity{};  ///< that the stars were made or evolved with, if it is known

  /// Whether any star comes from a cluster with stellar evolution.
  bool has_evolved() const {
    return std::any_of(objects.begin(), objects.end(), [](const ClusterObject& object) {
      return object.lives[0].initial_mass > 0;
    });
  }

  /// The total mass.
  double mass() const {
    double sum = 0;
    for (const ClusterObject& object : objects) sum += object.system.mass();
    return sum;
  }

  /// The indices of the objects, from the centre outwards.
  std::vector<std::size_t> order_by_radius() const {
    std::vector<std::size_t> order(objects.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return objects[a].radius < objects[b].radius;
    });
    return order;
  }

  /// For each object, the potential of all the others at its radius.
  std::vector<double> potentials() const {
    const std::vector<std::size_t> order = order_by_radius();
    std::vector<double> phi(objects.size());
    double enclosed_mass = 0;  // summed outwards
    double outer_sum = 0;      // of m/r, summed inwards
    for (std::size_t k = 0; k < order.size(); ++k) {
      const std::size_t inner = order[k];
      const std::size_t outer = order[order.size() - 1 - k];
      phi[inner] -= enclosed_mass > 0 ? enclosed_mass / objects[inner].radius : 0;
      phi[outer] -= outer_sum;
      enclosed_mass += objects[inner].system.mass();
      outer_sum += objects[outer].system.mass() / objects[outer].radius;
    }
    return phi;
  }

  /// The kinetic plus potential energy of the objects, without the binaries' internal energy.
  double energy() const {
    const std::vector<double> phi = potentials();
    double sum = 0;
    for (std::size_t i = 0; i < phi.size(); ++i)
      sum += objects[i].system.mass() * (objects[i].specific_kinetic_energy() + phi[i] / 2);
    return sum;
  }

  /// The kinetic energy over minus the potential energy, which is 1/2 in equilibrium.
  double virial_ratio() const {
    double kinetic = 0;
    for (const ClusterObject& object : objects)
      kinetic += object.system.mass() * object.specific_kinetic_energy();
    return kinetic / (kinetic - energy());
  }

  /// Throws an InputError if a star has an invalid value or is unbound, and names the star. It also
  /// throws if there are fewer than two objects, or if the cluster is unbound or out of
  /// equilibrium.
  void validate() const {
    require_within<Index>("the number of objects", std::ssize(objects), 2, max_id / 2);
    require(tidal_radius.value_or(1) > 0, "the tidal radius must be above 0");
    if (units) {
      require_positive("the unit of mass", units->mass);
      require_positive("the unit of length", units->length);
    }
    std::vector<Index> ids;
    Index at_centre = 0;
    for (const ClusterObject& object : objects) {
      const StarSystem& system = object.system;
      for (const Star* star : {&system.first, &system.second}) {
        if (star == &system.second && star->mass == 0) continue;
        require(star->id >= 0 && star->id <= max_id, "a star has the id ", star->id,
                "; it must be from 0 to ", max_id);
        require(star->mass >= 1e-40 && star->mass < 1e60, "star ", star->id, " has the mass ",
                star->mass, "; it must be finite and above 0");
        require(star->radius >= 0 && star->radius < 1e25, "star ", star->id, " has the size ",
                star->radius, "; it must be finite, and not negative");
        require_valid(object.lives[star == &system.first ? 0 : 1], star->id);
        ids.push_back(star->id);
      }
      require(object.radius >= 0 && object.radius < 1e25, "star ", system.first.id,
              " is at the radius ", object.radius, "; it must be from 0 to 1e25");
      require(std::isfinite(object.specific_kinetic_energy()), "star ", system.first.id,
              " has a velocity that is not finite");
      at_centre += object.radius == 0 ? 1 : 0;
    }
    std::sort(ids.begin(), ids.end());
    const auto duplicate = std::adjacent_find(ids.begin(), ids.end());
    if (duplicate != ids.end()) throw InputError(concat("two stars have the id ", *duplicate));
    require(at_centre < 2, "several stars are at the radius 0; at most one may be");
    require_bound();
    // The tolerance allows for the noise of a finite sample, which is too great below 16 objects.
    if (may_be_out_of_equilibrium || objects.size() < 16) return;
    const double ratio = virial_ratio();
    const double factor = 1.3 + 3 / std::sqrt(static_cast<double>(objects.size()));
    require(
        ratio > 0.5 / factor && ratio < 0.5 * factor, "with G = 1 the cluster's virial ratio is ",
        rounded(ratio, 3),
        ", but the method needs an equilibrium, at 0.5. If the input is in solar masses, parsecs "
        "and km/s, set units to 'astro'; to run it as it is, set nonequilibrium to 'allow'");
  }

  /// Removes from a valid list what the method cannot handle, and returns the number of binaries
  /// that it merged. ClusterStart calls it.
  ///
  /// A binary is merged into one star if it is degenerate, or if its binding energy is 10⁴ times
  /// the cluster's or more, beside which the cluster's energy would be lost in rounding. A star at
  /// the radius 0 is moved slightly outwards, and tangential velocities are made positive.
  Index repair() {
    double min_radius = HUGE_VAL;
    for (const ClusterObject& object : objects)
      min_radius = std::min(min_radius, object.radius > 0 ? object.radius : min_radius);
    const double min_binary_energy = 1e4 * energy();
    Index count = 0;
    for (ClusterObject& object : objects) {
      object.radius = object.radius > 0 ? object.radius : 1e-3 * min_radius;
      object.tangential_velocity = std::abs(object.tangential_velocity);
      if (!object.system.is_degenerate() && object.system.energy() > min_binary_energy) continue;
      object.lives = {object.lives[object.system.second.mass > object.system.first.mass ? 1 : 0]};
      object.system = {merged(object.system.first, object.system.second)};
      ++count;
    }
    return count;
  }

  /// Converts a bound cluster to Hénon's units, in which its mass is 1 and its energy is −1/4.
  void to_henon_units() {
    const double total = mass();
    const double length = -total * total / (4 * energy());
    const double speed = std::sqrt(total / length);
    for (ClusterObject& object : objects) {
      for (Star* star : {&object.system.first, &object.system.second})
        *star = {star->mass / total, star->radius / length, star->id};
      object.system.semi_major_axis /= length;
      object.radius /= length;
      object.radial_velocity /= speed;
      object.tangential_velocity /= speed;
    }
    if (tidal_radius) *tidal_radius /= length;
    if (units) units = ClusterUnits{units->mass * total, units->length * length};
  }

 private:
  static void require_valid(const StarLife& life, Index star) {
    require(life.type >= StellarType::main_sequence && life.type < StellarType::no_remnant, "star ",
            star, " has the type ", static_cast<int>(life.type), "; it must be from 0 to 5");
    for (const double value :
         {life.initial_mass, life.age, life.luminosity, life.core_mass, life.remnant_age})
      require(
          value >= 0 && std::isfinite(value), "star ", star, " has ", value,
          " as an initial mass, age, luminosity or core mass; it must be finite, and not negative");
  }

  /// Throws if the cluster or a star is unbound. The message names the object with the highest
  /// energy per unit mass.
  void require_bound() const {
    const std::vector<double> phi = potentials();
    const auto specific_energy = [&](std::size_t i) {
      return objects[i].specific_kinetic_energy() + phi[i];
    };
    Index unbound = 0;
    std::size_t worst = 0;
    for (std::size_t i = 0; i < phi.size(); ++i) {
      unbound += specific_energy(i) >= 0 ? 1 : 0;
      if (specific_energy(i) > specific_energy(worst)) worst = i;
    }
    const Index star = objects[worst].system.first.id;
    const std::string speeds = concat(
        " has the speed ", rounded(std::sqrt(2 * objects[worst].specific_kinetic_energy()), 4),
        ", and the escape speed there is ", rounded(std::sqrt(-2 * phi[worst]), 4),
        unbound > 1 ? concat(". In all, ", unbound, " stars are unbound") : "");
    require(energy() < 0, "the cluster is unbound, with G = 1; its fastest, star ", star, ",",
            speeds);
    require(unbound == 0 || unbound_may_escape, "star ", star, " is unbound: it", speeds,
            ". To let such stars go, set unbound to 'escape'");
  }
};

}  // namespace ergodyn

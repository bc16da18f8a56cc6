// A cluster as a list on the host, in any units with G = 1.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/few_body/stars.hpp>

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

namespace ergodyn {

struct ClusterObject {
  StarSystem system{};
  double radius = 0;
  double radial_velocity = 0;
  double tangential_velocity = 0;

  double kinetic() const {
    return (radial_velocity * radial_velocity + tangential_velocity * tangential_velocity) / 2;
  }
};

struct StarList {
  static constexpr Index most_id = 2000000000;

  std::vector<ClusterObject> objects{};  ///< in any order. Each star needs an id of its own
  std::optional<double> tidal_radius{};
  bool unbound_may_escape = false;         ///< or else they are refused
  bool may_be_out_of_equilibrium = false;  ///< or else a virial ratio far from 1/2 is refused

  double mass() const {
    double sum = 0;
    for (const ClusterObject& object : objects) sum += object.system.mass();
    return sum;
  }

  /// That of all the others, at each object.
  std::vector<double> potentials() const {
    std::vector<std::size_t> order(objects.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return objects[a].radius < objects[b].radius;
    });
    std::vector<double> phi(objects.size());
    double within = 0;
    double beyond = 0;
    for (std::size_t k = 0; k < order.size(); ++k) {
      const std::size_t inner = order[k];
      const std::size_t outer = order[order.size() - 1 - k];
      phi[inner] -= within > 0 ? within / objects[inner].radius : 0;
      phi[outer] -= beyond;
      within += objects[inner].system.mass();
      beyond += objects[outer].system.mass() / objects[outer].radius;
    }
    return phi;
  }

  /// Without that of the binaries.
  double energy() const {
    const std::vector<double> phi = potentials();
    double sum = 0;
    for (std::size_t i = 0; i < phi.size(); ++i)
      sum += objects[i].system.mass() * (objects[i].kinetic() + phi[i] / 2);
    return sum;
  }

  /// The kinetic energy over minus the potential energy, which is 1/2 in equilibrium.
  double virial_ratio() const {
    double kinetic = 0;
    for (const ClusterObject& object : objects) kinetic += object.system.mass() * object.kinetic();
    return kinetic / (kinetic - energy());
  }

  /// Throws an InputError that names a star that cannot be, or is not bound; or if the cluster is
  /// far from equilibrium.
  void validate() const {
    require_within<Index>("the number of objects", std::ssize(objects), 2, most_id / 2);
    require(tidal_radius.value_or(1) > 0, "the tidal radius must be above 0");
    std::vector<Index> ids;
    for (const ClusterObject& object : objects) {
      const StarSystem& system = object.system;
      for (const Star* star : {&system.first, &system.second}) {
        if (star == &system.second && star->mass == 0) continue;
        require(star->id >= 0 && star->id <= most_id, "a star has the id ", star->id,
                "; it must be from 0 to ", most_id);
        require(star->mass >= 1e-40 && star->mass < 1e60, "star ", star->id, " has the mass ",
                star->mass, "; it must be finite and above 0");
        require(star->radius >= 0 && star->radius < 1e25, "star ", star->id, " has the size ",
                star->radius, "; it must be finite, and not negative");
        ids.push_back(star->id);
      }
      require(object.radius >= 0 && object.radius < 1e25, "star ", system.first.id,
              " is at the radius ", object.radius, "; it must be from 0 to 1e25");
      require(std::isfinite(object.kinetic()), "star ", system.first.id,
              " has a velocity that is not finite");
    }
    std::sort(ids.begin(), ids.end());
    const auto twin = std::adjacent_find(ids.begin(), ids.end());
    require(twin == ids.end(), "two stars have the id ", twin == ids.end() ? 0 : *twin);
    require(std::count_if(objects.begin(), objects.end(),
                          [](const ClusterObject& one) { return one.radius == 0; }) < 2,
            "several stars are at the very centre");
    require_bound();
    if (!may_be_out_of_equilibrium) require_equilibrium();
  }

  /// Merges the binaries that are degenerate, and returns how many there were. A star at the very
  /// centre is moved off it.
  Index mend() {
    double nearest = HUGE_VAL;
    for (const ClusterObject& object : objects)
      nearest = std::min(nearest, object.radius > 0 ? object.radius : nearest);
    const double hardest =
        1e4 * energy();  // beside more, the cluster's own would be lost in rounding
    Index count = 0;
    for (ClusterObject& object : objects) {
      object.radius = object.radius > 0 ? object.radius : 1e-3 * nearest;
      object.tangential_velocity = std::abs(object.tangential_velocity);
      if (!object.system.is_degenerate() && object.system.energy() > hardest) continue;
      object.system = {merged(object.system.first, object.system.second)};
      ++count;
    }
    return count;
  }

  /// Changes the units to those in which the mass is 1 and the energy −1/4.
  void to_henon_units() {
    const double weight = mass();
    const double length = -weight * weight / (4 * energy());
    const double speed = std::sqrt(weight / length);
    for (ClusterObject& object : objects) {
      for (Star* star : {&object.system.first, &object.system.second})
        *star = {star->mass / weight, star->radius / length, star->id};
      object = {{object.system.first, object.system.second, object.system.semi_major_axis / length,
                 object.system.eccentricity},
                object.radius / length,
                object.radial_velocity / speed,
                object.tangential_velocity / speed};
    }
    if (tidal_radius) *tidal_radius /= length;
  }

 private:
  /// Allows for the noise of a sample.
  void require_equilibrium() const {
    if (objects.size() < 16) return;
    const double ratio = virial_ratio();
    const double factor = 1.3 + 3 / std::sqrt(static_cast<double>(objects.size()));
    require(ratio > 0.5 / factor && ratio < 0.5 * factor, "with G = 1 its virial ratio is ",
            rounded(ratio, 3),
            ", and the method needs an equilibrium, at 0.5. If it is in solar masses, parsecs and "
            "km/s, set units to 'astro'; to run it as it is, set nonequilibrium to 'allow'");
  }

  void require_bound() const {
    const std::vector<double> phi = potentials();
    Index unbound = 0;
    std::size_t worst = 0;
    for (std::size_t i = 0; i < phi.size(); ++i) {
      unbound += objects[i].kinetic() + phi[i] >= 0 ? 1 : 0;
      if (objects[i].kinetic() + phi[i] > objects[worst].kinetic() + phi[worst]) worst = i;
    }
    const bool bound = energy() < 0;
    require(bound && (unbound == 0 || unbound_may_escape),
            bound ? "" : "the cluster is unbound, with G = 1; its fastest, ", "star ",
            objects[worst].system.first.id, bound ? " is unbound: it" : ",", " has the speed ",
            rounded(std::sqrt(2 * objects[worst].kinetic()), 4), ", and would escape at ",
            rounded(std::sqrt(-2 * phi[worst]), 4),
            unbound > 1 ? concat(". So would ", unbound - 1, " more") : "",
            bound ? ". To let such stars go, set unbound to 'escape'" : "");
  }
};

}  // namespace ergodyn

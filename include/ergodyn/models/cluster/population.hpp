// The stars of a cluster that is drawn at random: their masses, radii and binaries.
#pragma once

#include <ergodyn/models/cluster/detail/move.hpp>
#include <ergodyn/models/cluster/profile.hpp>

#include <array>

namespace ergodyn {

enum class Imf { equal, salpeter, kroupa };

struct Population {
  static constexpr std::array<const char*, 3> imf_names{"equal", "salpeter", "kroupa"};
  static constexpr Index most = 1000000000;

  Index objects = 10000;  ///< a binary is one
  Imf imf = Imf::equal;
  double lightest = 0.1;  ///< in solar masses
  double heaviest = 100;
  /// The fraction of the objects. A companion's mass is even from the lightest to its star's,
  /// eccentricities are thermal, and binding energies are even in their logarithm.
  double binaries = 0;
  double softest = 3;  ///< in the cluster's mean kT
  double hardest = 400;
  /// Of a star of the mean mass, in virial radii. It goes as the mass to the 0.8.
  double star_radius = 0;

  Index binary_count() const { return std::llround(binaries * static_cast<double>(objects)); }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within<Index>("stars", objects, 2, most);
    require_within("min-mass", lightest, 0.001, 1e4);
    require_within("max-mass", heaviest, lightest, 1e4);
    require_within("binaries", binaries, 0, 1);
    require_within("softest", softest, 1e-3, 1e6);
    require_within("hardest", hardest, softest, 1e6);
    require_within("star-radius", star_radius, 0, 0.1);
  }
};

namespace detail::cluster {

/// Powers of the mass, in three pieces. Salpeter, "The luminosity function and stellar evolution";
/// Kroupa, "On the variation of the initial mass function".
struct MassFunction {
  Array<double, 4> edges;
  Array<double, 3> powers;  ///< of the number below a mass
  Array<double, 4> below{};

  explicit MassFunction(const Population& given)
      : edges{given.lightest, std::clamp(0.08, given.lightest, given.heaviest),
              std::clamp(0.5, given.lightest, given.heaviest), given.heaviest},
        powers{given.imf == Imf::kroupa ? Array<double, 3>{0.7, -0.3, -1.3}
                                        : Array<double, 3>{-1.35, -1.35, -1.35}} {
    if (given.imf == Imf::equal) edges = {1, 1, 1, 1};
    double height = 1;  // for each unit of ln m
    for (int k = 0; k < 3; ++k) {
      const double rise = std::pow(edges[k + 1] / edges[k], powers[k]);
      below[k + 1] = below[k] + height * (rise - 1) / powers[k];
      height *= rise;
    }
  }

  KOKKOS_FUNCTION double operator()(double uniform) const {
    if (below[3] == 0) return edges[0];
    const double count = uniform * below[3];
    const int k = int{count >= below[1]} + int{count >= below[2]};
    const double share = (count - below[k]) / (below[k + 1] - below[k]);
    return edges[k] *
           ::pow(1 + share * (::pow(edges[k + 1] / edges[k], powers[k]) - 1), 1 / powers[k]);
  }
};

/// Object i has star i, and the first are binaries. Masses are solar, until the Scale.
template <class Generator>
struct Draw {
  Sampler sampler;
  MassFunction masses;
  Dice<Generator> dice;
  Index objects;
  Index binaries;
  StarSystem* slots;
  Departures out;

  KOKKOS_FUNCTION void operator()(Index i) const {
    auto draws = dice.of(i, to_start);
    const Array<double, 2> motion = sampler(draws);
    const RandomBlock bits = draws.block();
    StarSystem system{{masses(unit(bits[0], bits[1])), 0, i}};
    if (i < binaries) {
      system.second = {masses.edges[0] + unit(bits[3]) * (system.first.mass - masses.edges[0]), 0,
                       objects + i};
      slots[i] = system;
    }
    const double cosine = 2 * unit(bits[2]) - 1;
    out.send(i, motion[0],
             {system.mass(), 0, motion[1] * cosine, motion[1] * math::sqrt(1 - cosine * cosine), 0,
              static_cast<int>(i), i < binaries ? static_cast<int>(i) + 1 : 0});
  }
};

/// To Hénon's units and virial equilibrium. Then the stars get their radii, and binaries their
/// orbits.
template <class Generator>
struct Scale {
  Objects objects;
  Population given;
  Dice<Generator> dice;
  double stars;
  double by_mass;
  double by_length;
  double by_speed;

  KOKKOS_FUNCTION void scale(Star& star) const {
    star.mass *= by_mass;
    star.radius = given.star_radius > 0 ? given.star_radius * ::pow(star.mass * stars, 0.8) : 0;
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    objects.real(i, radius) *= by_length;
    objects.real(i, radial) *= by_speed;
    objects.real(i, tangential) *= by_speed;
    StarSystem system = objects.system(i);
    scale(system.first);
    if (system.is_binary()) {
      scale(system.second);
      const RandomBlock bits = dice.of(system.first.id, to_pair).block();
      const double binding = given.softest * ::pow(given.hardest / given.softest, unit(bits[0])) /
                             (6 * static_cast<double>(given.objects));
      const double nearest = 2 * (system.first.radius + system.second.radius);
      system.semi_major_axis =
          math::max(2 * nearest, system.first.mass * system.second.mass / (2 * binding));
      system.eccentricity = math::sqrt(unit(bits[1])) * (1 - nearest / system.semi_major_axis);
    }
    objects.set_system(i, system, objects.whole(i, link) - 1);
  }
};

}  // namespace detail::cluster
}  // namespace ergodyn

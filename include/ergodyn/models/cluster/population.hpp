// Star clusters that are drawn at random: the models of Plummer and of King for the positions and
// velocities, and a Population for the masses, radii and binaries. G = 1.
//
// A ClusterStart (start.hpp) combines a model with a population, and launches the two kernels at
// the end of this file. The first draws the objects, and the second scales them to Hénon's units,
// in which the mass is 1 and the energy is −1/4.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/models/cluster/detail/profiles.hpp>
#include <ergodyn/primitives/dice.hpp>
#include <ergodyn/run/parameter.hpp>

#include <array>

namespace ergodyn {

/// Selects Plummer's model, with isotropic velocities. It has no tidal radius.
struct Plummer {};

/// An isotropic model of King, "The structure of star clusters. III".
class King {
 public:
  /// Solves the model whose dimensionless central potential is `w0`. Throws an InputError unless
  /// that is from 0.1 to 16.
  explicit King(double w0) : w0_(w0) {
    require_within("w0", w0, 0.1, 16);
    profile_ = detail::cluster::solve_king(w0);
  }

  /// The dimensionless central potential, W₀.
  double w0() const { return w0_; }
  /// log₁₀ of the tidal radius over King's core radius.
  double concentration() const { return std::log10(profile_.back().radius); }
  /// The radius at which the density vanishes, in virial radii, which are Hénon's unit of length.
  double tidal_radius() const {
    double potential = 0;  // the magnitude of the potential energy, ∫ M dM / r
    for (std::size_t k = 1; k < profile_.size(); ++k)
      potential += (std::pow(profile_[k].mass, 2) - std::pow(profile_[k - 1].mass, 2)) /
                   (profile_[k].radius + profile_[k - 1].radius);
    return 2 * potential * profile_.back().radius / std::pow(profile_.back().mass, 2);
  }

 private:
  friend class ClusterStart;

  double w0_;
  std::vector<detail::cluster::KingPoint> profile_;
};

/// The initial mass function.
enum class Imf {
  equal,     ///< all stars have the same mass
  salpeter,  ///< dN/dm goes as m to the −2.35
  kroupa,  ///< dN/dm has the powers −0.3, −1.3 and −2.3, with breaks at 0.08 and 0.5 solar masses
};

/// The number, masses, radii and binaries of the stars to draw. `declare` gives the valid ranges.
///
/// A binary's first star comes from the mass function, and its companion's mass is uniform between
/// `min_mass` and that of the first. Eccentricities are thermal, and binding energies are uniform
/// in their logarithm. An orbit is made wider and less eccentric where its stars would otherwise
/// come closer than twice the sum of their radii.
struct Population {
  /// The name of each Imf, in the order of the enumeration.
  static constexpr std::array<const char*, 3> imf_names{"equal", "salpeter", "kroupa"};
  /// The largest value of `objects`.
  static constexpr Index max_objects = 1000000000;

  Index objects = 10000;  ///< the number of single stars plus binaries
  Imf imf = Imf::equal;   ///< the initial mass function
  double min_mass = 0.1;  ///< the lower end of the mass function, in solar masses
  double max_mass = 100;  ///< the upper end of the mass function, in solar masses
  double binaries = 0;    ///< the fraction of the objects that are binaries
  double softest = 3;     ///< the smallest binding energy of a binary, in the cluster's mean kT
  double hardest = 400;   ///< the largest binding energy of a binary, in the cluster's mean kT
  /// The radius of a star of the mean mass, in virial radii. Radii go as the mass to the power 0.8.
  double star_radius = 0;
  /// The virial radius in parsecs. With the mass of the stars that are drawn, it gives the cluster
  /// physical units. Stars of equal mass then have one solar mass each.
  std::optional<double> virial_radius{};

  /// The number of binaries.
  Index binary_count() const { return std::llround(binaries * static_cast<double>(objects)); }

  /// Lists the parameters for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    // These are always checked, but are recorded only where they have an effect.
    const auto recorded_if = [](bool has_effect, Parameter parameter) {
      return has_effect ? parameter : parameter.unrecorded();
    };
    return {Parameter("stars", objects, "the number of objects, with a binary counted as one")
                .between(2, max_objects)
                .scanned(),
            Parameter("imf", imf, "the initial mass function").one_of(imf_names),
            recorded_if(imf != Imf::equal,
                        Parameter("min_mass", min_mass, "the lower end of the mass function")
                            .unit("solar masses")
                            .between(0.001, 1e4)),
            recorded_if(imf != Imf::equal,
                        Parameter("max_mass", max_mass, "the upper end of the mass function")
                            .unit("solar masses")
                            .between(0.001, 1e4)),
            Parameter("binaries", binaries, "the fraction of the objects that are binaries")
                .between(0, 1)
                .scanned(),
            recorded_if(binary_count() > 0,
                        Parameter("softest", softest, "the smallest binding energy of a binary")
                            .unit("kT")
                            .between(1e-3, 1e6)),
            recorded_if(binary_count() > 0,
                        Parameter("hardest", hardest, "the largest binding energy of a binary")
                            .unit("kT")
                            .between(1e-3, 1e6)),
            Parameter("star_radius", star_radius,
                      "the radius of a star of the mean mass (the Sun's is 2.3e-8 parsecs)")
                .unit("virial radii")
                .between(0, 0.1)
                .scanned(),
            Parameter("virial_radius", virial_radius,
                      "the virial radius, which gives the run physical units")
                .unit("parsecs")
                .between(1e-6, 1e6)
                .scanned()};
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    check_parameters(*this);
    require(max_mass >= min_mass, "max-mass is ", max_mass, "; it must be at least min-mass, ",
            min_mass);
    require(hardest >= softest, "hardest is ", hardest, "; it must be at least softest, ", softest);
  }
};

namespace detail::cluster {

/// Draws stellar masses from a power law in three pieces, by inverting its distribution function.
/// The slopes are from Salpeter, "The luminosity function and stellar evolution", and Kroupa, "On
/// the variation of the initial mass function".
struct MassFunction {
  Array<double, 4> edges;         ///< the masses that bound the pieces, in solar masses
  Array<double, 3> powers;        ///< in each piece, dN/d ln m goes as m to this power
  Array<double, 4> cumulative{};  ///< the number of stars below each edge, up to a factor

  explicit MassFunction(const Population& population)
      : edges{population.min_mass, std::clamp(0.08, population.min_mass, population.max_mass),
              std::clamp(0.5, population.min_mass, population.max_mass), population.max_mass},
        powers{population.imf == Imf::kroupa ? Array<double, 3>{0.7, -0.3, -1.3}
                                             : Array<double, 3>{-1.35, -1.35, -1.35}} {
    if (population.imf == Imf::equal) edges = {1, 1, 1, 1};
    double height = 1;  // dN/d ln m at the piece's lower edge
    for (int k = 0; k < 3; ++k) {
      const double rise = std::pow(edges[k + 1] / edges[k], powers[k]);
      cumulative[k + 1] = cumulative[k] + height * (rise - 1) / powers[k];
      height *= rise;
    }
  }

  /// The mass below which lies the fraction `uniform` of the stars.
  KOKKOS_FUNCTION double operator()(double uniform) const {
    if (cumulative[3] == 0) return edges[0];
    const double count = uniform * cumulative[3];
    const int k = int{count >= cumulative[1]} + int{count >= cumulative[2]};
    const double share = (count - cumulative[k]) / (cumulative[k + 1] - cumulative[k]);
    return edges[k] *
           ::pow(1 + share * (::pow(edges[k + 1] / edges[k], powers[k]) - 1), 1 / powers[k]);
  }
};

/// Kernel: draws object i and packs it for the sort by radius. Its first star has the id i. The
/// first `binaries` objects get a companion with the id `objects + i`. Masses are still in solar
/// masses.
template <class Generator>
struct DrawObjects {
  ProfileSampler sampler;
  MassFunction masses;
  Dice<Generator> dice;
  Index objects;
  Index binaries;
  StarSystem* binary_slots;
  SortBuffers out;

  KOKKOS_FUNCTION void operator()(Index i) const {
    auto draws = dice.of(i, for_start);
    const auto [r, speed] = sampler(draws).values;
    const RandomBlock bits = draws.block();
    StarSystem system{{masses(uniform_from_bits(bits[0], bits[1])), 0, i}};
    if (i < binaries) {
      system.second = {
          masses.edges[0] + uniform_from_bits(bits[3]) * (system.first.mass - masses.edges[0]), 0,
          objects + i};
      binary_slots[i] = system;
    }
    const double cosine = 2 * uniform_from_bits(bits[2]) - 1;
    out.put(i, radius_key(r, 1),
            {r, system.mass(), 0, speed * cosine, speed * math::sqrt(1 - cosine * cosine), 0,
             static_cast<int>(i), i < binaries ? static_cast<int>(i) + 1 : 0});
  }
};

/// Kernel: scales object i to Hénon's units in virial equilibrium. Then it gives the stars their
/// radii and a binary its orbit, which are specified in those units.
template <class Generator>
struct ScaleObjects {
  static constexpr double mass_radius_power = 0.8;

  Objects objects;
  Population population;
  Dice<Generator> dice;
  double star_count;
  double mass_factor;
  double length_factor;
  double speed_factor;

  KOKKOS_FUNCTION void scale(Star& star) const {
    star.mass *= mass_factor;
    star.radius = population.star_radius > 0
                      ? population.star_radius * ::pow(star.mass * star_count, mass_radius_power)
                      : 0;
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    objects(i, radius) *= length_factor;
    objects(i, v_r) *= speed_factor;
    objects(i, v_t) *= speed_factor;
    StarSystem system = objects.system(i);
    scale(system.first);
    if (system.is_binary()) {
      scale(system.second);
      const RandomBlock bits = dice.of(system.first.id, for_binary_orbit).block();
      // The kinetic energy is 1/4 = 3/2 N kT, so kT = 1/(6N).
      const double binding =
          population.softest *
          ::pow(population.hardest / population.softest, uniform_from_bits(bits[0])) /
          (6 * static_cast<double>(population.objects));
      system.semi_major_axis = system.first.mass * system.second.mass / (2 * binding);
      system.eccentricity = math::sqrt(uniform_from_bits(bits[1]));
      keep_stars_apart(system);
    }
    objects.set_system(i, system, objects(i, link) - 1);
  }
};

}  // namespace detail::cluster
}  // namespace ergodyn

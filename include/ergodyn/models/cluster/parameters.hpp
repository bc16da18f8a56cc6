// The parameters of a star cluster's evolution: which processes are on, the time step, the tide,
// and when to stop. The stars themselves are given separately, as a ClusterStart (start.hpp).
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>
#include <ergodyn/run/parameter.hpp>

#include <optional>

namespace ergodyn {

/// When a cluster stops advancing: at whichever of these comes first. It also stops if it
/// dissolves.
struct ClusterEnd {
  /// Stop at core collapse, or at once if the core is too small to show one.
  bool collapse = false;
  /// Stop after the first step that reaches this time, in initial half-mass relaxation times.
  std::optional<double> time{};
  /// Stop after the first step that reaches this time in Myr. It needs physical units.
  std::optional<double> time_myr{};
};

/// Which objects a tide removes.
enum class TidalEscape {
  apocentre,  ///< those whose orbit crosses the tidal radius
  /// Also those with enough energy to leave past the Lagrange points of a circular orbit, less an
  /// allowance for the time that they take to find the way. This is the criterion of Giersz, Heggie
  /// and Hurley, "Monte Carlo simulations of star clusters. IV", who fitted it to N-body models.
  energy,
};

/// The parameters of a Cluster. Lengths and `dt` are in the units of the start, with G = 1.
/// `declare` gives the valid ranges.
struct ClusterParameters {
  /// The name of each TidalEscape, in the order of the enumeration.
  static constexpr std::array<const char*, 2> escape_names{"apocentre", "energy"};

  std::uint64_t seed = 1;  ///< of all random numbers, including those of a start that is drawn
  bool relaxation = true;  ///< whether weak two-body encounters deflect the stars
  bool encounters = true;  ///< whether binaries have strong encounters, and stars collide
  bool formation = true;   ///< whether three single stars can form a binary
  /// γ in the Coulomb logarithm ln γN. By default 0.1 for equal masses, and otherwise 0.01.
  std::optional<double> gamma{};
  /// Sets the time step: the angle in radians by which a typical pair is deflected in one step,
  /// where relaxation is fastest.
  double deflection = 1;
  std::optional<double> dt{};  ///< a fixed time step, in place of the one from `deflection`
  int neighbours = 20;         ///< the objects on each side in a local average
  /// The initial tidal radius, above 0, or infinity for no tide. It shrinks as the cube root of the
  /// cluster's mass. By default it is that of the start, if the start has one.
  std::optional<double> tidal_radius{};
  EncounterAccuracy accuracy{1e-7, 1e-3};  ///< of the integration of strong encounters
  /// The integration steps that an encounter may take in one step of the cluster; a longer one goes
  /// on in the next. By default 4000 on a CPU. On a GPU the default is 320 plus one for each 4000
  /// objects, up to 4000.
  std::optional<Index> encounter_steps{};
  bool log_events = false;  ///< whether to keep events for `Cluster::take_events`
  ClusterEnd until{};       ///< when to stop
  /// The radius in kiloparsecs of a circular orbit in the Galaxy, which sets the tidal radius (see
  /// `galactic_tidal_radius`). It needs physical units, and excludes `tidal_radius`.
  std::optional<double> galactic_radius{};
  std::optional<TidalEscape>
      escape{};  ///< by default `energy` with `galactic_radius`, else `apocentre`

  /// Lists the parameters for the checks, the summary and the driver's flags. `tidal_radius` and
  /// `until` are handled separately, because they may be "none".
  std::vector<Parameter> declare() {
    return {
        Parameter("seed", seed, "the seed of the random numbers"),
        Parameter("relaxation", relaxation, "two-body relaxation by weak encounters"),
        Parameter("encounters", encounters,
                  "strong encounters of binaries, and stellar collisions"),
        Parameter("formation", formation, "the formation of binaries from three single stars"),
        Parameter("gamma", gamma,
                  "the factor in the Coulomb logarithm ln(gamma N), by default 0.1 for equal "
                  "masses and 0.01 for others")
            .between(1e-6, 10),
        Parameter("deflection", deflection,
                  "sets the time step: a typical pair's deflection in one step, where relaxation "
                  "is fastest")
            .unit("radians")
            .between(1e-3, 2)
            .scanned(),
        Parameter("galactic_radius", galactic_radius,
                  "the radius of a circular orbit in the Galaxy, which sets the tide")
            .unit("kiloparsecs")
            .between(1e-3, 1e4)
            .scanned(),
        Parameter("escape", escape,
                  "what makes a star escape from a tide, by default its energy with "
                  "--galactic-radius, and otherwise its apocentre")
            .one_of(escape_names),
        // The Cluster records dt itself, without its last bits.
        Parameter("dt", dt, "a fixed time step").above(0).without_flag().unrecorded(),
        Parameter("neighbours", neighbours, "the objects on each side in a local average")
            .between(3, 1000),
        Parameter("encounter_steps", encounter_steps,
                  "the integration steps that an encounter may take in one step of the cluster, by "
                  "default 4000, or fewer on a GPU")
            .between(1, 0x1p40),
        Parameter("encounter_tolerance", accuracy.tolerance, "the error of an encounter's step")
            .without_flag(),
        Parameter("encounter_perturbation", accuracy.perturbation, "the tide that is ignored")
            .without_flag(),
        Parameter("encounter_most_steps", accuracy.max_steps, "the limit of an encounter's steps")
            .without_flag()};
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    accuracy.validate();
    check_parameters(*this);
    require(tidal_radius.value_or(1) > 0, "tidal-radius is ", tidal_radius.value_or(0),
            "; it must be above 0");
    require_within("until", until.time.value_or(0), 0, 1e100);
    require_within("until", until.time_myr.value_or(0), 0, 1e100);
    require(!galactic_radius || !tidal_radius, "give galactic-radius or tidal-radius, not both");
  }
};

}  // namespace ergodyn

// The parameters of molecular dynamics: cutoff, time step, ensemble and sampling of g(r). Lengths,
// energies and times are in the units of the potential and the masses, with Boltzmann's constant
// equal to 1.
#pragma once

#include <ergodyn/engines/pair_forces/potential.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// A parameter that is used like a double, but whose default is in NaturalUnits. The model converts
/// a default to the units of its potential, and takes an assigned value as it is.
class ScaledDefault {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  /// An assigned value, which is never scaled.
  KOKKOS_FUNCTION ScaledDefault(double value) : value_(value) {}
  /// The assigned value, or the default before scaling.
  KOKKOS_FUNCTION operator double() const { return value_; }
  // NOLINTEND(google-explicit-constructor)

  /// A default of `value` natural units.
  static ScaledDefault in_natural_units(double value) { return {value, false}; }

  /// Multiplies the number, which then counts as assigned.
  ScaledDefault& operator*=(double factor) { return *this = value_ * factor; }
  /// Divides the number, which then counts as assigned.
  ScaledDefault& operator/=(double divisor) { return *this = value_ / divisor; }

  /// Whether a value has been assigned.
  bool is_set() const { return is_set_; }

  /// Returns an assigned value unchanged. Returns a default times `unit`, but at least `minimum`.
  double in(double unit, double minimum = 0) const {
    return is_set_ ? value_ : std::max(value_ * unit, minimum);
  }

 private:
  ScaledDefault(double value, bool is_set) : value_(value), is_set_(is_set) {}

  double value_;
  bool is_set_ = true;
};

/// Lets a ScaledDefault be a declared Parameter. Like an empty optional, it has no text until a
/// value is assigned.
template <>
struct ParameterText<ScaledDefault> {
  /// A real number.
  static constexpr ParameterKind kind = ParameterKind::real;

  /// Returns an assigned value as text, and a default as an empty text.
  static std::string format(const ScaledDefault& value) {
    return value.is_set() ? ParameterText<double>::format(value) : std::string();
  }

  /// Returns the number that `text` spells, or throws an InputError that starts with `name`.
  static ScaledDefault parse(std::string_view name, std::string_view text) {
    return ParameterText<double>::parse(name, text);
  }
};

/// How the potential is brought to an end at the cutoff. It is 0 beyond the cutoff in every case.
enum class Truncation {
  plain,          ///< V is unchanged, so the energy jumps when a pair crosses the cutoff
  shifted,        ///< a constant is subtracted, so that V is 0 at the cutoff
  force_shifted,  ///< a + b r is subtracted, so that V and V′ are 0 at the cutoff
  smooth,         ///< a + b r² is subtracted, so that V and V′ are 0 at the cutoff
};

/// The ensemble, and the equations of motion that sample it.
enum class Dynamics {
  nve,       ///< Newton's equations, at constant energy
  langevin,  ///< friction and noise, at constant temperature
  nvt,       ///< a Nosé–Hoover chain, at constant temperature
  npt,       ///< a Nosé–Hoover chain and an isotropic barostat, at constant pressure
};

/// The name of each Truncation in flags and summaries, in the order of the enum.
inline constexpr std::array<const char*, 4> truncation_names{"plain", "shifted", "force-shifted",
                                                             "smooth"};
/// The name of each Dynamics in flags and summaries, in the order of the enum.
inline constexpr std::array<const char*, 4> dynamics_names{"nve", "langevin", "nvt", "npt"};

/// The thermostat and the barostat. Fields that the ensemble does not use are ignored.
struct Surroundings {
  Dynamics dynamics = Dynamics::nve;  ///< the ensemble
  double temperature = 1;             ///< target; above 0, or with langevin 0 or more
  double pressure = 0;                ///< target of npt; may be negative
  /// The thermostat's relaxation time: LAMMPS's Tdamp, or `damp` for Langevin dynamics. Above 0,
  /// and for nvt and npt at least 4 dt. The default is 0.5 τ, or 100 steps if that is longer.
  ScaledDefault thermostat_time = ScaledDefault::in_natural_units(0.5);
  /// The barostat's relaxation time, LAMMPS's Pdamp; at least 4 dt. The default is 5 τ, or 1000
  /// steps if that is longer.
  ScaledDefault barostat_time = ScaledDefault::in_natural_units(5);
};

/// The histogram and the sampling of the radial distribution function g(r).
struct RadialSampling {
  int bins = 200;                  ///< of equal width; from 1 to 65536
  std::optional<double> radius{};  ///< the largest r; if empty, the longest cutoff
  Index every = 0;                 ///< steps between samples; 0 uses only the present state
  Index from = 0;                  ///< the first step that may be sampled
};

/// Settings for benchmarks. They change the speed and the order of the sums, and so the last bits,
/// but not the physics.
struct PairTuning {
  bool sort = true;  ///< whether the atoms are stored in the order of their cells
  int tile = 0;      ///< atoms in a tile, up to 16384; 0 chooses automatically
};

/// The parameters of PairForces and Md. σ and τ are the system's NaturalUnits.
/// @tparam SchemeTag the tag of the model's Integrator policy; Scheme chooses one at run time
template <class SchemeTag = Scheme>
struct PairParameters {
  /// The range of the potential, for pairs of types that have no cutoff of their own. The default
  /// is 2.5 σ.
  ScaledDefault cutoff = ScaledDefault::in_natural_units(2.5);
  Truncation truncation = Truncation::plain;  ///< how the potential ends
  /// Whether to add the energy and pressure of a uniform fluid beyond the cutoff. Needs
  /// Truncation::plain.
  bool tail = false;
  /// The margin of the neighbour search beyond the cutoff; 0 or more. If empty, it is 0.18 of the
  /// longest cutoff, or 0.06 under Neighbours<CellSearch>.
  std::optional<double> skin{};
  /// The time step; above 0. The default is 0.005 τ.
  ScaledDefault dt = ScaledDefault::in_natural_units(0.005);
  Surroundings surroundings{};  ///< the thermostat and the barostat
  std::uint64_t seed = 1;       ///< of velocities, a crystal's types and Langevin noise
  RadialSampling radial{};      ///< the sampling of g(r)
  /// The splitting scheme. With Integrator<Scheme> it may be any, and is Leapfrog by default.
  SchemeTag integrator = std::conditional_t<std::same_as<SchemeTag, Scheme>, Leapfrog, SchemeTag>{};
  PairTuning tuning{};  ///< settings for benchmarks

  /// Lists the parameters for the checks, the summary and a driver's flags. For a model whose
  /// integrator is fixed at compile time, call it on `with_scheme()`.
  std::vector<Parameter> declare() requires std::same_as<SchemeTag, Scheme> {
    const bool has_thermostat = surroundings.dynamics != Dynamics::nve;
    const bool has_barostat = surroundings.dynamics == Dynamics::npt;
    // A driver's --temperature also sets the initial velocities, so the driver declares that flag.
    Parameter temperature("temperature", surroundings.temperature, "the thermostat's target");
    surroundings.dynamics == Dynamics::langevin ? temperature.between(0, 1e100)
                                                : temperature.above(0);
    // The settings of g(r) constrain a resumed run only if the run accumulates samples.
    const auto of_samples = [&](Parameter parameter) {
      return radial.every > 0 ? parameter : parameter.unrecorded();
    };
    return {
        Parameter("ensemble", surroundings.dynamics,
                  "constant energy, temperature by Langevin's equation or a Nose-Hoover chain, or "
                  "temperature and pressure")
            .one_of(dynamics_names),
        temperature.used_if(has_thermostat).without_flag(),
        Parameter("pressure", surroundings.pressure, "the barostat's target, for npt")
            .between(-1e100, 1e100)
            .used_if(has_barostat)
            .scanned(),
        Parameter("thermostat_time", surroundings.thermostat_time,
                  "the thermostat's relaxation time (LAMMPS's Tdamp), by default 0.5 tau and at "
                  "least 100 steps")
            .above(0)
            .used_if(has_thermostat),
        Parameter("barostat_time", surroundings.barostat_time,
                  "the barostat's relaxation time (LAMMPS's Pdamp), by default 5 tau and at least "
                  "1000 steps")
            .above(0)
            .used_if(has_barostat),
        Parameter("cutoff", cutoff,
                  "the range of the potential, by default 2.5 times the largest sigma")
            .between(1e-15, 1e15)
            .unrecorded(),  // the force field records each pair's
        Parameter("truncation", truncation, "how the potential is brought to 0 at the cutoff")
            .one_of(truncation_names),
        Parameter("tail", tail,
                  "add the energy and pressure of a uniform fluid beyond a plain cutoff"),
        Parameter("dt", dt,
                  "the time step, by default 0.005 tau, where tau = sigma sqrt(mass / epsilon)")
            .above(0)
            .scanned(),
        Parameter("integrator", integrator,
                  "leapfrog (velocity Verlet), symplectic1, symplectic4, pefrl, symplectic6, "
                  "blanes-moan4 or blanes-moan6"),
        Parameter("seed", seed, "the seed of the velocities, the types and the noise"),
        Parameter("skin", skin,
                  "the neighbour search's margin beyond the cutoff, by default 0.18 of the cutoff "
                  "for lists and 0.06 for cells")
            .between(0, 1e15),
        of_samples(Parameter("rdf_every", radial.every,
                             "the steps between samples of g(r) after the warm-up, or 0 for g(r) "
                             "of the last state")
                       .at_least(0)),
        of_samples(
            Parameter("rdf_bins", radial.bins, "the number of bins of g(r)").between(1, 1 << 16)),
        of_samples(
            Parameter("rdf_radius", radial.radius, "the largest r of g(r), by default the cutoff")
                .between(1e-15, 1e15)),
        of_samples(Parameter("rdf_from", radial.from, "the first step at which g(r) is sampled")
                       .without_flag()),
        Parameter("tuning.tile", tuning.tile, "the atoms in a tile")
            .between(0, 1 << 14)
            .unrecorded()
            .without_flag()};
  }

  /// Returns a copy whose integrator is a run-time Scheme.
  PairParameters<Scheme> with_scheme() const {
    return {cutoff, truncation, tail, skin, dt, surroundings, seed, radial, integrator, tuning};
  }

  /// Returns a copy in which each length and time that was left at its default is converted with
  /// `units`.
  PairParameters with_defaults(const NaturalUnits& units) const {
    PairParameters resolved = *this;
    Surroundings& bath = resolved.surroundings;
    resolved.cutoff = cutoff.in(units.length);
    resolved.dt = dt.in(units.time);
    bath.thermostat_time = bath.thermostat_time.in(units.time, 100 * resolved.dt);
    bath.barostat_time = bath.barostat_time.in(units.time, 1000 * resolved.dt);
    return resolved;
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    check_parameters(with_scheme());
    require(!tail || truncation == Truncation::plain, "tail corrections need the plain truncation");
    const Dynamics dynamics = surroundings.dynamics;
    const auto require_four_steps = [&](const char* name, double time) {
      require(time >= 4 * dt, name, " is ", time, "; it must be at least four time steps, ",
              4 * dt);
    };
    if (dynamics == Dynamics::nvt || dynamics == Dynamics::npt)
      require_four_steps("thermostat-time", surroundings.thermostat_time);
    if (dynamics == Dynamics::npt) require_four_steps("barostat-time", surroundings.barostat_time);
  }
};

}  // namespace ergodyn

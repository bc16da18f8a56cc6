// The parameters of molecular dynamics: cutoff, time step, ensemble and sampling of g(r). All are
// in the model's Units.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/vector.hpp>
#include <ergodyn/engines/pair_forces/barostat.hpp>
#include <ergodyn/engines/pair_forces/potential.hpp>
#include <ergodyn/engines/pair_forces/scaled_default.hpp>
#include <ergodyn/engines/pair_forces/units.hpp>
#include <ergodyn/run/schedule.hpp>

namespace ergodyn {

/// The ensemble, and the equations of motion that sample it.
enum class Dynamics {
  nve,       ///< Newton's equations, at constant energy
  langevin,  ///< friction and noise, at constant temperature
  nvt,       ///< a Nosé–Hoover chain, at constant temperature
  npt,       ///< a Nosé–Hoover chain and a barostat, at constant pressure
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

/// A descent to the nearest minimum of the potential energy, at a fixed box.
struct Minimization {
  /// The largest force that may be left on any atom; above 0. The default is 10⁻⁶ ε/σ, or 10⁻³ ε/σ
  /// under Precision<Mixed>.
  std::optional<double> tolerance{};
  Index max_steps = 100000;  ///< after which it stops; 0 or more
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
  /// Whether a small system stays on the chip of a GPU. It does not if `sort` or `tile` is changed.
  bool resident = true;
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
  /// longest cutoff, but 0.11 with a DensityPotential, at least 0.7 σ with bonds, and 0.06 under
  /// Neighbours<CellSearch>.
  std::optional<double> skin{};
  /// The time step; above 0. The default is 0.005 τ.
  ScaledDefault dt = ScaledDefault::in_natural_units(0.005);
  Surroundings surroundings{};  ///< the thermostat and the barostat
  std::uint64_t seed = 1;       ///< of velocities, a crystal's types and Langevin noise
  RadialSampling radial{};      ///< the sampling of g(r)
  /// The splitting scheme. With Integrator<Scheme> it may be any, and is Leapfrog by default.
  SchemeTag integrator = std::conditional_t<std::same_as<SchemeTag, Scheme>, Leapfrog, SchemeTag>{};
  PairTuning tuning{};      ///< settings for benchmarks
  Units units = Units::lj;  ///< of the parameters, the terms, the atoms and the results
  /// The factors, from 0 to 1, on the pair forces between atoms that are one, two and three bonds
  /// apart: LAMMPS's `special_bonds lj`. The default is 0, 0, 0, or 0, 1, 1 for Fene bonds.
  std::optional<Vector3> special_bonds{};
  Barostat barostat{};              ///< the axes and targets of Dynamics::npt
  Schedule temperature_schedule{};  ///< unless empty, replaces Surroundings::temperature
  Schedule pressure_schedule{};     ///< unless empty, replaces Surroundings::pressure
  bool minimize = false;            ///< whether the start is relaxed before the first step
  Minimization minimization{};      ///< when that relaxation ends
  Communicator ranks{};             ///< each of which gets the atoms in one part of the box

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
    const auto pressure_along = [&](const char* name, std::size_t axis, const char* help) {
      return Parameter(name, barostat.pressures[axis], help)
          .between(-1e100, 1e100)
          .used_if(has_barostat);
    };
    Parameter in_units("units", units,
                       "LAMMPS's system of units, for the flags, files and results");
    Parameter minimizes("minimize", minimize,
                        "relax the start to the nearest minimum of the energy, by FIRE");
    return {
        (units == Units::lj ? in_units.unrecorded() : in_units).one_of(unit_names),
        Parameter("ensemble", surroundings.dynamics,
                  "constant energy, temperature by Langevin's equation or a Nose-Hoover chain, or "
                  "temperature and pressure")
            .one_of(dynamics_names),
        temperature.used_if(has_thermostat && temperature_schedule.empty()).without_flag(),
        Parameter("temperature_schedule", temperature_schedule,
                  "the thermostat's target as STEP:VALUE,STEP:VALUE,..., linear in between"),
        Parameter("pressure", surroundings.pressure, "the barostat's target, for npt")
            .between(-1e100, 1e100)
            .used_if(has_barostat)
            .scanned(),
        Parameter("pressure_schedule", pressure_schedule,
                  "the barostat's target as STEP:VALUE,STEP:VALUE,..., linear in between"),
        pressure_along("pressure_x", 0, "the barostat's target along x alone"),
        pressure_along("pressure_y", 1, "the barostat's target along y alone"),
        pressure_along("pressure_z", 2, "the barostat's target along z alone"),
        Parameter("barostat_axes", barostat.axes,
                  "the axes that the barostat stretches, in groups that stretch alike, such as "
                  "x,y,z or xy,z or z; by default all periodic axes together")
            .used_if(has_barostat),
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
        Parameter("special_bonds", special_bonds,
                  "the factors on the pair forces between atoms one, two and three bonds apart, by "
                  "default 0,0,0, or 0,1,1 for FENE bonds"),
        minimize ? minimizes : minimizes.unrecorded(),
        Parameter(
            "minimize_tolerance", minimization.tolerance,
            "the largest force that the relaxation may leave, by default 1e-6 epsilon / sigma, "
            "or 1e-3 in mixed precision")
            .above(0)
            .used_if(minimize),
        Parameter("minimize_steps", minimization.max_steps, "the most steps of the relaxation")
            .at_least(0)
            .used_if(minimize),
        Parameter("dt", dt,
                  "the time step, by default 0.005 tau, where tau = sigma sqrt(mass / epsilon)")
            .above(0)
            .scanned(),
        Parameter("integrator", integrator,
                  "leapfrog (velocity Verlet), symplectic1, symplectic4, pefrl, symplectic6, "
                  "blanes-moan4 or blanes-moan6"),
        Parameter("seed", seed, "the seed of the velocities, the types and the noise"),
        Parameter("skin", skin,
                  "the neighbour search's margin beyond the cutoff, by default 0.06 to 0.18 of the "
                  "cutoff, or more with bonds")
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
    return {cutoff,
            truncation,
            tail,
            skin,
            dt,
            surroundings,
            seed,
            radial,
            integrator,
            tuning,
            units,
            special_bonds,
            barostat,
            temperature_schedule,
            pressure_schedule,
            minimize,
            minimization,
            ranks};
  }

  /// Returns a copy in which each length and time that was left at its default is converted with
  /// `natural`.
  PairParameters with_defaults(const NaturalUnits& natural) const {
    PairParameters resolved = *this;
    Surroundings& bath = resolved.surroundings;
    resolved.cutoff = cutoff.in(natural.length);
    resolved.dt = dt.in(natural.time);
    bath.thermostat_time = bath.thermostat_time.in(natural.time, 100 * resolved.dt);
    bath.barostat_time = bath.barostat_time.in(natural.time, 1000 * resolved.dt);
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
    require(temperature_schedule.empty() || dynamics != Dynamics::nve,
            "temperature-schedule needs a thermostat, and the ensemble is nve");
    require(pressure_schedule.empty() || dynamics == Dynamics::npt,
            "pressure-schedule needs the ensemble npt");
    for (const auto [step, value] : temperature_schedule.points())
      require(value > 0 || (value == 0 && dynamics == Dynamics::langevin),
              "temperature-schedule has the value ", value, " at step ", step,
              "; it must be above 0, or with langevin 0 or more");
    for (const double weight : special_bonds.value_or(Vector3{}).values)
      require_within("a factor of special-bonds", weight, 0, 1);
  }

  /// Whether a schedule changes the thermostat's or the barostat's target.
  bool has_schedule() const { return !temperature_schedule.empty() || !pressure_schedule.empty(); }
};

}  // namespace ergodyn

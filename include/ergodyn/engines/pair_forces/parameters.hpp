// What a model of pair forces is given.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/engines/pair_forces/scales.hpp>
#include <ergodyn/policies/integrator.hpp>

#include <cstdint>
#include <optional>

namespace ergodyn {

/// What is taken from V(r) below the cutoff.
enum class Truncation {
  plain,          ///< nothing
  shifted,        ///< a constant, so that V ends at 0
  force_shifted,  ///< a + b r, so that V′ does too
  smooth,         ///< a + b r², likewise
};

enum class Dynamics {
  nve,
  langevin,
  nvt,  ///< a Nosé–Hoover chain
  npt,  ///< that, and an isotropic barostat with a chain of its own
};

inline constexpr std::array<const char*, 4> truncation_names{"plain", "shifted", "force-shifted",
                                                             "smooth"};
inline constexpr std::array<const char*, 4> dynamics_names{"nve", "langevin", "nvt", "npt"};

/// What the atoms are coupled to.
struct Surroundings {
  Dynamics dynamics = Dynamics::nve;
  double temperature = 1;
  double pressure = 0;
  /// LAMMPS's Tdamp, or `damp`. By default 0.5 natural units of time, or 100 steps if that is
  /// longer.
  ScaledDefault thermostat_time = ScaledDefault::in_natural_units(0.5);
  /// LAMMPS's Pdamp. By default 5 natural units of time, or 1000 steps if that is longer.
  ScaledDefault barostat_time = ScaledDefault::in_natural_units(5);
};

struct RadialBins {
  int bins = 200;
  std::optional<double> radius{};  ///< without one, the longest cutoff
  Index every = 0;                 ///< steps between samples; 0 for none but of the present state
  Index from = 0;                  ///< no step before this is sampled
};

/// These change the speed and the order of the sums, and so the last bits, but not the physics.
struct PairTuning {
  bool sort = true;  ///< whether the atoms are moved into the order of their cells
  int tile = 0;      ///< atoms in a tile; 0 chooses
};

namespace detail::pair_forces {

template <class Tag>
using FirstScheme = std::conditional_t<std::same_as<Tag, Scheme>, Leapfrog, Tag>;

}  // namespace detail::pair_forces

template <class SchemeTag = Scheme>
struct PairParameters {
  ScaledDefault cutoff = ScaledDefault::in_natural_units(2.5);
  Truncation truncation = Truncation::plain;
  bool tail = false;  ///< adds the energy and pressure of an even fluid beyond the cutoff
  std::optional<double> skin{};  ///< without one, a share of the longest cutoff
  ScaledDefault dt = ScaledDefault::in_natural_units(0.005);
  Surroundings surroundings{};
  std::uint64_t seed = 1;
  RadialBins radial{};
  SchemeTag integrator = detail::pair_forces::FirstScheme<SchemeTag>{};
  PairTuning tuning{};

  /// The same, with the integrator as a value.
  PairParameters<Scheme> with_scheme() const {
    return {cutoff, truncation, tail, skin, dt, surroundings, seed, radial, integrator, tuning};
  }

  /// The same, with each length and time that was not given converted to the system's units.
  PairParameters with_defaults(const NaturalUnits& units) const {
    PairParameters all = *this;
    all.cutoff = cutoff.in(units.length);
    all.dt = dt.in(units.time);
    all.surroundings.thermostat_time = surroundings.thermostat_time.in(units.time, 100 * all.dt);
    all.surroundings.barostat_time = surroundings.barostat_time.in(units.time, 1000 * all.dt);
    return all;
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within<double>("cutoff", cutoff, 1e-15, 1e15);
    require(!tail || truncation == Truncation::plain, "tail corrections need the plain truncation");
    require_within("skin", skin.value_or(0), 0, 1e15);
    require_positive("dt", dt);
    if (surroundings.dynamics != Dynamics::nve)
      require_positive("thermostat-time", surroundings.thermostat_time);
    if (surroundings.dynamics == Dynamics::langevin) {
      require_within("temperature", surroundings.temperature, 0, 1e100);
    } else if (surroundings.dynamics != Dynamics::nve) {
      require_positive("temperature", surroundings.temperature);
      require_slow("thermostat-time", surroundings.thermostat_time);
    }
    if (surroundings.dynamics == Dynamics::npt) {
      require_within("pressure", surroundings.pressure, -1e100, 1e100);
      require_slow("barostat-time", surroundings.barostat_time);
    }
    require_within("rdf-bins", radial.bins, 1, 1 << 16);
    require_within("rdf-radius", radial.radius.value_or(1), 1e-15, 1e15);
    require(radial.every >= 0, "rdf-every is ", radial.every, "; it must not be negative");
    require_within("tuning.tile", tuning.tile, 0, 1 << 14);
  }

 private:
  void require_slow(const char* name, double time) const {
    require(std::isfinite(time) && time >= 4 * dt, name, " is ", time,
            "; it must be finite, and at least four time steps, ", 4 * dt);
  }
};

}  // namespace ergodyn

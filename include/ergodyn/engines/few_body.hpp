// The few-body engine: many independent gravitational encounters of up to four stars, one to a
// thread, with G = 1. It measures cross-sections by Monte Carlo scattering experiments, and
// resolves the strong encounters of binaries in the star-cluster model. It needs only Kokkos.
//
// This header has the batch interface, `scatter`. The headers in few_body/ set up, integrate and
// classify a single encounter. See "Scattering experiments" in docs/models/cluster.md.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/engines/few_body/approach.hpp>
#include <ergodyn/engines/few_body/outcome.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn {

/// A Monte Carlo scattering experiment: many encounters of the same two systems, with impact
/// parameters spread uniformly over a disc, and random orientations and phases.
struct ScatteringExperiment {
  StarSystem target{};           ///< a single star or a binary
  StarSystem projectile{};       ///< a single star or a binary, which comes in along x
  double speed = 1;              ///< the relative speed at infinity; above 0
  double pericentre = 1;         ///< the closest approach at the largest impact parameter; above 0
  Index count = 1000;            ///< the number of encounters, from 1 to 2³²
  std::uint64_t seed = 1;        ///< of the random impact parameters, orientations and phases
  EncounterAccuracy accuracy{};  ///< of the integration

  /// The radius of the disc of impact parameters.
  KOKKOS_FUNCTION double max_impact_parameter() const {
    return impact_parameter(pericentre, target.mass() + projectile.mass(), speed);
  }
  /// The disc's area over `count`. The cross-section of an outcome is this times the number of
  /// encounters that have that outcome.
  double area_per_encounter() const {
    return math::pi * max_impact_parameter() * max_impact_parameter() / static_cast<double>(count);
  }

  /// Throws an InputError that names a value out of range, or a binary that is degenerate.
  void validate() const {
    for (const StarSystem& system : {target, projectile}) {
      require_positive("a star's mass", system.first.mass);
      for (const double value : {system.second.mass, system.first.radius, system.second.radius})
        require_within("a star's mass or radius", value, 0, 1e100);
      require(!system.is_degenerate(), "a binary has a = ", system.semi_major_axis,
              " and e = ", system.eccentricity,
              "; e must be from 0 to below 1, and its stars must not touch");
    }
    require_positive("speed", speed);
    require_positive("pericentre", pericentre);
    require_within<Index>("count", count, 1, Index{1} << 32);
    accuracy.validate();
  }
};

namespace detail::few_body {

/// Threads in a GPU block. One warp, so that even a few encounters spread over the whole GPU.
inline constexpr int block_size = 32;

/// Kernel: advances encounter i by about `steps` steps, in a local copy.
struct AdvanceEncounters {
  Encounter* first;
  Index pitch;  ///< the bytes from one encounter to the next, which may lie in a larger struct
  EncounterAccuracy accuracy;
  Index steps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    auto& stored = *reinterpret_cast<Encounter*>(reinterpret_cast<char*>(first) + i * pitch);
    if (stored.finished != 0) return;
    Encounter local = stored;
    local.advance(accuracy, steps);
    stored = local;
  }
};

/// Kernel: draws the initial conditions of encounter i of an experiment.
struct DrawEncounters {
  ScatteringExperiment experiment;
  RandomKey key;
  Encounter* encounters;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Draws<> draws(key, i);
    const double impact = experiment.max_impact_parameter() * math::sqrt(draws.uniform());
    encounters[i] =
        approach(experiment.target, experiment.projectile, {experiment.speed, 0, 0}, impact, draws);
  }
};

/// Kernel: finds the outcome and the products of encounter i.
struct ClassifyEncounters {
  const Encounter* encounters;
  EncounterAccuracy accuracy;
  Scattering* results;
  KOKKOS_FUNCTION void operator()(Index i) const {
    results[i] = scattering_of(encounters[i], accuracy);
  }
};

}  // namespace detail::few_body

/// Integrates every encounter of a View to its end, in place, and returns the results on the host
/// in the same order. Waits for the device. Throws an InputError if `accuracy` is out of range.
template <ExecutionSpace Space>
std::vector<Scattering> scatter(const Space& space, const Buffer<Encounter, Space>& encounters,
                                const EncounterAccuracy& accuracy = {}) {
  using namespace detail::few_body;
  // Enough for an encounter to finish the leg that passes max_steps, and to give up by itself.
  constexpr Index spare_steps = 128;
  accuracy.validate();
  const Index count = detail::length(encounters);
  const auto results = detail::allocate<Scattering>(space, "ergodyn::few_body::results", count);
  detail::for_each_irregular<block_size>(
      space, "ergodyn::few_body::advance", count,
      AdvanceEncounters{encounters.data(), sizeof(Encounter), accuracy,
                        accuracy.max_steps + spare_steps});
  detail::for_each_irregular<block_size>(
      space, "ergodyn::few_body::classify", count,
      ClassifyEncounters{encounters.data(), accuracy, results.data()});
  return detail::fetch(space, results.data(), count);
}

/// Runs a scattering experiment, and returns the result of each encounter on the host. Waits for
/// the device. Throws an InputError if the experiment is invalid or would not fit in memory.
template <ExecutionSpace Space>
std::vector<Scattering> scatter(const Space& space, const ScatteringExperiment& experiment) {
  experiment.validate();
  require_memory(
      space, concat(experiment.count, " encounters"),
      static_cast<double>(experiment.count) * (sizeof(Encounter) + 2 * sizeof(Scattering)));
  const auto encounters =
      detail::allocate<Encounter>(space, "ergodyn::few_body::encounters", experiment.count);
  detail::for_each_irregular<detail::few_body::block_size>(
      space, "ergodyn::few_body::launch", experiment.count,
      detail::few_body::DrawEncounters{experiment, random_key(experiment.seed), encounters.data()});
  return scatter(space, encounters, experiment.accuracy);
}

}  // namespace ergodyn

// Encounters of three or four stars, many at once. Needs Kokkos alone.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/engines/few_body/approach.hpp>
#include <ergodyn/engines/few_body/outcome.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn {

/// Many encounters of two systems, with impacts spread evenly over a disc.
struct ScatteringExperiment {
  StarSystem target{};
  StarSystem projectile{};
  double speed = 1;       ///< at infinity
  double pericentre = 1;  ///< of the widest approach
  Index count = 1000;
  std::uint64_t seed = 1;
  EncounterAccuracy accuracy{};

  KOKKOS_FUNCTION double widest_impact() const {
    return impact_for(pericentre, target.mass() + projectile.mass(), speed);
  }
  /// The cross-section that each encounter stands for.
  double area_each() const {
    return math::pi * widest_impact() * widest_impact() / static_cast<double>(count);
  }

  /// Throws an InputError that names a value out of range.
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

inline constexpr int block = 32;  // so that a few encounters spread over a whole GPU

struct Advance {
  Strided<char> bytes;
  EncounterAccuracy accuracy;
  Index steps;

  KOKKOS_FUNCTION void operator()(Index i) const {
    auto& stored = reinterpret_cast<Encounter&>(bytes[i]);
    if (stored.over != 0) return;
    Encounter local = stored;
    local.advance(accuracy, steps);
    stored = local;
  }
};

/// For encounters that lie `pitch` bytes apart.
template <class Space>
void advance_all(const Space& space, std::string_view label, Encounter* first, Index pitch,
                 Index count, const EncounterAccuracy& accuracy, Index steps) {
  for_each_irregular<block>(space, label, count,
                            Advance{{reinterpret_cast<char*>(first), pitch}, accuracy, steps});
}

struct Launch {
  ScatteringExperiment given;
  RandomKey key;
  Encounter* encounters;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Draws<> draws(key, i);
    const double impact = given.widest_impact() * math::sqrt(draws.uniform());
    encounters[i] = approach(given.target, given.projectile, {given.speed, 0, 0}, impact, draws);
  }
};

struct Classify {
  const Encounter* encounters;
  EncounterAccuracy accuracy;
  Scattering* results;
  KOKKOS_FUNCTION void operator()(Index i) const {
    results[i] = scattering_of(encounters[i], accuracy);
  }
};

}  // namespace detail::few_body

/// Takes each encounter of a View to its end, in place, and returns what they have left.
template <ExecutionSpace Space>
std::vector<Scattering> scatter(const Space& space, const Buffer<Encounter, Space>& encounters,
                                const EncounterAccuracy& accuracy = {}) {
  using namespace detail::few_body;
  accuracy.validate();
  const Index count = detail::length(encounters);
  const auto results = detail::allocate<Scattering>(space, "ergodyn::few_body::results", count);
  advance_all(space, "ergodyn::few_body::advance", encounters.data(), sizeof(Encounter), count,
              accuracy, accuracy.most_steps + 64);
  detail::for_each_irregular<block>(space, "ergodyn::few_body::classify", count,
                                    Classify{encounters.data(), accuracy, results.data()});
  return detail::fetch(space, results.data(), count);
}

/// The projectile comes in along x.
template <ExecutionSpace Space>
std::vector<Scattering> scatter(const Space& space, const ScatteringExperiment& experiment) {
  experiment.validate();
  require_memory(
      space, concat(experiment.count, " encounters"),
      static_cast<double>(experiment.count) * (sizeof(Encounter) + 2 * sizeof(Scattering)));
  const auto encounters =
      detail::allocate<Encounter>(space, "ergodyn::few_body::encounters", experiment.count);
  detail::for_each_irregular<detail::few_body::block>(
      space, "ergodyn::few_body::launch", experiment.count,
      detail::few_body::Launch{experiment, random_key(experiment.seed), encounters.data()});
  return scatter(space, encounters, experiment.accuracy);
}

}  // namespace ergodyn

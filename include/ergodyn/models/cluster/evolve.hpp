// The concept of a stellar evolution, which the user passes to `Cluster::evolve_with`. It has two
// forms. A StellarModel describes whole lives in physical units, and the cluster then also follows
// supernovae, binaries and mergers (see stellar/). A MassRadiusRule only changes masses and radii;
// this header has an example of one, and the kernel that applies it.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/models/cluster/stellar/tracks.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

/// A functor that changes the masses and radii of stars as they age.
///
/// `evolution(star, time, dt)` runs in a kernel, and updates `star` for the step of length `dt`
/// that ends at `time`. Both are in initial half-mass relaxation times. The mass must stay above 0
/// and the radius at 0 or above, or else `Cluster::advance` throws a RunError. A change of id is
/// ignored.
///
/// Two host functions are optional. `longest_step()` limits the cluster's automatic time step, in
/// the same unit. `describe()` returns Json::Members that are added to the run's parameters, and so
/// must be the same when a run is resumed.
template <class T>
concept MassRadiusRule = std::invocable<const T&, Star&, double, double>;

/// A functor that gives the state of a single star of any initial mass at any age.
///
/// `model(initial_mass, age)` returns a StellarState, and `model.lifetime(initial_mass)` the first
/// age at which that state is a remnant. Both run in a kernel, and take solar masses and Myr.
/// Merged stars may be heavier than any initial one. A star cannot gain mass from its model.
///
/// The host function `describe()` is optional, as for a MassRadiusRule. So are `min_mass()` and
/// `max_mass()`, which make the cluster refuse initial masses outside that range.
template <class T>
concept StellarModel = requires(const T& model, double value) {
  { model(value, value) } -> std::same_as<StellarState>;
  { model.lifetime(value) } -> std::convertible_to<double>;
};

/// What `Cluster::evolve_with` takes. StellarTracks stand for the StellarModel that interpolates
/// them.
template <class T>
concept StellarEvolution = MassRadiusRule<T> || StellarModel<T> || std::same_as<T, StellarTracks>;

/// A StellarEvolution in which the mass of every star decays as exp(−`rate` t).
struct SteadyMassLoss {
  double rate;  ///< per initial half-mass relaxation time

  /// The time in which a star loses 1% of its mass.
  double longest_step() const { return 0.01 / math::abs(rate); }

  /// Records the rate among the run's parameters.
  Json::Members describe() const { return {{"mass_loss", rate}}; }

  /// Takes from `star` the mass that it loses in `dt`.
  KOKKOS_FUNCTION void operator()(Star& star, double /*time*/, double dt) const {
    star.mass *= ::exp(-rate * dt);
  }
};

namespace detail::cluster {

/// Adds an evolution's parameters to the description of a cluster.
template <class Evolution>
void describe_evolution(Description& model, [[maybe_unused]] const Evolution& evolution) {
  model.parameters.emplace_back("evolution", true);
  if constexpr (requires { evolution.describe(); }) {
    for (const auto& member : evolution.describe()) model.parameters.push_back(member);
  }
}

/// Kernel: evolves the stars of object i, unless they are in an encounter. A binary widens so that
/// a M stays constant, as it does under slow mass loss, and merges if its stars come to touch.
template <class Evolution>
struct EvolveStars {
  Objects objects;
  Evolution evolution;
  double time;
  double dt;
  int* invalid_star;  ///< see Counters

  KOKKOS_FUNCTION void evolve(Star& star) const {
    Star after = star;
    evolution(after, time, dt);
    if (after.mass > 0 && after.radius >= 0 && math::is_finite(after.mass + after.radius)) {
      star = {after.mass, after.radius, star.id};
    } else {
      Kokkos::atomic_fetch_max(invalid_star, static_cast<int>(star.id) + 1);
    }
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (objects.is_encounter(i)) return;
    StarSystem system = objects.system(i);
    evolve(system.first);
    if (system.is_binary()) evolve(system.second);
    system.semi_major_axis *= objects(i, mass) / system.mass();
    objects.set_system(
        i, system.is_degenerate() ? StarSystem{merged(system.first, system.second)} : system,
        objects(i, link) - 1);
  }
};

}  // namespace detail::cluster
}  // namespace ergodyn

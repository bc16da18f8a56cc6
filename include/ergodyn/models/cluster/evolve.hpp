// A user's stellar evolution, applied to each star.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

/// `evolution(star, time, dt)` may change the mass and the radius of a star, for the step that ends
/// at that time. It runs in a kernel. It may have `longest_step()`, in the same unit, and
/// `describe()`, which a resumed run must keep.
template <class T>
concept StellarEvolution = std::invocable<const T&, Star&, double, double>;

/// Every star loses the same share of its mass in each unit of time.
struct SteadyMassLoss {
  double rate;

  double longest_step() const { return 0.01 / math::abs(rate); }

  Json::Members describe() const { return {{"mass_loss", rate}}; }
  KOKKOS_FUNCTION void operator()(Star& star, double /*time*/, double dt) const {
    star.mass *= ::exp(-rate * dt);
  }
};

namespace detail::cluster {

template <class Evolution>
void add_evolution(Description& model, [[maybe_unused]] const Evolution& evolution) {
  model.parameters.emplace_back("evolution", true);
  if constexpr (requires { evolution.describe(); }) {
    for (const auto& member : evolution.describe()) model.parameters.push_back(member);
  }
}

/// A binary widens as it slowly loses mass, and merges if its stars come to touch.
template <class Evolution>
struct Evolve {
  Objects objects;
  Evolution evolution;
  double time;
  double dt;
  int* spoilt;  ///< 1 more than the id of a star that cannot be

  KOKKOS_FUNCTION void apply(Star& star) const {
    Star after = star;
    evolution(after, time, dt);
    if (after.mass > 0 && after.radius >= 0 && math::is_finite(after.mass + after.radius)) {
      star = {after.mass, after.radius, star.id};
    } else {
      Kokkos::atomic_fetch_max(spoilt, static_cast<int>(star.id) + 1);
    }
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (objects.whole(i, link) < 0) return;
    StarSystem system = objects.system(i);
    apply(system.first);
    if (system.is_binary()) apply(system.second);
    system.semi_major_axis *= objects.real(i, mass) / system.mass();
    objects.set_system(
        i, system.is_degenerate() ? StarSystem{merged(system.first, system.second)} : system,
        objects.whole(i, link) - 1);
  }
};

}  // namespace detail::cluster
}  // namespace ergodyn

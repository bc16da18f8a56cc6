// The self-consistency problem that Lynden-Bell's theory and the core-halo theory share.
//
// For a trial magnetization M, each theory gives a distribution f(h) of the one-particle energy
// h = p²/2 − M cos q that has the water bag's mass and energy. A solution, or branch, is an M that
// equals the mean of cos q under that f. A "height" is h + M, the energy above the bottom of the
// well.
#pragma once

#include <ergodyn/engines/mean_field/orbits.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/models/hmf/cosine.hpp>

namespace ergodyn::detail::hmf {

/// The smallest M that the searches distinguish from 0.
inline constexpr double min_magnetization = 1e-4;

/// The constraints that a water bag puts on f(h), in the potential of a trial M.
struct TrialState {
  double area;          ///< the bag's area in phase space, which is 1/f₀ for its density f₀
  Pendulum pendulum;    ///< the orbits in the trial potential
  double height;        ///< the mean height that gives the bag's energy, if M is self-consistent
  double fermi_height;  ///< the height up to which the bag would fill the well at density f₀

  TrialState(const WaterBag& bag, double bag_area, double m)
      : area(bag_area), pendulum{m}, height(bag.energy - (1 - m) * (1 - m) / 2) {
    const double speed = area / (4 * math::pi);
    const double upper_bound = 2 * m + speed * speed;
    fermi_height =
        area == 0 ? 0
                  : root_between(0, upper_bound, 1e-15 * std::min(upper_bound, area),
                                 [&](double x) { return pendulum.at_height(x).action - area; });
  }
};

/// The area 4 Δq Δp of a water bag. Throws an InputError if the bag does not exist.
inline double bag_area_of(const WaterBag& bag) {
  const double half_width = bag.sampler(Cosine{}).half_width;
  const double dp_squared = 6 * bag.energy - 3 * (1 - bag.magnetization * bag.magnetization);
  return dp_squared < 1e-12 ? 0 : 4 * half_width * std::sqrt(dp_squared);
}

/// Finds the self-consistent M: the zeros of `excess(M)`, which is the magnetization of f minus M.
/// Calls `visit(M, falls)` for M = 0 and then for each zero in rising order, where `falls` says
/// that the excess is negative just above M. Two zeros within about 0.02 may both be missed.
template <class Excess, class Visit>
void for_each_branch(const Excess& excess, const Visit& visit) {
  constexpr int points = 64;
  double low = min_magnetization;
  bool grows = excess(low) > 0;
  visit(0.0, !grows);
  for (int i = 1; i <= points; ++i) {
    const double high = std::pow(i / double{points}, 1.5);
    if ((excess(high) > 0) != grows) {
      visit(root_between(low, high, 1e-12, excess), grows);
      grows = !grows;
    }
    low = high;
  }
}

}  // namespace ergodyn::detail::hmf

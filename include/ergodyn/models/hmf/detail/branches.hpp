// What theories of a relaxed water bag share. Each gives an f(h) for a trial M, with the bag's mass
// and energy; a state is an M that this f gives back.
#pragma once

#include <ergodyn/engines/mean_field/theory/pendulum.hpp>
#include <ergodyn/engines/mean_field/water_bag.hpp>
#include <ergodyn/models/hmf/cosine.hpp>

namespace ergodyn::detail::hmf {

/// The least M that is told from 0.
inline constexpr double faint = 1e-4;

/// A water bag's constraints, in the field of a trial M.
struct Trial {
  double area;  ///< of the bag: 1/f₀
  Pendulum pendulum;
  double height;  ///< the mean of h + M that the energy requires, if M is f's own
  double fermi;   ///< the h + M up to which the bag fills the well

  Trial(const WaterBag& bag, double bag_area, double m)
      : area(bag_area), pendulum{m}, height(bag.energy - (1 - m) * (1 - m) / 2) {
    const double speed = area / (4 * math::pi);
    const double most = 2 * m + speed * speed;
    fermi = area == 0 ? 0 : root_between(0, most, 1e-15 * std::min(most, area), [&](double x) {
      return pendulum.at_height(x).action - area;
    });
  }
};

/// 4 Δq Δp. Throws an InputError if there is no such bag.
inline double area_of(const WaterBag& bag) {
  const double half_width = bag.sampler(Cosine{}).half_width;
  const double squared = 6 * bag.energy - 3 * (1 - bag.magnetization * bag.magnetization);
  return squared < 1e-12 ? 0 : 4 * half_width * std::sqrt(squared);
}

/// Calls visit(M, whether the excess falls through zero there) for M = 0, and then for each zero of
/// `excess(M)`, f's magnetization less M. Two that are within about 0.02 may both be missed.
template <class Excess, class Visit>
void for_each_branch(const Excess& excess, const Visit& visit) {
  constexpr int points = 64;
  double low = faint;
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

#pragma once

#include <ergodyn/hmf.hpp>
#include <ergodyn/run/state_hash.hpp>

#include "spaces.hpp"

template <class Space, class Model>
ergodyn::Particles particles_of(const Space& space, const Model& model) {
  const auto q = ergodyn::to_vector(space, model.positions());
  const auto p = ergodyn::to_vector(space, model.momenta());
  return {{q.begin(), q.end()}, {p.begin(), p.end()}};
}

/// The largest difference in any angle or momentum; NaN if there is one.
inline double distance(const ergodyn::Particles& a, const ergodyn::Particles& b) {
  REQUIRE(a.size() == b.size());
  double worst = 0;
  for (std::size_t i = 0; i < a.q.size(); ++i) {
    const double gap = std::abs(std::remainder(a.q[i] - b.q[i], 2 * ergodyn::math::pi)) +
                       std::abs(a.p[i] - b.p[i]);
    if (std::isnan(gap)) return gap;
    worst = std::max(worst, gap);
  }
  return worst;
}

inline ergodyn::Particles random_particles(ergodyn::Index count, unsigned seed = 1) {
  return {uniform_numbers(count, 2, seed), uniform_numbers(count, 1, seed + 1000)};
}

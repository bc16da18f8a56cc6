// A team takes one spot through several phases, with scratch of its own that stays in a cache. The
// portable team is one thread.
#pragma once

#include <ergodyn/models/fclse/cuda/team.hpp>

namespace ergodyn::detail::fclse {

struct Alone {
  /// Calls `body(item)` for each, and returns when all have.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int items, const Body& body) const {
    for (int i = 0; i < items; ++i) body(i);
  }
};

template <class Real, class Kernel>
struct InTurn {
  Kernel kernel;
  Index spots;
  Index teams;
  double* scratch;
  Index numbers;

  KOKKOS_FUNCTION void operator()(Index team) const {
    const OwnRow<Real> own{reinterpret_cast<Real*>(scratch) + team * numbers};
    for (Index k = team * spots / teams; k < (team + 1) * spots / teams; ++k)
      kernel(Alone{}, Spot::of<Real>(k), own);
  }
};

/// The scratch that a team can have outside the instance's memory.
template <class Space>
Index numbers_on_chip(const Space& /*space*/) {
  return 0;
}

/// The teams for which that memory must hold scratch of so many numbers.
template <class Space>
Index teams_in_memory(const Space& space, Index /*numbers*/) {
  return math::min(space.concurrency(), 4096);
}

/// Calls `kernel(team, spot, own scratch)` for every spot that holds one of the points.
template <class Space, class Kernel>
void for_each_team(const Space& space, const char* label, Index points, double* scratch,
                   Index numbers, const Kernel& kernel) {
  using Real = RealOf<Space>;
  const Index spots = ceil_div(points, points_a_thread<Real>);
  const Index teams = math::min(spots, teams_in_memory(space, numbers));
  for_each_task(space, label, teams, InTurn<Real, Kernel>{kernel, spots, teams, scratch, numbers});
}

}  // namespace ergodyn::detail::fclse

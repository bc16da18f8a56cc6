// A launcher for FC-LSE kernels that work in phases, with scratch memory that stays in a cache. A
// team of threads takes one sample (see tiles.hpp) through all the phases, and each phase is a call
// of `team.each`. The determinant kernel of determinants.hpp is launched in this way.
//
// This is the portable form, in which a team is a single thread. cuda/team.hpp overloads the
// functions so that a team is a thread block.
#pragma once

#include <ergodyn/models/fclse/cuda/team.hpp>

namespace ergodyn::detail::fclse {

/// A team of one thread.
struct SerialTeam {
  /// Calls `body(item)` for 0 ≤ item < `items`, and returns when all the calls have ended.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int items, const Body& body) const {
    for (int i = 0; i < items; ++i) body(i);
  }
};

/// Gives each team a contiguous share of the samples, and its own part of the scratch.
template <class Real, class Kernel>
struct TeamLoop {
  Kernel kernel;
  Index samples;
  Index teams;
  double* scratch;
  Index scratch_size;  ///< of one team, in values of type Real

  KOKKOS_FUNCTION void operator()(Index team) const {
    const ContiguousRow<Real> own_scratch{reinterpret_cast<Real*>(scratch) + team * scratch_size};
    for (Index k = team * samples / teams; k < (team + 1) * samples / teams; ++k)
      kernel(SerialTeam{}, Sample::of<Real>(k), own_scratch);
  }
};

/// The doubles of on-chip scratch that one team can have. The portable team has none.
template <class Space>
Index shared_memory_doubles(const Space& /*space*/) {
  return 0;
}

/// The number of teams for which the caller must allocate scratch in device memory.
template <class Space>
Index teams_with_global_scratch(const Space& space, Index /*scratch_size*/) {
  const int max_teams = 4096;
  return math::min(space.concurrency(), max_teams);
}

/// Calls `kernel(team, sample, team's scratch)` for each sample among the first `points` points.
/// `scratch` must hold `scratch_size` values of type Real for each of `teams_with_global_scratch`
/// teams.
template <class Space, class Kernel>
void for_each_team(const Space& space, const char* label, Index points, double* scratch,
                   Index scratch_size, const Kernel& kernel) {
  using Real = RealOf<Space>;
  const Index samples = ceil_div(points, points_per_thread<Real>);
  const Index teams = math::min(samples, teams_with_global_scratch(space, scratch_size));
  for_each_task(space, label, teams,
                TeamLoop<Real, Kernel>{kernel, samples, teams, scratch, scratch_size});
}

}  // namespace ergodyn::detail::fclse

// Integrates many particles with a symplectic splitting scheme, from the user's kick and drift
// kernels. policies/integrator.hpp has the schemes.
#pragma once

#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn {
namespace detail {

/// Binds the time argument of a kick or a drift, so that for_each can call it.
template <class Body>
struct WithTimeStep {
  Body body;
  double time;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { body(i, time); }
};

}  // namespace detail

/// Advances `count` items by `steps` steps of size `dt`. It does not wait for the instance.
///
/// `kick(i, h)` must add h times the force to the momentum of item i, and `drift(i, h)` must move
/// it for a time h. Each kick and each drift is one kernel over all the items, so a kick may read
/// the positions of other items.
template <ExecutionSpace Space, class Kick, class Drift>
void symplectic_steps(const Space& space, std::string_view label, Index count, const Scheme& scheme,
                      double dt, Index steps, const Kick& kick, const Drift& drift) {
  const std::string kicks = concat(label, "::kick");
  const std::string drifts = concat(label, "::drift");
  const auto kick_all = [&](double h) {
    for_each(space, kicks, count, detail::WithTimeStep<Kick>{kick, h});
  };
  const auto drift_all = [&](double h) {
    for_each(space, drifts, count, detail::WithTimeStep<Drift>{drift, h});
  };
  for (Index step = 0; step < steps; ++step) symplectic_step(scheme, dt, kick_all, drift_all);
}

}  // namespace ergodyn

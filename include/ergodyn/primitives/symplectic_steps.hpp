#pragma once

#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn {
namespace detail {

template <class Body>
struct ForTime {
  Body body;
  double time;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { body(i, time); }
};

}  // namespace detail

/// Takes `count` items through `steps` steps. `kick(i, h)` adds h times the force to item i's
/// momentum, and `drift(i, h)` moves it for a time h; each is a kernel over all the items.
template <ExecutionSpace Space, class Kick, class Drift>
void symplectic_steps(const Space& space, std::string_view label, Index count, const Scheme& scheme,
                      double dt, Index steps, const Kick& kick, const Drift& drift) {
  const std::string kicks = concat(label, "::kick");
  const std::string drifts = concat(label, "::drift");
  for (Index step = 0; step < steps; ++step) {
    symplectic_step(
        scheme, dt,
        [&](double h) {
          for_each(space, kicks, count, detail::ForTime<Kick>{kick, h});
        },
        [&](double h) {
          for_each(space, drifts, count, detail::ForTime<Drift>{drift, h});
        });
  }
}

}  // namespace ergodyn

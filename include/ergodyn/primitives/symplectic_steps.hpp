// Integrates many particles with a symplectic splitting scheme, from the user's force, or from the
// user's kick and drift kernels. policies/integrator.hpp has the schemes.
#pragma once

#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/primitives/detail/hamiltonian/cuda/resident.hpp>
#include <ergodyn/primitives/detail/hamiltonian/state_views.hpp>
#include <ergodyn/primitives/detail/hamiltonian/streamed.hpp>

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

/// Advances the positions `q` and the momenta `p` by `steps` steps of size `dt` under a force. It
/// does not wait for the instance.
///
/// The force is evaluated once per stage, and once more in each call if the scheme starts and ends
/// with a kick. The bits do not depend on how a run is divided into calls. If the functors write
/// each a·b + c with `math::fma`, nor do they depend on the backend, the layout or the batch.
///
/// Throws an InputError if the shapes of `q` and `p` differ, if they are the same View, if `dt` is
/// not finite, or if `steps` is negative.
///
/// @param space the instance
/// @param label names the kernels for profilers
/// @param q a View of any layout, indexed by (item) or by (replica, item). A coordinate is a float
///   or a double; or a vector, if the elements are Arrays or a last extent is fixed, as in
///   `double*[3]`. The functors see a vector as an Array.
/// @param p a View of the same shape and coordinates
/// @param scheme a Scheme, a tag such as `Leapfrog{}`, or an Integrator policy
/// @param dt the time step; may be negative
/// @param steps the number of steps
/// @param force `force(i, positions)` or `force(i, positions, replica)` returns the force on item
///   i. It may read any item of its replica from the Positions, but must not read `q` or `p`.
/// @param workspace holds up to three copies of `q`
/// @param velocity `velocity(i, momentum)` or `velocity(i, momentum, replica)` returns dq/dt, such
///   as the momentum over the mass. By default every mass is 1.
template <ExecutionSpace Space, class Q, class P, class Force,
          class Velocity = detail::hamiltonian::UnitMass>
void symplectic_steps(const Space& space, std::string_view label, const Q& q, const P& p,
                      const Scheme& scheme, double dt, Index steps, const Force& force,
                      Workspace<Space>& workspace, const Velocity& velocity = {}) {
  namespace hamiltonian = detail::hamiltonian;
  using Coordinate = typename hamiltonian::StateView<Q>::Coordinate;
  constexpr bool views_fit =
      hamiltonian::StateView<Q>::valid && hamiltonian::StateView<P>::valid &&
      std::same_as<Coordinate, typename hamiltonian::StateView<P>::Coordinate>;
  constexpr bool functors_fit =
      hamiltonian::returns_coordinate<Force, Positions<Coordinate>, Coordinate> &&
      hamiltonian::returns_coordinate<Velocity, Coordinate, Coordinate>;
  static_assert(views_fit,
                "ergodyn: q and p are writable Views of (item) or (replica, item), both of float, "
                "of double or of the same vectors, such as double*[3]");
  static_assert(!views_fit || functors_fit,
                "ergodyn: a force takes (Index, Positions<T>), and a velocity (Index, T), where T "
                "is the type of one item's position. Each returns a T, and may take the replica "
                "as a third argument");
  static_assert(Kokkos::SpaceAccessibility<Space, typename Q::memory_space>::accessible &&
                    Kokkos::SpaceAccessibility<Space, typename P::memory_space>::accessible,
                "ergodyn: symplectic_steps needs q and p where the instance can reach them");
  if constexpr (views_fit && functors_fit) {
    const hamiltonian::StateView<Q> positions(q);
    const hamiltonian::StateView<P> momenta(p);
    require(positions.replicas == momenta.replicas && positions.items == momenta.items, label,
            ": q has ", positions.replicas, " x ", positions.items, " items, and p has ",
            momenta.replicas, " x ", momenta.items);
    require(std::isfinite(dt), label, ": dt is ", dt, "; it must be finite");
    require(steps >= 0, label, ": steps is ", steps, "; it must not be negative");
    if (steps == 0 || positions.replicas == 0 || positions.items == 0) return;
    require(positions.field.data != momenta.field.data, label, ": q and p are the same View");

    const hamiltonian::System<Coordinate, Force, Velocity> system{
        positions.field, momenta.field, positions.replicas, positions.items, force, velocity};
    for (Index left = steps; left > 0; left -= hamiltonian::max_steps) {
      const hamiltonian::Schedule<hamiltonian::RealOf<Coordinate>> schedule(
          scheme, dt, math::min(left, hamiltonian::max_steps));
#ifdef KOKKOS_ENABLE_CUDA
      if constexpr (std::same_as<Space, Kokkos::Cuda>) {
        if (hamiltonian::advance_resident(space, label, system, schedule, workspace)) continue;
      }
#endif
      hamiltonian::advance_streamed(space, label, system, schedule, workspace);
    }
  }
}

/// Advances `count` items by `steps` steps of size `dt`. It does not wait for the instance.
///
/// `kick(i, h)` must add h times the force to the momentum of item i, and `drift(i, h)` must move
/// it for a time h. Each kick and each drift is one kernel over all the items, so a kick may read
/// the positions of other items. The form that takes a force is faster; this one is for kicks and
/// drifts that are not sums, such as rotations.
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

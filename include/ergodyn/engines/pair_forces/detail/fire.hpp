// Energy minimisation by FIRE: Bitzek et al., "Structural relaxation made simple", with the
// semi-implicit Euler step that Guénolé et al. recommend in "Assessment and optimization of the
// fast inertial relaxation engine (FIRE) for energy minimization in atomistic simulations".
//
// The atoms move as in molecular dynamics, but their velocity is turned toward the force. The time
// step grows while they go downhill, and they are stopped when they go uphill.
#pragma once

#include <ergodyn/engines/pair_forces/detail/by_number.hpp>
#include <ergodyn/run/signals.hpp>

namespace ergodyn::detail::pair_forces {

/// Sets v to keep × v + push × F/m, and limits its length.
struct SteerVelocities {
  AtomArrays atoms;
  double keep;
  double push;
  double max_speed;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Vector3 v = times(keep, atoms.velocities[i]);
    if (push != 0) v = plus_times(v, push * atoms.inverse_masses[atoms.types[i]], atoms.forces[i]);
    const double speed = math::sqrt(squared(v));
    atoms.velocities.set(i, speed > max_speed ? times(max_speed / speed, v) : v);
  }
};

/// Whether any rank has received a stop signal. Collective.
inline bool is_stopped(const Communicator& ranks) {
  return std::ranges::max(ranks.all_gather(StopSignals::received())) != 0;
}

/// Descends until no force exceeds the tolerance, the steps run out or a stop signal arrives, and
/// returns the number of steps. It takes none if a force is not finite. It overwrites the
/// velocities.
template <class Space>
Index descend(Stepper<Space>& stepper) {
  // The constants of Bitzek et al.
  constexpr Index delay = 5;
  constexpr double growth = 1.1;
  constexpr double first_mixing = 0.1;
  constexpr double mixing_decay = 0.99;
  constexpr double max_growth = 10;
  // No atom moves further in one step, so that overlapping atoms part gently. It is 0.1 σ at the
  // usual cutoff.
  const double move_limit = 0.04 * stepper.setup.cutoff;
  double max_move = move_limit;

  const PairParameters<>& parameters = stepper.setup.parameters;
  double dt = parameters.dt;
  double mixing = first_mixing;
  Index downhill = 0;
  bool can_step_back = false;
  const auto steer = [&](double keep, double push) {
    for_each(stepper.space, "ergodyn::pair_forces::minimize", stepper.storage.count,
             SteerVelocities{stepper.arrays(), keep, push, max_move / dt});
  };
  steer(0, 0);
  for (Index step = 0;; ++step) {
    stepper.evaluate_forces();
    const Range wanted{total::power, total::virial - total::power};
    const Totals sums = stepper.totals(wanted, *parameters.minimization.tolerance);
    if (!std::isfinite(sums[total::squared_force])) {
      // The last move has broken a bond or crossed a wall. Take it back, and go on in shorter ones.
      if (!std::exchange(can_step_back, false) || stepper.displace(-dt)) return step;
      max_move /= 2;
      steer(0, 0);
      continue;
    }
    if (sums[total::unrelaxed] == 0 || step >= parameters.minimization.max_steps ||
        is_stopped(stepper.ranks()))
      return step;
    if (sums[total::power] > 0) {
      if (++downhill > delay) {
        dt = std::min(growth * dt, max_growth * parameters.dt);
        max_move = std::min(growth * max_move, move_limit);
        mixing *= mixing_decay;
      }
      const double* const along = &sums[total::twice_kinetic_along];
      const double ratio = std::sqrt((along[0] + along[1] + along[2]) / sums[total::squared_force]);
      steer(1 - mixing, dt + mixing * ratio);
    } else {
      if (step > 0) dt /= 2;
      mixing = first_mixing;
      downhill = 0;
      steer(0, dt);
    }
    if (stepper.displace(dt)) return step;
    can_step_back = true;
  }
}

/// Calls `descend`, and gives the atoms their velocities back.
template <class Space>
Index minimize(Stepper<Space>& stepper) {
  const Range block = stepper.first_share();
  const auto memory =
      allocate<double>(stepper.space, "ergodyn::pair_forces::minimize", 3 * block.count);
  const Rows<double> saved{memory.data(), {3, 1}};
  ByNumber(stepper, block).copy(stepper.arrays().velocities, saved, 3, true);
  stepper.rebuild_lists();
  const Index steps = descend(stepper);
  ByNumber(stepper, block).copy(stepper.arrays().velocities, saved, 3, false);
  wait_for(stepper.space);
  return steps;
}

}  // namespace ergodyn::detail::pair_forces

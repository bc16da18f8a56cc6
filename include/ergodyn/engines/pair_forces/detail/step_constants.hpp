// StepConstants turns a Pass into the arguments of the kernels that apply it. The host uses it to
// queue those kernels, and the resident kernel to take whole steps by itself.
#pragma once

#include <ergodyn/engines/pair_forces/detail/atom_update.hpp>

namespace ergodyn::detail::pair_forces {

/// The points of a Schedule, in the memory of whoever reads them.
struct SchedulePoints {
  const Schedule::Point* points;
  Index count;
};

struct StepConstants {
  BathParameters bath;  ///< with the targets that no schedule replaces, and no volume
  SchedulePoints temperatures;
  SchedulePoints pressures;
  Array<bool, 3> has_own_pressure;  ///< along each axis, which then follows no schedule
  double boltzmann;
  double pressure_unit;  ///< an energy per volume, in the units of the schedule
  double dt;
  // These are as in AtomUpdate.
  double cutoff;
  double radius;
  RandomKey noise_key;
  double velocity_decay;
  double noise_fraction;  ///< 1 − velocity_decay²

  /// The bath's targets during the step from `step` to `step + 1`.
  KOKKOS_FORCEINLINE_FUNCTION BathTargets targets(Index step) const {
    BathTargets now = bath.targets;
    step = math::max<Index>(step, 0);
    if (temperatures.count > 0)
      now.temperature =
          boltzmann * Schedule::interpolate(temperatures.points, temperatures.count, step);
    if (pressures.count == 0) return now;
    now.pressure = Schedule::interpolate(pressures.points, pressures.count, step) / pressure_unit;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!has_own_pressure[axis]) now.pressures[axis] = now.pressure;
    }
    return now;
  }

  /// The bath's constants during that step. `box` is the box when the lists were built.
  KOKKOS_FORCEINLINE_FUNCTION BathParameters bath_during(Index step, const PeriodicBox& box) const {
    BathParameters now = bath;
    now.targets = targets(step);
    now.volume = box.volume();
    return now;
  }

  KOKKOS_FORCEINLINE_FUNCTION AdvanceBath advance_bath(const Pass& pass, const PeriodicBox& box,
                                                       StepStatus* status, Index launch_id,
                                                       const double* totals) const {
    return {&status->bath,
            totals,
            bath_during(pass.step - (pass.starts_step ? 1 : 0), box),
            targets(pass.step),
            pass,
            dt / 2,
            {&status->queue, launch_id}};
  }

  KOKKOS_FORCEINLINE_FUNCTION AtomUpdate update(const Pass& pass, const PeriodicBox& box,
                                                StepStatus* status, Index launch_id,
                                                const AtomArrays& atoms) const {
    return {atoms,
            pass,
            status,
            launch_id,
            cutoff,
            radius,
            pass.moves_box ? box.centre() : Vector3{},
            noise_key,
            velocity_decay,
            pass.langevin_step >= 0 ? noise_fraction * targets(pass.langevin_step).temperature : 0,
            box.dimensions};
  }
};

}  // namespace ergodyn::detail::pair_forces

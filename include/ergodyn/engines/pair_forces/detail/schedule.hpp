// Turns a time step into a sequence of operations (kicks, drifts, thermostat updates), and packs
// consecutive operations into passes. A pass is one kernel over the atoms.
//
// A kick adds force × time / mass to a velocity, and a drift adds velocity × time to a position.
// Forces change only in a drift, so a pass takes everything up to the next drift, even across the
// end of a step; velocity Verlet thus needs one pass for each step. Kicks are never merged into
// one, so the bits do not depend on how a run is split into calls of `advance`.
#pragma once

#include <ergodyn/engines/pair_forces/parameters.hpp>

namespace ergodyn::detail::pair_forces {

/// The operations of one pass, in the order in which they are applied. A time of 0 skips its
/// operation.
struct Pass {
  bool ends_step = false;    ///< the Nosé–Hoover half step that ends a time step
  bool starts_step = false;  ///< the half step that starts the next time step
  bool computes_forces = false;
  double kick = 0;           ///< duration of the first kick
  Index langevin_step = -1;  ///< the step whose friction and noise to apply; −1 for none
  double second_kick = 0;    ///< duration
  double drift = 0;          ///< duration
  bool moves_box = false;    ///< whether a barostat stretches the box in the drift
  Index step = 0;            ///< the step, from 0, of the last operation

  /// Whether the bath must be advanced before the pass.
  KOKKOS_FORCEINLINE_FUNCTION bool needs_bath() const {
    return ends_step || starts_step || moves_box;
  }
};

/// How far a run has come. The stepper keeps one for each queued pass, so that it can go back to
/// the last pass that ran.
struct ScheduleCursor {
  Index step = 0;             ///< completed steps
  int operation = 0;          ///< the next operation within the step
  Index last_drift_step = 0;  ///< the step, from 1, that made the last drift
  bool has_forces = false;    ///< whether the forces of the present positions are stored
  int buffer = 0;             ///< which of the two position buffers is current
};

/// The operations of one time step, for a splitting scheme and an ensemble.
class StepSchedule {
 public:
  explicit StepSchedule(const PairParameters<>& parameters)
      : has_barostat_(parameters.surroundings.dynamics == Dynamics::npt) {
    const Dynamics dynamics = parameters.surroundings.dynamics;
    const bool chain = dynamics == Dynamics::nvt || dynamics == Dynamics::npt;
    if (chain) add(start_step);
    symplectic_step(
        parameters.integrator, parameters.dt, [&](double h) { add(kick, h); },
        [&](double h) { add(drift, h); });
    if (dynamics == Dynamics::langevin) add(langevin);
    if (dynamics == Dynamics::npt) add(compute_forces);  // for the virial
    if (chain) add(end_step);
  }

  int operations() const { return static_cast<int>(operations_.size()); }

  /// Returns the next pass on the way to step `end`, and moves the cursor past it.
  Pass next(ScheduleCursor& cursor, Index end) const {
    Pass pass;
    for (int last = -1; cursor.step < end;) {
      const auto [kind, time] = operations_[to_size(cursor.operation)];
      // An operation's stage is its place in the pass, and `last` is that of the one before it.
      const Kind stage = kind == kick && last >= kick ? second_kick : kind;
      if (stage == compute_forces && cursor.has_forces) {
        step_past(cursor);
        continue;
      }
      if (stage <= last) break;
      last = stage;
      pass.step = cursor.step;
      if ((kind == kick || kind == compute_forces) && !cursor.has_forces)
        pass.computes_forces = cursor.has_forces = true;
      if (stage == end_step) pass.ends_step = true;
      if (stage == start_step) pass.starts_step = true;
      if (stage == kick) pass.kick = time;
      if (stage == langevin) pass.langevin_step = cursor.step;
      if (stage == second_kick) pass.second_kick = time;
      if (stage == drift) {
        pass.drift = time;
        pass.moves_box = has_barostat_;
        cursor = {cursor.step, cursor.operation, cursor.step + 1, false, 1 - cursor.buffer};
      }
      step_past(cursor);
    }
    return pass;
  }

 private:
  /// In the order of a Pass. An operation that would break this order starts the next pass.
  enum Kind { end_step, start_step, compute_forces, kick, langevin, second_kick, drift };

  void add(Kind kind, double time = 0) { operations_.emplace_back(kind, time); }

  void step_past(ScheduleCursor& cursor) const {
    cursor.operation = (cursor.operation + 1) % operations();
    if (cursor.operation == 0) ++cursor.step;
  }

  bool has_barostat_;
  std::vector<std::pair<Kind, double>> operations_;  ///< each with its duration, if it has one
};

}  // namespace ergodyn::detail::pair_forces

// A table of all passes that a StepSchedule can give. In the resident kernel each thread looks its
// next pass up, which is quicker than waiting for one thread to work it out.
#pragma once

#include <ergodyn/engines/pair_forces/detail/schedule.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// A pass's flags and the ScheduleCursor after it, packed so that a thread reads them in one load.
struct PassSummary {
  unsigned ends_step : 1;
  unsigned needs_bath : 1;
  unsigned computes_forces : 1;
  unsigned steps : 2;  ///< that it completes
  unsigned
      drift_step : 2;  ///< the step, from 1, of its drift; 0 for none, or one outside the steps
  unsigned swaps_buffers : 1;
  unsigned has_forces : 1;  ///< afterwards
  unsigned operation : 9;   ///< the next one
};

/// A pass from a cursor at step 0.
struct TabledPass {
  Pass pass;
  PassSummary summary;

  static TabledPass of(const Pass& pass, const ScheduleCursor& after) {
    const auto bits = [](auto value) { return static_cast<unsigned>(value); };
    return {pass,
            {pass.ends_step, pass.needs_bath(), pass.computes_forces, bits(after.step) & 3U,
             bits(after.last_drift_step) & 3U, bits(after.buffer) & 1U, after.has_forces,
             bits(after.operation) & max_operation}};
  }
  static constexpr unsigned max_operation = 511;

  /// The row of the table for a cursor. The pass of the last step must not start the next.
  KOKKOS_FORCEINLINE_FUNCTION static int row_of(int operation, bool has_forces, bool is_last_step) {
    return first_scheduled + 4 * operation + (has_forces ? 2 : 0) + (is_last_step ? 1 : 0);
  }

  // Two rows are outside the steps: one only computes the forces, and the other only drifts.
  static constexpr int forces_row = 0;
  static constexpr int drift_row = 1;
  static constexpr int first_scheduled = 2;
};

/// The time of the drift row is left for the kernel to fill in.
inline std::vector<TabledPass> pass_table(const StepSchedule& schedule) {
  std::vector<TabledPass> table(to_size(TabledPass::row_of(schedule.operations(), false, false)));
  table[TabledPass::forces_row] = TabledPass::of({.computes_forces = true}, {.has_forces = true});
  table[TabledPass::drift_row] = TabledPass::of({}, {.buffer = 1});
  for (int operation = 0; operation < schedule.operations(); ++operation) {
    for (const bool has_forces : {false, true}) {
      for (const bool is_last : {false, true}) {
        ScheduleCursor cursor{.operation = operation, .has_forces = has_forces};
        const Pass pass = schedule.next(cursor, is_last ? 1 : 2);
        table[to_size(TabledPass::row_of(operation, has_forces, is_last))] =
            TabledPass::of(pass, cursor);
      }
    }
  }
  return table;
}

}  // namespace ergodyn::detail::pair_forces::resident

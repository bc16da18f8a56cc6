// A table of all passes that a StepSchedule can give. In the resident kernel each thread looks its
// next pass up, which is quicker than waiting for one thread to work it out.
#pragma once

#include <ergodyn/engines/pair_forces/detail/schedule.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// A pass from a cursor at step 0 and buffer 0, and the cursor after it.
struct TabledPass {
  Pass pass;
  ScheduleCursor after;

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
  table[TabledPass::forces_row].pass.computes_forces = true;
  table[TabledPass::forces_row].after.has_forces = true;
  table[TabledPass::drift_row].after.buffer = 1;
  for (int operation = 0; operation < schedule.operations(); ++operation) {
    for (const bool has_forces : {false, true}) {
      for (const bool is_last : {false, true}) {
        TabledPass& row = table[to_size(TabledPass::row_of(operation, has_forces, is_last))];
        row.after = ScheduleCursor{.operation = operation, .has_forces = has_forces};
        row.pass = schedule.next(row.after, is_last ? 1 : 2);
      }
    }
  }
  return table;
}

}  // namespace ergodyn::detail::pair_forces::resident

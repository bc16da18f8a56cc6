// A stand-in for a molecular dynamics model, whose snapshots a test can spoil.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/run/model.hpp>

/// Two atoms, of which one moves by 1 at each step. Only rank 0 has them.
struct DriftingAtoms {
  ergodyn::Communicator ranks{};
  ergodyn::Index unwritable_at = -1;  ///< the step whose snapshot has lost an atom
  ergodyn::Index unstable_at = -1;    ///< the first step that it cannot reach
  ergodyn::Index steps_taken = 0;

  void advance(ergodyn::Index steps) {
    if (unstable_at >= 0 && steps_taken + steps >= unstable_at)
      throw ergodyn::UnstableRun("it blew up");
    steps_taken += steps;
  }
  ergodyn::Index step() const { return steps_taken; }

  ergodyn::Atoms snapshot() const {
    ranks.all_gather(0);  // so that it is collective
    if (!ranks.is_root()) return {};
    ergodyn::Atoms atoms{.box = {{8, 8, 8}},
                         .positions = {{static_cast<double>(steps_taken), 0, 0}, {1, 2, 3}},
                         .step = steps_taken};
    if (steps_taken == unwritable_at) atoms.positions.pop_back();
    return atoms;
  }

  void serialize(ergodyn::Archive& archive) { archive.value("step", steps_taken); }
  static std::vector<ergodyn::Observable> observe() { return {{"x", {1}}}; }
  ergodyn::Description describe() const { return {.name = "drifting", .ranks = ranks}; }
};

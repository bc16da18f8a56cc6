// A step as a list of moves, and how they are packed into passes over the atoms.
//
// A pass does all that it can between two drifts, so velocity Verlet takes one a step. Each move is
// rounded by itself, and so the bits do not depend on where a run is cut into calls.
#pragma once

#include <ergodyn/engines/pair_forces/parameters.hpp>

namespace ergodyn::detail::pair_forces {

/// Its parts are done in this order.
struct Pass {
  bool closes = false;  ///< the bath's half step after a step
  bool opens = false;   ///< and that before the next
  bool evaluates = false;
  double kick = 0;
  Index noise = -1;  ///< the step that ends with Langevin's friction and noise; negative for none
  double second_kick = 0;
  double drift = 0;
};

struct Cursor {
  Index step = 0;
  std::size_t move = 0;
  Index drifting_step = 0;  ///< from 1: the one that the last drift was part of
  bool has_forces = false;  ///< at the present positions
  int side = 0;             ///< which of the two tables of positions is the present one
};

class Program {
 public:
  Program(const Scheme& scheme, double dt, Dynamics dynamics) {
    const bool chain = dynamics == Dynamics::nvt || dynamics == Dynamics::npt;
    if (chain) moves_.push_back({open});
    symplectic_step(
        scheme, dt,
        [&](double h) {
          moves_.push_back({kick, h});
        },
        [&](double h) {
          moves_.push_back({drift, h});
        });
    if (dynamics == Dynamics::langevin) moves_.push_back({noise});
    if (dynamics == Dynamics::npt) moves_.push_back({evaluate});  // for the virial
    if (chain) moves_.push_back({close});
  }

  /// The next pass on the way to step `end`. Moves the cursor past it.
  Pass next(Cursor& cursor, Index end) const {
    Pass pass;
    for (int last = -1; cursor.step < end;) {
      const auto [kind, time] = moves_[cursor.move];
      const Part part = kind == kick && last >= kick ? second_kick : kind;
      if (part == evaluate && cursor.has_forces) {
        skip(cursor);
        continue;
      }
      if (part <= last) break;
      last = part;
      if ((kind == kick || kind == evaluate) && !cursor.has_forces)
        pass.evaluates = cursor.has_forces = true;
      if (part == close) pass.closes = true;
      if (part == open) pass.opens = true;
      if (part == kick) pass.kick = time;
      if (part == noise) pass.noise = cursor.step;
      if (part == second_kick) pass.second_kick = time;
      if (part == drift) {
        pass.drift = time;
        cursor = {cursor.step, cursor.move, cursor.step + 1, false, 1 - cursor.side};
      }
      skip(cursor);
    }
    return pass;
  }

 private:
  enum Part { close, open, evaluate, kick, noise, second_kick, drift };
  struct Item {
    Part kind;
    double time = 0;
  };

  void skip(Cursor& cursor) const {
    cursor.move = (cursor.move + 1) % moves_.size();
    if (cursor.move == 0) ++cursor.step;
  }

  std::vector<Item> moves_;
};

}  // namespace ergodyn::detail::pair_forces

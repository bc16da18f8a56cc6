// Rearranges the steps of a splitting scheme into stages, each of which evaluates the force once.
//
// Where one step ends with a kick and the next starts with one, both belong to one stage and share
// its force. They are still applied one after the other, since a merged kick would round
// differently, and the bits would then depend on where a run is cut. The same holds for drifts.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/policies/integrator.hpp>

namespace ergodyn::detail::hamiltonian {

/// The durations of up to two kicks, or drifts, that follow one another.
template <class Real>
struct Times {
  int count = 0;
  Real first = 0;
  Real second = -Real{0};  ///< see `advanced` for the sign

  void append(double time) { (count++ == 0 ? first : second) = static_cast<Real>(time); }
};

/// The kicks with the force at the current positions, and the drifts after them.
template <class Real>
struct Stage {
  Times<Real> kicks;
  Times<Real> drifts;
};

/// The most steps of one Schedule, so that the resident kernel can count its stages in an int.
inline constexpr Index max_steps = Index{1} << 25;

/// The stages of one call. Each has a kick, and each but the last has a drift.
template <class Real>
struct Schedule {
  Times<Real> lead;                ///< the drift before the first kick, if there is one
  Stage<Real> first;               ///< stage 0
  Stage<Real> last;                ///< stage `count − 1`, if that is not stage 0
  std::vector<Stage<Real>> cycle;  ///< any other stage n is `cycle[n % cycle.size()]`
  Index count = 0;

  /// Plans `steps` steps, from 1 to `max_steps`.
  Schedule(const Scheme& scheme, double dt, Index steps) {
    // One step, as a leading drift and then kicks that alternate with drifts.
    double lead_drift = 0;
    std::vector<Move> moves;
    for (const Move& move : scheme.table) {
      if (move.kick != 0 && (moves.empty() || moves.back().drift != 0)) moves.push_back({0, 0});
      if (move.kick != 0) moves.back().kick += move.kick;
      (moves.empty() ? lead_drift : moves.back().drift) += move.drift;
    }
    const bool shares_force = lead_drift == 0 && moves.size() > 1 && moves.back().drift == 0;
    const Index period = std::ssize(moves) - (shares_force ? 1 : 0);
    require(period > 0, "integrator '", scheme.name, "' has no kick");
    count = steps * period + (shares_force ? 1 : 0);

    const auto stage = [&](Index n, bool step_before, bool step_after) {
      Stage<Real> result;
      if (shares_force && n == 0 && step_before) result.kicks.append(moves.back().kick * dt);
      const Move& move = moves[to_size(n)];
      result.kicks.append(move.kick * dt);
      if (move.drift != 0) result.drifts.append(move.drift * dt);
      if (lead_drift != 0 && n == period - 1 && step_after) result.drifts.append(lead_drift * dt);
      return result;
    };
    if (lead_drift != 0) lead.append(lead_drift * dt);
    first = stage(0, false, steps > 1);
    last = stage(std::ssize(moves) - 1, true, false);
    for (Index n = 0; n < period; ++n) cycle.push_back(stage(n, true, true));
  }

  /// Calls `pass(stage, from, to)` for each pass over positions that alternate between arrays 0 and
  /// 1, since other items still read the old ones. The positions start and end in array 0. A pass
  /// with `from == to` has no kick or no drift.
  template <class Pass>
  void for_each_pass(const Pass& pass) const {
    int at = 0;
    if (lead.count > 0) {
      at = static_cast<int>((count - (last.drifts.count == 0 ? 1 : 0)) % 2);
      pass(Stage<Real>{{}, lead}, 0, at);
    }
    std::size_t row = 0;
    for (Index n = 0; n < count; ++n) {
      const Stage<Real>& stage = n == 0 ? first : n == count - 1 ? last : cycle[row];
      const int to = stage.drifts.count > 0 ? 1 - at : 0;
      pass(stage, at, to);
      at = to;
      if (++row == cycle.size()) row = 0;
    }
    if (at != 0) pass(Stage<Real>{}, at, 0);
  }
};

}  // namespace ergodyn::detail::hamiltonian

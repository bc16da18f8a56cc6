// Stops a run whose CPML diverges, long before its numbers overflow.
#pragma once

#include <ergodyn/models/seismic/detail/plan.hpp>

namespace ergodyn::detail::seismic {

/// Once the sources have ended, the energy can only fall. The kinetic part swings, so its bound is
/// the largest value seen until the waves have had the time to cross the model.
class GrowthWatch {
 public:
  explicit GrowthWatch(const Plan& plan)
      : active_(plan.given.absorber == Absorber::cpml && plan.given.absorber_width() > 0),
        sources_end_(plan.sources_end),
        crossing_(plan.duration - plan.sources_end) {}

  /// Throws an UnstableRun if the energy is ten times that bound.
  void check(double time, double kinetic_energy) {
    if (!active_) return;
    if (samples_++ == 0) watch_from_ = std::max(time, sources_end_) + crossing_;
    if (time <= watch_from_ || samples_ <= 8) bound_ = std::max(bound_, kinetic_energy);
    if (kinetic_energy > 10 * bound_)
      throw UnstableRun(
          concat("by ", rounded(time, 4),
                 " s the CPML has diverged in this ground; use the absorber 'supergrid'"));
  }

 private:
  bool active_;
  double sources_end_;
  double crossing_;
  double watch_from_ = 0;
  double bound_ = 0;
  Index samples_ = 0;
};

}  // namespace ergodyn::detail::seismic

// The allowance that the error of an equilibrium average gets for the shortness of its run.
#pragma once

#include <ergodyn/analysis/mean.hpp>

namespace ergodyn::detail {

/// Widens the error of an equilibrium average of `samples` measurements, and marks it as not
/// reliable if the run is too short.
///
/// A run that has missed its rare, slow excursions underestimates both its error and its
/// autocorrelation time τ, and so looks reliable just when it is not. This matters most for a
/// `derived` result, such as a variance. The factor is 1 + cτ/samples, with c calibrated so that
/// autoregressive series at the limit of reliability deviate by one error. A cubic term adds what
/// skewed series, such as that of |m|, need near that limit.
inline void widen_for_short_run(Estimate& estimate, double samples, bool derived) {
  const double times = samples / estimate.autocorrelation_time;
  if (std::isnan(times)) return;
  const double coefficient = derived ? 60 : 15;
  const double min_times = derived ? 250 : 100;
  constexpr double min_samples = 200;  // τ itself is unknown from fewer
  const double nearness = std::min(min_times / times, 1.0);
  estimate.error *= 1 + coefficient / min_times * nearness + 0.5 * std::pow(nearness, 3);
  if (times < min_times || samples < min_samples) estimate.reliable = false;
}

}  // namespace ergodyn::detail

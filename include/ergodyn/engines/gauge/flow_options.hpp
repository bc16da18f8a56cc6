// The options of the gradient (Wilson) flow, and the rule for where a flow ends.
#pragma once

#include <ergodyn/engines/gauge/measurements.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// Selects the gradient (Wilson) flow to measure. Flow times are in squared lattice spacings.
struct FlowOptions {
  double time = 0;      ///< where the flow ends, after at most 10000 steps; 0 for no flow
  double step = 0.02;   ///< the longest integration step; above 0 and at most 0.1
  double target = 0.1;  ///< t0 is the flow time at which t²⟨E⟩ reaches this; above 0

  /// Lists the options for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    std::vector<Parameter> all{
        Parameter("flow_time", time, "measure the gradient flow up to this time")
            .unit("lattice units")
            .at_least(0),
        Parameter("flow_step", step, "the flow's integration step, at most 0.1").above(0),
        Parameter("flow_target", target,
                  "the scale t0 is the flow time at which t^2 E reaches this")
            .above(0)
            .setting()};
    // Without a flow, the other options stay out of the summary, but are still checked.
    for (std::size_t i = 1; time == 0 && i < all.size(); ++i) all[i].unrecorded();
    return all;
  }
};

namespace detail::gauge {

inline void check(const FlowOptions& flow) {
  constexpr int max_steps = 10000;
  check_parameters(flow);
  require(flow.step <= 0.1, "flow-step is ", flow.step, "; above 0.1 the flow may be unstable");
  require_within("flow-time", flow.time, 0, max_steps * flow.step);
}

/// The steps of one field's flow.
struct FlowPlan {
  double step;    ///< the length of each
  int max_steps;  ///< 0 for no flow

  /// Whether the flow ends here, given the points after each of its steps so far.
  bool is_done(const std::vector<FlowPoint>& curve) const { return std::ssize(curve) >= max_steps; }
};

/// Checks the options, and plans equal steps, none longer than `options.step`, that end at
/// `options.time`. The factor just below 1 keeps rounding from adding a step.
template <class Group>
FlowPlan plan_flow(const FlowOptions& options, const std::vector<Index>& /*size*/) {
  check(options);
  const auto steps = static_cast<int>(std::ceil(options.time / options.step * (1 - 1e-12)));
  return {steps > 0 ? options.time / steps : options.step, steps};
}

}  // namespace detail::gauge
}  // namespace ergodyn

// The options of the gradient (Wilson) flow, and the rule for where a flow ends.
#pragma once

#include <ergodyn/engines/coloured_sweep/parameters.hpp>
#include <ergodyn/engines/gauge/detail/flow_curve.hpp>
#include <ergodyn/engines/gauge/measurements.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// Selects the gradient (Wilson) flow to measure. Flow times are in squared lattice spacings.
struct FlowOptions {
  /// The `time` of a flow that ends by itself: once the field is safely past the scales t0 and w0,
  /// or else where the smoothing radius √(8t) is half the shortest side.
  static constexpr double automatic = std::numeric_limits<double>::infinity();
  /// No flow has more steps than this.
  static constexpr int step_limit = 10000;

  double time = 0;     ///< where the flow ends; 0 for no flow, or `automatic`
  double step = 0.02;  ///< the longest integration step; above 0 and at most 0.1
  /// t²⟨E⟩ reaches this at t0, and t d/dt t²⟨E⟩ at w0²; above 0. The default is the group's
  /// `flow_target`, which is 0.3 for SU(3), or 0.1 if the group has none.
  std::optional<double> target{};

  /// Whether the flow ends by itself.
  bool is_automatic() const { return time == automatic; }

  /// The steps of a flow on a lattice with the sides `size`, or the most that an automatic flow may
  /// take there. It does not check the options.
  int max_steps(const std::vector<Index>& size) const {
    constexpr double rounding = 1e-12;  // which must not add or drop a step
    double steps = std::ceil(time / step * (1 - rounding));
    if (is_automatic() && !size.empty()) {
      const double radius = static_cast<double>(*std::min_element(size.begin(), size.end())) / 2;
      steps = std::floor(radius * radius / 8 / step * (1 + rounding));
    }
    return steps > 0 ? static_cast<int>(std::min<double>(steps, step_limit)) : 0;
  }

  /// Lists the options for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    std::vector<Parameter> all{
        Parameter("flow_time", time,
                  "measure the gradient flow up to this time, or with 'auto' as far as the scales "
                  "t0 and w0 need")
            .at_least(0)
            .or_infinite("auto"),
        Parameter("flow_step", step, "the flow's integration step, at most 0.1").above(0),
        Parameter("flow_target", target,
                  "t^2 E reaches this at t0, and t d/dt t^2 E at w0^2; the default is 0.3 for "
                  "SU(3), and otherwise 0.1")
            .above(0)};
    // A resumed run may change the target, unless it decides where the flows end.
    if (!is_automatic()) all.back().setting();
    // Without a flow, the other options stay out of the summary, but are still checked.
    for (std::size_t i = 1; time == 0 && i < all.size(); ++i) all[i].unrecorded();
    return all;
  }
};

namespace detail::gauge {

/// Before this flow time, the clover's topological charge is mostly lattice artefacts.
inline constexpr double min_charge_time = 1;

template <class Group>
inline constexpr bool has_three_colours = requires {
  requires Group::colours == 3;
};

inline void check(const FlowOptions& flow) {
  check_parameters(flow);
  require(flow.step <= 0.1, "flow-step is ", flow.step, "; above 0.1 the flow may be unstable");
  if (!flow.is_automatic())
    require_within("flow-time", flow.time, 0, FlowOptions::step_limit * flow.step);
}

/// The steps of one field's flow.
struct FlowPlan {
  double step;              ///< the length of each
  int max_steps;            ///< 0 for no flow
  bool automatic;           ///< whether it may end before `max_steps`
  double target;            ///< as in FlowOptions, or the group's default
  std::vector<Index> size;  ///< the lattice's sides
  bool su3;                 ///< whether the group is SU(3)

  bool has_charge() const { return size.size() == 4; }
  /// Whether the first `steps` steps smooth a field enough for its topological charge.
  bool resolves_charge(int steps) const { return steps * step >= min_charge_time * (1 - 1e-12); }

  /// Whether the flow ends here, given the points after each of its steps so far.
  ///
  /// The scales belong to the mean over all fields, so every field must flow past them, though it
  /// knows only its own curve. It therefore goes on until that curve is further above the target
  /// than a field ever lies above the mean. The relative spread of the fields falls as the root of
  /// the number of smoothed regions, of side √(8t), that the lattice holds.
  bool is_done(const std::vector<FlowPoint>& curve) const {
    // The margins multiply `spread`, below. Each is at least five of the standard deviations that
    // docs/models/gauge-flow.md gives. A group with more generators fluctuates less.
    const FlowValues margin = su3 ? FlowValues{5, 8} : FlowValues{8, 14};
    const auto steps = static_cast<int>(curve.size());
    if (steps >= max_steps) return true;
    if (!automatic || steps < FlowCurve::points || (has_charge() && !resolves_charge(steps)))
      return false;
    std::vector<double> energies;
    for (const FlowPoint& point : std::span(curve).last(FlowCurve::points))
      energies.push_back(point.energy);
    // The last step whose interpolation further steps would not change.
    const int settled = steps - FlowCurve::points_ahead;
    const FlowValues now = FlowCurve(energies, step, steps - FlowCurve::points + 1).after(settled);
    const double spread = std::sqrt(
        std::pow(8 * settled * step, static_cast<double>(size.size()) / 2) / site_count(size));
    return now.t2e >= target * (1 + margin.t2e * spread) &&
           now.w >= target * (1 + margin.w * spread);
  }
};

/// Plans equal steps, none longer than `options.step`, for options that have been checked.
template <class Group>
FlowPlan plan_checked_flow(const FlowOptions& options, const std::vector<Index>& size) {
  double default_target = 0.1;
  if constexpr (requires { Group::flow_target; }) default_target = Group::flow_target;
  const int steps = options.max_steps(size);
  const bool automatic = options.is_automatic();
  return {steps == 0 || automatic ? options.step : options.time / steps,
          steps,
          automatic,
          options.target.value_or(default_target),
          size,
          has_three_colours<Group>};
}

/// Checks the options, and plans the flow.
template <class Group>
FlowPlan plan_flow(const FlowOptions& options, const std::vector<Index>& size) {
  check(options);
  return plan_checked_flow<Group>(options, size);
}

}  // namespace detail::gauge
}  // namespace ergodyn

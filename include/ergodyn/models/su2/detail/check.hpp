// The checks on a gauge theory's input, beyond those of its lattice and its file.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/models/su2/parameters.hpp>

#include <algorithm>

namespace ergodyn::detail::gauge {

inline void check(const WilsonLoopOptions& loops, const std::vector<Index>& size) {
  const Index most = std::min<Index>(*std::min_element(size.begin(), size.end()) / 2, 64);
  require(loops.size >= 0 && loops.size <= most, "wilson-loops is ", loops.size,
          "; it must be from 0 to ", most, ", which is half the shortest side, or 64");
  require_within("smear", loops.smear, 0, 10000);
  require_within("smear-weight", loops.smear_weight, 0, 1e6);
  require_within("potential-time", loops.potential_time, 0, std::max(0, loops.size - 1));
}

inline void check(const FlowOptions& flow) {
  require_positive("flow-step", flow.step);
  require(flow.step <= 0.1, "flow-step is ", flow.step, "; above 0.1 the flow may be unstable");
  require_within("flow-time", flow.time, 0, 10000 * flow.step);
  require_positive("flow-target", flow.target);
}

inline void check_correlator(int distance, const std::vector<Index>& size) {
  require_within<Index>("polyakov-correlator", distance, 0,
                        *std::min_element(size.begin(), size.end() - 1) / 2);
}

inline void check(const GaugeParameters& model) {
  require_within("beta", model.beta, 0, 1e6);
  require_within("overrelax", model.overrelax, 0, 1000);
  check(model.loops, model.size);
  check(model.flow);
  check_correlator(model.correlator, model.size);
}

}  // namespace ergodyn::detail::gauge

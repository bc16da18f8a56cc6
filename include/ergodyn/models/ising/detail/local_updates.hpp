// Runs the Ising model's Metropolis and heat-bath steps: it keeps the flip thresholds on the
// device, follows the schedules, and picks the fastest form of the rule that applies.
#pragma once

#include <ergodyn/engines/coloured_sweep/merge_layers.hpp>
#include <ergodyn/models/ising/detail/setup.hpp>

namespace ergodyn::detail::ising {

template <class Space>
class LocalUpdates {
 public:
  template <class Order>
  LocalUpdates(const Space& space, const IsingParameters<Order>& parameters)
      : space_(space),
        groups_(std::ssize(parameters.temperatures)),
        steps_per_upload_(parameters.has_schedule() ? ceil_div(scheduled_tables, groups_) : 1),
        tables_(allocate<FlipTable>(space, "ergodyn::ising::tables", steps_per_upload_ * groups_)),
        zero_field_metropolis_(TiledOrder<Order> && is_checkerboard(parameters) &&
                               !parameters.has_schedule()) {
    for (const FlipTable& table : upload(parameters, {0, 1}))
      zero_field_metropolis_ &=
          table.is_zero_field_metropolis(static_cast<int>(parameters.size.size()));
  }

  /// Queues `steps` steps of the sweep. `wrap(rule)` may put a rule of its own around each
  /// WordRule.
  template <class Sweep, class Order, class Wrap = std::identity>
  void advance(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps,
               const Wrap& wrap = {}) {
    const auto apply = [&](Index count, const auto& rule) {
      if constexpr (TiledOrder<Order>) {
        if (is_checkerboard(parameters) && can_merge_layers(parameters.size))
          return sweep.advance(count,
                               wrap(MergeLayers{rule, static_cast<int>(parameters.size[0])}));
      }
      sweep.advance(count, wrap(rule));
    };
    if constexpr (TiledOrder<Order>) {
      if (zero_field_metropolis_) return apply(steps, Flip<true>{tables_.data()});
    }
    if (!parameters.has_schedule() || steps <= 0) return apply(steps, Flip<false>{tables_.data()});
    for (Index count = 0; steps > 0; steps -= count) {
      count = std::min(steps, steps_per_upload_);
      upload(parameters, {sweep.step(), count});
      apply(count, Flip<false>{tables_.data(), static_cast<int>(groups_), sweep.step()});
    }
  }

 private:
  static constexpr Index scheduled_tables = 512;

  /// Copies the tables of these steps to the device, once it has finished its work, and returns
  /// them.
  template <class Order>
  std::vector<FlipTable> upload(const IsingParameters<Order>& parameters, Range steps) const {
    std::vector<FlipTable> tables;
    for (Index step = steps.begin; step < steps.end(); ++step) {
      const double field = parameters.field_schedule.at(step, parameters.field);
      for (const double temperature : parameters.temperatures)
        tables.push_back(FlipTable::at(parameters.temperature_schedule.at(step, temperature), field,
                                       parameters));
    }
    copy_from_host(space_, tables_.data(), tables.data(), std::ssize(tables));
    return tables;
  }

  Space space_;
  Index groups_;
  Index steps_per_upload_;
  Buffer<FlipTable, Space> tables_;
  bool zero_field_metropolis_;  // whether the faster form of Flip applies
};

}  // namespace ergodyn::detail::ising

// Runs the Ising model's Metropolis and heat-bath steps, with the fastest form of the rule that
// applies.
#pragma once

#include <ergodyn/engines/coloured_sweep/merge_layers.hpp>
#include <ergodyn/models/ising/detail/setup.hpp>
#include <ergodyn/models/ising/detail/step_tables.hpp>

namespace ergodyn::detail::ising {

/// Queues `steps` steps of the sweep by a WordRule, through MergeLayers if the lattice allows it.
template <class Sweep, class Order, class Rule>
void advance_merged(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps,
                    const Rule& rule) {
  if constexpr (TiledOrder<Order>) {
    if (is_checkerboard(parameters) && can_merge_layers(parameters.size))
      return sweep.advance(steps, MergeLayers{rule, static_cast<int>(parameters.size[0])});
  }
  sweep.advance(steps, rule);
}

template <class Space>
class LocalUpdates {
 public:
  template <class Order>
  LocalUpdates(const Space& space, const IsingParameters<Order>& parameters)
      : tables_(space, parameters,
                [parameters](double temperature, double field) {
                  return FlipTable::at(temperature, field, parameters);
                }),
        zero_field_metropolis_(TiledOrder<Order> && is_checkerboard(parameters) &&
                               !parameters.has_schedule()) {
    for (const double temperature : parameters.temperatures)
      zero_field_metropolis_ &=
          FlipTable::at(temperature, parameters.field, parameters)
              .is_zero_field_metropolis(static_cast<int>(parameters.size.size()));
  }

  /// Queues `steps` steps of the sweep.
  template <class Sweep, class Order>
  void advance(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps) const {
    with_rule(parameters, {sweep.step(), steps}, [&](Index count, const auto& flip) {
      advance_merged(sweep, parameters, count, flip);
    });
  }

  /// Calls `take_steps(count, flip)` for consecutive parts of `steps`, with the Flip for each.
  template <class Order, class TakeSteps>
  void with_rule(const IsingParameters<Order>& parameters, Range steps,
                 const TakeSteps& take_steps) const {
    if constexpr (TiledOrder<Order>) {
      if (zero_field_metropolis_) return take_steps(steps.count, Flip<true>{tables_.data()});
    }
    tables_.template with_rule<Flip<false>>(parameters, steps, take_steps);
  }

 private:
  StepTables<FlipTable, Space> tables_;
  bool zero_field_metropolis_;  // whether the faster form of Flip applies
};

}  // namespace ergodyn::detail::ising

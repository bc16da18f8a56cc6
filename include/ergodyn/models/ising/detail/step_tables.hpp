// StepTables: keeps on the device the table that an update needs at each temperature, such as the
// flip thresholds. Under a schedule it uploads the tables of the coming steps, many at a time.
#pragma once

#include <ergodyn/models/ising/parameters.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <functional>

namespace ergodyn::detail::ising {

template <class Table, class Space>
class StepTables {
 public:
  /// `table_at(temperature, field)` computes a table.
  template <class Order>
  StepTables(const Space& space, const IsingParameters<Order>& parameters,
             std::function<Table(double, double)> table_at)
      : space_(space),
        table_at_(std::move(table_at)),
        groups_(static_cast<int>(parameters.temperatures.size())),
        steps_per_upload_(parameters.has_schedule() ? ceil_div(scheduled_tables, groups_) : 1),
        tables_(allocate<Table>(space, "ergodyn::ising::tables", steps_per_upload_ * groups_)) {
    upload(parameters, {0, 1});
  }

  /// The tables of the first step, one for each temperature. They stay unless there is a schedule.
  const Table* data() const { return tables_.data(); }

  /// Calls `take_steps(count, rule)` for consecutive parts of `steps`. The rule is built from the
  /// tables, their number for each step (0 if they do not change), and the step of the first.
  template <class Rule, class Order, class TakeSteps>
  void with_rule(const IsingParameters<Order>& parameters, Range steps,
                 const TakeSteps& take_steps) const {
    if (!parameters.has_schedule() || steps.count <= 0)
      return take_steps(steps.count, Rule{data(), 0, 0});
    for (Index count = 0; steps.count > 0; steps = {steps.begin + count, steps.count - count}) {
      count = std::min(steps.count, steps_per_upload_);
      upload(parameters, {steps.begin, count});
      take_steps(count, Rule{data(), groups_, steps.begin});
    }
  }

 private:
  static constexpr Index scheduled_tables = 512;

  /// Copies the tables of these steps to the device, once it has finished its work.
  template <class Order>
  void upload(const IsingParameters<Order>& parameters, Range steps) const {
    std::vector<Table> tables;
    for (Index step = steps.begin; step < steps.end(); ++step) {
      const double field = parameters.field_schedule.at(step, parameters.field);
      for (const double temperature : parameters.temperatures)
        tables.push_back(table_at_(parameters.temperature_schedule.at(step, temperature), field));
    }
    copy_from_host(space_, tables_.data(), tables.data(), std::ssize(tables));
  }

  Space space_;
  std::function<Table(double, double)> table_at_;
  int groups_;
  Index steps_per_upload_;
  Buffer<Table, Space> tables_;
};

}  // namespace ergodyn::detail::ising

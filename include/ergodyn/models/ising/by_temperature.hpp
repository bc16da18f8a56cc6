// by_temperature: presents an Ising model with many temperatures as one model per temperature.
//
// A scan wants a separate model, with its own results and checkpoint, for each point. One small
// lattice cannot fill a GPU, however, so the models share a batch that advances all of them at
// once.
#pragma once

#include <ergodyn/models/ising/detail/at_temperature.hpp>

namespace ergodyn {
namespace detail::ising {

/// A measurement of a whole batch, which the first temperature to need it waits for.
struct SharedMeasurement {
  std::function<std::vector<IsingMeasurement>()> pending;
  std::vector<IsingMeasurement> all{};

  const std::vector<IsingMeasurement>& get() {
    if (pending) all = std::exchange(pending, nullptr)();
    return all;
  }
};

/// Adapts an Ising model to AtTemperature. One measurement serves all the temperatures.
template <class Model>
class IsingBatch {
 public:
  explicit IsingBatch(Model model) : model_(std::move(model)) {}

  Index step() const { return model_.step(); }
  const auto& parameters() const { return model_.parameters(); }
  const auto& spins() const { return model_.spins(); }

  void advance(Index steps) {
    model_.advance(steps);
    measurement_.reset();
  }

  std::vector<Observable> observe(int group) { return observe_later(group)(); }

  PendingObservation observe_later(int group) {
    if (!measurement_)
      measurement_ = std::make_shared<SharedMeasurement>(SharedMeasurement{model_.measure_later()});
    return [this, group, measurement = measurement_] {
      return observables(parameters(), measurement->get(), {group, 1});
    };
  }

  void serialize(Archive& archive, int group) {
    model_.spins().serialize(archive, group);
    if (archive.loading()) measurement_.reset();
  }

  Description describe(int group) const {
    return ising::describe(parameters(), spins().describe(), {group, 1});
  }

 private:
  Model model_;
  std::shared_ptr<SharedMeasurement> measurement_;  // of the present spins, if there is one
};

}  // namespace detail::ising

/// Takes over an Ising model, and returns one model for each of its temperatures, for example as
/// the result of ScanModels::make. The models share their spins' batch, so each must be advanced by
/// the same number of steps before any is advanced again. Otherwise they throw a RunError.
template <class IsingModel>
std::vector<AnyModel> by_temperature(IsingModel model) {
  return detail::ising::at_each_temperature(
      detail::ising::IsingBatch<IsingModel>(std::move(model)));
}

}  // namespace ergodyn

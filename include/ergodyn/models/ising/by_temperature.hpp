// by_temperature: presents an Ising model with many temperatures as one model per temperature.
//
// A scan wants a separate model, with its own results and checkpoint, for each point. One small
// lattice cannot fill a GPU, however, so the models share a batch that advances all of them at
// once.
#pragma once

#include <ergodyn/models/ising/detail/report.hpp>
#include <ergodyn/run/any_model.hpp>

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

/// The model for one temperature of a shared batch. The first of these models to be advanced
/// advances the whole batch; the others then only catch up their step counts.
template <class Model>
class AtTemperature {
 public:
  struct Shared {
    Model model;
    std::shared_ptr<SharedMeasurement> measurement{};  // of the present spins, if there is one
  };

  /// `group` is the index of the temperature.
  AtTemperature(std::shared_ptr<Shared> shared, int group)
      : shared_(std::move(shared)),
        group_(group),
        step_(model().step()),
        description_(
            ising::describe(model().parameters(), model().spins().describe(), {group, 1})) {}

  void advance(Index steps) {
    if (step_ == model().step()) {
      model().advance(steps);
      shared_->measurement.reset();
    }
    step_ += steps;
    require_in_step();
  }

  std::vector<Observable> observe() const { return observe_later()(); }

  PendingObservation observe_later() const {
    require_in_step();
    if (!shared_->measurement)
      shared_->measurement =
          std::make_shared<SharedMeasurement>(SharedMeasurement{model().measure_later()});
    return [this, measurement = shared_->measurement] {
      return observables(model().parameters(), measurement->get(), {group_, 1});
    };
  }

  void serialize(Archive& archive) {
    if (!archive.loading()) require_in_step();
    model().spins().serialize(archive, group_);
    step_ = model().step();
    if (archive.loading()) shared_->measurement.reset();
  }

  std::vector<Field> fields() const {
    return spin_image(model().spins(), model().parameters().size, group_);
  }
  const Description& describe() const { return description_; }

 private:
  Model& model() const { return shared_->model; }

  void require_in_step() const {
    if (step_ != model().step())
      throw RunError(
          concat("the temperatures of a batch must take the same steps, but one is at step ", step_,
                 " and another at ", model().step()));
  }

  std::shared_ptr<Shared> shared_;
  int group_;
  Index step_;
  Description description_;
};

}  // namespace detail::ising

/// Takes over an Ising model, and returns one model for each of its temperatures, for example as
/// the result of ScanModels::make. The models share their spins' batch, so each must be advanced by
/// the same number of steps before any is advanced again. Otherwise they throw a RunError.
template <class IsingModel>
std::vector<AnyModel> by_temperature(IsingModel model) {
  using View = detail::ising::AtTemperature<IsingModel>;
  using Shared = typename View::Shared;
  const std::size_t count = model.parameters().temperatures.size();
  const auto shared = std::make_shared<Shared>(Shared{std::move(model)});
  std::vector<AnyModel> models;
  models.reserve(count);
  for (int group = 0; to_size(group) < count; ++group) models.emplace_back(View(shared, group));
  return models;
}

}  // namespace ergodyn

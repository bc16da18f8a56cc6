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

/// The model for one temperature of a shared batch. The first of these models to be advanced
/// advances the whole batch; the others then only catch up their step counts.
template <class Model>
class AtTemperature {
 public:
  struct Shared {
    Model model;
    std::vector<IsingMeasurement> measurements{};  // a cache, cleared when the spins change
  };

  AtTemperature(std::shared_ptr<Shared> shared, int temperature_index)
      : shared_(std::move(shared)),
        temperature_index_(temperature_index),
        step_(model().step()),
        description_(ising::describe(model().parameters(), model().spins().describe(),
                                     {temperature_index, 1})) {}

  void advance(Index steps) {
    if (step_ == model().step()) {
      model().advance(steps);
      shared_->measurements.clear();
    }
    step_ += steps;
    require_in_step();
  }

  std::vector<Observable> observe() const {
    require_in_step();
    if (shared_->measurements.empty()) shared_->measurements = model().measure();
    return observables(model().parameters(), shared_->measurements, {temperature_index_, 1});
  }

  void serialize(Archive& archive) {
    if (!archive.loading()) require_in_step();
    model().spins().serialize(archive, temperature_index_);
    step_ = model().step();
    if (archive.loading()) shared_->measurements.clear();
  }

  std::vector<Field> fields() const {
    return spin_image(model().spins(), model().parameters().size, temperature_index_);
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
  int temperature_index_;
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
  const auto shared =
      std::make_shared<typename View::Shared>(typename View::Shared{std::move(model)});
  std::vector<AnyModel> models;
  models.reserve(shared->model.parameters().temperatures.size());
  for (int temperature_index = 0;
       temperature_index < std::ssize(shared->model.parameters().temperatures); ++temperature_index)
    models.emplace_back(View(shared, temperature_index));
  return models;
}

}  // namespace ergodyn

// AtTemperature: the model for one temperature of a shared batch, which by_temperature returns.
#pragma once

#include <ergodyn/models/ising/detail/report.hpp>
#include <ergodyn/run/any_model.hpp>

namespace ergodyn::detail::ising {

/// The first of these models to be advanced advances the whole batch; the others then only catch up
/// their step counts.
/// @tparam Batch an IsingGlass or an IsingBatch, whose functions take the index of a temperature
template <class Batch>
class AtTemperature {
 public:
  /// `group` is the index of the temperature.
  AtTemperature(std::shared_ptr<Batch> batch, int group)
      : batch_(std::move(batch)),
        group_(group),
        step_(batch_->step()),
        description_(batch_->describe(group)) {}

  void advance(Index steps) {
    if (step_ == batch_->step()) batch_->advance(steps);
    step_ += steps;
    require_in_step();
  }

  std::vector<Observable> observe() const {
    require_in_step();
    return batch_->observe(group_);
  }

  /// Returns an empty function if the batch cannot queue a measurement.
  PendingObservation observe_later() const {
    require_in_step();
    if constexpr (requires(Batch & batch) { batch.observe_later(0); }) {
      return batch_->observe_later(group_);
    } else {
      return {};
    }
  }

  void serialize(Archive& archive) {
    if (!archive.loading()) require_in_step();
    batch_->serialize(archive, group_);
    step_ = batch_->step();
  }

  std::vector<Result> findings() const {
    if constexpr (requires(Batch & batch) { batch.results(0); }) {
      return batch_->results(group_);
    } else {
      return {};
    }
  }
  std::vector<Field> fields() const {
    return spin_image(std::as_const(*batch_).spins(), batch_->parameters().size, group_);
  }
  const Description& describe() const { return description_; }

 private:
  void require_in_step() const {
    if (step_ != batch_->step())
      throw RunError(
          concat("the temperatures of a batch must take the same steps, but one is at step ", step_,
                 " and another at ", batch_->step()));
  }

  std::shared_ptr<Batch> batch_;
  int group_;
  Index step_;
  Description description_;
};

/// Takes over a batch, and returns an AtTemperature for each of its temperatures.
template <class Batch>
std::vector<AnyModel> at_each_temperature(Batch batch) {
  const auto shared = std::make_shared<Batch>(std::move(batch));
  const std::size_t count = shared->parameters().temperatures.size();
  std::vector<AnyModel> models;
  models.reserve(count);
  for (int group = 0; to_size(group) < count; ++group)
    models.emplace_back(AtTemperature<Batch>(shared, group));
  return models;
}

}  // namespace ergodyn::detail::ising

// by_temperature for an IsingGlass: one model for each temperature of a shared batch, as a scan
// needs them.
#pragma once

#include <ergodyn/models/ising/glass/model.hpp>
#include <ergodyn/run/any_model.hpp>

namespace ergodyn {
namespace detail::ising {

/// The model for one temperature. The first of them to be advanced advances the whole batch.
template <class Glass>
class GlassAtTemperature {
 public:
  GlassAtTemperature(std::shared_ptr<Glass> glass, Index group)
      : glass_(std::move(glass)), group_(group), step_(glass_->step()) {}

  void advance(Index steps) {
    if (step_ == glass_->step()) glass_->advance(steps);
    step_ += steps;
    require_in_step();
  }
  std::vector<Observable> observe() const {
    require_in_step();
    return glass_->observe(group_);
  }
  void serialize(Archive& archive) {
    if (!archive.loading()) require_in_step();
    glass_->serialize(archive, group_);
    step_ = glass_->step();
  }
  std::vector<Result> findings() const { return glass_->results(group_); }
  std::vector<Field> fields() const {
    return spin_image(std::as_const(*glass_).spins(), glass_->parameters().size, group_);
  }
  Description describe() const { return glass_->describe(group_); }

 private:
  void require_in_step() const {
    if (step_ != glass_->step())
      throw RunError(
          concat("the temperatures of a batch must take the same steps, but one is at step ", step_,
                 " and another at ", glass_->step()));
  }

  std::shared_ptr<Glass> glass_;
  Index group_;
  Index step_;
};

}  // namespace detail::ising

/// Takes over an IsingGlass, and returns one model for each of its temperatures, as it does for an
/// Ising model.
template <class Space, class... Policies>
std::vector<AnyModel> by_temperature(IsingGlass<Space, Policies...> model) {
  const auto glass = std::make_shared<IsingGlass<Space, Policies...>>(std::move(model));
  std::vector<AnyModel> models;
  models.reserve(glass->parameters().temperatures.size());
  for (Index t = 0; t < std::ssize(glass->parameters().temperatures); ++t)
    models.emplace_back(detail::ising::GlassAtTemperature(glass, t));
  return models;
}

}  // namespace ergodyn

// One batch of many temperatures, as one model for each, so that a scan can fill a GPU.
#pragma once

#include <ergodyn/models/ising/detail/report.hpp>
#include <ergodyn/run/any_model.hpp>

namespace ergodyn {
namespace detail::ising {

/// Whichever of them is first to take some steps takes them for all.
template <class Model>
class AtTemperature {
 public:
  struct Shared {
    Model model;
    std::vector<IsingMeasurement> measured{};  // empty once it is out of date
  };

  AtTemperature(std::shared_ptr<Shared> shared, int t)
      : shared_(std::move(shared)),
        t_(t),
        step_(model().step()),
        description_(ising::describe(model().parameters(), model().spins().describe(), {t, 1})) {}

  void advance(Index steps) {
    if (step_ == model().step()) {
      model().advance(steps);
      shared_->measured.clear();
    }
    step_ += steps;
    require_in_step();
  }

  std::vector<Observable> observe() const {
    require_in_step();
    if (shared_->measured.empty()) shared_->measured = model().measure();
    return observables(model().parameters(), shared_->measured, {t_, 1});
  }

  void serialize(Archive& archive) {
    if (!archive.loading()) require_in_step();
    model().spins().serialize(archive, t_);
    step_ = model().step();
    if (archive.loading()) shared_->measured.clear();
  }

  std::vector<Field> fields() const {
    return picture(model().spins(), model().parameters().size, t_);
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
  int t_;
  Index step_;
  Description description_;
};

}  // namespace detail::ising

/// For ScanModels::make. The models share the batch, and must take the same steps in turn.
template <class IsingModel>
std::vector<AnyModel> by_temperature(IsingModel model) {
  using One = detail::ising::AtTemperature<IsingModel>;
  const auto shared =
      std::make_shared<typename One::Shared>(typename One::Shared{std::move(model)});
  std::vector<AnyModel> models;
  models.reserve(shared->model.parameters().temperatures.size());
  for (int t = 0; t < std::ssize(shared->model.parameters().temperatures); ++t)
    models.emplace_back(One(shared, t));
  return models;
}

}  // namespace ergodyn

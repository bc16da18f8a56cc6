// Lets models that can only advance together, such as the systems of one batch on a GPU, be used
// where each is advanced in turn: as the points of a scan, or the members of an Ensemble.
#pragma once

#include <ergodyn/run/any_model.hpp>

namespace ergodyn {
namespace detail {

/// The models of one call of `in_lockstep`.
struct LockstepGroup {
  std::function<void(Index)> advance_all;  // it is destroyed after the models, so it may own them
  std::vector<AnyModel> models;
  Index steps = 0;  ///< that they have taken
};

class LockstepMember : public ModelWrapper<AnyModel&> {
 public:
  LockstepMember(std::shared_ptr<LockstepGroup> group, std::size_t index)
      : ModelWrapper(group->models[index]), group_(std::move(group)) {}

  void advance(Index steps) {
    asked_ += steps;
    require(asked_ >= group_->steps, "models in lockstep must each be advanced by the same steps");
    if (asked_ > group_->steps) group_->advance_all(asked_ - std::exchange(group_->steps, asked_));
  }

 private:
  std::shared_ptr<LockstepGroup> group_;
  Index asked_ = 0;
};

}  // namespace detail

/// Wraps the models so that they advance together. The first of them to be asked for further steps
/// calls `advance_all(steps)`, which must advance every one. The others then have nothing to do.
///
/// Advance each of them by the same steps, before any is advanced again or is measured. Otherwise
/// `advance` may throw an InputError.
inline std::vector<AnyModel> in_lockstep(std::vector<AnyModel> models,
                                         std::function<void(Index steps)> advance_all) {
  const auto group = std::make_shared<detail::LockstepGroup>(
      detail::LockstepGroup{std::move(advance_all), std::move(models)});
  std::vector<AnyModel> members;
  members.reserve(group->models.size());
  for (std::size_t i = 0; i < group->models.size(); ++i)
    members.emplace_back(detail::LockstepMember(group, i));
  return members;
}

}  // namespace ergodyn

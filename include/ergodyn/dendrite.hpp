// A crystal that grows into its undercooled melt, by a phase field. Needs Kokkos alone.
#pragma once

#include <ergodyn/models/dendrite/detail/tip.hpp>
#include <ergodyn/models/dendrite/measure.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// Its one policy is Precision<>. Every rank makes the same calls.
template <ExecutionSpace Space, class... Policies>
class Dendrite {
  static_assert(detail::PolicyKinds<Precision>::cover<Policies...>,
                "ergodyn: a dendrite takes only the policy Precision<>");

 public:
  using Parameters = DendriteParameters;
  using Real = typename detail::OneReal<Policies...>::type;

  Dendrite(const Space& space, const DendriteParameters& parameters)
      : description_(validate(space, parameters)),
        melt_(space, with_dt(parameters)),
        track_(space) {
    track_.follow(melt_, 0);
  }

  /// Throws the InputError that the constructor would, or describes the model. Allocates nothing.
  static Description validate(const Space& space, const DendriteParameters& parameters) {
    parameters.validate();
    return detail::dendrite::checked_description<Real>(space, with_dt(parameters));
  }

  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, (Index{1} << 47) - step_);
    for (Index k = 0; k < steps; ++k) {
      melt_.advance(step_++);
      track_.follow(melt_, step_);
    }
  }

  Index step() const { return step_; }
  double time() const { return static_cast<double>(step_) * *parameters().dt; }
  /// With the step that was chosen.
  const DendriteParameters& parameters() const { return melt_.given(); }

  /// Waits for the instance.
  DendriteMeasurement measure() {
    DendriteMeasurement now = detail::dendrite::measure(melt_);
    if (!std::isfinite(now.free_energy))
      throw UnstableRun(concat("at step ", step_, " the melt is not finite; shorten dt"));
    now.tip_position = track_.position(melt_);
    return now;
  }

  /// V d0/D along x, over the last fifth of the time. It is NaN unless the tip is steady, clear of
  /// the walls and within the thin-interface limit; `findings()` then gives the reason.
  double tip_velocity() const { return findings()[0].estimate.value; }

  /// This rank's cells, and the grid whose components 0 and 1 are their phase and temperature until
  /// the next step. It is to be read only.
  const Box& mine() const { return melt_.mine(); }
  GridView<Real> grid() const {
    auto [view, first] = melt_.state();
    view.data += first * view.pitch;
    return view;
  }

  std::vector<Observable> observe() {
    const DendriteMeasurement now = measure();
    return {Observable{"time", std::vector{time()}, Role::recorded},
            Observable{"tip_position", std::vector{now.tip_position}, Role::latest},
            Observable{"solid_fraction", std::vector{now.solid_fraction}, Role::latest},
            Observable{"free_energy", std::vector{now.free_energy}, Role::latest},
            Observable{"enthalpy", std::vector{now.enthalpy}, Role::conserved, 1}};
  }

  std::vector<Result> findings() const {
    const detail::dendrite::TipMotion tip = track_.motion(melt_, step_);
    Result velocity{"tip_velocity",
                    {tip.speed * parameters().capillary_length() / parameters().diffusivity}};
    const std::string fault = detail::dendrite::speed_fault(parameters(), tip);
    if (!fault.empty()) velocity.withhold(fault);
    return {velocity};
  }
  const Description& describe() const { return description_; }

  /// The phase and the temperature, whole, on every rank. Of a grid of over 512³ cells, every
  /// second cell or fewer.
  std::vector<Field> fields() const { return melt_.fields(); }

  void serialize(Archive& archive) {
    archive.value("step", step_);
    melt_.serialize(archive);
    track_.serialize(archive, melt_);
  }

 private:
  static DendriteParameters with_dt(DendriteParameters parameters) {
    parameters.dt = parameters.dt.value_or(parameters.default_dt());
    return parameters;
  }

  Description description_;
  detail::dendrite::Melt<Space, Real> melt_;
  detail::dendrite::TipTrack<Space> track_;
  Index step_ = 0;
};

}  // namespace ergodyn

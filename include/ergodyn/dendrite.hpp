// Dendritic growth: a crystal that grows into its undercooled melt, in two or three dimensions.
//
// The model is the thin-interface phase field of Karma and Rappel, "Quantitative phase-field
// modeling of dendritic growth in two and three dimensions". The phase φ is 1 in the solid and −1
// in the melt, and is coupled to the temperature u. Both advance by explicit steps on the stencil
// engine; models/dendrite/detail/step.hpp has the equations. This header needs only Kokkos, and the
// manual is docs/models/dendrite.md.
#pragma once

#include <ergodyn/models/dendrite/detail/tip.hpp>
#include <ergodyn/models/dendrite/measure.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// A growing crystal, which `run` and `scan` accept as a model. Lengths are in units of the
/// interface's width W0, and times in its relaxation time τ0.
///
/// With several ranks, every rank must make the same calls. The constructor, `advance`, `serialize`
/// and every function that measures or gathers are collective.
/// @tparam Policies only `Precision<>`, by default double
template <ExecutionSpace Space, class... Policies>
class Dendrite {
  static_assert(detail::PolicyKinds<Precision>::accepts<Policies...>,
                "ergodyn: a dendrite takes only the policy Precision<>");

 public:
  /// The type of the constructor's parameters.
  using Parameters = DendriteParameters;
  /// The floating-point type of the fields.
  using Real = typename detail::RealTypeOf<Policies...>::type;

  /// Starts with a ball of solid in a melt at uniform undercooling. Throws the InputError of
  /// `validate`.
  Dendrite(const Space& space, const DendriteParameters& parameters)
      : description_(validate(space, parameters)),
        melt_(space, with_dt(parameters)),
        tip_history_(space) {
    tip_history_.sample_if_due(melt_, 0);
  }

  /// Returns what `describe()` would, without allocating the grid. Throws an InputError if a
  /// parameter is out of range, or if the grid cannot be divided among the ranks or would not fit
  /// in memory.
  static Description validate(const Space& space, const DendriteParameters& parameters) {
    parameters.validate();
    Description model = with_parameters(
        Domain<Real, Space>::validate(space, detail::dendrite::domain_of(parameters)),
        with_dt(parameters));
    model.name = "dendrite";
    model.parameters.emplace_back("precision", detail::name_of<Real>());
    model.constants["capillary_length"] = parameters.capillary_length();
    model.steps_per_look = 50;
    if (parameters.dx > 1)
      model.warning = "with dx above 1 the grid does not resolve the interface";
    return model;
  }

  /// Takes `steps` steps, and may return before the device has finished them. Throws an InputError
  /// if `steps` is negative, or would take the total beyond 2⁴⁷.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, (Index{1} << 47) - step_);
    for (Index k = 0; k < steps; ++k) {
      melt_.advance(step_++);
      tip_history_.sample_if_due(melt_, step_);
    }
  }

  /// The number of steps taken.
  Index step() const { return step_; }
  /// The time since the start.
  double time() const { return static_cast<double>(step_) * *parameters().dt; }
  /// The parameters, with `dt` filled in if it was not set.
  const DendriteParameters& parameters() const { return melt_.parameters(); }

  /// Measures the whole grid. Waits for the device. Throws an UnstableRun if the fields are no
  /// longer finite.
  DendriteMeasurement measure() {
    DendriteMeasurement now = detail::dendrite::measure(melt_);
    if (!std::isfinite(now.free_energy))
      throw UnstableRun(concat("at step ", step_, " the fields are not finite; shorten dt"));
    now.tip_position = tip_history_.position(melt_);
    return now;
  }

  /// The dimensionless speed V d0/D of the tip along x, averaged over the last fifth of the time.
  /// It is NaN unless the tip is resolved, steady, clear of the walls and within the thin-interface
  /// limit; `findings()` then gives the reason. Waits for the device.
  double tip_velocity() const { return findings()[0].estimate.value; }

  /// The cells that this rank owns: its subdomain, without the ghost cells.
  const Box& mine() const { return melt_.mine(); }
  /// A device-side view of this rank's cells, whose components 0 and 1 are the phase and the
  /// temperature. It is valid until the next step, and must not be written.
  GridView<Real> grid() const {
    auto [view, first] = melt_.state();
    view.data += first * view.pitch;
    return view;
  }

  /// One row of the time series: the time, and the values of `measure()`.
  std::vector<Observable> observe() {
    const DendriteMeasurement now = measure();
    return {Observable{"time", std::vector{time()}, Role::recorded},
            Observable{"tip_position", std::vector{now.tip_position}, Role::latest},
            Observable{"solid_fraction", std::vector{now.solid_fraction}, Role::latest},
            Observable{"free_energy", std::vector{now.free_energy}, Role::latest},
            Observable{"enthalpy", std::vector{now.enthalpy}, Role::conserved, 1}};
  }

  /// One result, `tip_velocity`. If it cannot be trusted it is withheld, with the reason.
  std::vector<Result> findings() const {
    const detail::dendrite::TipMotion tip = tip_history_.motion(melt_, step_);
    Result velocity{"tip_velocity",
                    {tip.speed * parameters().capillary_length() / parameters().diffusivity}};
    const std::string reason = detail::dendrite::reason_to_withhold(parameters(), tip);
    if (!reason.empty()) velocity.withhold(reason);
    return {velocity};
  }

  /// The model's name, parameters and size, for the run's summary and checkpoints.
  const Description& describe() const { return description_; }

  /// The phase and the temperature of the whole grid, on the host of every rank. A grid of over
  /// 512³ cells is thinned to every second cell, or fewer.
  std::vector<Field> fields() const { return melt_.fields(); }

  /// Saves, loads or hashes the fields and the history of the tip.
  void serialize(Archive& archive) {
    archive.value("step", step_);
    melt_.serialize(archive);
    tip_history_.serialize(archive, melt_);
  }

 private:
  static DendriteParameters with_dt(DendriteParameters parameters) {
    parameters.dt = parameters.dt.value_or(parameters.default_dt());
    return parameters;
  }

  Description description_;
  detail::dendrite::Melt<Space, Real> melt_;
  detail::dendrite::TipHistory<Space> tip_history_;
  Index step_ = 0;
};

}  // namespace ergodyn

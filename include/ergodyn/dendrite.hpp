// Dendritic growth: a crystal that grows into its undercooled melt, in two or three dimensions.
//
// The model is the thin-interface phase field of Karma and Rappel, "Quantitative phase-field
// modeling of dendritic growth in two and three dimensions". The phase φ is 1 in the solid and −1
// in the melt, and is coupled to the temperature u. Both advance by explicit steps on the stencil
// engine; models/dendrite/detail/step.hpp has the equations. This header needs only Kokkos, and the
// manual is docs/models/dendrite.md.
#pragma once

#include <ergodyn/models/dendrite/detail/tip.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// The state of a whole dendrite, from `Dendrite::measure`.
struct DendriteMeasurement {
  double solid_fraction;  ///< the mean of (1 + φ)/2
  double enthalpy;        ///< the mean of u − φ/2, which is conserved
  double free_energy;     ///< the integral over the whole grid, as defined in PFHub's benchmark 3
  /// The distance along x from the initial crystal's centre to the tip, in interface widths.
  double tip_position;
};

/// A growing crystal, which `run` and `scan` accept as a model. Lengths are in units of the
/// interface's width W0, and times in its relaxation time τ0.
///
/// With several ranks, every rank must make the same calls. The constructor, `advance`, `serialize`
/// and every function that measures or gathers are collective.
/// @tparam Policies in any order: `Precision<>`, by default double; `Reducer<>` for the sums of
/// `measure`, by default Tree; and `Layout<>` for the phase and the temperature, by default SoA
template <ExecutionSpace Space, class... Policies>
class Dendrite {
  static_assert(detail::PolicyKinds<Precision, Reducer, Layout>::accepts<Policies...>);
  using ReducerTag = detail::stencil::ReducerOf<Policies...>;
  using LayoutTag = detail::stencil::LayoutOf<Policies...>;

 public:
  /// The type of the constructor's parameters.
  using Parameters = DendriteParameters;
  /// The floating-point type of the fields.
  using Real = typename detail::RealTypeOf<Policies...>::type;

  /// Starts with a ball of solid in a melt at uniform undercooling. Throws the InputError of
  /// `validate`.
  Dendrite(const Space& space, const DendriteParameters& parameters)
      : description_(validate(space, parameters)),
        parameters_(with_dt(parameters)),
        domain_(space, detail::dendrite::domain_of(parameters)),
        tip_history_(space, parameters_, mine()) {
    detail::dendrite::SetInitialState<Real, LayoutTag> initial{
        state(),
        {},
        parameters.dx,
        parameters.seed_radius,
        static_cast<Real>(-parameters.undercooling)};
    for (int axis = 0; axis < parameters.dimensions(); ++axis)
      initial.centre[axis] = parameters.origin()[axis] - 0.5;
    apply_stencil(space, "ergodyn::dendrite::seed", mine(), initial);
    domain_.fill_ghosts(first_, Component::components);
    tip_history_.sample_if_due(state(), 0);
  }

  /// Returns what `describe()` would, without allocating the grid. Throws an InputError if a
  /// parameter is out of range, or if the grid cannot be divided among the ranks or would not fit
  /// in memory.
  static Description validate(const Space& space, const DendriteParameters& parameters) {
    parameters.validate();
    Description model = with_parameters(
        Fields::validate(space, detail::dendrite::domain_of(parameters)), with_dt(parameters));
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
      parameters_.dimensions() == 2 ? apply_step<2>() : apply_step<3>();
      if (parameters_.noise > 0) add_noise();
      domain_.fill_ghosts(first_, Component::components);
      tip_history_.sample_if_due(state(), ++step_);
    }
  }

  /// The number of steps taken.
  Index step() const { return step_; }
  /// The time since the start.
  double time() const { return static_cast<double>(step_) * *parameters_.dt; }
  /// The parameters, with `dt` filled in if it was not set.
  const DendriteParameters& parameters() const { return parameters_; }

  /// Measures the whole grid. Waits for the device. Throws an UnstableRun if the fields are no
  /// longer finite.
  DendriteMeasurement measure() {
    const int dimensions = parameters_.dimensions();
    const detail::dendrite::Densities<Real> terms{first_, dimensions - 2, parameters_.dx,
                                                  parameters_.anisotropy, parameters_.coupling()};
    const Array<double, 3> sums = domain_.sum("ergodyn::dendrite::measure", terms);
    const auto cells = static_cast<double>(Box{{}, parameters_.cells()}.cells());
    const double free_energy = sums[2] * std::pow(parameters_.dx, dimensions);
    if (!std::isfinite(free_energy))
      throw UnstableRun(concat("at step ", step_, " the fields are not finite; shorten dt"));
    return {sums[0] / cells, sums[1] / cells, free_energy, tip_history_.position(state())};
  }

  /// The dimensionless speed V d0/D of the tip along x, averaged over the last fifth of the time.
  /// It is NaN unless the tip is resolved, steady, clear of the walls and within the thin-interface
  /// limit; `findings()` then gives the reason. Waits for the device.
  double tip_velocity() const { return findings()[0].estimate.value; }

  /// The cells that this rank owns: its subdomain, without the ghost cells.
  const Box& mine() const { return domain_.mine(); }
  /// A device-side view of this rank's cells, whose components 0 and 1 are the phase and the
  /// temperature. It is valid until the next step, and must not be written.
  GridView<Real, LayoutTag> grid() const {
    GridView<Real, LayoutTag> view = domain_.view();
    view.data += first_ * view.pitch;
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
    const detail::dendrite::TipMotion tip = tip_history_.motion(state(), step_);
    Result velocity{"tip_velocity",
                    {tip.speed * parameters_.capillary_length() / parameters_.diffusivity}};
    const std::string reason = detail::dendrite::reason_to_withhold(parameters_, tip);
    if (!reason.empty()) velocity.withhold(reason);
    return {velocity};
  }

  /// The model's name, parameters and size, for the run's summary and checkpoints.
  const Description& describe() const { return description_; }

  /// The phase and the temperature of the whole grid, on the host of every rank, with coordinates
  /// from the centre of the initial crystal. A grid of over 512³ cells is thinned to every second
  /// cell, or fewer.
  std::vector<Field> fields() const {
    std::vector<Field> both;  // a braced list would copy the fields
    both.push_back(domain_.field("phase", first_ + Component::phase, parameters_.origin()));
    both.push_back(
        domain_.field("temperature", first_ + Component::temperature, parameters_.origin()));
    return both;
  }

  /// Saves, loads or hashes the fields and the history of the tip.
  void serialize(Archive& archive) {
    archive.value("step", step_);
    domain_.serialize(archive, "phase", first_ + Component::phase);
    domain_.serialize(archive, "temperature", first_ + Component::temperature);
    tip_history_.serialize(archive);
  }

 private:
  using Component = detail::dendrite::Component;
  using Fields = Domain<Real, Space, Reducer<ReducerTag>, Layout<LayoutTag>>;

  static DendriteParameters with_dt(DendriteParameters parameters) {
    parameters.dt = parameters.dt.value_or(parameters.default_dt());
    return parameters;
  }

  /// The current copy of the fields.
  detail::dendrite::FieldView<Real, LayoutTag> state() const { return {domain_.view(), first_}; }

  /// Computes the other copy of the fields from the current one, and makes it current.
  template <int Dims>
  void apply_step() {
    using namespace detail::dendrite;
    const char* const label = "ergodyn::dendrite::step";
    const auto c = Coefficients<Real>::of(parameters_);
    first_ == 0 ? domain_.apply(label, Step<Real, Dims, 0>{c})
                : domain_.apply(label, Step<Real, Dims, components>{c});
    first_ = components - first_;
  }

  void add_noise() {
    // The variance of the change of u by one face. A uniform number in ±b has the variance b²/3.
    const double variance = 2 * parameters_.diffusivity * parameters_.noise * *parameters_.dt /
                            std::pow(parameters_.dx, parameters_.dimensions() + 2);
    const auto scale = static_cast<Real>(std::sqrt(3 * variance) * 0x1p-24);
    apply_stencil(domain_.space(), "ergodyn::dendrite::noise", mine(),
                  detail::dendrite::AddNoise<Real, LayoutTag>{
                      state(), parameters_.cells(), random_key(parameters_.seed), step_, scale});
  }

  Description description_;
  DendriteParameters parameters_;
  /// Holds two copies of the fields. Between steps, the ghost cells of the current one are filled.
  Fields domain_;
  int first_ = 0;  ///< the first component of the current copy
  detail::dendrite::TipHistory<Space, Real, LayoutTag> tip_history_;
  Index step_ = 0;
};

}  // namespace ergodyn

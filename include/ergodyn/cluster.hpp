// Dense star clusters, by Hénon's Monte Carlo method. Needs Kokkos alone.
#pragma once

#include <ergodyn/models/cluster/detail/collapse.hpp>
#include <ergodyn/models/cluster/detail/describe.hpp>
#include <ergodyn/models/cluster/detail/list_of.hpp>
#include <ergodyn/models/cluster/evolve.hpp>
#include <ergodyn/policies/lfsr113.hpp>

namespace ergodyn {

/// Takes the policies Layout and Random. G = 1. Every step waits for the instance, since the number
/// of objects depends on it.
template <ExecutionSpace Space, class... Policies>
class Cluster {
  static_assert(detail::PolicyKinds<Layout, Random>::cover<Policies...>,
                "ergodyn: a cluster takes only the policies Layout<> and Random<>");
  using Arrangement = detail::TagOf<Layout, SoA, Policies...>;
  using Generator = detail::TagOf<Random, Philox, Policies...>;

 public:
  using Parameters = ClusterParameters;

  /// A core that has collapsed holds fewer objects, weighted by mass.
  static constexpr Index collapsed_core = detail::cluster::CollapseRule::few_objects;

  Cluster(const Space& space, const ClusterParameters& parameters, const ClusterStart& start)
      : description_(validate(space, parameters, start)),
        stepper_(space, detail::cluster::completed(parameters, start), Arrangement::strides,
                 start.objects(), start.ids()) {
    start.place(stepper_);
    look();
    const ClusterMeasurement first = measure();
    first_mass_ = first.mass;
    first_radius_ = first.half_mass_radius();
    outside_ = -first.internal_energy;
    relaxation_time_ = 0.138 * static_cast<double>(first.objects) *
                       std::sqrt(std::pow(first_radius_, 3) / first.mass) / stepper_.coulomb();
    collapse_rule_ = detail::cluster::CollapseRule(stepper_.survey);
    min_objects_ = std::clamp<Index>(first.objects / 2, 2, 100);
  }

  /// Throws the InputError that the constructor would, or describes the model. Allocates nothing.
  static Description validate(const Space& space, const ClusterParameters& parameters,
                              const ClusterStart& start) {
    return detail::cluster::checked_description<Generator>(
        space, detail::cluster::completed(parameters, start), start,
        detail::name_of<Arrangement>());
  }

  /// Applies it after each step from now on, to every star but those in an encounter that goes on.
  /// No checkpoint holds it.
  template <StellarEvolution Evolution>
  void evolve_with(const Evolution& evolution) {
    require(!evolve_, "a cluster takes one evolution");
    detail::cluster::add_evolution(description_, evolution);
    if constexpr (requires { evolution.longest_step(); }) longest_step_ = evolution.longest_step();
    evolve_ = [evolution](detail::cluster::Store<Space>& store, double time, double dt) {
      for_each(store.space, "ergodyn::cluster::evolution", store.count,
               detail::cluster::Evolve<Evolution>{store.objects(), evolution, time, dt,
                                                  &store.device_counts()->spoilt});
    };
  }

  /// Takes that many steps, or fewer if it comes to its end.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, Index{1} << 61);
    for (Index k = 0; k < steps && !ended_at(); ++k) {
      const double dt = parameters().dt.value_or(
          std::min(1 / stepper_.survey.rate, longest_step_ * relaxation_time_));
      if (!(dt > 0 && std::isfinite(dt)))
        throw UnstableRun(concat("at step ", step_, " the time step is ", dt));
      const std::size_t logged = stepper_.log.size();
      stepper_.step({step_++, dt, 1 / tidal_radius()});
      time_ += dt / relaxation_time_;
      for (std::size_t n = logged; n < stepper_.log.size(); ++n) stepper_.log[n].time = time_;
      if (evolve_) evolve(dt / relaxation_time_);
      if (collapse_time_ < 0 && collapse_rule_.is_met_by(stepper_.survey)) collapse_time_ = time_;
      note_dissolution();
    }
  }

  /// The step, if it has come to the end that it was given, or has dissolved.
  std::optional<Index> ended_at() const {
    const ClusterEnd& until = parameters().until;
    const bool ended = dissolved_ ||
                       (until.collapse && (collapse_time() || !collapse_rule_.applies())) ||
                       time_ >= until.time.value_or(HUGE_VAL);
    return ended ? std::optional(step_) : std::nullopt;
  }

  /// With what the start has settled.
  const Parameters& parameters() const { return stepper_.given(); }
  Index step() const { return step_; }
  /// In initial half-mass relaxation times.
  double time() const { return time_; }
  /// That unit, 0.138 N √(r³/M) / ln γN, in the start's own.
  double relaxation_time() const { return relaxation_time_; }
  std::optional<double> collapse_time() const {
    return collapse_time_ >= 0 ? std::optional(collapse_time_) : std::nullopt;
  }

  ClusterMeasurement measure() { return detail::cluster::measure(stepper_); }

  /// What is conserved: the cluster's energy and all that has left it, less the binaries' at the
  /// start.
  double energy() { return energy_of(measure()); }

  /// Those since the last call, if they are logged. No checkpoint has them.
  std::vector<ClusterEvent> take_events() { return std::exchange(stepper_.log, {}); }

  /// In order of radius, until the next step. The stars of an encounter under way are one object.
  Column<const double, Space> masses() const {
    return stepper_.store.column(detail::cluster::mass);
  }
  Column<const double, Space> radii() const {
    return stepper_.store.column(detail::cluster::radius);
  }
  Column<const double, Space> radial_velocities() const {
    return stepper_.store.column(detail::cluster::radial);
  }
  Column<const double, Space> tangential_velocities() const {
    return stepper_.store.column(detail::cluster::tangential);
  }
  Column<const int, Space> ids() const { return stepper_.store.column(detail::cluster::id); }

  /// A copy on the host, in order of radius. An encounter under way shows as the two that met.
  StarList stars() const {
    StarList list = detail::cluster::list_of(stepper_.store);
    if (std::isfinite(tidal_radius())) list.tidal_radius = tidal_radius();
    return list;
  }

  std::vector<Observable> observe() {
    const ClusterMeasurement now = measure();
    return detail::cluster::observables_of(time_, energy_of(now), now, stepper_.ledger);
  }

  std::vector<Result> findings() const {
    Result collapse{"collapse_time", {collapse_time_}};
    Result dissolution{"dissolution_time", {time_}};
    if (!collapse_rule_.applies() && !collapse_time()) {
      collapse.withhold("the core starts with too few objects to show a collapse; use more stars");
    } else if (!collapse_time()) {
      collapse.withhold(dissolved_ ? "the cluster dissolved first" : "the core has not collapsed");
    }
    if (!dissolved_) dissolution.withhold("the cluster has not dissolved");
    return {collapse, {"relaxation_time", {relaxation_time_}}, dissolution};
  }

  const Description& describe() const { return description_; }
  std::vector<Field> fields() {
    return {detail::cluster::density_profile(stepper_.store, first_radius_)};
  }

  void serialize(Archive& archive) {
    archive.value("step", step_);
    archive.value("time", time_);
    archive.value("collapse_time", collapse_time_);
    archive.value("relaxation_time", relaxation_time_);
    archive.value("first_mass", first_mass_);
    archive.value("first_radius", first_radius_);
    archive.value("outside", outside_);
    for (int k = 0; k < detail::cluster::totals; ++k)
      archive.value(concat("total_", k), stepper_.ledger[k]);
    stepper_.store.serialize(archive);
    archive.array(stepper_.space(), "streams", stepper_.dice.words());
    if (!archive.loading()) return;
    stepper_.log.clear();
    look();
    note_dissolution();
  }

 private:
  double tidal_radius() const {
    return parameters().tidal_radius.value_or(HUGE_VAL) *
           std::cbrt(stepper_.survey.mass / first_mass_);
  }
  void look() { stepper_.look(stepper_.store.build_potential()); }

  double energy_of(const ClusterMeasurement& now) const {
    return now.energy() + outside_ + stepper_.ledger[detail::cluster::escaped_energy] +
           stepper_.ledger[detail::cluster::dissipated];
  }

  /// The method needs many objects, in virial equilibrium. A tide ends that when it strips stars
  /// faster than their orbits adjust, and then what is left is unbound.
  void note_dissolution() {
    dissolved_ = stepper_.store.count < min_objects_;
    if (dissolved_ || !std::isfinite(tidal_radius()) || stepper_.survey.mass > 0.8 * first_mass_)
      return;
    const ClusterMeasurement now = measure();
    dissolved_ = now.kinetic_energy + now.potential_energy > 0;
  }

  void evolve(double dt) {
    const double before = measure().energy();
    evolve_(stepper_.store, time_, dt);
    look();
    outside_ += before - measure().energy();
    stepper_.store.read_counts();
    if (stepper_.store.counts.spoilt > 0)
      throw RunError(concat("at step ", step_, " the evolution gave star ",
                            stepper_.store.counts.spoilt - 1,
                            " a mass that is not above 0, or a radius that cannot be"));
  }

  Description description_;
  detail::cluster::Stepper<Space, Generator> stepper_;
  std::function<void(detail::cluster::Store<Space>&, double, double)> evolve_;
  double longest_step_ = HUGE_VAL;
  Index step_ = 0;
  double time_ = 0;
  double collapse_time_ = -1;
  detail::cluster::CollapseRule collapse_rule_;
  Index min_objects_ = 0;
  bool dissolved_ = false;
  double relaxation_time_ = 0;
  double first_mass_ = 0;
  double first_radius_ = 0;
  double outside_ = 0;  ///< the energy that evolution has taken, less the binaries' at the start
};

}  // namespace ergodyn

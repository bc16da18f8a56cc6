// Dense star clusters, by the Monte Carlo method of Hénon, "The Monte Carlo method". It follows a
// spherical cluster over many relaxation times, with binaries, collisions, stellar evolution and a
// tide.
//
// Each star or binary is a spherical shell on an orbit of given energy and angular momentum. In a
// step, neighbours in radius deflect each other, and then each moves to a random point of its new
// orbit; models/cluster/detail/stepper.hpp lists the stages. This header needs only Kokkos. Input
// and output files are in models/cluster/files.hpp, and the manual is docs/models/cluster.md.
#pragma once

#include <ergodyn/models/cluster/census.hpp>
#include <ergodyn/models/cluster/detail/validation.hpp>
#include <ergodyn/models/cluster/stellar/fits.hpp>

namespace ergodyn {

/// A star cluster on one device, which `run` and `scan` accept as a model.
///
/// Masses, lengths and energies are in the units of the start, with G = 1, but `time()` is in
/// initial half-mass relaxation times; `units()` converts them for a physical start. An "object" is
/// a single star or a binary. The constructor, every step and every measurement wait for the
/// device, since the host needs the number of objects.
/// @tparam Policies in any order; the defaults are `Layout<SoA>`, `Reducer<Tree>` and
/// `Random<Philox>`
template <ExecutionSpace Space, class... Policies>
class Cluster {
  static_assert(detail::PolicyKinds<Layout, Reducer, Random>::accepts<Policies...>);
  using LayoutTag = detail::TagOf<Layout, SoA, Policies...>;
  using ReducerTag = detail::TagOf<Reducer, Tree, Policies...>;
  using Generator = detail::TagOf<Random, Philox, Policies...>;
  using Stepper = detail::cluster::Stepper<Space, Generator, ReducerTag>;
  using Validation = detail::cluster::Validation<Space, Generator, ReducerTag, LayoutTag>;

 public:
  /// The type of the constructor's parameters.
  using Parameters = ClusterParameters;

  /// Puts the stars of `start` on the device. Throws the InputError of `validate`.
  Cluster(const Space& space, const ClusterParameters& parameters, const ClusterStart& start)
      : description_(validate(space, parameters, start)),
        stepper_(space, start.with_defaults(parameters), LayoutTag::strides, start.objects(),
                 start.id_count_),
        start_(start),
        units_(start.load_into(stepper_)) {
    rebuild_potential();
    const ClusterMeasurement initial = measure();
    initial_mass_ = initial.mass;
    initial_half_mass_radius_ = initial.half_mass_radius();
    energy_offset_ = -initial.internal_energy;
    // Spitzer's half-mass relaxation time.
    relaxation_time_ = 0.138 * static_cast<double>(initial.objects) *
                       std::sqrt(std::pow(initial_half_mass_radius_, 3) / initial.mass) /
                       stepper_.coulomb_logarithm();
    if (parameters.galactic_radius) {
      stepper_.parameters.tidal_radius =
          galactic_tidal_radius(initial.mass * units_.mass, *parameters.galactic_radius) /
          units_.length;
      rebuild_potential();  // the averages depend on whether there is a tide
    }
    initial_summary_ = stepper_.summary;
    min_objects_ = std::clamp<Index>(initial.objects / 2, 2, 100);
  }

  /// Returns what `describe()` would, without allocating the cluster. Throws an InputError if a
  /// parameter is out of range, or if the cluster would not fit in the device's memory.
  static Description validate(const Space& space, const ClusterParameters& parameters,
                              const ClusterStart& start) {
    return Validation::describe(space, parameters, start);
  }

  /// As `validate` above, for a cluster that will be given `evolve_with(evolution)`.
  template <StellarEvolution Evolution>
  static Description validate(const Space& space, const ClusterParameters& parameters,
                              const ClusterStart& start, const Evolution& evolution) {
    Description model = validate(space, parameters, start);
    Validation::add_evolution(model, space, parameters, start, evolution);
    return model;
  }

  /// From now on, evolves the stars by a copy of `evolution`. A star waits while it is in an
  /// encounter. A checkpoint does not hold the evolution, so call this again before resuming a run.
  ///
  /// A StellarModel or StellarTracks must be given before the first step, and need physical units.
  /// They replace the stars' radii. Throws an InputError otherwise, if a star's mass is outside the
  /// model's range, or if the cluster has an evolution already.
  template <StellarEvolution Evolution>
  void evolve_with(const Evolution& evolution) {
    require(!rule_ && !stepper_.stellar,
            "evolve_with was called twice; a cluster takes one evolution");
    require(MassRadiusRule<Evolution> || step_ == 0,
            "a stellar model must be given before the first step");
    Validation::add_evolution(description_, stepper_.space(), parameters(), start_, evolution);
    if constexpr (MassRadiusRule<Evolution>) {
      if constexpr (requires { evolution.longest_step(); })
        longest_step_ = evolution.longest_step();
      rule_ = [evolution](detail::cluster::Storage<Space>& storage, double time, double dt) {
        for_each(storage.space, "ergodyn::cluster::evolution", storage.count,
                 detail::cluster::EvolveStars<Evolution>{storage.objects(), evolution, time, dt,
                                                         &storage.device_counters()->invalid_star});
      };
    } else if constexpr (StellarModel<Evolution>) {
      start_lives(evolution);
    } else {
      metallicity_ = evolution.metallicity();
      start_lives(evolution.on(stepper_.space()));
    }
  }

  /// Takes `steps` steps, or fewer if the cluster ends first (see `ended_at`). Throws an
  /// UnstableRun if the time step becomes 0 or infinite, and a RunError if the evolution gives an
  /// invalid star.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, Index{1} << 61);
    for (Index k = 0; k < steps && !ended_at(); ++k) {
      const double longest = stepper_.stellar ? stepper_.stellar->longest_step() / units_.time()
                                              : longest_step_ * relaxation_time_;
      const double dt = parameters().dt.value_or(std::min(1 / stepper_.summary.max_rate, longest));
      if (!(dt > 0 && std::isfinite(dt)))
        throw UnstableRun(concat("at step ", step_, " the time step is ", dt));
      const std::size_t logged = stepper_.event_log.size();
      stepper_.step(step_++, dt, 1 / tidal_radius());
      time_ += dt / relaxation_time_;
      date_events(logged);
      if (rule_) apply_rule(dt / relaxation_time_);
      if (collapse_time_ < 0 && has_collapsed(initial_summary_, stepper_.summary))
        collapse_time_ = time_;
      check_dissolution();
    }
  }

  /// The present step if the cluster has reached ClusterParameters::until or has dissolved, and
  /// otherwise nothing.
  std::optional<Index> ended_at() const {
    const ClusterEnd& until = parameters().until;
    const bool ended =
        dissolved_ ||
        (until.collapse && (collapse_time() || !can_show_collapse(initial_summary_))) ||
        time_ >= until.time.value_or(HUGE_VAL) || time_myr() >= until.time_myr.value_or(HUGE_VAL);
    return ended ? std::optional(step_) : std::nullopt;
  }

  /// The parameters, with `gamma`, `tidal_radius` and `escape` filled in where they have defaults.
  const Parameters& parameters() const { return stepper_.parameters; }
  /// The number of steps taken.
  Index step() const { return step_; }
  /// The time since the start, in initial half-mass relaxation times.
  double time() const { return time_; }
  /// The physical size of the cluster's units, or nothing if its start has none.
  std::optional<ClusterUnits> units() const {
    return start_.is_physical() ? std::optional(units_) : std::nullopt;
  }
  /// The time since the start in Myr, or NaN without physical units.
  double time_myr() const { return start_.is_physical() ? time_ * myr_per_relaxation_time() : NAN; }
  /// Whether the stars evolve by a StellarModel or by StellarTracks.
  bool has_stellar_model() const { return stepper_.stellar.has_value(); }
  /// The initial half-mass relaxation time, 0.138 N √(r³/M) / ln γN, in the start's unit of time.
  double relaxation_time() const { return relaxation_time_; }
  /// The `time()` at which the core collapsed, or nothing if it has not.
  std::optional<double> collapse_time() const {
    return collapse_time_ >= 0 ? std::optional(collapse_time_) : std::nullopt;
  }

  /// Measures the cluster as a whole.
  ClusterMeasurement measure() { return detail::cluster::measure(stepper_); }

  /// Counts the remnants and measures the light. Throws an InputError unless `has_stellar_model`.
  StellarCensus census() {
    require(has_stellar_model(), "a census needs a stellar model; see evolve_with");
    return detail::cluster::Projection(stepper_).census();
  }

  /// The conserved energy: that of the cluster, plus all that escapers, mergers and stellar
  /// evolution have taken, minus the binaries' internal energy at the start. It is −1/4 in Hénon's
  /// units.
  double energy() { return conserved_energy(measure()); }

  /// Returns the events since the last call, and forgets them. There are none unless
  /// ClusterParameters::log_events is set. A checkpoint does not hold them.
  std::vector<ClusterEvent> take_events() { return std::exchange(stepper_.event_log, {}); }

  /// The objects' masses in order of radius, as a device View that is valid until the next step. In
  /// this View and the four below, an encounter in progress is one object.
  Column<const double, Space> masses() const { return column(detail::cluster::mass); }
  /// The objects' distances from the centre, in ascending order; see `masses`.
  Column<const double, Space> radii() const { return column(detail::cluster::radius); }
  /// The objects' radial velocities, positive outwards; see `masses`.
  Column<const double, Space> radial_velocities() const { return column(detail::cluster::v_r); }
  /// The objects' speeds perpendicular to the radius; see `masses`.
  Column<const double, Space> tangential_velocities() const { return column(detail::cluster::v_t); }
  /// The id of each object's first star; see `masses`.
  Column<const int, Space> ids() const { return column(detail::cluster::id); }

  /// Copies the stars, their lives, the units and the present tidal radius to the host, in order of
  /// radius. An encounter in progress is listed as the two objects that met.
  StarList stars() const {
    StarList list = detail::cluster::star_list_of(stepper_.storage);
    if (std::isfinite(tidal_radius())) list.tidal_radius = tidal_radius();
    list.units = units();
    list.metallicity = metallicity_;
    if (!stepper_.stellar) return list;
    const auto records = stepper_.stellar->records();
    const auto life_of = [&](const Star& star) {
      return star.mass > 0 ? records[to_size(star.id)].life_at(stepper_.stellar->time) : StarLife{};
    };
    for (ClusterObject& object : list.objects)
      object.lives = {life_of(object.system.first), life_of(object.system.second)};
    return list;
  }

  /// One row of the time series: the time, the energy, the measurement, and the counts of events.
  std::vector<Observable> observe() {
    const ClusterMeasurement now = measure();
    std::vector<Observable> all;
    const auto add = [&](const std::string& name, auto value, Role role = Role::latest) {
      all.push_back(Observable{name, std::vector{static_cast<double>(value)}, role});
    };
    add("time", time_);
    add("energy", conserved_energy(now), Role::conserved);
    add("objects", now.objects);
    add("binaries", now.binaries);
    add("mass", now.mass);
    add("half_mass_radius", now.half_mass_radius());
    add("core_radius", now.core_radius);
    add("core_density", now.core_density, Role::recorded);
    add("core_objects", now.core_objects, Role::recorded);
    add("anisotropy", now.anisotropy, Role::recorded);
    add("segregation", now.segregation, Role::recorded);
    add("virial_ratio", now.potential_energy < 0 ? -now.kinetic_energy / now.potential_energy : 0,
        Role::recorded);
    add("owed_energy", now.owed_energy);
    add("binding_energy", -now.internal_energy, Role::recorded);
    for (std::size_t k = 0; k < now.fractions.size(); ++k)
      add(concat("lagrange_", now.fractions[k]), now.lagrange_radii[k], Role::recorded);
    add("escaped_energy", stepper_.totals[Total::escaped_energy], Role::recorded);
    add("dissipated_energy", stepper_.totals[Total::dissipated_energy], Role::recorded);
    add("escapers", stepper_.totals[Total::escapers]);
    add("collisions", stepper_.totals[Total::collisions]);
    add("binaries_formed", stepper_.totals[Total::binaries_formed]);
    add("encounters", stepper_.totals[Total::encounters]);
    add("unresolved_encounters", stepper_.totals[Total::unresolved_encounters]);
    if (!start_.is_physical()) return all;
    add("time_myr", time_myr());
    add("mass_msun", now.mass * units_.mass);
    add("half_mass_radius_pc", now.half_mass_radius() * units_.length);
    add("core_radius_pc", now.core_radius * units_.length);
    if (std::isfinite(*parameters().tidal_radius))
      add("tidal_radius_pc", tidal_radius() * units_.length);
    if (!stepper_.stellar) return all;
    const StellarCensus stars = census();
    add("half_light_radius_pc", stars.half_light_radius);
    add("luminosity_lsun", stars.luminosity);
    add("white_dwarfs", stars.white_dwarfs);
    add("neutron_stars", stars.neutron_stars);
    add("black_holes", stars.black_holes);
    add("black_hole_mass_msun", stars.black_hole_mass, Role::recorded);
    add("supernovae", stepper_.stellar->supernovae);
    add("black_hole_mergers", stepper_.stellar->black_hole_mergers);
    add("escaped_black_hole_mergers", stepper_.stellar->escaped_black_hole_mergers);
    add("evolution_mass_msun", stepper_.stellar->lost_mass * units_.mass, Role::recorded);
    add("evolution_energy", stepper_.stellar->lost_energy, Role::recorded);
    return all;
  }

  /// The results `collapse_time`, `relaxation_time` and `dissolution_time`, and what is known of
  /// the physical scales. A time that has not come is withheld, with the reason.
  std::vector<Result> findings() const {
    Result collapse{"collapse_time", {collapse_time_}};
    Result dissolution{"dissolution_time", {time_}};
    if (!can_show_collapse(initial_summary_) && !collapse_time()) {
      collapse.withhold("the core starts with too few objects to show a collapse; use more stars");
    } else if (!collapse_time()) {
      collapse.withhold(dissolved_ ? "the cluster dissolved first" : "the core has not collapsed");
    }
    if (!dissolved_) dissolution.withhold("the cluster has not dissolved");
    std::vector<Result> all{collapse, {"relaxation_time", {relaxation_time_}}, dissolution};
    if (start_.is_physical() || (!start_.list_ && start_.population_.imf != Imf::equal))
      all.push_back({"initial_mass_msun", {initial_mass_ * units_.mass}});
    if (start_.is_physical()) all.push_back({"relaxation_time_myr", {myr_per_relaxation_time()}});
    return all;
  }

  /// The model's name, parameters and size, for the run's summary and checkpoints.
  const Description& describe() const { return description_; }
  /// The mass `density` in 100 bins of log₁₀ r, in the cluster's units. A stellar model adds,
  /// against log₁₀ of the projected radius in parsecs, the `surface_brightness` in solar
  /// luminosities per square parsec, and the `velocity_dispersion` of that light along the line of
  /// sight, in km/s.
  std::vector<Field> fields() {
    std::vector<Field> all;
    if (stepper_.stellar) all = detail::cluster::Projection(stepper_).profiles();
    all.insert(all.begin(),
               detail::cluster::density_profile(stepper_.storage, initial_half_mass_radius_));
    return all;
  }

  /// Saves, loads or hashes the state. Loading drops any events that have not been taken.
  void serialize(Archive& archive) {
    archive.value("step", step_);
    archive.value("time", time_);
    archive.value("collapse_time", collapse_time_);
    archive.value("relaxation_time", relaxation_time_);
    archive.value("first_mass", initial_mass_);
    archive.value("first_radius", initial_half_mass_radius_);
    archive.value("outside", energy_offset_);
    stepper_.serialize(archive);
    if (!archive.loading()) return;
    rebuild_potential();
    check_dissolution();
  }

 private:
  using Total = detail::cluster::Total;

  /// Starts the stars' lives. Their new radii may widen binaries, whose energy is then counted
  /// anew.
  template <class Model>
  void start_lives(const Model& model) {
    const double before = measure().internal_energy;
    stepper_.stellar.emplace(stepper_.storage, model, units_, start_.id_count_,
                             start_.star_records(), !start_.list_);
    stepper_.parameters.accuracy.compact_radius =
        detail::stellar::max_remnant_radius / units_.solar_radii();
    rebuild_potential();
    energy_offset_ += before - measure().internal_energy;
  }

  double myr_per_relaxation_time() const { return relaxation_time_ * units_.time(); }

  /// Sets the times of the events from number `first` on, which the last step has logged, and puts
  /// them in that order.
  void date_events(std::size_t first) {
    const auto begin = stepper_.event_log.begin() + static_cast<Index>(first);
    for (auto event = begin; event != stepper_.event_log.end(); ++event)
      event->time = event->is_stellar()
                        ? std::min(time_, event->stellar.time / myr_per_relaxation_time())
                        : time_;
    std::stable_partition(begin, stepper_.event_log.end(), std::mem_fn(&ClusterEvent::is_stellar));
  }

  /// A View of one column of the objects.
  auto column(auto which) const { return stepper_.storage.column(which); }

  /// The present tidal radius, or infinity if there is no tide.
  double tidal_radius() const {
    return *parameters().tidal_radius * std::cbrt(stepper_.summary.mass / initial_mass_);
  }

  /// Brings the potential and the averages up to date, after the objects were changed outside a
  /// step.
  void rebuild_potential() { stepper_.update_averages(stepper_.storage.build_potential()); }

  double conserved_energy(const ClusterMeasurement& now) const {
    return now.energy() + energy_offset_ + stepper_.totals[Total::escaped_energy] +
           stepper_.totals[Total::dissipated_energy] +
           (stepper_.stellar ? stepper_.stellar->lost_energy : 0);
  }

  /// The method needs many objects in virial equilibrium. The cluster has dissolved if too few are
  /// left, or if a tide has stripped stars faster than the orbits adjust, and left the rest
  /// unbound.
  void check_dissolution() {
    constexpr double intact_mass = 0.8;  // above this share of its mass, a cluster counts as bound
    dissolved_ =
        stepper_.storage.count < min_objects_ ||
        (std::isfinite(tidal_radius()) && stepper_.summary.mass <= intact_mass * initial_mass_ &&
         stepper_.summary.orbital_energy > 0);
  }

  /// Applies the MassRadiusRule for `dt` relaxation times, and books the energy that it takes.
  void apply_rule(double dt) {
    const double before = measure().energy();
    rule_(stepper_.storage, time_, dt);
    rebuild_potential();
    energy_offset_ += before - measure().energy();
    stepper_.storage.read_counters();
    detail::cluster::require_valid_stars(stepper_.storage.counters, step_);
  }

  Description description_;
  Stepper stepper_;
  ClusterStart start_;
  ClusterUnits units_;                 ///< see ClusterStart::load_into
  std::optional<double> metallicity_;  ///< of the fitted tracks, if the stars follow those
  /// Launches the MassRadiusRule, given the time and the step; empty if there is none.
  std::function<void(detail::cluster::Storage<Space>&, double, double)> rule_;
  double longest_step_ = HUGE_VAL;  ///< the rule's limit, in relaxation times
  Index step_ = 0;
  double time_ = 0;
  double collapse_time_ = -1;                          ///< negative until the core has collapsed
  detail::cluster::ClusterSummary initial_summary_{};  ///< what a collapse is judged against
  Index min_objects_ = 0;  ///< with fewer objects the cluster has dissolved
  bool dissolved_ = false;
  double relaxation_time_ = 0;
  double initial_mass_ = 0;
  double initial_half_mass_radius_ = 0;
  /// The energy that the rule has taken, minus the binaries' internal energy at the start.
  double energy_offset_ = 0;
};

}  // namespace ergodyn

// The class GaugeTheory: Monte Carlo simulation of a pure lattice gauge theory, for any group that
// meets a concept of gauge/group.hpp. The default action is Wilson's, S = β Σ (1 − P), where P is
// the normalised trace of a plaquette.
//
// Links are updated by heat bath and overrelaxation, one axis and one checkerboard colour at a
// time, or by hybrid Monte Carlo. The last axis is time. su2.hpp and su3.hpp name the shipped
// models, and docs/models/gauge-engine.md is the manual.
#pragma once

#include <ergodyn/engines/gauge/detail/flow.hpp>
#include <ergodyn/engines/gauge/detail/setup.hpp>
#include <ergodyn/engines/gauge/detail/update.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {
namespace detail::gauge {

template <class Model>
class Batch;

}  // namespace detail::gauge

/// One gauge field on a periodic lattice of two to four dimensions.
///
/// Under MPI, every rank must make the same calls, and gets the same results. Every function that
/// measures or copies links waits for the device, except `observe_later`.
/// @tparam SpaceType a Kokkos execution space
/// @tparam GroupType a GaugeGroup, such as Su2Group or U1Group, or a MatrixGaugeGroup
/// @tparam Policies in any order; the defaults are `Precision<double>`, `Layout<SoA>`,
///   `Lattice<Checkerboard>`, `Reducer<Exact>`, `Random<Philox>`, `Action<WilsonAction>` and
///   `Integrator<Scheme>`, which leaves the choice to HmcOptions::integrator
template <class SpaceType, class GroupType, class... Policies>
class GaugeTheory {
  static_assert(ExecutionSpace<SpaceType>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(detail::PolicyKinds<Precision, Layout, Lattice, Reducer, Random, Integrator,
                                    Action>::accepts<Policies...>);
  static_assert(GaugeGroup<GroupType> || MatrixGaugeGroup<GroupType>,
                "ergodyn: a gauge group has `reals`, `energy_factor`, `multiply`, `propose` and "
                "`complete`, or is a MatrixGaugeGroup");

  // If an assertion above fails, valid types stand in, so that no further errors follow.
  using Space =
      std::conditional_t<ExecutionSpace<SpaceType>, SpaceType, Kokkos::DefaultExecutionSpace>;
  using LayoutTag = detail::TagOf<Layout, SoA, Policies...>;
  using ReducerTag = detail::TagOf<Reducer, Exact, Policies...>;
  using Order = detail::TagOf<Lattice, Checkerboard, Policies...>;
  using SchemeTag = detail::TagOf<Integrator, Scheme, Policies...>;
  using ActionTag = detail::TagOf<Action, WilsonAction, Policies...>;
  using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
  static_assert(
      TiledOrder<Order> || detail::is_serial<Space>,
      "ergodyn: this Lattice<> visits a gauge field's sites in turn, which needs Kokkos::Serial");

 public:
  /// The gauge group.
  using Group =
      std::conditional_t<GaugeGroup<GroupType> || MatrixGaugeGroup<GroupType>, GroupType, Su2Group>;
  /// The type of a link's components, from the `Precision` policy.
  using Real = typename detail::RealTypeOf<Policies...>::type;
  /// The type of a link: a GroupElement, or the `Element` of a MatrixGaugeGroup.
  using Element = typename detail::gauge::LinkType<Group, Real>::type;
  /// The constructor's parameters.
  using Parameters = GaugeParametersOf<Order>;

  /// Allocates the links, and sets them to the cold start, the hot start or the file to load.
  /// `action` gives the coefficients of an `Action` policy.
  /// @throws InputError if a parameter is out of range, the file is bad, or memory is too small
  GaugeTheory(const Space& space, const Parameters& parameters, const ActionTag& action = {})
      : parameters_(Setup::completed(parameters)),
        action_(action),
        description_(validate(space, parameters_, action)),
        sweep_(space, Setup::domain(parameters_)),
        links_(space, sweep_.domain(), "ergodyn::gauge::links", dimensions(), LayoutTag{}) {
    if constexpr (has_tiles) tiles_ = {space, sweep_.grid(), tiling_.tile};
    start();
  }

  /// Checks the parameters and describes the model, without allocating it. It reads and checks any
  /// file to load, except that only the constructor can verify the plaquette and link trace in the
  /// file's header.
  /// @throws InputError in the same cases as the constructor
  static Description validate(const Space& space, const Parameters& parameters,
                              const ActionTag& action = {}) {
    Description description = Setup::validate(space, Setup::completed(parameters), action);
    description.parameters.emplace_back("precision", detail::name_of<Real>());
    description.parameters.emplace_back("random", detail::name_of<Generator>());
    if (!std::same_as<ReducerTag, Exact>)
      description.parameters.emplace_back("reducer", detail::name_of<ReducerTag>());
    description.settings.emplace_back("layout", detail::name_of<LayoutTag>());
    return description;
  }

  /// Takes `steps` steps. A step is heat bath in the order of the `Lattice` policy, by default one
  /// sweep, or else a trajectory of hybrid Monte Carlo. Parameters::overrelax sweeps of
  /// overrelaxation follow. Only hybrid Monte Carlo waits for the device.
  /// @throws UnstableRun if hybrid Monte Carlo finds no step size, accepts no trajectory, or meets
  /// an action that is not finite
  void advance(Index steps) {
    require_steps(steps);
    for (; steps > 0; --steps, ++step_) {
      ++version_;
      if (hmc_) {
        const detail::gauge::Dynamics<Space, Element, ActionTag> dynamics{
            sweep_, evolution(), action_, parameters_.beta};
        hmc_->template advance<Generator>(dynamics, links_, key(), step_);
      }
      if constexpr (Setup::is_wilson) {
        // Only the last sweep stores its PlaquetteShares.
        const auto shares_of = [&](int sweep) {
          return steps == 1 && sweep == parameters_.overrelax ? shares() : Shares{};
        };
        if (!hmc_) heat_bath_in_order(step_, shares_of(0));
        for (int sweep = 1; sweep <= parameters_.overrelax; ++sweep)
          overrelax_links(links_, shares_of(sweep));
        if (steps == 1 && shares().data != nullptr) shares_version_ = version_;
      }
    }
  }

  /// Queues one sweep of overrelaxation, which leaves the Wilson action unchanged. It is in
  /// checkerboard order under every `Lattice` policy, and does not count as a step.
  void overrelax() {
    static_assert(Setup::is_wilson, "ergodyn: overrelaxation needs the Wilson action");
    ++version_;
    overrelax_links(links_);
  }

  /// The number of steps taken so far.
  Index step() const { return step_; }
  /// The parameters that the model was built with, including the size if a file supplied it.
  const Parameters& parameters() const { return parameters_; }
  /// The sides of the lattice, with time last.
  const std::vector<Index>& size() const { return parameters_.size; }
  /// The latest trajectory of hybrid Monte Carlo, if there has been any.
  std::optional<HmcTrajectory> trajectory() const { return hmc_ ? hmc_->latest() : std::nullopt; }

  /// Measures the mean plaquette of the present field.
  Plaquette plaquette() {
    return detail::gauge::measure_plaquettes<ReducerTag>(sweep_, batch_of_one())()[0];
  }

  /// Measures the Polyakov loop, and its correlator up to `distance`.
  /// @throws InputError unless `distance` is from 0 to half the shortest spatial side
  Polyakov polyakov(int distance = 0) {
    detail::gauge::check_correlator(distance, size());
    return polyakov_.measure(sweep_, batch_of_one(), distance)()[0];
  }

  /// Measures Wilson loops. Smearing and multihit work on copies, so the field is unchanged.
  /// @throws InputError if an option is out of range
  WilsonLoops wilson_loops(const WilsonLoopOptions& options) {
    Setup::check_loops(options, size());
    if (options.size == 0) return {};
    return loops_.measure(sweep_, links_.view(), parameters_.beta, options);
  }

  /// Applies the gradient flow to a copy of the field, and returns the energy density and the
  /// topological charge after each step. The steps are of equal length, at most `options.step`, and
  /// end at `options.time`. The flow is that of the Wilson action under every `Action` policy.
  /// @throws InputError if an option is out of range
  std::vector<FlowPoint> flow_curve(const FlowOptions& options) {
    const detail::gauge::FlowPlan plan = detail::gauge::plan_flow<Group>(options, size());
    if (plan.max_steps == 0) return {};
    return detail::gauge::gradient_flow<ReducerTag>(sweep_, evolution(), links_.view(), plan);
  }

  /// Returns only the energy densities of `flow_curve`.
  std::vector<double> flow(const FlowOptions& options) {
    std::vector<double> energies;
    for (const FlowPoint& point : flow_curve(options)) energies.push_back(point.energy);
    return energies;
  }

  /// This rank's links in device memory. docs/models/gauge-engine.md gives the layout.
  const auto& links() const {
    links_are_exposed_ = true;
    return links_.memory();
  }

  /// Returns a host copy of time slice `t`. The link from site i along axis μ is element
  /// `dimensions * i + μ`, and sites are numbered with x varying fastest.
  /// @throws InputError if `t` is out of range
  std::vector<Element> layer(Index t) const {
    return detail::gauge::get_layer(sweep_, links_.view(), t);
  }

  /// Overwrites time slice `t` with `links`, given in the order of layer().
  /// @throws InputError if `t` or the number of links is wrong, or a link is 1e-4 from the group
  void set_layer(Index t, std::vector<Element> links) {
    const std::size_t count = detail::gauge::links_per_layer(sweep_.grid().geometry);
    require(links.size() == count, "a layer has ", count, " links, and ", links.size(),
            " were given");
    for (const Element& link : links)
      require(link.deviation() < detail::gauge::unitarity_tolerance, "a link is ", link.deviation(),
              " away from the group; it must be unitary");
    ++version_;
    detail::gauge::copy_layer(sweep_, links_.view(), t, links, true);
    links_.fill_ghosts();
  }

  /// Writes the field to a NERSC file if `path` ends in .nersc, and otherwise to an ILDG file.
  /// @throws InputError unless the theory is SU(2) or SU(3) in four dimensions
  void save(const std::filesystem::path& path) {
    detail::gauge::write_links(path, file_record(), sweep_, links_.view());
  }

  /// Copies the field to the host of rank 0, and returns the job that writes it as save() would. On
  /// the other ranks the job does nothing. A field of over 1 GiB is not copied, but written at
  /// once.
  /// @throws InputError as save() does
  WriteJob save_later(const std::filesystem::path& path) {
    return detail::gauge::write_links_later(path, file_record(), sweep_, links_.view());
  }

  /// Replaces the links with those of an ILDG or NERSC file of the same size. The step count and
  /// the random stream stay as they are.
  /// @throws InputError if the file is bad; if its header was sound, the old links are then lost
  void load(const std::filesystem::path& path) { read(path); }

  /// Measures all that the parameters ask for, for the run loop to record and average.
  std::vector<Observable> observe() { return observe_later()(); }

  /// As `observe`, but without waiting for the plaquette and the Polyakov loop.
  PendingObservation observe_later() {
    // From now on, sweeps that can do so store the plaquettes that they compute on their way.
    if (!MatrixGaugeGroup<Group> && std::same_as<Order, Checkerboard> && !hmc_)
      detail::reserve(sweep_.space(), shares_, "ergodyn::gauge::shares",
                      (dimensions() - 1) * sweep_.grid().stored.cells());
    return complete_later(
        measure_later(batch_of_one(), is_unchanged_since(shares_version_) ? shares() : Shares{}),
        0);
  }

  /// Says whether `observe` leaves out the Wilson loops and the flow, as in a run's warm-up.
  void skip_costly_measurements(bool skip) { skips_costly_ = skip; }

  /// The parameters, derived results and exact values, for the run loop.
  const Description& describe() const { return description_; }

  /// Saves, loads or hashes the links, the step count and the state of hybrid Monte Carlo.
  void serialize(Archive& archive) {
    if (archive.loading()) ++version_;
    archive.value("step", step_);
    links_.serialize(archive);
    if (hmc_) archive.part("hmc", *hmc_);
  }

 private:
  friend class detail::gauge::Batch<GaugeTheory>;
  using Setup = detail::gauge::GaugeSetup<Space, Element, LayoutTag, Order, SchemeTag, ActionTag>;
  using LinkBatch = detail::gauge::LinkBatch<Element>;
  using HeatBath = detail::gauge::HeatBath<Element, Generator>;
  using Shares = detail::gauge::PlaquetteShares<Element>;
  /// Returns the plaquette and the Polyakov loop of one lattice of a batch.
  using PendingMeasurements = std::function<GaugeMeasurements(int)>;
  static constexpr bool has_tiles = TiledOrder<Order> && !std::same_as<Order, Checkerboard>;
  /// Sweeps number their random draws from 0 to one less than this. A hot start uses this number.
  static constexpr Index max_sweeps = (Index{1} << 48) - 1;

  int dimensions() const { return static_cast<int>(size().size()); }
  RandomKey key() const { return random_key<Generator>(parameters_.seed, stream_); }
  Shares shares() const { return {shares_.data(), sweep_.grid().stored.cells()}; }
  /// Whether a measurement of that version of the links still holds.
  bool is_unchanged_since(Index version) const {
    return version == version_ && !links_are_exposed_;
  }
  LinkBatch batch_of_one() const { return {links_.view()}; }

  /// The header of a file of the present field.
  detail::gauge::GaugeRecord file_record() {
    Setup::require_file_format(dimensions());
    const Plaquette now = plaquette();
    const GaugeFileInfo info{size(), step_ > 0 ? parameters_.beta : loaded_.beta,
                             loaded_.sweeps + step_, Setup::colours};
    return {info, sizeof(Real), now.mean, now.link_trace};
  }

  void require_steps(Index steps) const {
    require_within<Index>("steps", steps, 0, max_sweeps / tiling_.hits - step_);
  }

  detail::gauge::Evolution<Space, Element>& evolution() {
    return evolution_ ? *evolution_ : evolution_.emplace(sweep_);
  }

  void start() {
    using namespace detail::gauge;
    constexpr const char* label = "ergodyn::gauge::start";
    if (!parameters_.load.empty()) {
      // So that each job of a chain draws new numbers.
      stream_ += detail::hash_text(read(parameters_.load));
      return;
    }
    const bool hot = parameters_.start == GaugeStart::hot;
    sweep_.for_each_link(label, dimensions(), IdentityLinks<Element>{links_.view()});
    if constexpr (MatrixGaugeGroup<Group>) {
      const HaarLinks<Element, Generator> haar{sweep_.grid(), links_.view(), key(), max_sweeps};
      if (hot) sweep_.for_each_link(label, dimensions(), haar);
    }
    links_.fill_ghosts();
    if constexpr (!MatrixGaugeGroup<Group>) {
      if (hot) heat_bath(links_, heat_bath_rule(0, max_sweeps));
    }
  }

  /// Loads a file, and returns the hash of its links.
  std::string read(const std::filesystem::path& path) {
    Setup::require_file_format(dimensions());
    ++version_;
    std::optional<detail::gauge::GaugeReader> reader;
    std::string hash;
    parameters_.ranks.agree([&] {
      hash = detail::gauge::read_links(reader.emplace(path, size(), Setup::colours), sweep_,
                                       links_.view());
    });
    loaded_ = reader->info();
    links_.fill_ghosts();
    const Plaquette found = plaquette();
    reader->check_against_header(found.mean, found.link_trace);
    return hash;
  }

  /// The heat bath of the links along the first axis. `sweep` numbers its random draws.
  HeatBath heat_bath_rule(double beta, Index sweep, const Shares& shares = {}) const {
    return {{links_.view(), 0}, static_cast<Real>(beta), key(), sweep, shares};
  }

  /// One checkerboard sweep of heat bath, of `links_` or a batch, or only of the tiles given.
  void heat_bath(auto& links, const HeatBath& rule, const auto&... tiles) {
    sweep_.update("ergodyn::gauge::heat_bath", links, rule, tiles...);
  }

  /// One sweep of overrelaxation, of `links_` or a batch.
  void overrelax_links(auto& links, const Shares& shares = {}) {
    sweep_.update("ergodyn::gauge::overrelax", links,
                  detail::gauge::Overrelax<Element>{{links_.view(), 0}, shares});
  }

  /// The heat bath of one step, as the `Lattice` policy orders it.
  void heat_bath_in_order(Index step, const Shares& shares) {
    HeatBath rule = heat_bath_rule(parameters_.beta, step, shares);
    if constexpr (has_tiles) {
      for (const detail::gauge::TileCells& tiles : tiles_.colours()) {
        for (rule.step = step * tiling_.hits; rule.step < (step + 1) * tiling_.hits; ++rule.step)
          tiles_.colours().size() > 1 ? heat_bath(links_, rule, tiles) : heat_bath(links_, rule);
      }
    } else if constexpr (TiledOrder<Order>) {
      heat_bath(links_, rule);
    } else {
      const detail::ProfileRegion region("ergodyn::gauge::heat_bath");
      detail::gauge::visit_links<Generator>(sweep_.grid(), parameters_.lattice, key(), step, rule);
    }
  }

  /// Queues the plaquettes and the Polyakov loops of a batch. The first to need them waits.
  PendingMeasurements measure_later(const LinkBatch& batch, const Shares& shares = {}) {
    auto plaquettes = detail::gauge::measure_plaquettes<ReducerTag>(sweep_, batch, shares);
    auto loops = polyakov_.measure(sweep_, batch, parameters_.correlator);
    using Both = std::pair<std::vector<Plaquette>, std::vector<Polyakov>>;
    return [plaquettes = std::move(plaquettes), loops = std::move(loops),
            both = std::make_shared<Both>()](int lattice) {
      if (both->first.empty()) *both = {plaquettes(), loops()};
      return GaugeMeasurements{both->first[to_size(lattice)], both->second[to_size(lattice)]};
    };
  }

  /// Adds the costly measurements to the pending ones of a batch. `lattice` is this field's index
  /// there.
  PendingObservation complete_later(PendingMeasurements pending, int lattice) {
    GaugeMeasurements rest{{}, {}, {}, {}, trajectory()};
    if (!skips_costly_) {
      rest.loops = wilson_loops(parameters_.loops);
      if (parameters_.flow.time > 0) rest.flow = flow_curve(parameters_.flow);
    }
    return [pending = std::move(pending), lattice, rest = std::move(rest),
            parameters = parameters_] {
      const GaugeMeasurements quick = pending(lattice);
      return detail::gauge::observables<Group>(
          parameters, {quick.plaquette, quick.polyakov, rest.loops, rest.flow, rest.trajectory});
    };
  }

  Parameters parameters_;
  ActionTag action_;
  Description description_;
  detail::gauge::LinkSweep<Space, Element> sweep_;
  detail::gauge::LinkField<Element, Space> links_;
  Tiling tiling_ = detail::checked_tiling(parameters_.lattice);
  detail::gauge::LinkTiles<Space> tiles_;  // empty unless has_tiles
  std::optional<detail::gauge::HybridMonteCarlo> hmc_ = Setup::hybrid_monte_carlo(parameters_);
  std::optional<detail::gauge::Evolution<Space, Element>> evolution_;  // for the flow and HMC
  detail::gauge::PolyakovMeter<Space, Element, ReducerTag> polyakov_;
  detail::gauge::WilsonLoopMeter<Space, Element, ReducerTag> loops_;
  GaugeFileInfo loaded_;  // the header of the loaded file, which save() carries over
  Index step_ = 0;
  Index version_ = 0;                       // counts the changes of the links
  mutable bool links_are_exposed_ = false;  // by links(), through which a user may change them
  Buffer<Real, Space> shares_;  // the PlaquetteShares; empty until the field is observed
  Index shares_version_ = -1;   // of the links that `shares_` belongs to
  bool skips_costly_ = false;
  // A hash of the size and β selects the random stream, so that a scan's points are independent.
  std::uint64_t stream_ =
      parameters_.stream + detail::hash_text(concat(join(size(), "x"), ' ', parameters_.beta));
};

}  // namespace ergodyn

// The class GaugeTheory: Monte Carlo simulation of a pure lattice gauge theory with the Wilson
// action S = β Σ (1 − P), where P is the normalised trace of a plaquette.
//
// Links are updated by heat bath and overrelaxation, one axis and one checkerboard colour at a
// time. The last axis is time. The kernels are in detail/, and su2.hpp names the models Su2 and U1.
#pragma once

#include <ergodyn/engines/gauge/detail/observables.hpp>
#include <ergodyn/engines/gauge/detail/report.hpp>
#include <ergodyn/engines/gauge/detail/time_slices.hpp>
#include <ergodyn/engines/gauge/detail/wilson_loops.hpp>
#include <ergodyn/engines/gauge/reader.hpp>
#include <ergodyn/engines/gauge/su2_group.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// One gauge field on a periodic lattice of two to four dimensions.
///
/// Under MPI, every rank must make the same calls, and gets the same results. Every function that
/// measures or copies links waits for the device.
/// @tparam SpaceType a Kokkos execution space
/// @tparam GroupType a GaugeGroup, such as Su2Group or U1Group
/// @tparam Policies in any order; the defaults are `Precision<double>`, `Layout<SoA>`,
///   `Lattice<Checkerboard>`, `Reducer<Exact>` and `Random<Philox>`
template <class SpaceType, class GroupType, class... Policies>
class GaugeTheory {
  static_assert(ExecutionSpace<SpaceType>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(
      detail::PolicyKinds<Precision, Layout, Lattice, Reducer, Random>::accepts<Policies...>);
  static_assert(
      GaugeGroup<GroupType>,
      "ergodyn: a gauge group has `reals`, `energy_factor`, `multiply`, `propose` and `complete`");

  // If an assertion above fails, valid types stand in, so that no further errors follow.
  using Space =
      std::conditional_t<ExecutionSpace<SpaceType>, SpaceType, Kokkos::DefaultExecutionSpace>;
  using Group = std::conditional_t<GaugeGroup<GroupType>, GroupType, Su2Group>;
  using LayoutTag = detail::TagOf<Layout, SoA, Policies...>;
  using ReducerTag = detail::TagOf<Reducer, Exact, Policies...>;
  using Order = detail::TagOf<Lattice, Checkerboard, Policies...>;
  using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
  static_assert(
      TiledOrder<Order> || detail::is_serial<Space>,
      "ergodyn: this Lattice<> visits a gauge field's sites in turn, which needs Kokkos::Serial");

 public:
  /// The type of a link's components, from the `Precision` policy.
  using Real = typename detail::RealTypeOf<Policies...>::type;
  /// The type of a link.
  using Element = GroupElement<Group, Real>;
  /// The constructor's parameters.
  using Parameters = GaugeParametersOf<Order>;

  /// Allocates the links, and sets them to the cold start, the hot start or the file to load.
  /// @throws InputError if a parameter is out of range, the file is bad, or memory is too small
  GaugeTheory(const Space& space, const Parameters& parameters)
      : parameters_(with_size_from_file(parameters)),
        description_(validate(space, parameters_)),
        sweep_(space, parameters_.size, decompose(parameters_)),
        polyakov_(sweep_) {
    const Index span =
        detail::required_span<LayoutTag>(2 * sweep_.grid().stored.cells(), dimensions());
    memory_ = detail::allocate<Element>(space, "ergodyn::gauge::links", span);
    detail::fill(space, memory_.data(), span, Element::one());
    links_ = sweep_.template links<LayoutTag>(memory_);
    if constexpr (has_tiles) tiles_ = {space, sweep_.grid(), tiling_.tile};
    if (parameters_.start == GaugeStart::hot) heat_bath(0, max_sweeps);
    if (!parameters_.load.empty()) load();
  }

  /// Checks the parameters and describes the model, without allocating it. It reads and checks any
  /// file to load, except that only the constructor can verify the plaquette and link trace in the
  /// file's header.
  /// @throws InputError in the same cases as the constructor
  static Description validate(const Space& space, const Parameters& requested) {
    const Parameters parameters = with_size_from_file(requested);
    const Cartesian decomposition = decompose(parameters);
    check_parameters(parameters);
    detail::gauge::check(parameters.loops, parameters.size);
    detail::gauge::check(parameters.flow);
    detail::gauge::check_correlator(parameters.correlator, parameters.size);
    require(TiledOrder<Order> || parameters.ranks.size() == 1, "there are ",
            parameters.ranks.size(),
            " ranks, but this site order cannot divide a lattice among ranks");
    const Tiling tiling = detail::sweep::checked_tiling(parameters.lattice);
    const double bytes = bytes_needed(parameters, decomposition);
    std::string hash;
    parameters.ranks.agree([&] {
      const std::string size = join(parameters.size, "x");
      require_memory(space, "the links of " + size + " sites", bytes,
                     parameters.ranks.size_on_node());
      require(detail::sweep::stored_cells(decomposition) < 0x1p30, "size is ", size,
              "; a rank may hold at most 2^31 sites");
      if (!parameters.load.empty())
        hash = Reader(parameters.load, parameters.size, 2).read([](int, const auto&) {});
    });
    Description description = detail::gauge::describe<Group>(parameters, tiling, hash);
    description.bytes = bytes;
    description.machine = machine_of(space);
    description.parameters.emplace_back("precision", detail::name_of<Real>());
    description.parameters.emplace_back("random", detail::name_of<Generator>());
    if (!std::same_as<ReducerTag, Exact>)
      description.parameters.emplace_back("reducer", detail::name_of<ReducerTag>());
    description.settings.emplace_back("layout", detail::name_of<LayoutTag>());
    return description;
  }

  /// Queues `steps` steps on the execution space instance. A step is heat bath in the order of
  /// the `Lattice` policy, by default one sweep, and then Parameters::overrelax sweeps of
  /// overrelaxation.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, max_sweeps / tiling_.hits - step_);
    for (; steps > 0; --steps) {
      heat_bath_in_order(step_++);
      for (int sweep = 0; sweep < parameters_.overrelax; ++sweep) overrelax();
    }
  }

  /// Queues one sweep of overrelaxation, which leaves the action unchanged. It is in checkerboard
  /// order under every `Lattice` policy, and does not count as a step.
  void overrelax() {
    for (const int axis : sweep_.axes())
      sweep_.update("ergodyn::gauge::overrelax", links_[axis],
                    detail::gauge::Overrelax<Element>{Staples::of(links_, axis)});
  }

  /// The number of steps taken so far.
  Index step() const { return step_; }
  /// The parameters that the model was built with, including the size if a file supplied it.
  const Parameters& parameters() const { return parameters_; }
  /// The sides of the lattice, with time last.
  const std::vector<Index>& size() const { return parameters_.size; }

  /// Measures the mean plaquette of the present field.
  Plaquette plaquette() {
    const auto sums = sweep_.template mean<ReducerTag>(
        "ergodyn::gauge::plaquette", detail::gauge::PlaquetteSums<Element>{links_});
    const int d = dimensions();
    return {2 * (sums[0] + sums[1]) / (d * (d - 1)),
            d > 2 ? 2 * sums[0] / ((d - 1) * (d - 2)) : unknown, sums[1] / (d - 1), sums[2] / d};
  }

  /// Measures the Polyakov loop, and its correlator up to `distance`.
  /// @throws InputError unless `distance` is from 0 to half the shortest spatial side
  Polyakov polyakov(int distance = 0) {
    detail::gauge::check_correlator(distance, size());
    return polyakov_.measure(sweep_, links_, distance);
  }

  /// Measures Wilson loops. Smearing and multihit work on copies, so the field is unchanged.
  /// @throws InputError if an option is out of range
  WilsonLoops wilson_loops(const WilsonLoopOptions& options) {
    detail::gauge::check(options, size());
    if (options.size == 0) return {};
    return loops_.measure(sweep_, links_, parameters_.beta, options);
  }

  /// Applies the gradient flow to a copy of the field, and returns the energy density E after each
  /// step. The steps are of equal length, at most `options.step`, and end at `options.time`.
  /// @throws InputError if an option is out of range
  std::vector<double> flow(const FlowOptions& options) {
    detail::gauge::check(options);
    if (options.time == 0) return {};
    return detail::gauge::gradient_flow<ReducerTag>(sweep_, links_, options, flow_memory_);
  }

  /// This rank's links in device memory. docs/models/su2.md gives the layout.
  const Buffer<Element, Space>& links() const { return memory_; }

  /// Returns a host copy of time slice `t`. The link from site i along axis μ is element
  /// `dimensions * i + μ`, and sites are numbered with x varying fastest.
  /// @throws InputError if `t` is out of range
  std::vector<Element> layer(Index t) const { return detail::gauge::get_layer(sweep_, links_, t); }

  /// Overwrites time slice `t` with `links`, given in the order of layer().
  /// @throws InputError if `t` or the number of links is wrong, or a link's norm is not 1 to 1e-4
  void set_layer(Index t, std::vector<Element> links) {
    const std::size_t count = detail::gauge::links_per_layer(sweep_.grid().geometry);
    require(links.size() == count, "a layer has ", count, " links, and ", links.size(),
            " were given");
    for (const Element& link : links)
      require(std::abs(link.norm() - 1) < detail::gauge::unitarity_tolerance, "a link has norm ",
              link.norm(), "; it must be 1");
    detail::gauge::copy_layer(sweep_, links_, t, links, true);
    sweep_.fill_ghosts(links_);
  }

  /// Writes the field to a NERSC file if `path` ends in .nersc, and otherwise to an ILDG file.
  /// @throws InputError unless the theory is SU(2) in four dimensions
  void save(const std::filesystem::path& path) {
    require(has_file_format && dimensions() == 4, "gauge files hold SU(2) in four dimensions only");
    if constexpr (has_file_format) {
      const Plaquette now = plaquette();
      const GaugeFileInfo info{size(), step_ > 0 ? parameters_.beta : loaded_.beta,
                               loaded_.sweeps + step_};
      detail::gauge::write_gauge_file(path, sweep_.ranks(), 2,
                                      {info, sizeof(Real), now.mean, now.link_trace}, [&](Index t) {
                                        std::vector<double> reals;
                                        for (const Element& link : layer(t)) {
                                          for (int n = 0; n < 4; ++n) reals.push_back(link.x[n]);
                                        }
                                        return reals;
                                      });
    }
  }

  /// Measures all that the parameters ask for, for the run loop to record and average.
  std::vector<Observable> observe() { return detail::gauge::observables(*this, parameters_); }
  /// The parameters, derived results and exact values, for the run loop.
  const Description& describe() const { return description_; }
  /// Saves, loads or hashes the links and the step count.
  void serialize(Archive& archive) {
    archive.value("step", step_);
    sweep_.template serialize<Real>(archive, links_);
  }

 private:
  using Staples = detail::gauge::Staples<Element>;
  using WilsonLoopMeter = detail::gauge::WilsonLoopMeter<Space, Element, ReducerTag>;
  using Reader = detail::gauge::GaugeReader;
  static constexpr bool has_file_format = std::same_as<Group, Su2Group>;
  static constexpr bool has_tiles = TiledOrder<Order> && !std::same_as<Order, Checkerboard>;
  /// No sweep has this number, so a hot start, which is a heat bath at β = 0, draws with it.
  static constexpr Index max_sweeps = (Index{1} << 48) - 1;

  /// An upper estimate of one rank's memory: the fields, halo messages and a few time slices.
  static double bytes_needed(const Parameters& parameters, const Cartesian& decomposition) {
    const auto dimensions = static_cast<int>(parameters.size.size());
    // One field per axis, and any gaps that the layout leaves on a large lattice.
    const Index span = detail::required_span<LayoutTag>(1 << 20, dimensions);
    const int fields =
        static_cast<int>(detail::ceil_div(span, 1 << 20)) +
        (parameters.loops.size > 0 ? WilsonLoopMeter::fields(parameters.loops, dimensions) : 0) +
        (parameters.flow.time > 0 ? 2 * dimensions : 0);
    const double stored = 2 * detail::sweep::stored_cells(decomposition);
    const double ghosts = stored - 2 * static_cast<double>(decomposition.mine().cells());
    const double layer =
        detail::site_count(parameters.size) / static_cast<double>(parameters.size.back());
    return sizeof(Element) * (1.01 * fields * stored + 2 * ghosts + (2 + dimensions) * layer) +
           4096;
  }

  /// Fills in the size from the header of the file to load, if there is one.
  static Parameters with_size_from_file(Parameters parameters) {
    if (parameters.load.empty()) return parameters;
    require(has_file_format, "gauge files hold SU(2) only");
    parameters.ranks.agree(
        [&] { parameters.size = Reader(parameters.load, parameters.size, 2).info().size; });
    return parameters;
  }

  static Cartesian decompose(const Parameters& parameters) {
    return detail::sweep::decompose_links(parameters.size, parameters.ranks, parameters.rank_grid);
  }

  int dimensions() const { return static_cast<int>(size().size()); }

  /// The heat bath of the links along `axis`. `sweep` numbers its random draws.
  detail::gauge::HeatBath<Element, Generator> heat_bath_rule(int axis, double beta,
                                                             Index sweep) const {
    return {Staples::of(links_, axis), sweep_.grid().geometry.sites, static_cast<Real>(beta), key(),
            sweep};
  }

  RandomKey key() const { return random_key<Generator>(parameters_.seed, stream_); }

  /// One checkerboard sweep of heat bath: of the whole lattice, or else of the tiles given.
  void heat_bath(double beta, Index sweep, const auto&... tiles) {
    for (const int axis : sweep_.axes())
      sweep_.update("ergodyn::gauge::heat_bath", links_[axis], heat_bath_rule(axis, beta, sweep),
                    tiles...);
  }

  /// The heat bath of one step, as the `Lattice` policy orders it.
  void heat_bath_in_order(Index step) {
    const double beta = parameters_.beta;
    if constexpr (has_tiles) {
      for (const detail::sweep::TileCells& tiles : tiles_.colours()) {
        for (Index sweep = step * tiling_.hits; sweep < (step + 1) * tiling_.hits; ++sweep)
          tiles_.colours().size() > 1 ? heat_bath(beta, sweep, tiles) : heat_bath(beta, sweep);
      }
    } else if constexpr (TiledOrder<Order>) {
      heat_bath(beta, step);
    } else {
      const detail::ProfileRegion region("ergodyn::gauge::heat_bath");
      Array<detail::gauge::HeatBath<Element, Generator>, max_axes> rules{};
      for (const int axis : sweep_.axes()) rules[axis] = heat_bath_rule(axis, beta, step);
      detail::sweep::visit_links<Generator>(sweep_.grid(), parameters_.lattice, key(), step, rules);
    }
  }

  void load() {
    std::optional<Reader> reader;
    parameters_.ranks.agree([&] {
      reader.emplace(parameters_.load, size(), 2);
      const std::string hash = reader->read([&](int t, const auto& links) {
        std::vector<Element> layer(links.size() / 4);
        for (std::size_t i = 0; i < layer.size(); ++i) {
          for (int n = 0; n < std::min(4, Group::reals); ++n)
            layer[i].x[n] = static_cast<Real>(links[4 * i + to_size(n)]);
        }
        detail::gauge::copy_layer(sweep_, links_, t, layer, true);
      });
      stream_ += detail::hash_text(hash);  // so that each job of a chain draws new numbers
    });
    loaded_ = reader->info();
    sweep_.fill_ghosts(links_);
    const Plaquette found = plaquette();
    reader->check_against_header(found.mean, found.link_trace);
  }

  Parameters parameters_;
  Description description_;
  detail::sweep::LinkSweep<Space, Element> sweep_;
  Tiling tiling_ = detail::sweep::checked_tiling(parameters_.lattice);
  detail::sweep::LinkTiles<Space> tiles_;  // empty unless has_tiles
  Buffer<Element, Space> memory_;
  detail::sweep::Links<Element> links_{};  // views of memory_
  detail::gauge::PolyakovMeter<Space, Element, ReducerTag> polyakov_;
  WilsonLoopMeter loops_;
  Buffer<Element, Space> flow_memory_;
  GaugeFileInfo loaded_;  // the header of the loaded file, which save() carries over
  Index step_ = 0;
  // A hash of the size and β selects the random stream, so that a scan's points are independent.
  std::uint64_t stream_ =
      parameters_.stream + detail::hash_text(concat(join(size(), "x"), ' ', parameters_.beta));
};

}  // namespace ergodyn

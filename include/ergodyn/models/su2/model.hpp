// Lattice gauge theory with the Wilson action, by heat bath and overrelaxation.
#pragma once

#include <ergodyn/models/su2/detail/check.hpp>
#include <ergodyn/models/su2/detail/polyakov.hpp>
#include <ergodyn/models/su2/detail/report.hpp>
#include <ergodyn/models/su2/detail/transfer.hpp>
#include <ergodyn/models/su2/detail/wilson_loops.hpp>
#include <ergodyn/models/su2/groups.hpp>
#include <ergodyn/models/su2/reader.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// Policies, in any order: Precision<double>, Layout<SoA> and Random<Philox> are the defaults.
/// Under MPI, every rank makes the same calls. Whatever measures waits for the instance.
template <class GivenSpace, class GivenGroup, class... Policies>
class GaugeTheory {
  static_assert(ExecutionSpace<GivenSpace>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(
      detail::PolicyKinds<Precision, Layout, Random>::cover<Policies...>,
      "ergodyn: a gauge theory takes only the policies Precision<>, Layout<> and Random<>");
  static_assert(
      GaugeGroup<GivenGroup>,
      "ergodyn: a gauge group has `reals`, `energy_factor`, `multiply`, `propose` and `complete`");

  // After an error above, sound types stand in, so that it stays the only one.
  using Space =
      std::conditional_t<ExecutionSpace<GivenSpace>, GivenSpace, Kokkos::DefaultExecutionSpace>;
  using Group = std::conditional_t<GaugeGroup<GivenGroup>, GivenGroup, Su2Group>;
  using LayoutTag = detail::TagOf<Layout, SoA, Policies...>;
  using Generator = typename detail::KeyedOnly<Policies...>::type;

 public:
  using Real = typename detail::OneReal<Policies...>::type;
  using Element = GroupElement<Group, Real>;
  using Parameters = GaugeParameters;

  GaugeTheory(const Space& space, const Parameters& parameters)
      : parameters_(with_size(parameters)),
        description_(validate(space, parameters_)),
        sweep_(space, parameters_.size, cut(parameters_)),
        memory_(sweep_.template allocate_links<LayoutTag>("ergodyn::gauge::links")),
        links_(sweep_.template links<LayoutTag>(memory_)),
        polyakov_(sweep_) {
    sweep_.for_each_axis([&](int axis) {
      sweep_.for_each_site("ergodyn::gauge::start", detail::gauge::SetToOne<Element>{links_[axis]});
    });
    sweep_.fill_ghosts(links_);
    if (parameters_.start == GaugeStart::hot) heat_bath(0, most_steps);
    if (!parameters_.load.empty()) load();
  }

  /// Throws the InputError that the constructor would, or describes the model that it would build.
  /// It reads any file, but only the constructor compares the plaquette in its header.
  static Description validate(const Space& space, const Parameters& given) {
    const Parameters parameters = with_size(given);
    const Cartesian parts = cut(parameters);
    detail::gauge::check(parameters);
    const double bytes = bytes_needed(parameters, parts);
    std::string hash;
    parameters.ranks.agree([&] {
      const std::string size = join(parameters.size, "x");
      require_memory(space, "the links of " + size + " sites", bytes,
                     parameters.ranks.size_on_node());
      require(detail::sweep::stored_cells(parts) < 0x1p30, "size is ", size,
              "; a rank may hold at most 2^31 sites");
      if (!parameters.load.empty())
        hash = Reader(parameters.load, parameters.size).read([](int, const auto&) {});
    });
    Description description = detail::gauge::describe<Group>(parameters, hash);
    description.bytes = bytes;
    description.machine = machine_of(space);
    description.parameters.emplace_back("precision", detail::name_of<Real>());
    description.parameters.emplace_back("random", detail::name_of<Generator>());
    description.settings.emplace_back("layout", detail::name_of<LayoutTag>());
    return description;
  }

  /// Queues the steps on the instance. A step is a sweep of heat bath, and `overrelax` more.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, most_steps - step_);
    for (; steps > 0; --steps) {
      heat_bath(parameters_.beta, step_++);
      for (int sweep = 0; sweep < parameters_.overrelax; ++sweep) overrelax();
    }
  }

  /// One sweep of overrelaxation alone. It does not count as a step.
  void overrelax() {
    sweep_.for_each_axis([&](int axis) {
      sweep_.update("ergodyn::gauge::overrelax", links_[axis],
                    detail::gauge::Overrelax<Element>{Staples::of(links_, axis)});
    });
  }

  Index step() const { return step_; }
  /// With the size, if a file gave it.
  const Parameters& parameters() const { return parameters_; }
  const std::vector<Index>& size() const { return parameters_.size; }

  Plaquette plaquette() {
    const auto sums =
        sweep_.mean("ergodyn::gauge::plaquette", detail::gauge::Plaquettes<Element>{links_});
    const int d = dimensions();
    return {2 * (sums[0] + sums[1]) / (d * (d - 1)),
            d > 2 ? 2 * sums[0] / ((d - 1) * (d - 2)) : unknown, sums[1] / (d - 1), sums[2] / d};
  }

  /// With its correlator up to that distance.
  Polyakov polyakov(int distance = 0) {
    detail::gauge::check_correlator(distance, size());
    return polyakov_.measure(sweep_, links_, distance);
  }

  WilsonLoops wilson_loops(const WilsonLoopOptions& options) {
    detail::gauge::check(options, size());
    return options.size > 0 ? loops_.measure(sweep_, links_, parameters_.beta, options)
                            : WilsonLoops{};
  }

  /// The energy density E after each step of the flow of a copy. The steps are equal, at most
  /// `options.step`, and end at `options.time`.
  std::vector<double> flow(const FlowOptions& options) {
    detail::gauge::check(options);
    return options.time > 0 ? flow_.measure(sweep_, links_, options) : std::vector<double>{};
  }

  /// This rank's links as they are stored; docs/models/su2.md has the layout.
  const Buffer<Element, Space>& links() const { return memory_; }

  /// A host copy of the links of one time: x varies fastest, and each site has one for each axis.
  std::vector<Element> layer(Index t) const {
    return detail::gauge::get_layer(sweep_, links_, checked_time(t));
  }

  void set_layer(Index t, std::vector<Element> links) {
    const Index count =
        Index{dimensions()} * detail::sweep::columns_of(sweep_.grid().geometry.sites);
    require(std::ssize(links) == count, "a layer has ", count, " links, and ", links.size(),
            " were given");
    for (const Element& link : links)
      require(std::abs(link.norm() - 1) < 1e-4, "a link has norm ", link.norm(), "; it must be 1");
    detail::gauge::copy_layer(sweep_, links_, checked_time(t), links, true);
    sweep_.fill_ghosts(links_);
  }

  /// Writes a NERSC file if the name ends in .nersc, and else an ILDG file.
  void save(const std::filesystem::path& path) {
    require(has_files && dimensions() == 4, "gauge files hold SU(2) in four dimensions only");
    if constexpr (has_files) {
      const Plaquette now = plaquette();
      const GaugeFileInfo info{size(), step_ > 0 ? parameters_.beta : loaded_.beta,
                               loaded_.sweeps + step_};
      detail::gauge::write_gauge_file(path, sweep_, links_,
                                      {info, sizeof(Real), now.mean, now.link_trace});
    }
  }

  std::vector<Observable> observe() { return detail::gauge::observables(*this, parameters_); }
  const Description& describe() const { return description_; }
  void serialize(Archive& archive) {
    archive.value("step", step_);
    sweep_.template serialize<Real>(archive, links_);
  }

 private:
  using Staples = detail::gauge::Staples<Element>;
  using LoopMeter = detail::gauge::LoopMeter<Space, Element>;
  using FlowMeter = detail::gauge::FlowMeter<Space, Element>;
  using Reader = detail::gauge::GaugeReader;
  static constexpr bool has_files = std::same_as<Group, Su2Group>;
  static constexpr Index most_steps =
      (Index{1} << 48) - 1;  // whose random numbers make a hot start

  static double bytes_needed(const Parameters& parameters, const Cartesian& parts) {
    const auto dimensions = static_cast<int>(parameters.size.size());
    const int fields =
        static_cast<int>(
            detail::ceil_div(detail::span_of<LayoutTag>(1 << 20, dimensions), 1 << 20)) +
        (parameters.loops.size > 0 ? LoopMeter::fields(parameters.loops, dimensions) : 0) +
        (parameters.flow.time > 0 ? FlowMeter::fields(dimensions) : 0);
    const double stored = 2 * detail::sweep::stored_cells(parts);
    const double ghosts = stored - 2 * static_cast<double>(parts.mine().cells());
    double layer = 1;
    for (std::size_t axis = 0; axis + 1 < parameters.size.size(); ++axis)
      layer *= static_cast<double>(parameters.size[axis]);
    return sizeof(Element) * (1.01 * fields * stored + 2 * ghosts + (2 + dimensions) * layer) +
           4096;
  }

  static Parameters with_size(Parameters parameters) {
    if (parameters.load.empty()) return parameters;
    require(has_files, "gauge files hold SU(2) only");
    parameters.ranks.agree(
        [&] { parameters.size = Reader(parameters.load, parameters.size).info().size; });
    return parameters;
  }

  static Cartesian cut(const Parameters& parameters) {
    return detail::sweep::cut_links(parameters.size, parameters.ranks, parameters.rank_grid);
  }

  int dimensions() const { return static_cast<int>(size().size()); }

  int checked_time(Index t) const {
    require_within<Index>("the time", t, 0, size().back() - 1);
    return static_cast<int>(t);
  }

  void heat_bath(double beta, Index step) {
    const RandomKey key = random_key<Generator>(parameters_.seed, physics_ + parameters_.stream);
    sweep_.for_each_axis([&](int axis) {
      sweep_.update("ergodyn::gauge::heat_bath", links_[axis],
                    detail::gauge::HeatBath<Element, Generator>{
                        Staples::of(links_, axis), sweep_.grid().geometry.sites,
                        static_cast<Real>(beta), key, step});
    });
  }

  void load() {
    std::optional<Reader> reader;
    parameters_.ranks.agree([&] {
      const std::string hash =
          reader.emplace(parameters_.load, size()).read([&](int t, const auto& links) {
            std::vector<Element> layer(links.size());
            for (std::size_t i = 0; i < links.size(); ++i) {
              for (int n = 0; n < std::min(4, Group::reals); ++n)
                layer[i].x[n] = static_cast<Real>(links[i][n]);
            }
            detail::gauge::copy_layer(sweep_, links_, t, layer, true);
          });
      physics_ += detail::hash_text(hash);  // or each job of a chain would draw the same numbers
    });
    loaded_ = reader->info();
    sweep_.fill_ghosts(links_);
    const Plaquette found = plaquette();
    reader->require_agrees(found.mean, found.link_trace);
  }

  Parameters parameters_;
  Description description_;
  detail::sweep::LinkSweep<Space, Element> sweep_;
  Buffer<Element, Space> memory_;
  detail::sweep::Links<Element> links_;
  detail::gauge::PolyakovMeter<Space, Element> polyakov_;
  LoopMeter loops_;
  FlowMeter flow_;
  GaugeFileInfo loaded_;
  Index step_ = 0;
  // It names the random stream, so that the points of a scan are independent.
  std::uint64_t physics_ =
      detail::hash_text(concat(join(parameters_.size, "x"), ' ', parameters_.beta));
};

}  // namespace ergodyn

// ColouredSweep: the engine for lattice models in which each site is updated from its neighbours by
// a rule that you supply, such as Metropolis for the Ising or Potts model.
//
// Sites are coloured, on a hypercubic lattice like a checkerboard. No two sites of one colour are
// neighbours, so they can all be updated in parallel. The result does not depend on the backend,
// the threads or the ranks. examples/potts is a complete model, and docs/reference/lattices.md is
// the manual.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/site_sweep.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {
namespace detail::sweep {

/// Gives the engine's other classes, such as Quenched and ParallelTempering, the SiteSweep inside a
/// ColouredSweep.
struct Access {
  template <class Sweep>
  static auto& site_sweep(Sweep& sweep) {
    return sweep.sweep_;
  }
};

}  // namespace detail::sweep

/// A batch of lattices of one to four dimensions, all of the same size.
///
/// Each replica has one lattice per group (a group is, for example, a temperature), and the
/// lattice's index is `replica * groups + group`. Under MPI, every rank must make the same calls.
/// @tparam SpaceType a Kokkos execution space
/// @tparam Site a trivially copyable type of at most 64 bytes; a bool is stored as one bit
/// @tparam Policies in any order: `Lattice`, by default Checkerboard; `Reducer`, by default Exact;
///   `Layout` of the fields of a site, by default AoS; and `Random`, by default Philox
template <class SpaceType, class Site, class... Policies>
class ColouredSweep {
  static_assert(ExecutionSpace<SpaceType>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(detail::PolicyKinds<Lattice, Reducer, Layout, Random>::accepts<Policies...>);
  static_assert(std::is_trivially_copyable_v<Site> && sizeof(Site) <= 64,
                "ergodyn: a site is trivially copyable, and has at most 64 bytes");
  using ReducerTag = detail::TagOf<Reducer, Exact, Policies...>;
  using LayoutTag = detail::TagOf<Layout, AoS, Policies...>;
  using Words = detail::sweep::WordPointer<Site, LayoutTag>;

 public:
  // If an assertion above fails, a valid type stands in, so that no further errors follow.
  /// The execution space.
  using Space =
      std::conditional_t<ExecutionSpace<SpaceType>, SpaceType, Kokkos::DefaultExecutionSpace>;
  /// The tag of the `Lattice` policy.
  using Order = detail::TagOf<Lattice, Checkerboard, Policies...>;
  /// The tag of the `Random` policy.
  using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
  /// The constructor's parameters.
  using Parameters = SweepParameters<Order>;
  /// The unit of storage: 32 sites if Site is bool, and otherwise one Site.
  using Word = detail::sweep::Word<Site>;
  static_assert(
      TiledOrder<Order> || detail::is_serial<Space>,
      "ergodyn: Lattice<RandomSite> takes one site after the other, on Kokkos::Serial only");

  /// Allocates the lattices, with every site zeroed.
  /// @throws InputError if a parameter is out of range, or the lattices do not fit in memory
  ColouredSweep(const Space& space, const Parameters& parameters)
      : description_(validate(space, parameters)),
        order_(parameters.lattice),
        sweep_(space, Decomposition::of<Site>(parameters), parameters) {}

  /// Checks the parameters and describes the lattices, without allocating them.
  /// @param extra_bytes memory that the model needs on this rank in addition to the lattices
  /// @throws InputError in the same cases as the constructor
  static Description validate(const Space& space, const Parameters& parameters,
                              double extra_bytes = 0) {
    const Decomposition decomposition = Decomposition::of<Site>(parameters);
    const std::string size = join(parameters.size, "x");
    const Index lattices = decomposition.replicas * decomposition.groups;
    constexpr Index sample = 1 << 20;  // words, from which to find the layout's bytes per word
    const Index word_bytes = detail::ceil_div(
        Engine::elements(sample) * Index{sizeof(typename Engine::Element)}, sample);
    const double bytes = decomposition.bytes(word_bytes) + extra_bytes;
    const std::string what =
        concat(lattices > 1 ? concat(lattices, " lattices of ") : "", size, " sites");
    parameters.ranks.agree(
        [&] { require_memory(space, what, bytes, parameters.ranks.size_on_node()); });
    Json::Members members{{"size", size},
                          {"replicas", decomposition.replicas},
                          {"seed", parameters.seed},
                          {"random", detail::name_of<Generator>()},
                          {"lattice", detail::name_of<Order>()}};
    const auto [tile, hits] = decomposition.tiling;
    if (tile > 0) members.emplace_back("tile", tile);
    if (tile > 0 || hits > 1) members.emplace_back("hits", hits);
    if (!parameters.offsets.empty()) {
      std::vector<std::string> offsets;
      for (const Coordinates& offset : parameters.offsets)
        offsets.push_back(
            join(std::vector(offset.values, offset.values + parameters.size.size()), ","));
      members.emplace_back("offsets", join(offsets, " "));
    }
    if (decomposition.topology.open != 0) {
      std::string axes;
      for (int axis = 0; axis < max_axes; ++axis)
        axes += parameters.open[axis] ? std::string(1, "xyzt"[axis]) : "";
      members.emplace_back("open_axes", axes);
    }
    if (parameters.replicas_per_sample > 1)
      members.emplace_back("replicas_per_sample", parameters.replicas_per_sample);
    Description description{
        .name = "coloured_sweep",
        .parameters = members,
        .machine = machine_of(space),
        .ranks = parameters.ranks,
        .work_per_step = detail::site_count(parameters.size) * static_cast<double>(lattices * hits),
        .work_unit = "updates",
        .bytes = bytes,
        .replicas = decomposition.groups > 1 ? Replicas::different : Replicas::independent};
    if constexpr (!std::same_as<ReducerTag, Exact>)
      description.parameters.emplace_back("reducer", detail::name_of<ReducerTag>());
    if constexpr (!std::same_as<LayoutTag, AoS>)
      description.settings.emplace_back("layout", detail::name_of<LayoutTag>());
    return description;
  }

  /// Initialises the lattices with one sweep of `rule`. The sweep has random numbers
  /// of its own, and does not count as a step.
  template <class Rule>
  void start(const Rule& rule) {
    if constexpr (is_valid_rule<Rule>()) sweep_.sweep(rule, detail::sweep::start_sweep);
  }

  /// Queues `steps` steps of `rule`, a SiteRule or a WordRule, on the execution space instance. The
  /// `Lattice` policy defines a step; by default it is one sweep over all sites.
  /// @throws InputError if `steps` is negative, or the run would reach 2^48 sweeps
  template <class Rule>
  void advance(Index steps, const Rule& rule) {
    if constexpr (is_valid_rule<Rule>() && TiledOrder<Order>) {
      sweep_.advance(steps, rule);
    } else if constexpr (is_valid_rule<Rule>()) {
      static_assert(SiteRule<Rule, Site, Generator>,
                    "ergodyn: this Lattice<> needs a rule for one site");
      const detail::ProfileRegion region("ergodyn::sweep::sites");
      const auto reader = sweep_.reader();
      const Range claimed = sweep_.claim_steps(steps);
      for (Index lattice = 0; lattice < reader.lattices.count; ++lattice)
        detail::sweep::sweep_serially<Generator>(reader, rule, order_, lattice, claimed);
    }
  }

  /// Returns, for each lattice, the sum of `term(const Neighbourhood<Site>&)` over its sites.
  ///
  /// For bool sites, the term may instead have `of_words(const Patch&)`. It returns a number or an
  /// Array of Index or double. The `Reducer` policy adds them up, unless they are integers, which
  /// are exact. Waits for the device, and every rank gets all the sums.
  template <class Term>
  std::vector<detail::sweep::Total<Term, Site>> sum(const Term& term) const {
    return sum_later(term)();
  }

  /// Queues the same sums, and does not wait. It returns a function with no arguments that gives
  /// them. That function waits for these sums, but not for later steps. Every rank must call it.
  template <class Term>
  auto sum_later(const Term& term) const {
    return sweep_.template sum_later<detail::sweep::ReducerFor<ReducerTag, Term, Site>>(term);
  }

  /// Returns sums over the sites of two replicas, such as their overlap. Replicas 2p and 2p + 1 are
  /// pair p, and sum number `p * groups + group` is that of `term(site, partner)`, which gets the
  /// same site of both. For bool sites it may instead have `of_words(patch, partner)`. Otherwise as
  /// `sum`.
  /// @throws InputError unless `replicas_per_sample` is even
  template <class Term>
  auto sum_pairs(const Term& term) const {
    require(sweep_.decomposition().replicas_per_sample % 2 == 0, "replicas_per_sample is ",
            sweep_.decomposition().replicas_per_sample,
            "; sums over pairs of replicas need an even number");
    return sum(detail::sweep::OfPairs<Term>{term});
  }

  /// Returns a host copy of one lattice, with x varying fastest. A bool is returned as a byte.
  /// Waits for the device, and every rank gets the whole lattice.
  /// @param every if not empty, a stride for each axis: only every n-th site is copied
  /// @throws InputError if `lattice` or a stride is out of range
  std::vector<detail::sweep::HostSite<Site>> sites(Index lattice = 0,
                                                   const std::vector<Index>& every = {}) const {
    return sweep_.sample(lattice, every);
  }

  /// The number of steps taken so far.
  Index step() const { return sweep_.step(); }
  /// The number of sites in one lattice.
  Index site_count() const { return sweep_.decomposition().geometry.sites.cells(); }
  /// The number of colours, which a sweep updates one after another.
  int colours() const { return sweep_.decomposition().topology.colouring.colours; }
  /// This rank's lattices in device memory. docs/reference/lattices.md gives the storage. It is a
  /// Buffer of Word, or of a site's fields if the `Layout` policy stores those apart.
  const auto& words() const { return sweep_.words(); }

  /// Saves, loads or hashes the step count and all the lattices.
  void serialize(Archive& archive) { sweep_.serialize(archive, 0, 1); }
  /// Saves, loads or hashes the step count and one group's lattices, in the format of a sweep that
  /// has only that group.
  void serialize(Archive& archive, int group) {
    require_within("group", group, 0, sweep_.decomposition().groups - 1);
    sweep_.serialize(archive, group, sweep_.decomposition().groups);
  }

  /// The size, seed, policies and cost of the lattices. A model copies this and adds its own name
  /// and parameters.
  const Description& describe() const { return description_; }

 private:
  using Decomposition = detail::sweep::Decomposition;
  using Engine = detail::sweep::SiteSweep<Space, Site, Generator, Words>;
  friend struct detail::sweep::Access;

  template <class Rule>
  static constexpr bool is_valid_rule() {
    constexpr bool valid = SiteRule<Rule, Site, Generator> || WordRule<Rule, Site, Generator>;
    static_assert(
        valid, "ergodyn: a rule has `Site operator()(const Neighbourhood<Site>&, Draws<>&) const`");
    return valid;
  }

  Description description_;
  Order order_;
  Engine sweep_;
};

}  // namespace ergodyn

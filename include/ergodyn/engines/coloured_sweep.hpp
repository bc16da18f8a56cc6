// Periodic lattices of one to four dimensions, whose sites a rule updates from their neighbours.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/batch.hpp>
#include <ergodyn/engines/coloured_sweep/detail/sample.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {
namespace detail::sweep {

/// For moves that are no sweep, such as the flip of a cluster.
struct Access {
  template <class Sweep>
  static auto& batch(Sweep& sweep) {
    return sweep.batch_;
  }
};

template <class Space>
inline constexpr bool is_serial = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_serial<Kokkos::Serial> = true;
#endif

}  // namespace detail::sweep

/// A Site is any small, trivially copyable type; a bool takes one bit. Policies, in any order:
/// Lattice<Checkerboard> and Random<Philox> are the defaults. Under MPI, every rank makes the same
/// calls. Lattice `replica * groups + group` is that replica's lattice of that group.
template <class GivenSpace, class Site, class... Policies>
class ColouredSweep {
  static_assert(ExecutionSpace<GivenSpace>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(detail::PolicyKinds<Lattice, Random>::cover<Policies...>,
                "ergodyn: a lattice model takes only the policies Lattice<> and Random<>");
  static_assert(std::is_trivially_copyable_v<Site> && sizeof(Site) <= 64,
                "ergodyn: a site is trivially copyable, and has at most 64 bytes");

 public:
  // After an error above, a sound type stands in, so that it stays the only one.
  using Space =
      std::conditional_t<ExecutionSpace<GivenSpace>, GivenSpace, Kokkos::DefaultExecutionSpace>;
  using Order = detail::TagOf<Lattice, Checkerboard, Policies...>;
  using Generator = typename detail::KeyedOnly<Policies...>::type;
  using Parameters = SweepParameters<Order>;
  using Word = detail::sweep::Word<Site>;
  static_assert(
      TiledOrder<Order> || detail::sweep::is_serial<Space>,
      "ergodyn: Lattice<RandomSite> takes one site after the other, on Kokkos::Serial only");

  /// Every site starts as `Site{}`.
  ColouredSweep(const Space& space, const Parameters& parameters)
      : description_(validate(space, parameters)),
        order_(parameters.lattice),
        batch_(space, Partition::of<Site>(parameters), parameters) {}

  /// Throws the InputError that the constructor would, or describes what it would build. A model
  /// may ask for room for `more_bytes` of its own.
  static Description validate(const Space& space, const Parameters& parameters,
                              double more_bytes = 0) {
    const Partition part = Partition::of<Site>(parameters);
    const std::string size = join(parameters.size, "x");
    const Index lattices = part.replicas * part.groups;
    const double bytes = part.bytes(sizeof(Word)) + more_bytes;
    parameters.ranks.agree([&] {
      require_memory(space,
                     concat(lattices > 1 ? concat(lattices, " lattices of ") : "", size, " sites"),
                     bytes, parameters.ranks.size_on_node());
    });
    Json::Members members{{"size", size},
                          {"replicas", part.replicas},
                          {"seed", parameters.seed},
                          {"random", detail::name_of<Generator>()},
                          {"lattice", detail::name_of<Order>()}};
    if (part.tiling.tile > 0) members.emplace_back("tile", part.tiling.tile);
    if (part.tiling.tile > 0 || part.tiling.hits > 1)
      members.emplace_back("hits", part.tiling.hits);
    return {.name = "coloured_sweep",
            .parameters = members,
            .machine = machine_of(space),
            .ranks = parameters.ranks,
            .work_per_step = static_cast<double>(part.geometry.sites.cells()) *
                             static_cast<double>(lattices * part.tiling.hits),
            .work_unit = "updates",
            .bytes = bytes,
            .replicas = part.groups > 1 ? Replicas::different : Replicas::independent};
  }

  /// Sets each site once, with random numbers that no step uses. It does not count as a step.
  template <class Rule>
  void start(const Rule& rule) {
    if constexpr (checked<Rule>()) batch_.sweep(rule, detail::sweep::start_sweep);
  }

  /// Queues the steps on the instance.
  template <class Rule>
  void advance(Index steps, const Rule& rule) {
    if constexpr (checked<Rule>() && TiledOrder<Order>) {
      batch_.advance(steps, rule);
    } else if constexpr (checked<Rule>()) {
      static_assert(SiteRule<Rule, Site, Generator>,
                    "ergodyn: this Lattice<> needs a rule for one site");
      const detail::ProfileRegion region("ergodyn::sweep::sites");
      const detail::sweep::Job<Site, Generator, Rule> job{batch_.lattices(), rule};
      const Range taken = batch_.take(steps);
      for (Index lattice = 0; lattice < job.lattices.count; ++lattice)
        detail::sweep::visit_sites<Generator>(job, order_, lattice, taken);
    }
  }

  /// For each lattice, the sum over its sites of `term(const Neighbourhood<Site>&)`, or over its
  /// words of `term.of_words(const Patch&)`. A term is a number or an Array of them, and is added
  /// as under Reducer<Exact>. Waits for the instance.
  template <class Term>
  std::vector<detail::sweep::Total<Term, Site>> sum(const Term& term) const {
    using Total = detail::sweep::Total<Term, Site>;
    std::vector<Total> totals;
    for (const auto& total : batch_.on_host(batch_.sum(term)))
      totals.push_back(detail::Summation<Exact, Total>::value(total));
    return batch_.partition().cut() ? totals : batch_.partition().ranks.concatenate(totals);
  }

  /// A host copy of a lattice, x varying fastest; with `every`, of one site in so many along each
  /// axis. A bool comes as a byte.
  std::vector<detail::sweep::HostSite<Site>> sites(Index lattice = 0,
                                                   const std::vector<Index>& every = {}) const {
    return detail::sweep::sample(batch_.space(), batch_.partition(), batch_.lattices(), lattice,
                                 every);
  }

  Index step() const { return batch_.step(); }
  Index site_count() const { return batch_.partition().geometry.sites.cells(); }
  /// This rank's lattices as they are stored; docs/reference/lattices.md has the layout.
  const Buffer<Word, Space>& words() const { return batch_.words(); }

  void serialize(Archive& archive) { batch_.serialize(archive, 0, 1); }
  /// One group's lattices, as a sweep of that group alone would hold them, and the step.
  void serialize(Archive& archive, int group) {
    require_within("group", group, 0, batch_.partition().groups - 1);
    batch_.serialize(archive, group, batch_.partition().groups);
  }

  /// What a model on this sweep starts its own description from.
  const Description& describe() const { return description_; }

 private:
  using Partition = detail::sweep::Partition;
  friend struct detail::sweep::Access;

  template <class Rule>
  static constexpr bool checked() {
    constexpr bool valid = SiteRule<Rule, Site, Generator> || WordRule<Rule, Site, Generator>;
    static_assert(
        valid, "ergodyn: a rule has `Site operator()(const Neighbourhood<Site>&, Draws<>&) const`");
    return valid;
  }

  Description description_;
  Order order_;
  detail::sweep::Batch<Space, Site, Generator> batch_;
};

}  // namespace ergodyn

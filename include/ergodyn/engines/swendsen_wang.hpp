// SwendsenWang: cluster updates of the lattices of a ColouredSweep, by a rule that you supply.
// Swendsen and Wang, "Nonuniversal critical dynamics in Monte Carlo simulations".
//
// A step activates each bond with the rule's probability, finds the connected clusters, and moves
// each of them by the rule. A cluster draws its random numbers by its lowest site, so the result
// does not depend on the backend, the threads or the ranks. docs/reference/cluster-updates.md is
// the manual.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/cluster_kernels.hpp>

namespace ergodyn {

/// The most sites that a lattice may have under SwendsenWang, which numbers them in 32 bits.
inline constexpr Index max_cluster_sites = (Index{1} << 32) - 2;

/// Advances a ColouredSweep by cluster updates. It owns only the labels of the clusters, which last
/// for one step, so it adds nothing to a checkpoint.
/// @tparam Space the sweep's execution space
template <ExecutionSpace Space>
class SwendsenWang {
 public:
  /// Allocates the labels for the lattices of `sweep`.
  /// @param tile_sites overrides the size of the pieces that are labelled separately, for
  ///   benchmarks and tests: at most 2^32, and 0 lets the engine choose. It never changes a result.
  /// @throws InputError in the same cases as `validate`, or if the labels do not fit in memory
  template <class Site, class... Policies>
  explicit SwendsenWang(const ColouredSweep<Space, Site, Policies...>& sweep, Index tile_sites = 0)
      : tile_sites_(tile_sites) {
    require_within<Index>("tile_sites", tile_sites, 0, Index{1} << 32);
    const auto& engine = detail::sweep::Access::site_sweep(sweep);
    const Index nodes = nodes_of(engine.decomposition());
    const Communicator& ranks = engine.decomposition().ranks;
    ranks.agree([&] {
      require_memory(engine.space(), "the labels of the clusters", bytes_of(nodes),
                     ranks.size_on_node());
    });
    detail::reserve(engine.space(), parents_, label, nodes);
  }

  /// Checks that such lattices can have cluster updates, without allocating anything.
  /// @return the bytes of this rank's labels, for the `extra_bytes` of ColouredSweep::validate
  /// @throws InputError if a parameter is out of range, a lattice has more than max_cluster_sites
  ///   sites, or it would be divided among ranks
  template <class Site, class Order>
  static double validate(const SweepParameters<Order>& parameters) {
    return bytes_of(nodes_of(detail::sweep::Decomposition::of<Site>(parameters)));
  }

  /// Queues `steps` cluster updates by `rule`, a ClusterRule, on the sweep's execution space
  /// instance. They count as steps of the sweep, and may be mixed with its own in any order.
  /// @throws InputError if `steps` is negative, or the run would reach 2^48 sweeps
  template <class Site, class... Policies, class Rule>
  void advance(ColouredSweep<Space, Site, Policies...>& sweep, Index steps, const Rule& rule) {
    using Generator = typename ColouredSweep<Space, Site, Policies...>::Generator;
    static_assert(ClusterRule<Rule, Site, Generator>,
                  "ergodyn: a cluster rule has `double bond_probability(const Bond<Site>&) const` "
                  "and `Site move(const ClusterSite<Site>&, Draws<>&) const`");
    if constexpr (ClusterRule<Rule, Site, Generator>) {
      auto& engine = detail::sweep::Access::site_sweep(sweep);
      const auto& parts = engine.decomposition();
      const auto lattices = engine.lattices();
      const detail::sweep::ClusterUpdater<Site, decltype(lattices.words), Generator, Rule> updater{
          lattices,
          {lattices, parts.topology.sides},
          {parts.topology},
          sweep.site_count() + 1,
          detail::reserve(engine.space(), parents_, label, nodes_of(parts)),
          rule};
      const Range claimed = engine.claim_steps(steps);
      if (steps > 0) detail::sweep::update_clusters(engine.space(), updater, claimed, tile_sites_);
    }
  }

 private:
  static constexpr const char* label = "ergodyn::sweep::labels";

  /// The labels of this rank: one for each site, and one for each lattice's ghost spin.
  static Index nodes_of(const detail::sweep::Decomposition& parts) {
    const Index sites = parts.geometry.sites.cells();
    if (sites > max_cluster_sites) {
      throw InputError(
          concat("a lattice has ", sites, " sites; swendsen-wang takes fewer than 2^32 sites"));
    }
    require(!parts.in_slabs(), "there are ", parts.ranks.size(),
            " ranks, and swendsen-wang keeps a lattice on one; give at least as many ",
            parts.replicas_per_sample > 1 ? "samples" : "replicas");
    return parts.local_lattices() * (sites + 1);
  }
  static double bytes_of(Index nodes) {
    return static_cast<double>(nodes) * sizeof(detail::sweep::Node);
  }

  Index tile_sites_;
  Buffer<detail::sweep::Node, Space> parents_;
};

}  // namespace ergodyn

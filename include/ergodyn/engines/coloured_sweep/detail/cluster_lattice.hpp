// The parts of a Swendsen–Wang update that all backends share: the bonds of the lattice, the
// assignment of random numbers, and the calls of the rule.
//
// Positions here are along the lattice's own axes, and not along the storage axes.
//
// A site's random words are those of the blocks of Draws(key, its node, sweep). It has one for each
// of its bonds toward minus an offset, one for the field, and one that its cluster uses if the
// site is the cluster's lowest. The ghost's node serves the draws of the whole lattice.
#pragma once

#include <ergodyn/engines/coloured_sweep/cluster_rule.hpp>
#include <ergodyn/engines/coloured_sweep/detail/union_find.hpp>
#include <ergodyn/engines/coloured_sweep/detail/whole_lattice.hpp>

namespace ergodyn::detail::sweep {

/// The sites and bonds of one lattice. Bond k of a site leads in direction 2k, to minus offset k.
struct BondGraph : Topology {
  /// The index of a site. It is computed in 32 bits, which hold it.
  KOKKOS_FORCEINLINE_FUNCTION Node number_of(const Coordinates& position) const {
    Node number = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = max_axes - 1; axis >= 0; --axis)
      number = number * static_cast<Node>(sides[axis]) + static_cast<Node>(position[axis]);
    return number;
  }

  KOKKOS_FORCEINLINE_FUNCTION Coordinates offset(int k) const {
    return {offsets[k][0], offsets[k][1], offsets[k][2], offsets[k][3]};
  }

  /// Which of a site's random words decides its bond k. The first block serves up to four bonds,
  /// and the second begins with the words of the cluster and of the field.
  KOKKOS_FORCEINLINE_FUNCTION int bond_word(int k) const {
    if (k >= 4) return k + 2;
    return k > 0 && k == offset_count - 1 ? 3 : k;
  }
  static constexpr int field_word = 5;
  /// The blocks that the bonds' words span.
  KOKKOS_FORCEINLINE_FUNCTION int blocks() const { return bond_word(offset_count - 1) / 4 + 1; }
  static constexpr int max_blocks = (max_offsets + 1) / 4 + 1;
};

/// A cluster rule, bound to the lattices that it updates.
template <class SiteType, class WordsType, class GeneratorType, class Rule>
struct ClusterUpdater {
  using Site = SiteType;
  using Words = WordsType;
  using Generator = GeneratorType;

  BatchView<Site, Words> lattices;
  WholeLattice<Site, Words> first_lattice;
  BondGraph graph;
  Index nodes;    ///< in each lattice
  Node* parents;  ///< the UnionFind of each lattice, one after the other
  Rule rule;

  KOKKOS_FORCEINLINE_FUNCTION UnionFind sets(Index lattice) const {
    return {parents + lattice * nodes};
  }
};

/// One lattice of a ClusterUpdater at one step.
template <class Updater>
class ClusterLattice {
  using Site = typename Updater::Site;
  using Generator = typename Updater::Generator;

 public:
  KOKKOS_FORCEINLINE_FUNCTION ClusterLattice(const Updater& updater, Index lattice, Index step)
      : updater_(updater),
        sites_(updater.first_lattice.later(lattice)),
        key_(updater.lattices.keys[lattice]),
        sweep_(step * updater.lattices.hits),
        step_(step_of(updater.lattices[lattice], step)),
        rule_(draw_rule()) {}

  KOKKOS_FORCEINLINE_FUNCTION const WholeLattice<Site, typename Updater::Words>& sites() const {
    return sites_;
  }

  /// The rule's argument for a site whose value is `own`.
  KOKKOS_FORCEINLINE_FUNCTION ClusterSite<Site> site(const Coordinates& position, Node number,
                                                     const Site& own) const {
    return {step_, own, position, number};
  }

  /// Returns a node's random words 4 `block` to 4 `block` + 3.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock words(Node node, int block) const {
    return Draws<Generator>(key_, node, sweep_, block).block();
  }
  /// Returns that block for `count` consecutive nodes, with a CPU's vector instructions.
  template <int Nodes>
  KOKKOS_FORCEINLINE_FUNCTION RandomRun<Nodes, 1> words(Node first, int block, int count) const {
    const RandomBlock counter{first, static_cast<std::uint32_t>(sweep_),
                              static_cast<std::uint32_t>(sweep_ >> 32 << 16),
                              static_cast<std::uint32_t>(block)};
    return generate_batch<Generator, Nodes, 1>(counter, key_, count);
  }

  /// Whether the bond of `site` toward minus offset k is active, given its random word.
  KOKKOS_FORCEINLINE_FUNCTION bool bonded(const ClusterSite<Site>& site, int k, Node other_number,
                                          const Site& other, std::uint32_t word) const {
    return happens(rule_.bond_probability(Bond<Site>{site, other, other_number, k}), word);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_field() const {
    if constexpr (requires { rule_.has_field(); }) {
      return rule_.has_field();
    } else {
      return takes_field;
    }
  }
  /// Whether the bond of `site` to the ghost spin is active, given its random word.
  KOKKOS_FORCEINLINE_FUNCTION bool pinned([[maybe_unused]] const ClusterSite<Site>& site,
                                          [[maybe_unused]] std::uint32_t word) const {
    if constexpr (takes_field) {
      return happens(rule_.field_probability(site), word);
    } else {
      return false;
    }
  }

  /// The first narrow draw of the cluster with this root. It is in the first block if that has a
  /// word to spare and the second is not needed anyway.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t cluster_word(Node root) const {
    const RandomBlock block = words(root, has_spare_word() ? 0 : 1);
    return has_spare_word() ? +block[2] : +block[0];
  }
  /// Stores that word for each of `count` roots, in a loop that vectorises.
  KOKKOS_FORCEINLINE_FUNCTION void cluster_words(const Node* roots, std::uint32_t* found,
                                                 int count) const {
    const int number = has_spare_word() ? 0 : 1;
    const bits::Word spare = has_spare_word() ? ~0U : 0U;
    for (int i = 0; i < count; ++i) {
      const RandomBlock block = words(roots[i], number);
      found[i] = bits::select(spare, block[2], block[0]);
    }
  }

  /// The next value of a site in the cluster with this root, which is not the ghost's. `word` is
  /// its cluster_word. The compiler removes the other blocks unless the rule reads them.
  KOKKOS_FORCEINLINE_FUNCTION Site moved(const ClusterSite<Site>& site, Node root,
                                         std::uint32_t word) const {
    constexpr Index first_cluster = Index{1} << 32;  // the items below are the nodes
    const RandomBlock more = Draws<Generator>(key_, 2 * first_cluster + root, sweep_).block();
    Draws<Generator> draws(key_, first_cluster + root, sweep_, {word, more[0], more[1], more[2]});
    return rule_.move(site, draws);
  }

 private:
  using Rule = StepRule<decltype(Updater::rule), Generator>;
  static constexpr bool takes_field = requires(const Rule& rule, ClusterSite<Site> site) {
    rule.field_probability(site);
  };

  KOKKOS_FORCEINLINE_FUNCTION static ClusterStep step_of(const LatticeLabels& labels, Index step) {
    return {labels.group, labels.replica, labels.sample, step};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_spare_word() const {
    return updater_.graph.offset_count < 4 && !has_field();
  }

  KOKKOS_FORCEINLINE_FUNCTION Rule draw_rule() const {
    Draws<Generator> draws(key_, ghost_node, sweep_);
    return rule_for_step(updater_.rule, step_, draws);
  }

  /// Whether the uniform number of `word` is within `probability`. For a double, that is so for
  /// round(2^32 probability) of the words.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static bool happens(Real probability, std::uint32_t word) {
    if constexpr (std::same_as<Real, float>) {
      return Draws<Generator>(RandomKey{}, 0, 0, RandomBlock{word, 0, 0, 0}).uniform_float() <
             probability;
    } else {
      // This is (word + ½) / 2^32, without the conversion, which is slow.
      constexpr std::uint64_t bits_of_2_to_20 = 0x4130000000000000;
      return math::bit_cast<double>(bits_of_2_to_20 | word) - (0x1p20 - 0x1p-33) <= probability;
    }
  }

  const Updater& updater_;
  WholeLattice<Site, typename Updater::Words> sites_;
  RandomKey key_;
  Index sweep_;
  ClusterStep step_;
  Rule rule_;
};

}  // namespace ergodyn::detail::sweep

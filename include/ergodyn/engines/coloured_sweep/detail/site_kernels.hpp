// The portable kernels that apply an update rule to the sites of a ColouredSweep.
//
// They serve the periodic hypercubic lattice; any_lattice.hpp has those for all others. SitePass
// updates one colour in parallel. SweepTile gives one thread a tile for several whole sweeps. The
// Launcher chooses between them. geometry.hpp explains words, layers and columns.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/column.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>
#include <ergodyn/engines/coloured_sweep/detail/strip.hpp>
#include <ergodyn/primitives/for_each.hpp>

#include <numeric>

namespace ergodyn::detail::sweep {

/// The words in a Patch. On a CPU they fill a few vectors. On a GPU they are enough that the
/// threads of a warp take a rule's rare branches together.
template <class Space>
inline constexpr int patch_words = is_cpu<Space> ? 64 : 8;

/// The words along x in a Strip, for a kernel whose patches have K words. Only CPU kernels have
/// long patches. Neighbouring GPU threads should read neighbouring memory, so they take large sites
/// singly.
template <class Site, int D, int K>
inline constexpr int strip_words =
    D == 1 ? 1 : (K > max_unrolled_words ? 256 : (sizeof(Site) <= 4 ? quad_sites : 1));

/// The class through which such a kernel reaches sites. In the kernels, both are called columns.
template <class Site, class Words, int D, int K>
using ColumnOf = std::conditional_t<std::same_as<Site, bool>, Column<D>,
                                    Strip<Site, Words, D, strip_words<Site, D, K>>>;

/// A WordRule's `layers_together`, or 1.
template <class Rule>
inline constexpr int layers_together = 1;
template <class Rule>
requires(Rule::layers_together >
         1) inline constexpr int layers_together<Rule> = Rule::layers_together;

/// The words in a rule's Patch, if a kernel allows K: a multiple of the rule's `layers_together`. A
/// CPU's long patch must also stay a multiple of 16; see Patch::size.
template <class Rule, int K>
inline constexpr int rule_patch_words = K - K % std::lcm(layers_together<Rule>,
                                                         K > max_unrolled_words ? 16 : 1);

/// Calls `function` with the dimension as with_dimensions does, but compiles it only for a rule's
/// `dimensions` if it has that. Throws an InputError if the lattice then has another.
template <class Rule, class Function>
auto with_dimensions_of(int dimensions, const Function& function) {
  if constexpr (requires { Rule::dimensions; }) {
    require(dimensions == Rule::dimensions, "the rule is for ", Rule::dimensions,
            " dimensions, but the lattice has ", dimensions);
    return function(std::integral_constant<int, Rule::dimensions>{});
  } else {
    return with_dimensions(dimensions, function);
  }
}

/// An update rule, bound to the lattices that it updates.
template <class SiteType, class WordsType, class GeneratorType, class RuleType>
struct SiteUpdater {
  using Rule = RuleType;
  using Site = SiteType;
  using Words = WordsType;
  using Generator = GeneratorType;

  BatchView<Site, Words> lattices;
  Rule rule;

  /// Updates one colour of a column in the layers from `first` up to `end`, but at most K of them.
  template <int K, class AnyColumn>
  KOKKOS_FUNCTION void update(const AnyColumn& column, int colour, Index sweep, int first,
                              int end) const {
    const int count = math::min(K, end - first);
    // On a GPU, a constant count saves a bounds test per word, and other words are taken singly.
    // Single words would cost too much if the rule takes several layers at once.
    [[maybe_unused]] constexpr bool any_count = K > max_unrolled_words || layers_together<Rule> > 1;
    if constexpr (!WordRule<Rule, Site, Generator>) {
#ifdef __CUDA_ARCH__
      update_sites(column, colour, sweep, first, count);
#else
      update_sites_on_host(column, colour, sweep, first, count);
#endif
    } else if ((any_count || count == K) && first % layers_together<Rule> == 0) {
      update_words<K>(column, colour, sweep, first, any_count ? count : K);
    } else if constexpr (K <= max_unrolled_words || layers_together<Rule> > 1) {
      ERGODYN_NO_UNROLL
      for (int layer = first; layer < first + count; ++layer)
        update_words<1>(column, colour, sweep, layer, 1);
    }
  }

 private:
  template <int K, int D>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(const Column<D>& column, int colour, Index sweep,
                                                int first, int count) const {
    auto patch = column.template load<K>(colour, first, count, sweep);
    rule.update_words(patch, column.template draws<Generator>(colour, first, sweep));
    column.store(patch, first);
  }

  template <class AnyColumn>
  KOKKOS_FORCEINLINE_FUNCTION void update_sites(const AnyColumn& column, int colour, Index sweep,
                                                int first, int count) const {
    ERGODYN_NO_UNROLL
    for (int layer = first; layer < first + count; ++layer)
      column.template update<Generator>(rule, colour, layer, sweep);
  }

  /// The rule is inlined here, so that the loop vectorises. This function is not, so that all the
  /// kernels run one copy of the rule, with the same multiply-adds fused.
  template <class AnyColumn>
  [[gnu::flatten]] ERGODYN_NOINLINE void update_sites_on_host(const AnyColumn& column, int colour,
                                                              Index sweep, int first,
                                                              int count) const {
    run_vectorised([&] { update_sites(column, colour, sweep, first, count); });
  }
};

/// Divides a box of one lattice into work items, each a run of `length` layers of one column.
/// Consecutive items are neighbouring columns, so that a GPU's accesses coalesce.
struct ColumnRuns {
  Box box;
  int columns;  ///< in the box
  int length;

  Index count() const { return columns * ceil_div(box.size[layer_axis], length); }

  /// The layers from `first` up to `end` of one column.
  struct Run {
    int column;
    int first;
    int end;
  };
  KOKKOS_FORCEINLINE_FUNCTION Run operator[](Index item) const {
    const auto run = static_cast<int>(item / columns);
    const int done = run * length;
    const int first = box.begin[layer_axis] + done;
    return {static_cast<int>(item - Index{run} * columns), first,
            first + math::min(length, box.size[layer_axis] - done)};
  }
};

/// Kernel for half a sweep: updates one colour of a box in every lattice, one run per call. D is
/// the dimension, and K the most words per Patch.
template <class Updater, int D, int K>
struct SitePass {
  using AnyColumn = ColumnOf<typename Updater::Site, typename Updater::Words, D, K>;
  static constexpr int words = rule_patch_words<typename Updater::Rule, K>;

  Updater updater;
  ColumnRuns runs;
  Index runs_per_lattice;
  int colour;
  Index sweep;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    (*this)(item / runs_per_lattice, item % runs_per_lattice);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index lattice, Index item) const {
    const ColumnRuns::Run run = runs[item];
    const AnyColumn column(updater.lattices.geometry, updater.lattices[lattice], runs.box,
                           run.column);
    for (int first = run.first; first < run.end; first += words)
      updater.template update<words>(column, colour, sweep, first, run.end);
  }
};

/// A request to sweep the tiles of one colour several times, with the sites around each tile fixed.
struct TileSweeps {
  Tiles tiles;
  Box owned;     ///< this rank's tiles
  int colour;    ///< of the tiles to sweep; tiles are coloured like sites
  Range sweeps;  ///< the numbers of the sweeps, which select the random numbers
};

/// Kernel that does all the requested sweeps of one tile of one lattice in each call.
template <class Updater, int D, int K>
struct SweepTile {
  using AnyColumn = ColumnOf<typename Updater::Site, typename Updater::Words, D, K>;
  static constexpr int words = rule_patch_words<typename Updater::Rule, K>;

  Updater updater;
  TileSweeps work;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Coordinates tile = work.owned.at(task % work.owned.cells());
    if (colour_of(tile) != work.colour) return;
    const Box box = work.tiles.words_of({tile, {1, 1, 1, 1}});
    const auto view = updater.lattices[task / work.owned.cells()];
    const int end = box.begin[layer_axis] + box.size[layer_axis];
    for (Index half = 0; half < 2 * work.sweeps.count; ++half) {
      for (int first = box.begin[layer_axis]; first < end; first += words) {
        for (int number = 0; number < AnyColumn::count(box); ++number) {
          const AnyColumn column(updater.lattices.geometry, view, box, number);
          updater.template update<words>(column, static_cast<int>(half % 2),
                                         work.sweeps.begin + half / 2, first, end);
        }
      }
    }
  }
};

}  // namespace ergodyn::detail::sweep

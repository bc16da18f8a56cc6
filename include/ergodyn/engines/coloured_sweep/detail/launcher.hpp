// Launches the update kernels of the coloured sweep, and chooses how their work is divided.
//
// This is the portable launcher, on top of for_each. cuda/launcher.hpp specialises it for Cuda.
// Random numbers depend on the position and the sweep alone, so no choice here changes a result.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/site_kernels.hpp>

namespace ergodyn::detail::sweep {

/// Divides `box`, in each of `lattices` lattices, into the work items of a pass. A run is long
/// enough to pay for setting up its Column, and short enough to keep all of a GPU's threads busy.
/// Its length suits the `layers_together` of a Rule.
template <class Space, class AnyColumn, class Rule = void>
ColumnRuns column_runs(const Box& box, Index lattices, const SweepTuning& tuning) {
  constexpr int patch = rule_patch_words<Rule, patch_words<Space>>;
  const int columns = AnyColumn::count(box);
  if (tuning.run_layers > 0) return {box, columns, tuning.run_layers};
  if (is_cpu<Space>) {  // about one patch of words
    const int width = cells_per_layer(box) / columns;
    return {box, columns, static_cast<int>(ceil_div(patch, width))};
  }
  constexpr Index words_that_fill_a_gpu = Index{1} << 22;
  const Index words = Index{columns} * box.size[layer_axis] * lattices;
  const Index patches = std::clamp<Index>(words / words_that_fill_a_gpu, 1, 4);
  return {box, columns, patch * static_cast<int>(patches)};
}

/// Queues kernels on one execution space instance. A `try_` function returns false, having done
/// nothing, if one pass per colour would be faster than its single launch.
template <class Space>
class Launcher {
 public:
  explicit Launcher(const Space& space, const SweepTuning& tuning = {})
      : space_(space), tuning_(tuning) {}

  /// Updates the sites of one colour in `box`, in every lattice. `sweep` numbers the sweep.
  template <class Updater>
  void update_sites(const Updater& updater, const Box& box, int colour, Index sweep) const {
    constexpr Index min_runs_per_thread = 16;
    with_dimensions_of<typename Updater::Rule>(updater.lattices.geometry.dimensions, [&](auto d) {
      using Pass = SitePass<Updater, decltype(d)::value, patch_words<Space>>;
      const ColumnRuns runs = column_runs<Space, typename Pass::AnyColumn, typename Updater::Rule>(
          box, updater.lattices.count, tuning_);
      for_each_in_grains(space_, "ergodyn::sweep::pass", runs.count() * updater.lattices.count,
                         min_runs_per_thread, Pass{updater, runs, runs.count(), colour, sweep});
    });
  }

  /// Updates the even sites and then the odd ones of whole lattices, in one launch. Only Cuda has
  /// such a kernel.
  template <class Updater>
  bool try_whole_sweep(const Updater& /*updater*/, Index /*sweep*/) const {
    return false;
  }

  /// Sweeps the tiles that `work` names, in every lattice, with one thread per tile.
  template <class Updater>
  void sweep_tiles(const Updater& updater, const TileSweeps& work) const {
    with_dimensions_of<typename Updater::Rule>(updater.lattices.geometry.dimensions, [&](auto d) {
      for_each_task(space_, "ergodyn::sweep::visit", work.owned.cells() * updater.lattices.count,
                    SweepTile<Updater, decltype(d)::value, patch_words<Space>>{updater, work});
    });
  }

  /// Does all of `sweeps` in one launch, with each lattice resident in one thread's cache.
  template <class Updater>
  bool try_resident_sweeps(const Updater& updater, Range sweeps) const {
    // Threads that share a lattice pay a barrier per pass, which takes as long as this many words.
    constexpr Index barrier_cost = 256;
    const Geometry& geometry = updater.lattices.geometry;
    const Index lattices = updater.lattices.count;
    const Index threads = space_.concurrency();
    const Index resident_cost = ceil_div(lattices, threads) * geometry.words.cells();
    const Index shared_cost = lattices * geometry.words.cells() / threads + barrier_cost;
    if (!is_cpu<Space> || resident_cost > shared_cost) return false;
    sweep_tiles(updater, {Tiles::whole(geometry), {{}, {1, 1, 1, 1}}, 0, sweeps});
    return true;
  }

 private:
  Space space_;
  SweepTuning tuning_;
};

}  // namespace ergodyn::detail::sweep

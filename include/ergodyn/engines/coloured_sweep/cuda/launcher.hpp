// The coloured sweep's Launcher on Cuda: picks a kernel and its launch shape.
//
// It has the same functions as the portable Launcher in detail/launcher.hpp, and gives the same
// bits. The kernels are in the headers beside this file. Include this
// header on every backend; without Cuda it provides the portable Launcher alone.
#pragma once

#include <ergodyn/engines/coloured_sweep/cuda/site_kernels.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/wide_launcher.hpp>
#include <ergodyn/engines/coloured_sweep/detail/launcher.hpp>
#include <ergodyn/primitives/buffer.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

/// The words in a Patch of a streamed pass. A rule that needs many registers may ask for fewer than
/// the default, with `static constexpr int gpu_words`.
template <class Rule>
constexpr int gpu_patch_words() {
  if constexpr (requires { Rule::gpu_words; })
    return Rule::gpu_words;
  else
    return patch_words<Kokkos::Cuda>;
}

template <>
class Launcher<Kokkos::Cuda> {
 public:
  explicit Launcher(const Kokkos::Cuda& space, const SweepTuning& tuning = {})
      : space_(space),
        tuning_(tuning),
        wide_(space, tuning),
        multiprocessors_(cuda::attribute(space, cudaDevAttrMultiProcessorCount)),
        has_cooperative_launch_(cuda::attribute(space, cudaDevAttrCooperativeLaunch) != 0) {}

  /// Updates the sites of one colour in `box`, in every lattice, straight from global memory.
  template <class Updater>
  void update_sites(const Updater& updater, const Box& box, int colour, Index sweep) const {
    if (wide_.try_one_colour(updater, box, colour, sweep)) return;
    with_dimensions_of<typename Updater::Rule>(updater.lattices.geometry.dimensions, [&](auto d) {
      using Pass = SitePass<Updater, decltype(d)::value, gpu_patch_words<decltype(updater.rule)>()>;
      const ColumnRuns runs =
          column_runs<Kokkos::Cuda, typename Pass::AnyColumn, typename Updater::Rule>(
              box, updater.lattices.count, tuning_);
      const Index blocks_per_lattice = ceil_div(runs.count(), site_threads);
      cuda::Launch(space_, "ergodyn::sweep::pass")
          .kernel(site_kernel<Pass>, blocks_per_lattice * updater.lattices.count, site_threads,
                  Pass{updater, runs, runs.count(), colour, sweep},
                  static_cast<unsigned>(blocks_per_lattice));
    });
  }

  /// Updates the even sites and then the odd ones of whole lattices, in one launch. Returns false,
  /// having done nothing, if that does not pay.
  template <class Updater>
  bool try_whole_sweep(const Updater& updater, Index sweep) const {
    return wide_.try_both_colours(updater, sweep);
  }

  /// Sweeps the tiles that `work` names in shared memory, with one block per tile. If `ghosts` is
  /// above 0, the tiles are slabs with that many ghost layers; see tile_kernel.
  template <class Updater>
  void sweep_tiles(const Updater& updater, const TileSweeps& work, int ghosts = 0) const {
    const Box largest = work.tiles.largest();
    const int columns = with_dimensions_of<typename Updater::Rule>(
        updater.lattices.geometry.dimensions, [&](auto d) {
          // A tile that starts within a strip may reach into one more.
          const int worst_start = work.tiles.counts[0] > 1 ? quad_sites - 1 : 0;
          return TileColumn<typename Updater::Site, decltype(d)::value>::count(
              largest.along(0, worst_start, largest.size[0]));
        });
    const Index blocks = work.owned.cells() * updater.lattices.count;
    const int layers = largest.size[layer_axis] + 2 * ghosts;
    // With few threads on a multiprocessor, a sweep takes as long as one thread's share of it.
    constexpr Index max_single_words = 640;
    const bool singly = layers_together<typename Updater::Rule> == 1 &&
                        blocks <= multiprocessors_ && Index{columns} * layers <= max_single_words;
    const int layers_per_thread = singly ? 1 : tile_words<typename Updater::Rule>;
    const Index rows = ceil_div(layers, layers_per_thread);
    // The fewest threads that cover the rows of patches in the fewest rounds.
    const Index threads = columns * ceil_div(rows, ceil_div(rows, max_tile_columns / columns));
    if (blocks > INT_MAX) throw RunError(concat("the sweep has too many tiles, ", blocks));

    cudaLaunchAttribute cooperative{};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = ghosts > 0;
    const cuda::Launch launch(space_, "ergodyn::sweep::visit");
    const cudaLaunchConfig_t shape{
        static_cast<unsigned>(blocks),
        static_cast<unsigned>(threads),
        to_size(work.tiles.bytes(sizeof(Word<typename Updater::Site>), std::max(ghosts, 1))),
        launch.stream(),
        &cooperative,
        1};
    with_dimensions_of<typename Updater::Rule>(updater.lattices.geometry.dimensions, [&](auto d) {
      launch(cudaLaunchKernelEx(&shape, tile_kernel<Updater, decltype(d)::value>, updater, work,
                                ghosts, layers_per_thread));
    });
  }

  /// Does all of `sweeps` in one launch, with the lattices resident in shared memory. Returns
  /// false, having done nothing, if they do not fit or if streaming is faster.
  template <class Updater>
  bool try_resident_sweeps(const Updater& updater, Range sweeps) const {
    const Plan plan = fastest_plan<typename Updater::Site, typename Updater::Rule>(
        updater.lattices.geometry, updater.lattices.count);
    if (plan.ghosts == Plan::streamed) return false;
    sweep_tiles(updater, {plan.tiles, {{}, plan.tiles.counts}, 0, sweeps}, plan.ghosts);
    return true;
  }

 private:
  /// One way to run checkerboard sweeps over sites.
  struct Plan {
    static constexpr int streamed = -1;

    Tiles tiles;
    int ghosts;   ///< a slab's ghost layers, 0 for one whole lattice per block, or `streamed`
    double cost;  ///< of half a sweep
  };

  /// Picks the cheapest of streaming, one block per lattice, and slabs with 2, 4, ... ghost layers.
  /// The unit of cost is the time in which a multiprocessor updates one word of Ising spins.
  template <class Site, class Rule>
  Plan fastest_plan(const Geometry& geometry, Index lattices) const {
    // A word that is one site costs what a Potts spin does, and twice that to copy in and out.
    constexpr double word_cost = std::same_as<Site, bool> ? 1 : 0.25;
    constexpr double copy_cost = std::same_as<Site, bool> ? 0 : 2;
    constexpr double launch_cost = 2500;
    constexpr double grid_barrier_cost = 2000;
    constexpr double block_barrier_cost = 250;
    const double words = word_cost * static_cast<double>(geometry.words.cells());

    Tiles tiles = Tiles::whole(geometry);
    Plan best{tiles, Plan::streamed,
              launch_cost + words * static_cast<double>(lattices) / multiprocessors_};
    const auto consider = [&](int ghosts, double cost) {
      if (tiles.fit(sizeof(Word<Site>), ghosts) && cost < best.cost) best = {tiles, ghosts, cost};
    };
    consider(
        0, block_barrier_cost + words * static_cast<double>(ceil_div(lattices, multiprocessors_)));

    const int layers = tiles.words[layer_axis];
    tiles.grain = tile_patch_words;
    tiles.counts[layer_axis] =
        static_cast<int>(std::min<Index>(multiprocessors_ / lattices, layers / tiles.grain));
    if (!has_cooperative_launch_ || tile_words<Rule> != tile_patch_words ||
        layers % tiles.grain != 0 || tiles.counts[layer_axis] < 2)
      return best;
    for (int ghosts = 2; ghosts <= std::min(layers, max_ghost_layers); ghosts += 2) {
      const int swept = tiles.largest().size[layer_axis] + ghosts;
      const double cost = block_barrier_cost + grid_barrier_cost / ghosts +
                          words * swept / layers * (1 + copy_cost / ghosts);
      consider(ghosts, ghosts == tuning_.ghost_layers ? 0 : cost);
    }
    return best;
  }

  Kokkos::Cuda space_;
  SweepTuning tuning_;
  WideLauncher wide_;
  int multiprocessors_;
  bool has_cooperative_launch_;
};

}  // namespace ergodyn::detail::sweep

#endif

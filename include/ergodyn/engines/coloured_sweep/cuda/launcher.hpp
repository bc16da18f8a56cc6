// The sweep on Cuda: tiles in shared memory, and the choice of when to use them.
#pragma once

#include <ergodyn/engines/coloured_sweep/cuda/tile_kernel.hpp>
#include <ergodyn/engines/coloured_sweep/detail/launcher.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

inline constexpr int pass_threads = 128;

/// A rule that needs many registers may ask for fewer, with `static constexpr int gpu_words`.
template <class Rule>
constexpr int gpu_patch_words() {
  if constexpr (requires { Rule::gpu_words; })
    return Rule::gpu_words;
  else
    return patch_words<Kokkos::Cuda>;
}

/// A block stays within one lattice, so that its key and addresses take no thread's registers.
template <class AnyPass>
__global__ void __launch_bounds__(pass_threads, 4) pass_kernel(AnyPass pass, unsigned blocks_each) {
  const Index item = Index{blockIdx.x % blocks_each} * pass_threads + threadIdx.x;
  if (item < pass.runs_each) pass(blockIdx.x / blocks_each, item);
}

template <>
class Launcher<Kokkos::Cuda> : public PortableLauncher<Kokkos::Cuda> {
 public:
  Launcher(const Kokkos::Cuda& space, const SweepTuning& tuning)
      : PortableLauncher(space, tuning),
        processors_(cuda::attribute(space, cudaDevAttrMultiProcessorCount)),
        cooperates_(cuda::attribute(space, cudaDevAttrCooperativeLaunch) != 0) {}

  template <class AnyJob>
  void pass(const AnyJob& job, const Box& box, int colour, Index sweep) const {
    const Runs runs{box, run_layers(box.cells() * job.lattices.count)};
    const Index blocks_each = ceil_div(runs.count(), pass_threads);
    with_dimensions(job.lattices.geometry.dimensions, [&](auto d) {
      using OnePass = Pass<AnyJob, decltype(d)::value, gpu_patch_words<decltype(job.rule)>()>;
      cuda::Launch(space(), "ergodyn::sweep::pass")
          .kernel(pass_kernel<OnePass>, blocks_each * job.lattices.count, pass_threads,
                  OnePass{job, runs, runs.count(), colour, sweep},
                  static_cast<unsigned>(blocks_each));
    });
  }

  template <class AnyJob>
  void visit(const AnyJob& job, const Visits& visits, int ghosts = 0) const {
    const Box largest = visits.tiles.largest();
    const int columns = columns_of(largest);
    const Index rows = ceil_div(largest.size[layer_axis] + 2 * ghosts, tile_patch_words);
    const Index threads = columns * ceil_div(rows, ceil_div(rows, most_tile_columns / columns));
    const Index blocks = visits.mine.cells() * job.lattices.count;
    if (blocks > INT_MAX) throw RunError(concat("the sweep has too many tiles, ", blocks));

    cudaLaunchAttribute cooperative{};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = ghosts > 0;
    const cuda::Launch launch(space(), "ergodyn::sweep::visit");
    const cudaLaunchConfig_t shape{
        static_cast<unsigned>(blocks),
        static_cast<unsigned>(threads),
        to_size(visits.tiles.bytes(sizeof(Word<typename AnyJob::Site>), std::max(ghosts, 1))),
        launch.stream(),
        &cooperative,
        1};
    with_dimensions(job.lattices.geometry.dimensions, [&](auto d) {
      launch(
          cudaLaunchKernelEx(&shape, tile_kernel<AnyJob, decltype(d)::value>, job, visits, ghosts));
    });
  }

  template <class AnyJob>
  bool resident(const AnyJob& job, Range sweeps) const {
    const Plan plan =
        fastest(job.lattices.geometry, job.lattices.count, sizeof(Word<typename AnyJob::Site>));
    if (plan.ghosts < 0) return false;
    visit(job, {plan.tiles, {{}, plan.tiles.counts}, 0, sweeps}, plan.ghosts);
    return true;
  }

 private:
  struct Plan {
    Tiles tiles;
    int ghosts;  ///< 0 for whole lattices, and −1 for none at all
    double time;
  };

  /// By a model of half a sweep, in the time that a multiprocessor takes for a word of spins.
  Plan fastest(const Geometry& geometry, Index lattices, Index word_bytes) const {
    constexpr double launch = 2500;
    constexpr double meeting = 2000;
    constexpr double block_barrier = 250;
    const auto words = static_cast<double>(geometry.words.cells());
    const int forced = tuning().ghost_layers;

    Tiles tiles = Tiles::whole(geometry);
    Plan best{tiles, -1, launch + words * static_cast<double>(lattices) / processors_};
    const auto consider = [&](int ghosts, double time) {
      if (tiles.fit(word_bytes, ghosts) && time < best.time) best = {tiles, ghosts, time};
    };
    consider(0, block_barrier + words * static_cast<double>(ceil_div(lattices, processors_)));

    const int layers = tiles.words[layer_axis];
    tiles.grain = tile_patch_words;
    tiles.counts[layer_axis] =
        static_cast<int>(std::min<Index>(processors_ / lattices, layers / tiles.grain));
    if (!cooperates_ || layers % tiles.grain != 0 || tiles.counts[layer_axis] < 2) return best;
    for (int ghosts = 2; ghosts <= std::min(layers, 64); ghosts += 2) {
      const int swept = tiles.largest().size[layer_axis] + ghosts;
      const double time = block_barrier + meeting / ghosts + words * swept / layers;
      consider(ghosts, ghosts == forced ? 0 : time);
    }
    return best;
  }

  int processors_;
  bool cooperates_;
};

}  // namespace ergodyn::detail::sweep

#endif

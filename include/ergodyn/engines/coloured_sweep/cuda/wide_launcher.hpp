// Decides when the Cuda Launcher can use wide_kernel, and chooses the shape of its work.
#pragma once

#include <ergodyn/engines/coloured_sweep/cuda/wide_kernel.hpp>
#include <ergodyn/primitives/buffer.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

inline int knob(const char* n, int d) {
  const char* v = getenv(n);
  return v ? atoi(v) : d;
}

/// Launches wide_kernel for the lattices of one SiteSweep. A `try_` function returns false, having
/// done nothing, if the kernel does not suit them.
class WideLauncher {
 public:
  WideLauncher(const Kokkos::Cuda& space, const SweepTuning& tuning)
      : space_(space),
        tuning_(tuning),
        multiprocessors_(cuda::attribute(space, cudaDevAttrMultiProcessorCount)),
        cache_bytes_(cuda::attribute(space, cudaDevAttrL2CacheSize)) {}

  /// Updates the sites of one colour in `box`, which spans whole layers, in every lattice.
  template <class Updater>
  bool try_one_colour(const Updater& updater, const Box& box, int colour, Index sweep) const {
    const Index strips = strips_per_layer<Updater>(updater.lattices.geometry);
    if (strips == 0) return false;
    // Runs are as long as they can be while each multiprocessor still gets many blocks.
    constexpr Index min_threads_per_multiprocessor = 4096;
    constexpr Index max_run_layers = 16;
    const Index rows = strips * box.size[layer_axis] * updater.lattices.count;
    const Index run_layers = std::clamp<Index>(
        rows / multiprocessors_ / min_threads_per_multiprocessor, 1, max_run_layers);
    const WideWork work = divide(box, strips, run_layers, colour, sweep);
    launch(updater, work, tasks(work, updater.lattices.count));
    return true;
  }

  /// Updates the even sites and then the odd ones of whole lattices, if the lattices overflow the
  /// L2 cache and the bands in flight do not.
  template <class Updater>
  bool try_both_colours(const Updater& updater, Index sweep) {
    using Site = typename Updater::Site;
    const Box& box = updater.lattices.box;
    const Index lattices = updater.lattices.count;
    const Index strips = strips_per_layer<Updater>(updater.lattices.geometry);
    const Index bytes_per_cell = 2 * sizeof(Site);
    const bool pays = box.cells() * lattices * bytes_per_cell > cache_bytes_ && knob("BOTH", 0);
    if (strips == 0 || !(pays || tuning_.both_colours)) return false;

    WideWork work = divide(box, strips, 2, 0, sweep);
    work.lag = 3 * work.blocks_per_band + knob("LAG", 132);
    if (length(finished_blocks_) == 0)
      finished_blocks_ = zeros<unsigned>(space_, "ergodyn::sweep::finished", work.bands * lattices);
    work.finished_blocks = finished_blocks_.data();
    work.expected_blocks = expected_blocks_ += work.blocks_per_band;
    launch(updater, work, 2 * (tasks(work, lattices) + work.lag));
    return true;
  }

 private:
  /// The kernel's strips in a layer, or 0 if it cannot take these lattices.
  template <class Updater>
  static Index strips_per_layer(const Geometry& geometry) {
    constexpr int width = wide_strip_words<typename Updater::Site>;
    const bool suits = has_wide_kernel<typename Updater::Site, typename Updater::Words> &&
                       geometry.dimensions > 1 && geometry.words.size[0] % width == 0;
    return suits ? cells_per_layer(geometry.words) / width : 0;
  }

  /// Cuts a box into bands of enough runs that few threads of a band's last block are idle.
  WideWork divide(const Box& box, Index strips, Index run_layers, int colour, Index sweep) const {
    constexpr Index min_band_threads = 8 * wide_threads;
    if (tuning_.run_layers > 0) run_layers = tuning_.run_layers;
    const Index runs = ceil_div(box.size[layer_axis], run_layers);
    const Index runs_per_band = std::min(runs, ceil_div(min_band_threads, strips));
    return {
        .box = box,
        .sweep = sweep,
        .run_layers = static_cast<int>(run_layers),
        .runs_per_band = static_cast<int>(runs_per_band),
        .bands = static_cast<unsigned>(ceil_div(runs, runs_per_band)),
        .blocks_per_band = static_cast<unsigned>(ceil_div(runs_per_band * strips, wide_threads)),
        .colour = colour};
  }

  static Index tasks(const WideWork& work, Index lattices) {
    return lattices * work.bands * work.blocks_per_band;
  }

  template <class Updater>
  void launch(const Updater& updater, const WideWork& work, Index blocks) const {
    with_dimensions(updater.lattices.geometry.dimensions, [&](auto d) {
      constexpr int dimensions = decltype(d)::value;
      if constexpr (dimensions > 1 &&
                    has_wide_kernel<typename Updater::Site, typename Updater::Words>) {
        cuda::Launch(space_, "ergodyn::sweep::pass")
            .prefer_cache(wide_kernel<Updater, dimensions>)
            .kernel(wide_kernel<Updater, dimensions>, blocks, wide_threads, updater, work);
      }
    });
  }

  Kokkos::Cuda space_;
  SweepTuning tuning_;
  int multiprocessors_;
  Index cache_bytes_;
  Buffer<unsigned, Kokkos::Cuda> finished_blocks_;  // see WideWork
  unsigned expected_blocks_ = 0;
};

}  // namespace ergodyn::detail::sweep

#endif

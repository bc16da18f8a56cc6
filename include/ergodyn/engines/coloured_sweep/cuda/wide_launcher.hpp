// Decides when the Cuda Launcher can use the kernels of wide_kernel.hpp, and divides their work.
#pragma once

#include <ergodyn/engines/coloured_sweep/cuda/wide_kernel.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

/// Launches those kernels for the lattices of one SiteSweep. A `try_` function returns false,
/// having done nothing, if the kernel does not suit them.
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
    const unsigned strips = strips_per_layer<Updater>(updater.lattices.geometry);
    if (strips == 0) return false;
    launch(updater, in_runs(box, {strips}, updater.lattices.count, colour, sweep));
    return true;
  }

  /// Updates the even sites and then the odd ones of whole lattices, if memory limits their speed
  /// and they can be cut into bricks with few sites on the faces.
  template <class Updater>
  bool try_both_colours(const Updater& updater, Index sweep) const {
    using Site = typename Updater::Site;
    const Box& box = updater.lattices.box;
    const Index lattices = updater.lattices.count;
    const int dimensions = updater.lattices.geometry.dimensions;
    const unsigned strips = strips_per_layer<Updater>(updater.lattices.geometry);
    if (strips == 0 || !has_fused_kernel<Site>) return false;

    // A slice is the strips at one index of the last axis but one.
    const auto slices = dimensions == 2 ? strips : static_cast<unsigned>(box.size[dimensions - 2]);
    const unsigned slice_strips = strips / slices;
    const auto layers = static_cast<unsigned>(box.size[layer_axis]);
    const unsigned width = slice_strips * largest_divisor(slices, fused_threads / slice_strips);
    const Index bricks_per_layer = lattices * (strips / width);
    unsigned height = largest_divisor(layers, static_cast<unsigned>(tuning_.run_layers));
    for (unsigned tried = 2; tried <= max_brick_layers && tuning_.run_layers == 0; ++tried) {
      if (layers % tried == 0 && efficiency(bricks_per_layer, layers, tried) >
                                     efficiency(bricks_per_layer, layers, height))
        height = tried;
    }
    constexpr unsigned min_slices = 8;
    constexpr double min_efficiency = 0.88;  // at which two passes are as fast
    const bool pays = 2 * box.cells() * lattices * Index{sizeof(Site)} > cache_bytes_ &&
                      width >= std::max(min_slices * slice_strips, fused_threads * 7U / 8) &&
                      efficiency(bricks_per_layer, layers, height) >= min_efficiency;
    if (width < 2 * slice_strips || height < 2 || !(pays || tuning_.both_colours)) return false;
    const Bricks bricks{strips / width, layers / height, static_cast<int>(height), slice_strips};

    with_dimensions(dimensions, [&](auto d) {
      constexpr int D = decltype(d)::value;
      if constexpr (D > 1 && has_wide_kernel<Site, typename Updater::Words> &&
                    has_fused_kernel<Site>) {
        cuda::Launch(space_, "ergodyn::sweep::both_colours")
            .prefer_cache(fused_kernel<Updater, D>)
            .kernel(fused_kernel<Updater, D>, bricks_per_layer * bricks.along,
                    static_cast<int>(width), updater, bricks, sweep);
      }
    });
    // The odd sites on the bricks' sides, and then the rest of their first and last layers.
    launch(updater, in_runs(box, {strips, width, 2 * slice_strips, width - slice_strips}, lattices,
                            1, sweep));
    launch(updater, {box,
                     {strips, width, width - 2 * slice_strips, slice_strips},
                     {layers, height, 2, height - 1},
                     1,
                     1,
                     sweep});
    return true;
  }

 private:
  static constexpr unsigned max_brick_layers = 64;

  /// Estimates the speed of bricks `height` layers high, relative to endless ones. It falls with
  /// the idle multiprocessors in the last wave of blocks, and with the two layers left to
  /// wide_kernel.
  double efficiency(Index bricks_per_layer, unsigned layers, unsigned height) const {
    const Index blocks = bricks_per_layer * (layers / height);
    const Index slots = ceil_div(blocks, multiprocessors_) * multiprocessors_;
    return static_cast<double>(blocks) / static_cast<double>(slots) * height / (height + 1);
  }

  /// The kernel's strips in a layer, or 0 if it cannot take these lattices.
  template <class Updater>
  static unsigned strips_per_layer(const Geometry& geometry) {
    constexpr int width = wide_strip_words<typename Updater::Site>;
    const bool suits = has_wide_kernel<typename Updater::Site, typename Updater::Words> &&
                       geometry.dimensions > 1 && geometry.words.size[0] % width == 0;
    return suits ? static_cast<unsigned>(cells_per_layer(geometry.words) / width) : 0;
  }

  /// The largest divisor of `number` that is at most `limit`, or else 1.
  static unsigned largest_divisor(unsigned number, unsigned limit) {
    unsigned divisor = std::clamp(limit, 1U, number);
    while (number % divisor != 0) --divisor;
    return divisor;
  }

  /// The work of updating `strips` in all the layers of a box. Runs are as long as they can be
  /// while each multiprocessor still gets many blocks.
  WideWork in_runs(const Box& box, const Comb& strips, Index lattices, int colour,
                   Index sweep) const {
    constexpr Index min_threads_per_multiprocessor = 4096;
    constexpr Index max_run_layers = 16;
    const Index rows = Index{strips.count()} * box.size[layer_axis] * lattices;
    Index layers = std::clamp<Index>(rows / multiprocessors_ / min_threads_per_multiprocessor, 1,
                                     max_run_layers);
    if (tuning_.run_layers > 0) layers = tuning_.run_layers;
    // The kernel numbers a lattice's threads in 32 bits.
    layers = std::max(layers, ceil_div(rows / lattices, Index{1} << 30));
    const auto runs = static_cast<unsigned>(ceil_div(box.size[layer_axis], layers));
    return {box, strips, {runs}, static_cast<int>(layers), colour, sweep};
  }

  template <class Updater>
  void launch(const Updater& updater, const WideWork& work) const {
    const Index blocks = ceil_div(Index{work.strips.count()} * work.runs.count(), wide_threads);
    if (blocks == 0) return;
    with_dimensions(updater.lattices.geometry.dimensions, [&](auto d) {
      constexpr int D = decltype(d)::value;
      if constexpr (D > 1 && has_wide_kernel<typename Updater::Site, typename Updater::Words>) {
        cuda::Launch(space_, "ergodyn::sweep::pass")
            .prefer_cache(wide_kernel<Updater, D>)
            .kernel(wide_kernel<Updater, D>, blocks * updater.lattices.count, wide_threads, updater,
                    work, work.strips.count(), work.runs.count(), static_cast<unsigned>(blocks));
      }
    });
  }

  Kokkos::Cuda space_;
  SweepTuning tuning_;
  int multiprocessors_;
  Index cache_bytes_;
};

}  // namespace ergodyn::detail::sweep

#endif

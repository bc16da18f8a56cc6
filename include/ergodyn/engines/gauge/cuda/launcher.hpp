// The gauge engine's LinkLauncher on Cuda: picks a kernel of link_kernels.hpp and its launch shape.
//
// It has the same functions as the portable one in detail/link_passes.hpp, and gives the same bits.
// Include this header on every backend; without Cuda it provides the portable launcher alone.
#pragma once

#include <ergodyn/engines/gauge/cuda/link_kernels.hpp>
#include <ergodyn/engines/gauge/group.hpp>
#include <ergodyn/primitives/buffer.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::gauge {

template <class E>
class LinkLauncher<Kokkos::Cuda, E> {
 public:
  LinkLauncher(const Kokkos::Cuda& space, const LinkGrid& grid)
      : space_(space),
        grid_(grid),
        multiprocessors_(cuda::attribute(space, cudaDevAttrMultiProcessorCount)),
        has_cooperative_launch_(cuda::attribute(space, cudaDevAttrCooperativeLaunch) != 0) {
    plan_both_colours();
  }

  /// The odd pass runs backward, so that it starts on the links that the even pass has left in the
  /// cache.
  template <class Pass>
  void update(std::string_view label, int colour, const Pass& pass) const {
    cuda::Launch(space_, label)
        .prefer_cache(link_kernel<E, Pass>)
        .kernel(link_kernel<E, Pass>, ceil_div(pass.items(), link_threads), link_threads, pass,
                colour == 1);
  }

  template <class Rule>
  bool try_fused_sweep(std::string_view label, const Rule& rule) {
    return try_both_colours(label, rule) || try_resident_sweep(label, rule);
  }

  template <class Kernel>
  void at_each_link(std::string_view label, const Kernel& kernel) const {
    cuda::Launch(space_, label)
        .prefer_cache(each_link_kernel<E, Kernel>)
        .kernel(each_link_kernel<E, Kernel>, ceil_div(kernel.items(), link_threads), link_threads,
                kernel);
  }

 private:
  /// Prepares try_both_colours, if the links overflow the L2 cache and an xy plane is large enough
  /// to fill blocks, yet small enough that many planes are in flight at once.
  void plan_both_colours() {
    constexpr Index min_planes_in_flight = 16;
    constexpr Index chunks_per_cache = 20;
    constexpr Index min_chunk_planes = 4;
    const Coordinates& size = grid_.owned.size;
    const Index cell_bytes = 2 * max_axes * sizeof(E);
    const Index cache_bytes = cuda::attribute(space_, cudaDevAttrL2CacheSize);
    const Index threads_in_flight =
        multiprocessors_ *
        std::min(link_blocks<E> * link_threads,
                 cuda::attribute(space_, cudaDevAttrMaxThreadsPerMultiProcessor));
    if (grid_.owned.cells() * cell_bytes < cache_bytes || plane_cells() < 2 * link_threads ||
        plane_cells() > threads_in_flight / min_planes_in_flight)
      return;

    const auto chunk = static_cast<int>(std::max(
        Index{min_chunk_planes}, cache_bytes / chunks_per_cache / (plane_cells() * cell_bytes)));
    // Half of the planes in flight are even. With this lag, an odd plane should never wait.
    const auto lag = static_cast<int>(threads_in_flight / 2 / plane_cells());
    plane_order_ =
        to_buffer(space_, "ergodyn::gauge::planes", plane_order(size[2], size[3], chunk, lag));
    finished_blocks_ =
        zeros<unsigned>(space_, "ergodyn::gauge::finished", Index{size[2]} * size[3]);
  }

  Index plane_cells() const { return Index{grid_.owned.size[0]} * grid_.owned.size[1]; }

  template <class Rule>
  bool try_both_colours(std::string_view label, Rule rule) {
    if (length(plane_order_) == 0) return false;
    const auto blocks_per_plane = static_cast<unsigned>(ceil_div(plane_cells(), link_threads));
    const cuda::Launch launch(space_, concat(label, "::both_colours"));
    constexpr bool may_have_shares = !MatrixGaugeGroup<typename E::Group>;
    const auto kernel = rule.shares.data == nullptr ? both_colours_kernel<E, Rule, false>
                                                    : both_colours_kernel<E, Rule, may_have_shares>;
    launch.prefer_cache(kernel);
    for (rule.staples.axis = 0; rule.staples.axis < grid_.dimensions(); ++rule.staples.axis) {
      expected_blocks_ += blocks_per_plane;
      launch.kernel(
          kernel, length(plane_order_) * blocks_per_plane, link_threads, grid_,
          {plane_order_.data(), finished_blocks_.data(), expected_blocks_, blocks_per_plane}, rule);
    }
    return true;
  }

  /// Makes the sweep in one launch, if the GPU can hold a thread for each cell at once.
  template <class Rule>
  bool try_resident_sweep(std::string_view label, Rule rule) {
    if (!has_cooperative_launch_) return false;
    const cuda::Launch launch(space_, label);
    launch.prefer_cache(resident_sweep_kernel<E, Rule>);
    int resident = 0;
    launch(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, resident_sweep_kernel<E, Rule>,
                                                         link_threads, 0));
    const Index blocks = ceil_div(grid_.owned.cells(), link_threads);
    if (blocks > resident * multiprocessors_) return false;
    void* arguments[] = {&grid_, &rule};
    launch(cudaLaunchCooperativeKernel(resident_sweep_kernel<E, Rule>,
                                       static_cast<unsigned>(blocks), link_threads, arguments, 0,
                                       launch.stream()));
    return true;
  }

  Kokkos::Cuda space_;
  LinkGrid grid_;
  Index multiprocessors_;
  bool has_cooperative_launch_;
  // The PlaneSchedule of try_both_colours. The buffers are empty unless it pays.
  Buffer<PlaneTask, Kokkos::Cuda> plane_order_;
  Buffer<unsigned, Kokkos::Cuda> finished_blocks_;
  unsigned expected_blocks_ = 0;
};

}  // namespace ergodyn::detail::gauge

#endif

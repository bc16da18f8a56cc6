// The gauge engine's LinkLauncher on Cuda: picks a kernel of link_kernels.hpp and its launch shape.
//
// It has the same functions as the portable one in detail/link_passes.hpp, and gives the same bits.
// Include this header on every backend; without Cuda it provides the portable launcher alone.
#pragma once

#include <ergodyn/engines/gauge/cuda/link_kernels.hpp>
#include <ergodyn/primitives/buffer.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::gauge {

template <class E>
class LinkLauncher<Kokkos::Cuda, E> {
 public:
  /// Prepares try_both_colours, if the links overflow the L2 cache and an xy plane is large enough
  /// to fill blocks, yet small enough that many planes are in flight at once.
  LinkLauncher(const Kokkos::Cuda& space, const LinkGrid& grid) : space_(space), grid_(grid) {
    constexpr Index min_planes_in_flight = 16;
    constexpr Index chunks_per_cache = 20;
    constexpr Index min_chunk_planes = 4;
    const Coordinates& size = grid.owned.size;
    const Index plane_cells = Index{size[0]} * size[1];
    const Index cell_bytes = 2 * max_axes * sizeof(E);
    const Index cache_bytes = cuda::attribute(space, cudaDevAttrL2CacheSize);
    const Index threads_in_flight =
        Index{cuda::attribute(space, cudaDevAttrMultiProcessorCount)} *
        std::min(link_blocks<E> * link_threads,
                 cuda::attribute(space, cudaDevAttrMaxThreadsPerMultiProcessor));
    if (getenv("NO_BOTH") || grid.owned.cells() * cell_bytes < cache_bytes ||
        plane_cells < 2 * link_threads || plane_cells > threads_in_flight / min_planes_in_flight)
      return;

    const auto chunk =
        getenv("CHUNK")
            ? atoi(getenv("CHUNK"))
            : static_cast<int>(std::max(Index{min_chunk_planes}, cache_bytes / chunks_per_cache /
                                                                     (plane_cells * cell_bytes)));
    // Half of the planes in flight are even. With this lag, an odd plane should never wait.
    const auto lag =
        getenv("LAG") ? atoi(getenv("LAG")) : static_cast<int>(threads_in_flight / 2 / plane_cells);
    plane_order_ =
        to_buffer(space, "ergodyn::gauge::planes", plane_order(size[2], size[3], chunk, lag));
    finished_blocks_ = zeros<unsigned>(space, "ergodyn::gauge::finished", Index{size[2]} * size[3]);
  }

  /// The odd pass runs backward, so that it starts on the links that the even pass has left in the
  /// cache. On a small lattice, a pass takes little longer than the gap between two launches. A
  /// kernel that was compiled for Hopper or later is therefore launched during the previous one.
  template <class Pass>
  void update(std::string_view label, int colour, const Pass& pass) const {
    const cuda::Launch launch(space_, label);
    launch.prefer_cache(link_kernel<E, Pass>);
    static const bool waits_for_previous = [&] {
      cudaFuncAttributes attributes{};
      launch(cudaFuncGetAttributes(&attributes, link_kernel<E, Pass>));
      return attributes.ptxVersion >= 90 && !getenv("NO_PDL");
    }();
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t shape{static_cast<unsigned>(ceil_div(pass.items(), link_threads)),
                                   link_threads,
                                   0,
                                   launch.stream(),
                                   &early,
                                   waits_for_previous ? 1U : 0U};
    launch(cudaLaunchKernelEx(&shape, link_kernel<E, Pass>, pass, colour == 1));
  }

  template <class Rule>
  bool try_both_colours(std::string_view label, const Rule& rule) {
    if (length(plane_order_) == 0) return false;
    const auto blocks_per_plane =
        static_cast<unsigned>(ceil_div(grid_.owned.size[0] * grid_.owned.size[1], link_threads));
    expected_blocks_ += blocks_per_plane;
    cuda::Launch(space_, concat(label, "::both_colours"))
        .prefer_cache(both_colours_kernel<E, Rule>)
        .kernel(both_colours_kernel<E, Rule>, length(plane_order_) * blocks_per_plane, link_threads,
                grid_,
                {plane_order_.data(), finished_blocks_.data(), expected_blocks_, blocks_per_plane},
                rule);
    return true;
  }

  template <class Kernel>
  void at_each_link(std::string_view label, const Kernel& kernel) const {
    cuda::Launch(space_, label)
        .prefer_cache(each_link_kernel<E, Kernel>)
        .kernel(each_link_kernel<E, Kernel>, ceil_div(kernel.items(), each_link_threads),
                each_link_threads, kernel);
  }

 private:
  Kokkos::Cuda space_;
  LinkGrid grid_;
  // The PlaneSchedule of try_both_colours. The buffers are empty unless it pays.
  Buffer<PlaneTask, Kokkos::Cuda> plane_order_;
  Buffer<unsigned, Kokkos::Cuda> finished_blocks_;
  unsigned expected_blocks_ = 0;
};

}  // namespace ergodyn::detail::gauge

#endif

// Launches the Cuda kernels, and chooses the shape of the resident one.
#pragma once

#include <ergodyn/engines/mean_field/cuda/resident.hpp>
#include <ergodyn/engines/mean_field/cuda/streamed.hpp>
#include <ergodyn/engines/mean_field/detail/kernels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

template <class System>
class Kernels<Kokkos::Cuda, System> {
  using Space = Kokkos::Cuda;
  using Moments = typename System::Moments;
  static constexpr int streamed_each = 8;

 public:
  static constexpr bool replays = true;

  Kernels(const Space& space, const System& system, const MeanFieldTuning& tuning) {
    if (!tuning.resident) return;
    cuda::check(cudaSetDevice(space.cuda_device()), "cudaSetDevice");
    for (int tile = 128; tile <= 4096; tile *= 2) {
      if (tuning.block_particles != 0 && tuning.block_particles != tile) continue;
      const Shape shape = shape_for(space, system, tile);
      if (shape.teams > 0 && (!resident() || shape.cycles < shape_.cycles)) shape_ = shape;
    }
    if (!resident() || shape_.team_size == 1) return;
    const Index blocks = shape_.teams * shape_.team_size;
    letters_ = to_buffer(
        space, "ergodyn::mean_field::mail",
        std::vector<ulonglong2>(to_size(shape_.teams * TeamSum<System>::letters(shape_.threads))));
    rounds_ =
        to_buffer(space, "ergodyn::mean_field::rounds", std::vector<unsigned>(to_size(blocks)));
  }

  bool resident() const { return shape_.teams > 0; }
  Index tile() const { return cuda::block_size * streamed_each; }

  void advance_resident(const Space& space, System system, Range steps) const {
    const cuda::Launch launch(space, "ergodyn::mean_field::advance");
    cuda::Mailboxes mail{letters_.data(), rounds_.data(), shape_.team_size};
    void* arguments[] = {&system, &steps, &mail};
    const dim3 grid(static_cast<unsigned>(shape_.teams * shape_.team_size));
    const dim3 block(static_cast<unsigned>(shape_.threads));
    launch(shape_.team_size > 1 ? cudaLaunchCooperativeKernel(shape_.kernel, grid, block, arguments,
                                                              shape_.shared_bytes, launch.stream())
                                : cudaLaunchKernel(shape_.kernel, grid, block, arguments,
                                                   shape_.shared_bytes, launch.stream()));
  }

  void launch(const Space& space, const System& system, const Pass<Moments>& pass,
              const TileSink<Moments>& sink) const {
    cuda::Launch(space, "ergodyn::mean_field::stage")
        .kernel(streamed_kernel<System, streamed_each>, system.replicas * sink.tiles,
                cuda::block_size, system, pass, sink);
  }

 private:
  struct Shape {
    void (*kernel)(System, Range, cuda::Mailboxes) = nullptr;
    int threads = 0;
    std::size_t shared_bytes = 0;
    int team_size = 0;
    Index teams = 0;    ///< none if a replica does not fit
    double cycles = 0;  ///< an estimate, for one stage of the whole batch
  };

  /// The launch in which each block keeps `tile` particles.
  static Shape shape_for(const Space& space, const System& system, int tile) {
    const int each = tile <= 1024 ? 4 : 16;
    Shape shape{resident_kernel<System, 4, 256, 2>};
    if (tile == 2048) shape.kernel = resident_kernel<System, 16, 128, 3>;
    if (tile == 4096) shape.kernel = resident_kernel<System, 16, 256, 2>;
    shape.threads = tile / each;
    const auto bytes_for = [&](int threads) {
      return threads / cuda::warp_size * each * padded_warp *
             int{sizeof(Phase<typename System::Real>)};
    };
    shape.shared_bytes = to_size(bytes_for(shape.threads));
    const int most_bytes = bytes_for(math::max(tile, 1024) / each);
    if (ceil_div(system.particles, tile) > shape.threads ||
        most_bytes + int{sizeof(typename TeamSum<System>::Shared)} >
            cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin)) {
      return {};
    }
    shape.team_size = static_cast<int>(ceil_div(system.particles, tile));

    int per_processor = 0;
    cuda::check(
        cudaFuncSetAttribute(shape.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes),
        "cudaFuncSetAttribute");
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, shape.kernel,
                                                              shape.threads, shape.shared_bytes),
                "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    const int processors = cuda::attribute(space, cudaDevAttrMultiProcessorCount);
    const Index most_teams = per_processor * processors / shape.team_size;
    if (most_teams == 0 ||
        (shape.team_size > 1 && cuda::attribute(space, cudaDevAttrCooperativeLaunch) == 0)) {
      return {};
    }
    const Index waves = ceil_div(system.replicas, most_teams);
    shape.teams = ceil_div(system.replicas, waves);

    // A rough model, tuned on an H100: the arithmetic of the busiest multiprocessor, and the wait
    // for the sum.
    const auto load = static_cast<double>(ceil_div(shape.teams * shape.team_size, processors) *
                                          (tile + 2 * shape.threads));
    const double wait = shape.team_size > 1 ? 1500 + 4 * shape.team_size : 300;
    shape.cycles = static_cast<double>(waves) * (0.5 * load + wait);
    return shape;
  }

  Shape shape_;
  Buffer<ulonglong2, Space> letters_;
  Buffer<unsigned, Space> rounds_;
};

}  // namespace ergodyn::detail::mean_field

#endif

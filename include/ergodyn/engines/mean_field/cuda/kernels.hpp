// The Cuda specialisation of Kernels, which launches the kernels that advance a mean-field batch.
//
// The resident kernel (resident.hpp) is used if a replica fits in the registers of the blocks that
// the GPU can run at once. Its launch configuration is the cheapest by a rough cost model. Larger
// replicas use the streamed kernel (streamed.hpp).
#pragma once

#include <ergodyn/engines/mean_field/cuda/resident.hpp>
#include <ergodyn/engines/mean_field/cuda/streamed.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

/// Has the members of the primary template in detail/portable_kernels.hpp.
template <class System>
class Kernels<Kokkos::Cuda, System> {
  using Space = Kokkos::Cuda;
  using Moments = typename System::Moments;
  static constexpr int streamed_items_per_thread = 8;

 public:
  static constexpr bool replays = true;

  Kernels(const Space& space, const System& system, const MeanFieldTuning& tuning) {
    if (!tuning.resident) return;
    cuda::check(cudaSetDevice(space.cuda_device()), "cudaSetDevice");
    for (int tile = 128; tile <= 4096; tile *= 2) {
      if (tuning.block_particles != 0 && tuning.block_particles != tile) continue;
      const LaunchConfig config = config_for(space, system, tile);
      if (config.teams > 0 && (!resident() || config.cycles < config_.cycles)) config_ = config;
    }
    if (!resident() || config_.team_size == 1) return;
    const Index blocks = config_.teams * config_.team_size;
    mailboxes_ = to_buffer(space, "ergodyn::mean_field::mail",
                           std::vector<ulonglong2>(to_size(
                               config_.teams * TeamSum<System>::slots_per_team(config_.threads))));
    rounds_ =
        to_buffer(space, "ergodyn::mean_field::rounds", std::vector<unsigned>(to_size(blocks)));
  }

  bool resident() const { return config_.teams > 0; }
  Index tile() const { return cuda::block_size * streamed_items_per_thread; }

  void advance_resident(const Space& space, System system, Range steps) const {
    const cuda::Launch launch(space, "ergodyn::mean_field::advance");
    cuda::Mailboxes mail{mailboxes_.data(), rounds_.data(), config_.team_size};
    void* arguments[] = {&system, &steps, &mail};
    const dim3 grid(static_cast<unsigned>(config_.teams * config_.team_size));
    const dim3 block(static_cast<unsigned>(config_.threads));
    launch(config_.team_size > 1
               ? cudaLaunchCooperativeKernel(config_.kernel, grid, block, arguments,
                                             config_.shared_bytes, launch.stream())
               : cudaLaunchKernel(config_.kernel, grid, block, arguments, config_.shared_bytes,
                                  launch.stream()));
  }

  void launch(const Space& space, const System& system, const Pass<Moments>& pass,
              const TileSink<Moments>& sink) const {
    cuda::Launch(space, "ergodyn::mean_field::stage")
        .kernel(streamed_kernel<System, streamed_items_per_thread>, system.replicas * sink.tiles,
                cuda::block_size, system, pass, sink);
  }

 private:
  /// One way to launch the resident kernel. A team is the group of blocks that holds one replica.
  struct LaunchConfig {
    void (*kernel)(System, Range, cuda::Mailboxes) = nullptr;
    int threads = 0;               ///< per block
    std::size_t shared_bytes = 0;  ///< dynamic shared memory per block
    int team_size = 0;             ///< blocks per team
    Index teams = 0;               ///< teams in the grid; 0 if a replica does not fit
    double cycles = 0;             ///< estimated time of one stage of the whole batch
  };

  /// The configuration in which each block holds `tile` particles. It has no teams if the device
  /// cannot run it.
  static LaunchConfig config_for(const Space& space, const System& system, int tile) {
    const int items_per_thread = tile <= 1024 ? 4 : 16;
    LaunchConfig config{resident_kernel<System, 4, 256, 2>};
    if (tile == 2048) config.kernel = resident_kernel<System, 16, 128, 3>;
    if (tile == 4096) config.kernel = resident_kernel<System, 16, 256, 2>;
    config.threads = tile / items_per_thread;
    const auto bytes_for = [&](int threads) {
      return threads / cuda::warp_size * items_per_thread * padded_warp *
             int{sizeof(Phase<typename System::Real>)};
    };
    config.shared_bytes = to_size(bytes_for(config.threads));
    // Tiles of up to 1024 share one kernel, so its limit on shared memory must suit the largest.
    const int max_bytes = bytes_for(math::max(tile, 1024) / items_per_thread);
    if (ceil_div(system.particles, tile) > config.threads ||
        max_bytes + int{sizeof(typename TeamSum<System>::Shared)} >
            cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin)) {
      return {};
    }
    config.team_size = static_cast<int>(ceil_div(system.particles, tile));

    int blocks_per_processor = 0;
    cuda::check(
        cudaFuncSetAttribute(config.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, max_bytes),
        "cudaFuncSetAttribute");
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_processor, config.kernel,
                                                              config.threads, config.shared_bytes),
                "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    const int processors = cuda::attribute(space, cudaDevAttrMultiProcessorCount);
    const Index max_teams = blocks_per_processor * processors / config.team_size;
    if (max_teams == 0 ||
        (config.team_size > 1 && cuda::attribute(space, cudaDevAttrCooperativeLaunch) == 0)) {
      return {};
    }
    const Index waves = ceil_div(system.replicas, max_teams);
    config.teams = ceil_div(system.replicas, waves);

    // A rough model, tuned on an H100: the arithmetic of the busiest multiprocessor, plus the
    // latency of the team's sum, both in cycles.
    const auto load = static_cast<double>(ceil_div(config.teams * config.team_size, processors) *
                                          (tile + 2 * config.threads));
    const double sum_latency = config.team_size > 1 ? 1500 + 4 * config.team_size : 300;
    config.cycles = static_cast<double>(waves) * (0.5 * load + sum_latency);
    return config;
  }

  LaunchConfig config_;
  Buffer<ulonglong2, Space> mailboxes_;  // see cuda::Mailboxes
  Buffer<unsigned, Space> rounds_;
};

}  // namespace ergodyn::detail::mean_field

#endif

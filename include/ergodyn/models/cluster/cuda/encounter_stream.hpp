// Integrates a star cluster's strong encounters on a second stream, while the instance's own stream
// moves and sorts the objects.
//
// An encounter is a chain of hundreds of dependent steps, and a cluster has too few at a time to
// fill a GPU. So the encounters that are unfinished in one step of the cluster are advanced for the
// next step in the background, into a separate array. The cluster's state does not include that
// array: it is a function of the state, and is computed again after a checkpoint is loaded.
#pragma once

#include <ergodyn/core/cuda/side_stream.hpp>
#include <ergodyn/engines/few_body/cuda/warp_encounter.hpp>
#include <ergodyn/models/cluster/detail/encounter_integrator.hpp>
#include <ergodyn/primitives/workspace.hpp>

#include <memory>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cluster {

/// The warps of a block, one for each scheduler of a multiprocessor. With 16, which would keep the
/// encounters on fewer multiprocessors, their shuffles make each step take 60% longer.
inline constexpr int encounter_warps = 4;

/// Advances the encounters in the `count` slots of the list `unfinished`, one to a warp.
template <int Warps>
__global__ void __launch_bounds__(Warps* cuda::warp_size, 4)
    advance_encounters_kernel(const ActiveEncounter* encounters, const int* unfinished, int count,
                              Encounter* advanced, EncounterAccuracy accuracy, Index steps) {
  __shared__ few_body::WarpEncounter warps[Warps];
  const auto k = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / cuda::warp_size);
  if (k >= count) return;
  warps[threadIdx.x / cuda::warp_size].advance(encounters[unfinished[k]].encounter,
                                               advanced[unfinished[k]], accuracy, steps);
}

template <>
class EncounterIntegrator<Kokkos::Cuda> {
 public:
  EncounterIntegrator(const Kokkos::Cuda& space, Index steps) : space_(space), steps_(steps) {}

  const Encounter* advanced_in_background() {
    if (side_) side_->join();
    return advanced_.data();
  }

  void advance_now(ActiveEncounter* /*encounters*/, Index /*slots*/,
                   const EncounterAccuracy& /*accuracy*/) const {}

  void advance_in_background(const ActiveEncounter* encounters, Index slots, const int* unfinished,
                             int count, const EncounterAccuracy& accuracy) {
    if (count == 0) return;
    if (!side_) side_ = std::make_unique<cuda::SideStream>(space_, label);
    if (slots > length(advanced_)) reserve(space_, advanced_, label, slots + slots / 2 + 64);
    side_->fork();
    cuda::Launch(space_, label, side_->stream())
        .kernel(advance_encounters_kernel<encounter_warps>, ceil_div(count, encounter_warps),
                encounter_warps * cuda::warp_size, encounters, unfinished, count, advanced_.data(),
                accuracy, steps_);
  }

 private:
  static constexpr const char* label = "ergodyn::cluster::encounters";

  Kokkos::Cuda space_;
  Index steps_;
  Buffer<Encounter, Kokkos::Cuda> advanced_;  ///< by slot
  std::unique_ptr<cuda::SideStream> side_;    ///< made for the first encounter
};

}  // namespace ergodyn::detail::cluster

#endif

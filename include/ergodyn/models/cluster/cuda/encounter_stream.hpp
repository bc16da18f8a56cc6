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

#ifndef ERGODYN_WARPS
#define ERGODYN_WARPS 16
#endif
/// The most warps in a block. Full blocks keep the encounters on few multiprocessors.
inline constexpr int max_encounter_warps = ERGODYN_WARPS;

/// Advances the encounters in the `count` slots of the list `unfinished`, one to a warp.
template <int MaxWarps>
__global__ void __launch_bounds__(MaxWarps* cuda::warp_size)
    advance_encounters_kernel(const ActiveEncounter* encounters, const int* unfinished, int count,
                              Encounter* advanced, EncounterAccuracy accuracy, Index steps) {
  __shared__ few_body::WarpEncounter warps[MaxWarps];
  const auto k = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / cuda::warp_size);
  if (k >= count) return;
  warps[threadIdx.x / cuda::warp_size].advance(encounters[unfinished[k]].encounter,
                                               advanced[unfinished[k]], accuracy, steps);
}

template <>
class EncounterIntegrator<Kokkos::Cuda> {
 public:
  EncounterIntegrator(const Kokkos::Cuda& space, const EncounterAccuracy& accuracy, Index steps)
      : space_(space), accuracy_(accuracy), steps_(steps) {}

  const Encounter* advanced_in_background() {
    if (side_) side_->join();
    return advanced_.data();
  }

  void advance_now(ActiveEncounter* /*encounters*/, Index /*slots*/) const {}

  void advance_in_background(const ActiveEncounter* encounters, Index slots, const int* unfinished,
                             int count) {
    if (count == 0) return;
    if (!side_) side_ = std::make_unique<cuda::SideStream>(space_, label);
    if (slots > length(advanced_)) reserve(space_, advanced_, label, slots + slots / 2 + 64);
    side_->fork();
    // With up to four warps in a block, each has a scheduler to itself.
    static const int few_ = getenv("FEW") ? atoi(getenv("FEW")) : 64;
    static const int many_ = getenv("MANY") ? atoi(getenv("MANY")) : max_encounter_warps;
    const int warps = count <= few_ ? 4 : many_;
    cuda::Launch(space_, label, side_->stream())
        .kernel(advance_encounters_kernel<max_encounter_warps>, ceil_div(count, warps),
                warps * cuda::warp_size, encounters, unfinished, count, advanced_.data(), accuracy_,
                steps_);
  }

 private:
  static constexpr const char* label = "ergodyn::cluster::encounters";

  Kokkos::Cuda space_;
  EncounterAccuracy accuracy_;
  Index steps_;
  Buffer<Encounter, Kokkos::Cuda> advanced_;  ///< by slot
  std::unique_ptr<cuda::SideStream> side_;    ///< made for the first encounter
};

}  // namespace ergodyn::detail::cluster

#endif

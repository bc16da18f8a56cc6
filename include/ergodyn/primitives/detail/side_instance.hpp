// A second instance of an execution space, whose small kernels run beside those of the first.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>

#include <optional>

namespace ergodyn::detail {

/// The portable form is the first instance itself.
template <class Space>
class SideInstance {
 public:
  /// Returns the instance. Its next kernels wait for those that `first` has queued so far.
  const Space& following(const Space& first) { return first; }
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
class SideInstance<Kokkos::Cuda> {
 public:
  SideInstance() = default;
  SideInstance(const SideInstance&) = delete;
  SideInstance& operator=(const SideInstance&) = delete;
  ~SideInstance() {
    if (stream_ == nullptr) return;
    cudaStreamSynchronize(stream_);
    space_.reset();
    cudaStreamDestroy(stream_);
    cudaEventDestroy(queued_);
  }

  const Kokkos::Cuda& following(const Kokkos::Cuda& first) {
    const cuda::Launch launch(first, "ergodyn::side_instance");
    if (!space_) {
      launch(cudaEventCreateWithFlags(&queued_, cudaEventDisableTiming));
      launch(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
      space_.emplace(stream_);
    }
    launch(cudaEventRecord(queued_, launch.stream()));
    launch(cudaStreamWaitEvent(stream_, queued_));
    return *space_;
  }

 private:
  cudaEvent_t queued_ = nullptr;
  cudaStream_t stream_ = nullptr;
  std::optional<Kokkos::Cuda> space_;
};
#endif

}  // namespace ergodyn::detail

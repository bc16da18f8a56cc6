// A second CUDA stream beside that of a Kokkos instance, for work that overlaps the instance's own.
// Without Kokkos's Cuda backend this header declares nothing.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

/// Owns the stream. Its destructor waits for the stream's work, so declare it after the buffers
/// that this work uses. Neither `fork` nor `join` makes the host wait.
class SideStream {
 public:
  /// `label` names the work in errors and for profilers, and must outlive the stream.
  SideStream(const Kokkos::Cuda& space, const char* label) : space_(space), label_(label) {
    const Launch launch(space, label);
    launch(cudaEventCreateWithFlags(&handed_over_, cudaEventDisableTiming));
    launch(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
    cudaEventDestroy(handed_over_);
  }

  cudaStream_t stream() const { return stream_; }
  /// Makes later work on this stream wait for the work that is now queued on the instance.
  void fork() const { hand_over(space_.cuda_stream(), stream_); }
  /// Makes later work on the instance wait for the work that is now queued on this stream.
  void join() const { hand_over(stream_, space_.cuda_stream()); }

 private:
  void hand_over(cudaStream_t from, cudaStream_t to) const {
    const Launch launch(space_, label_);
    launch(cudaEventRecord(handed_over_, from));
    launch(cudaStreamWaitEvent(to, handed_over_, 0));
  }

  Kokkos::Cuda space_;
  const char* label_;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t handed_over_ = nullptr;
};

}  // namespace ergodyn::detail::cuda

#endif

// Memory that both an instance's kernels and MPI can reach.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/cuda/runtime.hpp>

#include <memory>

namespace ergodyn::detail {

/// For a GPU it is pinned host memory, or the GPU's own if the user has chosen CUDA-aware MPI.
template <class T>
class MessageBuffer {
 public:
  template <class Space>
  MessageBuffer(const Space& space, const Communicator& /*ranks*/, Index count)
      : memory_(share(allocate<T>(space, label, count))) {}

#ifdef KOKKOS_ENABLE_CUDA
  MessageBuffer(const Kokkos::Cuda& space, const Communicator& ranks, Index count) {
    if (!ranks.reaches_gpu()) {
      memory_ = share(Kokkos::View<T*, Kokkos::CudaHostPinnedSpace>(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), to_size(count)));
      return;
    }
    // Not a View: Kokkos 4.2 to 4.4 allocate with cudaMallocAsync, which an MPI may not accept.
    T* memory = nullptr;
    cuda::check(cudaSetDevice(space.cuda_device()), label);
    cuda::check(cudaMalloc(&memory, to_size(count) * sizeof(T)), label);
    memory_ = std::shared_ptr<T>(memory, cudaFree);
  }
#endif

  T* data() const { return memory_.get(); }

 private:
  static constexpr const char* label = "ergodyn::halo::buffer";

  /// A pointer to the View's elements that keeps the View alive.
  template <class View>
  static std::shared_ptr<T> share(const View& view) {
    return {std::make_shared<View>(view), view.data()};
  }

  std::shared_ptr<T> memory_;
};

}  // namespace ergodyn::detail

// Memory that both an instance's kernels and MPI can reach.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/kokkos.hpp>

#include <any>

namespace ergodyn::detail {

/// On a GPU: its own memory if MPI is CUDA-aware, and pinned host memory if not.
template <class T>
class MessageBuffer {
 public:
  template <class Space>
  MessageBuffer(const Space& space, [[maybe_unused]] const Communicator& ranks, Index count) {
    const std::string label = "ergodyn::halo::buffer";
#ifdef KOKKOS_ENABLE_CUDA
    if (std::same_as<Space, Kokkos::Cuda> && !ranks.reaches_gpu()) {
      hold(Kokkos::View<T*, Kokkos::CudaHostPinnedSpace>(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, label), to_size(count)));
      return;
    }
#endif
    hold(allocate<T>(space, label, count));
  }

  T* data() const { return data_; }

 private:
  template <class View>
  void hold(const View& view) {
    view_ = view;
    data_ = view.data();
  }

  std::any view_;
  T* data_ = nullptr;
};

}  // namespace ergodyn::detail

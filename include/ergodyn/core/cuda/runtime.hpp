// Thin wrappers of the CUDA runtime, for the tuned kernels in the cuda/ folders: error checks,
// device attributes and kernel launches on a Kokkos instance's stream. Without Kokkos's Cuda
// backend this header declares nothing.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/kokkos.hpp>

#ifdef KOKKOS_ENABLE_CUDA

// cmake/gpu_limits.cmake checks the same limits when a project is configured.
#if CUDART_VERSION < 12050
#error "ergodyn needs CUDA 12.5 or later, for cub::DeviceFor"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "ergodyn needs a GPU of sm_70 or later, for __grid_constant__ and cuda::atomic_ref"
#endif

namespace ergodyn::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr Index max_grid_blocks = 0x7fffffff;  ///< CUDA's limit on gridDim.x

/// Returns a valid second argument for `__launch_bounds__`: `blocks`, or fewer if a multiprocessor
/// of the target GPU cannot hold that many blocks of `threads` threads. Turing holds 1024 threads,
/// and the other supported GPUs hold at least 1536.
constexpr int blocks_that_fit(int threads, int blocks) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
  constexpr int max_threads = 1024;
#else
  constexpr int max_threads = 1536;
#endif
  return blocks * threads <= max_threads ? blocks : max_threads / threads;
}

/// Throws a RunError that starts with `what`, unless `status` is cudaSuccess.
inline void check(cudaError_t status, std::string_view what) {
  if (status != cudaSuccess) throw RunError(concat(what, ": ", cudaGetErrorString(status)));
}

/// Returns an attribute of the instance's GPU.
inline int attribute(const Kokkos::Cuda& space, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, space.cuda_device()), "cudaDeviceGetAttribute");
  return value;
}

/// The scope of CUDA calls that bypass Kokkos. It selects the instance's GPU and opens a profiling
/// region named `label`. Errors are thrown as RunErrors with that label.
class Launch {
 public:
  Launch(const Kokkos::Cuda& space, std::string_view label)
      : Launch(space, label, space.cuda_stream()) {}
  /// For another stream of the instance's GPU.
  Launch(const Kokkos::Cuda& space, std::string_view label, cudaStream_t stream)
      : stream_(stream), label_(label), region_(label) {
    check(cudaSetDevice(space.cuda_device()), label);
  }

  cudaStream_t stream() const { return stream_; }
  /// Checks the status of a CUDA or CUB call.
  void operator()(cudaError_t status) const { check(status, label_); }

  /// Gives a kernel that uses no shared memory the largest L1 cache. Kokkos sets the device to
  /// prefer shared memory, which leaves a tenth of the cache.
  template <class... Arguments>
  const Launch& prefer_cache(void (*function)(Arguments...)) const {
    check(cudaFuncSetCacheConfig(function, cudaFuncCachePreferL1), label_);
    return *this;
  }

  /// Lets a kernel have up to `bytes` of dynamic shared memory, which may exceed the default 48 KB.
  template <class... Arguments>
  const Launch& allow_shared_memory(void (*function)(Arguments...), int bytes) const {
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          label_);
    return *this;
  }

  /// Launches `function` on the instance's stream, and does not wait for it.
  template <class... Arguments>
  void kernel(void (*function)(Arguments...), Index blocks, int threads,
              const std::type_identity_t<Arguments>&... arguments) const {
    kernel_with_shared_memory(function, blocks, threads, 0, arguments...);
  }

  /// Launches `function` as `kernel` does, with `bytes` of dynamic shared memory for each block.
  template <class... Arguments>
  void kernel_with_shared_memory(void (*function)(Arguments...), Index blocks, int threads,
                                 Index bytes,
                                 const std::type_identity_t<Arguments>&... arguments) const {
    if (blocks > max_grid_blocks) throw RunError(concat(label_, ": too many blocks, ", blocks));
    function<<<static_cast<unsigned>(blocks), static_cast<unsigned>(threads), to_size(bytes),
               stream_>>>(arguments...);
    check(cudaGetLastError(), label_);
  }

 private:
  cudaStream_t stream_;
  std::string label_;
  ProfileRegion region_;
};

}  // namespace ergodyn::detail::cuda

#endif

// Mailboxes: host memory into which a kernel writes a result, so that the host can wait for
// that result alone while the device goes on with later work.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <atomic>
#include <memory>
#include <span>

namespace ergodyn::detail {

/// Memory for one result. The portable form is the instance's own, and `close` waits for all the
/// instance's work.
template <class Space>
class Mailbox {
 public:
  Mailbox(const Space& space, Index bytes)
      : space_(space),
        memory_(allocate<char>(space, "ergodyn::mailbox", bytes)),
        on_host_(is_cpu<Space> ? 0 : to_size(bytes)) {}

  void* data() const { return memory_.data(); }
  /// Queues a copy of `bytes` to the device. It may use the mailbox from `offset` on, until the
  /// results are collected. The offset and the length are multiples of 16.
  void send(Index /*offset*/, const std::vector<char>& bytes, char* device) {
    copy_from_host(space_, device, bytes.data(), std::ssize(bytes));
  }
  /// Says that the kernels which fill it have been queued.
  void close() { copy_to_host(space_, on_host_.data(), memory_.data(), std::ssize(on_host_)); }
  /// Waits for those kernels, and returns the first `count` values, which last until the mailbox is
  /// filled again. Any thread may call it.
  template <class T>
  std::span<const T> collect(Index count) const {
    return {static_cast<const T*>(is_cpu<Space> ? data() : on_host_.data()), to_size(count)};
  }

 private:
  Space space_;
  Buffer<char, Space> memory_;
  std::vector<char> on_host_;
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
class Mailbox<Kokkos::Cuda> {
 public:
  Mailbox(const Kokkos::Cuda& space, Index bytes)
      : space_(space),
        memory_(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)),
                to_size(bytes)) {
    cuda::Launch(space, label)(cudaEventCreateWithFlags(&filled_, cudaEventDisableTiming));
  }
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() {
    cudaEventSynchronize(filled_);
    cudaEventDestroy(filled_);
  }

  void* data() const { return memory_.data(); }
  void send(Index offset, const std::vector<char>& bytes, char* device) {
    std::copy(bytes.begin(), bytes.end(), memory_.data() + offset);
    // Between two kernels, a third one is quicker than the copy engine.
    copy_elements(space_, Strided<int4>{reinterpret_cast<int4*>(device), 1},
                  Strided<int4>{reinterpret_cast<int4*>(memory_.data() + offset), 1},
                  static_cast<Index>(bytes.size() / sizeof(int4)));
  }
  void close() { close(space_.cuda_stream()); }
  /// Says that the work which fills it has been queued on another stream.
  void close(cudaStream_t stream) { cuda::check(cudaEventRecord(filled_, stream), label); }
  template <class T>
  std::span<const T> collect(Index count) const {
    cuda::check(cudaSetDevice(space_.cuda_device()), label);  // or a new thread would take GPU 0
    cuda::check(cudaEventSynchronize(filled_), label);
    return {static_cast<const T*>(data()), to_size(count)};
  }

 private:
  static constexpr const char* label = "ergodyn::mailbox";

  Kokkos::Cuda space_;
  Kokkos::View<char*, Kokkos::CudaHostPinnedSpace> memory_;
  cudaEvent_t filled_ = nullptr;
};
#endif

/// Keeps mailboxes for reuse, so that a steady run allocates none.
template <class Space>
class Mailboxes {
 public:
  /// Returns a mailbox of this size that nobody else holds. Any thread may let go of it.
  std::shared_ptr<Mailbox<Space>> take(const Space& space, Index bytes) {
    for (const auto& [size, mailbox] : all_) {
      if (size != bytes || mailbox.use_count() > 1) continue;
      std::atomic_thread_fence(std::memory_order_acquire);  // its last holder has finished reading
      return mailbox;
    }
    return all_.emplace_back(bytes, std::make_shared<Mailbox<Space>>(space, bytes)).second;
  }

 private:
  std::vector<std::pair<Index, std::shared_ptr<Mailbox<Space>>>> all_;
};

}  // namespace ergodyn::detail

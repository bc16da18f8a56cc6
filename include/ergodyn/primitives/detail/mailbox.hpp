// Mailboxes: host memory into which a kernel writes a small result, so that the host can wait for
// that result alone while the device goes on with later work.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <memory>

namespace ergodyn::detail {

/// Memory for one result. The portable form is the instance's own, and waits for all its work.
template <class Space>
class Mailbox {
 public:
  Mailbox(const Space& space, Index bytes)
      : space_(space), memory_(allocate<char>(space, "ergodyn::mailbox", bytes)) {}

  void* data() const { return memory_.data(); }
  /// Queues a copy of `bytes` to the device. It may use the mailbox from `offset` on, until the
  /// results are collected. The offset and the length are multiples of 16.
  void send(Index /*offset*/, const std::vector<char>& bytes, char* device) {
    copy_from_host(space_, device, bytes.data(), std::ssize(bytes));
  }
  /// Says that the kernels which fill it have been queued.
  void close() {}
  /// Waits for those kernels, and returns the first `count` values.
  template <class T>
  std::vector<T> collect(Index count) const {
    return fetch(space_, static_cast<const T*>(data()), count);
  }
  /// Waits for those kernels, and copies the first `bytes` bytes to the host.
  void collect_into(char* host, Index bytes) const {
    copy_to_host(space_, host, memory_.data(), bytes);
  }

 private:
  Space space_;
  Buffer<char, Space> memory_;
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
  void close() { cuda::check(cudaEventRecord(filled_, space_.cuda_stream()), label); }
  template <class T>
  std::vector<T> collect(Index count) const {
    cuda::check(cudaEventSynchronize(filled_), label);
    return {static_cast<const T*>(data()), static_cast<const T*>(data()) + count};
  }
  void collect_into(char* host, Index bytes) const {
    cuda::check(cudaEventSynchronize(filled_), label);
    std::copy_n(memory_.data(), bytes, host);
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
  /// Returns a mailbox of this size that nobody else holds.
  std::shared_ptr<Mailbox<Space>> take(const Space& space, Index bytes) {
    for (const auto& [size, mailbox] : all_) {
      if (size == bytes && mailbox.use_count() == 1) return mailbox;
    }
    return all_.emplace_back(bytes, std::make_shared<Mailbox<Space>>(space, bytes)).second;
  }

 private:
  std::vector<std::pair<Index, std::shared_ptr<Mailbox<Space>>>> all_;
};

}  // namespace ergodyn::detail
